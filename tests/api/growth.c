/* Memory that must stay bounded. bench/scale and bench/soak look at the rest. */
#include "support/arrays.h"
#include "support/events.h"
#include "support/expect.h"
#include "support/kernels.h"
#include "support/test.h"

#include <stdio.h>
#include <string.h>

#define ONE FR_INTS(1), FR_INTS(1)

static fr_stats stats(void)
{
    fr_stats all = {.struct_size = sizeof all};
    CHECK_OK(fr_device_get_stats(FR_DEFAULT_DEVICE, &all));
    return all;
}

TEST(launches_that_print_share_one_log)
{
    enum { LAUNCHES = 200, LOG_BYTES = 1 << 20 };
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_kernel k = test_kernel("kernel void f(global int *x) { if (++*x < 0) printf(\"?\"); }");
    fr_array counts[LAUNCHES];
    CHECK_OK(fr_device_reset_peak(FR_DEFAULT_DEVICE));
    for (int32_t i = 0; i < LAUNCHES; i++)
        counts[i] = LAUNCH(k, ONE, ARRAY(fr_from_host(s, &i, sizeof i, FR_SHAPE(1), FR_INT32)));

    /* Half are one evaluation, and the rest are one each. All wait in the queue. */
    fr_event gate = fr_user_event_create();
    CHECK_OK(fr_event_release(fr_submit(counts, LAUNCHES / 2, &gate, 1)));
    for (int i = LAUNCHES / 2; i < LAUNCHES; i++)
        CHECK_OK(fr_async_eval(&counts[i], 1));
    CHECK_OK(fr_user_event_complete(gate));
    HOLDS(counts[0], 1);
    HOLDS(counts[LAUNCHES - 1], LAUNCHES);
    CHECK(stats().bytes_peak < (uint64_t)2 * LOG_BYTES);
    CHECK_OK(fr_event_release(gate));
    CHECK_OK(fr_kernel_release(k));
    CHECK_OK(fr_scope_close(s));
}

/* Its table takes nearly 1 MiB. */
static void run_large_kernel(fr_scope s, int number)
{
    char source[128];
    (void)snprintf(source, sizeof source,
                   "constant int t[250000] = {%d}; kernel void f(global int *x) { *x = t[*x]; }",
                   number);
    fr_kernel k = test_kernel(source);
    fr_array x = LAUNCH(k, ONE, ARRAY(fr_zeros(s, FR_SHAPE(1), FR_INT32)));
    HOLDS(x, number);
    CHECK_OK(fr_kernel_release(k));
}

TEST(a_few_large_kernels_fill_the_cache)
{
    enum { KERNELS = 150 };
    fr_device_info info = {.struct_size = sizeof info};
    CHECK_OK(fr_device_get_info(FR_DEFAULT_DEVICE, &info));
    if (strcmp(info.name, "cpu") != 0) {
        test_skip("only the CPU builds so many kernels quickly");
        return;
    }
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    run_large_kernel(s, 0);
    uint64_t before = stats().kernels_compiled;
    run_large_kernel(s, 0);
    CHECK(stats().kernels_compiled == before);

    for (int i = 1; i <= KERNELS; i++)
        run_large_kernel(s, i);
    before = stats().kernels_compiled;
    run_large_kernel(s, 0);
    CHECK(stats().kernels_compiled > before);
    CHECK_OK(fr_scope_close(s));
}
