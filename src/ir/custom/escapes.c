/* Finds the loops whose end depends on memory, by following a graph of influences from each read.
 *
 * Its nodes are values. A region's opening or END also stands for "control gets here in this turn
 * of the innermost loop", so a REPEAT stands for "it comes round again". A second node for each
 * REPEAT stands for "it is reached at all". */
#include "ir/custom/checks.h"

enum { MAX_EDGES_AN_INSTRUCTION = 4 };

typedef struct {
    uint32_t to, next;
} edge;

/* Of a region. */
typedef struct {
    fr_value control, loop;  /* As they were when it opened. */
    fr_value outermost_left; /* The earliest region that a LEAVE in it names, or else itself. */
    bool waits;              /* For other items, so none may leave it alone. */
} region_facts;

typedef struct {
    const fr_ir *ir;
    const fr_nesting *nesting;
    region_facts *regions;
    fr_value control, loop;
    uint32_t *first_edge; /* By node. */
    edge *edges;
    uint32_t edge_count;
    fr_value *last_read; /* By node: the last in the code that has an influence on it. */
    uint32_t *pending;
} graph;

static void influence(graph *g, uint32_t from, uint32_t to)
{
    if (!from) return;
    g->edges[++g->edge_count] = (edge){to, g->first_edge[from]};
    g->first_edge[from] = g->edge_count;
}

static uint32_t reaching(const graph *g, fr_value loop)
{
    return loop ? g->ir->count + loop : 0;
}

static void open_region(graph *g, fr_value region)
{
    const fr_instruction *at = &g->ir->code[region];
    g->regions[region] = (region_facts){g->control, g->loop, region, false};
    if (at->op == FR_OP_REPEAT) {
        influence(g, g->control, reaching(g, region));
        influence(g, reaching(g, g->loop), reaching(g, region));
        g->loop = region;
    } else {
        influence(g, g->control, region);
        influence(g, at->in[0], region);
    }
    g->control = region;
}

static void note_leave(region_facts *region, fr_value left)
{
    if (left < region->outermost_left) region->outermost_left = left;
}

static void end_region(graph *g, fr_value region, fr_value end)
{
    const region_facts *facts = &g->regions[region];
    region_facts *parent = &g->regions[g->nesting[region].parent];
    parent->waits |= facts->waits;
    note_leave(parent, facts->outermost_left);
    if (region == g->loop) influence(g, g->control, region);
    if (facts->outermost_left < region) influence(g, g->control, end);
    influence(g, facts->control, end);
    g->control = end;
    g->loop = facts->loop;
}

static void add_influences(graph *g, fr_value value)
{
    const fr_instruction *at = &g->ir->code[value];
    region_facts *region = &g->regions[g->nesting[value].parent];
    region->waits |= at->op == FR_OP_BARRIER || at->op == FR_OP_SHUFFLE;
    if (fr__opens_region(at->op)) {
        open_region(g, value);
    } else if (at->op == FR_OP_END) {
        end_region(g, at->in[0], value);
    } else if (at->op == FR_OP_LEAVE) {
        note_leave(region, at->in[0]);
    } else if (at->op == FR_OP_SET) {
        influence(g, at->in[1], at->in[0]);
        influence(g, g->control, at->in[0]);
        /* A loop's own variable does not exist where the loop is not reached. */
        if (at->in[0] < g->nesting[g->loop].parent) influence(g, reaching(g, g->loop), at->in[0]);
    } else {
        for (size_t i = 0; i < FR_COUNT(at->in); i++)
            influence(g, at->in[i], value);
    }
}

/* Later reads have gone first, so a node that is marked already has its answer. */
static void spread_read(graph *g, fr_value read)
{
    if (g->last_read[read]) return;
    g->last_read[read] = read;
    g->pending[0] = read;
    for (uint32_t count = 1; count > 0;) {
        for (uint32_t e = g->first_edge[g->pending[--count]]; e; e = g->edges[e].next) {
            uint32_t node = g->edges[e].to;
            if (g->last_read[node]) continue;
            g->last_read[node] = read;
            g->pending[count++] = node;
        }
    }
}

uint8_t *fr__find_escapes(fr_arena *arena, const fr_ir *ir, const fr_nesting *nesting)
{
    size_t count = ir->count;
    uint8_t *escapes = FR_NEW(arena, uint8_t, count);
    graph g = {
        .ir = ir,
        .nesting = nesting,
        .regions = FR_NEW(arena, region_facts, count),
        .first_edge = FR_NEW(arena, uint32_t, 2 * count),
        .edges = FR_NEW(arena, edge, MAX_EDGES_AN_INSTRUCTION * count),
        .last_read = FR_NEW(arena, fr_value, 2 * count),
        .pending = FR_NEW(arena, uint32_t, 2 * count),
    };
    if (arena->failed) return NULL;
    for (fr_value value = 1; value < ir->count; value++)
        add_influences(&g, value);
    for (fr_value value = ir->count - 1; value > 0; value--)
        if (ir->code[value].op == FR_OP_READ || ir->code[value].op == FR_OP_MODIFY)
            spread_read(&g, value);
    for (fr_value value = 1; value < ir->count; value++)
        if (ir->code[value].op == FR_OP_REPEAT && g.last_read[value] && !g.regions[value].waits)
            escapes[value] = g.last_read[value] < value ? FR_ESCAPE_ON_ENTRY : FR_ESCAPE_EACH_TURN;
    return escapes;
}
