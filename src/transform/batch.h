/* vmap's rules. A batch is an array with an extra first axis, for the examples. */
#ifndef FR_TRANSFORM_BATCH_H
#define FR_TRANSFORM_BATCH_H

#include "transform/tape.h"

/* `batch`; or if that is NULL, a batch in which every example is x. */
fr_node *fr__as_batch(fr_builder *b, fr_node *x, fr_node *batch, int64_t size);

/* Whether fr__batch_primitive takes the node. Those that it does not are run once for each example.
 */
bool fr__has_batch_rule(const fr_node *node, fr_node *const *batches);

/* The node's batch, from its inputs'. At least one of those is not NULL. */
fr_node *fr__batch_primitive(fr_builder *b, const fr_node *node, fr_node *const *batches,
                             int64_t size);

/* A fr_transformer, whose settings are those of fr_vmap. */
typedef struct {
    int64_t size;
    fr_ints input_axes, output_axes;
} fr_batching;
void fr__vmap(fr_transform *t, const fr_function_state *f, const void *batching);

#endif
