/* Loads and stores of vectors. A lane whose predicate is false touches no memory. */
#include "emit/host_plan.h"

/* For any index and mask. They are not inlined, which keeps compiling quick. */
static const char gather[] =
    "static __attribute__((noinline)) v$T gather_$T_$S(const $T *p, v$S i, vbool m)\n"
    "{\n"
    "    const $T zero = 0;\n"
    "#define FETCH(j, unused) *(m[j] ? p + i[j] : &zero)\n"
    "    return (v$T){LANES(FETCH, )};\n"
    "}\n";

static const char scatter[] =
    "static __attribute__((noinline)) void scatter_$T_$S($T *p, v$S i, vbool m, v$T x)\n"
    "{\n"
    "    for (int j = 0; j < WIDTH; j++) if (m[j]) p[i[j]] = x[j];\n"
    "}\n";

static const char strided[] = "#define AT(j, stride) q[j * (i64)(stride)]\n"
                              "#define PUT(j, stride) AT(j, stride) = x[j]\n";

/* AVX2 takes a mask as wide as the elements. AVX-512 takes it in a register of its own. */
static const char avx2_masks[] =
    "#define LOAD_SOME(V, n, p, m) ({ V r; __asm__(MOVE_##n \" %1,%2,%0\" : \"=x\"(r) "
    ": \"m\"(*(V *)(p)), \"x\"(MASK_FOR_##V(m))); r; })\n"
    "#define STORE_SOME(V, n, p, m, x) __asm__(MOVE_##n \" %2,%1,%0\" : \"+m\"(*(V *)(p)) "
    ": \"x\"(MASK_FOR_##V(m)), \"x\"(x))\n"
    "#define MOVE_32 \"vmaskmovps\"\n"
    "#define MOVE_64 \"vmaskmovpd\"\n";

static const char avx512_masks[] =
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

bool fr__needs_index_vector(const fr_host_plan *p, fr_value access, bool is_masked)
{
    const fr_instruction *at = &p->ir->code[access];
    return is_masked ? !has_masked_instruction(p, at)
                     : p->values[at->in[1]].spread == FR_ANY_IN_LANES;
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
    fr__write(&p->scalars, strided);
    if (p->isa == FR_ISA_AVX2) fr__write(&p->scalars, avx2_masks);
    if (p->isa == FR_ISA_AVX512)
        FR_PUT(p, "#define TO_K \"vpmov%c2m\"\n%s", p->mask_size == 8 ? 'q' : 'd', avx512_masks);
    unsigned types_done[2][2] = {0};
    for (fr_value v = 1; v < p->ir->count; v++) {
        const fr_instruction *at = &p->ir->code[v];
        if (!fr__is_access(at->op) || !fr__varies(p, v) || p->values[v].is_break) continue;
        bool is_load = at->op == FR_OP_LOAD;
        unsigned *done = &types_done[is_load][p->ir->code[at->in[1]].type == FR_INT64];
        if (!at->in[2] || has_masked_instruction(p, at) || (*done & FR_ONLY(at->type))) continue;
        *done |= FR_ONLY(at->type);
        write_with_types(p, is_load ? gather : scatter, at);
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
        write_with_types(p, is_load ? "gather_$T_$S" : "scatter_$T_$S", at);
        FR_PUT(p, "(b%u, x%u", access, at->in[1]);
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
static void write_strided(const fr_host_plan *p, fr_value access)
{
    const fr_instruction *at = &p->ir->code[access];
    fr_value index = at->in[1];
    bool is_load = at->op == FR_OP_LOAD;
    fr__write_pattern(&p->scalars, "({ $T *q = ", access);
    if (!fr__varies(p, index))
        FR_PUT(p, "p%u; i64 s = 0; ", access);
    else if (p->values[index].has_known_stride)
        FR_PUT(p, "p%u + l * s%u; i64 s = s%u; ", access, index, index);
    else
        FR_PUT(p, "b%u + (__typeof__(v%u))(v%u + l * s%u); i64 s = s%u; ", access, index, index,
               index, index);
    fr__write_pattern(&p->vectors,
                      is_load ? "($T){LANES(AT, s)}; })" : "$T x = $3; LANES(PUT, s); })", access);
}

void fr__write_vector_access(const fr_host_plan *p, fr_value access, bool is_masked)
{
    const fr_instruction *at = &p->ir->code[access];
    if (is_masked) {
        write_masked(p, access);
    } else if (is_contiguous(p, at)) {
        FR_PUT(p, "*(%s *)(p%u + l)", fr__host_vectors.types[at->type].name, access);
        if (at->op != FR_OP_LOAD) FR_PUT(p, " = x%u", at->in[3]);
    } else if (p->values[at->in[1]].spread == FR_ANY_IN_LANES) {
        write_indexed(p, access);
    } else {
        write_strided(p, access);
    }
}
