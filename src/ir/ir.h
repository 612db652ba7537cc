/* The kernel IR: what one work-item does, as a flat list of typed instructions.
 *
 * A kernel runs over a one-dimensional grid of work-groups. Control flow is uniform: every item of
 * a group runs every instruction, and items differ only through LOCAL_ID and the predicates on
 * memory accesses. So a back end may run a group in lockstep, an instruction at a time.
 * Users' kernels are freer: custom.h says how they differ.
 *
 * Types are bool, the integers, float32 and float64. Half floats are uint16 in memory and float32
 * in registers; complex numbers are two values; a bool is never loaded, stored or a parameter. */
#ifndef FR_IR_IR_H
#define FR_IR_IR_H

#include "base/error.h"
#include "base/text.h"
#include "ir/ops.h"

#include <string.h>

/* An instruction's position, standing for its result. 0 is no value. An operand comes earlier in
 * the list, and not from a loop that has ended. */
typedef uint32_t fr_value;

/* Operands and fields of the structural operations:
 *
 * Arithmetic    With TO_HALF or TO_BFLOAT as `combine`, the float32 operands are values of that
 *               type, and the result need only be right once it is rounded to it.
 * CAST          in[0] converted to `type`. Floats to integers truncate and saturate, with NaN as 0;
 *               integers wrap; anything to bool is "not zero"; to floats rounds to nearest even.
 * BITCAST       in[0]'s bits as a `type` of the same size. Not for bool.
 * FROM_HALF     The float32 whose float16 encoding is the uint16 in[0].
 * TO_HALF       The uint16 float16 encoding of the float32 in[0], rounded to nearest even.
 * TO_BFLOAT     The same for bfloat16. This and the next two need a device with narrow floats.
 * HALF_FMA      in[0] * in[1] + in[2], rounded once, on uint16 encodings of float16.
 * BFLOAT_FMA    The same for bfloat16.
 * CONSTANT      `bits`: the value's bytes, zero-extended.
 * PARAMETER     The launch's argument number `bits`, a scalar of `type` in its low bytes.
 * GROUP_ID      int32.
 * LOCAL_ID      int32, below the kernel's group_size.
 * BUFFER        The launch's argument number `bits`: global memory, aligned to 16 bytes at least,
 *               that holds `type`. If no STORE or ATOMIC names it, nothing changes it meanwhile.
 *               With a `combine` of LOAD it is prefetched: its loads are to stay between the
 *               barriers where they stand, however much later their values are needed.
 * LOCAL_BUFFER  `bits` elements of `type`, shared by a group, aligned to 16 bytes, uninitialised.
 *               The two kinds of buffer are the two address spaces. A buffer is an operand of
 *               accesses only, so no instruction can move one between spaces.
 * LOAD          Element in[1] + `displacement` of buffer in[0]; in[1] is int32 or int64, and is
 *               widened before the addition. If the bool in[2] is present and false, it touches no
 *               memory and gives 0. `alignment` is a power of two that divides in[1], in elements.
 * STORE         The same, writing in[3].
 * ATOMIC        The same, combining in[3] into a global element by `combine`: ADD (32- and 64-bit
 *               types) or MAX (int32), or NONE to replace it (int32). No result. A local element
 *               takes only ADD, of uint32.
 * AWAIT         A LOAD of a global uint64 that waits until it is not 0. An ATOMIC of another group
 *               must make it so, in one step; nothing else that the group wrote is made visible.
 *               Only for devices that start groups in order, and fr_capabilities says for whom a
 *               group may wait.
 * PACK          A vector of `lanes` (2 or 4) values, in[0] onward. Vectors exist only to be loaded
 *               and stored whole, at addresses aligned to their size.
 * EXTRACT       Lane `bits` of the vector in[0].
 * VARIABLE      A mutable cell, set to in[0] each time this is reached. Only GET and SET name it.
 * GET           The variable in[0]'s value now.
 * SET           Sets the variable in[0] to in[1].
 * LOOP          Runs up to the matching END with this value going from in[0], while below in[1],
 *               in steps of in[2] > 0. The three are all int32 or all int64, and the same for the
 *               whole group.
 * END           Ends the LOOP in[0].
 * BARRIER       Orders the group's accesses to local buffers.
 * SHUFFLE       in[0], of a 32- or 64-bit type, as the item at position in[1] (int32) of this
 *               item's subgroup has it. The group's size is a multiple of the subgroup's.
 * MATCH         A uint32 with a bit for each item of this item's subgroup, which is set if its
 *               in[0], a uint32, has the same low byte as this one's. Only for subgroups of 32.
 * POPCOUNT      How many bits of the uint32 in[0] are set. Not for the CPU.
 * TEAM_REDUCE   in[0] combined by `combine` (ADD, MUL, MIN, MAX, AND, OR) over this item's team,
 *               in an order that is fixed for the back end. Every member gets the same bits, NaN
 *               payloads aside. A team is `team_size` items, `team_stride` apart: item i is its
 *               member i / team_stride % team_size. Both are powers of two; team_stride is 1, or
 *               their product is the group's size.
 * TEAM_SCAN     The same over only the members before this one (ADD or MUL; team_stride is 1).
 *               The first gets fr__identity_bits. */
typedef struct {
    uint8_t op;      /* fr_op */
    uint8_t type;    /* fr_dtype of the result, or of what is stored; 0 for END and BARRIER. */
    uint8_t lanes;   /* 1, or a vector's length. */
    uint8_t combine; /* fr_op */
    union {
        uint32_t alignment;
        uint32_t label; /* Of a custom kernel's buffer. */
    };
    fr_value in[4];
    union {
        uint64_t bits;
        int64_t displacement;
        struct {
            uint32_t team_size, team_stride;
        };
        struct {
            uint32_t site, is_volatile;
        };
        struct {
            uint32_t table_bytes, table_start;
        };
    };
} fr_instruction;

_Static_assert(sizeof(fr_instruction) == 32, "no padding: kernels are compared as bytes");

static inline bool fr__is_prefetched(const fr_instruction *at)
{
    return at->op == FR_OP_BUFFER && at->combine == FR_OP_LOAD;
}

typedef enum { FR_IR_LOCKSTEP, FR_IR_CUSTOM, FR_IR_NATIVE } fr_ir_form;

typedef struct {
    fr_instruction *code;    /* code[0] is unused and zero. Owned; fr__ir_free releases it. */
    uint32_t count;          /* Including code[0]. */
    uint32_t group_size;     /* A power of two. */
    uint32_t argument_count; /* At most FR_MAX_ARGUMENTS, each named by one instruction at most. */
    /* If not 0, one launch does this many independent ones, its members, on a GPU. Each has in turn
     * its arguments and then its first group, an int32, and GROUP_ID counts from that. Its groups
     * end where the next member's begin. A launch has at most FR_MAX_ARGUMENTS words in all. */
    uint32_t members;
    /* If not 0, a hint: keep to so few registers that this many groups share a compute unit. */
    uint32_t groups_a_unit;
    /* A bit for each of the first arguments: it is a buffer that neither this kernel nor the one
     * ahead of it writes, nor anything earlier that may still be running when this one starts. */
    uint64_t settled;
    /* The rest is zero in a lockstep kernel. */
    fr_ir_form form;
    uint32_t group_shape[3]; /* Its product is group_size. */
    fr_text data;            /* Owned, like the code. */
} fr_ir;

enum { FR_MAX_ARGUMENTS = 480, FR_MAX_SETTLED = 64 };

static inline uint32_t fr__member_words(const fr_ir *ir)
{
    return ir->argument_count + 1;
}

void fr__ir_free(fr_ir *ir);

/* Checks everything that this header states. A breach is FR_ERROR_INTERNAL. */
fr_error *fr__ir_verify(const fr_ir *ir);

void fr__ir_print(const fr_ir *ir, fr_text *text);

/* Rewrites a kernel for a GPU's compiler: TEAM_REDUCE and TEAM_SCAN become shuffles (where
 * `subgroup_size` is not 0), local buffers and barriers; neighbouring accesses become vectors; and
 * loads are issued early. The local memory added is at most FR_TEAM_BYTES_AN_ITEM. */
enum { FR_TEAM_BYTES_AN_ITEM = 16 };
fr_error *fr__ir_prepare_for_gpu(const fr_ir *ir, uint32_t subgroup_size, fr_ir *prepared);

static inline uint64_t fr__integer_bits(fr_dtype type, int64_t value)
{
    if (type == FR_BOOL) return value != 0;
    return (uint64_t)value & (UINT64_MAX >> (64 - 8 * fr__dtypes[type].size));
}

/* For float32 and float64. */
static inline uint64_t fr__float_bits(fr_dtype type, double value)
{
    uint64_t wide;
    memcpy(&wide, &value, sizeof wide);
    if (type == FR_FLOAT64) return wide;
    float rounded = (float)value;
    uint32_t narrow;
    memcpy(&narrow, &rounded, sizeof narrow);
    return narrow;
}

#endif
