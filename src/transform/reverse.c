/* Reverse mode: a pass, last first, that gives each entry its cotangent.
 *
 * Only linear primitives have a rule of their own for it. For any other, its tangent rule is
 * recorded, and that is pulled back through. */
#include "ops/arithmetic.h"
#include "transform/custom.h"
#include "transform/rules.h"

static void pull_through_tangent(fr_transform *t, const fr_entry *e, const bool *is_active)
{
    fr_builder *b = &t->builder;
    const fr_node *start = b->made;
    fr_node *tangents[FR_MAX_INPUTS] = {0}, *sources[FR_MAX_INPUTS], *totals[FR_MAX_INPUTS] = {0};
    size_t count = 0;
    for (int i = 0; i < e->node->input_count; i++)
        if (is_active[i])
            sources[count++] = tangents[i] = fr__traced_zeros(b, e->node->in[i], e->node);
    fr_node *tangent = b->error ? NULL : fr__tangent_of(b, e->node, tangents);
    fr_node *cotangent = e->image;
    fr_passage passage = {start, {sources, count}, {&tangent, 1}};
    fr__pull_back(t, passage, (fr_nodes){&cotangent, 1}, (fr_nodes){totals, count});
    for (int i = e->node->input_count; i-- > 0;)
        if (is_active[i]) e->in[i]->image = fr__add_tangents(b, e->in[i]->image, totals[--count]);
}

static void pull_through(fr_transform *t, const fr_entry *e)
{
    fr_builder *b = &t->builder;
    fr_node *node = e->node;
    if (fr__is_custom_output(node)) {
        fr__add_custom_cotangent(t, e->in[1], (size_t)fr__setting_of(node), e->image);
        return;
    }
    if (node->kind == FR_NODE_RESULT) {
        fr__refuse_launch(b, node);
        return;
    }
    bool is_active[FR_MAX_INPUTS] = {0};
    for (int i = 0; i < node->input_count; i++)
        is_active[i] = fr__is_active(e->in[i]) && fr__passes_derivative(node, i);
    if (!fr__has_transpose(node, is_active)) {
        pull_through_tangent(t, e, is_active);
        return;
    }
    for (int i = 0; i < node->input_count; i++)
        if (is_active[i])
            e->in[i]->image = fr__add_transpose(b, node, i, e->image, e->in[i]->image);
}

fr_nodes fr__pull_back(fr_transform *t, fr_passage passage, fr_nodes cotangents, fr_nodes totals)
{
    fr_builder *b = &t->builder;
    fr_tape tape;
    if (!fr__read_tape(t, passage, totals, &tape)) return (fr_nodes){0};
    for (size_t i = 0; i < passage.sources.count; i++)
        tape.sources[i]->is_active = fr__is_kind(passage.sources.at[i]->dtype, FR_KIND_INEXACT);
    fr__trace_derivatives(&tape);
    for (size_t i = 0; i < passage.results.count; i++)
        if (fr__is_active(tape.results[i]))
            tape.results[i]->image = fr__add_tangents(b, tape.results[i]->image, cotangents.at[i]);

    const char *operation = b->operation;
    for (size_t place = tape.count; place-- > 0 && !b->error;) {
        const fr_entry *e = &tape.entries[place];
        b->operation = e->node->operation;
        if (e->images.count) fr__pull_through_custom(t, e);
        if (e->image && !e->is_source) pull_through(t, e);
    }
    b->operation = operation;
    if (b->error) return (fr_nodes){0};
    for (size_t i = 0; i < totals.count; i++)
        totals.at[i] = tape.sources[i]->image;
    return totals;
}
