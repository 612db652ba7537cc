# Random misuse of every public function. test_campaigns.c lists the settings.

file(GLOB misuse_sources CONFIGURE_DEPENDS *.c)
add_executable(misuse ${misuse_sources})
target_link_libraries(misuse PRIVATE test_support ferrule)

foreach(device ${FERRULE_TEST_DEVICES})
  ferrule_add_test(misuse.api.${device} ${device} misuse)
  set_tests_properties(misuse.api.${device} PROPERTIES TIMEOUT 3600)
endforeach()

# The mock cuSOLVER takes only finite float64 matrices. One without symbols is found before it, so
# that the host factorises.
set(hollow "${CMAKE_CURRENT_BINARY_DIR}/hollow")
file(CONFIGURE OUTPUT "${hollow}/hollow.c" CONTENT "int hollow;\n")
add_library(hollow_cusolver MODULE "${hollow}/hollow.c")
set_target_properties(hollow_cusolver PROPERTIES
  OUTPUT_NAME cusolver SUFFIX .so.12 LIBRARY_OUTPUT_DIRECTORY "${hollow}")
add_dependencies(misuse hollow_cusolver mock_cublaslt mock_cufft)

ferrule_add_nvrtc_test(mock.misuse misuse)
set_property(TEST mock.misuse APPEND PROPERTY ENVIRONMENT
             FERRULE_TEST_VALUES=0 "FERRULE_CUDA_LIBRARY_DIR=${hollow}")
set_tests_properties(mock.misuse PROPERTIES TIMEOUT 3600)
