/* Arrays over other libraries' memory. */
#include "io/dlpack.h"

#include "io/foreign.h"
#include "ops/call.h"
#include "ops/scope.h"
#include "runtime/loan.h"
#include "schedule/run/evaluate.h"

#include <inttypes.h>

#define OPERATION "from_dlpack"

enum { ANY_DEVICE = -1 };

/* What the producer has handed over. */
typedef struct {
    const fr_dlpack_tensor *tensor;
    fr_array exported; /* See fr__exported_array. */
    fr_lender lender;  /* `give_back` is NULL once a loan has taken that over. */
} offer;

/* CuPy may divide a negative stride in bytes as an unsigned number, which multiplying undoes. */
static int64_t signed_stride(int64_t stride, int64_t size)
{
    uint64_t bytes;
    bool has_wrapped = !__builtin_mul_overflow(stride, size, &bytes) && bytes > INT64_MAX;
    return has_wrapped ? (int64_t)bytes / size : stride;
}

static fr_error *find_lowest(const fr_dlpack_tensor *tensor, const fr_foreign_layout *l,
                             uint64_t *lowest)
{
    uintptr_t first, end;
    if (!tensor->data) return fr__error(FR_ERROR_ARGUMENT, "the data pointer is NULL");
    if (__builtin_add_overflow((uintptr_t)tensor->data, tensor->byte_offset, &first) ||
        __builtin_sub_overflow(first, l->first * fr__dtypes[l->dtype].size, lowest) ||
        __builtin_add_overflow(*lowest, l->bytes, &end))
        return fr__error(FR_ERROR_ARGUMENT, "the offset and strides lead out of the address space");
    return NULL;
}

static fr_error *read_layout(const fr_dlpack_tensor *tensor, fr_foreign_layout *l, uint64_t *lowest)
{
    fr_dtype dtype;
    FR_TRY(fr__dtype_of_dlpack(tensor->dtype, &dtype));
    int64_t strides[FR_MAX_RANK];
    bool has_strides = tensor->strides && tensor->ndim <= FR_MAX_RANK;
    for (int axis = 0; has_strides && axis < tensor->ndim; axis++)
        strides[axis] = signed_stride(tensor->strides[axis], fr__dtypes[dtype].size);
    FR_TRY(fr__read_layout(dtype, (fr_ints){tensor->shape, tensor->ndim},
                           has_strides ? strides : NULL, l));
    return l->bytes ? find_lowest(tensor, l, lowest) : NULL;
}

/* An address that no device has is refused later, by follow_producer. */
static fr_error *guess_device(const fr_backend *backend, const fr_dlpack_tensor *tensor,
                              const fr_device_state *preferred, int *index)
{
    int count;
    FR_TRY(fr__count_devices(backend->name, &count));
    if (tensor->data)
        FR_TRY(backend->sharing->locate((uintptr_t)tensor->data + tensor->byte_offset, index));
    if (*index < 0) *index = preferred->backend == backend ? preferred->index : 0;
    return NULL;
}

static fr_error *find_device(const offer *o, const fr_device_state *preferred,
                             fr_device_state **device)
{
    fr_dlpack_device named = o->tensor->device;
    const fr_backend *backend;
    FR_TRY(fr__backend_of_dlpack(named.type, &backend));
    if (backend == &fr__opencl_backend && !o->exported.id)
        return fr__error(FR_ERROR_UNSUPPORTED,
                         "a cl_mem comes without its context, so Ferrule takes only its own "
                         "exports, unchanged; copy the tensor to the CPU");
    if (fr__has_dlpack_streams(backend) && named.id == ANY_DEVICE)
        FR_TRY(guess_device(backend, o->tensor, preferred, &named.id));
    return fr__device_of_dlpack(named, device);
}

static fr_error *follow_producer(const fr_exchange *e, const fr_foreign_memory *f)
{
    fr_device_state *device = f->stream->device;
    const fr_sharing *sharing = device->backend->sharing;
    uint64_t lowest = f->memory + f->skipped, bytes = f->layout->bytes;
    fr_extent extent;
    FR_TRY(sharing->inspect(device->context, lowest, false, &extent));
    FR_TRY(sharing->inspect(device->context, lowest + bytes - 1, false, &extent));
    if (e->options.stream <= 0) return NULL;
    FR_TRY(sharing->check_queue(device->context, e->options.stream));
    return fr__device_error(device, sharing->order(device->context, e->options.stream,
                                                   sharing->native_queue(f->stream->queue)));
}

static fr_error *prepare_to_borrow(fr_exchange *e, const fr_foreign_memory *f)
{
    const char *reason = fr__reason_to_copy(f);
    if (reason) FR_TRY(fr__exchange_may_copy(e, reason));
    e->is_copy = reason;
    FR_TRY(fr__collect_before_borrowing(f->stream));
    return f->is_being_written ? follow_producer(e, f) : NULL;
}

static fr_error *take_foreign(fr_exchange *e, offer *o, fr_stream_state *stream)
{
    fr_foreign_layout l;
    uint64_t lowest = 0;
    FR_TRY(fr__error_within(read_layout(o->tensor, &l, &lowest), OPERATION));
    fr_foreign_memory f = {stream, &l, .is_being_written = stream->device->backend->sharing,
                           .lender = &o->lender};
    fr__align_address(lowest, &f);
    if (l.bytes) FR_TRY(fr__error_within(prepare_to_borrow(e, &f), OPERATION));
    return fr__foreign_array(OPERATION, &f, &e->array);
}

static fr_error *take(fr_exchange *e, offer *o, fr_stream_state *preferred)
{
    fr_device_state *device = NULL;
    FR_TRY(fr__error_within(find_device(o, preferred->device, &device), OPERATION));
    FR_TRY(fr__error_within(fr__exchange_route(e, device), OPERATION));
    FR_TRY(o->exported.id ? fr__exchange_take(e, o->exported, false)
                          : take_foreign(e, o, fr__stream_on(device, preferred)));
    FR_TRY(fr__exchange_deliver(e));
    return e->is_copy ? fr__evaluate(OPERATION, &e->array, 1, true) : NULL;
}

static fr_array import(fr_scope scope, offer o, const fr_dlpack_options *options)
{
    fr_exchange e;
    fr_stream_state *preferred = NULL;
    bool is_on_host = o.tensor->device.type == FR_DLPACK_CPU;
    fr_error *error = fr__error_within(fr__exchange_begin(&e, OPERATION, options), OPERATION);
    if (!error) error = fr__scope_use_stream(OPERATION, scope, &preferred);
    if (!error) error = take(&e, &o, preferred);
    if (preferred) preferred->users--;
    bool is_the_parents = error && error->status == FR_ERROR_FORKED && !is_on_host;
    if (o.lender.give_back && !is_the_parents) o.lender.give_back(o.lender.object);
    return fr__end_import(OPERATION, scope, e.array, error);
}

static void delete_versioned(void *object)
{
    const fr_dlpack_versioned *managed = object;
    if (managed->deleter) managed->deleter(object);
}

static void delete_legacy(void *object)
{
    const fr_dlpack_legacy *managed = object;
    if (managed->deleter) managed->deleter(object);
}

static fr_array refuse_null(fr_scope scope)
{
    return fr__failed_array(OPERATION, scope,
                            fr__error(FR_ERROR_ARGUMENT, OPERATION ": the tensor is NULL"));
}

fr_array fr_from_dlpack(fr_scope scope, struct DLManagedTensorVersioned *tensor,
                        const fr_dlpack_options *options)
{
    const fr_dlpack_versioned *managed = (void *)tensor;
    if (!managed) return refuse_null(scope);
    if (managed->major == FR_DLPACK_MAJOR)
        return import(
            scope,
            (offer){&managed->tensor, fr__exported_array(managed), {delete_versioned, tensor}},
            options);
    fr_error *error = fr__error(FR_ERROR_UNSUPPORTED,
                                OPERATION ": the tensor is of DLPack %" PRIu32 ".%" PRIu32
                                          ", and Ferrule takes only %d.x",
                                managed->major, managed->minor, FR_DLPACK_MAJOR);
    delete_versioned(tensor);
    return fr__failed_array(OPERATION, scope, error);
}

fr_array fr_from_dlpack_legacy(fr_scope scope, struct DLManagedTensor *tensor,
                               const fr_dlpack_options *options)
{
    const fr_dlpack_legacy *managed = (void *)tensor;
    if (!managed) return refuse_null(scope);
    return import(
        scope,
        (offer){&managed->tensor, fr__exported_array_legacy(managed), {delete_legacy, tensor}},
        options);
}
