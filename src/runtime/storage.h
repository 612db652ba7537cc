/* The memory of evaluated arrays, with the outcome of the job that fills it.
 *
 * A holder keeps the memory. An observer keeps only the outcome: a queued job observes what it
 * reads and writes, since its stream's order already protects the memory. */
#ifndef FR_RUNTIME_STORAGE_H
#define FR_RUNTIME_STORAGE_H

#include "runtime/pool.h"

typedef struct fr_storage {
    atomic_long holders;
    atomic_long observers; /* The holders together count as one. */
    fr_block *block;       /* NULL once an update in place has taken it over. */
    fr_stream_state *stream;
    uint64_t ticket;                   /* Of the job that fills it; 0 if the host did. */
    atomic_bool is_in_doubt;           /* Its job is launched, and may yet set `error`. */
    fr_error *_Atomic error;           /* Set once. */
    uint32_t walk_index, walk_holders; /* The scheduler's scratch, under the handle lock. */
} fr_storage;

/* With one holder, and no block yet. NULL without memory. Naming its `future` block, if that is
 * known, mostly saves an allocation. */
fr_storage *fr__storage_new(fr_stream_state *stream, fr_block *future);

static inline fr_storage *fr__storage_hold(fr_storage *storage)
{
    storage->holders++;
    return storage;
}

static inline fr_storage *fr__storage_observe(fr_storage *storage)
{
    storage->observers++;
    return storage;
}

/* Changes a count of storage that no other thread can reach yet, which is much quicker. */
static inline void fr__count_privately(atomic_long *count, long change)
{
    atomic_store_explicit(count, *count + change, memory_order_relaxed);
}

/* Whether no other library can see its memory, now or in work that it has queued. */
static inline bool fr__is_private(const fr_storage *storage)
{
    return !storage->block->is_loan && !storage->block->is_exported;
}

/* Whether a job on the stream may write over it, once it has no other holder. */
static inline bool fr__may_take_over(const fr_storage *storage, const fr_stream_state *stream)
{
    return storage->stream == stream && fr__is_private(storage);
}

/* End a hold, and an observation. Both accept NULL, and are safe under the handle lock. */
void fr__storage_drop(fr_storage *storage);
void fr__storage_forget(fr_storage *storage);

/* Waits until it is filled, and gives its outcome. */
fr_error *fr__storage_wait(fr_storage *storage);

/* Makes another library's queue wait until it is filled, and gives its outcome. The host waits too
 * if that is in doubt, and otherwise only for the launch. A NULL queue does not wait. */
fr_error *fr__storage_precede(fr_storage *storage, const fr_native_queue *queue);

/* New storage with a copy of the host's bytes. */
fr_error *fr__storage_upload(fr_stream_state *stream, const void *data, size_t bytes,
                             fr_storage **storage);

/* The same in parts: new storage, and copies into it before any node or job has seen it. */
fr_error *fr__storage_reserve(fr_stream_state *stream, size_t bytes, fr_storage **storage);
fr_error *fr__storage_write(fr_storage *storage, uint64_t offset, const void *data, size_t bytes);

/* Waits, then copies out. The caller is a holder. */
fr_error *fr__storage_download(fr_storage *storage, uint64_t offset, void *data, size_t bytes);

#endif
