#include "base/arena.h"

#include "base/macros.h"
#include "base/memory.h"

enum { LEAST_CHUNK = 2048, MOST_CHUNK = 1 << 20 };

struct fr_arena_chunk {
    _Alignas(FR_ARENA_ALIGNMENT) struct fr_arena_chunk *next;
};

bool fr__arena_grow(fr_arena *arena, size_t needed)
{
    size_t bytes = (size_t)fr__lesser(fr__greater((int64_t)arena->bytes, LEAST_CHUNK), MOST_CHUNK);
    if (bytes < needed) bytes = needed;
    struct fr_arena_chunk *chunk = fr__alloc(sizeof *chunk + bytes);
    arena->failed |= !chunk;
    if (!chunk) return false;
    chunk->next = arena->chunks;
    arena->chunks = chunk;
    arena->next = (char *)(chunk + 1);
    arena->left = bytes;
    arena->bytes += bytes;
    return true;
}

void fr__arena_free(fr_arena *arena)
{
    while (arena->chunks) {
        struct fr_arena_chunk *chunk = arena->chunks;
        arena->chunks = chunk->next;
        fr__free(chunk);
    }
    *arena = (fr_arena){0};
}
