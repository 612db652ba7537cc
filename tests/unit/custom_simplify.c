/* Simplifying keeps a custom kernel's meaning, and removes what it should. */
#include "custom_random.h"

static void put(fr_ir_builder *b, fr_value x)
{
    fr__ir_write(b, element(b, sample_buffer(b, ARRAY_LABEL, 0), int32_constant(b, 0)), x);
}

static fr_value unknown(fr_ir_builder *b)
{
    return fr__ir_word(b, FR_INT32, NARROW_WORD);
}

static void add_to(fr_ir_builder *b, fr_value variable, int64_t step)
{
    fr__ir_set(b, variable, fr__ir_with(b, FR_OP_ADD, fr__ir_get(b, variable), step));
}

/* Simplifies a kernel, and compares its operations, apart from those that have no operands. */
#define BECOMES(b, wanted) check_becomes(b, wanted, __LINE__)
static void check_becomes(fr_ir_builder *b, const char *wanted, int line)
{
    fr_ir ir = finish_sample(b);
    CHECK_OK(fr__custom_simplify(&ir));
    fr_text got = {0};
    for (fr_value value = 1; value < ir.count; value++)
        if (ir.code[value].in[0] || fr__opens_region(ir.code[value].op))
            fr__text_printf(&got, "%s%s", got.length ? " " : "", fr__ops[ir.code[value].op].name);
    test_check(!strcmp(fr__text_string(&got), wanted), __FILE__, line, "got \"%.200s\"",
               fr__text_string(&got));
    fr__text_free(&got);
    fr__ir_free(&ir);
    *b = sample_builder();
}

TEST(forwards_variables)
{
    fr_ir_builder b = sample_builder();
    fr_value x = fr__ir_variable(&b, unknown(&b));
    add_to(&b, x, 1);
    add_to(&b, x, 2);
    put(&b, fr__ir_get(&b, x));
    BECOMES(&b, "add write");

    fr_value limit = fr__ir_variable(&b, unknown(&b));
    fr_value i = fr__ir_variable(&b, int32_constant(&b, 0));
    fr_value idle = fr__ir_variable(&b, unknown(&b)), loop = fr__ir_repeat(&b, 0);
    fr_value bound = fr__ir_get(&b, limit);
    fr__ir_leave_if(&b, fr__ir_binary(&b, FR_OP_LE, bound, fr__ir_get(&b, i)), loop);
    put(&b, fr__ir_get(&b, i));
    add_to(&b, idle, 1);
    add_to(&b, i, 1);
    fr__ir_end(&b);
    BECOMES(&b, "variable repeat get le if leave end write add set end");
}

TEST(folds_branches)
{
    fr_ir_builder b = sample_builder();
    fr_value result = fr__ir_variable(&b, int32_constant(&b, 0));
    fr_value call = fr__ir_open(&b, FR_OP_BLOCK, 0);
    fr__ir_open(&b, FR_OP_IF, fr__ir_with(&b, FR_OP_LT, fr__ir_get(&b, result), 1));
    fr__ir_set(&b, result, unknown(&b));
    fr__ir_leave(&b, call);
    fr__ir_end(&b);
    put(&b, int32_constant(&b, 5));
    fr__ir_end(&b);
    put(&b, fr__ir_get(&b, result));
    BECOMES(&b, "write");

    fr_value once = fr__ir_repeat(&b, 0);
    fr__ir_open(&b, FR_OP_IF, fr__ir_with(&b, FR_OP_LT, unknown(&b), 1));
    fr__ir_end(&b);
    put(&b, unknown(&b));
    fr__ir_leave(&b, once);
    fr__ir_end(&b);
    BECOMES(&b, "write");

    fr_value both = fr__ir_variable(&b, fr__ir_with(&b, FR_OP_LT, unknown(&b), 9));
    fr__ir_open(&b, FR_OP_IF, fr__ir_get(&b, both));
    fr__ir_set(&b, both, fr__ir_with(&b, FR_OP_NE, unknown(&b), 3));
    fr__ir_end(&b);
    put(&b, fr__ir_cast(&b, FR_INT32, fr__ir_get(&b, both)));
    BECOMES(&b, "lt ne and cast write");
}

TEST(merges_a_branch_into_a_predicate)
{
    fr_ir_builder b = sample_builder();
    fr_value x = fr__ir_variable(&b, int32_constant(&b, 0));
    fr__ir_open(&b, FR_OP_IF, fr__ir_with(&b, FR_OP_LT, unknown(&b), 9));
    fr_byte_address at = element(&b, sample_buffer(&b, ARRAY_LABEL, 0), int32_constant(&b, 1));
    at.predicate = fr__ir_with(&b, FR_OP_NE, unknown(&b), 3);
    fr__ir_set(&b, x, fr__ir_read(&b, at, FR_INT32, 1));
    fr__ir_end(&b);
    put(&b, fr__ir_get(&b, x));
    BECOMES(&b, "lt ne and read write");
}

TEST(narrows_arithmetic)
{
    fr_ir_builder b = sample_builder();
    fr_value group = fr__ir_cast(&b, FR_INT64, fr__ir_id(&b, FR_OP_GROUP_ID));
    fr_value item = fr__ir_cast(&b, FR_INT64, fr__ir_local_id(&b, sample_shape, 0));
    fr_value id = fr__ir_binary(&b, FR_OP_ADD, fr__ir_with(&b, FR_OP_MUL, group, 16), item);
    put(&b, fr__ir_cast(&b, FR_INT32, fr__ir_cast(&b, FR_UINT64, id)));
    BECOMES(&b, "mul add write");
}

TEST(sees_through_memory)
{
    fr_ir_builder b = sample_builder();
    fr_value table = sample_buffer(&b, TABLE_LABEL, 16);
    fr_value reference = fr__ir_add(&b, (fr_instruction){FR_OP_REFERENCE, FR_INT32, .in = {table}});
    fr_value same = fr__ir_add(&b, (fr_instruction){FR_OP_REFERENT, FR_UINT8, .in = {reference}});
    put(&b, fr__ir_read(&b, element(&b, same, int32_constant(&b, 3)), FR_INT32, 1));
    put(&b, fr__ir_read(&b, element(&b, same, int32_constant(&b, 4)), FR_INT32, 1));
    BECOMES(&b, "write read write");

    for (int is_fixed = 0; is_fixed < 2; is_fixed++) {
        fr_value pair = sample_buffer(&b, PRIVATE_LABEL, 8), one = int32_constant(&b, 1);
        fr__ir_write(&b, element(&b, pair, one), unknown(&b));
        put(&b, fr__ir_read(&b, element(&b, pair, is_fixed ? one : unknown(&b)), FR_FLOAT32, 1));
        BECOMES(&b, is_fixed ? "bitcast write" : "write cast mul read write");
    }

    fr_byte_address at = element(&b, sample_buffer(&b, LOCAL_LABEL, 4), int32_constant(&b, 0));
    fr__ir_read(&b, at, FR_INT32, 1);
    at.is_volatile = true;
    fr__ir_read(&b, at, FR_INT32, 1);
    BECOMES(&b, "read");
}

enum { OPERAND_COUNT = 4000 };

static uint64_t random_bits(uint64_t *seed, fr_dtype type)
{
    int64_t number = random_number(seed);
    if (!is_float_type(type)) return fr__integer_bits(type, number);
    double scale = ONE_OF(seed, double, 1, 1, -1, 0.3, 2, 1e-40, 1e300, INFINITY);
    return fr__float_bits(type, (double)number * scale);
}

/* Returns how many of the operands were folded. */
static int check_constants(fr_op op, fr_dtype type, fr_dtype from)
{
    int folded = 0;
    uint64_t seed = 0;
    for (size_t i = 0; i < OPERAND_COUNT; i++) {
        uint64_t x = random_bits(&seed, from), in[3] = {x, random_bits(&seed, from)}, got;
        if (!fr__evaluate_constants(op, type, from, in[0], in[1], &got)) continue;
        if (!CHECK_THAT(agrees(type, got, reference_result(op, type, from, in), 0),
                        "%s of %s to %s, operands %zu", fr__ops[op].name, fr_dtype_name(from),
                        fr_dtype_name(type), i))
            break;
        folded++;
    }
    return folded;
}

TEST(folds_constants_exactly)
{
    for (size_t i = 0; i < FR_COUNT(ir_types); i++) {
        fr_dtype from = ir_types[i];
        for (size_t j = 0; j < FR_COUNT(ir_types); j++)
            CHECK(check_constants(FR_OP_CAST, ir_types[j], from) > OPERAND_COUNT / 2);
        for (fr_op op = FR_OP_NONE; op < FR_OP_SELECT; op++) {
            if (!fr__is_kind(from, fr__ops[op].kinds) || (op == FR_OP_MULHI && from != FR_UINT32))
                continue;
            int folded = check_constants(op, fr__is_comparison(op) ? FR_BOOL : from, from);
            CHECK(folded > 0 || is_float_type(from) || op == FR_OP_POW);
        }
    }
}

TEST(keeps_the_meaning_of_random_kernels)
{
    uint64_t compared = 0, before = 0, after = 0;
    for (uint64_t seed = 0; seed < sample_count(); seed++) {
        fr_ir raw = random_sample(seed), simple = random_sample(seed);
        bool is_right = CHECK_OK(fr__custom_simplify(&simple));
        for (uint64_t i = 0, state = seed; i < 4 && is_right; i++) {
            sample_run inputs = random_inputs(&state), wanted = evaluate_sample(&raw, inputs);
            if (!wanted.has_ended) continue;
            sample_run got = evaluate_sample(&simple, inputs);
            is_right = got.has_ended && share_results(&got, &wanted);
            compared++;
        }
        before += raw.count;
        after += simple.count;
        fr__ir_free(&raw);
        fr__ir_free(&simple);
        if (!CHECK_THAT(is_right, "seed %d", (int)seed)) return;
    }
    CHECK(compared > 2 * sample_count() && after < before * 2 / 3);
}

TEST(takes_any_depth)
{
    enum { DEPTH = 20000 };
    fr_ir_builder b = sample_builder();
    fr_value x = fr__ir_variable(&b, unknown(&b));
    for (int i = 0; i < DEPTH; i++) {
        fr__ir_open(&b, FR_OP_BLOCK, 0);
        add_to(&b, x, 1);
    }
    for (int i = 0; i < DEPTH; i++)
        fr__ir_end(&b);
    put(&b, fr__ir_get(&b, x));
    BECOMES(&b, "add write");
}
