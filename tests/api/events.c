/* Submitting, polling, waiting and timing; wait lists and user events. */
#include "support/events.h"
#include "support/arrays.h"
#include "support/expect.h"
#include "support/test.h"

#include <math.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* Long enough for work that should not run to have run. */
static const double a_while = 0.03;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* 0, 1, 2 plus the number, pending. */
static fr_array pending(fr_scope s, int64_t number)
{
    return fr_add(s, fr_arange(s, 0, 3, 1, FR_INT32), fr_int(s, number));
}

static fr_array failing_late(fr_scope s)
{
    return fr_take(s, pending(s, 0), pending(s, 1), 0);
}

static uint64_t launches(void)
{
    return test_stats(FR_DEFAULT_DEVICE).kernels_launched;
}

TEST(an_event_ends_with_its_arrays)
{
    test_lane a = test_open_lane(NULL), b = test_open_lane(NULL), host = test_open_lane("cpu");
    fr_array stored = test_array(a.scope, (double[]){7}, FR_SHAPE(1), FR_INT32);
    fr_array arrays[] = {pending(a.scope, 1),
                         pending(b.scope, 2),
                         pending(host.scope, 3),
                         pending(a.scope, 4),
                         stored,
                         fr_zeros(a.scope, FR_SHAPE(0), FR_INT8),
                         fr_int(a.scope, 5)};
    fr_event event = fr_submit(arrays, 7, NULL, 0);
    CHECK_OK(fr_event_wait(event, FR_FOREVER));
    bool has_ended = false;
    CHECK_OK(fr_event_poll(event, &has_ended));
    CHECK(has_ended && fr_event_error(event, NULL, 0) == 0);
    uint64_t before = launches();
    for (int i = 0; i < 4; i++)
        HOLDS(arrays[i], i + 1, i + 2, i + 3);
    CHECK(launches() == before);
    CHECK_OK(fr_event_release(event));

    event = fr_submit(NULL, 0, NULL, 0);
    CHECK(test_has_ended(event));
    CHECK_OK(test_finish(event));
    test_close_lane(a);
    test_close_lane(b);
    test_close_lane(host);
    CHECK(test_stats(FR_DEFAULT_DEVICE).live_handles == 0);
}

TEST(whoever_has_waited_for_the_work_finds_its_event_ended)
{
    test_lane lane = test_open_lane(NULL);
    for (int i = 0; i < 2000; i++) {
        fr_array x = pending(lane.scope, i);
        fr_event event = i % 2 ? fr_submit(&x, 1, NULL, 0) : fr_stream_mark(lane.stream);
        CHECK_OK(i % 2 ? fr_eval(&x, 1) : fr_stream_synchronize(lane.stream));
        CHECK(test_has_ended(event));
        CHECK_OK(fr_event_release(event));
    }
    test_close_lane(lane);
}

TEST(an_event_has_its_arrays_error_and_a_marker_does_not)
{
    test_lane lane = test_open_lane(NULL);
    fr_scope s = lane.scope;
    fr_array arrays[] = {pending(s, 1), failing_late(s)};
    fr_event event = fr_submit(arrays, 2, NULL, 0), marker = fr_stream_mark(lane.stream);
    CHECK_STATUS(fr_event_wait(event, TEST_PATIENCE), FR_ERROR_INDEX);
    char text[200];
    CHECK(fr_event_error(event, text, sizeof text) == strlen(text) && strstr(text, "take: on "));
    CHECK_OK(test_finish(marker));
    CHECK_OK(test_finish(fr_submit(arrays, 1, NULL, 0)));
    CHECK_STATUS(test_finish(fr_submit(arrays + 1, 1, NULL, 0)), FR_ERROR_INDEX);
    CHECK_OK(fr_event_release(event));

    arrays[0] = fr_add(s, pending(s, 0), fr_ones(s, FR_SHAPE(2), FR_INT32));
    arrays[1] = pending(s, 2);
    CHECK_STATUS(test_finish(fr_submit(arrays, 2, NULL, 0)), FR_ERROR_SHAPE);
    uint64_t before = launches();
    HOLDS(arrays[1], 2, 3, 4);
    CHECK(launches() == before);
    test_close_lane(lane);
}

TEST(a_wait_times_out_and_can_be_repeated)
{
    fr_event user = fr_user_event_create();
    CHECK_STATUS(fr_event_wait(user, 0), FR_ERROR_TIMEOUT);
    CHECK_STATUS(fr_event_wait(user, -1), FR_ERROR_TIMEOUT);
    CHECK_STATUS(fr_event_wait(user, NAN), FR_ERROR_ARGUMENT);
    double start = now();
    CHECK_STATUS(fr_event_wait(user, 0.3), FR_ERROR_TIMEOUT);
    CHECK(now() - start >= 0.3);
    CHECK_OK(fr_user_event_complete(user));
    CHECK_OK(fr_event_wait(user, 0));
    CHECK_OK(fr_event_wait(user, INFINITY));
    CHECK_OK(fr_event_release(user));
}

static bool say_yes_the_third_time(void *calls)
{
    return ++*(int *)calls % 3 == 0;
}

TEST(every_wait_behind_a_user_event_can_be_interrupted)
{
    test_lane lane = test_open_lane(NULL), other = test_open_lane(NULL);
    fr_event user = fr_user_event_create();
    fr_array x = pending(lane.scope, 1);
    fr_event event = fr_submit(&x, 1, &user, 1);
    fr_array y = fr_negative(other.scope, x);
    int calls = 0;
    CHECK_OK(fr_set_interrupt(&(fr_interrupt){say_yes_the_third_time, &calls}));
    CHECK_STATUS(fr_event_wait(event, FR_FOREVER), FR_ERROR_INTERRUPTED);
    CHECK_STATUS(fr_eval(&x, 1), FR_ERROR_INTERRUPTED);
    CHECK_STATUS(fr_eval(&y, 1), FR_ERROR_INTERRUPTED);
    CHECK_STATUS(fr_stream_synchronize(lane.stream), FR_ERROR_INTERRUPTED);
    CHECK_OK(fr_set_interrupt(NULL));
    CHECK(calls == 12);
    CHECK_OK(fr_user_event_complete(user));
    HOLDS(y, -1, -2, -3);
    CHECK_OK(test_finish(event));
    CHECK_OK(fr_event_release(user));
    test_close_lane(lane);
    test_close_lane(other);
}

TEST(a_user_event_ends_once)
{
    fr_event user = fr_user_event_create(), marker = fr_stream_mark(FR_DEFAULT_STREAM);
    CHECK_STATUS(fr_user_event_complete(marker), FR_ERROR_ARGUMENT);
    static const fr_status refused[] = {FR_OK, FR_ERROR_TIMEOUT, FR_ERROR_INTERRUPTED, 999};
    for (int i = 0; i < 4; i++)
        CHECK_STATUS(fr_user_event_fail(user, refused[i], "x"), FR_ERROR_ARGUMENT);
    CHECK(!test_has_ended(user));
    CHECK_OK(fr_user_event_fail(user, FR_ERROR_IO, "100%s of the \"file\" is gone"));
    CHECK_STATUS(fr_user_event_complete(user), FR_ERROR_ARGUMENT);
    CHECK_STATUS(fr_user_event_fail(user, FR_ERROR_SHAPE, NULL), FR_ERROR_ARGUMENT);
    CHECK_STATUS(test_finish(user), FR_ERROR_IO);
    CHECK(strcmp(fr_last_error(), "100%s of the \"file\" is gone") == 0);
    CHECK_OK(test_finish(marker));
}

TEST(releasing_the_last_handle_fails_a_user_event)
{
    fr_event user = fr_user_event_create(), twin = fr_event_dup(user);
    fr_event follower = fr_submit(NULL, 0, &user, 1);
    CHECK_OK(fr_event_release(user));
    CHECK_STATUS(fr_event_release(user), FR_ERROR_STALE_HANDLE);
    CHECK(!test_has_ended(follower));
    CHECK_OK(fr_event_release(twin));
    CHECK_STATUS(test_finish(follower), FR_ERROR_CANCELLED);
    CHECK(strstr(fr_last_error(), "released before it was completed"));
}

TEST(bad_handles_and_pointers_are_errors)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = pending(s, 1);
    fr_event stale = fr_user_event_create(), sound = fr_submit(NULL, 0, NULL, 0);
    CHECK_OK(fr_event_release(stale));
    const fr_event bad[] = {stale, {0}, {x.id}};
    uint64_t before = launches();
    for (int i = 0; i < 3; i++) {
        bool has_ended = false;
        double seconds;
        CHECK_STATUS(fr_event_poll(bad[i], &has_ended), FR_ERROR_STALE_HANDLE);
        CHECK(has_ended);
        CHECK_STATUS(fr_event_wait(bad[i], FR_FOREVER), FR_ERROR_STALE_HANDLE);
        CHECK_STATUS(fr_event_release(bad[i]), FR_ERROR_STALE_HANDLE);
        CHECK_STATUS(fr_user_event_complete(bad[i]), FR_ERROR_STALE_HANDLE);
        CHECK_STATUS(fr_event_elapsed(sound, bad[i], &seconds), FR_ERROR_STALE_HANDLE);
        CHECK_STATUS(fr_stream_wait_event(FR_DEFAULT_STREAM, bad[i]), FR_ERROR_STALE_HANDLE);
        CHECK_STATUS(test_finish(fr_event_dup(bad[i])), FR_ERROR_STALE_HANDLE);
        CHECK_STATUS(test_finish(fr_submit(&x, 1, (fr_event[]){sound, bad[i]}, 2)),
                     FR_ERROR_STALE_HANDLE);
    }
    CHECK(launches() == before);
    CHECK_STATUS(test_finish(fr_submit(NULL, 1, NULL, 0)), FR_ERROR_ARGUMENT);
    CHECK_STATUS(test_finish(fr_submit(&x, 1, NULL, 1)), FR_ERROR_ARGUMENT);
    CHECK_STATUS(test_finish(fr_submit(&(fr_array){sound.id}, 1, NULL, 0)), FR_ERROR_STALE_HANDLE);
    CHECK_STATUS(test_finish(fr_stream_mark((fr_stream){sound.id})), FR_ERROR_STALE_HANDLE);
    CHECK_STATUS(fr_event_poll(sound, NULL), FR_ERROR_ARGUMENT);
    CHECK_STATUS(fr_event_elapsed(sound, sound, NULL), FR_ERROR_ARGUMENT);
    CHECK_OK(fr_event_release(sound));
    CHECK_OK(fr_scope_close(s));
}

TEST(a_wait_list_spans_streams_and_devices)
{
    test_lane first = test_open_lane(NULL), host = test_open_lane("cpu"),
              last = test_open_lane(NULL);
    fr_event users[] = {fr_user_event_create(), fr_user_event_create()};
    fr_array x = pending(first.scope, 1), y = pending(host.scope, 2), z = pending(last.scope, 3);
    fr_event a = fr_submit(&x, 1, users, 1), b = fr_submit(&y, 1, &a, 1);
    fr_event c = fr_submit(&z, 1, (fr_event[]){b, users[1], a}, 3);
    CHECK_STATUS(fr_event_wait(b, a_while), FR_ERROR_TIMEOUT);
    CHECK_OK(fr_user_event_complete(users[0]));
    CHECK_OK(fr_event_wait(b, TEST_PATIENCE));
    CHECK(test_has_ended(a));
    CHECK_STATUS(fr_event_wait(c, a_while), FR_ERROR_TIMEOUT);
    CHECK_OK(fr_user_event_complete(users[1]));
    CHECK_OK(test_finish(c));
    HOLDS(z, 3, 4, 5);
    const fr_event rest[] = {a, b, users[0], users[1]};
    for (int i = 0; i < 4; i++)
        CHECK_OK(fr_event_release(rest[i]));
    test_close_lane(first);
    test_close_lane(host);
    test_close_lane(last);
}

/* The second stream reads memory that the host fills only after the first one's work is done. */
TEST(work_starts_only_after_what_it_waits_for)
{
    test_lane slow = test_open_lane(NULL), host = test_open_lane("cpu");
    int64_t total = -1;
    fr_buffer shared = {sizeof shared, .memory = &total, .bytes = sizeof total,
                        .ownership = FR_BORROWED};
    fr_array seen =
        fr_negative(host.scope, fr_from_buffer(host.scope, &shared, FR_SHAPE(1), FR_INT64));
    fr_event copied = fr_copy_into(test_slow_sum(slow.scope, 2048), &shared, NULL, 0);
    CHECK_OK(test_finish(fr_submit(&seen, 1, &copied, 1)));
    HOLDS(seen, -2048 * 4096);
    CHECK_OK(fr_event_release(copied));
    test_close_lane(slow);
    test_close_lane(host);
}

TEST(a_failed_wait_list_fails_only_what_it_started)
{
    test_lane lane = test_open_lane(NULL);
    fr_scope s = lane.scope;
    fr_event user = fr_user_event_create();
    fr_array earlier = pending(s, 1), later = pending(s, 3);
    CHECK_OK(fr_async_eval(&earlier, 1));
    fr_array arrays[] = {earlier, fr_take(s, earlier, pending(s, 0), 0)};
    fr_event event = fr_submit(arrays, 2, &user, 1);
    fr_array dependent = fr_negative(s, arrays[1]);
    CHECK_OK(fr_async_eval((fr_array[]){later, dependent}, 2));
    fr_event marker = fr_stream_mark(lane.stream);
    CHECK_OK(fr_user_event_fail(user, FR_ERROR_IO, "no camera"));
    CHECK_STATUS(test_finish(event), FR_ERROR_IO);
    CHECK_STATUS(fr_eval(&dependent, 1), FR_ERROR_IO);
    CHECK(strstr(fr_last_error(), "no camera"));
    CHECK_OK(test_finish(marker));
    HOLDS(earlier, 1, 2, 3);
    HOLDS(later, 3, 4, 5);
    CHECK_STATUS(test_finish(fr_submit(&later, 1, &user, 1)), FR_ERROR_IO);
    CHECK_OK(fr_array_status(later));
    CHECK_OK(fr_event_release(user));
    test_close_lane(lane);
}

TEST(a_failed_stream_wait_fails_what_it_held_back)
{
    test_lane lane = test_open_lane(NULL);
    for (int round = 0; round < 200; round++) {
        fr_event user = fr_user_event_create();
        fr_array before = pending(lane.scope, 1), held = pending(lane.scope, 2);
        CHECK_OK(fr_async_eval(&before, 1));
        CHECK_OK(fr_stream_wait_event(lane.stream, user));
        CHECK_OK(fr_async_eval(&held, 1));
        fr_event markers[] = {fr_stream_mark(lane.stream), fr_stream_mark(lane.stream)};
        CHECK_OK(fr_user_event_fail(user, FR_ERROR_IO, NULL));
        fr_array after = pending(lane.scope, 3);
        HOLDS(after, 3, 4, 5);
        HOLDS(before, 1, 2, 3);
        CHECK_STATUS(fr_eval(&held, 1), FR_ERROR_IO);
        CHECK_STATUS(test_finish(markers[0]), FR_ERROR_IO);
        CHECK_STATUS(test_finish(markers[1]), FR_ERROR_IO);
        CHECK_OK(fr_stream_synchronize(lane.stream));
        CHECK_OK(fr_event_release(user));
    }
    test_close_lane(lane);
}

TEST(a_failed_stream_wait_is_reported_even_if_it_held_nothing_back)
{
    test_lane lane = test_open_lane(NULL);
    fr_event failed = fr_user_event_create();
    CHECK_OK(fr_user_event_fail(failed, FR_ERROR_IO, NULL));
    CHECK_OK(fr_stream_wait_event(lane.stream, failed));
    CHECK_STATUS(test_finish(fr_stream_mark(lane.stream)), FR_ERROR_IO);
    CHECK_OK(test_finish(fr_stream_mark(lane.stream)));

    CHECK_OK(fr_stream_wait_event(lane.stream, failed));
    CHECK_STATUS(fr_stream_synchronize(lane.stream), FR_ERROR_IO);
    HOLDS(pending(lane.scope, 1), 1, 2, 3);

    /* Not to whoever is handed the stream next. */
    CHECK_OK(fr_stream_wait_event(lane.stream, failed));
    test_close_lane(lane);
    test_lane lanes[16];
    for (int i = 0; i < 16; i++) {
        lanes[i] = test_open_lane(NULL);
        CHECK_OK(fr_stream_synchronize(lanes[i].stream));
    }
    for (int i = 0; i < 16; i++)
        test_close_lane(lanes[i]);
    CHECK_OK(fr_event_release(failed));
}

TEST(an_array_is_not_held_by_a_later_wait)
{
    test_lane lane = test_open_lane(NULL);
    fr_event user = fr_user_event_create();
    fr_array x = test_slow_sum(lane.scope, 1024);
    CHECK_OK(fr_async_eval(&x, 1));
    CHECK_OK(fr_stream_wait_event(lane.stream, user));
    CHECK_OK(test_finish(fr_submit(&x, 1, NULL, 0)));
    CHECK(test_read_one(x) == 1024 * 4096);
    CHECK_OK(fr_user_event_complete(user));
    CHECK_OK(fr_event_release(user));
    test_close_lane(lane);
}

/* Each of these would otherwise wait for the held work, and so for this very thread. */
TEST(held_work_holds_up_nothing_of_the_librarys_own)
{
    enum { QUEUED = 10000, LARGE = 8 << 20 };
    static char zeros[LARGE];
    test_lane lane = test_open_lane(NULL), reader = test_open_lane(NULL);
    fr_scope s = lane.scope;
    HOLDS(fr_add(s, test_array(s, (double[]){0, 1, 2}, FR_SHAPE(3), FR_INT32), fr_int(s, 1)), 1, 2,
          3);
    fr_event user = fr_user_event_create();
    CHECK_OK(fr_stream_wait_event(lane.stream, user));
    uint64_t before = launches();
    fr_array x = pending(s, 0);
    for (int i = 0; i < QUEUED; i++) {
        fr_array next = fr_add(s, x, fr_int(s, 1));
        CHECK_OK(fr_array_release(x));
        CHECK_OK(fr_async_eval(&next, 1));
        x = next;
    }
    fr_array elsewhere = fr_negative(reader.scope, x);
    CHECK_OK(fr_async_eval(&elsewhere, 1));
    for (int i = 0; i < 12; i++) {
        fr_array upload = fr_from_host(s, zeros, LARGE, FR_SHAPE(LARGE), FR_INT8);
        CHECK_OK(fr_array_status(upload));
        CHECK_OK(fr_array_release(upload));
    }
    CHECK_OK(fr_device_trim(FR_DEFAULT_DEVICE));
    CHECK_OK(fr_device_set_memory_limit(FR_DEFAULT_DEVICE, 1 << 20));
    fr_array large = fr_ones(reader.scope, FR_SHAPE(LARGE), FR_INT8);
    CHECK_STATUS(fr_async_eval(&large, 1), FR_ERROR_NO_MEMORY);
    CHECK_OK(fr_device_set_memory_limit(FR_DEFAULT_DEVICE, 0));
    CHECK(launches() == before);

    test_lane free_lane = test_open_lane(NULL);
    HOLDS(pending(free_lane.scope, 1), 1, 2, 3);
    CHECK_OK(fr_user_event_complete(user));
    HOLDS(elsewhere, -QUEUED, -QUEUED - 1, -QUEUED - 2);
    CHECK_OK(fr_event_release(user));
    test_close_lane(free_lane);
    test_close_lane(reader);
    test_close_lane(lane);
    CHECK_OK(fr_device_trim(FR_DEFAULT_DEVICE));
    CHECK(test_stats(FR_DEFAULT_DEVICE).bytes_cached == 0);
}

/* The job grows until it outlasts the loading of a kernel, which some drivers hold up others for.
 */
TEST(submitting_does_not_wait_for_running_work)
{
    test_lane lane = test_open_lane(NULL);
    bool has_run_ahead = false;
    double seconds = 0;
    for (int64_t rows = 4096; !has_run_ahead && seconds < 4; rows *= 4) {
        CHECK(test_read_one(test_slow_sum(lane.scope, rows)) == (double)rows * 4096);
        CHECK_OK(fr_device_trim(FR_DEFAULT_DEVICE));
        fr_array total = test_slow_sum(lane.scope, rows);
        fr_array needs_memory = fr_arange(lane.scope, 0, 1 << 20, 1, FR_INT32);
        fr_array needs_kernel = pending(lane.scope, 0);
        for (int64_t i = 1; i < rows; i *= 4)
            needs_kernel = fr_square(lane.scope, needs_kernel);
        double start = now();
        fr_event event = fr_submit(&total, 1, NULL, 0);
        CHECK_OK(fr_event_release(fr_submit(&needs_kernel, 1, NULL, 0)));
        usleep((useconds_t)(1e6 * seconds) + 5000); /* A quarter of the job, to get under way. */
        CHECK_OK(fr_event_release(fr_submit(&needs_memory, 1, NULL, 0)));
        for (int i = 0; i < 5000; i++)
            CHECK_OK(fr_event_release(fr_stream_mark(lane.stream)));
        double submitting = now() - start;
        CHECK_OK(test_finish(event));
        seconds = now() - start;
        has_run_ahead = seconds > 0.25 && submitting < 0.75 * seconds;
        CHECK_OK(fr_stream_synchronize(lane.stream));
    }
    CHECK(has_run_ahead);
    test_close_lane(lane);
}

static void *end_long_chain(void *unused)
{
    enum { LENGTH = 100000 };
    fr_event user = fr_user_event_create(), last = fr_event_dup(user);
    for (int i = 0; i < LENGTH; i++) {
        fr_event next = fr_submit(NULL, 0, &last, 1);
        CHECK_OK(fr_event_release(last));
        last = next;
    }
    CHECK(!test_has_ended(last));
    CHECK_OK(fr_event_release(user));
    CHECK_STATUS(test_finish(last), FR_ERROR_CANCELLED);
    return unused;
}

TEST(a_long_chain_of_events_costs_no_stack)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 << 10);
    REQUIRE(pthread_create(&thread, &attributes, end_long_chain, NULL) == 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}

static double elapsed(fr_event start, fr_event end)
{
    double seconds = NAN;
    CHECK_OK(fr_event_elapsed(start, end, &seconds));
    return seconds;
}

TEST(events_are_timed)
{
    test_lane lane = test_open_lane(NULL);
    double wall = 0, timed = 0;
    for (int64_t rows = 256; timed < 0.02 && rows < (int64_t)1 << 32; rows *= 2) {
        fr_array total = test_slow_sum(lane.scope, rows);
        double start = now();
        fr_event before = fr_stream_mark(lane.stream), after = fr_submit(&total, 1, NULL, 0);
        CHECK_OK(fr_event_wait(after, TEST_PATIENCE));
        wall = now() - start;
        timed = elapsed(before, after);
        CHECK_THAT(timed > 0 && timed <= 1.01 * wall, "%g s of %g", timed, wall);
        CHECK(elapsed(after, before) == -timed && elapsed(after, after) == 0);
        CHECK_OK(fr_event_release(before));
        CHECK_OK(fr_event_release(after));
    }
    CHECK(timed >= 0.02);

    double seconds, start = now();
    fr_event marker = fr_stream_mark(lane.stream), user = fr_user_event_create();
    CHECK_OK(fr_event_wait(marker, TEST_PATIENCE));
    CHECK_STATUS(fr_event_elapsed(marker, user, &seconds), FR_ERROR_BUSY);
    usleep(20000);
    CHECK_OK(fr_user_event_complete(user));
    CHECK(elapsed(marker, user) >= 0.02 && elapsed(marker, user) <= now() - start);
    fr_event failed = fr_submit(NULL, 1, NULL, 0);
    CHECK_STATUS(fr_event_elapsed(marker, failed, &seconds), FR_ERROR_ARGUMENT);
    CHECK_OK(fr_event_release(failed));
    CHECK_OK(fr_event_release(marker));
    CHECK_OK(fr_event_release(user));
    test_close_lane(lane);
}
