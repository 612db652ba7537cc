#include "host.h"

#include <string.h>
#include <unistd.h>

static cl_device_id first_device(cl_device_type type)
{
    enum { MOST = 16 };
    cl_platform_id platforms[MOST];
    cl_uint count = 0;
    cl_device_id device = NULL;
    clGetPlatformIDs(MOST, platforms, &count);
    for (cl_uint i = 0; i < count && i < MOST && !device; i++)
        clGetDeviceIDs(platforms[i], type, 1, &device, NULL);
    return device;
}

cl_uint host_references(cl_mem buffer)
{
    cl_uint count = 0;
    clGetMemObjectInfo(buffer, CL_MEM_REFERENCE_COUNT, sizeof count, &count, NULL);
    return count;
}

static host_counts counts_of(const host *h)
{
    host_counts c = {.buffer = host_references(h->buffer)};
    clGetContextInfo(h->context, CL_CONTEXT_REFERENCE_COUNT, sizeof c.context, &c.context, NULL);
    clGetCommandQueueInfo(h->queue, CL_QUEUE_REFERENCE_COUNT, sizeof c.queue, &c.queue, NULL);
    return c;
}

host_counts host_settled_counts(const host *h)
{
    clFinish(h->queue);
    usleep(30000);
    return counts_of(h);
}

/* PoCL keeps the queue that last used a buffer, so the host's own has used it before any count. */
host host_open(cl_command_queue_properties properties)
{
    static const int32_t values[HOST_COUNT] = {0, 1, 2, 3, 4, 5, 6, 7};
    host h = {.device = first_device(CL_DEVICE_TYPE_GPU)};
    if (!h.device) h.device = first_device(CL_DEVICE_TYPE_ALL);
    h.context = clCreateContext(NULL, 1, &h.device, NULL, NULL, NULL);
    h.queue = clCreateCommandQueue(h.context, h.device, properties, NULL);
    h.buffer = clCreateBuffer(h.context, CL_MEM_READ_WRITE, sizeof values, NULL, NULL);
    CHECK(!clEnqueueWriteBuffer(h.queue, h.buffer, true, 0, sizeof values, values, 0, NULL, NULL));
    h.before = host_settled_counts(&h);
    return h;
}

void host_release(const host *h)
{
    CHECK(clReleaseMemObject(h->buffer) == CL_SUCCESS);
    CHECK(clReleaseCommandQueue(h->queue) == CL_SUCCESS);
    CHECK(clReleaseContext(h->context) == CL_SUCCESS);
}

void host_close(const host *h, const char *file, int line)
{
    host_counts now = counts_of(h), was = h->before;
    test_check(memcmp(&now, &was, sizeof now) == 0, file, line,
               "the context, queue and buffer have %u, %u and %u references, not %u, %u and %u",
               now.context, now.queue, now.buffer, was.context, was.queue, was.buffer);
    host_release(h);
}

fr_scope host_adopt(const host *h, fr_device *device)
{
    CHECK_OK(fr_opencl_adopt(h->queue, device));
    return test_scope_on(*device);
}

fr_array host_import(fr_scope scope, cl_mem buffer, fr_ownership ownership)
{
    return fr_from_buffer(scope, BUFFER(CL_MEMORY(buffer, ownership)), FR_SHAPE(HOST_COUNT),
                          FR_INT32);
}

bool host_reads(cl_command_queue queue, cl_mem buffer, size_t offset, int32_t first)
{
    int32_t values[HOST_COUNT];
    bool is_right =
        !clEnqueueReadBuffer(queue, buffer, true, offset, sizeof values, values, 0, NULL, NULL);
    for (int i = 0; i < HOST_COUNT; i++)
        is_right = is_right && values[i] == first + i;
    return is_right;
}
