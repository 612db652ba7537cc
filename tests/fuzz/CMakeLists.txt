# Each target is a LLVMFuzzerTestOneInput. With a plain main it replays corpus/NAME as a test; with
# FERRULE_FUZZ, which scripts/fuzz sets, it is a fuzzer instead.

option(FERRULE_FUZZ "Link the fuzz targets with libFuzzer, which needs Clang" OFF)

if(FERRULE_FUZZ)
  # Edges are counted only in code that parses, or works on what was parsed. The CPU's SIMD loops
  # take minutes to compile with sanitizers, and see nothing of the input but its elements.
  get_target_property(sources ferrule_objects SOURCES)
  foreach(source ${sources})
    if(source MATCHES "/src/(io|lang|ir|emit)/|/(disk_cache|folder|code|utf8)\\.c$")
      set(options -O1 -fsanitize=fuzzer-no-link)
    elseif(source MATCHES "/src/backend/cpu/(loops|product|quicksort|sort)")
      set(options -O0 -fno-sanitize=all)
    else()
      set(options -O0)
    endif()
    set_property(SOURCE "${source}" TARGET_DIRECTORY ferrule_objects
                 APPEND PROPERTY COMPILE_OPTIONS ${options})
  endforeach()
endif()

add_library(fuzz_support OBJECT fuzz.c array_file.c)
target_include_directories(fuzz_support PUBLIC "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(fuzz_support PUBLIC test_support ferrule_static)
foreach(function malloc calloc realloc posix_memalign free)
  target_link_options(fuzz_support INTERFACE LINKER:--wrap=${function})
endforeach()

add_custom_target(fuzz_targets)
foreach(name npy npz safetensors language cache)
  add_executable(fuzz_${name} ${name}.c)
  target_link_libraries(fuzz_${name} PRIVATE fuzz_support)
  add_dependencies(fuzz_targets fuzz_${name})
  if(FERRULE_FUZZ)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(fuzz_${name} PRIVATE replay.c)
    file(GLOB corpus CONFIGURE_DEPENDS corpus/${name}/*)
    ferrule_add_test(fuzz.${name} cpu fuzz_${name} ${corpus})
    # Some of the corpus must get past the parser's first checks, and some not.
    set_tests_properties(fuzz.${name} PROPERTIES
      TIMEOUT 600 FAIL_REGULAR_EXPRESSION "\n0 accepted;, 0 refused")
  endif()
endforeach()
target_sources(fuzz_language PRIVATE launch.c mutate_source.c)
target_link_options(fuzz_language PRIVATE LINKER:--wrap=fr__is_regular_file,--wrap=fr__overspend)
