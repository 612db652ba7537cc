/* The CPU back end's slots, for custom kernels. */
#ifndef FR_BACKEND_CPU_CUSTOM_KERNEL_H
#define FR_BACKEND_CPU_CUSTOM_KERNEL_H

#include "backend/cpu/loops.h"

/* The loaded kernel begins with its fr_ir_form. */
fr_error *fr__cpu_custom_load(const fr_loops *loops, const fr_ir *ir, void **kernel);
void fr__cpu_custom_unload(void *kernel);
fr_error *fr__cpu_custom_launch(void *kernel, uint32_t groups, const uint64_t *arguments);

#endif
