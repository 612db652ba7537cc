/* The shape of a custom kernel's program: its declarations, then a statement for each instruction.
 *
 * Every value is declared at the top. So a jump passes no initialiser, which C++ forbids, and
 * leaves no scope, for which Clang would send all the ways out of a loop through one block. */
#include "ir/custom.h"
#include "emit/pattern.h"

#include <inttypes.h>

enum {
    BUFFER_ALIGNMENT = 16,
    ITEMS_A_LINE = 8,
    /* Deeper regions are labels and jumps alone: compilers limit the nesting of braces. */
    MOST_BRACES = 24,
};

static bool is_empty_buffer(const fr_instruction *at)
{
    return at->op != FR_OP_BUFFER && fr__buffer_bytes(at) == 0;
}

static bool is_variable(const fr_instruction *at)
{
    bool has_result = at->type && at->op != FR_OP_WRITE && at->op != FR_OP_SET;
    return has_result && at->op != FR_OP_PARAMETER && !fr__is_buffer(at->op);
}

/* The scalars come first, since vectors may be made of them. */
static void write_aliasing_types(const fr_emitter *w)
{
    unsigned scalars = 0, vectors[2] = {0};
    for (fr_value value = 1; value < w->ir->count; value++) {
        const fr_instruction *at = &w->ir->code[value];
        if (at->op != FR_OP_READ && at->op != FR_OP_WRITE && at->lanes == 1) continue;
        if (!(scalars & FR_ONLY(at->type)))
            fr__write_pattern(w, "typedef $T __attribute__((may_alias)) any_$N;\n", value);
        scalars |= FR_ONLY(at->type);
        if (at->lanes == 1 || vectors[at->lanes / 4] & FR_ONLY(at->type)) continue;
        vectors[at->lanes / 4] |= FR_ONLY(at->type);
        fr__write_pattern(w, w->dialect->custom->aliasing_vectors[at->lanes / 4], value);
    }
}

static void write_atomic_helpers(const fr_emitter *w)
{
    unsigned types_done[FR_OP_COUNT][2] = {0};
    for (fr_value value = 1; value < w->ir->count; value++) {
        const fr_instruction *at = &w->ir->code[value], *buffer = &w->ir->code[at->in[0]];
        if (at->op != FR_OP_MODIFY || is_empty_buffer(buffer)) continue;
        const fr_spelling *spelling = fr__find_spelling(w->dialect, w->ir, at);
        unsigned *done = &types_done[at->combine][buffer->op == FR_OP_BUFFER];
        if (!spelling->helper || *done & FR_ONLY(at->type)) continue;
        *done |= FR_ONLY(at->type);
        fr__write(w, w->dialect->helper_prefix);
        fr__write_pattern(w, spelling->helper, value);
    }
}

/* Its length is a multiple of its alignment, or PoCL misaligns the copies for later items. */
static void write_array(const fr_emitter *w, fr_value value)
{
    int64_t bytes = (int64_t)fr__buffer_bytes(&w->ir->code[value]);
    fr__write_pattern(w, "$T $v", value);
    fr__text_printf(w->source, "[%" PRId64 "]",
                    fr__ceil_div(bytes, BUFFER_ALIGNMENT) * BUFFER_ALIGNMENT);
}

static void write_table(const fr_emitter *w, fr_value value)
{
    const fr_instruction *at = &w->ir->code[value];
    const uint8_t *bytes = (const uint8_t *)w->ir->data.data + at->table_start;
    fr__text_printf(w->source, "%s__attribute__((aligned(16))) ", w->dialect->custom->table_prefix);
    write_array(w, value);
    fr__write(w, " = {");
    for (uint32_t i = 0; i < at->table_bytes; i++)
        fr__text_printf(w->source, "%s%u,", i % (4 * ITEMS_A_LINE) ? "" : "\n    ", bytes[i]);
    fr__write(w, "\n};\n");
}

static void write_buffers(const fr_emitter *w, fr_op kind)
{
    for (fr_value value = 1; value < w->ir->count; value++) {
        if (w->ir->code[value].op != kind || is_empty_buffer(&w->ir->code[value])) continue;
        if (kind == FR_OP_TABLE) {
            write_table(w, value);
            continue;
        }
        fr__text_printf(w->source, "    %s",
                        kind == FR_OP_LOCAL_BUFFER ? w->dialect->local_array_prefix
                                                   : "__attribute__((aligned(16))) ");
        write_array(w, value);
        fr__write(w, ";\n");
    }
}

/* A narrow value that may not be read would otherwise be widened twice. Expressions cannot tell,
 * since C promotes it to int anyway. */
static fr_dtype declared_type(const fr_instruction *at)
{
    bool is_narrow = at->lanes == 1 && fr__dtypes[at->type].size < 4;
    return at->op == FR_OP_READ && at->in[2] && is_narrow ? FR_INT32 : at->type;
}

static void declare_variables(const fr_emitter *w, fr_dtype type, int lanes)
{
    uint32_t declared = 0;
    for (fr_value value = 1; value < w->ir->count; value++) {
        const fr_instruction *at = &w->ir->code[value];
        if (declared_type(at) != type || at->lanes != lanes || !is_variable(at)) continue;
        bool starts_line = declared % (2 * ITEMS_A_LINE) == 0;
        if (starts_line && declared) fr__write(w, ";\n");
        if (starts_line && lanes == 1)
            fr__text_printf(w->source, "    %s v%u", w->dialect->types[type].name, value);
        else
            fr__write_pattern(w, starts_line ? "    $M $v" : ", $v", value);
        declared++;
    }
    if (declared) fr__write(w, ";\n");
}

static void write_declarations(const fr_emitter *w)
{
    const fr_custom_dialect *custom = w->dialect->custom;
    write_buffers(w, FR_OP_LOCAL_BUFFER);
    write_buffers(w, FR_OP_PRIVATE_BUFFER);
    for (int type = 1; type < FR_DTYPE_COUNT; type++)
        for (int lanes = 1; lanes <= 4 && w->dialect->types[type].name; lanes *= 2)
            declare_variables(w, (fr_dtype)type, lanes);
    if (custom->assume)
        fr__text_printf(w->source, "    %s(%s < %uu);\n", custom->assume, custom->flat_local_id,
                        w->ir->group_size);
}

static void write_local_id(const fr_emitter *w, uint64_t dimension)
{
    const uint32_t *shape = w->ir->group_shape;
    uint32_t stride = 1;
    for (uint64_t lower = 0; lower < dimension; lower++)
        stride *= shape[lower];
    fr__text_printf(w->source, "(int)(%s", w->dialect->custom->flat_local_id);
    if (stride > 1) fr__text_printf(w->source, " / %uu", stride);
    if (stride * shape[dimension] < w->ir->group_size)
        fr__text_printf(w->source, " %% %uu", shape[dimension]);
    fr__write(w, ")");
}

static void write_call(const fr_emitter *w, fr_value value)
{
    const fr_op_facts *callee = &fr__callees[w->ir->code[value].bits];
    fr__write(w, callee->name);
    fr__write_pattern(w, callee->arity == 1 ? "$f($0)" : "$f($0, $1)", value);
}

/* Writes `pattern` for each of the value's lanes, with commas between. In it, @ stands for the
 * lane's field, which a scalar does not have, and # for its number. */
static void write_for_lanes(const fr_emitter *w, const char *pattern, fr_value value)
{
    int lanes = w->ir->code[value].lanes;
    for (int lane = 0; lane < lanes; lane++) {
        char filled[64], *end = filled;
        for (const char *letter = pattern; *letter; letter++) {
            if (*letter != '@') {
                *end++ = *letter == '#' ? (char)('0' + lane) : *letter;
            } else if (lanes > 1) {
                *end++ = '.';
                *end++ = "xyzw"[lane];
            }
        }
        *end = 0;
        if (lane > 0) fr__write(w, ", ");
        fr__write_pattern(w, filled, value);
    }
}

/* C++ cannot copy a volatile struct, so such a vector goes a lane at a time. */
static void write_access(const fr_emitter *w, fr_value value)
{
    const fr_instruction *at = &w->ir->code[value];
    bool is_void = is_empty_buffer(&w->ir->code[at->in[0]]);
    if (at->op != FR_OP_WRITE && (at->in[2] || is_void)) {
        write_for_lanes(w, "$v@ = 0", value);
        if (!is_void) fr__write(w, "; ");
    }
    if (is_void) return;
    if (at->in[2]) fr__write_pattern(w, "if ($2) ", value);
    if (at->op == FR_OP_MODIFY) {
        fr__write_pattern(w, "$v = ", value);
        fr__write_expression(w, value);
    } else if (at->is_volatile) {
        write_for_lanes(w,
                        at->op == FR_OP_READ ? "$v@ = ((volatile const $Aany_$N *)$P)[#]"
                                             : "((volatile $Aany_$N *)$P)[#] = $3@",
                        value);
    } else {
        fr__write_pattern(w, at->op == FR_OP_READ ? "$v = *(const $A$M *)$P" : "*($A$M *)$P = $3",
                          value);
    }
}

static void write_statement(const fr_emitter *w, fr_value value)
{
    const fr_instruction *at = &w->ir->code[value];
    switch (at->op) {
    case FR_OP_READ:
    case FR_OP_WRITE:
    case FR_OP_MODIFY: write_access(w, value); return;
    case FR_OP_PACK: write_for_lanes(w, "$v@ = $#", value); return;
    case FR_OP_SET: fr__write_pattern(w, "$0 = $1", value); return;
    case FR_OP_LEAVE: fr__write_pattern(w, "goto after_$0", value); return;
    case FR_OP_BARRIER: fr__write(w, w->dialect->custom->barrier); return;
    case FR_OP_FENCE: fr__write_expression(w, value); return;
    default: break;
    }
    fr__write_pattern(w, "$v = ", value);
    if (at->op == FR_OP_VARIABLE || at->op == FR_OP_GET)
        fr__write_pattern(w, "$0", value);
    else if (at->op == FR_OP_EXTRACT)
        fr__text_printf(w->source, "v%u.%c", at->in[0], "xyzw"[at->bits]);
    else if (at->op == FR_OP_LOCAL_ID)
        write_local_id(w, at->bits);
    else if (at->op == FR_OP_CALL && at->bits != FR_CALLEE_CLZ)
        write_call(w, value);
    else
        fr__write_expression(w, value);
}

static void indent(const fr_emitter *w, int depth)
{
    fr__text_printf(w->source, "%*s", 4 * (int)fr__lesser(depth, MOST_BRACES), "");
}

static void open_region(const fr_emitter *w, fr_value region, int depth)
{
    const fr_instruction *at = &w->ir->code[region];
    bool has_braces = depth < MOST_BRACES;
    if (at->op == FR_OP_REPEAT && has_braces && at->bits) {
        fr__write(w, "#pragma unroll");
        if (at->bits != FR_UNROLL_FULLY) fr__text_printf(w->source, " %" PRIu64, at->bits);
        fr__write(w, "\n");
    }
    indent(w, depth);
    if (at->op == FR_OP_IF)
        fr__write_pattern(w, has_braces ? "if ($0) {\n" : "if (!$0) goto after_$v;\n", region);
    else if (at->op == FR_OP_REPEAT)
        fr__write_pattern(w, has_braces ? "for (;;) {\n" : "again_$v:;\n", region);
    else
        fr__write(w, has_braces ? "{\n" : "\n");
}

static void end_region(const fr_emitter *w, fr_value region, int depth)
{
    fr_op op = w->ir->code[region].op;
    indent(w, depth);
    if (depth < MOST_BRACES)
        fr__write_pattern(w, op == FR_OP_IF ? "}\n" : "} after_$v:;\n", region);
    else
        fr__write_pattern(w, op == FR_OP_REPEAT ? "goto again_$v; after_$v:;\n" : "after_$v:;\n",
                          region);
}

static void write_statements(const fr_emitter *w)
{
    int depth = 1;
    for (fr_value value = 1; value < w->ir->count; value++) {
        const fr_instruction *at = &w->ir->code[value];
        if (at->op == FR_OP_PARAMETER || fr__is_buffer(at->op)) continue;
        if (fr__opens_region(at->op)) {
            open_region(w, value, depth++);
        } else if (at->op == FR_OP_END) {
            end_region(w, at->in[0], --depth);
        } else {
            indent(w, depth);
            write_statement(w, value);
            fr__write(w, ";\n");
        }
    }
}

void fr__write_custom_program(const fr_emitter *w)
{
    fr__write_prelude(w);
    write_aliasing_types(w);
    fr__write_helpers(w);
    write_atomic_helpers(w);
    write_buffers(w, FR_OP_TABLE);
    fr__write_signature(w);
    fr__write(w, "{\n");
    write_declarations(w);
    write_statements(w);
    fr__write(w, "}\n");
}
