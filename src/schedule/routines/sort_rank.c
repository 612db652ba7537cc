/* Sorts a tile by one digit. Each team counts its own stretch, an element for each member at a
 * time, in counters of its own. Added up by digit and then by team, those give every element's new
 * slot. The counters lie where the elements will, since they are never needed together. */
#include "schedule/routines/sort_steps.h"

typedef struct {
    fr_sort_kernel *k;
    fr_ir_builder *b;
    fr_value member;         /* uint32 */
    fr_value first_counter;  /* The team's. */
    int64_t counters, masks; /* How many words of each there are; the masks come second. */
} ranker;

static int64_t counter_count(const fr_sort_step *step)
{
    return (int64_t)step->group_size / fr__sort_team_size(step) * FR_DIGITS;
}

int64_t fr__tile_words(const fr_routine *routine, const fr_sort_step *step)
{
    return fr__greater((int64_t)fr__entry_words(routine) * fr__tile_length(step),
                       counter_count(step) * (step->has_match ? 1 : 2));
}

static fr_address word_at(const ranker *r, fr_value index, int64_t displacement)
{
    return (fr_address){r->k->local, index, .displacement = displacement};
}

static void clear_counters(const ranker *r)
{
    int64_t group_size = r->k->step->group_size;
    fr_address at = {r->k->local, fr__ir_with(r->b, FR_OP_MUL, r->k->item, FR_MAX_VECTOR),
                     .alignment = FR_MAX_VECTOR};
    for (int64_t i = 0; i < (r->counters + r->masks) / group_size; i++) {
        at.displacement = i / FR_MAX_VECTOR * FR_MAX_VECTOR * group_size + i % FR_MAX_VECTOR;
        fr__ir_store(r->b, at, fr__ir_integer(r->b, FR_UINT32, 0));
    }
    if (r->masks) fr__ir_barrier(r->b);
}

/* Counts one element of each member, and returns how many of the team's had its digit before it.
 * Its peers, the members with that digit now, are a mask; without MATCH they build it in memory. */
static fr_value count_element(const ranker *r, fr_value digit, fr_value counter)
{
    fr_ir_builder *b = r->b;
    fr_value own_bit = fr__ir_binary(b, FR_OP_SHL, fr__ir_integer(b, FR_UINT32, 1), r->member);
    fr_address count = word_at(r, counter, 0), mask = word_at(r, counter, r->counters);
    fr_value peers = 0;
    if (r->masks)
        fr__ir_atomic(b, FR_OP_ADD, mask, own_bit);
    else
        peers = fr__ir_unary(b, FR_OP_MATCH, fr__ir_cast(b, FR_UINT32, digit));
    fr__ir_barrier(b);
    if (r->masks) peers = fr__ir_load(b, mask);
    fr_value earlier = fr__ir_binary(b, FR_OP_AND, peers, fr__ir_with(b, FR_OP_SUB, own_bit, 1));
    fr_value rank = fr__ir_binary(b, FR_OP_ADD, fr__ir_load(b, count),
                                  fr__ir_unary(b, FR_OP_POPCOUNT, earlier));
    fr__ir_barrier(b);
    fr_value is_last = fr__ir_with(b, FR_OP_EQ, fr__ir_binary(b, FR_OP_SHR, peers, r->member), 1);
    count.predicate = mask.predicate = is_last;
    fr__ir_store(b, count, fr__ir_with(b, FR_OP_ADD, rank, 1));
    if (r->masks) fr__ir_atomic(b, FR_OP_ADD, mask, fr__ir_unary(b, FR_OP_NEG, peers));
    return rank;
}

void fr__add_up_counters(fr_sort_kernel *k, fr_value buffer, int sets, fr_value *sums)
{
    fr_ir_builder *b = k->w.b;
    int digits = FR_DIGITS / k->step->group_size, count = digits * sets;
    fr_address at = {buffer, fr__ir_with(b, FR_OP_MUL, k->item, digits),
                     .alignment = (uint32_t)digits};
    sums[0] = fr__ir_integer(b, FR_UINT32, 0);
    for (int i = 0; i < count; i++) {
        at.displacement = i % sets * FR_DIGITS + i / sets;
        sums[i + 1] = fr__ir_binary(b, FR_OP_ADD, sums[i], fr__ir_load(b, at));
    }
    fr_value earlier =
        fr__ir_team(b, FR_OP_TEAM_SCAN, FR_OP_ADD, sums[count], (uint32_t)k->step->group_size, 1);
    for (int i = 0; i <= count; i++)
        sums[i] = fr__ir_binary(b, FR_OP_ADD, sums[i], earlier);
}

/* Replaces each counter by the slot of the first element that it counted. */
static void turn_counts_into_slots(const ranker *r)
{
    int teams = (int)(r->counters / FR_DIGITS), digits = FR_DIGITS / r->k->step->group_size;
    fr_value sums[FR_DIGITS + 1];
    fr__add_up_counters(r->k, r->k->local, teams, sums);
    fr_address at = {r->k->local, fr__ir_with(r->b, FR_OP_MUL, r->k->item, digits),
                     .alignment = (uint32_t)digits};
    for (int i = 0; i < digits * teams; i++) {
        at.displacement = i % teams * FR_DIGITS + i / teams;
        fr__ir_store(r->b, at, sums[i]);
    }
}

static fr_address in_plane(fr_sort_kernel *k, fr_value slot, int plane)
{
    return (fr_address){k->local, slot, .displacement = (int64_t)plane * fr__tile_length(k->step)};
}

static void put_entry(fr_sort_kernel *k, fr_value slot, fr_sort_entry entry)
{
    for (int word = 0; word < fr__entry_words(k->routine); word++)
        fr__ir_store(k->w.b, in_plane(k, slot, word), fr__entry_word(k, entry, word));
}

static fr_sort_entry take_entry(fr_sort_kernel *k, fr_value slot)
{
    fr_value words[FR_MOST_ENTRY_WORDS] = {0};
    for (int word = 0; word < fr__entry_words(k->routine); word++)
        words[word] = fr__ir_load(k->w.b, in_plane(k, slot, word));
    return fr__entry_of_words(k, words);
}

void fr__sort_by_digit(fr_sort_kernel *k, const fr_sort_tile *tile, fr_value shift,
                       fr_sort_entry *entries)
{
    fr_ir_builder *b = k->w.b;
    int per_item = k->step->per_item, team_size = fr__sort_team_size(k->step);
    ranker r = {k, b, .counters = counter_count(k->step)};
    r.masks = k->step->has_match ? 0 : r.counters;
    r.member = fr__ir_cast(b, FR_UINT32, fr__ir_with(b, FR_OP_AND, k->item, team_size - 1));
    r.first_counter = fr__ir_with(b, FR_OP_MUL, fr__ir_with(b, FR_OP_AND, k->item, -team_size),
                                  FR_DIGITS / team_size);
    clear_counters(&r);

    /* An element's rank and its counter share a register. */
    enum { COUNTER_BITS = 16 };
    fr_value packed[FR_MOST_PER_ITEM] = {0}, slots[FR_MOST_PER_ITEM] = {0};
    for (int i = 0; i < per_item; i++) {
        fr_value digit = fr__padded_digit(k, tile, i, entries[i], shift);
        fr_value counter = fr__ir_binary(b, FR_OP_ADD, r.first_counter, digit);
        fr_value rank = fr__ir_cast(b, FR_INT32, count_element(&r, digit, counter));
        packed[i] =
            fr__ir_binary(b, FR_OP_ADD, fr__ir_with(b, FR_OP_SHL, rank, COUNTER_BITS), counter);
    }
    fr__ir_barrier(b);
    turn_counts_into_slots(&r);
    fr__ir_barrier(b);
    for (int i = 0; i < per_item; i++) {
        fr_value counter = fr__ir_with(b, FR_OP_AND, packed[i], (1 << COUNTER_BITS) - 1);
        slots[i] = fr__ir_binary(b, FR_OP_ADD, fr__ir_with(b, FR_OP_SHR, packed[i], COUNTER_BITS),
                                 fr__ir_cast(b, FR_INT32, fr__ir_load(b, word_at(&r, counter, 0))));
    }
    fr__ir_barrier(b);
    for (int i = 0; i < per_item; i++)
        put_entry(k, slots[i], entries[i]);
    fr__ir_barrier(b);
    for (int i = 0; i < per_item; i++)
        entries[i] = take_entry(k, fr__tile_place(k, tile, i).slot);
}
