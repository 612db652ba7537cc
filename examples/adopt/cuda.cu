/* A CUDA runtime program hands its stream and a buffer to Ferrule, runs its own kernel on the
 * result, detaches, and goes on using its objects. It checks every value. */
#include <cuda_runtime.h>
#include <ferrule/ferrule.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 8 };

#define EXPECT(condition) expect(condition, #condition, __LINE__)

static void expect(bool holds, const char *condition, int line)
{
    if (holds) return;
    fprintf(stderr, "line %d: expected %s. %s\n", line, condition, fr_last_error());
    exit(1);
}

static __global__ void twice(float *x)
{
    x[threadIdx.x] *= 2;
}

static void double_and_check(cudaStream_t stream, float *memory, float expected)
{
    float values[COUNT] = {0};
    twice<<<1, COUNT, 0, stream>>>(memory);
    EXPECT(cudaGetLastError() == cudaSuccess);
    cudaMemcpyAsync(values, memory, sizeof values, cudaMemcpyDeviceToHost, stream);
    EXPECT(cudaStreamSynchronize(stream) == cudaSuccess);
    for (float value : values)
        EXPECT(value == expected);
}

static void count_return(void *returns)
{
    ++*static_cast<int *>(returns);
}

static void use_ferrule(cudaStream_t native, float *ones)
{
    int returns = 0;
    fr_device device;
    fr_stream stream;
    EXPECT(fr_device_open("cuda:0", &device) == FR_OK);
    EXPECT(fr_cuda_adopt(device, native, count_return, &returns, &stream) == FR_OK);
    fr_scope s = fr_scope_open(stream);
    fr_buffer buffer = {};
    buffer.struct_size = sizeof buffer;
    buffer.kind = FR_MEMORY_CUDA;
    buffer.memory = ones;
    buffer.queue = native;
    buffer.ownership = FR_BORROWED;
    buffer.deleter = count_return;
    buffer.context = &returns;
    const int64_t extent = COUNT;
    fr_array x = fr_from_buffer(s, &buffer, fr_ints{&extent, 1}, FR_FLOAT32);

    fr_lease lease;
    fr_lease_options options = {sizeof options, true, native}; /* Writable, and on this stream. */
    fr_lease_info sum = {};
    sum.struct_size = sizeof sum;
    EXPECT(fr_lease_open(fr_add(s, x, fr_float(s, 2)), &options, &lease) == FR_OK);
    EXPECT(fr_lease_get_info(lease, &sum) == FR_OK);
    double_and_check(native, static_cast<float *>(sum.memory), 6);

    fr_lease_release(lease);
    fr_scope_close(s);
    EXPECT(fr_cuda_detach(stream) == FR_OK);
    EXPECT(returns == 2); /* The buffer and the stream, once each. */
    fr_device_release(device);
}

int main()
{
    int devices = 0;
    if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) {
        puts("Skipped: there is no CUDA device.");
        return 77;
    }
    const float values[COUNT] = {1, 1, 1, 1, 1, 1, 1, 1};
    cudaStream_t stream;
    float *ones;
    EXPECT(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess);
    EXPECT(cudaMalloc(&ones, sizeof values) == cudaSuccess);
    cudaMemcpyAsync(ones, values, sizeof values, cudaMemcpyHostToDevice, stream);

    use_ferrule(stream, ones);

    double_and_check(stream, ones, 2);
    EXPECT(cudaFree(ones) == cudaSuccess && cudaStreamDestroy(stream) == cudaSuccess);
    puts("The stream and the buffer came back, and still work.");
    return 0;
}
