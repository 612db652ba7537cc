#include "runtime/user_kernel.h"

#include "base/memory.h"
#include "base/trace.h"
#include "runtime/capabilities.h"

enum { MAX_VARIANTS = 64 };

/* NULL stays NULL. */
static const char *copy_string(fr_arena *arena, const char *string)
{
    size_t bytes = string ? strlen(string) + 1 : 0;
    char *copy = string ? FR_NEW(arena, char, bytes) : NULL;
    return copy ? memcpy(copy, string, bytes) : NULL;
}

/* Of a source whose options have been checked. */
static fr_error *keep_source(fr_user_kernel *kernel, const fr_source *source)
{
    fr_arena *arena = &kernel->arena;
    const fr_kernel_options *given = &source->options;
    fr_define *defines = FR_NEW(arena, fr_define, given->define_count);
    const char **folders = FR_NEW(arena, const char *, given->include_folder_count);
    if (arena->failed) return fr__no_memory();
    for (size_t i = 0; i < given->define_count; i++)
        defines[i] = (fr_define){copy_string(arena, given->defines[i].name),
                                 copy_string(arena, given->defines[i].value)};
    for (size_t i = 0; i < given->include_folder_count; i++)
        folders[i] = copy_string(arena, given->include_folders[i]);
    kernel->source = (fr_source){copy_string(arena, source->text), *given, .lacks_float64 = true};
    kernel->source.options.path = copy_string(arena, given->path);
    kernel->source.options.defines = defines;
    kernel->source.options.include_folders = folders;
    return arena->failed ? fr__no_memory() : NULL;
}

fr_error *fr__user_kernel_create(const fr_source *source, const char *name, fr_user_kernel **made)
{
    fr_custom_program *program;
    FR_TRY(fr__program_create(source, name, &program));
    fr_user_kernel *kernel = fr__alloc(sizeof *kernel);
    if (!kernel) {
        fr__program_free(program);
        return fr__no_memory();
    }
    *kernel = (fr_user_kernel){.refs = 1, .program = program};
    fr_error *error = keep_source(kernel, source);
    if (error) fr__user_kernel_release(kernel);
    *made = error ? NULL : kernel;
    return error;
}

void fr__user_kernel_release(fr_user_kernel *kernel)
{
    if (!kernel || --kernel->refs > 0) return;
    fr__program_free(kernel->program);
    fr__program_free(kernel->program_without_float64);
    fr__arena_free(&kernel->arena);
    fr__free(kernel);
}

void fr__user_variant_release(fr_user_variant *variant)
{
    if (!variant || --variant->refs > 0) return;
    fr__kernel_release(variant->kernel);
    fr__variant_free(variant->lowered);
    fr__user_kernel_release(variant->owner);
    fr__free(variant);
}

/* Takes the variants from `*link` on out of their cache. */
static void drop_variants(fr_user_variant **link)
{
    while (*link) {
        fr_user_variant *variant = *link;
        *link = variant->next;
        fr__user_variant_release(variant);
    }
}

void fr__user_kernel_close(fr_user_kernel *kernel)
{
    kernel->is_closed = true;
    drop_variants(&kernel->variants);
}

const fr_custom_program *fr__program_for(const fr_user_kernel *kernel,
                                         const fr_device_state *device)
{
    return device->capabilities.has_float64 ? kernel->program : kernel->program_without_float64;
}

fr_error *fr__make_program_for(fr_user_kernel *kernel, const fr_device_state *device)
{
    if (fr__program_for(kernel, device)) return NULL;
    fr_custom_program *program, *none = NULL;
    FR_TRY(fr__program_create(&kernel->source, kernel->program->name, &program));
    if (!atomic_compare_exchange_strong(&kernel->program_without_float64, &none, program))
        fr__program_free(program);
    return NULL;
}

static void note_traits(fr_user_variant *variant, const fr_device_state *device)
{
    const fr_ir *ir = &variant->lowered->ir;
    bool has_report = fr__is_interpreter(device);
    variant->may_loop = ir->form == FR_IR_NATIVE;
    for (const fr_instruction *at = ir->code + 1; at < ir->code + ir->count; at++) {
        has_report |= at->op == FR_OP_BUFFER && at->bits == FR_WORD_REPORT;
        variant->may_loop |= at->op == FR_OP_REPEAT;
    }
    variant->report_bytes = has_report ? variant->lowered->report_bytes : 0;
}

static fr_error *lower(fr_user_variant *variant, const fr_custom_program *program,
                       fr_device_state *device)
{
    fr_custom_variant *lowered;
    FR_TRY(fr__variant_create(program, &variant->request, &lowered));
    variant->lowered = lowered;
    FR_TRY(fr__check_kernel(&device->capabilities, &lowered->ir));
    note_traits(variant, device);
    return fr__kernel_acquire(device, &lowered->ir, &variant->kernel);
}

fr_error *fr__user_variant_create(fr_user_kernel *kernel, fr_device_state *device,
                                  const fr_variant_request *request, fr_user_variant **made)
{
    const fr_custom_program *program = fr__program_for(kernel, device);
    size_t bytes = program->parameter_count * sizeof(uint64_t);
    fr_user_variant *variant = fr__alloc(sizeof *variant + bytes);
    if (!variant) return fr__no_memory();
    *variant = (fr_user_variant){1, fr__user_kernel_retain(kernel), .request = *request};
    variant->request.local_bytes = memcpy(variant->local_bytes, request->local_bytes, bytes);
    double start = fr__trace_begin();
    fr_error *error = lower(variant, program, device);
    fr__trace_end(
        (fr_span){"compile", "lower a kernel", device->name, program->name, .start = start});
    if (error) fr__user_variant_release(variant);
    *made = error ? NULL : variant;
    return error;
}

static bool serves(const fr_user_variant *variant, const fr_device_state *device,
                   const fr_variant_request *wanted)
{
    const fr_variant_request *own = &variant->request;
    return variant->kernel->device == device && own->dimensions == wanted->dimensions &&
           memcmp(own->group, wanted->group, sizeof own->group) == 0 &&
           own->is_ragged == wanted->is_ragged && own->has_shuffles == wanted->has_shuffles &&
           own->has_long_arrays == wanted->has_long_arrays &&
           memcmp(own->local_bytes, wanted->local_bytes,
                  fr__program_of(variant)->parameter_count * sizeof(uint64_t)) == 0;
}

fr_user_variant *fr__user_variant_find(fr_user_kernel *kernel, const fr_device_state *device,
                                       const fr_variant_request *request)
{
    for (fr_user_variant **link = &kernel->variants; *link; link = &(*link)->next) {
        fr_user_variant *variant = *link;
        if (!serves(variant, device, request)) continue;
        *link = variant->next;
        variant->next = kernel->variants;
        return kernel->variants = variant;
    }
    return NULL;
}

void fr__user_variant_keep(fr_user_variant *variant)
{
    fr_user_kernel *kernel = variant->owner;
    if (kernel->is_closed ||
        fr__user_variant_find(kernel, variant->kernel->device, &variant->request))
        return;
    variant->next = kernel->variants;
    kernel->variants = fr__user_variant_retain(variant);
    fr_user_variant **link = &kernel->variants;
    for (int count = 0; *link && count < MAX_VARIANTS; count++)
        link = &(*link)->next;
    drop_variants(link);
}
