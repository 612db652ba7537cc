/* From IR to steps: what is uniform, what every group shares, and when each value is last used. */
#include "backend/cpu/program.h"
#include "base/memory.h"

/* What a step costs besides its lanes, and what a lane's access does, in additions on one lane. */
enum { STEP_COST = 32, ACCESS_COST = 3, MOST_COST = 1 << 30 };

#define NEVER UINT32_MAX

typedef struct {
    bool is_uniform;   /* Always, so it never holds a register. */
    bool is_invariant; /* The same for every group. */
    bool is_written;   /* Of a buffer. */
    fr_value loop;     /* The innermost around it, or 0. */
    fr_value end;      /* Of a LOOP. */
    fr_value expiry;   /* The instruction after which nothing needs it, or NEVER. */
    fr_value guard; /* As in fr_cpu_step; 0 if some use has none, NEVER before the first is seen. */
    fr_value first_expiring, next_expiring; /* A list of the values with one expiry. */
    fr_cpu_step *step;
} value_facts;

typedef struct {
    const fr_ir *ir;
    value_facts *values;
    fr_program *program;
    fr_cpu_step *next;
    uint32_t live; /* Values that may hold a register now. */
} decoder;

static fr_error *refuse_unsupported(const fr_ir *ir)
{
    if (ir->group_size > FR_CPU_MAX_GROUP_SIZE)
        return fr__error(FR_ERROR_UNSUPPORTED, "load: a group of %u is past the CPU's limit of %d",
                         ir->group_size, FR_CPU_MAX_GROUP_SIZE);
    for (fr_value v = 1; v < ir->count; v++) {
        const fr_instruction *at = &ir->code[v];
        if (at->lanes > 1 || at->op == FR_OP_EXTRACT || at->op == FR_OP_SHUFFLE ||
            at->op == FR_OP_BARRIER || at->op == FR_OP_AWAIT || at->op == FR_OP_MATCH ||
            at->op == FR_OP_POPCOUNT || at->op == FR_OP_TO_BFLOAT || at->op == FR_OP_HALF_FMA ||
            at->op == FR_OP_BFLOAT_FMA)
            return fr__error(FR_ERROR_UNSUPPORTED,
                             "load: the CPU's interpreter cannot run instruction %u, a %s%s", v,
                             at->lanes > 1 ? "vector " : "", fr__ops[at->op].name);
    }
    return NULL;
}

static void find_structure(decoder *d)
{
    fr_value loop = 0;
    for (fr_value v = 1; v < d->ir->count; v++) {
        const fr_instruction *at = &d->ir->code[v];
        d->values[v].loop = loop;
        if (at->op == FR_OP_STORE || at->op == FR_OP_ATOMIC) d->values[at->in[0]].is_written = true;
        if (at->op == FR_OP_ATOMIC && at->combine == FR_OP_ADD) d->program->is_serial = true;
        if (at->op == FR_OP_LOOP) loop = v;
        if (at->op == FR_OP_END) {
            d->values[loop].end = v;
            loop = d->values[loop].loop;
        }
    }
}

static void classify(decoder *d, fr_value v)
{
    const fr_instruction *at = &d->ir->code[v];
    bool is_uniform = true, is_invariant = !d->values[v].loop;
    for (size_t i = 0; i < FR_COUNT(at->in) && at->in[i]; i++) {
        is_uniform &= d->values[at->in[i]].is_uniform;
        is_invariant &= d->values[at->in[i]].is_invariant;
    }
    switch (at->op) {
    case FR_OP_GROUP_ID: is_invariant = false; break;
    case FR_OP_LOCAL_ID:
    case FR_OP_TEAM_SCAN: is_uniform = false; break;
    case FR_OP_TEAM_REDUCE: is_uniform = at->team_size == d->ir->group_size; break;
    case FR_OP_LOAD: is_invariant &= !d->values[at->in[0]].is_written; break;
    case FR_OP_VARIABLE: is_uniform = is_invariant = false; break;
    case FR_OP_LOOP:
    case FR_OP_END:
    case FR_OP_SET:
    case FR_OP_STORE:
    case FR_OP_ATOMIC:
        is_uniform = true;
        is_invariant = false;
        break;
    default: break;
    }
    d->values[v].is_uniform = is_uniform;
    d->values[v].is_invariant = is_invariant;
}

/* A value used in a loop that it was made outside lasts until that loop ends. The groups are such a
 * loop, without an end. */
static void note_use(decoder *d, fr_value user, fr_value used)
{
    value_facts *value = &d->values[used];
    if (value->is_uniform) return;
    fr_value expiry = user;
    for (fr_value loop = d->values[user].loop; loop > used; loop = d->values[loop].loop)
        expiry = d->values[loop].end;
    if (value->is_invariant && !d->values[user].is_invariant) expiry = NEVER;
    if (expiry > value->expiry) value->expiry = expiry;
}

/* The predicate outside which `at` ignores its operand number `i`, or 0. */
static fr_value guard_of_operand(const fr_instruction *at, size_t i, fr_value result_guard)
{
    if (fr__is_access(at->op)) return i == 2 ? 0 : at->in[2];
    if (at->op == FR_OP_SELECT && i == 1) return at->in[0];
    bool is_lanewise = fr__is_arithmetic(at->op) || at->op == FR_OP_CAST ||
                       at->op == FR_OP_BITCAST || at->op == FR_OP_FROM_HALF ||
                       at->op == FR_OP_TO_HALF;
    return is_lanewise ? result_guard : 0;
}

/* A row that fills only part of a group then costs only that part. */
static void find_guards(decoder *d)
{
    for (fr_value v = d->ir->count - 1; v > 0; v--) {
        const fr_instruction *at = &d->ir->code[v];
        value_facts *value = &d->values[v];
        bool is_known_in_time =
            value->guard < v && (d->values[value->guard].is_invariant || !value->is_invariant);
        if (!is_known_in_time) value->guard = 0;
        for (size_t i = 0; i < FR_COUNT(at->in); i++) {
            fr_value guard = guard_of_operand(at, i, value->guard),
                     *so_far = &d->values[at->in[i]].guard;
            *so_far = *so_far == NEVER || *so_far == guard ? guard : 0;
        }
    }
}

static void analyse(decoder *d)
{
    find_structure(d);
    for (fr_value v = 1; v < d->ir->count; v++) {
        const fr_instruction *at = &d->ir->code[v];
        classify(d, v);
        d->values[v].expiry = v;
        d->values[v].guard = NEVER;
        for (size_t i = 0; i < FR_COUNT(at->in); i++)
            if (at->in[i]) note_use(d, v, at->in[i]);
    }
    find_guards(d);
    for (fr_value v = 1; v < d->ir->count; v++) {
        value_facts *value = &d->values[v];
        if (value->is_uniform || value->expiry == NEVER) continue;
        value->next_expiring = d->values[value->expiry].first_expiring;
        d->values[value->expiry].first_expiring = v;
    }
}

static fr_dtype unsigned_like(fr_dtype type)
{
    static const fr_dtype by_size[] = {
        [1] = FR_UINT8, [2] = FR_UINT16, [4] = FR_UINT32, [8] = FR_UINT64};
    return by_size[fr__lane_size(type)];
}

/* Only a cast has several rows for one type of operand. */
static bool bind_row(const fr_loops *loops, fr_cpu_step *step, fr_op op, fr_dtype from, fr_dtype to)
{
    for (size_t i = 0; i < loops->row_count; i++) {
        const fr_loop_row *row = &loops->rows[i];
        if (row->op != op || row->from != from || (op == FR_OP_CAST && row->to != to)) continue;
        step->loops = &row->forms;
        step->scalar = fr__scalar_actions[i];
        return true;
    }
    return false;
}

/* elements.h has a row for every verified instruction, under one of these two spellings. */
static void bind_loops(const fr_loops *loops, fr_cpu_step *step)
{
    fr_op op = step->op == FR_OP_BITCAST ? FR_OP_CAST : step->op;
    fr_dtype from = step->operand_type;
    if (!bind_row(loops, step, op, from, step->type))
        bind_row(loops, step, op, op == FR_OP_CAST ? from : unsigned_like(from),
                 unsigned_like(step->type));
}

static fr_action *arithmetic_action(const fr_cpu_step *step, bool is_uniform)
{
    fr_op op = step->op;
    if (op == FR_OP_BITCAST) return fr__step_bitcast;
    if (is_uniform) return step->scalar;
    if (op == FR_OP_SELECT) return fr__step_select;
    if (step->type == FR_BOOL && (op == FR_OP_NOT || op == FR_OP_AND || op == FR_OP_OR))
        return fr__step_logic;
    if (fr__ops[op].arity == 1 && fr__ops[op].cost > 1) return fr__step_function;
    if (!fr__is_index_type(step->operand_type))
        return step->loops->scalar_x ? fr__step_cheap : fr__step_lanes;
    if (op == FR_OP_ADD && step->type == FR_INT32) return fr__step_add_indices;
    if (op == FR_OP_LT || op == FR_OP_LE || op == FR_OP_EQ) return fr__step_compare;
    return fr__is_index_type(step->type) ? fr__step_index : fr__step_lanes;
}

void fr__bind_arithmetic(const fr_loops *loops, fr_cpu_step *step, bool is_uniform)
{
    bind_loops(loops, step);
    step->run = arithmetic_action(step, is_uniform);
}

static void decode_access(const decoder *d, const fr_instruction *at, fr_cpu_step *step)
{
    step->operand_type = d->ir->code[at->in[1]].type;
    step->op = at->combine;
    step->may_alias = !d->values[at->in[0]].is_written;
    if (at->op == FR_OP_LOAD)
        step->run = fr__step_load;
    else
        step->run = at->op == FR_OP_ATOMIC && at->combine ? fr__step_atomic : fr__step_store;
}

static void decode_step(const decoder *d, fr_value v, fr_cpu_step *step)
{
    const fr_instruction *at = &d->ir->code[v];
    *step = (fr_cpu_step){.out = v, .op = at->op, .type = at->type, .bits = at->bits};
    memcpy(step->in, at->in, sizeof step->in);
    step->guard = d->values[v].guard;
    step->operand_type = d->ir->code[at->in[at->op == FR_OP_SELECT]].type;
    switch (at->op) {
    case FR_OP_CONSTANT:
        if (at->type == FR_BOOL && at->bits) step->bits = FR_TRUE;
        step->run = fr__step_constant;
        break;
    case FR_OP_BUFFER:
        step->type = FR_UINT64;
        step->run = fr__step_argument;
        break;
    case FR_OP_LOCAL_BUFFER:
        step->bits = d->program->local_bytes;
        d->program->local_bytes +=
            fr__ceil_div((int64_t)at->bits * fr__dtypes[at->type].size, FR_CACHE_LINE) *
            FR_CACHE_LINE;
        step->run = fr__step_local_buffer;
        break;
    case FR_OP_PARAMETER: step->run = fr__step_argument; break;
    case FR_OP_GROUP_ID: step->run = fr__step_group_id; break;
    case FR_OP_LOCAL_ID: step->run = fr__step_local_id; break;
    case FR_OP_VARIABLE:
    case FR_OP_GET: step->run = fr__step_copy; break;
    case FR_OP_SET: step->run = fr__step_set; break;
    case FR_OP_LOOP: step->run = fr__step_loop; break;
    case FR_OP_END: {
        fr_cpu_step *loop = d->values[at->in[0]].step;
        step->distance = loop->distance = (uint32_t)(step - loop);
        step->run = fr__step_end;
        break;
    }
    case FR_OP_LOAD:
    case FR_OP_STORE:
    case FR_OP_ATOMIC: decode_access(d, at, step); break;
    case FR_OP_TEAM_REDUCE:
    case FR_OP_TEAM_SCAN:
        step->op = at->combine;
        bind_loops(d->program->loops, step);
        step->run = at->op == FR_OP_TEAM_SCAN ? fr__step_scan : fr__step_reduce;
        break;
    default: fr__bind_arithmetic(d->program->loops, step, d->values[v].is_uniform);
    }
}

static void add_cost(decoder *d, fr_value v, const fr_cpu_step *step)
{
    fr_op op = d->ir->code[v].op;
    int64_t per_lane = d->values[v].is_uniform ? 0 : fr__ops[op].cost;
    if (step->run == fr__step_copy || step->run == fr__step_compare ||
        step->run == fr__step_logic || step->run == fr__step_index ||
        step->run == fr__step_add_indices)
        per_lane = 0;
    if (op == FR_OP_STORE || op == FR_OP_TEAM_REDUCE || (op == FR_OP_LOAD && per_lane))
        per_lane = ACCESS_COST;
    fr_value loop = d->values[v].loop;
    uint32_t *total = loop ? &d->values[loop].step->turn_cost : &d->program->group_cost;
    *total = (uint32_t)fr__lesser(*total + STEP_COST + per_lane * d->ir->group_size, MOST_COST);
}

/* Operands go with the step that last used them; anything else needs a step of its own. */
static void release_after(decoder *d, fr_cpu_step *step, fr_value expired)
{
    d->live--;
    for (size_t i = 0; i < FR_COUNT(step->in); i++) {
        if (step->in[i] != expired) continue;
        step->last_uses |= 1u << i;
        return;
    }
    *d->next++ = (fr_cpu_step){.run = fr__step_nothing, .in = {expired}, .last_uses = 1};
}

static void add_steps(decoder *d, bool invariant)
{
    for (fr_value v = 1; v < d->ir->count; v++) {
        value_facts *value = &d->values[v];
        if (value->is_invariant != invariant) continue;
        value->step = d->next++;
        decode_step(d, v, value->step);
        if (!invariant) add_cost(d, v, value->step);
        d->live += !value->is_uniform;
        if (FR_SPARE_REGISTERS + d->live > d->program->register_count)
            d->program->register_count = FR_SPARE_REGISTERS + d->live;
        for (fr_value e = value->first_expiring; e; e = d->values[e].next_expiring)
            release_after(d, value->step, e);
    }
}

/* An upper bound: each instruction, and a release for each value that outlasts a loop or is never
 * used. */
static size_t count_steps(const decoder *d)
{
    size_t count = d->ir->count;
    for (fr_value v = 1; v < d->ir->count; v++) {
        const value_facts *value = &d->values[v];
        if (value->is_uniform || value->expiry == NEVER) continue;
        count += value->expiry == v || d->ir->code[value->expiry].op == FR_OP_END;
    }
    return count;
}

fr_error *fr__program_decode(const fr_ir *ir, const fr_loops *loops, fr_program **program)
{
    *program = NULL;
    FR_TRY(refuse_unsupported(ir));
    fr_program header = {
        .loops = loops,
        .lane_count = ir->group_size,
        .cell_count = ir->count,
        .register_count = FR_SPARE_REGISTERS,
    };
    decoder d = {.ir = ir, .program = &header};
    d.values = fr__alloc_zeroed(ir->count, sizeof *d.values);
    if (!d.values) return fr__no_memory();
    analyse(&d);
    d.program = fr__alloc(sizeof header + count_steps(&d) * sizeof(fr_cpu_step));
    if (d.program) {
        *d.program = header;
        d.next = d.program->steps;
        add_steps(&d, true);
        d.program->body = d.next;
        add_steps(&d, false);
        d.program->end = d.next;
    }
    fr__free(d.values);
    *program = d.program;
    return d.program ? NULL : fr__no_memory();
}
