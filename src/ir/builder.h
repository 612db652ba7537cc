/* Builds a kernel. A pure instruction exists once, in the outermost loop that its operands allow,
 * so callers get common subexpressions and hoisting for free. Others go at the end of the current
 * region, which is the kernel's top level or an open loop.
 *
 * Failure is sticky: calls then return 0, accept it, and fr__ir_finish reports the cause. */
#ifndef FR_IR_BUILDER_H
#define FR_IR_BUILDER_H

#include "ir/ir.h"

/* The body of a loop or the like, named by its value; 0 is the top level. */
typedef fr_value fr_ir_region;

/* Zero is an empty builder. */
typedef struct {
    struct fr_ir_entry *entries;
    uint32_t count, capacity;
    fr_value *table; /* Pure instructions by hash; twice `capacity` long. */
    fr_ir_region region;
    uint32_t argument_count;
    bool has_narrow_floats; /* The device's. For those who build, and cleared with the rest. */
    bool is_custom;         /* A pure instruction with operands is shared, but never hoisted. */
    bool failed;
} fr_ir_builder;

/* Drops what nothing uses, and frees the builder whether or not it succeeds. */
fr_error *fr__ir_finish(fr_ir_builder *b, uint32_t group_size, fr_ir *ir);

/* Frees a builder that will not be finished, and leaves it empty. */
void fr__ir_discard(fr_ir_builder *b);

/* An instruction as the four words that it is in memory. They travel in registers, where a struct
 * would be written by fields and read back whole, which stalls the processor. */
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "fields are packed low bytes first");
fr_value fr__ir_add_words(fr_ir_builder *b, uint64_t head, uint64_t first_operands,
                          uint64_t last_operands, uint64_t bits);

/* Adds any instruction that does not open or end a region; the functions below are shorthand for
 * it. A `lanes` or an access's `alignment` of 0 means 1. */
static inline fr_value fr__ir_add(fr_ir_builder *b, fr_instruction at)
{
    uint64_t lanes = at.lanes ? at.lanes : 1;
    uint64_t alignment = at.alignment + (!at.alignment && fr__is_access(at.op));
    return fr__ir_add_words(
        b,
        at.op | (uint64_t)at.type << 8 | lanes << 16 | (uint64_t)at.combine << 24 | alignment << 32,
        at.in[0] | (uint64_t)at.in[1] << 32, at.in[2] | (uint64_t)at.in[3] << 32, at.bits);
}

/* A zeroed instruction for no value. Valid until the next is added. */
const fr_instruction *fr__ir_at(const fr_ir_builder *b, fr_value value);

static inline fr_dtype fr__ir_type(const fr_ir_builder *b, fr_value value)
{
    return fr__ir_at(b, value)->type;
}

fr_value fr__ir_constant(fr_ir_builder *b, fr_dtype type, uint64_t bits);
fr_value fr__ir_integer(fr_ir_builder *b, fr_dtype type, int64_t value);
fr_value fr__ir_unary(fr_ir_builder *b, fr_op op, fr_value x);
fr_value fr__ir_binary(fr_ir_builder *b, fr_op op, fr_value x, fr_value y);
fr_value fr__ir_cast(fr_ir_builder *b, fr_dtype type, fr_value x);
fr_value fr__ir_bitcast(fr_ir_builder *b, fr_dtype type, fr_value x);

/* Any value as an unsigned `word` that is no narrower, and back. */
fr_value fr__ir_to_word(fr_ir_builder *b, fr_dtype word, fr_value x);
fr_value fr__ir_from_word(fr_ir_builder *b, fr_dtype type, fr_value word);

/* x with the integer constant `y` of its type. */
fr_value fr__ir_with(fr_ir_builder *b, fr_op op, fr_value x, int64_t y);

/* In these two, a predicate of 0 stands for true. */
fr_value fr__ir_select(fr_ir_builder *b, fr_value predicate, fr_value x, fr_value y);
fr_value fr__ir_both(fr_ir_builder *b, fr_value p, fr_value q);

/* Each takes the next argument number. Loads from a buffer that is not `written` are pure. */
fr_value fr__ir_parameter(fr_ir_builder *b, fr_dtype type);
fr_value fr__ir_buffer(fr_ir_builder *b, fr_dtype type, bool written);

/* Makes a BUFFER prefetched. Its later loads are not pure. */
void fr__ir_mark_prefetched(fr_ir_builder *b, fr_value buffer);

fr_value fr__ir_local_buffer(fr_ir_builder *b, fr_dtype type, uint32_t count);

/* GROUP_ID or LOCAL_ID. */
fr_value fr__ir_id(fr_ir_builder *b, fr_op which);

typedef struct {
    fr_value buffer, index, predicate;
    int64_t displacement;
    uint32_t alignment;
} fr_address;

fr_value fr__ir_load(fr_ir_builder *b, fr_address at);
void fr__ir_store(fr_ir_builder *b, fr_address at, fr_value x);
void fr__ir_atomic(fr_ir_builder *b, fr_op combine, fr_address at, fr_value x);
fr_value fr__ir_await(fr_ir_builder *b, fr_address at);
void fr__ir_barrier(fr_ir_builder *b);

fr_value fr__ir_variable(fr_ir_builder *b, fr_value initial);
fr_value fr__ir_get(fr_ir_builder *b, fr_value variable);
void fr__ir_set(fr_ir_builder *b, fr_value variable, fr_value x);

/* TEAM_REDUCE or TEAM_SCAN. */
fr_value fr__ir_team(fr_ir_builder *b, fr_op op, fr_op combine, fr_value x, uint32_t size,
                     uint32_t stride);

/* Opens a loop in the current region, enters it, and returns its counter. */
fr_value fr__ir_loop(fr_ir_builder *b, fr_value begin, fr_value end, fr_value step);

/* The same for IF, and for BLOCK and REPEAT, whose `condition` is 0. */
fr_value fr__ir_open(fr_ir_builder *b, fr_op op, fr_value condition);

/* Closes the current region. It takes its place in the region around it only now, after whatever
 * was hoisted out of it. */
void fr__ir_end(fr_ir_builder *b);

/* The region where `value` is defined, or `region` if that lies deeper. Set b->region to the
 * result to hoist more than pure instructions, and set it back afterwards. */
fr_ir_region fr__ir_deeper(const fr_ir_builder *b, fr_ir_region region, fr_value value);

#endif
