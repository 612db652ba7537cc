/* fr_copy_into: a job that writes an array to the host's memory. */
#include "io/buffer.h"

#include "base/fault.h"
#include "base/handle.h"
#include "base/memory.h"
#include "graph/builder.h"
#include "ops/call.h"
#include "ops/transfer.h"
#include "runtime/loan.h"
#include "runtime/marker.h"
#include "runtime/watch.h"
#include "schedule/run/evaluate.h"

#include <ferrule/array.h>
#include <ferrule/event.h>

#define OPERATION "copy_into"

/* A pessimistic guess, for deciding whether a wait may be long. */
static const double bytes_a_second = 1e9;

/* The destination's axes, outermost first, after merging those that continue one another. The last
 * two are always there: rows, and the bytes of a row. */
typedef struct {
    int count;
    uint64_t extents[FR_MAX_RANK + 2], pitches[FR_MAX_RANK + 2]; /* Pitches count bytes. */
} byte_axes;

typedef struct {
    fr_job job;
    fr_stream_state *stream;
    fr_event_state *event; /* Its watch keeps it. */
    fr_storage *source;    /* Held. */
    fr_row_copy first_rows;
    byte_axes axes;
} copy_job;

static void add_axis(byte_axes *a, uint64_t extent, uint64_t pitch)
{
    if (a->count > 0 && a->pitches[a->count - 1] == extent * pitch) {
        a->extents[a->count - 1] *= extent;
        a->pitches[a->count - 1] = pitch;
    } else {
        a->extents[a->count] = extent;
        a->pitches[a->count++] = pitch;
    }
}

static byte_axes axes_of(const fr_foreign_layout *l)
{
    uint64_t size = fr__dtypes[l->dtype].size;
    byte_axes a = {1, {1}, {UINT64_MAX}}; /* One row, in case nothing else is left to be rows. */
    for (int axis = 0; axis < l->rank; axis++)
        if (l->shape[axis] > 1)
            add_axis(&a, (uint64_t)l->shape[axis], (uint64_t)l->strides[axis] * size);
    add_axis(&a, size, 1);
    if (a.count == 2) a.pitches[0] = a.extents[1];
    return a;
}

/* Each axis must step over all that those with smaller strides span. */
static fr_error *check_apart(const fr_foreign_layout *l)
{
    for (int axis = 0; axis < l->rank; axis++) {
        int64_t spanned = 1;
        for (int other = 0; other < l->rank; other++)
            if (other != axis && l->strides[other] > 0 && l->strides[other] <= l->strides[axis])
                spanned += (l->shape[other] - 1) * l->strides[other];
        if (l->shape[axis] > 1 && l->strides[axis] < spanned)
            return fr__error(FR_ERROR_ARGUMENT,
                             "the strides %s are not positive, or do not keep the elements of the "
                             "shape %s apart",
                             fr__shape_text((fr_ints){l->strides, l->rank}).text,
                             fr__shape_text((fr_ints){l->shape, l->rank}).text);
    }
    return NULL;
}

/* Puts the axes in the order of falling strides. `order` gets where each came from. Returns whether
 * any that matter have changed places. */
static bool sort_axes(fr_foreign_layout *l, int64_t *order)
{
    const fr_foreign_layout given = *l;
    bool has_moved = false;
    for (int axis = 0; axis < l->rank; axis++) {
        int place = axis;
        for (; place > 0 && given.strides[order[place - 1]] < given.strides[axis]; place--) {
            order[place] = order[place - 1];
            has_moved |= given.shape[axis] > 1 && given.shape[order[place]] > 1;
        }
        order[place] = axis;
    }
    for (int axis = 0; axis < l->rank; axis++) {
        l->shape[axis] = given.shape[order[axis]];
        l->strides[axis] = given.strides[order[axis]];
    }
    return has_moved;
}

static fr_error *open_permuted(fr_array array, const int64_t *order, fr_array *permuted)
{
    fr__lock_handles();
    fr_node *node = fr__handle_object(array.id, FR_HANDLE_ARRAY);
    fr_builder b = {.operation = OPERATION, .stream = node ? node->stream : NULL};
    fr_error *error = node ? fr__end_with_own_handle(&b, fr__permute(&b, node, order), permuted)
                           : fr__handle_error(OPERATION, array.id, FR_HANDLE_ARRAY);
    fr__unlock_handles();
    return error;
}

/* Dense data whose elements are in the destination's order, which `l` then describes. A kernel
 * transposes far faster than a driver copies elements one by one. */
static fr_error *line_up(fr_array array, fr_foreign_layout *l, fr_event_state *after,
                         fr_array *dense)
{
    fr_dense_request request = {.after = after};
    int64_t order[FR_MAX_RANK];
    if (!sort_axes(l, order)) return fr__make_dense(OPERATION, array, request, dense);
    fr_array permuted = {0};
    FR_TRY(fr__evaluate_after(OPERATION, &array, 1, after, NULL));
    FR_TRY(open_permuted(array, order, &permuted));
    fr_error *error = fr__make_dense(OPERATION, permuted, request, dense);
    fr_array_release(permuted);
    return error;
}

/* One call of the back end for each index of the axes before the rows. */
static fr_error *queue_rows(const copy_job *c)
{
    const fr_backend *backend = c->stream->device->backend;
    if (fr__fault(FR_FAULT_COPY)) return fr__error(FR_ERROR_DEVICE, "injected fault");
    uint64_t index[FR_MAX_RANK + 2] = {0};
    fr_row_copy rows = c->first_rows;
    for (int axis = 0; axis >= 0;) {
        FR_TRY(backend->copy_out(c->stream->queue, &rows));
        rows.from_offset += rows.rows * rows.row_bytes;
        for (axis = c->axes.count - 3; axis >= 0; axis--) {
            rows.to_offset += c->axes.pitches[axis];
            if (++index[axis] < c->axes.extents[axis]) break;
            rows.to_offset -= index[axis] * c->axes.pitches[axis];
            index[axis] = 0;
        }
    }
    return NULL;
}

static fr_error *copy_unless_failed(copy_job *c)
{
    fr_device_state *device = c->stream->device;
    fr_storage *source = c->source;
    FR_TRY(fr__job_admit(c->stream, &c->job));
    if (source->is_in_doubt) fr__error_release(fr__stream_wait(source->stream, source->ticket));
    FR_TRY(fr__error_retain(source->error));
    FR_TRY(fr__device_failure(device));
    return fr__error_within(fr__device_error(device, queue_rows(c)), OPERATION);
}

static bool launch(fr_job *job)
{
    copy_job *c = (copy_job *)job;
    fr__event_note(c->event, copy_unless_failed(c));
    return true;
}

static void finish(fr_job *job)
{
    fr__storage_drop(((copy_job *)job)->source);
    fr__free(job);
}

/* The array is dense data, and not empty. */
static void describe_job(copy_job *c, const fr_taken_buffer *t, const fr_node *data)
{
    bool is_address = t->buffer.kind != FR_MEMORY_OPENCL;
    c->axes = axes_of(&t->layout);
    int rows = c->axes.count - 2;
    c->first_rows = (fr_row_copy){
        .from = data->storage->block->memory,
        .from_offset = (uint64_t)data->offset * fr__dtypes[data->dtype].size,
        .to = is_address ? t->lowest : (uintptr_t)t->buffer.memory,
        .to_offset = is_address ? 0 : t->lowest,
        .rows = c->axes.extents[rows],
        .row_bytes = c->axes.extents[rows + 1],
        .pitch = c->axes.pitches[rows],
        .is_to_host = t->buffer.kind == FR_MEMORY_HOST,
    };
    c->source = fr__storage_hold(data->storage);
    c->job.inputs = &c->source;
    c->job.input_count = 1;
    c->job.seconds =
        (double)t->layout.bytes / bytes_a_second + data->storage->stream->backlog_seconds;
}

static fr_error *submit_copy(fr_taken_buffer *t, fr_stream_state *stream, fr_array dense,
                             fr_event_state *after, fr_event_state *event)
{
    copy_job *c = fr__alloc(sizeof *c);
    if (!c) return fr__no_memory();
    *c = (copy_job){{.is_prepared = true, .after = after, .launch = launch, .finish = finish},
                    stream,
                    event,
                    .source = NULL};
    fr__lock_handles();
    const fr_node *data = fr__handle_object(dense.id, FR_HANDLE_ARRAY);
    if (data) describe_job(c, t, data);
    fr__unlock_handles();
    fr_storage *written = NULL;
    fr_error *error =
        data ? fr__storage_borrow(stream, 0, t->layout.bytes, false, t->lender, &written)
             : fr__handle_error(OPERATION, dense.id, FR_HANDLE_ARRAY);
    if (!error) {
        t->lender.give_back = NULL;
        error = fr__submit_watched(stream, &c->job, event, written);
    }
    if (error) {
        fr__storage_drop(written);
        finish(&c->job);
    }
    return error;
}

/* `stream` gets one more user. */
static fr_error *find_array(fr_array array, fr_array_info *info, fr_stream_state **stream)
{
    fr__lock_handles();
    const fr_node *node = fr__handle_object(array.id, FR_HANDLE_ARRAY);
    fr_error *error = node ? fr__error_retain(fr__node_error(node))
                           : fr__handle_error(OPERATION, array.id, FR_HANDLE_ARRAY);
    if (!error) {
        *info = (fr_array_info){.dtype = node->dtype, .rank = node->rank};
        memcpy(info->shape, node->shape, node->rank * sizeof *node->shape);
        *stream = node->stream;
        node->stream->users++;
    }
    fr__unlock_handles();
    return error;
}

static fr_error *copy_into(fr_array array, const fr_array_info *info, fr_stream_state *stream,
                           fr_taken_buffer *t, fr_event_state *after, fr_event_state *event)
{
    fr_ints shape = {info->shape, info->rank};
    FR_TRY(fr__error_within(fr__buffer_bind(t, stream, info->dtype, shape, true), OPERATION));
    if (!t->layout.bytes) return after ? fr__event_follow(event, after, false) : NULL;
    FR_TRY(fr__error_within(check_apart(&t->layout), OPERATION));
    fr_array dense;
    FR_TRY(line_up(array, &t->layout, after, &dense));
    fr_error *error = submit_copy(t, stream, dense, after, event);
    fr_array_release(dense);
    return error;
}

fr_event fr_copy_into(fr_array array, const fr_buffer *buffer, const fr_event *after,
                      size_t after_count)
{
    fr__collect(false);
    fr_taken_buffer t;
    fr_array_info info;
    fr_stream_state *stream = NULL;
    fr_event_state *event = fr__event_new(), *earlier = NULL;
    fr_error *error = fr__error_within(fr__buffer_take(buffer, &t), OPERATION);
    if (!error && !event) error = fr__no_memory();
    if (!error) error = fr__resolve_wait_list(OPERATION, after, after_count, &earlier);
    if (!error) error = find_array(array, &info, &stream);
    if (!error) error = copy_into(array, &info, stream, &t, earlier, event);
    fr__buffer_end(&t);
    if (stream) stream->users--;
    fr__event_release(earlier);
    return fr__event_hand_out(event, error);
}
