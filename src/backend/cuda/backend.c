/* The CUDA back end. It works in each device's primary context, which it shares with every other
 * CUDA library in the process, and so never releases, resets or configures. */
#include "backend/backend.h"

#include "backend/cuda/cusolver.h"
#include "backend/cuda/fft.h"
#include "backend/cuda/launch.h"
#include "backend/cuda/library.h"
#include "backend/cuda/memory.h"
#include "backend/users_kernel.h"
#include "base/memory.h"
#include "base/system.h"
#include "emit/emit.h"

static fr_error *probe_driver(fr_text *description)
{
    int version;
    FR_TRY(fr__cuda_load(&version));
    fr__text_printf(description, "for CUDA %d.%d", version / 1000, version % 1000 / 10);
    return NULL;
}

fr_cuda_target fr__cuda_any_device(void)
{
    fr_cuda_target target = {0};
    fr__error_release(fr__cuda_load(&target.driver_version));
    return target;
}

static fr_error *probe_nvrtc(fr_text *description)
{
    fr_nvrtc nvrtc;
    FR_TRY(fr__nvrtc_load(fr__cuda_any_device(), &nvrtc));
    fr__text_printf(description, "%d.%d", nvrtc.major, nvrtc.minor);
    return NULL;
}

static fr_error *probe_cublaslt(fr_text *description)
{
    fr_cublaslt blas;
    FR_TRY(fr__cublaslt_load(fr__cuda_any_device(), &blas));
    fr__text_printf(description, "%zu.%zu.%zu", blas.version / 10000, blas.version / 100 % 100,
                    blas.version % 100);
    return NULL;
}

static fr_error *count_devices(int *count)
{
    FR_TRY(fr__cuda_load(NULL));
    return FR_CUDA(cuDeviceGetCount, count);
}

static bool is_gpu(int index)
{
    (void)index;
    return true;
}

static fr_error *describe_device(int device, fr_capabilities *capabilities, int *architecture)
{
    int major, minor, units, shared;
    size_t bytes;
    FR_TRY(FR_CUDA(cuDeviceGetAttribute, &major, FR_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                   device));
    FR_TRY(FR_CUDA(cuDeviceGetAttribute, &minor, FR_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                   device));
    FR_TRY(
        FR_CUDA(cuDeviceGetAttribute, &units, FR_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device));
    FR_TRY(FR_CUDA(cuDeviceGetAttribute, &shared,
                   FR_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, device));
    FR_TRY(FR_CUDA(cuDeviceTotalMem_v2, &bytes, device));
    *architecture = 10 * major + minor;
    *capabilities = (fr_capabilities){
        .is_gpu = true,
        .has_float64 = true,
        .has_atomics64 = true,
        .has_narrow_floats = major >= 8,
        .starts_groups_in_order = true,
        .load_stalls_driver = true,
        .compute_units = (uint32_t)units,
        .max_group_size = 1024, /* __launch_bounds__ keeps a kernel's registers within it. */
        .max_custom_group_size = 1024,
        .subgroup_size = 32,
        .max_arguments = FR_MAX_ARGUMENTS,
        .local_memory_bytes = (uint64_t)shared,
        .memory_bytes = bytes,
        .max_allocation_bytes = bytes,
    };
    return FR_CUDA(cuDeviceGetName, capabilities->description,
                   (int)sizeof capabilities->description - 1, device);
}

/* The driver is no part of it: a cubin does not pass through the driver's compiler. */
static fr_error *identify_compiler(const fr_nvrtc *nvrtc, fr_capabilities *capabilities)
{
    fr_text identity = {0};
    fr__nvrtc_describe(nvrtc, &identity);
    bool failed = identity.failed;
    fr__copy_string(capabilities->compiler_identity, sizeof capabilities->compiler_identity,
                    fr__text_string(&identity));
    fr__text_free(&identity);
    return failed ? fr__no_memory() : NULL;
}

static fr_error *prepare_context(int index, fr_cuda_context *context, fr_capabilities *capabilities)
{
    fr_cuda_target *target = &context->target;
    int device;
    FR_TRY(fr__cuda_load(&target->driver_version));
    FR_TRY(FR_CUDA(cuDeviceGet, &device, index));
    FR_TRY(describe_device(device, capabilities, &target->architecture));
    FR_TRY(fr__nvrtc_load(*target, &context->nvrtc));
    context->starts_kernels_early = capabilities->starts_kernels_early =
        context->nvrtc.architecture >= FR_CUDA_EARLY_START_ARCHITECTURE;
    FR_TRY(identify_compiler(&context->nvrtc, capabilities));
    context->shared_bytes = capabilities->local_memory_bytes;
    context->headroom_bytes = fr__cuda_headroom(capabilities->memory_bytes);
    FR_TRY(
        fr__helper_setting_init(&context->helper, (void *)context->nvrtc.calls.nvrtcVersion, NULL));
    return fr__cuda_retain(device, &context->primary);
}

static fr_error *open_context(int index, void **opened, fr_capabilities *capabilities)
{
    fr_cuda_context *context = fr__alloc(sizeof *context);
    if (!context) return fr__no_memory();
    *context = (fr_cuda_context){.index = index, .blas_lock = FR_MUTEX_INIT};
    fr_error *error = prepare_context(index, context, capabilities);
    if (error) {
        fr__helper_setting_free(&context->helper);
        fr__free(context);
    } else {
        *opened = context;
    }
    return error;
}

/* Non-blocking, so that the host's work on the legacy stream and ours do not wait for each other.
 */
static fr_error *create_stream(fr_cuda_queue *queue)
{
    fr_cuda_entry entry;
    FR_TRY(fr__cuda_enter_relaxed(queue->context->primary, &entry));
    fr_error *error = FR_CUDA(cuStreamCreate, &queue->stream, FR_CU_STREAM_NON_BLOCKING);
    fr__cuda_leave(&entry);
    return error;
}

static fr_error *open_queue(void *context, void **opened)
{
    fr_cuda_queue *queue = fr__alloc(sizeof *queue);
    if (!queue) return fr__no_memory();
    *queue = (fr_cuda_queue){.context = context};
    fr_error *error = create_stream(queue);
    if (error)
        fr__free(queue);
    else
        *opened = queue;
    return error;
}

static void emit(void *context, const fr_ir *ir, fr_text *source)
{
    (void)context;
    fr__emit(&fr__cuda_c, ir, source);
}

typedef struct {
    const fr_nvrtc *nvrtc;
    const char *source;
    fr_text *binary;
} compilation;

static fr_error *run_nvrtc(void *argument)
{
    const compilation *c = argument;
    return fr__nvrtc_compile(c->nvrtc, c->source, c->binary);
}

static fr_error *compile(void *opaque, const char *source, fr_text *binary)
{
    static fr_library_entry compiling = {run_nvrtc, .stack_bytes = FR_DEEP_STACK_BYTES};
    const fr_cuda_context *context = opaque;
    return fr__cuda_call_library(&compiling, NULL, &(compilation){&context->nvrtc, source, binary});
}

static fr_error *compile_apart(void *opaque, const fr_ir *ir, const char *source, fr_text *binary)
{
    const fr_cuda_context *context = opaque;
    fr_compile_job job = {
        {FR_VENDOR_NVRTC, context->nvrtc.architecture, .is_native = ir->form == FR_IR_NATIVE},
        {[FR_JOB_ENTRY] = fr__entry_name(ir), [FR_JOB_SOURCE] = source},
    };
    return fr__helper_compile(&context->helper, job, binary);
}

static fr_error *synchronize(void *opaque)
{
    const fr_cuda_queue *queue = opaque;
    fr_cuda_entry entry;
    FR_TRY(fr__cuda_enter_relaxed(queue->context->primary, &entry));
    fr_error *error = FR_CUDA(cuStreamSynchronize, queue->stream);
    fr__cuda_leave(&entry);
    return error;
}

static fr_error *make_blas_handle(void *blas)
{
    return fr__cublaslt_start(blas);
}

/* Under the lock. It goes on from where an earlier call failed. */
static fr_error *start_blas(fr_cuda_context *context)
{
    if (context->blas_state == BLAS_UNLOADED) {
        FR_TRY(fr__cublaslt_load(context->target, &context->blas));
        context->blas_state = BLAS_LOADED;
    }
    if (context->blas_state == BLAS_LOADED) {
        static fr_library_entry starting = {.call = make_blas_handle};
        FR_TRY(fr__cuda_call_library(&starting, context, &context->blas));
        context->blas_state = BLAS_READY;
    }
    return NULL;
}

static bool can_multiply(void *opaque, fr_dtype dtype)
{
    fr_cuda_context *context = opaque;
    if (!fr__cublaslt_takes(context->target.architecture, dtype)) return false;
    fr__lock(&context->blas_lock);
    fr_error *error = context->is_blas_missing ? NULL : start_blas(context);
    if (error && error->status != FR_ERROR_NO_MEMORY) {
        fr__log("matrix products use a generated kernel: %s", error->message);
        context->is_blas_missing = true;
    }
    fr__error_release(error);
    /* The plan is cached, so a passing shortage on the device must not decide it. */
    bool is_usable = !context->is_blas_missing && context->blas_state != BLAS_UNLOADED;
    fr__unlock(&context->blas_lock);
    return is_usable;
}

typedef struct {
    fr_cuda_queue *queue;
    const fr_matrix_product *product;
} multiplication;

static fr_error *queue_product(void *argument)
{
    const multiplication *m = argument;
    fr_cuda_queue *queue = m->queue;
    if (!queue->multiplier) FR_TRY(fr__multiplier_open(&queue->context->blas, &queue->multiplier));
    return fr__multiplier_run(queue->multiplier, queue->stream, m->product);
}

static fr_error *multiply(void *opaque, const fr_matrix_product *product)
{
    fr_cuda_queue *queue = opaque;
    fr_cuda_context *context = queue->context;
    if (!queue->multiplier) {
        fr__lock(&context->blas_lock);
        fr_error *error = start_blas(context);
        fr__unlock(&context->blas_lock);
        FR_TRY(error);
    }
    static fr_library_entry multiplying = {.call = queue_product};
    return fr__cuda_call_library(&multiplying, context, &(multiplication){queue, product});
}

static const fr_component components[] = {
    {"driver", probe_driver},   {"NVRTC", probe_nvrtc},           {"cuBLASLt", probe_cublaslt},
    {"cuFFT", fr__cufft_probe}, {"cuSOLVER", fr__cusolver_probe},
};

const fr_backend fr__cuda_backend = {
    .name = "cuda",
    .components = components,
    .component_count = FR_COUNT(components),
    .count_devices = count_devices,
    .is_gpu = is_gpu,
    .open = open_context,
    .open_queue = open_queue,
    .allocate = fr__cuda_allocate,
    .free = fr__cuda_free,
    .write = fr__cuda_write,
    .read = fr__cuda_read,
    .copy_out = fr__cuda_copy_out,
    .zero = fr__cuda_zero,
    .emit = emit,
    .compile = compile,
    .compile_apart = compile_apart,
    .load = fr__cuda_load_kernel,
    .unload = fr__cuda_unload_kernel,
    .launch = fr__cuda_launch,
    .synchronize = synchronize,
    .timer = &fr__cuda_timer,
    .recorder = &fr__cuda_recorder,
    .sharing = &fr__cuda_sharing,
    .can_multiply = can_multiply,
    .multiply = multiply,
    .adds_bias = true,
    .routines[FR_FAMILY_FFT] = &fr__cufft,
    .routines[FR_FAMILY_FACTORISATION] = &fr__cusolver_routines,
};
