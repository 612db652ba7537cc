/* The IR of users' kernels, whose form is FR_IR_CUSTOM.
 *
 * Items branch on their own, a group has up to three dimensions of any size, and memory is bytes.
 * From ir.h a custom kernel keeps arithmetic, CAST, BITCAST, FROM_HALF, TO_HALF, CONSTANT,
 * PARAMETER, GROUP_ID (the group's flat number), PACK, EXTRACT, VARIABLE, GET, SET and POPCOUNT. No
 * operand comes from a region that has ended: values leave one through variables. These differ or
 * are new:
 *
 * LOCAL_ID        int32, along the dimension `bits`. Items are numbered with dimension 0 fastest.
 * IF              Runs up to its END if the bool in[0] is true.
 * BLOCK           Runs up to its END. It exists to be left.
 * REPEAT          Runs up to its END again and again, until it is left. `bits` is a hint: how many
 *                 turns to unroll, FR_UNROLL_FULLY, or 0 for no opinion.
 * LEAVE           Goes on after the END of in[0], a BLOCK or REPEAT around it. It comes last in its
 *                 own region. An `else` is the rest of a BLOCK that an IF leaves.
 * END             Ends the region in[0].
 *
 * Buffers have the type uint8, are aligned to 16 bytes, never overlap, and stand outside all
 * regions. Each has a `label`, by which messages name it.
 *
 * BUFFER          Global memory: argument `bits`. The next one, an int64, is its length in bytes.
 * LOCAL_BUFFER    `bits` bytes that a group shares, uninitialised.
 * PRIVATE_BUFFER  `bits` bytes of the item's own, uninitialised. A null pointer refers to 0 bytes.
 * TABLE           `table_bytes` bytes of the kernel's `data`, from `table_start`. Never written.
 * REFERENCE       An int32, not 0, that stands for the buffer in[0].
 * REFERENT        The buffer that the int32 in[0] stands for; `bits` is the front end's address
 *                 space. No back end sees these two: the front end gives each access one buffer.
 * READ            `lanes` values of `type` at the int64 byte offset in[1] of buffer in[0]. The
 *                 offset must be a multiple of `alignment`, which is the whole size: 16 bytes at
 *                 most. Any type but bool may be read from any bytes. If the bool in[2] is present
 *                 and false, it touches nothing and gives 0. `site` numbers its place in the
 *                 source, and is 0 for an access that needs no check. One that `is_volatile` is
 *                 done each time it is met.
 * WRITE           The same, writing in[3].
 * MODIFY          The same, on global or local memory, atomically combining in[3] by `combine` and
 *                 giving the old value. For 32- and 64-bit integers: ADD, MIN, MAX, AND, OR, XOR,
 *                 NONE to replace it, or EQ, where in[3] is a PACK of the value expected and its
 *                 replacement. For floats, ADD.
 * BARRIER         Waits for the whole group, and orders its local and global accesses. It has a
 *                 `site`.
 * FENCE           Orders this item's accesses, as every other item sees them.
 * SHUFFLE         As in ir.h, with subgroups of FR_SUBGROUP_SIZE neighbouring items, of which the
 *                 last may be short. All of a subgroup reach it together. A position is below that
 *                 size; one that has no item gives any value.
 * CALL            The fr_callee `bits`, on operands of its own type.
 *
 * A kernel whose form is FR_IR_NATIVE is a user's CUDA C or OpenCL C, passed on as it is. Its
 * `data` is the entry point's name, a NUL and the source. Its code is only the entry point's
 * parameters, in order: BUFFER, PARAMETER and LOCAL_BUFFER. A PARAMETER of type uint8 may have a
 * size in bytes as its `alignment`, and then fills as many words as that needs. */
#ifndef FR_IR_CUSTOM_H
#define FR_IR_CUSTOM_H

#include "base/arena.h"
#include "ir/builder.h"

enum { FR_SUBGROUP_SIZE = 32, FR_MAX_GROUP_ITEMS = 1024, FR_MAX_ACCESS_BYTES = 16 };
enum { FR_UNROLL_FULLY = UINT16_MAX };

/* Functions that only custom kernels have: name, C's name for it, operands, kinds of operand. */
#define FR_CALLEES(X)                         \
    X(FMIN, "fmin", 2, FR_ON_FLOAT)           \
    X(FMAX, "fmax", 2, FR_ON_FLOAT)           \
    X(CBRT, "cbrt", 1, FR_ON_FLOAT)           \
    X(EXP2, "exp2", 1, FR_ON_FLOAT)           \
    X(EXP10, "exp10", 1, FR_ON_FLOAT)         \
    X(ERFC, "erfc", 1, FR_ON_FLOAT)           \
    X(LGAMMA, "lgamma", 1, FR_ON_FLOAT)       \
    X(TGAMMA, "tgamma", 1, FR_ON_FLOAT)       \
    X(REMAINDER, "remainder", 2, FR_ON_FLOAT) \
    X(CLZ, "clz", 1, FR_KIND_UNSIGNED) /* Leading zeros, of a uint32 only; 32 for 0. */

#define FR_ROW(name, ...) FR_CALLEE_##name,
typedef enum { FR_CALLEES(FR_ROW) FR_CALLEE_COUNT } fr_callee;
#undef FR_ROW

extern const fr_op_facts fr__callees[FR_CALLEE_COUNT];

/* The arguments that every custom or native launch begins with. A launch is one-dimensional: its
 * groups are numbered with dimension 0 fastest. */
enum {
    FR_WORD_REPORT, /* A BUFFER that begins with an fr_report; then its length. */
    FR_WORD_GROUPS = FR_WORD_REPORT + 2, /* How many along each dimension: three int32. */
    FR_FIXED_WORDS = FR_WORD_GROUPS + 3,
};

typedef enum {
    FR_MISHAP_NONE,
    FR_MISHAP_STRAY,      /* An access lies outside its buffer. */
    FR_MISHAP_MISALIGNED, /* It lies inside, at an offset that its type does not allow. */
    FR_MISHAP_DIVERGENT,  /* Only part of a group reached a barrier. */
} fr_mishap;

/* What a launch tells the host. It starts as zeros. The first item to swap `mishap` from NONE fills
 * in the fields up to `offset`. The log of printf follows the struct. */
typedef struct {
    uint32_t mishap; /* fr_mishap */
    uint32_t site, label;
    uint32_t group, item; /* Flat numbers. At a barrier, an item that did not come. */
    uint32_t log_words;   /* Of 8 bytes: how many were asked for, which may be more than fitted. */
    int64_t offset;
} fr_report;

static inline bool fr__is_buffer(fr_op op)
{
    return op == FR_OP_BUFFER || op == FR_OP_LOCAL_BUFFER || op == FR_OP_PRIVATE_BUFFER ||
           op == FR_OP_TABLE;
}

static inline bool fr__is_byte_access(fr_op op)
{
    return op == FR_OP_READ || op == FR_OP_WRITE || op == FR_OP_MODIFY;
}

/* Of a buffer that is not global. */
static inline uint64_t fr__buffer_bytes(const fr_instruction *buffer)
{
    return buffer->op == FR_OP_TABLE ? buffer->table_bytes : buffer->bits;
}

/* ---- Building. A builder of custom kernels has `is_custom` set. */

typedef struct {
    fr_value buffer, offset, predicate;
    uint32_t site;
    bool is_volatile;
} fr_byte_address;

fr_value fr__ir_read(fr_ir_builder *b, fr_byte_address at, fr_dtype type, int lanes);
void fr__ir_write(fr_ir_builder *b, fr_byte_address at, fr_value x);
fr_value fr__ir_modify(fr_ir_builder *b, fr_op combine, fr_byte_address at, fr_value x);
fr_value fr__ir_pack(fr_ir_builder *b, const fr_value *lanes, int count);
fr_value fr__ir_extract(fr_ir_builder *b, fr_value vector, int lane);
fr_value fr__ir_call(fr_ir_builder *b, fr_callee callee, fr_value x, fr_value y);

/* As fr__ir_open, for a REPEAT with a hint. */
fr_value fr__ir_repeat(fr_ir_builder *b, uint32_t unroll);

/* Whatever is added to the current region after this is dropped. */
void fr__ir_leave(fr_ir_builder *b, fr_value region);

/* Leaves `region` if `condition` is true. */
void fr__ir_leave_if(fr_ir_builder *b, fr_value condition, fr_value region);

/* The PARAMETER that is argument `word`, and the BUFFER that is the report. */
fr_value fr__ir_word(fr_ir_builder *b, fr_dtype type, uint32_t word);
fr_value fr__ir_report(fr_ir_builder *b);

fr_value fr__ir_local_id(fr_ir_builder *b, const uint32_t group_shape[3], int dimension);

/* The item's number in its group, an int32. */
fr_value fr__ir_flat_local_id(fr_ir_builder *b, const uint32_t group_shape[3]);

/* ---- Passes. Each replaces a verified kernel, and after a failure leaves a valid one. */

/* Failure is sticky in the builder and the arena; a pass just returns when the arena fails. */
typedef struct {
    const fr_ir *old;
    fr_ir_builder builder;
    fr_value *renamed; /* Each old value's replacement. Buffers already have theirs. */
    fr_arena arena;    /* Freed after the pass. */
    void *context;
} fr_custom_rewrite;

/* An old instruction, with its operands' replacements. */
fr_instruction fr__custom_operands(const fr_custom_rewrite *rewrite, fr_value value);

/* Adds an old instruction as it is, unless it already has a replacement. */
void fr__custom_copy(fr_custom_rewrite *rewrite, fr_value value);

/* Runs a pass and verifies what it built. */
fr_error *fr__custom_rewrite(fr_ir *ir, const char *name, void (*pass)(fr_custom_rewrite *rewrite),
                             void *context);

/* Replaces reads of variables by the values that they are known to hold, folds integer constants
 * and branches on them, turns REFERENT(REFERENCE(x)) into x, and drops what has no effect. */
fr_error *fr__custom_simplify(fr_ir *ir);

/* Checks cost less if no BUFFER is longer than this. */
enum { FR_MAX_SHORT_BYTES = INT32_MAX - 255 };

/* Guards each access that has a site and is not proven right, so that a wrong one touches nothing
 * and is reported. The item goes on, but skips loops whose end depends on memory, unless they hold
 * a BARRIER or SHUFFLE. The kernel is to be simplified and have no REFERENT, and its sites and
 * labels are below 2^25. Afterwards no access has a site. */
fr_error *fr__custom_check_accesses(fr_ir *ir, bool has_long_buffers);

/* Replaces SHUFFLE by local memory and barriers, for devices that have no such instruction. With
 * `gathers_at_barriers`, the whole group also comes to each barrier that any item reaches, since
 * PoCL crashes otherwise. */
fr_error *fr__custom_emulate_subgroups(fr_ir *ir, bool gathers_at_barriers);

#endif
