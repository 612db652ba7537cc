add_library(bench_support STATIC measure.c process.c)
target_include_directories(bench_support PUBLIC .)
target_compile_definitions(bench_support PRIVATE _GNU_SOURCE)
target_link_libraries(bench_support PUBLIC ferrule Threads::Threads m)

add_executable(ferrule-bench main.c caller.c completion.c native_cuda.c overhead.c)
target_link_libraries(ferrule-bench PRIVATE bench_support ${CMAKE_DL_LIBS})

foreach(name scale soak)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.c)
  add_executable(ferrule-${name} ${sources})
  target_compile_definitions(ferrule-${name} PRIVATE _GNU_SOURCE)
  target_compile_options(ferrule-${name} PRIVATE -O1)
  target_link_libraries(ferrule-${name} PRIVATE bench_support)
endforeach()

# add_growth_test(NAME DEVICE PROGRAM QUICK DEFAULT FULL) has arguments for each FERRULE_TEST_LEVEL.
function(add_growth_test name device program quick default full)
  set(script "[ \"$FERRULE_TEST_LEVEL\" = quick ] && exec \"$0\" ${quick}
              [ \"$FERRULE_TEST_LEVEL\" = full ] && exec \"$0\" ${full}
              exec \"$0\" ${default}")
  ferrule_add_test(soak.${name}.${device} ${device} sh -c "${script}" $<TARGET_FILE:${program}>)
  set_tests_properties(soak.${name}.${device} PROPERTIES TIMEOUT 1800)
endfunction()

# Where kernels are compiled, the tests keep to what needs few of them.
set(one_kernel "--repertoire 1 functions streams events threads sharing pinned files")
set(brief "${one_kernel} --operations 40000")
set(held "--quick held_submissions late_events")
set(each_group "--quick queues chain fan_out launches_after_a_failure long_function macros load_metadata")

foreach(device ${FERRULE_TEST_DEVICES})
  ferrule_add_test(bench.quick.${device} ${device} ferrule-bench --quick)
  if(device STREQUAL "cpu")
    add_growth_test(mixed cpu ferrule-soak ${brief} "--operations 600000" "--operations 3000000")
    set(unbuilt "--operations 500000 explanations")
    add_growth_test(unbuilt_kernels cpu ferrule-soak ${unbuilt} ${unbuilt} ${unbuilt})
    add_growth_test(scale cpu ferrule-scale ${held} ${each_group} --quick)
  else()
    add_growth_test(mixed ${device} ferrule-soak ${brief} ${brief}
                    "${one_kernel} failures total kernels --operations 400000")
    add_growth_test(scale ${device} ferrule-scale ${held} ${held} "${held} many_calls held_uploads")
  endif()
endforeach()
ferrule_add_nvrtc_test(mock.bench ferrule-bench --quick)
