#include "io/foreign.h"

#include "base/handle.h"
#include "base/memory.h"
#include "graph/layout.h"
#include "ops/call.h"
#include "runtime/loan.h"

#include <ferrule/array.h>

/* Leaves room for byte counts and index arithmetic in 64 bits. */
static const int64_t max_span = (int64_t)1 << 56;

static fr_ints shape_of(const fr_foreign_layout *l)
{
    return (fr_ints){l->shape, l->rank};
}

static fr_error *measure(fr_foreign_layout *l)
{
    int64_t below = 0, above = 0;
    for (int axis = 0; axis < l->rank; axis++) {
        int64_t reach;
        bool is_far = __builtin_mul_overflow(l->shape[axis] - 1, l->strides[axis], &reach) ||
                      reach > max_span || reach < -max_span;
        if (!is_far) *(reach < 0 ? &below : &above) += reach < 0 ? -reach : reach;
        if (is_far || below + above > max_span)
            return fr__error(FR_ERROR_LIMIT,
                             "the strides %s of the shape %s span more than 2^56 elements",
                             fr__shape_text((fr_ints){l->strides, l->rank}).text,
                             fr__shape_text(shape_of(l)).text);
    }
    l->first = below;
    l->bytes = (uint64_t)((below + above + 1) * fr__dtypes[l->dtype].size);
    return NULL;
}

fr_error *fr__read_layout(fr_dtype dtype, fr_ints shape, const int64_t *strides,
                          fr_foreign_layout *l)
{
    *l = (fr_foreign_layout){.dtype = dtype};
    if (!fr__is_dtype(dtype))
        return fr__error(FR_ERROR_TYPE, "%d is not an element type", (int)dtype);
    fr_builder checker = {.operation = "the tensor"};
    int64_t size = fr__checked_size(&checker, shape);
    if (size < 0) return checker.error;
    l->rank = (int)shape.count;
    for (int axis = 0; axis < l->rank; axis++) {
        l->shape[axis] = shape.items[axis];
        l->strides[axis] = strides && size ? strides[axis] : 0;
    }
    if (size && !strides) fr__dense_strides(shape, l->strides);
    return size ? measure(l) : NULL;
}

void fr__align_address(uint64_t lowest, fr_foreign_memory *f)
{
    f->skipped = lowest % FR_BLOCK_ALIGNMENT;
    f->memory = lowest - f->skipped;
}

const char *fr__reason_to_copy(const fr_foreign_memory *f)
{
    if (f->skipped % fr__dtypes[f->layout->dtype].size != 0)
        return "the elements' addresses are no multiple of their size";
    return f->is_unaligned ? "the buffer lies over host memory that is not aligned to 16 bytes"
                           : NULL;
}

/* Consumes the storage, whose lowest element is at `lowest`. */
static fr_error *open_array(const char *operation, fr_stream_state *stream,
                            const fr_foreign_layout *l, fr_storage *storage, int64_t lowest,
                            fr_array *array)
{
    fr_builder b = {.operation = operation, .stream = stream};
    fr__lock_handles();
    fr_node *node =
        fr__strided_data(&b, storage, shape_of(l), l->dtype, lowest + l->first, l->strides);
    fr_error *error = fr__end_with_own_handle(&b, node, array);
    fr__unlock_handles();
    return error;
}

fr_error *fr__uploaded_array(const char *operation, fr_stream_state *stream,
                             const fr_foreign_layout *l, const void *lowest, fr_array *array)
{
    fr_storage *storage = NULL;
    if (l->bytes)
        FR_TRY(fr__error_within(fr__storage_upload(stream, lowest, l->bytes, &storage), "%s",
                                operation));
    return open_array(operation, stream, l, storage, 0, array);
}

/* Consumes the storage. */
static fr_error *realigned_array(const char *operation, const fr_foreign_memory *f,
                                 fr_storage *lent, fr_array *array)
{
    size_t bytes = f->layout->bytes;
    void *staging = fr__alloc(bytes);
    fr_error *error =
        staging ? fr__storage_download(lent, f->skipped, staging, bytes) : fr__no_memory();
    fr__storage_drop(lent);
    error = error ? fr__error_within(error, "%s", operation)
                  : fr__uploaded_array(operation, f->stream, f->layout, staging, array);
    fr__free(staging);
    return error;
}

fr_error *fr__foreign_array(const char *operation, const fr_foreign_memory *f, fr_array *array)
{
    const fr_foreign_layout *l = f->layout;
    if (!l->bytes) return open_array(operation, f->stream, l, NULL, 0, array);
    fr_storage *storage;
    FR_TRY(fr__error_within(fr__storage_borrow(f->stream, f->memory, f->skipped + l->bytes,
                                               f->is_being_written, *f->lender, &storage),
                            "%s", operation));
    f->lender->give_back = NULL;
    if (fr__reason_to_copy(f)) return realigned_array(operation, f, storage, array);
    int64_t lowest = (int64_t)(f->skipped / fr__dtypes[l->dtype].size);
    return open_array(operation, f->stream, l, storage, lowest, array);
}

/* Deleters may call Ferrule, so they run before fr_last_error is set. */
fr_array fr__end_import(const char *operation, fr_scope scope, fr_array own, fr_error *error)
{
    if (error && own.id) fr_array_release(own);
    fr__collect(false);
    if (error) return fr__failed_array(operation, scope, error);
    fr_call call;
    fr__call_begin(&call, scope, operation);
    fr_array result = fr__call_end(&call, fr__operand(&call, own));
    fr_array_release(own);
    return result;
}
