/* What a function's handle names. Everything here needs the handle lock. */
#ifndef FR_TRANSFORM_FUNCTION_H
#define FR_TRANSFORM_FUNCTION_H

#include "graph/builder.h"

#include <ferrule/function.h>

typedef struct {
    fr_node *node;              /* As it was recorded. Retained. */
    uint32_t in[FR_MAX_INPUTS]; /* The places of its inputs among the terms. */
    bool is_constant;           /* Calls use the node itself, and not a copy of its recipe. */
} fr_function_term;

typedef struct {
    fr_device_state *device; /* NULL if it has no arrays but untyped scalars. */
    fr_function_term *terms; /* The placeholders in order; then inputs before their consumers. */
    uint32_t *outputs;       /* Places among the terms. */
    size_t input_count, term_count, output_count;
    bool has_updates;
    struct fr_variant *variants; /* The one used last comes first. */
} fr_function_state;

/* Whether the node may stand for the input. */
static inline bool fr__function_takes(const fr_function_state *f, size_t input, const fr_node *node)
{
    const fr_node *placeholder = f->terms[input].node;
    if (node->dtype != placeholder->dtype || node->rank != placeholder->rank ||
        node->kind == FR_NODE_FAILED || fr__is_untyped(node) || node->stream->device != f->device)
        return false;
    for (int axis = 0; axis < node->rank; axis++)
        if (node->shape[axis] != placeholder->shape[axis]) return false;
    return true;
}

/* `nodes` has the inputs and then the outputs, which the caller holds. No builder that is still
 * open has made them, or what they depend on. */
fr_error *fr__function_new(fr_device_state *device, fr_node *const *nodes, size_t input_count,
                           size_t output_count, fr_function_state **made);

/* Gives it a handle, or else frees it. */
fr_error *fr__function_open(fr_function_state *f, fr_function *function);

/* Accepts NULL. */
void fr__function_free(fr_function_state *f);

/* Records the function's operations anew. `nodes` has an item for each term: the inputs, and NULL
 * for each other that is not to be replaced. False after failing the builder. */
bool fr__function_record(fr_builder *b, const fr_function_state *f, fr_node **nodes);

#endif
