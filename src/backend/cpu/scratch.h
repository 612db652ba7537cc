/* Memory that each thread keeps from launch to launch. */
#ifndef FR_BACKEND_CPU_SCRATCH_H
#define FR_BACKEND_CPU_SCRATCH_H

#include <stddef.h>

/* Aligned to a cache line, and good until this thread asks again. NULL without memory. */
char *fr__take_scratch(size_t bytes);

#endif
