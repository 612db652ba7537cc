/* A segment's loops over its lanes, in which `l` is a vector's first. One covers the vectors that
 * are wholly within the segment's bounds, and a second, with masks, the edge. */
#include "emit/host/plan.h"

typedef struct {
    const fr_host_plan *p;
    fr_value first, end;
    bool is_edge;
} lane_loop;

static bool is_known_true(const lane_loop *loop, fr_value condition)
{
    return !condition || (!loop->is_edge && loop->p->values[condition].is_bounds);
}

static bool is_in_bundle(const lane_loop *loop, fr_value v)
{
    return v >= loop->first && loop->p->values[v].bundle &&
           is_known_true(loop, loop->p->ir->code[v].in[2]);
}

static bool is_read_from_slot(const lane_loop *loop, fr_value v)
{
    const fr_lane_facts *facts = &loop->p->values[v];
    return !facts->is_cheap && (v < loop->first || facts->home != v);
}

static void want_operands(const lane_loop *loop, fr_value v)
{
    const fr_instruction *at = &loop->p->ir->code[v];
    fr_lane_facts *values = loop->p->values;
    bool wants[] = {true, true, true, true};
    if (fr__is_access(at->op)) {
        wants[0] = false;
        wants[2] = !is_known_true(loop, at->in[2]);
        wants[1] = values[at->in[1]].spread == FR_ANY_IN_LANES;
    }
    if (at->op == FR_OP_GET || at->op == FR_OP_SET) wants[0] = false;
    for (size_t i = 0; i < FR_COUNT(at->in); i++)
        if (at->in[i] && wants[i]) values[at->in[i]].is_wanted = true;
}

/* Marks the values that the loop needs as vectors, and returns the bounds among them. */
static fr_bounds mark_wanted(const lane_loop *loop)
{
    const fr_host_plan *p = loop->p;
    fr_bounds bounds = 0;
    for (fr_value v = 1; v < loop->end; v++)
        p->values[v].is_wanted = v >= loop->first && fr__is_lane_effect(p, v);
    for (fr_value v = loop->end - 1; v > 0; v--) {
        const fr_lane_facts *facts = &p->values[v];
        if (!facts->is_wanted) continue;
        if (facts->is_bounds) bounds |= facts->implied;
        if (facts->spread == FR_ANY_IN_LANES && !is_read_from_slot(loop, v) && !facts->is_bounds)
            want_operands(loop, v);
    }
    return bounds;
}

static void write_slot(const fr_host_plan *p, fr_value v)
{
    FR_PUT(p, "SLOT(%s, %u)", fr__host_vectors.types[p->ir->code[v].type].name,
           fr__slot_offset(p, v));
}

static void write_value(const lane_loop *loop, fr_value v)
{
    const fr_host_plan *p = loop->p;
    const fr_instruction *at = &p->ir->code[v];
    if (is_known_true(loop, v)) {
        FR_PUT(p, "~(vbool){0}");
    } else if (!fr__varies(p, v)) {
        fr__write_pattern(&p->scalars, at->type == FR_BOOL ? "SPLAT(v$T, -$v)" : "SPLAT(v$T, $v)",
                          v);
    } else if (p->values[v].is_bounds) {
        FR_PUT(p, "FIRST_LANES(");
        fr__write_lane_count(p, p->values[v].implied);
        FR_PUT(p, " - l)");
    } else if (p->values[v].spread == FR_STEPS_IN_LANES) {
        const char *type = fr__host_scalars.types[at->type].name;
        FR_PUT(p, "(v%s){LANES(NUMBER, )} * s%u + (%s)(v%u + l * s%u)", type, v, type, v, v);
    } else if (is_read_from_slot(loop, v)) {
        write_slot(p, v);
    } else if (at->op == FR_OP_GET) {
        write_slot(p, at->in[0]);
    } else if (at->op == FR_OP_VARIABLE) {
        fr__write_pattern(&p->vectors, "$0", v);
    } else if (is_in_bundle(loop, v)) {
        FR_PUT(p, "part%u", v);
    } else if (at->op == FR_OP_LOAD) {
        fr__write_vector_access(p, v, !is_known_true(loop, at->in[2]));
    } else {
        fr__write_vector_expression(p, v);
    }
}

static void write_statement(const lane_loop *loop, fr_value v)
{
    const fr_host_plan *p = loop->p;
    const fr_instruction *at = &p->ir->code[v];
    if (is_in_bundle(loop, v) && p->values[v].moves_bundle) {
        fr__write_fetches(p, p->values[v].bundle);
        fr__write_bundle(p, p->values[v].bundle);
    }
    if (at->op == FR_OP_STORE || at->op == FR_OP_ATOMIC) {
        if (is_in_bundle(loop, v)) return;
        fr__write_vector_access(p, v, !is_known_true(loop, at->in[2]));
    } else if (at->op == FR_OP_SET) {
        write_slot(p, at->in[0]);
        fr__write_pattern(&p->vectors, " = $1", v);
    } else {
        fr__write_pattern(&p->vectors, "$T $v = ", v);
        write_value(loop, v);
        if (v >= loop->first && fr__is_lane_effect(p, v)) {
            FR_PUT(p, "; ");
            write_slot(p, v);
            fr__write_pattern(&p->vectors, " = $v", v);
        }
    }
    FR_PUT(p, ";\n");
}

/* What comes from outside the segment is fetched just before its first use, to spare registers. */
static void write_statement_and_operands(const lane_loop *loop, fr_value v)
{
    const fr_instruction *at = &loop->p->ir->code[v];
    fr_lane_facts *values = loop->p->values;
    for (size_t i = 0; i < FR_COUNT(at->in); i++) {
        if (!at->in[i] || !values[at->in[i]].is_wanted) continue;
        write_statement(loop, at->in[i]);
        values[at->in[i]].is_wanted = false;
    }
    write_statement(loop, v);
    values[v].is_wanted = false;
}

static void write_loop(const lane_loop *loop, const char *limit)
{
    const fr_host_plan *p = loop->p;
    mark_wanted(loop);
    FR_PUT(p, "for (; l < %s; l += WIDTH) {\n", limit);
    for (fr_value v = 1; v < loop->end; v++) {
        if (!p->values[v].is_wanted) continue;
        if (p->values[v].is_cheap) {
            write_statement(loop, v);
            p->values[v].is_wanted = false;
        } else if (v >= loop->first) {
            write_statement_and_operands(loop, v);
        }
    }
    FR_PUT(p, "}\n");
}

void fr__write_lane_count(const fr_host_plan *p, fr_bounds bounds)
{
    FR_PUT(p, "({ i64 n = %u; ", p->ir->group_size);
    while (bounds)
        FR_PUT(p, "n = LESSER(n, n%u); ", p->bounds[fr__pop_bound(&bounds)]);
    FR_PUT(p, "n; })");
}

/* Declares `needed`, the lanes that some effect has to cover. */
static void write_needed(const fr_host_plan *p, fr_value first, fr_value end)
{
    FR_PUT(p, "i64 l = 0, needed = 0;\n");
    fr_bounds last = 0;
    bool is_first = true;
    for (fr_value v = first; v < end; v++) {
        if (!fr__is_lane_effect(p, v)) continue;
        fr_bounds bounds = fr__bounds_of_effect(p, v);
        if (!is_first && (bounds & last) == last) continue;
        FR_PUT(p, "needed = GREATER(needed, ");
        fr__write_lane_count(p, bounds);
        FR_PUT(p, ");\n");
        last = bounds;
        is_first = false;
    }
}

void fr__write_lane_loops(const fr_host_plan *p, fr_value first, fr_value end)
{
    bool has_effects = false;
    for (fr_value v = first; v < end; v++)
        has_effects |= fr__is_lane_effect(p, v);
    if (!has_effects) return;

    lane_loop edge = {p, first, end, true};
    fr_bounds bounds = mark_wanted(&edge);
    FR_PUT(p, "{\n");
    write_needed(p, first, end);
    for (fr_value v = first; v < end; v++)
        if (fr__is_access(p->ir->code[v].op) && fr__varies(p, v)) fr__write_access_start(p, v);
    for (fr_value v = first; v < end; v++)
        fr__write_traffic_before_lanes(p, v);
    if (bounds) {
        FR_PUT(p, "i64 whole = ");
        fr__write_lane_count(p, bounds);
        FR_PUT(p, " & -WIDTH;\n");
        write_loop(&(lane_loop){p, first, end, false}, "whole");
    }
    write_loop(&edge, "needed");
    FR_PUT(p, "}\n");
}
