/* A CUDA runtime program's memory and streams. */
#include <ferrule/ferrule.h>

#include <cuda.h>
#include <cuda_runtime.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

extern "C" {
#include "support/arrays.h"
#include "support/routines.h"
#include "support/test.h"
}

#define CUDA(call) CHECK_THAT((call) == 0, "%s failed", #call)

/* Through the loader, so that the program starts where there is no driver. */
#define DRIVER(name, type) ((type)dlsym(dlopen("libcuda.so.1", RTLD_NOW), name))

enum { COUNT = 256, BYTES = 4 * COUNT, ROOM = 2 << 20 };

/* It sets x[i] to from[i] + first, or without `from` to i + first; but only after about 50 ms. */
static __global__ void slowly(int *x, const int *from, int first)
{
    for (long long start = clock64(); clock64() - start < 100000000;) {
    }
    x[threadIdx.x] = (from ? from[threadIdx.x] : (int)threadIdx.x) + first;
}

static fr_device device;
static cudaStream_t native;
static fr_stream stream;
static fr_scope s;
static int *memory; /* ROOM bytes. */
static int deletions, detachments;

static void count(void *counter)
{
    ++*static_cast<int *>(counter);
}

static void adopt(cudaStream_t adopted)
{
    detachments = 0;
    CHECK_OK(fr_cuda_adopt(device, adopted, count, &detachments, &stream));
    s = fr_scope_open(stream);
}

static void detach()
{
    CHECK_OK(fr_scope_close(s));
    CHECK_OK(fr_cuda_detach(stream));
    CHECK(detachments == 1 && fr_collect() == 0);
}

static cudaStream_t new_stream()
{
    cudaStream_t made = NULL;
    CUDA(cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking));
    return made;
}

static bool begin()
{
    int devices = 0;
    if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) {
        test_skip("there is no CUDA device");
        return false;
    }
    if (!CHECK_OK(fr_device_open("cuda:0", &device))) return false;
    native = new_stream();
    CUDA(cudaMalloc(&memory, ROOM));
    CUDA(cudaMemset(memory, 0, ROOM));
    slowly<<<1, COUNT>>>(memory, NULL, 0); /* Loading a kernel may wait for the whole device. */
    CUDA(cudaDeviceSynchronize());
    deletions = 0;
    adopt(native);
    return true;
}

static void end(int expected_deletions)
{
    detach();
    CHECK_THAT(deletions == expected_deletions, "%d deletions", deletions);
    CUDA(cudaStreamDestroy(native));
    CUDA(cudaFree(memory));
    CHECK_OK(fr_device_trim(device)); /* It must not touch the stream, which is gone. */
    CHECK(test_stats(device).bytes_in_use == 0);
    fr_device_release(device);
    CUDA(cudaDeviceSynchronize());
    CUDA(cudaGetLastError());
}

static fr_buffer lent(void *address, cudaStream_t queue)
{
    fr_buffer b = {};
    b.struct_size = sizeof b;
    b.kind = FR_MEMORY_CUDA;
    b.memory = address;
    b.queue = queue;
    b.ownership = FR_BORROWED;
    b.must_share = true;
    b.deleter = count;
    b.context = &deletions;
    return b;
}

static fr_buffer lent_by_host(void *address)
{
    fr_buffer b = lent(address, NULL);
    b.kind = FR_MEMORY_HOST;
    b.bytes = BYTES;
    return b;
}

static fr_array take(fr_buffer b, int64_t extent = COUNT)
{
    return fr_from_buffer(s, &b, fr_ints{&extent, 1}, FR_INT32);
}

static fr_array plus(fr_array x, int addend)
{
    return fr_add(s, x, fr_int(s, addend));
}

static bool counts_from(const int *values, int first)
{
    for (int i = 0; i < COUNT; i++)
        if (values[i] != first + i) return false;
    return true;
}

static bool counts_from(fr_array x, int first)
{
    int values[COUNT];
    return CHECK_OK(fr_to_host(x, values, BYTES)) && counts_from(values, first);
}

static bool reads(cudaStream_t queue, const void *address, int first)
{
    int values[COUNT];
    return CUDA(cudaMemcpyAsync(values, address, BYTES, cudaMemcpyDeviceToHost, queue)) &&
           CUDA(cudaStreamSynchronize(queue)) && counts_from(values, first);
}

static fr_status finish(fr_event event)
{
    fr_status status = fr_event_wait(event, 60);
    fr_event_release(event);
    return status;
}

static fr_lease_info lease_for(cudaStream_t queue, fr_array x, fr_lease *lease)
{
    fr_lease_options options = {sizeof options, false, queue};
    fr_lease_info info = {};
    info.struct_size = sizeof info;
    if (CHECK_OK(fr_lease_open(x, &options, lease))) CHECK_OK(fr_lease_get_info(*lease, &info));
    return info;
}

TEST(every_kind_of_device_memory_is_shared)
{
    if (!begin()) return;
    int *pooled = NULL, *managed = NULL;
    CUDA(cudaMallocAsync(&pooled, BYTES, native));
    CUDA(cudaMallocManaged(&managed, BYTES));
    int *kinds[] = {memory, memory + 1001, memory + ROOM / 4 - COUNT, pooled, managed};
    for (int i = 0; i < 5; i++) {
        slowly<<<1, COUNT, 0, native>>>(kinds[i], NULL, 10 * i);
        fr_array x = take(lent(kinds[i], native));
        CHECK_THAT(test_stats(device).bytes_in_use == 0, "kind %d was copied", i);
        fr_array y = plus(x, 1);
        CHECK_THAT(counts_from(y, 10 * i + 1), "kind %d was misread", i);
        fr_array_release(x);
        fr_buffer back = lent(kinds[i], native);
        CHECK_OK(finish(fr_copy_into(y, &back, NULL, 0)));
        CHECK_THAT(reads(native, kinds[i], 10 * i + 1), "kind %d was not written", i);
        fr_array_release(y);
    }
    CUDA(cudaFreeAsync(pooled, native));
    CUDA(cudaFree(managed));
    end(10);
}

TEST(pinned_host_memory_is_shared)
{
    if (!begin()) return;
    int *allocated = NULL, *registered = (int *)aligned_alloc(4096, 8192);
    CUDA(cudaHostAlloc(&allocated, 8192, cudaHostAllocDefault));
    CHECK_STATUS(fr_array_status(take(lent_by_host(registered))), FR_ERROR_UNSUPPORTED);
    CUDA(cudaHostRegister(registered, 8192, cudaHostRegisterDefault));
    int *kinds[] = {allocated, allocated + 3, registered, registered + 3};
    for (int *values : kinds) {
        for (int i = 0; i < COUNT; i++)
            values[i] = i;
        fr_array x = take(lent_by_host(values));
        fr_buffer back = lent_by_host(values + 1024);
        CHECK_OK(finish(fr_copy_into(plus(x, 7), &back, NULL, 0)));
        CHECK(counts_from(values + 1024, 7) && counts_from(x, 0));
        fr_array_release(x);
    }
    end(9);
    CUDA(cudaHostUnregister(registered));
    CUDA(cudaFreeHost(allocated));
    free(registered);
}

#define REFUSED(array) CHECK_STATUS(fr_array_status(array), FR_ERROR_ARGUMENT)

TEST(what_is_not_this_devices_is_refused)
{
    if (!begin()) return;
    int on_host[COUNT] = {0};
    REFUSED(take(lent(on_host, NULL)));
    REFUSED(take(lent(memory, NULL), ROOM / 4 + 1));
    REFUSED(take(lent(memory + ROOM / 4 - 1, NULL), 2));
    REFUSED(take(lent(memory, NULL), (int64_t)1 << 40));
    REFUSED(take(lent_by_host(memory)));
    fr_stream refused;
    CHECK_STATUS(fr_cuda_adopt(device, cudaStreamPerThread, count, &deletions, &refused),
                 FR_ERROR_ARGUMENT);
    end(6);
}

TEST(a_second_context_is_refused_and_stays_current)
{
    if (!begin()) return;
    typedef CUresult (*context_call)(CUcontext *);
    CUcontext second = NULL, current = NULL;
    CUdeviceptr pointer = 0;
    CUstream foreign = NULL;
    CUDA(DRIVER("cuCtxCreate_v2", CUresult(*)(CUcontext *, unsigned, CUdevice))(&second, 0, 0));
    CUDA(DRIVER("cuMemAlloc_v2", CUresult(*)(CUdeviceptr *, size_t))(&pointer, BYTES));
    CUDA(DRIVER("cuStreamCreate", CUresult(*)(CUstream *, unsigned))(&foreign, 0));
    fr_stream refused;
    CHECK_STATUS(fr_cuda_adopt(device, foreign, NULL, NULL, &refused), FR_ERROR_ARGUMENT);
    REFUSED(take(lent((void *)pointer, NULL)));
    REFUSED(take(lent(memory, foreign)));

    fr_pinned pinned;
    fr_lease lease;
    void *address;
    fr_array y = plus(take(lent(memory, NULL)), 2);
    CHECK_OK(fr_pinned_create(device, BYTES, &pinned, &address));
    CHECK(lease_for(native, y, &lease).context != second && counts_from(y, 2));
    CHECK(!fr_lease_release(lease) && !fr_pinned_release(pinned));
    detach();
    adopt(native);
    CUDA(DRIVER("cuCtxPopCurrent_v2", context_call)(&current));
    CHECK(current == second);
    CUDA(DRIVER("cuCtxDestroy_v2", CUresult(*)(CUcontext))(second));
    end(3);
}

/* The first round compiles, which would hide a missing wait. */
TEST(work_is_ordered_both_ways)
{
    if (!begin()) return;
    cudaStream_t other = new_stream(), consumer = new_stream();
    cudaStream_t producers[] = {native, native, other, NULL};
    for (int i = 0; i < 4; i++) {
        slowly<<<1, COUNT, 0, producers[i]>>>(memory, NULL, 100 * i);
        fr_lease lease;
        fr_array x = take(lent(memory, producers[i])), y = plus(x, 1);
        fr_lease_info info = lease_for(consumer, y, &lease);
        CHECK(info.kind == FR_MEMORY_CUDA && info.queue == native && info.bytes == BYTES);
        CHECK_THAT(reads(consumer, info.memory, 100 * i + 1), "round %d was misordered", i);

        /* Memory that the host has yet to read must not go to the next result. */
        slowly<<<1, COUNT, 0, consumer>>>(memory + COUNT, (const int *)info.memory, 0);
        fr_lease_release(lease);
        fr_array_release(y);
        CHECK(counts_from(plus(x, 50), 100 * i + 50));
        CHECK(reads(consumer, memory + COUNT, 100 * i + 1));

        /* A copy lands after the host's earlier write. */
        slowly<<<1, COUNT, 0, producers[i]>>>(memory + COUNT, NULL, -1);
        fr_buffer out = lent(memory + COUNT, producers[i]);
        CHECK_OK(finish(fr_copy_into(x, &out, NULL, 0)));
        CUDA(cudaDeviceSynchronize());
        CHECK(reads(consumer, memory + COUNT, 100 * i));
        fr_array_release(x);
    }
    CUDA(cudaStreamDestroy(other));
    CUDA(cudaStreamDestroy(consumer));
    end(8);
}

/* Several kernels, often enough to be replayed as a graph, each time behind the host's own. */
static void check_replays(cudaStream_t queue)
{
    for (int i = 0; i < 8; i++) {
        slowly<<<1, COUNT, 0, queue>>>(memory, NULL, i);
        fr_array x = take(lent(memory, queue)), y = x;
        const int64_t axis = 0;
        for (int j = 0; j < 3; j++) {
            fr_array total = fr_max(s, fr_cumulative_sum(s, y, 0, false), fr_ints{&axis, 1}, false);
            y = fr_add(s, y, fr_astype(s, fr_astype(s, total, FR_BOOL), FR_INT32));
        }
        CHECK_THAT(counts_from(y, i + 3), "replay %d is wrong", i);
    }
}

/* Too large for a generated kernel, so that cuBLASLt takes it. */
static void check_large_product()
{
    const int64_t sides[] = {2048, 2048};
    fr_array a = fr_ones(s, fr_ints{sides, 2}, FR_FLOAT32);
    CHECK_OK(fr_eval(&a, 1));
    CHECK(test_read_one(fr_min(s, fr_matmul(s, a, a), fr_ints{NULL, -1}, false)) == 2048);
}

TEST(libraries_and_graphs_move_to_the_next_stream)
{
    if (!begin()) return;
    cudaStream_t queues[] = {new_stream(), new_stream(), NULL};
    detach();
    for (cudaStream_t queue : queues) {
        adopt(queue);
        test_routines(s);
        check_large_product();
        check_replays(queue);
        detach();
        if (queue) CUDA(cudaStreamDestroy(queue));
    }
    adopt(native);
    end(24);
}

TEST(an_array_keeps_its_stream_attached)
{
    if (!begin()) return;
    fr_stream own;
    CHECK_OK(fr_device_default_stream(device, &own));
    CHECK_STATUS(fr_cuda_detach(own), FR_ERROR_ARGUMENT);
    fr_scope keeper = fr_scope_open(own);
    fr_array y = fr_array_dup(keeper, plus(take(lent(memory, native)), 4));
    fr_scope_close(s);
    CHECK_STATUS(fr_cuda_detach(stream), FR_ERROR_BUSY);
    CHECK(counts_from(y, 4) && detachments == 0);
    fr_scope_close(keeper);
    fr_stream_release(own);
    CUDA(cudaStreamSynchronize(native));
    CHECK(fr_collect() == 0 && detachments == 1);
    adopt(native);
    end(1);
}
