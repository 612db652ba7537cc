/* TEAM_REDUCE and TEAM_SCAN become shuffles, local memory and barriers.
 *
 * Every exchange through local memory is a store, one barrier and some loads. Exchanges use two
 * scratch buffers in turn: an item that stores to one has passed the barrier of the exchange
 * before, so every item has finished loading what that buffer last held. */
#include "ir/passes.h"

enum {
    MOST_PER_ROUND = 16, /* Values that an item loads in one exchange, without shuffles. */
    MOST_UNSHARED = 8,   /* With more subgroups than this, lanes share the loading. */
};

typedef struct {
    fr_ir_builder *b;
    uint32_t subgroup_size;
    fr_value item;
    fr_value scratch[2];
    int turn; /* The scratch buffer that no item can still be loading from. */
    fr_op combine;
    fr_dtype type;
} expander;

static bool is_team(const fr_instruction *at)
{
    return at->op == FR_OP_TEAM_REDUCE || at->op == FR_OP_TEAM_SCAN;
}

/* How many of a team's members share a subgroup. */
static uint32_t members_together(uint32_t subgroup_size, const fr_instruction *team)
{
    return (uint32_t)fr__greater(1, fr__lesser(subgroup_size / team->team_stride, team->team_size));
}

static fr_value identity(expander *e)
{
    return fr__ir_constant(e->b, e->type, fr__identity_bits(e->combine, e->type));
}

static fr_value combined(expander *e, fr_value x, fr_value y)
{
    return fr__ir_binary(e->b, e->combine, x, y);
}

/* item / unit % count, for powers of two. */
static fr_value digit(expander *e, uint32_t unit, uint32_t count)
{
    if (count == 1) return fr__ir_integer(e->b, FR_INT32, 0);
    fr_value shifted = fr__ir_with(e->b, FR_OP_SHR, e->item, __builtin_ctz(unit));
    return fr__ir_with(e->b, FR_OP_AND, shifted, count - 1);
}

/* `index` with index / unit % count made 0. */
static fr_value without_digit(expander *e, fr_value index, uint32_t unit, uint32_t count)
{
    return fr__ir_with(e->b, FR_OP_AND, index, ~((int64_t)(count - 1) * unit));
}

static fr_value shuffle(expander *e, fr_value x, fr_value position)
{
    if (fr__dtypes[e->type].size >= 4) return fr__ir_binary(e->b, FR_OP_SHUFFLE, x, position);
    return fr__ir_from_word(
        e->b, e->type,
        fr__ir_binary(e->b, FR_OP_SHUFFLE, fr__ir_to_word(e->b, FR_UINT32, x), position));
}

/* Combines x over `count` lanes, `stride` apart. Each lane builds the same tree with some operands
 * swapped, which changes no bit but, on some devices, a NaN's payload. */
static fr_value butterfly(expander *e, fr_value x, uint32_t count, uint32_t stride)
{
    fr_value lane = digit(e, 1, e->subgroup_size);
    for (uint32_t distance = stride; distance < count * stride; distance *= 2)
        x = combined(e, x, shuffle(e, x, fr__ir_with(e->b, FR_OP_XOR, lane, distance)));
    return x;
}

/* x as the lane `distance` before has it, or the identity for the first members of `count`. */
static fr_value from_earlier_lane(expander *e, fr_value x, uint32_t distance, uint32_t count)
{
    fr_value before = fr__ir_with(e->b, FR_OP_SUB, e->item, distance);
    fr_value moved = shuffle(e, x, fr__ir_with(e->b, FR_OP_AND, before, e->subgroup_size - 1));
    fr_value is_early = fr__ir_with(e->b, FR_OP_LT, digit(e, 1, count), distance);
    return fr__ir_select(e->b, is_early, identity(e), moved);
}

/* Stores x for the group to see, and returns the buffer that holds it. */
static fr_value publish(expander *e, fr_value x, fr_value slot, fr_value predicate)
{
    fr_value buffer = e->scratch[e->turn];
    e->turn ^= 1;
    fr__ir_store(e->b, (fr_address){.buffer = buffer, .index = slot, .predicate = predicate},
                 fr__ir_to_word(e->b, fr__ir_type(e->b, buffer), x));
    fr__ir_barrier(e->b);
    return buffer;
}

/* Published values: `count` of them, `stride` apart. With a stride of 1, `count` divides `first`.
 */
typedef struct {
    fr_value buffer, first;
    uint32_t count, stride;
} slots;

/* What a team's members make of the published values. */
typedef struct {
    fr_value all;
    fr_value before; /* Only those at positions below the limit, if one is given. */
} folded;

/* Combines positions `begin` to `begin + count` as a balanced tree. The limit's low bits say how
 * many of them come before it. A comparison for each position would be simpler, but PoCL makes
 * those one vector of bits, and with AVX-512 loses it at a barrier. */
static folded fold_range(expander *e, const slots *s, fr_value limit, uint32_t begin,
                         uint32_t count)
{
    if (count > 1) {
        folded low = fold_range(e, s, limit, begin, count / 2);
        folded high = fold_range(e, s, limit, begin + count / 2, count / 2);
        fr_value all = combined(e, low.all, high.all);
        if (!limit) return (folded){all, 0};
        fr_value is_past_low =
            fr__ir_with(e->b, FR_OP_NE, fr__ir_with(e->b, FR_OP_AND, limit, count / 2), 0);
        fr_value past_low = count == 2 ? low.all : combined(e, low.all, high.before);
        return (folded){all, fr__ir_select(e->b, is_past_low, past_low, low.before)};
    }
    fr_address at = {s->buffer, s->first, .displacement = (int64_t)begin * s->stride,
                     .alignment = s->stride == 1 ? s->count : 1};
    return (folded){fr__ir_from_word(e->b, e->type, fr__ir_load(e->b, at)),
                    limit ? identity(e) : 0};
}

/* Without shuffles: a few rounds, in each of which an item combines the results that up to
 * MOST_PER_ROUND parts of its team had in the round before. */
static fr_value through_memory(expander *e, const fr_instruction *team)
{
    bool scans = team->op == FR_OP_TEAM_SCAN;
    int bits = __builtin_ctz(team->team_size);
    fr_value total = team->in[0], prefix = 0;
    uint32_t unit = team->team_stride;
    for (int64_t rounds = fr__ceil_div(bits, __builtin_ctz(MOST_PER_ROUND)); rounds > 0; rounds--) {
        int taken = (int)fr__ceil_div(bits, rounds);
        uint32_t count = 1u << taken;
        fr_value buffer = publish(e, total, e->item, 0);
        slots s = {buffer, without_digit(e, e->item, unit, count), count, unit};
        folded round = fold_range(e, &s, scans ? digit(e, unit, count) : 0, 0, count);
        total = round.all;
        prefix = prefix ? combined(e, round.before, prefix) : round.before;
        unit *= count;
        bits -= taken;
    }
    return scans ? prefix : total;
}

/* Combines the totals of the subgroups that a team spans: all of them, or for a scan those before
 * this item's. The last member in each subgroup holds its total. */
static fr_value across_subgroups(expander *e, const fr_instruction *team, fr_value total)
{
    fr_ir_builder *b = e->b;
    uint32_t stride = team->team_stride, together = e->subgroup_size / stride;
    uint32_t count = team->team_size / together;
    fr_value subgroup = fr__ir_with(b, FR_OP_SHR, e->item, __builtin_ctz(e->subgroup_size));
    fr_value slot = fr__ir_with(b, FR_OP_MUL, subgroup, stride);
    slot = fr__ir_binary(b, FR_OP_ADD, slot, digit(e, 1, stride));
    fr_value is_last = fr__ir_with(b, FR_OP_EQ, digit(e, stride, together), together - 1);
    fr_value buffer = publish(e, total, slot, is_last);

    uint32_t sharers = count > MOST_UNSHARED ? (uint32_t)fr__lesser(together, count) : 1;
    slots s = {buffer, without_digit(e, slot, stride, count), count / sharers, stride};
    fr_value limit = 0;
    if (team->op == FR_OP_TEAM_SCAN) limit = digit(e, e->subgroup_size, count);
    if (sharers > 1) {
        fr_value skipped = fr__ir_with(b, FR_OP_MUL, digit(e, stride, sharers), s.count);
        s.first = fr__ir_binary(b, FR_OP_ADD, s.first, fr__ir_with(b, FR_OP_MUL, skipped, stride));
        if (limit)
            limit = fr__ir_with(b, FR_OP_MAX, fr__ir_binary(b, FR_OP_SUB, limit, skipped), 0);
    }
    folded share = fold_range(e, &s, limit, 0, s.count);
    fr_value is_within = limit ? fr__ir_with(b, FR_OP_LT, limit, s.count) : 0;
    fr_value taken = limit ? fr__ir_select(b, is_within, share.before, share.all) : share.all;
    return butterfly(e, taken, sharers, stride);
}

static fr_value reduce_by_shuffles(expander *e, const fr_instruction *team, uint32_t together)
{
    fr_value total = butterfly(e, team->in[0], together, team->team_stride);
    return together == team->team_size ? total : across_subgroups(e, team, total);
}

static fr_value scan_by_shuffles(expander *e, const fr_instruction *team, uint32_t together)
{
    fr_value inclusive = team->in[0];
    for (uint32_t distance = 1; distance < together; distance *= 2)
        inclusive = combined(e, from_earlier_lane(e, inclusive, distance, together), inclusive);
    fr_value exclusive = from_earlier_lane(e, inclusive, 1, together);
    if (together == team->team_size) return exclusive;
    return combined(e, across_subgroups(e, team, inclusive), exclusive);
}

static fr_value expand(expander *e, const fr_instruction *team)
{
    e->combine = team->combine;
    e->type = team->type;
    bool scans = team->op == FR_OP_TEAM_SCAN;
    if (team->team_size == 1) return scans ? identity(e) : team->in[0];
    uint32_t together = members_together(e->subgroup_size, team);
    if (together == 1) return through_memory(e, team);
    return scans ? scan_by_shuffles(e, team, together) : reduce_by_shuffles(e, team, together);
}

/* Long and wide enough for every team in the kernel. */
static void add_scratch(expander *e, const fr_ir *ir)
{
    int64_t length = 0;
    fr_dtype word = FR_UINT32;
    for (fr_value value = 1; value < ir->count; value++) {
        const fr_instruction *at = &ir->code[value];
        if (!is_team(at)) continue;
        uint32_t together = members_together(e->subgroup_size, at);
        if (together == at->team_size) continue;
        length = fr__greater(length, ir->group_size / together);
        if (fr__dtypes[at->type].size == 8) word = FR_UINT64;
    }
    for (size_t i = 0; i < FR_COUNT(e->scratch) && length; i++)
        e->scratch[i] = fr__ir_local_buffer(e->b, word, (uint32_t)length);
}

void fr__expand_teams(fr_rewrite *rewrite)
{
    const fr_ir *old = rewrite->old;
    uint8_t *turn_at_loop = FR_NEW(&rewrite->arena, uint8_t, old->count);
    if (!turn_at_loop) return;
    expander e = {.b = &rewrite->builder, .subgroup_size = rewrite->subgroup_size};
    e.item = fr__ir_id(e.b, FR_OP_LOCAL_ID);
    add_scratch(&e, old);

    for (fr_value value = 1; value < old->count; value++) {
        const fr_instruction *at = &old->code[value];
        if (is_team(at)) {
            fr_instruction team = fr__rewrite_operands(rewrite, value);
            rewrite->renamed[value] = expand(&e, &team);
            continue;
        }
        /* The buffer that is free on entering a loop must be free again after each iteration. */
        if (at->op == FR_OP_LOOP) turn_at_loop[value] = (uint8_t)e.turn;
        if (at->op == FR_OP_END && e.turn != turn_at_loop[at->in[0]]) {
            fr__ir_barrier(e.b);
            e.turn ^= 1;
        }
        fr__rewrite_copy(rewrite, value);
    }
}
