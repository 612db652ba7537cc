/* The accuracy of the CPU's own elementary functions. FERRULE_TEST_EXHAUSTIVE=1 tries every
 * float32, and 2^32 float64 values, instead of a sample. */
#include "backend/cpu/maths.h"
#include "backend/cpu/tier.h"
#include "cpu_kernel.h"
#include "ir_reference.h"
#include "support/start.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>

enum { BATCH = 1 << 16, LANES = 256, SAMPLED_BATCHES = 6 };

/* Compiled code calls the same loops, and would take the place of the scalar steps. */
__attribute__((constructor)) static void only_interpret(void)
{
    fr__set_tier_policy(FR_TIER_NEVER);
}

typedef struct {
    fr_op op;
    fr_dtype type;
    double most_ulps;
    double (*exact32)(double);
    long double (*exact64)(long double);
} function;

static const function functions[] = {
    {FR_OP_EXP, FR_FLOAT32, 1.1, exp, NULL},      {FR_OP_EXPM1, FR_FLOAT32, 1.5, expm1, NULL},
    {FR_OP_LOG, FR_FLOAT32, 1, log, NULL},        {FR_OP_LOG1P, FR_FLOAT32, 1.5, log1p, NULL},
    {FR_OP_LOG2, FR_FLOAT32, 1, log2, NULL},      {FR_OP_LOG10, FR_FLOAT32, 1, log10, NULL},
    {FR_OP_SINH, FR_FLOAT32, 1.8, sinh, NULL},    {FR_OP_COSH, FR_FLOAT32, 1.6, cosh, NULL},
    {FR_OP_TANH, FR_FLOAT32, 1.5, tanh, NULL},    {FR_OP_SIN, FR_FLOAT32, 0.7, sin, NULL},
    {FR_OP_COS, FR_FLOAT32, 0.7, cos, NULL},      {FR_OP_EXP, FR_FLOAT64, 1.1, NULL, expl},
    {FR_OP_EXPM1, FR_FLOAT64, 1.6, NULL, expm1l}, {FR_OP_LOG, FR_FLOAT64, 1, NULL, logl},
    {FR_OP_LOG1P, FR_FLOAT64, 1.5, NULL, log1pl}, {FR_OP_TANH, FR_FLOAT64, 1.5, NULL, tanhl},
    {FR_OP_ERF, FR_FLOAT32, 1.5, erf, NULL},      {FR_OP_ERF, FR_FLOAT64, 1.8, NULL, erfl},
    {FR_OP_TAN, FR_FLOAT32, 1, tan, NULL},        {FR_OP_ASIN, FR_FLOAT32, 0.6, asin, NULL},
    {FR_OP_ACOS, FR_FLOAT32, 0.6, acos, NULL},    {FR_OP_ATAN, FR_FLOAT32, 0.6, atan, NULL},
    {FR_OP_SIN, FR_FLOAT64, 0.9, NULL, sinl},     {FR_OP_COS, FR_FLOAT64, 0.9, NULL, cosl},
};

/* With one lane, the scalar steps compute it instead of the loops. */
static void apply(fr_op op, fr_dtype type, int level, uint32_t lanes, const void *in, void *out,
                  uint32_t count)
{
    fr_ir_builder b = {0};
    fr_value item = item_index(&b, lanes);
    store_output(&b, item, fr__ir_unary(&b, op, load_input(&b, type, item)));
    fr_ir ir = finish(&b, lanes);
    run_kernel(&ir, level, count / lanes, ARGUMENTS(POINTER(in), POINTER(out)));
    fr__ir_free(&ir);
}

/* Any bits at all, and numbers from the ranges where the methods change or results overflow. Each
 * run is of one kind, so that the loops' quicker ways are taken too. */
static uint64_t sampled_input(fr_dtype type, uint64_t index)
{
    static const double reaches[] = {1.1, 3, 22, 87, 110, 750, 1e6, 2e6};
    uint64_t state = index, random = next_random(&state);
    uint64_t kind = index / LANES % 12;
    if (kind >= FR_COUNT(reaches)) return type == FR_FLOAT32 ? random >> 32 : random;
    double x = (double)(int64_t)random * 0x1p-63 * reaches[kind];
    if (index / LANES % 5 == 0) x = fabs(x);
    if (kind == 6 && index % 2) x = rint(x / M_PI_2) * M_PI_2;
    return fr__float_bits(type, x);
}

static double error_in_ulps(fr_dtype type, long double exact, uint64_t output)
{
    double got = float_value(type, output);
    bool is_single = type == FR_FLOAT32;
    uint64_t rounded = fr__float_bits(type, (double)exact);
    if (!isfinite(got) || !isfinite(float_value(type, rounded)) || exact == 0)
        return agrees(type, output, rounded, 0) ? 0 : INFINITY;
    int least = is_single ? FLT_MIN_EXP : DBL_MIN_EXP, exponent;
    frexpl(exact, &exponent);
    int digits = is_single ? FLT_MANT_DIG : DBL_MANT_DIG;
    return (double)ldexpl(fabsl(got - exact), digits - (exponent < least ? least : exponent));
}

static void check_accuracy(const function *f)
{
    static uint64_t in[BATCH], out[BATCH], other[BATCH];
    bool is_exhaustive = getenv("FERRULE_TEST_EXHAUSTIVE") != NULL;
    uint64_t batches = test_is_emulated() ? 1 : SAMPLED_BATCHES;
    uint64_t count = is_exhaustive ? (uint64_t)1 << 32 : batches * BATCH;
    double worst = 0, worst_at = 0;
    for (uint64_t first = 0; first < count; first += BATCH) {
        for (uint64_t i = 0; i < BATCH; i++) {
            bool counts_up = is_exhaustive && f->type == FR_FLOAT32;
            set_element(in, f->type, i, counts_up ? first + i : sampled_input(f->type, first + i));
        }
        apply(f->op, f->type, 0, 1, in, out, BATCH);
        for (int level = 0; level < level_count(); level++) {
            apply(f->op, f->type, level, LANES, in, other, BATCH);
            for (size_t i = 0; i < BATCH; i++)
                REQUIRE(agrees(f->type, get_element(other, f->type, i),
                               get_element(out, f->type, i), 0));
        }
        for (size_t i = 0; i < BATCH; i++) {
            double x = float_value(f->type, get_element(in, f->type, i));
            double error = error_in_ulps(f->type, f->exact32 ? f->exact32(x) : f->exact64(x),
                                         get_element(out, f->type, i));
            if (error <= worst) continue;
            worst = error;
            worst_at = x;
        }
    }
    printf("     %s of %s: %.3f ulp at %a\n", fr__ops[f->op].name, fr__dtypes[f->type].name, worst,
           worst_at);
    CHECK(worst <= f->most_ulps);
}

TEST(float32_functions_are_accurate)
{
    for (size_t i = 0; i < FR_COUNT(functions); i++)
        if (functions[i].exact32) check_accuracy(&functions[i]);
}

TEST(float64_functions_are_accurate)
{
    if (LDBL_MANT_DIG < 64) {
        test_skip("long double is too short to be the reference");
        return;
    }
    for (size_t i = 0; i < FR_COUNT(functions); i++)
        if (functions[i].exact64) check_accuracy(&functions[i]);
}

/* Every pair of awkward numbers, and then samples of every pair of kinds. */
static void choose_pairs(float *x, float *y)
{
    static const float awkward[] = {0,           0x1p-149f,     0x1p-126f, 0.5f,    0x1.fffffep-1f,
                                    1,           0x1.000002p0f, 1.5f,      2,       3,
                                    10,          127,           128,       149,     150,
                                    0x1p23f + 1, 0x1p24f,       0x1p31f,   FLT_MAX, INFINITY,
                                    NAN};
    const size_t count = 2 * FR_COUNT(awkward);
    for (size_t i = 0; i < BATCH; i++) {
        if (i < count * count) {
            x[i] = awkward[i % count / 2] * (i % 2 ? -1.0f : 1.0f);
            y[i] = awkward[i / count / 2] * (i / count % 2 ? -1.0f : 1.0f);
            continue;
        }
        set_element(x, FR_FLOAT32, i, sampled_input(FR_FLOAT32, i));
        set_element(y, FR_FLOAT32, i, sampled_input(FR_FLOAT32, (i + BATCH) * (LANES + 1)));
        if (i % 5 == 0) y[i] = rintf(y[i]);
    }
}

static void check_pairs(fr_op op, double (*exact)(double, double))
{
    static float x[BATCH], y[BATCH], out[BATCH], first[BATCH];
    choose_pairs(x, y);
    fr_ir_builder b = {0};
    fr_value item = item_index(&b, LANES), left = load_input(&b, FR_FLOAT32, item);
    store_output(&b, item, fr__ir_binary(&b, op, left, load_input(&b, FR_FLOAT32, item)));
    fr_ir ir = finish(&b, LANES);
    double worst = 0;
    for (int level = 0; level < level_count(); level++) {
        run_kernel(&ir, level, BATCH / LANES, ARGUMENTS(POINTER(x), POINTER(y), POINTER(out)));
        if (level == 0) memcpy(first, out, sizeof out);
        for (size_t i = 0; i < BATCH; i++) {
            uint64_t got = get_element(out, FR_FLOAT32, i);
            double error = error_in_ulps(FR_FLOAT32, exact(x[i], y[i]), got);
            worst = fmax(worst, error);
            if (!CHECK_THAT(error <= 0.6 &&
                                agrees(FR_FLOAT32, got, get_element(first, FR_FLOAT32, i), 0),
                            "%s(%a, %a) is %a", fr__ops[op].name, x[i], y[i], out[i]))
                break;
        }
    }
    printf("     %s of float32: %.3f ulp\n", fr__ops[op].name, worst);
    fr__ir_free(&ir);
}

TEST(float32_functions_of_two_are_accurate)
{
    check_pairs(FR_OP_POW, pow);
    check_pairs(FR_OP_ATAN2, atan2);
    check_pairs(FR_OP_HYPOT, hypot);
}

TEST(a_fused_multiplication_rounds_once_without_the_instruction_too)
{
    /* The product is just under half of z's last place, by less than float64 can tell. */
    static volatile float x = 1 + 0x1p-23f, y = 0x1.fffffcp-25f, z = 1 + 0x1p-23f;
    CHECK((float)((double)x * y + z) != z && fr__fma(x, y, z) == z);
    float small = 0x1p-127f + 0x1p-149f;
    CHECK(fr__fma(x * 0x1p-63f, y * 0x1p-63f, small) == small);
}

static void check_exact(fr_op op, fr_dtype type, double x, double wanted)
{
    uint64_t in[LANES] = {fr__float_bits(type, x)}, out[LANES] = {0};
    apply(op, type, level_count() - 1, LANES, in, out, LANES);
    uint64_t got = get_element(out, type, 0);
    CHECK_THAT(got == fr__float_bits(type, wanted), "%s(%g) in %s is %a, not %g", fr__ops[op].name,
               x, fr__dtypes[type].name, float_value(type, got), wanted);
}

TEST(round_answers_are_exact)
{
    for (fr_dtype type = FR_FLOAT32; type <= FR_FLOAT64; type++) {
        check_exact(FR_OP_EXP, type, 0, 1);
        check_exact(FR_OP_EXP, type, -INFINITY, 0);
        check_exact(FR_OP_EXPM1, type, -INFINITY, -1);
        check_exact(FR_OP_LOG, type, 1, 0);
        check_exact(FR_OP_COS, type, 0, 1);
        check_exact(FR_OP_COS, type, M_PI, -1);
        check_exact(FR_OP_SIN, type, M_PI / 2, 1);
        check_exact(FR_OP_COSH, type, 0, 1);
        check_exact(FR_OP_TANH, type, -INFINITY, -1);
        check_exact(FR_OP_ERF, type, -INFINITY, -1);
        for (int k = -149; k < 128; k++)
            check_exact(FR_OP_LOG2, type, ldexp(1, k), k);
        for (int k = -37; k <= 38; k++)
            check_exact(FR_OP_LOG10, type, pow(10, k), k);
    }
}
