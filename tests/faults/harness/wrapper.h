/* Standing between the library and a function that it calls, by the linker's --wrap. The build
 * finds the names at the starts of lines. */
#ifndef FR_TESTS_FAULTS_HARNESS_WRAPPER_H
#define FR_TESTS_FAULTS_HARNESS_WRAPPER_H

/* Begins the definition of a wrapper, in which __real_NAME is the function itself. */
#define WRAPPER(name, result, ...)     \
    result __real_##name(__VA_ARGS__); \
    result __wrap_##name(__VA_ARGS__)

#endif
