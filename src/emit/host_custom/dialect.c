/* What custom kernels add to host C. A bool is a bit for each lane, in a scalar, where it is quick
 * to test; bits of lanes that are not active may be anything. */
#include "emit/host_custom/plan.h"

#include <inttypes.h>

static const char prelude[] =
    "typedef u32 vbool;\n"
    "#define ALL ((1u << WIDTH) - 1)\n"
    "#define LIKELY(x) __builtin_expect(x, 1)\n"
    "#define NO_SELECT __asm__ volatile(\"\")\n"
    "#define EACH_LANE(mask) for (u32 left = mask, j; left && (j = __builtin_ctz(left), 1); "
    "left &= left - 1)\n"
    "#define ROOM(T, n) ((T *)(scratch + (n) * ROOM_BYTES))\n"
    "#define IN_MEMORY(V, n, x) ({ *ROOM(V, n) = x; __asm__(\"\" : \"+m\"(*ROOM(V, n))); "
    "ROOM(void, n); })\n"
    "#define KEPT(T, place) (*(T *)(record + place))\n"
    "#define RAMP(T, first, stride) ((v##T){LANES(NUMBER, )} * (T)(stride) + (T)(first))\n"
    "#define LAST(x, stride) ((__typeof__(x))((x) + (stride) * (WIDTH - 1l)))\n"
    "#define IS_SHORT(stride, bits) ((u64)(stride) + (1ul << (bits)) < 2ul << (bits))\n"
    "#define NEVER_WRAPS(x, stride) (IS_SHORT(stride, 8 * sizeof(x) - 6) && "
    "((stride) < 0 ? LAST(x, stride) < (x) : LAST(x, stride) >= (x)))\n"
    "#define ORDER(x, y) (((x) > (y)) - ((x) < (y)))\n"
    "#define BIT(j, unused) 1 << j\n"
    "#define EVENS(j, odd) 2 * j + odd\n"
    "#define WEAVE(j, half) j / 2 + j % 2 * WIDTH + half * WIDTH / 2\n"
    "#define STRIDED(j, T) *(T *)(q + j * stride)\n"
    "#define GATHERED(j, T) *(T *)(q + offsets[j])\n"
    "#define PUT_STRIDED(j, T) STRIDED(j, T) = given[j]\n"
    "#define PUT_GATHERED(j, T) GATHERED(j, T) = given[j]\n"
    "#define NATIVE(T, n) T __attribute__((vector_size(n)))\n"
    "#define SWAP_UNTIL_DONE(T, U, replacement) "
    "for (U seen = __atomic_load_n((U *)q, __ATOMIC_ACQUIRE), next; "
    "old = AS(T, U, seen), next = AS(U, T, replacement), next != seen && "
    "!__atomic_compare_exchange_n((U *)q, &seen, next, 1, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);)\n";

static const char avx512_masked_moves[] =
    "#define LOAD_SOME(V, n, p, m) ({ V r; __asm__(\"vmovdqu\" #n \" %1,%0%{%2%}%{z%}\" "
    ": \"=v\"(r) : \"m\"(*(V *)(p)), \"Yk\"((u16)(m))); r; })\n"
    "#define STORE_SOME(V, n, p, m, x) __asm__(\"vmovdqu\" #n \" %2,%0%{%1%}\" "
    ": \"+m\"(*(V *)(p)) : \"Yk\"((u16)(m)), \"v\"(x))\n";

bool fr__has_masked_moves(const fr_gang_plan *p, fr_dtype type)
{
    int size = fr__dtypes[type].size;
    return size * p->host.width >= 16 &&
           (p->host.isa == FR_ISA_AVX512 || (p->host.isa == FR_ISA_AVX2 && size >= 4));
}

/* BITS_OF_32 and LANES_OF_32 go between bits and a vector of 32-bit masks; likewise for 64. */
static void write_mask_conversions(const fr_gang_plan *p, int bits)
{
    int bytes = bits / 8 * p->host.width;
    bool is_x86 = p->host.isa == FR_ISA_AVX2 || p->host.isa == FR_ISA_AVX512, is_long = bits == 64;
    bool has_mask_registers = p->host.isa == FR_ISA_AVX512 && bytes >= 16 && bytes <= 64;
    FR_SAY(p, "#define BITS_OF_%d(m) ", bits);
    if (has_mask_registers) {
        FR_SAY(p, "(u32)__builtin_ia32_cvt%c2mask%d((NATIVE(%s, %d))(m))\n", "dq"[is_long],
               8 * bytes, is_long ? "long long" : "int", bytes);
    } else if (is_x86 && (bytes == 16 || bytes == 32)) {
        FR_SAY(p, "(u32)__builtin_ia32_movmskp%c%s((NATIVE(f%d, %d))(m))\n", "sd"[is_long],
               bytes == 32 ? "256" : "", bits, bytes);
    } else {
        FR_SAY(p, "({ vi%d b = (vi%d)(m) & (vi%d){LANES(BIT, )}; (u32)(b[0]", bits, bits, bits);
        for (int lane = 1; lane < p->host.width; lane++)
            FR_SAY(p, " | b[%d]", lane);
        FR_SAY(p, "); })\n");
    }
    FR_SAY(p, "#define LANES_OF_%d(m) (vi%d)", bits, bits);
    if (has_mask_registers)
        FR_SAY(p, "__builtin_ia32_cvtmask2%c%d(m)\n", "dq"[is_long], 8 * bytes);
    else if (bits / 8 > p->host.mask_size)
        FR_SAY(p, "CONVERT(LANES_OF_32(m), vi64)\n");
    else
        FR_SAY(p, "(((vi%d){LANES(BIT, )} & (i32)(m)) != 0)\n", bits);
}

void fr__write_gang_prelude(const fr_gang_plan *p)
{
    fr__write_common_host_prelude(&p->host);
    FR_SAY(p, "#define ROOM_BYTES %d\n%s", FR_BLOCK_BYTES, prelude);
    if (p->host.isa == FR_ISA_AVX512) fr__write(&p->lanes, avx512_masked_moves);
    write_mask_conversions(p, 32);
    write_mask_conversions(p, 64);
    for (int type = 0; type < FR_DTYPE_COUNT; type++) {
        const char *name = fr__host_vectors.types[type].name;
        const char *element = fr__host_scalars.types[type].name;
        if (!name || type == FR_BOOL) continue;
        int size = fr__dtypes[type].size, mask_size = size == 8 ? 8 : 4;
        FR_SAY(p, "#define MASK_OF_%s(m) BITS_OF_%d(", name, 8 * mask_size);
        fr__write_resized(&p->host, "m", 'i', size, mask_size);
        FR_SAY(p, ")\n#define MASK_FOR_%s(m) (", name);
        fr__write_resized(&p->host, size == 8 ? "LANES_OF_64(m)" : "LANES_OF_32(m)", 'i', mask_size,
                          size);
        FR_SAY(p, ")\n");
        if (!fr__is_kind(type, FR_KIND_INTEGER)) continue;
        FR_SAY(p, "#define LEAST_%s (%s)%" PRIu64 "ul\n#define GREATEST_%s (%s)~LEAST_%s\n", name,
               element, fr__identity_bits(FR_OP_MAX, type), name, element, name);
    }
}

/* For scalars and vectors alike. */
static const char popcount[] = "({ $T n = $0 - ($0 >> 1 & 0x55555555u); "
                               "n = (n & 0x33333333u) + (n >> 2 & 0x33333333u); "
                               "((n + (n >> 4)) & 0x0f0f0f0fu) * 0x01010101u >> 24; })";

/* Each is one instruction, on all but the portable level. */
static const fr_spelling scalar_instructions[] = {
    {FR_OP_SQRT, FR_ALL_TYPES, .pattern = "__builtin_sqrt$f($0)"},
    {FR_OP_RINT, FR_ALL_TYPES, .pattern = "__builtin_rint$f($0)"},
    {FR_OP_FLOOR, FR_ALL_TYPES, .pattern = "__builtin_floor$f($0)"},
    {FR_OP_CEIL, FR_ALL_TYPES, .pattern = "__builtin_ceil$f($0)"},
    {FR_OP_TRUNC, FR_ALL_TYPES, .pattern = "__builtin_trunc$f($0)"},
    {FR_OP_FMA, FR_ALL_TYPES, .pattern = "__builtin_fma$f($0, $1, $2)"},
    {0},
};

static const char *const scalar_callees[FR_CALLEE_COUNT] = {
    [FR_CALLEE_FMIN] = "$0 != $0 || $1 < $0 ? $1 : $0 == $1 ? $F($B($0) | $B($1)) : $0",
    [FR_CALLEE_FMAX] = "$0 != $0 || $1 > $0 ? $1 : $0 == $1 ? $F($B($0) & $B($1)) : $0",
    [FR_CALLEE_CLZ] = "$0 ? __builtin_clz($0) : 32",
};

/* Operands that tie are merged, which orders zeros. */
#define FIRST_LOSES(beats) "(($1 " beats " $0) | ($0 != $0))"
#define SECOND_LOSES(beats) "(($0 " beats " $1) | (($1 != $1) & ($0 == $0)))"

static const char *const vector_callees[FR_CALLEE_COUNT] = {
    [FR_CALLEE_FMIN] =
        "($T)((BITS($0) & ~" FIRST_LOSES("<") ") | (BITS($1) & ~" SECOND_LOSES("<") "))",
    [FR_CALLEE_FMAX] =
        "($T)((BITS($0) | " FIRST_LOSES(">") ") & (BITS($1) | " SECOND_LOSES(">") "))",
};

const char *fr__gang_scalar_pattern(const fr_gang_plan *p, fr_value value)
{
    const fr_instruction *at = &p->code[value];
    if (at->op == FR_OP_CALL) return scalar_callees[at->bits];
    if (at->op == FR_OP_POPCOUNT) return popcount;
    if (at->op == FR_OP_COPYSIGN) return "__builtin_copysign$f($0, $1)";
    const fr_spelling *found = fr__search_spellings(scalar_instructions, at, at->type);
    if (found) return p->host.isa == FR_ISA_PORTABLE ? NULL : found->pattern;
    if (!fr__has_scalar_spelling(&p->host, value)) return NULL;
    return fr__find_spelling(&fr__host_scalars, p->host.ir, at)->pattern;
}

#define WHERE(test) "MASK_FOR_$T(MASK_OF_$S(" test "))"

static const fr_spelling vector_spellings[] = {
    {FR_OP_EQ, FR_ALL_TYPES, "~($0 ^ $1)", .from_types = FR_ONLY(FR_BOOL)},
    {FR_OP_NE, FR_ALL_TYPES, "$0 ^ $1", .from_types = FR_ONLY(FR_BOOL)},
    {FR_OP_SELECT, FR_ONLY(FR_BOOL), .pattern = "($0 & $1) | (~$0 & $2)"},
    {FR_OP_CAST, FR_ONLY(FR_BOOL), "$0", .from_types = FR_ONLY(FR_BOOL)},
    /* What is out of range is converted as 0, and then replaced. */
    {FR_OP_CAST, FR_INTEGER_TYPES,
     "({ __auto_type low = $0 <= SPLAT($S, LEAST_$T); __auto_type high = $0 >= SPLAT($S, "
     "GREATEST_$T); "
     "$T n = CONVERT(($S)(BITS($0) & ~(low | high) & ($0 == $0)), $T); "
     "n | (($T)" WHERE("low") " & SPLAT($T, LEAST_$T)) | (($T)" WHERE(
         "high") " & SPLAT($T, GREATEST_$T)); })",
     .from_types = FR_FLOAT_TYPES},
    {FR_OP_POPCOUNT, FR_ALL_TYPES, .pattern = popcount},
    {0},
};

static const char neon_fma[] =
    "({ $T r = $2; __asm__(\"fmla %0\" SHAPE_$N \",%1\" SHAPE_$N \",%2\" SHAPE_$N "
    ": \"+w\"(r) : \"w\"($0), \"w\"($1)); r; })";

/* Compilers turn these into multiplications. */
static bool divides_by_constant(const fr_gang_plan *p, const fr_instruction *at)
{
    const fr_instruction *divisor = &p->code[at->in[1]];
    return (at->op == FR_OP_DIV || at->op == FR_OP_REM) && fr__is_kind(at->type, FR_KIND_INTEGER) &&
           divisor->op == FR_OP_CONSTANT && divisor->bits != 0 &&
           divisor->bits != fr__integer_bits(at->type, -1);
}

const char *fr__gang_vector_pattern(const fr_gang_plan *p, fr_value value)
{
    const fr_instruction *at = &p->code[value];
    if (at->op == FR_OP_CALL) return vector_callees[at->bits];
    if (divides_by_constant(p, at)) return at->op == FR_OP_DIV ? "$0 / $1" : "$0 % $1";
    if (at->op == FR_OP_FMA && p->host.isa == FR_ISA_NEON &&
        fr__dtypes[at->type].size * p->host.width == 16)
        return neon_fma;
    const fr_spelling *found = fr__search_spellings(vector_spellings, at, p->code[at->in[0]].type);
    return found ? found->pattern : NULL;
}
