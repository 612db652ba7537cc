#include "host.h"
#include "support/buffers.h"
#include "support/tensors.h"
#include "work.h"

#include <math.h>
#include <string.h>

static fr_status use_arithmetic(fr_scope s)
{
    char text[1000];
    fr_array x = scaled(s, counting(s, FEW));
    TRY(fr_explain(&x, 1, text, sizeof text, NULL));
    CHECK_THAT(strncmp(text, "1 kernel ", 9) == 0, "%s", text);
    TRY(fr_async_eval(&x, 1));
    TRY(read_multiples(x, FEW, 1.25f));
    return compute(s, runs_on("cpu") ? MANY : FEW);
}

static fr_status use_function(fr_scope s)
{
    fr_array x = fr_placeholder(s, FR_SHAPE(FEW), FR_FLOAT32), y = scaled(s, x);
    fr_function function;
    TRY(fr_function_create(&x, 1, &y, 1, &function));
    x = counting(s, FEW);
    fr_function_call(s, function, &x, 1, NULL, &y, 1);
    CHECK_OK(fr_function_release(function));
    return read_multiples(y, FEW, 1.25f);
}

static fr_status use_events(fr_scope s)
{
    static _Thread_local float copy[FEW];
    fr_port port;
    test_calls calls;
    copy[FEW - 1] = 0;
    TRY(fr_port_open(&port));
    fr_event go = fr_user_event_create();
    fr_event copied = fr_copy_into(scaled(s, counting(s, FEW)),
                                   BUFFER(.memory = copy, .bytes = sizeof copy), &go, 1);
    fr_status watching = test_watch(port, copied, &calls);
    fr_user_event_complete(go);
    fr_status status = test_finish(copied);
    CHECK_OK(fr_event_release(go));
    CHECK_OK(fr_port_dispatch(port, NULL));
    CHECK(watching != FR_OK || (calls.calls == 1 && calls.status == status));
    CHECK_OK(fr_port_close(port));
    CHECK(status != FR_OK || !has_values() || copy[FEW - 1] == 1.25 * (FEW - 1));
    return status;
}

static fr_status use_files(fr_scope s)
{
    for (int format = 0; format < FORMAT_COUNT; format++) {
        TRY(save_as(format, counting(s, FEW)));
        TRY(read_multiples(load_as(s, format), FEW, 1));
    }
    return FR_OK;
}

static fr_status use_shared_memory(fr_scope s)
{
    struct DLManagedTensorVersioned *tensor;
    TRY(fr_to_dlpack(scaled(s, counting(s, FEW)), NULL, &tensor));
    TRY(read_multiples(fr_from_dlpack(s, tensor, NULL), FEW, 1.25f));
    fr_lease lease;
    TRY(fr_lease_open(scaled(s, counting(s, FEW)), NULL, &lease));
    CHECK_OK(fr_lease_release(lease));
    fr_pinned pinned;
    void *memory;
    TRY(fr_pinned_create(FR_DEFAULT_DEVICE, FEW, &pinned, &memory));
    CHECK_OK(fr_pinned_release(pinned));
    fr_collect();
    return FR_OK;
}

static fr_status use_custom_kernel(fr_scope s)
{
    return affords_kernels() ? compute_custom(s, 3) : FR_OK;
}

static fr_status read_four(fr_array x, const float expected[4])
{
    float values[4];
    TRY(fr_to_host(x, values, sizeof values));
    for (int i = 0; i < 4 && has_values(); i++)
        CHECK_THAT(fabsf(values[i] - expected[i]) < 1e-4f, "%g, not %g", values[i], expected[i]);
    return FR_OK;
}

static fr_status use_routines(fr_scope s)
{
    if (!affords_kernels()) return FR_OK;
    const float four[] = {4, 1, 2, 3};
    fr_array x = fr_from_host(s, four, sizeof four, FR_SHAPE(4), FR_FLOAT32);
    fr_array a = fr_reshape(s, x, FR_SHAPE(2, 2)), square = fr_matmul(s, a, a);
    TRY(read_four(square, (float[]){18, 7, 14, 11}));
    TRY(read_four(fr_sort(s, x, 0, false), (float[]){1, 2, 3, 4}));
    fr_array spectrum = fr_fft(s, fr_astype(s, x, FR_COMPLEX64), 4, 0, (fr_fft_norm)0);
    TRY(read_four(fr_real(s, spectrum), (float[]){10, 2, 2, 2}));
    return read_four(fr_solve(s, a, square), four);
}

static fr_status use_housekeeping(fr_scope s)
{
    fr_cache_info cache = {.struct_size = sizeof cache};
    TRY(fr_scope_status(s));
    TRY(fr_cache_get_info(&cache));
    TRY(test_finish(fr_stream_mark(FR_DEFAULT_STREAM)));
    TRY(fr_stream_synchronize(FR_DEFAULT_STREAM));
    return fr_device_trim(FR_DEFAULT_DEVICE);
}

int tour(bool (*is_excused)(fr_status status))
{
    static const struct {
        const char *name;
        fr_status (*use)(fr_scope s);
    } parts[] = {
        {"arithmetic", use_arithmetic},
        {"a function", use_function},
        {"events", use_events},
        {"files", use_files},
        {"shared memory", use_shared_memory},
        {"a custom kernel", use_custom_kernel},
        {"routines", use_routines},
        {"housekeeping", use_housekeeping},
    };
    int failures = 0;
    for (int i = 0; i < COUNT(parts); i++) {
        fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
        fr_status status = parts[i].use(s);
        failures += status != FR_OK;
        CHECK_THAT(status == FR_OK || (is_excused && is_excused(status)), "%s gave %s: %s",
                   parts[i].name, fr_status_name(status), fr_last_error());
        CHECK_OK(fr_scope_close(s));
    }
    return failures;
}
