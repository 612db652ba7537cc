/* The state of scheduling one signature, and its passes. plan.c runs them in order.
 *
 * All of its memory is in arenas, and running out jumps straight back to fr__plan_build. So the
 * passes check no allocation, and own nothing else. */
#ifndef FR_SCHEDULE_SCHEDULER_H
#define FR_SCHEDULE_SCHEDULER_H

#include "ir/builder.h"
#include "schedule/plan.h"

#include <setjmp.h>

/* Rewriting adds at most one axis to a shape. */
enum { FR_MAX_TERM_RANK = FR_MAX_RANK + 2 };

/* What reading an element counts as, in additions. */
enum { FR_LOAD_COST = 2 };

/* Why a value is written to memory. */
#define FR_REASONS(X)                                                                        \
    X(REQUESTED, "it was asked for")                                                         \
    X(ONE_VALUE, "it can still be read, and adding in another order would change it")        \
    X(REUSED, "it can still be read, and is being computed for the second time")             \
    X(CHECKED, "only part of it is read, and all its indices must be checked")               \
    X(OWN_KERNEL, "the operation needs a kernel of its own")                                 \
    X(PARTIAL, "a long axis is split across work-groups")                                    \
    X(OPERAND, "a matrix product or a routine reads it from memory")                         \
    X(UPDATED, "it is about to be updated")                                                  \
    X(OVERLAPS, "it reads the array that it is about to update")                             \
    X(REDUCTION, "its reduction does not line up with the rows of the kernel that reads it") \
    X(SHARED, "storing it costs less than computing it again")                               \
    X(FULL, "the kernel that reads it has reached a limit on size or arguments")

#define FR_ROW(name, text) FR_STORED_##name,
typedef enum { FR_NOT_STORED, FR_REASONS(FR_ROW) } fr_reason;
#undef FR_ROW

struct fr_scheduler;

/* A node as the scheduler sees it. Rewriting adds terms that stand for no node. */
typedef struct fr_term {
    fr_node_kind kind;
    fr_op op;
    fr_dtype dtype;
    int rank, axis, input_count;
    const int64_t *shape;
    const int64_t *attributes; /* As in the signature. */
    struct fr_term *in[FR_MAX_INPUTS];
    unsigned flags;   /* FR_SIGNED_... */
    int node, buffer; /* Places in the walk, or FR_NONE. */
    int offset_class;
    int64_t spread; /* The size of the largest array that follows from it element for element. */

    /* Set by rewriting. A reduction with a `chunk` reduces each run of that many elements on its
     * own, and has an extra first axis for the runs. An ARG_REDUCE with in[1] gives that element
     * instead of its position. A scan with a `chunk` starts each run from the one before's total:
     * in[1], or without that, what the same launch's earlier groups tell it. */
    int64_t chunk;
    bool is_sequential; /* A reduction that one item does in index order, so it can be redone. */
    bool is_ganged; /* A reduction whose rows are each held in the registers of several groups. */
    bool is_unrepeatable;             /* Its bits depend on how its kernel is laid out. */
    bool is_alone;                    /* Its kernel stores nothing else. */
    const fr_matrix_product *product; /* A MATMUL's layout; its inputs are the operands' memory. */
    bool is_generated;                /* A MATMUL that calls no library. */
    const fr_routine *routine;        /* That a ROUTINE is, or is a step of. */
    const fr_routine_call *call;
    /* Writes the kernel of a ROUTINE that calls no library. */
    void (*lower)(struct fr_scheduler *s, const struct fr_term *term, fr_step *step, fr_ir *ir);
    const void *settings;          /* For `lower`. */
    const fr_user_variant *custom; /* A LAUNCH's. */
    struct fr_term *next_result;   /* Of a LAUNCH, its first RESULT; of that, the next. */

    /* Set by fr__add_term. */
    int position; /* Inputs come before their consumers. */
    int consumers;
    int64_t size;
    int64_t source_size;       /* As for a node. */
    int fast_axis;             /* Along which its chief source lies in memory, or FR_NONE. */
    int64_t cost, loads;       /* Of computing one element in place; estimates. */
    uint64_t sources;          /* A bit for each array that it reads, hashed. */
    int results_on_the_way;    /* Requested values that computing it passes through; an estimate. */
    struct fr_term *reduction; /* One that it is, or follows from element for element. */
    bool is_reduced_again; /* A reduction that a team reduces further, so that it must be stored. */

    /* Set by placement. */
    struct fr_use *uses;
    fr_reason reason;
    struct fr_fusion *fusion;      /* That stores it. */
    int first_reader, last_reader; /* Positions of the fusions that use it. */
    int check;
    bool is_visible;     /* The host could still read it, or something that would recompute it. */
    bool feeds_new;      /* It leads straight to a value that no kernel has computed before. */
    bool is_alias;       /* A reshape that is stored by storing its input. */
    bool is_partly_read; /* Its consumers may pass over some of its elements. */
    bool is_updated;     /* It is the base of an update. */
    bool is_result;      /* Its node becomes data. */
    bool is_lasting;     /* Its memory outlives the plan. */

    struct fr_slot *slot; /* Set by fr__assign_memory. */
} fr_term;

/* The memory of a stored term, shared with those that alias or update it. */
typedef struct fr_slot {
    fr_plan_region needs;
    int last_reader;
    int region; /* Its own, until fr__share_regions renumbers the plan's. */
} fr_slot;

typedef struct fr_scheduler {
    fr_arena arena;
    jmp_buf escape;
    fr_error *error;
    fr_plan *plan;
    const fr_device_state *device;
    bool is_cpu;   /* Groups run one to a core, with their items as SIMD lanes. */
    int64_t units; /* Processors to keep busy. */

    uint64_t workspace_bytes; /* The most that any routine needs. */
    bool has_signals;         /* Some kernel's groups may wait for one another; see signals.h. */
    int signal_region;        /* Theirs, as numbered before regions are shared. */

    int launch_count; /* Of custom kernels. */
    fr_term **terms;
    int term_count, term_capacity;
    fr_binding *bindings;
    int binding_capacity;
    struct fr_form_table *forms;
    struct fr_fusion *fusions; /* In the order of launch. */
    fr_ir_builder builder;     /* Of the kernel being lowered. */
    uint64_t clock;            /* Ticks whenever lowering binds a variable. */
} fr_scheduler;

/* Ends scheduling with this error. */
_Noreturn void fr__give_up(fr_scheduler *s, fr_error *error);

/* Zeroed memory in one of the two arenas. */
static inline void *fr__take(fr_scheduler *s, fr_arena *arena, size_t count, size_t size)
{
    void *block = fr__arena_take(arena, count, size);
    if (!block) fr__give_up(s, fr__no_memory());
    return block;
}

#define FR_SCRATCH(s, type, count) ((type *)fr__take(s, &(s)->arena, (size_t)(count), sizeof(type)))
#define FR_PLANNED(s, type, count) \
    ((type *)fr__take(s, &(s)->plan->arena, (size_t)(count), sizeof(type)))

/* `items`, or a longer copy in scratch memory, with room for one more after `count`. */
void *fr__with_room(fr_scheduler *s, void *items, int count, int *capacity, size_t size);

/* Consumes `ir`. The kernel is held, so put it among the plan's before anything else can fail. */
fr_kernel_state *fr__planned_kernel(fr_scheduler *s, fr_ir *ir);

/* Appends the term, whose inputs are already there, and works out its facts. */
fr_term *fr__add_term(fr_scheduler *s, fr_term *term);

static inline fr_ints fr__term_shape(const fr_term *term)
{
    return (fr_ints){term->shape, term->rank};
}

static inline bool fr__is_reduction(const fr_term *term)
{
    return term->kind == FR_NODE_REDUCE || term->kind == FR_NODE_ARG_REDUCE;
}

/* Whether it reads its inputs whole from memory, and fuses with nothing. */
static inline bool fr__is_opaque(const fr_term *term)
{
    return term->kind == FR_NODE_MATMUL || term->kind == FR_NODE_ROUTINE ||
           term->kind == FR_NODE_LAUNCH || term->kind == FR_NODE_RESULT;
}

/* A reduction that a team of items does together, once for each row of its kernel. */
static inline bool fr__is_cooperative(const fr_term *term)
{
    return fr__is_reduction(term) && !term->is_sequential;
}

/* A scan in one pass, whose groups look back at one another. */
static inline bool fr__is_chained(const fr_term *term)
{
    return term->kind == FR_NODE_SCAN && term->chunk && term->input_count == 1;
}

/* Whether a reduction runs over this axis of its input. */
static inline bool fr__reduces_axis(const fr_term *reduction, int axis)
{
    return reduction->shape[axis + (reduction->chunk != 0)] != reduction->in[0]->shape[axis];
}

/* Whether a reduction's or scan's axes include the one that its input lies along in memory. */
bool fr__runs_along_memory(const fr_term *term);

static inline bool fr__is_expansion(const fr_term *term)
{
    return fr__expands(term->size, term->source_size);
}

static inline bool fr__is_huge_expansion(const fr_term *term)
{
    return fr__expands_hugely(term->size, term->source_size);
}

/* Teams combine one number at a time, so one item does a whole complex product. */
static inline bool fr__needs_single_item(const fr_term *term)
{
    return term->op == FR_OP_MUL && fr__is_kind(term->dtype, FR_KIND_COMPLEX);
}

/* Whether a GPU reads this many elements in about the time that another launch would take. */
static inline bool fr__is_brief(const fr_scheduler *s, int64_t elements)
{
    return !s->is_cpu && elements <= s->units << 15;
}

/* A GPU gives one group a row of up to this length, even if that leaves it mostly idle. */
enum { FR_LONGEST_UNSPLIT = 1 << 14 };

/* How long a run each team should take of `rows` rows of `columns`, so that the device is busy;
 * 0 if whole rows will do. */
int64_t fr__split_chunk(const fr_scheduler *s, int64_t rows, int64_t columns, bool is_along_memory);

/* The passes. */
void fr__read_signature(fr_scheduler *s);
void fr__add_rewritten(fr_scheduler *s, fr_term *term);
void fr__place_terms(fr_scheduler *s);
void fr__fuse_epilogues(fr_scheduler *s);
void fr__assign_memory(fr_scheduler *s);
void fr__lower_fusion(fr_scheduler *s, struct fr_fusion *fusion, fr_step *step);
void fr__merge_launches(fr_scheduler *s);
void fr__share_regions(fr_scheduler *s);
void fr__label_steps(fr_scheduler *s);
void fr__describe_plan(const fr_scheduler *s, fr_text *text);

#endif
