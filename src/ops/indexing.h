/* What the ways of updating an array share. As in graph/builder.h, failure is sticky. */
#ifndef FR_OPS_INDEXING_H
#define FR_OPS_INDEXING_H

#include "graph/builder.h"

#include <ferrule/indexing.h>

bool fr__check_scatter_mode(fr_builder *b, fr_scatter_mode mode);

/* `values`, ready to replace a part of this shape and type. As in NumPy, it may have extra leading
 * axes of extent 1. */
fr_node *fr__fit_values(fr_builder *b, fr_node *values, fr_ints shape, fr_dtype dtype);

/* For each index into an axis of this extent, the position along `axis` of the last one that points
 * at the same element. Repeated indices race, so each must bring that one's value. */
fr_node *fr__last_repeats(fr_builder *b, fr_node *indices, int axis, int64_t extent);

/* fr__scatter, for every type. */
fr_node *fr__scatter_as(fr_builder *b, fr_scatter_mode mode, fr_node *x, fr_node *indices,
                        fr_node *values, int axis);

/* Adds `values` to the elements of x that fr__gather would take them from. */
fr_node *fr__add_at(fr_builder *b, fr_node *x, fr_node *indices, fr_node *values, int axis);

#endif
