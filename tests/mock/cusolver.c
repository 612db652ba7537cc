/* A stand-in for libcusolver.so.12. It takes float64 only, and computes with the host's OpenBLAS.
 * It overwrites all of its workspaces, and counts its handles among the mock's descriptors. */
#include "backend/cpu/lapack_api.h"
#include "backend/cuda/cusolver_api.h"
#include "mock.h"

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    HOST_BYTES = 100,
    INTEGERS = 4096,
    NOT_INITIALIZED = 1,
    INTERNAL_ERROR = 7,
    HANDLE_BYTES = 8 << 20
};

#define FR_ROW(result, name, ...) result name(__VA_ARGS__);
FR_CUSOLVER_CALLS(FR_ROW, void, void, void, void)
FR_CUSOLVER_OPTIONAL_CALLS(FR_ROW)
#undef FR_ROW

/* clang-format off */
#define FR_ROW(field, name, ...) void (*field)(__VA_ARGS__);
static struct {
    FR_LAPACK_COMMON_CALLS(FR_ROW, int, double)
    FR_LAPACK_REAL_CALLS(FR_ROW, int, double)
} lapack;
#undef FR_ROW
/* clang-format on */

struct cusolverDnContext {
    fr_cu_stream stream;
};

static struct cusolverDnParams {
    char unused;
} the_options;

#define INT(value) (&(int){(int)(value)})

unsigned cusolverGetProperty(unsigned property, int *value)
{
    *value = property == FR_MAJOR_VERSION ? 12 : 0;
    return 0;
}

unsigned cusolverDnCreate(fr_solver_handle *handle)
{
    BEGIN_UNCAPTURABLE();
    void *library = dlopen("libopenblas.so.0", RTLD_NOW);
    if (!library) return NOT_INITIALIZED;
    if (!mock_take_memory(HANDLE_BYTES)) return INTERNAL_ERROR;
#define FR_ROW(field, name, ...) *(void **)&lapack.field = dlsym(library, "d" #name "_");
    FR_LAPACK_COMMON_CALLS(FR_ROW, int, double)
    FR_LAPACK_REAL_CALLS(FR_ROW, int, double)
#undef FR_ROW
    *handle = calloc(1, sizeof **handle);
    mock.descriptors++;
    return 0;
}

unsigned cusolverDnDestroy(fr_solver_handle handle)
{
    free(handle);
    mock_return_memory(HANDLE_BYTES);
    mock.descriptors--;
    return 0;
}

unsigned cusolverDnSetStream(fr_solver_handle handle, fr_cu_stream stream)
{
    MOCK_INJECT();
    handle->stream = stream;
    return 0;
}

unsigned cusolverDnCreateParams(fr_solver_options *options)
{
    MOCK_INJECT();
    *options = &the_options;
    return 0;
}

static size_t work_count(int64_t m, int64_t n)
{
    return (size_t)(8 * (m + 64) * (n + 64));
}

static unsigned sizes(int64_t m, int64_t n, size_t *device, size_t *host)
{
    BEGIN_IN_CONTEXT();
    *device = work_count(m, n) * sizeof(double);
    *host = HOST_BYTES;
    return 0;
}

static double *array(unsigned type, const void *start, int64_t rows, int64_t columns)
{
    MOCK_REQUIRE(type == FR_CUDA_R_64F && (uintptr_t)start % sizeof(double) == 0);
    MOCK_REQUIRE(mock_is_allocated((uintptr_t)start, (size_t)(rows * columns) * sizeof(double)));
    return (double *)start;
}

static double *all_finite(double *a, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        MOCK_REQUIRE(isfinite(a[i]));
    return a;
}

#define FIRST fr_solver_handle handle, fr_solver_options options
#define SIZES size_t *device, size_t *host
#define LAST void *work, size_t bytes, void *host, size_t host_bytes, int *info
#define BEGIN_CALL(m, n)                                                                  \
    BEGIN_UNCAPTURABLE();                                                                 \
    MOCK_REQUIRE_DEFAULT_MODES();                                                         \
    MOCK_REQUIRE(handle->stream &&options == &the_options && compute == FR_CUDA_R_64F);   \
    MOCK_REQUIRE(bytes >= work_count(m, n) * sizeof(double) && host_bytes >= HOST_BYTES); \
    MOCK_REQUIRE(mock_is_allocated((uintptr_t)work, bytes) &&                             \
                 mock_is_allocated((uintptr_t)info, sizeof *info));                       \
    memset(work, 0xff, bytes);                                                            \
    memset(host, 0xff, host_bytes)

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter) */

unsigned cusolverDnXpotrf_bufferSize(FIRST, unsigned uplo, int64_t n, unsigned type, const void *a,
                                     int64_t lda, unsigned compute, SIZES)
{
    return sizes(n, n, device, host);
}

unsigned cusolverDnXpotrf(FIRST, unsigned uplo, int64_t n, unsigned type, void *a, int64_t lda,
                          unsigned compute, LAST)
{
    BEGIN_CALL(n, n);
    lapack.potrf(uplo ? "U" : "L", INT(n), array(type, a, lda, n), INT(lda), info, 1);
    return 0;
}

unsigned cusolverDnXgetrf_bufferSize(FIRST, int64_t m, int64_t n, unsigned type, const void *a,
                                     int64_t lda, unsigned compute, SIZES)
{
    return sizes(m, n, device, host);
}

unsigned cusolverDnXgetrf(FIRST, int64_t m, int64_t n, unsigned type, void *a, int64_t lda,
                          int64_t *pivots, unsigned compute, LAST)
{
    BEGIN_CALL(m, n);
    int rows[INTEGERS];
    lapack.getrf(INT(m), INT(n), array(type, a, lda, n), INT(lda), rows, info);
    array(type, pivots, n, 1);
    for (int64_t i = 0; i < n; i++)
        pivots[i] = rows[i];
    return 0;
}

unsigned cusolverDnXgetrs(FIRST, unsigned transpose, int64_t n, int64_t columns, unsigned type,
                          const void *a, int64_t lda, const int64_t *pivots, unsigned b_type,
                          void *b, int64_t ldb, int *info)
{
    BEGIN_UNCAPTURABLE();
    int rows[INTEGERS];
    for (int64_t i = 0; i < n; i++)
        rows[i] = (int)pivots[i];
    lapack.getrs(transpose ? "T" : "N", INT(n), INT(columns), array(type, a, lda, n), INT(lda),
                 rows, array(b_type, b, ldb, columns), INT(ldb), info, 1);
    return 0;
}

unsigned cusolverDnXgeqrf_bufferSize(FIRST, int64_t m, int64_t n, unsigned type, const void *a,
                                     int64_t lda, unsigned tau_type, const void *tau,
                                     unsigned compute, SIZES)
{
    return sizes(m, n, device, host);
}

unsigned cusolverDnXgeqrf(FIRST, int64_t m, int64_t n, unsigned type, void *a, int64_t lda,
                          unsigned tau_type, void *tau, unsigned compute, LAST)
{
    BEGIN_CALL(m, n);
    lapack.geqrf(INT(m), INT(n), array(type, a, lda, n), INT(lda),
                 array(tau_type, tau, m < n ? m : n, 1), work, INT(work_count(m, n)), info);
    return 0;
}

unsigned cusolverDnDorgqr_bufferSize(fr_solver_handle handle, int m, int n, int k, const void *a,
                                     int lda, const void *tau, int *count)
{
    *count = (int)work_count(m, n) + 1;
    return 0;
}

unsigned cusolverDnDorgqr(fr_solver_handle handle, int m, int n, int k, void *a, int lda,
                          const void *tau, void *work, int count, int *info)
{
    BEGIN_UNCAPTURABLE();
    MOCK_REQUIRE((size_t)count > work_count(m, n));
    lapack.orgqr(&m, &n, &k, array(FR_CUDA_R_64F, a, lda, n), &lda, tau,
                 array(FR_CUDA_R_64F, work, count, 1), &count, info);
    return 0;
}

#define OTHER_TYPE(result, name, ...) \
    result name(__VA_ARGS__)          \
    {                                 \
        mock_abort(#name, "float64"); \
    }
#define OTHER_ORGQR(name)                                                                      \
    OTHER_TYPE(unsigned, name##_bufferSize, fr_solver_handle handle, int m, int n, int k,      \
               const void *a, int lda, const void *tau, int *count)                            \
    OTHER_TYPE(unsigned, name, fr_solver_handle handle, int m, int n, int k, void *a, int lda, \
               const void *tau, void *work, int count, int *info)
OTHER_ORGQR(cusolverDnSorgqr)
OTHER_ORGQR(cusolverDnCungqr)
OTHER_ORGQR(cusolverDnZungqr)

unsigned cusolverDnXsyevd_bufferSize(FIRST, unsigned mode, unsigned uplo, int64_t n, unsigned type,
                                     const void *a, int64_t lda, unsigned w_type, const void *w,
                                     unsigned compute, SIZES)
{
    return sizes(n, n, device, host);
}

unsigned cusolverDnXsyevd(FIRST, unsigned mode, unsigned uplo, int64_t n, unsigned type, void *a,
                          int64_t lda, unsigned w_type, void *w, unsigned compute, LAST)
{
    BEGIN_CALL(n, n);
    int integers[INTEGERS];
    lapack.syevd(mode ? "V" : "N", uplo ? "U" : "L", INT(n),
                 all_finite(array(type, a, lda, n), lda * n), INT(lda), array(w_type, w, n, 1),
                 work, INT(work_count(n, n)), integers, INT(INTEGERS), info, 1, 1);
    return 0;
}

unsigned cusolverDnXgesvd_bufferSize(FIRST, signed char u_job, signed char v_job, int64_t m,
                                     int64_t n, unsigned type, const void *a, int64_t lda,
                                     unsigned s_type, const void *s, unsigned u_type, const void *u,
                                     int64_t ldu, unsigned v_type, const void *v, int64_t ldv,
                                     unsigned compute, SIZES)
{
    return sizes(m, n, device, host);
}

unsigned cusolverDnXgesvd(FIRST, signed char u_job, signed char v_job, int64_t m, int64_t n,
                          unsigned type, void *a, int64_t lda, unsigned s_type, void *s,
                          unsigned u_type, void *u, int64_t ldu, unsigned v_type, void *v,
                          int64_t ldv, unsigned compute, LAST)
{
    BEGIN_CALL(m, n);
    MOCK_REQUIRE(m >= n && u_job == v_job && ldu >= m && ldv >= n);
    int integers[INTEGERS];
    if (u_job != 'N') array(u_type, u, ldu, u_job == 'A' ? m : n);
    if (v_job != 'N') array(v_type, v, ldv, n);
    lapack.real_gesdd((const char *)&u_job, INT(m), INT(n),
                      all_finite(array(type, a, lda, n), lda * n), INT(lda), array(s_type, s, n, 1),
                      u, INT(ldu), v, INT(ldv), work, INT(work_count(m, n)), integers, info, 1);
    return 0;
}

unsigned cusolverDnXgeev_bufferSize(FIRST, unsigned left_mode, unsigned mode, int64_t n,
                                    unsigned type, const void *a, int64_t lda, unsigned w_type,
                                    const void *w, unsigned left_type, const void *left,
                                    int64_t ldl, unsigned v_type, const void *v, int64_t ldv,
                                    unsigned compute, SIZES)
{
    return sizes(n, n, device, host);
}

unsigned cusolverDnXgeev(FIRST, unsigned left_mode, unsigned mode, int64_t n, unsigned type,
                         void *a, int64_t lda, unsigned w_type, void *w, unsigned left_type,
                         void *left, int64_t ldl, unsigned v_type, void *v, int64_t ldv,
                         unsigned compute, LAST)
{
    BEGIN_CALL(n, n);
    MOCK_REQUIRE(left_mode == FR_CUSOLVER_EIG_MODE_NOVECTOR);
    double *values = array(w_type, w, n, 2);
    /* The eigenvalues' order depends on the workspace, so this takes what LAPACK asks for. */
    for (int pass = 0; pass < 2; pass++)
        lapack.real_geev("N", mode ? "V" : "N", INT(n), all_finite(array(type, a, lda, n), lda * n),
                         INT(lda), values, values + n, left, INT(ldl),
                         mode ? array(v_type, v, ldv, n) : NULL, INT(ldv), work,
                         INT(pass ? *(double *)work : -1), info, 1, 1);
    return 0;
}

/* NOLINTEND(misc-unused-parameters,readability-non-const-parameter) */
