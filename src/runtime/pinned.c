#include "runtime/pinned.h"

#include "base/fault.h"
#include "base/handle.h"
#include "base/memory.h"
#include "base/sorted.h"
#include "runtime/loan.h"

#include <ferrule/buffer.h>

typedef struct {
    fr_sorted_item item; /* In `with_handles`, by address. */
    fr_device_state *device;
    void *address;
    fr_memory memory;
    fr_storage *storage; /* Over `address`. */
} pinned_buffer;

/* Under the handle lock. */
static fr_sorted with_handles;

fr_storage *fr__hold_pinned(uint64_t address)
{
    fr__lock_handles();
    const pinned_buffer *p = (pinned_buffer *)fr__sorted_last(&with_handles, address);
    bool is_within = p && address - p->item.key < p->storage->block->bytes;
    fr_storage *found = is_within ? fr__storage_hold(p->storage) : NULL;
    fr__unlock_handles();
    return found;
}

static void unpin(void *object)
{
    pinned_buffer *p = object;
    fr_device_state *device = p->device;
    if (!device->backend->sharing)
        fr__free(p->address);
    else if (p->address)
        device->backend->sharing->unpin(device->context, p->address, p->memory);
    device->users--;
    fr__free(p);
}

static fr_error *pin(pinned_buffer *p, size_t bytes)
{
    fr_device_state *device = p->device;
    const fr_sharing *sharing = device->backend->sharing;
    FR_TRY(fr__device_failure(device));
    if (fr__fault(FR_FAULT_DEVICE_MEMORY)) return fr__error(FR_ERROR_NO_MEMORY, "injected fault");
    if (sharing) FR_TRY(fr__check_allocation(device, bytes));
    void *address = sharing ? NULL : fr__alloc_aligned(bytes);
    if (sharing)
        FR_TRY(
            fr__device_error(device, sharing->pin(device->context, bytes, &address, &p->memory)));
    p->address = address;
    if (!address) return fr__no_memory();
    return fr__storage_borrow(device->default_stream, (uintptr_t)address, bytes, false,
                              (fr_lender){unpin, p}, &p->storage);
}

static fr_error *create(fr_device handle, size_t bytes, uint64_t *id, void **memory)
{
    if (bytes == 0) return fr__error(FR_ERROR_ARGUMENT, "pinned_create: the size is 0");
    fr_device_state *device;
    FR_TRY(fr__resolve_device("pinned_create", handle, &device));
    pinned_buffer *p = fr__alloc_zeroed(1, sizeof *p);
    if (!p) return fr__no_memory();
    p->device = device;
    fr__lock_handles();
    bool is_live = fr__is_live_device(handle);
    device->users += is_live;
    fr__unlock_handles();
    if (!is_live) {
        fr__free(p);
        return fr__handle_error("pinned_create", handle.id, FR_HANDLE_DEVICE);
    }
    fr_error *error = pin(p, bytes);
    if (error) {
        unpin(p);
        return fr__error_within(error, "pinned_create: %zu bytes", bytes);
    }
    fr__lock_handles();
    *id = fr__handle_open(FR_HANDLE_PINNED, p, 0);
    if (*id) {
        fr__sorted_add(&with_handles, &p->item, (uintptr_t)p->address);
        *memory = p->address;
    } else {
        fr__storage_drop(p->storage);
    }
    fr__unlock_handles();
    return *id ? NULL : fr__no_memory();
}

fr_status fr_pinned_create(fr_device device, size_t bytes, fr_pinned *pinned, void **memory)
{
    if (pinned) pinned->id = 0;
    if (memory) *memory = NULL;
    if (!pinned || !memory)
        return fr__report(fr__error(FR_ERROR_ARGUMENT, "pinned_create: a result pointer is NULL"));
    fr__collect(false);
    return fr__report(create(device, bytes, &pinned->id, memory));
}

fr_status fr_pinned_release(fr_pinned handle)
{
    fr__lock_handles();
    pinned_buffer *p = fr__handle_close(handle.id, FR_HANDLE_PINNED);
    if (p) {
        fr__sorted_remove(&with_handles, &p->item);
        fr__storage_drop(p->storage);
    }
    fr__unlock_handles();
    return p ? FR_OK : fr__report(fr__handle_error("pinned_release", handle.id, FR_HANDLE_PINNED));
}
