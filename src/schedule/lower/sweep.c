#include "schedule/lower/sweep.h"

/* A float sum restarts after this many tiles, so that rounding errors stay small. */
enum { TILES_A_BLOCK = 64 };

/* The digit of the item's id that has `count` values, and is worth `place`. */
static fr_value item_digit(fr_tiled_kernel *k, int place, int count)
{
    fr_ir_builder *b = k->l.w.b;
    if (count == 1) return 0;
    fr_value digit =
        fr__ir_with(b, FR_OP_SHR, fr__ir_id(b, FR_OP_LOCAL_ID), __builtin_ctz((unsigned)place));
    if (place * count < k->tiling.group_size) digit = fr__ir_with(b, FR_OP_AND, digit, count - 1);
    return fr__ir_cast(b, k->l.w.index_type, digit);
}

static bool is_one_whole_tile(const fr_tiled_axis *axis)
{
    return axis->items == 1 && axis->vector == axis->extent;
}

static void note_copies(fr_writer *w, const fr_tiled_axis *axis)
{
    fr__note_in_sketch(w, axis->items, axis->vector, axis->repeat);
}

void fr__locate_item(fr_tiled_kernel *k)
{
    fr_writer *w = &k->l.w;
    const fr_tiling *tiling = &k->tiling;
    int stride = tiling->is_team_minor ? 1 : tiling->group_size / tiling->team_size;
    k->team = (fr_team){tiling->team_size, stride, item_digit(k, stride, tiling->team_size),
                        .gang = tiling->gang, .groups = tiling->groups};
    int place = tiling->is_team_minor ? tiling->team_size : 1;
    fr_index_value group =
        fr__index_of(fr__ir_cast(w->b, w->index_type, fr__ir_id(w->b, FR_OP_GROUP_ID)), 1);
    if (tiling->gang > 1) {
        fr_index_value rank;
        group = fr__index_divide(w, group, tiling->gang, false, &rank);
        k->team.rank = rank.base;
    }
    for (int i = 0; i < tiling->row_axis_count; i++) {
        const fr_tiled_axis *axis = &tiling->rows[i];
        note_copies(w, axis);
        fr_index_value tile = group;
        if (is_one_whole_tile(axis) || (w->s->is_cpu && axis->extent <= fr__tile_size(axis)))
            tile = fr__index_constant(0);
        else if (i + 1 < tiling->row_axis_count)
            group = fr__index_divide(w, group, fr__ceil_div(axis->extent, fr__tile_size(axis)),
                                     false, &tile);
        fr_index_value start =
            fr__index_add_literal(w, fr__index_constant(0), fr__tile_size(axis), tile);
        k->row_starts[i] = fr__index_add_literal(
            w, start, axis->vector, fr__index_of(item_digit(k, place, axis->items), 1));
        place *= axis->items;
    }
}

/* How far the item's nth element of a tile is from its first. */
static int64_t offset_in_tile(const fr_tiled_axis *axis, int nth)
{
    return (int64_t)(nth / axis->vector) * axis->items * axis->vector + nth % axis->vector;
}

static void bind_axis(fr_tiled_kernel *k, const fr_tiled_axis *axis, fr_index_value position)
{
    fr_writer *w = &k->l.w;
    for (int i = axis->count - 1; i >= 0; i--) {
        const fr_dimension *dimension = &axis->dimensions[i];
        fr_index_value digit = position, zero = fr__index_constant(0);
        if (i > 0) position = fr__index_divide(w, position, dimension->extent, true, &digit);
        zero.valid = digit.valid;
        for (uint64_t variables = dimension->variables; variables;) {
            int variable = fr__pop_variable(&variables);
            fr__bind(&k->l, variable, variable == dimension->variable ? digit : zero);
        }
    }
}

void fr__bind_row(fr_tiled_kernel *k, int row)
{
    k->l.row = row;
    for (int i = 0; i < k->tiling.row_axis_count; i++) {
        const fr_tiled_axis *axis = &k->tiling.rows[i];
        int count = axis->vector * axis->repeat;
        fr_index_value position = k->row_starts[i];
        position.constant += offset_in_tile(axis, row % count);
        row /= count;
        if (fr__tile_size(axis) > 1)
            position.valid = fr__index_is_below(&k->l.w, position, axis->extent);
        bind_axis(k, axis, position);
    }
}

/* The columns that one group sweeps. A gang's groups each take the same number of whole tiles. */
static int64_t share_of(const fr_tiled_kernel *k, int space)
{
    int64_t span = fr__span(k->l.fusion, space), tile = fr__tile_size(&k->tiling.columns[space]);
    return k->team.rank ? fr__ceil_div(span, tile * k->team.gang) * tile : span;
}

static fr_index_value position_in_sweep(fr_tiled_kernel *k, const fr_sweep *pass, int nth)
{
    fr_writer *w = &k->l.w;
    fr_tiled_axis stretch = pass->columns;
    fr_index_value position = pass->tile_start;
    fr_value member = k->team.member;
    if (k->tiling.strand) {
        stretch.items = k->tiling.strand;
        member = item_digit(k, 1, stretch.items);
        fr_value strand = item_digit(k, stretch.items, k->team.size / stretch.items);
        position =
            fr__index_add_literal(w, position, fr__tile_size(&stretch), fr__index_of(strand, 1));
    }
    position = fr__index_add_literal(w, position, stretch.vector, fr__index_of(member, 1));
    position.constant += offset_in_tile(&stretch, nth);
    return position;
}

fr_value fr__bind_element(fr_tiled_kernel *k, const fr_sweep *pass, int row, int nth)
{
    fr_writer *w = &k->l.w;
    const fr_tiled_axis *axis = &pass->columns;
    int64_t chunk = k->l.fusion->spaces[pass->space].chunk;
    fr__bind_row(k, row);
    fr_index_value position = position_in_sweep(k, pass, nth);
    if (k->team.rank)
        position =
            fr__index_add(w, position, share_of(k, pass->space), fr__index_of(k->team.rank, 1));
    if (chunk % fr__tile_size(axis) != 0) position.valid = fr__index_is_below(w, position, chunk);
    if (chunk) position = fr__index_add(w, position, chunk, k->l.bound[0]);
    if (!pass->is_whole && (chunk || fr__tile_size(axis) > 1))
        position.valid =
            fr__ir_both(w->b, position.valid, fr__index_is_below(w, position, axis->extent));
    bind_axis(k, axis, position);
    return position.valid;
}

static void visit_tiles(fr_tiled_kernel *k, fr_sweep *pass, fr_value begin, fr_value end)
{
    int64_t tile = fr__tile_size(&pass->columns);
    fr_carried carried = {pass->states, .count = pass->state_count};
    pass->tile_start = fr__index_of(fr__open_loop(&k->l, &carried, begin, end, tile), tile);
    pass->visit_tile(k, pass);
    fr__close_loop(&k->l, &carried);
}

static const fr_use *reduction_of_state(const fr_tiled_kernel *k, const fr_sweep *pass, int state)
{
    return pass->reductions[state / k->tiling.rows_an_item];
}

fr_element *fr__started_states(fr_tiled_kernel *k, const fr_sweep *pass)
{
    fr_element *states = FR_SCRATCH(k->l.w.s, fr_element, pass->state_count);
    for (int i = 0; i < pass->state_count; i++)
        states[i] = fr__reduction_start(&k->l, reduction_of_state(k, pass, i));
    return states;
}

static void visit_tiles_in_blocks(fr_tiled_kernel *k, fr_sweep *pass, fr_value end, int64_t block)
{
    fr_ir_builder *b = k->l.w.b;
    fr_carried totals = {pass->states, .count = pass->state_count};
    fr_value begin = fr__open_loop(&k->l, &totals, fr__size(&k->l.w, 0), end, block);
    fr_sweep inner = *pass;
    inner.states = fr__started_states(k, pass);
    visit_tiles(k, &inner, begin,
                fr__ir_binary(b, FR_OP_MIN, fr__ir_with(b, FR_OP_ADD, begin, block), end));
    for (int i = 0; i < pass->state_count; i++)
        pass->states[i] = fr__reduction_step(&k->l, reduction_of_state(k, pass, i), pass->states[i],
                                             inner.states[i], 0);
    fr__close_loop(&k->l, &totals);
}

void fr__run_sweep(fr_tiled_kernel *k, fr_sweep *pass)
{
    pass->columns = k->tiling.columns[pass->space];
    pass->is_sketch = k->l.w.is_sketch;
    note_copies(&k->l.w, &pass->columns);
    int64_t span = share_of(k, pass->space), tile = fr__tile_size(&pass->columns);
    /* A CPU's lanes are in memory anyway, so a loop costs a slight kernel nothing. */
    if (span <= tile && !(k->tiling.is_slight && k->l.w.s->is_cpu)) {
        pass->tile_start = fr__index_constant(0);
        pass->is_whole = k->tiling.peels_tail && span == tile;
        pass->visit_tile(k, pass);
        return;
    }
    bool adds_floats = false;
    for (int i = 0; i < pass->reduction_count; i++)
        adds_floats |=
            pass->reductions[i]->term->is_unrepeatable || pass->reductions[i]->term->chunk;
    fr_writer *w = &k->l.w;
    pass->is_whole = k->tiling.peels_tail;
    fr_value end = pass->is_whole ? fr__own_argument(w, w->index_type, span - span % tile)
                                  : fr__size_argument(w, span);
    bool is_run = w->s->is_cpu && k->tiling.is_team_minor && k->l.fusion->spaces[pass->space].chunk;
    if (adds_floats && (span > 2 * TILES_A_BLOCK * tile || is_run))
        visit_tiles_in_blocks(k, pass, end, TILES_A_BLOCK * tile);
    else
        visit_tiles(k, pass, fr__size(w, 0), end);
    if (!pass->is_whole) return;
    pass->is_whole = false;
    pass->columns.vector = pass->columns.repeat = 1;
    visit_tiles(k, pass, end, fr__size_argument(w, span));
}

fr_pending_store fr__prepare_store(fr_tiled_kernel *k, const fr_output *output, fr_element value,
                                   fr_value condition)
{
    fr_writer *w = &k->l.w;
    /* A scatter's indices are checked even if its axis has one element, and so no stride. */
    if (output->lookup)
        condition = fr__ir_both(w->b, condition, fr__lower_form(&k->l, output->lookup).valid);
    fr_index_value at = fr__lower_form(&k->l, output->address);
    at.valid =
        fr__ir_both(w->b, output->lookup ? at.valid : 0, fr__are_valid(&k->l, output->variables));
    at.valid = fr__ir_both(w->b, at.valid, condition);
    return (fr_pending_store){
        output->term, fr__address(w, fr__buffer_argument(w, output->term, true), at), value};
}

void fr__make_stores(fr_tiled_kernel *k, const fr_pending_store *stores, int count)
{
    for (int i = 0; i < count; i++) {
        const fr_term *term = stores[i].term;
        bool combines = term->kind == FR_NODE_SCATTER && term->op != FR_OP_SELECT;
        fr_op combine = combines ? term->op : FR_OP_NONE;
        fr__store_element(k->l.w.b, term->dtype, combine, stores[i].address, stores[i].value);
    }
}

fr_pending_store *fr__room_for_stores(fr_tiled_kernel *k, int columns)
{
    return FR_SCRATCH(k->l.w.s, fr_pending_store,
                      k->l.fusion->output_count * k->tiling.rows_an_item * columns);
}
