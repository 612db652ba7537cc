#include "ir/custom/facts.h"

/* How many instructions one question may visit, which also bounds the recursion. */
enum { REACH = 32 };

/* Whether its range follows from those of in[0] and in[1]. */
static bool is_operation(const fr_instruction *at)
{
    return (fr__is_arithmetic(at->op) && !at->in[2]) || at->op == FR_OP_CAST ||
           at->op == FR_OP_BITCAST || at->op == FR_OP_POPCOUNT;
}

static fr_range rederive(fr_facts *facts, fr_value value, int *reach)
{
    const fr_instruction *at = &facts->ir->code[value];
    fr_range known = facts->ranges[value];
    if (!is_operation(at) || known.low == known.high || --*reach < 0) return known;
    facts->steps++;
    fr_range x = rederive(facts, at->in[0], reach), y = rederive(facts, at->in[1], reach);
    fr_range both = fr__range_intersection(
        known, fr__range_of_result(at, facts->ir->code[at->in[0]].type, x, y));
    return fr__range_is_empty(both) ? known : both;
}

fr_range fr__current_range(fr_facts *facts, fr_value value)
{
    int reach = facts->assumption_count ? REACH : 0;
    return rederive(facts, value, &reach);
}

static bool narrow(fr_facts *facts, fr_value value, fr_range range, int *reach);

static bool narrow_compared(fr_facts *facts, const fr_instruction *at, bool outcome, int *reach)
{
    fr_range x = facts->ranges[at->in[0]], y = facts->ranges[at->in[1]];
    fr__range_compare(at->op, outcome, facts->ir->code[at->in[0]].type, &x, &y);
    return narrow(facts, at->in[0], x, reach) && narrow(facts, at->in[1], y, reach);
}

/* Passes on to its operands what is known of an instruction's result. */
static bool narrow_operands(fr_facts *facts, const fr_instruction *at, fr_range range, int *reach)
{
    fr_dtype from = facts->ir->code[at->in[0]].type;
    fr_range x = facts->ranges[at->in[0]], y = facts->ranges[at->in[1]];
    if (!is_operation(at) || !fr__is_kind(from, FR_ON_BITS)) return true;
    if (at->type == FR_BOOL && range.low == range.high) {
        if (fr__is_comparison(at->op)) return narrow_compared(facts, at, range.low, reach);
        if (at->op == (range.low ? FR_OP_AND : FR_OP_OR))
            return narrow(facts, at->in[0], range, reach) && narrow(facts, at->in[1], range, reach);
        if (at->op == FR_OP_CAST) {
            fr_range zero = fr__range_of_number(0);
            fr__range_compare(FR_OP_NE, range.low, from, &x, &zero);
            return narrow(facts, at->in[0], x, reach);
        }
    }
    /* These can be undone exactly, even where they wrap. */
    fr_instruction inverse = *at;
    inverse.type = from;
    if (at->op == FR_OP_ADD) inverse.op = FR_OP_SUB;
    if (at->op == FR_OP_SUB) inverse.op = FR_OP_ADD;
    bool keeps_bits = at->op == FR_OP_CAST && at->type != FR_BOOL &&
                      (fr__dtypes[at->type].size >= fr__dtypes[from].size ||
                       fr__range_contains(fr__range_of_type(at->type), x));
    if (inverse.op == at->op && at->op != FR_OP_NOT && !keeps_bits) return true;
    return narrow(facts, at->in[0], fr__range_of_result(&inverse, at->type, range, y), reach);
}

static bool narrow(fr_facts *facts, fr_value value, fr_range range, int *reach)
{
    fr_range known = facts->ranges[value];
    range = fr__range_intersection(known, range);
    if (fr__range_is_empty(range)) return false;
    if (fr__range_contains(range, known) || --*reach < 0 ||
        facts->assumption_count == FR_MAX_ASSUMPTIONS)
        return true;
    facts->steps++;
    facts->replaced[facts->assumption_count].value = value;
    facts->replaced[facts->assumption_count++].range = known;
    facts->ranges[value] = range;
    return narrow_operands(facts, &facts->ir->code[value], range, reach);
}

bool fr__assume(fr_facts *facts, fr_value condition, bool outcome)
{
    int reach = REACH;
    return narrow(facts, condition, fr__range_of_number(outcome), &reach);
}

void fr__retract(fr_facts *facts, uint32_t count)
{
    while (facts->assumption_count > count) {
        facts->assumption_count--;
        facts->ranges[facts->replaced[facts->assumption_count].value] =
            facts->replaced[facts->assumption_count].range;
    }
}

/* Each side counts only where it is chosen, so that `x < 0 ? 0 : x` is not negative. */
static fr_range range_of_choice(fr_facts *facts, const fr_instruction *at)
{
    fr_range sides[2];
    bool can_be[2];
    uint32_t count = facts->assumption_count;
    for (int side = 0; side < 2; side++) {
        can_be[side] = fr__assume(facts, at->in[0], side == 0);
        sides[side] = fr__current_range(facts, at->in[1 + side]);
        fr__retract(facts, count);
    }
    return can_be[0] == can_be[1] ? fr__range_union(sides[0], sides[1]) : sides[can_be[1]];
}

static fr_range range_of(fr_facts *facts, const fr_instruction *at)
{
    if (!fr__is_kind(at->type, FR_ON_BITS)) return fr__range_of_type(at->type);
    if (is_operation(at))
        return fr__range_of_result(at, facts->ir->code[at->in[0]].type, facts->ranges[at->in[0]],
                                   facts->ranges[at->in[1]]);
    switch (at->op) {
    case FR_OP_CONSTANT: return fr__range_of_number(fr__integer_value(at->type, at->bits));
    case FR_OP_LOCAL_ID: return (fr_range){0, (int64_t)facts->ir->group_shape[at->bits] - 1, 0};
    case FR_OP_GROUP_ID: return (fr_range){0, INT32_MAX, 0};
    case FR_OP_CALL: return (fr_range){0, 32, 0}; /* Only CLZ gives an integer. */
    case FR_OP_SELECT: return range_of_choice(facts, at);
    default: return fr__range_of_type(at->type);
    }
}

void fr__derive_range(fr_facts *facts, fr_value value)
{
    facts->steps++;
    facts->ranges[value] = range_of(facts, &facts->ir->code[value]);
}
