# Mock CUDA libraries, and the tests that run on them with the real NVRTC and no device.

add_library(mock_cuda SHARED cuda_driver.c cuda_launch.c cuda_memory.c cuda_sharing.c cubin.c)
set_target_properties(mock_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
target_include_directories(mock_cuda PUBLIC "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}/include")
target_compile_definitions(mock_cuda PRIVATE _GNU_SOURCE)
target_link_libraries(mock_cuda PRIVATE Threads::Threads)

add_library(mock_cublaslt SHARED cublaslt.c)
set_target_properties(mock_cublaslt PROPERTIES OUTPUT_NAME cublasLt SOVERSION 13)
target_link_libraries(mock_cublaslt PUBLIC mock_cuda m)

add_library(mock_cufft SHARED cufft.c)
set_target_properties(mock_cufft PROPERTIES OUTPUT_NAME cufft SOVERSION 12)
target_compile_definitions(mock_cufft PRIVATE _GNU_SOURCE)
target_link_libraries(mock_cufft PUBLIC mock_cuda m)

add_library(mock_cusolver SHARED cusolver.c)
set_target_properties(mock_cusolver PROPERTIES OUTPUT_NAME cusolver SOVERSION 12)
target_link_libraries(mock_cusolver PUBLIC mock_cuda m ${CMAKE_DL_LIBS})

# ferrule_add_mock_test(NAME COMMAND...) puts the mocks ahead of any real libraries.
function(ferrule_add_mock_test name)
  set(mocks "${PROJECT_BINARY_DIR}/tests/mock")
  ferrule_add_test(${name} cuda ${ARGN})
  set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT
               "LD_LIBRARY_PATH=${mocks}:$ENV{LD_LIBRARY_PATH}" "FERRULE_CUDA_LIBRARY_DIR=${mocks}")
endfunction()

# The same, for a program that knows nothing of the mocks: it is skipped if it finds no NVRTC.
function(ferrule_add_nvrtc_test name)
  ferrule_add_mock_test(${name} ${ARGN})
  set_property(TEST ${name} APPEND PROPERTY SKIP_REGULAR_EXPRESSION
               "libnvrtc.so.1[0-9]: cannot open shared object file")
endfunction()

foreach(name cuda_adopt cuda_backend cuda_events cuda_fft cuda_loading cuda_native cuda_replay cuda_sharing cuda_solver cuda_trace)
  add_executable(mock_${name} test_${name}.c)
  target_link_libraries(mock_${name} PRIVATE test_support ferrule_static mock_cublaslt)
  add_dependencies(mock_${name} mock_cufft mock_cusolver)
  ferrule_add_mock_test(mock.${name} mock_${name})
endforeach()

ferrule_add_nvrtc_test(mock.event_failures unit_event_failures)
set_property(TEST mock.event_failures APPEND PROPERTY ENVIRONMENT FERRULE_TEST_VALUES=0)

# Users' kernels, through the helper process.
foreach(program unit_custom_emit api_kernel_helper api_kernel_native)
  string(REGEX REPLACE "^[a-z]+_(.*)" "mock.\\1" name ${program})
  ferrule_add_nvrtc_test(${name} ${program})
  set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT FERRULE_TEST_VALUES=0)
endforeach()

# What is meant for a real GPU. The mock's memory is its own, so it can always be filled.
foreach(name cuda_host device_loss out_of_memory)
  ferrule_add_nvrtc_test(mock.${name} api_${name})
  add_dependencies(api_${name} mock_cublaslt mock_cufft mock_cusolver)
  set_property(TEST mock.${name} APPEND PROPERTY ENVIRONMENT
               FERRULE_TEST_VALUES=0 MOCK_CUDA_MEGABYTES=4096)
  set_tests_properties(mock.${name} PROPERTIES TIMEOUT 600)
endforeach()

# Compiles and launches the CUDA kernels that the suite generates.
if(TARGET conformance)
  foreach(shard 0 1)
    set(name mock.conformance.${shard})
    ferrule_add_nvrtc_test(${name} conformance)
    set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT
                 FERRULE_TEST_VALUES=0 FERRULE_TEST_LEVEL=quick FERRULE_TEST_SHARD=${shard}/2)
    set_tests_properties(${name} PROPERTIES COST 500 TIMEOUT 7200)
  endforeach()
  ferrule_add_nvrtc_test(mock.conformance.phone conformance)
  set_property(TEST mock.conformance.phone APPEND PROPERTY ENVIRONMENT
               FERRULE_TEST_VALUES=0 ${phone_environment})
endif()
