/* A host that uses CUDA's driver itself: it captures graphs, resets the context, takes all of the
 * memory, and calls from threads that are not as libraries expect. */
#include "support/apart.h"
#include "support/arrays.h"
#include "support/buffers.h"
#include "support/kernels.h"
#include "support/routines.h"
#include "support/test.h"
#include "support/workloads.h"

#include <dlfcn.h>
#include <fenv.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCKING = 0, NON_BLOCKING = 1, CAPTURE_GLOBALLY = 0 };

#define DRIVER_CALLS(X)                          \
    X(cuDevicePrimaryCtxRetain, void **, int)    \
    X(cuDevicePrimaryCtxReset_v2, int)           \
    X(cuCtxPushCurrent_v2, void *)               \
    X(cuStreamCreate, void **, unsigned)         \
    X(cuStreamSynchronize, void *)               \
    X(cuStreamBeginCapture_v2, void *, unsigned) \
    X(cuStreamEndCapture, void *, void **)       \
    X(cuGraphDestroy, void *)                    \
    X(cuMemAlloc_v2, void **, size_t)            \
    X(cuMemFree_v2, void *)

#define SLOT(name, ...) unsigned (*name)(__VA_ARGS__);
static struct {
    DRIVER_CALLS(SLOT)
} driver;

static int ordinal;

/* Every test has a process of its own, in which it is the first to use each library. */
static bool begin(const char *test)
{
    fr_device_info info = {.struct_size = sizeof info};
    if (!CHECK_OK(fr_device_get_info(FR_DEFAULT_DEVICE, &info))) return false;
    if (strncmp(info.name, "cuda:", 5) != 0) {
        test_skip("it needs a CUDA device");
        return false;
    }
    if (!test_goes_on_apart(test)) return false;
    ordinal = (int)strtol(info.name + 5, NULL, 10);
    void *library = dlopen("libcuda.so.1", RTLD_NOW), *context = NULL;
    if (!CHECK(library)) return false;
#define BIND(name, ...) *(void **)&driver.name = dlsym(library, #name);
    DRIVER_CALLS(BIND)
    return CHECK(driver.cuDevicePrimaryCtxRetain(&context, ordinal) == 0) &&
           CHECK(driver.cuCtxPushCurrent_v2(context) == 0);
}

static void check_workloads(fr_scope s)
{
    for (const test_workload *w = test_workloads; w < test_workloads + TEST_WORKLOAD_COUNT; w++)
        test_check_workload(w, w->record(s, test_workload_input(s)));
}

static void *begin_capture(unsigned flags)
{
    void *stream = NULL;
    CHECK(driver.cuStreamCreate(&stream, flags) == 0);
    CHECK(driver.cuStreamBeginCapture_v2(stream, CAPTURE_GLOBALLY) == 0);
    return stream;
}

static void end_capture(void *stream, const char *after)
{
    void *graph = NULL;
    unsigned result = driver.cuStreamEndCapture(stream, &graph);
    if (CHECK_THAT(result == 0, "the capture gave %u after the %s", result, after))
        driver.cuGraphDestroy(graph);
}

/* There are enough rounds for a replay. */
static void work_beside_captures(unsigned flags)
{
    void *captured = begin_capture(flags);
    test_lane lane = test_open_lane(NULL);
    end_capture(captured, "new stream");
    for (int i = 0; i < 8 * TEST_WORKLOAD_COUNT; i++) {
        const test_workload *w = &test_workloads[i % TEST_WORKLOAD_COUNT];
        captured = begin_capture(flags);
        fr_array y = w->record(lane.scope, test_workload_input(lane.scope));
        CHECK_OK(test_finish(fr_submit(&y, 1, NULL, 0)));
        test_check_workload(w, y);
        end_capture(captured, w->name);
    }
    captured = begin_capture(flags);
    test_close_lane(lane);
    CHECK_OK(fr_device_trim(FR_DEFAULT_DEVICE));
    end_capture(captured, "trimming");
}

TEST(work_goes_on_beside_a_capture)
{
    if (begin(__func__)) work_beside_captures(NON_BLOCKING);
}

/* Then any use of the legacy stream would ruin it. */
TEST(work_goes_on_beside_a_blocking_streams_capture)
{
    if (begin(__func__)) work_beside_captures(BLOCKING);
}

static fr_status import(fr_scope s, void *memory, void *stream)
{
    const fr_buffer *buffer = BUFFER(.kind = FR_MEMORY_CUDA, .memory = memory, .queue = stream);
    return fr_array_status(fr_from_buffer(s, buffer, FR_SHAPE(8), FR_FLOAT64));
}

TEST(a_stream_that_is_being_captured_is_refused)
{
    if (!begin(__func__)) return;
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = test_workload_input(s);
    void *memory = NULL;
    REQUIRE(driver.cuMemAlloc_v2(&memory, 64) == 0);

    void *captured = begin_capture(NON_BLOCKING);
    fr_lease lease;
    FAILS_WITH(import(s, memory, captured), BUSY, "captured");
    end_capture(captured, "import");
    captured = begin_capture(NON_BLOCKING);
    FAILS_WITH(fr_lease_open(fr_negative(s, x), LEASE_OPTIONS(.queue = captured), &lease), BUSY,
               "captured");
    end_capture(captured, "lease");
    captured = begin_capture(NON_BLOCKING);
    CHECK_OK(import(s, memory, NULL));
    end_capture(captured, "import through another stream");
    CHECK_OK(import(s, memory, captured));

    captured = begin_capture(BLOCKING);
    FAILS_WITH(import(s, memory, NULL), BUSY, "legacy stream", "captured");
    end_capture(captured, "import through the legacy stream");
    CHECK_OK(import(s, memory, NULL));
    CHECK_OK(fr_scope_close(s));
}

/* Used again, the context has its old handle, and may give the host Ferrule's old addresses. */
static void reset_context(bool is_used_again)
{
    test_lane lane = test_open_lane(NULL);
    check_workloads(lane.scope);
    fr_array x = test_workload_input(lane.scope), y = test_workloads[0].record(lane.scope, x);
    CHECK_OK(test_finish(fr_stream_mark(lane.stream)));
    CHECK_OK(fr_stream_synchronize(lane.stream));
    fr_pinned pinned;
    void *context, *stream = NULL, *memory = NULL;
    CHECK_OK(fr_pinned_create(FR_DEFAULT_DEVICE, 64, &pinned, &memory));

    REQUIRE(driver.cuDevicePrimaryCtxReset_v2(ordinal) == 0);
    if (is_used_again) {
        CHECK(driver.cuDevicePrimaryCtxRetain(&context, ordinal) == 0);
        CHECK(driver.cuStreamCreate(&stream, NON_BLOCKING) == 0);
        CHECK(driver.cuMemAlloc_v2(&memory, 1 << 20) == 0);
    }
    ENDS_IN(y, DEVICE_LOST, "the host has reset");
    ENDS_IN(fr_matmul(lane.scope, x, x), DEVICE_LOST, "the host has reset");
    CHECK_OK(fr_pinned_release(pinned));
    test_close_lane(lane);
    test_collect_all();
    if (is_used_again)
        CHECK(driver.cuStreamSynchronize(stream) == 0 && driver.cuMemFree_v2(memory) == 0);
    test_lane cpu = test_open_lane("cpu");
    test_routines(cpu.scope);
    test_close_lane(cpu);
}

TEST(a_reset_loses_the_device)
{
    if (begin(__func__)) reset_context(false);
}

TEST(a_context_that_is_revived_is_left_to_the_host)
{
    if (begin(__func__)) reset_context(true);
}

static bool may_fill_device(void)
{
    if (test_level_is_full() || test_is_on_mock()) return true;
    test_skip("it fills the device, and needs FERRULE_TEST_LEVEL=full");
    return false;
}

/* As a library with an allocator of its own may. The process's end gives it back. */
static void take_all_memory(void)
{
    void *memory;
    for (size_t bytes = (size_t)1 << 30; bytes >= 4096; bytes /= 4)
        while (driver.cuMemAlloc_v2(&memory, bytes) == 0) {
        }
}

static void evaluate_and_drop(fr_ints shape)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array all[8];
    for (int i = 0; i < 8; i++)
        all[i] = fr_full(s, shape, fr_int(s, i), FR_FLOAT64);
    CHECK_OK(fr_eval(all, 8));
    CHECK_OK(fr_scope_close(s));
}

/* Results find their memory in the cache, so it is the driver and the libraries that run out. */
TEST(the_cache_gives_way_to_kernels_and_libraries)
{
    if (!may_fill_device() || !begin(__func__)) return;
    void *set_aside[TEST_WORKLOAD_COUNT];
    for (int i = 0; i < TEST_WORKLOAD_COUNT; i++)
        REQUIRE(driver.cuMemAlloc_v2(&set_aside[i], (size_t)900 << 20) == 0);
    for (int i = 0; i < TEST_WORKLOAD_COUNT; i++) {
        const test_workload *w = &test_workloads[i];
        CHECK(driver.cuMemFree_v2(set_aside[i]) == 0);
        fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
        fr_array y = w->record(s, test_workload_input(s));
        evaluate_and_drop(FR_SHAPE(TEST_ORDER));
        evaluate_and_drop(FR_SHAPE(TEST_ORDER, TEST_ORDER));
        evaluate_and_drop(FR_SHAPE(8 << 20));
        take_all_memory();
        test_check_workload(w, y);
        CHECK_OK(fr_scope_close(s));
    }
}

TEST(a_new_stream_is_made_on_a_full_device)
{
    if (!may_fill_device() || !begin(__func__)) return;
    evaluate_and_drop(FR_SHAPE(8 << 20));
    take_all_memory();
    test_lane lane = test_open_lane(NULL);
    test_check_workload(&test_workloads[0],
                        test_workloads[0].record(lane.scope, test_workload_input(lane.scope)));
    test_close_lane(lane);
}

/* The second round is launched by this thread itself, since nothing needs compiling. */
static void *compute_with_odd_modes(void *unused)
{
    (void)unused;
    test_lane lane = test_open_lane(NULL), second = test_open_lane(NULL);
    for (int i = 0; i < 2 * TEST_WORKLOAD_COUNT; i++) {
        const test_workload *w = &test_workloads[i % TEST_WORKLOAD_COUNT];
        fr_scope s = i < TEST_WORKLOAD_COUNT ? lane.scope : second.scope;
        fr_array y = w->record(s, test_workload_input(s));
        fesetround(FE_UPWARD);
        feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
        fr_status status = fr_eval(&y, 1);
        CHECK(fegetround() == FE_UPWARD);
        fesetenv(FE_DFL_ENV);
        CHECK_OK(status);
        test_check_workload(w, y);
    }
    test_close_lane(second);
    test_close_lane(lane);
    return NULL;
}

TEST(a_thread_may_have_a_small_stack_and_odd_floating_point_modes)
{
    if (!begin(__func__)) return;
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 << 10);
    REQUIRE(pthread_create(&thread, &attributes, compute_with_odd_modes, NULL) == 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}

static atomic_int workloads_done;

/* New lengths keep cuFFT planning, and NVRTC compiling. */
static void *compute_for_ever(void *workload)
{
    const test_workload *w = workload;
    test_lane lane = test_open_lane(NULL);
    fr_array x = test_workload_input(lane.scope);
    for (int64_t round = 0;; round++) {
        fr_scope s = fr_scope_open(lane.stream);
        fr_array both[] = {w->record(s, x),
                           fr_rfft(s, x, 3 + round % 100, 1, FR_FFT_NORM_BACKWARD)};
        (void)fr_eval(both, 2);
        (void)fr_scope_close(s);
        if (round == 1) workloads_done++;
    }
    return NULL;
}

TEST(the_process_exits_while_threads_are_in_the_libraries)
{
    if (!begin(__func__)) return;
    REQUIRE(setenv("FERRULE_CACHE_MAX_MB", "0", 1) == 0);
    for (int i = 0; i < TEST_WORKLOAD_COUNT; i++) {
        pthread_t thread;
        REQUIRE(pthread_create(&thread, NULL, compute_for_ever, (void *)&test_workloads[i]) == 0);
        pthread_detach(thread);
    }
    while (workloads_done < TEST_WORKLOAD_COUNT)
        sched_yield();
}
