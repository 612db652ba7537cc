/* What CUDA does without Ferrule, to compare with. The driver is loaded at run time. */
#ifndef FR_BENCH_NATIVE_CUDA_H
#define FR_BENCH_NATIVE_CUDA_H

#include "measure.h"

/* Times a plain launch of a kernel that adds 1024 floats, with its context already current. */
timing cuda_measure_launch(int ordinal, int calls, int batches);

#endif
