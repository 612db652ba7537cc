#include "support/workloads.h"

#include "support/arrays.h"
#include "support/events.h"
#include "support/test.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ELEMENTS = TEST_ORDER * TEST_ORDER };

/* Each round needs the last one's sums, so it has temporaries, and enough kernels to replay. */
static fr_array graph(fr_scope s, fr_array x)
{
    for (int round = 0; round < 4; round++)
        x = fr_tanh(s, fr_add(s, x, fr_mean(s, x, FR_AXES(round % 2), false)));
    return x;
}

static fr_array product(fr_scope s, fr_array x)
{
    return fr_matmul(s, x, x);
}

static fr_array transform(fr_scope s, fr_array x)
{
    return fr_real(s,
                   fr_fft(s, fr_astype(s, x, FR_COMPLEX128), TEST_ORDER, 1, FR_FFT_NORM_BACKWARD));
}

/* Unlike the other factorisations, it takes any values, and so the mock's. */
static fr_array determinant(fr_scope s, fr_array x)
{
    return fr_multiply(s, x, fr_det(s, fr_multiply(s, x, fr_float(s, 0.5))));
}

const test_workload test_workloads[TEST_WORKLOAD_COUNT] = {
    {"graph", graph}, {"product", product}, {"transform", transform}, {"determinant", determinant}};

fr_array test_workload_input(fr_scope scope)
{
    double *values = malloc(ELEMENTS * sizeof *values);
    if (!values) abort();
    test_random random = {7};
    for (int i = 0; i < ELEMENTS; i++)
        values[i] = test_random_real(&random, -0.01, 0.01) + (i % (TEST_ORDER + 1) == 0 ? 2 : 0);
    fr_array x = fr_from_host(scope, values, ELEMENTS * sizeof *values,
                              FR_SHAPE(TEST_ORDER, TEST_ORDER), FR_FLOAT64);
    free(values);
    return x;
}

void test_check_workload(const test_workload *workload, fr_array result)
{
    double *got = calloc((size_t)2 * ELEMENTS, sizeof *got);
    if (!got) abort();
    double *expected = got + ELEMENTS;
    fr_array_info info = {.struct_size = sizeof info};
    if (CHECK_OK(fr_to_host(result, got, ELEMENTS * sizeof *got)) &&
        CHECK_OK(fr_array_get_info(result, &info)) &&
        (!test_is_on_mock() || strcmp(info.device, "cpu") == 0)) {
        test_lane cpu = test_open_lane("cpu");
        fr_array judge = workload->record(cpu.scope, test_workload_input(cpu.scope));
        CHECK_OK(fr_to_host(judge, expected, ELEMENTS * sizeof *expected));
        test_close_lane(cpu);
        int wrong = 0;
        for (int i = 0; i < ELEMENTS; i++)
            wrong += !(fabs(got[i] - expected[i]) < 1e-9);
        CHECK_THAT(wrong == 0, "%d values of the %s are wrong", wrong, workload->name);
    }
    free(got);
}

static bool is_set_to(const char *name, const char *value)
{
    const char *setting = getenv(name);
    return setting && strcmp(setting, value) == 0;
}

bool test_is_on_mock(void)
{
    return is_set_to("FERRULE_TEST_VALUES", "0");
}

bool test_level_is_full(void)
{
    return is_set_to("FERRULE_TEST_LEVEL", "full");
}
