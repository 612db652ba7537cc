/* From custom IR to steps: which cell each value has, and where branches go. */
#include "backend/cpu/custom/calls.h"
#include "backend/cpu/custom/state.h"
#include "base/memory.h"

enum {
    MOST_PARTS = 4,
    MOST_COST = 1 << 20,
};

/* No sum of such sizes overflows. */
#define MOST_BYTES ((uint64_t)UINT32_MAX / 2)

typedef struct {
    /* One for each part of a vector. A variable's second counts the lanes that have it. */
    uint32_t cells[MOST_PARTS];
    uint32_t loop_depth;                    /* How many REPEATs are around it. */
    fr_value expiry;                        /* The instruction after which nothing needs it. */
    fr_value first_expiring, next_expiring; /* A list of the values with one expiry. */

    /* Of a region; value 0 is the top level. */
    fr_value parent, end;
    uint32_t depth;
    uint32_t start; /* Its first step. */
    uint32_t
        last_skip; /* The latest step that skips to its end. Each `skip` names the one before. */
    uint32_t cost;
} value_facts;

typedef struct {
    const fr_ir *ir;
    value_facts *values;
    fr_decoded *decoded;
    uint32_t step_count;
    fr_value region;
    uint32_t *free_cells, free_count;
} decoder;

static bool is_invariant(fr_op op)
{
    return op == FR_OP_CONSTANT || op == FR_OP_PARAMETER || fr__is_buffer(op);
}

/* A SET has a cell to work in. */
static uint32_t cells_of(const fr_instruction *at)
{
    if (fr__opens_region(at->op) || at->op == FR_OP_END || at->op == FR_OP_LEAVE ||
        at->op == FR_OP_WRITE || at->op == FR_OP_BARRIER || at->op == FR_OP_FENCE)
        return 0;
    return at->op == FR_OP_VARIABLE ? 2 : at->lanes;
}

/* A value used in a loop that it was made outside lasts until that loop ends. `loops` has room for
 * a stack of them. */
static void find_lifetimes(decoder *d, fr_value *loops)
{
    const fr_instruction *code = d->ir->code;
    for (fr_value v = 1; v < d->ir->count; v++)
        if (code[v].op == FR_OP_END) d->values[code[v].in[0]].end = v;
    uint32_t loop_depth = 0;
    for (fr_value v = 1; v < d->ir->count; v++) {
        d->values[v].loop_depth = loop_depth;
        d->values[v].expiry = v;
        for (size_t i = 0; i < FR_COUNT(code[v].in); i++) {
            value_facts *used = &d->values[code[v].in[i]];
            fr_value expiry =
                used->loop_depth < loop_depth ? d->values[loops[used->loop_depth]].end : v;
            if (expiry > used->expiry) used->expiry = expiry;
        }
        if (code[v].op == FR_OP_REPEAT) loops[loop_depth++] = v;
        if (code[v].op == FR_OP_END && code[code[v].in[0]].op == FR_OP_REPEAT) loop_depth--;
    }
    for (fr_value v = 1; v < d->ir->count; v++) {
        if (is_invariant(code[v].op)) continue;
        value_facts *last = &d->values[d->values[v].expiry];
        d->values[v].next_expiring = last->first_expiring;
        last->first_expiring = v;
    }
}

static uint32_t cell(const decoder *d, fr_value value)
{
    return d->values[value].cells[0];
}

static fr_cpu_step *add(decoder *d, fr_cpu_step step)
{
    d->decoded->steps[d->step_count] = step;
    return &d->decoded->steps[d->step_count++];
}

static size_t aligned(uint64_t bytes)
{
    return (size_t)(bytes + FR_MAX_ACCESS_BYTES - 1) / FR_MAX_ACCESS_BYTES * FR_MAX_ACCESS_BYTES;
}

/* Places the buffers of one kind from `start`, and returns their size. */
static size_t add_buffers(decoder *d, fr_op op, size_t start)
{
    size_t bytes = 0;
    for (fr_value v = 1; v < d->ir->count; v++) {
        if (d->ir->code[v].op != op) continue;
        add(d, (fr_cpu_step){fr__step_local_buffer, .out = cell(d, v), .bits = start + bytes});
        bytes += aligned(d->ir->code[v].bits < MOST_BYTES ? d->ir->code[v].bits : MOST_BYTES);
    }
    return bytes;
}

static void add_invariants(decoder *d, const char *data)
{
    fr_decoded *decoded = d->decoded;
    for (fr_value v = 1; v < d->ir->count; v++) {
        const fr_instruction *at = &d->ir->code[v];
        if (!is_invariant(at->op)) continue;
        d->values[v].cells[0] = decoded->cell_count++;
        fr_cpu_step step = {fr__step_constant, .out = cell(d, v), .type = at->type,
                            .bits = at->bits};
        if (at->op == FR_OP_BUFFER || at->op == FR_OP_PARAMETER) step.run = fr__step_argument;
        if (at->op == FR_OP_BUFFER) step.type = FR_UINT64;
        if (at->op == FR_OP_TABLE) step.bits = (uintptr_t)(data + at->table_start);
        if (at->type == FR_BOOL && at->bits) step.bits = FR_TRUE;
        if (at->op != FR_OP_LOCAL_BUFFER && at->op != FR_OP_PRIVATE_BUFFER) add(d, step);
    }
    decoded->local_bytes = add_buffers(d, FR_OP_LOCAL_BUFFER, 0);
    decoded->private_bytes = add_buffers(d, FR_OP_PRIVATE_BUFFER, decoded->local_bytes);
    /* An odd number of units keeps the items' copies of an element in different sets of the cache.
     */
    if (decoded->private_bytes) decoded->private_bytes |= FR_MAX_ACCESS_BYTES;
}

/* Adds a step that may skip to the end of the current region. */
static void add_branch(decoder *d, fr_action *run, fr_value condition, fr_value waits_at)
{
    value_facts *region = &d->values[d->region];
    add(d, (fr_cpu_step){run, .in = {cell(d, condition)}, .skip = region->last_skip,
                         .depth = d->values[waits_at].depth});
    region->last_skip = d->step_count;
}

static void resolve_skips(decoder *d)
{
    for (uint32_t after = d->values[d->region].last_skip; after;) {
        fr_cpu_step *step = &d->decoded->steps[after - 1];
        uint32_t skip = d->step_count - (after - 1);
        after = step->skip;
        step->skip = skip;
    }
}

static void add_cost(decoder *d, uint32_t cost)
{
    uint32_t *total = &d->values[d->region].cost;
    *total = (uint32_t)fr__lesser(*total + cost, MOST_COST);
}

static void open_region(decoder *d, fr_value v)
{
    value_facts *region = &d->values[v];
    region->parent = d->region;
    region->depth = d->values[d->region].depth + 1;
    region->start = d->step_count;
    if (region->depth > d->decoded->depth) d->decoded->depth = region->depth;
    d->region = v;
    if (d->ir->code[v].op == FR_OP_IF) add_branch(d, fr__custom_step_if, d->ir->code[v].in[0], v);
}

static void end_region(decoder *d, fr_value v)
{
    const value_facts *region = &d->values[v];
    resolve_skips(d);
    if (d->ir->code[v].op == FR_OP_REPEAT)
        add(d, (fr_cpu_step){fr__custom_step_again, .distance = d->step_count - region->start,
                             .turn_cost = region->cost});
    d->region = region->parent;
    add_cost(d, region->cost);
    add_branch(d, fr__custom_step_join, 0, v);
}

static void add_access(decoder *d, fr_value v)
{
    const fr_instruction *at = &d->ir->code[v];
    fr_op kind = d->ir->code[at->in[0]].op;
    const uint32_t *given = d->values[at->in[3]].cells;
    for (uint32_t part = 0; part < at->lanes; part++) {
        fr_cpu_step *step =
            add(d, (fr_cpu_step){
                       .run = at->op == FR_OP_READ ? fr__custom_step_read : fr__custom_step_write,
                       .out = d->values[v].cells[part],
                       .in = {cell(d, at->in[0]), cell(d, at->in[1]), given[part]},
                       .guard = cell(d, at->in[2]),
                       .op = at->combine,
                       .type = at->type,
                       .part_offset = part * fr__dtypes[at->type].size,
                       .item_stride =
                           kind == FR_OP_PRIVATE_BUFFER ? (uint32_t)d->decoded->private_bytes : 0,
                   });
        if (at->op != FR_OP_MODIFY) continue;
        step->run =
            kind == FR_OP_BUFFER ? fr__custom_step_modify_global : fr__custom_step_modify_local;
        if (at->combine != FR_OP_EQ) continue;
        step->in[2] = given[1];
        step->in[3] = given[0];
    }
}

static void add_copy(decoder *d, uint32_t to, uint32_t from)
{
    add(d, (fr_cpu_step){fr__step_copy, .out = to, .in = {from}});
}

static void add_set(decoder *d, fr_value v)
{
    const fr_instruction *at = &d->ir->code[v];
    const uint32_t *variable = d->values[at->in[0]].cells;
    fr_dtype type = d->ir->code[at->in[0]].type;
    fr_cpu_step *step =
        add(d, (fr_cpu_step){
                   .out = cell(d, v),
                   .in = {FR_CELL_ACTIVE, cell(d, at->in[1]), variable[0], variable[1]},
                   .op = FR_OP_SELECT,
                   .type = type,
                   .operand_type = type,
               });
    fr__bind_arithmetic(d->decoded->loops, step, false);
    step->run = fr__custom_step_set;
}

static void add_arithmetic(decoder *d, fr_value v)
{
    fr_cpu_step *step = add(d, fr__custom_arithmetic(d->decoded->loops, d->ir, v));
    step->out = cell(d, v);
    step->guard = FR_CELL_SPAN;
    for (size_t i = 0; i < FR_COUNT(step->in); i++)
        step->in[i] = cell(d, d->ir->code[v].in[i]);
}

static void add_steps(decoder *d, fr_value v)
{
    const fr_instruction *at = &d->ir->code[v];
    const uint32_t *own = d->values[v].cells;
    switch (at->op) {
    case FR_OP_IF:
    case FR_OP_BLOCK:
    case FR_OP_REPEAT: open_region(d, v); break;
    case FR_OP_END: end_region(d, at->in[0]); break;
    case FR_OP_LEAVE: add_branch(d, fr__custom_step_leave, 0, at->in[0]); break;
    case FR_OP_READ:
    case FR_OP_WRITE:
    case FR_OP_MODIFY: add_access(d, v); break;
    case FR_OP_BARRIER: add(d, (fr_cpu_step){fr__custom_step_barrier, .bits = at->site}); break;
    case FR_OP_FENCE: add(d, (fr_cpu_step){.run = fr__custom_step_fence}); break;
    case FR_OP_GROUP_ID: add(d, (fr_cpu_step){fr__custom_step_group_id, .out = own[0]}); break;
    case FR_OP_LOCAL_ID:
        add(d, (fr_cpu_step){fr__custom_step_local_id, .out = own[0], .bits = at->bits});
        break;
    case FR_OP_VARIABLE:
        add_copy(d, own[0], cell(d, at->in[0]));
        add(d, (fr_cpu_step){fr__custom_step_count, .out = own[1]});
        break;
    case FR_OP_SET: add_set(d, v); break;
    case FR_OP_GET:
    case FR_OP_PACK:
        for (uint32_t part = 0; part < at->lanes; part++)
            add_copy(d, own[part], cell(d, at->in[part]));
        break;
    case FR_OP_EXTRACT: add_copy(d, own[0], d->values[at->in[0]].cells[at->bits]); break;
    default: add_arithmetic(d, v);
    }
}

/* A result never has an operand's cell. */
static void add_body(decoder *d)
{
    for (fr_value v = 1; v < d->ir->count; v++) {
        const fr_instruction *at = &d->ir->code[v];
        if (is_invariant(at->op)) continue;
        for (uint32_t i = 0; i < cells_of(at); i++)
            d->values[v].cells[i] =
                d->free_count ? d->free_cells[--d->free_count] : d->decoded->cell_count++;
        add_steps(d, v);
        add_cost(d, (uint32_t)fr__greater(fr__ops[at->op].cost, 1));
        for (fr_value e = d->values[v].first_expiring; e; e = d->values[e].next_expiring)
            for (uint32_t i = 0; i < cells_of(&d->ir->code[e]); i++)
                d->free_cells[d->free_count++] = d->values[e].cells[i];
    }
    resolve_skips(d);
}

static void decode(decoder *d, const char *data)
{
    fr_decoded *decoded = d->decoded;
    add_invariants(d, data);
    uint32_t invariant_cells = decoded->cell_count;
    decoded->body = decoded->steps + d->step_count;
    add_body(d);
    decoded->end = decoded->steps + d->step_count;
    decoded->item_cost = d->values[0].cost;
    /* One more for FR_CELL_ACTIVE. */
    decoded->register_count = FR_SPARE_REGISTERS + decoded->cell_count - invariant_cells + 1;
}

static fr_error *count_steps(const fr_ir *ir, size_t *count)
{
    *count = 0;
    for (fr_value v = 1; v < ir->count; v++) {
        const fr_instruction *at = &ir->code[v];
        if (at->op == FR_OP_SHUFFLE || at->op == FR_OP_REFERENCE || at->op == FR_OP_REFERENT)
            return fr__error(FR_ERROR_UNSUPPORTED,
                             "load: the CPU's interpreter cannot run instruction %u, a %s", v,
                             fr__ops[at->op].name);
        *count += at->op == FR_OP_END || at->op == FR_OP_VARIABLE ? 2 : at->lanes;
    }
    return NULL;
}

fr_error *fr__custom_decode(const fr_ir *ir, const fr_loops *loops, fr_decoded **decoded)
{
    size_t most_steps;
    *decoded = NULL;
    FR_TRY(count_steps(ir, &most_steps));
    fr_arena arena = {0};
    decoder d = {ir, .values = FR_NEW(&arena, value_facts, ir->count),
                 .free_cells = FR_NEW(&arena, uint32_t, (size_t)MOST_PARTS * ir->count)};
    fr_value *spare = FR_NEW(&arena, fr_value, 2 * (size_t)ir->count);
    size_t data_at = sizeof **decoded + most_steps * sizeof(fr_cpu_step);
    if (!arena.failed) d.decoded = fr__alloc(data_at + ir->data.length);
    if (d.decoded) {
        *d.decoded = (fr_decoded){loops, ir->group_size, .cell_count = FR_FIXED_CELLS};
        memcpy(d.decoded->group_shape, ir->group_shape, sizeof ir->group_shape);
        char *data = (char *)d.decoded + data_at;
        if (ir->data.length) memcpy(data, ir->data.data, ir->data.length);
        find_lifetimes(&d, spare);
        decode(&d, data);
        fr__choose_batch(ir, d.decoded, spare);
    }
    fr__arena_free(&arena);
    if (!d.decoded) return fr__no_memory();
    if (d.decoded->local_bytes >= MOST_BYTES || d.decoded->private_bytes >= MOST_BYTES) {
        fr__free(d.decoded);
        return fr__error(FR_ERROR_NO_MEMORY,
                         "load: a kernel needs 2 GiB of local or private memory");
    }
    *decoded = d.decoded;
    return NULL;
}
