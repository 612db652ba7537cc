/* Nothing belongs to a thread or a stream. */
#include "support/arrays.h"
#include "support/start.h"
#include "support/test.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum { THREADS = 8, SMALL_STACK = 256 << 10, LENGTH = 4000 };

static void run_threads(int count, void *(*run)(void *), void *shared)
{
    pthread_t threads[THREADS];
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, SMALL_STACK);
    for (int i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], &attributes, run, shared) == 0);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    pthread_attr_destroy(&attributes);
}

static fr_scope scope_on_new_stream(void)
{
    fr_stream stream;
    CHECK_OK(fr_stream_create(FR_DEFAULT_DEVICE, &stream));
    fr_scope scope = fr_scope_open(stream);
    CHECK_OK(fr_stream_release(stream));
    return scope;
}

static fr_array counting(fr_scope scope)
{
    return fr_arange(scope, 0, LENGTH, 1, FR_INT64);
}

static double total_of(fr_scope scope, fr_array x)
{
    return test_read_one(fr_sum(scope, x, FR_ALL_AXES, false));
}

static const double counted = LENGTH * (LENGTH - 1) / 2.0;

static void *read_shared(void *shared)
{
    fr_array x = *(fr_array *)shared;
    fr_scope s = scope_on_new_stream();
    CHECK_OK(fr_eval(&x, 1));
    CHECK(total_of(s, x) == 3 * counted);
    CHECK_OK(fr_scope_close(s));
    return NULL;
}

TEST(eight_threads_evaluate_one_pending_array_once)
{
    for (int round = 0; round < 20; round++) {
        fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
        fr_array x = fr_multiply(s, counting(s), fr_int(s, 3));
        uint64_t launched = test_stats(FR_DEFAULT_DEVICE).kernels_launched;
        run_threads(THREADS, read_shared, &x);
        CHECK(test_stats(FR_DEFAULT_DEVICE).kernels_launched == launched + 1 + THREADS);
        CHECK_OK(fr_scope_close(s));
    }
}

typedef struct {
    fr_scope scope;
    fr_array arrays[2000];
    atomic_int released;
} shared_handles;

static void *record_only(void *shared)
{
    shared_handles *all = shared;
    for (size_t i = 0; i < sizeof all->arrays / sizeof *all->arrays; i++)
        all->arrays[i] = fr_add(all->scope, counting(all->scope), fr_int(all->scope, (int64_t)i));
    return NULL;
}

static void *use_and_release_all(void *shared)
{
    shared_handles *all = shared;
    for (size_t i = 0; i < sizeof all->arrays / sizeof *all->arrays; i++) {
        fr_status status = i % 50 ? fr_array_status(fr_negative(all->scope, all->arrays[i]))
                                  : fr_eval(&all->arrays[i], 1);
        CHECK(status == FR_OK || status == FR_ERROR_STALE_HANDLE);
        all->released += fr_array_release(all->arrays[i]) == FR_OK;
    }
    return NULL;
}

TEST(arrays_outlive_their_thread_and_racing_releases_succeed_once)
{
    static shared_handles all;
    all.scope = fr_scope_open(FR_DEFAULT_STREAM);
    run_threads(1, record_only, &all);
    CHECK(total_of(all.scope, all.arrays[7]) == counted + 7 * LENGTH);
    run_threads(THREADS, use_and_release_all, &all);
    CHECK(all.released == 2000);
    CHECK_OK(fr_scope_close(all.scope));
}

/* Each step runs on the next stream, and frees its input while that may still be read. */
static void *relay(void *unused)
{
    enum { STEPS = 300 };
    fr_scope scopes[3] = {scope_on_new_stream(), scope_on_new_stream(),
                          fr_scope_open(FR_DEFAULT_STREAM)};
    fr_array x = counting(scopes[0]), one = fr_int(scopes[0], 1);
    for (int step = 0; step < STEPS; step++) {
        fr_array next = fr_add(scopes[step % 3], x, one);
        CHECK_OK(fr_array_release(x));
        CHECK_OK(fr_async_eval(&next, 1));
        if (step % 64 == 0) CHECK_OK(fr_device_trim(FR_DEFAULT_DEVICE));
        x = next;
    }
    CHECK(total_of(scopes[0], x) == counted + STEPS * LENGTH);
    for (int i = 0; i < 3; i++)
        CHECK_OK(fr_scope_close(scopes[i]));
    return unused;
}

TEST(arrays_cross_streams)
{
    run_threads(4, relay, NULL);
    CHECK_OK(fr_device_trim(FR_DEFAULT_DEVICE));
    CHECK(test_stats(FR_DEFAULT_DEVICE).bytes_in_use == 0);
}

TEST(an_error_crosses_streams)
{
    fr_scope first = scope_on_new_stream(), second = scope_on_new_stream();
    fr_array bad = fr_take(first, counting(first), fr_arange(first, 0, LENGTH + 1, 1, FR_INT64), 0);
    CHECK_OK(fr_async_eval(&bad, 1));
    fr_array both[] = {fr_negative(second, bad), fr_negative(first, counting(first))};
    CHECK_STATUS(fr_eval(both, 2), FR_ERROR_INDEX);
    CHECK_THAT(strstr(fr_last_error(), "take") && strstr(fr_last_error(), "index 4000"), "%s",
               fr_last_error());
    CHECK(total_of(second, both[1]) == -counted);
    CHECK_OK(fr_scope_close(first));
    CHECK_OK(fr_scope_close(second));
}

static void *long_chains(void *unused)
{
    enum { STEPS = 200000 };
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array one = fr_ones(s, FR_SHAPE(2), FR_INT32), kept = one, dropped = one,
             flipped = fr_arange(s, 0, 2, 1, FR_INT32);
    for (int step = 1; step < STEPS; step++) {
        kept = fr_add(s, kept, one);
        dropped = fr_subtract(s, dropped, one);
        if (step < 10000) flipped = fr_flip(s, flipped, FR_ALL_AXES);
    }
    double values[2];
    CHECK(test_read(kept, values, 2) && values[0] == STEPS && values[1] == STEPS);
    CHECK(test_read(flipped, values, 2) && values[0] == 1 && values[1] == 0);
    CHECK_OK(fr_scope_close(s));
    return unused;
}

TEST(long_chains_need_little_stack)
{
    run_threads(1, long_chains, NULL);
}

static void *fail_differently(void *unused)
{
    CHECK(strcmp(fr_last_error(), "") == 0);
    CHECK_STATUS(fr_eval(NULL, 1), FR_ERROR_ARGUMENT);
    return unused;
}

TEST(the_last_error_is_the_threads_own)
{
    CHECK_STATUS(fr_array_release((fr_array){0}), FR_ERROR_STALE_HANDLE);
    run_threads(2, fail_differently, NULL);
    CHECK(strstr(fr_last_error(), "array_release"));
}

static fr_scope scope_on_cpu(void)
{
    fr_device cpu;
    fr_stream stream;
    CHECK_OK(fr_device_open("cpu", &cpu));
    CHECK_OK(fr_stream_create(cpu, &stream));
    fr_scope scope = fr_scope_open(stream);
    CHECK_OK(fr_stream_release(stream));
    CHECK_OK(fr_device_release(cpu));
    return scope;
}

/* The slow job reads a bad index, so its status shows, without waiting, whether it has ended. */
TEST(a_short_job_does_not_wait_for_another_streams_long_one)
{
    fr_scope slow = scope_on_cpu(), quick = scope_on_cpu();
    double length = test_is_emulated() ? 1 << 24 : 1 << 27;
    fr_array work =
        fr_max(slow, fr_sin(slow, fr_arange(slow, 0, length, 1, FR_FLOAT32)), FR_ALL_AXES, true);
    fr_array ending = fr_take(slow, work, fr_int(slow, 5), 0);
    CHECK_OK(fr_async_eval(&ending, 1));
    CHECK(total_of(quick, counting(quick)) == counted);
    for (int i = 0; i < 20; i++)
        CHECK_OK(fr_array_release(fr_from_host(slow, &i, sizeof i, FR_SHAPE(1), FR_INT32)));
    CHECK_OK(fr_scope_close(quick));
    CHECK_OK(fr_array_status(ending));
    CHECK_STATUS(fr_eval(&ending, 1), FR_ERROR_INDEX);
    CHECK_OK(fr_scope_close(slow));
}

TEST(devices_coexist_and_do_not_mix)
{
    fr_scope here = fr_scope_open(FR_DEFAULT_STREAM), cpu = scope_on_cpu();
    fr_array x = counting(here), moved = fr_to_device(cpu, fr_flip(here, x, FR_ALL_AXES));
    fr_array_info of_x = {.struct_size = sizeof of_x}, of_moved = of_x, of_result = of_x;
    CHECK_OK(fr_array_get_info(x, &of_x));
    CHECK_OK(fr_array_get_info(moved, &of_moved));
    CHECK_OK(fr_array_get_info(fr_add(cpu, fr_int(cpu, 1), x), &of_result));
    CHECK(strcmp(of_moved.device, "cpu") == 0 && strcmp(of_result.device, of_x.device) == 0);
    CHECK_STATUS(fr_array_status(fr_add(here, x, moved)),
                 strcmp(of_x.device, "cpu") ? FR_ERROR_MIXED_DEVICES : FR_OK);
    CHECK(total_of(here, fr_add(here, x, fr_to_device(here, moved))) == 2 * counted);
    CHECK_OK(fr_scope_close(here));
    CHECK_OK(fr_scope_close(cpu));
}
