/* A slow, strict evaluator of kernels. It runs a group in lockstep, yet refuses whatever would be a
 * race in local memory if it did not, as well as stray and misaligned accesses. */
#ifndef FR_TESTS_UNIT_IR_EVALUATOR_H
#define FR_TESTS_UNIT_IR_EVALUATOR_H

#include "ir_reference.h"

/* A buffer, or with `data` NULL the scalar `bits`. */
typedef struct {
    void *data;
    size_t bytes;
    uint64_t bits;
} test_argument;

enum { SEVERAL_ITEMS = -1, ATOMICS = -2 };

/* An element of local memory. A phase is the time between two barriers, counted from 1. */
typedef struct {
    uint64_t bits;
    uint32_t write_phase, read_phase;
    int writer, reader;
} local_element;

typedef struct {
    const fr_ir *ir;
    const test_argument *arguments;
    uint32_t subgroup_size, group, phase;
    uint64_t (*values)[4]; /* The lanes of each value, for each item. */
    local_element **locals;
    const char *fault;
} evaluator;

static inline uint64_t *lanes_of(const evaluator *e, fr_value value, uint32_t item)
{
    return e->values[(size_t)value * e->ir->group_size + item];
}

static inline uint64_t combine_bits(const fr_instruction *at, uint64_t x, uint64_t y)
{
    return reference_result(at->combine, at->type, at->type, (uint64_t[3]){x, y});
}

static inline void access_local(evaluator *e, local_element *element, bool reads, int item,
                                uint64_t *bits)
{
    if (element->write_phase == e->phase && element->writer != item)
        e->fault = "an access races with a store";
    bool others_read = element->read_phase == e->phase && element->reader != item;
    if (reads) {
        if (!element->write_phase) e->fault = "a load from uninitialised local memory";
        element->reader = others_read ? SEVERAL_ITEMS : item;
        element->read_phase = e->phase;
        *bits = element->bits;
        return;
    }
    if (others_read) e->fault = "a store races with a load";
    element->bits = *bits;
    element->writer = item;
    element->write_phase = e->phase;
}

/* Atomics race with everything but one another. */
static inline void add_to_local(evaluator *e, local_element *element, int item, uint64_t bits)
{
    if (!element->write_phase) e->fault = "an atomic on uninitialised local memory";
    if (element->write_phase == e->phase && element->writer != item && element->writer != ATOMICS)
        e->fault = "an access races with a store";
    if (element->read_phase == e->phase && element->reader != item)
        e->fault = "a store races with a load";
    element->bits = (uint32_t)(element->bits + bits);
    element->writer = ATOMICS;
    element->write_phase = e->phase;
}

static inline void access_global(const fr_instruction *at, char *element, uint64_t *bits)
{
    size_t size = fr__dtypes[at->type].size;
    uint64_t old = 0, written = *bits;
    memcpy(&old, element, size);
    if (at->op == FR_OP_ATOMIC && at->combine) written = combine_bits(at, old, written);
    if (at->op == FR_OP_LOAD)
        *bits = old;
    else
        memcpy(element, &written, size);
}

static inline void evaluate_access(evaluator *e, fr_value value, uint32_t item)
{
    const fr_instruction *at = &e->ir->code[value], *buffer = &e->ir->code[at->in[0]];
    bool reads = at->op == FR_OP_LOAD, is_local = buffer->op == FR_OP_LOCAL_BUFFER;
    uint64_t *lanes = lanes_of(e, reads ? value : at->in[3], item);
    if (reads) memset(lanes, 0, sizeof *e->values);
    if (at->in[2] && !*lanes_of(e, at->in[2], item)) return;

    size_t size = fr__dtypes[at->type].size;
    uint64_t length = is_local ? buffer->bits : e->arguments[buffer->bits].bytes / size;
    wide_integer index = integer_value(e->ir->code[at->in[1]].type, *lanes_of(e, at->in[1], item));
    wide_integer first = index + at->displacement;
    if (index % at->alignment || first % at->lanes) e->fault = "a misaligned access";
    if (first < 0 || first + at->lanes > length) e->fault = "an access out of bounds";
    for (size_t i = 0; i < at->lanes && !e->fault; i++) {
        size_t element = (size_t)first + i;
        if (is_local && at->op == FR_OP_ATOMIC)
            add_to_local(e, &e->locals[at->in[0]][element], (int)item, lanes[i]);
        else if (is_local)
            access_local(e, &e->locals[at->in[0]][element], reads, (int)item, &lanes[i]);
        else
            access_global(at, (char *)e->arguments[buffer->bits].data + element * size, &lanes[i]);
    }
}

/* The first member does the whole team's work. */
static inline void evaluate_team(evaluator *e, fr_value value, uint32_t item)
{
    const fr_instruction *at = &e->ir->code[value];
    if (item / at->team_stride % at->team_size) return;
    uint32_t end = item + at->team_size * at->team_stride;
    uint64_t total = fr__identity_bits(at->combine, at->type);
    for (uint32_t member = item; member < end; member += at->team_stride) {
        *lanes_of(e, value, member) = total;
        total = combine_bits(at, total, *lanes_of(e, at->in[0], member));
    }
    for (uint32_t member = item; at->op == FR_OP_TEAM_REDUCE && member < end;
         member += at->team_stride)
        *lanes_of(e, value, member) = total;
}

static inline uint64_t peers_of(const evaluator *e, fr_value byte, uint32_t item)
{
    uint64_t peers = 0;
    for (uint32_t lane = 0; lane < 32; lane++) {
        uint64_t other = *lanes_of(e, byte, item / 32 * 32 + lane);
        peers |= (uint64_t)((uint8_t)other == (uint8_t)*lanes_of(e, byte, item)) << lane;
    }
    return peers;
}

static inline void evaluate_item(evaluator *e, fr_value value, uint32_t item)
{
    const fr_instruction *at = &e->ir->code[value];
    uint64_t *out = lanes_of(e, value, item), in[4];
    for (int i = 0; i < 4; i++)
        in[i] = *lanes_of(e, at->in[i], item);
    switch (at->op) {
    case FR_OP_CONSTANT: *out = at->bits; break;
    case FR_OP_PARAMETER: *out = wrapped(at->type, e->arguments[at->bits].bits); break;
    case FR_OP_GROUP_ID: *out = e->group; break;
    case FR_OP_LOCAL_ID: *out = item; break;
    case FR_OP_BUFFER:
    case FR_OP_LOCAL_BUFFER:
    case FR_OP_BARRIER: break;
    case FR_OP_LOAD:
    case FR_OP_STORE:
    case FR_OP_ATOMIC: evaluate_access(e, value, item); break;
    case FR_OP_PACK: memcpy(out, in, sizeof in); break;
    case FR_OP_EXTRACT: *out = lanes_of(e, at->in[0], item)[at->bits]; break;
    case FR_OP_VARIABLE:
    case FR_OP_GET: *out = in[0]; break;
    case FR_OP_SET: *lanes_of(e, at->in[0], item) = in[1]; break;
    case FR_OP_SHUFFLE:
        if (in[1] >= e->subgroup_size || e->subgroup_size > e->ir->group_size)
            e->fault = "a shuffle from outside the subgroup";
        else
            *out = *lanes_of(e, at->in[0], item - item % e->subgroup_size + (uint32_t)in[1]);
        break;
    case FR_OP_MATCH: *out = peers_of(e, at->in[0], item); break;
    case FR_OP_POPCOUNT: *out = (uint64_t)__builtin_popcountll(in[0]); break;
    case FR_OP_TEAM_REDUCE:
    case FR_OP_TEAM_SCAN: evaluate_team(e, value, item); break;
    default: *out = reference_result(at->op, at->type, e->ir->code[at->in[0]].type, in); break;
    }
}

/* Runs from `value` to the END of the loop that it is in, or of the kernel. */
static inline void evaluate_from(evaluator *e, fr_value value)
{
    const fr_ir *ir = e->ir;
    for (; value < ir->count && ir->code[value].op != FR_OP_END && !e->fault; value++) {
        const fr_instruction *at = &ir->code[value];
        if (at->op == FR_OP_BARRIER) e->phase++;
        if (at->op != FR_OP_LOOP) {
            for (uint32_t item = 0; item < ir->group_size; item++)
                evaluate_item(e, value, item);
            continue;
        }
        wide_integer bounds[3];
        for (int i = 0; i < 3; i++)
            bounds[i] = integer_value(at->type, *lanes_of(e, at->in[i], 0));
        fr_value loop = value;
        for (wide_integer counter = bounds[0]; counter < bounds[1]; counter += bounds[2]) {
            for (uint32_t item = 0; item < ir->group_size; item++)
                *lanes_of(e, loop, item) = wrapped(at->type, counter);
            evaluate_from(e, loop + 1);
        }
        while (ir->code[value].op != FR_OP_END || ir->code[value].in[0] != loop)
            value++;
    }
}

/* Returns what the kernel did wrong, or NULL. */
static inline const char *evaluate(const fr_ir *ir, uint32_t subgroup_size, uint32_t groups,
                                   const test_argument *arguments)
{
    evaluator e = {ir, arguments, .subgroup_size = subgroup_size};
    e.values = calloc((size_t)ir->count * ir->group_size, sizeof *e.values);
    e.locals = calloc(ir->count, sizeof *e.locals);
    if (!e.values || !e.locals) abort();
    for (; e.group < groups && !e.fault; e.group++) {
        for (fr_value value = 1; value < ir->count; value++)
            if (ir->code[value].op == FR_OP_LOCAL_BUFFER)
                e.locals[value] = calloc(ir->code[value].bits, sizeof(local_element));
        e.phase = 1;
        evaluate_from(&e, 1);
        for (fr_value value = 1; value < ir->count; value++)
            free(e.locals[value]);
    }
    free(e.values);
    free(e.locals);
    return e.fault;
}

#endif
