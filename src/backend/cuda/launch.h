/* Loading kernels, and launching them one by one or as graphs. backend.h has the contracts. */
#ifndef FR_BACKEND_CUDA_LAUNCH_H
#define FR_BACKEND_CUDA_LAUNCH_H

#include "backend/backend.h"

fr_error *fr__cuda_load_kernel(void *context, const fr_ir *ir, const fr_text *binary,
                               void **kernel);
void fr__cuda_unload_kernel(void *context, void *kernel);
fr_error *fr__cuda_launch(void *queue, void *kernel, uint32_t groups, const uint64_t *arguments);

extern const fr_recorder fr__cuda_recorder;

#endif
