/* Launches of custom kernels survive each failure in turn. */
#include "support/kernels.h"
#include "sweep.h"

static const char source[] =
    SOURCE(kernel void add(const global int *x, global int *a, global int *b, int tells) {
        size_t i = get_global_id(0);
        a[i] += x[i];
        b[i] = 1;
        if (tells) printf("");
    });

static fr_status launch(fr_scope s, fr_kernel k, fr_array x, fr_array first, fr_array results[2])
{
    return fr_kernel_launch(s, k, ARGUMENTS(ARRAY(x), ARRAY(first), ARRAY(first), INTEGER(1)),
                            FR_INTS(3), FR_ANY_GROUP, results, 2);
}

static fr_status check_sums(fr_array sums, int32_t factor)
{
    int32_t got[3];
    fr_status status = fr_to_host(sums, got, sizeof got);
    CHECK(status != FR_OK || (got[0] == factor && got[2] == 3 * factor));
    return status;
}

static fr_status run_twice(fr_kernel k)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = fr_from_host(s, (int32_t[]){1, 2, 3}, 12, FR_SHAPE(3), FR_INT32), r[2];
    launch(s, k, fr_add(s, x, x), x, r);
    launch(s, k, r[0], r[0], r);
    fr_status status = check_sums(r[0], 6);
    CHECK_OK(fr_scope_close(s));
    return status;
}

static fr_status (*scenario)(fr_kernel k);

static fr_status with_a_new_kernel(void)
{
    fr_kernel k;
    fr_status status = fr_kernel_create(source, NULL, NULL, &k);
    if (status != FR_OK) return status;
    status = scenario(k);
    CHECK_OK(fr_kernel_release(k));
    return status;
}

static fr_status in_a_function(fr_kernel k)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array p = fr_placeholder(s, FR_SHAPE(3), FR_INT32), r[2], y;
    fr_array x = fr_from_host(s, (int32_t[]){1, 2, 3}, 12, FR_SHAPE(3), FR_INT32);
    launch(s, k, x, x, r);
    launch(s, k, r[0], p, r);
    fr_function f;
    fr_status status = fr_function_create(&p, 1, r, 1, &f);
    if (status == FR_OK) {
        fr_function_call(s, f, &x, 1, NULL, &y, 1);
        status = check_sums(y, 3);
        CHECK_OK(fr_function_release(f));
    }
    CHECK_OK(fr_scope_close(s));
    return status;
}

/* Its write is stray, and only the stream can tell. */
static fr_status with_empty_results(fr_kernel k)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array none = fr_zeros(s, FR_SHAPE(0), FR_INT32), r[2];
    fr_status status = launch(s, k, none, none, r);
    CHECK(fr_array_status(r[1]) == status);
    fr_status late = fr_stream_synchronize(FR_DEFAULT_STREAM);
    CHECK((late == FR_OK) == (status != FR_OK));
    CHECK_OK(fr_scope_close(s));
    return status != FR_OK ? status : late == FR_ERROR_INDEX ? FR_OK : late;
}

static void sweep(fr_status (*run)(fr_kernel k), fr_fault kind, fr_status injected)
{
    scenario = run;
    sweep_scenario(with_a_new_kernel, kind, injected);
}

TEST(launches_survive_every_fault)
{
    sweep(run_twice, FR_FAULT_HOST_MEMORY, FR_ERROR_NO_MEMORY);
    sweep(in_a_function, FR_FAULT_HOST_MEMORY, FR_ERROR_NO_MEMORY);
    sweep(with_empty_results, FR_FAULT_HOST_MEMORY, FR_ERROR_NO_MEMORY);
    sweep(run_twice, FR_FAULT_DEVICE_MEMORY, FR_ERROR_NO_MEMORY);
    sweep(run_twice, FR_FAULT_LAUNCH, FR_ERROR_DEVICE);
}

TEST(a_kernel_is_not_launched_on_memory_that_a_failed_step_left_unwritten)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_kernel k = test_kernel(source);
    fr_array x = fr_from_host(s, (int32_t[]){1, 2, 3}, 12, FR_SHAPE(3), FR_INT32);
    fr_array none = fr_empty(s, FR_SHAPE(3), FR_INT32), first[2], after[2], beside[2];
    CHECK_OK(launch(s, k, x, none, first));
    CHECK_OK(launch(s, k, first[0], none, after));
    CHECK_OK(launch(s, k, x, none, beside));
    uint64_t before = test_stats(FR_DEFAULT_DEVICE).kernels_launched;
    fr__fault_arm(FR_FAULT_LAUNCH, 1, false);
    FAILS_WITH(fr_eval((fr_array[]){after[0], beside[0]}, 2), DEVICE, "kernel add", "injected");
    CHECK(fr__fault_disarm() && fr_array_status(beside[1]) == FR_OK);
    CHECK(test_stats(FR_DEFAULT_DEVICE).kernels_launched == before + 1);
    CHECK_OK(fr_kernel_release(k));
    CHECK_OK(fr_scope_close(s));
}
