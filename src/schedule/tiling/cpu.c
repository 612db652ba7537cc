/* Tiling for a CPU, where a core runs a group, and its items are SIMD lanes. Both tiers run the
 * same tiles: the interpreter wants many lanes to an instruction, and compiled code contiguous
 * ones. */
#include "schedule/tiling/tiler.h"

enum {
    MOST_LANES = 1024, /* Where each turn of a loop jumps to another page. */
    USUAL_LANES = 256,
    STRIDED_LANES = 64,
    SHORT_ROW = 64,
    TRANSPOSED_ROWS = 8,
    LEAST_LANES = 32, /* Fewer do not pay for interpreting an instruction. */
    /* Rows of these lengths stay in the second and the third level of the cache. */
    SHORT_STASH = 1 << 14,
    LONG_STASH = 1 << 19,
};

static fr_tiled_axis part_of(const fr_tiled_axis *axis, int first, int end)
{
    fr_tiled_axis part = {axis->dimensions + first, end - first, 1, 1, 1, 1};
    for (int i = first; i < end; i++)
        part.extent *= axis->dimensions[i].extent;
    return part;
}

/* Idle lanes cost little in a launch's only group, and fewer sizes of group make fewer kernels. */
static int lanes_for(const fr_tiler *t, int64_t extent, bool is_alone, int most)
{
    most = (int)fr__lesser(most, t->max_group);
    return is_alone && extent > FR_SMALL_EXTENT ? most
                                                : fr__power_of_two_in(extent, LEAST_LANES, most);
}

/* An item takes all of a small axis, such as xyz, so that between them the lanes fill whole lines.
 * Otherwise neighbouring groups take it, while the same lines are in cache. */
static void add_inner_axis(fr_tiler *t, fr_tiled_axis inner)
{
    bool is_first = t->tiling->row_axis_count == 0;
    if (inner.extent <= fr__lesser(FR_SMALL_EXTENT, t->copies) && is_first && !t->tiling->is_slight)
        inner.vector = (int)inner.extent;
    fr__add_row_axis(t, inner);
}

/* Lanes step evenly through memory only along a single dimension: the last that is not small. */
static void tile_lanes(fr_tiler *t, fr_tiled_axis rows, int most)
{
    int which = rows.count - 1;
    while (which >= 0 && rows.dimensions[which].extent <= FR_SMALL_EXTENT)
        which--;
    fr_tiled_axis lanes = which == FR_NONE ? rows : part_of(&rows, which, which + 1);
    /* Long loops in each item are worth spreading over all the cores, even in narrower groups. */
    if (t->has_sequential && !t->tiling->is_slight && rows.extent > USUAL_LANES)
        most = fr__power_of_two_in(rows.extent / (4 * t->s->units), STRIDED_LANES, most);
    bool is_alone = lanes.extent == rows.extent && t->span == 0 && !t->has_sequential;
    lanes.items = lanes_for(t, lanes.extent, is_alone, most);
    if (which != FR_NONE) add_inner_axis(t, part_of(&rows, which + 1, rows.count));
    fr__add_row_axis(t, lanes);
    if (which != FR_NONE) fr__add_row_axis(t, part_of(&rows, 0, which));
}

/* An item takes a few rows, and the next group the rows after those, so that what the lanes stride
 * through is still read in runs. */
static bool tile_transposition(fr_tiler *t, fr_tiled_axis rows)
{
    int other = fr__transposed_dimension(t, &rows);
    if (other == FR_NONE || fr__last_extent(&rows) < LEAST_LANES || t->has_sequential) return false;
    fr_tiled_axis lanes = fr__take_dimension(t->s, &rows, rows.count - 1);
    fr_tiled_axis across = fr__take_dimension(t->s, &rows, other);
    lanes.items =
        fr__power_of_two_in(lanes.extent, STRIDED_LANES, fr__lesser(USUAL_LANES, t->max_group));
    across.vector = (int)fr__lesser(fr__floor_pow2(t->copies), TRANSPOSED_ROWS);
    fr__add_row_axis(t, across);
    fr__add_row_axis(t, lanes);
    fr__add_row_axis(t, rows);
    return true;
}

/* All the lanes share a row, or the few that lie interleaved in memory. */
static void tile_team(fr_tiler *t, fr_tiled_axis rows, bool columns_run_along_memory)
{
    fr_tiling *tiling = t->tiling;
    tiling->team_size = lanes_for(t, t->span, rows.extent == 1, USUAL_LANES);
    tiling->is_team_minor = true;
    bool is_run = rows.count == 1 && t->fusion->root->chunk;
    if (!columns_run_along_memory && rows.count && !is_run)
        add_inner_axis(t, fr__take_dimension(t->s, &rows, rows.count - 1));
    bool has_room = !t->s->device->capabilities.local_memory_bytes; /* Stashes take megabytes. */
    if (tiling->row_axis_count == 0 && t->sweeps > 1 && !t->is_scan && has_room)
        tiling->stash_length = t->span <= SHORT_STASH ? SHORT_STASH : LONG_STASH;
    fr__add_row_axis(t, rows);
}

/* Rows this short would leave a team little to do but combine. Each lane takes one instead, in runs
 * of columns that are transposed in registers. */
static bool tile_short_rows(fr_tiler *t, fr_tiled_axis rows)
{
    bool is_small = t->span <= FR_SMALL_EXTENT;
    if (rows.extent <= t->span || (!is_small && (t->span >= SHORT_ROW || t->sweeps > 1)))
        return false;
    tile_lanes(t, rows, is_small ? USUAL_LANES : STRIDED_LANES);
    if (is_small || t->is_scan || t->fusion->root->chunk || t->copies < FR_SMALL_EXTENT ||
        t->tiling->is_slight)
        return true;
    t->tiling->peels_tail = true;
    for (int space = 0; space < t->fusion->space_count; space++)
        t->tiling->columns[space].vector = FR_SMALL_EXTENT;
    return true;
}

void fr__tile_cpu_rows(fr_tiler *t, fr_tiled_axis rows, bool columns_run_along_memory)
{
    if (t->fusion->space_count == 0) {
        if (!tile_transposition(t, rows)) tile_lanes(t, rows, USUAL_LANES);
    } else if (t->fusion->needs_single_item ||
               (fr__last_extent(&rows) > FR_SMALL_EXTENT && !columns_run_along_memory)) {
        tile_lanes(t, rows, MOST_LANES);
    } else if (!tile_short_rows(t, rows)) {
        tile_team(t, rows, columns_run_along_memory);
    }
}
