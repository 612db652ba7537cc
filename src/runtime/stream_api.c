/* The functions of <ferrule/stream.h>. */
#include "base/handle.h"
#include "runtime/interrupt.h"
#include "runtime/loan.h"
#include "runtime/marker.h"

#include <ferrule/stream.h>

fr_error *fr__resolve_stream(const char *operation, fr_stream handle, fr_stream_state **stream)
{
    if (handle.id == FR_DEFAULT_STREAM.id) {
        fr_device_state *device;
        FR_TRY(fr__default_device(&device));
        *stream = device->default_stream;
        (*stream)->users++;
        return NULL;
    }
    fr__lock_handles();
    *stream = fr__handle_object(handle.id, FR_HANDLE_STREAM);
    if (*stream) (*stream)->users++;
    fr__unlock_handles();
    return *stream ? NULL : fr__handle_error(operation, handle.id, FR_HANDLE_STREAM);
}

static fr_error *open_handle(const char *operation, fr_device handle, bool is_new, uint64_t *id)
{
    fr_device_state *device;
    FR_TRY(fr__resolve_device(operation, handle, &device));
    fr_stream_state *stream = device->default_stream;
    if (is_new)
        FR_TRY(fr__stream_acquire(device, NULL, &stream));
    else
        stream->users++;
    fr__lock_handles();
    bool is_live = fr__is_live_device(handle);
    *id = is_live ? fr__handle_open(FR_HANDLE_STREAM, stream, 0) : 0;
    fr__unlock_handles();
    if (*id) return NULL;
    stream->users--;
    return is_live ? fr__no_memory() : fr__handle_error(operation, handle.id, FR_HANDLE_DEVICE);
}

static fr_status open_stream(const char *operation, fr_device device, bool is_new,
                             fr_stream *stream)
{
    if (!stream)
        return fr__report(
            fr__error(FR_ERROR_ARGUMENT, "%s: the result pointer is NULL", operation));
    fr_status status = fr__report(open_handle(operation, device, is_new, &stream->id));
    /* Never zero, or a caller that missed the failure would get the default stream. */
    if (status != FR_OK) stream->id = fr__status_handle(status);
    return status;
}

fr_status fr_stream_create(fr_device device, fr_stream *stream)
{
    return open_stream("stream_create", device, true, stream);
}

fr_status fr_device_default_stream(fr_device device, fr_stream *stream)
{
    return open_stream("device_default_stream", device, false, stream);
}

fr_status fr_stream_release(fr_stream handle)
{
    if (handle.id == FR_DEFAULT_STREAM.id || fr__is_status_handle(handle.id)) return FR_OK;
    fr__lock_handles();
    fr_stream_state *stream = fr__handle_close(handle.id, FR_HANDLE_STREAM);
    fr__unlock_handles();
    if (!stream) return fr__report(fr__handle_error("stream_release", handle.id, FR_HANDLE_STREAM));
    stream->users--;
    return FR_OK;
}

fr_status fr_stream_synchronize(fr_stream handle)
{
    fr_stream_state *stream;
    fr_error *error = fr__resolve_stream("stream_synchronize", handle, &stream);
    if (error) return fr__report(error);
    /* A lost device's work cannot succeed, so there is no use in waiting for the host to let it go.
     */
    uint64_t ticket = stream->device->failure ? fr__last_free_ticket(stream) : stream->submitted;
    error = fr__stream_wait_interruptibly(stream, ticket);
    bool has_waited = !error;
    if (has_waited) error = fr__take_unclaimed(stream);
    stream->users--;
    fr__collect(has_waited);
    return fr__report(error);
}
