# The adapters on the real loops, and the GTK example on an X server.

find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(FERRULE_GLIB QUIET IMPORTED_TARGET glib-2.0)
  pkg_check_modules(FERRULE_LIBUV QUIET IMPORTED_TARGET libuv)
  pkg_check_modules(FERRULE_SCREEN QUIET IMPORTED_TARGET x11 cairo)
endif()
find_program(FERRULE_XVFB Xvfb)

add_custom_target(loop_tests)

# add_loop_test(NAME PACKAGES LIBRARY SOURCE...) is skipped, naming the packages, without LIBRARY.
function(add_loop_test name packages library)
  if(TARGET "${library}")
    add_executable(loops_${name} ${ARGN})
    target_link_libraries(loops_${name} PRIVATE test_support ferrule ${library})
    add_dependencies(loop_tests loops_${name})
  endif()
  foreach(device ${FERRULE_TEST_DEVICES})
    set(test loops.${name}.${device})
    if(TARGET loops_${name})
      ferrule_add_test(${test} ${device} loops_${name})
      # A lost wake-up leaves a loop waiting for ever.
      set_tests_properties(${test} PROPERTIES TIMEOUT 300)
    else()
      add_test(NAME ${test} COMMAND "${CMAKE_COMMAND}" -E echo "skip loops.${name}: needs ${packages}")
      set_tests_properties(${test} PROPERTIES SKIP_REGULAR_EXPRESSION "^skip ")
    endif()
  endforeach()
endfunction()

add_loop_test(glib libglib2.0-dev PkgConfig::FERRULE_GLIB glib.c contract.c)
add_loop_test(libuv libuv1-dev PkgConfig::FERRULE_LIBUV libuv.c contract.c)

set(screen_libraries "")
if(TARGET band AND FERRULE_XVFB)
  set(screen_libraries PkgConfig::FERRULE_SCREEN)
endif()
add_loop_test(gtk "libgtk-4-dev and xvfb" "${screen_libraries}" gtk.c child.c screen.c)
if(TARGET loops_gtk)
  target_compile_definitions(loops_gtk PRIVATE BAND="$<TARGET_FILE:band>" XVFB="${FERRULE_XVFB}"
                             IS_SANITIZED=$<BOOL:${is_sanitized}>)
  add_dependencies(loops_gtk band)
endif()
