/* The custom interpreter's state and steps. It adds branches and bytes to the lockstep machine,
 * whose cells and arithmetic it uses.
 *
 * A batch of items runs together, an item to a lane. Arithmetic ignores which lanes are active,
 * since every operation is total and no value outlives its region; only accesses and SET obey that.
 * A lane that stops waits at the END of a region, and a region with no active lane is skipped.
 *
 * Steps name cells, not values. A cell is reused once its value is dead, and keeps its register
 * until it is next written, so that skipping steps leaks none. */
#ifndef FR_BACKEND_CPU_CUSTOM_STATE_H
#define FR_BACKEND_CPU_CUSTOM_STATE_H

#include "backend/cpu/custom/interpreter.h"
#include "backend/cpu/machine.h"
#include "ir/custom.h"

enum {
    FR_CELL_TRUE,
    FR_CELL_SPAN,   /* A range from the first active lane to the last, to guard arithmetic. */
    FR_CELL_ACTIVE, /* Whether each lane is active. Made when it is needed. */
    FR_FIXED_CELLS,
};

enum { FR_WORD_LANES = 32 };

typedef struct {
    uint32_t count; /* If 0, the words mean nothing. */
    uint32_t words[FR_MAX_GROUP_ITEMS / FR_WORD_LANES];
} fr_lane_set;

struct fr_decoded {
    const fr_loops *loops;
    uint32_t group_size, group_shape[3];
    uint32_t batch_items; /* A multiple of the group's size, or a divisor. */
    bool takes_locks;
    uint32_t cell_count, register_count;
    uint32_t depth;                    /* Of the deepest region. */
    uint32_t item_cost;                /* Outside loops, in additions. */
    size_t local_bytes, private_bytes; /* Of a group, and of an item. */
    /* The steps before `body` give the same for every item, and run once on each thread. */
    const fr_cpu_step *body, *end;
    fr_cpu_step steps[];
};

struct fr_interpreter {
    fr_machine machine; /* Its `group` is that of lane 0, and its `locals` end in private memory. */
    const fr_decoded *decoded;
    uint32_t first_item; /* That of lane 0, in its group. */
    uint32_t word_count; /* In use, of a set. */
    bool has_active_cell;
    fr_lane_set active;
    fr_lane_set waiting[]; /* At the END of the open region of each depth. */
};

static inline fr_interpreter *fr__interpreter_of(fr_machine *m)
{
    return (fr_interpreter *)m;
}

/* With room to write a block past the last lane. The extra line staggers registers over the cache's
 * sets. */
static inline size_t fr__register_bytes(uint32_t lanes)
{
    return (size_t)(fr__ceil_div(lanes, FR_BLOCK) + 1) * FR_BLOCK * sizeof(uint64_t) +
           FR_CACHE_LINE;
}

static inline void fr__spend_on_lanes(fr_machine *m, uint32_t cost)
{
    enum { LANES_A_STEP = 32 }; /* What a step costs besides its lanes. */
    fr__spend(m, (int64_t)cost * (m->lane_count + LANES_A_STEP));
}

/* batch.c: sets `batch_items` and `takes_locks`. `spare` has two values for each instruction. */
void fr__choose_batch(const fr_ir *ir, fr_decoded *decoded, fr_value *spare);

/* run.c. For the second, `bits` is the dimension. */
fr_action fr__custom_step_group_id, fr__custom_step_local_id;

/* flow.c. Where no lane is left active, a step goes `skip` steps on, to the end of its region.
 *
 * if        Lanes for which in[0] is false wait at `depth`.
 * leave     All do.
 * again     Goes `distance` steps back, if any lane is active.
 * join      The lanes that wait at `depth` go on.
 * count     How many lanes are active.
 * set       Sets the variable in[2] to in[1]. It is also a SELECT by in[0], FR_CELL_ACTIVE. in[3]
 * is how many lanes have the variable. barrier   `bits` is its site. */
fr_action fr__custom_step_if, fr__custom_step_leave, fr__custom_step_again, fr__custom_step_join,
    fr__custom_step_count, fr__custom_step_set, fr__custom_step_barrier;

void fr__activate_all(fr_interpreter *it);

/* The active lanes for which `predicate` holds: `it->active` itself if that is all of them, and
 * otherwise `some`. */
const fr_lane_set *fr__active_where(const fr_interpreter *it, const fr_cell *predicate,
                                    fr_lane_set *some);

/* From the first lane of a set that is not empty to its last. */
fr_lane_range fr__span_of(const fr_interpreter *it, const fr_lane_set *set);

/* access.c. in[0] is the buffer, in[1] the offset, in[2] what is written or combined by `op`, and
 * `guard` the predicate. For EQ, in[3] is the value expected. A vector takes a step for each part.
 */
fr_action fr__custom_step_read, fr__custom_step_write, fr__custom_step_modify_local,
    fr__custom_step_modify_global, fr__custom_step_fence;

#endif
