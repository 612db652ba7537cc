#include "transform/transform.h"

#include "base/handle.h"
#include "ops/formula.h"
#include "ops/promotion.h"

/* A function without a device has only untyped scalars, which name a stream all the same. */
void fr__transform_begin(fr_transform *t, const char *operation, const fr_function_state *from)
{
    fr_stream_state *stream = from->device       ? from->device->default_stream
                              : from->term_count ? from->terms[0].node->stream
                                                 : NULL;
    *t = (fr_transform){{.operation = operation, .stream = stream},
                        .device = stream ? stream->device : NULL};
}

/* A walk uses the links that the builder keeps its nodes by, so that ends first. */
fr_error *fr__transform_end(fr_transform *t, fr_function_state **made)
{
    fr_nodes kept = fr__joined_nodes(t, t->inputs, t->outputs);
    for (size_t i = 0; i < kept.count; i++)
        fr__node_retain(kept.at[i]);
    fr__builder_end(&t->builder);
    *made = NULL;
    fr_error *error = t->builder.error;
    if (!error)
        error = fr__function_new(t->device, kept.at, t->inputs.count, t->outputs.count, made);
    for (size_t i = 0; i < kept.count; i++)
        fr__node_release(kept.at[i]);
    fr__arena_free(&t->arena);
    return error;
}

void *fr__transform_memory(fr_transform *t, size_t count, size_t size)
{
    if (t->builder.error) return NULL;
    void *memory = fr__arena_take(&t->arena, count, size);
    return memory ? memory : fr__fail_with(&t->builder, fr__no_memory());
}

fr_nodes fr__new_nodes(fr_transform *t, size_t count)
{
    fr_node **at = fr__transform_memory(t, count, sizeof(fr_node *));
    return (fr_nodes){at, at ? count : 0};
}

static fr_nodes unless_failed(const fr_transform *t, fr_nodes nodes)
{
    return t->builder.error ? (fr_nodes){0} : nodes;
}

fr_nodes fr__joined_nodes(fr_transform *t, fr_nodes first, fr_nodes second)
{
    fr_nodes both = fr__new_nodes(t, first.count + second.count);
    for (size_t i = 0; i < both.count; i++)
        both.at[i] = i < first.count ? first.at[i] : second.at[i - first.count];
    return both;
}

fr_nodes fr__placeholders_like(fr_transform *t, fr_nodes models)
{
    fr_nodes nodes = fr__new_nodes(t, models.count);
    for (size_t i = 0; i < nodes.count; i++)
        nodes.at[i] = fr__placeholder(&t->builder, fr__shape_of(models.at[i]), models.at[i]->dtype);
    return unless_failed(t, nodes);
}

fr_nodes fr__inputs_of(fr_transform *t, const fr_function_state *f)
{
    fr_nodes nodes = fr__new_nodes(t, f->input_count);
    for (size_t i = 0; i < nodes.count; i++)
        nodes.at[i] = f->terms[i].node;
    return nodes;
}

fr_nodes fr__outputs_of(fr_transform *t, const fr_function_state *f)
{
    fr_nodes nodes = fr__new_nodes(t, f->output_count);
    for (size_t i = 0; i < nodes.count; i++)
        nodes.at[i] = f->terms[f->outputs[i]].node;
    return nodes;
}

fr_nodes fr__apply_to_terms(fr_transform *t, const fr_function_state *f, fr_nodes terms)
{
    if (t->builder.error || !fr__function_record(&t->builder, f, terms.at)) return (fr_nodes){0};
    fr_nodes outputs = fr__new_nodes(t, f->output_count);
    for (size_t i = 0; i < outputs.count; i++)
        outputs.at[i] = fr__typed(&t->builder, terms.at[f->outputs[i]]);
    return unless_failed(t, outputs);
}

fr_nodes fr__apply_function(fr_transform *t, const fr_function_state *f, fr_nodes inputs)
{
    fr_nodes terms = fr__new_nodes(t, f->term_count);
    for (size_t i = 0; terms.count && i < inputs.count; i++)
        terms.at[i] = inputs.at[i];
    return fr__apply_to_terms(t, f, terms);
}

fr_nodes fr__or_zeros(fr_transform *t, fr_nodes nodes, fr_nodes models)
{
    for (size_t i = 0; i < nodes.count && !t->builder.error; i++)
        if (!nodes.at[i]) nodes.at[i] = zeros_like(&t->builder, models.at[i]);
    return unless_failed(t, nodes);
}

static fr_error *transform_locked(const char *operation, fr_function function,
                                  fr_transformer *transform, const void *settings,
                                  fr_function *result)
{
    const fr_function_state *f = fr__handle_object(function.id, FR_HANDLE_FUNCTION);
    if (!f) return fr__handle_error(operation, function.id, FR_HANDLE_FUNCTION);
    fr_transform t;
    fr__transform_begin(&t, operation, f);
    transform(&t, f, settings);
    fr_function_state *made;
    FR_TRY(fr__transform_end(&t, &made));
    return fr__function_open(made, result);
}

fr_status fr__call_transform(const char *operation, fr_function function, fr_transformer *transform,
                             const void *settings, fr_function *result)
{
    if (!result) return fr__report(fr__error(FR_ERROR_ARGUMENT, "%s: `result` is NULL", operation));
    /* `result` may point at a handle that the settings name. */
    fr_function made = {0};
    fr__lock_handles();
    fr_error *error = transform_locked(operation, function, transform, settings, &made);
    fr__unlock_handles();
    *result = made;
    return fr__report(error);
}
