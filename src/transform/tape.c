#include "transform/tape.h"

#include "ops/arithmetic.h"

/* Meanwhile the walk index of a node on the tape is one more than its place. */
static fr_entry *entry_of(const fr_tape *tape, const fr_node *node)
{
    return node->walk_index ? &tape->entries[node->walk_index - 1] : NULL;
}

bool fr__read_tape(fr_transform *t, fr_passage passage, fr_nodes images, fr_tape *tape)
{
    size_t count = 0;
    for (const fr_node *node = t->builder.made; node != passage.start; node = node->next)
        count++;
    *tape = (fr_tape){fr__transform_memory(t, count, sizeof(fr_entry)), count,
                      fr__transform_memory(t, passage.sources.count, sizeof(fr_entry *)),
                      fr__transform_memory(t, passage.results.count, sizeof(fr_entry *))};
    if (t->builder.error) return false;

    for (fr_node *node = t->builder.made; count > 0; node = node->next) {
        node->walk_index = (uint32_t)count;
        tape->entries[--count].node = node;
    }
    for (fr_entry *e = tape->entries; e < tape->entries + tape->count; e++)
        for (int i = 0; i < e->node->input_count; i++)
            e->in[i] = entry_of(tape, e->node->in[i]);
    for (size_t i = 0; i < passage.sources.count; i++) {
        tape->sources[i] = entry_of(tape, passage.sources.at[i]);
        tape->sources[i]->is_source = true;
        tape->sources[i]->image = images.at[i];
        tape->sources[i]->is_active = images.at[i] != NULL;
    }
    for (size_t i = 0; i < passage.results.count; i++)
        tape->results[i] = passage.results.at[i] ? entry_of(tape, passage.results.at[i]) : NULL;
    for (size_t i = 0; i < tape->count; i++)
        tape->entries[i].node->walk_index = 0;
    return true;
}

fr_nodes fr__images_of(fr_transform *t, fr_entry *const *entries, size_t count)
{
    fr_nodes images = fr__new_nodes(t, count);
    for (size_t i = 0; i < images.count; i++)
        images.at[i] = fr__image_of(entries[i]);
    return images;
}

bool fr__passes_derivative(const fr_node *node, int i)
{
    switch (node->kind) {
    case FR_NODE_ARGUMENT:
    case FR_NODE_LAUNCH: return true;
    case FR_NODE_CUSTOM: return i == 0;
    default: break;
    }
    if (!fr__is_kind(node->dtype, FR_KIND_INEXACT)) return false;
    if (node->kind == FR_NODE_RULE) return node->axis != FR_RULE_CONSTANT && i > 0;
    return node->kind != FR_NODE_MAP || !fr__is_stepwise(node->op);
}

void fr__trace_derivatives(fr_tape *tape)
{
    for (fr_entry *e = tape->entries; e < tape->entries + tape->count; e++)
        for (int i = 0; i < e->node->input_count; i++)
            e->is_active |= fr__is_active(e->in[i]) && fr__passes_derivative(e->node, i);
}

fr_chain fr__chain_of(fr_transform *t, const fr_entry *entry, int i)
{
    fr_node *argument = entry->node->in[i];
    size_t count = 0;
    for (const fr_node *next = argument; next; next = fr__next_argument(next))
        count++;
    fr_chain_link *links = fr__transform_memory(t, count, sizeof *links);
    if (!links) return (fr_chain){0};
    entry = entry->in[i];
    for (fr_chain_link *link = links; argument; argument = fr__next_argument(argument), link++) {
        *link = (fr_chain_link){argument, entry ? entry->in[0] : NULL};
        entry = entry ? entry->in[1] : NULL;
    }
    return (fr_chain){links, count};
}
