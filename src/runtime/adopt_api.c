/* The functions of <ferrule/adopt.h>. */
#include "base/handle.h"
#include "runtime/adoption.h"
#include "runtime/capabilities.h"
#include "runtime/loan.h"

#include <ferrule/adopt.h>
#include <string.h>

/* Under the handle lock. The stream's one user is from now on itself. */
static void attach(fr_stream_state *stream, fr_lender lender)
{
    stream->is_attached = true;
    stream->lender = lender;
    fr__adoption_count++;
}

/* Gives NULL and the id 0 if the queue is not attached. */
static fr_error *reopen(const fr_backend *backend, fr_native_queue native, uint64_t *id)
{
    fr_error *error = NULL;
    *id = 0;
    fr__lock_handles();
    for (fr_device_state *device = fr__open_devices(); device && !*id && !error;
         device = device->next)
        if (device->backend == backend && device->tenure == FR_ATTACHED &&
            backend->sharing->native_queue(device->default_stream->queue) == native)
            error = fr__open_device_handle(device, id);
    fr__unlock_handles();
    return error;
}

/* The compiler's identity names the model and the driver; the rest may differ for a part of one. */
static bool are_alike(const fr_capabilities *a, const fr_capabilities *b)
{
    return strcmp(a->compiler_identity, b->compiler_identity) == 0 &&
           a->compute_units == b->compute_units && a->max_group_size == b->max_group_size &&
           a->has_float64 == b->has_float64 && a->memory_bytes == b->memory_bytes &&
           a->max_allocation_bytes == b->max_allocation_bytes;
}

/* A struct for the context, in transition; NULL without memory. */
static fr_device_state *claim_device(const fr_backend *backend, int listed_count, void *context,
                                     const fr_capabilities *capabilities)
{
    int index = listed_count;
    for (fr_device_state *device = fr__open_devices(); device; device = device->next) {
        if (device->backend != backend) continue;
        if (index <= device->index) index = device->index + 1;
        if (!fr__is_reusable(device) || !are_alike(&device->capabilities, capabilities)) continue;
        device->tenure = FR_IN_TRANSITION;
        device->context = context;
        device->failure = NULL;
        return device;
    }
    fr_device_state *device = fr__device_new(backend, index);
    if (!device) return NULL;
    device->tenure = FR_IN_TRANSITION;
    device->context = context;
    device->capabilities = *capabilities;
    fr__device_publish(device);
    return device;
}

static fr_error *attach_device(const fr_backend *backend, int listed_count, fr_native_queue native,
                               uint64_t *id)
{
    void *context;
    fr_capabilities capabilities;
    FR_TRY(fr__check_capability_switch());
    FR_TRY(backend->sharing->adopt(native, &context, &capabilities));
    fr__limit_capabilities(&capabilities);
    fr_device_state *device = claim_device(backend, listed_count, context, &capabilities);
    if (!device) {
        backend->sharing->close(context);
        return fr__no_memory();
    }
    fr_error *error = fr__stream_acquire(device, &native, &device->default_stream);
    if (error) {
        fr__close_adopted_device(device);
        return error;
    }
    fr__lock_handles();
    attach(device->default_stream, (fr_lender){0});
    device->tenure = FR_ATTACHED;
    error = fr__open_device_handle(device, id);
    fr__unlock_handles();
    return error;
}

static fr_error *adopt_device(const fr_backend *backend, void *queue, uint64_t *id)
{
    if (!queue) return fr__error(FR_ERROR_ARGUMENT, "the queue is NULL");
    int listed_count;
    FR_TRY(fr__count_devices(backend->name, &listed_count));
    fr_native_queue native = (fr_native_queue)(intptr_t)queue;
    fr__begin_opening(backend);
    fr_error *error = reopen(backend, native, id);
    if (!error && !*id) error = attach_device(backend, listed_count, native, id);
    fr__end_opening(backend);
    return error;
}

fr_status fr_opencl_adopt(void *queue, fr_device *device)
{
    if (!device)
        return fr__report(fr__error(FR_ERROR_ARGUMENT, "opencl_adopt: the result pointer is NULL"));
    fr__collect(false);
    fr_error *error = adopt_device(&fr__opencl_backend, queue, &device->id);
    if (error) device->id = fr__status_handle(error->status);
    return fr__report(fr__error_within(error, "opencl_adopt"));
}

static fr_error *adopt_stream(fr_device handle, void *queue, fr_lender lender, uint64_t *id)
{
    fr_device_state *device;
    FR_TRY(fr__resolve_device("cuda_adopt", handle, &device));
    if (device->backend != &fr__cuda_backend)
        return fr__error(FR_ERROR_ARGUMENT, "cuda_adopt: %s is not a CUDA device", device->name);
    fr_native_queue native = fr__named_queue(device, queue);
    fr_stream_state *stream;
    FR_TRY(fr__error_within(fr__stream_acquire(device, &native, &stream), "cuda_adopt"));
    fr__lock_handles();
    *id = fr__handle_open(FR_HANDLE_STREAM, stream, 0);
    if (*id) attach(stream, lender);
    stream->users += *id ? 1 : -1;
    fr__unlock_handles();
    return *id ? NULL : fr__no_memory();
}

fr_status fr_cuda_adopt(fr_device device, void *native_stream, fr_destructor deleter, void *context,
                        fr_stream *stream)
{
    fr__collect(false);
    fr_error *error =
        stream ? adopt_stream(device, native_stream, (fr_lender){deleter, context}, &stream->id)
               : fr__error(FR_ERROR_ARGUMENT, "cuda_adopt: the result pointer is NULL");
    if (error && stream) stream->id = fr__status_handle(error->status);
    if (error && deleter) deleter(context);
    return fr__report(error);
}

/* Closes a handle of an adopted device or stream, and detaches that. */
static fr_error *detach(const char *operation, uint64_t id, fr_handle_kind kind)
{
    fr__lock_handles();
    void *object = fr__handle_object(id, kind);
    fr_device_state *device = kind == FR_HANDLE_DEVICE ? object : NULL;
    fr_stream_state *stream = device ? device->default_stream : object;
    bool is_adopted =
        stream && stream->is_attached && (device || stream->device->tenure == FR_LISTED);
    unsigned attachment = is_adopted ? stream->attachments_ended : 0;
    if (is_adopted) fr__handle_close(id, kind);
    fr__unlock_handles();
    if (!object && id) return fr__handle_error(operation, id, kind);
    if (!is_adopted)
        return fr__error(FR_ERROR_ARGUMENT, "%s: the handle is not of something adopted",
                         operation);

    fr_error *error = fr__await_adopted_work(stream);
    if (device)
        device->users--;
    else
        stream->users--;
    if (error) return error;
    fr__collect(true);
    return fr__error_within(fr__await_detachment(stream, attachment), "%s", operation);
}

fr_status fr_opencl_detach(fr_device device)
{
    return fr__report(detach("opencl_detach", device.id, FR_HANDLE_DEVICE));
}

fr_status fr_cuda_detach(fr_stream stream)
{
    return fr__report(detach("cuda_detach", stream.id, FR_HANDLE_STREAM));
}
