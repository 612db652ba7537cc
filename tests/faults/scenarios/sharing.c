/* Foreign buffers, copies into them, leases, pinned memory and adoption. The host makes its own
 * objects through the library's tables of functions, so the census counts those too. */
#include "backend/cuda/driver.h"
#include "backend/opencl/api.h"
#include "inputs.h"
#include "support/buffers.h"

enum { COUNT = 8, BYTES = 4 * COUNT };

static int32_t values[COUNT] = {0, 1, 2, 3, 4, 5, 6, 7};
static atomic_int taken, deletions;

static fr_buffer *counted(fr_buffer *buffer)
{
    taken++;
    buffer->deleter = test_count_deletion;
    buffer->context = &deletions;
    return buffer;
}

static void check_all_deleted(void)
{
    inject_pause();
    SUCCEEDS(fr_stream_synchronize(FR_DEFAULT_STREAM));
    test_collect_all();
    inject_resume();
    CHECK(deletions == taken);
}

/* Brings in 0 to 7, and takes them out again in each way. */
static void share(fr_device device, fr_scope s, fr_buffer *in)
{
    static const int64_t spaced[] = {8, 1};
    fr_array x = fr_from_buffer(s, counted(in), FR_SHAPE(2, 4), FR_INT32);
    fr_pinned pinned;
    void *memory;
    bool is_pinned = SUCCEEDS(fr_pinned_create(device, 2 * BYTES, &pinned, &memory));
    int32_t plain[2 * COUNT], *out = is_pinned ? memory : plain;
    fr_buffer *rows = BUFFER(.memory = out, .bytes = 2 * BYTES, .strides = {spaced, 2});
    if (SUCCEEDS(test_finish(fr_copy_into(x, counted(rows), NULL, 0))))
        CHECK(out[1] == 1 && out[11] == 7);
    if (is_pinned) CHECK_OK(fr_pinned_release(pinned));
    fr_lease lease;
    if (SUCCEEDS(fr_lease_open(x, LEASE_OPTIONS(.queue = in->queue), &lease)))
        CHECK_OK(fr_lease_release(lease));
    else
        CHECK(lease.id == 0);
}

SCENARIO(host_buffers, ANY, .kinds = ALL_KINDS)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    share(FR_DEFAULT_DEVICE, s, BUFFER(.memory = values, .bytes = BYTES, .ownership = FR_COPIED));
    share(FR_DEFAULT_DEVICE, s, BUFFER(.memory = values, .bytes = BYTES, .ownership = FR_GIVEN));
    CHECK_OK(fr_scope_close(s));
    check_all_deleted();
}

/* These take kernels. */
SCENARIO(rearranged_buffers, ANY, .costly_on = OPENCL)
{
    static const int64_t transposed[] = {1, 2};
    int32_t out[COUNT];
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = fr_from_buffer(s, counted(BUFFER(.memory = values, .bytes = BYTES)),
                                FR_SHAPE(2, 4), FR_INT32);
    fr_buffer *columns = BUFFER(.memory = out, .bytes = BYTES, .strides = {transposed, 2});
    if (SUCCEEDS(test_finish(fr_copy_into(x, counted(columns), NULL, 0))) && outcome_has_values())
        CHECK(out[1] == 4 && out[7] == 7);
    fr_lease lease;
    if (SUCCEEDS(fr_lease_open(x, LEASE_OPTIONS(.is_writable = true), &lease)))
        CHECK_OK(fr_lease_release(lease));
    CHECK_OK(fr_scope_close(s));
    check_all_deleted();
}

static struct {
    void *context, *queue, *memory;
} host;

/* Borrows the default stream's queue and context, which last as long as the process. */
static void borrow_a_queue(void)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_lease lease;
    fr_lease_info info = test_lease(INT32S(s, 0), NULL, &lease);
    host.context = info.context;
    host.queue = info.queue;
    CHECK_OK(fr_lease_release(lease));
    CHECK_OK(fr_scope_close(s));
}

static void make_opencl_objects(void)
{
    borrow_a_queue();
    fr_cl_device device;
    int32_t code;
    fr__cl.GetCommandQueueInfo(host.queue, FR_CL_QUEUE_DEVICE, sizeof device, &device, NULL);
    host.queue = fr__cl.CreateCommandQueue(host.context, device,
                                           FR_CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, &code);
    REQUIRE(code == FR_CL_SUCCESS);
    host.memory = fr__cl.CreateBuffer(host.context, FR_CL_MEM_READ_WRITE, BYTES, NULL, &code);
    CHECK(!code && !fr__cl.EnqueueWriteBuffer(host.queue, host.memory, true, 0, BYTES, values, 0,
                                              NULL, NULL));
}

static void share_with_opencl(fr_ownership ownership)
{
    fr_device device;
    fr_stream stream;
    if (!SUCCEEDS(fr_opencl_adopt(host.queue, &device))) return;
    SUCCEEDS(fr_device_default_stream(device, &stream));
    fr_scope s = fr_scope_open(stream);
    if (ownership == FR_GIVEN) fr__cl.RetainMemObject(host.memory);
    share(device, s,
          BUFFER(.kind = FR_MEMORY_OPENCL, .memory = host.memory, .ownership = ownership,
                 .queue = host.queue));
    CHECK_OK(fr_scope_close(s));
    CHECK_OK(fr_stream_release(stream));
    SUCCEEDS(fr_opencl_detach(device));
    check_all_deleted();
}

SCENARIO(adopted_opencl_queue, OPENCL, .prepare = make_opencl_objects)
{
    share_with_opencl(FR_RETAINED);
}

SCENARIO(given_opencl_buffer, OPENCL, .prepare = make_opencl_objects)
{
    share_with_opencl(FR_GIVEN);
}

static void make_cuda_objects(void)
{
    borrow_a_queue();
    fr_cu_context popped;
    fr_cu_stream stream;
    fr_cu_pointer memory;
    REQUIRE(!fr__cuda.cuCtxPushCurrent_v2(host.context) &&
            !fr__cuda.cuStreamCreate(&stream, FR_CU_STREAM_NON_BLOCKING) &&
            !fr__cuda.cuMemAlloc_v2(&memory, BYTES) &&
            !fr__cuda.cuMemcpyHtoDAsync_v2(memory, values, BYTES, stream) &&
            !fr__cuda.cuStreamSynchronize(stream) && !fr__cuda.cuCtxPopCurrent_v2(&popped));
    host.queue = stream;
    host.memory = (void *)(uintptr_t)memory;
}

SCENARIO(adopted_cuda_stream, CUDA, .prepare = make_cuda_objects, .kinds = ALL_KINDS)
{
    fr_stream stream;
    taken++;
    if (SUCCEEDS(fr_cuda_adopt(FR_DEFAULT_DEVICE, host.queue, test_count_deletion, &deletions,
                               &stream))) {
        fr_scope s = fr_scope_open(stream);
        share(FR_DEFAULT_DEVICE, s,
              BUFFER(.kind = FR_MEMORY_CUDA, .memory = host.memory, .ownership = FR_BORROWED));
        CHECK_OK(fr_scope_close(s));
        SUCCEEDS(fr_cuda_detach(stream));
    }
    check_all_deleted();
}
