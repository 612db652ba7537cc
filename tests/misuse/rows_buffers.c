/* Foreign buffers, leases, pinned memory and adoption. */
#include "misuse/arguments.h"
#include "misuse/campaign.h"
#include "misuse/loans.h"

#include <stdlib.h>

enum { DEVICE_BUFFER_BYTES = USUAL_EXTENT * USUAL_EXTENT * sizeof(float) };

/* The lease is the caller's alone. Its memory is NULL on failure. */
static fr_lease_info lease_of_new_array(call *c, bool is_writable, fr_lease *lease)
{
    fr_lease_options options = {sizeof options, is_writable, NULL};
    fr_lease_info info = {.struct_size = sizeof info};
    fr_lease_open(stored_array(c, USUAL_SHAPE, FR_FLOAT32), &options, lease);
    fr_lease_get_info(*lease, &info);
    return info;
}

/* Gives the buffer memory of some kind, which lasts until the loan ends or is pinned. */
static void find_memory(call *c, size_t bytes, bool is_written, loan *l, fr_pinned *pinned,
                        fr_buffer *b)
{
    fr_lease_info leased = {0};
    if (bytes <= DEVICE_BUFFER_BYTES && one_in(3))
        leased = lease_of_new_array(c, is_written, &l->lease);
    if (leased.memory) {
        *b = (fr_buffer){0, leased.kind, leased.memory, leased.bytes, .queue = NULL};
        if (BOOL) b->queue = leased.queue;
    } else if (one_in(4) &&
               fr_pinned_create(FR_DEFAULT_DEVICE, bytes, pinned, &b->memory) == FR_OK) {
        b->bytes = bytes;
    } else {
        b->memory = l->blocks[0] = calloc(bytes, 1);
        b->bytes = bytes;
    }
}

/* Ferrule checks offsets and strides against the size, so only that and the memory are honest. */
static const fr_buffer *draw_buffer(call *c, fr_ints shape, fr_dtype dtype, bool is_written,
                                    fr_pinned *pinned)
{
    if (!or_null(c, c, 1)) return NULL;
    bool is_plain = shape.count >= 0 && shape.items && shape.count <= FR_MAX_RANK;
    double elements = is_plain ? span_of(shape) : 1;
    if (elements < 1 || elements > LIGHT_ELEMENTS) elements = 1;
    size_t size = fr_dtype_size(dtype), spare = one_in(3) ? 3 : 1;
    loan *l = new_loan(c);
    fr_buffer b = {0};
    find_memory(c, (size_t)elements * (size ? size : 1) * spare, is_written, l, pinned, &b);
    fr_memory_kind kind = b.kind;

    if (spare > 1) b.offset = (uint64_t)INTEGER(0, 2) * (one_in(4) ? 1 : size);
    if (is_plain && shape.count && one_in(3)) {
        int64_t *strides = (int64_t *)integers(c, shape.count, -1, 1).items;
        for (int64_t axis = 0, step = 1; is_written && axis < shape.count && elements > 1; axis++) {
            strides[axis] = step;
            step *= shape.items[axis] > 0 && step <= LIGHT_ELEMENTS ? shape.items[axis] : 1;
        }
        strides[draw(0, shape.count - 1)] = INTEGER(1, 1);
        b.strides = (fr_ints){strides, shape.count};
        if (is_wild(c)) b.strides.count = draw(-1, shape.count);
    }
    if (is_wild(c)) b.offset = (uint64_t)wild_integer();
    if (is_wild(c)) b.bytes = (uint64_t)draw(0, (int64_t)b.bytes);
    if (is_wild(c) && BOOL) b.kind = (fr_memory_kind)draw_enum(c, 0, FR_MEMORY_OPENCL);
    if (b.kind != kind) b.memory = b.queue = NULL;
    if (is_wild(c) && BOOL) b.memory = NULL;
    /* The lease's reference to a cl_mem is not the test's to give. */
    b.ownership = (fr_ownership)ENUM(FR_COPIED, FR_GIVEN);
    if (b.kind == FR_MEMORY_OPENCL && b.ownership == FR_GIVEN) b.ownership = FR_RETAINED;
    b.must_share = one_in(8);
    b.deleter = end_loan;
    b.context = l;
    note(c, "kind=%d bytes=%zu offset=%zu", (int)b.kind, (size_t)b.bytes, (size_t)b.offset);

    fr_buffer *sized = OPTIONS(b);
    if (sized->struct_size >= sizeof b) return sized;
    /* Without the deleter nothing would tell when the memory is free, so none is named. */
    if (sized->struct_size >= offsetof(fr_buffer, context)) sized->struct_size -= sizeof(void *);
    if (sized->struct_size >= offsetof(fr_buffer, bytes)) sized->memory = NULL;
    end_loan(l);
    return sized;
}

CUSTOM_ROW(fr_from_buffer, READS | OFTEN)
{
    bool is_usual = !c->may_compile && campaign.compiles;
    fr_ints shape = is_usual ? or_wild_list(c, integers(c, 2, USUAL_EXTENT, USUAL_EXTENT)) : SHAPE;
    fr_dtype dtype = is_usual ? FR_FLOAT32 : DTYPE;
    fr_pinned pinned = {0};
    JUDGE(fr_from_buffer(SCOPE, draw_buffer(c, shape, dtype, false, &pinned), shape, dtype));
    fr_pinned_release(pinned);
}

CUSTOM_ROW(fr_copy_into, MAKES_AN_EVENT | READS | OFTEN)
{
    const fr_array_info *x = &subject(c)->info;
    fr_pinned pinned = {0};
    const fr_buffer *buffer = draw_buffer(c, (fr_ints){x->shape, x->rank}, x->dtype, true, &pinned);
    /* Another array might have more axes than there are strides. */
    fr_array array = is_wild(c) ? (fr_array){bad_handle(c, ARRAYS)} : subject(c)->array;
    c->may_inherit = !x->dtype;
    JUDGE(fr_copy_into(array, buffer, EVENT_LIST));
    fr_pinned_release(pinned);
}

CUSTOM_ROW(fr_lease_open, READS | OFTEN)
{
    fr_lease own = {0};
    fr_lease_options options = {.is_writable = BOOL};
    if (one_in(4)) options.queue = lease_of_new_array(c, false, &own).queue;
    JUDGE(fr_lease_open(X, one_in(3) ? NULL : OPTIONS(options), NEW(fr_lease, LEASES)));
    fr_lease_release(own);
}

ROW(fr_lease_get_info, QUICK, HANDLE(fr_lease, LEASES), INFO(fr_lease_info))
RELEASE(fr_lease_release, LEASES)

/* Pinned memory is outside the limit, so it is little, or more than any machine has. */
ROW(fr_pinned_create, READS, DEVICE, is_wild(c) ? SIZE_MAX >> draw(0, 14) : (size_t)draw(0, 5000),
    NEW(fr_pinned, PINNED_BUFFERS), OUT(void *))
RELEASE(fr_pinned_release, PINNED_BUFFERS)
QUESTION(fr_collect, READS | NEVER_FAILS, fr_collect() < SIZE_MAX)

/* adopt.h. The only queues at hand are Ferrule's own, which leases show. */

static void *queue_of_kind(call *c, fr_memory_kind kind, fr_lease *lease)
{
    fr_lease_info info = lease_of_new_array(c, false, lease);
    return info.kind == kind && !is_wild(c) ? info.queue : NULL;
}

CUSTOM_ROW(fr_opencl_adopt, READS | NEEDS_OPENCL)
{
    fr_lease lease;
    void *queue = queue_of_kind(c, FR_MEMORY_OPENCL, &lease);
    if (!queue) flaw(c, "NULL");
    JUDGE(fr_opencl_adopt(queue, NEW(fr_device, DEVICES)));
    fr_lease_release(lease);
}

CUSTOM_ROW(fr_cuda_adopt, READS | NEEDS_CUDA)
{
    loan *l = new_loan(c);
    void *queue = queue_of_kind(c, FR_MEMORY_CUDA, &l->lease);
    fr_lease_release(l->lease); /* Ferrule's streams last as long as the process. */
    l->lease.id = 0;
    fr_status status = fr_cuda_adopt(DEVICE, queue, end_loan, l, NEW(fr_stream, STREAMS));
    EXPECT(status == FR_OK || l->deletions == 1);
    JUDGE(status);
}

/* What is shared is mostly still in use, so some are adopted just for this. */
static uint64_t something_to_detach(call *c, pool from)
{
    if (BOOL) return draw_victim(c, from);
    fr_device device = {0};
    fr_stream stream = {0};
    fr_lease lease = {0};
    if (from == STREAMS) fr_cuda_adopt(FR_DEFAULT_DEVICE, NULL, NULL, NULL, &stream);
    if (from == DEVICES) fr_opencl_adopt(queue_of_kind(c, FR_MEMORY_OPENCL, &lease), &device);
    fr_lease_release(lease);
    c->may_inherit = true;
    return device.id | stream.id;
}

ROW(fr_opencl_detach, READS | NEEDS_OPENCL, (fr_device){something_to_detach(c, DEVICES)})
ROW(fr_cuda_detach, READS | NEEDS_CUDA, (fr_stream){something_to_detach(c, STREAMS)})
