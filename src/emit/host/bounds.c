/* Which conditions are bounds, and within which of them each value is needed. */
#include "emit/host/plan.h"

static void find_guards(fr_host_plan *p)
{
    for (fr_value v = p->ir->count - 1; v > 0; v--) {
        const fr_instruction *at = &p->ir->code[v];
        if (!fr__varies(p, v)) continue;
        if (fr__is_access(at->op)) p->values[at->in[2]].is_guard = true;
        if (at->op == FR_OP_AND && p->values[v].is_guard)
            p->values[at->in[0]].is_guard = p->values[at->in[1]].is_guard = true;
    }
}

static bool can_be_bound(const fr_host_plan *p, fr_value v)
{
    const fr_instruction *at = &p->ir->code[v];
    const fr_lane_facts *x = &p->values[at->in[0]];
    if (!fr__varies(p, v)) return true;
    return at->op == FR_OP_LT && x->spread == FR_STEPS_IN_LANES && x->stride > 0 &&
           !fr__varies(p, at->in[1]);
}

static void number_bounds(fr_host_plan *p)
{
    for (fr_value v = 1; v < p->ir->count; v++) {
        const fr_instruction *at = &p->ir->code[v];
        fr_lane_facts *facts = &p->values[v];
        if (facts->is_guard && can_be_bound(p, v) && p->bound_count < FR_MAX_BOUNDS) {
            facts->implied = (fr_bounds)1 << p->bound_count;
            facts->is_bounds = true;
            p->values[facts->loop].in_scope |= facts->implied;
            p->bounds[p->bound_count++] = v;
        } else if (at->op == FR_OP_AND && at->type == FR_BOOL) {
            const fr_lane_facts *x = &p->values[at->in[0]], *y = &p->values[at->in[1]];
            facts->implied = x->implied | y->implied;
            facts->is_bounds = x->is_bounds && y->is_bounds;
        }
    }
    for (fr_value v = 1; v < p->ir->count; v++)
        if (p->ir->code[v].op == FR_OP_LOOP)
            p->values[v].in_scope |= p->values[p->values[v].loop].in_scope;
}

/* The bounds outside which a SET gives its variable the value that it has: those of an element
 * that a reduction leaves out. */
static fr_bounds bounds_of_change(const fr_host_plan *p, fr_value set)
{
    const fr_instruction *code = p->ir->code, *step = &code[code[set].in[1]];
    bool combines = step->op == FR_OP_ADD || step->op == FR_OP_MUL || step->op == FR_OP_MIN ||
                    step->op == FR_OP_MAX || step->op == FR_OP_AND || step->op == FR_OP_OR;
    const fr_instruction *choice = combines ? &code[step->in[1]] : step;
    if (choice->op != FR_OP_SELECT) return 0;
    const fr_instruction *other = &code[choice->in[2]];
    if (combines &&
        (other->op != FR_OP_CONSTANT || other->bits != fr__identity_bits(step->op, step->type)))
        return 0;
    fr_value old = combines ? step->in[0] : choice->in[2], variable = code[set].in[0];
    if (code[old].op != FR_OP_GET || code[old].in[0] != variable ||
        p->values[old].loop != p->values[set].loop)
        return 0;
    for (fr_value v = old; v < set; v++)
        if (code[v].op == FR_OP_SET && code[v].in[0] == variable) return 0;
    return p->values[choice->in[0]].implied;
}

/* The bounds outside which `user` ignores its operand number `i`. */
static fr_bounds bounds_of_use(const fr_host_plan *p, fr_value user, size_t i)
{
    const fr_instruction *at = &p->ir->code[user];
    fr_bounds own = p->values[user].needed_within;
    if (fr__is_access(at->op)) return i == 2 ? 0 : p->values[at->in[2]].implied;
    switch (at->op) {
    case FR_OP_SET: return p->values[at->in[0]].needed_within;
    case FR_OP_SELECT: return i == 1 ? own | p->values[at->in[0]].implied : own;
    case FR_OP_TEAM_REDUCE:
    case FR_OP_TEAM_SCAN: return 0;
    default: return own;
    }
}

/* Variables carry needs backward round their loops, so this repeats until none changes. */
static void find_needs(fr_host_plan *p)
{
    for (fr_value v = 1; v < p->ir->count; v++)
        p->values[v].needed_within = p->values[p->values[v].loop].in_scope;
    for (bool is_settled = false; !is_settled;) {
        is_settled = true;
        for (fr_value v = p->ir->count - 1; v > 0; v--) {
            const fr_instruction *at = &p->ir->code[v];
            for (size_t i = 0; i < FR_COUNT(at->in); i++) {
                fr_bounds *needed = &p->values[at->in[i]].needed_within, before = *needed;
                *needed &= bounds_of_use(p, v, i);
                is_settled &= *needed == before;
            }
        }
    }
}

void fr__find_bounds(fr_host_plan *p)
{
    find_guards(p);
    number_bounds(p);
    find_needs(p);
}

fr_bounds fr__bounds_of_effect(const fr_host_plan *p, fr_value value)
{
    const fr_instruction *at = &p->ir->code[value];
    fr_bounds bounds = p->values[value].needed_within;
    if (at->op == FR_OP_STORE || at->op == FR_OP_ATOMIC) bounds = p->values[at->in[2]].implied;
    if (at->op == FR_OP_SET) bounds = bounds_of_use(p, value, 1) | bounds_of_change(p, value);
    /* A bound is of no use before it is known. */
    fr_value segment = p->values[value].segment;
    for (int i = 0; i < p->bound_count; i++)
        if (p->values[p->bounds[i]].segment > segment) bounds &= ~((fr_bounds)1 << i);
    return bounds;
}
