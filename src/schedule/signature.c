#include "schedule/signature.h"

#include "base/hash.h"
#include "base/memory.h"
#include "runtime/storage.h"

enum { MAX_IDLE_SCRATCH = 1 << 20 };

/* An array that keeps its memory from walk to walk. */
typedef struct {
    void *items;
    size_t capacity; /* In bytes. */
} scratch;

static scratch visits_scratch, buffers_scratch, signature_scratch;

static bool make_room(scratch *array, size_t bytes)
{
    if (bytes <= array->capacity) return true;
    void *items = fr__realloc(array->items, 2 * bytes);
    if (items) *array = (scratch){items, 2 * bytes};
    return items;
}

static void shrink(scratch *array)
{
    if (array->capacity <= MAX_IDLE_SCRATCH) return;
    fr__free(array->items);
    *array = (scratch){0};
}

static bool visit_storage(fr_walk *walk, fr_storage *storage)
{
    if (!storage->walk_index) {
        if (!make_room(&buffers_scratch, (walk->buffer_count + 1) * sizeof(fr_visited_buffer)))
            return false;
        fr_visited_buffer *buffers = buffers_scratch.items;
        buffers[walk->buffer_count++].storage = storage;
        storage->walk_index = walk->buffer_count;
        storage->walk_holders = 0;
    }
    storage->walk_holders++;
    return true;
}

/* Its inputs have all been visited. */
static bool visit(fr_walk *walk, fr_node *node)
{
    if (!make_room(&visits_scratch, (walk->count + (size_t)1) * sizeof(fr_visit))) return false;
    fr_visit *visits = visits_scratch.items, *added = &visits[walk->count];
    *added = (fr_visit){.node = node};
    if (node->kind == FR_NODE_DATA) {
        if (!visit_storage(walk, node->storage)) return false;
        added->buffer = node->storage->walk_index - 1;
    }
    for (int i = 0; i < node->input_count; i++) {
        added->in[i] = node->in[i]->walk_index - 1;
        visits[added->in[i]].consumers++;
    }
    walk->has_updates |= node->kind == FR_NODE_UPDATE || node->kind == FR_NODE_SCATTER;
    node->walk_index = ++walk->count;
    if (node->kind != FR_NODE_LAUNCH) return true;
    walk->launch_count++;
    walk->has_updates = true;
    for (int i = 0; i < node->record->result_count; i++)
        if (node->record->results[i] && !visit(walk, node->record->results[i])) return false;
    return true;
}

/* Depth first. The path back is threaded through the nodes, so any depth costs no stack. */
static bool visit_all(fr_walk *walk, fr_node *target)
{
    target->next = NULL;
    for (fr_node *node = target; node && !target->walk_index;) {
        int i = 0;
        while (i < node->input_count && node->in[i]->walk_index)
            i++;
        if (i < node->input_count) {
            node->in[i]->next = node;
            node = node->in[i];
        } else if (node->walk_index || visit(walk, node)) {
            node = node->next;
        } else {
            return false;
        }
    }
    ((fr_visit *)visits_scratch.items)[target->walk_index - 1].is_target = true;
    return true;
}

fr_error *fr__walk(fr_node *const *targets, size_t count, fr_walk *walk)
{
    shrink(&visits_scratch);
    shrink(&buffers_scratch);
    *walk = (fr_walk){0};
    bool is_whole = true;
    for (size_t i = 0; i < count && is_whole; i++)
        is_whole = visit_all(walk, targets[i]);

    fr_visited_buffer *buffers = buffers_scratch.items;
    walk->visits = visits_scratch.items;
    walk->buffers = buffers;
    for (uint32_t i = 0; i < walk->count; i++)
        walk->visits[i].node->walk_index = 0;
    for (uint32_t i = 0; i < walk->buffer_count; i++) {
        buffers[i].is_exclusive =
            buffers[i].storage->holders == (long)buffers[i].storage->walk_holders;
        buffers[i].storage->walk_index = 0;
    }
    return is_whole ? NULL : fr__no_memory();
}

static uint8_t class_of(int64_t position)
{
    return (uint8_t)fr__pow2_factor(position, FR_MAX_VECTOR);
}

static uint8_t offset_class(const fr_node *data)
{
    int64_t last = 0;
    for (int axis = 0; axis < data->rank; axis++)
        last += (data->shape[axis] - 1) * fr__attributes(data)[axis];
    bool spans_storage =
        (uint64_t)(last + 1) * fr__dtypes[data->dtype].size == data->storage->block->bytes;
    return spans_storage && data->offset == 0 ? 0 : class_of(data->offset);
}

/* Flags that cannot change the plan stay clear, so that more evaluations share one. */
static unsigned flags_of(const fr_walk *walk, const fr_visit *visit, const fr_stream_state *stream)
{
    const fr_node *node = visit->node;
    unsigned target = visit->is_target ? FR_SIGNED_TARGET : 0;
    unsigned held = fr__is_held(visit) ? FR_SIGNED_HELD : 0;
    if (node->input_count)
        return target | held | (node->flags & (FR_NODE_COMPUTED | FR_NODE_SEQUENTIAL)) << 1;
    if (node->kind != FR_NODE_DATA) return target;

    uint64_t part_size = fr__dtypes[fr__dtypes[node->dtype].part].size;
    unsigned large =
        node->storage->block->bytes >= FR_NARROW_LIMIT * part_size ? FR_SIGNED_LARGE : 0;
    if (!walk->has_updates) return large;
    bool is_exclusive =
        walk->buffers[visit->buffer].is_exclusive && fr__may_take_over(node->storage, stream);
    bool starts_buffer = walk->launch_count && fr__starts_a_buffer(node);
    return large | held | (is_exclusive ? FR_SIGNED_EXCLUSIVE : 0) |
           (starts_buffer ? FR_SIGNED_STARTS_BUFFER : 0);
}

/* Returns where the next entry goes. */
static int64_t *sign_visit(const fr_walk *walk, const fr_visit *visit,
                           const fr_stream_state *stream, int64_t *at)
{
    const fr_node *node = visit->node;
    fr_signature_entry entry = {
        node->kind,
        node->op,
        node->dtype,
        node->rank,
        node->axis,
        node->input_count,
        .flags = (uint8_t)flags_of(walk, visit, stream),
        .offset_class = node->kind == FR_NODE_DATA ? offset_class(node) : 0,
        .in = {visit->in[0], visit->in[1], visit->in[2]},
        .buffer = visit->buffer,
    };
    memcpy(at, &entry, sizeof entry);
    at += sizeof entry / sizeof *at;
    if (node->kind == FR_NODE_LITERAL) {
        for (int part = 0; part < 2; part++)
            *at++ = (int64_t)fr__number_bits(node->number, node->dtype, part);
        return at;
    }
    int words = node->rank + fr__signed_attribute_count(node->kind, node->rank);
    bool has_starts = node->kind == FR_NODE_SLICE || node->kind == FR_NODE_UPDATE;
    int first_start = has_starts ? 2 * node->rank : words;
    for (int i = 0; i < words; i++)
        *at++ = i < first_start ? node->shape[i] : class_of(node->shape[i]);
    return at;
}

fr_error *fr__sign_walk(const fr_walk *walk, const fr_stream_state *stream, fr_signature *signature)
{
    size_t length = sizeof(fr_signature_head) + walk->launch_count * sizeof(fr_user_variant *);
    for (uint32_t i = 0; i < walk->count; i++) {
        const fr_node *node = walk->visits[i].node;
        length += sizeof(fr_signature_entry) +
                  sizeof(int64_t) *
                      (size_t)(node->rank + fr__signed_attribute_count(node->kind, node->rank));
    }
    shrink(&signature_scratch);
    if (!make_room(&signature_scratch, length)) return fr__no_memory();
    fr_signature_head *head = signature_scratch.items;
    *head =
        (fr_signature_head){stream->device, walk->count, walk->buffer_count, walk->launch_count};
    int64_t *at = (int64_t *)(head + 1);
    for (uint32_t i = 0; i < walk->count; i++)
        at = sign_visit(walk, &walk->visits[i], stream, at);
    fr_user_variant **variants = (fr_user_variant **)at;
    for (uint32_t i = 0; walk->launch_count && i < walk->count; i++)
        if (walk->visits[i].node->kind == FR_NODE_LAUNCH)
            *variants++ = walk->visits[i].node->record->variant;
    *signature = (fr_signature){head, length, fr__hash_bytes(0, head, length)};
    return NULL;
}

void fr__hold_signed_variants(const fr_signature *signature)
{
    for (size_t i = 0; i < fr__signed_launch_count(signature); i++)
        fr__user_variant_retain(fr__signed_variants(signature)[i]);
}

void fr__release_signed_variants(const fr_signature *signature)
{
    for (size_t i = 0; i < fr__signed_launch_count(signature); i++)
        fr__user_variant_release(fr__signed_variants(signature)[i]);
}
