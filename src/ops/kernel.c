/* Making custom kernels, and asking about them. */
#include "ops/kernel.h"

#include "base/handle.h"
#include "base/memory.h"
#include "base/sized.h"
#include "emit/host.h"
#include "ops/call.h"
#include "schedule/plan.h"

static fr_error *read_source(const char *operation, const char *text,
                             const fr_kernel_options *options, fr_source *source)
{
    *source = (fr_source){.text = text};
    if (!text) return fr__error(FR_ERROR_ARGUMENT, "%s: the source is NULL", operation);
    FR_TRY(fr__read_sized(operation, options, &source->options, sizeof source->options));
    if ((unsigned)source->options.language <= FR_LANGUAGE_OPENCL) return NULL;
    return fr__error(FR_ERROR_ARGUMENT, "%s: %d is not a value of fr_language", operation,
                     (int)source->options.language);
}

static fr_error *create(const char *text, const char *name, const fr_kernel_options *options,
                        fr_kernel *handle)
{
    fr_source source;
    fr_user_kernel *kernel;
    FR_TRY(read_source("kernel_create", text, options, &source));
    FR_TRY(fr__user_kernel_create(&source, name, &kernel));
    fr__watch_forks();
    fr__lock_handles();
    handle->id = fr__handle_open(FR_HANDLE_KERNEL, kernel, 0);
    fr__unlock_handles();
    if (handle->id) return NULL;
    fr__user_kernel_release(kernel);
    return fr__no_memory();
}

fr_status fr_kernel_create(const char *source, const char *name, const fr_kernel_options *options,
                           fr_kernel *kernel)
{
    if (!kernel)
        return fr__report(
            fr__error(FR_ERROR_ARGUMENT, "kernel_create: the result pointer is NULL"));
    kernel->id = 0;
    return fr__report(create(source, name, options, kernel));
}

fr_status fr_kernel_release(fr_kernel handle)
{
    fr__lock_handles();
    fr_user_kernel *kernel = fr__handle_close(handle.id, FR_HANDLE_KERNEL);
    if (kernel) fr__user_kernel_close(kernel);
    if (kernel && kernel->refs > 1) fr__plan_cache_sweep();
    fr__unlock_handles();
    if (!kernel) return fr__report(fr__handle_error("kernel_release", handle.id, FR_HANDLE_KERNEL));
    fr__user_kernel_release(kernel);
    return FR_OK;
}

fr_status fr_kernel_list(const char *source, const fr_kernel_options *options, char *text,
                         size_t capacity, size_t *length)
{
    fr_source whole;
    fr_text names = {0};
    fr_error *error = read_source("kernel_list", source, options, &whole);
    if (!error) error = fr__list_kernels(&whole, &names);
    return fr__report_text(error, &names, text, capacity, length);
}

/* The caller releases the kernel. */
static fr_error *resolve(const char *operation, fr_kernel handle, fr_user_kernel **kernel)
{
    fr__lock_handles();
    *kernel = fr__handle_object(handle.id, FR_HANDLE_KERNEL);
    if (*kernel) fr__user_kernel_retain(*kernel);
    fr__unlock_handles();
    return *kernel ? NULL : fr__handle_error(operation, handle.id, FR_HANDLE_KERNEL);
}

fr_status fr_kernel_get_info(fr_kernel handle, fr_kernel_info *info)
{
    fr_user_kernel *kernel;
    fr_error *error = resolve("kernel_get_info", handle, &kernel);
    if (error) return fr__report(error);
    const fr_custom_program *p = kernel->program;
    fr_kernel_info full = {0,
                           p->name,
                           p->parameter_count,
                           fr__result_count(p),
                           {p->required_group[0], p->required_group[1], p->required_group[2]},
                           p->prints};
    fr__user_kernel_release(kernel);
    return fr__report(fr__fill_sized("kernel_get_info", info, &full, sizeof full));
}

fr_status fr_kernel_get_parameter(fr_kernel handle, size_t index, fr_parameter_info *info)
{
    fr_user_kernel *kernel;
    fr_error *error = resolve("kernel_get_parameter", handle, &kernel);
    if (error) return fr__report(error);
    const fr_custom_program *p = kernel->program;
    error = index < p->parameter_count
                ? fr__fill_sized("kernel_get_parameter", info, &p->parameters[index], sizeof *info)
                : fr__error(FR_ERROR_INDEX,
                            "kernel_get_parameter: %s has %zu parameters, so none is number %zu",
                            p->name, p->parameter_count, index);
    fr__user_kernel_release(kernel);
    return fr__report(error);
}

static fr_error *shown_variant(const fr_custom_program *program, fr_target target, fr_ints group,
                               fr_custom_variant **variant)
{
    fr_variant_request request = {3,
                                  {FR_TRIAL_GROUP_ITEMS, 1, 1},
                                  .has_shuffles =
                                      target == FR_TARGET_IR || target == FR_TARGET_CUDA};
    if (group.count) {
        FR_TRY(fr__read_group(program, group, request.group));
        request.dimensions = (int)group.count;
    } else if (program->required_group[0]) {
        memcpy(request.group, program->required_group, sizeof request.group);
    }
    uint64_t *local_bytes = fr__alloc_zeroed(program->parameter_count, sizeof *local_bytes);
    if (!local_bytes) return fr__no_memory();
    for (size_t i = 0; i < program->parameter_count; i++)
        local_bytes[i] = FR_TRIAL_LOCAL_BYTES;
    request.local_bytes = local_bytes;
    fr_error *error = fr__variant_create(program, &request, variant);
    fr__free(local_bytes);
    return error;
}

static fr_error *emit(const fr_custom_program *program, fr_target target, fr_ints group,
                      fr_text *text)
{
    if (target < FR_TARGET_IR || target > FR_TARGET_C)
        return fr__error(FR_ERROR_ARGUMENT, "kernel_emit: %d is not a target", (int)target);
    if (program->language != FR_LANGUAGE_PORTABLE)
        return fr__error(FR_ERROR_UNSUPPORTED,
                         "kernel_emit: %s is a native kernel, which is passed on as it is",
                         program->name);
    fr_custom_variant *variant = NULL;
    fr_error *error = shown_variant(program, target, group, &variant);
    if (error) return fr__error_within(error, "kernel_emit: %s", program->name);
    size_t scratch_bytes;
    if (target == FR_TARGET_IR)
        fr__ir_print(&variant->ir, text);
    else if (target == FR_TARGET_C)
        error = fr__emit_custom_for_host(FR_ISA_PORTABLE, &variant->ir, text, &scratch_bytes);
    else
        fr__emit(target == FR_TARGET_CUDA ? &fr__cuda_c : &fr__opencl_c, &variant->ir, text);
    fr__variant_free(variant);
    return error;
}

fr_status fr_kernel_emit(fr_kernel handle, fr_target target, fr_ints group, char *text,
                         size_t capacity, size_t *length)
{
    fr_user_kernel *kernel;
    fr_text full = {0};
    fr_error *error = resolve("kernel_emit", handle, &kernel);
    if (!error) error = emit(kernel->program, target, group, &full);
    fr__user_kernel_release(kernel);
    return fr__report_text(error, &full, text, capacity, length);
}
