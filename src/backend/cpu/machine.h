/* The interpreter's state and its steps.
 *
 * A group runs in lockstep, one step over all its lanes at a time. Each IR value has a cell, which
 * holds it in the cheapest form that is exact. Indices and predicates mostly stay a few scalars,
 * from which accesses see that they are contiguous. The form is found as the kernel runs, because
 * strides are arguments and only the groups at an edge have lanes masked off.
 *
 * Lanes live in registers, which are never changed once filled and are counted, so that passing a
 * value on copies nothing. The register freed last is reused first, while it is in the cache. */
#ifndef FR_BACKEND_CPU_MACHINE_H
#define FR_BACKEND_CPU_MACHINE_H

#include "backend/cpu/lookahead.h"
#include "backend/cpu/loops.h"
#include "base/workers.h"
#include "ir/ir.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a scalar is the first bytes of `bits`");

typedef enum {
    FR_UNIFORM, /* `bits` in every lane. */
    FR_AFFINE,  /* `bits` + lane * `stride`: an index type, which no lane wraps around. */
    FR_RANGE,   /* A bool that holds for the lanes in `range`: some, but not all. */
    FR_LANES,   /* Whole blocks at `lanes`, in a register or in a buffer that nothing writes. */
} fr_cell_form;

typedef struct {
    uint32_t from, to;
} fr_lane_range;

typedef struct {
    uint64_t bits; /* Zero-extended. A true bool is FR_TRUE. */
    union {
        int64_t stride;
        fr_lane_range range;
        const void *lanes;
        uint64_t turns_left; /* Of a loop's counter. */
    };
    uint32_t form; /* fr_cell_form */
    uint32_t held; /* The register that it keeps alive, or 0. */
} fr_cell;

#define FR_TRUE UINT32_MAX

/* Registers that a step may use for as long as it runs. They come before the counted ones. */
enum { FR_SPARE_REGISTERS = 3 };

/* One thread's state for one launch. */
typedef struct {
    fr_cell *cells; /* By fr_value. Cell 0, an absent predicate, is true. */
    uint32_t lane_count, blocks;
    const fr_loops *loops;
    const uint64_t *arguments;
    uint32_t group, group_count;

    char *locals;
    char *registers; /* Each has room to write a block past its last lane. */
    size_t register_bytes;
    uint32_t *holders; /* How many cells hold each register. */
    uint32_t *freed;   /* A stack of registers. */
    uint32_t freed_count, first_unused;

    /* Work is counted in additions on one lane. When a group has spent more than the allowance, the
     * launch is long: it looks ahead, and shares its `job`, if it has one, with other threads. */
    int64_t spent, allowance;
    bool is_long;
    fr_parallel_job *job;
    fr_lookahead lookahead;
} fr_machine;

typedef struct fr_cpu_step fr_cpu_step;

/* Carries a step out, and returns the next. */
typedef const fr_cpu_step *fr_action(fr_machine *m, const fr_cpu_step *step);

/* An IR instruction, decoded. */
struct fr_cpu_step {
    fr_action *run;
    fr_action *scalar; /* The operation on uniform operands. */
    const fr_loop_forms *loops;
    fr_value out, in[4];
    fr_value guard;       /* A predicate: where it is false, nothing uses the result. */
    uint8_t op;           /* fr_op: for ATOMIC and the teams, the one that combines. */
    uint8_t type;         /* fr_dtype of the result, or of what is stored. */
    uint8_t operand_type; /* Of the last operand; for an access, of the index. */
    uint8_t last_uses;    /* Bit i: nothing needs in[i] after this step. */
    bool may_alias;       /* A load from a buffer that nothing writes, which it need not copy. */
    union {
        uint64_t bits;
        int64_t displacement;
        struct {
            uint32_t team_size, team_stride;
        };
        struct {
            uint32_t distance; /* In steps, between a LOOP and its END. */
            uint32_t turn_cost;
        };
        struct {
            uint32_t skip, depth; /* Of a custom kernel's branch: see custom/state.h. */
        };
        struct {
            uint32_t part_offset, item_stride; /* Of its access, in bytes. */
        };
    };
};

/* decode.c: completes a step of arithmetic, or a cast, from its operation and types. */
void fr__bind_arithmetic(const fr_loops *loops, fr_cpu_step *step, bool is_uniform);

/* scalars.c: the action for uniform operands that goes with a row of fr_loops. */
extern fr_action *const fr__scalar_actions[];

/* arithmetic.c. The first serves any operation; the others look for a cheaper form first. */
fr_action fr__step_lanes, fr__step_cheap, fr__step_function, fr__step_index, fr__step_add_indices,
    fr__step_compare, fr__step_logic, fr__step_select, fr__step_bitcast;

/* access.c */
fr_action fr__step_load, fr__step_store, fr__step_atomic;

/* teams.c */
fr_action fr__step_reduce, fr__step_scan;
fr_loop *fr__scan_loop(const fr_cpu_step *step); /* Scans all its blocks as one team. */

/* control.c */
fr_action fr__step_constant, fr__step_argument, fr__step_local_buffer, fr__step_group_id,
    fr__step_local_id, fr__step_copy, fr__step_set, fr__step_loop, fr__step_end, fr__step_nothing;

/* Writes the lanes `part` of `cell` to their places in the register `out`. It may spoil a block's
 * worth after them, so fill a register from left to right. */
void fr__write_lanes(const fr_machine *m, const fr_cell *cell, fr_dtype type, fr_lane_range part,
                     void *out);

/* run.c */
void fr__overspend(fr_machine *m);

static inline void fr__spend(fr_machine *m, int64_t cost)
{
    m->spent += cost;
    if (m->spent > m->allowance) fr__overspend(m);
}

static inline size_t fr__lane_size(fr_dtype type)
{
    return type == FR_BOOL ? sizeof(uint32_t) : fr__dtypes[type].size;
}

static inline bool fr__is_index_type(fr_dtype type)
{
    return type == FR_INT32 || type == FR_UINT32 || type == FR_INT64;
}

/* The number that `bits` of an index type stand for. */
static inline int64_t fr__index_number(uint64_t bits, fr_dtype type)
{
    return type == FR_INT32 ? (int32_t)bits : (int64_t)bits;
}

static inline int64_t fr__stride_of(const fr_cell *cell)
{
    return cell->form == FR_AFFINE ? cell->stride : 0;
}

static inline uint64_t fr__read_bits(const void *element, size_t size)
{
    switch (size) {
    case 1: return *(const uint8_t *)element;
    case 2: return *(const uint16_t *)element;
    case 4: return *(const uint32_t *)element;
    default: return *(const uint64_t *)element;
    }
}

static inline void fr__set_uniform(fr_cell *cell, uint64_t bits)
{
    cell->bits = bits;
    cell->form = FR_UNIFORM;
    cell->held = 0;
}

/* The lanes for which a uniform or range predicate holds. */
static inline fr_lane_range fr__range_of(const fr_machine *m, const fr_cell *predicate)
{
    if (predicate->form == FR_RANGE) return predicate->range;
    return (fr_lane_range){0, predicate->bits ? m->lane_count : 0};
}

static inline fr_lane_range fr__all_blocks(const fr_machine *m)
{
    return (fr_lane_range){0, m->blocks * FR_BLOCK};
}

/* How many blocks of its result a step has to compute. */
static inline uint32_t fr__needed_blocks(const fr_machine *m, const fr_cpu_step *step)
{
    const fr_cell *guard = &m->cells[step->guard];
    return guard->form == FR_RANGE ? (guard->range.to + FR_BLOCK - 1) / FR_BLOCK : m->blocks;
}

static inline void *fr__register(const fr_machine *m, uint32_t number)
{
    return m->registers + number * m->register_bytes;
}

/* Gives `cell` a register of its own, for the caller to fill. */
static inline void *fr__new_lanes(fr_machine *m, fr_cell *cell)
{
    uint32_t number = m->freed_count ? m->freed[--m->freed_count] : m->first_unused++;
    void *lanes = fr__register(m, number);
    m->holders[number] = 1;
    cell->lanes = lanes;
    cell->form = FR_LANES;
    cell->held = number;
    return lanes;
}

static inline void fr__share_cell(fr_machine *m, fr_cell *to, const fr_cell *from)
{
    /* Field by field, as they were written: a wider load would wait for those stores. */
    to->bits = from->bits;
    to->lanes = from->lanes;
    to->form = from->form;
    to->held = from->held;
    if (to->held) m->holders[to->held]++;
}

static inline void fr__release_cell(fr_machine *m, const fr_cell *cell)
{
    if (cell->held && --m->holders[cell->held] == 0) m->freed[m->freed_count++] = cell->held;
}

/* The lanes of `cell`, written out in the spare register `spare` if they have to be. */
static inline const void *fr__lanes_of(const fr_machine *m, const fr_cell *cell, fr_dtype type,
                                       uint32_t spare)
{
    if (cell->form == FR_LANES) return cell->lanes;
    fr__write_lanes(m, cell, type, fr__all_blocks(m), fr__register(m, spare));
    return fr__register(m, spare);
}

#endif
