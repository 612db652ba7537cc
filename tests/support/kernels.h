/* Conveniences for tests of custom kernels. A failure inside any of them fails the running test.
 *
 *     fr_kernel k = test_kernel("kernel void f(global int *x, int a) { x[get_global_id(0)] = a;
 * }"); HOLDS(LAUNCH(k, FR_INTS(2), FR_ANY_GROUP, ZEROS(FR_INT32, 2), INTEGER(7)), 7, 7);
 *
 * The macros use a scope named `s`. */
#ifndef FR_TESTS_SUPPORT_KERNELS_H
#define FR_TESTS_SUPPORT_KERNELS_H

#include <ferrule/ferrule.h>

/* A source, from its tokens. Use a string for one that has directives, or whose lines matter. */
#define SOURCE(...) #__VA_ARGS__

/* The source's only kernel, or the one that is named. The caller releases it. */
fr_kernel test_kernel(const char *source);
fr_kernel test_kernel_with(const char *source, const char *name, const fr_kernel_options *options);

/* Whether to run cases that each cost a vendor's compiler a kernel: always on the CPU, and
 * elsewhere under FERRULE_TEST_LEVEL=full. If not, it marks the test as skipped. */
bool test_affords_more_kernels(void);

#define ARRAY(x) ((fr_argument){FR_ARGUMENT_ARRAY, .array = (x)})
#define ZEROS(dtype, ...) ARRAY(fr_zeros(s, FR_SHAPE(__VA_ARGS__), (dtype)))
#define INTEGER(x) ((fr_argument){FR_ARGUMENT_INTEGER, .integer = (x)})
#define UNSIGNED(x) ((fr_argument){FR_ARGUMENT_UNSIGNED, .unsigned_integer = (x)})
#define REAL(x) ((fr_argument){FR_ARGUMENT_REAL, .real = (x)})
#define BYTES_OF(object) \
    ((fr_argument){FR_ARGUMENT_BYTES, .bytes = &(object), .size = sizeof(object)})
#define LOCAL(count) ((fr_argument){FR_ARGUMENT_LOCAL, .size = (count)})

/* A list of arguments, and its length. */
#define ARGUMENTS(...)                  \
    (const fr_argument[]){__VA_ARGS__}, \
        sizeof((const fr_argument[]){__VA_ARGS__}) / sizeof(fr_argument)

enum { TEST_MOST_RESULTS = 32 };

typedef struct {
    fr_status status;
    fr_array at[TEST_MOST_RESULTS];
} test_results;

/* Takes a kernel, a grid, a group and the arguments. Records a launch, which may be refused, with
 * as many results as the kernel has. */
#define TRY_LAUNCH(...) TEST_EXPANDED_LAUNCH(__VA_ARGS__)
#define TEST_EXPANDED_LAUNCH(kernel, grid, group, ...) \
    test_try_launch(s, (kernel), (grid), (group), ARGUMENTS(__VA_ARGS__))
test_results test_try_launch(fr_scope scope, fr_kernel kernel, fr_ints grid, fr_ints group,
                             const fr_argument *arguments, size_t count);

/* The same for one that must be accepted. LAUNCH gives its first result. */
#define LAUNCH_ALL(...) test_accepted(TRY_LAUNCH(__VA_ARGS__), __FILE__, __LINE__)
#define LAUNCH(...) (LAUNCH_ALL(__VA_ARGS__).at[0])
test_results test_accepted(test_results results, const char *file, int line);

/* Computes an array, and copies it into a C array or struct of exactly its size. */
#define READ_INTO(object, array) \
    test_read_bytes((array), &(object), sizeof(object), __FILE__, __LINE__)
bool test_read_bytes(fr_array array, void *data, size_t bytes, const char *file, int line);

/* That a call gives FR_ERROR_STATUS, and that fr_last_error then has each of these strings. */
#define FAILS_WITH(call, status, ...)                                                           \
    test_failure((call), FR_ERROR_##status, (const char *const[]){__VA_ARGS__, NULL}, __FILE__, \
                 __LINE__)
bool test_failure(fr_status status, fr_status expected, const char *const *parts, const char *file,
                  int line);

/* The same of computing an array, and of verifying a source. */
#define ENDS_IN(array, status, ...) FAILS_WITH(fr_eval((fr_array[]){array}, 1), status, __VA_ARGS__)
#define SOURCE_FAILS(source, status, ...) \
    FAILS_WITH(fr_kernel_list((source), NULL, NULL, 0, NULL), status, __VA_ARGS__)

#endif
