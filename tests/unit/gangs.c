/* Kernels whose groups wait for later groups, without a GPU. PoCL gives each group of a launch a
 * thread of its own when it has more threads than groups, which is all that they need. */
#include "runtime/device.h"
#include "support/arrays.h"
#include "support/test.h"

#include <stdlib.h>

enum { THREADS = 16, ROWS = 2, COLUMNS = 20001 };

static bool open_as_gpu(fr_device *handle)
{
    setenv("POCL_MAX_PTHREAD_COUNT", "16", 1);
    setenv("POCL_CPU_MAX_CU_COUNT", "16", 1);
    fr_device_state *device;
    if (fr_device_open("opencl", handle) != FR_OK || fr__resolve_device("test", *handle, &device))
        return false;
    fr_capabilities *can = &device->capabilities;
    if (can->is_gpu || !can->starts_groups_in_order || can->compute_units != THREADS) return false;
    can->is_gpu = true;
    return true;
}

TEST(a_gang_shares_its_totals)
{
    fr_device device;
    if (!open_as_gpu(&device)) {
        test_skip("the first OpenCL device is not PoCL's; install pocl-opencl-icd");
        return;
    }
    static double values[ROWS][COLUMNS], got[ROWS][COLUMNS];
    double totals[ROWS] = {0};
    const int peaks[ROWS] = {COLUMNS - 1, 9000};
    test_random random = {7};
    for (int row = 0; row < ROWS; row++) {
        for (int i = 0; i < COLUMNS; i++) {
            values[row][i] =
                i == peaks[row] ? 2e9 : (double)test_random_int(&random, -1000000000, 1000000000);
            totals[row] += values[row][i] - 2e9;
        }
    }

    fr_stream stream;
    CHECK_OK(fr_stream_create(device, &stream));
    fr_scope s = fr_scope_open(stream);
    fr_array x = test_array(s, values[0], FR_SHAPE(ROWS, COLUMNS), FR_INT64);
    fr_array shifted = fr_subtract(s, x, fr_max(s, x, FR_AXES(1), true));
    fr_array mixed = fr_add(s, fr_add(s, shifted, fr_sum(s, shifted, FR_AXES(1), true)),
                            fr_argmax(s, x, FR_AXES(1), true));
    uint64_t before = test_stats(device).kernels_launched;
    CHECK_OK(fr_eval(&mixed, 1));
    CHECK(test_stats(device).kernels_launched == before + 1);
    int wrong = 0;
    test_read(mixed, got[0], (size_t)ROWS * COLUMNS);
    for (int row = 0; row < ROWS; row++)
        for (int i = 0; i < COLUMNS; i++)
            wrong += got[row][i] != values[row][i] - 2e9 + totals[row] + peaks[row];
    CHECK_THAT(wrong == 0, "%d elements are wrong", wrong);
    CHECK_OK(fr_scope_close(s));
    CHECK_OK(fr_stream_release(stream));
    CHECK_OK(fr_device_release(device));
}
