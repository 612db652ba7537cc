/* How gangs take turns. `from` is the barrier that they go on from, and `stop` the one that a gang
 * has come to; 0 stands for the kernel's start, and for its end.
 *
 * Gangs must also stop in the same turn of each loop. So a stop has a moment: for each REPEAT
 * around the barrier, outermost first, its number, with the turns made in the low bits, which is
 * t12; and then the barrier's number. Moments are in the order in which a group in lockstep would
 * come to them. */
#include "emit/host_custom/plan.h"

#include <inttypes.h>
#include <stddef.h>

static void write_move(const fr_gang_plan *p, const char *type, char stem, fr_value v, int part,
                       uint32_t place, bool is_saving)
{
    fr_term which = fr__part_term(p, v, part);
    if (is_saving)
        FR_SAY(p, "KEPT(%s, %u) = %c%u%s; ", type, place, stem, v, which.text);
    else
        FR_SAY(p, "%c%u%s = KEPT(%s, %u); ", stem, v, which.text, type, place);
}

/* To or from the gang's record. */
static void write_moves(const fr_gang_plan *p, fr_value v, bool is_saving)
{
    const fr_instruction *at = &p->code[v];
    const fr_gang_facts *facts = &p->values[v];
    bool is_vector = fr__is_varying(p, v);
    const char *type = (is_vector ? &fr__host_vectors : &fr__host_scalars)->types[at->type].name;
    uint32_t word = sizeof(uint64_t), place = facts->place;
    uint32_t part_bytes = is_vector ? fr__dtypes[at->type].size * (uint32_t)p->host.width : word;
    for (int part = 0; part < at->lanes; part++, place += part_bytes)
        write_move(p, type, is_vector ? 'x' : 'v', v, part, place, is_saving);
    if (!fr__steps(p, v)) return;
    if (!facts->has_known_stride) write_move(p, "i64", 's', v, 0, place, is_saving);
    if (facts->variation == FR_MOSTLY_STEPPING)
        write_move(p, "bool", 'e', v, 0, place + word, is_saving);
}

/* Only a variable changes, so any other value is saved once, as it is made. */
void fr__write_keeping(const fr_gang_plan *p, fr_value value)
{
    if (p->values[value].is_kept && p->code[value].op != FR_OP_VARIABLE)
        write_moves(p, value, true);
}

/* Returns how many words of the moment it has set. */
static uint32_t write_turns(const fr_gang_plan *p, fr_value region)
{
    if (!region) return 0;
    uint32_t outer = write_turns(p, p->values[region].region);
    if (p->values[region].holds_barrier) FR_SAY(p, "stays[gang].moment[%u] = t%u; ", outer, region);
    return outer + p->values[region].holds_barrier;
}

static void write_moment(const fr_gang_plan *p, fr_value barrier)
{
    for (uint32_t i = write_turns(p, p->values[barrier].region); i < p->moment_words; i++)
        FR_SAY(p, "stays[gang].moment[%u] = FIRST_MOMENT(%u); ", i, barrier ? barrier : p->count);
    FR_SAY(p, "stop = %u; ", barrier);
}

/* A gang goes on only if all its items came, so then none waits anywhere. */
void fr__write_gang_barrier(fr_gang_plan *p, fr_value barrier)
{
    const uint64_t *live = p->values[barrier].live;
    fr_value *previous = &p->values[p->values[barrier].region].last_write;
    for (fr_value v = 1; v < barrier; v++)
        if (p->code[v].op == FR_OP_VARIABLE && fr__set_has(live, v) &&
            p->values[v].last_write > *previous)
            write_moves(p, v, true);
    *previous = barrier;
    write_moment(p, barrier);
    FR_SAY(p, "goto stopped;\nresume%u:; ", barrier);
    for (fr_value v = 1; v < barrier; v++)
        if (p->values[v].is_kept && fr__set_has(live, v)) write_moves(p, v, false);
    for (fr_value r = p->values[barrier].region; r; r = p->values[r].region) {
        if (p->values[r].parks) FR_SAY(p, "r%u = m; ", r);
        if (p->values[r].holds_barrier) FR_SAY(p, "t%u = FIRST_MOMENT(%u); ", r, r);
    }
}

static const char divergence_helper[] =
    "#define FIRST_MOMENT(value) ((u64)value << 48)\n"
    "static int order(const stay *a, const stay *b)\n"
    "{\n"
    "    int i = 0;\n"
    "    while (i < WORDS - 1 && a->moment[i] == b->moment[i]) i++;\n"
    "    return ORDER(a->moment[i], b->moment[i]);\n"
    "}\n"
    "static __attribute__((noinline)) void diverge(char *report, u32 group, const stay *stays)\n"
    "{\n"
    "    const stay *first = stays;\n"
    "    for (u32 i = 1; i < GANGS; i++)\n"
    "        if (order(&stays[i], first) < 0) first = &stays[i];\n"
    "    u32 gang = 0, absent, none = 0;\n"
    "    while (!(absent = WHOLE(gang) & ~(order(&stays[gang], first) ? 0 : stays[gang].lanes)))\n"
    "        gang++;\n"
    "    if (!__atomic_compare_exchange_n(&FIELD(MISHAP), &none, DIVERGENT, 0, __ATOMIC_ACQ_REL, "
    "__ATOMIC_ACQUIRE)) return;\n"
    "    FIELD(SITE) = site_of(first->moment[WORDS - 1] >> 48);\n"
    "    FIELD(GROUP) = group;\n"
    "    FIELD(ITEM) = gang / ROW_GANGS * ROW_ITEMS + gang % ROW_GANGS * WIDTH + "
    "__builtin_ctz(absent);\n"
    "}\n";

void fr__write_divergence_helper(const fr_gang_plan *p)
{
    uint32_t last_items = p->row_items - (p->row_gangs - 1) * (uint32_t)p->host.width;
    FR_SAY(p, "enum { GANGS = %u, ROW_GANGS = %u, ROW_ITEMS = %u };\n", p->gangs, p->row_gangs,
           p->row_items);
    FR_SAY(p, "#define WHOLE(gang) (gang %% ROW_GANGS == ROW_GANGS - 1 ? %uu : ALL)\n",
           (1u << last_items) - 1);
    if (!p->barriers) return;
    FR_SAY(p, "enum { WORDS = %u };\ntypedef struct { u64 moment[WORDS], lanes; } stay;\n",
           p->moment_words);
    FR_SAY(p, "enum { MISHAP = %zu, SITE = %zu, GROUP = %zu, ITEM = %zu, DIVERGENT = %d };\n",
           offsetof(fr_report, mishap), offsetof(fr_report, site), offsetof(fr_report, group),
           offsetof(fr_report, item), FR_MISHAP_DIVERGENT);
    FR_SAY(p, "#define FIELD(at) (*(u32 *)(report + at))\n#define site_of(stop) (");
    for (fr_value v = 1; v < p->count; v++)
        if (p->code[v].op == FR_OP_BARRIER)
            FR_SAY(p, "((stop) == %u) * %uu + ", v, p->code[v].site);
    FR_SAY(p, "0)\n%s", divergence_helper);
}

void fr__write_gang_start(const fr_gang_plan *p)
{
    FR_SAY(p, "u32 gang = 0, from = 0, stop;\nu64 differs = 0;\nnext:;\nu32 m = WHOLE(gang);\n");
    FR_SAY(p, "char *record = scratch + %" PRIu64 " + gang * %" PRIu64 "ul;\n", p->records_at,
           p->barriers ? p->record_bytes : 0);
    if (!p->barriers) return;
    FR_SAY(p, "stay *stays = (stay *)(scratch + %" PRIu64 ");\nswitch (from) { ", p->stops_at);
    for (fr_value v = 1; v < p->count; v++)
        if (p->code[v].op == FR_OP_BARRIER) FR_SAY(p, "case %u: goto resume%u; ", v, v);
    FR_SAY(p, "}\n");
}

static const char turns[] = "differs |= (stays[gang].lanes = m) ^ WHOLE(gang);\n"
                            "if (++gang < GANGS) goto next;\n"
                            "gang = 0;\n"
                            "from = stop;\n"
                            "if (stop && !differs) goto next;\n";

void fr__write_gang_stop(const fr_gang_plan *p)
{
    if (!p->barriers) {
        FR_SAY(p, "if (++gang < GANGS) goto next;\n");
        return;
    }
    write_moment(p, 0);
    FR_SAY(p, "\nstopped:;\n");
    for (uint32_t i = 0; i < p->moment_words; i++)
        FR_SAY(p, "differs |= stays[gang].moment[%u] ^ stays[0].moment[%u];\n", i, i);
    FR_SAY(p, "%sif (differs) diverge((char *)arguments[%d], group, stays);\n", turns,
           FR_WORD_REPORT);
}
