/* The state of choosing one fusion's tiling, shared by the choices for GPUs and for CPUs. */
#ifndef FR_SCHEDULE_TILING_TILER_H
#define FR_SCHEDULE_TILING_TILER_H

#include "schedule/tiling/access.h"

typedef struct {
    fr_scheduler *s;
    const fr_fusion *fusion;
    const fr_accesses *accesses;
    fr_tiling *tiling;
    int max_group;
    int64_t copies; /* Of the kernel's body, that there is still room to unroll. */
    int64_t span;   /* The longest sweep. */
    bool has_sequential, is_scan, has_ganged;
    bool sweeps_broadcast; /* So arithmetic bounds it, rather than memory. */
    int sweeps;
    int gang_elements; /* That an item of a gang takes at once. */
} fr_tiler;

enum {
    FR_GPU_GROUP = 256,
    FR_WARP = 32,
    FR_ITEMS_A_UNIT = 1024,   /* In flight, to keep a GPU's processor busy. */
    FR_MAX_IN_REGISTERS = 32, /* Of a row's elements, for each item. */
};

static inline int fr__power_of_two_in(int64_t wanted, int64_t least, int64_t most)
{
    return (int)fr__greater(fr__lesser(fr__ceil_pow2(wanted), most), fr__lesser(least, most));
}

static inline int64_t fr__last_extent(const fr_tiled_axis *axis)
{
    return axis->count ? axis->dimensions[axis->count - 1].extent : 1;
}

/* Takes one dimension out of `axis`, as an axis of its own. */
fr_tiled_axis fr__take_dimension(fr_scheduler *s, fr_tiled_axis *axis, int which);

/* The dimension that has the variable, or FR_NONE. */
int fr__dimension_with(const fr_tiled_axis *axis, int variable);

void fr__add_row_axis(fr_tiler *t, fr_tiled_axis axis);

/* A dimension other than the last, and at least this long, along which much of the memory runs; or
 * FR_NONE. */
enum { FR_TRANSPOSED_SIDE = 16 };
int fr__transposed_dimension(const fr_tiler *t, const fr_tiled_axis *rows);

/* These add the row axes, and choose the team. */
void fr__tile_gpu_rows(fr_tiler *t, fr_tiled_axis rows, bool columns_run_along_memory);
void fr__tile_cpu_rows(fr_tiler *t, fr_tiled_axis rows, bool columns_run_along_memory);

/* For the first, where groups share a row. */
void fr__tile_gang(fr_tiler *t, fr_tiled_axis rows);
void fr__tile_chain(fr_tiler *t, fr_tiled_axis rows);

/* This then chooses how many of a space's `span` columns an item takes at once. */
void fr__tile_gpu_columns(const fr_tiler *t, fr_tiled_axis *axis, int64_t span);

#endif
