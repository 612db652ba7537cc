/* Forward mode: a pass that gives each entry its tangent. */
#include "transform/custom.h"
#include "transform/rules.h"

/* What no result needs may have no derivative. */
static void find_needed(fr_tape *tape, size_t result_count)
{
    for (size_t i = 0; i < result_count; i++)
        if (fr__is_active(tape->results[i])) tape->results[i]->is_needed = true;
    for (size_t place = tape->count; place-- > 0;) {
        const fr_entry *e = &tape->entries[place];
        for (int i = 0; e->is_needed && i < e->node->input_count; i++)
            if (fr__is_active(e->in[i]) && fr__passes_derivative(e->node, i))
                e->in[i]->is_needed = true;
    }
}

static void push_through(fr_transform *t, fr_entry *e)
{
    fr_node *node = e->node;
    if (node->kind == FR_NODE_ARGUMENT || node->kind == FR_NODE_LAUNCH) return;
    if (node->kind == FR_NODE_CUSTOM) {
        fr__push_through_custom(t, e);
    } else if (fr__is_custom_output(node)) {
        e->image = e->in[1]->images.at[fr__setting_of(node)];
    } else {
        fr_node *tangents[FR_MAX_INPUTS] = {0};
        bool is_perturbed = node->kind == FR_NODE_RESULT;
        for (int i = 0; i < node->input_count; i++) {
            if (fr__passes_derivative(node, i)) tangents[i] = fr__image_of(e->in[i]);
            is_perturbed |= tangents[i] != NULL;
        }
        if (is_perturbed) e->image = fr__tangent_of(&t->builder, node, tangents);
    }
}

fr_nodes fr__push_forward(fr_transform *t, fr_passage passage, fr_nodes tangents)
{
    fr_builder *b = &t->builder;
    fr_tape tape;
    if (!fr__read_tape(t, passage, tangents, &tape)) return (fr_nodes){0};
    fr__trace_derivatives(&tape);
    find_needed(&tape, passage.results.count);

    const char *operation = b->operation;
    for (fr_entry *e = tape.entries; e < tape.entries + tape.count && !b->error; e++) {
        b->operation = e->node->operation;
        if (e->is_needed && !e->is_source) push_through(t, e);
    }
    b->operation = operation;
    return fr__images_of(t, tape.results, passage.results.count);
}
