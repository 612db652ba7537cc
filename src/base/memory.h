/* The one allocator for host memory. Every function returns NULL when it runs out. */
#ifndef FR_BASE_MEMORY_H
#define FR_BASE_MEMORY_H

#include <stddef.h>

void *fr__alloc(size_t bytes);
void *fr__alloc_zeroed(size_t count, size_t size);

/* On failure the old block stays valid. */
void *fr__realloc(void *block, size_t bytes);

/* Aligned for any SIMD access; large blocks ask for huge pages. */
void *fr__alloc_aligned(size_t bytes);

void fr__free(void *block);

/* The same for arrays that are streamed side by side. Large ones begin at different places in their
 * pages, so that equal indices do not compete for the same sets of the caches. */
void *fr__alloc_staggered(size_t bytes);
void fr__free_staggered(void *block);

#endif
