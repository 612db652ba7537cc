/* A transform under way, which records a function. Everything here needs the handle lock, and as in
 * graph/builder.h, failure is sticky. */
#ifndef FR_TRANSFORM_TRANSFORM_H
#define FR_TRANSFORM_TRANSFORM_H

#include "base/arena.h"
#include "transform/function.h"

typedef struct {
    fr_node **at;
    size_t count;
} fr_nodes;

typedef struct {
    fr_builder builder;
    fr_arena arena;
    fr_device_state *device;
    fr_nodes inputs, outputs; /* Of the new function. */
} fr_transform;

/* On the device of the function that it derives from. */
void fr__transform_begin(fr_transform *t, const char *operation, const fr_function_state *from);

fr_error *fr__transform_end(fr_transform *t, fr_function_state **made);

/* Zeroed, and freed with the transform. NULL once the transform has failed. */
void *fr__transform_memory(fr_transform *t, size_t count, size_t size);

/* These give an empty list once the transform has failed. A new list holds NULLs. */
fr_nodes fr__new_nodes(fr_transform *t, size_t count);
fr_nodes fr__joined_nodes(fr_transform *t, fr_nodes first, fr_nodes second);
fr_nodes fr__placeholders_like(fr_transform *t, fr_nodes models);
fr_nodes fr__inputs_of(fr_transform *t, const fr_function_state *f);
fr_nodes fr__outputs_of(fr_transform *t, const fr_function_state *f);

/* Records the function on nodes that it takes, and gives its outputs. */
fr_nodes fr__apply_function(fr_transform *t, const fr_function_state *f, fr_nodes inputs);

/* The same, where `terms` brings the inputs, and whatever is to replace other terms. */
fr_nodes fr__apply_to_terms(fr_transform *t, const fr_function_state *f, fr_nodes terms);

/* `nodes`, with zeros like their models in place of NULLs. */
fr_nodes fr__or_zeros(fr_transform *t, fr_nodes nodes, fr_nodes models);

static inline fr_nodes fr__some_nodes(fr_nodes nodes, size_t first, size_t count)
{
    return nodes.count ? (fr_nodes){nodes.at + first, count} : nodes;
}

/* Sets the transform's inputs and outputs, or fails its builder. */
typedef void fr_transformer(fr_transform *t, const fr_function_state *f, const void *settings);

/* The frame of a public transform. Call under no lock. */
fr_status fr__call_transform(const char *operation, fr_function function, fr_transformer *transform,
                             const void *settings, fr_function *result);

#endif
