/* Events and ports survive the failure of each allocation, thread and descriptor in turn. */
#include "base/fault.h"
#include "support/arrays.h"
#include "support/events.h"
#include "support/test.h"
#include "sweep.h"

static void keep_first(fr_status *first, fr_status status)
{
    if (*first == FR_OK) *first = status;
}

static fr_status run_scenario(void)
{
    fr_port port;
    fr_stream stream;
    fr_status status = fr_port_open(&port);
    keep_first(&status, fr_stream_create(FR_DEFAULT_DEVICE, &stream));
    fr_scope s = fr_scope_open(stream), other = fr_scope_open(FR_DEFAULT_STREAM);
    fr_event user = fr_user_event_create(), twin = fr_event_dup(user);
    keep_first(&status, fr_stream_wait_event(stream, user));
    fr_event marker = fr_stream_mark(stream);
    fr_array arrays[] = {fr_arange(s, 0, 4, 1, FR_INT32), fr_arange(other, 4, 8, 1, FR_INT32)};
    fr_event both = fr_submit(arrays, 2, (fr_event[]){marker, twin}, 2);
    test_calls calls;
    fr_status watching = test_watch(port, both, &calls);
    keep_first(&status, watching);
    keep_first(&status, fr_user_event_complete(user));

    fr_status outcome = fr_event_wait(both, TEST_PATIENCE);
    keep_first(&status, outcome);
    if (watching == FR_OK) CHECK(test_dispatch_until(port, &calls, 1) && calls.status == outcome);
    CHECK(calls.destructions == 1 && calls.calls == (watching == FR_OK));
    const fr_event events[] = {user, twin, marker, both};
    for (int i = 0; i < 4; i++)
        CHECK_OK(fr_event_release(events[i]));
    int32_t values[4];
    if (status == FR_OK) status = fr_to_host(arrays[1], values, sizeof values);
    CHECK(status != FR_OK || values[3] == 7);
    CHECK_OK(fr_port_close(port));
    CHECK_OK(fr_scope_close(s));
    CHECK_OK(fr_scope_close(other));
    CHECK_OK(fr_stream_release(stream));
    return status;
}

static void sweep(fr_fault kind, fr_status injected)
{
    CHECK_OK(run_scenario());
    sweep_scenario(run_scenario, kind, injected);
}

/* This comes first, while no stream has a thread. */
TEST(events_end_without_threads)
{
    test_lane lane = test_open_lane(NULL);
    fr_event user = fr_user_event_create();
    fr__fault_arm(FR_FAULT_THREAD, 1, true);
    CHECK_OK(test_finish(fr_stream_mark(lane.stream)));
    CHECK_OK(fr_stream_wait_event(lane.stream, user));
    fr_array x = fr_arange(lane.scope, 0, 4, 1, FR_INT32);
    fr_event event = fr_submit(&x, 1, NULL, 0);
    CHECK_OK(fr_event_release(user));
    CHECK_STATUS(test_finish(event), FR_ERROR_CANCELLED);
    CHECK(fr__fault_disarm());
    test_close_lane(lane);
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

TEST(a_port_without_a_descriptor_is_an_error)
{
    fr_port port;
    fr__fault_arm(FR_FAULT_FILE, 1, false);
    CHECK_STATUS(fr_port_open(&port), FR_ERROR_IO);
    CHECK(fr__fault_disarm());
    CHECK_STATUS(fr_port_dispatch(port, NULL), FR_ERROR_IO);
    CHECK_OK(fr_port_close(port));
}
