/* The CPU's two tiers give the same bits for every operation and callee of custom kernels. */
#include "custom_tiers.h"
#include "ir_values.h"

enum { IN_WORD = FR_FIXED_WORDS, OUT_WORD = IN_WORD + 2, WORDS = OUT_WORD + 2 };
enum { PAIRS = SAMPLES * SAMPLES, ROW_BYTES = PAIRS * sizeof(uint64_t), MOST_RESULTS = 100 };

/* One kernel with every operation on one type. Operands and results are rows of their buffers. */
typedef struct {
    fr_ir_builder b;
    fr_value item;
    int count;
    fr_instruction results[MOST_RESULTS];
} catalogue;

static void add_result(catalogue *c, fr_instruction at)
{
    fr_dtype type = at.type == FR_BOOL ? FR_UINT8 : at.type;
    fr_value x = fr__ir_cast(&c->b, type, fr__ir_add(&c->b, at));
    fr__ir_write(&c->b,
                 place(&c->b, global_buffer(&c->b, OUT_WORD), c->count * ROW_BYTES, c->item,
                       fr__dtypes[type].size),
                 x);
    c->results[c->count++] = at;
}

static fr_value read_operand(catalogue *c, fr_dtype type, int row)
{
    fr_dtype stored = type == FR_BOOL ? FR_UINT8 : type;
    fr_byte_address at = place(&c->b, global_buffer(&c->b, IN_WORD), row * ROW_BYTES, c->item,
                               fr__dtypes[stored].size);
    return fr__ir_cast(&c->b, type, fr__ir_read(&c->b, at, stored, 1));
}

static void list_operations(catalogue *c, fr_dtype type, bool is_wide)
{
    fr_value x = read_operand(c, type, 0), y = read_operand(c, type, 1);
    fr_value is_x = read_operand(c, FR_BOOL, 2);
    for (fr_op op = FR_OP_NONE; op < FR_OP_COUNT; op++) {
        if (!fr__is_kind(type, fr__ops[op].kinds) || (op == FR_OP_MULHI && type != FR_UINT32))
            continue;
        fr_instruction at = {.op = op, .type = fr__is_comparison(op) ? FR_BOOL : type};
        for (int i = 0; i < fr__ops[op].arity; i++)
            at.in[i] = op == FR_OP_SELECT && i == 0 ? is_x : i == 1 ? y : x;
        add_result(c, at);
        if ((op != FR_OP_DIV && op != FR_OP_REM) || is_float_type(type)) continue;
        for (int divisor = -7; divisor <= 5; divisor += 6)
            add_result(c,
                       (fr_instruction){op, type, .in = {x, fr__ir_integer(&c->b, type, divisor)}});
    }
    for (fr_callee callee = 0; callee < FR_CALLEE_COUNT; callee++)
        if (callee == FR_CALLEE_CLZ ? type == FR_UINT32 : is_float_type(type))
            add_result(c, (fr_instruction){FR_OP_CALL, type, .bits = callee,
                                           .in = {x, fr__callees[callee].arity == 2 ? y : 0}});
    for (size_t i = 0; i < FR_COUNT(ir_types); i++) {
        fr_dtype to = ir_types[i];
        if (fr__dtypes[to].size == 8 && !is_wide) continue;
        add_result(c, (fr_instruction){FR_OP_CAST, to, .in = {x}});
        if (type != FR_BOOL && to != FR_BOOL && fr__dtypes[type].size == fr__dtypes[to].size)
            add_result(c, (fr_instruction){FR_OP_BITCAST, to, .in = {x}});
    }
    if (type == FR_UINT32) add_result(c, (fr_instruction){FR_OP_POPCOUNT, type, .in = {x}});
    if (type == FR_UINT16) add_result(c, (fr_instruction){FR_OP_FROM_HALF, FR_FLOAT32, .in = {x}});
    if (type == FR_FLOAT32) add_result(c, (fr_instruction){FR_OP_TO_HALF, FR_UINT16, .in = {x}});
}

/* Without `is_wide` it has no 64-bit values, and so twice the lanes in a gang. */
static void compare_operations(fr_dtype type, int level, uint32_t group_size, bool is_wide)
{
    static uint64_t inputs[3][PAIRS], outputs[TIERS][MOST_RESULTS][PAIRS];
    catalogue c = {.b = {.is_custom = true, .argument_count = WORDS}};
    c.item = item_index(&c.b, group_size);
    list_operations(&c, type, is_wide);
    fr_ir ir;
    if (!works(fr__ir_finish(&c.b, group_size, &ir))) return;
    ir.form = FR_IR_CUSTOM;
    memcpy(ir.group_shape, ((uint32_t[]){group_size, 1, 1}), sizeof ir.group_shape);
    works(fr__ir_verify(&ir));
    for (size_t i = 0; i < PAIRS; i++) {
        set_element(inputs[0], type, i, sample(type, i % SAMPLES));
        set_element(inputs[1], type, i, sample(type, i / SAMPLES));
        set_element(inputs[2], FR_BOOL, i, i % 3 == 0);
    }
    uint64_t loaded = fr__count_tiers().loaded, words[WORDS] = {[IN_WORD] = word_for(inputs)};
    void *kernel = load_at_level(&ir, level);
    for (int tier = 0; tier < TIERS; tier++) {
        words[OUT_WORD] = word_for(outputs[tier]);
        launch_on(tier, kernel, PAIRS / group_size, words);
    }
    for (int r = 0; r < c.count; r++) {
        fr_dtype result = c.results[r].type;
        for (size_t i = 0; i < PAIRS; i++) {
            uint64_t wanted = get_element(outputs[INTERPRETED][r], result, i);
            uint64_t got = get_element(outputs[COMPILED][r], result, i);
            if (!CHECK_THAT(agrees(result, got, wanted, 0),
                            "%s of %s pair %zu is %s %" PRIx64 ", not %" PRIx64
                            " (level %d, %u items)",
                            fr__ops[c.results[r].op].name, fr__dtypes[type].name, i,
                            fr__dtypes[result].name, got, wanted, level, group_size))
                break;
        }
    }
    unload_compiled(kernel, loaded);
    fr__ir_free(&ir);
}

TEST(every_operation_agrees)
{
    if (!has_compiler()) return;
    for (size_t t = 0; t < FR_COUNT(ir_types); t++) {
        fr_dtype type = ir_types[t];
        bool is_usual = type == FR_FLOAT32, is_wide = fr__dtypes[type].size == 8;
        for (int level = 0; level <= best_level(); level++) {
            bool is_best = level == best_level();
            if (is_full() || is_best) compare_operations(type, level, 64, is_wide);
            if (is_full() || (is_usual && is_best)) compare_operations(type, level, 1, true);
            if (is_full()) compare_operations(type, level, is_wide ? 2 : 32, true);
        }
    }
}
