/* The loops behind a custom kernel's arithmetic. Both tiers use them, and so give the same bits. */
#ifndef FR_BACKEND_CPU_CUSTOM_CALLS_H
#define FR_BACKEND_CPU_CUSTOM_CALLS_H

#include "backend/cpu/machine.h"

/* A step for `value`, which is arithmetic, a conversion, POPCOUNT or CALL, but for its cells. Its
 * `loops->lanes` is an fr_host_call. */
fr_cpu_step fr__custom_arithmetic(const fr_loops *loops, const fr_ir *ir, fr_value value);

#endif
