/* An arena frees everything that one piece of work allocated, at once. Zero is an empty one. */
#ifndef FR_BASE_ARENA_H
#define FR_BASE_ARENA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    struct fr_arena_chunk *chunks;
    char *next;
    size_t left;
    size_t bytes; /* Held in all. */
    bool failed;  /* Sticky: some allocation returned NULL. */
} fr_arena;

enum { FR_ARENA_ALIGNMENT = 16 };

/* Starts a chunk with room for `needed` bytes, a multiple of the alignment. False without memory.
 */
bool fr__arena_grow(fr_arena *arena, size_t needed);

/* Zeroed, and aligned to 16 bytes. NULL without memory. */
static inline void *fr__arena_take(fr_arena *arena, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 4) {
        arena->failed = true;
        return NULL;
    }
    size_t rounded = (bytes + !bytes + FR_ARENA_ALIGNMENT - 1) & -(size_t)FR_ARENA_ALIGNMENT;
    if (rounded >= arena->left && !fr__arena_grow(arena, rounded)) return NULL;
    void *block = arena->next;
    arena->next += rounded;
    arena->left -= rounded;
    return memset(block, 0, rounded);
}

void fr__arena_free(fr_arena *arena);

#define FR_NEW(arena, type, count) ((type *)fr__arena_take(arena, count, sizeof(type)))

#endif
