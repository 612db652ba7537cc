/* OpenCL C 1.2. */
#include "emit/dialect.h"
#include "emit/ptx.h"

static const char from_half[] = "float from_half(ushort bits)\n"
                                "{\n"
                                "    return vload_half(0, (const __private half *)&bits);\n"
                                "}\n";

static const char to_half[] = "ushort to_half(float x)\n"
                              "{\n"
                              "    ushort bits;\n"
                              "    vstore_half_rte(x, 0, (__private half *)&bits);\n"
                              "    return bits;\n"
                              "}\n";

/* PoCL's tanh stops an ulp short of 1, even at infinity. Past 20 it rounds to 1 in either type. */
static const char saturating_tanh[] = "$T tanh_$N($T x)\n"
                                      "{\n"
                                      "    return fabs(x) > 20 ? copysign(($T)1, x) : tanh(x);\n"
                                      "}\n";

/* PoCL's rint of a huge constant compiles to a crash or an endless loop. Such numbers are whole. */
static const char guarded_rint[] =
    "$T rint_$N($T x)\n"
    "{\n"
    "    return fabs(x) < (sizeof x == 4 ? 0x1p23f : 0x1p52f) ? rint(x) : x;\n"
    "}\n";

/* The first guess is 0, since a plain read of the target would race with other items. */
#define ADD_BY_SWAPPING(swap)                                                                \
    "void atomic_add_$N(__global $T *target, $T x)\n"                                        \
    "{\n"                                                                                    \
    "    $U seen = 0, expected;\n"                                                           \
    "    do {\n"                                                                             \
    "        expected = seen;\n"                                                             \
    "        seen = " swap "((volatile __global $U *)target, expected, $B($F(seen) + x));\n" \
    "    } while (seen != expected);\n"                                                      \
    "}\n"

#define SHUFFLE_WORD(word)                                                      \
    "    asm volatile(\"shfl.sync.idx.b32 %0, %0, %1, 31, -1;\" : \"+r\"(" word \
    ") : \"r\"(lane));\n"

static const char shuffle32[] =
    "$T shuffle_$N($T x, int lane)\n"
    "{\n"
    "    uint word = as_uint(x);\n" SHUFFLE_WORD("word") "    return as_$T(word);\n"
                                                         "}\n";

static const char shuffle64[] =
    "$T shuffle_$N($T x, int lane)\n"
    "{\n"
    "    uint low = (uint)as_ulong(x), high = (uint)(as_ulong(x) >> 32);\n" SHUFFLE_WORD("low")
        SHUFFLE_WORD("high") "    return as_$T((ulong)high << 32 | low);\n"
                             "}\n";

static const fr_spelling spellings[] = {
    {FR_OP_MULHI, FR_ALL_TYPES, .pattern = "mul_hi($0, $1)"},
    {FR_OP_POPCOUNT, FR_ALL_TYPES, .pattern = "popcount($0)"},
    {FR_OP_TANH, FR_ALL_TYPES, "tanh_$N($0)", .helper = saturating_tanh},
    {FR_OP_RINT, FR_ALL_TYPES, "rint_$N($0)", .helper = guarded_rint},
    {FR_OP_FROM_HALF, FR_ALL_TYPES, "from_half($0)", .helper = from_half},
    {FR_OP_TO_HALF, FR_ALL_TYPES, "to_half($0)", .helper = to_half},
    {FR_OP_GROUP_ID, FR_ALL_TYPES, .pattern = "(int)get_group_id(0)"},
    {FR_OP_LOCAL_ID, FR_ALL_TYPES, .pattern = "(int)get_local_id(0)"},
    {FR_OP_ATOMIC, FR_ONLY(FR_INT32) | FR_ONLY(FR_UINT32), "atomic_add(&$E, $3)",
     .combine = FR_OP_ADD},
    {FR_OP_ATOMIC, FR_INTEGER_TYPES, "atom_add(&$E, $3)", .combine = FR_OP_ADD},
    {FR_OP_ATOMIC, FR_ONLY(FR_FLOAT32), "atomic_add_$N(&$E, $3)", ADD_BY_SWAPPING("atomic_cmpxchg"),
     .combine = FR_OP_ADD},
    {FR_OP_ATOMIC, FR_ONLY(FR_FLOAT64), "atomic_add_$N(&$E, $3)", ADD_BY_SWAPPING("atom_cmpxchg"),
     .combine = FR_OP_ADD},
    {FR_OP_ATOMIC, FR_ALL_TYPES, "atomic_max(&$E, $3)", .combine = FR_OP_MAX},
    {FR_OP_ATOMIC, FR_ALL_TYPES, "atomic_xchg(&$E, $3)", .combine = FR_OP_NONE},
    /* Only NVIDIA's devices are said to have these. */
    {FR_OP_SHUFFLE, FR_ONLY(FR_FLOAT32) | FR_ONLY(FR_INT32) | FR_ONLY(FR_UINT32),
     "shuffle_$N($0, $1)", .helper = shuffle32},
    {FR_OP_SHUFFLE, FR_ALL_TYPES, "shuffle_$N($0, $1)", .helper = shuffle64},
    {FR_OP_MATCH, FR_ALL_TYPES, "match_byte($0)", .helper = FR_PTX_MATCH},
    {0},
};

/* Of the compilers, only NVIDIA's has this extension, and it takes PTX. */
#define IF_NVIDIA "#ifdef cl_nv_pragma_unroll\n"

/* NVIDIA's mem_fence reaches no further than the group. */
static const char fence[] = "void fence(void)\n"
                            "{\n" IF_NVIDIA "    asm volatile(\"membar.gl;\" ::: \"memory\");\n"
                            "#else\n"
                            "    mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);\n"
                            "#endif\n"
                            "}\n";

#define MODIFY_HEAD "$T $c_$N_in_$a(volatile $A$T *target, $T x)\n{\n"
#define MODIFY_CALL "$c_$N_in_$a((volatile $A$T *)$P, $3)"

/* `combined` is the bits to store, where `old` is what was found. */
#define MODIFY_BY_SWAPPING(swap, combined)                                               \
    "    $U seen = 0, expected;\n"                                                       \
    "    $T old;\n"                                                                      \
    "    do {\n"                                                                         \
    "        expected = seen;\n"                                                         \
    "        old = as_$T(seen);\n"                                                       \
    "        seen = " swap "((volatile $A$U *)target, expected, as_$U(" combined "));\n" \
    "    } while (seen != expected);\n"                                                  \
    "    return old;\n"

/* NVIDIA's instruction for local memory would be such a loop too. */
static const char add_global_float32[] =
    MODIFY_HEAD IF_NVIDIA "    asm volatile(\"atom.global.add.f32 %0, [%1], %0;\" : \"+f\"(x) : "
                          "\"l\"((ulong)target) : \"memory\");\n"
                          "    return x;\n"
                          "#else\n" MODIFY_BY_SWAPPING("atomic_cmpxchg", "old + x") "#endif\n}\n";

#define EXTENDED_ROW(op, combined)                                                            \
    {FR_OP_MODIFY, WORDS, "atomic_$c((volatile $A$T *)$P, $3)", .combine = op},               \
    {                                                                                         \
        FR_OP_MODIFY, FR_INTEGER_TYPES, MODIFY_CALL,                                          \
            MODIFY_HEAD "#ifdef cl_khr_int64_extended_atomics\n"                              \
                        "#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable\n"   \
                        "    return atom_$c(target, x);\n"                                    \
                        "#else\n" MODIFY_BY_SWAPPING("atom_cmpxchg", combined) "#endif\n}\n", \
            .combine = op                                                                     \
    }

enum { WORDS = FR_ONLY(FR_INT32) | FR_ONLY(FR_UINT32) };

static const fr_spelling custom_spellings[] = {
    {FR_OP_CALL, FR_ONLY(FR_UINT32), .pattern = "clz($0)"},
    {FR_OP_FENCE, ~0u, "fence()", .helper = fence},
    {FR_OP_MODIFY, WORDS, "atomic_add((volatile $A$T *)$P, $3)", .combine = FR_OP_ADD},
    {FR_OP_MODIFY, FR_INTEGER_TYPES, "atom_add((volatile $A$T *)$P, $3)", .combine = FR_OP_ADD},
    {FR_OP_MODIFY, FR_ONLY(FR_FLOAT32), MODIFY_CALL,
     MODIFY_HEAD MODIFY_BY_SWAPPING("atomic_cmpxchg", "old + x") "}\n", .combine = FR_OP_ADD},
    {FR_OP_MODIFY, FR_ONLY(FR_FLOAT64), MODIFY_CALL,
     MODIFY_HEAD MODIFY_BY_SWAPPING("atom_cmpxchg", "old + x") "}\n", .combine = FR_OP_ADD},
    EXTENDED_ROW(FR_OP_MIN, "min(old, x)"),
    EXTENDED_ROW(FR_OP_MAX, "max(old, x)"),
    EXTENDED_ROW(FR_OP_AND, "old & x"),
    EXTENDED_ROW(FR_OP_OR, "old | x"),
    EXTENDED_ROW(FR_OP_XOR, "old ^ x"),
    {FR_OP_MODIFY, WORDS, "atomic_xchg((volatile $A$T *)$P, $3)", .combine = FR_OP_NONE},
    {FR_OP_MODIFY, FR_INTEGER_TYPES, "atom_xchg((volatile $A$T *)$P, $3)", .combine = FR_OP_NONE},
    {FR_OP_MODIFY, WORDS, "atomic_cmpxchg((volatile $A$T *)$P, $3.x, $3.y)", .combine = FR_OP_EQ},
    {FR_OP_MODIFY, FR_INTEGER_TYPES, "atom_cmpxchg((volatile $A$T *)$P, $3.x, $3.y)",
     .combine = FR_OP_EQ},
    {0},
};

static const fr_spelling global_spellings[] = {
    {FR_OP_MODIFY, FR_ONLY(FR_FLOAT32), MODIFY_CALL, add_global_float32, .combine = FR_OP_ADD},
    {0},
};

#define ALIASING_VECTOR "typedef $V __attribute__((may_alias)) $M;\n"

static const fr_custom_dialect custom = {
    .aliasing_vectors = {ALIASING_VECTOR, ALIASING_VECTOR},
    .table_space = "__constant ",
    .table_prefix = "__constant ",
    .flat_local_id = "(uint)get_local_id(0)",
    .barrier = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)",
    .spellings = custom_spellings,
    .global_spellings = global_spellings,
};

const fr_dialect fr__opencl_c = {
    .types =
        {
            [FR_BOOL] = {.name = "bool"},
            [FR_INT8] = {"char", .vector_stem = "char"},
            [FR_INT16] = {"short", .vector_stem = "short"},
            [FR_INT32] = {"int", .vector_stem = "int"},
            [FR_INT64] = {"long", "long", .literal_suffix = "l"},
            [FR_UINT8] = {"uchar", .vector_stem = "uchar"},
            [FR_UINT16] = {"ushort", .vector_stem = "ushort"},
            [FR_UINT32] = {"uint", "uint", .literal_suffix = "u"},
            [FR_UINT64] = {"ulong", "ulong", .literal_suffix = "ul"},
            [FR_FLOAT32] = {"float", "float", .from_bits = "as_float", .to_bits = "as_uint"},
            [FR_FLOAT64] = {"double", "double", .from_bits = "as_double", .to_bits = "as_ulong"},
        },
    /* Oclgrind ignores -w, and would count warnings, as for x != x, on standard error. */
    .prelude = "#pragma clang diagnostic ignored \"-Weverything\"\n"
               "#pragma OPENCL FP_CONTRACT OFF\n",
    .float64_prelude = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n",
    .atomics64_prelude = "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n",
    .helper_prefix = "static inline ",
    .kernel_prefix = {"__kernel __attribute__((reqd_work_group_size(", ", 1, 1))) void"},
    .global_space = "__global ",
    .local_space = "__local ",
    .no_alias = "restrict ",
    .local_array_prefix = "__local __attribute__((aligned(16))) ",
    .vector_literal = {"($V)(", ")"},
    .barrier = "barrier(CLK_LOCAL_MEM_FENCE)",
    .spellings = spellings,
    .custom = &custom,
};
