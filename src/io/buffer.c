#include "io/buffer.h"

#include "base/memory.h"
#include "base/sized.h"
#include "base/system.h"
#include "runtime/adoption.h"
#include "runtime/loan.h"
#include "runtime/pinned.h"

#include <inttypes.h>

static const struct {
    const fr_backend *backend;
    const char *name;
} kinds[] = {
    [FR_MEMORY_HOST] = {&fr__cpu_backend, "host memory"},
    [FR_MEMORY_CUDA] = {&fr__cuda_backend, "CUDA memory"},
    [FR_MEMORY_OPENCL] = {&fr__opencl_backend, "a cl_mem"},
};

/* What Ferrule owes for a buffer. */
typedef struct fr_buffer_claim {
    fr_destructor deleter;
    void *context;
    fr_device_state *device; /* It is one of its users; NULL until the memory has been checked. */
    fr_memory reference;     /* 0 for none. */
    fr_storage *pinned;
} claim;

fr_memory_kind fr__memory_kind(const fr_device_state *device)
{
    size_t kind = FR_COUNT(kinds) - 1;
    while (kind > 0 && kinds[kind].backend != device->backend)
        kind--;
    return (fr_memory_kind)kind;
}

/* Of a cl_mem that was given, and refused. */
static void release_unchecked(fr_memory memory)
{
    int count;
    fr_error *error = fr__count_devices(fr__opencl_backend.name, &count);
    if (!error) fr__opencl_backend.sharing->release(NULL, memory);
    fr__error_release(error);
}

static void settle(const claim *c)
{
    if (c->reference && c->device)
        c->device->backend->sharing->release(c->device->context, c->reference);
    else if (c->reference)
        release_unchecked(c->reference);
    if (c->device) c->device->users--;
    fr__storage_drop(c->pinned);
    if (c->deleter) c->deleter(c->context);
}

static void give_back(void *object)
{
    settle(object);
    fr__free(object);
}

static fr_error *check_terms(const fr_buffer *b)
{
    if ((unsigned)b->kind >= FR_COUNT(kinds))
        return fr__error(FR_ERROR_ARGUMENT, "%d is not a value of fr_memory_kind", (int)b->kind);
    if ((unsigned)b->ownership > FR_GIVEN)
        return fr__error(FR_ERROR_ARGUMENT, "%d is not a value of fr_ownership", (int)b->ownership);
    if (b->kind == FR_MEMORY_HOST && b->queue)
        return fr__error(FR_ERROR_ARGUMENT, "host memory has no queue");
    if (b->kind != FR_MEMORY_OPENCL && b->ownership == FR_RETAINED)
        return fr__error(FR_ERROR_ARGUMENT,
                         "%s has no count of references to retain; lend or give it",
                         kinds[b->kind].name);
    if (b->kind != FR_MEMORY_OPENCL && b->ownership == FR_GIVEN && !b->deleter)
        return fr__error(FR_ERROR_ARGUMENT, "%s that is given needs a deleter",
                         kinds[b->kind].name);
    return NULL;
}

fr_error *fr__buffer_take(const fr_buffer *buffer, fr_taken_buffer *t)
{
    *t = (fr_taken_buffer){0};
    if (!buffer) return fr__error(FR_ERROR_ARGUMENT, "the buffer is NULL");
    FR_TRY(fr__read_sized("the buffer", buffer, &t->buffer, sizeof t->buffer));
    const fr_buffer *b = &t->buffer;
    /* In the child of a fork, the parent's driver is out of bounds, also to the deleter. */
    if (b->kind != FR_MEMORY_HOST && (unsigned)b->kind < FR_COUNT(kinds))
        FR_TRY(fr__use_backend(kinds[b->kind].backend));
    bool is_given = b->kind == FR_MEMORY_OPENCL && b->ownership == FR_GIVEN;
    claim owed = {b->deleter, b->context, .reference = is_given ? (uintptr_t)b->memory : 0};
    t->claim = fr__alloc(sizeof owed);
    if (!t->claim) {
        settle(&owed);
        return fr__no_memory();
    }
    *t->claim = owed;
    t->lender = (fr_lender){give_back, t->claim};
    return check_terms(b);
}

void fr__buffer_add_reference(fr_taken_buffer *t, fr_memory memory)
{
    t->claim->reference = memory;
}

void fr__buffer_end(fr_taken_buffer *t)
{
    if (t->lender.give_back) t->lender.give_back(t->lender.object);
}

/* `available` bytes begin at the buffer's `memory`. */
static fr_error *check_room(fr_taken_buffer *t, uint64_t available)
{
    const fr_buffer *b = &t->buffer;
    const fr_foreign_layout *l = &t->layout;
    if (b->bytes > available)
        return fr__error(FR_ERROR_ARGUMENT,
                         "the buffer is said to have %" PRIu64 " bytes, and has %" PRIu64, b->bytes,
                         available);
    uint64_t room = b->bytes ? b->bytes : available;
    uint64_t below = (uint64_t)l->first * fr__dtypes[l->dtype].size;
    if (b->offset < below)
        return fr__error(FR_ERROR_ARGUMENT, "the strides reach %" PRIu64 " bytes before the buffer",
                         below - b->offset);
    t->lowest = b->offset - below;
    if (t->lowest <= room && l->bytes <= room - t->lowest) return NULL;
    return fr__error(FR_ERROR_ARGUMENT,
                     "the elements take %" PRIu64 " bytes from the offset %" PRIu64
                     ", and the buffer has %" PRIu64,
                     l->bytes, t->lowest, room);
}

static fr_error *bind_host(fr_taken_buffer *t)
{
    uintptr_t start = (uintptr_t)t->buffer.memory;
    const fr_storage *pinned = t->claim->pinned = fr__hold_pinned(start);
    if (!t->buffer.bytes)
        return fr__error(FR_ERROR_ARGUMENT, "the size of host memory must be stated, and is 0");
    FR_TRY(check_room(t, pinned ? pinned->block->memory + pinned->block->bytes - start
                                : UINTPTR_MAX - start));
    t->lowest += start;
    char byte;
    if (pinned || (fr__peek(fr__pointer(t->lowest), &byte, 1) &&
                   fr__peek(fr__pointer(t->lowest + t->layout.bytes - 1), &byte, 1)))
        return NULL;
    return fr__error(FR_ERROR_ARGUMENT, "the %" PRIu64 " bytes at %p are not the host's memory",
                     t->layout.bytes, fr__pointer(t->lowest));
}

static fr_error *follow_queue(const fr_buffer *b, fr_stream_state *stream)
{
    const fr_device_state *device = stream->device;
    const fr_sharing *sharing = device->backend->sharing;
    fr_native_queue queue = fr__named_queue(device, b->queue);
    if (b->queue) FR_TRY(sharing->check_queue(device->context, queue));
    return sharing->order(device->context, queue, sharing->native_queue(stream->queue));
}

static void use_device(claim *c, fr_device_state *device)
{
    c->device = device;
    device->users++;
}

static fr_error *bind_on_device(fr_taken_buffer *t, fr_stream_state *stream, bool is_written)
{
    const fr_buffer *b = &t->buffer;
    fr_device_state *device = stream->device;
    const fr_sharing *sharing = device->backend->sharing;
    fr_memory memory = (uintptr_t)b->memory;
    fr_extent extent;
    FR_TRY(sharing->inspect(device->context, memory, is_written, &extent));
    use_device(t->claim, device);
    FR_TRY(check_room(t, extent.bytes));
    if (sharing->locate) {
        t->lowest += memory;
        /* An allocation may be a range of addresses of which only some are mapped. */
        FR_TRY(sharing->inspect(device->context, t->lowest + t->layout.bytes - 1, is_written,
                                &extent));
    }
    t->is_unaligned = !extent.is_aligned;
    if (b->ownership == FR_RETAINED) {
        sharing->retain(device->context, memory);
        fr__buffer_add_reference(t, memory);
    }
    return follow_queue(b, stream);
}

static fr_error *check_strides(fr_ints strides, fr_ints shape)
{
    if (strides.count && !strides.items)
        return fr__error(FR_ERROR_ARGUMENT, "the buffer's strides are NULL");
    if (strides.count && strides.count != shape.count)
        return fr__error(FR_ERROR_SHAPE, "the buffer has %lld strides, for %lld axes",
                         (long long)strides.count, (long long)shape.count);
    return NULL;
}

fr_error *fr__buffer_bind(fr_taken_buffer *t, fr_stream_state *stream, fr_dtype dtype,
                          fr_ints shape, bool is_written)
{
    const fr_buffer *b = &t->buffer;
    fr_device_state *device = stream->device;
    FR_TRY(fr__device_failure(device));
    if (b->kind != FR_MEMORY_HOST && b->kind != fr__memory_kind(device))
        return fr__error(FR_ERROR_MIXED_DEVICES, "the buffer is %s, and the array's device is %s",
                         kinds[b->kind].name, device->name);
    FR_TRY(check_strides(b->strides, shape));
    FR_TRY(fr__read_layout(dtype, shape, b->strides.count ? b->strides.items : NULL, &t->layout));
    if (!t->layout.bytes) return NULL;
    if (!b->memory) return fr__error(FR_ERROR_ARGUMENT, "the buffer's memory is NULL");
    if (b->kind != FR_MEMORY_HOST)
        return fr__device_error(device, bind_on_device(t, stream, is_written));
    use_device(t->claim, device);
    return bind_host(t);
}
