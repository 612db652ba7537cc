/* Strides: where each element of a view lies, counted in elements. An axis of extent 1 always has
 * stride 0, so that equal layouts have equal strides. */
#ifndef FR_GRAPH_LAYOUT_H
#define FR_GRAPH_LAYOUT_H

#include "graph/node.h"

/* Row-major, without gaps. */
void fr__dense_strides(fr_ints shape, int64_t *strides);
bool fr__is_dense(fr_ints shape, const int64_t *strides);

static inline bool fr__is_view(fr_node_kind kind)
{
    return kind == FR_NODE_RESHAPE || kind == FR_NODE_PERMUTE || kind == FR_NODE_BROADCAST ||
           kind == FR_NODE_SLICE || kind == FR_NODE_WINDOW;
}

/* The strides of a view, given its kind, shape and attributes, and its input's shape and strides.
 * False for a reshape that strides cannot express. A slice's starts are not looked at. */
bool fr__view_strides(fr_node_kind kind, fr_ints shape, const int64_t *attributes,
                      fr_ints input_shape, const int64_t *input_strides, int64_t *strides);

#endif
