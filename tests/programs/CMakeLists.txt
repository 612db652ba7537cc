# Tests of the built programs, and of the installed library.

add_executable(program_kmeans kmeans.c)
target_link_libraries(program_kmeans PRIVATE test_support ferrule)
target_compile_definitions(program_kmeans PRIVATE
  KMEANS="$<TARGET_FILE:kmeans>" DIGITS="${PROJECT_SOURCE_DIR}/examples/data/digits.npy")
add_dependencies(program_kmeans kmeans)

foreach(device ${FERRULE_TEST_DEVICES})
  ferrule_add_test(program.kmeans.${device} ${device} program_kmeans)
  ferrule_add_test(program.tool.${device} ${device}
    sh "${CMAKE_CURRENT_SOURCE_DIR}/tool.sh" $<TARGET_FILE:ferrule_tool> ${PROJECT_VERSION}
    ${CMAKE_CROSSCOMPILING_EMULATOR})
endforeach()

# An instrumented library needs a runtime, and absolute folders cannot be moved.
if(NOT is_sanitized AND NOT FERRULE_COVERAGE AND NOT IS_ABSOLUTE "${CMAKE_INSTALL_LIBDIR}")
  ferrule_add_test(program.install cpu
    "${CMAKE_COMMAND}" -E env "CC=${CMAKE_C_COMPILER}"
    sh "${CMAKE_CURRENT_SOURCE_DIR}/install.sh" "${CMAKE_COMMAND}" "${PROJECT_SOURCE_DIR}"
    "${PROJECT_BINARY_DIR}" "${CMAKE_INSTALL_LIBDIR}" ${PROJECT_VERSION})
endif()
