# ferrule-compiler, in which users' kernels meet vendors' compilers. The library carries its bytes,
# so it is never installed; and the build never runs it, so it may be for another machine.

file(GLOB helper_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/backend/helper/program/*.c")
set(shared_sources
    base/embedded/serve base/embedded/start base/error base/fault base/file base/headroom base/library base/lifecycle base/memory
    base/quota base/signals base/spawn base/stack base/system base/text base/thread base/trace
    backend/cuda/compiler backend/cuda/toolkit backend/helper/setting
    backend/opencl/api backend/opencl/devices backend/opencl/listing backend/opencl/programs
    backend/opencl/queues backend/opencl/waits)
list(TRANSFORM shared_sources REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/\\0.c")

add_executable(ferrule_compiler ${helper_sources} ${shared_sources})
set_target_properties(ferrule_compiler PROPERTIES
  OUTPUT_NAME ferrule-compiler
  C_VISIBILITY_PRESET hidden
  SKIP_BUILD_RPATH ON)
target_include_directories(ferrule_compiler PRIVATE include src)
target_compile_definitions(ferrule_compiler PRIVATE _GNU_SOURCE _FILE_OFFSET_BITS=64)
# Small, and without sanitizers, whose runtimes it might not find.
target_compile_options(ferrule_compiler PRIVATE
  -Os -fno-sanitize=all -ffunction-sections -fdata-sections -fno-asynchronous-unwind-tables)
target_link_options(ferrule_compiler PRIVATE
  -fno-sanitize=all -s LINKER:--gc-sections LINKER:-z,noseparate-code)
target_link_libraries(ferrule_compiler PRIVATE Threads::Threads m ${CMAKE_DL_LIBS})

set(helper_image "${PROJECT_BINARY_DIR}/helper_image.c")
add_custom_command(OUTPUT "${helper_image}"
  COMMAND "${CMAKE_COMMAND}" "-DINPUT=$<TARGET_FILE:ferrule_compiler>" "-DOUTPUT=${helper_image}"
          -DNAME=fr__helper_image -P "${CMAKE_CURRENT_LIST_DIR}/embed.cmake"
  DEPENDS ferrule_compiler "${CMAKE_CURRENT_LIST_DIR}/embed.cmake"
  VERBATIM)
