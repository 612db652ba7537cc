/* The loops of one SIMD level. The includer defines TARGET (function attributes), VECTOR_BYTES,
 * TABLE, TABLE_NAME and ISA, and HAS_F16C and FR_HAS_FMA if those apply. */
#include "backend/cpu/elements.h"
#include "backend/cpu/loops.h"

#define LOOP(name)                                                                                 \
    TARGET static inline void name(void *restrict out, const void *restrict xs,                    \
                                   UNUSED const void *restrict ys, UNUSED const void *restrict zs, \
                                   size_t blocks)
#define UNUSED __attribute__((unused))

/* QUICK loops are unrolled, because their own overhead would match their work. Clang's interleaving
 * would leave remainders, and it warns of loops that a sanitizer keeps scalar. */
#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed"
#define QUICK _Pragma("clang loop vectorize_width(16) interleave_count(1)")
#define PLAIN _Pragma("clang loop interleave_count(1) unroll(disable)")
#elif defined(__SANITIZE_ADDRESS__) /* Unrolling its checks would only slow the build. */
#define QUICK
#define PLAIN
#else
#define QUICK _Pragma("GCC unroll 4")
#define PLAIN
#endif

#define EACH_LANE(pace) pace for (size_t i = 0; i < blocks * FR_BLOCK; i++)
#define OPERAND(T, name, lane) fr_##T name = ((const fr_##T *)name##s)[lane]

#define MAP(name, pace, R, scalars, operands, expression) \
    LOOP(name)                                            \
    {                                                     \
        scalars;                                          \
        EACH_LANE(pace)                                   \
        {                                                 \
            operands;                                     \
            ((fr_##R *)out)[i] = (fr_##R)(expression);    \
        }                                                 \
    }

#define ONE(T) OPERAND(T, x, i)
#define TWO(T)        \
    OPERAND(T, x, i); \
    OPERAND(T, y, i)
#define THREE(X, T)   \
    OPERAND(X, x, i); \
    OPERAND(T, y, i); \
    OPERAND(T, z, i)

#define UNARY(op, T, R, expression) MAP(op##_##T, PLAIN, R, , ONE(T), expression)
#define BINARY(op, T, R, expression) MAP(op##_##T, PLAIN, R, , TWO(T), expression)
#define TERNARY(op, T, R, expression) MAP(op##_##T, PLAIN, R, , THREE(T, T), expression)
#define CHOICE(op, T, R, expression) MAP(op##_##T, QUICK, R, , THREE(BOOL, T), expression)
#define CAST(T, R, expression) MAP(T##_TO_##R, PLAIN, R, , ONE(T), expression)
#define CHEAP(op, T, R, expression)                                                    \
    MAP(op##_##T, QUICK, R, , TWO(T), expression)                                      \
    MAP(op##_##T##_SCALAR_X, QUICK, R, OPERAND(T, x, 0), OPERAND(T, y, i), expression) \
    MAP(op##_##T##_SCALAR_Y, QUICK, R, OPERAND(T, y, 0), OPERAND(T, x, i), expression)

/* Kept as a loop, which GCC vectorises where it would not the unrolled statements. */
#define FOLD_INTO(T, totals, count, others, expression)          \
    _Pragma("GCC unroll 1") for (size_t i = 0; i < (count); i++) \
    {                                                            \
        fr_##T x = (totals)[i], y = (others)[i];                 \
        (totals)[i] = (fr_##T)(expression);                      \
    }

#define FOLDING(op, T, R, expression)                                                            \
    CHEAP(op, T, R, expression)                                                                  \
    TARGET static uint64_t op##_##T##_FOLD(const void *lanes, size_t blocks)                     \
    {                                                                                            \
        fr_##T totals[FR_BLOCK];                                                                 \
        memcpy(totals, lanes, sizeof totals);                                                    \
        for (size_t block = 1; block < blocks; block++)                                          \
            FOLD_INTO(T, totals, FR_BLOCK, (const fr_##T *)lanes + block * FR_BLOCK, expression) \
        FOLD_INTO(T, totals, 8, totals + 8, expression)                                          \
        FOLD_INTO(T, totals, 4, totals + 4, expression)                                          \
        FOLD_INTO(T, totals, 2, totals + 2, expression)                                          \
        FOLD_INTO(T, totals, 1, totals + 1, expression)                                          \
        uint64_t bits = 0;                                                                       \
        memcpy(&bits, totals, sizeof *totals);                                                   \
        return bits;                                                                             \
    }

#define GUARDED(op, T, R, expression, condition, quicker)                        \
    MAP(op##_##T##_ANY, PLAIN, R, , ONE(T), expression)                          \
    MAP(op##_##T##_USUAL, PLAIN, R, , ONE(T), quicker)                           \
    LOOP(op##_##T)                                                               \
    {                                                                            \
        uint32_t all_hold = UINT32_MAX;                                          \
        EACH_LANE(QUICK)                                                         \
        {                                                                        \
            ONE(T);                                                              \
            all_hold &= FR_MASK(condition);                                      \
        }                                                                        \
        (all_hold ? op##_##T##_USUAL : op##_##T##_ANY)(out, xs, ys, zs, blocks); \
    }

#ifdef HAS_F16C
#include <immintrin.h>

#define HALF(op, T, R, expression)

LOOP(FROM_HALF_UINT16)
{
    for (size_t i = 0; i < blocks * FR_BLOCK; i += 8) {
        __m128i halves = _mm_loadu_si128((const void *)((const uint16_t *)xs + i));
        _mm256_storeu_ps((float *)out + i, _mm256_cvtph_ps(halves));
    }
}

LOOP(TO_HALF_FLOAT32)
{
    for (size_t i = 0; i < blocks * FR_BLOCK; i += 8) {
        __m256 floats = _mm256_loadu_ps((const float *)xs + i);
        _mm_storeu_si128((void *)((uint16_t *)out + i),
                         _mm256_cvtps_ph(floats, _MM_FROUND_TO_NEAREST_INT));
    }
}
#else
#define HALF UNARY
#endif

FR_OPERATION_ROWS
FR_CAST_ROWS

#undef UNARY
#undef BINARY
#undef TERNARY
#undef CHOICE
#undef CAST
#undef CHEAP
#undef FOLDING
#undef GUARDED
#undef HALF

#define ROW(op, T, R, ...) {FR_OP_##op, FR_##T, FR_##R, {__VA_ARGS__}},
#define UNARY(op, T, R, ...) ROW(op, T, R, .lanes = op##_##T)
#define BINARY UNARY
#define TERNARY UNARY
#define CHOICE UNARY
#define GUARDED UNARY
#define HALF UNARY
#define CAST(T, R, expression) {FR_OP_CAST, FR_##T, FR_##R, {.lanes = T##_TO_##R}},
/* Narrow types are quick enough without scalar forms, which then take no room. */
#define IF_WIDE(T, loop) __builtin_choose_expr(sizeof(fr_##T) >= 4, loop, NULL)
#define FORMS(name, T) name, IF_WIDE(T, name##_SCALAR_X), IF_WIDE(T, name##_SCALAR_Y)
#define CHEAP(op, T, R, expression) ROW(op, T, R, FORMS(op##_##T, T), NULL)
#define FOLDING(op, T, R, expression) ROW(op, T, R, FORMS(op##_##T, T), op##_##T##_FOLD)

static const fr_loop_row rows[] = {FR_OPERATION_ROWS FR_CAST_ROWS};

TARGET static void fill(void *out, uint64_t pattern, size_t bytes)
{
    typedef uint64_t vector __attribute__((vector_size(VECTOR_BYTES)));
    vector repeated = (vector){0} + pattern;
    for (size_t at = 0; at < bytes; at += 64)
        for (size_t part = 0; part < 64; part += sizeof repeated)
            memcpy((char *)out + at + part, &repeated, sizeof repeated);
}

#define RAMP(n)                                                                           \
    TARGET static void ramp##n(void *out, uint64_t first, uint64_t stride, size_t blocks) \
    {                                                                                     \
        fr_UINT##n value = (fr_UINT##n)first;                                             \
        EACH_LANE(PLAIN)                                                                  \
        {                                                                                 \
            ((fr_UINT##n *)out)[i] = value;                                               \
            value += (fr_UINT##n)stride;                                                  \
        }                                                                                 \
    }

RAMP(32)
RAMP(64)

const fr_loops TABLE = {TABLE_NAME, ISA, rows, sizeof rows / sizeof rows[0], fill, ramp32, ramp64};
