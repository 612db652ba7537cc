/* Calling NVRTC, cuBLASLt, cuFFT and cuSOLVER. They compute on the host, and tear themselves down
 * at exit. All but the first take device memory of their own. */
#ifndef FR_BACKEND_CUDA_LIBRARY_H
#define FR_BACKEND_CUDA_LIBRARY_H

#include "backend/cuda/state.h"
#include "base/signals.h"

/* For compiling, and for LAPACK. */
enum { FR_DEEP_STACK_BYTES = 6 << 20 };

/* One way into a library. Keep it in a static. */
typedef struct {
    fr_foreign_call *call;
    size_t stack_bytes; /* 0 if any thread's will do. */
    atomic_ulong uses;
} fr_library_entry;

/* Runs the call with the default floating-point modes and enough stack, while exit waits. With a
 * context, it runs in that; and since the libraries' errors seldom say that the device is lost or
 * full, it finds that out. */
fr_error *fr__cuda_call_library(fr_library_entry *entry, const fr_cuda_context *context,
                                void *argument);

#endif
