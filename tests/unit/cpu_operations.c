/* Every operation and cast of the CPU back end, on every type, SIMD level and mix of forms. */
#include "ir_values.h"

#include <inttypes.h>

enum { COUNT = SAMPLES * SAMPLES };

static unsigned allowed_ulps(fr_op op)
{
    bool is_elementary = (op >= FR_OP_EXP && op <= FR_OP_ATANH) || op == FR_OP_POW ||
                         op == FR_OP_ATAN2 || op == FR_OP_HYPOT;
    return is_elementary ? 2 : 0;
}

typedef struct {
    fr_op op;
    fr_dtype operand, result;
} operation;

static fr_dtype operand_type(operation o, int which)
{
    return o.op == FR_OP_SELECT && which == 0 ? FR_BOOL : o.operand;
}

static uint64_t expected(operation o, const uint64_t *x)
{
    if (o.op == FR_OP_CAST) return reference_cast(o.result, o.operand, x[0]);
    return o.op == FR_OP_BITCAST ? x[0] : reference_arithmetic(o.op, o.operand, x[0], x[1], x[2]);
}

/* Bit i of `uniform` makes operand i the same over a group. Every pair of samples meets. */
static void check_forms(operation o, int arity, unsigned uniform)
{
    static uint64_t inputs[3][COUNT], output[COUNT], wanted[COUNT], first_output[COUNT];
    uint32_t group_size = uniform == (1u << arity) - 1 ? 1 : SAMPLES;
    size_t count = arity == 1 ? SAMPLES : COUNT;
    fr_ir_builder b = {0};
    fr_value item = item_index(&b, group_size),
             first = fr__ir_with(&b, FR_OP_MUL, fr__ir_id(&b, FR_OP_GROUP_ID), group_size);
    fr_instruction instruction = {.op = o.op, .type = o.result};
    for (int k = 0; k < 3; k++) {
        fr_value x = load_input(&b, operand_type(o, k), uniform >> k & 1 ? first : item);
        instruction.in[k] = k < arity ? x : 0;
    }
    store_output(&b, item, fr__ir_add(&b, instruction));
    fr_ir ir = finish(&b, group_size);

    for (size_t i = 0; i < count; i++) {
        uint64_t x[3];
        for (int k = 0; k < 3; k++) {
            size_t slow = i / SAMPLES, which = (i + slow * k) % SAMPLES;
            if (group_size > 1 && uniform >> k & 1) which = slow * (2 * k + 1) % SAMPLES;
            x[k] = sample(operand_type(o, k), which);
            set_element(inputs[k], operand_type(o, k), i, x[k]);
        }
        wanted[i] = expected(o, x);
    }
    for (int level = 0; level < level_count(); level++) {
        run_kernel(
            &ir, level, (uint32_t)(count / group_size),
            ARGUMENTS(POINTER(inputs[0]), POINTER(inputs[1]), POINTER(inputs[2]), POINTER(output)));
        for (size_t i = 0; i < count; i++) {
            uint64_t got = get_element(output, o.result, i);
            if (level == 0) first_output[i] = got;
            if (agrees(o.result, got, wanted[i], allowed_ulps(o.op)) &&
                agrees(o.result, got, first_output[i], 0))
                continue;
            CHECK_THAT(false,
                       "%s of %s %" PRIx64 ", %" PRIx64 " is %s %" PRIx64 ", not %" PRIx64
                       " (level %d, uniform operands %u)",
                       fr__ops[o.op].name, fr__dtypes[o.operand].name,
                       get_element(inputs[0], operand_type(o, 0), i),
                       get_element(inputs[1], o.operand, i), fr__dtypes[o.result].name, got,
                       wanted[i], level, uniform);
            break;
        }
    }
    fr__ir_free(&ir);
}

static void check_operation(operation o, int arity)
{
    for (unsigned uniform = 0; uniform < 1u << arity; uniform++)
        check_forms(o, arity, uniform);
}

TEST(arithmetic_matches_the_reference)
{
    for (fr_op op = FR_OP_NONE; op < FR_OP_COUNT; op++) {
        for (size_t t = 0; t < FR_COUNT(ir_types); t++) {
            fr_dtype type = ir_types[t];
            if (!fr__is_kind(type, fr__ops[op].kinds) || (op == FR_OP_MULHI && type != FR_UINT32))
                continue;
            check_operation((operation){op, type, fr__is_comparison(op) ? FR_BOOL : type},
                            fr__ops[op].arity);
        }
    }
}

TEST(casts_match_the_reference)
{
    for (size_t i = 0; i < FR_COUNT(ir_types); i++) {
        for (size_t j = 0; j < FR_COUNT(ir_types); j++) {
            fr_dtype from = ir_types[i], to = ir_types[j];
            check_operation((operation){FR_OP_CAST, from, to}, 1);
            if (from != FR_BOOL && to != FR_BOOL && fr__dtypes[from].size == fr__dtypes[to].size)
                check_operation((operation){FR_OP_BITCAST, from, to}, 1);
        }
    }
}

enum { HALVES = 1 << 16, HALF_INFINITY = 0x7c00, HALF_QUIET = 0x200, HALF_SIGN = 0x8000 };

static void convert_halves(fr_op op, int level, uint32_t group_size, const void *in, void *out)
{
    bool widens = op == FR_OP_FROM_HALF;
    fr_ir_builder b = {0};
    fr_value item = item_index(&b, group_size);
    fr_value x = load_input(&b, widens ? FR_UINT16 : FR_FLOAT32, item);
    fr_instruction conversion = {.op = op, .type = widens ? FR_FLOAT32 : FR_UINT16, .in = {x}};
    store_output(&b, item, fr__ir_add(&b, conversion));
    fr_ir ir = finish(&b, group_size);
    run_kernel(&ir, level, HALVES / group_size, ARGUMENTS(POINTER(in), POINTER(out)));
    fr__ir_free(&ir);
}

/* Infinity's encoding gives 65536, where rounding treats it as lying. */
static float half_position(unsigned half)
{
    unsigned exponent = half >> 10 & 31, significand = (half & 1023) + (exponent ? 1024 : 0);
    float size = ldexpf((float)significand, (int)(exponent ? exponent : 1) - 25);
    return half & HALF_SIGN ? -size : size;
}

static void check_halves(int level, uint32_t group_size)
{
    static uint16_t halves[HALVES], back[HALVES];
    static float floats[HALVES];
    for (unsigned h = 0; h < HALVES; h++)
        halves[h] = (uint16_t)h;
    convert_halves(FR_OP_FROM_HALF, level, group_size, halves, floats);
    convert_halves(FR_OP_TO_HALF, level, group_size, floats, back);
    for (unsigned h = 0; h < HALVES; h++) {
        unsigned size = h & ~HALF_SIGN;
        float wanted = size == HALF_INFINITY ? half_position(h) * INFINITY : half_position(h);
        REQUIRE(size > HALF_INFINITY ? isnan(floats[h]) : floats[h] == wanted);
        REQUIRE(back[h] == (size > HALF_INFINITY ? h | HALF_QUIET : h));
    }
    /* Just below, at and just above each point halfway between neighbours. */
    for (int side = -1; side <= 1; side++) {
        for (unsigned h = 0; h < HALVES; h++) {
            float middle = (half_position(h) + half_position(h + 1)) / 2;
            floats[h] = side ? nextafterf(middle, side > 0 ? 2 * middle : 0) : middle;
        }
        convert_halves(FR_OP_TO_HALF, level, group_size, floats, back);
        for (unsigned h = 0; h < HALVES; h++) {
            unsigned size = h & ~HALF_SIGN, rounds_up = side > 0 || (side == 0 && h % 2);
            if (size < HALF_INFINITY)
                REQUIRE(back[h] == h + rounds_up);
            else if (size < 0x7fff)
                REQUIRE(back[h] == (h & (HALF_SIGN | HALF_INFINITY)));
        }
    }
}

TEST(halves_convert_exactly_and_round_to_even)
{
    for (int level = 0; level < level_count(); level++)
        check_halves(level, 256);
    check_halves(0, 1);
}
