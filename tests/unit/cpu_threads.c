/* The CPU back end among threads, forks, faults and a host's floating-point modes. */
#include "backend/cpu/tier.h"
#include "base/fault.h"
#include "base/system.h"
#include "base/thread.h"
#include "base/workers.h"
#include "cpu_kernel.h"
#include "ir_reference.h"
#include "support/start.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 4, LANES = 256, GROUPS = 2048, COUNT = LANES * GROUPS, PATIENCE_SECONDS = 60 };

/* A build would add a thread and allocations at a moment that depends on timing. */
__attribute__((constructor)) static void choose_thread_count(void)
{
    fr__set_tier_policy(FR_TIER_NEVER);
    setenv("FERRULE_THREADS", "4", 1);
}

static int threads_alive(void)
{
    int count = -2; /* For "." and "..". */
    DIR *tasks = opendir("/proc/self/task");
    while (tasks && readdir(tasks))
        count++;
    if (tasks) closedir(tasks);
    return count;
}

/* out[item] = turns * item, by repeated addition. */
static void *counting_kernel(void)
{
    fr_ir_builder b = {0};
    fr_value item = item_index(&b, LANES), zero = fr__ir_integer(&b, FR_INT32, 0);
    fr_value total = fr__ir_variable(&b, zero);
    fr__ir_loop(&b, zero, fr__ir_parameter(&b, FR_INT32), fr__ir_integer(&b, FR_INT32, 1));
    fr__ir_set(&b, total, fr__ir_binary(&b, FR_OP_ADD, fr__ir_get(&b, total), item));
    fr__ir_end(&b);
    store_output(&b, item, fr__ir_get(&b, total));
    fr_ir ir = finish(&b, LANES);
    void *kernel = load_kernel(&ir, level_count() - 1);
    fr__ir_free(&ir);
    return kernel;
}

static fr_error *launch(void *kernel, uint32_t groups, const uint64_t *arguments)
{
    void *queue;
    FR_TRY(fr__cpu_backend.open_queue(fr__cpu_context(0), &queue));
    return fr__cpu_backend.launch(queue, kernel, groups, arguments);
}

static void unload(void *kernel)
{
    fr__cpu_backend.unload(fr__cpu_context(0), kernel);
}

static bool counts_right(void *kernel, uint32_t groups, uint32_t turns)
{
    uint32_t *out = calloc((size_t)groups * LANES, sizeof *out);
    fr_error *error = launch(kernel, groups, ARGUMENTS(turns, POINTER(out)));
    bool is_right = !error;
    for (uint32_t i = 0; i < groups * LANES; i++)
        is_right &= out[i] == i * turns;
    fr__error_release(error);
    free(out);
    return is_right;
}

/* A child has no workers, so it shows when they start. */
static void check_in_child(bool (*check)(void *kernel))
{
    if (test_defeats_emulator(THREADS_AFTER_FORK)) return;
    void *kernel = counting_kernel();
    CHECK(counts_right(kernel, GROUPS, 2));
    pid_t child = fork();
    if (child == 0) {
        alarm(PATIENCE_SECONDS);
        _exit(!check(kernel));
    }
    int status = -1;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
    CHECK(counts_right(kernel, GROUPS, 3));
    unload(kernel);
}

static bool starts_workers_for_long_loops_only(void *kernel)
{
    int before = threads_alive();
    return counts_right(kernel, THREADS, 3) && threads_alive() == before &&
           counts_right(kernel, THREADS, 5000) && threads_alive() == before + THREADS - 1;
}

TEST(workers_start_only_for_large_launches_and_again_after_a_fork)
{
    check_in_child(starts_workers_for_long_loops_only);
}

static bool survives_refused_threads(void *kernel)
{
    int before = threads_alive();
    fr__fault_arm(FR_FAULT_THREAD, 2, true);
    bool is_right = counts_right(kernel, GROUPS, 2) && threads_alive() == before + 1;
    return fr__fault_disarm() && is_right && counts_right(kernel, GROUPS, 2) &&
           threads_alive() == before + THREADS - 1;
}

TEST(a_refused_thread_only_means_fewer_threads)
{
    check_in_child(survives_refused_threads);
}

static bool survives_workers_without_memory(void *kernel)
{
    /* The one allocation that succeeds starts a worker, which then gets no registers. */
    fr__fault_arm(FR_FAULT_HOST_MEMORY, 2, true);
    bool is_right = counts_right(kernel, GROUPS, 2);
    return fr__fault_disarm() && is_right;
}

TEST(workers_without_memory_leave_the_work_to_the_caller)
{
    check_in_child(survives_workers_without_memory);
}

static void launch_short_of_memory(void *kernel)
{
    uint32_t out[LANES];
    fr__fault_arm(FR_FAULT_HOST_MEMORY, 1, true);
    fr_error *error = launch(kernel, 1, ARGUMENTS(1, POINTER(out)));
    CHECK(fr__fault_disarm() && error && error->status == FR_ERROR_NO_MEMORY);
    fr__error_release(error);
    CHECK(counts_right(kernel, 1, 1));
    fr__fault_arm(FR_FAULT_HOST_MEMORY, 1, true);
    CHECK(counts_right(kernel, 2, 1));
    CHECK(!fr__fault_disarm());
}

TEST(only_a_threads_first_launch_allocates)
{
    void *kernel = counting_kernel();
    fr_thread thread;
    if (succeeds(fr__thread_start("test", launch_short_of_memory, kernel, &thread)))
        fr__thread_join(thread);
    unload(kernel);
}

TEST(loading_survives_each_failed_allocation)
{
    fr_ir_builder b = {0};
    fr_value lane = fr__ir_id(&b, FR_OP_LOCAL_ID);
    store_output(&b, lane, lane);
    fr_ir ir = finish(&b, LANES);
    bool has_failed = true;
    for (uint64_t nth = 1; has_failed; nth++) {
        void *kernel;
        fr__fault_arm(FR_FAULT_HOST_MEMORY, nth, false);
        fr_error *error = fr__cpu_backend.load(fr__cpu_context(0), &ir, NULL, &kernel);
        has_failed = fr__fault_disarm();
        CHECK(has_failed ? error && error->status == FR_ERROR_NO_MEMORY : !error && nth > 1);
        if (!error) unload(kernel);
        fr__error_release(error);
    }
    fr__ir_free(&ir);
}

static atomic_int wrong_launches;

static void launch_repeatedly(void *kernel)
{
    for (uint32_t i = 0; i < 40; i++)
        wrong_launches += !counts_right(kernel, 1 + i * 7, i % 5 * 10);
}

TEST(threads_launch_one_kernel_at_once)
{
    void *kernel = counting_kernel();
    fr_thread threads[3];
    for (size_t i = 0; i < FR_COUNT(threads); i++)
        REQUIRE(succeeds(fr__thread_start("test", launch_repeatedly, kernel, &threads[i])));
    for (size_t i = 0; i < FR_COUNT(threads); i++)
        fr__thread_join(threads[i]);
    CHECK(wrong_launches == 0);
    unload(kernel);
}

static atomic_int stalled;
static atomic_bool may_go_on;

static void stall(fr_parallel_job *job)
{
    int64_t begin, end;
    while (fr__job_claim(job, &begin, &end)) {
        stalled++;
        while (!may_go_on)
            usleep(1000);
    }
}

static void own_stalling_job(void *job)
{
    fr__job_run(job, THREADS);
}

TEST(a_launch_finishes_while_another_job_holds_every_worker)
{
    fr_parallel_job job = {.help = stall, .count = THREADS};
    fr_thread owner;
    REQUIRE(succeeds(fr__thread_start("test", own_stalling_job, &job, &owner)));
    for (double until = fr__now() + PATIENCE_SECONDS; stalled < THREADS && fr__now() < until;)
        usleep(1000);
    CHECK(stalled == THREADS);
    void *kernel = counting_kernel();
    CHECK(counts_right(kernel, 1, 1) && counts_right(kernel, GROUPS, 2));
    unload(kernel);
    may_go_on = true;
    fr__thread_join(owner);
}

enum { BINS = 7 };

/* Combines in[item] into out[item % BINS], for items below COUNT - 5. */
static void combine_into_bins(fr_op combine, fr_dtype type, const void *in, void *out)
{
    fr_ir_builder b = {0};
    fr_value item = item_index(&b, LANES), x = load_input(&b, type, item);
    fr_address at =
        address_in(fr__ir_buffer(&b, type, true), fr__ir_with(&b, FR_OP_REM, item, BINS));
    at.predicate = fr__ir_with(&b, FR_OP_LT, item, COUNT - 5);
    fr__ir_atomic(&b, combine, at, x);
    fr_ir ir = finish(&b, LANES);
    run_kernel(&ir, level_count() - 1, GROUPS, ARGUMENTS(POINTER(in), POINTER(out)));
    fr__ir_free(&ir);
}

static void check_bins(fr_op combine, fr_dtype type)
{
    static uint64_t in[COUNT];
    uint64_t out[BINS] = {0}, wanted[BINS] = {0}, state = 1;
    for (size_t i = 0; i < COUNT; i++) {
        int64_t random = combine ? (int64_t)next_random(&state) : (int64_t)(i % BINS) + 1;
        uint64_t x = is_float_type(type) ? fr__float_bits(type, (double)random)
                                         : fr__integer_bits(type, random);
        set_element(in, type, i, x);
        if (i < COUNT - 5)
            wanted[i % BINS] =
                combine ? reference_arithmetic(combine, type, wanted[i % BINS], x, 0) : x;
    }
    combine_into_bins(combine, type, in, out);
    for (size_t bin = 0; bin < BINS; bin++)
        CHECK_THAT(get_element(out, type, bin) == wanted[bin], "%s of %s, bin %zu",
                   fr__ops[combine].name, fr__dtypes[type].name, bin);
}

TEST(atomics_lose_nothing_and_add_in_order)
{
    for (size_t i = 0; i < FR_COUNT(ir_types); i++)
        if (fr__dtypes[ir_types[i]].size >= 4) check_bins(FR_OP_ADD, ir_types[i]);
    check_bins(FR_OP_MAX, FR_INT32);
    check_bins(FR_OP_NONE, FR_INT32);
}

TEST(groups_may_store_equal_values_to_one_place)
{
    int32_t out[LANES] = {0};
    fr_ir_builder b = {0};
    fr_value lane = fr__ir_id(&b, FR_OP_LOCAL_ID);
    store_output(&b, lane, lane);
    fr_ir ir = finish(&b, LANES);
    run_kernel(&ir, 0, 8 * GROUPS, ARGUMENTS(POINTER(out)));
    fr__ir_free(&ir);
    for (int i = 0; i < LANES; i++)
        REQUIRE(out[i] == i);
}

static void flush_subnormals(void)
{
#if defined(__x86_64__)
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);
#elif defined(__aarch64__)
    uint64_t control;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    __asm__ volatile("msr fpcr, %0" : : "r"(control | 1 << 24));
#endif
}

TEST(the_hosts_floating_point_modes_neither_matter_nor_change)
{
    static float x[LANES] = {1, 0x1p-126f, 0x1p-140f, 1, 0}, y[LANES] = {3, 4, 1, 0, 0}, out[LANES];
    fr_ir_builder b = {0};
    fr_value item = item_index(&b, LANES), dividend = load_input(&b, FR_FLOAT32, item);
    store_output(&b, item,
                 fr__ir_binary(&b, FR_OP_DIV, dividend, load_input(&b, FR_FLOAT32, item)));
    fr_ir ir = finish(&b, LANES);
    void *kernel = load_kernel(&ir, level_count() - 1);
    fr__ir_free(&ir);
    for (int is_odd = 0; is_odd < 2; is_odd++) {
        fenv_t before = {0}, after = {0};
        memset(out, 0, sizeof out);
        feclearexcept(FE_ALL_EXCEPT);
        if (is_odd) {
            fesetround(FE_DOWNWARD);
            feenableexcept(FE_DIVBYZERO | FE_INVALID);
            flush_subnormals();
        }
        fegetenv(&before);
        fr_error *error = launch(kernel, 1, ARGUMENTS(POINTER(x), POINTER(y), POINTER(out)));
        fegetenv(&after);
        fesetenv(FE_DFL_ENV);
        succeeds(error);
        CHECK(memcmp(&before, &after, sizeof before) == 0);
        CHECK(out[0] == 0x1.555556p-2f && out[1] == 0x1p-128f && out[2] == 0x1p-140f);
        CHECK(isinf(out[3]) && isnan(out[4]));
    }
    unload(kernel);
}

TEST(the_device_reports_its_threads_and_moves_bytes)
{
    const fr_backend *cpu = &fr__cpu_backend;
    void *context, *queue;
    fr_capabilities can;
    fr_memory memory;
    char text[9] = {0};
    REQUIRE(succeeds(cpu->open(0, &context, &can)) && succeeds(cpu->open_queue(context, &queue)));
    CHECK(can.compute_units == THREADS && can.max_group_size == 1024 && !can.subgroup_size);
    REQUIRE(succeeds(cpu->allocate(context, 8, &memory)));
    succeeds(cpu->write(queue, memory, 2, "abcdef", 6));
    succeeds(cpu->zero(queue, memory, 4));
    succeeds(cpu->read(queue, memory, 3, text, 5));
    CHECK(memory % 16 == 0 && memcmp(text, "\0cdef", 5) == 0);
    cpu->free(context, memory);
}
