# Every fallible call of each scenario fails in turn. harness/sweep.h says how.

file(GLOB sources CONFIGURE_DEPENDS harness/*.c scenarios/*.c)
add_executable(faults ${sources})
target_include_directories(faults PRIVATE "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(faults PRIVATE test_support ferrule_static)
add_dependencies(faults mock_cublaslt mock_cufft mock_cusolver)

# The linker sends calls to the harness's wrappers, so the library is tested as it is shipped.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})
foreach(source ${sources})
  file(STRINGS "${source}" wrappers REGEX "^(WRAPPER|FALLIBLE)\\(")
  string(REGEX MATCHALL "(WRAPPER|FALLIBLE)\\([a-z0-9_]+" wrappers "${wrappers}")
  list(TRANSFORM wrappers REPLACE ".*\\(" "LINKER:--wrap=")
  target_link_options(faults PRIVATE ${wrappers})
endforeach()

foreach(device ${FERRULE_TEST_DEVICES})
  ferrule_add_test(faults.sweep.${device} ${device} faults)
endforeach()
ferrule_add_nvrtc_test(mock.faults faults)
set_property(TEST mock.faults APPEND PROPERTY ENVIRONMENT FERRULE_TEST_VALUES=0)

get_property(sweeps DIRECTORY PROPERTY TESTS)
set_tests_properties(${sweeps} PROPERTIES COST 100 TIMEOUT 3600)
