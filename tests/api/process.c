/* Living in someone else's process: threads, fork, exit and rounding modes. */
#include "support/arrays.h"
#include "support/events.h"
#include "support/start.h"
#include "support/test.h"

#include <dirent.h>
#include <fenv.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#if defined(__SANITIZE_THREAD__)
#define UNDER_THREAD_SANITIZER true
#elif defined(__has_feature)
#define UNDER_THREAD_SANITIZER __has_feature(thread_sanitizer)
#else
#define UNDER_THREAD_SANITIZER false
#endif

/* True, with the test skipped, if a child could start none. */
static bool lacks_threads_after_fork(void)
{
    if (UNDER_THREAD_SANITIZER) test_skip("ThreadSanitizer cannot " THREADS_AFTER_FORK);
    return UNDER_THREAD_SANITIZER || test_defeats_emulator(THREADS_AFTER_FORK);
}

enum { LENGTH = 1 << 22 };
static const double counted = LENGTH * (LENGTH - 1.0) / 2;

static fr_array counting_total(fr_scope s)
{
    return fr_sum(s, fr_arange(s, 0, LENGTH, 1, FR_INT64), FR_ALL_AXES, false);
}

static fr_scope scope_on(const char *name)
{
    fr_device device;
    fr_stream stream;
    fr_device_open(name, &device);
    fr_device_default_stream(device, &stream);
    fr_scope scope = fr_scope_open(stream);
    fr_stream_release(stream);
    fr_device_release(device);
    return scope;
}

static bool succeeds_in_child(bool (*run)(void))
{
    pid_t child = fork();
    if (child == 0) {
        alarm(120);
        _exit(run() ? 0 : 1);
    }
    int status = -1;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

static int thread_count(void)
{
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (const struct dirent *task; tasks && (task = readdir(tasks));)
        count += task->d_name[0] != '.';
    if (tasks) closedir(tasks);
    return count;
}

/* This test comes first, while the library is still unused. */
TEST(loading_and_a_small_result_on_the_cpu_start_no_thread)
{
    int at_first = test_is_emulated() ? 2 : 1; /* qemu-user has one of its own. */
    fr_scope s = scope_on("cpu");
    CHECK(test_read_one(fr_multiply(s, fr_float(s, 1.25), fr_float(s, 2))) == 2.5);
    CHECK(thread_count() == at_first);
    CHECK_OK(fr_scope_close(s));
}

static bool names_the_missing_device(void)
{
    setenv("FERRULE_DEVICE", "cuda:99", 1);
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array total = counting_total(s);
    return fr_eval(&total, 1) == FR_ERROR_UNAVAILABLE &&
           strstr(fr_last_error(), "FERRULE_DEVICE") && strstr(fr_last_error(), "cuda:99");
}

TEST(a_missing_default_device_is_no_silent_fall_back)
{
    CHECK(succeeds_in_child(names_the_missing_device));
}

static fr_array left_running;

static void release_at_exit(void)
{
    if (fr_array_release(left_running) != FR_OK) _exit(1);
}

static bool exits_with_work_pending(void)
{
    fr_scope s = scope_on("cpu");
    left_running =
        fr_max(s, fr_sin(s, fr_arange(s, 0, 1 << 28, 1, FR_FLOAT32)), FR_ALL_AXES, false);
    if (fr_async_eval(&left_running, 1) != FR_OK || atexit(release_at_exit)) return false;
    exit(0);
}

TEST(the_host_may_exit_while_work_runs)
{
    CHECK(succeeds_in_child(exits_with_work_pending));
}

static fr_event awaited_at_exit, set_at_exit;

static void finish_events_at_exit(void)
{
    if (fr_user_event_complete(set_at_exit) != FR_OK || test_finish(awaited_at_exit) != FR_OK ||
        test_finish(fr_stream_mark(FR_DEFAULT_STREAM)) != FR_OK)
        _exit(1);
}

/* One stream stays held for ever, and the other is let go by an exit handler. */
static bool exits_with_events_pending(void)
{
    test_lane held = test_open_lane(NULL), lane = test_open_lane(NULL);
    fr_port port;
    static test_calls calls;
    fr_event never = fr_user_event_create();
    fr_array total = counting_total(held.scope);
    if (test_read_one(counting_total(lane.scope)) != counted || fr_port_open(&port) != FR_OK ||
        test_watch(port, fr_submit(&total, 1, &never, 1), &calls) != FR_OK)
        return false;
    set_at_exit = fr_user_event_create();
    total = counting_total(lane.scope);
    awaited_at_exit = fr_submit(&total, 1, &set_at_exit, 1);
    if (atexit(finish_events_at_exit)) return false;
    alarm(50); /* Exit gives up on a thread of Ferrule's after a minute. */
    exit(0);
}

TEST(the_host_may_exit_with_events_pending_or_finish_them_in_a_handler)
{
    CHECK(succeeds_in_child(exits_with_events_pending));
}

/* Returns once the first of a chain of products is under way. Every element of the last is 1. */
static fr_array start_products(fr_scope s)
{
    enum { SIDE = 512 };
    fr_array x = fr_ones(s, FR_SHAPE(SIDE, SIDE), FR_FLOAT32),
             means = fr_divide(s, x, fr_int(s, SIDE));
    fr_eval((fr_array[]){x, means}, 2);
    fr_device cpu;
    fr_device_open("cpu", &cpu);
    uint64_t launched = test_stats(cpu).kernels_launched;
    for (int i = 0; i < 20; i++)
        x = fr_matmul(s, x, means);
    x = fr_min(s, x, FR_ALL_AXES, false);
    if (!CHECK_OK(fr_async_eval(&x, 1))) return x;
    while (test_stats(cpu).kernels_launched == launched)
        usleep(100);
    fr_device_release(cpu);
    return x;
}

static bool exits_during_a_product(void)
{
    start_products(scope_on("cpu"));
    exit(0);
}

static fr_array products;

static bool has_the_products(void)
{
    return test_read_one(products) == 1 && test_read_one(start_products(scope_on("cpu"))) == 1;
}

/* OpenBLAS stops its threads in fork and exit handlers of its own. */
TEST(the_host_may_exit_or_fork_during_a_matrix_product)
{
    if (lacks_threads_after_fork()) return;
    CHECK(succeeds_in_child(exits_during_a_product));
    fr_scope s = scope_on("cpu");
    products = start_products(s);
    CHECK(succeeds_in_child(has_the_products));
    CHECK(test_read_one(products) == 1);
    CHECK_OK(fr_scope_close(s));
}

static fr_scope default_scope, cpu_scope;
static fr_array on_default, running_on_cpu;

static bool works_after_fork(void)
{
    fr_array_info info = {.struct_size = sizeof info};
    fr_array_get_info(on_default, &info);
    fr_status expected = strcmp(info.device, "cpu") == 0 ? FR_OK : FR_ERROR_FORKED;
    fr_array more = fr_negative(default_scope, on_default);
    return CHECK_STATUS(fr_eval(&on_default, 1), expected) &&
           CHECK_STATUS(fr_eval(&more, 1), expected) &&
           CHECK(expected == FR_OK || strstr(fr_last_error(), "fork")) &&
           CHECK_STATUS(fr_scope_status(scope_on(info.device)), expected) &&
           CHECK_OK(fr_scope_close(default_scope)) &&
           CHECK(test_read_one(running_on_cpu) == counted) &&
           CHECK(test_read_one(counting_total(cpu_scope)) == counted);
}

TEST(a_forked_child_has_the_cpu_and_is_told_about_the_rest)
{
    if (lacks_threads_after_fork()) return;
    default_scope = fr_scope_open(FR_DEFAULT_STREAM);
    cpu_scope = scope_on("cpu");
    on_default = counting_total(default_scope);
    CHECK(test_read_one(on_default) == counted);
    for (int round = 0; round < 5; round++) {
        running_on_cpu = counting_total(cpu_scope);
        CHECK_OK(fr_async_eval(&running_on_cpu, 1));
        CHECK(succeeds_in_child(works_after_fork));
        CHECK(test_read_one(running_on_cpu) == counted);
    }
    CHECK(test_read_one(counting_total(default_scope)) == counted);
    CHECK_OK(fr_scope_close(default_scope));
    CHECK_OK(fr_scope_close(cpu_scope));
}

static struct {
    fr_port port;
    fr_event user, on_cpu, on_default;
    fr_array held_on_cpu;
    test_calls calls;
    bool is_default_cpu;
} inherited;

static bool has_its_own_events(void)
{
    fr_port port;
    test_calls calls;
    CHECK_STATUS(fr_port_dispatch(inherited.port, NULL), FR_ERROR_FORKED);
    bool is_right = CHECK_OK(fr_port_open(&port)) &&
                    CHECK_OK(test_watch(port, inherited.on_default, &calls)) &&
                    CHECK_OK(fr_user_event_complete(inherited.user)) &&
                    CHECK_OK(fr_event_wait(inherited.on_cpu, TEST_PATIENCE)) &&
                    CHECK(test_read_one(inherited.held_on_cpu) == counted) &&
                    CHECK(test_dispatch_until(port, &calls, 1)) &&
                    CHECK(calls.status == (inherited.is_default_cpu ? FR_OK : FR_ERROR_FORKED));
    return is_right && CHECK_STATUS(fr_port_dispatch(inherited.port, NULL), FR_ERROR_FORKED) &&
           CHECK_OK(fr_port_close(inherited.port)) &&
           CHECK(inherited.calls.calls == 0 && inherited.calls.destructions == 0);
}

TEST(a_fork_does_not_wait_for_held_work_and_the_child_leaves_the_parents_port_alone)
{
    if (lacks_threads_after_fork()) return;
    test_lane cpu = test_open_lane("cpu"), lane = test_open_lane(NULL);
    fr_device_info info = {.struct_size = sizeof info};
    CHECK_OK(fr_device_get_info(FR_DEFAULT_DEVICE, &info));
    inherited.is_default_cpu = strcmp(info.name, "cpu") == 0;
    inherited.user = fr_user_event_create();
    inherited.held_on_cpu = counting_total(cpu.scope);
    inherited.on_cpu = fr_submit(&inherited.held_on_cpu, 1, &inherited.user, 1);
    CHECK_OK(fr_stream_wait_event(lane.stream, inherited.user));
    inherited.on_default = fr_stream_mark(lane.stream);
    CHECK_OK(fr_port_open(&inherited.port));
    CHECK_OK(test_watch(inherited.port, inherited.on_cpu, &inherited.calls));

    CHECK(succeeds_in_child(has_its_own_events));
    CHECK(!test_port_is_readable(inherited.port, 0) && !test_has_ended(inherited.on_cpu));
    CHECK_OK(fr_user_event_complete(inherited.user));
    CHECK(test_dispatch_until(inherited.port, &inherited.calls, 1) &&
          inherited.calls.status == FR_OK);
    CHECK_OK(test_finish(inherited.on_default));
    CHECK_OK(test_finish(inherited.on_cpu));
    CHECK_OK(test_finish(inherited.user));
    CHECK_OK(fr_port_close(inherited.port));
    test_close_lane(cpu);
    test_close_lane(lane);
}

TEST(the_hosts_rounding_mode_changes_no_value)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = fr_multiply(s, fr_ones(s, FR_SHAPE(1), FR_FLOAT32), fr_float(s, 0.7));
    float value = 0;
    fesetround(FE_UPWARD);
    CHECK_OK(fr_to_host(x, &value, sizeof value));
    CHECK(fegetround() == FE_UPWARD);
    fesetround(FE_TONEAREST);
    CHECK(value == 0.7f);
    CHECK_OK(fr_scope_close(s));
}
