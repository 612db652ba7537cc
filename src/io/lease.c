/* Leases of arrays' native memory. A lease's handle holds a node of dense data, so that no update
 * takes its memory over. */
#include "io/buffer.h"

#include "base/handle.h"
#include "base/sized.h"
#include "graph/node.h"
#include "ops/transfer.h"
#include "runtime/loan.h"

#include <ferrule/array.h>

#define OPERATION "lease_open"

/* Data no longer changes, and `dense` keeps it, so it may be read without the lock. */
static fr_error *hand_over(fr_array dense, void *queue, uint64_t *id)
{
    fr__lock_handles();
    fr_node *data = fr__handle_object(dense.id, FR_HANDLE_ARRAY);
    fr__unlock_handles();
    if (!data) return fr__handle_error(OPERATION, dense.id, FR_HANDLE_ARRAY);
    fr_device_state *device = data->stream->device;
    const fr_sharing *sharing = device->backend->sharing;
    fr_native_queue native = (fr_native_queue)(intptr_t)queue;
    if (queue && !sharing)
        return fr__error(FR_ERROR_ARGUMENT, OPERATION ": a queue was given, and %s has none",
                         device->name);
    if (queue) FR_TRY(fr__error_within(sharing->check_queue(device->context, native), OPERATION));
    if (queue && data->storage) FR_TRY(fr__storage_precede(data->storage, &native));

    fr__lock_handles();
    *id = fr__handle_open(FR_HANDLE_LEASE, data, 0);
    if (*id) fr__node_retain(data)->stream->is_lent = true;
    if (*id && sharing && data->storage) data->storage->block->is_exported = true;
    fr__unlock_handles();
    return *id ? NULL : fr__no_memory();
}

static fr_error *open_lease(fr_array array, const fr_lease_options *given, uint64_t *id)
{
    fr_lease_options options;
    FR_TRY(fr__read_sized(OPERATION, given, &options, sizeof options));
    fr__collect(false);
    fr_array dense;
    fr_dense_request request = {.copies = options.is_writable, .waits = !options.queue};
    FR_TRY(fr__make_dense(OPERATION, array, request, &dense));
    fr_error *error = hand_over(dense, options.queue, id);
    fr_array_release(dense);
    return error;
}

fr_status fr_lease_open(fr_array array, const fr_lease_options *options, fr_lease *lease)
{
    if (!lease)
        return fr__report(fr__error(FR_ERROR_ARGUMENT, OPERATION ": the result pointer is NULL"));
    lease->id = 0;
    return fr__report(open_lease(array, options, &lease->id));
}

static fr_lease_info describe(const fr_node *data)
{
    const fr_device_state *device = data->stream->device;
    const fr_sharing *sharing = device->backend->sharing;
    uint64_t size = fr__dtypes[data->dtype].size, offset = (uint64_t)data->offset * size;
    fr_lease_info info = {.kind = fr__memory_kind(device), .bytes = (uint64_t)data->size * size};
    if (info.bytes && info.kind == FR_MEMORY_OPENCL) info.offset = offset;
    if (info.bytes) info.memory = fr__pointer(data->storage->block->memory + offset - info.offset);
    if (sharing) {
        info.queue = (void *)(intptr_t)sharing->native_queue(data->stream->queue);
        info.context = sharing->native_context(device->context);
    }
    return info;
}

fr_status fr_lease_get_info(fr_lease lease, fr_lease_info *info)
{
    fr__lock_handles();
    const fr_node *data = fr__handle_object(lease.id, FR_HANDLE_LEASE);
    fr_lease_info full = data ? describe(data) : (fr_lease_info){0};
    fr__unlock_handles();
    return fr__report(data ? fr__fill_sized("lease_get_info", info, &full, sizeof full)
                           : fr__handle_error("lease_get_info", lease.id, FR_HANDLE_LEASE));
}

fr_status fr_lease_release(fr_lease lease)
{
    fr__lock_handles();
    fr_node *data = fr__handle_close(lease.id, FR_HANDLE_LEASE);
    if (data) fr__node_release(data);
    fr__unlock_handles();
    return data ? FR_OK : fr__report(fr__handle_error("lease_release", lease.id, FR_HANDLE_LEASE));
}
