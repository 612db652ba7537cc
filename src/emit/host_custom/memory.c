/* Accesses. `on` has the lanes that make one. The quickest way that suits a gang is chosen as it
 * runs, and the last resort is a loop over those lanes. */
#include "emit/host_custom/plan.h"

typedef struct {
    fr_gang_plan *p;
    fr_value value;
    const fr_instruction *at;
    const char *type;
    int size;
    bool is_read, is_private;
    fr_value data; /* What is read, or written. */
} gang_access;

/* The address of a part in the first lane's copy, for the offset that is named with `stem`. */
static void write_address(const gang_access *a, char stem, int part)
{
    const fr_gang_plan *p = a->p;
    const fr_gang_facts *buffer = &p->values[a->at->in[0]];
    fr_value offset = a->at->in[1];
    int ahead = part * a->size;
    if (!a->is_private) {
        FR_SAY(p, "v%u + %c%u + %d", a->at->in[0], stem, offset, ahead);
        return;
    }
    FR_SAY(p, "record + %u + ", buffer->place);
    if (buffer->granule == a->size)
        FR_SAY(p, "(%c%u + %d) * WIDTH", stem, offset, ahead);
    else
        FR_SAY(p, "(%c%u + %d) * WIDTH - ((%c%u + %d) & %d) * (WIDTH - 1)", stem, offset, ahead,
               stem, offset, ahead, buffer->granule - 1);
}

static void write_lane_element(const gang_access *a, char stem, int part)
{
    const fr_gang_plan *p = a->p;
    FR_SAY(p, "*(%s%s *)(", a->at->is_volatile ? "volatile " : "", a->type);
    write_address(a, stem, part);
    if (a->is_private && stem == 'l') FR_SAY(p, " + j * %d", p->values[a->at->in[0]].granule);
    FR_SAY(p, ")");
}

static void write_shared(const gang_access *a)
{
    const fr_gang_plan *p = a->p;
    for (int part = 0; part < a->at->lanes; part++) {
        fr_term which = fr__part_term(p, a->data, part);
        if (a->is_read) FR_SAY(p, "v%u%s = 0; ", a->data, which.text);
        if (a->at->in[2]) FR_SAY(p, "if (LIKELY(v%u)) ", a->at->in[2]);
        if (a->is_read) FR_SAY(p, "v%u%s = ", a->data, which.text);
        write_lane_element(a, 'v', part);
        if (!a->is_read) FR_SAY(p, " = v%u%s", a->data, which.text);
        FR_SAY(p, "; ");
    }
}

/* ---- Atomics. Each finds `old` at `q`. One thread runs a group, so local ones need no lock. */

static const char *replacement(fr_op combine)
{
    switch (combine) {
    case FR_OP_ADD: return "old + $3";
    case FR_OP_MIN: return "old < $3 ? old : $3";
    case FR_OP_MAX: return "old > $3 ? old : $3";
    case FR_OP_AND: return "old & $3";
    case FR_OP_OR: return "old | $3";
    case FR_OP_XOR: return "old ^ $3";
    case FR_OP_EQ: return "old == $3[0] ? $3[1] : old";
    default: return "$3";
    }
}

static void write_atomic(const gang_access *a)
{
    const fr_gang_plan *p = a->p;
    fr_op combine = a->at->combine;
    bool is_global = p->code[a->at->in[0]].op == FR_OP_BUFFER;
    FR_SAY(p, "%s old, *q = (%s *)(", a->type, a->type);
    write_address(a, 'l', 0);
    FR_SAY(p, "); ");
    if (is_global && combine == FR_OP_ADD && fr__is_kind(a->at->type, FR_KIND_INTEGER)) {
        FR_SAY(p, "old = __atomic_fetch_add(q, l%u, __ATOMIC_ACQ_REL); ", a->data);
    } else if (is_global) {
        FR_SAY(p, "SWAP_UNTIL_DONE(%s, u%d, ", a->type, 8 * a->size);
        fr__write_pattern(&p->lanes, replacement(combine), a->value);
        FR_SAY(p, "); ");
    } else {
        FR_SAY(p, "old = *q; *q = ");
        fr__write_pattern(&p->lanes, replacement(combine), a->value);
        FR_SAY(p, "; ");
    }
    if (p->values[a->value].is_used) FR_SAY(p, "ROOM(%s, %d)[j] = old; ", a->type, FR_RESULT_ROOM);
}

static void write_by_lanes(const gang_access *a)
{
    fr_gang_plan *p = a->p;
    bool has_result = p->values[a->value].is_used;
    FR_SAY(p, "{ ");
    for (int part = 0; has_result && a->at->in[2] && part < a->at->lanes; part++)
        FR_SAY(p, "*ROOM(v%s, %d) = (v%s){0}; ", a->type, FR_RESULT_ROOM + part, a->type);
    fr__open_lane_loop(p, "on", (fr_value[4]){a->at->in[1], a->at->in[3]});
    if (a->at->op == FR_OP_MODIFY) write_atomic(a);
    for (int part = 0; a->at->op != FR_OP_MODIFY && part < a->at->lanes; part++) {
        if (a->is_read) FR_SAY(p, "ROOM(%s, %d)[j] = ", a->type, FR_RESULT_ROOM + part);
        write_lane_element(a, 'l', part);
        if (!a->is_read) FR_SAY(p, " = l%u%s", a->data, fr__part_term(p, a->data, part).text);
        FR_SAY(p, "; ");
    }
    FR_SAY(p, "} ");
    if (has_result) fr__write_from_rooms(p, a->value);
    FR_SAY(p, "}");
}

/* ---- Whole vectors. Each way is a block that is followed by `else`. */

static void write_move(const gang_access *a, int part, bool is_masked)
{
    const fr_gang_plan *p = a->p;
    fr_term which = fr__part_term(p, a->data, part);
    int bits = 8 * a->size;
    if (a->is_read) FR_SAY(p, "x%u%s = ", a->data, which.text);
    if (is_masked)
        FR_SAY(p, "%s_SOME(v%s, %d, ", a->is_read ? "LOAD" : "STORE", a->type, bits);
    else
        FR_SAY(p, "*(v%s *)(", a->type);
    write_address(a, a->is_private || fr__steps(p, a->at->in[1]) ? 'v' : 'a', part);
    if (is_masked) FR_SAY(p, ", on");
    if (!a->is_read) FR_SAY(p, is_masked ? ", x%u%s" : ") = (x%u%s", a->data, which.text);
    FR_SAY(p, "); ");
}

static void write_moves(const gang_access *a, bool is_masked)
{
    FR_SAY(a->p, "{ ");
    for (int part = 0; part < a->at->lanes; part++)
        write_move(a, part, is_masked);
    FR_SAY(a->p, "} else ");
}

/* In memory the parts alternate. Each round of shuffles halves, or doubles, the distance between a
 * part's elements. */
static void write_interleaved(const gang_access *a)
{
    const fr_gang_plan *p = a->p;
    int parts = a->at->lanes, half = parts / 2, rounds = half;
    FR_SAY(p, "{ typedef v%s V; typedef vi%d I; V *q = (V *)(", a->type, 8 * a->size);
    write_address(a, fr__steps(p, a->at->in[1]) ? 'v' : 'a', 0);
    FR_SAY(p, "); ");
    for (int i = 0; i < parts; i++)
        if (a->is_read)
            FR_SAY(p, "V t0%d = q[%d]; ", i, i);
        else
            FR_SAY(p, "V t0%d = x%u[%d]; ", i, a->data, i);
    for (int round = 0; round < rounds; round++) {
        for (int i = 0; i < parts; i++) {
            int first = a->is_read ? i % half * 2 : i / 2, second = first + (a->is_read ? 1 : half);
            FR_SAY(p, "V t%d%d = SHUFFLE(I, t%d%d, t%d%d, LANES(%s, %d)); ", round + 1, i, round,
                   first, round, second, a->is_read ? "EVENS" : "WEAVE",
                   a->is_read ? i / half : i % 2);
        }
    }
    for (int i = 0; i < parts; i++)
        if (a->is_read)
            FR_SAY(p, "x%u[%d] = t%d%d; ", a->data, i, rounds, i);
        else
            FR_SAY(p, "q[%d] = t%d%d; ", i, rounds, i);
    FR_SAY(p, "} else ");
}

/* `pattern` is STRIDED or GATHERED, whose `stride` or `offsets` the caller has declared. */
static void write_unrolled(const gang_access *a, const char *pattern)
{
    const fr_gang_plan *p = a->p;
    for (int part = 0; part < a->at->lanes; part++) {
        fr_term which = fr__part_term(p, a->data, part);
        FR_SAY(p, "{ char *q = ");
        if (fr__is_varying(p, a->at->in[1]))
            FR_SAY(p, "v%u + %d", a->at->in[0], part * a->size);
        else
            write_address(a, 'v', part);
        if (a->is_read)
            FR_SAY(p, "; x%u%s = (v%s){LANES(%s, %s)}; } ", a->data, which.text, a->type, pattern,
                   a->type);
        else
            FR_SAY(p, "; v%s given = x%u%s; LANES(PUT_%s, %s); } ", a->type, a->data, which.text,
                   pattern, a->type);
    }
    FR_SAY(p, "} else ");
}

static void write_dense(const gang_access *a, const char *condition)
{
    FR_SAY(a->p, "if (LIKELY(%s && on == ALL)) ", condition);
    if (a->at->lanes > 1 && !a->is_private) {
        write_interleaved(a);
        return;
    }
    write_moves(a, false);
    if (!fr__has_masked_moves(a->p, a->at->type)) return;
    FR_SAY(a->p, "if (LIKELY(%s)) ", condition);
    write_moves(a, true);
}

static void write_private_ways(const gang_access *a)
{
    int granule = a->p->values[a->at->in[0]].granule;
    if (granule == a->size) {
        write_dense(a, "1");
        return;
    }
    FR_SAY(a->p, "if (LIKELY(on == ALL)) { i64 stride = %d; ", granule);
    write_unrolled(a, "STRIDED");
}

static void write_stepping_ways(const gang_access *a)
{
    const fr_gang_plan *p = a->p;
    fr_value offset = a->at->in[1];
    const fr_gang_facts *facts = &p->values[offset];
    fr_term evenness = fr__evenness_term(p, offset), stride = fr__stride_term(p, offset);
    bool is_dense = facts->has_known_stride && facts->stride == a->at->alignment;
    if (is_dense || !facts->has_known_stride) {
        FR_SAY(p, "bool is_dense = %s && %s == %u; ", evenness.text, stride.text, a->at->alignment);
        write_dense(a, "is_dense");
    }
    if (is_dense) return;
    FR_SAY(p, "if (LIKELY(%s && on == ALL)) { i64 stride = %s; ", evenness.text, stride.text);
    write_unrolled(a, "STRIDED");
}

/* a12 is the first lane's offset. The others come quickest by way of memory. Where some lane may
 * read, the start of the buffer is there for the rest to read too. */
static void write_varying_ways(const gang_access *a)
{
    const fr_gang_plan *p = a->p;
    fr_value offset = a->at->in[1];
    FR_SAY(p, "i64 a%u = x%u[0]; ", offset, offset);
    FR_SAY(p, "bool is_dense = !(MASK_OF_vi64(x%u != RAMP(i64, a%u, %u)) & on); ", offset, offset,
           a->at->alignment);
    write_dense(a, "is_dense");
    FR_SAY(p, "if (LIKELY(%s)) { ", a->is_read ? "on == m" : "on == ALL");
    FR_SAY(p, "i64 *offsets = IN_MEMORY(vi64, %d, x%u%s); ", FR_OPERAND_ROOM, offset,
           a->is_read ? " & MASK_FOR_vi64(on)" : "");
    write_unrolled(a, "GATHERED");
}

void fr__write_gang_access(fr_gang_plan *p, fr_value access)
{
    const fr_instruction *at = &p->code[access];
    gang_access a = {
        p,
        access,
        at,
        fr__host_scalars.types[at->type].name,
        fr__dtypes[at->type].size,
        .is_read = at->op == FR_OP_READ,
        .is_private = p->code[at->in[0]].op == FR_OP_PRIVATE_BUFFER,
        .data = at->op == FR_OP_READ ? access : at->in[3],
    };
    bool is_shared = fr__is_shared(p, access);
    if (at->op != FR_OP_WRITE)
        fr__declare_value(is_shared ? &p->host.scalars : &p->host.vectors, access);
    if (is_shared && at->op != FR_OP_MODIFY) {
        write_shared(&a);
        return;
    }
    bool moves_vectors = fr__moves_vectors(p, access);
    fr__open_vector_scope(p, (fr_value[4]){moves_vectors ? at->in[3] : 0});
    FR_SAY(p, "u32 on = m & %s; ", fr__bits_term(p, at->in[2]).text);
    if (moves_vectors && a.is_private)
        write_private_ways(&a);
    else if (moves_vectors)
        (fr__steps(p, at->in[1]) ? write_stepping_ways : write_varying_ways)(&a);
    write_by_lanes(&a);
    FR_SAY(p, " }");
}
