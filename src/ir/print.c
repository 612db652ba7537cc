/* Kernels as text, for people. Floats are shown as bits, which no locale changes. */
#include "ir/print.h"

#include "ir/custom.h"

#include <inttypes.h>

/* Regions may nest thousands deep, and the text must stay in proportion to the kernel. */
enum { MAX_INDENTS = 32 };

static const char *op_name(unsigned op)
{
    return op < FR_OP_COUNT ? fr__ops[op].name : "invalid";
}

static void print_constant(const fr_instruction *at, fr_text *text)
{
    if (!fr__is_dtype(at->type) || fr__is_kind(at->type, FR_KIND_INEXACT)) {
        fr__text_printf(text, " 0x%" PRIx64, at->bits);
        return;
    }
    uint64_t ones = fr__integer_bits(at->type, -1);
    if (fr__is_kind(at->type, FR_KIND_SIGNED) && at->bits > ones / 2 && at->bits <= ones)
        fr__text_printf(text, " -%" PRIu64, ones - at->bits + 1);
    else
        fr__text_printf(text, " %" PRIu64, at->bits);
}

static void print_access(const fr_instruction *at, fr_text *text)
{
    if (at->op == FR_OP_ATOMIC) fr__text_printf(text, " %s", op_name(at->combine));
    fr__text_printf(text, " v%u[v%u", at->in[0], at->in[1]);
    if (at->displacement) fr__text_printf(text, " + %" PRId64, at->displacement);
    fr__text_printf(text, "]");
    if (at->in[3]) fr__text_printf(text, " v%u", at->in[3]);
    if (at->in[2]) fr__text_printf(text, " if v%u", at->in[2]);
    if (at->alignment != 1) fr__text_printf(text, " aligned %u", at->alignment);
}

static void print_byte_access(const fr_instruction *at, fr_text *text)
{
    if (at->op == FR_OP_MODIFY) fr__text_printf(text, " %s", op_name(at->combine));
    fr__text_printf(text, " v%u[v%u]", at->in[0], at->in[1]);
    if (at->in[3]) fr__text_printf(text, " v%u", at->in[3]);
    if (at->in[2]) fr__text_printf(text, " if v%u", at->in[2]);
    if (at->is_volatile) fr__text_printf(text, " volatile");
    if (at->site) fr__text_printf(text, " site %u", at->site);
}

static void print_custom_fields(const fr_instruction *at, fr_text *text)
{
    switch (at->op) {
    case FR_OP_LOCAL_ID: fr__text_printf(text, " dimension %" PRIu64, at->bits); break;
    case FR_OP_PRIVATE_BUFFER: fr__text_printf(text, " length %" PRIu64, at->bits); break;
    case FR_OP_TABLE:
        fr__text_printf(text, " length %u from %u", at->table_bytes, at->table_start);
        break;
    case FR_OP_PARAMETER:
        if (at->alignment) fr__text_printf(text, " length %u", at->alignment);
        break;
    case FR_OP_REFERENT: fr__text_printf(text, " space %" PRIu64, at->bits); break;
    case FR_OP_REPEAT:
        if (at->bits) fr__text_printf(text, " unroll %" PRIu64, at->bits);
        break;
    case FR_OP_BARRIER: fr__text_printf(text, " site %u", at->site); break;
    case FR_OP_CALL:
        fr__text_printf(text, " %s",
                        at->bits < FR_CALLEE_COUNT ? fr__callees[at->bits].name : "invalid");
        break;
    default: break;
    }
    if (fr__is_buffer(at->op)) fr__text_printf(text, " label %u", at->label);
}

static void print_fields(const fr_instruction *at, fr_text *text)
{
    switch (at->op) {
    case FR_OP_CONSTANT: print_constant(at, text); break;
    case FR_OP_PARAMETER:
    case FR_OP_BUFFER:
        fr__text_printf(text, " argument %" PRIu64 "%s", at->bits,
                        fr__is_prefetched(at) ? " prefetched" : "");
        break;
    case FR_OP_LOCAL_BUFFER: fr__text_printf(text, " length %" PRIu64, at->bits); break;
    case FR_OP_EXTRACT: fr__text_printf(text, " lane %" PRIu64, at->bits); break;
    case FR_OP_TEAM_REDUCE:
    case FR_OP_TEAM_SCAN:
        fr__text_printf(text, " by %s size %u stride %u", op_name(at->combine), at->team_size,
                        at->team_stride);
        break;
    default: break;
    }
}

void fr__ir_print_instruction(const fr_ir *ir, fr_value value, fr_text *text)
{
    const fr_instruction *at = &ir->code[value];
    fr__text_printf(text, "v%u = %s", value, op_name(at->op));
    if (at->type) fr__text_printf(text, " %s", fr_dtype_name(at->type));
    if (at->lanes != 1) fr__text_printf(text, "x%u", at->lanes);
    if (fr__is_access(at->op)) {
        print_access(at, text);
        return;
    }
    if (fr__is_byte_access(at->op)) {
        print_byte_access(at, text);
        return;
    }
    for (size_t i = 0; i < FR_COUNT(at->in); i++)
        if (at->in[i]) fr__text_printf(text, " v%u", at->in[i]);
    print_fields(at, text);
    if (ir->form != FR_IR_LOCKSTEP) print_custom_fields(at, text);
}

static void print_heading(const fr_ir *ir, fr_text *text)
{
    const uint32_t *shape = ir->group_shape;
    if (ir->form == FR_IR_LOCKSTEP)
        fr__text_printf(text, "kernel: groups of %u", ir->group_size);
    else
        fr__text_printf(text, "%s kernel: groups of %u x %u x %u",
                        ir->form == FR_IR_NATIVE ? "native" : "custom", shape[0], shape[1],
                        shape[2]);
    fr__text_printf(text, ", %u arguments\n", ir->argument_count);
}

void fr__ir_print(const fr_ir *ir, fr_text *text)
{
    print_heading(ir, text);
    int depth = 1;
    for (fr_value value = 1; value < ir->count; value++) {
        if (ir->code[value].op == FR_OP_END && depth > 1) depth--;
        fr__text_printf(text, "%*s", 2 * (int)fr__lesser(depth, MAX_INDENTS), "");
        fr__ir_print_instruction(ir, value, text);
        fr__text_printf(text, "\n");
        if (fr__opens_region(ir->code[value].op)) depth++;
    }
}
