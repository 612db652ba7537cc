#include "graph/node.h"

#include "base/fault.h"
#include "base/memory.h"
#include "graph/launch.h"
#include "graph/layout.h"
#include "graph/rule.h"

/* Recording is mostly allocation, so small nodes are recycled. Not under AddressSanitizer, which
 * would then miss a use after release. */
#if defined(__SANITIZE_ADDRESS__)
#define FR_RECYCLES_NODES 0
#elif defined(__has_feature)
#define FR_RECYCLES_NODES (!__has_feature(address_sanitizer))
#else
#define FR_RECYCLES_NODES 1
#endif

enum { WORDS_A_CLASS = 4, RECYCLED_CLASSES = 4, MAX_RECYCLED = FR_RECYCLES_NODES ? 4096 : 0 };

static struct {
    fr_node *first;
    int count;
} recycled[RECYCLED_CLASSES];

static inline fr_node *allocate(int size_class)
{
    if (size_class >= RECYCLED_CLASSES || !recycled[size_class].first)
        return fr__alloc(sizeof(fr_node) + (size_t)size_class * WORDS_A_CLASS * sizeof(int64_t));
    if (fr__fault(FR_FAULT_HOST_MEMORY)) return NULL;
    fr_node *node = recycled[size_class].first;
    recycled[size_class].first = node->next;
    recycled[size_class].count--;
    return node;
}

fr_node *fr__node_allocate(int rank, int attribute_count)
{
    int words = rank + (attribute_count > rank ? attribute_count : rank);
    int size_class = (words + WORDS_A_CLASS - 1) / WORDS_A_CLASS;
    fr_node *node = allocate(size_class);
    if (!node) return NULL;
    /* In halves, since GCC clears this many bytes at once with a slow string instruction. */
    memset(node, 0, sizeof *node / 2);
    memset((char *)node + sizeof *node / 2, 0, sizeof *node / 2);
    node->refs = 1;
    node->rank = (uint8_t)rank;
    node->size_class = (uint8_t)size_class;
    return node;
}

fr_node *fr__node_like(const fr_node *original, fr_stream_state *stream)
{
    fr_node *node = allocate(original->size_class);
    if (!node) return NULL;
    *node = *original;
    node->refs = 1;
    node->stream = NULL;
    if (stream) fr__node_set_stream(node, stream);
    if (node->kind == FR_NODE_DATA) node->storage = NULL;
    for (int i = 0; i < 2 * node->rank; i++)
        node->shape[i] = original->shape[i];
    return node;
}

static void leave_launch(const fr_node *result)
{
    result->in[0]->record->results[result->axis] = NULL;
}

/* Its inputs are not freed yet. */
static void free_node(fr_node *node)
{
    if (node->kind == FR_NODE_RESULT) leave_launch(node);
    if (node->kind == FR_NODE_LAUNCH && node->record) {
        fr__user_variant_release(node->record->variant);
        fr__free(node->record);
    }
    if (node->kind == FR_NODE_CUSTOM) fr__custom_rules_release(fr__rules_of(node));
    if (node->stream) node->stream->node_count--;
    if (node->kind == FR_NODE_DATA) fr__storage_drop(node->storage);
    if (node->kind == FR_NODE_FAILED) fr__error_release(node->error);
    if (node->size_class >= RECYCLED_CLASSES || recycled[node->size_class].count >= MAX_RECYCLED) {
        fr__free(node);
        return;
    }
    node->next = recycled[node->size_class].first;
    recycled[node->size_class].first = node;
    recycled[node->size_class].count++;
}

void fr__node_release(fr_node *node)
{
    if (--node->refs > 0) return;
    node->next = NULL;
    for (fr_node *dead = node; dead;) {
        node = dead;
        dead = node->next;
        for (int i = 0; i < node->input_count; i++) {
            fr_node *input = node->in[i];
            if (--input->refs > 0) continue;
            input->next = dead;
            dead = input;
        }
        free_node(node);
    }
}

/* The caller sets the strides. */
static void become_data(fr_node *node, fr_storage *storage, int64_t offset)
{
    if (node->kind == FR_NODE_RESULT) leave_launch(node);
    for (int i = 0; i < node->input_count; i++)
        fr__node_release(node->in[i]);
    node->kind = FR_NODE_DATA;
    node->op = node->axis = node->flags = node->input_count = 0;
    node->depth = node->quiet_until = 0;
    node->storage = storage;
    node->offset = offset;
    node->pinned_bytes = storage && storage->block ? storage->block->bytes : 0;
}

void fr__node_realise(fr_node *node, fr_storage *storage)
{
    become_data(node, storage, 0);
    node->source_size = node->size;
    fr__dense_strides(fr__shape_of(node), fr__attributes(node));
}

static bool fold_view(fr_node *node, int views_left)
{
    if (!fr__is_view(node->kind) || views_left == 0) return node->kind == FR_NODE_DATA;
    fr_node *input = node->in[0];
    int64_t *attributes = fr__attributes(node), strides[FR_MAX_RANK];
    if (!fold_view(input, views_left - 1) ||
        !fr__view_strides(node->kind, fr__shape_of(node), attributes, fr__shape_of(input),
                          fr__attributes(input), strides))
        return false;
    int64_t offset = input->offset;
    for (int axis = 0; node->kind == FR_NODE_SLICE && axis < node->rank; axis++)
        offset += attributes[node->rank + axis] * fr__attributes(input)[axis];
    become_data(node, fr__storage_hold(input->storage), offset);
    memcpy(attributes, strides, node->rank * sizeof *strides);
    return true;
}

bool fr__node_fold_view(fr_node *node)
{
    return fold_view(node, FR_MAX_FOLDED_VIEWS);
}
