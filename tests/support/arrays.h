/* Conveniences for tests that use the public API: seeded numbers, arrays as doubles, counters.
 * A failure inside any of them fails the running test. */
#ifndef FR_TESTS_SUPPORT_ARRAYS_H
#define FR_TESTS_SUPPORT_ARRAYS_H

#include <ferrule/ferrule.h>

/* A generator is its seed: `test_random random = {42};`. Every platform gives the same numbers. */
typedef struct {
    uint64_t state;
} test_random;

uint64_t test_random_bits(test_random *random);

/* From `low` to `high`, both included. */
int64_t test_random_int(test_random *random, int64_t low, int64_t high);

/* From `low`, and short of `high`. */
double test_random_real(test_random *random, double low, double high);

int64_t test_shape_size(fr_ints shape);

/* A stored array of these row-major values, converted to a real type. */
fr_array test_array(fr_scope scope, const double *values, fr_ints shape, fr_dtype dtype);

/* Computes an array of a real type that has exactly `count` elements, and reads it. */
bool test_read(fr_array array, double *values, size_t count);

/* The same for one element; NaN on failure. */
double test_read_one(fr_array array);

enum { TEST_SLOW_COLUMNS = 4096 };

/* rows * TEST_SLOW_COLUMNS, the slow way. */
fr_array test_slow_sum(fr_scope scope, int64_t rows);

fr_stats test_stats(fr_device device);

/* Fails the test, with the library's message, unless the call gives `expected`. */
#define CHECK_STATUS(call, expected) test_status((call), (expected), __FILE__, __LINE__, #call)
#define CHECK_OK(call) CHECK_STATUS(call, FR_OK)
bool test_status(fr_status status, fr_status expected, const char *file, int line,
                 const char *call);

#endif
