/* Matrix products, through cuBLASLt. */
#ifndef FR_BACKEND_CUDA_MATMUL_H
#define FR_BACKEND_CUDA_MATMUL_H

#include "backend/backend.h"
#include "backend/cuda/api.h"
#include "backend/cuda/toolkit.h"

/* The library, and its handle for one device. Threads may share it. */
typedef struct {
    fr_cublaslt_calls calls;
    size_t version; /* 10000 * major + 100 * minor + patch */
    int architecture;
    fr_lt_handle handle;
} fr_cublaslt;

/* One stream's workspace and chosen algorithms. */
typedef struct fr_multiplier fr_multiplier;

/* Finds the library. Needs no device. */
fr_error *fr__cublaslt_load(fr_cuda_target target, fr_cublaslt *blas);

bool fr__cublaslt_takes(int architecture, fr_dtype dtype);

/* The rest need the device's context to be current. */
fr_error *fr__cublaslt_start(fr_cublaslt *blas);
fr_error *fr__multiplier_open(const fr_cublaslt *blas, fr_multiplier **opened);
fr_error *fr__multiplier_run(fr_multiplier *multiplier, fr_cu_stream stream,
                             const fr_matrix_product *product);

#endif
