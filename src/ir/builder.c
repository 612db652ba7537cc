#include "ir/builder.h"

#include "base/hash.h"
#include "base/memory.h"
#include "ir/custom.h"

/* Entry 0 is no value, and doubles as the top-level region. */
typedef struct fr_ir_entry {
    union {
        fr_instruction instruction;
        uint64_t words[4];
    };
    fr_ir_region region;  /* Where it stands. A loop's counter is defined in the loop itself. */
    fr_value next;        /* In its region. */
    fr_value first, last; /* Of a loop's body. */
    uint32_t depth;       /* Of a loop's body. */
    fr_value position;    /* In the finished list. */
    bool is_written;      /* Of a buffer. */
    bool is_shared;       /* In the table of pure instructions. */
    bool has_ended;       /* Of a region. */
    bool is_live;
} entry;

const fr_instruction *fr__ir_at(const fr_ir_builder *b, fr_value value)
{
    static const fr_instruction none;
    return value ? &b->entries[value].instruction : &none;
}

static inline fr_value *table_slot(const fr_ir_builder *b, const uint64_t words[4])
{
    uint64_t hash =
        fr__hash_word(words[0] + (words[2] << 24), words[1] * 0x10001 + words[3] * 0x9e3779b9);
    uint32_t mask = 2 * b->capacity - 1, at = (uint32_t)hash & mask;
    for (; b->table[at]; at = (at + 1) & mask) {
        const uint64_t *there = b->entries[b->table[at]].words;
        if (there[0] == words[0] && there[1] == words[1] && there[2] == words[2] &&
            there[3] == words[3])
            break;
    }
    return &b->table[at];
}

static bool grow(fr_ir_builder *b)
{
    uint32_t capacity = b->capacity ? 2 * b->capacity : 256;
    entry *entries = fr__realloc(b->entries, capacity * sizeof *entries);
    if (entries) b->entries = entries;
    fr_value *table = entries ? fr__alloc_zeroed(capacity, 2 * sizeof *table) : NULL;
    b->failed = !table;
    if (!table) return false;
    fr__free(b->table);
    b->table = table;
    b->capacity = capacity;
    if (b->count == 0) entries[b->count++] = (entry){0};
    for (fr_value value = 1; value < b->count; value++)
        if (entries[value].is_shared) *table_slot(b, entries[value].words) = value;
    return true;
}

static inline bool make_room(fr_ir_builder *b)
{
    return !b->failed && (b->count < b->capacity || grow(b));
}

static void append(fr_ir_builder *b, fr_value value)
{
    entry *region = &b->entries[b->entries[value].region];
    if (region->last)
        b->entries[region->last].next = value;
    else
        region->first = value;
    region->last = value;
}

fr_ir_region fr__ir_deeper(const fr_ir_builder *b, fr_ir_region region, fr_value value)
{
    if (!value) return region;
    const entry *e = &b->entries[value];
    fr_ir_region home = e->instruction.op == FR_OP_LOOP ? value : e->region;
    return b->entries[home].depth > b->entries[region].depth ? home : region;
}

static bool has_effect(fr_op op)
{
    return op == FR_OP_STORE || op == FR_OP_ATOMIC || op == FR_OP_SET || op == FR_OP_BARRIER ||
           fr__opens_region(op) || op == FR_OP_LEAVE || op == FR_OP_WRITE || op == FR_OP_MODIFY ||
           op == FR_OP_FENCE;
}

static bool is_pure(const fr_ir_builder *b, fr_op op, fr_value first_operand)
{
    switch (op) {
    case FR_OP_LOAD: return !b->entries[first_operand].is_written;
    case FR_OP_SHUFFLE: return !b->is_custom;
    case FR_OP_READ:
    case FR_OP_PRIVATE_BUFFER:
    case FR_OP_AWAIT:
    case FR_OP_LOCAL_BUFFER:
    case FR_OP_VARIABLE:
    case FR_OP_GET: return false;
    default: return !has_effect(op);
    }
}

static bool is_integer_constant(const fr_ir_builder *b, fr_value value, uint64_t bits)
{
    const fr_instruction *at = fr__ir_at(b, value);
    return at->op == FR_OP_CONSTANT && at->bits == bits && fr__is_kind(at->type, FR_KIND_INTEGER);
}

/* x + 0, x * 1 and the like, which index arithmetic is full of. Never floats: -0 + 0 is +0. */
static fr_value drop_identity(const fr_ir_builder *b, fr_op op, fr_dtype type, fr_value x,
                              fr_value y)
{
    switch (op) {
    case FR_OP_ADD: return is_integer_constant(b, y, 0) ? x : is_integer_constant(b, x, 0) ? y : 0;
    case FR_OP_MUL: return is_integer_constant(b, y, 1) ? x : is_integer_constant(b, x, 1) ? y : 0;
    case FR_OP_SUB:
    case FR_OP_SHL:
    case FR_OP_SHR: return is_integer_constant(b, y, 0) ? x : 0;
    case FR_OP_CAST:
    case FR_OP_BITCAST: return fr__ir_type(b, x) == type ? x : 0;
    default: return 0;
    }
}

/* The current region may have been set back to one around the value's, to hoist something. */
static bool is_in_scope(const fr_ir_builder *b, fr_value value)
{
    const entry *home = &b->entries[b->entries[value].region];
    return !home->has_ended && home->depth <= b->entries[b->region].depth;
}

fr_value fr__ir_add_words(fr_ir_builder *b, uint64_t head, uint64_t first_operands,
                          uint64_t last_operands, uint64_t bits)
{
    if (!make_room(b)) return 0;
    fr_op op = (uint8_t)head;
    const fr_value in[] = {(fr_value)first_operands, (fr_value)(first_operands >> 32),
                           (fr_value)last_operands, (fr_value)(last_operands >> 32)};
    fr_value same = drop_identity(b, op, (uint8_t)(head >> 8), in[0], in[1]);
    if (same) return same;

    bool is_shared = is_pure(b, op, in[0]);
    bool rises = is_shared ? !b->is_custom || !in[0]
                           : op == FR_OP_LOCAL_BUFFER || op == FR_OP_PRIVATE_BUFFER;
    fr_ir_region region = rises ? 0 : b->region;
    if (is_shared) {
        fr_value *slot = table_slot(b, (uint64_t[]){head, first_operands, last_operands, bits});
        if (*slot && (!b->is_custom || is_in_scope(b, *slot))) return *slot;
        *slot = b->count;
        for (size_t i = 0; i < FR_COUNT(in); i++)
            region = fr__ir_deeper(b, region, in[i]);
    }
    b->entries[b->count] = (entry){.words = {head, first_operands, last_operands, bits},
                                   .region = region,
                                   .is_written = op == FR_OP_LOCAL_BUFFER,
                                   .is_shared = is_shared};
    append(b, b->count);
    return b->count++;
}

fr_value fr__ir_buffer(fr_ir_builder *b, fr_dtype type, bool written)
{
    fr_value buffer = fr__ir_add(
        b, (fr_instruction){.op = FR_OP_BUFFER, .type = type, .bits = b->argument_count++});
    if (buffer) b->entries[buffer].is_written = written;
    return buffer;
}

void fr__ir_mark_prefetched(fr_ir_builder *b, fr_value buffer)
{
    if (!buffer) return;
    b->entries[buffer].is_written = true;
    b->entries[buffer].instruction.combine = FR_OP_LOAD;
}

static fr_value open_region(fr_ir_builder *b, fr_instruction opening)
{
    if (!make_room(b)) return 0;
    b->entries[b->count] = (entry){
        .instruction = opening,
        .region = b->region,
        .depth = b->entries[b->region].depth + 1,
    };
    b->region = b->count++;
    return b->region;
}

fr_value fr__ir_loop(fr_ir_builder *b, fr_value begin, fr_value end, fr_value step)
{
    return open_region(b, (fr_instruction){FR_OP_LOOP, fr__ir_type(b, begin), .lanes = 1,
                                           .in = {begin, end, step}});
}

fr_value fr__ir_open(fr_ir_builder *b, fr_op op, fr_value condition)
{
    return open_region(b, (fr_instruction){op, .lanes = 1, .in = {condition}});
}

fr_value fr__ir_repeat(fr_ir_builder *b, uint32_t unroll)
{
    uint64_t hint = (uint64_t)fr__lesser(unroll, FR_UNROLL_FULLY);
    return open_region(b, (fr_instruction){FR_OP_REPEAT, .lanes = 1, .bits = hint});
}

void fr__ir_end(fr_ir_builder *b)
{
    if (b->failed) return;
    b->entries[b->region].has_ended = true;
    append(b, b->region);
    b->region = b->entries[b->region].region;
}

/* Operands are always older entries, so one backward sweep marks everything. Returns the length
 * of the finished list. */
static uint32_t mark_live(fr_ir_builder *b)
{
    uint32_t count = 1;
    for (fr_value value = b->count - 1; value > 0; value--) {
        entry *e = &b->entries[value];
        e->is_live |= has_effect(e->instruction.op) ||
                      (e->instruction.op == FR_OP_READ && e->instruction.is_volatile);
        if (!e->is_live) continue;
        count += fr__opens_region(e->instruction.op) ? 2 : 1;
        for (size_t i = 0; i < FR_COUNT(e->instruction.in); i++)
            b->entries[e->instruction.in[i]].is_live = true;
    }
    return count;
}

static void place(fr_ir_builder *b, entry *e, fr_ir *ir)
{
    e->position = ir->count++;
    fr_instruction *placed = &ir->code[e->position];
    *placed = e->instruction;
    for (size_t i = 0; i < FR_COUNT(placed->in); i++)
        placed->in[i] = b->entries[placed->in[i]].position;
}

/* Regions may nest thousands deep, so this does not recurse. What follows a LEAVE is dropped. */
static void flatten(fr_ir_builder *b, fr_ir *ir)
{
    fr_ir_region region = 0;
    fr_value value = b->entries[0].first;
    while (value || region) {
        entry *e = &b->entries[value ? value : region];
        if (!value) {
            ir->code[ir->count++] = (fr_instruction){FR_OP_END, .lanes = 1, .in = {e->position}};
            region = e->region;
            value = e->next;
            continue;
        }
        if (e->is_live) place(b, e, ir);
        if (fr__opens_region(e->instruction.op)) {
            region = value;
            value = e->first;
        } else {
            value = e->instruction.op == FR_OP_LEAVE ? 0 : e->next;
        }
    }
}

void fr__ir_discard(fr_ir_builder *b)
{
    fr__free(b->entries);
    fr__free(b->table);
    *b = (fr_ir_builder){0};
}

fr_error *fr__ir_finish(fr_ir_builder *b, uint32_t group_size, fr_ir *ir)
{
    *ir = (fr_ir){.count = 1, .group_size = group_size, .argument_count = b->argument_count};
    if (make_room(b)) ir->code = fr__alloc_zeroed(mark_live(b), sizeof *ir->code);
    if (ir->code) flatten(b, ir);
    fr__ir_discard(b);
    return ir->code ? NULL : fr__no_memory();
}

void fr__ir_free(fr_ir *ir)
{
    fr__free(ir->code);
    fr__text_free(&ir->data);
    *ir = (fr_ir){0};
}
