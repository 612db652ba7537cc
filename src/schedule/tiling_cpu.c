/* Tiling for a CPU, where a core runs a group, and its items are SIMD lanes. */
#include "schedule/tiler.h"

enum {
    CPU_LANES = 512,
    CPU_LEAST_LANES = 32, /* Fewer do not pay for interpreting an instruction. */
    CPU_TILES_IN_CACHE = 8,
};

/* The dimension to lay SIMD lanes along: the last that is long enough. */
static int lane_dimension(const fr_tiled_axis *rows)
{
    int which = rows->count - 1;
    while (which >= 0 && rows->dimensions[which].extent < CPU_LEAST_LANES)
        which--;
    return which;
}

/* Lanes step evenly through memory only along a single dimension. Groups take the later, shorter
 * dimensions first, while the same lines are in cache. */
static void tile_lanes(fr_tiler *t, fr_tiled_axis rows)
{
    int which = lane_dimension(&rows);
    fr_tiled_axis lanes = rows, inner = {0}, outer = {0};
    if (which != FR_NONE) {
        int64_t inner_extent = 1;
        for (int i = which + 1; i < rows.count; i++)
            inner_extent *= rows.dimensions[i].extent;
        lanes = (fr_tiled_axis){&rows.dimensions[which], 1, rows.dimensions[which].extent, 1, 1, 1};
        inner = (fr_tiled_axis){
            &rows.dimensions[which + 1], rows.count - which - 1, inner_extent, 1, 1, 1};
        outer = (fr_tiled_axis){
            rows.dimensions, which, rows.extent / inner_extent / lanes.extent, 1, 1, 1};
    }
    lanes.items = fr__power_of_two_in(lanes.extent, 8, CPU_LANES);
    fr__add_row_axis(t, inner);
    fr__add_row_axis(t, lanes);
    fr__add_row_axis(t, outer);
}

/* The lines that strided lanes touch are used for several rows, while they are in cache. */
static bool tile_transposition(fr_tiler *t, fr_tiled_axis rows)
{
    enum { LANES = 128, ROWS = 16 };
    int other = fr__transposed_dimension(t, &rows);
    if (other == FR_NONE || fr__last_extent(&rows) < LANES || t->has_sequential) return false;
    fr_tiled_axis lanes = fr__take_dimension(t->s, &rows, rows.count - 1);
    fr_tiled_axis across = fr__take_dimension(t->s, &rows, other);
    lanes.items = LANES;
    across.vector = (int)fr__lesser(fr__floor_pow2(t->copies), ROWS);
    fr__add_row_axis(t, lanes);
    fr__add_row_axis(t, across);
    fr__add_row_axis(t, rows);
    return true;
}

void fr__tile_cpu_rows(fr_tiler *t, fr_tiled_axis rows, bool columns_run_along_memory)
{
    if (t->fusion->space_count == 0 && tile_transposition(t, rows)) return;
    bool has_lanes = fr__last_extent(&rows) >= CPU_LEAST_LANES && !columns_run_along_memory;
    bool is_short = t->span < 2 * CPU_LEAST_LANES && rows.extent > t->span;
    if (t->fusion->space_count == 0 || t->fusion->needs_single_item || has_lanes || is_short) {
        tile_lanes(t, rows);
        return;
    }
    t->tiling->team_size = fr__power_of_two_in(t->span, 8, CPU_LANES);
    t->tiling->is_team_minor = true;
    fr__add_row_axis(t, rows);
}

void fr__tile_cpu_columns(const fr_tiler *t, fr_tiled_axis *axis, int64_t span)
{
    int64_t needed = fr__ceil_pow2(fr__ceil_div(span, axis->items));
    if (!t->is_scan && t->sweeps > 1 && needed <= fr__lesser(CPU_TILES_IN_CACHE, t->copies))
        axis->repeat = (int)needed;
}
