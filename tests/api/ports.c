/* Callbacks run once each, on the thread that asks for them. */
#include "support/arrays.h"
#include "support/events.h"
#include "support/test.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

static fr_port open_port(void)
{
    fr_port port;
    CHECK_OK(fr_port_open(&port));
    return port;
}

static bool ran_once_here(const test_calls *calls, fr_status status)
{
    return calls->calls == 1 && calls->destructions == 1 && calls->calls_before_destruction == 1 &&
           calls->status == status && pthread_equal(calls->thread, pthread_self());
}

typedef struct {
    fr_event user;
    fr_status outcome;
} ending;

static void *end_user_event(void *argument)
{
    const ending *e = argument;
    CHECK_OK(e->outcome ? fr_user_event_fail(e->user, e->outcome, "the camera is unplugged")
                        : fr_user_event_complete(e->user));
    return NULL;
}

static void check_marker_behind_user_event(fr_status outcome, const char *message)
{
    fr_port port = open_port();
    test_lane lane = test_open_lane(NULL);
    ending e = {fr_user_event_create(), outcome};
    test_calls calls;
    CHECK_OK(fr_stream_wait_event(lane.stream, e.user));
    fr_event marker = fr_stream_mark(lane.stream);
    CHECK_OK(test_watch(port, marker, &calls));
    CHECK_OK(fr_event_release(marker));
    test_close_lane(lane);

    size_t count = 1;
    CHECK(!test_port_is_readable(port, 100));
    CHECK_OK(fr_port_dispatch(port, &count));
    CHECK(count == 0 && calls.calls == 0);

    pthread_t other;
    REQUIRE(pthread_create(&other, NULL, end_user_event, &e) == 0);
    pthread_join(other, NULL);
    CHECK(test_port_is_readable(port, (int)(1e3 * TEST_PATIENCE)) && calls.calls == 0);
    CHECK_OK(fr_port_dispatch(port, &count));
    CHECK(count == 1 && ran_once_here(&calls, outcome) && strcmp(calls.message, message) == 0);
    CHECK(!test_port_is_readable(port, 20));
    CHECK_OK(fr_event_release(e.user));
    CHECK_OK(fr_port_close(port));
    CHECK(ran_once_here(&calls, outcome) && test_stats(FR_DEFAULT_DEVICE).live_handles == 0);
}

TEST(nothing_fires_until_the_host_completes_the_event)
{
    check_marker_behind_user_event(FR_OK, "");
}

TEST(failing_the_event_delivers_the_error)
{
    check_marker_behind_user_event(FR_ERROR_IO, "the camera is unplugged");
}

enum { THREADS = 8, CALLBACKS = 100000, EACH = CALLBACKS / THREADS };

static struct {
    fr_port port;
    atomic_int calls[CALLBACKS], destructions[CALLBACKS];
    atomic_int settled, wrong;
} crowd;

static _Thread_local bool is_dispatcher;

static bool is_to_fail(ptrdiff_t index)
{
    return index % 4 == 3 && index % 5 == 0;
}

static void count_call(void *counter, fr_status status, const char *message)
{
    fr_status expected = is_to_fail((atomic_int *)counter - crowd.calls) ? FR_ERROR_IO : FR_OK;
    crowd.wrong += status != expected || !is_dispatcher || !*message != !status;
    ++*(atomic_int *)counter;
}

static void count_destruction(void *counter)
{
    crowd.wrong += *(atomic_int *)counter != 1 || !is_dispatcher;
    crowd.destructions[(atomic_int *)counter - crowd.calls]++;
    crowd.settled++;
}

/* In turn: a marker, a kernel, a user event, and a marker behind a user event. */
static void register_one(test_lane lane, fr_array x, int index)
{
    fr_event user = index % 4 >= 2 ? fr_user_event_create() : (fr_event){0}, event;
    if (index % 4 == 3) CHECK_OK(fr_stream_wait_event(lane.stream, user));
    if (index % 4 == 1) {
        fr_array y = fr_negative(lane.scope, x);
        event = fr_submit(&y, 1, NULL, 0);
        CHECK_OK(fr_array_release(y));
    } else {
        event = index % 4 == 2 ? fr_event_dup(user) : fr_stream_mark(lane.stream);
    }
    CHECK_OK(
        fr_port_watch_event(crowd.port, event, count_call, &crowd.calls[index], count_destruction));
    CHECK_OK(fr_event_release(event));
    if (!user.id) return;
    end_user_event(&(ending){user, is_to_fail(index) ? FR_ERROR_IO : FR_OK});
    CHECK_OK(fr_event_release(user));
}

static void *register_many(void *first)
{
    test_lane lane = test_open_lane(NULL);
    fr_array x = test_array(lane.scope, (double[]){1, 2}, FR_SHAPE(2), FR_FLOAT32);
    for (int i = 0; i < EACH; i++)
        register_one(lane, x, *(int *)first + i);
    test_close_lane(lane);
    return NULL;
}

static void *dispatch_all(void *unused)
{
    is_dispatcher = true;
    for (int quiet = 0; crowd.settled < CALLBACKS && quiet < 10 * TEST_PATIENCE;) {
        bool is_readable = test_port_is_readable(crowd.port, 100);
        quiet = is_readable ? 0 : quiet + 1;
        if (is_readable) CHECK_OK(fr_port_dispatch(crowd.port, NULL));
    }
    is_dispatcher = false;
    return unused;
}

TEST(a_hundred_thousand_callbacks_from_eight_threads_run_once_each)
{
    crowd.port = open_port();
    pthread_t threads[THREADS + 1];
    int firsts[THREADS];
    for (int i = 0; i < THREADS; i++) {
        firsts[i] = i * EACH;
        REQUIRE(pthread_create(&threads[i], NULL, register_many, &firsts[i]) == 0);
    }
    REQUIRE(pthread_create(&threads[THREADS], NULL, dispatch_all, NULL) == 0);
    dispatch_all(NULL);
    for (int i = 0; i <= THREADS; i++)
        pthread_join(threads[i], NULL);
    CHECK(!test_port_is_readable(crowd.port, 0));
    CHECK_OK(fr_port_close(crowd.port));
    int exact = 0;
    for (int i = 0; i < CALLBACKS; i++)
        exact += crowd.calls[i] == 1 && crowd.destructions[i] == 1;
    CHECK_THAT(exact == CALLBACKS && crowd.wrong == 0, "%d ran once, %d wrongly", exact,
               crowd.wrong);
    CHECK(test_stats(FR_DEFAULT_DEVICE).live_handles == 0);
}

static double processor_seconds(void)
{
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
}

/* The least of a few tries, since earlier tests' threads and compilers may still be ending. */
TEST(an_idle_port_uses_no_processor_time)
{
    fr_port port = open_port();
    test_lane lane = test_open_lane(NULL);
    fr_event user = fr_user_event_create();
    CHECK_OK(test_finish(fr_stream_mark(lane.stream)));
    CHECK_OK(fr_stream_wait_event(lane.stream, user));
    fr_event marker = fr_stream_mark(lane.stream);
    test_calls calls;
    CHECK_OK(test_watch(port, marker, &calls));
    double used = 1;
    for (int try = 0; try < 20 && used > 0.003; try++) {
        double before = processor_seconds();
        CHECK(!test_port_is_readable(port, 300));
        used = processor_seconds() - before;
    }
    CHECK_THAT(used <= 0.003, "%g s", used);
    CHECK_OK(fr_event_release(user));
    CHECK_STATUS(test_finish(marker), FR_ERROR_CANCELLED);
    CHECK_OK(fr_port_close(port));
    test_close_lane(lane);
}

TEST(closing_delivers_what_has_ended_and_cancels_the_rest)
{
    fr_port port = open_port();
    int descriptor;
    CHECK_OK(fr_port_get_descriptor(port, &descriptor));
    CHECK(fcntl(descriptor, F_GETFD) == FD_CLOEXEC);
    fr_event ended = fr_submit(NULL, 0, NULL, 0), user = fr_user_event_create();
    test_calls calls[3];
    CHECK_OK(test_watch(port, ended, &calls[0]));
    CHECK_OK(test_watch(port, user, &calls[1]));
    calls[2] = (test_calls){0};
    CHECK_OK(fr_port_watch_device(port, FR_DEFAULT_DEVICE, test_note_call, &calls[2],
                                  test_note_destruction));
    CHECK(calls[0].calls == 0);
    CHECK_OK(fr_port_close(port));
    CHECK(fcntl(descriptor, F_GETFD) == -1);
    CHECK_OK(fr_user_event_complete(user));
    CHECK(ran_once_here(&calls[0], FR_OK) && ran_once_here(&calls[1], FR_ERROR_CANCELLED) &&
          ran_once_here(&calls[2], FR_ERROR_CANCELLED));
    CHECK_STATUS(fr_port_close(port), FR_ERROR_STALE_HANDLE);
    CHECK_STATUS(fr_port_dispatch(port, NULL), FR_ERROR_STALE_HANDLE);
    CHECK_STATUS(fr_port_get_descriptor(port, &descriptor), FR_ERROR_STALE_HANDLE);
    CHECK(descriptor == -1);
    CHECK_OK(fr_event_release(ended));
    CHECK_OK(fr_event_release(user));
}

TEST(a_refused_registration_runs_only_its_destructor)
{
    fr_port port = open_port();
    fr_event event = fr_submit(NULL, 0, NULL, 0);
    test_calls calls;
    CHECK_STATUS(test_watch(port, (fr_event){port.id}, &calls), FR_ERROR_STALE_HANDLE);
    CHECK(calls.destructions == 1);
    CHECK_STATUS(test_watch((fr_port){event.id}, event, &calls), FR_ERROR_STALE_HANDLE);
    CHECK_STATUS(fr_port_watch_event(port, event, NULL, &calls, test_note_destruction),
                 FR_ERROR_ARGUMENT);
    CHECK_STATUS(fr_port_watch_device(port, (fr_device){event.id}, test_note_call, &calls,
                                      test_note_destruction),
                 FR_ERROR_STALE_HANDLE);
    CHECK_STATUS(fr_port_open(NULL), FR_ERROR_ARGUMENT);
    CHECK_STATUS(fr_port_get_descriptor(port, NULL), FR_ERROR_ARGUMENT);
    CHECK_OK(fr_port_close(port));
    CHECK(calls.destructions == 3 && calls.calls == 0);
    CHECK_OK(fr_event_release(event));
}

static struct {
    fr_port port;
    fr_event ended;
    int calls;
    test_calls others[3];
} nested;

static void register_again(void *context, fr_status status, const char *message)
{
    (void)context, (void)status, (void)message;
    if (++nested.calls < 3)
        CHECK_OK(fr_port_watch_event(nested.port, nested.ended, register_again, NULL, NULL));
}

static bool has_new_edge(int poller)
{
    return epoll_wait(poller, &(struct epoll_event){0}, 1, 0) == 1;
}

TEST(what_a_callback_makes_due_waits_for_the_next_turn_and_is_a_new_edge)
{
    nested.port = open_port();
    nested.ended = fr_submit(NULL, 0, NULL, 0);
    int descriptor, poller = epoll_create1(0);
    CHECK_OK(fr_port_get_descriptor(nested.port, &descriptor));
    CHECK(epoll_ctl(poller, EPOLL_CTL_ADD, descriptor,
                    &(struct epoll_event){.events = EPOLLIN | EPOLLET}) == 0);
    CHECK_OK(fr_port_watch_event(nested.port, nested.ended, register_again, NULL, NULL));
    CHECK_OK(test_watch(nested.port, nested.ended, &nested.others[0]));
    for (int turn = 1; turn <= 3; turn++) {
        CHECK(has_new_edge(poller));
        CHECK_OK(fr_port_dispatch(nested.port, NULL));
        CHECK(nested.calls == turn);
    }
    CHECK(!has_new_edge(poller));
    close(poller);
    CHECK_OK(fr_port_close(nested.port));
    CHECK_OK(fr_event_release(nested.ended));
}

static void use_the_port(void *context, fr_status status, const char *message)
{
    (void)context, (void)status;
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    CHECK(test_read_one(fr_sum(s, fr_ones(s, FR_SHAPE(5), FR_INT32), FR_ALL_AXES, false)) == 5);
    CHECK_OK(fr_scope_close(s));
    CHECK_OK(fr_port_dispatch(nested.port, NULL));
    CHECK(ran_once_here(&nested.others[0], FR_ERROR_IO) && nested.others[1].calls == 0);
    CHECK_OK(fr_port_close(nested.port));
    CHECK_OK(fr_event_release(nested.ended));
    CHECK_STATUS(test_watch(nested.port, nested.ended, &nested.others[2]), FR_ERROR_STALE_HANDLE);
    CHECK(strcmp(message, "first") == 0);
}

TEST(a_callback_may_compute_dispatch_and_close)
{
    nested.port = open_port();
    nested.ended = fr_user_event_create();
    fr_event open = fr_user_event_create();
    CHECK_OK(fr_port_watch_event(nested.port, nested.ended, use_the_port, NULL, NULL));
    CHECK_OK(test_watch(nested.port, nested.ended, &nested.others[0]));
    CHECK_OK(test_watch(nested.port, open, &nested.others[1]));
    CHECK_OK(fr_user_event_fail(nested.ended, FR_ERROR_IO, "first"));
    CHECK_OK(fr_port_dispatch(nested.port, NULL));
    CHECK(ran_once_here(&nested.others[0], FR_ERROR_IO) &&
          ran_once_here(&nested.others[1], FR_ERROR_CANCELLED));
    CHECK_OK(fr_event_release(open));
}

static void check_turn(void *turn, fr_status status, const char *message)
{
    (void)message;
    CHECK(status == FR_OK && *(int *)turn == nested.calls++);
}

TEST(the_events_of_a_stream_arrive_in_order)
{
    enum { COUNT = 500 };
    static int turns[COUNT];
    fr_port port = open_port();
    test_lane lane = test_open_lane(NULL);
    fr_array x = test_array(lane.scope, (double[]){1, 2}, FR_SHAPE(2), FR_FLOAT32);
    nested.calls = 0;
    for (int i = 0; i < COUNT; i++) {
        x = fr_negative(lane.scope, x);
        fr_event event = i % 3 ? fr_submit(&x, 1, NULL, 0) : fr_stream_mark(lane.stream);
        turns[i] = i;
        CHECK_OK(fr_port_watch_event(port, event, check_turn, &turns[i], NULL));
        CHECK_OK(fr_event_release(event));
    }
    while (nested.calls < COUNT && CHECK(test_port_is_readable(port, (int)(1e3 * TEST_PATIENCE))))
        CHECK_OK(fr_port_dispatch(port, NULL));
    CHECK_OK(fr_port_close(port));
    test_close_lane(lane);
}

static struct {
    fr_port port;
    atomic_int offered, accepted, calls, destructions;
} race;

static void count_racing_call(void *context, fr_status status, const char *message)
{
    (void)context, (void)message;
    CHECK(status == FR_OK || status == FR_ERROR_CANCELLED);
    race.calls++;
}

static void count_racing_destruction(void *context)
{
    (void)context;
    race.destructions++;
}

static void *register_until_closed(void *unused)
{
    for (fr_status status = FR_OK; status == FR_OK;) {
        fr_event marker = fr_stream_mark(FR_DEFAULT_STREAM);
        status = fr_port_watch_event(race.port, marker, count_racing_call, NULL,
                                     count_racing_destruction);
        race.accepted += status == FR_OK;
        if (++race.offered % 7 == 0) fr_port_dispatch(race.port, NULL);
        CHECK_OK(fr_event_release(marker));
    }
    return unused;
}

TEST(closing_may_race_with_everything_else)
{
    for (int round = 0; round < 40; round++) {
        race.port = open_port();
        pthread_t threads[3];
        int before = race.offered;
        for (int i = 0; i < 3; i++)
            REQUIRE(pthread_create(&threads[i], NULL, register_until_closed, NULL) == 0);
        while (race.offered < before + 50)
            usleep(50);
        CHECK_OK(fr_port_close(race.port));
        for (int i = 0; i < 3; i++)
            pthread_join(threads[i], NULL);
        CHECK(race.calls == race.accepted && race.destructions == race.offered);
    }
    CHECK_OK(fr_stream_synchronize(FR_DEFAULT_STREAM));
}
