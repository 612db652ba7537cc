/* Operands that take no kernel to make, and that carry the error if making them fails. */
#ifndef FR_TESTS_FAULTS_SCENARIOS_INPUTS_H
#define FR_TESTS_FAULTS_SCENARIOS_INPUTS_H

#include "faults/harness/sweep.h"

#define FROM_LIST(scope, type, dtype, ...)                                            \
    fr_from_host((scope), (const type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}), \
                 FR_SHAPE(sizeof((type[]){__VA_ARGS__}) / sizeof(type)), (dtype))
#define INT32S(scope, ...) FROM_LIST(scope, int32_t, FR_INT32, __VA_ARGS__)
#define FLOATS(scope, ...) FROM_LIST(scope, float, FR_FLOAT32, __VA_ARGS__)

/* Whole numbers from -4 to 4, in float32 or int32. */
fr_array small_numbers(fr_scope scope, fr_ints shape, fr_dtype dtype);

/* Symmetric and positive definite, in float64, which is all that the mock cuSOLVER takes. */
fr_array definite_matrix(fr_scope scope, int order);

/* CUDA leaves smaller ones to the host. */
enum { CUSOLVER_ORDER = 96 };

/* Computes an int32 array, and checks it against the list. Returns whether it was read. */
#define GIVES(array, ...)                                                                      \
    gives((array), (const int32_t[]){__VA_ARGS__}, sizeof((int32_t[]){__VA_ARGS__}), __FILE__, \
          __LINE__)
bool gives(fr_array array, const int32_t *expected, size_t bytes, const char *file, int line);

#endif
