# Programs that bring their own OpenCL or CUDA objects. examples/adopt/ finds the SDKs.

if(TARGET opencl_sdk)
  add_library(opencl_host STATIC host.c)
  target_link_libraries(opencl_host PUBLIC test_support opencl_sdk)
  foreach(name memory lifetimes)
    add_executable(adopt_${name} ${name}.c)
    target_link_libraries(adopt_${name} PRIVATE opencl_host ferrule)
  endforeach()
  if("opencl" IN_LIST FERRULE_TEST_DEVICES)
    ferrule_add_test(adopt.example.opencl opencl adopt_opencl)
    ferrule_add_test(adopt.memory.opencl opencl adopt_memory)
    ferrule_add_test(adopt.lifetimes.opencl opencl adopt_lifetimes)
    ferrule_add_test(adopt.traced.opencl opencl adopt_lifetimes each_queue other_threads)
    set_property(TEST adopt.traced.opencl APPEND PROPERTY ENVIRONMENT
                 "FERRULE_TRACE=${CMAKE_CURRENT_BINARY_DIR}/trace.json")
  endif()
endif()

if(TARGET build_adopt_cuda)
  ferrule_add_test(adopt.example.cuda cuda "${PROJECT_BINARY_DIR}/examples/adopt/adopt_cuda")
  set_property(TEST adopt.example.cuda PROPERTY SKIP_RETURN_CODE 77)
  ferrule_add_cuda_program(adopt_runtime cuda.cu test_support)
  ferrule_add_test(adopt.runtime.cuda cuda "${CMAKE_CURRENT_BINARY_DIR}/adopt_runtime")
endif()

# Some stop a driver's queue on purpose, so a fault may hang them.
get_property(adoption_tests DIRECTORY PROPERTY TESTS)
if(adoption_tests)
  set_tests_properties(${adoption_tests} PROPERTIES TIMEOUT 200)
endif()
