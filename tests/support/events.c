#include "support/events.h"

#include "support/arrays.h"
#include "support/test.h"

#include <poll.h>
#include <stdio.h>

void test_note_call(void *context, fr_status status, const char *message)
{
    test_calls *calls = context;
    calls->calls++;
    calls->status = status;
    calls->thread = pthread_self();
    snprintf(calls->message, sizeof calls->message, "%s", message);
}

void test_note_destruction(void *context)
{
    test_calls *calls = context;
    calls->destructions++;
    calls->calls_before_destruction = calls->calls;
}

fr_status test_watch(fr_port port, fr_event event, test_calls *calls)
{
    *calls = (test_calls){0};
    return fr_port_watch_event(port, event, test_note_call, calls, test_note_destruction);
}

bool test_port_is_readable(fr_port port, int milliseconds)
{
    struct pollfd watched = {.events = POLLIN};
    return CHECK_OK(fr_port_get_descriptor(port, &watched.fd)) &&
           poll(&watched, 1, milliseconds) == 1;
}

bool test_dispatch_until(fr_port port, const test_calls *calls, int count)
{
    while (calls->calls < count && test_port_is_readable(port, (int)(1e3 * TEST_PATIENCE)))
        CHECK_OK(fr_port_dispatch(port, NULL));
    return calls->calls == count;
}

bool test_has_ended(fr_event event)
{
    bool has_ended = false;
    fr_event_poll(event, &has_ended);
    return has_ended;
}

fr_status test_finish(fr_event event)
{
    fr_status status = fr_event_wait(event, TEST_PATIENCE);
    CHECK_OK(fr_event_release(event));
    return status;
}

test_lane test_open_lane(const char *name)
{
    fr_device device = FR_DEFAULT_DEVICE;
    test_lane lane;
    if (name) CHECK_OK(fr_device_open(name, &device));
    CHECK_OK(fr_stream_create(device, &lane.stream));
    CHECK_OK(fr_device_release(device));
    lane.scope = fr_scope_open(lane.stream);
    return lane;
}

void test_close_lane(test_lane lane)
{
    CHECK_OK(fr_scope_close(lane.scope));
    CHECK_OK(fr_stream_release(lane.stream));
}
