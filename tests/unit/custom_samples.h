/* What the tests of the passes over custom kernels share: a plain evaluator of one work-item, and
 * seeded random kernels. */
#ifndef FR_TESTS_UNIT_CUSTOM_SAMPLES_H
#define FR_TESTS_UNIT_CUSTOM_SAMPLES_H

#include "base/memory.h"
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

/* ---- Random kernels */

enum { SCOPE_SIZE = 12, MAX_SAMPLE_DEPTH = 4 };

/* What can be named at some point. A region works on a copy. */
typedef struct {
    fr_value values[SCOPE_SIZE], variables[SCOPE_SIZE], exits[2 * MAX_SAMPLE_DEPTH];
    uint32_t variable_count, exit_count, depth;
} sample_scope;

typedef struct {
    fr_ir_builder b;
    uint64_t seed;
    fr_value buffers[SAMPLE_LABELS];
    bool keeps_private_fixed;
} sample_writer;

static inline uint32_t below(uint64_t *seed, uint64_t count)
{
    return (uint32_t)(next_random(seed) % count);
}

#define ONE_OF(seed, type, ...) \
    ((const type[]){__VA_ARGS__})[below(seed, sizeof((type[]){__VA_ARGS__}) / sizeof(type))]

static inline int64_t random_number(uint64_t *seed)
{
    int64_t small = (int64_t)below(seed, 20) - 3;
    if (below(seed, 6)) return small;
    return (int64_t)((uint64_t)small + ONE_OF(seed, uint64_t, 56, 120, 248, 1u << 30, INT32_MAX - 8,
                                              UINT32_MAX - 8, INT64_MAX - 8,
                                              -(uint64_t)INT32_MAX - 8, 1ull << 62));
}

static inline fr_dtype random_type(uint64_t *seed)
{
    return below(seed, 2) ? FR_INT32 : ir_types[1 + below(seed, 8)];
}

static inline fr_value random_operand(sample_writer *w, const sample_scope *s, fr_dtype type)
{
    uint32_t choice = below(&w->seed, 8);
    if (choice < 2) return fr__ir_integer(&w->b, type, random_number(&w->seed));
    if (choice < 5 && s->variable_count) {
        uint32_t age = below(&w->seed, 1 + below(&w->seed, s->variable_count));
        return fr__ir_cast(&w->b, type,
                           fr__ir_get(&w->b, s->variables[s->variable_count - 1 - age]));
    }
    return fr__ir_cast(&w->b, type, s->values[below(&w->seed, SCOPE_SIZE)]);
}

static inline fr_value random_condition(sample_writer *w, const sample_scope *s)
{
    fr_dtype type = random_type(&w->seed);
    fr_value x = random_operand(w, s, type), y = random_operand(w, s, type);
    fr_op op = ONE_OF(&w->seed, fr_op, FR_OP_LT, FR_OP_LT, FR_OP_LE, FR_OP_EQ, FR_OP_NE);
    fr_value condition = fr__ir_binary(&w->b, op, x, y);
    switch (below(&w->seed, 10)) {
    case 0: return fr__ir_unary(&w->b, FR_OP_NOT, condition);
    case 1: return fr__ir_binary(&w->b, FR_OP_AND, condition, random_condition(w, s));
    case 2: return fr__ir_binary(&w->b, FR_OP_OR, condition, random_condition(w, s));
    case 3: return fr__ir_cast(&w->b, FR_BOOL, x);
    default: return condition;
    }
}

static inline fr_op random_binary_op(uint64_t *seed)
{
    return ONE_OF(seed, fr_op, FR_OP_ADD, FR_OP_ADD, FR_OP_SUB, FR_OP_MUL, FR_OP_DIV, FR_OP_REM,
                  FR_OP_MIN, FR_OP_MAX, FR_OP_AND, FR_OP_OR, FR_OP_XOR, FR_OP_SHL, FR_OP_SHR);
}

static inline fr_value random_value(sample_writer *w, const sample_scope *s, fr_dtype type)
{
    fr_value x = random_operand(w, s, type), y = random_operand(w, s, type);
    switch (below(&w->seed, 10)) {
    case 0: return fr__ir_unary(&w->b, ONE_OF(&w->seed, fr_op, FR_OP_NEG, FR_OP_ABS, FR_OP_NOT), x);
    case 1: return fr__ir_select(&w->b, random_condition(w, s), x, y);
    case 2: return fr__ir_cast(&w->b, type, random_condition(w, s));
    case 3:
    case 4: return x;
    default: return fr__ir_binary(&w->b, random_binary_op(&w->seed), x, y);
    }
}

static inline fr_value random_offset(sample_writer *w, const sample_scope *s, int64_t size)
{
    fr_value index = fr__ir_cast(&w->b, FR_INT64, random_value(w, s, random_type(&w->seed)));
    int64_t scale = below(&w->seed, 8) ? size : ONE_OF(&w->seed, int, 1, 2, 12, 32, 256);
    int64_t displacement = below(&w->seed, 4) ? 0 : ONE_OF(&w->seed, int, 1, 4, 16, -16, 128);
    return fr__ir_with(&w->b, FR_OP_ADD, fr__ir_with(&w->b, FR_OP_MUL, index, scale), displacement);
}

static inline void add_random_access(sample_writer *w, sample_scope *s)
{
    fr_ir_builder *b = &w->b;
    uint32_t label = ARRAY_LABEL + below(&w->seed, 4);
    bool is_fixed = label == PRIVATE_LABEL && w->keeps_private_fixed;
    fr_dtype type =
        is_fixed ? ONE_OF(&w->seed, fr_dtype, FR_INT32, FR_UINT32) : random_type(&w->seed);
    int lanes = below(&w->seed, 6) ? 1 : 2;
    int64_t size = (int64_t)lanes * fr__dtypes[type].size;
    fr_byte_address at = {w->buffers[label], .site = b->count};
    at.offset = is_fixed ? fr__ir_integer(b, FR_INT64, size * below(&w->seed, 2))
                         : random_offset(w, s, size);
    if (!below(&w->seed, 5)) at.predicate = random_condition(w, s);
    fr_value x = random_value(w, s, type), *result = &s->values[below(&w->seed, SCOPE_SIZE)];
    if (label == TABLE_LABEL || !below(&w->seed, 3)) {
        *result = fr__ir_read(b, at, type, lanes);
        if (lanes > 1) *result = fr__ir_extract(b, *result, 1);
    } else if (label != PRIVATE_LABEL && lanes == 1 && size >= 4 && !below(&w->seed, 4)) {
        *result = fr__ir_modify(b, FR_OP_ADD, at, x);
    } else {
        fr__ir_write(b, at,
                     lanes == 1 ? x : fr__ir_pack(b, (fr_value[]){x, random_value(w, s, type)}, 2));
    }
}

static inline fr_value add_random_variable(sample_writer *w, sample_scope *s)
{
    fr_value variable = fr__ir_variable(&w->b, random_value(w, s, random_type(&w->seed)));
    s->variable_count -= s->variable_count == SCOPE_SIZE;
    return s->variables[s->variable_count++] = variable;
}

static inline void add_random_statements(sample_writer *w, sample_scope s);

static inline void add_random_loop(sample_writer *w, sample_scope s)
{
    fr_ir_builder *b = &w->b;
    fr_value counter = add_random_variable(w, &s);
    fr_dtype type = fr__ir_type(b, counter);
    fr_op step = ONE_OF(&w->seed, fr_op, FR_OP_ADD, FR_OP_ADD, FR_OP_SUB, FR_OP_MUL, FR_OP_SHR);
    fr_value bound = random_operand(w, &s, type), loop = fr__ir_repeat(b, 0);
    fr_value now = fr__ir_get(b, counter);
    bool falls = step == FR_OP_SUB || step == FR_OP_SHR;
    fr__ir_leave_if(b, fr__ir_binary(b, FR_OP_LE, falls ? now : bound, falls ? bound : now), loop);
    s.exits[s.exit_count++] = loop;
    s.exits[s.exit_count++] = fr__ir_open(b, FR_OP_BLOCK, 0);
    add_random_statements(w, s);
    fr__ir_end(b);
    fr__ir_set(b, counter, fr__ir_with(b, step, fr__ir_get(b, counter), 1 + below(&w->seed, 4)));
    if (!below(&w->seed, 8)) fr__ir_leave(b, s.exits[below(&w->seed, s.exit_count - 1)]);
    fr__ir_end(b);
}

static inline void add_random_branch(sample_writer *w, sample_scope s)
{
    bool has_else = below(&w->seed, 2);
    if (has_else) s.exits[s.exit_count++] = fr__ir_open(&w->b, FR_OP_BLOCK, 0);
    fr__ir_open(&w->b, FR_OP_IF, random_condition(w, &s));
    add_random_statements(w, s);
    if (has_else || (s.exit_count && below(&w->seed, 2)))
        fr__ir_leave(&w->b, s.exits[has_else ? s.exit_count - 1 : below(&w->seed, s.exit_count)]);
    fr__ir_end(&w->b);
    if (!has_else) return;
    add_random_statements(w, s);
    fr__ir_end(&w->b);
}

static inline void add_random_statements(sample_writer *w, sample_scope s)
{
    uint32_t count = s.depth++ ? below(&w->seed, 5) : 10;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t choice = below(&w->seed, s.depth < MAX_SAMPLE_DEPTH ? 10 : 7);
        if (choice == 0 || !s.variable_count) {
            add_random_variable(w, &s);
        } else if (choice == 1) {
            fr_value x = random_value(w, &s, random_type(&w->seed));
            s.values[below(&w->seed, SCOPE_SIZE)] = x;
        } else if (choice < 4) {
            fr_value variable = s.variables[below(&w->seed, s.variable_count)];
            fr__ir_set(&w->b, variable, random_value(w, &s, fr__ir_type(&w->b, variable)));
        } else if (choice < 7) {
            add_random_access(w, &s);
        } else if (choice < 9) {
            add_random_branch(w, s);
        } else {
            add_random_loop(w, s);
        }
    }
}

static inline fr_ir random_sample(uint64_t seed)
{
    sample_writer w = {sample_builder(), seed << 32, .keeps_private_fixed = seed % 2};
    fr_ir_builder *b = &w.b;
    for (uint32_t label = ARRAY_LABEL; label < SAMPLE_LABELS; label++)
        w.buffers[label] =
            sample_buffer(b, label, ONE_OF(&w.seed, uint64_t, 0, 3, 16, 62, 64, 64, 256, 256));
    sample_scope s = {.values = {fr__ir_id(b, FR_OP_GROUP_ID)}};
    s.values[1] = fr__ir_word(b, FR_INT32, NARROW_WORD);
    s.values[2] = fr__ir_word(b, FR_INT64, WIDE_WORD);
    for (int i = 3; i < SCOPE_SIZE; i++)
        s.values[i] = fr__ir_local_id(b, sample_shape, i % 2);
    add_random_statements(&w, s);
    return finish_sample(b);
}

static inline sample_run random_inputs(uint64_t *seed)
{
    sample_run run = {.group = (uint32_t)random_number(seed) & INT32_MAX};
    run.item = below(seed, (uint64_t)sample_shape[0] * sample_shape[1]);
    run.words[ARRAY_WORD + 1] = ONE_OF(seed, uint64_t, 0, 1, 7, 64, 130, 256, 256, 256);
    run.words[NARROW_WORD] = (uint64_t)random_number(seed);
    run.words[WIDE_WORD] = (uint64_t)random_number(seed);
    for (int i = 0; i < SAMPLE_BYTES; i += 4)
        run.memory[ARRAY_LABEL][i] = (uint8_t)random_number(seed);
    return run;
}

/* Private memory may have become variables. */
static inline bool share_results(const sample_run *x, const sample_run *y)
{
    return !memcmp(x->memory[ARRAY_LABEL], y->memory[ARRAY_LABEL], SAMPLE_BYTES) &&
           !memcmp(x->memory[LOCAL_LABEL], y->memory[LOCAL_LABEL], SAMPLE_BYTES);
}

static inline uint64_t sample_count(void)
{
    const char *level = getenv("FERRULE_TEST_LEVEL");
    return level && !strcmp(level, "full") ? 20000 : 1000;
}

#endif
