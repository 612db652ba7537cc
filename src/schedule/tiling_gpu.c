/* Tiling for a GPU: coalesced, wide accesses, and enough items in flight to hide their latency. */
#include "schedule/tiler.h"

enum {
    GPU_GROUP = 256,
    WARP = 32,
    SIDE = FR_TRANSPOSED_SIDE,
    ITEMS_A_UNIT = 1024,      /* In flight, to keep a GPU's processor busy. */
    ELEMENTS_AN_ITEM = 16,    /* Of a row, by choice, */
    MAX_IN_REGISTERS = 32,    /* and at most. */
    LARGEST_LONE_GROUP = 512, /* Larger ones leave a processor nothing to overlap them with. */
    GANG_GROUP = 256,
    GANG_ELEMENTS = 32,
    CHAIN_GROUP = 256,
    CHAIN_BYTES = 64,
    SCAN_ELEMENTS = 16,
    BROADCAST_VECTOR = 1,
    BROADCAST_ELEMENTS = 16,
    NARROW_LANES = 2,
    NARROW_FILL = 70,
    NARROW_LOADS = 8,
    NARROW_GROUP = 1024,
    SLIGHT_ELEMENTS = 4,
};

static int dimension_with(const fr_tiled_axis *axis, int variable)
{
    for (int i = 0; variable != FR_NONE && i < axis->count; i++)
        if (axis->dimensions[i].variables >> variable & 1) return i;
    return FR_NONE;
}

static int vector_for(const fr_tiler *t, const fr_tiled_axis *axis)
{
    if (t->tiling->is_slight) return 1;
    return t->copies >= FR_MAX_VECTOR && fr__last_extent(axis) % FR_MAX_VECTOR == 0 ? FR_MAX_VECTOR
                                                                                    : 1;
}

/* Each item takes a small square, so that reads one way and writes the other both use whole lines.
 */
static bool tile_transposition(fr_tiler *t, fr_tiled_axis *rows)
{
    int other = fr__transposed_dimension(t, rows);
    if (other == FR_NONE || fr__last_extent(rows) < SIDE) return false;
    fr_tiled_axis sides[2];
    sides[0] = fr__take_dimension(t->s, rows, rows->count - 1);
    sides[1] = fr__take_dimension(t->s, rows, other);
    for (int i = 0; i < 2; i++) {
        sides[i].items = t->max_group >= SIDE * SIDE ? SIDE : t->max_group >= 64 ? SIDE / 2 : 1;
        sides[i].vector = t->has_sequential ? 1 : vector_for(t, &sides[i]);
        if (sides[i].vector == 1 && t->copies >= 2 && !t->has_sequential) sides[i].repeat = 2;
        fr__add_row_axis(t, sides[i]);
    }
    fr__add_row_axis(t, *rows);
    return true;
}

/* An item for each row, or for a few, with 16 to 32 bytes of each array in flight. */
static void tile_elements(fr_tiler *t, fr_tiled_axis rows)
{
    if (tile_transposition(t, &rows)) return;
    rows.items = (int)fr__lesser(GPU_GROUP, t->max_group);
    if (rows.extent >= t->s->units * ITEMS_A_UNIT && !t->has_sequential) {
        rows.vector = vector_for(t, &rows);
        int64_t bytes = t->fusion->operations <= 16 ? 32 : 16;
        int64_t wanted = fr__lesser(bytes / t->accesses->widest_element,
                                    fr__lesser(t->copies, FR_MAX_ROWS_AN_ITEM));
        rows.repeat = (int)fr__floor_pow2(fr__greater(wanted / rows.vector, 1));
    }
    fr__add_row_axis(t, rows);
}

/* Columns run along memory: neighbouring items share a row. */
static void tile_along_columns(fr_tiler *t, fr_tiled_axis rows)
{
    int64_t for_the_device = fr__ceil_div(t->s->units * ITEMS_A_UNIT, rows.extent);
    int64_t team = fr__greater(fr__ceil_div(t->span, ELEMENTS_AN_ITEM),
                               fr__lesser(for_the_device, t->span / FR_MAX_VECTOR));
    /* Larger groups fill a processor less well, so they are for rows that need the registers. */
    int64_t most = GPU_GROUP;
    if (t->sweeps > 1)
        most = fr__greater(most, fr__ceil_pow2(fr__ceil_div(t->span, MAX_IN_REGISTERS)));
    if (for_the_device > 2 * GPU_GROUP) most = t->max_group;
    if (t->tiling->is_slight)
        team = most = t->span <= SLIGHT_ELEMENTS * WARP        ? WARP
                      : t->span <= SLIGHT_ELEMENTS * GPU_GROUP ? GPU_GROUP
                                                               : t->max_group;
    t->tiling->team_size = fr__power_of_two_in(team, 4, fr__lesser(most, t->max_group));
    t->tiling->is_team_minor = true;
    if (rows.count)
        rows.items =
            (int)fr__greater(fr__lesser(GPU_GROUP, t->max_group) / t->tiling->team_size, 1);
    fr__add_row_axis(t, rows);
}

static int usual_group(const fr_scheduler *s)
{
    return (int)fr__floor_pow2(fr__lesser(GANG_GROUP, s->device->capabilities.max_group_size));
}

/* One member awaits each group of the gang. */
static int64_t largest_gang(const fr_scheduler *s)
{
    const fr_capabilities *can = &s->device->capabilities;
    return can->is_gpu && can->starts_groups_in_order
               ? fr__lesser(can->compute_units / 2, usual_group(s))
               : 0;
}

bool fr__suits_gang(const fr_scheduler *s, int64_t columns)
{
    int64_t lone = fr__lesser(LARGEST_LONE_GROUP, s->device->capabilities.max_group_size);
    return columns > lone * MAX_IN_REGISTERS &&
           columns <= largest_gang(s) * usual_group(s) * MAX_IN_REGISTERS;
}

static void tile_gang(fr_tiler *t, fr_tiled_axis rows)
{
    t->tiling->team_size = usual_group(t->s);
    t->tiling->is_team_minor = true;
    fr__add_row_axis(t, rows);
    int64_t each = fr__floor_pow2(fr__lesser(t->copies, GANG_ELEMENTS));
    t->tiling->gang =
        (int)fr__lesser(fr__ceil_div(t->span, each * t->tiling->team_size), largest_gang(t->s));
}

int64_t fr__chain_link(const fr_scheduler *s, const fr_term *x, int64_t rows, int64_t columns)
{
    const fr_capabilities *can = &s->device->capabilities;
    int64_t each =
        x->cost > 96 ? FR_MAX_VECTOR : CHAIN_BYTES / fr__greater(fr__dtypes[x->dtype].size, 4);
    int64_t link = each * CHAIN_GROUP;
    bool has_few_rows = rows * CHAIN_GROUP < 2 * s->units * ITEMS_A_UNIT;
    return can->starts_groups_in_order && (int)can->max_group_size >= CHAIN_GROUP && has_few_rows &&
                   columns > 2 * link
               ? link
               : 0;
}

/* Neighbouring groups take neighbouring runs of a row. */
static void tile_chain(fr_tiler *t, fr_tiled_axis rows)
{
    t->tiling->team_size = CHAIN_GROUP;
    t->tiling->is_team_minor = true;
    fr__add_row_axis(t, fr__take_dimension(t->s, &rows, dimension_with(&rows, 0)));
    fr__add_row_axis(t, rows);
}

/* Rows run along memory: neighbouring items take neighbouring rows. */
static void tile_along_rows(fr_tiler *t, fr_tiled_axis rows, bool allows_teams)
{
    int group = (int)fr__lesser(GPU_GROUP, t->max_group);
    fr_tiled_axis runs = {.extent = 1};
    if (allows_teams && t->fusion->root->chunk)
        runs = fr__take_dimension(t->s, &rows, dimension_with(&rows, 0));
    if (allows_teams && !t->has_sequential) rows.vector = vector_for(t, &rows);
    int64_t lanes = fr__ceil_div(rows.extent, rows.vector), all_lanes = lanes * runs.extent;
    rows.items = group;
    if (allows_teams && all_lanes < t->s->units * WARP && runs.count == 0 && !t->sweeps_broadcast) {
        /* Few rows: narrow tiles reach every processor, and large teams ask for all at once. */
        int64_t widest = fr__floor_pow2(fr__greater(100 * lanes / (NARROW_FILL * t->s->units), 1));
        rows.items = fr__power_of_two_in(
            lanes, 1, fr__greater(widest, NARROW_LANES * FR_MAX_VECTOR / rows.vector));
        int64_t loads = NARROW_LOADS * FR_MAX_VECTOR / rows.vector;
        int64_t team = fr__ceil_div(t->span, loads),
                least = fr__lesser(group / rows.items, fr__ceil_pow2(t->span));
        if (t->tiling->is_slight) {
            least = group / rows.items;
            team = t->span <= SLIGHT_ELEMENTS * least ? least : NARROW_GROUP;
        }
        t->tiling->team_size = fr__power_of_two_in(
            team, least, fr__greater(fr__lesser(NARROW_GROUP, t->max_group) / rows.items, 1));
    } else if (allows_teams) {
        int64_t team = fr__lesser(fr__ceil_div(t->s->units * ITEMS_A_UNIT, all_lanes), t->span / 4);
        int narrowest = all_lanes >= t->s->units * WARP ? WARP : 8;
        team = fr__power_of_two_in(fr__greater(team, 1), 1, fr__greater(group / narrowest, 1));
        rows.items = fr__power_of_two_in(lanes, 1, group / team);
        t->tiling->team_size = fr__power_of_two_in(t->span, 1, group / rows.items);
    }
    fr__add_row_axis(t, rows);
    fr__add_row_axis(t, runs);
}

void fr__tile_gpu_rows(fr_tiler *t, fr_tiled_axis rows, bool columns_run_along_memory)
{
    bool allows_teams = !t->fusion->needs_single_item && t->span > FR_SMALL_EXTENT;
    t->tiling->peels_tail =
        t->sweeps_broadcast && !t->has_ganged && !t->is_scan && !t->fusion->root->chunk;
    if (t->fusion->space_count == 0)
        tile_elements(t, rows);
    else if (fr__is_chained(t->fusion->root))
        tile_chain(t, rows);
    else if (t->has_ganged && allows_teams && !t->is_scan && !t->fusion->root->chunk)
        tile_gang(t, rows);
    else if (allows_teams && (columns_run_along_memory || rows.extent == 1))
        tile_along_columns(t, rows);
    else
        tile_along_rows(t, rows, allows_teams && !t->is_scan);
}

void fr__tile_gpu_columns(const fr_tiler *t, fr_tiled_axis *axis, int64_t span)
{
    if (t->tiling->is_slight && !t->fusion->root->chunk && t->tiling->gang == 1) {
        int each = span <= FR_SMALL_EXTENT && axis->items == 1           ? 1
                   : span <= SLIGHT_ELEMENTS * axis->items || t->is_scan ? SLIGHT_ELEMENTS
                                                                         : ELEMENTS_AN_ITEM;
        *(t->is_scan ? &axis->vector : &axis->repeat) =
            (int)fr__lesser(each, fr__floor_pow2(t->copies));
        return;
    }
    /* A scan's items each take neighbours, aligned or not, to share the team's steps. */
    if (t->is_scan) {
        int64_t most = axis->items > 1 ? SCAN_ELEMENTS : FR_MAX_VECTOR;
        axis->vector = fr__is_chained(t->fusion->root)
                           ? (int)(span / axis->items)
                           : fr__power_of_two_in(fr__ceil_div(span, axis->items), FR_MAX_VECTOR,
                                                 fr__floor_pow2(fr__lesser(most, t->copies)));
        return;
    }
    if (t->tiling->is_team_minor || axis->items == 1 || (t->sweeps_broadcast && BROADCAST_VECTOR))
        axis->vector = vector_for(t, axis);
    span = fr__ceil_div(span, t->tiling->gang);
    int64_t room = fr__floor_pow2(fr__greater(t->copies / axis->vector, 1));
    int64_t needed = fr__ceil_pow2(fr__ceil_div(span, (int64_t)axis->items * axis->vector));
    int64_t most = MAX_IN_REGISTERS / (axis->vector * t->tiling->rows_an_item);
    int64_t usual = fr__greater((t->sweeps_broadcast ? BROADCAST_ELEMENTS : ELEMENTS_AN_ITEM) /
                                    (axis->vector * t->tiling->rows_an_item),
                                1);
    bool is_brief = !t->tiling->is_team_minor && t->tiling->groups <= 2 * t->s->units;
    bool stays_in_registers = (t->sweeps > 1 || is_brief) && needed <= fr__lesser(most, room);
    axis->repeat =
        (int)(stays_in_registers ? needed
                                 : fr__lesser(fr__floor_pow2(usual), fr__lesser(needed, room)));
}
