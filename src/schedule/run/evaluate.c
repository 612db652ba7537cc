#include "schedule/run/evaluate.h"

#include "base/handle.h"
#include "base/memory.h"
#include "graph/layout.h"
#include "runtime/interrupt.h"
#include "runtime/loan.h"
#include "schedule/run/attempt.h"

enum {
    /* A chain this long starts by itself; one that ends in a large broadcast gets longer to shrink.
     */
    OVERDUE_DEPTH = 2048,
    LATEST_DEPTH = 4 * OVERDUE_DEPTH,
    /* So does one that alone keeps this fraction of the memory alive. */
    PINNED_SHARE = 16,

    FEW_ARRAYS = 16,
};

/* The arrays of one evaluation. Their handles are looked up afresh each time the lock is taken,
 * since another thread may have evaluated or released them meanwhile. */
typedef struct {
    const char *operation;
    const fr_array *arrays;
    size_t count;
    fr_event_state *after;
    fr_node **pending; /* Scratch. */
    fr_node *few[FEW_ARRAYS];
    fr_text streams_done; /* Pointers to those whose arrays are passed over from here on. */
    fr_error *error;      /* The first. */
} request;

static fr_error *open_request(request *r, const char *operation, const fr_array *arrays,
                              size_t count)
{
    r->operation = operation;
    r->arrays = arrays;
    r->count = count;
    r->streams_done = (fr_text){0};
    r->after = NULL;
    r->error = NULL;
    if (count && !arrays)
        return fr__error(FR_ERROR_ARGUMENT, "%s: the list of %zu arrays is NULL", operation, count);
    r->pending = count <= FEW_ARRAYS ? r->few : fr__alloc_zeroed(count, sizeof(fr_node *));
    return r->pending ? NULL : fr__no_memory();
}

static fr_error *close_request(request *r)
{
    if (r->pending != r->few) fr__free(r->pending);
    if (r->streams_done.data) fr__text_free(&r->streams_done);
    return r->error;
}

static fr_error *flaw_of(const request *r, size_t i, const fr_node *node)
{
    if (!node) return fr__handle_error(r->operation, r->arrays[i].id, FR_HANDLE_ARRAY);
    FR_TRY(fr__error_retain(fr__node_error(node)));
    FR_TRY(fr__device_failure(node->stream->device));
    return fr__error(
        FR_ERROR_PLACEHOLDER,
        "%s: the array has no value, since it depends on a placeholder (an argument of "
        "a function being compiled or transformed); return it from the function instead",
        r->operation);
}

/* NULL for an array that is stale, has failed or can have no value, after noting why. */
static fr_node *sound_node(request *r, size_t i)
{
    fr_node *node = fr__handle_object(r->arrays[i].id, FR_HANDLE_ARRAY);
    if (node && !fr__node_error(node) && !node->stream->device->failure && !fr__is_traced(node))
        return node;
    if (!r->error) r->error = flaw_of(r, i, node);
    return NULL;
}

/* False without memory. */
static bool pass_over(request *r, const fr_stream_state *stream)
{
    fr__text_append(&r->streams_done, &stream, sizeof(void *));
    return !r->streams_done.failed;
}

static bool is_passed_over(const request *r, const fr_stream_state *stream)
{
    for (size_t at = 0; at < r->streams_done.length; at += sizeof(void *))
        if (memcmp(r->streams_done.data + at, &stream, sizeof(void *)) == 0) return true;
    return false;
}

fr_node *fr__node_to_compute(fr_node *target)
{
    fr_node *view = target;
    for (int i = 0; i < FR_MAX_FOLDED_VIEWS && fr__is_view(view->kind); i++, view = view->in[0]) {
        fr_node *input = view->in[0];
        if (input->kind != FR_NODE_DATA && input->source_size > 1 && input->size < target->size)
            target = input;
    }
    return target;
}

/* Moves `first` on to the next pending array, and walks it together with the later ones of its
 * stream. That stream is NULL when none is left. */
static fr_error *sign_next(request *r, size_t *first, fr_stream_state **stream, fr_walk *walk,
                           fr_signature *signature)
{
    size_t count = 0;
    *stream = NULL;
    for (size_t i = *first; i < r->count; i++) {
        fr_node *node = sound_node(r, i);
        if (!fr__is_pending(node) || is_passed_over(r, node->stream)) continue;
        if (!*stream) {
            *stream = node->stream;
            *first = i;
        }
        if (node->stream == *stream) r->pending[count++] = fr__node_to_compute(node);
    }
    if (!*stream) return NULL;
    FR_TRY(fr__walk(r->pending, count, walk));
    return fr__sign_walk(walk, *stream, signature);
}

/* Gets one step nearer to a run. Unless that `is_ready`, the graph must be walked again. */
static fr_error *prepare(fr_attempt *a, fr_stream_state *stream, const fr_signature *signature,
                         bool *is_ready)
{
    fr_plan *plan;
    FR_TRY(fr__attempt_plan(a, signature, &plan));
    return plan ? fr__attempt_reserve(a, plan, stream, is_ready) : NULL;
}

/* Submits the next stream's share of the arrays, and says which stream and ticket that was. Returns
 * false when nothing is left. The ticket is 0 if that stream's share could not start. */
static bool submit_next(request *r, size_t *first, fr_stream_state **stream, uint64_t *ticket)
{
    fr_attempt a = {0};
    fr_error *error = NULL;
    fr_walk walk;
    bool is_ready = false;
    *ticket = 0;
    fr__lock_handles();
    do {
        fr_signature signature;
        error = sign_next(r, first, stream, &walk, &signature);
        if (!error && *stream) error = prepare(&a, *stream, &signature, &is_ready);
    } while (!error && *stream && !is_ready);
    if (is_ready) {
        *ticket = fr__run_submit(a.run, &walk, r->after);
        a.run = NULL;
        while (*first < r->count && !fr__is_pending(sound_node(r, *first)))
            ++*first;
    }
    fr__attempt_end(&a);
    fr__unlock_handles();
    if (!error) return is_ready;
    fr__error_keep_first(&r->error, fr__error_within(error, "%s", r->operation));
    return pass_over(r, *stream);
}

static bool is_interruption(const fr_error *error)
{
    return error && error->status == FR_ERROR_INTERRUPTED;
}

/* Consumes a wait's error. An interruption outranks the others, which stay with their arrays. */
static void note_outcome(request *r, fr_error *error)
{
    if (is_interruption(error)) {
        fr__error_release(r->error);
        r->error = NULL;
    }
    fr__error_keep_first(&r->error, error);
}

static void wait_for(request *r, size_t i)
{
    fr__lock_handles();
    const fr_node *node = sound_node(r, i);
    fr_storage *storage = node && node->kind == FR_NODE_DATA && node->storage
                              ? fr__storage_observe(node->storage)
                              : NULL;
    fr__unlock_handles();
    if (storage) note_outcome(r, fr__storage_wait(storage));
    fr__storage_forget(storage);
}

fr_error *fr__evaluate(const char *operation, const fr_array *arrays, size_t count, bool waits)
{
    request r;
    FR_TRY(open_request(&r, operation, arrays, count));
    fr_stream_state *stream = NULL;
    uint64_t ticket = 0;
    for (size_t first = 0; first < count && submit_next(&r, &first, &stream, &ticket);) {
        /* A caller that is about to wait for this stream alone does the launching itself. */
        if (waits && first == count)
            note_outcome(&r, fr__stream_wait_interruptibly(stream, ticket));
        else
            fr__stream_start(stream, ticket, FR_PACE_STEADY);
    }
    for (size_t i = 0; waits && i < count && !is_interruption(r.error); i++)
        wait_for(&r, i);
    if (waits && !is_interruption(r.error)) fr__collect(true);
    return close_request(&r);
}

fr_error *fr__evaluate_after(const char *operation, const fr_array *arrays, size_t count,
                             fr_event_state *after, fr_cause *last_run)
{
    request r;
    FR_TRY(open_request(&r, operation, arrays, count));
    r.after = after;
    fr_stream_state *stream = NULL;
    uint64_t ticket = 0;
    for (size_t first = 0; first < count && submit_next(&r, &first, &stream, &ticket);) {
        if (ticket && last_run) *last_run = (fr_cause){stream, ticket};
        fr__stream_start(stream, ticket, FR_PACE_PROMPT);
    }
    return close_request(&r);
}

fr_error *fr__explain(const fr_array *arrays, size_t count, fr_text *text)
{
    request r;
    FR_TRY(open_request(&r, "explain", arrays, count));
    fr__lock_handles();
    for (size_t first = 0; !r.error;) {
        fr_stream_state *stream;
        fr_walk walk;
        fr_signature signature;
        fr__error_keep_first(&r.error, sign_next(&r, &first, &stream, &walk, &signature));
        if (!stream || r.error) break;
        fr_plan *plan = NULL;
        fr__error_keep_first(&r.error, pass_over(&r, stream)
                                           ? fr__plan_build_unlocked(signature, text, &plan)
                                           : fr__no_memory());
        fr__plan_release(plan);
    }
    fr__unlock_handles();
    if (r.streams_done.length == 0) fr__text_printf(text, "0 kernels\n");
    return close_request(&r);
}

/* The storage that evaluating the node would free. */
static uint64_t bytes_pinned(fr_node *node)
{
    fr_walk walk;
    fr_error *error = fr__walk(&node, 1, &walk);
    fr__error_release(error);
    uint64_t bytes = 0;
    for (uint32_t i = 0; !error && i < walk.count; i++) {
        const fr_visit *visit = &walk.visits[i];
        if (visit->node->kind == FR_NODE_DATA && !fr__is_held(visit) &&
            walk.buffers[visit->buffer].is_exclusive)
            bytes += visit->node->pinned_bytes;
    }
    return bytes;
}

/* If it stays pending, its consumers must not all walk the same graph again. */
static void keep_quiet_for_a_while(fr_node *node)
{
    node->quiet_until = node->depth + node->depth / 4;
}

static bool pins_too_much(fr_node *node)
{
    const fr_device_state *device = node->stream->device;
    uint64_t limit = atomic_load_explicit(&device->memory_limit, memory_order_relaxed);
    uint64_t allowed = (limit ? limit : device->capabilities.memory_bytes) / PINNED_SHARE;
    allowed += 2 * (uint64_t)node->size * fr__dtypes[node->dtype].size;
    if (node->pinned_bytes <= allowed) return false;
    /* The estimate counts an array each time that it is used, and even if the host holds it. */
    node->pinned_bytes = bytes_pinned(node);
    keep_quiet_for_a_while(node);
    return node->pinned_bytes > allowed;
}

bool fr__is_overdue(fr_node *node)
{
    if (node->depth <= node->quiet_until || fr__is_traced(node)) return false;
    if (node->depth < OVERDUE_DEPTH) return pins_too_much(node);
    if (node->depth < LATEST_DEPTH && fr__expands_hugely(node->size, node->source_size))
        return false;
    keep_quiet_for_a_while(node);
    return true;
}
