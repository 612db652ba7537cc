/* The processes that mpirun has started, and the routines that they run together.
 *
 * Such a routine takes `n` elements, and an int64 that all ranks must agree on. It gives as many
 * elements; or for FR_ALL_GATHER, those of each rank in turn. `options` is a broadcast's root. */
#ifndef FR_BACKEND_MPI_WORLD_H
#define FR_BACKEND_MPI_WORLD_H

#include "backend/routine.h"

typedef enum { FR_ALL_SUM, FR_ALL_GATHER, FR_BROADCAST, FR_BARRIER } fr_collective;

extern const fr_routine_library fr__collectives;

/* The first call waits for the other ranks, so make it under no lock. The rest need it to have
 * succeeded. */
fr_error *fr__join_world(void);

int fr__world_rank(void);
int fr__world_size(void);

/* In place of a routine that this rank cannot run. The others' next one fails, as do all later. */
void fr__abandon_world(void);

#endif
