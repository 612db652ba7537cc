/* The host forks: after it has computed, and while other threads are inside the library. */
#include "hooks.h"
#include "host.h"
#include "support/scratch.h"
#include "support/start.h"
#include "work.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char threads_after_fork[] = "threads in the child of a threaded process";

/* Whether a kernel is hot enough for a thread to compile it depends on timing, and qemu-user cannot
 * start a thread in the child of a threaded process. */
static void only_interpret_if_emulated(void)
{
    if (test_is_emulated()) CHECK(setenv("FERRULE_CC", "none", true) == 0);
}

static fr_array computed, pending;

static bool computes_or_names_the_fork(void)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_status expected = runs_on("cpu") ? FR_OK : FR_ERROR_FORKED;
    return CHECK_STATUS(compute(s, FEW), expected) &&
           CHECK(expected == FR_OK || strstr(fr_last_error(), "fork")) &&
           CHECK_STATUS(read_multiples(computed, FEW, 1.25f), expected) &&
           CHECK_STATUS(read_multiples(pending, FEW, 1.25f), expected) &&
           CHECK_OK(fr_scope_close(s)) && computes_on("cpu", FEW);
}

static void make_arrays(fr_scope s)
{
    computed = scaled(s, counting(s, FEW));
    pending = scaled(s, counting(s, FEW));
    CHECK_OK(read_multiples(computed, FEW, 1.25f));
}

static bool forks_again(void)
{
    return computes_or_names_the_fork() && passes_after_fork(computes_or_names_the_fork);
}

static bool is_told_by_every_part(fr_status status)
{
    return status == FR_ERROR_FORKED && !runs_on("cpu");
}

static bool tours(void)
{
    tour(is_told_by_every_part);
    return true;
}

static bool ignores_the_library(void)
{
    return true;
}

static bool exits_normally(void)
{
    exit(0);
}

HOST(computes_and_forks)
{
    enum { POOLS = 20, WORKERS = 2 };
    only_interpret_if_emulated();
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    make_arrays(s);
    passes_after_fork(forks_again);
    passes_after_fork(tours);
    passes_after_fork(exits_normally);
    for (int pool = 0; pool < POOLS; pool++) {
        fr_array running = scaled(s, counting(s, FEW));
        CHECK_OK(fr_async_eval(&running, 1));
        for (int worker = 0; worker < WORKERS; worker++)
            passes_after_fork(ignores_the_library);
        CHECK_OK(read_multiples(running, FEW, 1.25f));
    }
    CHECK_OK(read_multiples(pending, FEW, 1.25f));
    CHECK_OK(fr_scope_close(s));
}

CASE(a_child_computes_or_is_told_and_twenty_pools_do_no_harm)
{
    if (defeats_sanitizers(threads_after_fork)) return;
    scratch_enter();
    SURVIVES(computes_and_forks, 0, NULL);
}

static bool computes_on_the_default_device(void)
{
    return computes_on(NULL, FEW);
}

HOSTED_CASE(a_child_has_every_device_that_its_parent_left_unused, !IS_SANITIZED)
{
    only_interpret_if_emulated();
    computes_on("cpu", FEW);
    passes_after_fork(computes_on_the_default_device);
}

static fr_status invert(fr_scope s)
{
    fr_array inverse = fr_inv(s, fr_eye(s, 2, 2, 0, FR_FLOAT32));
    return fr_eval(&inverse, 1);
}

static bool leaves_the_library_alone(void)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    return CHECK(invert(s) != FR_OK) &&
           CHECK_THAT(strstr(fr_last_error(), "loading a library"), "%s", fr_last_error()) &&
           CHECK_OK(compute(s, FEW));
}

static void fork_once(void)
{
    hooks.before_load = NULL;
    passes_after_fork(leaves_the_library_alone);
}

HOSTED_CASE(a_child_does_not_use_a_library_that_was_half_loaded, runs_on("cpu") && !IS_SANITIZED)
{
    only_interpret_if_emulated();
    hooks.before_load = fork_once;
    CHECK_OK(invert(fr_scope_open(FR_DEFAULT_STREAM)));
    CHECK(!hooks.before_load);
}

static atomic_bool is_over;
static bool has_lapack;

static bool is_for_want_of_lapack(fr_status status)
{
    return status == FR_ERROR_UNAVAILABLE && !has_lapack;
}

static void *keep_touring(void *unused)
{
    while (!is_over)
        tour(is_for_want_of_lapack);
    return unused;
}

/* Few enough to be quick, but with new streams, plans and blocks all the time. */
static void *keep_the_cpu_busy(void *unused)
{
    for (int round = 0; !is_over; round++)
        computes_on("cpu", round % 16 ? 1 + round % FEW : MANY);
    return unused;
}

/* It needs a library, which another thread may have been loading. */
static bool inverts_or_names_the_fork(fr_scope s)
{
    fr_status status = invert(s);
    return CHECK_THAT(status == FR_OK || is_for_want_of_lapack(status) ||
                          strstr(fr_last_error(), "child of a fork"),
                      "%s", fr_last_error());
}

static bool has_the_cpu(void)
{
    test_lane lane = test_open_lane("cpu");
    return CHECK_OK(compute(lane.scope, FEW)) && CHECK_OK(compute_custom(lane.scope, 2)) &&
           inverts_or_names_the_fork(lane.scope) &&
           CHECK_OK(test_finish(fr_stream_mark(lane.stream)));
}

/* The first forks come while the library is being used for the first time. But a fork that meets
 * OpenBLAS as it loads can stop its threads for good, so that is loaded already, or never. */
HOST(forks_among_busy_threads)
{
    void *(*const activities[])(void *) = {keep_touring, keep_the_cpu_busy};
    pthread_t threads[COUNT(activities)];
    test_random random = {(uint64_t)variant};
    has_lapack = variant % 2;
    if (has_lapack)
        CHECK_OK(invert(test_open_lane("cpu").scope));
    else
        REQUIRE(setenv("FERRULE_BLAS", "none", true) == 0);
    for (int i = 0; i < COUNT(activities); i++)
        REQUIRE(pthread_create(&threads[i], NULL, activities[i], NULL) == 0);
    for (int round = 0; round < by_level(0, 6, 15); round++) {
        usleep((unsigned)test_random_int(&random, 0, 100 << round / 2));
        if (!passes_after_fork(has_the_cpu)) break;
    }
    is_over = true;
    for (int i = 0; i < COUNT(activities); i++)
        pthread_join(threads[i], NULL);
}

CASE(while_other_threads_are_inside_the_library)
{
    if (defeats_sanitizers(threads_after_fork)) return;
    if (test_defeats_emulator(THREADS_AFTER_FORK)) return;
    scratch_enter();
    for (int variant = 0; variant < by_level(0, runs_on("cpu") ? 2 : 1, 8); variant++)
        SURVIVES(forks_among_busy_threads, variant, NULL);
}

static atomic_bool may_register;
static atomic_int registrations;

static void do_nothing(void)
{
}

static void stop_registering(void)
{
    may_register = false;
}

/* As the constructors of a library in C++ do. */
static void register_exit_handlers(void)
{
    while (!is_over)
        if (may_register && atexit(do_nothing) == 0) registrations++;
}

static void *load_zlib(void *unused)
{
    (void)save_as(COMPRESSED_NPZ, counting(test_open_lane("cpu").scope, FEW));
    return unused;
}

static bool keeps_the_cpu(void)
{
    bool has_it = true;
    for (int round = 0; has_it && round < 32; round++)
        has_it = has_the_cpu();
    return has_it;
}

/* glibc leaves its list of exit handlers locked in the child. */
HOST(forks_while_a_library_registers_handlers)
{
    pthread_t thread;
    CHECK_OK(invert(test_open_lane("cpu").scope));
    hooks.before_load = register_exit_handlers;
    REQUIRE(pthread_atfork(NULL, stop_registering, NULL) == 0);
    REQUIRE(pthread_create(&thread, NULL, load_zlib, NULL) == 0);
    for (int round = 0; round < 5; round++) {
        int before = registrations;
        may_register = true;
        while (registrations == before)
            usleep(100);
        if (!passes_after_fork(keeps_the_cpu)) break;
    }
    is_over = true;
    pthread_join(thread, NULL);
}

CASE(while_a_library_registers_exit_handlers)
{
    if (defeats_sanitizers(threads_after_fork) || !applies(runs_on("cpu"))) return;
    if (test_defeats_emulator(THREADS_AFTER_FORK)) return;
    scratch_enter();
    SURVIVES(forks_while_a_library_registers_handlers, 0, NULL);
}

static atomic_int inversions;

/* Small enough that every GPU leaves it to the host's LAPACK. */
static void *keep_inverting(void *unused)
{
    for (; !is_over; inversions++) {
        fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
        fr_array inverse = fr_inv(s, fr_eye(s, 48, 48, 0, FR_FLOAT32));
        CHECK_OK(fr_eval(&inverse, 1));
        CHECK_OK(fr_scope_close(s));
    }
    return unused;
}

static bool inverts_on_the_cpu(void)
{
    return CHECK_OK(invert(test_open_lane("cpu").scope));
}

/* OpenBLAS stops its threads for a fork, and a call that had given them work would wait for ever.
 */
HOST(forks_among_inversions)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, keep_inverting, NULL) == 0);
    for (int round = 0; round < by_level(0, 50, 300); round++) {
        for (int before = inversions; inversions < before + 2;)
            usleep(100);
        if (!passes_after_fork(inverts_on_the_cpu)) break;
    }
    is_over = true;
    pthread_join(thread, NULL);
}

CASE(while_a_stream_is_in_lapack)
{
    if (test_defeats_emulator(THREADS_AFTER_FORK)) return;
    if (applies(!IS_SANITIZED && affords_kernels())) SURVIVES(forks_among_inversions, 0, NULL);
}
