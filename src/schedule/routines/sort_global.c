/* The three kernels of a pass over rows of several tiles. */
#include "schedule/routines/sort_steps.h"

enum { TILES_PER_MEMBER = 16, TILES_AT_ONCE = 8 };

/* Items take equal stretches of the digits. This is the item's nth. */
static fr_value own_digit(fr_sort_kernel *k, int nth)
{
    fr_value first = fr__ir_with(k->w.b, FR_OP_MUL, k->item, FR_DIGITS / k->step->group_size);
    return fr__ir_with(k->w.b, FR_OP_ADD, first, nth);
}

/* Where the ends and the shifts have a digit of a tile. */
static fr_value table_index(fr_sort_kernel *k, const fr_sort_tile *tile, fr_value digit)
{
    fr_ir_builder *b = k->w.b;
    fr_value line = fr__ir_binary(b, FR_OP_ADD, fr__ir_with(b, FR_OP_MUL, tile->row, FR_DIGITS),
                                  fr__ir_cast(b, k->w.index_type, digit));
    return fr__ir_binary(b, FR_OP_ADD, fr__ir_binary(b, FR_OP_MUL, line, tile->tiles),
                         tile->number);
}

/* The last tile goes first, so that the first are still in the cache when they are moved. */
void fr__lower_sort_ends(fr_scheduler *s, const fr_term *term, fr_step *step, fr_ir *ir)
{
    fr_sort_kernel k = fr__sort_kernel(s, term);
    fr_writer *w = &k.w;
    fr_ir_builder *b = w->b;
    int64_t groups = k.routine->batch * k.step->tiles;
    int digits = FR_DIGITS / k.step->group_size;
    fr_value last = fr__own_argument(w, w->index_type, groups - 1);
    fr_sort_tile tile = fr__tile_numbered(
        &k, fr__ir_binary(b, FR_OP_SUB, last, fr__id_as_index(w, FR_OP_GROUP_ID)));
    fr_value shift = fr__own_argument(w, FR_INT32, k.step->first_bit);
    fr_value counters = fr__ir_local_buffer(b, FR_UINT32, FR_DIGITS), sums[FR_DIGITS + 1];
    fr_sort_entry entries[FR_MOST_PER_ITEM] = {0};
    fr__load_tile(&k, &tile, entries);
    for (int i = 0; i < digits; i++)
        fr__ir_store(b, (fr_address){counters, .index = own_digit(&k, i)},
                     fr__ir_integer(b, FR_UINT32, 0));
    fr__ir_barrier(b);
    for (int i = 0; i < k.step->per_item; i++)
        fr__ir_atomic(
            b, FR_OP_ADD,
            (fr_address){counters, .index = fr__padded_digit(&k, &tile, i, entries[i], shift)},
            fr__ir_integer(b, FR_UINT32, 1));
    fr__ir_barrier(b);
    fr__add_up_counters(&k, counters, 1, sums);
    for (int i = 0; i < digits; i++)
        fr__store_bits(w, term, table_index(&k, &tile, own_digit(&k, i)), 0, sums[i + 1]);
    fr__writer_end(w, k.step->group_size, groups, step, ir);
}

/* A team takes one digit of one row, and each member a stretch of the tiles. */
typedef struct {
    fr_sort_kernel k;
    fr_value tiles, stretch, first_tile;
    fr_value digit, line_start; /* Of the digit's ends. */
} shift_kernel;

/* The slots of a tile that have the team's digit. Both are 0 past the last tile. */
typedef struct {
    fr_value index, valid;
    fr_value begin, length;
} run;

/* Opens a loop over the member's tiles, a few at a time so that their loads overlap. */
static void for_each_run(shift_kernel *h, run runs[TILES_AT_ONCE])
{
    fr_writer *w = &h->k.w;
    fr_ir_builder *b = w->b;
    fr_value zero = fr__size(w, 0);
    fr_value first = fr__ir_loop(b, zero, h->stretch, fr__size(w, TILES_AT_ONCE));
    first = fr__ir_binary(b, FR_OP_ADD, h->first_tile, first);
    const fr_term *ends = h->k.term->in[0];
    for (int i = 0; i < TILES_AT_ONCE; i++) {
        fr_value tile = fr__ir_with(b, FR_OP_ADD, first, i);
        run *r = &runs[i];
        r->valid = fr__ir_binary(b, FR_OP_LT, tile, h->tiles);
        r->index = fr__ir_binary(b, FR_OP_ADD, h->line_start, tile);
        fr_value has_lower = fr__ir_both(b, r->valid, fr__ir_with(b, FR_OP_NE, h->digit, 0));
        r->begin =
            fr__load_bits(w, ends, fr__ir_binary(b, FR_OP_SUB, r->index, h->tiles), 0, has_lower);
        r->length =
            fr__ir_binary(b, FR_OP_SUB, fr__load_bits(w, ends, r->index, 0, r->valid), r->begin);
    }
}

static void increase(fr_ir_builder *b, fr_value variable, fr_value amount)
{
    fr__ir_set(b, variable, fr__ir_binary(b, FR_OP_ADD, fr__ir_get(b, variable), amount));
}

/* The column that the member's first run goes to: after every tile's lower digits, and the earlier
 * tiles' runs of this one. */
static fr_value first_column(shift_kernel *h, uint32_t team_size)
{
    fr_ir_builder *b = h->k.w.b;
    fr_value zero = fr__ir_integer(b, FR_UINT32, 0);
    fr_value lower = fr__ir_variable(b, zero);
    fr_value equal = fr__ir_variable(b, zero);
    run runs[TILES_AT_ONCE];
    for_each_run(h, runs);
    for (const run *r = runs; r < runs + TILES_AT_ONCE; r++) {
        increase(b, lower, r->begin);
        increase(b, equal, r->length);
    }
    fr__ir_end(b);
    lower = fr__ir_team(b, FR_OP_TEAM_REDUCE, FR_OP_ADD, fr__ir_get(b, lower), team_size, 1);
    equal = fr__ir_team(b, FR_OP_TEAM_SCAN, FR_OP_ADD, fr__ir_get(b, equal), team_size, 1);
    return fr__ir_binary(b, FR_OP_ADD, lower, equal);
}

static int team_size_for(const fr_sort_step *step)
{
    if (step->tiles <= TILES_PER_MEMBER) return 1;
    if (step->tiles > (int64_t)TILES_PER_MEMBER * FR_SORT_TEAM) return step->group_size;
    return fr__sort_team_size(step);
}

void fr__lower_sort_shifts(fr_scheduler *s, const fr_term *term, fr_step *step, fr_ir *ir)
{
    shift_kernel h = {.k = fr__sort_kernel(s, term)};
    fr_writer *w = &h.k.w;
    fr_ir_builder *b = w->b;
    int team_size = team_size_for(h.k.step), teams = h.k.step->group_size / team_size;
    fr_value item = fr__id_as_index(w, FR_OP_LOCAL_ID);
    fr_value line = fr__ir_with(b, FR_OP_MUL, fr__id_as_index(w, FR_OP_GROUP_ID), teams);
    line = fr__ir_binary(b, FR_OP_ADD, line, fr__ir_with(b, FR_OP_DIV, item, team_size));
    h.tiles = fr__own_argument(w, w->index_type, h.k.step->tiles);
    int64_t turns = fr__ceil_div(h.k.step->tiles, (int64_t)team_size * TILES_AT_ONCE);
    h.stretch = fr__own_argument(w, w->index_type, turns * TILES_AT_ONCE);
    h.first_tile =
        fr__ir_binary(b, FR_OP_MUL, fr__ir_with(b, FR_OP_AND, item, team_size - 1), h.stretch);
    h.digit = fr__ir_with(b, FR_OP_AND, line, FR_DIGITS - 1);
    h.line_start = fr__ir_binary(b, FR_OP_MUL, line, h.tiles);

    fr_value column = fr__ir_variable(b, first_column(&h, (uint32_t)team_size));
    run runs[TILES_AT_ONCE];
    for_each_run(&h, runs);
    for (const run *r = runs; r < runs + TILES_AT_ONCE; r++) {
        fr__store_bits(w, term, r->index, r->valid,
                       fr__ir_binary(b, FR_OP_SUB, fr__ir_get(b, column), r->begin));
        increase(b, column, r->length);
    }
    fr__ir_end(b);
    fr__writer_end(w, h.k.step->group_size, h.k.routine->batch * FR_DIGITS / teams, step, ir);
}

void fr__lower_sort_moves(fr_scheduler *s, const fr_term *term, fr_step *step, fr_ir *ir)
{
    fr_sort_kernel k = fr__sort_kernel(s, term);
    fr_writer *w = &k.w;
    fr_ir_builder *b = w->b;
    fr_sort_tile tile = fr__tile_numbered(&k, fr__id_as_index(w, FR_OP_GROUP_ID));
    fr_value first_bit = fr__own_argument(w, FR_INT32, k.step->first_bit);
    fr_value shifts = fr__ir_local_buffer(b, FR_UINT32, FR_DIGITS);
    fr_sort_entry entries[FR_MOST_PER_ITEM] = {0};
    fr__load_tile(&k, &tile, entries);
    for (int i = 0; i < FR_DIGITS / k.step->group_size; i++) {
        fr_value digit = own_digit(&k, i);
        fr__ir_store(b, (fr_address){shifts, .index = digit},
                     fr__load_bits(w, term->in[1], table_index(&k, &tile, digit), 0, 0));
    }
    fr__sort_by_digit(&k, &tile, first_bit, entries);
    for (int nth = 0; nth < k.step->per_item; nth++) {
        fr_tile_place at = fr__tile_place(&k, &tile, nth);
        fr_value digit = fr__entry_digit(&k, entries[nth].bits, first_bit);
        fr_value shift =
            fr__ir_cast(b, FR_INT32, fr__ir_load(b, (fr_address){shifts, .index = digit}));
        fr_value column =
            fr__ir_cast(b, w->index_type, fr__ir_binary(b, FR_OP_ADD, shift, at.slot));
        /* What a failed kernel left in the inputs must not lead outside the row. */
        fr_value is_inside = fr__ir_binary(b, FR_OP_LT, fr__ir_cast(b, FR_UINT32, column),
                                           fr__ir_cast(b, FR_UINT32, tile.row_length));
        fr__store_entry(&k, fr__ir_binary(b, FR_OP_ADD, tile.row_start, column),
                        fr__ir_both(b, at.valid, is_inside), entries[nth]);
    }
    fr__writer_end(w, k.step->group_size, k.routine->batch * k.step->tiles, step, ir);
}
