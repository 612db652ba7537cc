/* It computes true transforms, by their definition, and spoils all that cuFFT may. */
#include "backend/cuda/cufft_api.h"
#include "mock.h"

#include <complex.h>
#include <math.h>
#include <string.h>

#define FR_ROW(result, name, ...) result name(__VA_ARGS__);
FR_CUFFT_CALLS(FR_ROW)
#undef FR_ROW

typedef struct {
    bool exists, allocates;
    unsigned type;
    long long n, batch;
    size_t work_bytes;
    void *work;
    fr_cu_stream stream;
} plan;

enum { PLAN_BYTES = 1 << 20 };

static plan plans[128];

#define BEGIN()                                                              \
    MOCK_REQUIRE(mock_primary_is_current());                                 \
    MOCK_REQUIRE(!mock.host_is_capturing || mock_capture_mode_is_relaxed()); \
    MOCK_REQUIRE_DEFAULT_MODES();                                            \
    if (mock.sticky_failure) return FR_CUFFT_INTERNAL_ERROR;                 \
    MOCK_INJECT()

static plan *plan_of(int handle)
{
    MOCK_REQUIRE(handle >= 0 && handle < (int)(sizeof plans / sizeof *plans) &&
                 plans[handle].exists);
    return &plans[handle];
}

unsigned cufftGetVersion(int *version)
{
    *version = 12000;
    return 0;
}

unsigned cufftCreate(int *handle)
{
    BEGIN();
    for (*handle = 0; plans[*handle].exists; ++*handle)
        MOCK_REQUIRE(*handle + 1 < (int)(sizeof plans / sizeof *plans));
    plans[*handle] = (plan){.exists = true, .allocates = true};
    mock.fft_plans++;
    return 0;
}

unsigned cufftDestroy(int handle)
{
    BEGIN();
    if (plan_of(handle)->type) mock_return_memory(PLAN_BYTES);
    plan_of(handle)->exists = false;
    mock.fft_plans--;
    return 0;
}

unsigned cufftSetAutoAllocation(int handle, int allocates)
{
    BEGIN();
    plan_of(handle)->allocates = allocates;
    return 0;
}

/* NOLINTBEGIN(readability-non-const-parameter): the types are cuFFT's. */
unsigned cufftMakePlanMany64(int handle, int rank, long long *n, long long *input_layout,
                             long long input_stride, long long input_distance,
                             long long *output_layout, long long output_stride,
                             long long output_distance, unsigned type, long long batch,
                             size_t *work_bytes)
/* NOLINTEND(readability-non-const-parameter) */
{
    BEGIN();
    plan *p = plan_of(handle);
    MOCK_REQUIRE(!p->type && !p->allocates && rank == 1 && *n > 0 && batch > 0);
    MOCK_REQUIRE(!input_layout && !output_layout && input_stride == 1 && output_stride == 1);
    MOCK_REQUIRE(input_distance > 0 && output_distance > 0);
    mock_stream_number((fr_cu_stream)FR_CU_STREAM_LEGACY); /* It counts as a use. */
    if (!mock_take_memory(PLAN_BYTES)) return FR_CUFFT_INTERNAL_ERROR;
    *work_bytes = (size_t)(*n * batch) * 12;
    *p = (plan){true, false, type, *n, batch, .work_bytes = *work_bytes};
    return 0;
}

unsigned cufftSetStream(int handle, fr_cu_stream stream)
{
    BEGIN();
    plan_of(handle)->stream = stream;
    return 0;
}

unsigned cufftSetWorkArea(int handle, void *work)
{
    BEGIN();
    plan_of(handle)->work = work;
    return 0;
}

typedef struct {
    void *numbers;
    size_t size; /* Of a real number. */
    long long parts, length;
} rows;

static size_t checked_bytes(rows x, long long batch)
{
    size_t bytes = (size_t)(batch * x.length * x.parts) * x.size;
    MOCK_REQUIRE((uintptr_t)x.numbers % (2 * x.size) == 0);
    MOCK_REQUIRE(mock_is_allocated((uintptr_t)x.numbers, bytes));
    return bytes;
}

static double get(rows x, long long at)
{
    return x.size == sizeof(float) ? ((float *)x.numbers)[at] : ((double *)x.numbers)[at];
}

static void put(rows x, long long at, double value)
{
    if (x.size == sizeof(float))
        ((float *)x.numbers)[at] = (float)value;
    else
        ((double *)x.numbers)[at] = value;
}

static double complex term(rows x, long long row, long long j, long long n)
{
    long long at = (row * x.length + (j < x.length ? j : n - j)) * x.parts;
    return get(x, at) + (x.parts == 1 ? 0 : I * get(x, at + 1) * (j < x.length ? 1 : -1));
}

static unsigned execute(int handle, unsigned type, size_t size, void *from, void *to, int direction)
{
    plan *p = plan_of(handle);
    MOCK_REQUIRE(p->type == type && p->stream && (uintptr_t)p->work % 256 == 0);
    MOCK_REQUIRE(mock_is_allocated((uintptr_t)p->work, p->work_bytes));
    bool from_real = type == FR_CUFFT_R2C || type == FR_CUFFT_D2Z;
    bool to_real = type == FR_CUFFT_C2R || type == FR_CUFFT_Z2D;
    rows x = {from, size, 2 - from_real, to_real ? p->n / 2 + 1 : p->n};
    rows y = {to, size, 2 - to_real, from_real ? p->n / 2 + 1 : p->n};
    size_t input_bytes = checked_bytes(x, p->batch);
    checked_bytes(y, p->batch);
    memset(p->work, 0xff, p->work_bytes);
    for (long long at = 0; at < p->batch * y.length; at++) {
        double complex sum = 0;
        for (long long j = 0; j < p->n; j++)
            sum += term(x, at / y.length, j, p->n) *
                   cexp(I * direction * 2 * M_PI * (double)(j * (at % y.length)) / (double)p->n);
        put(y, at * y.parts, creal(sum));
        if (!to_real) put(y, at * y.parts + 1, cimag(sum));
    }
    if (to_real) memset(from, 0xff, input_bytes);
    /* The next call may come from another queue. */
    p->stream = NULL;
    p->work = NULL;
    return 0;
}

unsigned cufftExecC2C(int handle, fr_cu_complex64 *x, fr_cu_complex64 *y, int direction)
{
    BEGIN();
    return execute(handle, FR_CUFFT_C2C, sizeof(float), x, y, direction);
}

unsigned cufftExecR2C(int handle, float *x, fr_cu_complex64 *y)
{
    BEGIN();
    return execute(handle, FR_CUFFT_R2C, sizeof(float), x, y, FR_CUFFT_FORWARD);
}

unsigned cufftExecC2R(int handle, fr_cu_complex64 *x, float *y)
{
    BEGIN();
    return execute(handle, FR_CUFFT_C2R, sizeof(float), x, y, FR_CUFFT_INVERSE);
}

unsigned cufftExecZ2Z(int handle, fr_cu_complex128 *x, fr_cu_complex128 *y, int direction)
{
    BEGIN();
    return execute(handle, FR_CUFFT_Z2Z, sizeof(double), x, y, direction);
}

unsigned cufftExecD2Z(int handle, double *x, fr_cu_complex128 *y)
{
    BEGIN();
    return execute(handle, FR_CUFFT_D2Z, sizeof(double), x, y, FR_CUFFT_FORWARD);
}

unsigned cufftExecZ2D(int handle, fr_cu_complex128 *x, double *y)
{
    BEGIN();
    return execute(handle, FR_CUFFT_Z2D, sizeof(double), x, y, FR_CUFFT_INVERSE);
}
