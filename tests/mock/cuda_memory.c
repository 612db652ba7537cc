/* Device memory, pinned memory, and copies. */
#include "mock.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 256 };

typedef mock_allocation allocation;

static pthread_mutex_t memory_lock = PTHREAD_MUTEX_INITIALIZER;
static void *allocations; /* A search tree. */
static size_t bytes_taken;

__attribute__((constructor)) static void read_size(void)
{
    const char *megabytes = getenv("MOCK_CUDA_MEGABYTES");
    if (megabytes) mock.memory_bytes = (size_t)strtoul(megabytes, NULL, 10) << 20;
}

bool mock_take_memory(size_t bytes)
{
    pthread_mutex_lock(&memory_lock);
    bool fits = bytes <= mock.memory_bytes - bytes_taken;
    if (fits) bytes_taken += bytes;
    pthread_mutex_unlock(&memory_lock);
    return fits;
}

void mock_return_memory(size_t bytes)
{
    pthread_mutex_lock(&memory_lock);
    bytes_taken -= bytes;
    pthread_mutex_unlock(&memory_lock);
}

unsigned cuMemGetInfo_v2(size_t *free_bytes, size_t *total_bytes)
{
    BEGIN_UNCAPTURABLE();
    *total_bytes = mock.memory_bytes;
    pthread_mutex_lock(&memory_lock);
    *free_bytes = *total_bytes - bytes_taken;
    pthread_mutex_unlock(&memory_lock);
    if (mock.understates_free_memory) *free_bytes = 0;
    mock.memory_looks++;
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
    if (!mock_take_memory(bytes)) return FR_CUDA_ERROR_OUT_OF_MEMORY;
    pthread_mutex_lock(&memory_lock);
    /* The record lies at the front of its own block. */
    allocation *made = calloc(1, sizeof *made + ALIGNMENT + bytes);
    if (made) {
        *pointer = ((uintptr_t)(made + 1) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
        *made = (allocation){*pointer, bytes, false};
        MOCK_REQUIRE(tsearch(made, &allocations, compare_ranges));
        mock.allocations++;
    }
    pthread_mutex_unlock(&memory_lock);
    if (!made) mock_return_memory(bytes);
    return made ? 0 : FR_CUDA_ERROR_OUT_OF_MEMORY;
}

unsigned cuMemFree_v2(fr_cu_pointer pointer)
{
    BEGIN_UNCAPTURABLE();
    allocation *found = allocation_at(pointer);
    MOCK_REQUIRE(found && found->start == pointer);
    pthread_mutex_lock(&memory_lock);
    tdelete(found, &allocations, compare_ranges);
    bytes_taken -= found->bytes;
    mock.allocations--;
    pthread_mutex_unlock(&memory_lock);
    free(found);
    return 0;
}

void mock_free_all_memory(void)
{
    pthread_mutex_lock(&memory_lock);
    tdestroy(allocations, free);
    allocations = NULL;
    bytes_taken = 0;
    mock.allocations = 0;
    pthread_mutex_unlock(&memory_lock);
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
