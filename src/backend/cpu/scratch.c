#include "backend/cpu/scratch.h"

#include "base/memory.h"
#include "base/thread.h"

typedef struct {
    size_t capacity;
    _Alignas(64) char bytes[];
} scratch;

static fr_thread_slot scratch_slot = {.destroy = fr__free};

char *fr__take_scratch(size_t bytes)
{
    scratch *old = fr__thread_slot_get(&scratch_slot);
    if (old && old->capacity >= bytes) return old->bytes;
    size_t capacity = (size_t)fr__ceil_pow2((int64_t)bytes);
    scratch *grown = fr__alloc_aligned(sizeof *grown + capacity);
    if (!grown || !fr__thread_slot_set(&scratch_slot, grown)) {
        fr__free(grown);
        return NULL;
    }
    fr__free(old);
    grown->capacity = capacity;
    return grown->bytes;
}
