/* What Ferrule uses of the CUDA driver, NVRTC and cuBLASLt, declared by hand so that it builds with
 * no SDK. A test compares every row and struct with NVIDIA's headers. Their enums are `unsigned`
 * here, and their constants gain the prefix FR_. */
#ifndef FR_BACKEND_CUDA_API_H
#define FR_BACKEND_CUDA_API_H

#include <stddef.h>
#include <stdint.h>

typedef unsigned long long fr_cu_pointer;
typedef struct CUctx_st *fr_cu_context;
typedef struct CUstream_st *fr_cu_stream;
typedef struct CUevent_st *fr_cu_event;
typedef struct CUmod_st *fr_cu_module;
typedef struct CUfunc_st *fr_cu_function;
typedef struct CUgraph_st *fr_cu_graph;
typedef struct CUgraphNode_st *fr_cu_graph_node;
typedef struct CUgraphExec_st *fr_cu_graph_exec;
typedef struct _nvrtcProgram *fr_nvrtc_program;
typedef struct cublasLtContext *fr_lt_handle;
typedef struct fr_lt_operation fr_lt_operation;
typedef struct fr_lt_layout fr_lt_layout;
typedef struct fr_lt_preference fr_lt_preference;

typedef struct {
    size_t srcXInBytes, srcY;
    unsigned srcMemoryType;
    const void *srcHost;
    fr_cu_pointer srcDevice;
    void *srcArray;
    size_t srcPitch, dstXInBytes, dstY;
    unsigned dstMemoryType;
    void *dstHost;
    fr_cu_pointer dstDevice;
    void *dstArray;
    size_t dstPitch, WidthInBytes, Height;
} fr_cu_copy_2d;

/* Fields that two of NVIDIA's structs have in common. */
typedef struct {
    unsigned grid[3], block[3], sharedMemBytes;
} fr_cu_extents;

typedef struct {
    unsigned id;
    union {
        int flag;
        uint64_t all[8];
    } value;
} fr_cu_launch_attribute;

typedef struct {
    fr_cu_extents extents;
    fr_cu_stream hStream;
    fr_cu_launch_attribute *attrs;
    unsigned numAttrs;
} fr_cu_launch_config;

typedef struct {
    fr_cu_function func;
    fr_cu_extents extents;
    void **kernelParams, **extra;
    void *kern;
    fr_cu_context ctx;
} fr_cu_kernel_node;

typedef struct {
    unsigned char from_port, to_port, type, reserved[5];
} fr_cu_graph_edge;

typedef struct {
    uint64_t data[8];
} fr_lt_algorithm;

typedef struct {
    fr_lt_algorithm algo;
    size_t workspaceSize;
    unsigned state;
    float wavesCount;
    int reserved[4];
} fr_lt_heuristic;

/* Rows are: result, name, parameters. The names are the exported ones, since a name without its
 * version suffix is the oldest ABI. */
#define FR_CUDA_CALLS(X)                                                                          \
    X(unsigned, cuInit, unsigned)                                                                 \
    X(unsigned, cuDriverGetVersion, int *)                                                        \
    X(unsigned, cuGetErrorName, unsigned, const char **)                                          \
    X(unsigned, cuGetErrorString, unsigned, const char **)                                        \
    X(unsigned, cuDeviceGetCount, int *)                                                          \
    X(unsigned, cuDeviceGet, int *, int)                                                          \
    X(unsigned, cuDeviceGetName, char *, int, int)                                                \
    X(unsigned, cuDeviceGetAttribute, int *, unsigned, int)                                       \
    X(unsigned, cuDeviceTotalMem_v2, size_t *, int)                                               \
    X(unsigned, cuDevicePrimaryCtxRetain, fr_cu_context *, int)                                   \
    X(unsigned, cuCtxGetId, fr_cu_context, unsigned long long *)                                  \
    X(unsigned, cuCtxGetCurrent, fr_cu_context *)                                                 \
    X(unsigned, cuCtxPushCurrent_v2, fr_cu_context)                                               \
    X(unsigned, cuCtxPopCurrent_v2, fr_cu_context *)                                              \
    X(unsigned, cuCtxSynchronize, void)                                                           \
    X(unsigned, cuThreadExchangeStreamCaptureMode, unsigned *)                                    \
    X(unsigned, cuStreamCreate, fr_cu_stream *, unsigned)                                         \
    X(unsigned, cuStreamGetCtx, fr_cu_stream, fr_cu_context *)                                    \
    X(unsigned, cuStreamIsCapturing, fr_cu_stream, unsigned *)                                    \
    X(unsigned, cuStreamQuery, fr_cu_stream)                                                      \
    X(unsigned, cuStreamSynchronize, fr_cu_stream)                                                \
    X(unsigned, cuStreamWaitEvent, fr_cu_stream, fr_cu_event, unsigned)                           \
    X(unsigned, cuEventCreate, fr_cu_event *, unsigned)                                           \
    X(unsigned, cuEventRecord, fr_cu_event, fr_cu_stream)                                         \
    X(unsigned, cuEventQuery, fr_cu_event)                                                        \
    X(unsigned, cuEventSynchronize, fr_cu_event)                                                  \
    X(unsigned, cuEventDestroy_v2, fr_cu_event)                                                   \
    X(unsigned, cuPointerGetAttributes, unsigned, unsigned *, void **, fr_cu_pointer)             \
    X(unsigned, cuMemGetInfo_v2, size_t *, size_t *)                                              \
    X(unsigned, cuMemAlloc_v2, fr_cu_pointer *, size_t)                                           \
    X(unsigned, cuMemFree_v2, fr_cu_pointer)                                                      \
    X(unsigned, cuMemHostAlloc, void **, size_t, unsigned)                                        \
    X(unsigned, cuMemFreeHost, void *)                                                            \
    X(unsigned, cuMemcpyHtoDAsync_v2, fr_cu_pointer, const void *, size_t, fr_cu_stream)          \
    X(unsigned, cuMemcpyDtoHAsync_v2, void *, fr_cu_pointer, size_t, fr_cu_stream)                \
    X(unsigned, cuMemcpyDtoDAsync_v2, fr_cu_pointer, fr_cu_pointer, size_t, fr_cu_stream)         \
    X(unsigned, cuMemsetD32Async, fr_cu_pointer, unsigned, size_t, fr_cu_stream)                  \
    X(unsigned, cuMemcpy2DAsync_v2, const fr_cu_copy_2d *, fr_cu_stream)                          \
    X(unsigned, cuModuleLoadData, fr_cu_module *, const void *)                                   \
    X(unsigned, cuModuleGetFunction, fr_cu_function *, fr_cu_module, const char *)                \
    X(unsigned, cuModuleUnload, fr_cu_module)                                                     \
    X(unsigned, cuFuncGetAttribute, int *, unsigned, fr_cu_function)                              \
    X(unsigned, cuLaunchKernelEx, const fr_cu_launch_config *, fr_cu_function, void **, void **)  \
    X(unsigned, cuGraphCreate, fr_cu_graph *, unsigned)                                           \
    X(unsigned, cuGraphDestroy, fr_cu_graph)                                                      \
    X(unsigned, cuGraphAddKernelNode_v2, fr_cu_graph_node *, fr_cu_graph,                         \
      const fr_cu_graph_node *, size_t, const fr_cu_kernel_node *)                                \
    X(unsigned, cuGraphInstantiateWithFlags, fr_cu_graph_exec *, fr_cu_graph, unsigned long long) \
    X(unsigned, cuGraphExecKernelNodeSetParams_v2, fr_cu_graph_exec, fr_cu_graph_node,            \
      const fr_cu_kernel_node *)                                                                  \
    X(unsigned, cuGraphExecDestroy, fr_cu_graph_exec)                                             \
    X(unsigned, cuGraphLaunch, fr_cu_graph_exec, fr_cu_stream)

/* NULL in a driver that is too old for them. */
#define FR_CUDA_OPTIONAL_CALLS(X)                                                 \
    X(unsigned, cuEventElapsedTime_v2, float *, fr_cu_event, fr_cu_event)         \
    X(unsigned, cuFuncGetParamInfo, fr_cu_function, size_t, size_t *, size_t *)   \
    X(unsigned, cuGraphAddDependencies_v2, fr_cu_graph, const fr_cu_graph_node *, \
      const fr_cu_graph_node *, const fr_cu_graph_edge *, size_t)

#define FR_NVRTC_CALLS(X)                                                                \
    X(const char *, nvrtcGetErrorString, unsigned)                                       \
    X(unsigned, nvrtcVersion, int *, int *)                                              \
    X(unsigned, nvrtcGetNumSupportedArchs, int *)                                        \
    X(unsigned, nvrtcGetSupportedArchs, int *)                                           \
    X(unsigned, nvrtcCreateProgram, fr_nvrtc_program *, const char *, const char *, int, \
      const char *const *, const char *const *)                                          \
    X(unsigned, nvrtcDestroyProgram, fr_nvrtc_program *)                                 \
    X(unsigned, nvrtcAddNameExpression, fr_nvrtc_program, const char *)                  \
    X(unsigned, nvrtcGetLoweredName, fr_nvrtc_program, const char *, const char **)      \
    X(unsigned, nvrtcCompileProgram, fr_nvrtc_program, int, const char *const *)         \
    X(unsigned, nvrtcGetProgramLogSize, fr_nvrtc_program, size_t *)                      \
    X(unsigned, nvrtcGetProgramLog, fr_nvrtc_program, char *)                            \
    X(unsigned, nvrtcGetCUBINSize, fr_nvrtc_program, size_t *)                           \
    X(unsigned, nvrtcGetCUBIN, fr_nvrtc_program, char *)

#define FR_CUBLASLT_CALLS(X)                                                                       \
    X(size_t, cublasLtGetVersion, void)                                                            \
    X(const char *, cublasLtGetStatusString, unsigned)                                             \
    X(unsigned, cublasLtCreate, fr_lt_handle *)                                                    \
    X(unsigned, cublasLtMatmulDescCreate, fr_lt_operation **, unsigned, unsigned)                  \
    X(unsigned, cublasLtMatmulDescDestroy, fr_lt_operation *)                                      \
    X(unsigned, cublasLtMatmulDescSetAttribute, fr_lt_operation *, unsigned, const void *, size_t) \
    X(unsigned, cublasLtMatrixLayoutCreate, fr_lt_layout **, unsigned, uint64_t, uint64_t,         \
      int64_t)                                                                                     \
    X(unsigned, cublasLtMatrixLayoutDestroy, fr_lt_layout *)                                       \
    X(unsigned, cublasLtMatrixLayoutSetAttribute, fr_lt_layout *, unsigned, const void *, size_t)  \
    X(unsigned, cublasLtMatmulPreferenceCreate, fr_lt_preference **)                               \
    X(unsigned, cublasLtMatmulPreferenceDestroy, fr_lt_preference *)                               \
    X(unsigned, cublasLtMatmulPreferenceSetAttribute, fr_lt_preference *, unsigned, const void *,  \
      size_t)                                                                                      \
    X(unsigned, cublasLtMatmulAlgoGetHeuristic, fr_lt_handle, fr_lt_operation *, fr_lt_layout *,   \
      fr_lt_layout *, fr_lt_layout *, fr_lt_layout *, fr_lt_preference *, int, fr_lt_heuristic *,  \
      int *)                                                                                       \
    X(unsigned, cublasLtMatmul, fr_lt_handle, fr_lt_operation *, const void *, const void *,       \
      fr_lt_layout *, const void *, fr_lt_layout *, const void *, const void *, fr_lt_layout *,    \
      void *, fr_lt_layout *, const fr_lt_algorithm *, void *, size_t, fr_cu_stream)

/* After one of these the context is of no further use. */
#define FR_CUDA_STICKY_ERRORS(X)             \
    X(CUDA_ERROR_DEINITIALIZED, 4)           \
    X(CUDA_ERROR_ECC_UNCORRECTABLE, 214)     \
    X(CUDA_ERROR_NVLINK_UNCORRECTABLE, 220)  \
    X(CUDA_ERROR_CONTAINED, 226)             \
    X(CUDA_ERROR_ILLEGAL_ADDRESS, 700)       \
    X(CUDA_ERROR_LAUNCH_TIMEOUT, 702)        \
    X(CUDA_ERROR_CONTEXT_IS_DESTROYED, 709)  \
    X(CUDA_ERROR_ASSERT, 710)                \
    X(CUDA_ERROR_HARDWARE_STACK_ERROR, 714)  \
    X(CUDA_ERROR_ILLEGAL_INSTRUCTION, 715)   \
    X(CUDA_ERROR_MISALIGNED_ADDRESS, 716)    \
    X(CUDA_ERROR_INVALID_ADDRESS_SPACE, 717) \
    X(CUDA_ERROR_INVALID_PC, 718)            \
    X(CUDA_ERROR_LAUNCH_FAILED, 719)         \
    X(CUDA_ERROR_TENSOR_MEMORY_LEAK, 721)    \
    X(CUDA_ERROR_MPS_CLIENT_TERMINATED, 810) \
    X(CUDA_ERROR_EXTERNAL_DEVICE, 911)

#define FR_CUDA_CONSTANTS(X)                                    \
    FR_CUDA_STICKY_ERRORS(X)                                    \
    X(CUDA_ERROR_INVALID_VALUE, 1)                              \
    X(CUDA_ERROR_OUT_OF_MEMORY, 2)                              \
    X(CUDA_ERROR_NOT_INITIALIZED, 3)                            \
    X(CUDA_ERROR_STUB_LIBRARY, 34)                              \
    X(CUDA_ERROR_DEVICE_UNAVAILABLE, 46)                        \
    X(CUDA_ERROR_NO_DEVICE, 100)                                \
    X(CUDA_ERROR_INVALID_IMAGE, 200)                            \
    X(CUDA_ERROR_NO_BINARY_FOR_GPU, 209)                        \
    X(CUDA_ERROR_NOT_READY, 600)                                \
    X(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, 906)                  \
    X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 8)       \
    X(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)             \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)         \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)         \
    X(CU_EVENT_BLOCKING_SYNC, 1)                                \
    X(CU_EVENT_DISABLE_TIMING, 2)                               \
    X(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0)               \
    X(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, 1)                   \
    X(CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC, 1)                 \
    X(CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC, 1)                \
    X(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, 6) \
    X(CU_MEMHOSTALLOC_PORTABLE, 1)                              \
    X(CU_MEMHOSTALLOC_DEVICEMAP, 2)                             \
    X(CU_MEMORYTYPE_HOST, 1)                                    \
    X(CU_MEMORYTYPE_DEVICE, 2)                                  \
    X(CU_MEMORYTYPE_UNIFIED, 4)                                 \
    X(CU_POINTER_ATTRIBUTE_CONTEXT, 1)                          \
    X(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 2)                      \
    X(CU_POINTER_ATTRIBUTE_DEVICE_POINTER, 3)                   \
    X(CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, 9)                   \
    X(CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, 11)                \
    X(CU_POINTER_ATTRIBUTE_RANGE_SIZE, 12)                      \
    X(CU_STREAM_NON_BLOCKING, 1)                                \
    X(CU_STREAM_CAPTURE_MODE_RELAXED, 2)                        \
    X(CU_STREAM_CAPTURE_STATUS_NONE, 0)

#define FR_NVRTC_CONSTANTS(X) X(NVRTC_ERROR_OUT_OF_MEMORY, 1)

#define FR_CUBLASLT_CONSTANTS(X)                             \
    X(CUDA_R_32F, 0)                                         \
    X(CUDA_R_64F, 1)                                         \
    X(CUDA_R_16F, 2)                                         \
    X(CUDA_C_32F, 4)                                         \
    X(CUDA_C_64F, 5)                                         \
    X(CUDA_R_16BF, 14)                                       \
    X(CUBLAS_STATUS_ALLOC_FAILED, 3)                         \
    X(CUBLAS_STATUS_NOT_SUPPORTED, 15)                       \
    X(CUBLAS_OP_N, 0)                                        \
    X(CUBLAS_OP_T, 1)                                        \
    X(CUBLAS_COMPUTE_32F, 68)                                \
    X(CUBLAS_COMPUTE_64F, 70)                                \
    X(CUBLASLT_MATMUL_DESC_TRANSA, 3)                        \
    X(CUBLASLT_MATMUL_DESC_TRANSB, 4)                        \
    X(CUBLASLT_MATMUL_DESC_EPILOGUE, 7)                      \
    X(CUBLASLT_MATMUL_DESC_BIAS_POINTER, 8)                  \
    X(CUBLASLT_EPILOGUE_BIAS, 4)                             \
    X(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 5)                 \
    X(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, 6)        \
    X(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, 1)           \
    X(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, 3)         \
    X(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, 5)         \
    X(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, 6)         \
    X(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, 7)         \
    X(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, 8)         \
    X(CUBLASLT_MATMUL_PREF_IMPL_MASK, 12)                    \
    X(CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE, 2)             \
    X(CUBLASLT_REDUCTION_SCHEME_MASK, 7)                     \
    X(CUBLASLT_NUMERICAL_IMPL_FLAGS_ACCUMULATOR_16F, 1 << 8) \
    X(CUBLASLT_NUMERICAL_IMPL_FLAGS_INPUT_TF32, 1 << 18)

/* The handles of two streams that the driver does not create. */
enum { FR_CU_STREAM_LEGACY = 1, FR_CU_STREAM_PER_THREAD = 2 };

/* Too wide for an enum. */
#define FR_CUBLASLT_NUMERICAL_IMPL_FLAGS_GAUSSIAN ((uint64_t)1 << 32)

/* clang-format off */
#define FR_ROW(name, value) FR_##name = (value),
enum { FR_CUDA_CONSTANTS(FR_ROW) FR_NVRTC_CONSTANTS(FR_ROW) FR_CUBLASLT_CONSTANTS(FR_ROW) };
#undef FR_ROW

#define FR_ROW(result, name, ...) result (*name)(__VA_ARGS__);
typedef struct { FR_CUDA_CALLS(FR_ROW) FR_CUDA_OPTIONAL_CALLS(FR_ROW) } fr_cuda_calls;
typedef struct { FR_NVRTC_CALLS(FR_ROW) } fr_nvrtc_calls;
typedef struct { FR_CUBLASLT_CALLS(FR_ROW) } fr_cublaslt_calls;
#undef FR_ROW
/* clang-format on */

#endif
