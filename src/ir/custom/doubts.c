/* Proves accesses right by running the kernel on ranges instead of numbers. A branch runs with what
 * its condition implies. A loop runs until the ranges of its variables stop growing, and an access
 * is in doubt if it was so at any visit.
 *
 * That takes time exponential in the nesting of loops, so the work is limited. Past the limit, one
 * pass that ignores variables and conditions decides instead. */
#include "ir/custom/checks.h"
#include "ir/custom/facts.h"

enum {
    MAX_STEPS = 1 << 22,
    MAX_DEPTH = 64,
    MAX_VARIABLES = 512,   /* In scope at once. Nothing is known of further ones. */
    MAX_SINGLE_TURNS = 16, /* Of a loop that is followed turn by turn. */
    COPIES_A_STEP = 4,
};

/* What the variables may hold at some point, by slot. */
typedef struct {
    bool is_reached;
    fr_range *ranges;
} state;

/* An open region. */
typedef struct {
    uint32_t variable_count; /* Of those outside it. */
    state after, head;       /* At its END; and, of a loop, at the start of a turn. */
} frame;

typedef struct {
    fr_facts facts;
    const fr_nesting *nesting;
    const uint8_t *escapes;
    uint8_t *doubts;
    uint16_t *numbers; /* By value: an open region's depth, or one more than a variable's slot. */
    fr_arena *arena;
    state now;
    uint32_t variable_count, depth;
    uint8_t types[MAX_VARIABLES];
    frame frames[MAX_DEPTH];
    bool gave_up;
} prover;

static uint8_t doubts_at(const fr_instruction *buffer, const fr_instruction *at, fr_range offset)
{
    bool is_fixed = fr__is_buffer(buffer->op) && buffer->op != FR_OP_BUFFER;
    bool is_inside = is_fixed && offset.low >= 0 &&
                     offset.high <= (int64_t)fr__buffer_bytes(buffer) - (int64_t)at->alignment;
    bool is_aligned = offset.zeros >= __builtin_ctz(at->alignment);
    return (is_inside ? 0 : FR_MAY_STRAY) | (is_aligned ? 0 : FR_MAY_MISALIGN);
}

static void judge_access(prover *p, fr_value value)
{
    const fr_instruction *code = p->facts.ir->code, *at = &code[value], *buffer = &code[at->in[0]];
    if (!fr__is_byte_access(at->op) || !at->site) return;
    uint8_t fresh = doubts_at(buffer, at, p->facts.ranges[at->in[1]]) & ~p->doubts[value];
    if (!fresh) return;
    uint32_t count = p->facts.assumption_count;
    if (!at->in[2] || fr__assume(&p->facts, at->in[2], true))
        p->doubts[value] |= doubts_at(buffer, at, fr__current_range(&p->facts, at->in[1]));
    fr__retract(&p->facts, count);
}

/* Makes `to` cover `from` too, in the variables that are outside a region. */
static void merge(prover *p, const frame *f, state *to, const state *from)
{
    if (!from->is_reached) return;
    p->facts.steps += f->variable_count / COPIES_A_STEP;
    for (uint32_t i = 0; i < f->variable_count; i++)
        to->ranges[i] =
            to->is_reached ? fr__range_union(to->ranges[i], from->ranges[i]) : from->ranges[i];
    to->is_reached = true;
}

static void replace(prover *p, const frame *f, state *to, const state *from)
{
    to->is_reached = false;
    merge(p, f, to, from);
}

static void run_region(prover *p, fr_value region);

/* Runs a region's code once, and forgets what was declared and assumed in it. */
static void run_body(prover *p, const frame *f, fr_value region, fr_value condition)
{
    uint32_t count = p->facts.assumption_count;
    if (condition && !fr__assume(&p->facts, condition, true)) p->now.is_reached = false;
    run_region(p, region);
    fr__retract(&p->facts, count);
    p->variable_count = f->variable_count;
}

static void run_if(prover *p, frame *f, fr_value region)
{
    fr_value condition = p->facts.ir->code[region].in[0];
    uint32_t count = p->facts.assumption_count;
    if (fr__assume(&p->facts, condition, false)) merge(p, f, &f->after, &p->now);
    fr__retract(&p->facts, count);
    run_body(p, f, region, condition);
    if (!p->now.is_reached) fr__assume(&p->facts, condition, false);
}

static void run_turn(prover *p, frame *f, fr_value loop)
{
    if (p->escapes[loop]) merge(p, f, &f->after, &p->now);
    run_body(p, f, loop, 0);
}

/* Whether a loop multiplies or divides a variable. Such a loop has few turns, and its indices, as
 * in a scan, are often right only because one variable falls as another rises. */
static bool is_geometric(prover *p, fr_value loop)
{
    const fr_instruction *code = p->facts.ir->code;
    for (fr_value value = loop + 1; value < p->nesting[loop].end; value++) {
        const fr_instruction *at = &code[value], *next = &code[at->in[1]];
        p->facts.steps++;
        if (at->op == FR_OP_REPEAT) value = p->nesting[value].end;
        if (at->op != FR_OP_SET || !fr__is_integer(at->type)) continue;
        bool scales = next->op == FR_OP_MUL || next->op == FR_OP_DIV || next->op == FR_OP_SHL ||
                      next->op == FR_OP_SHR ||
                      (next->op == FR_OP_ADD && next->in[0] == next->in[1]);
        if (scales && code[next->in[0]].op == FR_OP_GET && code[next->in[0]].in[0] == at->in[0])
            return true;
    }
    return false;
}

/* Makes the loop's head cover the state at the end of a turn, and returns whether it had to grow.
 * If it `leaps`, a bound that moves goes to 0 or to its type's, so that growth soon ends. */
static bool grow_head(prover *p, frame *f, bool leaps)
{
    bool grew = false;
    for (uint32_t i = 0; p->now.is_reached && i < f->variable_count; i++) {
        fr_range *head = &f->head.ranges[i];
        if (fr__range_contains(*head, p->now.ranges[i])) continue;
        fr_range both = fr__range_union(*head, p->now.ranges[i]);
        fr_range all = fr__range_of_type(p->types[i]);
        if (leaps && both.low < head->low) both.low = both.low < 0 ? all.low : 0;
        if (leaps && both.high > head->high) both.high = all.high;
        *head = both;
        grew = true;
    }
    return grew;
}

static void run_loop(prover *p, frame *f, fr_value loop)
{
    int single_turns = is_geometric(p, loop) ? MAX_SINGLE_TURNS : 0;
    for (int turn = 0; turn < single_turns && p->now.is_reached && !p->gave_up; turn++)
        run_turn(p, f, loop);
    replace(p, f, &f->head, &p->now);
    for (int turn = 0; p->now.is_reached && !p->gave_up; turn++) {
        run_turn(p, f, loop);
        if (!grow_head(p, f, turn > 0)) break;
        replace(p, f, &p->now, &f->head);
    }
    p->now.is_reached = false;
}

static frame *open_frame(prover *p, fr_value region)
{
    if (p->depth == MAX_DEPTH) return NULL;
    frame *f = &p->frames[p->depth];
    if (!f->head.ranges) {
        f->after.ranges = FR_NEW(p->arena, fr_range, MAX_VARIABLES);
        f->head.ranges = FR_NEW(p->arena, fr_range, MAX_VARIABLES);
    }
    if (p->arena->failed) return NULL;
    f->variable_count = p->variable_count;
    f->after.is_reached = false;
    p->numbers[region] = (uint16_t)p->depth++;
    return f;
}

static void run_nested(prover *p, fr_value region)
{
    frame *f = open_frame(p, region);
    p->gave_up |= !f;
    if (!f) return;
    switch (p->facts.ir->code[region].op) {
    case FR_OP_IF: run_if(p, f, region); break;
    case FR_OP_REPEAT: run_loop(p, f, region); break;
    default: run_body(p, f, region, 0);
    }
    merge(p, f, &p->now, &f->after);
    p->depth--;
}

static void declare(prover *p, fr_value variable)
{
    const fr_instruction *at = &p->facts.ir->code[variable];
    p->numbers[variable] = 0;
    if (!fr__is_kind(at->type, FR_ON_BITS) || p->variable_count == MAX_VARIABLES) return;
    p->types[p->variable_count] = at->type;
    p->now.ranges[p->variable_count++] = fr__current_range(&p->facts, at->in[0]);
    p->numbers[variable] = (uint16_t)p->variable_count;
}

static void run_instruction(prover *p, fr_value value)
{
    const fr_instruction *at = &p->facts.ir->code[value];
    uint16_t number = p->numbers[at->in[0]];
    fr__derive_range(&p->facts, value);
    judge_access(p, value);
    if (at->op == FR_OP_VARIABLE) declare(p, value);
    if (at->op == FR_OP_GET && number) p->facts.ranges[value] = p->now.ranges[number - 1];
    if (at->op == FR_OP_SET && number)
        p->now.ranges[number - 1] = fr__current_range(&p->facts, at->in[1]);
    if (at->op != FR_OP_LEAVE) return;
    merge(p, &p->frames[number], &p->frames[number].after, &p->now);
    p->now.is_reached = false;
}

static void run_region(prover *p, fr_value region)
{
    fr_value end = region ? p->nesting[region].end : p->facts.ir->count;
    for (fr_value value = region + 1; value < end && p->now.is_reached; value++) {
        p->gave_up |= p->facts.steps > MAX_STEPS;
        if (p->gave_up) return;
        if (fr__opens_region(p->facts.ir->code[value].op)) {
            run_nested(p, value);
            value = p->nesting[value].end;
        } else {
            run_instruction(p, value);
        }
    }
}

uint8_t *fr__find_doubts(fr_arena *arena, const fr_ir *ir, const fr_nesting *nesting,
                         const uint8_t *escapes)
{
    prover *p = FR_NEW(arena, prover, 1);
    if (!p) return NULL;
    p->facts.ir = ir;
    p->facts.ranges = FR_NEW(arena, fr_range, ir->count);
    p->nesting = nesting;
    p->escapes = escapes;
    p->doubts = FR_NEW(arena, uint8_t, ir->count);
    p->numbers = FR_NEW(arena, uint16_t, ir->count);
    p->arena = arena;
    p->now = (state){true, FR_NEW(arena, fr_range, MAX_VARIABLES)};
    if (arena->failed) return NULL;
    run_region(p, 0);
    if (p->gave_up) {
        fr__retract(&p->facts, 0);
        for (fr_value value = 1; value < ir->count; value++) {
            fr__derive_range(&p->facts, value);
            judge_access(p, value);
        }
    }
    return arena->failed ? NULL : p->doubts;
}
