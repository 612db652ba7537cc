/* The options of an import or export, and the copies that they call for. */
#include "io/dlpack.h"

#include "base/handle.h"
#include "base/sized.h"
#include "ops/call.h"

#include <ferrule/ferrule.h>
#include <inttypes.h>

fr_error *fr__exchange_begin(fr_exchange *e, const char *operation,
                             const fr_dlpack_options *options)
{
    *e = (fr_exchange){.operation = operation};
    FR_TRY(fr__read_sized("the options", options, &e->options, sizeof e->options));
    if ((unsigned)e->options.copy > FR_COPY_NEVER)
        return fr__error(FR_ERROR_ARGUMENT, "%d is not a value of fr_copying",
                         (int)e->options.copy);
    if (e->options.stream < FR_DLPACK_UNORDERED)
        return fr__error(FR_ERROR_ARGUMENT, "%" PRId64 " is not a stream", e->options.stream);
    return NULL;
}

fr_error *fr__exchange_route(fr_exchange *e, fr_device_state *source)
{
    e->source = e->destination = source;
    if (e->options.device.type) FR_TRY(fr__device_of_dlpack(e->options.device, &e->destination));
    if (e->options.stream > 0 && !fr__has_dlpack_streams(source->backend) &&
        !fr__has_dlpack_streams(e->destination->backend))
        return fr__error(FR_ERROR_ARGUMENT,
                         "the stream %" PRId64 " was given, but only CUDA takes one, not %s",
                         e->options.stream, source->name);
    if (e->destination == source || e->options.copy != FR_COPY_NEVER) return NULL;
    return fr__error(FR_ERROR_UNSUPPORTED, "going from %s to %s takes a copy, which was forbidden",
                     source->name, e->destination->name);
}

fr_error *fr__exchange_may_copy(const fr_exchange *e, const char *reason)
{
    if (e->options.copy != FR_COPY_NEVER) return NULL;
    return fr__error(FR_ERROR_UNSUPPORTED, "%s, so a copy is needed, which was forbidden", reason);
}

static fr_error *open_own(const char *operation, fr_array from, bool copies, fr_array *own)
{
    fr_node *node = fr__handle_object(from.id, FR_HANDLE_ARRAY);
    if (!node) return fr__handle_error(operation, from.id, FR_HANDLE_ARRAY);
    FR_TRY(fr__error_retain(fr__node_error(node)));
    fr_builder b = {.operation = operation, .stream = node->stream};
    /* Evaluation leaves an untyped scalar as it is. */
    if (copies || fr__is_untyped(node)) node = fr__copy(&b, node);
    return fr__end_with_own_handle(&b, node, own);
}

fr_error *fr__exchange_take(fr_exchange *e, fr_array from, bool copies)
{
    fr_array own = {0};
    fr__lock_handles();
    fr_error *error = open_own(e->operation, from, copies, &own);
    fr__unlock_handles();
    if (error) return error;
    if (e->array.id) fr_array_release(e->array);
    e->array = own;
    e->is_copy |= copies;
    return NULL;
}

/* Each failure here is carried on by the next handle. */
static fr_error *move(fr_exchange *e)
{
    fr_device device;
    fr_stream stream;
    fr_device_open(e->destination->name, &device);
    fr_device_default_stream(device, &stream);
    fr_scope scope = fr_scope_open(stream);
    fr_error *error = fr__exchange_take(e, fr_to_device(scope, e->array), false);
    fr_scope_close(scope);
    fr_stream_release(stream);
    fr_device_release(device);
    e->is_copy = true;
    return fr__error_within(error, "%s", e->operation);
}

fr_error *fr__exchange_deliver(fr_exchange *e)
{
    if (e->destination != e->source) return move(e);
    if (e->options.copy != FR_COPY_ALWAYS || e->is_copy) return NULL;
    return fr__exchange_take(e, e->array, true);
}
