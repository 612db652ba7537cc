/* A device's queues share its plans. A plan gets its stream and its work area anew for each call,
 * under a lock. */
#include "backend/cuda/fft.h"

#include "backend/cuda/cufft_api.h"
#include "backend/cuda/library.h"
#include "backend/fft.h"
#include "base/library.h"
#include "base/memory.h"
#include "base/system.h"

enum { ALIGNMENT = 256 };

typedef struct {
    unsigned type; /* 0 while the plan is unused. */
    int64_t batch, n;
    int handle;
    uint64_t work_bytes; /* A multiple of ALIGNMENT, and not 0. */
    uint64_t last_use;
} plan;

typedef struct fr_cufft_context {
    fr_mutex lock;
    bool is_loaded;
    fr_error *missing; /* Why it cannot be loaded. */
    fr_cufft_calls calls;
    uint64_t clock;
    plan plans[FR_CUFFT_PLAN_COUNT];
} cufft;

#define FR_ROW(result, name, ...) {#name, offsetof(fr_cufft_calls, name)},
static const fr_symbol symbols[] = {FR_CUFFT_CALLS(FR_ROW)};
#undef FR_ROW

static fr_error *check(const char *call, unsigned result)
{
    if (!result) return NULL;
    fr_status status = result == FR_CUFFT_ALLOC_FAILED ? FR_ERROR_NO_MEMORY : FR_ERROR_DEVICE;
#define FR_ROW(name, value) \
    if (result == (value)) return fr__error(status, "%s: " #name, call);
    FR_CUFFT_ERRORS(FR_ROW)
#undef FR_ROW
    return fr__error(status, "%s: cuFFT error %u", call, result);
}

#define CUFFT(calls, name, ...) check(#name, (calls).name(__VA_ARGS__))

static fr_error *accept_library(void *library, fr_cuda_target target, void *calls)
{
    (void)target;
    return fr__library_bind(library, symbols, FR_COUNT(symbols), calls);
}

/* CUDA 12's cuFFT may be linked to an nvJitLink that lies off the loader's path. That is sought
 * only when needed, as the copy found first could be too old for another library of the host's. */
static fr_error *load(fr_cuda_target target, fr_cufft_calls *calls)
{
    static const fr_toolkit_library wanted = {"libcufft.so", "nvidia-cufft", accept_library, 1};
    fr_error *error = fr__toolkit_load(&wanted, target, calls);
    if (!error || !fr__toolkit_preload("libnvJitLink.so.12")) return error;
    fr__error_release(error);
    return fr__toolkit_load(&wanted, target, calls);
}

fr_error *fr__cufft_probe(fr_text *description)
{
    fr_cufft_calls calls;
    int version;
    FR_TRY(load(fr__cuda_any_device(), &calls));
    FR_TRY(CUFFT(calls, cufftGetVersion, &version));
    fr__text_printf(description, "%d.%d.%d", version / 1000, version / 100 % 10, version % 100);
    return NULL;
}

/* NULL without memory. */
static cufft *state_of(fr_cuda_context *context)
{
    cufft *state = context->fft;
    if (state) return state;
    cufft *made = fr__alloc(sizeof *made);
    if (!made) return NULL;
    *made = (cufft){.lock = FR_MUTEX_INIT};
    if (atomic_compare_exchange_strong(&context->fft, &state, made)) return made;
    fr__free(made);
    return state;
}

static fr_error *load_once(cufft *state, fr_cuda_target target)
{
    if (state->is_loaded || state->missing) return fr__error_retain(state->missing);
    fr_error *error = load(target, &state->calls);
    state->is_loaded = !error;
    if (error && error->status != FR_ERROR_NO_MEMORY) {
        fr__log("Fourier transforms use generated kernels: %s", error->message);
        state->missing = fr__error_retain(error);
    }
    return error;
}

static unsigned type_of(const fr_routine *routine)
{
    bool is_double = fr__dtypes[routine->dtype].part == FR_FLOAT64;
    switch (routine->variant) {
    case FR_FFT_FROM_REAL: return is_double ? FR_CUFFT_D2Z : FR_CUFFT_R2C;
    case FR_FFT_TO_REAL: return is_double ? FR_CUFFT_Z2D : FR_CUFFT_C2R;
    default: return is_double ? FR_CUFFT_Z2Z : FR_CUFFT_C2C;
    }
}

/* Without a layout, cuFFT takes rows to be dense. */
static fr_error *make_plan(const cufft *state, plan *made)
{
    long long n = made->n;
    size_t work_bytes = 0;
    FR_TRY(CUFFT(state->calls, cufftCreate, &made->handle));
    fr_error *error = CUFFT(state->calls, cufftSetAutoAllocation, made->handle, 0);
    if (!error)
        error = CUFFT(state->calls, cufftMakePlanMany64, made->handle, 1, &n, NULL, 1, 1, NULL, 1,
                      1, made->type, made->batch, &work_bytes);
    if (error) state->calls.cufftDestroy(made->handle);
    made->work_bytes = (work_bytes / ALIGNMENT + 1) * ALIGNMENT;
    return error;
}

static const plan *known_plan(cufft *state, const fr_routine *routine)
{
    unsigned type = type_of(routine);
    for (plan *p = state->plans; p < state->plans + FR_CUFFT_PLAN_COUNT; p++) {
        if (p->type != type || p->batch != routine->batch || p->n != routine->n) continue;
        p->last_use = ++state->clock;
        return p;
    }
    return NULL;
}

/* A new plan takes the place of the one that was used longest ago. */
static fr_error *find_plan(cufft *state, const fr_routine *routine, const plan **found)
{
    *found = known_plan(state, routine);
    if (*found) return NULL;
    /* Planning uses the legacy stream, whatever the plan's own will be. */
    FR_TRY(fr__cuda_check_not_captured((fr_cu_stream)FR_CU_STREAM_LEGACY));
    plan *oldest = state->plans;
    for (plan *p = state->plans; p < state->plans + FR_CUFFT_PLAN_COUNT; p++)
        if (p->last_use < oldest->last_use) oldest = p;
    if (oldest->type) state->calls.cufftDestroy(oldest->handle);
    *oldest = (plan){0};
    *found = oldest;
    plan wanted = {type_of(routine), routine->batch, routine->n, .last_use = ++state->clock};
    FR_TRY(make_plan(state, &wanted));
    *oldest = wanted;
    return NULL;
}

/* Of a copy of the input, after the work area. cuFFT overwrites half spectra, and wants real rows
 * aligned as complex numbers are. */
static uint64_t copy_bytes(const fr_routine *routine)
{
    uint64_t column_bytes = (uint64_t)routine->batch * fr__dtypes[routine->dtype].size;
    switch (routine->variant) {
    case FR_FFT_FROM_REAL: return column_bytes * (uint64_t)routine->n;
    case FR_FFT_TO_REAL: return column_bytes * (uint64_t)fr__half_spectrum(routine->n);
    default: return 0;
    }
}

/* It has a stream and memory only when it is run. */
typedef struct {
    fr_cuda_context *context;
    const fr_routine *routine;
    fr_cu_stream stream;
    const fr_routine_memory *memory;
    uint64_t workspace_bytes;
} request;

static fr_error *size_workspace(void *argument)
{
    request *r = argument;
    cufft *state = r->context->fft;
    fr__lock(&state->lock);
    const plan *found = NULL;
    fr_error *error = load_once(state, r->context->target);
    if (!error) error = find_plan(state, r->routine, &found);
    if (!error) r->workspace_bytes = found->work_bytes + copy_bytes(r->routine);
    fr__unlock(&state->lock);
    return error;
}

static fr_error *prepare(void *context, const fr_routine *routine, uint64_t *workspace_bytes)
{
    if (!state_of(context)) return fr__no_memory();
    request r = {context, .routine = routine};
    /* cuFFT compiles kernels for some plans. */
    static fr_library_entry planning = {size_workspace, .stack_bytes = FR_DEEP_STACK_BYTES};
    FR_TRY(fr__cuda_call_library(&planning, context, &r));
    *workspace_bytes = r.workspace_bytes;
    return NULL;
}

static fr_error *execute(const cufft *state, const plan *p, fr_fft_variant variant, void *x,
                         void *y)
{
    int direction = variant == FR_FFT_TO_TIME ? FR_CUFFT_INVERSE : FR_CUFFT_FORWARD;
    switch (p->type) {
    case FR_CUFFT_C2C: return CUFFT(state->calls, cufftExecC2C, p->handle, x, y, direction);
    case FR_CUFFT_Z2Z: return CUFFT(state->calls, cufftExecZ2Z, p->handle, x, y, direction);
    case FR_CUFFT_R2C: return CUFFT(state->calls, cufftExecR2C, p->handle, x, y);
    case FR_CUFFT_D2Z: return CUFFT(state->calls, cufftExecD2Z, p->handle, x, y);
    case FR_CUFFT_C2R: return CUFFT(state->calls, cufftExecC2R, p->handle, x, y);
    default: return CUFFT(state->calls, cufftExecZ2D, p->handle, x, y);
    }
}

static fr_error *transform(cufft *state, fr_cu_stream stream, const fr_routine *routine,
                           const fr_routine_memory *memory)
{
    const plan *p = NULL;
    FR_TRY(find_plan(state, routine, &p));
    if (p->work_bytes + copy_bytes(routine) > memory->workspace_bytes)
        return fr__error(FR_ERROR_DEVICE, "cuFFT's plan was made again, and needs more workspace");

    uint64_t size = fr__dtypes[routine->dtype].size;
    fr_cu_pointer input = memory->inputs[0] + (uint64_t)memory->offsets[0] * size;
    bool is_misaligned = routine->variant == FR_FFT_FROM_REAL && input % (2 * size) != 0;
    if (is_misaligned || routine->variant == FR_FFT_TO_REAL) {
        fr_cu_pointer copy = memory->workspace + p->work_bytes;
        FR_TRY(FR_CUDA(cuMemcpyDtoDAsync_v2, copy, input, copy_bytes(routine), stream));
        input = copy;
    }
    FR_TRY(CUFFT(state->calls, cufftSetStream, p->handle, stream));
    FR_TRY(CUFFT(state->calls, cufftSetWorkArea, p->handle, fr__pointer(memory->workspace)));
    return execute(state, p, (fr_fft_variant)routine->variant, fr__pointer(input),
                   fr__pointer(memory->result));
}

static fr_error *queue_transform(void *argument)
{
    const request *r = argument;
    return transform(r->context->fft, r->stream, r->routine, r->memory);
}

static fr_error *run(void *opaque, const fr_routine *routine, const fr_routine_memory *memory)
{
    static fr_library_entry transforming = {.call = queue_transform};
    static fr_library_entry planning_again = {queue_transform, .stack_bytes = FR_DEEP_STACK_BYTES};
    const fr_cuda_queue *queue = opaque;
    cufft *state = queue->context->fft;
    request r = {queue->context, routine, queue->stream, .memory = memory};
    fr__lock(&state->lock);
    fr_library_entry *entry = known_plan(state, routine) ? &transforming : &planning_again;
    fr_error *error = fr__cuda_call_library(entry, queue->context, &r);
    fr__unlock(&state->lock);
    return fr__error_within(error, "%lld %s transforms of length %lld", (long long)routine->batch,
                            fr__dtypes[routine->dtype].name, (long long)routine->n);
}

const fr_routine_library fr__cufft = {prepare, run, .waits = false};
