#include "schedule/lower/signals.h"

enum { PAYLOAD_BITS = 32 };

static int words_for(fr_dtype type)
{
    return fr__dtypes[type].size == 8 ? 2 : 1;
}

fr_board fr__new_board(fr_writer *w, fr_dtype type, int64_t slots)
{
    fr_plan_region *region = &w->s->plan->regions[w->s->signal_region];
    int64_t first = (int64_t)(region->bytes / sizeof(uint64_t));
    region->bytes += (uint64_t)(slots * words_for(type)) * sizeof(uint64_t);
    region->is_cleared = true;
    fr_value words = fr__signals_argument(w);
    return (fr_board){words, fr__own_argument(w, FR_INT64, first), type};
}

static fr_address first_word(fr_ir_builder *b, fr_board board, fr_value slot, fr_value predicate)
{
    fr_value offset =
        fr__ir_with(b, FR_OP_MUL, fr__ir_cast(b, FR_INT64, slot), words_for(board.type));
    return (fr_address){board.words, fr__ir_binary(b, FR_OP_ADD, board.first, offset),
                        .predicate = predicate};
}

void fr__publish(fr_writer *w, fr_board board, fr_value slot, fr_value predicate, fr_value x)
{
    fr_ir_builder *b = w->b;
    fr_address at = first_word(b, board, slot, predicate);
    fr_value bits = fr__ir_to_word(b, FR_UINT64, x);
    for (; at.displacement < words_for(board.type); at.displacement++) {
        fr_value payload = fr__ir_with(
            b, FR_OP_AND, fr__ir_with(b, FR_OP_SHR, bits, at.displacement * PAYLOAD_BITS),
            UINT32_MAX);
        fr__ir_atomic(b, FR_OP_ADD, at,
                      fr__ir_with(b, FR_OP_OR, payload, (int64_t)1 << PAYLOAD_BITS));
    }
}

fr_value fr__await(fr_writer *w, fr_board board, fr_value slot, fr_value predicate,
                   fr_value otherwise)
{
    fr_ir_builder *b = w->b;
    fr_address at = first_word(b, board, slot, predicate);
    fr_value bits = fr__ir_integer(b, FR_UINT64, 0);
    for (; at.displacement < words_for(board.type); at.displacement++) {
        fr_value payload = fr__ir_with(b, FR_OP_AND, fr__ir_await(b, at), UINT32_MAX);
        bits = fr__ir_binary(b, FR_OP_ADD, bits,
                             fr__ir_with(b, FR_OP_SHL, payload, at.displacement * PAYLOAD_BITS));
    }
    return fr__ir_select(b, predicate, fr__ir_from_word(b, board.type, bits), otherwise);
}
