/* Seeded random custom kernels, full of wrapping arithmetic and of accesses that are nearly right.
 */
#ifndef FR_TESTS_UNIT_CUSTOM_RANDOM_H
#define FR_TESTS_UNIT_CUSTOM_RANDOM_H

#include "custom_samples.h"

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
    fr_dtype type = random_type(&w->seed);
    fr_value index = fr__ir_cast(&w->b, FR_INT64, random_value(w, s, type));
    /* The evaluator sees only offsets, and so not an index that makes one wrap. */
    if (fr__dtypes[type].size == 8 || !fr__is_integer(type))
        index = fr__ir_with(&w->b, FR_OP_SHR, fr__ir_with(&w->b, FR_OP_SHL, index, 9), 9);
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
