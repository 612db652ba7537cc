/* Collectives for the transforms, in a world that has been joined. They accept NULL. */
#ifndef FR_OPS_COLLECTIVE_H
#define FR_OPS_COLLECTIVE_H

#include "backend/mpi/world.h"
#include "graph/builder.h"

/* FR_ALL_GATHER adds a first axis. FR_ALL_SUM takes types of 32 bits or more. */
fr_node *fr__collective(fr_builder *b, fr_collective kind, fr_node *x, int64_t root);

/* For any type of number. */
fr_node *fr__all_sum(fr_builder *b, fr_node *x);

#endif
