/* What the tests of the passes over custom kernels share: ways to build them, and a plain
 * evaluator of one work-item. */
#ifndef FR_TESTS_UNIT_CUSTOM_SAMPLES_H
#define FR_TESTS_UNIT_CUSTOM_SAMPLES_H

#include "ir/custom/passes.h"
#include "ir_samples.h"

/* Every sample has one array, and an int32 and an int64 that are known only at run time. */
enum { ARRAY_WORD = FR_FIXED_WORDS, NARROW_WORD = ARRAY_WORD + 2, WIDE_WORD, SAMPLE_WORDS };
enum { REPORT_LABEL, ARRAY_LABEL, LOCAL_LABEL, PRIVATE_LABEL, TABLE_LABEL, SAMPLE_LABELS };
enum { SAMPLE_BYTES = 256, SAMPLE_TURNS = 2000 };

static const uint32_t sample_shape[3] = {16, 4, 1};

static inline fr_ir_builder sample_builder(void)
{
    return (fr_ir_builder){.is_custom = true, .argument_count = SAMPLE_WORDS};
}

/* Byte i of its data is i. */
static inline fr_ir finish_sample(fr_ir_builder *b)
{
    fr_ir ir;
    CHECK_OK(fr__ir_finish(b, sample_shape[0] * sample_shape[1], &ir));
    ir.form = FR_IR_CUSTOM;
    memcpy(ir.group_shape, sample_shape, sizeof sample_shape);
    for (int i = 0; i < SAMPLE_BYTES; i++)
        fr__text_append(&ir.data, &(char){(char)i}, 1);
    CHECK_OK(fr__ir_verify(&ir));
    return ir;
}

static inline fr_value sample_buffer(fr_ir_builder *b, uint32_t label, uint64_t bytes)
{
    static const fr_op ops[] = {[ARRAY_LABEL] = FR_OP_BUFFER,
                                [LOCAL_LABEL] = FR_OP_LOCAL_BUFFER,
                                [PRIVATE_LABEL] = FR_OP_PRIVATE_BUFFER,
                                [TABLE_LABEL] = FR_OP_TABLE};
    return fr__ir_add(b, (fr_instruction){ops[label], FR_UINT8, .label = label,
                                          .bits = label == ARRAY_LABEL ? ARRAY_WORD : bytes});
}

/* Where element `index` of an array of int32 is. */
static inline fr_byte_address element(fr_ir_builder *b, fr_value buffer, fr_value index)
{
    fr_value offset = fr__ir_with(b, FR_OP_MUL, fr__ir_cast(b, FR_INT64, index), 4);
    return (fr_byte_address){buffer, offset, .site = b->count};
}

static inline int count_of(const fr_ir *ir, fr_op op)
{
    int count = 0;
    for (fr_value value = 1; value < ir->count; value++)
        count += ir->code[value].op == op;
    return count;
}

/* ---- The evaluator. It refuses wrong accesses as the checks are meant to. */

typedef struct {
    uint64_t words[SAMPLE_WORDS];
    uint32_t group, item;
    uint8_t memory[SAMPLE_LABELS][SAMPLE_BYTES]; /* By label. */
    fr_report first_wrong;
    bool has_ended; /* Within SAMPLE_TURNS. */
} sample_run;

typedef uint64_t sample_lanes[4];

static inline bool admits(sample_run *run, const fr_instruction *at, const fr_instruction *buffer,
                          uint64_t offset)
{
    uint64_t bytes =
        buffer->op == FR_OP_BUFFER ? run->words[buffer->bits + 1] : fr__buffer_bytes(buffer);
    bool is_inside = offset < bytes && offset + at->alignment <= bytes;
    if (is_inside && offset % at->alignment == 0) return true;
    if (!run->first_wrong.mishap)
        run->first_wrong = (fr_report){is_inside ? FR_MISHAP_MISALIGNED : FR_MISHAP_STRAY,
                                       at->site,
                                       buffer->label,
                                       run->group,
                                       run->item,
                                       .offset = (int64_t)offset};
    return false;
}

static inline void run_access(const fr_ir *ir, sample_run *run, sample_lanes *values,
                              fr_value value)
{
    const fr_instruction *at = &ir->code[value], *buffer = &ir->code[at->in[0]];
    uint64_t offset = values[at->in[1]][0], *given = values[at->in[3]], *old = values[value];
    size_t size = fr__dtypes[at->type].size;
    memset(old, 0, sizeof *values);
    if ((at->in[2] && !values[at->in[2]][0]) || !admits(run, at, buffer, offset)) return;
    for (size_t lane = 0; lane < at->lanes; lane++) {
        uint8_t *cell = &run->memory[buffer->label][offset + lane * size];
        memcpy(&old[lane], cell, size);
        uint64_t fresh = at->op == FR_OP_WRITE ? given[lane] : old[lane];
        if (at->combine == FR_OP_ADD) fresh += given[0];
        if (at->combine == FR_OP_EQ && fresh == given[0]) fresh = given[1];
        memcpy(cell, &fresh, size);
    }
}

static inline void run_operation(const fr_ir *ir, const sample_run *run, sample_lanes *values,
                                 fr_value value)
{
    const fr_instruction *at = &ir->code[value];
    uint64_t in[4], *result = values[value];
    for (int i = 0; i < 4; i++)
        in[i] = values[at->in[i]][0];
    switch (at->op) {
    case FR_OP_CONSTANT: *result = at->bits; break;
    case FR_OP_PARAMETER: *result = wrapped(at->type, run->words[at->bits]); break;
    case FR_OP_GROUP_ID: *result = run->group; break;
    case FR_OP_LOCAL_ID:
        *result = at->bits ? run->item / sample_shape[0] : run->item % sample_shape[0];
        break;
    case FR_OP_PACK: memcpy(result, in, sizeof in); break;
    case FR_OP_EXTRACT: *result = values[at->in[0]][at->bits]; break;
    case FR_OP_VARIABLE:
    case FR_OP_GET: *result = in[0]; break;
    case FR_OP_SET: values[at->in[0]][0] = in[1]; break;
    default:
        if (at->in[0] && at->type)
            *result = reference_result(at->op, at->type, ir->code[at->in[0]].type, in);
    }
}

static inline sample_run evaluate_sample(const fr_ir *ir, sample_run run)
{
    fr_arena arena = {0};
    const fr_nesting *nesting = fr__find_nesting(&arena, ir);
    sample_lanes *values = FR_NEW(&arena, sample_lanes, ir->count);
    memcpy(run.memory[TABLE_LABEL], fr__text_string(&ir->data), SAMPLE_BYTES);
    run.words[FR_WORD_REPORT + 1] = sizeof(fr_report);
    fr_value value = 1;
    for (int turns = 0; value < ir->count && turns < SAMPLE_TURNS; value++) {
        const fr_instruction *at = &ir->code[value];
        if (at->op == FR_OP_IF && !values[at->in[0]][0]) {
            value = nesting[value].end;
        } else if (at->op == FR_OP_LEAVE) {
            value = nesting[at->in[0]].end;
        } else if (at->op == FR_OP_END && ir->code[at->in[0]].op == FR_OP_REPEAT) {
            value = at->in[0];
            turns++;
        } else if (fr__is_byte_access(at->op)) {
            run_access(ir, &run, values, value);
        } else {
            run_operation(ir, &run, values, value);
        }
    }
    run.has_ended = value == ir->count;
    fr__arena_free(&arena);
    return run;
}

#endif
