/* What libferrule-mpi gives the library. MPI's binary interface differs from one implementation to
 * the next, so this is all that is compiled against it. */
#ifndef FR_BACKEND_MPI_MODULE_H
#define FR_BACKEND_MPI_MODULE_H

#include <ferrule/types.h>

/* The number changes with the struct. */
#define FR_MPI_SYMBOL "ferrule_mpi_1"

/* Those that can fail give NULL, or words that last until the next call. One thread calls at a
 * time. `bytes` is the size of an element: 1, 2, 4, 8 or 16. */
typedef struct {
    /* Starts MPI, unless the host has; and then ends it at exit. `before_end` is called as it ends,
     * whoever ends it. */
    const char *(*join)(void (*before_end)(void), int *rank, int *size);
    bool (*is_forked)(void);
    /* Of floating, complex or integer types of 32 bits or more. */
    const char *(*all_sum)(const void *own, void *sums, int count, fr_dtype dtype);
    const char *(*all_gather)(const void *own, void *all, int count, int bytes);
    const char *(*broadcast)(void *elements, int count, int bytes, int root);
} fr_mpi;

#endif
