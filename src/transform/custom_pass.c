/* Differentiating a call of a function that has the host's own rules. */
#include "ops/arithmetic.h"
#include "ops/formula.h"
#include "transform/custom.h"

typedef struct {
    const fr_custom_derivative_state *state;
    fr_node *node;
    fr_nodes inputs, outputs;
    fr_nodes primals;   /* What its rules take first: the operands, and the outputs. */
    fr_entry **entries; /* Of the operands; NULL for those that are not active. */
} custom_call;

/* The chains pass over empty arrays, whose shapes the rules know. */
static void read_chains(fr_transform *t, const fr_entry *entry, custom_call *c, fr_nodes models)
{
    fr_builder *b = &t->builder;
    fr_chain operands = fr__chain_of(t, entry, 0), values = fr__chain_of(t, entry, 1);
    const fr_chain_link *operand = operands.at, *value = values.at;
    size_t operand_count = c->state->operand_count;
    for (size_t i = 0; i < c->primals.count && !b->error; i++) {
        if (!models.at[i]->size) {
            c->primals.at[i] = zeros_like(b, models.at[i]);
        } else if (i < operand_count) {
            c->entries[i] = fr__is_active(operand->entry) ? operand->entry : NULL;
            c->primals.at[i] = operand++->argument->in[0];
        } else {
            c->primals.at[i] =
                fr__custom_output(b, value++->argument->in[0], c->node, i - operand_count);
        }
    }
}

/* False after failing the builder. */
static bool read_call(fr_transform *t, const fr_entry *entry, custom_call *c)
{
    const fr_custom_derivative_state *state = fr__custom_state(entry->node);
    const fr_function_state *rule =
        state->rules[state->rules[FR_FORWARD] ? FR_FORWARD : FR_REVERSE];
    *c = (custom_call){
        state, entry->node, .primals = fr__new_nodes(t, state->operand_count + state->output_count),
        .entries = fr__transform_memory(t, state->operand_count, sizeof(fr_entry *))};
    read_chains(t, entry, c, fr__inputs_of(t, rule));
    if (t->builder.error) return false;
    c->inputs = fr__some_nodes(c->primals, 0, state->input_count);
    c->outputs = fr__some_nodes(c->primals, state->operand_count, state->output_count);
    for (size_t i = state->input_count; i < state->operand_count; i++)
        if (c->entries[i])
            return fr__fail(&t->builder, FR_ERROR_NO_DERIVATIVE,
                            "the function or a rule uses an array that is being differentiated, "
                            "but is not an input; pass it as one");
    return true;
}

/* From tangents to tangents, or cotangents to cotangents. A rule that is missing is the transpose
 * of the other, and since that is linear, the transpose is its reverse derivative at zero. */
static fr_nodes apply_rule(fr_transform *t, const custom_call *c, fr_mode mode, fr_nodes given)
{
    fr_builder *b = &t->builder;
    fr_nodes from = mode == FR_FORWARD ? c->inputs : c->outputs;
    fr_nodes to = mode == FR_FORWARD ? c->outputs : c->inputs;
    if (c->state->rules[mode])
        return fr__apply_function(t, c->state->rules[mode],
                                  fr__joined_nodes(t, c->primals, fr__or_zeros(t, given, from)));

    fr_passage passage = {b->made, .sources = fr__new_nodes(t, to.count)};
    for (size_t i = 0; i < passage.sources.count; i++)
        passage.sources.at[i] = fr__traced_zeros(b, to.at[i], c->node);
    passage.results = fr__apply_function(t, c->state->rules[!mode],
                                         fr__joined_nodes(t, c->primals, passage.sources));
    return fr__pull_back(t, passage, given, fr__new_nodes(t, to.count));
}

void fr__push_through_custom(fr_transform *t, fr_entry *call)
{
    custom_call c;
    if (!read_call(t, call, &c)) return;
    call->images = apply_rule(t, &c, FR_FORWARD, fr__images_of(t, c.entries, c.inputs.count));
}

void fr__add_custom_cotangent(fr_transform *t, fr_entry *call, size_t output, fr_node *cotangent)
{
    if (!call->images.count)
        call->images = fr__new_nodes(t, fr__custom_state(call->node)->output_count);
    if (call->images.count)
        call->images.at[output] = fr__add_tangents(&t->builder, call->images.at[output], cotangent);
}

void fr__pull_through_custom(fr_transform *t, const fr_entry *call)
{
    custom_call c;
    if (!read_call(t, call, &c)) return;
    fr_nodes pulled = apply_rule(t, &c, FR_REVERSE, call->images);
    for (size_t i = 0; i < pulled.count; i++)
        if (c.entries[i])
            c.entries[i]->image = fr__add_tangents(&t->builder, c.entries[i]->image, pulled.at[i]);
}
