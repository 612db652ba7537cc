/* The kernels of a GPU's sort, which sort.c strings together.
 *
 * A row that fits one tile takes one kernel. A longer one takes a pass for each byte of its keys,
 * from the lowest, and a pass is three kernels: each tile's digits are counted; the counts become
 * places; and each tile is sorted by that digit and its runs of equal digits are moved there,
 * whole, so that the writes are coalesced. No kernel waits for another group.
 *
 * Between passes the elements are staged in an array of uint32: the one or two words of each one's
 * bits, and then their positions if those are wanted. */
#ifndef FR_SCHEDULE_ROUTINES_SORT_STEPS_H
#define FR_SCHEDULE_ROUTINES_SORT_STEPS_H

#include "schedule/routines/sorting.h"

enum { FR_DIGIT_BITS = 8, FR_DIGITS = 1 << FR_DIGIT_BITS };

enum { FR_MOST_PER_ITEM = 32, FR_MOST_ENTRY_WORDS = 3, FR_SORT_TEAM = 32 };

/* A term's `settings`. */
typedef struct {
    int group_size; /* At most FR_DIGITS. */
    int per_item;
    bool has_match; /* Teams are subgroups. */
    int64_t tiles;  /* In a row. */
    int first_bit;
    bool reads_input, writes_result; /* Rather than staged elements. */
} fr_sort_step;

static inline int fr__sort_team_size(const fr_sort_step *step)
{
    return (int)fr__lesser(step->group_size, FR_SORT_TEAM);
}

static inline int fr__tile_length(const fr_sort_step *step)
{
    return step->group_size * step->per_item;
}

static inline int fr__key_bits(const fr_routine *routine)
{
    return 8 * fr__dtypes[routine->dtype].size;
}

/* The words that a staged element takes; and the local memory, in words, to sort a tile in. */
int fr__entry_words(const fr_routine *routine);
int64_t fr__tile_words(const fr_routine *routine, const fr_sort_step *step);

typedef struct {
    fr_writer w;
    const fr_term *term;
    const fr_routine *routine;
    const fr_sort_step *step;
    fr_value item;  /* LOCAL_ID. */
    fr_value total; /* Elements in all rows. */
    fr_value flip;  /* All of a key's bits for a descending order, else 0. */
    fr_value local; /* fr__tile_words of uint32. */
} fr_sort_kernel;

fr_sort_kernel fr__sort_kernel(fr_scheduler *s, const fr_term *term);

/* An element on its way. `position` is uint32, or no value if positions are not wanted. */
typedef struct {
    fr_value bits, position;
} fr_sort_entry;

fr_value fr__entry_word(fr_sort_kernel *k, fr_sort_entry entry, int word);
fr_sort_entry fr__entry_of_words(fr_sort_kernel *k, const fr_value *words);

/* From the term's first input, and to the term. `index` runs over all rows. */
fr_sort_entry fr__load_entry(fr_sort_kernel *k, fr_value index, fr_value column, fr_value valid);
void fr__store_entry(fr_sort_kernel *k, fr_value index, fr_value valid, fr_sort_entry entry);

/* The key in the routine's direction, and as an int32 its digit from the bit `shift` up. */
fr_value fr__entry_key(fr_sort_kernel *k, fr_value bits);
fr_value fr__entry_digit(fr_sort_kernel *k, fr_value bits, fr_value shift);

/* A tile. They are numbered through all rows. */
typedef struct {
    fr_value tiles, row, number;
    fr_value row_start, row_length, first_column;
    fr_value count; /* int32. Less than a whole tile at the end of a row. */
} fr_sort_tile;

fr_sort_tile fr__tile_numbered(fr_sort_kernel *k, fr_value number);

/* The item's nth element of a tile, where a team takes a stretch, and its members take turns. */
typedef struct {
    fr_value slot; /* int32, within the tile. */
    fr_value column, index, valid;
} fr_tile_place;

fr_tile_place fr__tile_place(fr_sort_kernel *k, const fr_sort_tile *tile, int nth);

/* The digit of the element there. Places past the row's end have the last, and so stay put. */
fr_value fr__padded_digit(fr_sort_kernel *k, const fr_sort_tile *tile, int nth, fr_sort_entry entry,
                          fr_value shift);

/* Loads the item's elements of a tile. */
void fr__load_tile(fr_sort_kernel *k, const fr_sort_tile *tile, fr_sort_entry *entries);

/* Replaces them by those that sorting the tile by one digit puts in their places. A barrier must
 * come before `local` is written again. */
void fr__sort_by_digit(fr_sort_kernel *k, const fr_sort_tile *tile, fr_value shift,
                       fr_sort_entry *entries);

/* The local `buffer` holds `sets` of a counter for each digit, and items take equal stretches of
 * the digits. Going by digit and then by set, gives the sum before each of the item's counters, and
 * after its last. */
void fr__add_up_counters(fr_sort_kernel *k, fr_value buffer, int sets, fr_value *sums);

/* Sorts whole rows of at most half a group. */
void fr__lower_short_sort(fr_scheduler *s, const fr_term *term, fr_step *step, fr_ir *ir);

/* Sorts whole rows of at most a tile. */
void fr__lower_tile_sort(fr_scheduler *s, const fr_term *term, fr_step *step, fr_ir *ir);

/* For each row, digit and tile: how many elements have that digit or a lower. */
void fr__lower_sort_ends(fr_scheduler *s, const fr_term *term, fr_step *step, fr_ir *ir);

/* From those, and laid out like them: what to add to the slot of such an element in its sorted tile
 * to get its new column. */
void fr__lower_sort_shifts(fr_scheduler *s, const fr_term *term, fr_step *step, fr_ir *ir);

/* Sorts each tile, and moves its elements by the shifts, which are the second input. */
void fr__lower_sort_moves(fr_scheduler *s, const fr_term *term, fr_step *step, fr_ir *ir);

#endif
