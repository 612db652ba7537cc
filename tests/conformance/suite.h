/* The conformance suite's frame. A test is written once, over twins: each is a Ferrule array and
 * the reference tensor that it should equal.
 *
 *   FERRULE_DEVICE        The device under test. If it is missing, every test fails.
 *   FERRULE_TEST_GPU=1    Fail unless it is a GPU.
 *   FERRULE_TEST_LEVEL    quick (small data, for simulators), normal or full. Unset, it is normal,
 *                         or on the cpu device full without the cases that take gigabytes.
 *   FERRULE_TEST_SEED     Seeds all data, and is the first random graph. The default is 1.
 *   FERRULE_TEST_GRAPHS   How many random graphs to run.
 *   FERRULE_TEST_VALUES=0 Check everything but values, for a driver whose kernels do nothing.
 *   FERRULE_TEST_TRACE=1  Print each operation, and each evaluation's kernels, before it runs.
 *   FERRULE_TEST_SHARD    See support/test.h. */
#ifndef FR_TESTS_CONFORMANCE_SUITE_H
#define FR_TESTS_CONFORMANCE_SUITE_H

#include "conformance/tensor.h"
#include "support/arrays.h"
#include "support/test.h"

typedef enum { QUICK, NORMAL, FULL } test_level;

typedef struct twin {
    fr_array array; /* Its id is 0 once released. */
    tensor *host;
    int id;
    bool is_untyped;
    const struct twin *operands[3];
    char recipe[200];
} twin;

typedef struct {
    test_level level;
    bool runs_huge_cases;
    bool checks_values;
    bool compiles; /* Each new kernel costs a good part of a second. */
    uint64_t seed;
    fr_device_info device;

    /* These belong to the running test. */
    fr_scope scope;
    test_random random;
    void (*on_record)(twin *); /* Sees each new twin. */
} suite_state;

extern suite_state suite;

/* The number in an environment variable. A test fails if it holds anything else. */
uint64_t setting(const char *name, uint64_t otherwise);

static inline int64_t by_level(int64_t quick, int64_t normal, int64_t full)
{
    return suite.level == QUICK ? quick : suite.level == NORMAL ? normal : full;
}

/* Skips the test, visibly, and returns false, below this level. */
bool at_level(test_level level);

bool device_has(fr_dtype type);

/* Checks that the array was refused when it was recorded, because the device lacks float64. */
void expect_no_float64(fr_array array);

/* Unless the device has the type: checks that it refuses it, skips the test, visibly, and returns
 * false. */
bool require_type(fr_dtype type);

/* Names the case under way, for messages. */
void name_case(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Makes a twin, which owns `host`, and checks its shape and type. Operands may be NULL. */
twin *record(fr_array array, tensor *host, const twin *a, const twin *b, const twin *c,
             const char *format, ...) __attribute__((format(printf, 6, 7)));
twin *record_untyped(fr_array array, tensor *host);

void release(twin *x);

/* Releases every twin that is not awaiting verify(), inputs too: expect() one to keep it. */
void release_intermediates(void);

/* Queues x for verify(), which computes everything queued in one evaluation, so that it shares
 * kernels and compiles in parallel, and then compares. */
twin *expect(twin *x);
void verify(void);

/* Starts computing x, and does not wait. */
void start_early(const twin *x);

/* Computes and compares x by itself. Returns what the device gave, for the caller to free, if that
 * was right and values are checked; otherwise NULL. */
tensor *read_verified(const twin *x);
twin *verify_alone(twin *x);

/* Verifies, then frees every twin and handle. The end of a test does the same. */
void finish_case(void);

/* Computes an array that has no twin, and compares it with these row-major values. */
void verify_values(fr_array array, const double *values, int count);
#define VERIFY_VALUES(array, ...) \
    verify_values(array, (const double[]){__VA_ARGS__}, COUNT(((const double[]){__VA_ARGS__})))

/* The kernels that the arrays would launch. Valid until the next call. */
const char *explanation(const fr_array *arrays, size_t count);

/* Waits for the device first, so that its counters are at rest. */
fr_stats settled_stats(void);

/* Runs `body` with a fresh scope and generator, and checks that it leaks nothing. */
void run_conformance(const char *name, void (*body)(int), int argument);

/* Defines `count` tests, whose body sees `index` from 0 up. `label` is an expression in that. */
#define CONFORM_CASES(name, index, count, label)                   \
    static void name(int index);                                   \
    static void run_##name(int index)                              \
    {                                                              \
        run_conformance(#name, name, index);                       \
    }                                                              \
    __attribute__((constructor)) static void register_##name(void) \
    {                                                              \
        for (int index = 0; index < (count); index++)              \
            test_register_case(#name, label, run_##name, index);   \
    }                                                              \
    static void name(int index)

#define CONFORM(name)                              \
    static void body_of_##name(int unused);        \
    TEST(name)                                     \
    {                                              \
        run_conformance(#name, body_of_##name, 0); \
    }                                              \
    static void body_of_##name(__attribute__((unused)) int unused)

/* A test for each type that the device has, whose body sees `type`. */
#define CONFORM_TYPES(test)                                                \
    static void typed_##test(fr_dtype type);                               \
    CONFORM_CASES(test, index, FR_COMPLEX128, types[FR_BOOL + index].name) \
    {                                                                      \
        if (require_type(FR_BOOL + index)) typed_##test(FR_BOOL + index);  \
    }                                                                      \
    static void typed_##test(fr_dtype type)

#endif
