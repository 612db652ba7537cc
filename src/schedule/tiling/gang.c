/* Tiling a row that is too long for one group, where groups can wait for one another (signals.h).
 * Memory is then read once, and each item holds its elements in registers while it waits. */
#include "schedule/tiling/tiler.h"

enum {
    /* What an item holds: the most that leaves registers for FR_ITEMS_A_UNIT of them. */
    GANG_BYTES = 160,
    CROWDED_GANG_BYTES = 96,
    CHAIN_BYTES = 128,
    COSTLY = 96, /* An element that takes this many additions is not unrolled far. */
};

/* Signals are 64-bit words. */
static bool can_wait(const fr_capabilities *can)
{
    return can->starts_groups_in_order && can->has_atomics64 && can->max_group_size >= FR_GPU_GROUP;
}

/* One member awaits each group of the gang. */
static int64_t largest_gang(const fr_scheduler *s)
{
    const fr_capabilities *can = &s->device->capabilities;
    return can->is_gpu && can_wait(can) ? fr__lesser(can->compute_units / 2, FR_GPU_GROUP) : 0;
}

bool fr__suits_gang(const fr_scheduler *s, int64_t rows, int64_t columns)
{
    if (columns > largest_gang(s) * FR_GPU_GROUP * FR_MAX_IN_REGISTERS) return false;
    return columns > (int64_t)s->device->capabilities.max_group_size * FR_MAX_IN_REGISTERS ||
           fr__split_chunk(s, rows, columns, true);
}

void fr__tile_gang(fr_tiler *t, fr_tiled_axis rows)
{
    fr_tiling *tiling = t->tiling;
    tiling->team_size = FR_GPU_GROUP;
    tiling->groups_a_unit = FR_ITEMS_A_UNIT / FR_GPU_GROUP;
    tiling->is_team_minor = true;
    fr__add_row_axis(t, rows);
    /* Other arrays need registers too, and a compiler that cannot build the largest groups is not
     * keeping them down. */
    bool has_room = t->max_group >= FR_ITEMS_A_UNIT && t->accesses->swept_loads == 1;
    int bytes = has_room ? GANG_BYTES : CROWDED_GANG_BYTES;
    int64_t each = fr__lesser(t->copies, bytes / fr__greater(t->accesses->widest_element, 4));
    t->gang_elements = (int)(each < FR_MAX_VECTOR ? each : each - each % FR_MAX_VECTOR);
    tiling->gang = (int)fr__lesser(fr__ceil_div(t->span, (int64_t)t->gang_elements * FR_GPU_GROUP),
                                   largest_gang(t->s));
}

int64_t fr__chain_link(const fr_scheduler *s, const fr_term *x, int64_t rows, int64_t columns)
{
    if (!can_wait(&s->device->capabilities)) return 0;
    int64_t each =
        x->cost > COSTLY ? FR_MAX_VECTOR : CHAIN_BYTES / fr__greater(fr__dtypes[x->dtype].size, 4);
    bool has_few_rows = rows * FR_GPU_GROUP < 2 * s->units * FR_ITEMS_A_UNIT;
    return has_few_rows && columns > FR_LONGEST_UNSPLIT ? each * FR_GPU_GROUP : 0;
}

/* Neighbouring groups take neighbouring runs of a row. */
void fr__tile_chain(fr_tiler *t, fr_tiled_axis rows)
{
    t->tiling->team_size = FR_GPU_GROUP;
    t->tiling->strand = FR_WARP;
    t->tiling->groups_a_unit = FR_ITEMS_A_UNIT / FR_GPU_GROUP;
    t->tiling->is_team_minor = true;
    fr__add_row_axis(t, fr__take_dimension(t->s, &rows, fr__dimension_with(&rows, 0)));
    fr__add_row_axis(t, rows);
}
