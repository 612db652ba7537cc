/* A kernel's second tier. The interpreter reports the time that it spends on the kernel; after a
 * little, the disk cache is searched for compiled code, and after more, a thread compiles it in the
 * background. Both tiers give the same bits, so it does not matter when the code arrives. */
#ifndef FR_BACKEND_CPU_TIER_H
#define FR_BACKEND_CPU_TIER_H

#include "backend/cpu/weight.h"
#include "emit/host.h"

typedef struct {
    union {
        fr_host_kernel *run;
        fr_custom_host_kernel *run_custom;
    };
    fr_host_call **calls;
    size_t scratch_bytes;
    fr_scales *scales; /* Of a lockstep kernel. */
    const char *data;  /* Of a custom one. */
} fr_compiled;

/* Looks for the compiler, and prepares for fork. Call it as the device opens. */
void fr__prepare_tiers(void);

/* Gives the program a tier, unless there is no compiler. `ir` is borrowed for the call. */
fr_error *fr__tier_attach(fr_program *program, const fr_ir *ir);

/* The same for a custom kernel. */
fr_error *fr__tier_for_custom(const fr_loops *loops, const fr_ir *ir, fr_tier **tier);

/* Accepts NULL. No launch is unfinished, but the compiler may be. */
void fr__tier_release(fr_tier *tier);

/* NULL until the code has arrived. Accepts NULL, as does the next. */
const fr_compiled *fr__tier_code(const fr_tier *tier);

/* Notes that this thread has interpreted the kernel from `*since` until now, and moves that on. */
void fr__tier_note(fr_tier *tier, double *since, bool ends_launch);

/* How many threads an interpreted launch should leave to the compiler. The same work gets done
 * either way, but the code arrives sooner. */
int fr__threads_to_spare(void);

/* For tests, which must not depend on timing. FR_TIER_ALWAYS compiles each kernel that the emitter
 * takes at its first launch, and fails that if the compiler does. */
typedef enum { FR_TIER_WHEN_HOT, FR_TIER_NEVER, FR_TIER_ALWAYS } fr_tier_policy;
void fr__set_tier_policy(fr_tier_policy chosen);
fr_error *fr__tier_before_launch(fr_tier *tier);

/* How many kernels have been given code, and how many builds are queued or under way. */
typedef struct {
    uint64_t loaded, unfinished;
} fr_tier_counts;
fr_tier_counts fr__count_tiers(void);

#endif
