# Programs with OpenCL or CUDA objects of their own. Each is built where its SDK is found.

find_program(FERRULE_NVCC nvcc)
get_filename_component(nvcc_folder "${FERRULE_NVCC}" DIRECTORY)
set(toolkits ENV CUDA_HOME ENV CUDA_PATH "${nvcc_folder}/.." /usr/local/cuda)

find_path(FERRULE_OPENCL_INCLUDE_DIR CL/cl.h PATHS ${toolkits} PATH_SUFFIXES include)
find_library(FERRULE_OPENCL_LIBRARY NAMES OpenCL libOpenCL.so.1 NAMES_PER_DIR
             PATHS ${toolkits} PATH_SUFFIXES lib64)
if(FERRULE_OPENCL_INCLUDE_DIR AND FERRULE_OPENCL_LIBRARY)
  add_library(opencl_sdk INTERFACE)
  target_include_directories(opencl_sdk SYSTEM INTERFACE "${FERRULE_OPENCL_INCLUDE_DIR}")
  target_link_libraries(opencl_sdk INTERFACE "${FERRULE_OPENCL_LIBRARY}")
  add_executable(adopt_opencl opencl.c)
  target_link_libraries(adopt_opencl PRIVATE ferrule opencl_sdk)
endif()

# With machine code for an H100, since a driver older than the toolkit refuses its PTX.
set(FERRULE_NVCC_FLAGS -gencode=arch=compute_75,code=compute_75 -gencode=arch=compute_90,code=sm_90
    CACHE STRING "For the CUDA runtime programs among the examples and tests")

# ferrule_add_cuda_program(NAME SOURCE [LIBRARY...]) builds with nvcc alone, which would refuse the
# project's flags for C.
function(ferrule_add_cuda_program name source)
  set(program "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  set(libraries "")
  foreach(library ${ARGN} ferrule)
    list(APPEND libraries -Xlinker "$<TARGET_LINKER_FILE:${library}>")
  endforeach()
  add_custom_command(OUTPUT "${program}" DEPENDS "${source}" ${ARGN} ferrule VERBATIM
    COMMAND "${FERRULE_NVCC}" -o "${program}" "${CMAKE_CURRENT_SOURCE_DIR}/${source}"
            ${FERRULE_NVCC_FLAGS} -Xcompiler -Wall,-Wextra
            "-I${PROJECT_SOURCE_DIR}/include" "-I${PROJECT_SOURCE_DIR}/tests" ${libraries}
            -Xlinker -rpath -Xlinker "$<TARGET_FILE_DIR:ferrule>")
  add_custom_target(build_${name} ALL DEPENDS "${program}")
endfunction()

# A sanitized library needs the sanitizer's runtime in the program.
if(FERRULE_NVCC AND NOT CMAKE_CROSSCOMPILING AND FERRULE_BUILD_TESTS AND NOT is_sanitized)
  execute_process(COMMAND "${FERRULE_NVCC}" -arch=sm_90 -E -x cu /dev/null
                  RESULT_VARIABLE is_refused OUTPUT_QUIET ERROR_VARIABLE reason)
  if(is_refused)
    message(WARNING "The CUDA runtime programs are left out, since nvcc does not work: ${reason}")
  else()
    ferrule_add_cuda_program(adopt_cuda cuda.cu)
  endif()
endif()
