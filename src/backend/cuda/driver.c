#include "backend/cuda/driver.h"

#include "base/library.h"
#include "base/lifecycle.h"

enum { OLDEST_VERSION = 12000 };

#define INSTALL_DRIVER "install NVIDIA's driver, version 525 or later"

fr_cuda_calls fr__cuda;
static int driver_version;

#define FR_ROW(result, name, ...) {#name, offsetof(fr_cuda_calls, name)},
static const fr_symbol symbols[] = {FR_CUDA_CALLS(FR_ROW)};
/* Before 12.8 there is only the first cuEventElapsedTime, which has the same parameters. */
static const fr_symbol optional_symbols[] = {
    {"cuEventElapsedTime", offsetof(fr_cuda_calls, cuEventElapsedTime_v2)},
    FR_CUDA_OPTIONAL_CALLS(FR_ROW)};
#undef FR_ROW

static fr_status status_of(unsigned result)
{
#define FR_ROW(name, value) value,
    static const unsigned sticky[] = {FR_CUDA_STICKY_ERRORS(FR_ROW)};
#undef FR_ROW
    for (size_t i = 0; i < FR_COUNT(sticky); i++)
        if (result == sticky[i]) return FR_ERROR_DEVICE_LOST;
    switch (result) {
    case FR_CUDA_ERROR_OUT_OF_MEMORY: return FR_ERROR_NO_MEMORY;
    case FR_CUDA_ERROR_INVALID_IMAGE:
    case FR_CUDA_ERROR_NO_BINARY_FOR_GPU: return FR_ERROR_COMPILE;
    default: return FR_ERROR_DEVICE;
    }
}

fr_error *fr__cuda_error(const char *call, unsigned result)
{
    const char *name = NULL, *meaning = NULL;
    if (fr__cuda.cuGetErrorName(result, &name) || fr__cuda.cuGetErrorString(result, &meaning))
        return fr__error(status_of(result), "%s: CUDA error %u", call, result);
    return fr__error(status_of(result), "%s: %s (%s)", call, meaning, name);
}

/* Consumes `error`. A shortage may pass, and needs no advice. */
static fr_error *unavailable(fr_error *error, const char *advice)
{
    if (error->status == FR_ERROR_NO_MEMORY) return error;
    return fr__error_append(error, FR_ERROR_UNAVAILABLE, "; %s", advice);
}

static fr_error *initialise(void)
{
    static const char *const names[] = {"libcuda.so.1"};
    void *library;
    fr_error *error = fr__library_open(names, FR_COUNT(names), &library);
    if (!error) error = fr__library_bind(library, symbols, FR_COUNT(symbols), &fr__cuda);
    if (error) return unavailable(error, INSTALL_DRIVER);
    for (size_t i = 0; i < FR_COUNT(optional_symbols); i++)
        fr__error_release(fr__library_bind(library, &optional_symbols[i], 1, &fr__cuda));

    unsigned result = fr__cuda.cuInit(0);
    if (result == FR_CUDA_ERROR_STUB_LIBRARY)
        return fr__error(FR_ERROR_UNAVAILABLE,
                         "libcuda.so.1 is the toolkit's stub; take its folder off the loader's "
                         "path, and " INSTALL_DRIVER);
    if (result == FR_CUDA_ERROR_NOT_INITIALIZED)
        return unavailable(fr__cuda_error("cuInit", result),
                           "that is expected in the child of a fork, if any library of the "
                           "parent had used CUDA");
    int count = 0;
    if (!result) result = fr__cuda.cuDeviceGetCount(&count);
    if (result == FR_CUDA_ERROR_NO_DEVICE || (!result && !count))
        return fr__error(FR_ERROR_UNAVAILABLE, "NVIDIA's driver finds no GPU; check nvidia-smi and "
                                               "CUDA_VISIBLE_DEVICES");
    error = fr__cuda_check("cuInit", result);
    if (!error) error = FR_CUDA(cuDriverGetVersion, &driver_version);
    if (error) return unavailable(error, "check that nvidia-smi works, or reinstall the driver");
    if (driver_version < OLDEST_VERSION)
        return fr__error(FR_ERROR_UNAVAILABLE, "the driver is for CUDA %d.%d; " INSTALL_DRIVER,
                         driver_version / 1000, driver_version % 1000 / 10);
    return NULL;
}

fr_error *fr__cuda_load(int *version)
{
    static fr_loading loading;
    fr_error *error = fr__enter_vendor_code();
    if (!error) {
        error = fr__load_once(&loading, initialise);
        fr__leave_vendor_code();
    }
    if (version) *version = error ? 0 : driver_version;
    return error;
}

fr_error *fr__cuda_retain(int device, fr_cuda_primary *primary)
{
    FR_TRY(fr__enter_vendor_code());
    unsigned result = fr__cuda.cuDevicePrimaryCtxRetain(&primary->handle, device);
    fr__leave_vendor_code();
    fr_error *error = fr__cuda_check("cuDevicePrimaryCtxRetain", result);
    if (result == FR_CUDA_ERROR_DEVICE_UNAVAILABLE)
        return unavailable(error, "its compute mode may reserve it for another process");
    return error ? error : FR_CUDA(cuCtxGetId, primary->handle, &primary->id);
}

static fr_error *check_not_reset(fr_cuda_primary context)
{
    unsigned long long id = 0;
    unsigned result = fr__cuda.cuCtxGetId(context.handle, &id);
    if (result == FR_CUDA_ERROR_CONTEXT_IS_DESTROYED || (!result && id != context.id))
        return fr__error(FR_ERROR_DEVICE_LOST, "the host has reset the device's primary context");
    return fr__cuda_check("cuCtxGetId", result);
}

fr_error *fr__cuda_enter(fr_cuda_primary context, fr_cuda_entry *entry)
{
    FR_TRY(check_not_reset(context));
    fr_cu_context current = NULL;
    FR_TRY(FR_CUDA(cuCtxGetCurrent, &current));
    *entry = (fr_cuda_entry){.pushed = current != context.handle};
    return entry->pushed ? FR_CUDA(cuCtxPushCurrent_v2, context.handle) : NULL;
}

fr_error *fr__cuda_enter_relaxed(fr_cuda_primary context, fr_cuda_entry *entry)
{
    FR_TRY(fr__cuda_enter(context, entry));
    entry->capture_mode = FR_CU_STREAM_CAPTURE_MODE_RELAXED;
    entry->relaxed = fr__cuda.cuThreadExchangeStreamCaptureMode(&entry->capture_mode) == 0;
    return NULL;
}

bool fr__cuda_try_enter(fr_cuda_primary context, fr_cuda_entry *entry)
{
    fr_error *error = fr__cuda_enter_relaxed(context, entry);
    bool entered = !error;
    fr__error_release(error);
    return entered;
}

/* These fail only once the driver has shut down, when there is nothing left to restore. */
void fr__cuda_leave(fr_cuda_entry *entry)
{
    fr_cu_context popped;
    if (entry->relaxed) fr__cuda.cuThreadExchangeStreamCaptureMode(&entry->capture_mode);
    if (entry->pushed) fr__cuda.cuCtxPopCurrent_v2(&popped);
}

fr_error *fr__cuda_check_not_captured(fr_cu_stream stream)
{
    unsigned status = FR_CU_STREAM_CAPTURE_STATUS_NONE;
    unsigned result = fr__cuda.cuStreamIsCapturing(stream, &status);
    if (result == FR_CUDA_ERROR_STREAM_CAPTURE_IMPLICIT)
        return fr__error(FR_ERROR_BUSY, "the legacy stream cannot be used while a blocking stream "
                                        "is being captured into a graph");
    FR_TRY(fr__cuda_check("cuStreamIsCapturing", result));
    if (status == FR_CU_STREAM_CAPTURE_STATUS_NONE) return NULL;
    return fr__error(FR_ERROR_BUSY, "the stream is being captured into a graph");
}
