/* The host's cl_mems, on an adopted device. */
#include "host.h"
#include "support/tensors.h"

#include <string.h>

static host h;
static fr_device device;
static fr_scope s;
static atomic_int deletions;

static void begin(cl_command_queue_properties properties)
{
    h = host_open(properties);
    s = host_adopt(&h, &device);
    deletions = 0;
}

static void detach(void)
{
    CHECK_OK(fr_scope_close(s));
    CHECK_OK(fr_opencl_detach(device));
}

static fr_array plus(fr_array x, int64_t addend)
{
    return fr_add(s, x, fr_int(s, addend));
}

TEST(each_ownership_holds_the_references_that_it_says)
{
    static const cl_uint held[] = {[FR_RETAINED] = 1, [FR_GIVEN] = 1};
    for (fr_ownership o = FR_COPIED; o <= FR_GIVEN; o++) {
        begin(0);
        if (o == FR_GIVEN) clRetainMemObject(h.buffer);
        fr_array x = fr_from_buffer(s, BUFFER(CL_MEMORY(h.buffer, o), COUNTED(&deletions)),
                                    FR_SHAPE(HOST_COUNT), FR_INT32);
        CHECK(host_references(h.buffer) == h.before.buffer + held[o]);
        CHECK(deletions == (o == FR_COPIED));
        CHECK(test_stats(device).bytes_in_use == (o == FR_COPIED ? 32 : 0));
        HOLDS(plus(x, 1), 1, 2, 3, 4, 5, 6, 7, 8);
        HOLDS(x, 0, 1, 2, 3, 4, 5, 6, 7);
        fr_array_release(x);
        CHECK(fr_collect() == 0 && deletions == 1);
        CHECK(host_references(h.buffer) == h.before.buffer);
        fr_scope_close(s);
        fr_device_release(device);
        CHECK(fr_collect() == 0);
        HOST_CLOSE(&h);
    }
}

TEST(reading_an_import_leaves_no_queue_behind)
{
    begin(0);
    int32_t values[HOST_COUNT];
    CHECK_OK(fr_to_host(host_import(s, h.buffer, FR_RETAINED), values, sizeof values));
    CHECK(values[7] == 7);
    detach();
    HOST_CLOSE(&h);
}

TEST(one_collection_is_enough_once_the_host_has_waited_for_a_lease)
{
    for (int i = 0; i < 4; i++) {
        begin(i % 2 ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0);
        fr_lease lease;
        fr_lease_info info = test_lease(plus(host_import(s, h.buffer, FR_RETAINED), 3),
                                        LEASE_OPTIONS(.queue = h.queue), &lease);
        CHECK(info.queue == h.queue && info.context == h.context);
        CHECK(host_reads(h.queue, info.memory, info.offset, 3));
        fr_lease_release(lease);
        fr_scope_close(s);
        fr_device_release(device);
        CHECK(fr_collect() == 0);
        HOST_CLOSE(&h);
    }
}

TEST(an_import_that_is_never_used_is_given_back_at_once)
{
    begin(0);
    for (int i = 0; i < 100; i++)
        CHECK_OK(fr_array_status(host_import(s, h.buffer, FR_RETAINED)));
    fr_scope_close(s);
    fr_device_release(device);
    CHECK(fr_collect() == 0);
    HOST_CLOSE(&h);
}

/* The queue stops until the returned event is set, and then fills the buffer with `value`. */
static cl_event fill_later(cl_command_queue queue, cl_mem buffer, int32_t value)
{
    cl_event gate = clCreateUserEvent(h.context, NULL);
    CHECK(!clEnqueueFillBuffer(queue, buffer, &value, 4, 0, 4 * HOST_COUNT, 1, &gate, NULL));
    return gate;
}

static void open_gate(cl_event gate)
{
    CHECK(!clSetUserEventStatus(gate, CL_COMPLETE) && !clReleaseEvent(gate));
}

/* It compiles and allocates first, which a driver need not do while a queue is stopped. */
static void rehearse(void)
{
    fr_array x = plus(host_import(s, h.buffer, FR_BORROWED), 1);
    CHECK_OK(fr_eval(&x, 1));
    fr_array_release(x);
}

TEST(the_hosts_pending_work_comes_first)
{
    for (int choices = 0; choices < 4; choices++) {
        begin(choices & 1 ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0);
        rehearse();
        cl_command_queue other = clCreateCommandQueue(h.context, h.device, 0, NULL);
        cl_event gate = fill_later(choices & 2 ? other : h.queue, h.buffer, 5);
        fr_buffer *b =
            BUFFER(CL_MEMORY(h.buffer, FR_RETAINED), .queue = choices & 2 ? other : NULL);
        fr_array y = plus(fr_from_buffer(s, b, FR_SHAPE(HOST_COUNT), FR_INT32), 1);
        fr_event done = fr_submit(&y, 1, NULL, 0);
        CHECK_STATUS(fr_event_wait(done, 0.03), FR_ERROR_TIMEOUT);
        open_gate(gate);
        CHECK_OK(test_finish(done));
        HOLDS(y, 6, 6, 6, 6, 6, 6, 6, 6);
        clReleaseCommandQueue(other);
        host_settled_counts(&h);
        detach();
        HOST_CLOSE(&h);
    }
}

TEST(collecting_does_not_wait_for_the_hosts_queue)
{
    begin(0);
    rehearse();
    fr_lease leases[2];
    fr_array x = host_import(s, h.buffer, FR_RETAINED), y = plus(x, 1);
    test_lease(x, NULL, &leases[0]);
    test_lease(y, NULL, &leases[1]);
    rehearse();
    cl_mem scratch = clCreateBuffer(h.context, CL_MEM_READ_WRITE, 4 * HOST_COUNT, NULL, NULL);
    cl_event gate = fill_later(h.queue, scratch, 0);
    fr_array z = plus(x, 1);
    CHECK_OK(fr_async_eval(&z, 1));
    CHECK(!fr_lease_release(leases[0]) && !fr_lease_release(leases[1]));
    CHECK(!fr_array_release(x) && !fr_array_release(y));
    CHECK(fr_collect() > 0);
    open_gate(gate);
    clReleaseMemObject(scratch);
    host_settled_counts(&h);
    detach();
    HOST_CLOSE(&h);
}

TEST(exported_memory_stays_as_it_is_for_the_hosts_queued_work)
{
    for (int is_dlpack = 0; is_dlpack < 2; is_dlpack++) {
        begin(0);
        fr_array x = host_import(s, h.buffer, FR_BORROWED), y = plus(x, 10);
        fr_lease lease = {0};
        fr_dlpack_versioned *tensor = is_dlpack ? test_export(y, NULL) : NULL;
        cl_mem memory = tensor ? tensor->tensor.data : test_lease(y, NULL, &lease).memory;
        rehearse();
        rehearse();
        cl_command_queue other = clCreateCommandQueue(h.context, h.device, 0, NULL);
        cl_event gate = clCreateUserEvent(h.context, NULL);
        int32_t seen[HOST_COUNT] = {0};
        CHECK(!clEnqueueReadBuffer(other, memory, false, 0, sizeof seen, seen, 1, &gate, NULL));
        if (tensor) test_delete(tensor);
        if (!tensor) fr_lease_release(lease);
        fr_array_release(y);
        fr_array next = plus(x, 20);
        fr_event done = fr_submit(&next, 1, NULL, 0);
        fr_event_wait(done, 1); /* A driver may hold up one queue for another. */
        open_gate(gate);
        CHECK(!clFinish(other) && !clReleaseCommandQueue(other) && seen[0] == 10 && seen[7] == 17);
        CHECK(test_lease(next, NULL, &lease).memory != memory);
        CHECK(!fr_lease_release(lease) && !test_finish(done));
        host_settled_counts(&h);
        detach();
        HOST_CLOSE(&h);
    }
}

TEST(dlpack_names_the_adopted_device_and_keeps_it)
{
    begin(0);
    fr_dlpack_device named;
    CHECK_OK(fr_dlpack_get_device(device, &named));
    fr_dlpack_versioned *tensor = test_export(plus(host_import(s, h.buffer, FR_RETAINED), 2), NULL);
    REQUIRE(tensor && tensor->tensor.device.id == named.id);
    CHECK(host_reads(h.queue, tensor->tensor.data, tensor->tensor.byte_offset, 2));
    fr_scope_close(s);
    CHECK_STATUS(fr_opencl_detach(device), FR_ERROR_BUSY);
    s = fr_scope_open(FR_DEFAULT_STREAM);
    HOLDS(fr_from_dlpack(s, (void *)tensor, NULL), 2, 3, 4, 5, 6, 7, 8, 9);
    fr_scope_close(s);
    CHECK(fr_collect() == 0);
    HOST_CLOSE(&h);
}

TEST(buffers_with_flags_and_parents_are_read_and_written)
{
    begin(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    static _Alignas(64) int32_t values[2048];
    for (int i = 0; i < 2048; i++)
        values[i] = i;
    cl_mem parent = clCreateBuffer(h.context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
    cl_mem buffers[] = {
        clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){4096, 32},
                          NULL),
        clCreateBuffer(h.context, CL_MEM_USE_HOST_PTR, 32, values + 1, NULL),
        clCreateBuffer(h.context, CL_MEM_COPY_HOST_PTR | CL_MEM_HOST_NO_ACCESS, 32, values + 2,
                       NULL),
        clCreateBuffer(h.context, CL_MEM_COPY_HOST_PTR | CL_MEM_READ_ONLY, 32, values + 3, NULL),
    };
    static const int32_t firsts[] = {1024, 1, 2, 3};
    for (int i = 0; i < 4; i++) {
        int32_t got[HOST_COUNT], first = firsts[i];
        fr_array x = host_import(s, buffers[i], FR_RETAINED);
        CHECK(!fr_to_host(x, got, sizeof got) && !memcmp(got, values + first, sizeof got));
        CHECK_OK(test_finish(fr_copy_into(x, BUFFER(.memory = got, .bytes = 32), NULL, 0)));
        CHECK(memcmp(got, values + first, sizeof got) == 0);
        CHECK(!fr_to_host(plus(x, 1), got, sizeof got) && got[0] == first + 1 &&
              got[7] == first + 8);
        fr_buffer *b = BUFFER(CL_MEMORY(buffers[i], FR_BORROWED));
        REFUSES(ARGUMENT, "has 32", from_buffer, b, FR_SHAPE(9), FR_INT32);
    }
    fr_buffer *b = BUFFER(CL_MEMORY(buffers[1], FR_BORROWED), .must_share = true);
    REFUSES(UNSUPPORTED, "aligned", from_buffer, b, FR_SHAPE(8), FR_INT32);

    b = BUFFER(CL_MEMORY(parent, FR_RETAINED), .offset = 8192 - 28, .strides = FR_INTS(5, 1));
    fr_array square = fr_reshape(s, fr_arange(s, -4, 0, 1, FR_INT32), FR_SHAPE(2, 2));
    CHECK_OK(test_finish(fr_copy_into(square, b, NULL, 0)));
    b = BUFFER(CL_MEMORY(parent, FR_GIVEN), .offset = 8192 - 32);
    HOLDS(fr_from_buffer(s, b, FR_SHAPE(8), FR_INT32), 2040, -4, -3, 2043, 2044, 2045, -2, -1);
    for (int i = 0; i < 4; i++)
        clReleaseMemObject(buffers[i]);
    detach();
    HOST_CLOSE(&h);
}

#define REFUSED(words, ...)                                                                      \
    REFUSES(ARGUMENT, words, from_buffer, BUFFER(COUNTED(&deletions), __VA_ARGS__), FR_SHAPE(8), \
            FR_INT32)

TEST(what_is_no_buffer_of_this_context_is_refused)
{
    begin(0);
    host other = host_open(0);
    int32_t plain[64] = {0};
    clRetainMemObject(other.buffer);
    REFUSED("another context", CL_MEMORY(other.buffer, FR_GIVEN));
    REFUSED("another context", CL_MEMORY(h.buffer, FR_RETAINED), .queue = other.queue);
    REFUSED("has 32", CL_MEMORY(h.buffer, FR_RETAINED), .bytes = 64);
    REFUSED("has 32", CL_MEMORY(h.buffer, FR_RETAINED), .offset = 4);
    REFUSED("not the cl_mem", CL_MEMORY(plain, FR_GIVEN));
    REFUSED("not the cl_mem", CL_MEMORY(h.queue, FR_GIVEN));
    REFUSED("not a cl_command_queue", CL_MEMORY(h.buffer, FR_RETAINED), .queue = plain);
    REFUSED("not a cl_command_queue", CL_MEMORY(h.buffer, FR_RETAINED), .queue = h.buffer);
    REFUSED("WRITE_ONLY",
            CL_MEMORY(clCreateBuffer(h.context, CL_MEM_WRITE_ONLY, 32, NULL, NULL), FR_GIVEN));
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, .image_width = 8, .image_height = 8};
    cl_mem image = clCreateImage(h.context, CL_MEM_READ_ONLY, &(cl_image_format){CL_RGBA, CL_FLOAT},
                                 &shape, NULL, NULL);
    REFUSED("not the cl_mem", CL_MEMORY(image, FR_GIVEN));
    CHECK(deletions == 10);

    void *no_queues[] = {NULL, plain, h.buffer, h.context};
    for (int i = 0; i < 4; i++) {
        fr_device refused;
        CHECK_STATUS(fr_opencl_adopt(no_queues[i], &refused), FR_ERROR_ARGUMENT);
    }
    CHECK_STATUS(fr_opencl_detach(FR_DEFAULT_DEVICE), FR_ERROR_ARGUMENT);
    detach();
    CHECK_STATUS(fr_opencl_detach(device), FR_ERROR_STALE_HANDLE);
    HOST_CLOSE(&other);
    HOST_CLOSE(&h);
}
