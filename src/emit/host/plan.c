/* How values differ between lanes, where segments end, and what is kept between them. */
#include "emit/host/plan.h"

#include "base/memory.h"

#include <stdlib.h>

/* Longer kernels would keep a compiler busy for seconds. */
enum { MAX_INSTRUCTIONS = 6000, MAX_KNOWN_STRIDE = 1 << 16 };

/* Lanes with a long stride are transposed in squares, and a tile has no more rows than this. */
enum { WIDEST_SQUARE = 8 };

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

static bool is_scalar_store(const fr_host_plan *p, const fr_instruction *at)
{
    return (at->op == FR_OP_STORE || at->op == FR_OP_ATOMIC) && !fr__varies(p, at->in[1]) &&
           !fr__varies(p, at->in[3]) &&
           (!fr__varies(p, at->in[2]) || p->values[at->in[2]].is_bounds);
}

/* A vector of the widest type fills one register, since compilers split longer ones badly. Indices
 * seldom have to be vectors, so they count only where they are used as data. */
static void choose_width(fr_host_plan *p)
{
    int register_bytes = p->isa == FR_ISA_AVX512 ? 64 : p->isa == FR_ISA_AVX2 ? 32 : 16;
    int64_t widest = p->ir->group_size == 1 ? 8 : 1, most = FR_MAX_WIDTH;
    for (fr_value v = 1; v < p->ir->count; v++) {
        const fr_instruction *at = &p->ir->code[v];
        if (p->values[v].is_bounds || is_scalar_store(p, at) ||
            (p->values[v].spread != FR_ANY_IN_LANES && at->op != FR_OP_TEAM_REDUCE))
            continue;
        const fr_lane_facts *index = &p->values[at->in[1]];
        if (fr__is_access(at->op) && index->spread == FR_STEPS_IN_LANES && !index->has_known_stride)
            most = WIDEST_SQUARE;
        widest = fr__greater(widest, fr__dtypes[at->type].size);
        widest = fr__greater(widest, fr__dtypes[p->ir->code[at->in[0]].type].size);
    }
    p->mask_size = (int)widest;
    p->width = (int)fr__lesser(register_bytes / widest, most);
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
    return at->op == FR_OP_LOAD ? !fr__varies(p, v) : is_scalar_store(p, at);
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

/* The extra line staggers slots over the cache's sets. */
uint32_t fr__reserve_scratch(fr_host_plan *p, int64_t bytes)
{
    uint32_t place = p->scratch_bytes;
    p->scratch_bytes += (uint32_t)(fr__ceil_div(bytes, 64) + 1) * 64;
    return place;
}

/* A slot is free from the segment after its value's last. The scratch memory starts with room for
 * folding a team, or for the four blocks of a call on scalars. */
static fr_error *assign_slots(fr_host_plan *p)
{
    fr_value *holders = fr__alloc_zeroed(p->ir->count, sizeof *holders);
    if (!holders) return fr__no_memory();
    int64_t slot_bytes = fr__greater(p->ir->group_size, FR_CALL_LANES) * p->mask_size;
    fr__reserve_scratch(p, fr__greater(slot_bytes / 2, (int64_t)4 * FR_BLOCK_BYTES));
    for (fr_value v = 1; v < p->ir->count; v++) {
        const fr_instruction *at = &p->ir->code[v];
        fr_lane_facts *facts = &p->values[v];
        if (at->op == FR_OP_LOCAL_BUFFER)
            facts->place = fr__reserve_scratch(p, (int64_t)at->bits * fr__dtypes[at->type].size);
        if (!facts->is_kept || facts->home != v) continue;
        fr_value *holder = holders;
        while (p->values[*holder].expiry >= facts->segment && *holder)
            holder++;
        facts->place = *holder ? p->values[*holder].place : fr__reserve_scratch(p, slot_bytes);
        *holder = v;
    }
    fr__free(holders);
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
    fr__find_bounds(p);
    choose_width(p);
    find_segments(p);
    share_variables_slots(p);
    FR_TRY(assign_slots(p));
    fr__find_bundles(p);
    fr__plan_traffic(p);
    return NULL;
}
