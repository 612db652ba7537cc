/* Instructions that compute, as scalars where they can be, or else as vectors, lane by lane, or by
 * a call. */
#include "emit/host_custom/plan.h"

static const fr_emitter *emitter_of(const fr_gang_plan *p, fr_value v)
{
    return fr__is_varying(p, v) ? &p->host.vectors : &p->host.scalars;
}

/* A call takes a whole block, which is filled with copies: stale lanes could slow it down. */
static void write_call(fr_gang_plan *p, fr_value v)
{
    const fr_instruction *at = &p->code[v];
    fr__declare_value(emitter_of(p, v), v);
    fr__open_vector_scope(p, at->in);
    for (int i = 0; i < 3 && at->in[i]; i++) {
        FR_SAY(p, "for (int j = 0; j < %d; j++) ", FR_CALL_LANES / p->host.width);
        FR_SAY(p, "ROOM(__typeof__(x%u), %d)[j] = x%u; ", at->in[i], FR_OPERAND_ROOM + i,
               at->in[i]);
    }
    FR_SAY(p, "} calls[%u](ROOM(void, %d)", v, FR_RESULT_ROOM);
    for (int i = 0; i < 3; i++)
        FR_SAY(p, ", ROOM(void, %d)", FR_OPERAND_ROOM + i);
    FR_SAY(p, ", 1); ");
    fr__write_from_rooms(p, v);
}

static void write_by_lanes(fr_gang_plan *p, fr_value v)
{
    fr__declare_value(&p->host.vectors, v);
    fr__open_lane_loop(p, "m", p->code[v].in);
    fr__write_pattern(&p->lanes, "ROOM($T, ", v);
    FR_SAY(p, "%d)[j] = ", FR_RESULT_ROOM);
    fr__write_pattern(&p->lanes, fr__gang_scalar_pattern(p, v), v);
    FR_SAY(p, "; } ");
    fr__write_from_rooms(p, v);
}

static void write_vector_assignment(fr_gang_plan *p, fr_value v)
{
    const char *pattern = fr__gang_vector_pattern(p, v);
    fr__open_vector_scope(p, p->code[v].in);
    FR_SAY(p, "x%u = ", v);
    if (pattern)
        fr__write_pattern(&p->host.vectors, pattern, v);
    else
        fr__write_vector_expression(&p->host, v);
    FR_SAY(p, "; }");
}

static void write_note(fr_gang_plan *p, fr_value v)
{
    const fr_instruction *at = &p->code[v];
    fr__declare_value(&p->host.vectors, v);
    fr__open_vector_scope(p, (fr_value[4]){at->in[2]});
    FR_SAY(p, "x%u = x%u; } if (!LIKELY(!(m & %s))) ", v, at->in[2],
           fr__bits_term(p, at->in[0]).text);
    write_vector_assignment(p, v);
}

/* Checks compare twice, for the access and for its note. Returns the first of the two, or 0. */
static fr_value find_opposite(const fr_gang_plan *p, fr_value v)
{
    enum { REACH = 4 };
    const fr_instruction *at = &p->code[v];
    if ((at->op != FR_OP_LT && at->op != FR_OP_LE) ||
        !fr__is_kind(p->code[at->in[0]].type, FR_KIND_INTEGER))
        return 0;
    for (fr_value u = v - 1; v - u <= REACH && fr__is_arithmetic(p->code[u].op); u--) {
        const fr_instruction *other = &p->code[u];
        if (other->op == (at->op == FR_OP_LT ? FR_OP_LE : FR_OP_LT) && other->in[0] == at->in[1] &&
            other->in[1] == at->in[0])
            return u;
    }
    return 0;
}

static void write_scalar(fr_gang_plan *p, fr_value v)
{
    const fr_instruction *at = &p->code[v];
    const char *pattern = fr__gang_scalar_pattern(p, v);
    if (!pattern) {
        write_call(p, v);
        return;
    }
    fr__write_pattern(&p->host.scalars, "$T $v = ", v);
    if (at->op == FR_OP_SELECT && fr__is_varying(p, at->in[0]))
        FR_SAY(p, "x%u & m ? v%u : v%u", at->in[0], at->in[1], at->in[2]);
    else if (fr__is_note(p, v))
        fr__write_pattern(&p->host.scalars, "$2; if (!LIKELY(!$0)) { NO_SELECT; $v = $1; }", v);
    else
        fr__write_pattern(&p->host.scalars, pattern, v);
    FR_SAY(p, "; ");
    if (fr__steps(p, v)) fr__write_stepping(p, v);
}

static void write_varying(fr_gang_plan *p, fr_value v)
{
    fr_value opposite = find_opposite(p, v);
    if (opposite) {
        FR_SAY(p, "vbool x%u = ~x%u;", v, opposite);
    } else if (fr__compares_ends(p, v)) {
        fr__write_comparison_of_ends(p, v);
    } else if (fr__is_note(p, v)) {
        write_note(p, v);
    } else if (fr__gang_vector_pattern(p, v) || fr__has_vector_spelling(&p->host, v)) {
        fr__declare_value(&p->host.vectors, v);
        write_vector_assignment(p, v);
    } else {
        (fr__gang_scalar_pattern(p, v) ? write_by_lanes : write_call)(p, v);
    }
}

static void write_pack(fr_gang_plan *p, fr_value v)
{
    const fr_instruction *at = &p->code[v];
    bool is_vector = fr__is_varying(p, v);
    char stem = is_vector ? 'x' : 'v';
    fr__declare_value(emitter_of(p, v), v);
    if (is_vector) fr__open_vector_scope(p, at->in);
    for (int part = 0; part < at->lanes; part++)
        FR_SAY(p, "%c%u[%d] = %c%u; ", stem, v, part, stem, at->in[part]);
    if (is_vector) FR_SAY(p, "}");
}

/* For variables, and what is read from them. */
static void write_copy(fr_gang_plan *p, fr_value to, fr_value from, bool is_blended)
{
    if (!fr__is_varying(p, to)) {
        FR_SAY(p, "v%u = v%u; ", to, from);
        if (fr__steps(p, to) && !p->values[to].has_known_stride)
            FR_SAY(p, "s%u = %s; ", to, fr__stride_term(p, from).text);
        return;
    }
    fr__open_vector_scope(p, (fr_value[4]){from});
    const char *type = fr__host_vectors.types[p->code[to].type].name;
    if (!is_blended)
        FR_SAY(p, "x%u = x%u; }", to, from);
    else if (p->code[to].type == FR_BOOL)
        FR_SAY(p, "x%u = (x%u & m) | (x%u & ~m); }", to, from, to);
    else
        FR_SAY(p, "x%u = PICK(%s, MASK_FOR_%s(m), x%u, x%u); }", to, type, type, from, to);
}

static void write_local_id(const fr_gang_plan *p, fr_value v)
{
    const uint32_t *shape = p->host.ir->group_shape;
    int dimension = (int)p->code[v].bits;
    uint32_t gangs_a_step = p->row_gangs;
    for (int lower = p->dimension + 1; lower < dimension; lower++)
        gangs_a_step *= shape[lower];
    if (dimension == p->dimension)
        FR_SAY(p, "i32 v%u = gang %% %u * WIDTH;", v, p->row_gangs);
    else
        FR_SAY(p, "i32 v%u = gang / %u %% %u;", v, gangs_a_step, shape[dimension]);
}

void fr__write_computation(fr_gang_plan *p, fr_value value)
{
    const fr_instruction *at = &p->code[value];
    switch (at->op) {
    case FR_OP_LOCAL_ID: write_local_id(p, value); break;
    case FR_OP_PACK: write_pack(p, value); break;
    case FR_OP_EXTRACT:
        fr__write_pattern(emitter_of(p, value), "$T $v = $0", value);
        FR_SAY(p, "[%d];", (int)at->bits);
        break;
    case FR_OP_VARIABLE:
    case FR_OP_GET:
        fr__declare_value(emitter_of(p, value), value);
        if (fr__steps(p, value) && !p->values[value].has_known_stride)
            FR_SAY(p, "i64 s%u; ", value);
        write_copy(p, value, at->in[0], false);
        p->values[value].last_write = value;
        break;
    case FR_OP_SET:
        write_copy(p, at->in[0], at->in[1], p->values[value].is_blended);
        p->values[at->in[0]].last_write = value;
        break;
    default: (fr__is_varying(p, value) ? write_varying : write_scalar)(p, value);
    }
}
