/* It follows cuBLASLt's column-major definition, and so computes true products, except of half
 * types and large matrices, which it only checks. */
#include "mock.h"

#include <complex.h>
#include <stdlib.h>
#include <string.h>

enum { STATUS_EXECUTION_FAILED = 13, MAX_COMPUTED_TERMS = 1 << 22, HANDLE_BYTES = 1 << 20 };
enum { A, B, C, D };

struct cublasLtContext {
    bool created;
};

struct fr_lt_operation {
    unsigned compute, scale;
    int32_t transposes[2];
    uint32_t epilogue;
    const void *bias;
};

struct fr_lt_layout {
    unsigned type;
    int64_t rows, columns, leading, batch_stride;
    int32_t batch;
};

struct fr_lt_preference {
    uint64_t workspace_bytes, methods;
    uint32_t reductions, alignments[4];
};

/* An algorithm demands all that it was promised. */
_Static_assert(sizeof(fr_lt_preference) <= sizeof(fr_lt_algorithm), "it is kept in one");

static void *new_descriptor(const void *contents, size_t size)
{
    void *made = malloc(size);
    MOCK_REQUIRE(made);
    mock.descriptors++;
    return memcpy(made, contents, size);
}

static unsigned destroy(void *descriptor)
{
    MOCK_REQUIRE(descriptor);
    mock.descriptors--;
    free(descriptor);
    return 0;
}

static unsigned set(void *field, size_t field_size, const void *value, size_t size)
{
    MOCK_REQUIRE(size == field_size);
    memcpy(field, value, size);
    return 0;
}

#define SET(field) set(&(field), sizeof(field), value, size)

size_t cublasLtGetVersion(void)
{
    return mock.cublaslt_version;
}

const char *cublasLtGetStatusString(unsigned status)
{
    (void)status;
    return "a mock failure";
}

unsigned cublasLtCreate(fr_lt_handle *handle)
{
    static struct cublasLtContext context = {true};
    MOCK_REQUIRE(mock_primary_is_current() && mock_capture_mode_is_relaxed());
    MOCK_INJECT();
    if (!mock_take_memory(HANDLE_BYTES)) return FR_CUBLAS_STATUS_ALLOC_FAILED;
    *handle = &context;
    return 0;
}

unsigned cublasLtMatmulDescCreate(fr_lt_operation **operation, unsigned compute, unsigned scale)
{
    MOCK_INJECT();
    *operation =
        new_descriptor(&(fr_lt_operation){.compute = compute, .scale = scale}, sizeof **operation);
    return 0;
}

unsigned cublasLtMatmulDescDestroy(fr_lt_operation *operation)
{
    return destroy(operation);
}

unsigned cublasLtMatmulDescSetAttribute(fr_lt_operation *operation, unsigned attribute,
                                        const void *value, size_t size)
{
    MOCK_INJECT();
    if (attribute == FR_CUBLASLT_MATMUL_DESC_TRANSA) return SET(operation->transposes[A]);
    if (attribute == FR_CUBLASLT_MATMUL_DESC_EPILOGUE) return SET(operation->epilogue);
    if (attribute == FR_CUBLASLT_MATMUL_DESC_BIAS_POINTER) return SET(operation->bias);
    MOCK_REQUIRE(attribute == FR_CUBLASLT_MATMUL_DESC_TRANSB);
    return SET(operation->transposes[B]);
}

unsigned cublasLtMatrixLayoutCreate(fr_lt_layout **layout, unsigned type, uint64_t rows,
                                    uint64_t columns, int64_t leading)
{
    MOCK_INJECT();
    MOCK_REQUIRE(rows > 0 && columns > 0 && leading >= (int64_t)rows);
    fr_lt_layout made = {type, (int64_t)rows, (int64_t)columns, leading, 0, 1};
    *layout = new_descriptor(&made, sizeof made);
    return 0;
}

unsigned cublasLtMatrixLayoutDestroy(fr_lt_layout *layout)
{
    return destroy(layout);
}

unsigned cublasLtMatrixLayoutSetAttribute(fr_lt_layout *layout, unsigned attribute,
                                          const void *value, size_t size)
{
    MOCK_INJECT();
    if (attribute == FR_CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT) return SET(layout->batch);
    MOCK_REQUIRE(attribute == FR_CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET);
    return SET(layout->batch_stride);
}

unsigned cublasLtMatmulPreferenceCreate(fr_lt_preference **preference)
{
    MOCK_INJECT();
    fr_lt_preference made = {
        0, UINT64_MAX, FR_CUBLASLT_REDUCTION_SCHEME_MASK, {256, 256, 256, 256}};
    *preference = new_descriptor(&made, sizeof made);
    return 0;
}

unsigned cublasLtMatmulPreferenceDestroy(fr_lt_preference *preference)
{
    return destroy(preference);
}

unsigned cublasLtMatmulPreferenceSetAttribute(fr_lt_preference *preference, unsigned attribute,
                                              const void *value, size_t size)
{
    MOCK_INJECT();
    switch (attribute) {
    case FR_CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES: return SET(preference->workspace_bytes);
    case FR_CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK: return SET(preference->reductions);
    case FR_CUBLASLT_MATMUL_PREF_IMPL_MASK: return SET(preference->methods);
    default:
        attribute -= FR_CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES;
        MOCK_REQUIRE(attribute <= D);
        return SET(preference->alignments[attribute]);
    }
}

static bool is_half(unsigned type)
{
    return type == FR_CUDA_R_16F || type == FR_CUDA_R_16BF;
}

static size_t size_of(unsigned type)
{
    return is_half(type) ? 2 : type == FR_CUDA_R_32F ? 4 : type == FR_CUDA_C_64F ? 16 : 8;
}

/* Extents as multiplied: after any transposition. */
static int64_t rows_of(const fr_lt_layout *x, int32_t transposed)
{
    return transposed ? x->columns : x->rows;
}

static int64_t columns_of(const fr_lt_layout *x, int32_t transposed)
{
    return rows_of(x, !transposed);
}

unsigned cublasLtMatmulAlgoGetHeuristic(fr_lt_handle handle, fr_lt_operation *operation,
                                        fr_lt_layout *a, fr_lt_layout *b, fr_lt_layout *c,
                                        fr_lt_layout *d, fr_lt_preference *preference, int wanted,
                                        fr_lt_heuristic *results, int *found)
{
    MOCK_REQUIRE(handle->created && mock_primary_is_current() && wanted >= 1);
    MOCK_REQUIRE_DEFAULT_MODES();
    MOCK_INJECT();
    const int32_t *transposes = operation->transposes;
    bool is_double = d->type == FR_CUDA_R_64F || d->type == FR_CUDA_C_64F;
    MOCK_REQUIRE(c == d && a->type == d->type && b->type == d->type);
    MOCK_REQUIRE(a->batch == d->batch && b->batch == d->batch && d->batch <= 65535);
    MOCK_REQUIRE(rows_of(a, transposes[A]) == d->rows &&
                 columns_of(b, transposes[B]) == d->columns);
    MOCK_REQUIRE(columns_of(a, transposes[A]) == rows_of(b, transposes[B]));
    MOCK_REQUIRE(operation->compute == (is_double ? FR_CUBLAS_COMPUTE_64F : FR_CUBLAS_COMPUTE_32F));
    MOCK_REQUIRE(operation->scale == (is_half(d->type) ? FR_CUDA_R_32F : d->type));
    MOCK_REQUIRE(!is_half(d->type) ||
                 preference->reductions == FR_CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);
    results[0] = (fr_lt_heuristic){.workspaceSize = preference->workspace_bytes};
    memcpy(&results[0].algo, preference, sizeof *preference);
    *found = 1;
    mock.algorithm_searches++;
    return 0;
}

static double complex get(unsigned type, const void *data, int64_t index)
{
    switch (type) {
    case FR_CUDA_R_32F: return ((const float *)data)[index];
    case FR_CUDA_R_64F: return ((const double *)data)[index];
    case FR_CUDA_C_32F: return ((const float complex *)data)[index];
    default: return ((const double complex *)data)[index];
    }
}

static void put(unsigned type, void *data, int64_t index, double complex value)
{
    switch (type) {
    case FR_CUDA_R_32F: ((float *)data)[index] = (float)creal(value); break;
    case FR_CUDA_R_64F: ((double *)data)[index] = creal(value); break;
    case FR_CUDA_C_32F: ((float complex *)data)[index] = (float complex)value; break;
    default: ((double complex *)data)[index] = value;
    }
}

static int64_t index_of(const fr_lt_layout *x, int32_t transposed, int64_t matrix, int64_t row,
                        int64_t column)
{
    return matrix * x->batch_stride +
           (transposed ? row * x->leading + column : column * x->leading + row);
}

static void check_operand(const void *data, const fr_lt_layout *x, uint32_t alignment)
{
    size_t size = size_of(x->type);
    size_t last = (size_t)index_of(x, 0, x->batch - 1, x->rows - 1, x->columns - 1);
    MOCK_REQUIRE(mock_is_allocated((uintptr_t)data, (last + 1) * size));
    MOCK_REQUIRE(alignment >= size && (uintptr_t)data % alignment == 0);
    MOCK_REQUIRE(x->batch == 1 || (size_t)x->batch_stride * size % alignment == 0);
}

unsigned cublasLtMatmul(fr_lt_handle handle, fr_lt_operation *operation, const void *alpha,
                        const void *a_data, fr_lt_layout *a, const void *b_data, fr_lt_layout *b,
                        const void *beta, const void *c_data, fr_lt_layout *c, void *d_data,
                        fr_lt_layout *d, const fr_lt_algorithm *algorithm, void *workspace,
                        size_t workspace_bytes, fr_cu_stream stream)
{
    MOCK_REQUIRE(handle->created && mock_primary_is_current() && stream);
    if (mock.sticky_failure) return STATUS_EXECUTION_FAILED;
    MOCK_INJECT();
    fr_lt_preference promised;
    memcpy(&promised, algorithm, sizeof promised);
    check_operand(a_data, a, promised.alignments[A]);
    check_operand(b_data, b, promised.alignments[B]);
    check_operand(c_data, c, promised.alignments[C]);
    check_operand(d_data, d, promised.alignments[D]);
    MOCK_REQUIRE(workspace_bytes >= promised.workspace_bytes && (uintptr_t)workspace % 256 == 0);
    MOCK_REQUIRE(mock_is_allocated((uintptr_t)workspace, workspace_bytes));
    MOCK_REQUIRE(get(operation->scale, alpha, 0) == 1 && get(operation->scale, beta, 0) == 0);
    MOCK_REQUIRE(operation->epilogue == (operation->bias ? FR_CUBLASLT_EPILOGUE_BIAS : 0));
    if (operation->bias)
        check_operand(operation->bias, &(fr_lt_layout){d->type, d->rows, 1, d->rows, 0, 1}, 16);

    const int32_t *transposes = operation->transposes;
    int64_t inner = columns_of(a, transposes[A]), outputs = d->batch * d->rows * d->columns;
    if (is_half(d->type) || outputs > MAX_COMPUTED_TERMS / inner) return 0;
    for (int64_t i = 0; i < outputs; i++) {
        int64_t row = i % d->rows, column = i / d->rows % d->columns;
        int64_t matrix = i / d->rows / d->columns;
        double complex sum = 0;
        for (int64_t k = 0; k < inner; k++)
            sum += get(a->type, a_data, index_of(a, transposes[A], matrix, row, k)) *
                   get(b->type, b_data, index_of(b, transposes[B], matrix, k, column));
        if (operation->bias) sum += get(d->type, operation->bias, row);
        put(d->type, d_data, index_of(d, 0, matrix, row, column), sum);
    }
    return 0;
}
