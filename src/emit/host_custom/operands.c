/* A value in the form that its user needs: a vector, one lane, or a stride. */
#include "emit/host_custom/plan.h"

#include <inttypes.h>
#include <stdio.h>

static fr_term term(const char *format, ...) FR_PRINTF(1, 2);
static fr_term term(const char *format, ...)
{
    fr_term result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

fr_term fr__stride_term(const fr_gang_plan *p, fr_value value)
{
    const fr_gang_facts *facts = &p->values[value];
    if (!facts->has_known_stride) return term("s%u", value);
    return term(facts->stride < 0 ? "(i64)%" PRIu64 "ul" : "%" PRIu64 "l", (uint64_t)facts->stride);
}

fr_term fr__evenness_term(const fr_gang_plan *p, fr_value value)
{
    return p->values[value].variation == FR_MOSTLY_STEPPING ? term("e%u", value) : term("1");
}

fr_term fr__bits_term(const fr_gang_plan *p, fr_value condition)
{
    if (!condition) return term("ALL");
    return term(fr__is_varying(p, condition) ? "x%u" : "-(u32)v%u", condition);
}

fr_term fr__part_term(const fr_gang_plan *p, fr_value value, int part)
{
    return p->code[value].lanes > 1 ? term("[%d]", part) : (fr_term){0};
}

void fr__declare_value(const fr_emitter *w, fr_value value)
{
    int parts = w->ir->code[value].lanes;
    fr__write_pattern(w, "$T $v", value);
    if (parts > 1) fr__text_printf(w->source, "[%d]", parts);
    fr__write(w, "; ");
}

static const char *type_name(const fr_gang_plan *p, fr_value value)
{
    return fr__host_scalars.types[p->code[value].type].name;
}

static bool is_in_rooms(const fr_gang_plan *p, fr_value value)
{
    return fr__is_varying(p, value) && p->code[value].type != FR_BOOL;
}

/* What is computed again comes from scalars and bools alone, so it needs no room. */
static void declare_lane(fr_gang_plan *p, fr_value v, int room)
{
    const fr_instruction *at = &p->code[v];
    fr_gang_facts *facts = &p->values[v];
    if (!v || facts->lane_scope == p->scopes) return;
    facts->lane_scope = p->scopes;
    if (facts->variation == FR_MOSTLY_STEPPING) {
        for (size_t i = 0; i < FR_COUNT(at->in); i++)
            declare_lane(p, at->in[i], 0);
        fr__write_pattern(&p->lanes, "$T $v = ", v);
        fr__write_pattern(&p->lanes, fr__gang_scalar_pattern(p, v), v);
        FR_SAY(p, "; ");
        return;
    }
    fr__declare_value(&p->lanes, v);
    for (int part = 0; part < at->lanes; part++) {
        fr_term which = fr__part_term(p, v, part);
        FR_SAY(p, "l%u%s = ", v, which.text);
        if (is_in_rooms(p, v))
            FR_SAY(p, "ROOM(%s, %d)[j]; ", type_name(p, v), room + part);
        else if (fr__is_varying(p, v))
            FR_SAY(p, "x%u >> j & 1; ", v);
        else if (fr__steps(p, v))
            FR_SAY(p, "v%u + j * %s; ", v, fr__stride_term(p, v).text);
        else
            FR_SAY(p, "v%u%s; ", v, which.text);
    }
}

void fr__open_lane_loop(fr_gang_plan *p, const char *mask, const fr_value operands[4])
{
    int rooms[4], room = FR_OPERAND_ROOM;
    for (int i = 0; i < 4; i++) {
        fr_value v = operands[i];
        rooms[i] = room;
        for (int part = 0; is_in_rooms(p, v) && part < p->code[v].lanes; part++)
            FR_SAY(p, "*ROOM(v%s, %d) = x%u%s; ", type_name(p, v), room++, v,
                   fr__part_term(p, v, part).text);
    }
    FR_SAY(p, "EACH_LANE(%s) { ", mask);
    p->scopes++;
    for (int i = 0; i < 4; i++)
        declare_lane(p, operands[i], rooms[i]);
}

void fr__write_from_rooms(const fr_gang_plan *p, fr_value value)
{
    bool is_vector = !fr__is_shared(p, value);
    for (int part = 0; part < p->code[value].lanes; part++)
        FR_SAY(p, "%c%u%s = *ROOM(%s%s, %d); ", is_vector ? 'x' : 'v', value,
               fr__part_term(p, value, part).text, is_vector ? "v" : "", type_name(p, value),
               FR_RESULT_ROOM + part);
}

static void declare_vector(fr_gang_plan *p, fr_value v)
{
    const char *type = type_name(p, v);
    fr__declare_value(&p->host.vectors, v);
    if (p->code[v].type == FR_BOOL) {
        FR_SAY(p, "x%u = %s; ", v, fr__bits_term(p, v).text);
    } else if (fr__steps(p, v)) {
        FR_SAY(p, "x%u = RAMP(%s, v%u, %s); ", v, type, v, fr__stride_term(p, v).text);
    } else {
        for (int part = 0; part < p->code[v].lanes; part++) {
            fr_term which = fr__part_term(p, v, part);
            FR_SAY(p, "x%u%s = SPLAT(v%s, v%u%s); ", v, which.text, type, v, which.text);
        }
    }
    if (p->values[v].variation != FR_MOSTLY_STEPPING) return;
    FR_SAY(p, "if (!LIKELY(e%u)) { ", v);
    fr__open_lane_loop(p, "m", (fr_value[4]){v});
    FR_SAY(p, "ROOM(%s, %d)[j] = l%u; } ", type, FR_RESULT_ROOM, v);
    fr__write_from_rooms(p, v);
    FR_SAY(p, "} ");
}

void fr__open_vector_scope(fr_gang_plan *p, const fr_value operands[4])
{
    uint32_t scope = ++p->scopes;
    FR_SAY(p, "{ ");
    for (int i = 0; i < 4; i++) {
        fr_value v = operands[i];
        if (!v || fr__is_varying(p, v) || p->values[v].vector_scope == scope) continue;
        p->values[v].vector_scope = scope;
        declare_vector(p, v);
    }
}
