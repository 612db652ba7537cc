/* The CUDA driver: loading it, its errors, and making a context current for the length of a call.
 */
#ifndef FR_BACKEND_CUDA_DRIVER_H
#define FR_BACKEND_CUDA_DRIVER_H

#include "backend/cuda/api.h"
#include "base/error.h"

#include <stdbool.h>

/* Valid once fr__cuda_load has succeeded. */
extern fr_cuda_calls fr__cuda;

/* Loads and initialises the driver, once. Having no device is an error. `version`, if not NULL,
 * gets the newest CUDA that it runs, as 1000 * major + 10 * minor. */
fr_error *fr__cuda_load(int *version);

__attribute__((returns_nonnull)) fr_error *fr__cuda_error(const char *call, unsigned result);

static inline fr_error *fr__cuda_check(const char *call, unsigned result)
{
    return result ? fr__cuda_error(call, result) : NULL;
}

/* Calls the driver, giving NULL or an error that names the call. */
#define FR_CUDA(name, ...) fr__cuda_check(#name, fr__cuda.name(__VA_ARGS__))

/* A reset by the host, such as cudaDeviceReset, destroys all that a primary context holds. Its
 * handle comes back to life, and the driver does not check the streams, events and kernels that it
 * is given. Only the id tells. */
typedef struct {
    fr_cu_context handle;
    unsigned long long id;
} fr_cuda_primary;

fr_error *fr__cuda_retain(int device, fr_cuda_primary *primary);

/* What to put back on the calling thread. */
typedef struct {
    bool pushed;
    bool relaxed;
    unsigned capture_mode;
} fr_cuda_entry;

/* Makes `context` current, until fr__cuda_leave. After a failure there is nothing to leave. */
fr_error *fr__cuda_enter(fr_cuda_primary context, fr_cuda_entry *entry);

/* The same, for calls that allocate or wait. While the host captures a graph on any thread, they
 * would otherwise fail and ruin its capture. */
fr_error *fr__cuda_enter_relaxed(fr_cuda_primary context, fr_cuda_entry *entry);

/* The same for those with nobody to report to, such as releases: a context that cannot be entered
 * has lost what it held already. */
bool fr__cuda_try_enter(fr_cuda_primary context, fr_cuda_entry *entry);

void fr__cuda_leave(fr_cuda_entry *entry);

/* FR_ERROR_BUSY while the host is capturing the stream into a graph. The legacy stream takes part
 * in the capture of any blocking stream. */
fr_error *fr__cuda_check_not_captured(fr_cu_stream stream);

#endif
