/* CUDA C as NVRTC takes it, with no headers, for sm_50 and later. */
#include "emit/dialect.h"
#include "emit/ptx.h"

/* PTX's min and max put -0 below +0. From sm_80 they can also pass NaN on. */
static const char float32_extreme[] =
    "float $o_$N(float x, float y)\n"
    "{\n"
    "    float best;\n"
    "#if __CUDA_ARCH__ >= 800\n"
    "    asm(\"$o.NaN.f32 %0, %1, %2;\" : \"=f\"(best) : \"f\"(x), \"f\"(y));\n"
    "    return best;\n"
    "#else\n"
    "    asm(\"$o.f32 %0, %1, %2;\" : \"=f\"(best) : \"f\"(x), \"f\"(y));\n"
    "    return x != x ? x : y != y ? y : best;\n"
    "#endif\n"
    "}\n";

/* CUDA's own rounds the greatest double up to infinity, however small the other side. */
static const char hypot_float64[] =
    "double hypot_$N(double x, double y)\n"
    "{\n"
    "    double a = fabs(x), b = fabs(y);\n"
    "    return b < a * 1e-9 ? a : a < b * 1e-9 ? b : hypot(a, b);\n"
    "}\n";

static const char from_half[] = "float from_half(unsigned short bits)\n"
                                "{\n"
                                "    float x;\n"
                                "    asm(\"cvt.f32.f16 %0, %1;\" : \"=f\"(x) : \"h\"(bits));\n"
                                "    return x;\n"
                                "}\n";

static const char to_half[] = "unsigned short to_half(float x)\n"
                              "{\n"
                              "    unsigned short bits;\n"
                              "    asm(\"cvt.rn.f16.f32 %0, %1;\" : \"=h\"(bits) : \"f\"(x));\n"
                              "    return bits;\n"
                              "}\n";

static const char add_float64[] =
    "double add_to_$a(double *target, double x)\n"
    "{\n"
    "#if __CUDA_ARCH__ >= 600\n"
    "    return atomicAdd(target, x);\n"
    "#else\n"
    "    $U seen = $B(*target), expected;\n"
    "    do {\n"
    "        expected = seen;\n"
    "        seen = atomicCAS(($U *)target, expected, ($U)$B(__dadd_rn($F(expected), x)));\n"
    "    } while (seen != expected);\n"
    "    return $F(seen);\n"
    "#endif\n"
    "}\n";

/* Waits for the kernel before, and lets the next one start. Compilers take a read-only buffer for
 * constant, and may load from it ahead of any statement; but not ahead of a return that depends on
 * the wait. A grid has one dimension, so that return is never taken. */
static const char await_previous[] =
    "#if __CUDA_ARCH__ >= 900\n"
    "    unsigned never;\n"
    "    asm volatile(\"griddepcontrol.wait; griddepcontrol.launch_dependents; \"\n"
    "                 \"mov.u32 %0, %%ctaid.y;\" : \"=r\"(never) :: \"memory\");\n"
    "    if (never) return;\n"
    "#endif\n";

static const fr_spelling spellings[] = {
    /* The _rn forms are never contracted into an FMA, whatever the compiler's options. */
    {FR_OP_ADD, FR_ONLY(FR_FLOAT32), .pattern = "__fadd_rn($0, $1)"},
    {FR_OP_ADD, FR_ONLY(FR_FLOAT64), .pattern = "__dadd_rn($0, $1)"},
    {FR_OP_SUB, FR_ONLY(FR_FLOAT32), .pattern = "__fsub_rn($0, $1)"},
    {FR_OP_SUB, FR_ONLY(FR_FLOAT64), .pattern = "__dsub_rn($0, $1)"},
    {FR_OP_MUL, FR_ONLY(FR_FLOAT32), .pattern = "__fmul_rn($0, $1)"},
    {FR_OP_MUL, FR_ONLY(FR_FLOAT64), .pattern = "__dmul_rn($0, $1)"},
    {FR_OP_MIN, FR_ONLY(FR_FLOAT32), "min_$N($0, $1)", .helper = float32_extreme},
    {FR_OP_MAX, FR_ONLY(FR_FLOAT32), "max_$N($0, $1)", .helper = float32_extreme},
    {FR_OP_HYPOT, FR_ONLY(FR_FLOAT64), "hypot_$N($0, $1)", .helper = hypot_float64},
    {FR_OP_MULHI, FR_ALL_TYPES, .pattern = "__umulhi($0, $1)"},
    {FR_OP_FROM_HALF, FR_ALL_TYPES, "from_half($0)", .helper = from_half},
    {FR_OP_TO_HALF, FR_ALL_TYPES, "to_half($0)", .helper = to_half},
    {FR_OP_GROUP_ID, FR_ALL_TYPES, .pattern = "(int)blockIdx.x"},
    {FR_OP_LOCAL_ID, FR_ALL_TYPES, .pattern = "(int)threadIdx.x"},
    {FR_OP_SHUFFLE, FR_ALL_TYPES, .pattern = "__shfl_sync(0xffffffffu, $0, $1)"},
    {FR_OP_MATCH, FR_ALL_TYPES, "match_byte($0)", .helper = FR_PTX_MATCH},
    {FR_OP_POPCOUNT, FR_ALL_TYPES, .pattern = "($T)__popc($0)"},
    {FR_OP_ATOMIC, FR_INTEGER_TYPES, "atomicAdd(($U *)&$E, ($U)$3)", .combine = FR_OP_ADD},
    {FR_OP_ATOMIC, FR_ONLY(FR_FLOAT32), "atomicAdd(&$E, $3)", .combine = FR_OP_ADD},
    {FR_OP_ATOMIC, FR_ONLY(FR_FLOAT64), "add_to_$a(&$E, $3)", add_float64, .combine = FR_OP_ADD},
    {FR_OP_ATOMIC, FR_ALL_TYPES, "atomicMax(&$E, $3)", .combine = FR_OP_MAX},
    {FR_OP_ATOMIC, FR_ALL_TYPES, "atomicExch(&$E, $3)", .combine = FR_OP_NONE},
    {0},
};

/* These two conversions saturate, and give 0 for NaN. Wider ones do not. */
#define TRUNCATE(format)                                                        \
    "$T truncate_to_$N(float x)\n"                                              \
    "{\n"                                                                       \
    "    $T whole;\n"                                                           \
    "    asm(\"cvt.rzi." format ".f32 %0, %1;\" : \"=r\"(whole) : \"f\"(x));\n" \
    "    return whole;\n"                                                       \
    "}\n"

static const fr_spelling custom_spellings[] = {
    {FR_OP_CAST, FR_ONLY(FR_INT32), "truncate_to_$N($0)", TRUNCATE("s32"),
     .from_types = FR_ONLY(FR_FLOAT32)},
    {FR_OP_CAST, FR_ONLY(FR_UINT32), "truncate_to_$N($0)", TRUNCATE("u32"),
     .from_types = FR_ONLY(FR_FLOAT32)},
    {FR_OP_CALL, FR_ONLY(FR_UINT32), .pattern = "($T)__clz((int)$0)"},
    {FR_OP_FENCE, ~0u, .pattern = "__threadfence()"},
    {FR_OP_MODIFY, FR_INTEGER_TYPES, "($T)atomicAdd(($U *)$P, ($U)$3)", .combine = FR_OP_ADD},
    {FR_OP_MODIFY, FR_ONLY(FR_FLOAT32), "atomicAdd(($T *)$P, $3)", .combine = FR_OP_ADD},
    {FR_OP_MODIFY, FR_ONLY(FR_FLOAT64), "add_to_$a(($T *)$P, $3)", add_float64,
     .combine = FR_OP_ADD},
    {FR_OP_MODIFY, FR_ALL_TYPES, "atomicMin(($T *)$P, $3)", .combine = FR_OP_MIN},
    {FR_OP_MODIFY, FR_ALL_TYPES, "atomicMax(($T *)$P, $3)", .combine = FR_OP_MAX},
    {FR_OP_MODIFY, FR_ALL_TYPES, "($T)atomicAnd(($U *)$P, ($U)$3)", .combine = FR_OP_AND},
    {FR_OP_MODIFY, FR_ALL_TYPES, "($T)atomicOr(($U *)$P, ($U)$3)", .combine = FR_OP_OR},
    {FR_OP_MODIFY, FR_ALL_TYPES, "($T)atomicXor(($U *)$P, ($U)$3)", .combine = FR_OP_XOR},
    {FR_OP_MODIFY, FR_ALL_TYPES, "($T)atomicExch(($U *)$P, ($U)$3)", .combine = FR_OP_NONE},
    {FR_OP_MODIFY, FR_ALL_TYPES, "($T)atomicCAS(($U *)$P, ($U)$3.x, ($U)$3.y)",
     .combine = FR_OP_EQ},
    {0},
};

/* CUDA's own vectors cannot be made to alias. */
#define ALIASING_VECTOR(lanes) \
    "struct __attribute__((may_alias, aligned(sizeof($V)))) $M { any_$N " lanes "; };\n"

static const fr_custom_dialect custom = {
    .aliasing_vectors = {ALIASING_VECTOR("x, y"), ALIASING_VECTOR("x, y, z, w")},
    /* Constant memory is small, and serves one address at a time. */
    .table_prefix = "static __device__ const ",
    .flat_local_id = "threadIdx.x",
    .assume = "__builtin_assume",
    .barrier = "__syncthreads()",
    .spellings = custom_spellings,
};

const fr_dialect fr__cuda_c = {
    .types =
        {
            [FR_BOOL] = {.name = "bool"},
            [FR_INT8] = {"signed char", .vector_stem = "char"},
            [FR_INT16] = {"short", .vector_stem = "short"},
            [FR_INT32] = {"int", .vector_stem = "int"},
            [FR_INT64] = {"long long", "longlong", .literal_suffix = "ll"},
            [FR_UINT8] = {"unsigned char", .vector_stem = "uchar"},
            [FR_UINT16] = {"unsigned short", .vector_stem = "ushort"},
            [FR_UINT32] = {"unsigned", "uint", .literal_suffix = "u"},
            [FR_UINT64] = {"unsigned long long", "ulonglong", .literal_suffix = "ull"},
            [FR_FLOAT32] = {"float", "float", .maths_suffix = "f", .from_bits = "__uint_as_float",
                            .to_bits = "__float_as_uint"},
            [FR_FLOAT64] = {"double", "double", .from_bits = "__longlong_as_double",
                            .to_bits = "__double_as_longlong"},
        },
    .helper_prefix = "static __device__ __forceinline__ ",
    .kernel_prefix = {"extern \"C\" __global__ void __launch_bounds__(", ")"},
    .bounds_groups = true,
    .await_previous = await_previous,
    .no_alias = "__restrict__ ",
    .local_array_prefix = "__shared__ __attribute__((aligned(16))) ",
    .vector_literal = {"$V{", "}"},
    .table_word = "__attribute__((aligned(8))) ",
    .barrier = "__syncthreads()",
    .compute_now = "asm volatile(\"\" :: \"f\"($3) : \"memory\"); ",
    .spellings = spellings,
    .custom = &custom,
};
