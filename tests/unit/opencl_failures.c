/* Every call of the OpenCL driver fails in turn: it is refused, or the device is lost there. A lost
 * device stays so, and only an adopted one can be had afresh, so the sweeps adopt a queue. */
#include "backend/opencl/opencl.h"
#include "opencl_layer.h"
#include "support/arrays.h"
#include "support/events.h"
#include "support/kernels.h"
#include "support/test.h"

#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 2, COLUMNS = 4, COUNT = ROWS * COLUMNS, NVIDIA_ILLEGAL_ACCESS = -9999 };

static const int32_t inputs[COUNT] = {1, 2, 3, 4, 5, 6, 7, 8};

/* The host's own objects, which it uses past the layer. */
static struct {
    fr_cl_context context;
    fr_cl_queue queues[2]; /* The second is out of order, if the driver has such queues. */
    fr_cl_mem buffer;
    fr_kernel kernel;
} host;

static bool has_loader(void)
{
    if (layer_install()) return true;
    test_skip("there is no OpenCL loader; install ocl-icd-libopencl1");
    return false;
}

static bool has_device(void)
{
    size_t count;
    if (!has_loader()) return false;
    if (fr_device_count("opencl", &count) == FR_OK) return true;
    test_skip("there is no OpenCL device; install pocl-opencl-icd");
    return false;
}

/* A GPU, if there is one. */
static fr_cl_device choose_device(void)
{
    static const uint64_t types[] = {FR_CL_DEVICE_TYPE_GPU, FR_CL_DEVICE_TYPE_CPU};
    fr_cl_platform platforms[16];
    fr_cl_device device = NULL;
    uint32_t count = 0;
    layer.driver.GetPlatformIDs(FR_COUNT(platforms), platforms, &count);
    for (size_t type = 0; type < FR_COUNT(types); type++)
        for (uint32_t i = 0; i < count && i < FR_COUNT(platforms) && !device; i++)
            layer.driver.GetDeviceIDs(platforms[i], types[type], 1, &device, NULL);
    return device;
}

static bool set_up_host(void)
{
    if (!has_device()) return false;
    if (host.context) return true;
    const fr_cl_api *cl = &layer.driver;
    fr_cl_device device = choose_device();
    host.context = cl->CreateContext(NULL, 1, &device, NULL, NULL, NULL);
    host.queues[0] = cl->CreateCommandQueue(host.context, device, 0, NULL);
    host.queues[1] = cl->CreateCommandQueue(host.context, device,
                                            FR_CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    if (!host.queues[1]) host.queues[1] = host.queues[0];
    host.buffer =
        cl->CreateBuffer(host.context, FR_CL_MEM_READ_WRITE, 2 * sizeof inputs, NULL, NULL);
    host.kernel = test_kernel_with(
        SOURCE(kernel void triple(global int *x) { x[get_global_id(0)] *= 3; }), NULL,
        &(fr_kernel_options){sizeof(fr_kernel_options), .language = FR_LANGUAGE_OPENCL});
    return CHECK(host.queues[0] && host.buffer);
}

/* ---- The scenario */

/* A bit for each status that something gave. */
typedef unsigned outcomes;
#define OUTCOME(status) (1u << (status))

static outcomes seen;
static char last_failure[512];

static bool note(fr_status status)
{
    if (status != FR_OK) snprintf(last_failure, sizeof last_failure, "%s", fr_last_error());
    seen |= status == FR_OK ? 0 : OUTCOME(status);
    return status == FR_OK;
}

/* A waiter and a callback must be told the same. */
static bool await_both_ways(fr_event event)
{
    fr_port port;
    test_calls calls;
    CHECK_OK(fr_port_open(&port));
    CHECK_OK(test_watch(port, event, &calls));
    CHECK(test_dispatch_until(port, &calls, 1));
    fr_status status = test_finish(event);
    CHECK_OK(fr_port_close(port));
    CHECK(calls.calls == 1 && calls.destructions == 1 && calls.status == status);
    return note(status);
}

static void check_rows(const int32_t *values, int pitch, int factor)
{
    for (int i = 0; i < COUNT; i++)
        CHECK_THAT(values[i / COLUMNS * pitch + i % COLUMNS] == factor * inputs[i],
                   "element %d is wrong, after cl%s failed", i,
                   layer_call_names[layer.first_failed]);
}

static void read_and_check(fr_array x, int factor)
{
    int32_t values[COUNT] = {0};
    if (note(fr_to_host(x, values, sizeof values))) check_rows(values, COLUMNS, factor);
}

static void count_deletion(void *count)
{
    ++*(int *)count;
}

static void copy_to_pinned_rows(fr_device device, fr_array doubled)
{
    static const int64_t strides[] = {2 * (int64_t)COLUMNS, 1};
    fr_pinned pinned;
    void *memory;
    if (!note(fr_pinned_create(device, 2 * sizeof inputs, &pinned, &memory))) return;
    memset(memory, 0, 2 * sizeof inputs);
    fr_buffer rows = {sizeof rows, .memory = memory, 2 * sizeof inputs, .strides = {strides, 2}};
    if (await_both_ways(fr_copy_into(doubled, &rows, NULL, 0))) check_rows(memory, 2 * COLUMNS, 2);
    CHECK_OK(fr_pinned_release(pinned));
}

static void pass_through_hosts_buffer(fr_scope s, fr_array doubled, int pitch, int *deletions)
{
    const int64_t strides[] = {pitch, 1};
    fr_buffer buffer = {
        sizeof buffer,           FR_MEMORY_OPENCL,         host.buffer,
        .strides = {strides, 2}, .ownership = FR_RETAINED, .deleter = count_deletion,
        .context = deletions};
    --*deletions;
    if (!await_both_ways(fr_copy_into(doubled, &buffer, NULL, 0)) || pitch != COLUMNS) return;
    --*deletions;
    read_and_check(fr_from_buffer(s, &buffer, FR_SHAPE(ROWS, COLUMNS), FR_INT32), 2);
}

static void use_second_stream(fr_device device, fr_array x, void *queue)
{
    fr_stream stream;
    if (!note(fr_stream_create(device, &stream))) return;
    fr_scope s = fr_scope_open(stream);
    fr_array tripled = TRY_LAUNCH(host.kernel, FR_INTS(COUNT), FR_INTS(1), ARRAY(x)).at[0];
    fr_lease lease;
    if (note(fr_lease_open(tripled, &(fr_lease_options){sizeof(fr_lease_options), .queue = queue},
                           &lease)))
        CHECK_OK(fr_lease_release(lease));
    await_both_ways(fr_stream_mark(stream));
    read_and_check(tripled, 3);
    fr_scope_close(s);
    fr_stream_release(stream);
}

/* `deletions` falls for each deleter that is handed over, and rises when that runs. */
static void use_device(fr_device device, void *queue, int *deletions)
{
    static const int32_t order[ROWS] = {0, 1};
    fr_stream stream;
    note(fr_device_default_stream(device, &stream));
    fr_scope s = fr_scope_open(stream);
    fr_array x = fr_from_host(s, inputs, sizeof inputs, FR_SHAPE(ROWS, COLUMNS), FR_INT32);
    fr_buffer indices = {sizeof indices,           .memory = (void *)order,   sizeof order,
                         .ownership = FR_BORROWED, .deleter = count_deletion, .context = deletions};
    --*deletions;
    fr_array rows = fr_take(s, x, fr_from_buffer(s, &indices, FR_SHAPE(ROWS), FR_INT32), 0);
    fr_array doubled = fr_add(s, rows, x);
    await_both_ways(fr_submit(&doubled, 1, NULL, 0));
    copy_to_pinned_rows(device, doubled);
    pass_through_hosts_buffer(s, doubled, COLUMNS, deletions);
    pass_through_hosts_buffer(s, doubled, 2 * COLUMNS, deletions);
    use_second_stream(device, x, queue);
    read_and_check(doubled, 2);
    note(fr_stream_synchronize(stream));
    fr_scope_close(s);
    fr_stream_release(stream);
}

/* ---- Sweeps */

typedef struct {
    const char *name;
    layer_mood mood;
    int32_t code;
    outcomes allowed;
} failure;

#define REFUSED OUTCOME(FR_ERROR_NO_MEMORY)
#define LOST OUTCOME(FR_ERROR_DEVICE_LOST)

static const failure failures[] = {
    {"out of host memory once", LAYER_REFUSES_ONCE, FR_CL_OUT_OF_HOST_MEMORY, REFUSED},
    {"out of host memory for good", LAYER_KEEPS_REFUSING, FR_CL_OUT_OF_HOST_MEMORY, REFUSED | LOST},
    {"calls run out of resources", LAYER_LOSES_CALLS, FR_CL_OUT_OF_RESOURCES, LOST},
    {"calls fail to allocate", LAYER_LOSES_CALLS, FR_CL_MEM_OBJECT_ALLOCATION_FAILURE, LOST},
    {"a kernel faults", LAYER_LOSES_WAITS, NVIDIA_ILLEGAL_ACCESS, LOST},
    {"commands fail to allocate", LAYER_LOSES_COMMANDS, FR_CL_MEM_OBJECT_ALLOCATION_FAILURE, LOST},
};

/* False once the scenario has fewer calls than `nth`. */
static bool try_failing(const failure *f, long nth, void *queue)
{
    long references = layer.references;
    int deletions = 0;
    fr_device device;
    seen = 0;
    layer_arm(f->mood, f->code, nth);
    bool is_adopted = fr_opencl_adopt(queue, &device) == FR_OK;
    if (is_adopted) use_device(device, queue, &deletions);
    bool has_fired = layer_disarm();
    const char *call = layer_call_names[layer.first_failed];
    CHECK_THAT(has_fired ? !(seen & ~f->allowed) : is_adopted && !seen,
               "call %ld, cl%s: statuses %#x, the last with: %s", nth, call, seen, last_failure);
    if (is_adopted) {
        bool was_lost = seen & LOST;
        seen = 0;
        use_device(device, queue, &deletions);
        CHECK_THAT(was_lost ? seen == LOST : !(seen & ~(f->allowed & LOST)),
                   "after call %ld, cl%s: statuses %#x, the last with: %s", nth, call, seen,
                   last_failure);
        CHECK_OK(fr_opencl_detach(device));
    }
    CHECK_THAT(layer.references == references && deletions == 0,
               "call %ld, cl%s: %ld references are left, and %d deleters", nth, call,
               layer.references - references, -deletions);
    return has_fired;
}

static bool is_level(const char *name)
{
    const char *level = getenv("FERRULE_TEST_LEVEL");
    return level && strcmp(level, name) == 0;
}

/* At the full level each call fails with either queue and either kind of memory. */
static void sweep(int which)
{
    if (!set_up_host()) return;
    int step = is_level("quick") ? 7 : 1, settings = is_level("full") ? 4 : 1;
    long trials = 0;
    for (int setting = which; setting < which + settings; setting++) {
        layer.hides_host_memory = setting & 1;
        void *queue = host.queues[setting >> 1 & 1];
        for (long nth = 1; try_failing(&failures[which], nth, queue); nth += step)
            trials++;
    }
    printf("%ld calls failed in turn\n", trials);
    CHECK(trials * step > 100);
}

/* ---- Tests. The first needs the devices not to have been listed. */

TEST(a_device_is_listed_and_opened_after_each_refusal)
{
    if (!has_loader()) return;
    fr_device device;
    fr_status status = FR_ERROR_NO_MEMORY;
    long nth = 0;
    while (status == FR_ERROR_NO_MEMORY) {
        layer_arm(LAYER_KEEPS_REFUSING, FR_CL_OUT_OF_HOST_MEMORY, ++nth);
        status = fr_device_open("opencl", &device);
        layer_disarm();
    }
    if (status == FR_ERROR_UNAVAILABLE && !choose_device()) {
        test_skip("there is no OpenCL device; install pocl-opencl-icd");
        return;
    }
    REQUIRE(CHECK_OK(status));
    CHECK(nth > 10);
    CHECK(layer.references == 4); /* A context, its own queue, and the default stream's two. */
    CHECK_OK(fr_device_release(device));
}

TEST(running_out_of_device_memory_loses_nothing)
{
    static const int32_t codes[] = {FR_CL_OUT_OF_RESOURCES, FR_CL_MEM_OBJECT_ALLOCATION_FAILURE};
    if (!set_up_host()) return;
    fr_device device;
    REQUIRE(CHECK_OK(fr_opencl_adopt(host.queues[0], &device)));
    for (size_t i = 0; i < FR_COUNT(codes); i++) {
        fr_pinned pinned;
        void *memory;
        layer_arm(LAYER_REFUSES_ONCE, codes[i], 1);
        CHECK_STATUS(fr_pinned_create(device, 64, &pinned, &memory), FR_ERROR_NO_MEMORY);
        int deletions = 0;
        seen = 0;
        layer_arm(LAYER_REFUSES_ONCE, codes[i], 1);
        use_device(device, host.queues[0], &deletions); /* The pool asks again. */
        CHECK(layer_disarm() && layer.first_failed == CALL_CreateBuffer && !seen);
        CHECK_OK(fr_device_trim(device));
        CHECK(fr_collect() == 0 && deletions == 0);
    }
    CHECK_OK(fr_opencl_detach(device));
}

TEST(a_binary_is_refused_whole)
{
    if (!set_up_host()) return;
    const char *source = "kernel void nothing(void) {}";
    const fr_opencl_context context = {.device = choose_device()};
    fr_cl_program program =
        layer.driver.CreateProgramWithSource(host.context, 1, &source, NULL, NULL);
    REQUIRE(layer.driver.BuildProgram(program, 0, NULL, "", NULL, NULL) == FR_CL_SUCCESS);
    bool has_fired = true;
    for (long nth = 1; has_fired; nth++) {
        fr_text binary = {0};
        layer_arm(LAYER_REFUSES_ONCE, FR_CL_OUT_OF_HOST_MEMORY, nth);
        fr_status status = fr__report(fr__opencl_append_binary(&context, program, &binary));
        has_fired = layer_disarm();
        CHECK(has_fired ? status == FR_ERROR_NO_MEMORY : status == FR_OK && binary.length > 0);
        fr__text_free(&binary);
    }
    layer.driver.ReleaseProgram(program);
}

static void every_entry_point_has_failed(void)
{
    if (!has_device()) return;
    if (is_level("quick")) {
        test_skip("the quick level is a sample");
        return;
    }
    for (layer_call call = 0; call < CALL_COUNT; call++) {
        bool is_the_helpers = call == CALL_GetKernelInfo || call == CALL_GetKernelArgInfo;
        /* Threads shift the order of calls, so a sweep may step over a rare one. */
        if (!layer.has_ever_failed[call] && set_up_host()) {
            layer.only = &call;
            try_failing(&failures[0], 1, host.queues[0]);
            layer.only = NULL;
        }
        CHECK_THAT(layer.has_ever_failed[call] || layer_never_fails(call) || is_the_helpers,
                   "cl%s never failed", layer_call_names[call]);
    }
}

__attribute__((constructor)) static void register_sweeps(void)
{
    for (int i = 0; i < (int)FR_COUNT(failures); i++)
        test_register_case("sweep", failures[i].name, sweep, i);
    test_register("every_entry_point_has_failed", every_entry_point_has_failed);
}
