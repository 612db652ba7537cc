/* Host C, as two dialects: one for scalars, and one for vectors, in which a bool is a mask. */
#include "emit/host/plan.h"

static const char prelude[] =
    "typedef _Bool bool;\n"
    "typedef signed char i8; typedef short i16; typedef int i32; typedef long i64;\n"
    "typedef unsigned char u8; typedef unsigned short u16; typedef unsigned u32;\n"
    "typedef unsigned long u64; typedef float f32; typedef double f64;\n"
    "typedef void call(void *, const void *, const void *, const void *, __SIZE_TYPE__);\n"
    "#define AS(T, S, x) ((union { S from; T to; }){x}.to)\n"
    "#define as_f32(x) AS(f32, u32, x)\n"
    "#define as_f64(x) AS(f64, u64, x)\n"
    "#define as_u32(x) AS(u32, f32, x)\n"
    "#define as_u64(x) AS(u64, f64, x)\n"
    "#define fabs __builtin_fabs\n"
    "#define fabsf __builtin_fabsf\n"
    "#define LESSER(x, y) ({ i64 x1_ = x, y1_ = y; x1_ < y1_ ? x1_ : y1_; })\n"
    "#define GREATER(x, y) ({ i64 x2_ = x, y2_ = y; x2_ > y2_ ? x2_ : y2_; })\n"
    "#define SAME(j, x) x\n"
    "#define NUMBER(j, unused) j\n"
    "#define SPLAT(V, x) ((V){LANES(SAME, x)})\n"
    "#define FIRST_LANES(n) ((vbool)((vbool){LANES(NUMBER, )} < (mask)LESSER(GREATER(n, 0), "
    "WIDTH)))\n"
    "#define CONVERT __builtin_convertvector\n"
    "#define BITS(x) ((__typeof__((x) < (x)))(x))\n"
    "#define PICK(V, m, x, y) ((V)(((m) & BITS(x)) | (~(m) & BITS(y))))\n"
    "#define SIGN(V) BITS(-(V){0})\n"
    "#define SLOT(V, offset) (*(V *)(scratch + offset + l * (sizeof(V) / WIDTH)))\n"
    "#ifdef __clang__\n"
    "#define SHUFFLE(I, x, y, ...) __builtin_shufflevector(x, y, __VA_ARGS__)\n"
    "#else\n"
    "#define SHUFFLE(I, x, y, ...) __builtin_shuffle(x, y, (I){__VA_ARGS__})\n"
    "#endif\n";

#define X86_PRELUDE                                                                        \
    "#define ONE(V, op, x) ({ V r; __asm__(op \" %1,%0\" : \"=v\"(r) : \"v\"(x)); r; })\n" \
    "#define TWO(V, op, x, y) "                                                            \
    "({ V r; __asm__(op \" %2,%1,%0\" : \"=v\"(r) : \"v\"(x), \"v\"(y)); r; })\n"          \
    "#define FMA(V, op, x, y, z) "                                                         \
    "({ V r = z; __asm__(op \" %2,%1,%0\" : \"+v\"(r) : \"v\"(x), \"v\"(y)); r; })\n"

static const char *const isa_preludes[] = {
    [FR_ISA_NEON] = "#define ONE(V, op, T, x) "
                    "({ V r; __asm__(op \" %0\" T \",%1\" T : \"=w\"(r) : \"w\"(x)); r; })\n"
                    "#define TWO(V, op, T, x, y) ({ V r; __asm__(op \" %0\" T \",%1\" T \",%2\" T "
                    ": \"=w\"(r) : \"w\"(x), \"w\"(y)); r; })\n"
                    "#define SHAPE_float32 \".4s\"\n"
                    "#define SHAPE_float64 \".2d\"\n",
    [FR_ISA_AVX2] = X86_PRELUDE
    "#define ROUND \"vround\"\n"
    "#define LOAD_SOME(V, n, p, m) ({ V r; __asm__(MOVE_##n \" %1,%2,%0\" : \"=x\"(r) "
    ": \"m\"(*(V *)(p)), \"x\"(MASK_FOR_##V(m))); r; })\n"
    "#define STORE_SOME(V, n, p, m, x) __asm__(MOVE_##n \" %2,%1,%0\" : \"+m\"(*(V *)(p)) "
    ": \"x\"(MASK_FOR_##V(m)), \"x\"(x))\n"
    "#define MOVE_32 \"vmaskmovps\"\n"
    "#define MOVE_64 \"vmaskmovpd\"\n",
    [FR_ISA_AVX512] = X86_PRELUDE "#define ROUND \"vrndscale\"\n",
};

static const fr_spelling scalar_spellings[] = {
    {FR_OP_MULHI, FR_ALL_TYPES, .pattern = "(u32)((u64)$0 * $1 >> 32)"},
    {FR_OP_GROUP_ID, FR_ALL_TYPES, .pattern = "(i32)group"},
    {FR_OP_LOCAL_ID, FR_ALL_TYPES, .pattern = "0"},
    {0},
};

const fr_dialect fr__host_scalars = {
    .types =
        {
            [FR_BOOL] = {.name = "bool"},
            [FR_INT8] = {.name = "i8"},
            [FR_INT16] = {.name = "i16"},
            [FR_INT32] = {.name = "i32"},
            [FR_INT64] = {.name = "i64"},
            [FR_UINT8] = {.name = "u8"},
            [FR_UINT16] = {.name = "u16"},
            [FR_UINT32] = {"u32", .literal_suffix = "u"},
            [FR_UINT64] = {"u64", .literal_suffix = "ul"},
            [FR_FLOAT32] = {"f32", .maths_suffix = "f", .from_bits = "as_f32", .to_bits = "as_u32"},
            [FR_FLOAT64] = {"f64", .from_bits = "as_f64", .to_bits = "as_u64"},
        },
    .helper_prefix = "static inline ",
    .spellings = scalar_spellings,
};

#define SHIFT_IS_IN_RANGE "(($1 >= 0) & ($1 < $W))"

/* Signed arithmetic wraps, by an option of the compiler's. */
static const fr_spelling vector_spellings[] = {
    {FR_OP_NEG, FR_ALL_TYPES, .pattern = "-$0"},
    {FR_OP_ABS, FR_FLOAT_TYPES, .pattern = "($T)(BITS($0) & ~SIGN($T))"},
    {FR_OP_ABS, FR_INTEGER_TYPES, .pattern = "PICK($T, $0 < 0, -$0, $0)"},
    {FR_OP_NOT, FR_ALL_TYPES, .pattern = "~$0"},
    {FR_OP_ADD, FR_ALL_TYPES, .pattern = "$0 + $1"},
    {FR_OP_SUB, FR_ALL_TYPES, .pattern = "$0 - $1"},
    {FR_OP_MUL, FR_ALL_TYPES, .pattern = "$0 * $1"},
    {FR_OP_DIV, FR_FLOAT_TYPES, .pattern = "$0 / $1"},
    {FR_OP_MIN, FR_INTEGER_TYPES, .pattern = "PICK($T, $0 < $1, $0, $1)"},
    {FR_OP_MAX, FR_INTEGER_TYPES, .pattern = "PICK($T, $0 > $1, $0, $1)"},
    {FR_OP_MIN, FR_FLOAT_TYPES,
     .pattern = "($T)((BITS($0) & ~($1 < $0)) | (BITS($1) & ~($0 < $1)))"},
    {FR_OP_MAX, FR_FLOAT_TYPES,
     .pattern =
         "($T)(((BITS($0) | ($0 < $1)) & (BITS($1) | ($1 < $0))) | ($0 != $0) | ($1 != $1))"},
    {FR_OP_COPYSIGN, FR_ALL_TYPES, .pattern = "PICK($T, SIGN($T), $1, $0)"},
    {FR_OP_MULHI, FR_ALL_TYPES,
     .pattern = "CONVERT(CONVERT($0, vu64) * CONVERT($1, vu64) >> 32, vu32)"},
    {FR_OP_AND, FR_ALL_TYPES, .pattern = "$0 & $1"},
    {FR_OP_OR, FR_ALL_TYPES, .pattern = "$0 | $1"},
    {FR_OP_XOR, FR_ALL_TYPES, .pattern = "$0 ^ $1"},
    {FR_OP_SHL, FR_ALL_TYPES, .pattern = "($0 << ($1 & ($W - 1))) & ($T)" SHIFT_IS_IN_RANGE},
    {FR_OP_SHR, FR_SIGNED_TYPES, .pattern = "$0 >> (($1 | ($T)~" SHIFT_IS_IN_RANGE ") & ($W - 1))"},
    {FR_OP_SHR, FR_ALL_TYPES, .pattern = "($0 >> ($1 & ($W - 1))) & ($T)" SHIFT_IS_IN_RANGE},
    {FR_OP_EQ, FR_ALL_TYPES, .pattern = "MASK_OF_$S($0 == $1)"},
    {FR_OP_NE, FR_ALL_TYPES, .pattern = "MASK_OF_$S($0 != $1)"},
    {FR_OP_LT, FR_ALL_TYPES, .pattern = "MASK_OF_$S($0 < $1)"},
    {FR_OP_LE, FR_ALL_TYPES, .pattern = "MASK_OF_$S($0 <= $1)"},
    {FR_OP_SELECT, FR_ALL_TYPES, .pattern = "PICK($T, MASK_FOR_$T($0), $1, $2)"},
    {FR_OP_BITCAST, FR_ALL_TYPES, .pattern = "($T)$0"},
    {FR_OP_CAST, FR_ONLY(FR_BOOL), .pattern = "MASK_OF_$S($0 != 0)"},
    {FR_OP_CAST, FR_ALL_TYPES, "($T)(MASK_FOR_$T($0) & BITS(SPLAT($T, 1)))",
     .from_types = FR_ONLY(FR_BOOL)},
    /* A row without a pattern is a conversion by steps. */
    {FR_OP_CAST, FR_INTEGER_TYPES, .from_types = FR_INTEGER_TYPES},
    {FR_OP_CAST, FR_FLOAT_TYPES, .pattern = NULL},
    {0},
};

/* x86's minimum and maximum give their second operand for NaN and for two zeros. */
#define BOTH_WAYS(op, merge)                                                       \
    "({ $T a = TWO($T, \"" op "$f\", $0, $1), b = TWO($T, \"" op "$f\", $1, $0); " \
    "($T)(" merge "); })"
#define ROUNDING(mode) "ONE($T, ROUND \"$f $$" #mode ",\", $0)"
#define LOW_PRODUCTS(shift) "TWO(pairs, \"vpmuludq\", (pairs)$0" shift ", (pairs)$1" shift ")"

static const fr_spelling x86_spellings[] = {
    {FR_OP_SQRT, FR_ALL_TYPES, .pattern = "ONE($T, \"vsqrt$f\", $0)"},
    {FR_OP_RINT, FR_ALL_TYPES, .pattern = ROUNDING(8)},
    {FR_OP_FLOOR, FR_ALL_TYPES, .pattern = ROUNDING(9)},
    {FR_OP_CEIL, FR_ALL_TYPES, .pattern = ROUNDING(10)},
    {FR_OP_TRUNC, FR_ALL_TYPES, .pattern = ROUNDING(11)},
    {FR_OP_MIN, FR_FLOAT_TYPES, .pattern = BOTH_WAYS("vmin", "BITS(a) | BITS(b)")},
    {FR_OP_MAX, FR_FLOAT_TYPES,
     .pattern = BOTH_WAYS("vmax", "(BITS(a) | BITS(b)) ^ ((BITS(a) ^ BITS(b)) & SIGN($T))")},
    {FR_OP_FMA, FR_ALL_TYPES, .pattern = "FMA($T, \"vfmadd231$f\", $0, $1, $2)"},
    {FR_OP_MULHI, FR_ALL_TYPES,
     .pattern = "($T)(" LOW_PRODUCTS("") " >> 32 | (" LOW_PRODUCTS(" >> 32") " & ~0ul << 32))"},
    {FR_OP_FROM_HALF, FR_ALL_TYPES, .pattern = "ONE($T, \"vcvtph2ps\", $0)"},
    {FR_OP_TO_HALF, FR_ALL_TYPES, .pattern = "ONE($T, \"vcvtps2ph $$0,\", $0)"},
    {0},
};

static const fr_spelling neon_spellings[] = {
    {FR_OP_SQRT, FR_ALL_TYPES, .pattern = "ONE($T, \"fsqrt\", SHAPE_$N, $0)"},
    {FR_OP_RINT, FR_ALL_TYPES, .pattern = "ONE($T, \"frintn\", SHAPE_$N, $0)"},
    {FR_OP_FLOOR, FR_ALL_TYPES, .pattern = "ONE($T, \"frintm\", SHAPE_$N, $0)"},
    {FR_OP_CEIL, FR_ALL_TYPES, .pattern = "ONE($T, \"frintp\", SHAPE_$N, $0)"},
    {FR_OP_TRUNC, FR_ALL_TYPES, .pattern = "ONE($T, \"frintz\", SHAPE_$N, $0)"},
    {FR_OP_MIN, FR_FLOAT_TYPES, .pattern = "TWO($T, \"fmin\", SHAPE_$N, $0, $1)"},
    {FR_OP_MAX, FR_FLOAT_TYPES, .pattern = "TWO($T, \"fmax\", SHAPE_$N, $0, $1)"},
    {0},
};

const fr_dialect fr__host_vectors = {
    .types =
        {
            [FR_BOOL] = {.name = "vbool"},
            [FR_INT8] = {.name = "vi8"},
            [FR_INT16] = {.name = "vi16"},
            [FR_INT32] = {.name = "vi32"},
            [FR_INT64] = {.name = "vi64"},
            [FR_UINT8] = {.name = "vu8"},
            [FR_UINT16] = {.name = "vu16"},
            [FR_UINT32] = {.name = "vu32"},
            [FR_UINT64] = {.name = "vu64"},
            [FR_FLOAT32] = {"vf32", .maths_suffix = "ps"},
            [FR_FLOAT64] = {"vf64", .maths_suffix = "pd"},
        },
    .value_stem = "x",
    .spellings = vector_spellings,
};

static const fr_spelling *find_vector_spelling(const fr_host_plan *p, fr_value value)
{
    const fr_instruction *at = &p->ir->code[value];
    fr_dtype from = p->ir->code[at->in[0]].type;
    /* An instruction takes whole registers, of which the shortest have 16 bytes. */
    int from_size = fr__lane_bytes(p, from), to_size = fr__lane_bytes(p, at->type);
    bool fits = p->width * fr__lesser(from_size, to_size) >= 16 &&
                fr__greater(from_size, to_size) <= p->mask_size;
    const fr_spelling *found = NULL;
    if (fits && p->isa != FR_ISA_PORTABLE)
        found =
            fr__search_spellings(p->isa == FR_ISA_NEON ? neon_spellings : x86_spellings, at, from);
    return found ? found : fr__search_spellings(vector_spellings, at, from);
}

bool fr__has_vector_spelling(const fr_host_plan *p, fr_value value)
{
    return find_vector_spelling(p, value) != NULL;
}

/* Those that the common spellings leave to the C library do not count. */
bool fr__has_scalar_spelling(const fr_host_plan *p, fr_value value)
{
    const fr_instruction *at = &p->ir->code[value];
    if (at->op == FR_OP_FROM_HALF || at->op == FR_OP_TO_HALF) return false;
    if (!fr__is_arithmetic(at->op)) return true;
    if (at->op == FR_OP_REM && fr__is_kind(at->type, FR_KIND_FLOAT)) return false;
    return fr__find_spelling(&fr__host_scalars, p->ir, at)->op == at->op;
}

/* By doubling or halving, since GCC takes longer steps lane by lane. */
void fr__write_resized(const fr_host_plan *p, const char *x, char sign, int from, int to)
{
    for (int size = from; size != to; size = size < to ? 2 * size : size / 2)
        FR_PUT(p, "CONVERT(");
    FR_PUT(p, "(v%c%d)(%s)", sign, 8 * from, x);
    while (from != to) {
        from = from < to ? 2 * from : from / 2;
        FR_PUT(p, ", v%c%d)", sign, 8 * from);
    }
}

static void write_conversion(const fr_host_plan *p, fr_value value)
{
    const fr_instruction *at = &p->ir->code[value];
    fr_dtype from = p->ir->code[at->in[0]].type;
    int size = fr__dtypes[from].size;
    bool gives_floats = fr__is_kind(at->type, FR_KIND_FLOAT);
    if (gives_floats && size >= 4) {
        fr__write_pattern(&p->vectors, "CONVERT($0, $T)", value);
        return;
    }
    fr__write_pattern(&p->vectors, "({ $S n = $0; CONVERT(", value);
    if (gives_floats) FR_PUT(p, "(vi32)");
    fr__write_resized(p, "n", fr__is_kind(from, FR_KIND_SIGNED) ? 'i' : 'u', size,
                      gives_floats ? 4 : fr__dtypes[at->type].size);
    fr__write_pattern(&p->vectors, ", $T); })", value);
}

void fr__write_vector_expression(const fr_host_plan *p, fr_value value)
{
    const char *pattern = find_vector_spelling(p, value)->pattern;
    if (pattern)
        fr__write_pattern(&p->vectors, pattern, value);
    else
        write_conversion(p, value);
}

void fr__write_common_host_prelude(const fr_host_plan *p)
{
    fr__write(&p->scalars, prelude);
    fr__write(&p->scalars, isa_preludes[p->isa]);
    FR_PUT(p, "#define WIDTH %d\n#define LANES(f, x) f(0, x)", p->width);
    for (int lane = 1; lane < p->width; lane++)
        FR_PUT(p, ", f(%d, x)", lane);
    FR_PUT(p, "\n#define VECTOR(T, name) "
              "typedef T name __attribute__((vector_size(sizeof(T) * WIDTH), aligned(1)))\n");
    for (int type = 0; type < FR_DTYPE_COUNT; type++) {
        const char *name = fr__host_scalars.types[type].name;
        if (name && type != FR_BOOL) FR_PUT(p, "VECTOR(%s, v%s);\n", name, name);
    }
    if (p->width > 1)
        FR_PUT(p, "typedef u64 pairs __attribute__((vector_size(%d)));\n", 4 * p->width);
    fr__write_helpers(&p->scalars);
}

void fr__write_host_prelude(const fr_host_plan *p)
{
    fr__write_common_host_prelude(p);
    FR_PUT(p, "typedef i%d mask;\nVECTOR(mask, vbool);\n", 8 * p->mask_size);
    for (int type = 0; type < FR_DTYPE_COUNT; type++) {
        const char *name = fr__host_vectors.types[type].name;
        if (!name) continue;
        int size = fr__lane_bytes(p, type);
        FR_PUT(p, "#define MASK_OF_%s(m) ", name);
        fr__write_resized(p, "m", 'i', size, p->mask_size);
        FR_PUT(p, "\n#define MASK_FOR_%s(m) ", name);
        fr__write_resized(p, "m", 'i', p->mask_size, size);
        FR_PUT(p, "\n");
    }
}
