#include "base/memory.h"

#include "base/fault.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

void *fr__alloc(size_t bytes)
{
    return fr__fault(FR_FAULT_HOST_MEMORY) ? NULL : malloc(bytes ? bytes : 1);
}

void *fr__alloc_zeroed(size_t count, size_t size)
{
    return fr__fault(FR_FAULT_HOST_MEMORY) ? NULL : calloc(count ? count : 1, size ? size : 1);
}

void *fr__realloc(void *block, size_t bytes)
{
    return fr__fault(FR_FAULT_HOST_MEMORY) ? NULL : realloc(block, bytes ? bytes : 1);
}

void *fr__alloc_aligned(size_t bytes)
{
    bool is_huge = bytes >= HUGE_PAGE;
    void *block = NULL;
    if (fr__fault(FR_FAULT_HOST_MEMORY)) return NULL;
    if (posix_memalign(&block, is_huge ? HUGE_PAGE : CACHE_LINE, bytes ? bytes : 1)) return NULL;
#ifdef MADV_HUGEPAGE
    if (is_huge) madvise(block, bytes, MADV_HUGEPAGE);
#endif
    return block;
}

void fr__free(void *block)
{
    free(block);
}

/* The start of the allocation is noted just before the block. */
void *fr__alloc_staggered(size_t bytes)
{
    enum { LEAST_STAGGERED = 256 << 10, PLACES = 16, STEP = 4096 + 1536 };
    static atomic_uint made;
    size_t offset = CACHE_LINE + (bytes >= LEAST_STAGGERED ? (size_t)(made++ % PLACES) * STEP : 0);
    char *start = bytes <= SIZE_MAX - offset ? fr__alloc_aligned(offset + bytes) : NULL;
    if (!start) return NULL;
    void **block = (void **)(start + offset);
    block[-1] = start;
    return block;
}

void fr__free_staggered(void *block)
{
    free(((void **)block)[-1]);
}
