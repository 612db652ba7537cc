/* cuBLASLt is column-major, so it sees each row-major matrix transposed: it is asked for c' = b'
 * a', and its first operand is our second. */
#include "backend/cuda/matmul.h"

#include "backend/cuda/driver.h"
#include "base/hash.h"
#include "base/library.h"
#include "base/memory.h"

enum {
    /* Before 12.2 update 2 it refuses many long matrices. */
    OLDEST_VERSION = 120300,
    /* Many of its kernels put the batch on a grid axis that ends here. */
    MAX_BATCH = 65535,
    /* All that its kernels ask for. Every buffer has this much, so the algorithm, and with it the
     * result's bits, does not depend on where a buffer happens to lie. */
    MAX_ALIGNMENT = 16,
    PLAN_COUNT = 128,
};

enum { FIRST, SECOND, RESULT, OPERAND_COUNT };

#define FR_ROW(result, name, ...) {#name, offsetof(fr_cublaslt_calls, name)},
static const fr_symbol symbols[] = {FR_CUBLASLT_CALLS(FR_ROW)};
#undef FR_ROW

/* Complex numbers, of which real types read the first half. */
static const float one32[2] = {1, 0};
static const double one64[2] = {1, 0}, zero[2] = {0, 0};

static const struct {
    unsigned data, compute, scale;
    const void *one;
    int oldest_architecture;
} types[FR_DTYPE_COUNT] = {
    [FR_FLOAT16] = {FR_CUDA_R_16F, FR_CUBLAS_COMPUTE_32F, FR_CUDA_R_32F, one32, 0},
    [FR_BFLOAT16] = {FR_CUDA_R_16BF, FR_CUBLAS_COMPUTE_32F, FR_CUDA_R_32F, one32, 80},
    [FR_FLOAT32] = {FR_CUDA_R_32F, FR_CUBLAS_COMPUTE_32F, FR_CUDA_R_32F, one32, 0},
    [FR_FLOAT64] = {FR_CUDA_R_64F, FR_CUBLAS_COMPUTE_64F, FR_CUDA_R_64F, one64, 0},
    [FR_COMPLEX64] = {FR_CUDA_C_32F, FR_CUBLAS_COMPUTE_32F, FR_CUDA_C_32F, one32, 0},
    [FR_COMPLEX128] = {FR_CUDA_C_64F, FR_CUBLAS_COMPUTE_64F, FR_CUDA_C_64F, one64, 0},
};

/* A batch of column-major matrices, as stored. */
typedef struct {
    int64_t rows, columns, leading, batch_stride;
    int32_t transpose;
    uint32_t alignment; /* In bytes, of every matrix in the batch. */
} operand;

/* Everything that decides an algorithm. It has no padding, and is compared as bytes. */
typedef struct {
    int16_t dtype, has_bias;
    int32_t batch;
    operand operands[OPERAND_COUNT];
} problem;

typedef struct {
    problem problem; /* Zero while the plan is unused. */
    fr_lt_operation *operation;
    fr_lt_layout *layouts[OPERAND_COUNT];
    fr_lt_algorithm algorithm;
} plan;

struct fr_multiplier {
    const fr_cublaslt *blas;
    fr_cu_pointer workspace;
    uint64_t workspace_bytes;
    plan plans[PLAN_COUNT]; /* By hash; a newcomer replaces what it meets. */
};

static fr_error *check(const fr_cublaslt *blas, const char *call, unsigned result)
{
    if (!result) return NULL;
    fr_status status = result == FR_CUBLAS_STATUS_ALLOC_FAILED    ? FR_ERROR_NO_MEMORY
                       : result == FR_CUBLAS_STATUS_NOT_SUPPORTED ? FR_ERROR_UNSUPPORTED
                                                                  : FR_ERROR_DEVICE;
    return fr__error(status, "%s: %s", call, blas->calls.cublasLtGetStatusString(result));
}

#define LT(blas, name, ...) check(blas, #name, (blas)->calls.name(__VA_ARGS__))

static fr_error *accept_library(void *library, fr_cuda_target target, void *result)
{
    fr_cublaslt *blas = result;
    FR_TRY(fr__library_bind(library, symbols, FR_COUNT(symbols), &blas->calls));
    blas->version = blas->calls.cublasLtGetVersion();
    blas->architecture = target.architecture;
    if (blas->version >= OLDEST_VERSION) return NULL;
    return fr__error(FR_ERROR_UNAVAILABLE, "version %zu.%zu is older than %d.%d",
                     blas->version / 10000, blas->version / 100 % 100, OLDEST_VERSION / 10000,
                     OLDEST_VERSION / 100 % 100);
}

fr_error *fr__cublaslt_load(fr_cuda_target target, fr_cublaslt *blas)
{
    static const fr_toolkit_library wanted = {"libcublasLt.so", "nvidia-cublas", accept_library, 0};
    return fr__toolkit_load(&wanted, target, blas);
}

bool fr__cublaslt_takes(int architecture, fr_dtype dtype)
{
    return types[dtype].one && architecture >= types[dtype].oldest_architecture;
}

fr_error *fr__cublaslt_start(fr_cublaslt *blas)
{
    return LT(blas, cublasLtCreate, &blas->handle);
}

fr_error *fr__multiplier_open(const fr_cublaslt *blas, fr_multiplier **opened)
{
    fr_multiplier *multiplier = fr__alloc_zeroed(1, sizeof *multiplier);
    if (!multiplier) return fr__no_memory();
    multiplier->blas = blas;
    /* The sizes that NVIDIA recommends. The driver aligns to the 256 bytes needed. */
    multiplier->workspace_bytes = blas->architecture >= 90 ? 32 << 20 : 4 << 20;
    fr_error *error = FR_CUDA(cuMemAlloc_v2, &multiplier->workspace, multiplier->workspace_bytes);
    if (error)
        fr__free(multiplier);
    else
        *opened = multiplier;
    return fr__error_within(error, "cuBLASLt's workspace");
}

static fr_error *make_layout(const fr_cublaslt *blas, const problem *p, const operand *x,
                             fr_lt_layout **layout)
{
    FR_TRY(LT(blas, cublasLtMatrixLayoutCreate, layout, types[p->dtype].data, (uint64_t)x->rows,
              (uint64_t)x->columns, x->leading));
    FR_TRY(LT(blas, cublasLtMatrixLayoutSetAttribute, *layout,
              FR_CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &p->batch, sizeof p->batch));
    return LT(blas, cublasLtMatrixLayoutSetAttribute, *layout,
              FR_CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, &x->batch_stride,
              sizeof x->batch_stride);
}

static fr_error *set_bias(const fr_cublaslt *blas, fr_lt_operation *operation, fr_cu_pointer bias)
{
    return LT(blas, cublasLtMatmulDescSetAttribute, operation, FR_CUBLASLT_MATMUL_DESC_BIAS_POINTER,
              &bias, sizeof bias);
}

static fr_error *make_operation(const fr_cublaslt *blas, const problem *p,
                                fr_lt_operation **operation)
{
    FR_TRY(LT(blas, cublasLtMatmulDescCreate, operation, types[p->dtype].compute,
              types[p->dtype].scale));
    if (p->has_bias) {
        const uint32_t epilogue = FR_CUBLASLT_EPILOGUE_BIAS;
        FR_TRY(LT(blas, cublasLtMatmulDescSetAttribute, *operation,
                  FR_CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue, sizeof epilogue));
        /* The search for an algorithm looks only at this address's alignment. */
        FR_TRY(set_bias(blas, *operation, MAX_ALIGNMENT));
    }
    FR_TRY(LT(blas, cublasLtMatmulDescSetAttribute, *operation, FR_CUBLASLT_MATMUL_DESC_TRANSA,
              &p->operands[FIRST].transpose, sizeof(int32_t)));
    return LT(blas, cublasLtMatmulDescSetAttribute, *operation, FR_CUBLASLT_MATMUL_DESC_TRANSB,
              &p->operands[SECOND].transpose, sizeof(int32_t));
}

static fr_error *set_preferences(const fr_multiplier *multiplier, const problem *p,
                                 fr_lt_preference *preference)
{
    /* The other schemes round the parts of a split sum to the result's type, and might add a bias
     * to one part. */
    const uint32_t reductions = fr__is_half((fr_dtype)p->dtype) || p->has_bias
                                    ? FR_CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE
                                    : FR_CUBLASLT_REDUCTION_SCHEME_MASK;
    /* Each of these trades accuracy for speed. */
    const uint64_t methods =
        ~(FR_CUBLASLT_NUMERICAL_IMPL_FLAGS_GAUSSIAN | FR_CUBLASLT_NUMERICAL_IMPL_FLAGS_INPUT_TF32 |
          FR_CUBLASLT_NUMERICAL_IMPL_FLAGS_ACCUMULATOR_16F);
    const operand *x = p->operands;
    const struct {
        unsigned attribute;
        const void *value;
        size_t size;
    } settings[] = {
        {FR_CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &multiplier->workspace_bytes,
         sizeof(uint64_t)},
        {FR_CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, &reductions, sizeof(uint32_t)},
        {FR_CUBLASLT_MATMUL_PREF_IMPL_MASK, &methods, sizeof(uint64_t)},
        {FR_CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, &x[FIRST].alignment, sizeof(uint32_t)},
        {FR_CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, &x[SECOND].alignment, sizeof(uint32_t)},
        {FR_CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, &x[RESULT].alignment, sizeof(uint32_t)},
        {FR_CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, &x[RESULT].alignment, sizeof(uint32_t)},
    };
    const fr_cublaslt *blas = multiplier->blas;
    for (size_t i = 0; i < FR_COUNT(settings); i++)
        FR_TRY(LT(blas, cublasLtMatmulPreferenceSetAttribute, preference, settings[i].attribute,
                  settings[i].value, settings[i].size));
    return NULL;
}

static fr_error *choose_algorithm(const fr_multiplier *multiplier, const problem *p, plan *made)
{
    const fr_cublaslt *blas = multiplier->blas;
    fr_lt_preference *preference;
    fr_lt_heuristic best = {0};
    int found = 0;
    FR_TRY(LT(blas, cublasLtMatmulPreferenceCreate, &preference));
    fr_error *error = set_preferences(multiplier, p, preference);
    if (!error)
        error = LT(blas, cublasLtMatmulAlgoGetHeuristic, blas->handle, made->operation,
                   made->layouts[FIRST], made->layouts[SECOND], made->layouts[RESULT],
                   made->layouts[RESULT], preference, 1, &best, &found);
    blas->calls.cublasLtMatmulPreferenceDestroy(preference);
    if (error) return error;
    made->algorithm = best.algo;
    return check(blas, "cublasLtMatmulAlgoGetHeuristic",
                 found ? best.state : FR_CUBLAS_STATUS_NOT_SUPPORTED);
}

/* Queued products do not need their descriptors. */
static void clear_plan(const fr_cublaslt *blas, plan *old)
{
    if (old->operation) blas->calls.cublasLtMatmulDescDestroy(old->operation);
    for (int i = 0; i < OPERAND_COUNT; i++)
        if (old->layouts[i]) blas->calls.cublasLtMatrixLayoutDestroy(old->layouts[i]);
    *old = (plan){0};
}

/* A failure leaves the plan unused, and what was made for the next call to clear. */
static fr_error *replace_plan(const fr_multiplier *multiplier, const problem *p, plan *made)
{
    const fr_cublaslt *blas = multiplier->blas;
    clear_plan(blas, made);
    FR_TRY(make_operation(blas, p, &made->operation));
    for (int i = 0; i < OPERAND_COUNT; i++)
        FR_TRY(make_layout(blas, p, &p->operands[i], &made->layouts[i]));
    FR_TRY(choose_algorithm(multiplier, p, made));
    made->problem = *p;
    return NULL;
}

/* Multiplies `count` matrices of the batch, from number `first` on. */
static fr_error *multiply_some(fr_multiplier *multiplier, fr_cu_stream stream,
                               const fr_matrix_product *product, int64_t first, int32_t count)
{
    const struct {
        const fr_matrices *matrices;
        int64_t rows, columns;
    } ours[OPERAND_COUNT] = {
        [FIRST] = {&product->b, product->k, product->n},
        [SECOND] = {&product->a, product->m, product->k},
        [RESULT] = {&product->c, product->m, product->n},
    };
    const int64_t size = fr__dtypes[product->dtype].size;
    problem p = {(int16_t)product->dtype, product->bias.memory != 0, .batch = count};
    void *data[OPERAND_COUNT];
    for (int i = 0; i < OPERAND_COUNT; i++) {
        const fr_matrices *x = ours[i].matrices;
        const int64_t rows = ours[i].rows, columns = ours[i].columns;
        operand *seen = &p.operands[i];
        if (i == RESULT)
            *seen = (operand){.rows = columns, .columns = rows, .leading = columns};
        else if (x->column_stride == 1 && x->row_stride >= columns)
            *seen = (operand){.rows = columns, .columns = rows, .leading = x->row_stride};
        else
            *seen = (operand){.rows = rows,
                              .columns = columns,
                              .leading = x->column_stride,
                              .transpose = FR_CUBLAS_OP_T};
        const int64_t offset = (x->offset + first * x->batch_stride) * size;
        data[i] = fr__pointer(x->memory + (uint64_t)offset);
        seen->batch_stride = count > 1 ? x->batch_stride : 0;
        seen->alignment = (uint32_t)fr__pow2_factor(
            (int64_t)(uintptr_t)data[i] | seen->batch_stride * size, MAX_ALIGNMENT);
    }

    plan *chosen = &multiplier->plans[fr__hash_bytes(0, &p, sizeof p) % PLAN_COUNT];
    if (memcmp(&chosen->problem, &p, sizeof p) != 0) FR_TRY(replace_plan(multiplier, &p, chosen));
    if (p.has_bias)
        FR_TRY(set_bias(multiplier->blas, chosen->operation,
                        product->bias.memory + (uint64_t)(product->bias.offset * size)));
    fr_lt_layout **layouts = chosen->layouts;
    return LT(multiplier->blas, cublasLtMatmul, multiplier->blas->handle, chosen->operation,
              types[product->dtype].one, data[FIRST], layouts[FIRST], data[SECOND], layouts[SECOND],
              zero, data[RESULT], layouts[RESULT], data[RESULT], layouts[RESULT],
              &chosen->algorithm, fr__pointer(multiplier->workspace), multiplier->workspace_bytes,
              stream);
}

fr_error *fr__multiplier_run(fr_multiplier *multiplier, fr_cu_stream stream,
                             const fr_matrix_product *product)
{
    for (int64_t first = 0; first < product->batch; first += MAX_BATCH) {
        int32_t count = (int32_t)fr__lesser(product->batch - first, MAX_BATCH);
        fr_error *error = multiply_some(multiplier, stream, product, first, count);
        if (error)
            return fr__error_within(error, "%lld %s products of %lld x %lld by %lld x %lld",
                                    (long long)product->batch, fr__dtypes[product->dtype].name,
                                    (long long)product->m, (long long)product->k,
                                    (long long)product->k, (long long)product->n);
    }
    return NULL;
}
