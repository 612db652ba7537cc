/* Fails each fallible call in turn. The only outcomes are the right answer or the injected error;
 * afterwards the library works, and holds no more than before. */
#include "base/fault.h"
#include "support/arrays.h"
#include "support/test.h"
#include "sweep.h"

#include <string.h>

enum { ROWS = 6 };

/* A new width each time, so that plans and memory are not all found in caches. */
static int64_t width = 40;

/* Reaches views, a gather, a scan, a product, an update and two streams. Row r totals r * r * width
 * before the update. */
static fr_status run_scenario(void)
{
    static const int32_t order[ROWS] = {5, 4, 3, 2, 1, 0};
    fr_stream stream;
    fr_stream_create(FR_DEFAULT_DEVICE, &stream);
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM), other = fr_scope_open(stream);
    width++;
    fr_array rows = fr_reshape(s, fr_arange(s, 0, ROWS, 1, FR_INT32), FR_SHAPE(ROWS, 1));
    fr_array x = fr_broadcast_to(s, rows, FR_SHAPE(ROWS, width));
    fr_array squares = fr_matmul(s, x, fr_matrix_transpose(s, x));
    fr_array indices = fr_from_host(s, order, sizeof order, FR_SHAPE(ROWS), FR_INT32);
    fr_array running = fr_cumulative_sum(s, fr_take(s, squares, indices, 0), 1, false);
    fr_status status = fr_async_eval(&running, 1);
    fr_array updated = fr_slice_update(other, running, &(fr_range){0, 1, 1}, 1, fr_int(other, -1));
    int64_t got[ROWS][ROWS];
    if (status == FR_OK) status = fr_to_host(updated, got, sizeof got);
    for (int i = 0; status == FR_OK && i < ROWS; i++)
        for (int j = 0; j < ROWS; j++)
            CHECK(got[i][j] == (i == 0 ? -1 : width * order[i] * j * (j + 1) / 2));
    CHECK_OK(fr_scope_close(s));
    CHECK_OK(fr_scope_close(other));
    CHECK_OK(fr_stream_release(stream));
    return status;
}

/* A function with a pending constant, which updates a pending input that it is given. The first
 * call only records, for a second function, and the last finds everything ready. */
static fr_status call_functions(void)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    width++;
    fr_array counts = fr_cumulative_sum(s, fr_ones(s, FR_SHAPE(width), FR_INT64), 0, false);
    fr_array x = fr_placeholder(s, FR_SHAPE(width), FR_INT64), out[2];
    out[0] = fr_slice_update(s, x, &(fr_range){0, 1, 1}, 1, fr_int(s, 0));
    out[1] = fr_sum(s, fr_add(s, out[0], counts), FR_ALL_AXES, false);
    fr_function inner, outer = {0};
    fr_status status = fr_function_create(&x, 1, out, 2, &inner);
    if (status == FR_OK) status = fr_function_call(s, inner, &x, 1, NULL, out, 2);
    if (status == FR_OK) status = fr_function_create(&x, 1, out, 2, &outer);
    out[0] = fr_ones(s, FR_SHAPE(width), FR_INT64);
    for (int i = 0; i < 2 && status == FR_OK; i++)
        status = fr_function_call(s, outer, out, 1, &(bool){true}, out, 2);
    int64_t total;
    if (status == FR_OK) status = fr_to_host(out[1], &total, sizeof total);
    CHECK(status != FR_OK || total == width - 1 + width * (width + 1) / 2);
    if (inner.id) CHECK_OK(fr_function_release(inner));
    if (outer.id) CHECK_OK(fr_function_release(outer));
    CHECK_OK(fr_scope_close(s));
    return status;
}

static void sweep(fr_fault kind, fr_status injected)
{
    sweep_scenario(run_scenario, kind, injected);
    sweep_scenario(call_functions, kind, injected);
}

TEST(host_memory)
{
    sweep(FR_FAULT_HOST_MEMORY, FR_ERROR_NO_MEMORY);
}

TEST(device_memory)
{
    sweep(FR_FAULT_DEVICE_MEMORY, FR_ERROR_NO_MEMORY);
}

TEST(launches)
{
    sweep(FR_FAULT_LAUNCH, FR_ERROR_DEVICE);
}

TEST(copies)
{
    sweep(FR_FAULT_COPY, FR_ERROR_DEVICE);
}

TEST(work_goes_on_without_threads)
{
    fr_stream stream;
    CHECK_OK(fr_stream_create(FR_DEFAULT_DEVICE, &stream));
    fr_scope s = fr_scope_open(stream);
    fr_array total = fr_sum(s, fr_arange(s, 0, 1 << 22, 1, FR_INT64), FR_ALL_AXES, false);
    fr__fault_arm(FR_FAULT_THREAD, 1, true);
    CHECK_OK(fr_async_eval(&total, 1));
    CHECK(test_read_one(total) == 0x1p21 * (0x1p22 - 1));
    CHECK(fr__fault_disarm());
    CHECK_OK(fr_scope_close(s));
    CHECK_OK(fr_stream_release(stream));
}

/* The failure belongs to the array whose kernel it was, and not to what that was made from. */
static void check_one_failure(fr_fault kind, fr_status injected, fr_dtype dtype)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array t = fr_add(s, fr_ones(s, FR_SHAPE(1), dtype), fr_int(s, 2)),
             failing = fr_negative(s, t);
    fr__fault_arm(kind, 1, false);
    CHECK_STATUS(fr_eval(&failing, 1), injected);
    CHECK(fr__fault_disarm());
    CHECK_THAT(strcmp(fr_last_error(), "negative: on cpu: injected fault") == 0, "%s",
               fr_last_error());
    CHECK_STATUS(fr_array_status(fr_abs(s, failing)), injected);
    CHECK(test_read_one(fr_multiply(s, t, t)) == 9);
    CHECK(test_read_one(fr_negative(s, t)) == -3);
    CHECK_OK(fr_scope_close(s));
}

TEST(a_failed_launch_or_compile_spoils_only_its_result)
{
    check_one_failure(FR_FAULT_LAUNCH, FR_ERROR_DEVICE, FR_INT8);
    check_one_failure(FR_FAULT_COMPILE, FR_ERROR_COMPILE, FR_INT16);
}
