/* Loads and stores of vectors. A lane whose predicate is false touches no memory. */
#include "emit/host/plan.h"

/* For any mask, and an index that is a vector or steps. They are not inlined, which keeps compiling
 * quick. */
#define FETCH(place)                                         \
    "    const $T zero = 0;\n"                               \
    "#undef FETCH\n"                                         \
    "#define FETCH(j, unused) *(m[j] ? " place " : &zero)\n" \
    "    return (v$T){LANES(FETCH, )};\n"
#define HELPER(head, body) "static __attribute__((noinline)) " head "\n{\n" body "}\n"
#define EACH_ACTIVE "    for (int j = 0; j < WIDTH; j++) if (m[j]) "

/* By whether it loads, and whether the index is a vector. */
static const char *const helpers[2][2] = {
    {HELPER("void put_$T_$S($T *p, $S i, $S s, vbool m, v$T x)",
            EACH_ACTIVE "p[i + j * s] = x[j];\n"),
     HELPER("void scatter_$T_$S($T *p, v$S i, vbool m, v$T x)", EACH_ACTIVE "p[i[j]] = x[j];\n")},
    {HELPER("v$T get_$T_$S($T *p, $S i, $S s, vbool m)", FETCH("p + (i + j * s)")),
     HELPER("v$T gather_$T_$S($T *p, v$S i, vbool m)", FETCH("p + i[j]"))},
};

static const char *const helper_names[2][2] = {{"put_$T_$S", "scatter_$T_$S"},
                                               {"get_$T_$S", "gather_$T_$S"}};

static const char strided[] = "#define AT(j, stride) q[j * (i64)(stride)]\n"
                              "#define PUT(j, stride) AT(j, stride) = x[j]\n";

static const char avx2_masks[] =
    "#define ANY(m) ({ int r; __asm__(\"vpmovmskb %1,%0\" : \"=r\"(r) : \"x\"(m)); r; })\n";

static const char neon_masks[] =
    "#define ANY(m) ({ f32 r; __asm__(\"umaxv %s0,%1.4s\" : \"=w\"(r) : \"w\"(m)); as_u32(r); })\n";

/* Its masked moves take the mask in a register of its own. AVX2's are in the prelude. */
static const char avx512_masks[] =
    "#define ANY(m) ({ int r; __asm__(TO_K \" %1,%%k1; kmovw %%k1,%0\" : \"=r\"(r) : \"v\"(m) "
    ": \"k1\"); r; })\n"
    "#define LOAD_SOME(V, n, p, m) ({ V r; __asm__(TO_K \" %2,%%k1; vmovdqu\" #n "
    "\" %1,%0%{%%k1%}%{z%}\" : \"=v\"(r) : \"m\"(*(V *)(p)), \"v\"(m) : \"k1\"); r; })\n"
    "#define STORE_SOME(V, n, p, m, x) __asm__(TO_K \" %1,%%k1; vmovdqu\" #n "
    "\" %2,%0%{%%k1%}\" : \"+m\"(*(V *)(p)) : \"v\"(m), \"v\"(x) : \"k1\")\n";

static bool is_contiguous(const fr_host_plan *p, const fr_instruction *at)
{
    const fr_lane_facts *index = &p->values[at->in[1]];
    return index->spread == FR_STEPS_IN_LANES && index->stride == 1;
}

static bool has_masked_instruction(const fr_host_plan *p, const fr_instruction *at)
{
    int size = fr__dtypes[at->type].size;
    return is_contiguous(p, at) && size * p->width >= 16 &&
           (p->isa == FR_ISA_AVX512 || (p->isa == FR_ISA_AVX2 && size >= 4));
}

static bool has_index_vector(const fr_host_plan *p, const fr_instruction *at)
{
    return p->values[at->in[1]].spread == FR_ANY_IN_LANES;
}

/* Whether ANY can test a mask in an instruction or two. */
static bool can_test_masks(const fr_host_plan *p)
{
    return p->isa != FR_ISA_PORTABLE && p->mask_size * p->width >= 16;
}

/* Fills in `pattern` with the access's type as $T, and its index's as $S. */
static void write_with_types(const fr_host_plan *p, const char *pattern, const fr_instruction *at)
{
    fr_instruction code[] = {{0}, p->ir->code[at->in[1]], {.type = at->type, .in = {1}}};
    fr_emitter w = {
        .dialect = &fr__host_scalars, &(fr_ir){.code = code}, .source = p->scalars.source};
    fr__write_pattern(&w, pattern, 2);
}

void fr__write_access_helpers(const fr_host_plan *p)
{
    static const char *const masks[] = {
        [FR_ISA_NEON] = neon_masks, [FR_ISA_AVX2] = avx2_masks, [FR_ISA_AVX512] = avx512_masks};
    fr__write(&p->scalars, strided);
    fr__write(&p->scalars, masks[p->isa]);
    if (p->isa == FR_ISA_AVX512)
        FR_PUT(p, "#define TO_K \"vpmov%c2m\"\n", "bwdq"[__builtin_ctz((unsigned)p->mask_size)]);
    unsigned types_done[2][2][2] = {0};
    for (fr_value v = 1; v < p->ir->count; v++) {
        const fr_instruction *at = &p->ir->code[v];
        if (!fr__is_access(at->op) || !fr__varies(p, v) || p->values[v].is_break) continue;
        bool is_load = at->op == FR_OP_LOAD, is_indexed = has_index_vector(p, at);
        unsigned *done = &types_done[is_load][is_indexed][p->ir->code[at->in[1]].type == FR_INT64];
        if (!at->in[2] || has_masked_instruction(p, at) || (*done & FR_ONLY(at->type))) continue;
        *done |= FR_ONLY(at->type);
        write_with_types(p, helpers[is_load][is_indexed], at);
    }
}

/* p12 points to the first lane's element, or to element 0 if the lanes have no stride. */
void fr__write_access_start(const fr_host_plan *p, fr_value access)
{
    const fr_instruction *at = &p->ir->code[access];
    fr__write_pattern(&p->scalars, "$T *", access);
    FR_PUT(p, "b%u = v%u + (%lld)", access, at->in[0], (long long)at->displacement);
    if (p->values[at->in[1]].spread != FR_ANY_IN_LANES)
        FR_PUT(p, ", *p%u = b%u + v%u", access, access, at->in[1]);
    FR_PUT(p, ";\n");
}

static void write_masked(const fr_host_plan *p, fr_value access)
{
    const fr_instruction *at = &p->ir->code[access];
    bool is_load = at->op == FR_OP_LOAD;
    if (has_masked_instruction(p, at)) {
        fr__write_pattern(&p->vectors, is_load ? "LOAD_SOME($T, $W" : "STORE_SOME($T, $W", access);
        FR_PUT(p, ", p%u + l", access);
    } else {
        fr_value index = at->in[1];
        write_with_types(p, helper_names[is_load][has_index_vector(p, at)], at);
        if (has_index_vector(p, at))
            FR_PUT(p, "(b%u, x%u", access, index);
        else if (fr__varies(p, index))
            FR_PUT(p, "(b%u, v%u + l * s%u, s%u", access, index, index, index);
        else
            FR_PUT(p, "(b%u, v%u, 0", access, index);
    }
    fr__write_pattern(&p->vectors, is_load ? ", $2)" : ", $2, $3)", access);
}

static void write_indexed(const fr_host_plan *p, fr_value access)
{
    const fr_instruction *at = &p->ir->code[access];
    bool is_load = at->op == FR_OP_LOAD;
    fr__write_pattern(&p->vectors, is_load ? "($T){" : "(", access);
    for (int lane = 0; lane < p->width; lane++) {
        FR_PUT(p, "%sb%u[x%u[%d]]", lane ? ", " : "", access, at->in[1], lane);
        if (!is_load) FR_PUT(p, " = x%u[%d]", at->in[3], lane);
    }
    FR_PUT(p, is_load ? "}" : ")");
}

/* An idle first lane's index may be far enough out to wrap, if the stride is large. */
void fr__write_lane_pointer(const fr_host_plan *p, fr_value access)
{
    fr_value index = p->ir->code[access].in[1];
    if (p->values[index].has_known_stride)
        FR_PUT(p, "p%u + l * %d", access, (int)p->values[index].stride);
    else
        FR_PUT(p, "b%u + (__typeof__(v%u))(v%u + l * s%u)", access, index, index, index);
}

static void write_strided(const fr_host_plan *p, fr_value access)
{
    const fr_instruction *at = &p->ir->code[access];
    bool is_load = at->op == FR_OP_LOAD;
    fr__write_pattern(&p->scalars, "({ $T *q = ", access);
    fr__write_lane_pointer(p, access);
    if (fr__varies(p, at->in[1]))
        FR_PUT(p, "; i64 s = s%u; ", at->in[1]);
    else
        FR_PUT(p, "; i64 s = 0; ");
    fr__write_pattern(&p->vectors,
                      is_load ? "($T){LANES(AT, s)}; })" : "$T x = $3; LANES(PUT, s); })", access);
}

static void write_unmasked(const fr_host_plan *p, fr_value access)
{
    const fr_instruction *at = &p->ir->code[access];
    if (is_contiguous(p, at)) {
        FR_PUT(p, "*(%s *)(p%u + l)", fr__host_vectors.types[at->type].name, access);
        if (at->op != FR_OP_LOAD) FR_PUT(p, " = x%u", at->in[3]);
    } else if (has_index_vector(p, at)) {
        write_indexed(p, access);
    } else {
        write_strided(p, access);
    }
}

/* A mask that is not just an edge's is mostly all true or all false: a checked index, or a side of
 * a concatenation. */
void fr__write_vector_access(const fr_host_plan *p, fr_value access, bool is_masked)
{
    const fr_instruction *at = &p->ir->code[access];
    bool is_load = at->op == FR_OP_LOAD;
    if (!is_masked) {
        write_unmasked(p, access);
    } else if (p->values[at->in[2]].is_bounds || !can_test_masks(p) ||
               (is_load && has_masked_instruction(p, at))) {
        write_masked(p, access);
    } else {
        fr__write_pattern(&p->vectors, is_load ? "!ANY(~$2) ? " : "if (!ANY(~$2)) ", access);
        write_unmasked(p, access);
        fr__write_pattern(&p->vectors,
                          is_load ? " : !ANY($2) ? ($T){0} : " : "; else if (ANY($2)) ", access);
        write_masked(p, access);
    }
}
