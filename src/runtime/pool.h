/* Device memory, cached for reuse and kept under the device's limit.
 *
 * A block belongs to one stream. Freed, it can at once be given to a job with a later ticket, even
 * while earlier jobs that use it are still queued.
 *
 * A block that was exported may also be in use on queues of other libraries, which nobody names and
 * which may be destroyed at any time. Freed, it is in quarantine until the whole device has been
 * waited for. One such wait serves many blocks. Where the driver has no such wait, but keeps memory
 * for the commands that use it, the block is freed instead. */
#ifndef FR_RUNTIME_POOL_H
#define FR_RUNTIME_POOL_H

#include "runtime/stream.h"

typedef struct fr_block {
    fr_memory memory;
    uint64_t capacity;
    uint64_t bytes; /* Asked for. */
    fr_stream_state *stream;
    uint64_t last_ticket; /* While free: no later job uses it. */
    struct fr_block *next;
    struct fr_storage *spare; /* Its last storage's allocation, for its next; or NULL. */
    bool is_loan;             /* See loan.h. */
    bool is_exported;         /* On a device with shared queues. Set under the handle lock. */
} fr_block;

/* A cached block, or NULL. Call it under the device's lock, which may then serve many. It never
 * calls the driver or waits, so it is safe under the handle lock too. */
fr_block *fr__pool_take_cached(fr_stream_state *stream, uint64_t bytes);

/* A cached or new block. When memory is short, waits for the device and empties the cache. */
fr_error *fr__pool_take(fr_stream_state *stream, uint64_t bytes, fr_block **block);

/* The same, but one that no unfinished job uses, so that the host may write it now. */
fr_error *fr__pool_take_idle(fr_stream_state *stream, uint64_t bytes, fr_block **block);

/* Safe under the handle lock. Accepts NULL. */
void fr__pool_give(fr_block *block);

/* Waits for the device if anything is in quarantine. After a failure that stays there. */
void fr__pool_end_quarantine(fr_device_state *device);

/* Loans that were given to the pool, and are not taken yet, in the whole process. */
extern atomic_size_t fr__loans_due;

/* One of those that the stream is known to be done with, or NULL. It stays among the stream's
 * `loans_due` until the caller has given it back. */
fr_block *fr__pool_take_due(fr_stream_state *stream);

/* Frees every cached block that no held job uses, after waiting for its last job. */
void fr__pool_free_cached(fr_device_state *device);

/* The same after waiting for the whole device. */
fr_error *fr__pool_trim(fr_device_state *device);

/* Drivers and vendors' libraries need memory that the cache may be holding. If `error` is a
 * shortage in one of them, this frees the cached blocks whose last job has been launched. If there
 * were any, it consumes `error` and returns true, and the call is worth repeating. It may be used
 * while launching. */
bool fr__pool_relieves(fr_device_state *device, fr_error *error);

/* The error for a block that could never be had, or NULL. */
fr_error *fr__check_allocation(const fr_device_state *device, uint64_t bytes);

#endif
