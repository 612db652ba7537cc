# What ordinary hosts do to the library, and what has killed the hosts of others.
# survival.GROUP.DEVICE runs the cases of GROUP.c.

set(groups caches cancellation compilers disk exit fork habits lifetimes memory sources stack unloading values)
add_executable(survival hooks.c host.c tour.c work.c)
foreach(group ${groups})
  target_sources(survival PRIVATE ${group}.c)
  set_source_files_properties(${group}.c PROPERTIES COMPILE_DEFINITIONS GROUP="${group}")
  foreach(device ${FERRULE_TEST_DEVICES})
    ferrule_add_test(survival.${group}.${device} ${device} survival ${group}/)
    set_tests_properties(survival.${group}.${device} PROPERTIES TIMEOUT 1800)
  endforeach()
endforeach()
target_include_directories(survival PRIVATE "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(survival PRIVATE test_support ferrule_static)
target_link_options(survival PRIVATE LINKER:--wrap=write,--wrap=pread64,--wrap=open64,--wrap=dlopen)

# A plug-in that has the static library inside it.
add_library(survival_plugin MODULE plugin.c)
target_link_libraries(survival_plugin PRIVATE ferrule_static)
add_dependencies(survival survival_plugin ferrule test_locales)
target_compile_definitions(survival PRIVATE
  SHARED_LIBRARY="$<TARGET_FILE:ferrule>" PLUGIN="$<TARGET_FILE:survival_plugin>"
  LOCALES="${locales}")

# The cases in which values do not matter, or are those of copies.
ferrule_add_nvrtc_test(mock.survival survival
  cancellation/a_waiting compilers/cuda compilers/a_driver exit/while_threads_compute
  exit/while_a_driver_or
  fork/a_child_computes fork/while lifetimes/a_device lifetimes/an_array stack/every_part unloading/)
add_dependencies(survival mock_cuda mock_cublaslt mock_cufft mock_cusolver)
set_property(TEST mock.survival APPEND PROPERTY ENVIRONMENT FERRULE_TEST_VALUES=0)
set_tests_properties(mock.survival PROPERTIES TIMEOUT 1800)
