/* Indices that step. One that does not wrap within a gang is monotonic there, so what holds for its
 * first and last lanes holds for all. */
#include "emit/host_custom/plan.h"

static void write_monotony(const fr_gang_plan *p, fr_value v)
{
    if (!fr__steps(p, v)) return;
    FR_SAY(p, " && NEVER_WRAPS(v%u, %s)", v, fr__stride_term(p, v).text);
}

static void write_evenness_of_operands(const fr_gang_plan *p, const fr_instruction *at)
{
    FR_SAY(p, "%s && %s", fr__evenness_term(p, at->in[0]).text,
           fr__evenness_term(p, at->in[1]).text);
}

/* Writes `pattern` with the last lanes of the two operands. */
static void write_at_last_lane(const fr_gang_plan *p, const char *pattern, fr_value v)
{
    const fr_instruction *at = &p->code[v];
    FR_SAY(p, "({ ");
    for (int i = 0; i < 1 + (at->in[1] != at->in[0]); i++) {
        fr__write_pattern(&p->lanes, "$T $v = ", at->in[i]);
        FR_SAY(p, "LAST(v%u, %s); ", at->in[i], fr__stride_term(p, at->in[i]).text);
    }
    fr__write_pattern(&p->lanes, pattern, v);
    FR_SAY(p, "; })");
}

static void write_same_at_ends(const fr_gang_plan *p, const char *pattern, fr_value v)
{
    FR_SAY(p, " && (");
    fr__write_pattern(&p->host.scalars, pattern, v);
    FR_SAY(p, ") == ");
    write_at_last_lane(p, pattern, v);
}

static void write_stride(const fr_gang_plan *p, fr_value v)
{
    const fr_instruction *at = &p->code[v];
    fr_term x = fr__stride_term(p, at->in[0]), y = fr__stride_term(p, at->in[1]);
    FR_SAY(p, "i64 s%u = (i%d)(", v, 8 * fr__dtypes[at->type].size);
    switch (at->op) {
    case FR_OP_ADD: FR_SAY(p, "%s + %s", x.text, y.text); break;
    case FR_OP_SUB: FR_SAY(p, "%s - %s", x.text, y.text); break;
    case FR_OP_NEG:
    case FR_OP_NOT: FR_SAY(p, "-%s", x.text); break;
    case FR_OP_MUL: FR_SAY(p, "%s * v%u + %s * v%u", x.text, at->in[1], y.text, at->in[0]); break;
    case FR_OP_SHL: FR_SAY(p, "(u64)v%u < 64 ? %s << v%u : 0", at->in[1], x.text, at->in[1]); break;
    case FR_OP_MIN:
    case FR_OP_MAX:
        FR_SAY(p, "v%u %c v%u ? %s : %s", at->in[0], at->op == FR_OP_MIN ? '<' : '>', at->in[1],
               x.text, y.text);
        break;
    case FR_OP_SELECT:
        FR_SAY(p, "%s & m ? %s : %s", fr__bits_term(p, at->in[0]).text, y.text,
               fr__stride_term(p, at->in[2]).text);
        break;
    default: FR_SAY(p, "%s", x.text);
    }
    FR_SAY(p, "); ");
}

static void write_evenness_of_choice(const fr_gang_plan *p, const fr_instruction *at)
{
    fr_term bits = fr__bits_term(p, at->in[0]);
    FR_SAY(p, "%s & m ? !(~%s & m) && %s : %s", bits.text, bits.text,
           fr__evenness_term(p, at->in[1]).text, fr__evenness_term(p, at->in[2]).text);
}

static void write_evenness(const fr_gang_plan *p, fr_value v)
{
    const fr_instruction *at = &p->code[v];
    const fr_gang_facts *facts = &p->values[v];
    write_evenness_of_operands(p, at);
    switch (at->op) {
    case FR_OP_CAST:
        if (fr__dtypes[at->type].size > fr__dtypes[p->code[at->in[0]].type].size)
            write_monotony(p, at->in[0]);
        break;
    case FR_OP_MIN:
    case FR_OP_MAX:
        write_monotony(p, at->in[0]);
        write_monotony(p, at->in[1]);
        write_same_at_ends(p, at->op == FR_OP_MIN ? "$0 < $1" : "$0 > $1", v);
        break;
    case FR_OP_AND:
    case FR_OP_REM:
    case FR_OP_DIV:
    case FR_OP_SHR:
        if (at->op == FR_OP_AND && facts->has_known_stride && !facts->stride) break;
        write_monotony(p, at->in[0]);
        FR_SAY(p, " && LAST(v%u, %s) == ", v, fr__stride_term(p, v).text);
        write_at_last_lane(p, fr__gang_scalar_pattern(p, v), v);
        break;
    default: break;
    }
}

void fr__write_stepping(const fr_gang_plan *p, fr_value value)
{
    if (!p->values[value].has_known_stride) write_stride(p, value);
    if (p->values[value].variation != FR_MOSTLY_STEPPING) return;
    FR_SAY(p, "bool e%u = ", value);
    if (p->code[value].op == FR_OP_SELECT)
        write_evenness_of_choice(p, &p->code[value]);
    else
        write_evenness(p, value);
    FR_SAY(p, "; ");
}

void fr__write_comparison_of_ends(fr_gang_plan *p, fr_value value)
{
    const fr_instruction *at = &p->code[value];
    const char *pattern = fr__gang_scalar_pattern(p, value);
    FR_SAY(p, "vbool x%u = 0; if (LIKELY(", value);
    write_evenness_of_operands(p, at);
    write_monotony(p, at->in[0]);
    write_monotony(p, at->in[1]);
    write_same_at_ends(p, at->op == FR_OP_EQ || at->op == FR_OP_NE ? "ORDER($0, $1)" : pattern,
                       value);
    FR_SAY(p, ")) x%u = -(u32)(", value);
    fr__write_pattern(&p->host.scalars, pattern, value);
    FR_SAY(p, "); else ");
    fr__open_lane_loop(p, "m", at->in);
    FR_SAY(p, "x%u |= (u32)(", value);
    fr__write_pattern(&p->lanes, pattern, value);
    FR_SAY(p, ") << j; }");
}
