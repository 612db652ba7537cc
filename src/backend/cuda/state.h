/* What the CUDA back end's contexts and queues are. */
#ifndef FR_BACKEND_CUDA_STATE_H
#define FR_BACKEND_CUDA_STATE_H

#include "backend/cuda/compiler.h"
#include "backend/cuda/driver.h"
#include "backend/cuda/matmul.h"
#include "backend/helper/helper.h"
#include "backend/sharing.h"
#include "backend/timer.h"
#include "base/thread.h"

typedef struct {
    int index;
    fr_cuda_primary primary;
    fr_cuda_target target;
    fr_nvrtc nvrtc;
    fr_helper_setting helper;
    uint64_t shared_bytes;                  /* That a group may have. */
    uint64_t headroom_bytes;                /* See memory.h. */
    atomic_uint_least64_t bytes_since_look; /* Asked for since the headroom was last seen whole. */
    bool starts_kernels_early;
    fr_mutex blas_lock;
    enum { BLAS_UNLOADED, BLAS_LOADED, BLAS_READY } blas_state;
    bool is_blas_missing;
    fr_cublaslt blas;
    /* Each vendor library's own state, made on first use. */
    struct fr_cufft_context *_Atomic fft;
    struct fr_cusolver_context *_Atomic solver;
} fr_cuda_context;

typedef struct {
    fr_cuda_context *context;
    fr_cu_stream stream; /* One of the host's gives way to another when the queue is reused. */
    /* The same for the queue. */
    fr_multiplier *multiplier;
    struct fr_cusolver_queue *solver;
} fr_cuda_queue;

extern const fr_sharing fr__cuda_sharing;
extern const fr_timer fr__cuda_timer;

/* For probing a library. Without a driver, any version of it is worth reporting. */
fr_cuda_target fr__cuda_any_device(void);

#endif
