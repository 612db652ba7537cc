/* Work that is large enough to reach each of a GPU's vendor libraries, with the CPU as its judge.
 */
#ifndef FR_TESTS_SUPPORT_WORKLOADS_H
#define FR_TESTS_SUPPORT_WORKLOADS_H

#include <ferrule/ferrule.h>

enum { TEST_ORDER = 128, TEST_WORKLOAD_COUNT = 4 };

typedef struct {
    const char *name;
    /* Both arrays are float64, and square with the order above. */
    fr_array (*record)(fr_scope scope, fr_array x);
} test_workload;

/* A graph of several generated kernels, a matrix product, a Fourier transform and a determinant. */
extern const test_workload test_workloads[TEST_WORKLOAD_COUNT];

/* A stored input for them, which is the same each time. */
fr_array test_workload_input(fr_scope scope);

/* Reads `result`, and checks it against the workload's result for that input on the CPU. */
void test_check_workload(const test_workload *workload, fr_array result);

/* The mock driver's kernels compute nothing. */
bool test_is_on_mock(void);

bool test_level_is_full(void);

#endif
