/* How each value differs between lanes. Variables are taken to be shared until a SET shows
 * otherwise, and then all is judged again. */
#include "emit/host_custom/plan.h"

enum { MAX_PASSES = 100, MAX_REWORK = 32 };

static bool is_index(fr_dtype type)
{
    return fr__is_kind(type, FR_KIND_INTEGER) && fr__dtypes[type].size >= 4;
}

static fr_variation at_least(fr_variation variation, fr_variation least)
{
    return variation > least ? variation : least;
}

static void find_offsets(fr_gang_plan *p)
{
    for (fr_value v = p->count - 1; v > 0; v--) {
        const fr_instruction *at = &p->code[v];
        if (fr__is_byte_access(at->op)) {
            p->values[at->in[1]].is_in_offset = true;
        } else if (p->values[v].is_in_offset && is_index(at->type)) {
            for (size_t i = 0; i < FR_COUNT(at->in); i++)
                p->values[at->in[i]].is_in_offset = true;
        }
    }
}

static void set_stride(fr_gang_plan *p, fr_value v, bool is_known, uint64_t stride)
{
    p->values[v].has_known_stride = is_known;
    p->values[v].stride = fr__dtypes[p->code[v].type].size == 4 ? (int32_t)stride : (int64_t)stride;
}

/* For these the result steps wherever the operands do. False for any other. */
static bool follow_linear(fr_gang_plan *p, fr_value v)
{
    const fr_instruction *at = &p->code[v];
    const fr_gang_facts *x = &p->values[at->in[0]], *y = &p->values[at->in[1]];
    bool are_known = x->has_known_stride && y->has_known_stride;
    uint64_t sum = (uint64_t)x->stride + (uint64_t)y->stride;
    fr_value factor = at->in[at->op != FR_OP_MUL || fr__is_shared(p, at->in[1])];
    bool is_constant = p->code[factor].op == FR_OP_CONSTANT;
    uint64_t by = p->code[factor].bits;
    switch (at->op) {
    case FR_OP_ADD: set_stride(p, v, are_known, sum); return true;
    case FR_OP_NEG:
    case FR_OP_NOT: set_stride(p, v, are_known, 0 - sum); return true;
    case FR_OP_SUB: set_stride(p, v, are_known, sum - 2 * (uint64_t)y->stride); return true;
    case FR_OP_MUL:
        set_stride(p, v, are_known && is_constant, sum * by);
        return fr__is_shared(p, factor);
    case FR_OP_SHL:
        set_stride(p, v, are_known && is_constant, by < 64 ? sum << by : 0);
        return fr__is_shared(p, factor);
    case FR_OP_AND: /* Low bits that the stride leaves alone. */
        set_stride(p, v, true, 0);
        return are_known && is_constant && !(by & (by + 1)) && !(sum & by);
    case FR_OP_BITCAST:
    case FR_OP_CAST:
        set_stride(p, v, are_known, sum);
        return fr__dtypes[at->type].size <= fr__dtypes[p->code[at->in[0]].type].size ||
               p->code[at->in[0]].op == FR_OP_LOCAL_ID;
    default: return false;
    }
}

/* These step in most gangs: all but those where an index wraps, meets a limit or starts a row. That
 * is worth testing only for what would otherwise scatter an access, or halve the lanes. */
static bool follow_piecewise(fr_gang_plan *p, fr_value v)
{
    const fr_instruction *at = &p->code[v], *divisor = &p->code[at->in[1]];
    const fr_gang_facts *x = &p->values[at->in[0]];
    if (!p->values[v].is_in_offset && fr__dtypes[at->type].size < 8) return false;
    bool is_by_shared = fr__is_shared(p, at->in[1]);
    set_stride(p, v, x->has_known_stride, (uint64_t)x->stride);
    switch (at->op) {
    case FR_OP_CAST: return true;
    case FR_OP_REM: return is_by_shared;
    case FR_OP_AND: return divisor->op == FR_OP_CONSTANT && !(divisor->bits & (divisor->bits + 1));
    case FR_OP_DIV:
    case FR_OP_SHR: set_stride(p, v, true, 0); return is_by_shared;
    case FR_OP_MIN:
    case FR_OP_MAX:
    case FR_OP_SELECT: set_stride(p, v, false, 0); return true;
    default: return false;
    }
}

static fr_variation of_computation(fr_gang_plan *p, fr_value v)
{
    const fr_instruction *at = &p->code[v];
    fr_gang_facts *facts = &p->values[v];
    fr_variation worst = FR_FIXED;
    facts->rework = 1;
    facts->is_about_places = at->type == FR_BOOL;
    for (size_t i = 0; i < FR_COUNT(at->in); i++) {
        const fr_gang_facts *operand = &p->values[at->in[i]];
        bool is_vector = operand->variation == FR_VARYING;
        facts->is_about_places &= !is_vector || operand->is_about_places;
        bool chooses = at->op == FR_OP_SELECT && i == 0 && is_vector && operand->is_about_places;
        worst = at_least(worst, chooses ? FR_MOSTLY_STEPPING : operand->variation);
        if (operand->variation == FR_MOSTLY_STEPPING) facts->rework += operand->rework;
    }
    if (worst <= FR_SHARED) return worst;
    if (worst == FR_VARYING || !is_index(at->type) || facts->rework > MAX_REWORK) return FR_VARYING;
    if (fr__is_note(p, v)) return FR_VARYING;
    if (follow_linear(p, v)) return worst;
    return follow_piecewise(p, v) ? FR_MOSTLY_STEPPING : FR_VARYING;
}

static fr_variation of_access(const fr_gang_plan *p, const fr_instruction *at)
{
    bool is_shared = at->op != FR_OP_MODIFY && p->code[at->in[0]].op != FR_OP_PRIVATE_BUFFER;
    for (size_t i = 1; i < FR_COUNT(at->in); i++)
        is_shared &= fr__is_shared(p, at->in[i]);
    return is_shared || p->is_scalar ? FR_SHARED : FR_VARYING;
}

/* A variable cannot be computed again, so it steps surely or not at all. Returns whether it has
 * turned out worse than was thought. */
static bool assign(fr_gang_plan *p, fr_value variable, fr_value value, bool is_blended)
{
    fr_gang_facts *facts = &p->values[variable];
    const fr_gang_facts *given = &p->values[value];
    fr_variation variation = at_least(facts->variation, at_least(given->variation, FR_SHARED));
    if (is_blended || variation == FR_MOSTLY_STEPPING) variation = FR_VARYING;
    bool is_mixed =
        facts->has_mixed_strides || !given->has_known_stride || given->stride != facts->stride;
    bool is_worse = variation != facts->variation || is_mixed != facts->has_mixed_strides;
    facts->variation = variation;
    facts->has_mixed_strides = is_mixed;
    facts->has_known_stride = !is_mixed;
    return is_worse;
}

static bool judge(fr_gang_plan *p, fr_value v)
{
    const fr_instruction *at = &p->code[v];
    fr_gang_facts *facts = &p->values[v];
    const fr_gang_facts *first = &p->values[at->in[0]];
    switch (at->op) {
    case FR_OP_VARIABLE:
        facts->stride = first->stride;
        assign(p, v, at->in[0], false);
        return false;
    case FR_OP_SET:
        facts->variation = FR_SHARED;
        return assign(p, at->in[0], at->in[1], facts->is_blended);
    case FR_OP_GET:
        facts->variation = first->variation;
        set_stride(p, v, first->has_known_stride, (uint64_t)first->stride);
        break;
    case FR_OP_LOCAL_ID:
        facts->variation =
            at->bits == (uint64_t)p->dimension && !p->is_scalar ? FR_STEPPING : FR_SHARED;
        set_stride(p, v, true, 1);
        break;
    case FR_OP_READ:
    case FR_OP_WRITE:
    case FR_OP_MODIFY: facts->variation = of_access(p, at); break;
    case FR_OP_IF:
    case FR_OP_BLOCK:
    case FR_OP_REPEAT:
    case FR_OP_LEAVE:
    case FR_OP_END:
    case FR_OP_BARRIER:
    case FR_OP_FENCE: facts->variation = FR_SHARED; break;
    default: facts->variation = of_computation(p, v);
    }
    if (!fr__steps(p, v)) set_stride(p, v, fr__is_shared(p, v), 0);
    return false;
}

fr_error *fr__find_variations(fr_gang_plan *p)
{
    find_offsets(p);
    p->values[0].has_known_stride = true;
    for (int pass = 0; pass < MAX_PASSES; pass++) {
        bool is_worse = false;
        for (fr_value v = 1; v < p->count; v++)
            is_worse |= judge(p, v);
        if (!fr__find_parking(p) && !is_worse) return NULL;
    }
    return fr__error(FR_ERROR_UNSUPPORTED, "its variables depend on each other too deeply");
}
