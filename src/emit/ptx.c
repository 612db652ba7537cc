/* Instructions for narrow floats, in the PTX that NVIDIA takes in both CUDA C and OpenCL C. */
#include "emit/dialect.h"

static const char to_bfloat[] = "$T to_bfloat(float x)\n"
                                "{\n"
                                "    $T bits;\n"
                                "    asm(\"cvt.rn.bf16.f32 %0, %1;\" : \"=h\"(bits) : \"f\"(x));\n"
                                "    return bits;\n"
                                "}\n";

#define NARROW_FMA(format)                                                 \
    "$T $o($T x, $T y, $T z)\n"                                            \
    "{\n"                                                                  \
    "    $T bits;\n"                                                       \
    "    asm(\"fma.rn." format                                             \
    " %0, %1, %2, %3;\" : \"=h\"(bits) : \"h\"(x), \"h\"(y), \"h\"(z));\n" \
    "    return bits;\n"                                                   \
    "}\n"

#define ESTIMATE(instruction, operand) \
    "    float estimate;\n"            \
    "    asm(\"" instruction ".f32 %0, %1;\" : \"=f\"(estimate) : \"f\"(" operand "));\n"

/* No quotient of float16 values overflows or underflows here, and one correction leaves it nearer
 * than any is to a tie that it misses. The rest is NaN for infinities and zero divisors. */
static const char half_divide[] =
    "float float16_div(float x, float y)\n"
    "{\n" ESTIMATE(
        "rcp.approx.ftz",
        "y") "    float quotient = x * estimate, rest = fma$f(-y, quotient, x);\n"
             "    return fabs$f(rest) > 0 ? fma$f(rest, estimate, quotient) : quotient;\n"
             "}\n";

/* A quotient of bfloat16 values is far from any tie that it misses. Those that it hits are among
 * float32's subnormals, where a product with the nearest reciprocal lands on them. Scaling keeps
 * that reciprocal normal. */
static const char bfloat_divide[] =
    "float bfloat16_div(float x, float y)\n"
    "{\n"
    "    float scale = fabs$f(y) < 1e-30f ? 16777216.0f : fabs$f(y) > 1e30f ? 0.0625f : 1.0f;\n"
    "    y *= scale;\n" ESTIMATE(
        "rcp.approx.ftz",
        "y") "    float rest = fma$f(-y, estimate, 1.0f);\n"
             "    return x * scale * (rest == rest ? fma$f(rest, estimate, estimate) : estimate);\n"
             "}\n";

#define FUNCTION(name, instruction, operand, scale)                                           \
    "float " name "(float x)\n{\n" ESTIMATE(instruction, operand) "    return estimate" scale \
                                                                  ";\n}\n"

#define HALF_ROW(op, name, ...)                                            \
    {                                                                      \
        op, FR_ONLY(FR_FLOAT32), name "($0)", FUNCTION(name, __VA_ARGS__), \
            .combine = FR_OP_TO_HALF                                       \
    }
#define BFLOAT_ROW(op, name, ...)                                          \
    {                                                                      \
        op, FR_ONLY(FR_FLOAT32), name "($0)", FUNCTION(name, __VA_ARGS__), \
            .combine = FR_OP_TO_BFLOAT                                     \
    }

const fr_spelling fr__ptx_spellings[] = {
    {FR_OP_TO_BFLOAT, FR_ALL_TYPES, "to_bfloat($0)", .helper = to_bfloat},
    {FR_OP_HALF_FMA, FR_ALL_TYPES, "$o($0, $1, $2)", .helper = NARROW_FMA("f16")},
    {FR_OP_BFLOAT_FMA, FR_ALL_TYPES, "$o($0, $1, $2)", .helper = NARROW_FMA("bf16")},
    {FR_OP_DIV, FR_ONLY(FR_FLOAT32), "float16_div($0, $1)", half_divide, .combine = FR_OP_TO_HALF},
    {FR_OP_DIV, FR_ONLY(FR_FLOAT32), "bfloat16_div($0, $1)", bfloat_divide,
     .combine = FR_OP_TO_BFLOAT},
    HALF_ROW(FR_OP_SQRT, "float16_sqrt", "sqrt.approx.ftz", "x", ""),
    BFLOAT_ROW(FR_OP_SQRT, "bfloat16_sqrt", "sqrt.approx", "x", ""),
    HALF_ROW(FR_OP_EXP, "float16_exp", "ex2.approx.ftz", "x * 1.44269504f", ""),
    BFLOAT_ROW(FR_OP_EXP, "bfloat16_exp", "ex2.approx", "x * 1.44269504f", ""),
    /* These two estimates are too rough for float16. */
    BFLOAT_ROW(FR_OP_LOG, "bfloat16_log", "lg2.approx", "x", " * 0.693147181f"),
    BFLOAT_ROW(FR_OP_TANH, "bfloat16_tanh", "tanh.approx", "x", ""),
    {0},
};
