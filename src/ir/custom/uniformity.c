#include "ir/custom/uniformity.h"

/* A sweep carries news once round each loop. A kernel that needs more is divergent throughout. */
enum { MOST_SWEEPS = 16 };

typedef struct {
    bool varies; /* Between items. Of a buffer: what is read at one offset may. */
    /* Of a region. */
    fr_value parent;
    fr_value left_for; /* The outermost region that part of a group may LEAVE from inside, or 0. */
} value_facts;

typedef struct {
    const fr_ir *ir;
    value_facts *values;
    bool *diverges;
    bool has_news; /* For an instruction that the sweep has passed. */
} analysis;

static void set_varying(analysis *a, fr_value value)
{
    a->has_news |= !a->values[value].varies;
    a->values[value].varies = true;
}

static void note_leaving(analysis *a, fr_value region, fr_value target)
{
    fr_value *left_for = &a->values[region].left_for;
    a->has_news |= !*left_for && a->ir->code[region].op == FR_OP_REPEAT;
    if (!*left_for || target < *left_for) *left_for = target;
}

static bool may_vary(const analysis *a, const fr_instruction *at)
{
    bool varies = at->op == FR_OP_LOCAL_ID || at->op == FR_OP_MODIFY || at->op == FR_OP_SHUFFLE ||
                  at->op == FR_OP_PRIVATE_BUFFER || at->op == FR_OP_REFERENT ||
                  (at->op == FR_OP_READ && at->is_volatile);
    for (size_t i = 0; i < FR_COUNT(at->in); i++)
        varies |= a->values[at->in[i]].varies;
    return varies;
}

static void sweep(analysis *a)
{
    fr_value region = 0;
    bool is_apart = false;
    for (fr_value v = 1; v < a->ir->count; v++) {
        const fr_instruction *at = &a->ir->code[v];
        value_facts *value = &a->values[v];
        a->diverges[v] = is_apart;
        value->varies |= may_vary(a, at);
        if (fr__opens_region(at->op)) {
            value->parent = region;
            region = v;
            is_apart |= at->op == FR_OP_REPEAT ? value->left_for != 0 : value->varies;
        } else if (at->op == FR_OP_END) {
            fr_value left_for = a->values[region].left_for;
            bool some_skip_on = left_for && left_for != region;
            is_apart = a->diverges[region] || some_skip_on;
            region = a->values[region].parent;
            if (some_skip_on) note_leaving(a, region, left_for);
        } else if (at->op == FR_OP_LEAVE) {
            if (is_apart) note_leaving(a, region, at->in[0]);
        } else if (at->op == FR_OP_WRITE || at->op == FR_OP_MODIFY) {
            set_varying(a, at->in[0]);
        } else if (at->op == FR_OP_SET && (is_apart || value->varies)) {
            set_varying(a, at->in[0]);
        }
    }
}

bool *fr__find_divergence(const fr_ir *ir, fr_arena *arena)
{
    analysis a = {ir, FR_NEW(arena, value_facts, ir->count), FR_NEW(arena, bool, ir->count), true};
    if (!a.values || !a.diverges) return NULL;
    for (int sweeps = 0; a.has_news && sweeps < MOST_SWEEPS; sweeps++) {
        a.has_news = false;
        sweep(&a);
    }
    if (a.has_news) memset(a.diverges, true, ir->count);
    return a.diverges;
}
