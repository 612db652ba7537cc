/* Keeping the memory busy: loads fetch ahead, and the stores of a large result bypass the cache. */
#include "emit/host/plan.h"

enum { LEAST_BYTES_AHEAD = 4096, LEAST_TILES_AHEAD = 2, LINE = 64 };

static int64_t bytes_a_lane(const fr_host_plan *p, fr_value lead)
{
    return (int64_t)p->values[lead].parts * fr__dtypes[p->ir->code[lead].type].size;
}

static fr_value outermost_loop(const fr_host_plan *p, fr_value v)
{
    fr_value loop = p->values[v].loop;
    while (p->values[loop].loop)
        loop = p->values[loop].loop;
    return loop;
}

/* How many earlier sweeps load from the same buffer, up to 2. */
static int count_sweeps_before(const fr_host_plan *p, fr_value load)
{
    fr_value own = outermost_loop(p, load), last = 0;
    int sweeps = 0;
    for (fr_value v = 1; v < own && sweeps < 2; v++) {
        const fr_instruction *at = &p->ir->code[v];
        if (at->op != FR_OP_LOAD || at->in[0] != p->ir->code[load].in[0]) continue;
        fr_value loop = outermost_loop(p, v);
        sweeps += loop && loop != last;
        last = loop;
    }
    return sweeps;
}

static bool follows_near_twin(const fr_host_plan *p, fr_value load)
{
    const fr_instruction *own = &p->ir->code[load];
    for (fr_value v = p->values[load].segment; v < load; v++) {
        const fr_instruction *at = &p->ir->code[v];
        uint64_t reach = LINE / fr__dtypes[own->type].size - 1;
        if (p->values[v].fetch && at->in[0] == own->in[0] && at->in[1] == own->in[1] &&
            (uint64_t)(at->displacement - own->displacement) + reach <= 2 * reach)
            return true;
    }
    return false;
}

/* A second sweep finds its row in the cache, and has the time to fetch the next group's. */
static fr_fetch choose_fetch(const fr_host_plan *p, fr_value load)
{
    static const fr_fetch by_sweeps[] = {FR_FETCH_ONWARD, FR_FETCH_FOR_NEXT_GROUP,
                                         FR_FETCH_NOTHING};
    if (follows_near_twin(p, load)) return FR_FETCH_NOTHING;
    return by_sweeps[count_sweeps_before(p, load)];
}

static bool can_stream(const fr_host_plan *p, fr_value lead)
{
    for (fr_value v = lead; v; v = p->values[v].next_part)
        if (p->ir->code[v].in[2] != p->ir->code[lead].in[2]) return false;
    return fr__is_dense_bundle(p, lead) && (p->isa == FR_ISA_AVX2 || p->isa == FR_ISA_AVX512);
}

void fr__plan_traffic(fr_host_plan *p)
{
    for (fr_value v = 1; v < p->ir->count; v++) {
        fr_lane_facts *facts = &p->values[v];
        if (facts->bundle != v) continue;
        if (p->ir->code[v].op == FR_OP_LOAD) {
            facts->fetch = choose_fetch(p, v);
        } else if (can_stream(p, v)) {
            facts->stream = fr__reserve_scratch(p, FR_STREAM_EXTRA_BYTES +
                                                       bytes_a_lane(p, v) * p->ir->group_size);
        }
    }
}

void fr__write_traffic_start(const fr_host_plan *p)
{
    for (fr_value v = 1; v < p->ir->count; v++) {
        const fr_lane_facts *facts = &p->values[v];
        if (facts->fetch) FR_PUT(p, "i64 last%u = 0, ahead%u = 0, seen%u = -1;\n", v, v, v);
        if (facts->stream) FR_PUT(p, "*(void **)(scratch + %u) = 0;\n", facts->stream);
    }
}

void fr__write_traffic_end(const fr_host_plan *p)
{
    for (fr_value v = 1; v < p->ir->count; v++)
        if (p->values[v].stream)
            FR_PUT(p, "if (stream) stream(scratch + %u, 0, 0);\n", p->values[v].stream);
}

/* The guess is that an access will move on as far as it last did. */
static void write_guess(const fr_host_plan *p, fr_value v)
{
    fr_value segment = p->values[v].segment;
    int64_t bytes = 0;
    for (fr_value u = segment; u < p->ir->count && p->values[u].segment == segment; u++)
        if (p->values[u].fetch) bytes += bytes_a_lane(p, u) * p->ir->group_size;
    int64_t tiles =
        fr__greater(fr__ceil_div(LEAST_BYTES_AHEAD, fr__greater(bytes, 1)), LEAST_TILES_AHEAD);
    if (p->values[v].fetch == FR_FETCH_FOR_NEXT_GROUP) {
        FR_PUT(p, "if (seen%u != group) seen%u = group, ", v, v);
        tiles = 1;
    }
    FR_PUT(p, "ahead%u = ((i64)p%u - last%u) * %d, last%u = (i64)p%u;\n", v, v, v, (int)tiles, v,
           v);
}

static void write_redirection(const fr_host_plan *p, fr_value lead)
{
    const fr_instruction *at = &p->ir->code[lead];
    FR_PUT(p, "if (stream) {\np%u = stream(scratch + %u, p%u, %d * ", lead, p->values[lead].stream,
           lead, (int)bytes_a_lane(p, lead));
    fr__write_lane_count(p, p->values[at->in[2]].implied);
    FR_PUT(p, ");\n");
    int part = 0;
    for (fr_value v = lead; v; v = p->values[v].next_part)
        FR_PUT(p, "p%u = p%u + %d, b%u = p%u - v%u;\n", v, lead, part++, v, v, at->in[1]);
    FR_PUT(p, "}\n");
}

void fr__write_traffic_before_lanes(const fr_host_plan *p, fr_value access)
{
    if (p->values[access].fetch) write_guess(p, access);
    if (p->values[access].stream) write_redirection(p, access);
}

void fr__write_fetches(const fr_host_plan *p, fr_value lead)
{
    bool is_dense = fr__is_dense_bundle(p, lead);
    int64_t lines = is_dense ? fr__ceil_div(bytes_a_lane(p, lead) * p->width, LINE) : p->width;
    for (int k = 0; p->values[lead].fetch && k < lines; k++) {
        FR_PUT(p, "__builtin_prefetch((char *)(");
        fr__write_lane_pointer(p, lead);
        if (is_dense)
            FR_PUT(p, ") + %d", k * LINE);
        else
            FR_PUT(p, " + %d * (i64)s%u)", k, p->ir->code[lead].in[1]);
        FR_PUT(p, " + ahead%u, 0, %d);\n", lead,
               is_dense && p->values[lead].fetch == FR_FETCH_ONWARD ? 3 : 2);
    }
}
