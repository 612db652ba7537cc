/* Which values an item still needs at each point, and where a gang's lanes part and meet. */
#include "emit/host_custom/plan.h"

/* Liveness takes a pass for each REPEAT in a nest, and a LEAVE a step for each region. */
enum { MAX_DEPTH = 200, MAX_PASSES = 32 };

static size_t set_words(const fr_gang_plan *p)
{
    return p->count / 64 + 1;
}

static fr_value_set new_set(fr_gang_plan *p)
{
    return FR_NEW(&p->arena, uint64_t, set_words(p));
}

static void copy_set(const fr_gang_plan *p, fr_value_set to, const uint64_t *from)
{
    memcpy(to, from, set_words(p) * sizeof *to);
}

/* Returns whether `to` has grown. */
static bool unite(const fr_gang_plan *p, fr_value_set to, const uint64_t *from)
{
    uint64_t added = 0;
    for (size_t i = 0; i < set_words(p); i++) {
        added |= from[i] & ~to[i];
        to[i] |= from[i];
    }
    return added != 0;
}

static void note_barrier(fr_gang_plan *p, fr_value barrier)
{
    uint32_t words = 1;
    for (fr_value r = p->values[barrier].region; r; r = p->values[r].region) {
        p->values[r].holds_barrier = p->code[r].op == FR_OP_REPEAT;
        words += p->values[r].holds_barrier;
    }
    p->barriers++;
    p->moment_words = (uint32_t)fr__greater(p->moment_words, words);
}

static fr_error *find_regions(fr_gang_plan *p)
{
    fr_value region = 0;
    int depth = 0;
    for (fr_value v = 1; v < p->count; v++) {
        const fr_instruction *at = &p->code[v];
        fr_gang_facts *facts = &p->values[v];
        facts->region = region;
        for (size_t i = 0; i < FR_COUNT(at->in); i++) {
            p->values[at->in[i]].is_used = true;
            p->values[at->in[i]].last_use = v;
        }
        if (at->op == FR_OP_BARRIER) note_barrier(p, v);
        if (at->op == FR_OP_BARRIER || fr__opens_region(at->op)) facts->live = new_set(p);
        if (at->op == FR_OP_REPEAT) facts->again = new_set(p);
        if (fr__opens_region(at->op)) region = v;
        if (at->op == FR_OP_END) region = p->values[region].region;
        depth += fr__opens_region(at->op) - (at->op == FR_OP_END);
        if (depth > MAX_DEPTH) return fr__error(FR_ERROR_UNSUPPORTED, "it nests too deeply");
    }
    return NULL;
}

/* Turns what is live after an instruction into what is live before it. Returns whether a REPEAT
 * needs more than was known. */
static bool step_back(const fr_gang_plan *p, fr_value v, fr_value_set live)
{
    const fr_instruction *at = &p->code[v];
    const fr_gang_facts *facts = &p->values[v], *named = &p->values[at->in[0]];
    switch (at->op) {
    case FR_OP_END:
        copy_set(p, named->live, live);
        if (named->again) copy_set(p, live, named->again);
        return false;
    case FR_OP_LEAVE: copy_set(p, live, named->live); return false;
    case FR_OP_REPEAT: return unite(p, facts->again, live);
    case FR_OP_BARRIER: copy_set(p, facts->live, live); return false;
    case FR_OP_IF: unite(p, live, facts->live); break;
    default: break;
    }
    bool is_set = at->op == FR_OP_SET;
    fr_value written = is_set ? at->in[0] : v;
    live[written / 64] &= ~((uint64_t)1 << written % 64);
    for (size_t i = is_set; i < FR_COUNT(at->in); i++)
        if (at->in[i]) fr__set_add(live, at->in[i]);
    return false;
}

/* Returns whether it has found more. Purposes affect only speed, so some may be missed. */
static bool trace_purposes(fr_gang_plan *p)
{
    bool has_found = false;
    for (fr_value v = p->count - 1; v > 0; v--) {
        const fr_instruction *at = &p->code[v];
        uint8_t *purposes = &p->values[v].purposes;
        if (fr__is_byte_access(at->op))
            *purposes = fr__is_report(&p->code[at->in[0]]) ? FR_FOR_REPORTS : FR_FOR_RESULTS;
        if (at->op == FR_OP_SET) *purposes = p->values[at->in[0]].purposes;
        if (at->op == FR_OP_IF) *purposes = FR_FOR_BRANCHES;
        for (size_t i = 0; i < FR_COUNT(at->in); i++) {
            has_found |= *purposes & ~p->values[at->in[i]].purposes;
            p->values[at->in[i]].purposes |= *purposes;
        }
    }
    return has_found;
}

fr_error *fr__trace_flow(fr_gang_plan *p)
{
    FR_TRY(find_regions(p));
    fr_value_set live = new_set(p);
    if (p->arena.failed) return fr__no_memory();
    for (int pass = 0; pass < MAX_PASSES && trace_purposes(p);)
        pass++;
    for (int pass = 0; pass < MAX_PASSES; pass++) {
        bool has_grown = false;
        memset(live, 0, set_words(p) * sizeof *live);
        for (fr_value v = p->count - 1; v > 0; v--)
            has_grown |= step_back(p, v, live);
        if (!has_grown) return NULL;
    }
    return fr__error(FR_ERROR_UNSUPPORTED, "its loops nest too deeply");
}

fr_value fr__parking_around(const fr_gang_plan *p, fr_value value)
{
    do
        value = p->values[value].region;
    while (value && !p->values[value].parks);
    return value;
}

/* Lanes that leave while others wait further in must wait in turn. */
static bool follow_leave(fr_gang_plan *p, fr_value leave)
{
    fr_value target = p->code[leave].in[0];
    bool parked = p->values[target].parks;
    for (fr_value r = fr__parking_around(p, leave); r > target; r = fr__parking_around(p, r))
        p->values[r].loses_lanes = p->values[target].parks = true;
    return p->values[target].parks != parked;
}

static bool follow_set(fr_gang_plan *p, fr_value set)
{
    if (p->values[set].is_blended) return false;
    for (fr_value r = fr__parking_around(p, set); r; r = fr__parking_around(p, r))
        p->values[set].is_blended |=
            fr__set_has(p->values[r].live, p->code[set].in[0]) && r > p->code[set].in[0];
    return p->values[set].is_blended;
}

bool fr__find_parking(fr_gang_plan *p)
{
    bool is_new = false;
    for (fr_value v = 1; v < p->count; v++) {
        const fr_instruction *at = &p->code[v];
        if (at->op == FR_OP_LEAVE) is_new |= follow_leave(p, v);
        if (at->op == FR_OP_SET) is_new |= follow_set(p, v);
        if (at->op == FR_OP_IF && !p->values[v].parks && !fr__is_shared(p, at->in[0]))
            is_new = p->values[v].parks = true;
    }
    return is_new;
}
