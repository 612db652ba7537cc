/* What a fusion's addresses say about its variables: which can be merged, and which runs along
 * memory. */
#ifndef FR_SCHEDULE_TILING_ACCESS_H
#define FR_SCHEDULE_TILING_ACCESS_H

#include "schedule/tiling/tiling.h"

typedef struct {
    const fr_fusion *fusion;
    const fr_form **forms; /* All that the kernel will compute, those inside atoms too. */
    int form_count, form_capacity;
    uint64_t looped; /* Variables that sequential reductions bind on their own. */
    bool is_wide;
    bool is_stencil;    /* It reads one array at three or more places for each element. */
    int widest_element; /* In bytes. */
    int chief_element;  /* The same for the largest array. */
    int64_t chief_size;
    int swept_loads; /* Those that step through memory with the columns. */
    /* The bytes that are read, and written, with each variable stepping through memory fastest. */
    double bytes_read[FR_MAX_VARIABLES], bytes_written[FR_MAX_VARIABLES];
} fr_accesses;

/* Only the `candidates` count as running along memory. */
fr_accesses *fr__study_accesses(fr_scheduler *s, const fr_fusion *fusion, uint64_t candidates);

/* The one of `variables` that the most bytes run along, or FR_NONE. */
int fr__fastest_variable(const fr_accesses *accesses, uint64_t variables);

/* The variables as dimensions, in order, but with the one that has `last` (or FR_NONE) last. */
fr_tiled_axis fr__merge_dimensions(fr_scheduler *s, const fr_accesses *accesses, uint64_t variables,
                                   int last);

#endif
