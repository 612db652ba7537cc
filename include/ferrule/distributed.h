/* Collective operations, among the processes that mpirun has started. Without that the world has
 * one rank, and MPI is never loaded.
 *
 * The first call of any function here joins the world, and waits for the other ranks to. After that
 * the operations are lazy like any other. Every rank must record the same ones, on arrays of the
 * same type and size, and evaluate them in the same order. An array has fewer than 2^31 elements.
 *
 * If the ranks disagree, or one has exited, or its evaluation has met an error, the result is
 * FR_ERROR_COLLECTIVE on the others. From then on every collective fails, on every rank. */
#ifndef FERRULE_DISTRIBUTED_H
#define FERRULE_DISTRIBUTED_H

#include <ferrule/types.h>

FR_BEGIN_DECLS

typedef struct fr_world_info {
    uint32_t struct_size;
    int64_t rank, size;
} fr_world_info;

FR_API fr_status fr_world_get_info(fr_world_info *info);

typedef enum fr_combination {
    FR_COMBINE_SUM = 0,  /* Of numbers. It keeps their type. */
    FR_COMBINE_MEAN = 1, /* Of floating or complex numbers. */
    FR_COMBINE_MAX = 2,  /* Of real numbers. NaN propagates. */
    FR_COMBINE_MIN = 3,
    FR_COMBINATION_FORCE_32 = 0x7fffffff
} fr_combination;

/* Every rank's x, combined element by element. */
FR_API fr_array fr_all_reduce(fr_scope scope, fr_array x, fr_combination combination);

/* Every rank's x, stacked along a new first axis. */
FR_API fr_array fr_all_gather(fr_scope scope, fr_array x);

/* The x of the rank `root`. */
FR_API fr_array fr_broadcast_from(fr_scope scope, fr_array x, int64_t root);

/* x, which is not empty, once every rank has computed its own. Theirs may have any shape and type.
 */
FR_API fr_array fr_barrier(fr_scope scope, fr_array x);

FR_END_DECLS

#endif
