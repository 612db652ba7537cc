/* The public transforms that differentiate. */
#include "graph/rule.h"
#include "ops/axes.h"
#include "ops/call.h"
#include "ops/formula.h"
#include "transform/tape.h"

#include <ferrule/transform.h>
#include <inttypes.h>

static bool check_choice(fr_builder *b, const fr_function_state *f, int64_t input, bool *is_chosen)
{
    if (input < 0 || (size_t)input >= f->input_count)
        return fr__fail(b, FR_ERROR_ARGUMENT,
                        "there is no input %" PRId64 ", of the function's %zu", input,
                        f->input_count);
    if (is_chosen[input])
        return fr__fail(b, FR_ERROR_ARGUMENT, "input %" PRId64 " is listed twice", input);
    fr_dtype dtype = f->terms[input].node->dtype;
    if (!fr__is_kind(dtype, FR_KIND_INEXACT))
        return fr__fail(b, FR_ERROR_TYPE,
                        "input %" PRId64
                        " is %s; only floating and complex arrays have derivatives",
                        input, fr_dtype_name(dtype));
    return is_chosen[input] = true;
}

/* Records the function on the transform's first inputs. The sources are the chosen ones. */
static fr_passage rehearse(fr_transform *t, const fr_function_state *f, fr_ints chosen)
{
    fr_builder *b = &t->builder;
    bool *is_chosen = fr__transform_memory(t, f->input_count, sizeof(bool));
    if (!is_chosen || !fr__check_list(b, chosen, "inputs")) return (fr_passage){0};
    for (int64_t i = 0; i < chosen.count; i++)
        if (!check_choice(b, f, chosen.items[i], is_chosen)) return (fr_passage){0};

    fr_passage passage = {.start = b->made};
    t->inputs = fr__placeholders_like(t, fr__inputs_of(t, f));
    passage.sources = fr__new_nodes(t, (size_t)chosen.count);
    for (size_t i = 0; i < passage.sources.count; i++)
        passage.sources.at[i] = t->inputs.at[chosen.items[i]];
    passage.results = fr__apply_function(t, f, t->inputs);
    return passage;
}

static void jvp(fr_transform *t, const fr_function_state *f, const void *chosen)
{
    fr_passage passage = rehearse(t, f, *(const fr_ints *)chosen);
    fr_nodes tangents = fr__placeholders_like(t, passage.sources);
    fr_nodes pushed = fr__or_zeros(t, fr__push_forward(t, passage, tangents), passage.results);
    t->inputs = fr__joined_nodes(t, t->inputs, tangents);
    t->outputs = fr__joined_nodes(t, passage.results, pushed);
}

static fr_nodes pulled_back(fr_transform *t, fr_passage passage, fr_nodes cotangents)
{
    fr_nodes totals = fr__new_nodes(t, passage.sources.count);
    return fr__or_zeros(t, fr__pull_back(t, passage, cotangents, totals), passage.sources);
}

static void vjp(fr_transform *t, const fr_function_state *f, const void *chosen)
{
    fr_passage passage = rehearse(t, f, *(const fr_ints *)chosen);
    fr_nodes cotangents = fr__placeholders_like(t, passage.results);
    t->inputs = fr__joined_nodes(t, t->inputs, cotangents);
    t->outputs = fr__joined_nodes(t, passage.results, pulled_back(t, passage, cotangents));
}

static bool check_has_number(fr_builder *b, const fr_function_state *f)
{
    if (!f->output_count) return fr__fail(b, FR_ERROR_ARGUMENT, "the function has no outputs");
    const fr_node *first = f->terms[f->outputs[0]].node;
    if (first->rank == 0 && fr__is_kind(first->dtype, FR_KIND_FLOAT)) return true;
    return fr__fail(b, first->rank ? FR_ERROR_SHAPE : FR_ERROR_TYPE,
                    "the function must give a real floating number of shape (), not %s of shape %s",
                    fr_dtype_name(first->dtype), fr__shape_text(fr__shape_of(first)).text);
}

static void value_and_grad(fr_transform *t, const fr_function_state *f, const void *chosen)
{
    if (!check_has_number(&t->builder, f)) return;
    fr_passage passage = rehearse(t, f, *(const fr_ints *)chosen);
    fr_nodes cotangents = fr__new_nodes(t, f->output_count);
    if (cotangents.count) cotangents.at[0] = constant(&t->builder, passage.results.at[0], 1);
    t->outputs = fr__joined_nodes(t, passage.results, pulled_back(t, passage, cotangents));
}

static void grad(fr_transform *t, const fr_function_state *f, const void *chosen)
{
    value_and_grad(t, f, chosen);
    t->outputs = fr__some_nodes(t->outputs, f->output_count, t->outputs.count - f->output_count);
}

#define DERIVATIVE(name)                                                           \
    fr_status fr_##name(fr_function function, fr_ints inputs, fr_function *result) \
    {                                                                              \
        return fr__call_transform(#name, function, name, &inputs, result);         \
    }

DERIVATIVE(jvp)
DERIVATIVE(vjp)
DERIVATIVE(grad)
DERIVATIVE(value_and_grad)

fr_array fr_stop_gradient(fr_scope scope, fr_array x)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, "stop_gradient");
    return fr__call_end(&call, fr__stop_gradient(b, fr__operand(&call, x)));
}
