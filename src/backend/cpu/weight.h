/* Judging a launch's length from its arguments, before it runs. */
#ifndef FR_BACKEND_CPU_WEIGHT_H
#define FR_BACKEND_CPU_WEIGHT_H

#include "backend/cpu/program.h"

typedef struct {
    double work;         /* As the interpreter counts it. */
    double bytes_stored; /* In global memory, as if no lane were idle. */
} fr_group_weight;

typedef struct fr_scales fr_scales;

/* `ir` is the program's. Release the result with fr__free. NULL without memory. */
fr_scales *fr__make_scales(const fr_program *program, const fr_ir *ir);

fr_group_weight fr__weigh_group(const fr_scales *scales, const uint64_t *arguments);

#endif
