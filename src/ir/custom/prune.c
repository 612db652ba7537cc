/* Drops what has no effect: variables that nothing useful reads, SETs that are overwritten, LEAVEs
 * that go where control would go anyway, empty regions, and BLOCKs that nothing leaves. */
#include "ir/custom/passes.h"

/* By old value. */
typedef struct {
    /* A list of what lives if this does: a variable's SETs, or the LEAVEs of a region. */
    fr_value first_dependant, next_dependant;
    fr_value overwritten_in; /* Of a variable: the stretch in which a SET is its next mention. */
    bool is_live;
} usage;

typedef struct {
    const fr_ir *ir;
    const fr_nesting *nesting;
    usage *uses;
    fr_value *pending;
    uint32_t pending_count;
} pruner;

/* A REPEAT that ends with a LEAVE never comes round, so it is a BLOCK. */
static fr_op true_op(const pruner *p, fr_value value)
{
    const fr_instruction *code = p->ir->code;
    if (code[value].op == FR_OP_REPEAT && code[p->nesting[value].end - 1].op == FR_OP_LEAVE)
        return FR_OP_BLOCK;
    return code[value].op;
}

static void keep(pruner *p, fr_value value)
{
    if (!value || p->uses[value].is_live) return;
    p->uses[value].is_live = true;
    p->pending[p->pending_count++] = value;
}

static void depend(pruner *p, fr_value value, fr_value owner)
{
    p->uses[value].next_dependant = p->uses[owner].first_dependant;
    p->uses[owner].first_dependant = value;
}

/* Goes backward. A stretch is code with no branch in it, and is named by its end. */
static void find_effects(pruner *p)
{
    fr_value stretch = p->ir->count;
    fr_value landing = p->ir->count; /* The next thing that is done, past the ends of branches. */
    for (fr_value value = p->ir->count - 1; value > 0; value--) {
        const fr_instruction *at = &p->ir->code[value];
        usage *named = &p->uses[at->in[0]];
        switch (true_op(p, value)) {
        case FR_OP_GET: named->overwritten_in = 0; break;
        case FR_OP_SET:
            if (named->overwritten_in != stretch) depend(p, value, at->in[0]);
            named->overwritten_in = stretch;
            break;
        case FR_OP_LEAVE:
            if (landing < p->nesting[at->in[0]].end || true_op(p, at->in[0]) == FR_OP_REPEAT)
                depend(p, value, at->in[0]);
            break;
        case FR_OP_READ:
            if (at->is_volatile) keep(p, value);
            break;
        case FR_OP_REPEAT:
        case FR_OP_WRITE:
        case FR_OP_MODIFY:
        case FR_OP_BARRIER:
        case FR_OP_FENCE: keep(p, value); break;
        default: break;
        }
        if (at->op == FR_OP_END || fr__opens_region(at->op)) stretch = value;
        if (at->op != FR_OP_END || true_op(p, at->in[0]) == FR_OP_REPEAT) landing = value;
    }
}

static void spread_life(pruner *p)
{
    while (p->pending_count) {
        fr_value value = p->pending[--p->pending_count];
        const fr_instruction *at = &p->ir->code[value];
        keep(p, p->nesting[value].parent);
        for (size_t i = 0; i < FR_COUNT(at->in); i++)
            keep(p, at->in[i]);
        for (fr_value d = p->uses[value].first_dependant; d; d = p->uses[d].next_dependant)
            keep(p, d);
    }
}

void fr__prune_code(fr_custom_rewrite *rewrite)
{
    const fr_ir *old = rewrite->old;
    pruner p = {
        .ir = old,
        .nesting = fr__find_nesting(&rewrite->arena, old),
        .uses = FR_NEW(&rewrite->arena, usage, old->count),
        .pending = FR_NEW(&rewrite->arena, fr_value, old->count),
    };
    if (rewrite->arena.failed) return;
    find_effects(&p);
    spread_life(&p);
    for (fr_value value = 1; value < old->count; value++) {
        fr_value owner = old->code[value].op == FR_OP_END ? old->code[value].in[0] : value;
        bool is_block = true_op(&p, owner) == FR_OP_BLOCK;
        if (!p.uses[owner].is_live || (is_block && !p.uses[owner].first_dependant)) continue;
        if (is_block && owner == value)
            rewrite->renamed[value] = fr__ir_open(&rewrite->builder, FR_OP_BLOCK, 0);
        else
            fr__custom_copy(rewrite, value);
    }
}
