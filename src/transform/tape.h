/* A tape lists the nodes that a transform has made since some moment, and what a transform makes of
 * each. The three transforms are each one pass over it. */
#ifndef FR_TRANSFORM_TAPE_H
#define FR_TRANSFORM_TAPE_H

#include "graph/launch.h"
#include "transform/transform.h"

/* A stretch of recording, from `sources` to `results`. */
typedef struct {
    const fr_node *start; /* The builder's `made`, before the sources were. */
    fr_nodes sources, results;
} fr_passage;

typedef struct fr_entry {
    fr_node *node;
    struct fr_entry *in[FR_MAX_INPUTS]; /* NULL for an input that was made earlier. */
    bool is_source;
    bool is_active; /* It changes with a source, as the transform sees it. */
    bool is_needed;
    fr_node *image;  /* Its tangent, its cotangent, or its value for the whole batch. */
    fr_nodes images; /* The same for each output of a CUSTOM or a LAUNCH. */
} fr_entry;

typedef struct {
    fr_entry *entries; /* Inputs before their consumers. */
    size_t count;
    fr_entry **sources, **results; /* NULL for a node that was made earlier. */
} fr_tape;

/* `images` are the sources', and make them active unless NULL. False after any failure. */
bool fr__read_tape(fr_transform *t, fr_passage passage, fr_nodes images, fr_tape *tape);

static inline bool fr__is_active(const fr_entry *entry)
{
    return entry && entry->is_active;
}

static inline fr_node *fr__image_of(const fr_entry *entry)
{
    return entry ? entry->image : NULL;
}

fr_nodes fr__images_of(fr_transform *t, fr_entry *const *entries, size_t count);

/* Makes active what a derivative can reach from the sources that are active. */
void fr__trace_derivatives(fr_tape *tape);

/* Whether the node's derivative depends on that of its ith input. */
bool fr__passes_derivative(const fr_node *node, int i);

/* The arrays of the chain of ARGUMENTs that is an entry's ith input. */
typedef struct {
    fr_node *argument;
    fr_entry *entry; /* The array's, or NULL. */
} fr_chain_link;

typedef struct {
    fr_chain_link *at;
    size_t count;
} fr_chain;

fr_chain fr__chain_of(fr_transform *t, const fr_entry *entry, int i);

/* In the lists that these three take and give, NULL is a derivative of zero, or a value that is the
 * same for the whole batch. They give an empty list once the transform has failed. */

/* From the sources' tangents to the results'. */
fr_nodes fr__push_forward(fr_transform *t, fr_passage passage, fr_nodes tangents);

/* From the results' cotangents to the sources', which are added to `totals`. */
fr_nodes fr__pull_back(fr_transform *t, fr_passage passage, fr_nodes cotangents, fr_nodes totals);

/* From the sources' values for a batch, with a first axis of this extent, to the results'. */
fr_nodes fr__batch(fr_transform *t, fr_passage passage, fr_nodes batches, int64_t size);

#endif
