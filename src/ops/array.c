/* An array's handle, properties and evaluation. */
#include "ops/array.h"

#include "base/handle.h"
#include "base/sized.h"
#include "ops/call.h"
#include "runtime/stream.h"
#include "schedule/run/evaluate.h"

fr_status fr_array_release(fr_array array)
{
    fr__lock_handles();
    fr_node *node = fr__handle_close(array.id, FR_HANDLE_ARRAY);
    if (node) fr__node_release(node);
    fr__unlock_handles();
    if (node || fr__is_status_handle(array.id)) return FR_OK;
    return fr__report(fr__handle_error("array_release", array.id, FR_HANDLE_ARRAY));
}

fr_array fr_array_dup(fr_scope scope, fr_array array)
{
    fr_call call;
    fr__call_begin(&call, scope, "array_dup");
    return fr__call_end(&call, fr__operand(&call, array));
}

static fr_error *known_error(const char *operation, fr_array array)
{
    fr__lock_handles();
    const fr_node *node = fr__handle_object(array.id, FR_HANDLE_ARRAY);
    fr_error *error = node ? fr__error_retain(fr__node_error(node))
                           : fr__handle_error(operation, array.id, FR_HANDLE_ARRAY);
    if (node && !error) error = fr__device_failure(node->stream->device);
    fr__unlock_handles();
    return error;
}

fr_status fr_array_status(fr_array array)
{
    return fr__report(known_error("array_status", array));
}

size_t fr_array_error(fr_array array, char *text, size_t capacity)
{
    fr_error *error = known_error("array_error", array);
    size_t length = fr__copy_string(text, capacity, error ? error->message : "");
    fr__error_release(error);
    return length;
}

static fr_error *describe(const char *operation, fr_array array, fr_array_info *info)
{
    const fr_node *node = fr__handle_object(array.id, FR_HANDLE_ARRAY);
    if (!node) return fr__handle_error(operation, array.id, FR_HANDLE_ARRAY);
    if (node->kind == FR_NODE_FAILED) return fr__error_retain(node->error);
    info->dtype = node->dtype;
    info->rank = node->rank;
    info->size = node->size;
    memcpy(info->shape, node->shape, node->rank * sizeof *node->shape);
    fr__copy_string(info->device, sizeof info->device, node->stream->device->name);
    return NULL;
}

fr_status fr_array_get_info(fr_array array, fr_array_info *info)
{
    fr_array_info full = {0};
    fr__lock_handles();
    fr_error *error = describe("array_get_info", array, &full);
    fr__unlock_handles();
    return fr__report(error ? error : fr__fill_sized("array_get_info", info, &full, sizeof full));
}

fr_error *fr__describe_sound_array(const char *operation, fr_array array, fr_array_info *info)
{
    FR_TRY(known_error(operation, array));
    fr__lock_handles();
    fr_error *error = describe(operation, array, info);
    fr__unlock_handles();
    return error;
}

fr_status fr_eval(const fr_array *arrays, size_t count)
{
    return fr__report(fr__evaluate("eval", arrays, count, true));
}

fr_status fr_async_eval(const fr_array *arrays, size_t count)
{
    return fr__report(fr__evaluate("async_eval", arrays, count, false));
}

fr_status fr_explain(const fr_array *arrays, size_t count, char *text, size_t capacity,
                     size_t *length)
{
    fr_text full = {0};
    fr_error *error = fr__explain(arrays, count, &full);
    return fr__report_text(error, &full, text, capacity, length);
}
