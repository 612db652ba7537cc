/* fr_from_buffer. */
#include "io/buffer.h"

#include "ops/scope.h"
#include "ops/transfer.h"
#include "runtime/loan.h"

#include <ferrule/array.h>

#define OPERATION "from_buffer"

static fr_error *check_copy_allowed(const fr_buffer *b, const char *reason)
{
    if (!b->must_share) return NULL;
    return fr__error(FR_ERROR_UNSUPPORTED,
                     OPERATION ": %s, so a copy is needed, which was forbidden", reason);
}

static fr_error *upload(const fr_taken_buffer *t, fr_stream_state *stream, const char *reason,
                        fr_array *array)
{
    FR_TRY(check_copy_allowed(&t->buffer, reason));
    return fr__uploaded_array(OPERATION, stream, &t->layout, fr__pointer(t->lowest), array);
}

static fr_error *import_host(fr_taken_buffer *t, fr_foreign_memory *f, fr_array *array)
{
    fr_device_state *device = f->stream->device;
    const fr_sharing *sharing = device->backend->sharing;
    fr__align_address(t->lowest, f);
    const char *reason =
        t->buffer.ownership == FR_COPIED ? "the ownership is FR_COPIED" : fr__reason_to_copy(f);
    if (reason) return upload(t, f->stream, reason, array);
    if (sharing) {
        fr_error *error = sharing->wrap_host(device->context, fr__pointer(f->memory), f->skipped,
                                             f->skipped + t->layout.bytes, &f->memory);
        FR_TRY(fr__error_within(fr__device_error(device, error), OPERATION));
        if (!f->memory)
            return upload(t, f->stream, "the device cannot reach this host memory", array);
        if (sharing->release) fr__buffer_add_reference(t, f->memory);
    }
    return fr__foreign_array(OPERATION, f, array);
}

static fr_error *import_from_device(fr_taken_buffer *t, fr_foreign_memory *f, fr_array *array)
{
    f->is_being_written = true;
    f->is_unaligned = t->is_unaligned;
    f->memory = (uintptr_t)t->buffer.memory;
    f->skipped = t->lowest;
    if (t->buffer.kind == FR_MEMORY_CUDA) fr__align_address(t->lowest, f);
    const char *reason = fr__reason_to_copy(f);
    bool is_to_copy = !reason && t->buffer.ownership == FR_COPIED;
    if (reason || is_to_copy)
        FR_TRY(check_copy_allowed(&t->buffer, reason ? reason : "the ownership is FR_COPIED"));
    FR_TRY(fr__foreign_array(OPERATION, f, array));
    if (!is_to_copy) return NULL;
    fr_array lent = *array;
    fr_error *error =
        fr__make_dense(OPERATION, lent, (fr_dense_request){.copies = true, .waits = true}, array);
    fr_array_release(lent);
    return error;
}

static fr_error *import(fr_taken_buffer *t, fr_stream_state *stream, fr_ints shape, fr_dtype dtype,
                        fr_array *array)
{
    FR_TRY(fr__error_within(fr__collect_before_borrowing(stream), OPERATION));
    FR_TRY(fr__error_within(fr__buffer_bind(t, stream, dtype, shape, false), OPERATION));
    fr_foreign_memory f = {stream, &t->layout, .lender = &t->lender};
    if (!t->layout.bytes) return fr__foreign_array(OPERATION, &f, array);
    return t->buffer.kind == FR_MEMORY_HOST ? import_host(t, &f, array)
                                            : import_from_device(t, &f, array);
}

fr_array fr_from_buffer(fr_scope scope, const fr_buffer *buffer, fr_ints shape, fr_dtype dtype)
{
    fr_taken_buffer t;
    fr_stream_state *stream = NULL;
    fr_array own = {0};
    fr_error *error = fr__error_within(fr__buffer_take(buffer, &t), OPERATION);
    if (!error) error = fr__scope_use_stream(OPERATION, scope, &stream);
    if (!error) error = import(&t, stream, shape, dtype, &own);
    fr__buffer_end(&t);
    if (stream) stream->users--;
    return fr__end_import(OPERATION, scope, own, error);
}
