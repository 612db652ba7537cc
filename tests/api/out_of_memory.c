/* Running out of a device's memory, and recovering. At FERRULE_TEST_LEVEL=full a GPU is really
 * filled, so nothing else should use it meanwhile. Otherwise a limit stands in for its size. */
#include "support/arrays.h"
#include "support/events.h"
#include "support/test.h"
#include "support/workloads.h"

#include <string.h>

enum {
    LIMIT = 8 << 20,
    LEAST_PIECE = 64 << 10,
    PIECE_RATIO = 8,
    MAX_PIECES = 4096,
    CALLS_TO_REPLAY = 16,
};

/* What fills the device, from the largest to the smallest. */
static fr_array pieces[MAX_PIECES];
static int piece_count;
static fr_scope holder;
static fr_device_info info = {.struct_size = sizeof info};

static bool add_piece(int64_t bytes)
{
    if (!CHECK(piece_count < MAX_PIECES)) return false;
    fr_array piece = fr_ones(holder, FR_SHAPE(bytes / 4), FR_INT32);
    fr_status status = fr_eval(&piece, 1);
    if (status == FR_OK) {
        pieces[piece_count++] = piece;
        return true;
    }
    CHECK_STATUS(status, FR_ERROR_NO_MEMORY);
    CHECK_OK(fr_array_status(piece));
    CHECK_OK(fr_array_release(piece));
    return false;
}

static bool release_piece(void)
{
    return CHECK(piece_count > 0) && CHECK_OK(fr_array_release(pieces[--piece_count]));
}

static bool is_affordable(void)
{
    if (!CHECK_OK(fr_device_get_info(FR_DEFAULT_DEVICE, &info))) return false;
    if (info.is_gpu || strcmp(info.name, "cpu") == 0 || test_level_is_full()) return true;
    test_skip("it needs FERRULE_TEST_LEVEL=full on this device");
    return false;
}

static void fill_device(void)
{
    bool is_real = info.is_gpu && (test_level_is_full() || test_is_on_mock());
    /* With a driver that moves buffers to the host, it is this limit that ends the filling. */
    uint64_t size = is_real ? info.memory_bytes : LIMIT;
    CHECK_OK(fr_device_set_memory_limit(FR_DEFAULT_DEVICE, size));
    holder = fr_scope_open(FR_DEFAULT_STREAM);
    int64_t bytes = LEAST_PIECE;
    while ((uint64_t)bytes * PIECE_RATIO * PIECE_RATIO <= size)
        bytes *= PIECE_RATIO;
    for (; bytes >= LEAST_PIECE; bytes /= PIECE_RATIO) {
        while (add_piece(bytes)) {
        }
        /* So that there are some of each size, and memory can come back a little at a time. */
        if (bytes > LEAST_PIECE && piece_count) release_piece();
    }
    CHECK_THAT(test_stats(FR_DEFAULT_DEVICE).bytes_in_use > size / 2, "it was mostly taken");
}

static void empty_device(void)
{
    if (piece_count && !test_is_on_mock())
        CHECK(test_read_one(fr_slice(holder, pieces[0], &(fr_range){-1, INT64_MAX, 1}, 1)) == 1);
    piece_count = 0;
    CHECK_OK(fr_scope_close(holder));
    CHECK_OK(fr_device_set_memory_limit(FR_DEFAULT_DEVICE, 0));
}

static void end(test_lane lane)
{
    test_close_lane(lane);
    CHECK_OK(fr_device_trim(FR_DEFAULT_DEVICE));
    fr_stats stats = test_stats(FR_DEFAULT_DEVICE);
    CHECK(stats.bytes_in_use == 0 && stats.bytes_cached == 0);
}

/* The first try that gets its memory has next to none to spare, for a kernel or a library. */
static void evaluate_as_memory_returns(fr_array y)
{
    int refusals = 0;
    fr_status status;
    while ((status = fr_eval(&y, 1)) == FR_ERROR_NO_MEMORY) {
        refusals++;
        CHECK_THAT(strstr(fr_last_error(), "memory") || strstr(fr_last_error(), "bytes free"), "%s",
                   fr_last_error());
        if (!CHECK_OK(fr_array_status(y)) || !release_piece()) return;
    }
    CHECK_OK(status);
    CHECK(refusals > 0);
}

/* Each is its library's first use in the process. */
static void is_pending_until_it_fits(int index)
{
    if (!is_affordable()) return;
    const test_workload *workload = &test_workloads[index];
    test_lane lane = test_open_lane(NULL);
    fr_array y = workload->record(lane.scope, test_workload_input(lane.scope));
    fill_device();
    evaluate_as_memory_returns(y);
    empty_device();
    test_check_workload(workload, y);
    end(lane);
}

__attribute__((constructor)) static void register_workloads(void)
{
    for (int i = 0; i < TEST_WORKLOAD_COUNT; i++)
        test_register_case("is_pending_until_it_fits", test_workloads[i].name,
                           is_pending_until_it_fits, i);
}

static fr_array call(fr_scope scope, fr_function function, fr_array x)
{
    fr_array y;
    CHECK_OK(fr_function_call(scope, function, &x, 1, NULL, &y, 1));
    return y;
}

/* Its results are kept, so each call runs out anew: before it is recorded, then, and afterwards. */
TEST(a_function_is_replayed_on_a_full_device)
{
    if (!is_affordable()) return;
    const test_workload *workload = &test_workloads[0];
    test_lane lane = test_open_lane(NULL);
    fr_scope tracing = fr_scope_open(lane.stream);
    fr_array in = fr_placeholder(tracing, FR_SHAPE(TEST_ORDER, TEST_ORDER), FR_FLOAT64);
    fr_array out = workload->record(tracing, in), x = test_workload_input(lane.scope);
    fr_function function;
    REQUIRE(CHECK_OK(fr_function_create(&in, 1, &out, 1, &function)));
    CHECK_OK(fr_scope_close(tracing));
    fill_device();
    fr_array results[CALLS_TO_REPLAY];
    for (int i = 0; i < CALLS_TO_REPLAY; i++) {
        while (add_piece(LEAST_PIECE)) {
        }
        results[i] = call(lane.scope, function, x);
        evaluate_as_memory_returns(results[i]);
    }
    empty_device();
    for (int i = 0; i < CALLS_TO_REPLAY; i++)
        test_check_workload(workload, results[i]);
    CHECK_OK(fr_function_release(function));
    end(lane);
}

TEST(uploads_and_events_report_it_too)
{
    if (!is_affordable()) return;
    const test_workload *workload = &test_workloads[0];
    test_lane lane = test_open_lane(NULL);
    fr_array y = workload->record(lane.scope, test_workload_input(lane.scope));
    fill_device();
    CHECK_STATUS(fr_array_status(test_workload_input(lane.scope)), FR_ERROR_NO_MEMORY);
    CHECK_STATUS(test_finish(fr_submit(&y, 1, NULL, 0)), FR_ERROR_NO_MEMORY);
    CHECK_STATUS(fr_async_eval(&y, 1), FR_ERROR_NO_MEMORY);
    CHECK_OK(fr_stream_synchronize(lane.stream));
    empty_device();
    CHECK_OK(test_finish(fr_submit(&y, 1, NULL, 0)));
    test_check_workload(workload, y);
    test_check_workload(workload, workload->record(lane.scope, test_workload_input(lane.scope)));
    end(lane);
}
