#include "backend/cuda/cusolver.h"

#include "base/library.h"
#include "base/memory.h"
#include "base/system.h"

#include <stdio.h>

struct fr_cusolver_context {
    fr_cusolver_calls calls;
    fr_error *missing; /* Why the library did not load. */
    fr_solver sizing;
};

/* Guards every context's state. */
static fr_mutex mutex = FR_MUTEX_INIT;

#define FR_ROW(result, name, ...) {#name, offsetof(fr_cusolver_calls, name)},
static const fr_symbol symbols[] = {FR_CUSOLVER_CALLS(FR_ROW, void, void, void, void)};
static const fr_symbol optional_symbols[] = {FR_CUSOLVER_OPTIONAL_CALLS(FR_ROW)};
#undef FR_ROW

fr_error *fr__cusolver_check(const char *call, unsigned result)
{
    if (!result) return NULL;
    if (result == FR_CUSOLVER_STATUS_ALLOC_FAILED)
        return fr__error(FR_ERROR_NO_MEMORY, "%s: cuSOLVER ran out of memory", call);
    return fr__error(FR_ERROR_DEVICE, "%s: cuSOLVER error %u", call, result);
}

static fr_error *accept_library(void *library, fr_cuda_target target, void *calls)
{
    (void)target;
    *(fr_cusolver_calls *)calls = (fr_cusolver_calls){0};
    fr__error_release(
        fr__library_bind(library, optional_symbols, FR_COUNT(optional_symbols), calls));
    return fr__library_bind(library, symbols, FR_COUNT(symbols), calls);
}

/* In the order in which they need each other. cuSPARSE has one major version in both toolkits. */
static bool preload_dependencies(int major)
{
    static const char *const stems[] = {"libnvJitLink.so", "libcublasLt.so", "libcublas.so"};
    for (size_t i = 0; i < FR_COUNT(stems); i++) {
        char file[32];
        (void)snprintf(file, sizeof file, "%s.%d", stems[i], major);
        if (!fr__toolkit_preload(file)) return false;
    }
    return fr__toolkit_preload("libcusparse.so.12");
}

/* It mostly finds what it needs beside itself, and those copies are the ones that suit it. But some
 * Python packages put each library in a folder that the others do not know. */
static fr_error *load(fr_cuda_target target, fr_cusolver_calls *calls)
{
    static const fr_toolkit_library wanted = {"libcusolver.so", "nvidia-cusolver", accept_library,
                                              1};
    fr_error *error = fr__toolkit_load(&wanted, target, calls);
    for (int major = 13; error && major >= 12; major--) {
        if (target.driver_version && target.driver_version / 1000 < major) continue;
        if (!preload_dependencies(major)) continue;
        fr__error_release(error);
        error = fr__toolkit_load(&wanted, target, calls);
    }
    return error;
}

fr_error *fr__cusolver_probe(fr_text *description)
{
    fr_cusolver_calls calls;
    const fr_solver solver = {.calls = &calls};
    int major, minor, patch;
    FR_TRY(load(fr__cuda_any_device(), &calls));
    FR_TRY(FR_SOLVER(&solver, cusolverGetProperty, FR_MAJOR_VERSION, &major));
    FR_TRY(FR_SOLVER(&solver, cusolverGetProperty, FR_MINOR_VERSION, &minor));
    FR_TRY(FR_SOLVER(&solver, cusolverGetProperty, FR_PATCH_LEVEL, &patch));
    fr__text_printf(description, "%d.%d.%d", major, minor, patch);
    return NULL;
}

/* Leaves `opened` as it was on failure. */
static fr_error *open_solver(const fr_cusolver_calls *calls, fr_cu_stream stream, fr_solver *opened)
{
    fr_solver s = {.calls = calls};
    FR_TRY(FR_SOLVER(&s, cusolverDnCreate, &s.handle));
    fr_error *error = stream ? FR_SOLVER(&s, cusolverDnSetStream, s.handle, stream) : NULL;
    if (!error) error = FR_SOLVER(&s, cusolverDnCreateParams, &s.options);
    if (error)
        calls->cusolverDnDestroy(s.handle);
    else
        *opened = s;
    return error;
}

/* Only a library that is missing is not tried again. */
static fr_error *start(fr_cuda_context *context)
{
    struct fr_cusolver_context *state = context->solver;
    if (!state) {
        state = fr__alloc_zeroed(1, sizeof *state);
        if (!state) return fr__no_memory();
        state->missing = load(context->target, &state->calls);
        if (state->missing && state->missing->status == FR_ERROR_NO_MEMORY) {
            fr_error *error = state->missing;
            fr__free(state);
            return error;
        }
        if (state->missing)
            fr__log("factorisations will use the host: %s", state->missing->message);
        context->solver = state;
    }
    if (state->missing) return fr__error_retain(state->missing);
    return state->sizing.handle ? NULL : open_solver(&state->calls, NULL, &state->sizing);
}

fr_error *fr__with_sizing_solver(fr_cuda_context *context,
                                 fr_error *(*use)(const fr_solver *solver, void *argument),
                                 void *argument)
{
    fr__lock(&mutex);
    fr_error *error = start(context);
    if (!error) error = use(&context->solver->sizing, argument);
    fr__unlock(&mutex);
    return error;
}

fr_error *fr__solver_of(fr_cuda_queue *queue, const fr_solver **solver)
{
    if (!queue->solver) queue->solver = fr__alloc_zeroed(1, sizeof *queue->solver);
    if (!queue->solver) return fr__no_memory();
    *solver = queue->solver;
    if (queue->solver->handle)
        return FR_SOLVER(*solver, cusolverDnSetStream, queue->solver->handle, queue->stream);
    return open_solver(&queue->context->solver->calls, queue->stream, queue->solver);
}
