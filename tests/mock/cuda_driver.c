#include "mock.h"

#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INVALID_VALUE = 1, INVALID_DEVICE = 101, NOT_READY = 600 };
enum { MAX_DEPTH = 4, ALIGNMENT = 256, MAX_STREAMS = 4096 };
static const size_t memory_bytes = (size_t)16 << 30;

struct CUctx_st {
    atomic_bool retained;
};

struct CUstream_st {
    bool created;
};

typedef mock_allocation allocation;

mock_state mock = {.driver_version = 13000, .architecture = 90, .cublaslt_version = 130000};

static atomic_bool initialised;
static struct CUctx_st primary, other = {true};
static struct CUstream_st streams[MAX_STREAMS];
static atomic_int stream_count;

static pthread_mutex_t memory_lock = PTHREAD_MUTEX_INITIALIZER;
static void *allocations; /* A search tree. */
static size_t bytes_allocated;

static _Thread_local fr_cu_context stack[MAX_DEPTH];
static _Thread_local int depth;
static _Thread_local unsigned capture_mode;

void mock_abort(const char *call, const char *rule)
{
    fprintf(stderr, "mock CUDA: %s requires %s\n", call, rule);
    abort();
}

unsigned mock_injected(const char *call)
{
    if (!mock.failing_call || strcmp(mock.failing_call, call) != 0) return 0;
    mock.failing_call = NULL;
    return mock.failure;
}

int mock_context_depth(void)
{
    return depth;
}

bool mock_capture_mode_is_relaxed(void)
{
    return capture_mode == FR_CU_STREAM_CAPTURE_MODE_RELAXED;
}

fr_cu_context mock_other_context(void)
{
    return &other;
}

fr_cu_context mock_owning_context(void)
{
    return mock.has_other_owner ? &other : &primary;
}

bool mock_primary_is_current(void)
{
    return depth > 0 && stack[depth - 1] == &primary;
}

#define BEGIN()                \
    MOCK_REQUIRE(initialised); \
    MOCK_INJECT()

unsigned cuInit(unsigned flags)
{
    MOCK_REQUIRE(flags == 0);
    MOCK_INJECT();
    initialised = true;
    return 0;
}

unsigned cuDriverGetVersion(int *version)
{
    *version = mock.driver_version;
    return 0;
}

unsigned cuGetErrorName(unsigned error, const char **name)
{
#define FR_ROW(constant, value) \
    if (error == (value)) *name = #constant;
    *name = NULL;
    FR_CUDA_STICKY_ERRORS(FR_ROW)
    FR_ROW(CUDA_ERROR_OUT_OF_MEMORY, FR_CUDA_ERROR_OUT_OF_MEMORY)
#undef FR_ROW
    return *name ? 0 : INVALID_VALUE;
}

unsigned cuGetErrorString(unsigned error, const char **meaning)
{
    (void)error;
    *meaning = "a mock failure";
    return 0;
}

unsigned cuDeviceGetCount(int *count)
{
    BEGIN();
    *count = 1;
    return 0;
}

unsigned cuDeviceGet(int *device, int ordinal)
{
    BEGIN();
    *device = ordinal;
    return ordinal == 0 ? 0 : INVALID_DEVICE;
}

unsigned cuDeviceGetName(char *name, int capacity, int device)
{
    BEGIN();
    snprintf(name, (size_t)capacity, "Mock GPU %d", device);
    return 0;
}

unsigned cuDeviceGetAttribute(int *value, unsigned attribute, int device)
{
    BEGIN();
    MOCK_REQUIRE(device == 0);
    switch (attribute) {
    case FR_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK: *value = 48 << 10; return 0;
    case FR_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: *value = 132; return 0;
    case FR_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *value = mock.architecture / 10; return 0;
    case FR_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *value = mock.architecture % 10; return 0;
    default: return INVALID_VALUE;
    }
}

unsigned cuDeviceTotalMem_v2(size_t *bytes, int device)
{
    BEGIN();
    MOCK_REQUIRE(device == 0);
    *bytes = memory_bytes;
    return 0;
}

unsigned cuDevicePrimaryCtxRetain(fr_cu_context *context, int device)
{
    BEGIN();
    MOCK_REQUIRE(device == 0);
    primary.retained = true;
    *context = &primary;
    return 0;
}

unsigned cuCtxGetCurrent(fr_cu_context *context)
{
    BEGIN();
    *context = depth ? stack[depth - 1] : NULL;
    return 0;
}

unsigned cuCtxPushCurrent_v2(fr_cu_context context)
{
    BEGIN();
    MOCK_REQUIRE(context->retained && depth < MAX_DEPTH);
    stack[depth++] = context;
    mock.pushes++;
    return 0;
}

unsigned cuCtxPopCurrent_v2(fr_cu_context *context)
{
    MOCK_REQUIRE(depth > 0);
    *context = stack[--depth];
    return 0;
}

unsigned cuThreadExchangeStreamCaptureMode(unsigned *mode)
{
    unsigned previous = capture_mode;
    capture_mode = *mode;
    *mode = previous;
    return 0;
}

fr_cu_stream mock_other_stream(void)
{
    int index = stream_count++;
    if (index >= MAX_STREAMS) return NULL;
    streams[index].created = true;
    return &streams[index];
}

void mock_destroy_stream(fr_cu_stream stream)
{
    stream->created = false;
}

int mock_stream_number(fr_cu_stream stream)
{
    uintptr_t value = (uintptr_t)stream;
    if (value == 1 || value == 2) return (int)value - 1;
    MOCK_REQUIRE(stream && stream->created);
    return 2 + (int)(stream - streams);
}

unsigned cuStreamCreate(fr_cu_stream *stream, unsigned flags)
{
    BEGIN_IN_CONTEXT();
    MOCK_REQUIRE(flags == FR_CU_STREAM_NON_BLOCKING);
    *stream = mock_other_stream();
    return *stream ? 0 : FR_CUDA_ERROR_OUT_OF_MEMORY;
}

unsigned cuStreamGetCtx(fr_cu_stream stream, fr_cu_context *context)
{
    BEGIN_IN_CONTEXT();
    mock_stream_number(stream);
    *context = mock_owning_context();
    return 0;
}

unsigned cuStreamQuery(fr_cu_stream stream)
{
    BEGIN_UNCAPTURABLE();
    mock_stream_number(stream);
    if (mock.is_busy) return NOT_READY;
    mock_note_host_wait(stream);
    return 0;
}

unsigned cuStreamSynchronize(fr_cu_stream stream)
{
    BEGIN_UNCAPTURABLE();
    mock.stream_waits++;
    mock_note_host_wait(stream);
    return 0;
}

/* Ranges that overlap are equal. */
static int compare_ranges(const void *first, const void *second)
{
    const allocation *a = first, *b = second;
    return a->start + a->bytes <= b->start ? -1 : b->start + b->bytes <= a->start;
}

static allocation *allocation_at(fr_cu_pointer address)
{
    pthread_mutex_lock(&memory_lock);
    allocation **node = tfind(&(allocation){address, 1, false}, &allocations, compare_ranges);
    allocation *found = node ? *node : NULL;
    pthread_mutex_unlock(&memory_lock);
    return found;
}

mock_allocation mock_allocation_at(fr_cu_pointer address)
{
    const allocation *found = allocation_at(address);
    return found ? *found : (mock_allocation){0};
}

bool mock_is_allocated(fr_cu_pointer start, size_t bytes)
{
    const allocation *found = allocation_at(start);
    return found && bytes <= found->start + found->bytes - start;
}

unsigned cuMemAlloc_v2(fr_cu_pointer *pointer, size_t bytes)
{
    BEGIN_UNCAPTURABLE();
    MOCK_REQUIRE(bytes > 0);
    pthread_mutex_lock(&memory_lock);
    bool fits = bytes <= memory_bytes - bytes_allocated;
    /* The record lies at the front of its own block. */
    allocation *made = fits ? calloc(1, sizeof *made + ALIGNMENT + bytes) : NULL;
    if (made) {
        *pointer = ((uintptr_t)(made + 1) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
        *made = (allocation){*pointer, bytes, false};
        MOCK_REQUIRE(tsearch(made, &allocations, compare_ranges));
        bytes_allocated += bytes;
        mock.allocations++;
    }
    pthread_mutex_unlock(&memory_lock);
    return made ? 0 : FR_CUDA_ERROR_OUT_OF_MEMORY;
}

unsigned cuMemFree_v2(fr_cu_pointer pointer)
{
    BEGIN_UNCAPTURABLE();
    allocation *found = allocation_at(pointer);
    MOCK_REQUIRE(found && found->start == pointer);
    pthread_mutex_lock(&memory_lock);
    tdelete(found, &allocations, compare_ranges);
    bytes_allocated -= found->bytes;
    mock.allocations--;
    pthread_mutex_unlock(&memory_lock);
    free(found);
    return 0;
}

unsigned cuMemHostAlloc(void **address, size_t bytes, unsigned flags)
{
    MOCK_INJECT();
    MOCK_REQUIRE(flags & FR_CU_MEMHOSTALLOC_DEVICEMAP);
    fr_cu_pointer pointer = 0;
    unsigned result = cuMemAlloc_v2(&pointer, bytes);
    if (result) return result;
    allocation_at(pointer)->is_pinned = true;
    *address = (void *)(uintptr_t)pointer;
    return 0;
}

unsigned cuMemFreeHost(void *address)
{
    MOCK_REQUIRE(mock_allocation_at((uintptr_t)address).is_pinned);
    return cuMemFree_v2((uintptr_t)address);
}

static void *on_host(fr_cu_pointer start, size_t bytes, fr_cu_stream stream)
{
    mock_stream_number(stream);
    MOCK_REQUIRE(mock_is_allocated(start, bytes));
    return (void *)(uintptr_t)start;
}

unsigned cuMemcpyHtoDAsync_v2(fr_cu_pointer to, const void *from, size_t bytes, fr_cu_stream stream)
{
    BEGIN_IN_CONTEXT();
    memcpy(on_host(to, bytes, stream), from, bytes);
    return 0;
}

unsigned cuMemcpyDtoHAsync_v2(void *to, fr_cu_pointer from, size_t bytes, fr_cu_stream stream)
{
    BEGIN_IN_CONTEXT();
    memcpy(to, on_host(from, bytes, stream), bytes);
    return 0;
}

unsigned cuMemcpyDtoDAsync_v2(fr_cu_pointer to, fr_cu_pointer from, size_t bytes,
                              fr_cu_stream stream)
{
    BEGIN_IN_CONTEXT();
    memcpy(on_host(to, bytes, stream), on_host(from, bytes, stream), bytes);
    return 0;
}

unsigned cuMemcpy2DAsync_v2(const fr_cu_copy_2d *copy, fr_cu_stream stream)
{
    BEGIN_IN_CONTEXT();
    MOCK_REQUIRE(copy->srcMemoryType == FR_CU_MEMORYTYPE_DEVICE);
    MOCK_REQUIRE(copy->WidthInBytes <= copy->srcPitch && copy->WidthInBytes <= copy->dstPitch);
    const char *from = on_host(copy->srcDevice, copy->Height * copy->srcPitch, stream);
    size_t span = (copy->Height - 1) * copy->dstPitch + copy->WidthInBytes;
    char *to = copy->dstMemoryType == FR_CU_MEMORYTYPE_HOST
                   ? copy->dstHost
                   : on_host(copy->dstDevice, span, stream);
    for (size_t row = 0; row < copy->Height; row++)
        memcpy(to + row * copy->dstPitch, from + row * copy->srcPitch, copy->WidthInBytes);
    return 0;
}

unsigned cuMemsetD32Async(fr_cu_pointer start, unsigned value, size_t count, fr_cu_stream stream)
{
    BEGIN_IN_CONTEXT();
    MOCK_REQUIRE(start % 4 == 0);
    unsigned *words = on_host(start, 4 * count, stream);
    for (size_t i = 0; i < count; i++)
        words[i] = value;
    return 0;
}
