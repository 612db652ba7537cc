#include "loops/contract.h"

#include "support/test.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* A loop that spins makes thousands in a tenth of a second. A busy machine only lowers the count.
 */
enum { IDLE_MILLISECONDS = 100, MAX_IDLE_TURNS = 5 };

static void note_call(void *context, fr_status status, const char *message)
{
    outcome *o = context;
    o->calls++;
    o->status = status;
    o->thread = pthread_self();
    snprintf(o->message, sizeof o->message, "%s", message);
    if (o->action) o->action();
}

static void note_destruction(void *context)
{
    outcome *o = context;
    CHECK(o->calls == 1 && pthread_equal(o->thread, pthread_self()));
    o->destructions++;
}

fr_port open_port(void)
{
    fr_port port;
    CHECK(fr_port_open(&port) == FR_OK);
    return port;
}

bool is_open(fr_port port)
{
    int descriptor;
    return fr_port_get_descriptor(port, &descriptor) == FR_OK;
}

void watch(fr_port port, fr_event event, outcome *o)
{
    CHECK(fr_port_watch_event(port, event, note_call, o, note_destruction) == FR_OK);
}

void watch_ended(fr_port port, outcome *o)
{
    fr_event event = fr_user_event_create();
    CHECK(fr_user_event_complete(event) == FR_OK);
    watch(port, event, o);
    fr_event_release(event);
}

bool ran_once(const outcome *o, fr_status status)
{
    return o->calls == 1 && o->destructions == 1 && o->status == status &&
           pthread_equal(o->thread, pthread_self());
}

static fr_port open_polled_port(void)
{
    fr_port port = open_port();
    loop_open(port);
    return port;
}

static void run_until_called(const outcome *o)
{
    while (!o->calls)
        loop_turn();
}

TEST(computed_values_are_there_when_the_callback_runs)
{
    fr_port port = open_polled_port();
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = fr_arange(s, 0, 4, 1, FR_INT32);
    int32_t squares[4] = {0};
    fr_buffer target = {.struct_size = sizeof target, .memory = squares, .bytes = sizeof squares};
    fr_event copied = fr_copy_into(fr_multiply(s, x, x), &target, NULL, 0);
    outcome o = {0};
    watch(port, copied, &o);
    fr_event_release(copied);
    fr_scope_close(s);
    CHECK(o.calls == 0);

    run_until_called(&o);
    CHECK(memcmp(squares, (const int32_t[]){0, 1, 4, 9}, sizeof squares) == 0);
    loop_close();
    CHECK(ran_once(&o, FR_OK) && o.message[0] == '\0');
}

TEST(a_marker_behind_a_user_event_waits_for_the_host)
{
    fr_port port = open_polled_port();
    fr_event gate = fr_user_event_create();
    CHECK(fr_stream_wait_event(FR_DEFAULT_STREAM, gate) == FR_OK);
    fr_event marker = fr_stream_mark(FR_DEFAULT_STREAM);
    outcome o = {0};
    watch(port, marker, &o);
    CHECK(loop_run_for(IDLE_MILLISECONDS) <= MAX_IDLE_TURNS);
    CHECK(o.calls == 0);

    fr_user_event_complete(gate);
    run_until_called(&o);
    loop_close();
    CHECK(ran_once(&o, FR_OK));
    fr_event_release(marker);
    fr_event_release(gate);
}

enum { THREADS = 4, EVENTS_PER_THREAD = 500 };

typedef struct {
    pthread_t thread;
    fr_port port;
    outcome outcomes[EVENTS_PER_THREAD];
} producer;

static void *produce(void *context)
{
    producer *p = context;
    for (int i = 0; i < EVENTS_PER_THREAD; i++) {
        fr_event event = fr_user_event_create();
        watch(p->port, event, &p->outcomes[i]);
        CHECK(fr_user_event_complete(event) == FR_OK);
        fr_event_release(event);
        /* So that the loop also gets to fall asleep, and must be woken. */
        if (i % 50 == 0) usleep(1000);
    }
    return NULL;
}

TEST(events_ended_on_other_threads_call_back_on_the_loops)
{
    static producer producers[THREADS];
    fr_port port = open_polled_port();
    for (int t = 0; t < THREADS; t++) {
        producers[t].port = port;
        REQUIRE(pthread_create(&producers[t].thread, NULL, produce, &producers[t]) == 0);
    }
    for (int t = 0; t < THREADS; t++) {
        run_until_called(&producers[t].outcomes[EVENTS_PER_THREAD - 1]);
        pthread_join(producers[t].thread, NULL);
    }
    for (int t = 0; t < THREADS; t++)
        for (int i = 0; i < EVENTS_PER_THREAD; i++)
            CHECK(ran_once(&producers[t].outcomes[i], FR_OK));
    loop_close();
}

TEST(errors_arrive_with_their_messages_and_the_loop_goes_on)
{
    fr_port port = open_polled_port();
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = fr_arange(s, 0, 4, 1, FR_INT32);
    fr_array beyond = fr_take(s, x, fr_add(s, x, x), 0);
    fr_event work = fr_submit(&beyond, 1, NULL, 0), user = fr_user_event_create();
    outcome of_work = {0}, of_user = {0}, later = {0};
    watch(port, work, &of_work);
    watch(port, user, &of_user);
    fr_user_event_fail(user, FR_ERROR_IO, "the camera is unplugged");
    run_until_called(&of_work);
    run_until_called(&of_user);
    CHECK(ran_once(&of_work, FR_ERROR_INDEX) && strstr(of_work.message, "out of range"));
    CHECK(ran_once(&of_user, FR_ERROR_IO) && strstr(of_user.message, "the camera is unplugged"));

    watch_ended(port, &later);
    run_until_called(&later);
    CHECK(ran_once(&later, FR_OK));
    loop_close();
    fr_event_release(work);
    fr_event_release(user);
    fr_scope_close(s);
}

TEST(closing_settles_what_is_pending)
{
    fr_port port = open_polled_port();
    fr_event event = fr_user_event_create();
    outcome waiting = {.action = loop_stop_polling}, due = {0};
    watch(port, event, &waiting);
    loop_run_for(1);
    watch_ended(port, &due);
    loop_close();
    CHECK(ran_once(&due, FR_OK) && ran_once(&waiting, FR_ERROR_CANCELLED));
    CHECK(!is_open(port));

    CHECK(fr_user_event_complete(event) == FR_OK);
    CHECK(waiting.calls == 1);
    fr_event_release(event);
}

TEST(a_callback_may_close_its_own_adapter)
{
    fr_port port = open_polled_port();
    fr_event event = fr_user_event_create();
    outcome closer = {.action = loop_stop_polling}, due = {0}, waiting = {0};
    watch(port, event, &waiting);
    watch_ended(port, &closer);
    watch_ended(port, &due);
    run_until_called(&waiting);
    CHECK(!is_open(port));
    CHECK(loop_run_for(IDLE_MILLISECONDS) <= MAX_IDLE_TURNS);
    loop_close();
    CHECK(ran_once(&closer, FR_OK) && ran_once(&due, FR_OK));
    CHECK(ran_once(&waiting, FR_ERROR_CANCELLED));
    fr_event_release(event);
}

TEST(an_idle_loop_sleeps)
{
    fr_port port = open_polled_port();
    CHECK(loop_run_for(IDLE_MILLISECONDS) <= MAX_IDLE_TURNS);
    outcome o = {0};
    watch_ended(port, &o);
    run_until_called(&o);
    CHECK(loop_run_for(IDLE_MILLISECONDS) <= MAX_IDLE_TURNS);
    loop_close();
}

/* The descriptor is readable there, and no dispatch can change that. */
TEST(the_child_of_a_fork_neither_spins_nor_calls_back)
{
    fr_port port = open_polled_port();
    outcome o = {0};
    watch_ended(port, &o);
    pid_t child = fork();
    if (child == 0) {
        loop_resume_after_fork();
        _exit(loop_run_for(IDLE_MILLISECONDS) > MAX_IDLE_TURNS || o.calls != 0);
    }
    int status = -1;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
    run_until_called(&o);
    loop_close();
    CHECK(ran_once(&o, FR_OK));
}

static uint64_t live_handles(void)
{
    fr_stats stats = {.struct_size = sizeof stats};
    CHECK(fr_device_get_stats(FR_DEFAULT_DEVICE, &stats) == FR_OK);
    return stats.live_handles;
}

static int open_descriptors(void)
{
    DIR *folder = opendir("/proc/self/fd");
    CHECK(folder != NULL);
    if (!folder) return -1;
    int count = 0;
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static void use_a_loop(void)
{
    outcome o = {0};
    watch_ended(open_polled_port(), &o);
    run_until_called(&o);
    loop_close();
}

/* LeakSanitizer sees to the memory. */
TEST(no_handle_or_descriptor_is_left)
{
    use_a_loop(); /* The first makes what its library keeps for the whole process. */
    uint64_t handles = live_handles();
    int descriptors = open_descriptors();
    for (int i = 0; i < 100; i++)
        use_a_loop();
    CHECK(live_handles() == handles);
    CHECK(open_descriptors() <= descriptors);
}
