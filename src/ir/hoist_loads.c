/* Read-only loads, and the arithmetic that they need, move to the front of the straight code that
 * they stand in, so that their latencies overlap. Vendors' compilers do not move a load across the
 * branches inside a correctly rounded division or square root. */
#include "ir/passes.h"

/* The 32-bit registers that the loads hoisted to one place may fill. */
enum { REGISTER_BUDGET = 64 };

typedef struct {
    bool is_pinned; /* It has an effect, or depends on something in its window that may change. */
    bool is_hoisted;
    /* Hoisted instructions go in the order of their stages: addresses (0), their loads (1), the
     * addresses made from what those loaded (2), and so on. */
    uint8_t stage;
} placement;

/* The instructions from `begin` up to `end`, which are reordered among themselves. */
typedef struct {
    fr_value begin, end;
    int last_stage;
} window;

static bool is_boundary(fr_op op)
{
    return op == FR_OP_LOOP || op == FR_OP_END || op == FR_OP_BARRIER || op == FR_OP_SHUFFLE ||
           op == FR_OP_AWAIT;
}

static bool is_pinned(const fr_rewrite *rewrite, const fr_instruction *at)
{
    const fr_instruction *buffer = &rewrite->old->code[at->in[0]];
    switch (at->op) {
    case FR_OP_LOAD: return !fr__is_read_only(&rewrite->uses, buffer) || fr__is_prefetched(buffer);
    case FR_OP_STORE:
    case FR_OP_ATOMIC:
    case FR_OP_VARIABLE:
    case FR_OP_GET:
    case FR_OP_SET: return true;
    default: return false;
    }
}

static placement place(const fr_rewrite *rewrite, const placement *placements, fr_value begin,
                       const fr_instruction *at)
{
    placement p = {.is_pinned = is_pinned(rewrite, at)};
    for (size_t i = 0; i < FR_COUNT(at->in); i++) {
        if (at->in[i] < begin) continue;
        const placement *input = &placements[at->in[i]];
        p.is_pinned |= input->is_pinned;
        p.stage = (uint8_t)fr__greater(p.stage, input->stage + input->stage % 2);
    }
    p.is_hoisted = at->op == FR_OP_LOAD && !p.is_pinned;
    p.stage += p.is_hoisted;
    return p;
}

/* A window ends at a boundary, or at the load that would overspend the budget. */
static window find_window(const fr_rewrite *rewrite, placement *placements, fr_value begin)
{
    const fr_ir *old = rewrite->old;
    window w = {begin, begin, 0};
    int64_t registers = 0;
    for (; w.end < old->count && !is_boundary(old->code[w.end].op); w.end++) {
        const fr_instruction *at = &old->code[w.end];
        placement p = place(rewrite, placements, begin, at);
        if (p.is_hoisted) {
            registers += fr__registers_for(at);
            if (registers > REGISTER_BUDGET) break;
            w.last_stage = (int)fr__greater(w.last_stage, p.stage);
        }
        placements[w.end] = p;
    }
    return w;
}

static void copy_window(fr_rewrite *rewrite, placement *placements, window w)
{
    for (fr_value value = w.end - 1; value >= w.begin; value--) {
        const fr_instruction *at = &rewrite->old->code[value];
        for (size_t i = 0; i < FR_COUNT(at->in) && placements[value].is_hoisted; i++)
            placements[at->in[i]].is_hoisted = true;
    }
    for (int stage = 0; stage <= w.last_stage; stage++)
        for (fr_value value = w.begin; value < w.end; value++)
            if (placements[value].is_hoisted && placements[value].stage == stage)
                fr__rewrite_copy(rewrite, value);
    for (fr_value value = w.begin; value < w.end; value++)
        fr__rewrite_copy(rewrite, value);
}

void fr__hoist_loads(fr_rewrite *rewrite)
{
    const fr_ir *old = rewrite->old;
    placement *placements = FR_NEW(&rewrite->arena, placement, old->count);
    if (!placements) return;
    for (fr_value value = 1; value < old->count;) {
        if (is_boundary(old->code[value].op)) {
            fr__rewrite_copy(rewrite, value++);
            continue;
        }
        window w = find_window(rewrite, placements, value);
        copy_window(rewrite, placements, w);
        value = w.end;
    }
}
