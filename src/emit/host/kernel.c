/* The shape of a program for the host: a loop over groups, around the segments in order. */
#include "base/memory.h"
#include "emit/host/plan.h"

static void write_arguments(const fr_host_plan *p)
{
    for (fr_value v = 1; v < p->ir->count; v++) {
        const fr_instruction *at = &p->ir->code[v];
        if (!fr__is_argument(at)) continue;
        fr__write_pattern(&p->scalars,
                          at->op == FR_OP_BUFFER ? "$T *$v = ($T *)" : "$T $v = *($T *)&", v);
        FR_PUT(p, "arguments[%u];\n", (unsigned)at->bits);
    }
}

static void write_term_of_stride(const fr_host_plan *p, const fr_instruction *at, int which)
{
    if (fr__varies(p, at->in[which]))
        FR_PUT(p, "s%u", at->in[which]);
    else if (at->op == FR_OP_MUL)
        FR_PUT(p, "v%u", at->in[which]);
    else
        FR_PUT(p, "0");
}

/* v12 is a stepping value's first lane, and s12 its stride. */
static void write_stride(const fr_host_plan *p, fr_value v)
{
    const fr_instruction *at = &p->ir->code[v];
    fr__write_pattern(&p->scalars, "$T ", v);
    FR_PUT(p, "s%u = ", v);
    if (p->values[v].has_known_stride) {
        FR_PUT(p, "%d;\n", (int)p->values[v].stride);
        return;
    }
    write_term_of_stride(p, at, 0);
    FR_PUT(p, at->op == FR_OP_MUL ? " * " : at->op == FR_OP_ADD ? " + " : " - ");
    write_term_of_stride(p, at, 1);
    FR_PUT(p, ";\n");
}

/* n12 is how many lanes a bound holds for, or more if that is all of them. */
static void write_bound(const fr_host_plan *p, fr_value v)
{
    const fr_instruction *at = &p->ir->code[v];
    FR_PUT(p, "i64 n%u = ", v);
    if (fr__varies(p, v))
        FR_PUT(p, "v%u < v%u ? ((u64)v%u - (u64)v%u - 1) / %d + 1 : 0;\n", at->in[0], at->in[1],
               at->in[1], at->in[0], (int)p->values[at->in[0]].stride);
    else
        FR_PUT(p, "v%u ? %u : 0;\n", v, p->ir->group_size);
}

/* A function of scalars is called on one block, in the room at the start of the scratch memory. */
static void write_scalar_call(const fr_host_plan *p, fr_value v)
{
    const fr_instruction *at = &p->ir->code[v];
    for (int i = 0; i < 3 && at->in[i]; i++)
        FR_PUT(p, "for (int j = 0; j < %d; j++) ((__typeof__(v%u) *)(scratch + %d))[j] = v%u;\n",
               FR_CALL_LANES, at->in[i], (i + 1) * FR_BLOCK_BYTES, at->in[i]);
    FR_PUT(p, "calls[%u](scratch, scratch + %d, scratch + %d, scratch + %d, 1);\n", v,
           FR_BLOCK_BYTES, 2 * FR_BLOCK_BYTES, 3 * FR_BLOCK_BYTES);
    fr__write_pattern(&p->scalars, "$T $v = *($T *)scratch", v);
}

/* For an operation that is spelled only for vectors. Operands may repeat, so each has a block. */
static void write_as_first_lane(const fr_host_plan *p, fr_value v)
{
    const fr_instruction *at = &p->ir->code[v];
    int operands = 1 + (at->in[1] != 0) + (at->in[2] != 0);
    fr__write_pattern(&p->scalars, "$T $v; ", v);
    for (int i = 0; i < operands; i++) {
        fr__write_pattern(&p->vectors, "{ $T $v = ", at->in[i]);
        fr__write_pattern(&p->scalars, "SPLAT(v$T, $v); ", at->in[i]);
    }
    fr__write_pattern(&p->scalars, "$v = (", v);
    fr__write_vector_expression(p, v);
    FR_PUT(p, ")[0]; %.*s", operands, "}}}");
}

static void write_scalars(const fr_host_plan *p, fr_value v)
{
    const fr_lane_facts *facts = &p->values[v];
    if (p->ir->code[v].op == FR_OP_LOCAL_BUFFER) {
        fr__write_pattern(&p->scalars, "$T *$v = ($T *)", v);
        FR_PUT(p, "(scratch + %u);\n", facts->place);
    } else if (facts->spread != FR_ANY_IN_LANES && !fr__is_argument(&p->ir->code[v])) {
        if (facts->is_called)
            write_scalar_call(p, v);
        else if (fr__has_scalar_spelling(p, v))
            fr__write_statement(&p->scalars, v);
        else
            write_as_first_lane(p, v);
        FR_PUT(p, ";\n");
    }
    if (facts->spread == FR_STEPS_IN_LANES) write_stride(p, v);
}

static void write_call(const fr_host_plan *p, fr_value v)
{
    const fr_instruction *at = &p->ir->code[v];
    FR_PUT(p, "calls[%u](scratch + %u", v, fr__slot_offset(p, v));
    for (int i = 0; i < 3; i++)
        FR_PUT(p, ", scratch + %u", at->in[i] ? fr__slot_offset(p, at->in[i]) : 0);
    FR_PUT(p, ", (");
    fr__write_lane_count(p, fr__bounds_of_effect(p, v));
    FR_PUT(p, " + %d) / %d);\n", FR_CALL_LANES - 1, FR_CALL_LANES);
}

/* Sets x1 to its combination with `other`. */
static void write_combining(const fr_host_plan *p, fr_value reduction, const char *other)
{
    const fr_instruction *at = &p->ir->code[reduction];
    fr_instruction operand = {.type = at->type};
    fr_instruction code[] = {{0}, operand, operand, {at->combine, at->type, .in = {1, 2}}};
    fr_host_plan pair = *p;
    pair.ir = pair.vectors.ir = &(fr_ir){.code = code};
    FR_PUT(p, "{ V x2 = %s; x1 = ", other);
    fr__write_vector_expression(&pair, 3);
    FR_PUT(p, "; }\n");
}

/* Combines `parts` runs of `length` lanes in turn, at the start of the scratch memory. */
static void write_folding(const fr_host_plan *p, fr_value reduction, uint32_t parts,
                          uint32_t length)
{
    FR_PUT(p, "for (int l = 0, n = %u / WIDTH; l < n; l++) {\nV x1 = from[l];\n", length);
    FR_PUT(p, "for (int part = 1; part < %u; part++) ", parts);
    write_combining(p, reduction, "from[part * n + l]");
    FR_PUT(p, "((V *)scratch)[l] = x1;\n}\nfrom = (V *)scratch;\n");
}

/* The order is the interpreter's: halves down to eight blocks, those in turn, then halves again. */
static void write_reduction(const fr_host_plan *p, fr_value v)
{
    const fr_instruction *at = &p->ir->code[v];
    if (p->ir->group_size == 1) {
        fr__write_pattern(&p->scalars, "$T $v = $0;\n", v);
        return;
    }
    fr__write_pattern(&p->scalars, "$T $v; { typedef v$T V; ", v);
    FR_PUT(p, "typedef vi%d I; ", 8 * fr__lane_bytes(p, at->type));
    FR_PUT(p, "V *from = (V *)(scratch + %u);\n", fr__slot_offset(p, at->in[0]));
    uint32_t left = p->ir->group_size;
    while (left > (uint32_t)p->width) {
        uint32_t parts =
            left > FR_CALL_LANES && left <= 8 * FR_CALL_LANES ? left / FR_CALL_LANES : 2;
        left /= parts;
        write_folding(p, v, parts, left);
    }
    FR_PUT(p, "V x1 = *from;\n");
    for (left /= 2; left > 0; left /= 2) {
        FR_PUT(p, "#define PARTNER(j, unused) j ^ %u\n", left);
        write_combining(p, v, "SHUFFLE(I, x1, x1, LANES(PARTNER, ))");
        FR_PUT(p, "#undef PARTNER\n");
    }
    fr__write_pattern(&p->scalars, "$v = x1[0]; }\n", v);
}

/* The first lane is within any bounds that some lane is within. */
static void write_scalar_store(const fr_host_plan *p, fr_value v)
{
    fr_value predicate = p->ir->code[v].in[2];
    if (fr__varies(p, predicate)) {
        FR_PUT(p, "if (");
        fr__write_lane_count(p, p->values[predicate].implied);
        FR_PUT(p, ") ");
    } else if (predicate) {
        FR_PUT(p, "if (v%u) ", predicate);
    }
    fr__write_pattern(&p->scalars, "$E = $3;\n", v);
}

static void write_break(const fr_host_plan *p, fr_value v)
{
    switch (p->ir->code[v].op) {
    case FR_OP_END: FR_PUT(p, "}\n"); break;
    case FR_OP_LOOP:
    case FR_OP_LOAD: write_scalars(p, v); break;
    case FR_OP_STORE:
    case FR_OP_ATOMIC: write_scalar_store(p, v); break;
    case FR_OP_TEAM_REDUCE: write_reduction(p, v); break;
    default: write_call(p, v);
    }
}

static void write_kernel(const fr_host_plan *p)
{
    FR_PUT(p, "void " FR_KERNEL_NAME "(const u64 *arguments, u32 group, u32 end, char *scratch, "
              "call *const *calls, void *(*stream)(void *, void *, u64))\n{\n");
    write_arguments(p);
    fr__write_traffic_start(p);
    FR_PUT(p, "for (; group < end; group++) {\n");
    for (fr_value first = 1, end; first < p->ir->count; first = end) {
        for (end = first; end < p->ir->count && p->values[end].segment == first; end++) {
            const fr_lane_facts *facts = &p->values[end];
            (facts->is_break ? write_break : write_scalars)(p, end);
            if (facts->is_bounds && p->bounds[__builtin_ctzll(facts->implied)] == end)
                write_bound(p, end);
        }
        fr__write_lane_loops(p, first, end);
    }
    FR_PUT(p, "}\n");
    fr__write_traffic_end(p);
    FR_PUT(p, "}\n");
}

fr_error *fr__emit_for_host(fr_isa isa, const fr_ir *ir, fr_text *source, size_t *scratch_bytes)
{
    fr_host_plan p = {
        isa,
        ir,
        fr__alloc_zeroed(ir->count, sizeof *p.values),
        .scalars = {.dialect = &fr__host_scalars, .ir = ir, .source = source},
        .vectors = {.dialect = &fr__host_vectors, .ir = ir, .source = source},
    };
    if (!p.values) return fr__no_memory();
    fr__ir_find_uses(ir, &p.scalars.uses);
    fr_error *error = fr__plan_lanes(&p);
    if (!error) {
        fr__write_host_prelude(&p);
        fr__write_access_helpers(&p);
        write_kernel(&p);
        *scratch_bytes = p.scratch_bytes;
    }
    fr__free(p.values);
    return !error && source->failed ? fr__no_memory() : error;
}
