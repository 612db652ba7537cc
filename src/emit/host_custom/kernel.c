/* The shape of a custom kernel's program: a loop over groups, around one over gangs, around a line
 * for each instruction. Regions are labels and jumps, since a gang resumes in the midst of them. */
#include "emit/host_custom/plan.h"

/* Longer kernels would keep a compiler busy for too long. */
enum { MAX_INSTRUCTIONS = 20000, MAX_BARRIERS = 500, MAX_SOURCE_BYTES = 1 << 20 };

static void write_fixed(fr_gang_plan *p, fr_value v)
{
    const fr_instruction *at = &p->code[v];
    switch (at->op) {
    case FR_OP_BUFFER:
        FR_SAY(p, "char *v%u = (char *)arguments[%u];", v, (unsigned)at->bits);
        break;
    case FR_OP_LOCAL_BUFFER: FR_SAY(p, "char *v%u = scratch + %u;", v, p->values[v].place); break;
    case FR_OP_TABLE: FR_SAY(p, "char *v%u = (char *)data + %uu;", v, at->table_start); break;
    case FR_OP_PRIVATE_BUFFER: return;
    case FR_OP_PARAMETER:
        fr__write_pattern(&p->host.scalars, "$T $v = *($T *)&", v);
        FR_SAY(p, "arguments[%u];", (unsigned)at->bits);
        break;
    default: fr__write_computation(p, v);
    }
    FR_SAY(p, "\n");
}

static void write_opening(const fr_gang_plan *p, fr_value region)
{
    const fr_instruction *at = &p->code[region];
    bool parks = p->values[region].parks;
    if (parks) FR_SAY(p, "u32 r%u = m; ", region);
    if (p->values[region].holds_barrier) FR_SAY(p, "u64 t%u = FIRST_MOMENT(%u); ", region, region);
    if (at->op == FR_OP_REPEAT) FR_SAY(p, "again%u:;", region);
    if (at->op != FR_OP_IF) return;
    if (parks)
        FR_SAY(p, "if (!(m &= x%u)) goto end%u;", at->in[0], region);
    else
        FR_SAY(p, "if (!v%u) goto end%u;", at->in[0], region);
}

/* The lanes that wait further in than the target have their turn first. */
static void write_leave(const fr_gang_plan *p, fr_value leave)
{
    fr_value target = p->code[leave].in[0], innermost = fr__parking_around(p, leave);
    for (fr_value r = innermost; r > target; r = fr__parking_around(p, r))
        FR_SAY(p, "r%u &= ~m; ", r);
    FR_SAY(p, "goto end%u;", innermost > target ? innermost : target);
}

/* Whether `v` is an IF that holds only a LEAVE, which some lanes may take. Loops end in this way,
 * and lanes leave them unforeseeably, so the only jump is for when none is left. */
static bool is_parting(const fr_gang_plan *p, fr_value v)
{
    return p->code[v].op == FR_OP_IF && p->values[v].parks && p->code[v + 1].op == FR_OP_LEAVE;
}

static void write_parting(const fr_gang_plan *p, fr_value v)
{
    fr_value condition = p->code[v].in[0], target = p->code[v + 1].in[0];
    for (fr_value r = fr__parking_around(p, v); r > target; r = fr__parking_around(p, r))
        FR_SAY(p, "r%u &= ~(m & x%u); ", r, condition);
    FR_SAY(p, "if (!(m &= ~x%u)) goto end%u;\n", condition, fr__parking_around(p, v));
}

static void write_end(const fr_gang_plan *p, fr_value region)
{
    if (p->values[region].holds_barrier) FR_SAY(p, "t%u++; ", region);
    if (p->code[region].op == FR_OP_REPEAT) FR_SAY(p, "goto again%u; ", region);
    FR_SAY(p, "end%u:; ", region);
    if (p->values[region].parks) FR_SAY(p, "m = r%u; ", region);
    if (p->values[region].loses_lanes)
        FR_SAY(p, "if (!m) goto end%u;", fr__parking_around(p, region));
}

static void write_instruction(fr_gang_plan *p, fr_value v)
{
    const fr_instruction *at = &p->code[v];
    switch (at->op) {
    case FR_OP_IF:
    case FR_OP_BLOCK:
    case FR_OP_REPEAT: write_opening(p, v); break;
    case FR_OP_LEAVE: write_leave(p, v); break;
    case FR_OP_END: write_end(p, at->in[0]); break;
    case FR_OP_BARRIER: fr__write_gang_barrier(p, v); break;
    case FR_OP_FENCE: FR_SAY(p, "__atomic_thread_fence(__ATOMIC_SEQ_CST);"); break;
    case FR_OP_READ:
    case FR_OP_WRITE:
    case FR_OP_MODIFY: fr__write_gang_access(p, v); break;
    default: fr__write_computation(p, v);
    }
    fr__write_keeping(p, v);
    FR_SAY(p, "\n");
}

static fr_error *write_kernel(fr_gang_plan *p)
{
    const fr_text *source = p->lanes.source;
    size_t most = source->length + MAX_SOURCE_BYTES;
    fr__write_gang_prelude(p);
    fr__write_divergence_helper(p);
    FR_SAY(p, "void " FR_KERNEL_NAME "(const u64 *arguments, u32 group, u32 end, char *scratch, "
              "call *const *calls, const char *data)\n{\nfor (; group < end; group++) {\n");
    for (fr_value v = 1; v < p->count; v++)
        if (p->values[v].variation == FR_FIXED) write_fixed(p, v);
    fr__write_gang_start(p);
    for (fr_value v = 1; v < p->count; v++) {
        if (is_parting(p, v)) {
            write_parting(p, v);
            v += 2;
        } else if (p->values[v].variation != FR_FIXED) {
            write_instruction(p, v);
        }
        if (source->length > most) return fr__error(FR_ERROR_UNSUPPORTED, "its C is too long");
    }
    fr__write_gang_stop(p);
    FR_SAY(p, "}\n}\n");
    return source->failed ? fr__no_memory() : NULL;
}

static fr_error *check_supported(const fr_ir *ir)
{
    uint32_t barriers = 0;
    for (fr_value v = 1; v < ir->count; v++) {
        if (ir->code[v].op == FR_OP_SHUFFLE)
            return fr__error(FR_ERROR_UNSUPPORTED, "it has shuffles");
        barriers += ir->code[v].op == FR_OP_BARRIER;
    }
    if (ir->count <= MAX_INSTRUCTIONS && barriers <= MAX_BARRIERS) return NULL;
    return fr__error(FR_ERROR_UNSUPPORTED, "it has too many instructions or barriers");
}

static fr_error *plan(fr_gang_plan *p)
{
    const uint32_t *shape = p->host.ir->group_shape;
    if (!(p->values = FR_NEW(&p->arena, fr_gang_facts, p->count))) return fr__no_memory();
    while (p->dimension < 2 && shape[p->dimension] == 1)
        p->dimension++;
    p->row_items = shape[p->dimension];
    FR_TRY(fr__trace_flow(p));
    FR_TRY(fr__find_variations(p));
    return fr__lay_out_gangs(p);
}

fr_error *fr__emit_custom_for_host(fr_isa isa, const fr_ir *ir, fr_text *source,
                                   size_t *scratch_bytes)
{
    FR_TRY(check_supported(ir));
    fr_dialect lanes = fr__host_scalars;
    lanes.value_stem = "l";
    const fr_gang_plan blank = {
        .host = {isa, ir, .scalars = {.dialect = &fr__host_scalars, .ir = ir, .source = source},
                 .vectors = {.dialect = &fr__host_vectors, .ir = ir, .source = source}},
        .lanes = {.dialect = &lanes, .ir = ir, .source = source},
        .code = ir->code,
        .count = ir->count,
        .is_scalar = ir->group_size == 1,
    };
    fr_gang_plan p = blank;
    fr_error *error = plan(&p);
    if (!error && !p.is_scalar && !fr__are_gangs_quicker(&p)) {
        fr__arena_free(&p.arena);
        p = blank;
        p.is_scalar = true;
        error = plan(&p);
    }
    if (!error) error = write_kernel(&p);
    if (!error) *scratch_bytes = p.scratch_bytes;
    fr__arena_free(&p.arena);
    return error;
}
