/* Copies between the host and devices. They wait, so they work outside the handle lock. */
#include "ops/transfer.h"

#include "base/handle.h"
#include "base/memory.h"
#include "graph/layout.h"
#include "ops/call.h"
#include "ops/promotion.h"
#include "ops/scope.h"
#include "runtime/storage.h"
#include "schedule/run/evaluate.h"

#include <ferrule/array.h>
#include <inttypes.h>

static fr_error *check_host_bytes(const char *operation, const void *data, size_t bytes,
                                  fr_ints shape, fr_dtype dtype)
{
    fr_builder checker = {.operation = operation};
    if (!fr__is_dtype(dtype))
        fr__fail(&checker, FR_ERROR_TYPE, "%d is not an element type", (int)dtype);
    int64_t size = fr__checked_size(&checker, shape);
    if (size < 0) return checker.error;
    uint64_t needed = (uint64_t)size * fr__dtypes[dtype].size;
    if (bytes != needed)
        fr__fail(&checker, FR_ERROR_ARGUMENT,
                 "a %s array of shape %s has %" PRIu64 " bytes, not %zu", fr_dtype_name(dtype),
                 fr__shape_text(shape).text, needed, bytes);
    if (bytes && !data) fr__fail(&checker, FR_ERROR_ARGUMENT, "the data pointer is NULL");
    return checker.error;
}

static fr_array upload(const char *operation, fr_scope scope, const void *data, size_t bytes,
                       fr_ints shape, fr_dtype dtype)
{
    fr_stream_state *stream;
    fr_storage *storage = NULL;
    fr_error *error = fr__scope_stream(operation, scope, &stream);
    if (!error) error = check_host_bytes(operation, data, bytes, shape, dtype);
    if (!error && bytes)
        error =
            fr__error_within(fr__storage_upload(stream, data, bytes, &storage), "%s", operation);
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, operation);
    return fr__call_end(&call,
                        error ? fr__fail_with(b, error) : fr__data(b, storage, shape, dtype));
}

fr_array fr_from_host(fr_scope scope, const void *data, size_t bytes, fr_ints shape, fr_dtype dtype)
{
    return upload("from_host", scope, data, bytes, shape, dtype);
}

static bool is_dense_data(const fr_node *data)
{
    return data->size == 0 || fr__is_dense(fr__shape_of(data), fr__attributes(data));
}

/* A handle of our own to the array's value, which will be dense once it is evaluated. */
static fr_error *open_dense(const char *operation, fr_array array, bool copies, fr_array *dense)
{
    fr_node *node = fr__handle_object(array.id, FR_HANDLE_ARRAY);
    if (!node) return fr__handle_error(operation, array.id, FR_HANDLE_ARRAY);
    FR_TRY(fr__error_retain(fr__node_error(node)));
    /* Evaluation leaves an untyped scalar as it is, and may turn a view into strided data. */
    bool is_dense = fr__node_fold_view(node) ? is_dense_data(node) : !fr__is_untyped(node);
    fr_builder b = {.operation = operation, .stream = node->stream};
    if (copies || !is_dense) node = fr__copy(&b, node);
    return fr__end_with_own_handle(&b, node, dense);
}

/* Sets `is_dense` to false if an evaluation, perhaps another thread's, has made it strided. */
static fr_error *evaluate_dense(const char *operation, fr_array dense, fr_dense_request request,
                                bool *is_dense)
{
    FR_TRY(request.waits ? fr__evaluate(operation, &dense, 1, true)
                         : fr__evaluate_after(operation, &dense, 1, request.after, NULL));
    fr__lock_handles();
    fr_node *node = fr__handle_object(dense.id, FR_HANDLE_ARRAY);
    *is_dense = node && fr__node_fold_view(node) && is_dense_data(node);
    fr__unlock_handles();
    return node ? NULL : fr__handle_error(operation, dense.id, FR_HANDLE_ARRAY);
}

fr_error *fr__make_dense(const char *operation, fr_array array, fr_dense_request request,
                         fr_array *dense)
{
    for (bool is_dense = false; !is_dense;) {
        *dense = (fr_array){0};
        fr__lock_handles();
        fr_error *error = open_dense(operation, array, request.copies, dense);
        fr__unlock_handles();
        if (error) return error;
        error = evaluate_dense(operation, *dense, request, &is_dense);
        if (error || !is_dense) fr_array_release(*dense);
        if (error) *dense = (fr_array){0};
        if (error) return error;
    }
    return NULL;
}

/* An array that is stale or has failed is reported later. */
static fr_error *check_destination(const char *operation, fr_array array, const void *data,
                                   size_t bytes)
{
    fr__lock_handles();
    const fr_node *node = fr__handle_object(array.id, FR_HANDLE_ARRAY);
    fr_error *error =
        node && !fr__node_error(node)
            ? check_host_bytes(operation, data, bytes, fr__shape_of(node), node->dtype)
            : NULL;
    fr__unlock_handles();
    return error;
}

fr_error *fr__download(const char *operation, fr_array array, void *data, size_t bytes)
{
    FR_TRY(check_destination(operation, array, data, bytes));
    fr_array dense;
    FR_TRY(fr__make_dense(operation, array, (fr_dense_request){.waits = true}, &dense));
    fr__lock_handles();
    const fr_node *node = fr__handle_object(dense.id, FR_HANDLE_ARRAY);
    fr_storage *storage = node && bytes ? fr__storage_hold(node->storage) : NULL;
    uint64_t offset = storage ? (uint64_t)node->offset * fr__dtypes[node->dtype].size : 0;
    fr__unlock_handles();
    if (!node) return fr__handle_error(operation, dense.id, FR_HANDLE_ARRAY);
    fr_error *error = storage ? fr__storage_download(storage, offset, data, bytes) : NULL;
    fr__storage_drop(storage);
    fr_array_release(dense);
    return fr__error_within(error, "%s", operation);
}

fr_status fr_to_host(fr_array array, void *data, size_t bytes)
{
    return fr__report(fr__download("to_host", array, data, bytes));
}

fr_array fr_to_device(fr_scope scope, fr_array array)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, "to_device");
    const fr_stream_state *destination = b->stream;
    fr_node *x = fr__typed(b, fr__operand(&call, array));
    if (!x || x->stream->device == destination->device) return fr__call_end(&call, x);

    int64_t extents[FR_MAX_RANK];
    fr_ints shape = {memcpy(extents, x->shape, x->rank * sizeof *extents), x->rank};
    fr_dtype dtype = x->dtype;
    size_t bytes = (size_t)x->size * fr__dtypes[dtype].size;
    fr__unlock_handles();

    fr_error *error =
        fr__error_within(fr__check_allocation(destination->device, bytes), "to_device");
    void *staging = error ? NULL : fr__alloc(bytes);
    if (!error)
        error = staging ? fr__download("to_device", array, staging, bytes) : fr__no_memory();
    fr_array moved = error ? fr__failed_array("to_device", scope, error)
                           : upload("to_device", scope, staging, bytes, shape, dtype);
    fr__free(staging);
    return moved;
}
