/* The shape of an emitted program: a statement for each instruction, in order. */
#include "emit/members.h"

#include <inttypes.h>

void fr__write_prelude(const fr_emitter *w)
{
    bool has_float64 = false, has_atomics64 = false;
    for (fr_value value = 1; value < w->ir->count; value++) {
        const fr_instruction *at = &w->ir->code[value];
        has_float64 |= at->type == FR_FLOAT64;
        has_atomics64 |=
            (at->op == FR_OP_ATOMIC || at->op == FR_OP_MODIFY) && fr__dtypes[at->type].size == 8;
    }
    fr__write(w, w->dialect->prelude);
    if (has_float64) fr__write(w, w->dialect->float64_prelude);
    if (has_atomics64) fr__write(w, w->dialect->atomics64_prelude);
}

void fr__write_helpers(const fr_emitter *w)
{
    unsigned types_done[FR_OP_COUNT][3] = {0};
    for (fr_value value = 1; value < w->ir->count; value++) {
        const fr_instruction *at = &w->ir->code[value];
        const fr_spelling *spelling = fr__find_spelling(w->dialect, w->ir, at);
        if (!spelling || !spelling->helper || at->op == FR_OP_MODIFY) continue;
        int rounding = spelling->combine == FR_OP_TO_HALF     ? 1
                       : spelling->combine == FR_OP_TO_BFLOAT ? 2
                                                              : 0;
        if (types_done[at->op][rounding] & FR_ONLY(at->type)) continue;
        types_done[at->op][rounding] |= FR_ONLY(at->type);
        fr__write(w, w->dialect->helper_prefix);
        fr__write_pattern(w, spelling->helper, value);
    }
}

static bool is_declared_unaliased(const fr_emitter *w, const fr_instruction *buffer)
{
    /* Compilers take that to mean that no other item writes it either, and move accesses past
     * barriers. */
    if (w->ir->form == FR_IR_CUSTOM)
        return fr__is_read_only(&w->uses, buffer) || !w->uses.orders_global_memory;
    /* Otherwise NVIDIA's compiler moves early loads down to their uses, even past barriers. */
    return !fr__is_settled(w->ir, buffer) && !w->uses.prefetches;
}

static void write_parameters(const fr_emitter *w)
{
    bool is_first = true;
    for (fr_value value = 1; value < w->ir->count; value++) {
        const fr_instruction *at = &w->ir->code[value];
        if (!fr__is_argument(at)) continue;
        fr__write(w, is_first ? "\n    " : ",\n    ");
        is_first = false;
        if (at->op == FR_OP_PARAMETER) {
            fr__write_pattern(w, "$T $v", value);
            continue;
        }
        fr__write_qualifiers(w, value);
        fr__write_pattern(w, "$T *", value);
        if (is_declared_unaliased(w, at)) fr__write(w, w->dialect->no_alias);
        fr__write_pattern(w, "$v", value);
    }
    if (is_first) fr__write(w, "void");
}

void fr__write_signature(const fr_emitter *w)
{
    const char *const *prefix = w->dialect->kernel_prefix;
    if (w->ir->members) fr__write_member_table(w);
    fr__text_printf(w->source, "%s%u", prefix[0], w->ir->group_size);
    if (w->ir->groups_a_unit && w->dialect->bounds_groups)
        fr__text_printf(w->source, ", %u", w->ir->groups_a_unit);
    fr__text_printf(w->source, "%s " FR_KERNEL_NAME "(", prefix[1]);
    (w->ir->members ? fr__write_member_parameters : write_parameters)(w);
    fr__write(w, ")\n");
}

/* OpenCL allows them only in the kernel's outermost block. */
static void write_local_buffers(const fr_emitter *w)
{
    for (fr_value value = 1; value < w->ir->count; value++) {
        const fr_instruction *at = &w->ir->code[value];
        if (at->op != FR_OP_LOCAL_BUFFER) continue;
        fr__text_printf(w->source, "    %s", w->dialect->local_array_prefix);
        fr__write_pattern(w, "$T $v", value);
        fr__text_printf(w->source, "[%" PRIu64 "];\n", at->bits);
    }
}

/* Declares the vector `value`, with the first of `lanes` in it. */
static void write_vector(const fr_emitter *w, fr_value value, const char *const lanes[4])
{
    fr__write_pattern(w, "$V $v = ", value);
    fr__write_pattern(w, w->dialect->vector_literal[0], value);
    for (int i = 0; i < w->ir->code[value].lanes; i++) {
        if (i > 0) fr__write(w, ", ");
        fr__write_pattern(w, lanes[i], value);
    }
    fr__write_pattern(w, w->dialect->vector_literal[1], value);
}

static void write_load(const fr_emitter *w, fr_value value)
{
    static const char *const zeros[] = {"($T)0", "($T)0", "($T)0", "($T)0"};
    const fr_instruction *at = &w->ir->code[value];
    if (!at->in[2]) {
        fr__write_pattern(w, "$V $v = $E", value);
        return;
    }
    if (at->lanes > 1)
        write_vector(w, value, zeros);
    else
        fr__write_pattern(w, "$T $v = 0", value);
    fr__write_pattern(w, "; if ($2) $v = $E", value);
}

static void write_await(const fr_emitter *w, fr_value value)
{
    fr__write_pattern(w, "$T $v = 0; ", value);
    if (w->ir->code[value].in[2]) fr__write_pattern(w, "if ($2) ", value);
    fr__write_pattern(w, "do $v = *(volatile ", value);
    fr__write(w, w->dialect->global_space);
    fr__write_pattern(w, "$T *)&$E; while ($v == 0)", value);
}

/* Iterations are counted, since a counter that stepped past its end could overflow. */
static const char loop_head[] =
    "for ($U $v_count = $0 < $1 ? (($U)$1 - ($U)$0 - 1) / ($U)$2 + 1 : 0, $v_done = 0; "
    "$v_done < $v_count; $v_done++) { $T $v = ($T)(($U)$0 + $v_done * ($U)$2)";

/* What the language lacks is left undeclared, for its compiler to refuse by name. */
void fr__write_expression(const fr_emitter *w, fr_value value)
{
    const fr_spelling *spelling = fr__find_spelling(w->dialect, w->ir, &w->ir->code[value]);
    fr__write_pattern(w, spelling ? spelling->pattern : "unsupported_$o", value);
}

void fr__write_statement(const fr_emitter *w, fr_value value)
{
    static const char *const operands[] = {"$0", "$1", "$2", "$3"};
    const fr_instruction *at = &w->ir->code[value];

    switch (at->op) {
    case FR_OP_LOAD: write_load(w, value); return;
    case FR_OP_AWAIT: write_await(w, value); return;
    case FR_OP_STORE: fr__write_pattern(w, "$E = $3", value); return;
    case FR_OP_PACK: write_vector(w, value, operands); return;
    case FR_OP_EXTRACT:
        fr__write_pattern(w, "$T $v = $0.", value);
        fr__text_append(w->source, &"xyzw"[at->bits], 1);
        return;
    case FR_OP_VARIABLE:
    case FR_OP_GET: fr__write_pattern(w, "$T $v = $0", value); return;
    case FR_OP_SET: fr__write_pattern(w, "$0 = $1", value); return;
    case FR_OP_LOOP: fr__write_pattern(w, loop_head, value); return;
    case FR_OP_BARRIER: fr__write(w, w->dialect->barrier); return;
    default: break;
    }
    if (at->op != FR_OP_ATOMIC) fr__write_pattern(w, "$T $v = ", value);
    fr__write_expression(w, value);
    if (at->op == FR_OP_GROUP_ID && w->ir->members) fr__write(w, " - first_group");
}

static fr_value guard_of_write(const fr_ir *ir, fr_value value)
{
    const fr_instruction *at = &ir->code[value < ir->count ? value : 0];
    return at->op == FR_OP_STORE || at->op == FR_OP_ATOMIC ? at->in[2] : 0;
}

static void write_computing_first(const fr_emitter *w, fr_value first)
{
    fr_value guard = guard_of_write(w->ir, first);
    if (!w->dialect->compute_now || guard_of_write(w->ir, first + 1) != guard) return;
    for (fr_value value = first; guard_of_write(w->ir, value) == guard; value++) {
        const fr_instruction *at = &w->ir->code[value];
        if (at->type == FR_FLOAT32 && at->lanes == 1)
            fr__write_pattern(w, w->dialect->compute_now, value);
    }
}

/* The first instruction after the loads from settled buffers that the kernel opens with. */
static fr_value end_of_early_loads(const fr_ir *ir)
{
    fr_value end = 1;
    for (fr_value value = 1; value < ir->count; value++) {
        const fr_instruction *at = &ir->code[value], *buffer = &ir->code[at->in[0]];
        if (at->op == FR_OP_LOAD && fr__is_settled(ir, buffer))
            end = value + 1;
        else if (at->op == FR_OP_LOOP || buffer->op == FR_OP_BUFFER ||
                 buffer->op == FR_OP_LOCAL_BUFFER)
            break;
    }
    return end;
}

/* Writes with one guard share a block. Given one each, compilers sink the arithmetic in between
 * them, and the parts of a cache line then reach memory one by one. */
static void write_statements(const fr_emitter *w, fr_value begin, fr_value end)
{
    int depth = 1;
    for (fr_value value = begin; value < end; value++) {
        const fr_instruction *at = &w->ir->code[value];
        if (fr__is_argument(at) || at->op == FR_OP_LOCAL_BUFFER) continue;
        if (at->op == FR_OP_END) {
            fr__text_printf(w->source, "%*s}\n", 4 * --depth, "");
            continue;
        }
        fr_value guard = guard_of_write(w->ir, value);
        if (guard && guard != guard_of_write(w->ir, value - 1)) {
            fr__text_printf(w->source, "%*s", 4 * depth++, "");
            fr__write_pattern(w, "if ($2) { ", value);
            write_computing_first(w, value);
            fr__write(w, "\n");
        }
        fr__text_printf(w->source, "%*s", 4 * depth, "");
        fr__write_statement(w, value);
        fr__write(w, ";\n");
        if (guard && guard != guard_of_write(w->ir, value + 1))
            fr__text_printf(w->source, "%*s}\n", 4 * --depth, "");
        if (at->op == FR_OP_LOOP) depth++;
    }
}

static void write_lockstep_program(const fr_emitter *w)
{
    fr__write_prelude(w);
    fr__write_helpers(w);
    fr__write_signature(w);
    fr__write(w, "{\n");
    write_local_buffers(w);
    if (w->ir->members) fr__write_member_choice(w);
    fr_value late = end_of_early_loads(w->ir);
    write_statements(w, 1, late);
    fr__write(w, w->dialect->await_previous);
    write_statements(w, late, w->ir->count);
    fr__write(w, "}\n");
}

void fr__emit(const fr_dialect *dialect, const fr_ir *ir, fr_text *source)
{
    if (ir->form == FR_IR_NATIVE) {
        size_t start = strlen(ir->data.data) + 1;
        fr__text_append(source, ir->data.data + start, ir->data.length - start);
        return;
    }
    fr_emitter w = {.dialect = dialect, .ir = ir, .source = source};
    fr__ir_find_uses(ir, &w.uses);
    (ir->form == FR_IR_CUSTOM ? fr__write_custom_program : write_lockstep_program)(&w);
}
