/* What a process does only once. A failure there must not last. */
#include "backend/cpu/compiler.h"
#include "faults/harness/driver.h"
#include "inputs.h"
#include "support/scratch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

SCENARIO(opening_the_device, ANY, .is_first_use = true)
{
    fr_device_info info = {.struct_size = sizeof info};
    if (!SUCCEEDS(fr_device_get_info(FR_DEFAULT_DEVICE, &info))) return;
    OBSERVE_BYTES(&info, sizeof info);
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    GIVES(INT32S(s, 1, 2, 3), 1, 2, 3);
    CHECK_OK(fr_scope_close(s));
}

SCENARIO(first_kernel, CPU, .is_first_use = true)
{
    static bool is_added;
    if (!is_added) is_added = SUCCEEDS(fr_add_library_folder("/nonexistent"));
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    GIVES(fr_add(s, INT32S(s, 1, 2, 3), fr_int(s, 1)), 2, 3, 4);
    CHECK_OK(fr_scope_close(s));
    if (sweep_is_undisturbed()) OBSERVE_BYTES(&(bool){fr__has_compiler()}, sizeof(bool));
}

/* Something else may stand in for a vendor's library while calls fail, but not afterwards. */
static void check_library_works(fr_array (*record)(fr_scope s), const char *call)
{
    long before = driver_calls(call);
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    OBSERVE(record(s));
    CHECK_OK(fr_scope_close(s));
    if (sweep_is_undisturbed()) OBSERVE_BYTES(&(bool){driver_calls(call) > before}, sizeof(bool));
}

static void open_device(void)
{
    test_stats(FR_DEFAULT_DEVICE);
}

static fr_array product(fr_scope s)
{
    fr_array x = fr_astype(s, small_numbers(s, FR_SHAPE(40, 40), FR_FLOAT32), FR_COMPLEX64);
    return fr_matmul(s, x, x);
}

SCENARIO(first_product, CPU | CUDA, .is_first_use = true, .prepare = open_device)
{
    check_library_works(product, "cublasLtMatmul");
}

static fr_array transform(fr_scope s)
{
    return fr_rfft(s, FLOATS(s, 1, 2, 3, 4), 4, 0, FR_FFT_NORM_BACKWARD);
}

SCENARIO(first_transform, CUDA, .is_first_use = true, .prepare = open_device)
{
    check_library_works(transform, "cufftExecR2C");
}

static fr_array factor(fr_scope s)
{
    return fr_cholesky(s, definite_matrix(s, sweep_backend() == CUDA ? CUSOLVER_ORDER : 3), false);
}

SCENARIO(first_factorisation, CPU | CUDA, .is_first_use = true, .prepare = open_device)
{
    check_library_works(factor, "cusolverDnXpotrf");
}

/* A component that cannot be probed is reported as unavailable, for that time only. */
SCENARIO(components, CUDA, .is_first_use = true, .costly_on = CUDA)
{
    for (size_t i = 0; i < fr_component_count(); i++) {
        fr_component_info info = {.struct_size = sizeof info};
        if (!SUCCEEDS(fr_component_get_info(i, &info)) || strcmp(info.backend, "cuda") != 0) return;
        if (sweep_is_undisturbed()) OBSERVE_BYTES(&info, sizeof info);
        if (strcmp(info.name, "cuSOLVER") == 0) return;
    }
}

static void ask_for_a_trace(void)
{
    remove("trace.json");
    setenv("FERRULE_TRACE", "trace.json", true);
}

/* A failure may drop events or end the trace, but leaves it whole, and does not fail the work. */
static void trace_some_work(void)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    GIVES(fr_add(s, INT32S(s, 1, 2, 3), fr_int(s, 1)), 2, 3, 4);
    CHECK_OK(fr_scope_close(s));
    SUCCEEDS(fr_stream_synchronize(FR_DEFAULT_STREAM));
}

SCENARIO(tracing, CPU | CUDA, .is_first_use = true, .prepare = ask_for_a_trace)
{
    size_t bytes = 0;
    char *earlier = scratch_read("trace.json", &bytes);
    CHECK(!bytes || (earlier[0] == '{' && strcmp(earlier + bytes - 4, "\n]}\n") == 0));
    free(earlier);
    trace_some_work();
}
