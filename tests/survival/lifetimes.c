/* Handles that outlive their threads and each other, and work that is still running. */
#include "host.h"
#include "support/kernels.h"
#include "support/tensors.h"
#include "work.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const char *const orders[] = {"dsa", "das", "sda", "sad", "ads", "asd"};

typedef struct {
    fr_device device;
    fr_stream stream;
    fr_array array, witness;
    fr_event go;
} pending_work;

static fr_scope keeper;

/* The event makes sure that the work is still pending. */
static pending_work start_work(void)
{
    pending_work work = {.go = fr_user_event_create()};
    CHECK_OK(fr_device_open(getenv("FERRULE_DEVICE"), &work.device));
    CHECK_OK(fr_stream_create(work.device, &work.stream));
    fr_scope s = fr_scope_open(work.stream);
    work.array = fr_array_dup(keeper, scaled(s, counting(s, FEW)));
    CHECK_OK(fr_event_release(fr_submit(&work.array, 1, &work.go, 1)));
    work.witness = fr_array_dup(keeper, scaled(s, work.array));
    CHECK_OK(fr_scope_close(s));
    return work;
}

static void release_in_order(pending_work work, const char *order)
{
    for (; *order; order++)
        CHECK_OK(*order == 'd'   ? fr_device_release(work.device)
                 : *order == 's' ? fr_stream_release(work.stream)
                                 : fr_array_release(work.array));
}

static pending_work left_for_exit[2][COUNT(orders)];

static void release_at_exit(void)
{
    for (int i = 0; i < COUNT(orders); i++) {
        release_in_order(left_for_exit[0][i], orders[i]);
        release_in_order(left_for_exit[1][i], orders[i]);
    }
}

/* A handler that is registered early runs after the library's and the driver's. */
HOSTED_CASE(a_device_a_stream_and_an_array_go_in_any_order_and_at_exit, 2)
{
    if (variant == 0) REQUIRE(atexit(release_at_exit) == 0);
    keeper = fr_scope_open(FR_DEFAULT_STREAM);
    for (int i = 0; i < COUNT(orders); i++) {
        pending_work work = start_work();
        release_in_order(work, orders[i]);
        CHECK_OK(fr_user_event_complete(work.go));
        CHECK_OK(read_multiples(work.witness, FEW, 1.5625f));
    }
    for (int i = 0; i < COUNT(orders); i++) {
        left_for_exit[0][i] = start_work();
        left_for_exit[1][i] = start_work();
        CHECK_OK(fr_user_event_complete(left_for_exit[1][i].go));
    }
    if (variant == 1) REQUIRE(atexit(release_at_exit) == 0);
}

static uint64_t bytes_in_use(const char *name)
{
    fr_device device;
    CHECK_OK(fr_device_open(name, &device));
    uint64_t bytes = test_stats(device).bytes_in_use;
    CHECK_OK(fr_device_release(device));
    return bytes;
}

/* The default is chosen at its first use, so that is when it can differ from an array's device. */
HOSTED_CASE(an_array_goes_back_to_its_own_device_whatever_the_default, runs_on("cpu") ? 0 : 2)
{
    const char *names[] = {"cpu", runs_on("cuda") ? "cuda" : "opencl"};
    const char *own = names[variant], *other = names[!variant];
    test_lane lane = test_open_lane(own);
    fr_array x = counting(lane.scope, FEW);
    REQUIRE(setenv("FERRULE_DEVICE", other, true) == 0);
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array y = counting(s, 2 * FEW);
    x = fr_array_dup(s, x);
    test_close_lane(lane);
    CHECK(bytes_in_use(own) == FEW * sizeof(float));
    CHECK_OK(fr_array_release(x));
    CHECK(bytes_in_use(own) == 0 && bytes_in_use(other) == 2 * (FEW * sizeof(float)));
    CHECK_OK(read_multiples(y, 2 * FEW, 1));
    CHECK_OK(fr_scope_close(s));
}

static fr_array orphans[3];

static void make_orphans(void)
{
    keeper = fr_scope_open(FR_DEFAULT_STREAM);
    test_lane lane = test_open_lane(NULL);
    for (int i = 0; i < COUNT(orphans); i++)
        orphans[i] = fr_array_dup(keeper, scaled(lane.scope, counting(lane.scope, FEW)));
    CHECK_OK(fr_eval(&orphans[0], 1));
    CHECK_OK(fr_async_eval(&orphans[1], 1));
    test_close_lane(lane);
}

HOSTED_CASE(arrays_and_a_device_outlive_the_thread_that_made_them, 1)
{
    run_on_stack(8 << 20, make_orphans);
    for (int i = 0; i < COUNT(orphans); i++)
        CHECK_OK(read_multiples(orphans[i], FEW, 1.25f));
    CHECK_OK(fr_scope_close(keeper));
}

/* 3 to the power of `steps`, by one item, which leaves the rest of the device free. */
static fr_array slow_power(fr_scope s, int64_t steps)
{
    static const char source[] = "kernel void power(global uint *x, uint base, long steps) {"
                                 "    uint product = x[0];"
                                 "    for (long i = 0; i < steps; i++) product *= base;"
                                 "    x[0] = product;"
                                 "}";
    /* What cannot fail late is exported without a wait. */
    const fr_kernel_options options = {sizeof options, .unchecked = true};
    static fr_kernel kernel;
    if (!kernel.id) kernel = test_kernel_with(source, NULL, &options);
    fr_array one = fr_from_host(s, &(uint32_t){1}, 4, FR_SHAPE(1), FR_UINT32);
    return LAUNCH(kernel, FR_INTS(1), FR_ANY_GROUP, ARRAY(one), INTEGER(3), INTEGER(steps));
}

static uint32_t power_of_three(int64_t steps)
{
    uint32_t product = 1;
    for (uint32_t base = 3; steps; steps /= 2, base *= base)
        if (steps % 2) product *= base;
    return product;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static struct {
    int64_t steps;
    atomic_bool has_started;
    double seconds;
} long_job;

static void *run_long_job(void *unused)
{
    test_lane lane = test_open_lane(NULL);
    fr_array power = slow_power(lane.scope, long_job.steps);
    double start = now();
    CHECK_OK(fr_async_eval(&power, 1));
    long_job.has_started = true;
    CHECK(test_read_one(power) == power_of_three(long_job.steps));
    long_job.seconds = now() - start;
    test_close_lane(lane);
    return unused;
}

/* A busy machine can delay the short job too, so the long one grows until that no longer counts. */
CASE(a_short_job_ends_long_before_another_threads_long_one)
{
    if (!applies(affords_kernels())) return;
    fr_device_info info = {.struct_size = sizeof info};
    REQUIRE(CHECK_OK(fr_device_get_info(FR_DEFAULT_DEVICE, &info)) && computes_on(NULL, FEW));
    if (!runs_on("cpu") && info.compute_units < 2) {
        test_skip("the device runs one item at a time");
        return;
    }
    double least_seconds = 1e-3 * by_level(100, 100, 2000), short_seconds = 0;
    for (long_job.steps = 1; long_job.seconds < 8; long_job.steps *= 2) {
        pthread_t thread;
        unsigned head_start = (unsigned)(1e5 * long_job.seconds);
        long_job.has_started = false;
        REQUIRE(pthread_create(&thread, NULL, run_long_job, NULL) == 0);
        while (!long_job.has_started)
            usleep(100);
        usleep(head_start); /* So that it is running, and not just queued. */
        double start = now();
        computes_on(NULL, FEW);
        short_seconds = now() - start;
        pthread_join(thread, NULL);
        if (long_job.steps == 1) long_job.seconds = 0; /* That was the compiler. */
        if (long_job.seconds > least_seconds && short_seconds < long_job.seconds / 4) return;
    }
    CHECK_THAT(false, "the short job took %g s, and the long %g", short_seconds, long_job.seconds);
}

/* Each argument of these fits a register, as a pointer does. */
static void call_cuda(const char *name, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW), *symbol = driver ? dlsym(driver, name) : NULL;
    int (*function)(uintptr_t, uintptr_t, uintptr_t, uintptr_t);
    memcpy(&function, &symbol, sizeof function);
    CHECK_THAT(function && function(a, b, c, d) == 0, "%s failed", name);
}

static uint32_t read_on_another_cuda_stream(fr_array x)
{
    enum { NON_BLOCKING = 1 };
    uintptr_t context = 0, stream = 0;
    fr_dlpack_device device = {0};
    uint32_t value = 0;
    CHECK_OK(fr_dlpack_get_device(FR_DEFAULT_DEVICE, &device));
    call_cuda("cuDevicePrimaryCtxRetain", (uintptr_t)&context, (uintptr_t)device.id, 0, 0);
    call_cuda("cuCtxPushCurrent_v2", context, 0, 0, 0);
    call_cuda("cuStreamCreate", (uintptr_t)&stream, NON_BLOCKING, 0, 0);
    fr_dlpack_versioned *out = test_export(x, TEST_OPTIONS(.stream = (int64_t)stream));
    if (!out) return 0;
    call_cuda("cuMemcpyDtoHAsync_v2", (uintptr_t)&value,
              (uintptr_t)out->tensor.data + out->tensor.byte_offset, sizeof value, stream);
    call_cuda("cuStreamSynchronize", stream, 0, 0, 0);
    test_delete(out);
    call_cuda("cuCtxPopCurrent_v2", (uintptr_t)&context, 0, 0, 0);
    return value;
}

static uint32_t read_on_the_host(fr_array x)
{
    fr_dlpack_versioned *out = test_export(x, TEST_OPTIONS(.device = {FR_DLPACK_CPU, 0}));
    uint32_t value = out ? *(uint32_t *)((char *)out->tensor.data + out->tensor.byte_offset) : 0;
    test_delete(out);
    return value;
}

CASE(an_export_of_what_is_still_being_computed_has_the_finished_values)
{
    if (!applies(affords_kernels())) return;
    int64_t steps = runs_on("cuda") ? 100000001 : 1000001;
    uint32_t (*read)(fr_array x) = runs_on("cuda") ? read_on_another_cuda_stream : read_on_the_host;
    for (int round = 0; round < 2; round++) {
        fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
        fr_array x = slow_power(s, steps + round);
        CHECK_OK(fr_async_eval(&x, 1));
        CHECK(read(x) == power_of_three(steps + round));
        CHECK_OK(fr_scope_close(s));
    }
}
