/* A plain OpenCL program hands its queue and a buffer to Ferrule, runs its own kernel on the
 * result, detaches, and goes on using its objects. It checks every value and reference count. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <ferrule/ferrule.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 8 };

#define EXPECT(condition) expect(condition, #condition, __LINE__)

static void expect(bool holds, const char *condition, int line)
{
    if (holds) return;
    fprintf(stderr, "line %d: expected %s. %s\n", line, condition, fr_last_error());
    exit(1);
}

static const char *source = "kernel void twice(global float *x, ulong first)"
                            "{ x[first + get_global_id(0)] *= 2; }";

static cl_context context;
static cl_command_queue queue;
static cl_kernel twice;

/* The first GPU, or else the first device. */
static cl_device_id choose_device(void)
{
    cl_platform_id platforms[16];
    cl_uint count = 0;
    cl_device_id device = NULL;
    clGetPlatformIDs(16, platforms, &count);
    for (cl_uint i = 0; i < count && i < 16 && !device; i++)
        clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_GPU, 1, &device, NULL);
    for (cl_uint i = 0; i < count && i < 16 && !device; i++)
        clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    return device;
}

static void double_and_check(cl_mem buffer, cl_ulong offset, float expected)
{
    float values[COUNT] = {0};
    cl_ulong first = offset / sizeof(float);
    clSetKernelArg(twice, 0, sizeof buffer, &buffer);
    clSetKernelArg(twice, 1, sizeof first, &first);
    clEnqueueNDRangeKernel(queue, twice, 1, NULL, &(size_t){COUNT}, NULL, 0, NULL, NULL);
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, offset, sizeof values, values, 0, NULL, NULL);
    for (int i = 0; i < COUNT; i++)
        EXPECT(values[i] == expected);
}

static void use_ferrule(cl_mem ones)
{
    fr_device device;
    fr_stream stream;
    EXPECT(fr_opencl_adopt(queue, &device) == FR_OK);
    EXPECT(fr_device_default_stream(device, &stream) == FR_OK);
    fr_scope s = fr_scope_open(stream);
    fr_buffer buffer = {sizeof buffer, FR_MEMORY_OPENCL, ones, .ownership = FR_RETAINED};
    fr_array x = fr_from_buffer(s, &buffer, FR_SHAPE(COUNT), FR_FLOAT32);

    fr_lease lease;
    fr_lease_options options = {sizeof options, .is_writable = true, .queue = queue};
    fr_lease_info sum = {.struct_size = sizeof sum};
    EXPECT(fr_lease_open(fr_add(s, x, fr_float(s, 2)), &options, &lease) == FR_OK);
    EXPECT(fr_lease_get_info(lease, &sum) == FR_OK);
    double_and_check(sum.memory, sum.offset, 6);

    fr_lease_release(lease);
    fr_scope_close(s);
    fr_stream_release(stream);
    EXPECT(fr_opencl_detach(device) == FR_OK);
}

static void count_references(cl_mem buffer, cl_uint counts[3])
{
    clGetContextInfo(context, CL_CONTEXT_REFERENCE_COUNT, sizeof *counts, &counts[0], NULL);
    clGetCommandQueueInfo(queue, CL_QUEUE_REFERENCE_COUNT, sizeof *counts, &counts[1], NULL);
    clGetMemObjectInfo(buffer, CL_MEM_REFERENCE_COUNT, sizeof *counts, &counts[2], NULL);
}

int main(void)
{
    cl_device_id device = choose_device();
    EXPECT(device != NULL);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    const float values[COUNT] = {1, 1, 1, 1, 1, 1, 1, 1};
    cl_mem ones = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof values, NULL, NULL);
    clEnqueueWriteBuffer(queue, ones, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    EXPECT(clBuildProgram(program, 1, &device, "", NULL, NULL) == CL_SUCCESS);
    twice = clCreateKernel(program, "twice", NULL);

    cl_uint before[3], after[3];
    count_references(ones, before);
    use_ferrule(ones);
    count_references(ones, after);
    printf("References to the context, queue and buffer: %u %u %u before, %u %u %u after.\n",
           before[0], before[1], before[2], after[0], after[1], after[2]);
    EXPECT(memcmp(before, after, sizeof before) == 0);

    double_and_check(ones, 0, 2);
    EXPECT(clReleaseKernel(twice) == CL_SUCCESS && clReleaseProgram(program) == CL_SUCCESS);
    EXPECT(clReleaseMemObject(ones) == CL_SUCCESS && clReleaseCommandQueue(queue) == CL_SUCCESS);
    EXPECT(clReleaseContext(context) == CL_SUCCESS);
    return 0;
}
