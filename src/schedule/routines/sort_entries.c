/* What a sort's kernels share: where elements lie, and their digits. */
#include "schedule/routines/sort_steps.h"

static int words_of_bits(const fr_routine *routine)
{
    return fr__dtypes[fr__key_type(routine->dtype)].size / 4;
}

int fr__entry_words(const fr_routine *routine)
{
    return words_of_bits(routine) + (routine->variant == FR_SORT_POSITIONS);
}

fr_sort_kernel fr__sort_kernel(fr_scheduler *s, const fr_term *term)
{
    const fr_routine *routine = term->routine;
    fr_sort_kernel k = {fr__begin_opaque_kernel(s, term), term, routine, .step = term->settings};
    k.item = fr__ir_id(k.w.b, FR_OP_LOCAL_ID);
    k.total = fr__own_argument(&k.w, k.w.index_type, routine->batch * routine->n);
    k.flip = fr__own_argument(&k.w, fr__key_type(routine->dtype),
                              routine->options & FR_SORT_DESCENDING ? -1 : 0);
    k.local = fr__ir_local_buffer(k.w.b, FR_UINT32, (uint32_t)fr__tile_words(routine, k.step));
    return k;
}

fr_value fr__entry_word(fr_sort_kernel *k, fr_sort_entry entry, int word)
{
    if (word == words_of_bits(k->routine)) return entry.position;
    return fr__ir_cast(k->w.b, FR_UINT32,
                       fr__ir_with(k->w.b, FR_OP_SHR, entry.bits, (int64_t)32 * word));
}

fr_sort_entry fr__entry_of_words(fr_sort_kernel *k, const fr_value *words)
{
    fr_ir_builder *b = k->w.b;
    if (words_of_bits(k->routine) == 1) return (fr_sort_entry){words[0], words[1]};
    fr_value high = fr__ir_with(b, FR_OP_SHL, fr__ir_cast(b, FR_UINT64, words[1]), 32);
    return (fr_sort_entry){fr__ir_binary(b, FR_OP_OR, fr__ir_cast(b, FR_UINT64, words[0]), high),
                           words[2]};
}

static fr_address staged_word(fr_sort_kernel *k, fr_value buffer, fr_value index, fr_value valid,
                              int word)
{
    fr_ir_builder *b = k->w.b;
    int words = words_of_bits(k->routine);
    if (word < words)
        return (fr_address){buffer, fr__ir_with(b, FR_OP_MUL, index, words), valid, word,
                            (uint32_t)words};
    fr_value positions = fr__ir_with(b, FR_OP_MUL, k->total, words);
    return (fr_address){buffer, fr__ir_binary(b, FR_OP_ADD, positions, index), .predicate = valid};
}

fr_sort_entry fr__load_entry(fr_sort_kernel *k, fr_value index, fr_value column, fr_value valid)
{
    const fr_term *input = k->term->in[0];
    if (k->step->reads_input) {
        bool has_position = k->routine->variant == FR_SORT_POSITIONS;
        return (fr_sort_entry){fr__load_bits(&k->w, input, index, 0, valid),
                               has_position ? fr__ir_cast(k->w.b, FR_UINT32, column) : 0};
    }
    fr_value buffer = fr__buffer_argument(&k->w, input, false), words[FR_MOST_ENTRY_WORDS] = {0};
    for (int word = 0; word < fr__entry_words(k->routine); word++)
        words[word] = fr__ir_load(k->w.b, staged_word(k, buffer, index, valid, word));
    return fr__entry_of_words(k, words);
}

void fr__store_entry(fr_sort_kernel *k, fr_value index, fr_value valid, fr_sort_entry entry)
{
    if (k->step->writes_result) {
        fr__store_bits(&k->w, k->term, index, valid, entry.position ? entry.position : entry.bits);
        return;
    }
    fr_value buffer = fr__buffer_argument(&k->w, k->term, true);
    for (int word = 0; word < fr__entry_words(k->routine); word++)
        fr__ir_store(k->w.b, staged_word(k, buffer, index, valid, word),
                     fr__entry_word(k, entry, word));
}

fr_value fr__entry_key(fr_sort_kernel *k, fr_value bits)
{
    return fr__ir_binary(k->w.b, FR_OP_XOR, fr__sort_key(k->w.b, k->routine->dtype, bits), k->flip);
}

/* Masking the shift spares the test that makes shifting total. Flipping last lets a GPU do that and
 * the masking in one instruction. */
fr_value fr__entry_digit(fr_sort_kernel *k, fr_value bits, fr_value shift)
{
    fr_ir_builder *b = k->w.b;
    fr_dtype type = fr__key_type(k->routine->dtype);
    shift = fr__ir_with(b, FR_OP_AND, fr__ir_cast(b, type, shift), 8 * fr__dtypes[type].size - 1);
    fr_value shifted = fr__ir_binary(b, FR_OP_SHR, fr__sort_key(b, k->routine->dtype, bits), shift);
    fr_value flipped = fr__ir_binary(b, FR_OP_XOR, fr__ir_cast(b, FR_INT32, shifted),
                                     fr__ir_cast(b, FR_INT32, k->flip));
    return fr__ir_with(b, FR_OP_AND, flipped, FR_DIGITS - 1);
}

fr_sort_tile fr__tile_numbered(fr_sort_kernel *k, fr_value number)
{
    fr_writer *w = &k->w;
    fr_ir_builder *b = w->b;
    fr_sort_tile tile = {.tiles = fr__own_argument(w, w->index_type, k->step->tiles)};
    tile.row_length = fr__own_argument(w, w->index_type, k->routine->n);
    tile.row = fr__ir_binary(b, FR_OP_DIV, number, tile.tiles);
    tile.number =
        fr__ir_binary(b, FR_OP_SUB, number, fr__ir_binary(b, FR_OP_MUL, tile.row, tile.tiles));
    tile.row_start = fr__ir_binary(b, FR_OP_MUL, tile.row, tile.row_length);
    tile.first_column = fr__ir_with(b, FR_OP_MUL, tile.number, fr__tile_length(k->step));
    fr_value rest = fr__ir_binary(b, FR_OP_SUB, tile.row_length, tile.first_column);
    tile.count =
        fr__ir_cast(b, FR_INT32, fr__ir_with(b, FR_OP_MIN, rest, fr__tile_length(k->step)));
    return tile;
}

/* Everything is the item's first place plus a constant, which costs an access nothing. */
fr_tile_place fr__tile_place(fr_sort_kernel *k, const fr_sort_tile *tile, int nth)
{
    fr_ir_builder *b = k->w.b;
    int team_size = fr__sort_team_size(k->step);
    fr_value team_start = fr__ir_with(b, FR_OP_AND, k->item, -team_size);
    fr_value slot = fr__ir_binary(b, FR_OP_ADD, k->item,
                                  fr__ir_with(b, FR_OP_MUL, team_start, k->step->per_item - 1));
    fr_value column =
        fr__ir_binary(b, FR_OP_ADD, tile->first_column, fr__ir_cast(b, k->w.index_type, slot));
    fr_value index = fr__ir_binary(b, FR_OP_ADD, tile->row_start, column);
    fr_value left = fr__ir_binary(b, FR_OP_SUB, tile->count, slot);
    int64_t further = (int64_t)nth * team_size;
    return (fr_tile_place){fr__ir_with(b, FR_OP_ADD, slot, further),
                           fr__ir_with(b, FR_OP_ADD, column, further),
                           fr__ir_with(b, FR_OP_ADD, index, further),
                           fr__ir_binary(b, FR_OP_LT, fr__ir_integer(b, FR_INT32, further), left)};
}

fr_value fr__padded_digit(fr_sort_kernel *k, const fr_sort_tile *tile, int nth, fr_sort_entry entry,
                          fr_value shift)
{
    fr_value valid = fr__tile_place(k, tile, nth).valid;
    fr_value digit = fr__entry_digit(k, entry.bits, shift);
    return fr__ir_select(k->w.b, valid, digit, fr__ir_integer(k->w.b, FR_INT32, FR_DIGITS - 1));
}

void fr__load_tile(fr_sort_kernel *k, const fr_sort_tile *tile, fr_sort_entry *entries)
{
    fr__ir_mark_prefetched(k->w.b, fr__buffer_argument(&k->w, k->term->in[0], false));
    for (int nth = 0; nth < k->step->per_item; nth++) {
        fr_tile_place at = fr__tile_place(k, tile, nth);
        entries[nth] = fr__load_entry(k, at.index, at.column, at.valid);
    }
}
