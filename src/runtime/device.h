/* A device's struct lasts as long as the process. So do its streams, which are recycled. Only an
 * adopted device gives up what the driver holds for it: see adoption.h.
 *
 * Locks nest in this order: handles, a stream's, a device's, the events'. */
#ifndef FR_RUNTIME_DEVICE_H
#define FR_RUNTIME_DEVICE_H

#include "backend/backend.h"
#include "base/list.h"
#include "base/thread.h"

typedef struct {
    uint64_t reserved; /* Held from the driver. */
    uint64_t cached;
    uint64_t in_use;
    uint64_t peak;
    uint64_t highest_ever; /* Like `peak`, but never reset. */
} fr_memory_counts;

typedef struct {
    struct fr_block *first, *last;
    uint64_t count, bytes;
} fr_block_list;

enum { FR_KERNEL_BUCKETS = 1024 };

typedef enum { FR_LISTED, FR_ATTACHED, FR_IN_TRANSITION, FR_DETACHED } fr_tenure;

typedef struct fr_device_state {
    const fr_backend *backend;
    void *context;
    fr_capabilities capabilities;
    char name[32];
    int index;
    struct fr_device_state *next;
    struct fr_stream_state *default_stream;
    struct fr_stream_state *_Atomic streams;
    struct fr_stream_state *_Atomic last_reused; /* Where the search for an idle one begins. */
    atomic_long streams_to_add;                  /* Before the next search. */
    fr_error *_Atomic failure; /* It is lost or detached, or the process has forked. */
    _Atomic fr_tenure tenure;  /* It becomes and ceases to be attached under the handle lock. */
    atomic_uint generation;    /* From 1. It changes when all kernels are unloaded. */
    atomic_long users;         /* Its handles, and foreign memory that needs its context. */
    atomic_long visitors;      /* See fr__device_enter. */
    fr_link listeners;         /* Under the events' lock. */
    atomic_uint_least64_t memory_limit; /* 0 for none. */
    atomic_uint_least64_t kernels_launched, kernels_compiled, plans_built, temporary_bytes;

    fr_mutex lock; /* Guards the rest, and the streams' free blocks. Never held across a driver. */
    fr_memory_counts memory;
    fr_block_list quarantine; /* See pool.h. */
    atomic_size_t loans_in_quarantine;
    struct fr_kernel_state *kernels[FR_KERNEL_BUCKETS];
    size_t kernel_count;                /* In these three a large kernel counts as several. */
    size_t kernels_held, kernels_added; /* At the last sweep, and since. */
} fr_device_state;

extern const fr_backend *const fr__backends[];
extern const size_t fr__backend_count;

/* These may load a driver, so call them under no lock. */
fr_error *fr__device_named(const char *name, fr_device_state **device);
fr_error *fr__default_device(fr_device_state **device);
fr_error *fr__count_devices(const char *backend, int *count);
fr_error *fr__resolve_device(const char *operation, fr_device handle, fr_device_state **device);

/* Call these two under the handle lock. The first is for a handle that has been resolved, since
 * another thread may have released it meanwhile, and the device may be detached. */
bool fr__is_live_device(fr_device handle);
fr_error *fr__open_device_handle(fr_device_state *device, uint64_t *id);

/* For adoption.c. The first two make a struct, and add it once it has its context and capabilities.
 * Between the last two, no other thread opens a device of the back end. */
fr_device_state *fr__device_new(const fr_backend *backend, int index);
void fr__device_publish(fr_device_state *device);
void fr__begin_opening(const fr_backend *backend);
void fr__end_opening(const fr_backend *backend);

/* Notes that the back end's driver is about to be used. An error in the child of a fork, if the
 * parent had used it. */
fr_error *fr__use_backend(const fr_backend *backend);

/* Every open device, linked through `next`. */
fr_device_state *fr__open_devices(void);

/* Makes forking safe from here on. Call it before first taking any lock. */
void fr__watch_forks(void);

/* How many forks lie behind this process, since the above. */
extern unsigned fr__fork_count;

/* In the child of a fork: frees the registry's lock, and bars the drivers that the parent used. */
void fr__registry_after_fork(void);

/* Passes on a back end's error, or NULL, with the device named; remembers if it was lost. */
fr_error *fr__device_error(fr_device_state *device, fr_error *error);

/* Why the device cannot be used, or NULL. */
static inline fr_error *fr__device_failure(fr_device_state *device)
{
    fr_error *failure = device->failure;
    return failure ? fr__error_retain(failure) : NULL;
}

static inline bool fr__is_forked(const fr_device_state *device)
{
    const fr_error *failure = device->failure;
    return failure && failure->status == FR_ERROR_FORKED;
}

/* These surround use of the context by a call that no handle is sure to outlast, since another
 * thread may release that and detach the device. After a failure there is nothing to leave. */
static inline fr_error *fr__device_enter(fr_device_state *device)
{
    device->visitors++;
    fr_error *failure = fr__device_failure(device);
    if (failure) device->visitors--;
    return failure;
}

static inline void fr__device_leave(fr_device_state *device)
{
    device->visitors--;
}

/* Whether it interprets kernels on the calling thread, a group's items as SIMD lanes. */
static inline bool fr__is_interpreter(const fr_device_state *device)
{
    return !device->backend->emit;
}

#endif
