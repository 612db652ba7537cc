/* How a kernel becomes loops over its lanes.
 *
 * The IR's own loops stay outermost. The instructions between two breaks (a loop's ends, a team's
 * step, a call) are a segment: its uniform values come first, as scalars, and the rest share one
 * loop over the lanes, a vector at a time. A value that another segment needs is computed again if
 * it is an index or a comparison of indices, and is otherwise kept in a slot of the scratch memory.
 *
 * A bound is a condition that guards accesses, and holds for the lanes below some number. Where all
 * of a segment's bounds hold it runs without masks, and it stops where no lane's work is needed. */
#ifndef FR_EMIT_HOST_PLAN_H
#define FR_EMIT_HOST_PLAN_H

#include "emit/host.h"
#include "emit/pattern.h"

typedef enum {
    FR_SAME_IN_LANES,
    FR_STEPS_IN_LANES, /* An index that grows by one stride from each lane to the next. */
    FR_ANY_IN_LANES,
} fr_spread;

/* A set of bounds, by their numbers. */
typedef uint64_t fr_bounds;
enum { FR_MAX_BOUNDS = 64, FR_MAX_WIDTH = FR_CALL_LANES, FR_BLOCK_BYTES = 8 * FR_CALL_LANES };

typedef enum { FR_FETCH_NOTHING, FR_FETCH_ONWARD, FR_FETCH_FOR_NEXT_GROUP } fr_fetch;

typedef struct {
    fr_spread spread;
    bool has_known_stride;
    int64_t stride;
    bool is_cheap; /* It can be had from scalars in any segment. */
    bool is_break; /* It is a segment of its own, with no loop over lanes. */
    bool is_called;
    bool is_guard;  /* Some access's predicate is it, or its conjunction with others. */
    bool is_bounds; /* It holds exactly where `implied` do. */
    bool is_kept;
    bool is_wanted; /* Scratch, for writing one loop. */
    fr_bounds implied;
    fr_bounds needed_within; /* Outside any of these, its lanes may hold anything. */
    fr_bounds in_scope;      /* Of a LOOP: the bounds that do not change within one turn. */
    fr_value loop, end;      /* The innermost LOOP around it; and a LOOP's END. */
    fr_value segment;        /* The first instruction of its segment. */
    fr_value expiry;         /* The last instruction that needs it. */
    fr_value home;           /* Whose slot it is kept in: its own, or for a GET the variable's. */
    uint32_t place;          /* Of its slot, or of a local buffer, in the scratch memory. */

    /* A bundle is accesses at one stepping index and consecutive displacements; one that is
     * contiguous is a bundle by itself. The lowest leads it, and the first load or last store to
     * run moves it all. */
    fr_value bundle, next_part;
    bool moves_bundle;
    int parts; /* These three are the leader's. */
    fr_fetch fetch;
    uint32_t stream; /* The place of its state in the scratch memory, or 0. */
} fr_lane_facts;

typedef struct {
    fr_isa isa;
    const fr_ir *ir;
    fr_lane_facts *values;
    fr_value bounds[FR_MAX_BOUNDS];
    int bound_count;
    int width;     /* Lanes in a vector. */
    int mask_size; /* Bytes in a lane of a bool: those of the widest type. */
    uint32_t scratch_bytes;

    fr_emitter scalars, vectors; /* They name a value v12 and x12. */
} fr_host_plan;

/* plan.c. Needs `isa`, `ir`, zeroed `values` and the scalars' emitter. */
fr_error *fr__plan_lanes(fr_host_plan *p);
uint32_t fr__reserve_scratch(fr_host_plan *p, int64_t bytes);

/* bounds.c */
void fr__find_bounds(fr_host_plan *p);
/* The bounds outside which an instruction that is in a loop over lanes need not run. */
fr_bounds fr__bounds_of_effect(const fr_host_plan *p, fr_value value);

/* dialects.c */
extern const fr_dialect fr__host_scalars, fr__host_vectors;
void fr__write_host_prelude(const fr_host_plan *p);
/* All of that but vbool, MASK_OF_* and MASK_FOR_*, which custom kernels have their own of. */
void fr__write_common_host_prelude(const fr_host_plan *p);
/* The vector of integers `x`, with its lanes' size in bytes changed. `sign` is 'i' or 'u'. */
void fr__write_resized(const fr_host_plan *p, const char *x, char sign, int from, int to);
bool fr__has_scalar_spelling(const fr_host_plan *p, fr_value value);
bool fr__has_vector_spelling(const fr_host_plan *p, fr_value value);
void fr__write_vector_expression(const fr_host_plan *p, fr_value value);

/* access.c. The first two come before the kernel, and before a loop over lanes. */
void fr__write_access_helpers(const fr_host_plan *p);
void fr__write_access_start(const fr_host_plan *p, fr_value access);
void fr__write_vector_access(const fr_host_plan *p, fr_value access, bool is_masked);

/* Where the element of lane `l` is, for a stepping index. */
void fr__write_lane_pointer(const fr_host_plan *p, fr_value access);

/* bundles.c. Loading a bundle declares part12 for its member 12. */
void fr__find_bundles(fr_host_plan *p);
void fr__write_bundle(const fr_host_plan *p, fr_value lead);

/* traffic.c: around the loop over groups, before a loop over lanes, and inside that. */
void fr__plan_traffic(fr_host_plan *p);
void fr__write_traffic_start(const fr_host_plan *p);
void fr__write_traffic_end(const fr_host_plan *p);
void fr__write_traffic_before_lanes(const fr_host_plan *p, fr_value access);
void fr__write_fetches(const fr_host_plan *p, fr_value lead);

/* lanes.c: the loops over lanes for the segment from `first` up to `end`. */
void fr__write_lane_loops(const fr_host_plan *p, fr_value first, fr_value end);
/* An expression for how many lanes are within all the bounds. */
void fr__write_lane_count(const fr_host_plan *p, fr_bounds bounds);

#define FR_PUT(p, ...) fr__text_printf((p)->scalars.source, __VA_ARGS__)

static inline bool fr__varies(const fr_host_plan *p, fr_value value)
{
    return p->values[value].spread != FR_SAME_IN_LANES;
}

/* Whether a loop over lanes has to run it: it writes to memory, a variable or a slot. */
static inline bool fr__is_lane_effect(const fr_host_plan *p, fr_value value)
{
    const fr_lane_facts *facts = &p->values[value];
    fr_op op = p->ir->code[value].op;
    if (facts->is_break) return facts->is_kept && !fr__varies(p, value);
    if (op == FR_OP_STORE || op == FR_OP_ATOMIC || op == FR_OP_SET) return fr__varies(p, value);
    return facts->is_kept && facts->home == value;
}

static inline int fr__lane_bytes(const fr_host_plan *p, fr_dtype type)
{
    return type == FR_BOOL ? p->mask_size : fr__dtypes[type].size;
}

static inline uint32_t fr__slot_offset(const fr_host_plan *p, fr_value value)
{
    return p->values[p->values[value].home].place;
}

/* Whether the bundle's elements leave no gap between one lane's and the next's. */
static inline bool fr__is_dense_bundle(const fr_host_plan *p, fr_value lead)
{
    return p->values[p->ir->code[lead].in[1]].stride == p->values[lead].parts;
}

static inline int fr__pop_bound(fr_bounds *bounds)
{
    int bound = __builtin_ctzll(*bounds);
    *bounds &= *bounds - 1;
    return bound;
}

#endif
