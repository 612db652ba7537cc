/* Events, holds and ports. */
#include "support/events.h"
#include "inputs.h"
#include "runtime/event.h"

static fr_array incremented(fr_scope s)
{
    return fr_add(s, INT32S(s, 1, 2, 3), fr_int(s, 1));
}

static void release_events(const fr_event *events, size_t count)
{
    for (size_t i = 0; i < count; i++)
        CHECK_OK(fr_event_release(events[i]));
}

SCENARIO(held_streams_and_a_port, ANY, .kinds = ALL_KINDS)
{
    fr_port port;
    fr_stream stream;
    SUCCEEDS(fr_port_open(&port));
    SUCCEEDS(fr_stream_create(FR_DEFAULT_DEVICE, &stream));
    fr_scope s = fr_scope_open(stream), other = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array arrays[] = {incremented(s), incremented(other)};
    fr_event user = fr_user_event_create(), twin = fr_event_dup(user);
    SUCCEEDS(fr_stream_wait_event(stream, user));
    fr_event marker = fr_stream_mark(stream);
    fr_event both = fr_submit(arrays, 2, (fr_event[]){marker, twin}, 2);
    test_calls calls;
    bool is_watched = SUCCEEDS(test_watch(port, both, &calls));
    SUCCEEDS(fr_user_event_complete(user));

    fr_status outcome = fr_event_wait(both, TEST_PATIENCE);
    SUCCEEDS(outcome);
    if (is_watched) CHECK(test_dispatch_until(port, &calls, 1) && calls.status == outcome);
    CHECK(calls.destructions == 1 && calls.calls == is_watched);
    release_events((fr_event[]){user, twin, marker, both}, 4);
    GIVES(arrays[0], 2, 3, 4);
    GIVES(arrays[1], 2, 3, 4);
    CHECK_OK(fr_port_close(port));
    CHECK_OK(fr_scope_close(s));
    CHECK_OK(fr_scope_close(other));
    CHECK_OK(fr_stream_release(stream));
}

SCENARIO(failed_events, ANY)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = incremented(s);
    fr_event refused = fr_user_event_create(), abandoned = fr_user_event_create();
    fr_event done = fr_submit(&x, 1, &refused, 1);
    SUCCEEDS(fr_user_event_fail(refused, FR_ERROR_FORMAT, "the frame is damaged"));
    ENDS_WITH(fr_event_wait(done, TEST_PATIENCE), FR_ERROR_FORMAT);
    bool waits = SUCCEEDS(fr_stream_wait_event(FR_DEFAULT_STREAM, abandoned));
    release_events((fr_event[]){refused, abandoned, done}, 3);
    ENDS_WITH(fr_stream_synchronize(FR_DEFAULT_STREAM), waits ? FR_ERROR_CANCELLED : FR_OK);
    GIVES(incremented(s), 2, 3, 4);
    CHECK_OK(fr_scope_close(s));
}

SCENARIO(timed_and_polled_events, ANY, .kinds = ALL_KINDS)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = incremented(s);
    fr_event start = fr_stream_mark(FR_DEFAULT_STREAM), end = fr_submit(&x, 1, NULL, 0);
    bool has_ended;
    double seconds = -1;
    SUCCEEDS(fr_event_poll(end, &has_ended));
    bool has_started = SUCCEEDS(fr_event_wait(start, TEST_PATIENCE));
    if (SUCCEEDS(fr_event_wait(end, TEST_PATIENCE)) && has_started &&
        SUCCEEDS(fr_event_elapsed(start, end, &seconds)))
        CHECK(seconds > -TEST_PATIENCE && seconds < TEST_PATIENCE);
    release_events((fr_event[]){start, end}, 2);
    CHECK_OK(fr_scope_close(s));
}

SCENARIO(closing_a_port_cancels, ANY)
{
    fr_port port;
    test_calls of_event, of_device = {0};
    SUCCEEDS(fr_port_open(&port));
    fr_event user = fr_user_event_create();
    bool watches_event = SUCCEEDS(test_watch(port, user, &of_event));
    bool watches_device = SUCCEEDS(fr_port_watch_device(port, FR_DEFAULT_DEVICE, test_note_call,
                                                        &of_device, test_note_destruction));
    CHECK_OK(fr_port_close(port));
    CHECK(of_event.calls == watches_event && of_event.destructions == 1);
    CHECK(of_device.calls == watches_device && of_device.destructions == 1);
    if (watches_event) ENDS_WITH(of_event.status, FR_ERROR_CANCELLED);
    if (watches_device) ENDS_WITH(of_device.status, FR_ERROR_CANCELLED);
    CHECK_OK(fr_event_release(user));
}

/* A driver's notice that finds no memory is dropped. */
SCENARIO(notices, CPU)
{
    fr_port port;
    test_calls calls = {0};
    SUCCEEDS(fr_port_open(&port));
    if (SUCCEEDS(fr_port_watch_device(port, FR_DEFAULT_DEVICE, test_note_call, &calls, NULL))) {
        fr__device_announce(fr__open_devices(), fr__static_error(FR_ERROR_DEVICE), false);
        CHECK_OK(fr_port_dispatch(port, NULL));
        CHECK(calls.calls ? calls.status == FR_ERROR_DEVICE : inject_has_fired());
    }
    CHECK_OK(fr_port_close(port));
}
