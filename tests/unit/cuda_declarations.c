/* Compares the hand-written declarations of CUDA's libraries with NVIDIA's headers. */
#include "backend/cuda/api.h"
#include "backend/cuda/cufft_api.h"
#include "backend/cuda/cusolver_api.h"
#include "support/test.h"

#include <string.h>

/* The header turns a name that has a newer ABI into a macro for that. */
#define CHECK_CALL(result, name, ...)                                               \
    CHECK_THAT(__builtin_types_compatible_p(__typeof__(name), result(__VA_ARGS__)), \
               "%s is declared wrongly", #name);                                    \
    CHECK_THAT(strcmp(#name, EXPANDED(name)) == 0, "%s is now %s", #name, EXPANDED(name));
#define CHECK_CONSTANT(name, value) \
    CHECK_THAT((long long)(name) == (value), "%s is %lld", #name, (long long)(name));
#define EXPANDED(name) #name

#if __has_include(<cuda.h>)
#include <cuda.h>
#endif

#if defined(CUDA_VERSION) && CUDA_VERSION >= 12080
#define HAS_DRIVER

/* For one pair of structs, `ours` and `theirs`. */
#define CHECK_PLACE(our_field, their_field) \
    CHECK(offsetof(ours, our_field) == offsetof(theirs, their_field))
#define CHECK_EXTENTS()                    \
    CHECK_PLACE(extents.grid, gridDimX);   \
    CHECK_PLACE(extents.block, blockDimX); \
    CHECK_PLACE(extents.sharedMemBytes, sharedMemBytes)

static void check_launch_structs(void)
{
    {
        typedef fr_cu_launch_attribute ours;
        typedef CUlaunchAttribute theirs;
        CHECK(sizeof(ours) == sizeof(theirs));
        CHECK_PLACE(value.flag, value.programmaticStreamSerializationAllowed);
    }
    {
        typedef fr_cu_launch_config ours;
        typedef CUlaunchConfig theirs;
        CHECK(sizeof(ours) == sizeof(theirs));
        CHECK_EXTENTS();
        CHECK_PLACE(hStream, hStream);
        CHECK_PLACE(attrs, attrs);
        CHECK_PLACE(numAttrs, numAttrs);
    }
    {
        typedef fr_cu_kernel_node ours;
        typedef CUDA_KERNEL_NODE_PARAMS theirs;
        CHECK(sizeof(ours) == sizeof(theirs));
        CHECK_EXTENTS();
        CHECK_PLACE(func, func);
        CHECK_PLACE(kernelParams, kernelParams);
    }
    {
        typedef fr_cu_graph_edge ours;
        typedef CUgraphEdgeData theirs;
        CHECK(sizeof(ours) == sizeof(theirs));
        CHECK_PLACE(from_port, from_port);
        CHECK_PLACE(type, type);
    }
}
#endif

TEST(driver_declarations_match)
{
#ifdef HAS_DRIVER
#define CHECK_COPY(field) CHECK(offsetof(fr_cu_copy_2d, field) == offsetof(CUDA_MEMCPY2D, field))
    CHECK(sizeof(fr_cu_copy_2d) == sizeof(CUDA_MEMCPY2D));
    CHECK_COPY(srcMemoryType);
    CHECK_COPY(srcDevice);
    CHECK_COPY(srcPitch);
    CHECK_COPY(dstMemoryType);
    CHECK_COPY(dstHost);
    CHECK_COPY(dstPitch);
    CHECK_COPY(WidthInBytes);
    CHECK_COPY(Height);
#define fr_cu_copy_2d CUDA_MEMCPY2D
    check_launch_structs();
#define fr_cu_launch_config CUlaunchConfig
#define fr_cu_kernel_node CUDA_KERNEL_NODE_PARAMS
#define fr_cu_graph_edge CUgraphEdgeData
    FR_CUDA_CALLS(CHECK_CALL)
    FR_CUDA_OPTIONAL_CALLS(CHECK_CALL)
    FR_CUDA_CONSTANTS(CHECK_CONSTANT)
#else
    test_skip("no cuda.h of version 12.8 or later");
#endif
}

#if __has_include(<nvrtc.h>)
#include <nvrtc.h>
#define HAS_NVRTC
#endif

TEST(nvrtc_declarations_match)
{
#ifdef HAS_NVRTC
    FR_NVRTC_CALLS(CHECK_CALL)
    FR_NVRTC_CONSTANTS(CHECK_CONSTANT)
#else
    test_skip("no nvrtc.h");
#endif
}

#if __has_include(<cufft.h>)
#include <cufft.h>
#define HAS_CUFFT
#endif

TEST(cufft_declarations_match)
{
#ifdef HAS_CUFFT
    FR_CUFFT_CALLS(CHECK_CALL)
    FR_CUFFT_CONSTANTS(CHECK_CONSTANT)
#else
    test_skip("no cufft.h");
#endif
}

#if __has_include(<cusolverDn.h>)
#include <cusolverDn.h>
#endif

TEST(cusolver_declarations_match)
{
#if defined(CUSOLVER_VERSION) && CUSOLVER_VERSION >= 11701
    FR_CUSOLVER_CALLS(CHECK_CALL, float, double, cuComplex, cuDoubleComplex)
    FR_CUSOLVER_OPTIONAL_CALLS(CHECK_CALL)
    FR_CUSOLVER_CONSTANTS(CHECK_CONSTANT)
#else
    test_skip("no cusolverDn.h of version 11.7.1 or later");
#endif
}

#if __has_include(<cublasLt.h>)
#include <cublasLt.h>
#define HAS_CUBLASLT
#endif

#define CHECK_FIELD(field)                                                                        \
    CHECK(offsetof(fr_lt_heuristic, field) == offsetof(cublasLtMatmulHeuristicResult_t, field) && \
          sizeof((fr_lt_heuristic){0}.field) ==                                                   \
              sizeof((cublasLtMatmulHeuristicResult_t){0}.field))

TEST(cublaslt_declarations_match)
{
#ifdef HAS_CUBLASLT
    CHECK(sizeof(fr_lt_algorithm) == sizeof(cublasLtMatmulAlgo_t));
    CHECK(sizeof(fr_lt_heuristic) == sizeof(cublasLtMatmulHeuristicResult_t));
    CHECK_FIELD(algo);
    CHECK_FIELD(workspaceSize);
    CHECK_FIELD(state);
    CHECK_FIELD(wavesCount);
    CHECK(FR_CUBLASLT_NUMERICAL_IMPL_FLAGS_GAUSSIAN == CUBLASLT_NUMERICAL_IMPL_FLAGS_GAUSSIAN);
    FR_CUBLASLT_CONSTANTS(CHECK_CONSTANT)

/* NVIDIA's structs have no tags for ours to share. */
#define fr_lt_operation cublasLtMatmulDescOpaque_t
#define fr_lt_layout cublasLtMatrixLayoutOpaque_t
#define fr_lt_preference cublasLtMatmulPreferenceOpaque_t
#define fr_lt_algorithm cublasLtMatmulAlgo_t
#define fr_lt_heuristic cublasLtMatmulHeuristicResult_t
    FR_CUBLASLT_CALLS(CHECK_CALL)
#else
    test_skip("no cublasLt.h");
#endif
}
