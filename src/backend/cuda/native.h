/* Holding a user's CUDA C to what the device and the compiled function can take. */
#ifndef FR_BACKEND_CUDA_NATIVE_H
#define FR_BACKEND_CUDA_NATIVE_H

#include "backend/cuda/state.h"
#include "ir/custom.h"

/* The function's context is current. `shared_bytes` is what a launch adds to the function's own. */
fr_error *fr__cuda_check_native(const fr_cuda_context *context, const fr_ir *ir,
                                fr_cu_function function, uint32_t shared_bytes);

fr_error *fr__cuda_check_grid(const unsigned groups[3]);

#endif
