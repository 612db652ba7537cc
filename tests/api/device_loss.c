/* A native kernel faults, and takes its device with it. Each case has a process of its own. */
#include "support/apart.h"
#include "support/arrays.h"
#include "support/buffers.h"
#include "support/kernels.h"
#include "support/routines.h"
#include "support/test.h"
#include "support/workloads.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MATRIX_BYTES = TEST_ORDER * TEST_ORDER * sizeof(double) };

/* The loop gives waiters the time to reach the driver. */
#define FAULTY(head, fault)                                                               \
    head " { double sum = out[0]; for (int i = 0; i < 2000000; i++) sum = sum * 0.5 + 1;" \
         " out[1] = sum; " fault "; }"
#define STRAY_WRITE "out[(long)1 << 40] = sum"

static const struct {
    const char *name, *cuda, *opencl, *cuda_cause;
} faults[] = {
    {"stray_write", FAULTY("extern \"C\" __global__ void stray(double *out)", STRAY_WRITE),
     FAULTY("kernel void stray(global double *out)", STRAY_WRITE), "CUDA_ERROR_ILLEGAL_ADDRESS"},
    {"trap", FAULTY("extern \"C\" __global__ void trap(double *out)", "__trap()"),
     FAULTY("kernel void trap(global double *out)", "((volatile global double *)8)[0] = sum"),
     "CUDA_ERROR_LAUNCH_FAILED"},
};

static fr_device_info info = {.struct_size = sizeof info};
static const char *cause;
static fr_function doubling;
static fr_port port;
static test_calls of_device;

static bool is_cuda(void)
{
    return strncmp(info.name, "cuda", 4) == 0;
}

static void check_loss(const char *what, fr_status status, const char *message)
{
    CHECK_THAT(status == FR_ERROR_DEVICE_LOST && strstr(message, info.name) &&
                   strstr(message, cause),
               "%s gave %s: %s", what, fr_status_name(status), message);
}

#define CHECK_LOSS(call) check_last_loss(#call, (call))
static void check_last_loss(const char *what, fr_status status)
{
    check_loss(what, status, fr_last_error());
}

static fr_status computed(fr_array y)
{
    return fr_eval(&y, 1);
}

static fr_status evaluate(test_lane lane, fr_array x)
{
    return computed(fr_negative(lane.scope, x));
}

static fr_status read_back(test_lane lane, fr_array x)
{
    (void)lane;
    void *room = malloc(MATRIX_BYTES);
    fr_status status = fr_to_host(x, room, MATRIX_BYTES);
    free(room);
    return status;
}

static fr_status submit(test_lane lane, fr_array x)
{
    fr_array y = fr_negative(lane.scope, x);
    return test_finish(fr_submit(&y, 1, NULL, 0));
}

static fr_status copy_into(test_lane lane, fr_array x)
{
    void *room = malloc(MATRIX_BYTES);
    const fr_buffer *buffer = BUFFER(.memory = room, .bytes = MATRIX_BYTES);
    fr_status status = test_finish(fr_copy_into(fr_negative(lane.scope, x), buffer, NULL, 0));
    free(room);
    return status;
}

static fr_status synchronize(test_lane lane, fr_array x)
{
    fr_array y = fr_negative(lane.scope, x);
    fr_status status = fr_async_eval(&y, 1);
    return status ? status : fr_stream_synchronize(lane.stream);
}

static fr_status mark(test_lane lane, fr_array x)
{
    fr_array y = fr_negative(lane.scope, x);
    fr_status status = fr_async_eval(&y, 1);
    return status ? status : test_finish(fr_stream_mark(lane.stream));
}

static fr_status call(test_lane lane, fr_array x)
{
    fr_array y;
    fr_status status = fr_function_call(lane.scope, doubling, &x, 1, NULL, &y, 1);
    return status ? status : computed(y);
}

static fr_status lease(test_lane lane, fr_array x)
{
    fr_lease leased;
    fr_status status = fr_lease_open(fr_negative(lane.scope, x), NULL, &leased);
    return status ? status : fr_lease_release(leased);
}

static fr_status export(test_lane lane, fr_array x)
{
    struct DLManagedTensorVersioned *tensor;
    fr_status status = fr_to_dlpack(fr_negative(lane.scope, x), NULL, &tensor);
    if (status == FR_OK) ((fr_dlpack_versioned *)tensor)->deleter(tensor);
    return status;
}

static fr_status move_to_cpu(test_lane lane, fr_array x)
{
    (void)lane;
    test_lane cpu = test_open_lane("cpu");
    fr_status status = computed(fr_to_device(cpu.scope, x));
    test_close_lane(cpu);
    return status;
}

static fr_status gather(test_lane lane, fr_array x)
{
    return computed(fr_take(lane.scope, x, fr_argmax(lane.scope, x, FR_AXES(0), false), 0));
}

static fr_status multiply(test_lane lane, fr_array x)
{
    return computed(fr_matmul(lane.scope, x, x));
}

static fr_status transform(test_lane lane, fr_array x)
{
    return computed(fr_rfft(lane.scope, x, TEST_ORDER, 1, FR_FFT_NORM_BACKWARD));
}

static fr_status factorise(test_lane lane, fr_array x)
{
    return computed(fr_det(lane.scope, x));
}

static fr_status upload(test_lane lane, fr_array x)
{
    return computed(fr_add(lane.scope, x, test_workload_input(lane.scope)));
}

/* Each does something with `x`, and waits for that. */
#define WAY(name)   \
    {               \
#name, name \
    }
static const struct {
    const char *name;
    fr_status (*run)(test_lane lane, fr_array x);
} ways[] = {WAY(evaluate), WAY(read_back), WAY(submit),    WAY(copy_into), WAY(synchronize),
            WAY(mark),     WAY(call),      WAY(lease),     WAY(export),    WAY(move_to_cpu),
            WAY(gather),   WAY(multiply),  WAY(transform), WAY(factorise), WAY(upload)};
enum { WAY_COUNT = sizeof ways / sizeof *ways };

static bool begin(const char *test, const char *label, int fault)
{
    if (!CHECK_OK(fr_device_get_info(FR_DEFAULT_DEVICE, &info))) return false;
    if (!info.is_gpu || !info.has_float64) {
        test_skip(info.is_gpu ? "no float64" : "a processor's kernels fault in the host itself");
        return false;
    }
    char name[128];
    (void)snprintf(name, sizeof name, "%s/%s", test, label);
    if (!test_goes_on_apart(name)) return false;
    cause = is_cuda() ? faults[fault].cuda_cause : " failed with ";

    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array in = fr_placeholder(s, FR_SHAPE(TEST_ORDER, TEST_ORDER), FR_FLOAT64);
    fr_array out = fr_add(s, in, in);
    return CHECK_OK(fr_function_create(&in, 1, &out, 1, &doubling)) &&
           CHECK_OK(fr_scope_close(s)) && CHECK_OK(fr_port_open(&port)) &&
           CHECK_OK(fr_port_watch_device(port, FR_DEFAULT_DEVICE, test_note_call, &of_device,
                                         test_note_destruction));
}

static fr_array record_fault(fr_scope s, int fault)
{
    fr_kernel_options options = {sizeof options,
                                 .language = is_cuda() ? FR_LANGUAGE_CUDA : FR_LANGUAGE_OPENCL};
    fr_kernel kernel =
        test_kernel_with(is_cuda() ? faults[fault].cuda : faults[fault].opencl, NULL, &options);
    fr_array y = LAUNCH(kernel, FR_INTS(1), FR_INTS(1), ZEROS(FR_FLOAT64, TEST_ORDER, TEST_ORDER));
    CHECK_OK(fr_kernel_release(kernel));
    return y;
}

/* An OpenCL driver's own notifications may come first. */
static void check_device_watcher(void)
{
    while (!of_device.destructions && test_port_is_readable(port, (int)(1e3 * TEST_PATIENCE)))
        CHECK_OK(fr_port_dispatch(port, NULL));
    check_loss("the device's watcher", of_device.status, of_device.message);
    CHECK_OK(fr_port_close(port));
    CHECK(of_device.destructions == 1 && of_device.calls == of_device.calls_before_destruction);
    CHECK(of_device.calls == 1 || !is_cuda());
}

static void check_later_calls(test_lane lane, fr_array sound)
{
    for (int i = 0; i < WAY_COUNT; i++)
        check_last_loss(ways[i].name, ways[i].run(lane, sound));
    fr_device device;
    fr_stream stream;
    fr_pinned pinned;
    void *memory;
    CHECK_LOSS(fr_device_open(info.name, &device));
    CHECK_LOSS(fr_stream_create(FR_DEFAULT_DEVICE, &stream));
    CHECK_LOSS(fr_stream_synchronize(FR_DEFAULT_STREAM));
    CHECK_LOSS(test_finish(fr_stream_mark(lane.stream)));
    CHECK_LOSS(fr_pinned_create(FR_DEFAULT_DEVICE, 64, &pinned, &memory));
    CHECK_LOSS(fr_device_trim(FR_DEFAULT_DEVICE));
}

/* After everything else has been released. */
static void end(void)
{
    CHECK_OK(fr_function_release(doubling));
    test_lane cpu = test_open_lane("cpu");
    test_routines(cpu.scope);
    test_close_lane(cpu);
    test_collect_all();
    CHECK(test_stats(FR_DEFAULT_DEVICE).live_handles == 0);
}

typedef struct {
    pthread_t thread;
    int way;
    test_lane lane;
    fr_array x;
} waiter;

static atomic_int waiters_started;

static void *wait_in_one_way(void *argument)
{
    const waiter *w = argument;
    waiters_started++;
    check_last_loss(ways[w->way].name, ways[w->way].run(w->lane, w->x));
    return NULL;
}

/* What other libraries hold, and have lent, when the device goes. */
typedef struct {
    fr_lease lease;
    struct DLManagedTensorVersioned *tensor;
    fr_pinned pinned;
    atomic_int deletions;
} loans;

static void open_loans(loans *l, fr_scope s, fr_array x)
{
    void *memory = NULL;
    CHECK_OK(fr_lease_open(x, NULL, &l->lease));
    CHECK_OK(fr_to_dlpack(x, NULL, &l->tensor));
    CHECK_OK(fr_pinned_create(FR_DEFAULT_DEVICE, 64, &l->pinned, &memory));
    const fr_buffer *buffer =
        BUFFER(.memory = memory, .bytes = 64, .ownership = FR_BORROWED, COUNTED(&l->deletions));
    CHECK_OK(fr_array_status(fr_from_buffer(s, buffer, FR_SHAPE(8), FR_FLOAT64)));
}

static void close_loans(loans *l)
{
    CHECK_OK(fr_lease_release(l->lease));
    if (l->tensor) ((fr_dlpack_versioned *)l->tensor)->deleter(l->tensor);
    CHECK_OK(fr_pinned_release(l->pinned));
}

/* The kernel is held back until every waiter has begun. `stalled` is held until after the loss. */
static void everyone_is_told(int fault)
{
    if (!begin(__func__, faults[fault].name, fault)) return;
    test_lane lane = test_open_lane(NULL), stalled = test_open_lane(NULL);
    fr_array sound = test_workload_input(lane.scope), bad = record_fault(lane.scope, fault);
    loans lent = {0};
    open_loans(&lent, lane.scope, sound);
    for (int i = 0; i < WAY_COUNT; i++)
        CHECK_OK(ways[i].run(lane, sound));

    fr_event start = fr_user_event_create(), late = fr_user_event_create();
    fr_array held = fr_negative(stalled.scope, sound);
    fr_event events[] = {fr_submit(&bad, 1, &start, 1), fr_stream_mark(lane.stream),
                         fr_submit(NULL, 0, NULL, 0), fr_submit(&held, 1, &late, 1)};
    enum { FAULT, MARK, JOINED, HELD, EVENT_COUNT };
    CHECK_OK(fr_event_release(events[JOINED]));
    events[JOINED] = fr_submit(NULL, 0, events, 2);
    static test_calls of_events[EVENT_COUNT];
    for (int i = 0; i < EVENT_COUNT; i++)
        CHECK_OK(test_watch(port, events[i], &of_events[i]));

    waiter waiters[WAY_COUNT];
    for (int i = 0; i < WAY_COUNT; i++) {
        waiters[i] = (waiter){.way = i, .lane = test_open_lane(NULL), .x = bad};
        REQUIRE(pthread_create(&waiters[i].thread, NULL, wait_in_one_way, &waiters[i]) == 0);
    }
    while (waiters_started < WAY_COUNT)
        sched_yield();
    CHECK_OK(fr_user_event_complete(start));
    for (int i = 0; i < WAY_COUNT; i++) {
        pthread_join(waiters[i].thread, NULL);
        test_close_lane(waiters[i].lane);
    }

    CHECK_LOSS(computed(held));
    CHECK_LOSS(fr_stream_synchronize(stalled.stream));
    CHECK_OK(fr_user_event_complete(late));
    for (int i = 0; i < EVENT_COUNT; i++) {
        CHECK_LOSS(test_finish(events[i]));
        CHECK(test_dispatch_until(port, &of_events[i], 1));
        check_loss("an event's watcher", of_events[i].status, of_events[i].message);
    }
    check_later_calls(lane, sound);
    check_device_watcher();
    for (int i = 0; i < EVENT_COUNT; i++)
        CHECK(of_events[i].calls == 1 && of_events[i].destructions == 1);

    close_loans(&lent);
    CHECK_OK(fr_event_release(start));
    CHECK_OK(fr_event_release(late));
    test_close_lane(stalled);
    test_close_lane(lane);
    end();
    CHECK(lent.deletions == 1);
}

/* Nobody waits for the faulty kernel, so it is unrelated work that comes upon the loss. */
static void is_first_to_notice(int way)
{
    if (!test_level_is_full() && !test_is_on_mock()) {
        test_skip("it needs FERRULE_TEST_LEVEL=full");
        return;
    }
    if (!begin(__func__, ways[way].name, way % 2)) return;
    test_lane lane = test_open_lane(NULL), other = test_open_lane(NULL);
    fr_array sound = test_workload_input(lane.scope), bad = record_fault(other.scope, way % 2);
    CHECK_OK(ways[way].run(lane, sound));
    CHECK_OK(fr_async_eval(&bad, 1));
    fr_status status = FR_OK;
    for (time_t began = time(NULL); !status && difftime(time(NULL), began) < TEST_PATIENCE;) {
        test_lane round = {lane.stream, fr_scope_open(lane.stream)};
        status = ways[way].run(round, sound);
        CHECK_OK(fr_scope_close(round.scope));
    }
    check_last_loss(ways[way].name, status);
    check_device_watcher();
    test_close_lane(other);
    test_close_lane(lane);
    end();
}

__attribute__((constructor)) static void register_cases(void)
{
    for (int i = 0; i < (int)(sizeof faults / sizeof *faults); i++)
        test_register_case("everyone_is_told", faults[i].name, everyone_is_told, i);
    for (int i = 0; i < WAY_COUNT; i++)
        test_register_case("is_first_to_notice", ways[i].name, is_first_to_notice, i);
}
