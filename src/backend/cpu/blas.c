#include "backend/cpu/blas.h"

#include "base/thread.h"

enum {
    /* In multiplications. OpenBLAS keeps a real product up to the first size on one thread, and a
     * complex one up to the second; each multiple of the third in a batch is worth a thread. */
    UNTHREADED_REAL = 1 << 18,
    UNTHREADED_COMPLEX = 1 << 15,
    THREAD_SHARE = 1 << 20,
    /* Some builds keep the state of a threaded product on the stack. */
    THREADED_STACK_BYTES = 256 << 10,
};

static fr_any_function *gemm[FR_DTYPE_COUNT];

static void bind(void)
{
    gemm[FR_FLOAT32] = fr__openblas_find("cblas_sgemm");
    gemm[FR_FLOAT64] = fr__openblas_find("cblas_dgemm");
    gemm[FR_COMPLEX64] = fr__openblas_find("cblas_cgemm");
    gemm[FR_COMPLEX128] = fr__openblas_find("cblas_zgemm");
}

fr_error *fr__blas_probe(fr_text *description)
{
    FR_TRY(fr__openblas_load());
    fr__text_printf(description, "%s", fr__openblas.configuration);
    return NULL;
}

bool fr__blas_can_multiply(void *context, fr_dtype dtype)
{
    static fr_once once = FR_ONCE_INIT;
    (void)context;
    if (!fr__is_kind(dtype, FR_KIND_INEXACT) || fr__is_half(dtype)) return false;
    fr_error *error = fr__openblas_load();
    fr__error_release(error);
    if (error) return false;
    fr__once(&once, bind);
    return gemm[dtype] != NULL;
}

typedef struct {
    void *data;
    unsigned transpose;
    int64_t leading;
} operand;

/* The stride of an axis of length 1 is arbitrary, but OpenBLAS checks it all the same. */
static operand operand_of(const fr_matrices *x, int64_t rows, int64_t columns, int64_t item,
                          fr_dtype dtype)
{
    uint64_t offset = (uint64_t)(x->offset + item * x->batch_stride) * fr__dtypes[dtype].size;
    void *data = fr__pointer(x->memory + offset);
    if ((x->column_stride == 1 || columns == 1) && (rows == 1 || x->row_stride >= columns))
        return (operand){data, FR_CBLAS_NO_TRANSPOSE, fr__greater(x->row_stride, columns)};
    return (operand){data, FR_CBLAS_TRANSPOSE, fr__greater(x->column_stride, rows)};
}

#define CALL_AS(I, S, T, one, zero)                                                             \
    ((FR_GEMM(I, S, T) *)gemm[p->dtype])(FR_CBLAS_ROW_MAJOR, a.transpose, b.transpose, (I)p->m, \
                                         (I)p->n, (I)p->k, one, a.data, (I)a.leading, b.data,   \
                                         (I)b.leading, zero, c.data, (I)p->n)
#define CALL(S, T, one, zero)                                           \
    (fr__openblas.has_wide_integers ? CALL_AS(int64_t, S, T, one, zero) \
                                    : CALL_AS(int32_t, S, T, one, zero))

static void multiply_one(void *product, int64_t item, int caller)
{
    (void)caller;
    const fr_matrix_product *p = product;
    static const float one32[2] = {1, 0}, zero32[2];
    static const double one64[2] = {1, 0}, zero64[2];
    operand a = operand_of(&p->a, p->m, p->k, item, p->dtype);
    operand b = operand_of(&p->b, p->k, p->n, item, p->dtype);
    operand c = operand_of(&p->c, p->m, p->n, item, p->dtype);
    switch (p->dtype) {
    case FR_FLOAT32: CALL(float, float, 1, 0); break;
    case FR_FLOAT64: CALL(double, double, 1, 0); break;
    case FR_COMPLEX64: CALL(const void *, void, one32, zero32); break;
    default: CALL(const void *, void, one64, zero64);
    }
}

fr_error *fr__blas_multiply(void *queue, const fr_matrix_product *product)
{
    if (!fr__blas_can_multiply(queue, product->dtype))
        return fr__error(FR_ERROR_UNSUPPORTED, "multiply: no library here multiplies %s matrices",
                         fr__dtypes[product->dtype].name);
    fr_matrix_product p = *product;
    double size = (double)p.m * (double)p.n * (double)p.k;
    fr_openblas_batch batch = {multiply_one, &p, p.batch, .callers = 1};
    if (size > (fr__is_kind(p.dtype, FR_KIND_COMPLEX) ? UNTHREADED_COMPLEX : UNTHREADED_REAL))
        batch.stack_bytes = THREADED_STACK_BYTES;
    else
        batch.callers = fr__openblas_callers(1 + size * (double)p.batch / THREAD_SHARE);
    return fr__openblas_run(&batch);
}
