/* The CUDA back end. It works in each device's primary context, which it shares with every other
 * CUDA library in the process, and so never releases, resets or configures. */
#include "backend/backend.h"

#include "backend/cuda/cusolver.h"
#include "backend/cuda/fft.h"
#include "backend/cuda/launch.h"
#include "backend/cuda/state.h"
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
    int version;
    fr_error *error = fr__cuda_load(&version);
    fr_cuda_target target = {.driver_version = error ? 0 : version};
    fr__error_release(error);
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
    FR_TRY(
        fr__helper_setting_init(&context->helper, (void *)context->nvrtc.calls.nvrtcVersion, NULL));
    return FR_CUDA(cuDevicePrimaryCtxRetain, &context->primary, device);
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

static fr_error *allocate(void *opaque, uint64_t bytes, fr_memory *memory)
{
    const fr_cuda_context *context = opaque;
    fr_cuda_entry entry;
    fr_cu_pointer pointer = 0;
    FR_TRY(fr__cuda_enter_relaxed(context->primary, &entry));
    fr_error *error = FR_CUDA(cuMemAlloc_v2, &pointer, bytes);
    fr__cuda_leave(&entry);
    *memory = pointer;
    return error;
}

static void free_memory(void *opaque, fr_memory memory)
{
    const fr_cuda_context *context = opaque;
    fr_cuda_entry entry;
    if (!fr__cuda_try_enter(context->primary, &entry)) return;
    fr__cuda.cuMemFree_v2(memory);
    fr__cuda_leave(&entry);
}

/* The driver pipelines pageable memory through pinned buffers of its own, here and in reads. */
static fr_error *write_memory(void *opaque, fr_memory to, uint64_t offset, const void *from,
                              size_t bytes)
{
    const fr_cuda_queue *queue = opaque;
    fr_cuda_entry entry;
    FR_TRY(fr__cuda_enter_relaxed(queue->context->primary, &entry));
    fr_error *error = FR_CUDA(cuMemcpyHtoDAsync_v2, to + offset, from, bytes, queue->stream);
    if (!error) error = FR_CUDA(cuStreamSynchronize, queue->stream);
    fr__cuda_leave(&entry);
    return error;
}

static fr_error *read_memory(void *opaque, fr_memory from, uint64_t offset, void *to, size_t bytes)
{
    const fr_cuda_queue *queue = opaque;
    fr_cuda_entry entry;
    FR_TRY(fr__cuda_enter_relaxed(queue->context->primary, &entry));
    fr_error *error = FR_CUDA(cuMemcpyDtoHAsync_v2, to, from + offset, bytes, queue->stream);
    if (!error) error = FR_CUDA(cuStreamSynchronize, queue->stream);
    fr__cuda_leave(&entry);
    return error;
}

static fr_error *copy_row(const fr_row_copy *copy, uint64_t row, fr_cu_stream stream)
{
    fr_cu_pointer from = copy->from + copy->from_offset + row * copy->row_bytes;
    fr_cu_pointer to = copy->to + copy->to_offset + row * copy->pitch;
    return copy->is_to_host
               ? FR_CUDA(cuMemcpyDtoHAsync_v2, fr__pointer(to), from, copy->row_bytes, stream)
               : FR_CUDA(cuMemcpyDtoDAsync_v2, to, from, copy->row_bytes, stream);
}

static fr_error *copy_rows(const fr_row_copy *copy, fr_cu_stream stream)
{
    if (copy->rows == 1 || copy->pitch > INT32_MAX) { /* The driver's largest pitch. */
        for (uint64_t row = 0; row < copy->rows; row++)
            FR_TRY(copy_row(copy, row, stream));
        return NULL;
    }
    fr_cu_copy_2d rows = {
        .srcMemoryType = FR_CU_MEMORYTYPE_DEVICE,
        .srcDevice = copy->from + copy->from_offset,
        .srcPitch = copy->row_bytes,
        .dstMemoryType = copy->is_to_host ? FR_CU_MEMORYTYPE_HOST : FR_CU_MEMORYTYPE_DEVICE,
        .dstHost = fr__pointer(copy->to + copy->to_offset),
        .dstDevice = copy->to + copy->to_offset,
        .dstPitch = copy->pitch,
        .WidthInBytes = copy->row_bytes,
        .Height = copy->rows,
    };
    return FR_CUDA(cuMemcpy2DAsync_v2, &rows, stream);
}

static fr_error *copy_out(void *opaque, const fr_row_copy *copy)
{
    const fr_cuda_queue *queue = opaque;
    fr_cuda_entry entry;
    FR_TRY(fr__cuda_enter_relaxed(queue->context->primary, &entry));
    fr_error *error = copy_rows(copy, queue->stream);
    fr__cuda_leave(&entry);
    return error;
}

static fr_error *zero_memory(void *opaque, fr_memory memory, size_t bytes)
{
    const fr_cuda_queue *queue = opaque;
    fr_cuda_entry entry;
    FR_TRY(fr__cuda_enter(queue->context->primary, &entry));
    fr_error *error = FR_CUDA(cuMemsetD32Async, memory, 0, bytes / 4, queue->stream);
    fr__cuda_leave(&entry);
    return error;
}

static void emit(void *context, const fr_ir *ir, fr_text *source)
{
    (void)context;
    fr__emit(&fr__cuda_c, ir, source);
}

static fr_error *compile(void *opaque, const char *source, fr_text *binary)
{
    const fr_cuda_context *context = opaque;
    return fr__nvrtc_compile(&context->nvrtc, source, binary);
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

static fr_error *start_blas(fr_cuda_context *context)
{
    fr_cuda_entry entry;
    FR_TRY(fr__cublaslt_load(context->target, &context->blas));
    FR_TRY(fr__cuda_enter_relaxed(context->primary, &entry));
    fr_error *error = fr__cublaslt_start(&context->blas);
    fr__cuda_leave(&entry);
    return error;
}

static bool can_multiply(void *opaque, fr_dtype dtype)
{
    fr_cuda_context *context = opaque;
    if (!fr__cublaslt_takes(context->target.architecture, dtype)) return false;
    fr__lock(&context->blas_lock);
    if (context->blas_state == BLAS_UNTRIED) {
        fr_error *error = start_blas(context);
        if (error) fr__log("matrix products use a generated kernel: %s", error->message);
        context->blas_state = error ? BLAS_MISSING : BLAS_READY;
        fr__error_release(error);
    }
    bool ready = context->blas_state == BLAS_READY;
    fr__unlock(&context->blas_lock);
    return ready;
}

static fr_error *multiply(void *opaque, const fr_matrix_product *product)
{
    fr_cuda_queue *queue = opaque;
    fr_cuda_entry entry;
    FR_TRY(fr__cuda_enter_relaxed(queue->context->primary, &entry));
    fr_error *error = NULL;
    if (!queue->multiplier) error = fr__multiplier_open(&queue->context->blas, &queue->multiplier);
    if (!error) error = fr__multiplier_run(queue->multiplier, queue->stream, product);
    fr__cuda_leave(&entry);
    return error;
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
    .allocate = allocate,
    .free = free_memory,
    .write = write_memory,
    .read = read_memory,
    .copy_out = copy_out,
    .zero = zero_memory,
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
