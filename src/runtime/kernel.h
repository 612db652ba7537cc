/* Kernels, cached in memory by their IR and on disk by their source. */
#ifndef FR_RUNTIME_KERNEL_H
#define FR_RUNTIME_KERNEL_H

#include "runtime/stream.h"

typedef struct fr_kernel_state {
    fr_device_state *device;
    fr_ir ir;
    uint64_t hash;
    struct fr_kernel_state *next;
    atomic_long refs;     /* With none it stays cached, until the cache is full. */
    fr_mutex building;    /* So that two streams do not build it twice. */
    void *_Atomic loaded; /* The back end's kernel, once built. */
    struct fr_kernel_state *_Atomic sketched; /* Held. */
} fr_kernel_state;

/* Finds or adds the kernel, without building it. Consumes `ir`. */
fr_error *fr__kernel_acquire(fr_device_state *device, fr_ir *ir, fr_kernel_state **kernel);

/* Accepts NULL, and is safe under any lock. Whatever was launched may still be running. */
void fr__kernel_release(fr_kernel_state *kernel);

/* An entry that is never built can be the key to another kernel, which it then holds. The first
 * gives the caller a hold on that, or NULL. */
fr_kernel_state *fr__kernel_sketched(const fr_kernel_state *sketch);
void fr__kernel_set_sketched(fr_kernel_state *sketch, fr_kernel_state *kernel);

/* Builds those that are not built yet, in parallel, skipping NULLs. A failure goes in `errors`,
 * which has an item for each kernel, and is not remembered. */
void fr__kernels_build(fr_kernel_state *const *kernels, size_t count, fr_error **errors);

/* Drops the kernels that nothing holds, if the device has more than `allowance` in all. Returns
 * whether there were any. */
bool fr__kernels_evict(fr_device_state *device, size_t allowance);

/* Leaves every kernel to be built again. Nothing else may be using the device. */
void fr__kernels_unload(fr_device_state *device);

#endif
