/* How many items run together. */
#include "backend/cpu/custom/state.h"

enum {
    SMALL_GROUP = 32, /* Smaller ones are joined, up to the next number of items. */
    JOINED_ITEMS = 256,
    MOST_BATCH_BYTES = 8 << 20, /* A group that would take more is split. */
};

typedef struct {
    bool has_barriers;
    bool polls; /* Some loop may be waiting for another group. */
    bool spins; /* Some loop writes nothing, but keeps trying to put a mark in one place. */
} habits;

/* A loop that replaces whatever it last saw gets on in any case, and is not taking a lock. */
static bool marks(const fr_instruction *code, const fr_instruction *at)
{
    if (at->op != FR_OP_MODIFY) return false;
    if (at->combine != FR_OP_EQ) return at->combine == FR_OP_NONE;
    return code[code[at->in[3]].in[0]].op == FR_OP_CONSTANT;
}

static bool is_report(const fr_instruction *buffer)
{
    return buffer->op == FR_OP_BUFFER && buffer->bits == FR_WORD_REPORT;
}

/* `newest` gets the latest instruction that a value depends on and that may give something else
 * each time. `loops` is a stack. */
static habits find_habits(const fr_ir *ir, fr_value *newest, fr_value *loops)
{
    habits found = {0};
    uint32_t depth = 0;
    fr_value mark = 0, tested_mark = 0, write = 0; /* The latest of each. */
    newest[0] = 0;
    for (fr_value v = 1; v < ir->count; v++) {
        const fr_instruction *at = &ir->code[v], *first = &ir->code[at->in[0]];
        newest[v] = at->op == FR_OP_GET || fr__is_byte_access(at->op) ? v : 0;
        for (size_t i = 0; i < FR_COUNT(at->in); i++) {
            newest[v] = (fr_value)fr__greater(newest[v], newest[at->in[i]]);
            if (at->in[i] == mark) tested_mark = mark;
        }
        found.has_barriers |= at->op == FR_OP_BARRIER;
        if (at->op == FR_OP_REPEAT) loops[depth++] = v;
        if (at->op == FR_OP_END && first->op == FR_OP_REPEAT) {
            found.spins |= tested_mark > at->in[0] && write < at->in[0];
            depth--;
        }
        if (!depth || !fr__is_byte_access(at->op) || is_report(first)) continue;
        found.polls |= at->op == FR_OP_MODIFY || at->is_volatile;
        if (at->op == FR_OP_WRITE) write = v;
        if (marks(ir->code, at) && newest[at->in[1]] < loops[depth - 1]) mark = v;
    }
    return found;
}

static bool fits(const fr_decoded *d, uint32_t items)
{
    size_t bytes = items * d->private_bytes + d->register_count * fr__register_bytes(items);
    return bytes <= MOST_BATCH_BYTES && (items % d->group_size == 0 || d->group_size % items == 0);
}

void fr__choose_batch(const fr_ir *ir, fr_decoded *decoded, fr_value *spare)
{
    habits has = find_habits(ir, spare, spare + ir->count);
    uint32_t items = ir->group_size;
    if (!has.has_barriers) {
        decoded->takes_locks = has.spins;
        if (items < SMALL_GROUP && !decoded->local_bytes && !has.polls)
            items *= JOINED_ITEMS / items;
        while (items > 1 && (has.spins || !fits(decoded, items)))
            items--;
    }
    decoded->batch_items = items;
}

bool fr__takes_locks(const fr_decoded *decoded)
{
    return decoded->takes_locks;
}
