# Tests are named KIND.NAME or KIND.NAME.DEVICE, so that `ctest -R` selects by either.

set(FERRULE_TEST_DEVICES "cpu;opencl" CACHE STRING "The devices that the tests run on")
set(FERRULE_FORMATS_DIR "$ENV{FERRULE_FORMATS_DIR}"
    CACHE PATH "Array files written by other programs; their test is skipped without them")
set(FERRULE_TEST_PYTHON "" CACHE FILEPATH "A Python that has tests/python/requirements.txt")

# Unit tests check hand-declared foreign symbols against these headers, where they exist.
find_program(FERRULE_NVCC nvcc)
get_filename_component(nvcc_folder "${FERRULE_NVCC}" DIRECTORY)
find_path(FERRULE_CUDA_INCLUDE_DIR cuda.h
          HINTS ENV CUDA_HOME ENV CUDA_PATH "${nvcc_folder}/.." /usr/local/cuda
          PATH_SUFFIXES include DOC "The CUDA toolkit's headers")
find_path(FERRULE_OPENCL_INCLUDE_DIR CL/cl.h)
find_path(FERRULE_CLBLAST_INCLUDE_DIR clblast_c.h)
find_path(FERRULE_CBLAS_INCLUDE_DIR cblas.h PATH_SUFFIXES openblas)
add_library(vendor_headers INTERFACE)
foreach(vendor CUDA OPENCL CLBLAST CBLAS)
  if(FERRULE_${vendor}_INCLUDE_DIR)
    target_include_directories(vendor_headers SYSTEM INTERFACE "${FERRULE_${vendor}_INCLUDE_DIR}")
  endif()
endforeach()

# Most tests take longer to optimise than to run.
add_compile_options(-O1)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC . "${PROJECT_SOURCE_DIR}/include")
target_compile_definitions(test_support PUBLIC _GNU_SOURCE _FILE_OFFSET_BITS=64)
target_link_libraries(test_support PUBLIC Threads::Threads m ${CMAKE_DL_LIBS})
set(emulator_words ${CMAKE_CROSSCOMPILING_EMULATOR})
list(TRANSFORM emulator_words REPLACE ".+" "\"\\0\"")
list(APPEND emulator_words NULL)
list(JOIN emulator_words "," emulator_words)
set_property(SOURCE support/start.c PROPERTY COMPILE_DEFINITIONS "EMULATOR=${emulator_words}")

if(CMAKE_CROSSCOMPILING)
  set(compiler_setting "FERRULE_CC=${CMAKE_C_COMPILER}")
endif()

# ferrule_add_test(NAME DEVICE COMMAND...) runs the command with kernel caches of the build's own.
function(ferrule_add_test name device)
  set(caches "${PROJECT_BINARY_DIR}/test-caches")
  set(environment "FERRULE_DEVICE=${device}" "FERRULE_CACHE_DIR=${caches}/ferrule"
                  "POCL_CACHE_DIR=${caches}/pocl" "CUDA_CACHE_PATH=${caches}/cuda"
                  ${compiler_setting})
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "${environment}"
    TIMEOUT 1500
    SKIP_REGULAR_EXPRESSION "\n0 passed, 0 failed, [1-9][0-9]* skipped")
endfunction()

add_custom_target(unit_tests)
file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.c)
foreach(source ${unit_sources})
  get_filename_component(name "${source}" NAME_WE)
  add_executable(unit_${name} "${source}")
  target_include_directories(unit_${name} PRIVATE "${PROJECT_SOURCE_DIR}/src")
  target_link_libraries(unit_${name} PRIVATE test_support ferrule_static vendor_headers)
  add_dependencies(unit_tests unit_${name})
  if(name MATCHES "^event_")
    foreach(device ${FERRULE_TEST_DEVICES})
      ferrule_add_test(unit.${name}.${device} ${device} unit_${name})
    endforeach()
  else()
    ferrule_add_test(unit.${name} cpu unit_${name})
  endif()
endforeach()

# A locale with a decimal comma, which few machines have ready.
set(locales "${CMAKE_CURRENT_BINARY_DIR}/locales")
find_program(FERRULE_LOCALEDEF localedef)
if(FERRULE_LOCALEDEF AND EXISTS /usr/share/i18n/locales/de_DE)
  set(locale_file "${locales}/de_DE.UTF-8/LC_NUMERIC")
  file(MAKE_DIRECTORY "${locales}")
  add_custom_command(OUTPUT "${locale_file}"
    COMMAND "${FERRULE_LOCALEDEF}" -i de_DE -f UTF-8 "${locales}/de_DE.UTF-8")
endif()
add_custom_target(test_locales DEPENDS ${locale_file})
add_dependencies(unit_lang_printf test_locales)
set_property(TEST unit.lang_printf APPEND PROPERTY ENVIRONMENT "LOCPATH=${locales}")

# Named by its path, because a cblas.h may lie beside it.
find_file(FERRULE_LAPACK_HEADER lapack.h PATH_SUFFIXES openblas)
if(FERRULE_LAPACK_HEADER)
  target_compile_definitions(unit_cpu_lapack PRIVATE LAPACK_HEADER="${FERRULE_LAPACK_HEADER}")
endif()

add_custom_target(api_tests)
file(GLOB api_sources CONFIGURE_DEPENDS api/*.c)
foreach(source ${api_sources})
  get_filename_component(name "${source}" NAME_WE)
  add_executable(api_${name} "${source}")
  target_link_libraries(api_${name} PRIVATE test_support ferrule)
  add_dependencies(api_tests api_${name})
  foreach(device ${FERRULE_TEST_DEVICES})
    ferrule_add_test(api.${name}.${device} ${device} api_${name})
  endforeach()
endforeach()
foreach(device ${FERRULE_TEST_DEVICES})
  # At the full level these take most of the device's memory.
  set_tests_properties(api.cuda_host.${device} api.out_of_memory.${device}
                       api.vendor_sizes.${device} PROPERTIES RUN_SERIAL ON)
endforeach()
target_compile_definitions(api_npy_foreign PRIVATE FORMATS_DIR="${FERRULE_FORMATS_DIR}")

file(GLOB conformance_sources CONFIGURE_DEPENDS conformance/*.c)
add_executable(conformance ${conformance_sources})
target_link_libraries(conformance PRIVATE test_support ferrule)
target_compile_options(conformance PRIVATE -O2)
foreach(device ${FERRULE_TEST_DEVICES})
  foreach(shard 0 1)
    set(name conformance.${shard}.${device})
    ferrule_add_test(${name} ${device} conformance)
    set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT FERRULE_TEST_SHARD=${shard}/2)
    # The longest tests start first.
    set_tests_properties(${name} PROPERTIES COST 1000 TIMEOUT 7200)
  endforeach()
endforeach()

# With a phone's capabilities. A device that compiles runs only the tests whose kernels those change
# most, to stay short; .ci/run and scripts/gpu-check run the rest.
set(phone_environment FERRULE_CAPABILITIES=phone FERRULE_TEST_LEVEL=quick)
foreach(device ${FERRULE_TEST_DEVICES})
  set(name conformance.phone.${device})
  set(chosen sort matmul_shapes scans_ softmax merge scattered_sums hundreds_of_scalars)
  if(device STREQUAL "cpu")
    set(chosen "")
  endif()
  ferrule_add_test(${name} ${device} conformance ${chosen})
  set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT ${phone_environment})
endforeach()

# The suite on the CPU, with every kernel compiled before it runs. It is slow, so .ci/run starts it.
add_executable(conformance_compiled EXCLUDE_FROM_ALL ${conformance_sources} unit/always/compile.c)
target_include_directories(conformance_compiled PRIVATE "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(conformance_compiled PRIVATE test_support ferrule_static)

# The same for custom kernels: building kernels_compiled runs each of their tests in that way.
add_custom_target(kernels_compiled)
file(GLOB kernel_sources CONFIGURE_DEPENDS api/kernel_*.c)
foreach(source ${kernel_sources})
  get_filename_component(name "${source}" NAME_WE)
  add_executable(compiled_${name} EXCLUDE_FROM_ALL "${source}" unit/always/compile.c)
  target_include_directories(compiled_${name} PRIVATE "${PROJECT_SOURCE_DIR}/src")
  target_link_libraries(compiled_${name} PRIVATE test_support ferrule_static)
  add_custom_target(run_compiled_${name}
    COMMAND "${CMAKE_COMMAND}" -E env FERRULE_DEVICE=cpu ${compiler_setting}
            "FERRULE_CACHE_DIR=${PROJECT_BINARY_DIR}/test-caches/ferrule"
            ${CMAKE_CROSSCOMPILING_EMULATOR} "$<TARGET_FILE:compiled_${name}>")
  add_dependencies(run_compiled_${name} compiled_${name})
  add_dependencies(kernels_compiled run_compiled_${name})
endforeach()

if(FERRULE_TEST_PYTHON)
  if(NOT TARGET ferrule_python)
    message(FATAL_ERROR "The Python tests need Python 3.11 or later, with its headers")
  endif()
  foreach(device ${FERRULE_TEST_DEVICES})
    ferrule_add_test(python.${device} ${device} "${FERRULE_TEST_PYTHON}" -m pytest --quiet
                     "${CMAKE_CURRENT_SOURCE_DIR}/python")
    set_property(TEST python.${device} APPEND PROPERTY ENVIRONMENT
                 "PYTHONPATH=${PROJECT_BINARY_DIR}/python" "FERRULE_FORMATS_DIR=${FERRULE_FORMATS_DIR}")
    set_tests_properties(python.${device} PROPERTIES COST 2000 TIMEOUT 7200)
  endforeach()
endif()

add_subdirectory(adopt)
add_subdirectory(loops)
add_subdirectory(docs)
add_subdirectory(programs)
add_subdirectory(mock)
add_subdirectory(faults)
add_subdirectory(fuzz)
add_subdirectory(misuse)
add_subdirectory(survival)

# What scripts/aarch64-check runs.
add_custom_target(emulated_tests)
add_dependencies(emulated_tests unit_tests api_tests conformance faults fuzz_targets misuse survival
                 program_kmeans ferrule_tool)
