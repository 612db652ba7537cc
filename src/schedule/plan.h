/* A plan is the launches for one signature. It names nodes and buffers only by their places in the
 * walk, so that it serves every evaluation with that signature. */
#ifndef FR_SCHEDULE_PLAN_H
#define FR_SCHEDULE_PLAN_H

#include "base/arena.h"
#include "base/trace.h"
#include "runtime/host_routine.h"
#include "runtime/kernel.h"
#include "schedule/signature.h"

enum { FR_NONE = -1 };

/* A run of a plan has a table of values: the memory of each buffer of the walk, then of each
 * region, then each binding. */
typedef enum { FR_BIND_OFFSET, FR_BIND_START, FR_BIND_SCALAR, FR_BIND_WORD } fr_binding_kind;

typedef struct {
    fr_binding_kind kind;
    int32_t node;
    int32_t which; /* The axis of a start, the part of a scalar, or the word of a launch. */
} fr_binding;

/* value + factor * constant. Only addresses that are given to custom kernels use more than one. */
typedef struct {
    int32_t value;  /* Its place in the table, or FR_NONE for 0. */
    int32_t factor; /* The place of a binding, which is never the first; or 0 for 1. */
    uint64_t constant;
} fr_step_argument;

static inline uint64_t fr__argument_value(fr_step_argument argument, const uint64_t *values)
{
    if (argument.value == FR_NONE) return argument.constant;
    return values[argument.value] +
           (argument.factor ? values[argument.factor] : 1) * argument.constant;
}

/* Memory that the plan writes. Temporaries whose lives do not overlap share a region. */
typedef struct {
    uint64_t bytes;
    int32_t donor;     /* The buffer whose block it takes over, or FR_NONE. */
    bool is_lasting;   /* It becomes an array's storage. */
    bool is_cleared;   /* It is zero when the first step starts. `bytes` is a multiple of 4. */
    bool is_read_back; /* It tells the host of errors, once the run is done. */
} fr_plan_region;

typedef struct {
    fr_routine routine;
    const fr_routine_library *library; /* The device's; NULL for the host's. */
    fr_routine_sizes sizes;
    int32_t node; /* Whose operation its errors name; or FR_NONE. */
} fr_routine_call;

typedef struct {
    uint32_t groups;
    uint32_t argument_count;
    fr_step_argument *arguments;
    /* One of these is set for a library's call instead of a kernel. The arguments are then the
     * memory and the offset of the result, and of each input. */
    const fr_matrix_product *product;
    const fr_routine_call *call;
    /* On a CPU, steps that are independent make one job, for the first one's number of threads. */
    bool joins_previous;
    uint32_t threads;
    const fr_user_variant *custom; /* If it is a custom kernel's. Its arguments give its groups. */
} fr_step;

static inline bool fr__is_collective(const fr_step *step)
{
    return step->call && step->call->routine.family == FR_FAMILY_COLLECTIVE;
}

static inline void fr__step_arguments(const fr_step *step, const uint64_t *values,
                                      uint64_t *arguments)
{
    for (uint32_t i = 0; i < step->argument_count; i++)
        arguments[i] = fr__argument_value(step->arguments[i], values);
}

static inline uint32_t fr__step_groups(const fr_step *step, const uint64_t *values)
{
    if (!step->custom) return step->groups;
    uint64_t groups = 1;
    for (int word = FR_WORD_GROUPS; word < FR_FIXED_WORDS; word++)
        groups *= fr__argument_value(step->arguments[word], values);
    return (uint32_t)groups;
}

/* A gather or scatter, which puts an index that is out of range in its own int32 of a region. */
typedef struct {
    int32_t node;
    int64_t extent;
} fr_check;

/* How errors reach results, for each value that the plan computes. Inputs come first. */
typedef struct {
    int32_t in[FR_MAX_INPUTS];
    int32_t buffer, step, check; /* What it reads, is stored by, and checks; or FR_NONE. */
} fr_flow;

typedef struct {
    int32_t node, region, flow;
    bool is_hidden; /* The host has no array for it, so its error goes to the stream. */
} fr_result;

typedef struct fr_plan {
    fr_arena arena; /* Holds all of it. */
    atomic_long refs;
    fr_signature signature;
    fr_device_state *device;
    atomic_uint prepared_for; /* The device's generation in which it was last prepared, or 0. */
    bool is_quick;            /* Launching it takes less time than handing it to a thread. */
    double seconds;           /* A pessimistic guess at how long a run takes. */
    double work_rate;         /* The additions a second that it supposes. */
    uint64_t temporary_bytes;
    bool is_replayable;
    bool reads_back;                  /* Some region is. */
    atomic_int plain_runs, evictions; /* These decide when it is recorded. */

    int32_t buffer_count, region_count, binding_count, step_count, check_count, flow_count,
        result_count;
    int32_t check_region, workspace_region;
    fr_plan_region *regions;
    fr_binding *bindings;
    fr_step *steps;
    fr_kernel_state **kernels; /* For each step; NULL for a library's call. */
    fr_span *labels;           /* For each step that starts a launch; NULL without a trace. */
    fr_check *checks;
    fr_flow *flows;
    fr_result *results;
    uint8_t *node_flags; /* What each node of the walk is marked with, if it stays pending. */

    struct fr_plan *next_in_bucket, *newer, *older; /* The cache's. */
} fr_plan;

/* Schedules a signature, which it copies. Appends an account of the plan to `explanation`, if that
 * is not NULL. Call under no lock. */
fr_error *fr__plan_build(const fr_signature *signature, fr_text *explanation, fr_plan **plan);

static inline fr_plan *fr__plan_retain(fr_plan *plan)
{
    plan->refs++;
    return plan;
}

/* Whether its kernels are built, and its libraries warm. */
static inline bool fr__plan_is_prepared(const fr_plan *plan)
{
    return plan->prepared_for == plan->device->generation;
}

/* Accepts NULL, and is safe under any lock. */
void fr__plan_release(fr_plan *plan);

/* Lengthens the guess at a run whose custom kernels have far more work-items than their arrays. */
void fr__allow_for_grids(const fr_plan *plan, const uint64_t *values, fr_job *job);

static inline bool fr__plan_matches(const fr_plan *plan, const fr_signature *signature)
{
    return plan->signature.hash == signature->hash && plan->signature.length == signature->length &&
           memcmp(plan->signature.bytes, signature->bytes, signature->length) == 0;
}

/* The bounded cache of plans, under the handle lock. A found plan is borrowed. */
fr_plan *fr__plan_cache_find(const fr_signature *signature);
void fr__plan_cache_add(fr_plan *plan);

/* Drops the plans that launch a custom kernel whose handle is closed, since they keep it alive. */
void fr__plan_cache_sweep(void);

void fr__plan_cache_clear(void);

#endif
