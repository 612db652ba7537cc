/* Transforms on the mock driver and cuFFT, with the real NVRTC. */
#include "backend/cuda/cufft_api.h"
#include "backend/cuda/fft.h"
#include "backend/fft.h"
#include "mock.h"
#include "support/arrays.h"
#include "support/test.h"

#include <math.h>

static bool open_scope(fr_scope *s)
{
    mock.host_is_capturing = true;
    *s = fr_scope_open(FR_DEFAULT_STREAM);
    if (fr_array_status(fr_zeros(*s, FR_SCALAR_SHAPE, FR_FLOAT32)) == FR_OK) return true;
    CHECK(strstr(fr_last_error(), "libnvrtc"));
    test_skip("no NVRTC");
    fr_scope_close(*s);
    return false;
}

static bool holds(fr_array x, fr_dtype part, const double *wanted, size_t count)
{
    union {
        float narrow[16];
        double wide[16];
    } got;
    if (!CHECK_OK(fr_to_host(x, &got, count * fr_dtype_size(part)))) return false;
    for (size_t i = 0; i < count; i++)
        if (!(fabs((part == FR_FLOAT32 ? got.narrow[i] : got.wide[i]) - wanted[i]) < 1e-5))
            return false;
    return true;
}

/* The mock's kernels do nothing, so these are the calls that need none. */
TEST(rows_are_transformed_from_any_offset)
{
    static const double signal[] = {9, 1, 2, 3, 4, 9}, halves[] = {10, 0, -2, 2, -2, 0};
    fr_scope s;
    if (!open_scope(&s)) return;
    for (fr_dtype type = FR_FLOAT32; type <= FR_FLOAT64; type++) {
        fr_array x = fr_slice(s, test_array(s, signal, FR_SHAPE(6), type), &(fr_range){1, 5, 1}, 1);
        fr_array half = fr_rfft(s, x, FR_FFT_WHOLE, 0, FR_FFT_NORM_BACKWARD);
        CHECK(holds(half, type, halves, 6));
        fr_array tail = fr_slice(s, half, &(fr_range){1, 3, 1}, 1);
        CHECK(holds(fr_fft(s, tail, 2, 0, FR_FFT_NORM_BACKWARD), type, (double[]){-4, 2, 0, 2}, 4));
        double turned = sqrt(3);
        CHECK(holds(fr_ifft(s, half, 3, 0, FR_FFT_NORM_FORWARD), type,
                    (double[]){6, 2, 12 - turned, -1, 12 + turned, -1}, 6));
    }
    CHECK_OK(fr_scope_close(s));
}

TEST(half_spectra_are_not_overwritten)
{
    const fr_backend *cuda = &fr__cuda_backend;
    const double halves[] = {9, 9, 10, 0, -2, 2, -2, 0};
    fr_routine routine = {FR_FAMILY_FFT, FR_COMPLEX128, FR_FFT_TO_REAL, 0, 1, 1, 4};
    fr_routine_memory memory = {.offsets = {1}};
    fr_capabilities capabilities;
    static void *context, *queue; /* They are never closed. */
    fr_scope s;
    if (!open_scope(&s)) return;
    CHECK_OK(fr_scope_close(s));
    REQUIRE(!cuda->open(0, &context, &capabilities) && !cuda->open_queue(context, &queue));
    REQUIRE(!fr__cufft.prepare(context, &routine, &memory.workspace_bytes));
    REQUIRE(!cuda->allocate(context, memory.workspace_bytes, &memory.workspace));
    REQUIRE(!cuda->allocate(context, sizeof halves, &memory.inputs[0]));
    REQUIRE(!cuda->allocate(context, 4 * sizeof(double), &memory.result));
    REQUIRE(!cuda->write(queue, memory.inputs[0], 0, halves, sizeof halves));
    REQUIRE(!fr__cufft.run(queue, &routine, &memory));
    const double *input = (double *)(uintptr_t)memory.inputs[0];
    const double *result = (double *)(uintptr_t)memory.result;
    for (size_t i = 0; i < FR_COUNT(halves); i++)
        CHECK(input[i] == halves[i]);
    for (int i = 0; i < 4; i++)
        CHECK(fabs(result[i] - 4 * (i + 1)) < 1e-12);
    CHECK(mock_context_depth() == 0 && !mock_capture_mode_is_relaxed());
}

static fr_status transform(fr_scope s, int64_t n)
{
    static const double zeros[512];
    fr_array y =
        fr_rfft(s, test_array(s, zeros, FR_SHAPE(n), FR_FLOAT32), n, 0, FR_FFT_NORM_BACKWARD);
    return fr_eval(&y, 1);
}

TEST(old_plans_are_dropped_and_made_again)
{
    fr_scope s;
    if (!open_scope(&s)) return;
    long most = mock.fft_plans + FR_CUFFT_PLAN_COUNT;
    for (int round = 0; round < 2; round++)
        for (int64_t n = 2; n < FR_CUFFT_PLAN_COUNT + 10; n++)
            CHECK_OK(transform(s, n));
    CHECK(mock.fft_plans <= most);
    CHECK_OK(fr_scope_close(s));
}

static void fail_next(const char *call, unsigned failure)
{
    mock.failing_call = call;
    mock.failure = failure;
}

TEST(failures_are_reported_or_worked_round)
{
    fr_scope s;
    if (!open_scope(&s)) return;
    CHECK_OK(fr_device_trim(FR_DEFAULT_DEVICE)); /* Or it would be tried again after that. */
    fail_next("cufftMakePlanMany64", FR_CUFFT_ALLOC_FAILED);
    CHECK_STATUS(transform(s, 100), FR_ERROR_NO_MEMORY);
    fail_next("cufftExecR2C", FR_CUFFT_EXEC_FAILED);
    CHECK_STATUS(transform(s, 100), FR_ERROR_DEVICE);
    CHECK(strstr(fr_last_error(), "length 100: cufftExecR2C: CUFFT_EXEC_FAILED"));
    long launches = mock.launches;
    CHECK_OK(transform(s, 100));
    CHECK(mock.launches == launches);

    /* What cuFFT refuses becomes generated kernels, which NVRTC must take. */
    fail_next("cufftMakePlanMany64", FR_CUFFT_INVALID_SIZE);
    CHECK_OK(transform(s, 502));
    CHECK(mock.launches > launches);
    CHECK_OK(fr_scope_close(s));
}
