file(GLOB bench_sources CONFIGURE_DEPENDS *.c)
add_executable(ferrule-bench ${bench_sources})
target_link_libraries(ferrule-bench PRIVATE ferrule Threads::Threads ${CMAKE_DL_LIBS})

foreach(device ${FERRULE_TEST_DEVICES})
  ferrule_add_test(bench.quick.${device} ${device} ferrule-bench --quick)
endforeach()
ferrule_add_nvrtc_test(mock.bench ferrule-bench --quick)
