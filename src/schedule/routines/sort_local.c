/* The kernels that sort within local memory. */
#include "schedule/routines/sort_steps.h"

/* An item for each element counts those in its row that go before it. */
void fr__lower_short_sort(fr_scheduler *s, const fr_term *term, fr_step *step, fr_ir *ir)
{
    fr_sort_kernel k = fr__sort_kernel(s, term);
    fr_writer *w = &k.w;
    fr_ir_builder *b = w->b;
    int64_t rows = k.step->group_size / k.routine->n;
    fr_value length = fr__own_argument(w, FR_INT32, k.routine->n);
    fr_value span = fr__own_argument(w, FR_INT32, rows * k.routine->n);
    fr_value origin = fr__ir_binary(b, FR_OP_MUL, fr__id_as_index(w, FR_OP_GROUP_ID),
                                    fr__ir_cast(b, w->index_type, span));
    fr_value index = fr__ir_binary(b, FR_OP_ADD, origin, fr__id_as_index(w, FR_OP_LOCAL_ID));
    fr_value is_in_span = fr__ir_binary(b, FR_OP_LT, k.item, span);
    fr_value valid = fr__ir_both(b, is_in_span, fr__ir_binary(b, FR_OP_LT, index, k.total));
    fr_value column = fr__ir_binary(b, FR_OP_REM, k.item, length);
    fr_value zero = fr__ir_integer(b, FR_INT32, 0);
    fr_value row_start =
        fr__ir_select(b, is_in_span, fr__ir_binary(b, FR_OP_SUB, k.item, column), zero);

    fr_sort_entry entry = fr__load_entry(&k, index, column, valid);
    fr_value key = fr__entry_key(&k, entry.bits);
    fr_value keys =
        fr__ir_local_buffer(b, fr__key_type(k.routine->dtype), (uint32_t)k.step->group_size);
    fr__ir_store(b, (fr_address){keys, .index = k.item}, key);
    fr__ir_barrier(b);

    fr_value slot = fr__ir_variable(b, row_start);
    fr_value rival = fr__ir_loop(b, zero, length, fr__ir_integer(b, FR_INT32, 1));
    fr_value rival_key =
        fr__ir_load(b, (fr_address){keys, .index = fr__ir_binary(b, FR_OP_ADD, row_start, rival)});
    fr_value wins_tie = fr__ir_both(b, fr__ir_binary(b, FR_OP_EQ, rival_key, key),
                                    fr__ir_binary(b, FR_OP_LT, rival, column));
    fr_value goes_before =
        fr__ir_binary(b, FR_OP_OR, fr__ir_binary(b, FR_OP_LT, rival_key, key), wins_tie);
    fr__ir_set(
        b, slot,
        fr__ir_binary(b, FR_OP_ADD, fr__ir_get(b, slot), fr__ir_cast(b, FR_INT32, goes_before)));
    fr__ir_end(b);

    fr_value place = fr__ir_cast(b, w->index_type, fr__ir_get(b, slot));
    fr__store_entry(&k, fr__ir_binary(b, FR_OP_ADD, origin, place), valid, entry);
    fr__writer_end(w, k.step->group_size, fr__ceil_div(k.routine->batch, rows), step, ir);
}

static fr_sort_entry each_part(fr_ir_builder *b, fr_value (*make)(fr_ir_builder *, fr_value),
                               fr_sort_entry x)
{
    fr_value bits = make(b, x.bits);
    return (fr_sort_entry){bits, x.position ? make(b, x.position) : 0};
}

void fr__lower_tile_sort(fr_scheduler *s, const fr_term *term, fr_step *step, fr_ir *ir)
{
    fr_sort_kernel k = fr__sort_kernel(s, term);
    fr_ir_builder *b = k.w.b;
    int per_item = k.step->per_item;
    fr_sort_tile tile = fr__tile_numbered(&k, fr__id_as_index(&k.w, FR_OP_GROUP_ID));
    fr_sort_entry entries[FR_MOST_PER_ITEM] = {0}, variables[FR_MOST_PER_ITEM] = {0};
    fr__load_tile(&k, &tile, entries);
    for (int i = 0; i < per_item; i++)
        variables[i] = each_part(b, fr__ir_variable, entries[i]);

    fr_value key_bits = fr__own_argument(&k.w, FR_INT32, fr__key_bits(k.routine));
    fr_value zero = fr__ir_integer(b, FR_INT32, 0);
    fr_value shift = fr__ir_loop(b, zero, key_bits, fr__ir_integer(b, FR_INT32, FR_DIGIT_BITS));
    for (int i = 0; i < per_item; i++)
        entries[i] = each_part(b, fr__ir_get, variables[i]);
    fr__sort_by_digit(&k, &tile, shift, entries);
    for (int i = 0; i < per_item; i++) {
        fr__ir_set(b, variables[i].bits, entries[i].bits);
        if (entries[i].position) fr__ir_set(b, variables[i].position, entries[i].position);
    }
    fr__ir_barrier(b);
    fr__ir_end(b);

    for (int i = 0; i < per_item; i++) {
        fr_tile_place at = fr__tile_place(&k, &tile, i);
        fr__store_entry(&k, at.index, at.valid, each_part(b, fr__ir_get, variables[i]));
    }
    fr__writer_end(&k.w, k.step->group_size, k.routine->batch, step, ir);
}
