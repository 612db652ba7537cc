/* Device times in the trace, and the events that they take. */
#include "mock.h"
#include "support/arrays.h"
#include "support/scratch.h"
#include "support/test.h"

#include <stdlib.h>
#include <string.h>

static fr_scope s;
static fr_array x;

static bool begin(void)
{
    if (s.id) return true;
    scratch_enter();
    setenv("FERRULE_TRACE", "trace.json", 1);
    mock.host_is_capturing = true;
    fr_scope opened = fr_scope_open(FR_DEFAULT_STREAM);
    if (fr_scope_status(opened) == FR_ERROR_UNAVAILABLE && strstr(fr_last_error(), "libnvrtc")) {
        fr_scope_close(opened);
        test_skip("no NVRTC");
        return false;
    }
    s = opened;
    x = test_array(s, (const double[]){1, 2}, FR_SHAPE(2), FR_FLOAT32);
    return true;
}

static void queue_kernels(int count)
{
    for (int i = 0; i < count; i++) {
        fr_array y = fr_negative(s, x);
        CHECK_OK(fr_async_eval(&y, 1));
        CHECK_OK(fr_array_release(y));
    }
}

static int timed_kernels(void)
{
    CHECK_OK(fr_stream_synchronize(FR_DEFAULT_STREAM));
    size_t length;
    char *trace = scratch_read("trace.json", &length);
    int count = 0;
    for (const char *at = trace; at && (at = strstr(at + 1, "\"cat\":\"kernel\""));) {
        const char *duration = strstr(at, "\"dur\":") + strlen("\"dur\":");
        count += strncmp(duration, "250.00", 6) == 0 || strncmp(duration, "249.99", 6) == 0;
    }
    free(trace);
    return count;
}

TEST(kernels_have_the_devices_times_and_are_not_replayed)
{
    if (!begin()) return;
    queue_kernels(20);
    CHECK(timed_kernels() == 20);
    CHECK(mock.graph_launches == 0 && mock.events == 2 && mock_context_depth() == 0);
}

TEST(a_kernel_that_cannot_be_timed_still_runs)
{
    if (!begin()) return;
    static const char *const calls[] = {"cuEventCreate", "cuEventRecord"};
    int before = timed_kernels();
    long launches = mock.launches;
    for (int i = 0; i < 2; i++) {
        mock.failing_call = calls[i];
        mock.failure = FR_CUDA_ERROR_OUT_OF_MEMORY;
        queue_kernels(2);
        CHECK(timed_kernels() == before + i + 1);
    }
    CHECK(mock.launches == launches + 4 && mock.events <= 2);
}

TEST(a_host_that_never_waits_holds_a_bounded_number_of_events)
{
    if (!begin()) return;
    int before = timed_kernels();
    queue_kernels(3000);
    CHECK(mock.events <= 2 * 1024 + 2);
    CHECK(timed_kernels() == before + 3000);
}
