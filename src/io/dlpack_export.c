/* Leases of arrays' memory to other libraries. */
#include "io/dlpack.h"

#include "base/handle.h"
#include "base/memory.h"
#include "graph/node.h"
#include "runtime/loan.h"
#include "schedule/run/evaluate.h"

#include <ferrule/array.h>
#include <string.h>

#define OPERATION "to_dlpack"

typedef struct {
    fr_dlpack_tensor tensor;
    int64_t shape[FR_MAX_RANK], strides[FR_MAX_RANK];
} description;

/* Its handle holds the array, so no update takes that one's memory. */
typedef struct {
    union {
        fr_dlpack_versioned versioned;
        fr_dlpack_legacy legacy;
    };
    fr_array array;
    bool may_be_written_late; /* By work that the consumer has queued. */
    description given, original;
} lease;

static void end_lease(lease *l)
{
    fr_array_release(l->array);
    fr__free(l);
}

static void delete_versioned(struct DLManagedTensorVersioned *self)
{
    if (self) end_lease(((fr_dlpack_versioned *)self)->context);
}

static void delete_legacy(struct DLManagedTensor *self)
{
    if (self) end_lease(((fr_dlpack_legacy *)self)->context);
}

static fr_array array_of(const lease *l, const fr_dlpack_tensor *tensor)
{
    bool is_unchanged = memcmp(tensor, &l->original.tensor, sizeof *tensor) == 0 &&
                        memcmp(&l->given, &l->original, sizeof l->given) == 0;
    return is_unchanged && !l->may_be_written_late ? l->array : (fr_array){0};
}

fr_array fr__exported_array(const fr_dlpack_versioned *managed)
{
    return managed->deleter == delete_versioned ? array_of(managed->context, &managed->tensor)
                                                : (fr_array){0};
}

fr_array fr__exported_array_legacy(const fr_dlpack_legacy *managed)
{
    return managed->deleter == delete_legacy ? array_of(managed->context, &managed->tensor)
                                             : (fr_array){0};
}

/* The stride of an axis of one element is arbitrary, but some consumers judge density by it. */
static void describe_axes(const fr_node *data, description *d)
{
    int64_t next = 1;
    for (int axis = data->rank - 1; axis >= 0; axis--) {
        d->shape[axis] = data->shape[axis];
        d->strides[axis] = data->size && data->shape[axis] > 1 ? fr__attributes(data)[axis] : next;
        next = fr__greater(d->strides[axis] * data->shape[axis], next);
    }
}

/* Consumers ignore byte_offset or refuse it, so it is used only where there are no addresses. */
static void describe(const fr_node *data, description *d)
{
    *d = (description){{.device = fr__dlpack_device(data->stream->device),
                        .ndim = data->rank,
                        .dtype = fr__dlpack_dtype(data->dtype),
                        .shape = d->shape,
                        .strides = d->strides},
                       {0},
                       {0}};
    describe_axes(data, d);
    if (!data->size) return;
    uint64_t offset = (uint64_t)data->offset * fr__dtypes[data->dtype].size;
    if (d->tensor.device.type == FR_DLPACK_OPENCL) d->tensor.byte_offset = offset;
    d->tensor.data =
        (void *)(uintptr_t)(data->storage->block->memory + offset - d->tensor.byte_offset);
}

static bool runs_backward(const fr_node *data)
{
    for (int axis = 0; data->size && axis < data->rank; axis++)
        if (fr__attributes(data)[axis] < 0) return true;
    return false;
}

/* Data no longer changes, and the exchange's handle keeps it, so it may be read without the lock.
 */
static fr_error *compute(const fr_exchange *e, bool waits, const fr_node **data)
{
    FR_TRY(fr__evaluate(OPERATION, &e->array, 1, waits));
    fr__lock_handles();
    *data = fr__handle_object(e->array.id, FR_HANDLE_ARRAY);
    fr__unlock_handles();
    return *data ? NULL : fr__handle_error(OPERATION, e->array.id, FR_HANDLE_ARRAY);
}

static fr_device_state *device_of(fr_array array)
{
    fr__lock_handles();
    const fr_node *node = fr__handle_object(array.id, FR_HANDLE_ARRAY);
    fr_device_state *device = node->stream->device;
    fr__unlock_handles();
    return device;
}

static fr_error *hand_over(const fr_exchange *e, bool has_waited, fr_storage *storage)
{
    if (!storage || !e->destination->backend->sharing) return NULL;
    const int64_t *stream = e->options.stream == FR_DLPACK_UNORDERED ? NULL : &e->options.stream;
    if (!has_waited && stream)
        FR_TRY(fr__error_within(
            e->destination->backend->sharing->check_queue(e->destination->context, *stream),
            OPERATION));
    if (!has_waited) FR_TRY(fr__storage_precede(storage, stream));
    fr__lock_handles();
    storage->block->is_exported = true;
    fr__unlock_handles();
    return NULL;
}

static fr_error *prepare(fr_exchange *e, fr_array array, const fr_dlpack_options *options,
                         const fr_node **data)
{
    FR_TRY(fr__error_within(fr__exchange_begin(e, OPERATION, options), OPERATION));
    FR_TRY(fr__exchange_take(e, array, false));
    FR_TRY(fr__error_within(fr__exchange_route(e, device_of(e->array)), OPERATION));
    FR_TRY(fr__exchange_deliver(e));
    bool waits = !e->options.stream || !fr__has_dlpack_streams(e->destination->backend);
    FR_TRY(compute(e, waits, data));
    if (runs_backward(*data)) { /* PyTorch aborts on that. */
        FR_TRY(fr__error_within(fr__exchange_may_copy(e, "the array has negative strides"),
                                OPERATION));
        FR_TRY(fr__exchange_take(e, e->array, true));
        FR_TRY(compute(e, waits, data));
    }
    return hand_over(e, waits, (*data)->storage);
}

static fr_error *open_lease(fr_array array, const fr_dlpack_options *options, bool is_legacy,
                            void **tensor)
{
    fr__collect(false);
    fr_exchange e;
    const fr_node *data = NULL;
    fr_error *error = prepare(&e, array, options, &data);
    lease *l = error ? NULL : fr__alloc(sizeof *l);
    *tensor = l;
    if (!l) {
        if (e.array.id) fr_array_release(e.array);
        return error ? error : fr__no_memory();
    }
    l->array = e.array;
    l->may_be_written_late = e.is_copy && fr__has_dlpack_streams(e.destination->backend);
    describe(data, &l->given);
    l->original = l->given;
    if (is_legacy)
        l->legacy = (fr_dlpack_legacy){l->given.tensor, l, delete_legacy};
    else
        l->versioned = (fr_dlpack_versioned){
            .major = FR_DLPACK_MAJOR,
            .context = l,
            .deleter = delete_versioned,
            .flags = e.is_copy ? FR_DLPACK_IS_COPIED : FR_DLPACK_READ_ONLY,
            .tensor = l->given.tensor,
        };
    return NULL;
}

static fr_status refuse_null(void)
{
    return fr__report(fr__error(FR_ERROR_ARGUMENT, OPERATION ": the result pointer is NULL"));
}

fr_status fr_to_dlpack(fr_array array, const fr_dlpack_options *options,
                       struct DLManagedTensorVersioned **tensor)
{
    if (!tensor) return refuse_null();
    void *made;
    fr_error *error = open_lease(array, options, false, &made);
    *tensor = made;
    return fr__report(error);
}

fr_status fr_to_dlpack_legacy(fr_array array, const fr_dlpack_options *options,
                              struct DLManagedTensor **tensor)
{
    if (!tensor) return refuse_null();
    void *made;
    fr_error *error = open_lease(array, options, true, &made);
    *tensor = made;
    return fr__report(error);
}
