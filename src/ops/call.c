#include "ops/call.h"

#include "base/handle.h"
#include "ops/scope.h"
#include "schedule/run/evaluate.h"

fr_builder *fr__call_begin(fr_call *call, fr_scope handle, const char *operation)
{
    *call = (fr_call){.builder.operation = operation};
    fr__lock_handles();
    const fr_scope_state *scope = fr__handle_object(handle.id, FR_HANDLE_SCOPE);
    if (!scope) {
        call->builder.error = fr__handle_error(operation, handle.id, FR_HANDLE_SCOPE);
        return &call->builder;
    }
    call->scope = handle.id;
    call->builder.stream = scope->stream;
    if (scope->error) call->builder.error = fr__error_retain(scope->error);
    return &call->builder;
}

fr_node *fr__operand(fr_call *call, fr_array array)
{
    fr_builder *b = &call->builder;
    if (b->error) return NULL;
    fr_node *node = fr__handle_object(array.id, FR_HANDLE_ARRAY);
    if (!node) return fr__fail_with(b, fr__handle_error(b->operation, array.id, FR_HANDLE_ARRAY));
    fr_error *error = fr__node_error(node);
    if (error) return fr__fail_with(b, fr__error_retain(error));
    if (fr__is_untyped(node)) return node;

    if (node->stream->device != b->stream->device) {
        if (call->has_device)
            return fr__fail(b, FR_ERROR_MIXED_DEVICES,
                            "the operands are on %s and %s; move one with fr_to_device",
                            b->stream->device->name, node->stream->device->name);
        b->stream = node->stream;
    }
    call->has_device = true;
    return node;
}

/* A node that carries the error; NULL without memory. */
static fr_node *failed_node(fr_error *error)
{
    fr_node *node = fr__node_allocate(0, 0);
    if (node) node->error = fr__error_retain(error);
    return node;
}

/* Inlined, so that the usual single result pays for no loop. */
__attribute__((always_inline)) static inline fr_status end(fr_call *call, fr_node *const *results,
                                                           size_t count, fr_array *arrays)
{
    fr_builder *b = &call->builder;
    if (!b->error && b->stream->device->failure) b->error = fr__device_failure(b->stream->device);
    for (size_t i = 0; i < count; i++) {
        if (!b->error && !results[i]) fr__fail(b, FR_ERROR_INTERNAL, "no result was recorded");
        fr_node *node = b->error ? failed_node(b->error) : fr__node_retain(results[i]);
        arrays[i].id =
            node && call->scope ? fr__handle_open(FR_HANDLE_ARRAY, node, call->scope) : 0;
        if (arrays[i].id) continue;
        if (node) fr__node_release(node);
        fr__fail_with(b, fr__no_memory());
        arrays[i].id = fr__status_handle(b->error->status);
    }
    fr__builder_end(b);
    bool is_overdue = false;
    for (size_t i = 0; i < count && !b->error; i++)
        is_overdue |= fr__is_overdue(results[i]);
    fr__unlock_handles();

    if (b->error) return fr__report(b->error);
    /* If it cannot start, it stays pending, and whoever needs it learns why. */
    if (is_overdue) fr__error_release(fr__evaluate(b->operation, arrays, count, false));
    return FR_OK;
}

fr_array fr__call_end(fr_call *call, fr_node *result)
{
    fr_array array;
    end(call, &result, 1, &array);
    return array;
}

fr_status fr__call_end_all(fr_call *call, fr_node *const *results, size_t count, fr_array *arrays)
{
    return end(call, results, count, arrays);
}

fr_error *fr__end_with_own_handle(fr_builder *b, fr_node *result, fr_array *own)
{
    own->id = result ? fr__handle_open(FR_HANDLE_ARRAY, result, 0) : 0;
    if (own->id) fr__node_retain(result);
    fr__builder_end(b);
    return own->id || b->error ? b->error : fr__no_memory();
}

fr_array fr__failed_array(const char *operation, fr_scope scope, fr_error *error)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, operation);
    return fr__call_end(&call, fr__fail_with(b, error));
}

fr_status fr__report_text(fr_error *error, fr_text *full, char *text, size_t capacity,
                          size_t *length)
{
    if (!error && full->failed) error = fr__no_memory();
    size_t full_length = fr__copy_string(text, capacity, error ? "" : fr__text_string(full));
    if (length) *length = full_length;
    fr__text_free(full);
    return fr__report(error);
}
