/* Events on the mock driver: what reaches its queues, and what a lost context does. */
#include "mock.h"
#include "support/arrays.h"
#include "support/events.h"
#include "support/test.h"

#include <string.h>

static test_lane lane;

static bool begin(void)
{
    fr_device_info info = {.struct_size = sizeof info};
    if (fr_device_get_info(FR_DEFAULT_DEVICE, &info) == FR_ERROR_UNAVAILABLE &&
        strstr(fr_last_error(), "libnvrtc")) {
        test_skip("no NVRTC");
        return false;
    }
    lane = test_open_lane(NULL);
    return true;
}

static fr_event submit_kernel(fr_scope s, const fr_event *after, size_t count)
{
    fr_array x = fr_arange(s, 0, 64, 1, FR_INT32);
    return fr_submit(&x, 1, after, count);
}

TEST(held_work_does_not_reach_the_driver)
{
    if (!begin()) return;
    fr_event user = fr_user_event_create(), event = submit_kernel(lane.scope, &user, 1);
    CHECK_STATUS(fr_event_wait(event, 0.05), FR_ERROR_TIMEOUT);
    CHECK(mock.launches == 0 && mock.events == 0);
    mock.holds_events = true;
    CHECK_OK(fr_user_event_complete(user));
    CHECK_STATUS(fr_event_wait(event, 0.05), FR_ERROR_TIMEOUT);
    mock.holds_events = false;
    CHECK_OK(test_finish(event));
    CHECK(mock.launches == 1 && mock.stream_waits == 0);
    CHECK(mock_context_depth() == 0);
    CHECK_OK(fr_event_release(user));
    test_close_lane(lane);
}

static pthread_t host_thread;

static void check_not_on_host_thread(const mock_launch *launch)
{
    (void)launch;
    CHECK(!pthread_equal(pthread_self(), host_thread));
}

TEST(ending_a_user_event_launches_nothing_on_its_thread)
{
    if (!begin()) return;
    host_thread = pthread_self();
    mock.on_launch = check_not_on_host_thread;
    long launches = mock.launches;
    fr_event user = fr_user_event_create(), event = submit_kernel(lane.scope, &user, 1);
    CHECK_OK(fr_user_event_complete(user));
    CHECK_OK(test_finish(event));
    CHECK(mock.launches == launches + 1);
    mock.on_launch = NULL;
    CHECK_OK(fr_event_release(user));
    test_close_lane(lane);
}

TEST(a_marker_behind_a_user_event_needs_the_driver_only_if_work_may_be_before_it)
{
    if (!begin()) return;
    for (int has_work = 0; has_work < 2; has_work++) {
        fr_array x = fr_arange(lane.scope, 0, 64, 1, FR_INT32);
        CHECK_OK(has_work ? fr_async_eval(&x, 1) : fr_eval(&x, 1));
        fr_event user = fr_user_event_create();
        CHECK_OK(fr_stream_wait_event(lane.stream, user));
        fr_event marker = fr_stream_mark(lane.stream);
        mock.holds_events = true;
        CHECK_OK(fr_user_event_complete(user));
        CHECK_STATUS(fr_event_wait(marker, has_work ? 0.05 : TEST_PATIENCE),
                     has_work ? FR_ERROR_TIMEOUT : FR_OK);
        mock.holds_events = false;
        CHECK_OK(test_finish(marker));
        CHECK_OK(fr_event_release(user));
    }
    test_close_lane(lane);
}

TEST(the_device_times_events_and_keeps_few_marks)
{
    if (!begin()) return;
    fr_event start = fr_stream_mark(lane.stream);
    for (int i = 0; i < 1000; i++)
        CHECK_OK(fr_event_release(submit_kernel(lane.scope, NULL, 0)));
    fr_event end = fr_stream_mark(lane.stream);
    CHECK_OK(fr_event_wait(end, TEST_PATIENCE));
    double seconds;
    CHECK_OK(fr_event_elapsed(start, end, &seconds));
    CHECK_THAT(seconds > 0.2499 && seconds < 0.2501, "%g", seconds);
    CHECK(mock.events <= 4);
    CHECK_OK(fr_event_release(start));
    CHECK_OK(fr_event_release(end));
    test_close_lane(lane);
}

TEST(an_event_ends_even_if_the_driver_refuses_its_mark)
{
    if (!begin()) return;
    mock.failing_call = "cuEventCreate";
    mock.failure = FR_CUDA_ERROR_OUT_OF_MEMORY;
    long waits = mock.stream_waits;
    CHECK_OK(test_finish(fr_stream_mark(lane.stream)));
    CHECK(!mock.failing_call && mock.stream_waits == waits + 1);
    test_close_lane(lane);
}

/* This comes last. */
TEST(a_lost_context_reaches_every_waiter_and_port)
{
    if (!begin()) return;
    test_lane other = test_open_lane(NULL), host = test_open_lane("cpu");
    fr_port port;
    test_calls of_device = {0}, of_events[3];
    CHECK_OK(fr_port_open(&port));
    CHECK_OK(fr_port_watch_device(port, FR_DEFAULT_DEVICE, test_note_call, &of_device,
                                  test_note_destruction));
    mock.holds_events = true;
    fr_event events[3] = {submit_kernel(lane.scope, NULL, 0), fr_stream_mark(other.stream)};
    events[2] = submit_kernel(host.scope, events, 1);
    for (int i = 0; i < 3; i++)
        CHECK_OK(test_watch(port, events[i], &of_events[i]));
    CHECK(!test_port_is_readable(port, 30));

    mock.sticky_failure = FR_CUDA_ERROR_ILLEGAL_ADDRESS;
    mock.holds_events = false;
    for (int i = 0; i < 3; i++) {
        CHECK_STATUS(test_finish(events[i]), FR_ERROR_DEVICE_LOST);
        CHECK(test_dispatch_until(port, &of_events[i], 1) &&
              of_events[i].status == FR_ERROR_DEVICE_LOST);
    }
    CHECK(test_dispatch_until(port, &of_device, 1) && of_device.destructions == 1);
    CHECK(of_device.status == FR_ERROR_DEVICE_LOST && strstr(of_device.message, "on cuda:0") &&
          strstr(of_device.message, "CUDA_ERROR_ILLEGAL_ADDRESS"));

    CHECK_OK(fr_port_watch_device(port, FR_DEFAULT_DEVICE, test_note_call, &of_device, NULL));
    CHECK(test_dispatch_until(port, &of_device, 2) && of_device.status == FR_ERROR_DEVICE_LOST);
    CHECK_STATUS(test_finish(fr_stream_mark(lane.stream)), FR_ERROR_DEVICE_LOST);
    CHECK_OK(test_finish(submit_kernel(host.scope, NULL, 0)));
    CHECK_OK(fr_port_close(port));
    test_close_lane(lane);
    test_close_lane(other);
    test_close_lane(host);
}
