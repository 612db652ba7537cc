/* Tiling for a GPU: coalesced, wide accesses, and enough items in flight to hide their latency. */
#include "schedule/tiling/tiler.h"

enum {
    SIDE = FR_TRANSPOSED_SIDE,
    ELEMENTS_AN_ITEM = 16, /* Of a row, by choice. */
    SLIGHT_ELEMENTS = 4,
    STENCIL_WIDTH = 64, /* Items across a patch, */
    STENCIL_BYTES = 16, /* and what each takes of a row. */
};

static int usual_group(const fr_tiler *t)
{
    return (int)fr__lesser(FR_GPU_GROUP, t->max_group);
}

static int64_t items_wanted(const fr_tiler *t)
{
    return t->s->units * FR_ITEMS_A_UNIT;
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

/* A group takes a patch, so that an element's neighbours above and below come from its cache.
 * Shifted reads are not aligned, so neighbouring items take neighbouring elements. */
static bool tile_stencil(fr_tiler *t, fr_tiled_axis *rows)
{
    enum { ROWS_AN_ITEM = 2, LEAST_HEIGHT = 32 };
    if (!t->accesses->is_stencil || rows->count < 2 || t->max_group < FR_GPU_GROUP) return false;
    int64_t width = fr__last_extent(rows), height = rows->dimensions[rows->count - 2].extent;
    int64_t repeat =
        fr__lesser(STENCIL_BYTES / t->accesses->widest_element, FR_MAX_ROWS_AN_ITEM / ROWS_AN_ITEM);
    while (repeat > 1 && (width < 4 * repeat * STENCIL_WIDTH || t->copies < repeat * ROWS_AN_ITEM))
        repeat /= 2;
    if (repeat == 1 || height < LEAST_HEIGHT) return false;
    fr_tiled_axis across = fr__take_dimension(t->s, rows, rows->count - 1);
    fr_tiled_axis down = fr__take_dimension(t->s, rows, rows->count - 1);
    across.items = STENCIL_WIDTH;
    across.repeat = (int)repeat;
    down.items = FR_GPU_GROUP / STENCIL_WIDTH;
    down.vector = ROWS_AN_ITEM;
    fr__add_row_axis(t, across);
    fr__add_row_axis(t, down);
    fr__add_row_axis(t, *rows);
    return true;
}

/* An item takes all of a small axis that memory runs along, such as a pixel's colours, which would
 * otherwise each read every line. */
static fr_tiled_axis take_interleaved(const fr_tiler *t, fr_tiled_axis *rows)
{
    for (int i = 0; i + 1 < rows->count; i++) {
        const fr_dimension *dimension = &rows->dimensions[i];
        if (dimension->extent > fr__lesser(t->copies / FR_MAX_VECTOR, SIDE - 1) ||
            t->accesses->bytes_read[dimension->variable] < (double)rows->extent / 2)
            continue;
        fr_tiled_axis axis = fr__take_dimension(t->s, rows, i);
        axis.vector = (int)axis.extent;
        return axis;
    }
    return (fr_tiled_axis){0};
}

/* An item for each row, or for a few, with 16 to 32 bytes of each array in flight. */
static void tile_elements(fr_tiler *t, fr_tiled_axis rows)
{
    if (tile_transposition(t, &rows)) return;
    fr_tiled_axis interleaved = {0};
    bool is_large = rows.extent >= items_wanted(t) && !t->has_sequential;
    if (is_large && tile_stencil(t, &rows)) return;
    rows.items = usual_group(t);
    if (is_large) {
        interleaved = take_interleaved(t, &rows);
        rows.vector = vector_for(t, &rows);
        int64_t bytes = t->fusion->operations <= 16 ? 32 : 16;
        int64_t wanted = fr__lesser(bytes / t->accesses->widest_element,
                                    fr__lesser(t->copies, FR_MAX_ROWS_AN_ITEM));
        if (interleaved.count) wanted = 1;
        rows.repeat = (int)fr__floor_pow2(fr__greater(wanted / rows.vector, 1));
    }
    fr__add_row_axis(t, rows);
    fr__add_row_axis(t, interleaved); /* Last, so that neighbouring stores stay together. */
}

/* The runs of a split come in any number, so one kernel takes them all. */
static int64_t slight_team(const fr_tiler *t)
{
    const fr_term *first = t->fusion->first_cooperative;
    bool reduces_runs = first && first->in[0]->reason == FR_STORED_PARTIAL;
    return t->span <= SLIGHT_ELEMENTS * FR_GPU_GROUP && !reduces_runs ? FR_GPU_GROUP : t->max_group;
}

/* Whether a row comes with others beside it, such as a gain and a bias, and is unaligned. Each
 * element then has a mask and several registers, and compilers take so many that few groups fit. */
static bool is_crowded(const fr_tiler *t)
{
    return t->sweeps > 1 && t->span % FR_MAX_VECTOR != 0 && t->accesses->swept_loads > 1 &&
           t->accesses->swept_loads <= 3 && t->accesses->widest_element <= 4 &&
           !t->has_sequential && !t->tiling->is_slight &&
           t->span <= (int64_t)t->max_group * ELEMENTS_AN_ITEM;
}

static int64_t team_along_columns(const fr_tiler *t, int64_t rows)
{
    int64_t for_the_device = fr__ceil_div(items_wanted(t), rows);
    int64_t team = fr__greater(fr__ceil_div(t->span, ELEMENTS_AN_ITEM),
                               fr__lesser(for_the_device, t->span / FR_MAX_VECTOR));
    /* A scan takes its tiles one after another, and a warp needs no barrier for them. */
    if (t->is_scan)
        team = fr__greater(team, fr__lesser(fr__ceil_div(t->span, FR_MAX_VECTOR), FR_WARP));
    if (is_crowded(t)) return team;
    if (for_the_device > 2 * FR_GPU_GROUP && !t->fusion->root->chunk) return team;
    /* Larger groups fill a processor less well, so they are for rows that need the registers. */
    int64_t for_registers = t->sweeps > 1 ? fr__ceil_div(t->span, FR_MAX_IN_REGISTERS) : 1;
    return fr__lesser(team, fr__greater(FR_GPU_GROUP, for_registers));
}

/* Columns run along memory: neighbouring items share a row. */
static void tile_along_columns(fr_tiler *t, fr_tiled_axis rows)
{
    int64_t team = t->tiling->is_slight ? slight_team(t) : team_along_columns(t, rows.extent);
    t->tiling->team_size =
        fr__power_of_two_in(team, t->span == 2 * FR_MAX_VECTOR ? 2 : 4, t->max_group);
    t->tiling->is_team_minor = true;
    if (rows.count) rows.items = (int)fr__greater(usual_group(t) / t->tiling->team_size, 1);
    if (is_crowded(t))
        t->tiling->groups_a_unit = FR_ITEMS_A_UNIT / (t->tiling->team_size * rows.items);
    fr__add_row_axis(t, rows);
}

/* For few rows. Tiles as narrow as a sector of memory reach most of the processors, and large teams
 * ask for all their elements at once. */
static void choose_narrow_teams(fr_tiler *t, fr_tiled_axis *rows, int64_t lanes)
{
    int64_t widest = fr__floor_pow2(fr__greater(10 * lanes / (7 * t->s->units), 1));
    rows->items = fr__power_of_two_in(
        lanes, 1,
        fr__lesser(fr__greater(widest, 2 * FR_MAX_VECTOR / rows->vector), usual_group(t)));
    int64_t least = usual_group(t) / rows->items, most = t->max_group / rows->items;
    if (t->tiling->is_slight)
        t->tiling->team_size = (int)(t->span <= SLIGHT_ELEMENTS * least ? least : most);
    else
        t->tiling->team_size =
            fr__power_of_two_in(fr__ceil_div(t->span * rows->vector, FR_MAX_IN_REGISTERS),
                                fr__lesser(least, fr__ceil_pow2(t->span)), most);
}

/* Arithmetic over a broadcast gains nothing from whole lines, and many groups share it out evenly.
 */
static void choose_wide_teams(fr_tiler *t, fr_tiled_axis *rows, int64_t lanes, int64_t all_lanes)
{
    int waves = t->sweeps_broadcast ? 8 : 1, least_each = t->sweeps_broadcast ? 64 : 4;
    int narrowest = t->sweeps_broadcast ? 4 : all_lanes >= t->s->units * FR_WARP ? FR_WARP : 8;
    int64_t team =
        fr__lesser(fr__ceil_div(waves * items_wanted(t), all_lanes), t->span / least_each);
    team = fr__power_of_two_in(team, 1, fr__greater(usual_group(t) / narrowest, 1));
    rows->items = fr__power_of_two_in(lanes, 1, usual_group(t) / team);
    t->tiling->team_size = fr__power_of_two_in(t->span, 1, usual_group(t) / rows->items);
}

/* Rows run along memory: neighbouring items take neighbouring rows. */
static void tile_along_rows(fr_tiler *t, fr_tiled_axis rows, bool allows_teams)
{
    fr_tiled_axis runs = {.extent = 1};
    rows.items = usual_group(t);
    if (allows_teams) {
        if (t->fusion->root->chunk)
            runs = fr__take_dimension(t->s, &rows, fr__dimension_with(&rows, 0));
        if (!t->has_sequential) rows.vector = vector_for(t, &rows);
        int64_t lanes = fr__ceil_div(rows.extent, rows.vector);
        if (lanes < t->s->units * FR_WARP && runs.count == 0 && !t->sweeps_broadcast &&
            fr__is_brief(t->s, rows.extent * t->span))
            choose_narrow_teams(t, &rows, lanes);
        else
            choose_wide_teams(t, &rows, lanes, lanes * runs.extent);
    }
    fr__add_row_axis(t, rows);
    fr__add_row_axis(t, runs);
}

void fr__tile_gpu_rows(fr_tiler *t, fr_tiled_axis rows, bool columns_run_along_memory)
{
    bool is_split = t->is_scan || t->fusion->root->chunk;
    int longest_alone =
        columns_run_along_memory && !t->has_sequential ? FR_WIDEST_LONE_ROW : FR_SMALL_EXTENT;
    bool is_long =
        t->span > longest_alone || (t->tiling->is_slight && rows.extent == 1 && !t->is_scan);
    bool allows_teams = !t->fusion->needs_single_item && is_long;
    /* Masks cost little beside memory, unless there is much arithmetic for each byte. */
    bool is_busy =
        t->sweeps_broadcast || (t->accesses->chief_element <= 2 && !t->tiling->is_slight);
    t->tiling->peels_tail = is_busy && !t->has_ganged && !is_split;
    if (t->fusion->space_count == 0)
        tile_elements(t, rows);
    else if (fr__is_chained(t->fusion->root))
        fr__tile_chain(t, rows);
    else if (t->has_ganged && allows_teams && !is_split)
        fr__tile_gang(t, rows);
    else if (allows_teams && (columns_run_along_memory || rows.extent == 1))
        tile_along_columns(t, rows);
    else
        tile_along_rows(t, rows, allows_teams && !t->is_scan);
}

static void tile_slight_columns(const fr_tiler *t, fr_tiled_axis *axis, int64_t span)
{
    bool is_short = span <= SLIGHT_ELEMENTS * axis->items && axis->items <= FR_GPU_GROUP;
    int each = is_short || t->is_scan ? SLIGHT_ELEMENTS : ELEMENTS_AN_ITEM;
    if (span <= FR_SMALL_EXTENT && axis->items == 1) each = 1;
    *(t->is_scan ? &axis->vector : &axis->repeat) =
        (int)fr__lesser(each, fr__floor_pow2(t->copies));
}

/* An item takes neighbours, aligned or not, to share the team's steps. A chain's steps are cheap.
 */
static void tile_scanned_columns(const fr_tiler *t, fr_tiled_axis *axis, int64_t span)
{
    if (fr__is_chained(t->fusion->root)) {
        axis->vector = fr__last_extent(axis) % FR_MAX_VECTOR == 0 ? FR_MAX_VECTOR : 1;
        axis->repeat = (int)(span / fr__tile_size(axis));
    } else if (t->copies >= FR_MAX_VECTOR) {
        axis->vector = FR_MAX_VECTOR;
    }
}

static int repeat_for(const fr_tiler *t, const fr_tiled_axis *axis, int64_t span)
{
    int64_t at_once = (int64_t)axis->vector * t->tiling->rows_an_item;
    int64_t room = fr__floor_pow2(fr__greater(t->copies / axis->vector, 1));
    int64_t needed = fr__ceil_div(span, (int64_t)axis->items * axis->vector);
    if (!t->tiling->peels_tail || needed > room) needed = fr__ceil_pow2(needed);
    bool has_few_groups = !t->tiling->is_team_minor && t->tiling->groups <= 2 * t->s->units;
    if ((t->sweeps > 1 || has_few_groups) &&
        needed <= fr__lesser(FR_MAX_IN_REGISTERS / at_once, room))
        return (int)needed;
    bool is_light = t->accesses->chief_element <= 2 && !t->tiling->is_team_minor;
    int64_t usual = is_light ? 2 * ELEMENTS_AN_ITEM : ELEMENTS_AN_ITEM;
    return (int)fr__lesser(fr__floor_pow2(fr__greater(usual / at_once, 1)),
                           fr__lesser(needed, room));
}

void fr__tile_gpu_columns(const fr_tiler *t, fr_tiled_axis *axis, int64_t span)
{
    if (t->tiling->is_slight && !t->gang_elements) {
        tile_slight_columns(t, axis, span);
    } else if (t->is_scan) {
        tile_scanned_columns(t, axis, span);
    } else {
        if (t->tiling->is_team_minor || axis->items == 1) axis->vector = vector_for(t, axis);
        if (t->tiling->peels_tail && t->sweeps_broadcast && axis->count == 1 &&
            t->copies >= FR_MAX_VECTOR)
            axis->vector = FR_MAX_VECTOR;
        axis->repeat =
            t->gang_elements ? t->gang_elements / axis->vector : repeat_for(t, axis, span);
    }
}
