/* What sharing memory and queues with other libraries takes, on a device whose work they queue as
 * well. The driver is loaded before any slot is called. */
#ifndef FR_BACKEND_SHARING_H
#define FR_BACKEND_SHARING_H

#include "backend/routine.h"

#include <stdbool.h>

struct fr_capabilities;

/* Kernels count on a block's memory being aligned to this. */
enum { FR_BLOCK_ALIGNMENT = 16 };

/* A queue as the driver names it, whoever made it. */
typedef int64_t fr_native_queue;

/* What the driver knows of the host's device memory. */
typedef struct {
    uint64_t bytes;  /* From it to the end of its allocation. */
    bool is_aligned; /* False for a buffer whose start is not, and cannot be moved. */
} fr_extent;

typedef struct {
    /* The index of the device whose memory the address is in, or -1. NULL where memory is not
     * addresses. */
    fr_error *(*locate)(uint64_t address, int *index);
    /* Fails for what is not memory of the context, or that kernels may not read, or write. */
    fr_error *(*inspect)(void *context, fr_memory memory, bool is_written, fr_extent *extent);
    /* NULL where the driver counts no references. `retain` takes inspected memory. `release` takes
     * anything that the host calls memory, and a NULL context if that is not known. */
    void (*retain)(void *context, fr_memory memory);
    void (*release)(void *context, fr_memory memory);

    /* Device memory that is the host's bytes, without a copy; or 0. Where there is `release`, the
     * caller has a reference. `address` is aligned, and only the bytes from `skipped` on exist. */
    fr_error *(*wrap_host)(void *context, void *address, uint64_t skipped, uint64_t bytes,
                           fr_memory *memory);
    /* Host memory for quick copies. `unpin` gets what `pin` gave. */
    fr_error *(*pin)(void *context, size_t bytes, void **address, fr_memory *memory);
    void (*unpin)(void *context, void *address, fr_memory memory);

    /* The queue that the host works on when it names none; 0 where there is no such thing. */
    fr_native_queue default_queue;
    fr_native_queue (*native_queue)(void *queue);
    void *(*native_context)(void *context);
    /* Fails for what is not a queue of the context. */
    fr_error *(*check_queue)(void *context, fr_native_queue native);
    /* What `then` is given from now on follows what `first` has been given. Does not wait. */
    fr_error *(*order)(void *context, fr_native_queue first, fr_native_queue then);
    /* Whether all that was queued is done. Does not wait; false after a failure. NULL where the
     * driver cannot tell. */
    bool (*is_idle)(void *queue);
    /* There, the same for the work before one of the timer's marks. */
    bool (*has_passed)(void *queue, void *mark);
    /* Waits for the work of every queue, other libraries' too. NULL where the driver cannot. */
    fr_error *(*synchronize_all)(void *context);

    /* Checks the host's queue, and makes `*queue` run on it. That is NULL, or an idle queue from an
     * earlier call. */
    fr_error *(*bind_queue)(void *context, fr_native_queue native, void **queue);
    /* NULL where every library shares one context. The first opens the context of the host's queue.
     * Such a one is closed again, after its kernels, memory and queues. */
    fr_error *(*adopt)(fr_native_queue native, void **context,
                       struct fr_capabilities *capabilities);
    void (*close_queue)(void *queue);
    void (*close)(void *context);
} fr_sharing;

#endif
