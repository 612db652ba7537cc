/* How a custom kernel becomes C for the host.
 *
 * A group is cut into gangs: runs of neighbouring items, one to each lane of a vector. A gang runs
 * in lockstep, and `m` has a bit for each of its items that has come this way. It is never 0. At a
 * barrier a gang puts what it still needs into its record, in the scratch memory, and the next gang
 * runs. When all have stopped at one barrier, they go on from it in turn.
 *
 * For the instruction 12, the program has some of these:
 *   v12  a scalar: the value, or its first lane      x12  a vector; for a bool, a bit for each lane
 *   s12  the stride from one lane to the next        l12  the value in lane j, in a loop over lanes
 *   e12  whether the lanes do step so evenly         r12  the lanes that go on after a region
 * A value that has several parts, for a READ or WRITE, is an array of them. */
#ifndef FR_EMIT_HOST_CUSTOM_PLAN_H
#define FR_EMIT_HOST_CUSTOM_PLAN_H

#include "emit/host/plan.h"
#include "ir/custom.h"

/* How a value differs between a gang's active lanes. Indices that step are followed as scalars, so
 * that one test covers a whole gang's bounds checks, and one instruction its accesses. */
typedef enum {
    FR_FIXED, /* It is computed once, before the group's first gang. */
    FR_SHARED,
    FR_STEPPING,
    FR_MOSTLY_STEPPING, /* Unless e12, each use computes it again, lane by lane. */
    FR_VARYING,
} fr_variation;

/* Where a value ends up, by way of any others. Bits of a set. */
typedef enum { FR_FOR_RESULTS = 1, FR_FOR_BRANCHES = 2, FR_FOR_REPORTS = 4 } fr_purpose;

/* A bit for each value. */
typedef uint64_t *fr_value_set;

typedef struct {
    fr_variation variation;
    bool has_known_stride;
    bool has_mixed_strides; /* Of a variable. */
    bool is_used;
    bool is_in_offset;    /* Some access's offset is computed from it. */
    bool is_about_places; /* It is a bool that comes from comparing indices that step. */
    uint8_t purposes;     /* fr_purpose */
    bool is_kept;         /* It is live at a barrier. */
    bool parks;           /* Of a region: some lanes may wait at its end for others. */
    bool loses_lanes;     /* Of one that parks: others may leave it for a region further out. */
    bool holds_barrier;   /* Of a REPEAT. */
    bool is_blended;      /* Of a SET: waiting lanes still need the old value. */
    uint8_t granule; /* Of a private buffer: the lanes' copies alternate every so many bytes. */
    int64_t stride;
    uint32_t rework;    /* How many instructions it takes to compute it again. */
    uint32_t place;     /* In a gang's record; for a local buffer, in the scratch memory. */
    fr_value region;    /* The innermost around it. */
    fr_value last_use;  /* In the order of the text. */
    fr_value_set live;  /* After a BARRIER, or after a region's end. */
    fr_value_set again; /* What is live as a REPEAT's turn starts. */

    /* These change as the text is written. */
    fr_value last_write;               /* Of a variable its last SET; of a region, its BARRIER. */
    uint32_t vector_scope, lane_scope; /* The last in which x12, and l12, were declared. */
} fr_gang_facts;

/* The scratch memory starts with rooms, through which vectors are taken apart, put together and
 * passed to calls. */
enum { FR_RESULT_ROOM = 0, FR_OPERAND_ROOM = 4, FR_ROOMS = 10 };

typedef struct {
    fr_host_plan host; /* For its dialects: it has no facts, bounds or scratch memory. */
    fr_emitter lanes;  /* It names a value l12. */
    const fr_instruction *code;
    uint32_t count;
    fr_gang_facts *values;
    fr_arena arena;

    bool is_scalar;     /* Each item is a gang by itself. */
    int dimension;      /* Along which lanes lie: the first that has more than one item. */
    uint32_t row_items; /* Its extent. */
    uint32_t row_gangs; /* The last of a row may be short. */
    uint32_t gangs;     /* Of a group. */
    uint32_t barriers;
    uint32_t moment_words; /* One, and one for each REPEAT around the deepest barrier. */
    uint64_t stops_at, records_at, record_bytes, scratch_bytes;
    uint32_t scopes;
} fr_gang_plan;

/* flow.c. The first finds regions, uses, purposes and what is live. The second notes what follows
 * from the variations found so far, and returns whether anything is new. */
fr_error *fr__trace_flow(fr_gang_plan *p);
bool fr__find_parking(fr_gang_plan *p);

/* The innermost region around `value` that parks, or 0. */
fr_value fr__parking_around(const fr_gang_plan *p, fr_value value);

/* variation.c */
fr_error *fr__find_variations(fr_gang_plan *p);

/* layout.c: the gangs' width and number, and the scratch memory. */
fr_error *fr__lay_out_gangs(fr_gang_plan *p);

/* cost.c: than items by themselves, for a plan that is laid out. */
bool fr__are_gangs_quicker(const fr_gang_plan *p);

/* dialect.c. A pattern is NULL where there is none; host/dialects.c has more for vectors. */
void fr__write_gang_prelude(const fr_gang_plan *p);
const char *fr__gang_scalar_pattern(const fr_gang_plan *p, fr_value value);
const char *fr__gang_vector_pattern(const fr_gang_plan *p, fr_value value);
bool fr__has_masked_moves(const fr_gang_plan *p, fr_dtype type);

/* operands.c: a value in the form that its user needs. */
typedef struct {
    char text[32];
} fr_term;

fr_term fr__stride_term(const fr_gang_plan *p, fr_value value);
fr_term fr__evenness_term(const fr_gang_plan *p, fr_value value);
fr_term fr__bits_term(const fr_gang_plan *p, fr_value condition);

/* What follows a value's name to choose one of its parts: nothing, if it has only one. */
fr_term fr__part_term(const fr_gang_plan *p, fr_value value, int part);

/* Declares the value in the emitter's form, without setting it. */
void fr__declare_value(const fr_emitter *w, fr_value value);

/* These open a C block in which `operands`, of which any may be 0, are vectors; and a loop over the
 * lanes in `mask`, in which they are that lane's. */
void fr__open_vector_scope(fr_gang_plan *p, const fr_value operands[4]);
void fr__open_lane_loop(fr_gang_plan *p, const char *mask, const fr_value operands[4]);

/* Sets a value to what a loop over lanes, or a call, left in the result's rooms. */
void fr__write_from_rooms(const fr_gang_plan *p, fr_value value);

/* indices.c: s12 and e12, for a value that steps; and a comparison that is decided by its ends. */
void fr__write_stepping(const fr_gang_plan *p, fr_value value);
void fr__write_comparison_of_ends(fr_gang_plan *p, fr_value value);

/* arithmetic.c: any instruction that computes, or names a variable. */
void fr__write_computation(fr_gang_plan *p, fr_value value);

/* memory.c */
void fr__write_gang_access(fr_gang_plan *p, fr_value access);

/* barriers.c */
void fr__write_keeping(const fr_gang_plan *p, fr_value value);
void fr__write_gang_barrier(fr_gang_plan *p, fr_value barrier);
void fr__write_divergence_helper(const fr_gang_plan *p);
void fr__write_gang_start(const fr_gang_plan *p);
void fr__write_gang_stop(const fr_gang_plan *p);

#define FR_SAY(p, ...) FR_PUT(&(p)->host, __VA_ARGS__)

static inline bool fr__is_shared(const fr_gang_plan *p, fr_value value)
{
    return p->values[value].variation <= FR_SHARED;
}

static inline bool fr__is_varying(const fr_gang_plan *p, fr_value value)
{
    return p->values[value].variation == FR_VARYING;
}

static inline bool fr__steps(const fr_gang_plan *p, fr_value value)
{
    return !fr__is_shared(p, value) && !fr__is_varying(p, value);
}

/* Such a SELECT is taken to note a mishap, and so nearly never to choose its first value. */
static inline bool fr__is_note(const fr_gang_plan *p, fr_value value)
{
    return p->code[value].op == FR_OP_SELECT &&
           (p->values[value].purposes & ~FR_FOR_BRANCHES) == FR_FOR_REPORTS;
}

static inline bool fr__set_has(const uint64_t *set, fr_value value)
{
    return set[value / 64] >> value % 64 & 1;
}

static inline void fr__set_add(fr_value_set set, fr_value value)
{
    set[value / 64] |= (uint64_t)1 << value % 64;
}

/* Two vectors of 32-bit indices that surely step are compared as quickly as their ends. */
static inline bool fr__compares_ends(const fr_gang_plan *p, fr_value value)
{
    const fr_instruction *at = &p->code[value];
    int64_t worst = fr__greater(p->values[at->in[0]].variation, p->values[at->in[1]].variation);
    bool is_wide = fr__dtypes[p->code[at->in[0]].type].size == 8;
    return fr__is_comparison(at->op) &&
           (worst == FR_MOSTLY_STEPPING || (worst == FR_STEPPING && is_wide));
}

static inline bool fr__is_report(const fr_instruction *buffer)
{
    return buffer->op == FR_OP_BUFFER && buffer->bits == FR_WORD_REPORT;
}

/* Whether an access may move whole vectors. */
static inline bool fr__moves_vectors(const fr_gang_plan *p, fr_value access)
{
    const fr_instruction *at = &p->code[access];
    fr_op space = p->code[at->in[0]].op;
    if (at->op == FR_OP_MODIFY || (at->is_volatile && space == FR_OP_BUFFER)) return false;
    if (fr__is_report(&p->code[at->in[0]])) return false;
    return fr__is_shared(p, at->in[1]) == (space == FR_OP_PRIVATE_BUFFER);
}

#endif
