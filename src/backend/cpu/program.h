/* A kernel, decoded for the interpreter. */
#ifndef FR_BACKEND_CPU_PROGRAM_H
#define FR_BACKEND_CPU_PROGRAM_H

#include "backend/cpu/machine.h"

enum { FR_CPU_MAX_GROUP_SIZE = 1024 };

typedef struct fr_tier fr_tier;

/* Immutable, so that any number of threads may run it. */
typedef struct {
    fr_ir_form form; /* Every kind of loaded kernel begins with this. */
    const fr_loops *loops;
    fr_tier *tier; /* NULL without a compiler. */
    uint32_t lane_count, cell_count;
    uint32_t register_count; /* The most that can be in use at once, spares included. */
    uint32_t group_cost;     /* Outside loops, in additions on one lane. */
    size_t local_bytes;
    bool is_serial; /* It adds atomically, so its groups run in order. */
    /* The steps before `body` give the same for every group, and run once on each thread. */
    const fr_cpu_step *body, *end;
    fr_cpu_step steps[];
} fr_program;

/* `ir` is verified. Release the result with fr__free. */
fr_error *fr__program_decode(const fr_ir *ir, const fr_loops *loops, fr_program **program);

/* Returns when all groups have run. */
fr_error *fr__program_run(const fr_program *program, uint32_t groups, const uint64_t *arguments);

#endif
