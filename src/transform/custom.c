/* Giving a function derivatives of the host's own. */
#include "transform/custom.h"

#include "base/handle.h"
#include "base/memory.h"

#include <ferrule/transform.h>

/* Transforms go through rules within rules by recursion. */
enum { MAX_DEPTH = 16 };

static const char *const rule_names[] = {[FR_FORWARD] = "jvp", [FR_REVERSE] = "vjp"};

static void destroy(fr_custom_rules *counted)
{
    fr_custom_derivative_state *state = (fr_custom_derivative_state *)counted;
    for (int mode = 0; mode < FR_MODE_COUNT; mode++)
        fr__function_free(state->rules[mode]);
    fr__free(state);
}

fr_custom_derivative_state *fr__custom_state_like(fr_builder *b,
                                                  const fr_custom_derivative_state *model)
{
    fr_custom_derivative_state *state = b->error ? NULL : fr__alloc(sizeof *state);
    if (!state) {
        fr__fail_with(b, fr__no_memory());
        return NULL;
    }
    *state = *model;
    state->counted = (fr_custom_rules){1, destroy};
    state->rules[FR_FORWARD] = state->rules[FR_REVERSE] = NULL;
    return state;
}

fr_node *fr__chained(fr_builder *b, fr_nodes nodes)
{
    fr_node *chain = NULL;
    for (size_t i = nodes.count; i-- > 0 && !b->error;)
        if (nodes.at[i]->size) chain = fr__argument(b, nodes.at[i], FR_NO_WORD, false, chain);
    return chain;
}

static void check_like(fr_builder *b, fr_mode mode, const char *role, fr_nodes found,
                       fr_nodes wanted)
{
    if (found.count != wanted.count)
        fr__fail(b, FR_ERROR_ARGUMENT, "the %s rule has %zu %ss, and must have %zu",
                 rule_names[mode], found.count, role, wanted.count);
    for (size_t i = 0; i < found.count && !b->error; i++) {
        const fr_node *x = found.at[i], *y = wanted.at[i];
        if (x->dtype == y->dtype && x->rank == y->rank &&
            memcmp(x->shape, y->shape, x->rank * sizeof *x->shape) == 0)
            continue;
        fr__fail(b, x->dtype == y->dtype ? FR_ERROR_SHAPE : FR_ERROR_TYPE,
                 "%s %zu of the %s rule is %s of shape %s, and must be %s of shape %s", role, i,
                 rule_names[mode], fr_dtype_name(x->dtype), fr__shape_text(fr__shape_of(x)).text,
                 fr_dtype_name(y->dtype), fr__shape_text(fr__shape_of(y)).text);
    }
}

/* NULL after failing the builder. */
static const fr_function_state *checked_rule(fr_transform *t, const fr_function_state *f,
                                             fr_mode mode, fr_function handle)
{
    fr_builder *b = &t->builder;
    const fr_function_state *rule = fr__handle_object(handle.id, FR_HANDLE_FUNCTION);
    if (!rule) {
        fr__fail_with(b, fr__handle_error(b->operation, handle.id, FR_HANDLE_FUNCTION));
        return NULL;
    }
    if (rule->device && f->device && rule->device != f->device)
        fr__fail(b, FR_ERROR_MIXED_DEVICES, "the %s rule is on %s, and the function on %s",
                 rule_names[mode], rule->device->name, f->device->name);
    fr_nodes inputs = fr__inputs_of(t, f), outputs = fr__outputs_of(t, f);
    fr_nodes taken = fr__joined_nodes(t, fr__joined_nodes(t, inputs, outputs),
                                      mode == FR_FORWARD ? inputs : outputs);
    check_like(b, mode, "input", fr__inputs_of(t, rule), taken);
    check_like(b, mode, "output", fr__outputs_of(t, rule), mode == FR_FORWARD ? outputs : inputs);
    return b->error ? NULL : rule;
}

static int depth_in(const fr_function_state *f)
{
    int depth = 0;
    for (size_t i = 0; f && i < f->term_count; i++)
        if (f->terms[i].node->kind == FR_NODE_CUSTOM)
            depth = (int)fr__greater(depth, fr__custom_state(f->terms[i].node)->depth);
    return depth;
}

static bool is_captured(const fr_function_term *term)
{
    return term->is_constant && fr__is_traced(term->node);
}

/* The traced constants of the function and of its rules, which may be NULL, one after another. */
static fr_nodes captured_by(fr_transform *t, const fr_function_state *const *functions, int count)
{
    size_t most = 0;
    for (int i = 0; i < count; i++)
        most += functions[i] ? functions[i]->term_count : 0;
    fr_nodes captured = {fr__new_nodes(t, most).at, 0};
    for (int i = 0; captured.at && i < count; i++)
        for (size_t term = 0; functions[i] && term < functions[i]->term_count; term++)
            if (is_captured(&functions[i]->terms[term]))
                captured.at[captured.count++] = functions[i]->terms[term].node;
    return captured;
}

/* The rule, taking all the captured arrays after the function's inputs. Its own begin at `first`.
 */
static fr_error *closed_rule(const fr_function_state *rule, size_t input_count, fr_nodes captured,
                             size_t first, fr_function_state **closed)
{
    fr_transform t;
    fr__transform_begin(&t, "custom_derivative", rule);
    fr_nodes own = fr__placeholders_like(&t, fr__inputs_of(&t, rule));
    fr_nodes more = fr__placeholders_like(&t, captured),
             terms = fr__new_nodes(&t, rule->term_count);
    for (size_t i = 0; i < terms.count; i++) {
        if (i < own.count) terms.at[i] = own.at[i];
        if (is_captured(&rule->terms[i])) terms.at[i] = more.at[first++];
    }
    t.outputs = fr__apply_to_terms(&t, rule, terms);
    fr_nodes operands = fr__joined_nodes(&t, fr__some_nodes(own, 0, input_count), more);
    t.inputs =
        fr__joined_nodes(&t, operands, fr__some_nodes(own, input_count, own.count - input_count));
    return fr__transform_end(&t, closed);
}

static void record_call(fr_transform *t, const fr_function_state *f,
                        fr_custom_derivative_state *state, fr_nodes captured)
{
    fr_builder *b = &t->builder;
    t->inputs = fr__placeholders_like(t, fr__inputs_of(t, f));
    t->outputs = fr__apply_function(t, f, t->inputs);
    fr_node *operands = fr__chained(b, fr__joined_nodes(t, t->inputs, captured));
    fr_node *values = fr__chained(b, t->outputs);
    fr_node *call = operands && values ? fr__custom(b, &state->counted, operands, values) : NULL;
    for (size_t i = 0; call && i < t->outputs.count; i++)
        t->outputs.at[i] = fr__custom_output(b, t->outputs.at[i], call, i);
}

static void add_rules(fr_transform *t, const fr_function_state *f, const void *settings)
{
    fr_builder *b = &t->builder;
    const fr_function *const *handles = settings;
    const fr_function_state *functions[FR_MODE_COUNT + 1] = {[FR_MODE_COUNT] = f};
    if (!handles[FR_FORWARD] && !handles[FR_REVERSE])
        fr__fail(b, FR_ERROR_ARGUMENT, "both rules are NULL");
    for (int mode = 0; mode < FR_MODE_COUNT; mode++)
        if (handles[mode]) functions[mode] = checked_rule(t, f, mode, *handles[mode]);
    int depth =
        1 + (int)fr__greater(depth_in(functions[FR_FORWARD]), depth_in(functions[FR_REVERSE]));
    if (depth > MAX_DEPTH)
        fr__fail(b, FR_ERROR_LIMIT, "rules have custom derivatives more than %d deep", MAX_DEPTH);

    fr_nodes captured = captured_by(t, functions, FR_COUNT(functions));
    fr_custom_derivative_state *state = fr__custom_state_like(
        b, &(fr_custom_derivative_state){.input_count = f->input_count,
                                         .operand_count = f->input_count + captured.count,
                                         .output_count = f->output_count,
                                         .depth = depth});
    if (!state) return;
    for (int mode = 0; mode < FR_MODE_COUNT && !b->error; mode++)
        if (functions[mode])
            fr__fail_with(b,
                          closed_rule(functions[mode], f->input_count, captured,
                                      captured_by(t, functions, mode).count, &state->rules[mode]));
    record_call(t, f, state, captured);
    fr__custom_rules_release(&state->counted);
}

fr_status fr_custom_derivative(fr_function function, const fr_function *jvp, const fr_function *vjp,
                               fr_function *result)
{
    const fr_function *handles[] = {[FR_FORWARD] = jvp, [FR_REVERSE] = vjp};
    return fr__call_transform("custom_derivative", function, add_rules, handles, result);
}
