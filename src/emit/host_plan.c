/* How values differ between lanes, where segments end, and what is kept between them. */
#include "emit/host_plan.h"

#include "base/memory.h"

#include <stdlib.h>

/* Longer kernels would keep a compiler busy for seconds. */
enum { MAX_INSTRUCTIONS = 6000, MAX_KNOWN_STRIDE = 1 << 16 };

static fr_error *refuse(const char *what)
{
    return fr__error(FR_ERROR_UNSUPPORTED, "it has %s", what);
}

static fr_error *check_supported(const fr_ir *ir)
{
    if (ir->count > MAX_INSTRUCTIONS) return refuse("too many instructions");
    for (fr_value v = 1; v < ir->count; v++) {
        const fr_instruction *at = &ir->code[v];
        bool is_team = at->op == FR_OP_TEAM_REDUCE || at->op == FR_OP_TEAM_SCAN;
        if (at->op == FR_OP_ATOMIC && at->combine) return refuse("atomic operations");
        if (is_team && at->team_size != ir->group_size) return refuse("several teams in a group");
        if (at->op == FR_OP_TEAM_SCAN && ir->group_size < FR_CALL_LANES)
            return refuse("a scan of very few lanes");
    }
    return NULL;
}

static void find_loops(fr_host_plan *p)
{
    fr_value loop = 0;
    for (fr_value v = 1; v < p->ir->count; v++) {
        p->values[v].loop = loop;
        if (p->ir->code[v].op == FR_OP_LOOP) loop = v;
        if (p->ir->code[v].op != FR_OP_END) continue;
        p->values[loop].end = v;
        loop = p->values[loop].loop;
    }
}

/* For an operation of which some operand steps, and none is any worse. */
static bool keeps_stepping(fr_host_plan *p, fr_value v)
{
    const fr_instruction *at = &p->ir->code[v];
    fr_lane_facts *facts = &p->values[v], *x = &p->values[at->in[0]], *y = &p->values[at->in[1]];
    if (at->type != FR_INT32 && at->type != FR_INT64) return false;
    facts->has_known_stride = x->has_known_stride && y->has_known_stride;
    switch (at->op) {
    case FR_OP_ADD: facts->stride = x->stride + y->stride; break;
    case FR_OP_SUB: facts->stride = x->stride - y->stride; break;
    case FR_OP_CAST: facts->stride = 1; return p->ir->code[at->in[0]].op == FR_OP_LOCAL_ID;
    case FR_OP_MUL: {
        if (x->spread == y->spread) return false;
        const fr_instruction *factor = &p->ir->code[at->in[x->spread == FR_STEPS_IN_LANES]];
        int64_t by = at->type == FR_INT32 ? (int32_t)factor->bits : (int64_t)factor->bits;
        facts->has_known_stride &=
            factor->op == FR_OP_CONSTANT && by > -MAX_KNOWN_STRIDE && by < MAX_KNOWN_STRIDE;
        facts->stride = facts->has_known_stride ? (x->stride + y->stride) * by : 0;
        break;
    }
    default: return false;
    }
    facts->has_known_stride &= llabs(facts->stride) < MAX_KNOWN_STRIDE;
    if (!facts->has_known_stride) facts->stride = 0;
    return true;
}

static fr_spread spread_of(fr_host_plan *p, fr_value v)
{
    const fr_instruction *at = &p->ir->code[v];
    fr_lane_facts *facts = &p->values[v];
    fr_spread worst = FR_SAME_IN_LANES;
    for (size_t i = 0; i < FR_COUNT(at->in); i++)
        if (p->values[at->in[i]].spread > worst) worst = p->values[at->in[i]].spread;
    facts->has_known_stride = true;
    facts->stride = at->op == FR_OP_LOCAL_ID;
    if (p->ir->group_size == 1 || at->op == FR_OP_TEAM_REDUCE) return FR_SAME_IN_LANES;
    if (at->op == FR_OP_LOCAL_ID) return FR_STEPS_IN_LANES;
    if (at->op == FR_OP_TEAM_SCAN || (at->op == FR_OP_VARIABLE && fr__varies(p, v)))
        return FR_ANY_IN_LANES;
    return worst == FR_STEPS_IN_LANES && !keeps_stepping(p, v) ? FR_ANY_IN_LANES : worst;
}

/* A variable is uniform until a SET shows otherwise, and then what read it is judged again. */
static void find_spreads(fr_host_plan *p)
{
    p->values[0].has_known_stride = true;
    for (bool is_settled = false; !is_settled;) {
        is_settled = true;
        for (fr_value v = 1; v < p->ir->count; v++) {
            const fr_instruction *at = &p->ir->code[v];
            p->values[v].spread = spread_of(p, v);
            if (at->op != FR_OP_SET || !fr__varies(p, v) || fr__varies(p, at->in[0])) continue;
            p->values[at->in[0]].spread = FR_ANY_IN_LANES;
            is_settled = false;
        }
    }
}

/* A vector of the widest type fills one register, since compilers split longer ones badly. */
static void choose_width(fr_host_plan *p)
{
    int register_bytes = p->isa == FR_ISA_AVX512 ? 64 : p->isa == FR_ISA_AVX2 ? 32 : 16;
    p->mask_size = p->ir->group_size == 1 ? 8 : 4;
    for (fr_value v = 1; v < p->ir->count; v++) {
        const fr_instruction *at = &p->ir->code[v];
        bool is_vector = fr__varies(p, v) || at->op == FR_OP_TEAM_REDUCE;
        if (is_vector && fr__dtypes[at->type].size == 8) p->mask_size = 8;
    }
    p->width = register_bytes / p->mask_size;
    if (p->ir->group_size > 1) p->width = (int)fr__lesser(p->width, p->ir->group_size);
}

static bool is_cheap(const fr_host_plan *p, fr_value v)
{
    const fr_instruction *at = &p->ir->code[v];
    const fr_lane_facts *x = &p->values[at->in[0]], *y = &p->values[at->in[1]];
    if (p->values[v].spread != FR_ANY_IN_LANES) return true;
    bool is_logic = at->op == FR_OP_AND || at->op == FR_OP_OR || at->op == FR_OP_NOT;
    return at->type == FR_BOOL && (is_logic || fr__is_comparison(at->op)) && x->is_cheap &&
           y->is_cheap;
}

static bool is_called(const fr_host_plan *p, fr_value v)
{
    fr_op op = p->ir->code[v].op;
    if (!fr__is_arithmetic(op) && op != FR_OP_CAST && op != FR_OP_FROM_HALF && op != FR_OP_TO_HALF)
        return op == FR_OP_TEAM_SCAN;
    return !fr__has_vector_spelling(p, v) && (fr__varies(p, v) || !fr__has_scalar_spelling(p, v));
}

static bool is_break(const fr_host_plan *p, fr_value v)
{
    const fr_instruction *at = &p->ir->code[v];
    if (at->op == FR_OP_LOOP || at->op == FR_OP_END || at->op == FR_OP_TEAM_REDUCE) return true;
    if (!fr__is_access(at->op)) return p->values[v].is_called && fr__varies(p, v);
    /* A scalar access may not overtake the lanes' accesses to the same memory. */
    if (fr__is_read_only(&p->scalars.uses, &p->ir->code[at->in[0]])) return false;
    if (at->op == FR_OP_LOAD) return !fr__varies(p, v);
    return !fr__varies(p, at->in[1]) && !fr__varies(p, at->in[3]) &&
           (!fr__varies(p, at->in[2]) || p->values[at->in[2]].is_bounds);
}

static void note_use(fr_host_plan *p, fr_value user, fr_value used)
{
    fr_lane_facts *facts = &p->values[used];
    bool reads_slots = p->values[user].is_break &&
                       (p->values[user].is_called || p->ir->code[user].op == FR_OP_TEAM_REDUCE);
    facts->is_kept |=
        reads_slots || (!facts->is_cheap && facts->segment != p->values[user].segment);
    fr_value expiry = user;
    for (fr_value loop = p->values[user].loop; loop > used; loop = p->values[loop].loop)
        expiry = p->values[loop].end;
    if (expiry > facts->expiry) facts->expiry = expiry;
}

static void find_segments(fr_host_plan *p)
{
    for (fr_value v = 1; v < p->ir->count; v++) {
        const fr_instruction *at = &p->ir->code[v];
        fr_lane_facts *facts = &p->values[v];
        facts->is_called = is_called(p, v);
        facts->is_break = is_break(p, v);
        facts->segment = v == 1 || facts->is_break || facts[-1].is_break ? v : facts[-1].segment;
        facts->home = facts->expiry = v;
        facts->is_kept = fr__varies(p, v) && (facts->is_called || at->op == FR_OP_VARIABLE);
        for (size_t i = 0; i < FR_COUNT(at->in); i++)
            if (at->in[i]) note_use(p, v, at->in[i]);
    }
}

/* A GET needs no copy if its variable is not set while it lasts. */
static void share_variables_slots(fr_host_plan *p)
{
    for (fr_value v = 1; v < p->ir->count; v++) {
        fr_lane_facts *get = &p->values[v];
        if (p->ir->code[v].op != FR_OP_GET || !fr__varies(p, v) || !get->is_kept) continue;
        fr_value variable = p->ir->code[v].in[0], next = v;
        while (next <= get->expiry &&
               (p->ir->code[next].op != FR_OP_SET || p->ir->code[next].in[0] != variable))
            next++;
        if (next <= get->expiry) continue;
        get->home = variable;
        if (p->values[variable].expiry < get->expiry) p->values[variable].expiry = get->expiry;
    }
}

/* A slot is free from the segment after its value's last. Slot 0 is for passing needs. */
static fr_error *assign_slots(fr_host_plan *p)
{
    fr_value *busy_until = fr__alloc_zeroed(p->ir->count + 1, sizeof *busy_until);
    if (!busy_until) return fr__no_memory();
    p->slot_count = 1;
    for (fr_value v = 1; v < p->ir->count; v++) {
        fr_lane_facts *facts = &p->values[v];
        if (!facts->is_kept || facts->home != v) continue;
        facts->slot = 1;
        while (busy_until[facts->slot] >= facts->segment)
            facts->slot++;
        busy_until[facts->slot] = facts->expiry;
        if (facts->slot == p->slot_count) p->slot_count++;
    }
    fr__free(busy_until);
    /* Slot 0 has room for a call on scalars. The extra line staggers slots over the cache's sets.
     */
    int64_t bytes = (int64_t)p->ir->group_size * p->mask_size;
    p->slot_bytes = (uint32_t)fr__greater(bytes, (int64_t)4 * FR_CALL_LANES * 8) + 64;
    return NULL;
}

fr_error *fr__plan_lanes(fr_host_plan *p)
{
    FR_TRY(check_supported(p->ir));
    find_loops(p);
    find_spreads(p);
    p->values[0].is_cheap = true;
    for (fr_value v = 1; v < p->ir->count; v++) {
        if (p->ir->code[v].op == FR_OP_LOOP && fr__varies(p, v))
            return refuse("a loop whose length comes from the lanes");
        p->values[v].is_cheap = is_cheap(p, v);
    }
    choose_width(p);
    fr__find_bounds(p);
    find_segments(p);
    share_variables_slots(p);
    return assign_slots(p);
}
