/* Rearrangements of a node, which may be NULL. Axes are valid, and counted from 0. */
#ifndef FR_OPS_REARRANGE_H
#define FR_OPS_REARRANGE_H

#include "graph/builder.h"

/* Element i along `axis` moves to i + shift, wrapping round. Any shift will do. */
fr_node *fr__roll(fr_builder *b, fr_node *x, int axis, int64_t shift);

/* Axis `from` becomes axis `to`; the others keep their order. */
fr_node *fr__move_axis(fr_builder *b, fr_node *x, int from, int to);

/* `count` elements from `start` along `axis`, all within x. */
fr_node *fr__narrow(fr_builder *b, fr_node *x, int axis, int64_t start, int64_t count);

fr_node *fr__flip(fr_builder *b, fr_node *x, int axis);

/* So many of `value`, which has rank 0 and x's type, before and after x along `axis`. It fuses. */
fr_node *fr__pad_axis(fr_builder *b, fr_node *x, fr_node *value, int axis, int64_t before,
                      int64_t after);

#endif
