/* Factorisations through cuSOLVER. A batch's matrices are queued one after another, and their
 * outcomes are read together at the end. */
#include "backend/cuda/cusolver.h"

#include "backend/cpu/lapack.h"
#include "backend/cuda/library.h"
#include "backend/factorisation.h"
#include "base/memory.h"

enum {
    /* The orders of the square matrices below which launches and waits cost more than the host's
     * arithmetic does. cuSOLVER's EIG itself leaves much to the host. */
    LEAST_ORDER = 96,
    LEAST_EIG_ORDER = 256,
    SCREENING_BYTES = 4 << 20,
    ALIGNMENT = 256,
    /* Room for each pivot, or each scale of a reflector. */
    PIVOT_BYTES = 16,
};

static const unsigned data_types[FR_DTYPE_COUNT] = {
    [FR_FLOAT32] = FR_CUDA_R_32F,
    [FR_FLOAT64] = FR_CUDA_R_64F,
    [FR_COMPLEX64] = FR_CUDA_C_32F,
    [FR_COMPLEX128] = FR_CUDA_C_64F,
};

/* One matrix. While `is_sizing` it has no memory, and calls only raise the workspaces' sizes. */
typedef struct {
    const fr_routine *routine;
    const fr_solver *solver;
    fr_cu_stream stream;
    int64_t m, n, k;
    unsigned type, real_type, vector_mode;
    size_t element_bytes;
    bool is_sizing, is_complete;
    fr_matrix_spans spans;
    void *a, *pivots, *info, *unread_info, *work, *host_work;
    size_t work_bytes, host_bytes, asked_bytes, asked_host_bytes;
} problem;

static void *factor(const problem *p, int index)
{
    return fr__pointer(p->spans.factors[index].address);
}

static fr_error *note_sizes(problem *p, fr_error *error)
{
    if (p->work_bytes < p->asked_bytes) p->work_bytes = p->asked_bytes;
    if (p->host_bytes < p->asked_host_bytes) p->host_bytes = p->asked_host_bytes;
    return error;
}

#define GENERIC(p, name, ...) \
    FR_SOLVER((p)->solver, name, (p)->solver->handle, (p)->solver->options, __VA_ARGS__)
#define SIZE(p, name, ...) \
    note_sizes(            \
        p, GENERIC(p, name##_bufferSize, __VA_ARGS__, &(p)->asked_bytes, &(p)->asked_host_bytes))
#define QUEUE(p, name, ...)                                                                    \
    GENERIC(p, name, __VA_ARGS__, (p)->work, (p)->work_bytes, (p)->host_work, (p)->host_bytes, \
            (p)->info)
#define CALL(p, name, ...) \
    ((p)->is_sizing ? SIZE(p, name, __VA_ARGS__) : QUEUE(p, name, __VA_ARGS__))

static fr_error *copy(const problem *p, void *to, fr_memory from, size_t bytes)
{
    return FR_CUDA(cuMemcpyDtoDAsync_v2, (uintptr_t)to, from, bytes, p->stream);
}

static fr_error *fill(const problem *p, fr_span span, unsigned word)
{
    return span.bytes ? FR_CUDA(cuMemsetD32Async, span.address, word, span.bytes / 4, p->stream)
                      : NULL;
}

static fr_error *read_back(const problem *p, void *to, fr_memory from, size_t bytes)
{
    FR_TRY(FR_CUDA(cuMemcpyDtoHAsync_v2, to, from, bytes, p->stream));
    return FR_CUDA(cuStreamSynchronize, p->stream);
}

static fr_error *cholesky(problem *p)
{
    return CALL(p, cusolverDnXpotrf, FR_CUBLAS_FILL_MODE_LOWER, p->m, p->type, p->a, p->m, p->type);
}

static fr_error *factorise_lu(problem *p)
{
    if (p->is_sizing) return SIZE(p, cusolverDnXgetrf, p->m, p->m, p->type, p->a, p->m, p->type);
    return QUEUE(p, cusolverDnXgetrf, p->m, p->m, p->type, p->a, p->m, p->pivots, p->type);
}

static fr_error *solve(problem *p)
{
    FR_TRY(factorise_lu(p));
    if (p->is_sizing) return NULL;
    FR_TRY(copy(p, factor(p, 0), p->spans.b.address, p->spans.b.bytes));
    return GENERIC(p, cusolverDnXgetrs, FR_CUBLAS_OP_N, p->m, p->n, p->type, p->a, p->m, p->pivots,
                   p->type, factor(p, 0), p->m, p->unread_info);
}

#define FOR_TYPE(p, suffix)                                                      \
    ((p)->type == FR_CUDA_R_32F   ? (p)->solver->calls->cusolverDnSorgqr##suffix \
     : (p)->type == FR_CUDA_R_64F ? (p)->solver->calls->cusolverDnDorgqr##suffix \
     : (p)->type == FR_CUDA_C_32F ? (p)->solver->calls->cusolverDnCungqr##suffix \
                                  : (p)->solver->calls->cusolverDnZungqr##suffix)

static fr_error *qr(problem *p)
{
    FR_TRY(CALL(p, cusolverDnXgeqrf, p->m, p->n, p->type, p->a, p->m, p->type, p->pivots, p->type));
    fr_solver_handle handle = p->solver->handle;
    int m = (int)p->m, k = (int)p->k, columns = p->is_complete ? m : k, count = 0;
    if (p->is_sizing) {
        bool fits = p->m <= INT32_MAX && p->m * columns <= INT32_MAX;
        if (fits)
            FR_TRY(fr__cusolver_check(
                "cusolverDn?orgqr_bufferSize",
                FOR_TYPE(p, _bufferSize)(handle, m, columns, k, NULL, m, NULL, &count)));
        if (!fits || count < 0)
            return fr__error(FR_ERROR_LIMIT, "Q is too large for cuSOLVER's 32-bit sizes");
        p->asked_bytes = (size_t)count * p->element_bytes;
        return note_sizes(p, NULL);
    }
    if (columns > k) FR_TRY(fill(p, p->spans.factors[1], 0));
    FR_TRY(copy(p, factor(p, 1), (uintptr_t)p->a, (size_t)(p->m * p->k) * p->element_bytes));
    count = (int)fr__lesser((int64_t)(p->work_bytes / p->element_bytes), INT32_MAX);
    return fr__cusolver_check("cusolverDn?orgqr",
                              FOR_TYPE(p, )(handle, m, columns, k, factor(p, 1), m, p->pivots,
                                            p->work, count, p->unread_info));
}

static fr_error *eigh(problem *p)
{
    return CALL(p, cusolverDnXsyevd, p->vector_mode, FR_CUBLAS_FILL_MODE_LOWER, p->m, p->type, p->a,
                p->m, p->real_type, factor(p, 0), p->type);
}

static fr_error *eig(problem *p)
{
    if (!p->solver->calls->cusolverDnXgeev)
        return fr__error(FR_ERROR_UNAVAILABLE, "this cuSOLVER lacks cusolverDnXgeev");
    return CALL(p, cusolverDnXgeev, FR_CUSOLVER_EIG_MODE_NOVECTOR, p->vector_mode, p->m, p->type,
                p->a, p->m, p->type, factor(p, 0), p->type, NULL, p->m, p->type, factor(p, 1), p->m,
                p->type);
}

static fr_error *svd(problem *p)
{
    signed char job = p->vector_mode == FR_CUSOLVER_EIG_MODE_NOVECTOR ? 'N'
                      : p->is_complete                                ? 'A'
                                                                      : 'S';
    return CALL(p, cusolverDnXgesvd, job, job, p->m, p->n, p->type, p->a, p->m, p->real_type,
                factor(p, 0), p->type, factor(p, 1), p->m, p->type, factor(p, 2), p->n, p->type);
}

static fr_error *(*const variants[])(problem *) = {
    [FR_CHOLESKY] = cholesky,
    [FR_SOLVE] = solve,
    [FR_DETERMINANT] = factorise_lu,
    [FR_QR] = qr,
    [FR_EIGH] = eigh,
    [FR_EIG] = eig,
    [FR_SVD] = svd,
};

/* The workspace holds the library's own, then each matrix's info and one more, then each matrix's
 * pivots, and last any copies of A. */
typedef struct {
    problem problem;
    fr_factors factors;
    size_t infos_at, pivots_at, copies_at, workspace_bytes;
    size_t copy_stride; /* 0 if all matrices use one copy. */
    fr_cuda_context *context;
    fr_cuda_queue *queue; /* NULL, as is the memory, if it is only sized. */
    const fr_routine_memory *memory;
} batch;

static size_t aligned(size_t bytes)
{
    return (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static size_t pivot_stride(const problem *p)
{
    return (size_t)p->k * PIVOT_BYTES;
}

static fr_error *size_batch(const fr_solver *solver, void *argument)
{
    batch *b = argument;
    problem *p = &b->problem;
    const fr_routine *r = p->routine;
    p->solver = solver;
    FR_TRY(variants[r->variant](p));
    size_t count = (size_t)r->batch, column_bytes = (size_t)p->m * p->element_bytes;
    /* A spare column after each matrix spaces the whole batch's diagonals evenly. */
    if (r->variant == FR_DETERMINANT) b->copy_stride = column_bytes * (size_t)(p->m + 1);
    b->infos_at = aligned(p->work_bytes);
    b->pivots_at = b->infos_at + aligned((count + 1) * sizeof(int));
    b->copies_at = b->pivots_at + aligned(count * pivot_stride(p));
    size_t one_copy =
        b->factors.in_place == FR_NO_FACTOR ? column_bytes * (size_t)fr__columns_of_a(r) : 0;
    b->workspace_bytes = b->copies_at + (b->copy_stride ? count * b->copy_stride : one_copy);
    return NULL;
}

static batch batch_of(const fr_routine *r)
{
    bool has_vectors = r->options & FR_WITH_VECTORS;
    return (batch){.problem = {r, .m = r->m, .n = r->n, .k = fr__lesser(r->m, fr__columns_of_a(r)),
                               .type = data_types[r->dtype],
                               .real_type = data_types[fr__dtypes[r->dtype].part],
                               .vector_mode = has_vectors ? FR_CUSOLVER_EIG_MODE_VECTOR
                                                          : FR_CUSOLVER_EIG_MODE_NOVECTOR,
                               .element_bytes = fr__dtypes[r->dtype].size, .is_sizing = true,
                               .is_complete = r->options & FR_COMPLETE},
                   .factors = fr__factors_of(r)};
}

static fr_matrix_spans spans_of(const batch *b, size_t item)
{
    return fr__matrix_spans(b->problem.routine, &b->factors, b->memory, (int64_t)item);
}

/* Reading the input back costs little beside an iteration. */
static fr_error *screen(const batch *b, fr_matrix_outcome *outcomes)
{
    const problem *p = &b->problem;
    fr_span first = spans_of(b, 0).a;
    size_t total = first.bytes * (size_t)p->routine->batch;
    size_t most = total < SCREENING_BYTES ? total : SCREENING_BYTES;
    char *piece = fr__alloc(most);
    fr_error *error = piece ? NULL : fr__no_memory();
    for (size_t start = 0; start < total && !error; start += most) {
        size_t end = total - start < most ? total : start + most;
        error = read_back(p, piece, first.address + start, end - start);
        for (size_t at = start, stop; at < end && !error; at = stop) {
            size_t item = at / first.bytes;
            stop = (item + 1) * first.bytes < end ? (item + 1) * first.bytes : end;
            fr_matrix_outcome found =
                fr__screen_elements(p->routine, piece + (at - start), stop - at);
            if (outcomes[item] < found) outcomes[item] = found;
        }
    }
    fr__free(piece);
    return error;
}

static fr_error *queue_matrix(const batch *b, size_t item, fr_matrix_outcome outcome)
{
    problem p = b->problem;
    p.spans = spans_of(b, item);
    for (int i = 0; outcome == FR_MATRIX_GIVES_NAN && i < b->factors.count; i++)
        FR_TRY(fill(&p, p.spans.factors[i], UINT32_MAX));
    if (outcome != FR_MATRIX_SOUND) return NULL;

    fr_memory workspace = b->memory->workspace;
    p.work = fr__pointer(workspace);
    p.info = fr__pointer(workspace + b->infos_at + item * sizeof(int));
    p.unread_info = fr__pointer(workspace + b->infos_at + (size_t)p.routine->batch * sizeof(int));
    p.pivots = fr__pointer(workspace + b->pivots_at + item * pivot_stride(&p));
    p.a = b->factors.in_place == FR_NO_FACTOR
              ? fr__pointer(workspace + b->copies_at + item * b->copy_stride)
              : factor(&p, b->factors.in_place);
    FR_TRY(copy(&p, p.a, p.spans.a.address, p.spans.a.bytes));
    return variants[p.routine->variant](&p);
}

/* The three arrays are the host's, for all that the device holds of each. */
static fr_error *multiply_diagonals(const batch *b, char *diagonals, char *pivots, char *result)
{
    const problem *p = &b->problem;
    size_t count = (size_t)p->routine->batch, order = (size_t)p->m;
    const fr_cu_copy_2d strided = {.srcMemoryType = FR_CU_MEMORYTYPE_DEVICE,
                                   .srcDevice = b->memory->workspace + b->copies_at,
                                   .srcPitch = (order + 1) * p->element_bytes,
                                   .dstMemoryType = FR_CU_MEMORYTYPE_HOST,
                                   .dstHost = diagonals,
                                   .dstPitch = p->element_bytes,
                                   .WidthInBytes = p->element_bytes,
                                   .Height = count * order};
    FR_TRY(FR_CUDA(cuMemcpy2DAsync_v2, &strided, p->stream));
    FR_TRY(read_back(p, pivots, b->memory->workspace + b->pivots_at, count * pivot_stride(p)));
    const fr_routine_memory on_host = {.result = (uintptr_t)result};
    for (size_t item = 0; item < count; item++) {
        const int64_t *rows = (const int64_t *)(pivots + item * pivot_stride(p));
        bool has_odd_swaps = false;
        for (int64_t row = 0; row < p->m; row++)
            has_odd_swaps ^= rows[row] != row + 1;
        fr_matrix_spans spans = fr__matrix_spans(p->routine, &b->factors, &on_host, (int64_t)item);
        fr__write_determinant(p->routine, diagonals + item * order * p->element_bytes, 1,
                              has_odd_swaps, spans.factors);
    }
    FR_TRY(FR_CUDA(cuMemcpyHtoDAsync_v2, b->memory->result, result,
                   (size_t)b->factors.size * p->element_bytes, p->stream));
    return FR_CUDA(cuStreamSynchronize, p->stream);
}

static fr_error *finish_determinants(const batch *b)
{
    const problem *p = &b->problem;
    size_t count = (size_t)p->routine->batch;
    char *diagonals = fr__alloc_zeroed(count * (size_t)p->m, p->element_bytes);
    char *pivots = fr__alloc_zeroed(count, pivot_stride(p));
    char *result = fr__alloc_zeroed((size_t)b->factors.size, p->element_bytes);
    fr_error *error = diagonals && pivots && result
                          ? multiply_diagonals(b, diagonals, pivots, result)
                          : fr__no_memory();
    fr__free(diagonals);
    fr__free(pivots);
    fr__free(result);
    return error;
}

/* `outcomes` and `infos` have a zero for each matrix. */
static fr_error *factorise_all(const batch *b, fr_matrix_outcome *outcomes, int *infos)
{
    const problem *p = &b->problem;
    size_t count = (size_t)p->routine->batch;
    fr_span device_infos = {b->memory->workspace + b->infos_at, count * sizeof(int)};
    if (fr__iterates(p->routine)) FR_TRY(screen(b, outcomes));
    FR_TRY(fill(p, device_infos, 0));
    for (size_t item = 0; item < count; item++)
        FR_TRY(queue_matrix(b, item, outcomes[item]));
    if (p->routine->variant == FR_DETERMINANT) return finish_determinants(b);

    FR_TRY(read_back(p, infos, device_infos.address, device_infos.bytes));
    for (size_t item = 0; item < count; item++) {
        if (infos[item] < 0)
            return fr__error(FR_ERROR_DEVICE, "cuSOLVER refused its parameter %d", -infos[item]);
        fr_matrix_outcome outcome = infos[item] ? FR_MATRIX_FAILED : outcomes[item];
        if (outcome >= FR_MATRIX_NOT_FINITE)
            return fr__matrix_error(p->routine, (int64_t)item, outcome);
    }
    return NULL;
}

static fr_error *run_batch(fr_cuda_queue *queue, batch *b)
{
    problem *p = &b->problem;
    FR_TRY(fr__solver_of(queue, &p->solver));
    p->is_sizing = false;
    p->stream = queue->stream;
    p->host_work = fr__alloc_aligned(p->host_bytes + 1);
    fr_matrix_outcome *outcomes = fr__alloc_zeroed((size_t)p->routine->batch, sizeof *outcomes);
    int *infos = fr__alloc_zeroed((size_t)p->routine->batch, sizeof *infos);
    fr_error *error =
        p->host_work && outcomes && infos ? factorise_all(b, outcomes, infos) : fr__no_memory();
    /* Queued work may still use the host's workspace. */
    if (error) fr__error_keep_first(&error, FR_CUDA(cuStreamSynchronize, p->stream));
    fr__free(p->host_work);
    fr__free(outcomes);
    fr__free(infos);
    return error;
}

static fr_error *size_and_run(void *argument)
{
    batch *b = argument;
    FR_TRY(fr__with_sizing_solver(b->context, size_batch, b));
    return b->queue ? run_batch(b->queue, b) : NULL;
}

/* cuSOLVER leaves parts of its work to a LAPACK on the host. */
static fr_library_entry solving = {size_and_run, .stack_bytes = FR_DEEP_STACK_BYTES};

static bool suits_the_host(const fr_routine *r)
{
    double order = r->variant == FR_EIG ? LEAST_EIG_ORDER : LEAST_ORDER;
    if (fr__matrix_volume(r) >= order * order * order) return false;
    uint64_t unused;
    fr_error *refusal = fr__lapack_routines.prepare(NULL, r, &unused);
    bool has_lapack = !refusal;
    fr__error_release(refusal);
    return has_lapack;
}

static fr_error *prepare(void *context, const fr_routine *routine, uint64_t *workspace_bytes)
{
    if (suits_the_host(routine)) return fr__static_error(FR_ERROR_UNSUPPORTED);
    batch b = batch_of(routine);
    b.context = context;
    FR_TRY(fr__cuda_call_library(&solving, context, &b));
    *workspace_bytes = b.workspace_bytes;
    return NULL;
}

static fr_error *run(void *opaque, const fr_routine *routine, const fr_routine_memory *memory)
{
    fr_cuda_queue *queue = opaque;
    batch b = batch_of(routine);
    b.memory = memory;
    b.context = queue->context;
    b.queue = queue;
    return fr__cuda_call_library(&solving, b.context, &b);
}

const fr_routine_library fr__cusolver_routines = {.prepare = prepare, .run = run, .waits = true};
