# Random misuse of every public function. test_campaigns.c lists the settings.

file(GLOB misuse_sources CONFIGURE_DEPENDS *.c)
add_executable(misuse ${misuse_sources})
target_link_libraries(misuse PRIVATE test_support ferrule)

foreach(device ${FERRULE_TEST_DEVICES})
  ferrule_add_test(misuse.api.${device} ${device} misuse)
  set_tests_properties(misuse.api.${device} PROPERTIES TIMEOUT 3600)
endforeach()

add_dependencies(misuse mock_cublaslt mock_cufft mock_cusolver)
ferrule_add_nvrtc_test(mock.misuse misuse)
set_property(TEST mock.misuse APPEND PROPERTY ENVIRONMENT FERRULE_TEST_VALUES=0)
set_tests_properties(mock.misuse PROPERTIES TIMEOUT 3600)
