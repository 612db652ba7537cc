/* Matrix products by CLBlast. */
#include "backend/opencl/clblast.h"

#include "backend/opencl/opencl.h"
#include "backend/opencl/pocl.h"
#include "base/library.h"
#include "base/lifecycle.h"
#include "base/system.h"

#include <inttypes.h>

/* The batch is the third dimension of CLBlast's grids, which GPUs limit. */
enum { MOST_BATCH = 65535 };

#define FR_SLOT(letter, dtype, scalar, one)  \
    FR_CLBLAST_GEMM(single##letter, scalar); \
    FR_CLBLAST_BATCHED(batched##letter, scalar);
typedef struct {
    FR_CLBLAST_TYPES(FR_SLOT)
} clblast_api;
#undef FR_SLOT

#define FR_SLOT(letter, ...)                                           \
    {"CLBlast" #letter "gemm", offsetof(clblast_api, single##letter)}, \
        {"CLBlast" #letter "gemmStridedBatched", offsetof(clblast_api, batched##letter)},
static const fr_symbol symbols[] = {FR_CLBLAST_TYPES(FR_SLOT)};
#undef FR_SLOT

static clblast_api api;

/* Held for loading, and for every call, since they all share CLBlast's cache of programs. */
static fr_mutex lock = FR_MUTEX_INIT;

static fr_error *load(void)
{
    static const char *const names[] = {"libclblast.so.1", "libclblast.so"};
    static atomic_bool is_loaded;
    if (is_loaded) return NULL;
    fr__lock(&lock);
    fr_error *error = NULL;
    if (!is_loaded) {
        void *library;
        error = fr__library_open(names, FR_COUNT(names), &library);
        if (!error) error = fr__library_bind(library, symbols, FR_COUNT(symbols), &api);
        is_loaded = !error;
    }
    fr__unlock(&lock);
    return error;
}

fr_error *fr__clblast_probe(fr_text *description)
{
    fr_error *error = load();
    if (!error) {
        fr__text_printf(description, "loaded; multiplies matrices on OpenCL GPUs");
        return NULL;
    }
    return fr__error_append(error, FR_ERROR_UNAVAILABLE,
                            "; install libclblast1 for faster matrix products on OpenCL GPUs");
}

/* Building CLBlast's kernels for a processor takes many seconds for each type. And its cache of
 * them would keep an adopted context alive. They are built in this process. */
static bool is_wanted(const fr_opencl_context *c)
{
    const char *choice = fr__getenv("FERRULE_CLBLAST");
    return !c->is_adopted && (choice ? strcmp(choice, "0") != 0 : c->is_gpu) &&
           !fr__pocl_obstacle(c);
}

bool fr__opencl_can_multiply(void *context, fr_dtype dtype)
{
    const fr_opencl_context *c = context;
    fr_dtype part = fr__dtypes[dtype].part;
    if (!is_wanted(c) || !(part == FR_FLOAT32 || (part == FR_FLOAT64 && c->has_float64)))
        return false;
    fr_error *error = load();
    if (!error) return true;
    fr__log("opencl: matrix products use a generated kernel, without CLBlast: %s", error->message);
    fr__error_release(error);
    return false;
}

/* Matrices as CLBlast takes them. */
typedef struct {
    fr_cl_mem buffer;
    size_t offset, leading, stride;
    unsigned transpose;
} operand;

/* CLBlast prints its complaints, and checks a leading dimension even where it is never used. */
static operand operand_of(const fr_matrices *m, int64_t rows, int64_t columns, int64_t first)
{
    bool is_transposed = m->column_stride != 1;
    int64_t leading =
        is_transposed ? fr__greater(m->column_stride, rows) : fr__greater(m->row_stride, columns);
    return (operand){fr__opencl_buffer(m->memory), (size_t)(m->offset + first * m->batch_stride),
                     (size_t)leading, (size_t)m->batch_stride,
                     is_transposed ? FR_CLBLAST_TRANSPOSED : FR_CLBLAST_AS_IS};
}

/* Some of a product's batch. */
typedef struct {
    const fr_opencl_queue *queue;
    const fr_matrix_product *product;
    int64_t first, count;
} part_of_batch;

static int call_gemm(const part_of_batch *part)
{
    const fr_matrix_product *p = part->product;
    size_t m = (size_t)p->m, n = (size_t)p->n, k = (size_t)p->k, count = (size_t)part->count;
    operand a = operand_of(&p->a, p->m, p->k, part->first);
    operand b = operand_of(&p->b, p->k, p->n, part->first);
    fr_cl_mem c = fr__opencl_buffer(p->c.memory);
    size_t c_offset = (size_t)p->c.offset + (size_t)part->first * m * n;
    fr_cl_queue queue = part->queue->queue;

#define FR_CASE(letter, dtype, scalar, one)                                                        \
    case dtype: {                                                                                  \
        const scalar alpha = {one}, beta = {0};                                                    \
        if (count == 1)                                                                            \
            return api.single##letter(FR_CLBLAST_ROW_MAJOR, a.transpose, b.transpose, m, n, k,     \
                                      alpha, a.buffer, a.offset, a.leading, b.buffer, b.offset,    \
                                      b.leading, beta, c, c_offset, n, &queue, NULL);              \
        return api.batched##letter(FR_CLBLAST_ROW_MAJOR, a.transpose, b.transpose, m, n, k, alpha, \
                                   a.buffer, a.offset, a.leading, a.stride, b.buffer, b.offset,    \
                                   b.leading, b.stride, beta, c, c_offset, n, m * n, count,        \
                                   &queue, NULL);                                                  \
    }
    switch (p->dtype) {
        FR_CLBLAST_TYPES(FR_CASE)
    default: return FR_CL_INVALID_VALUE;
    }
#undef FR_CASE
}

static fr_error *multiply_part(void *argument)
{
    const part_of_batch *part = argument;
    return fr__cl_check(call_gemm(part), "CLBlast's gemm", FR_ERROR_DEVICE);
}

/* The first call of each routine runs the driver's compiler. */
static fr_error *run_part(part_of_batch *part)
{
    unsigned *built = &part->queue->context->blas_built[part->count > 1];
    unsigned type = 1u << part->product->dtype;
    if (*built & type) return multiply_part(part);
    FR_TRY(fr__opencl_check_address_space());
    FR_TRY(fr__opencl_call_compiler(part->queue->context, multiply_part, part));
    *built |= type;
    return NULL;
}

static int64_t last_element(const fr_matrices *m, int64_t batch, int64_t rows, int64_t columns)
{
    return m->offset + (batch - 1) * m->batch_stride + (rows - 1) * m->row_stride +
           (columns - 1) * m->column_stride;
}

/* CLBlast's kernels index with int. */
static fr_error *check_reach(const fr_matrix_product *p)
{
    int64_t last = fr__greater(last_element(&p->a, p->batch, p->m, p->k),
                               last_element(&p->b, p->batch, p->k, p->n));
    last = fr__greater(last, p->c.offset + p->batch * p->m * p->n - 1);
    if (last < INT32_MAX) return NULL;
    return fr__error(FR_ERROR_LIMIT,
                     "matmul: CLBlast cannot reach element %" PRId64 " of a buffer, as its indices "
                     "have 31 bits; set FERRULE_CLBLAST=0 to use a generated kernel",
                     last);
}

fr_error *fr__opencl_multiply(void *queue, const fr_matrix_product *product)
{
    const fr_opencl_queue *q = queue;
    FR_TRY(check_reach(product));
    FR_TRY(load());
    FR_TRY(fr__enter_vendor_code());
    fr_error *error = NULL;
    fr__lock(&lock);
    fr__opencl_enter(q->context);
    for (int64_t first = 0; first < product->batch && !error; first += MOST_BATCH) {
        int64_t count = fr__lesser(product->batch - first, MOST_BATCH);
        error = run_part(&(part_of_batch){q, product, first, count});
    }
    error = fr__opencl_unless_lost(q->context, error);
    fr__opencl_leave(q->context);
    fr__unlock(&lock);
    fr__leave_vendor_code();
    return error;
}
