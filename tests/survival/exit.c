/* The host ends, in every way, while other threads are inside the library. */
#include "backend/cpu/tier.h"
#include "host.h"
#include "support/scratch.h"
#include "work.h"

#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef enum { BY_EXIT, BY_RETURN, BY_QUICK_EXIT, BY_ANOTHER_THREAD, ENDING_COUNT } ending;

/* How many milliseconds a process lingers. */
enum { BRIEFLY = 100, FOR_A_COMPILATION = 1000 };

static atomic_int rounds_begun;
static atomic_bool is_ending, is_lingering;

static fr_status compute_many(fr_scope s, int round)
{
    fr_array unread = scaled(s, counting(s, FEW));
    TRY(test_finish(fr_submit(&unread, 1, NULL, 0)));
    return compute(s, round % 2 && runs_on("cpu") ? MANY : FEW);
}

/* A new kernel each time, for Ferrule's threads and for the helper process in turn. */
static fr_status compile(fr_scope s, int round)
{
    if (round % 2) return compute_custom(s, getpid() % 1000 + round);
    fr_array x = counting(s, FEW);
    for (unsigned bits = (unsigned)(getpid() + round); bits; bits /= 2)
        x = bits % 2 ? fr_sin(s, x) : scaled(s, x);
    return fr_eval(&x, 1);
}

static fr_status save_and_load(fr_scope s, int round)
{
    TRY(save_as(round % FORMAT_COUNT, counting(s, FEW)));
    return read_multiples(load_as(s, round % FORMAT_COUNT), FEW, 1);
}

static fr_status factorise(fr_scope s, int round)
{
    fr_array inverse = fr_inv(s, fr_eye(s, 200 + round % 2, 200 + round % 2, 0, FR_FLOAT32));
    return fr_eval(&inverse, 1);
}

typedef fr_status activity(fr_scope s, int round);

/* Once exit has begun, a call may be refused. */
static void *repeat_for_ever(void *argument)
{
    activity *act = *(activity **)argument;
    test_lane lane = {0};
    for (int round = 0;; round++) {
        rounds_begun++;
        if (round == 1) fr_stream_create(FR_DEFAULT_DEVICE, &lane.stream);
        lane.scope = fr_scope_open(lane.stream);
        fr_status status = act(lane.scope, round);
        if (!is_ending) CHECK_OK(status);
        fr_scope_close(lane.scope);
    }
    return NULL;
}

static void *exit_now(void *unused)
{
    (void)unused;
    exit(0);
}

static ssize_t write_slowly(void *microseconds, const char *bytes, size_t count)
{
    (void)bytes;
    is_lingering = true;
    usleep(*(unsigned *)microseconds);
    return (ssize_t)count;
}

/* Exit flushes files after every handler and destructor. A slow one gives other threads the time to
 * stumble over what those have torn down. */
static void linger_at_exit(unsigned milliseconds)
{
    static unsigned microseconds;
    microseconds = 1000 * milliseconds;
    FILE *file = fopencookie(&microseconds, "w", (cookie_io_functions_t){.write = write_slowly});
    CHECK(file && fputc('.', file) != EOF);
}

static void end(ending how, unsigned lingering_milliseconds)
{
    pthread_t thread;
    linger_at_exit(lingering_milliseconds);
    is_ending = true;
    if (how == BY_RETURN) return;
    host_is_done();
    if (how == BY_EXIT) exit(0);
    if (how == BY_QUICK_EXIT) quick_exit(0);
    if (CHECK(pthread_create(&thread, NULL, exit_now, NULL) == 0)) pthread_join(thread, NULL);
}

/* Only the main thread's exit begins with a handler of the library's. Another thread's may run
 * those of a driver that is starting, or compiling for the first time. */
static bool spares_a_new_driver(ending how)
{
    return how != BY_ANOTHER_THREAD || runs_on("cpu");
}

static void start_repeating(activity **act)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, repeat_for_ever, (void *)act) == 0);
    pthread_detach(thread);
}

/* The moment is after some rounds, and then up to 30 ms. In the first, the device is opening. */
static void end_during(activity **act, int threads, int variant)
{
    test_random random = {(uint64_t)variant};
    for (int i = 0; i < threads; i++)
        start_repeating(act);
    int64_t rounds = test_random_int(&random, 1, 3 * (int64_t)threads);
    ending how = (ending)(variant % ENDING_COUNT);
    if (!spares_a_new_driver(how)) rounds += 3 * (int64_t)threads;
    while (rounds_begun < rounds)
        usleep(200);
    usleep((unsigned)test_random_int(&random, 0, 1 << test_random_int(&random, 8, 15)));
    end(how, BRIEFLY);
}

static int repetitions(int on_cpu, int elsewhere)
{
    int many = runs_on("cpu") ? on_cpu : elsewhere;
    return by_level(many < ENDING_COUNT ? many : ENDING_COUNT, many, 6 * many);
}

HOSTED_CASE(while_threads_compute, repetitions(8, 4))
{
    static activity *act = compute_many;
    end_during(&act, 2, variant);
}

HOST(ends_while_compiling)
{
    static activity *act = compile;
    fr__set_tier_policy(FR_TIER_ALWAYS);
    end_during(&act, 1, variant);
}

static fr_status compile_once_handlers_have_run(fr_scope s, int round)
{
    while (!is_lingering)
        usleep(200);
    return compile(s, 2 * round);
}

HOST(ends_before_a_first_compilation)
{
    static activity *act = compile_once_handlers_have_run;
    fr__set_tier_policy(FR_TIER_ALWAYS);
    start_repeating(&act);
    end((ending)variant, BRIEFLY);
}

CASE(while_a_thread_compiles_and_no_file_is_left)
{
    if (!applies(affords_kernels())) return;
    char temporary[300], cache[300];
    const char *folder = scratch_enter();
    REQUIRE(mkdir("tmp", 0700) == 0);
    (void)snprintf(temporary, sizeof temporary, "TMPDIR=%s/tmp", folder);
    (void)snprintf(cache, sizeof cache, "FERRULE_CACHE_DIR=%s/cache", folder);
    for (int variant = 0; variant < repetitions(4, 1); variant++) {
        if (!spares_a_new_driver((ending)(variant % ENDING_COUNT))) continue;
        SURVIVES(ends_while_compiling, variant, temporary, cache);
        if (runs_on("cpu")) CHECK_THAT(scratch_count("tmp") == 0, "variant %d", variant);
    }
    if (!runs_on("cpu")) return;
    SURVIVES(ends_before_a_first_compilation, BY_ANOTHER_THREAD, temporary, cache);
    CHECK(scratch_count("tmp") == 0);
}

HOST(ends_just_after_a_first_launch)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = fr_cumulative_sum(s, fr_sin(s, counting(s, FEW)), 0, false);
    x = fr_sum(s, fr_flip(s, x, FR_ALL_AXES), FR_ALL_AXES, false);
    uint64_t launched = test_stats(FR_DEFAULT_DEVICE).kernels_launched;
    CHECK_OK(fr_async_eval(&x, 1));
    while (test_stats(FR_DEFAULT_DEVICE).kernels_launched == launched)
        usleep(200);
    end((ending)variant, FOR_A_COMPILATION);
}

/* PoCL makes a kernel's machine code after the launch has returned, on a thread of its own. */
CASE(while_a_driver_finishes_compiling)
{
    if (!applies(!runs_on("cpu"))) return;
    char cache[300];
    (void)snprintf(cache, sizeof cache, "POCL_CACHE_DIR=%s/pocl", scratch_enter());
    SURVIVES(ends_just_after_a_first_launch, BY_EXIT, cache);
}

static int is_named(struct dl_phdr_info *object, size_t size, void *name)
{
    (void)size;
    return strstr(object->dlpi_name, name) != NULL;
}

/* The loader lists a library before it has finished loading it. */
static void end_while_loading(char *library, activity **act, ending how)
{
    start_repeating(act);
    while (rounds_begun < 2 && !dl_iterate_phdr(is_named, library))
        usleep(50);
    end(how, FOR_A_COMPILATION);
}

HOSTED_CASE(while_a_driver_or_its_compiler_loads, runs_on("cpu") ? 0 : 2)
{
    static char *const cuda[] = {"libcuda.so", "libnvrtc.so"};
    static char *const opencl[] = {"libOpenCL.so", "libpocl.so"};
    static activity *act = compute_many;
    end_while_loading((runs_on("cuda") ? cuda : opencl)[variant], &act, BY_EXIT);
}

HOSTED_CASE(by_another_thread_while_openblas_loads, runs_on("cpu") ? by_level(1, 1, 6) : 0)
{
    static activity *act = factorise;
    end_while_loading("openblas", &act, BY_ANOTHER_THREAD);
}

static fr_status multiply(fr_scope s, int round)
{
    fr_array x = fr_eye(s, 8, 8, round % 2, FR_COMPLEX64);
    TRY(fr_eval(&x, 1));
    x = fr_matmul(s, x, x);
    return fr_eval(&x, 1);
}

HOST(ends_while_multiplying)
{
    static activity *act = multiply;
    start_repeating(&act);
    while (rounds_begun < 10)
        usleep(200);
    end(BY_EXIT, BRIEFLY);
}

/* CLBlast frees its cache of programs at exit, and takes PoCL many seconds to fill it. */
CASE(while_a_thread_multiplies_in_a_vendors_library)
{
    if (applies(by_level(false, false, true)))
        SURVIVES(ends_while_multiplying, 0, "FERRULE_CLBLAST=1");
}

HOST(ends_while_saving)
{
    static activity *act = save_and_load;
    end_during(&act, 2, variant);
}

CASE(while_threads_save_and_load_and_every_file_is_whole)
{
    scratch_enter();
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    for (int format = 0; format < FORMAT_COUNT; format++)
        CHECK_OK(save_as(format, counting(s, FEW)));
    for (int variant = 0; variant < repetitions(4, 1); variant++) {
        SURVIVES(ends_while_saving, variant, NULL);
        for (int format = 0; format < FORMAT_COUNT; format++)
            CHECK_OK(read_multiples(load_as(s, format), FEW, 1));
    }
    CHECK_OK(fr_scope_close(s));
}

HOSTED_CASE(while_threads_factorise, affords_kernels() ? repetitions(4, 1) : 0)
{
    static activity *act = factorise;
    end_during(&act, 2, variant);
}

static void *finish_the_work(void *pending)
{
    CHECK_OK(read_multiples(*(fr_array *)pending, MANY, 1.25f));
    computes_on("cpu", MANY);
    host_is_done();
    return NULL;
}

/* A process lasts as long as any of its threads, and the library's take no signal. */
HOST(ends_its_main_thread)
{
    static fr_array pending;
    fr_scope s = test_open_lane("cpu").scope;
    fr_array slow = test_slow_sum(s, 1000);
    CHECK(test_read_one(slow) == 1000 * TEST_SLOW_COLUMNS);
    pending = scaled(s, counting(s, MANY));
    CHECK_OK(fr_async_eval(&pending, 1));
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, finish_the_work, &pending) == 0);
    pthread_detach(thread);
    pthread_exit(NULL);
}

CASE(the_cpus_threads_do_not_outlast_the_hosts)
{
    if (!applies(runs_on("cpu")) || defeats_sanitizers("the end of the main thread")) return;
    SURVIVES(ends_its_main_thread, 0, "FERRULE_THREADS=4");
}
