/* Recording a launch of a custom kernel. */
#include "base/handle.h"
#include "base/memory.h"
#include "base/output.h"
#include "ops/call.h"
#include "ops/kernel.h"
#include "schedule/run/evaluate.h"

#include <ferrule/array.h>

#define OPERATION "kernel_launch"

enum { FEW_PARAMETERS = 32, MAX_RESULTS = FR_MAX_ARGUMENTS / 2 };

/* Whenever the lock has been dropped, the call begins again from its handles. */
typedef struct {
    const fr_argument *arguments;
    size_t argument_count, result_count;
    fr_ints grid, group;
    uint64_t *local_bytes; /* For each argument. */
    uint64_t *words;
    fr_node **results;

    fr_call call;
    fr_user_kernel *kernel;
    const fr_custom_program *program;
    fr_variant_request request;
    fr_user_variant *made; /* By this call; held. */
    uint32_t fewer_items;  /* To choose a group of, after one was too large; or 0. */
    fr_array hidden;       /* The result to start, of a launch that has no other. */
} launching;

/* Consumes `error`, and gives whether there was none. */
static bool passes(launching *l, fr_error *error)
{
    if (!error) return true;
    fr__fail_with(&l->call.builder,
                  fr__error_within(error, OPERATION ": %s", l->kernel->program->name));
    return false;
}

/* NULL for another kind of argument, and for a stale handle. */
static fr_node *array_at(const launching *l, size_t i)
{
    const fr_argument *a = &l->arguments[i];
    return a->kind == FR_ARGUMENT_ARRAY ? fr__handle_object(a->array.id, FR_HANDLE_ARRAY) : NULL;
}

static fr_error *check_counts(const launching *l, const fr_custom_program *program)
{
    if (l->argument_count != program->parameter_count)
        return fr__error(FR_ERROR_ARGUMENT, "it takes %zu argument%s, not %zu",
                         program->parameter_count, program->parameter_count == 1 ? "" : "s",
                         l->argument_count);
    if (l->argument_count && !l->arguments)
        return fr__error(FR_ERROR_ARGUMENT, "the list of arguments is NULL");
    size_t results = fr__result_count(program);
    if (l->result_count == results) return NULL;
    return fr__error(FR_ERROR_ARGUMENT, "it gives %zu result%s, not %zu", results,
                     results == 1 ? "" : "s", l->result_count);
}

static fr_error *check_device(const launching *l, const fr_node *array)
{
    const fr_device_state *device = l->call.builder.stream->device;
    if (!l->call.has_device || !array || fr__node_error(array) || fr__is_untyped(array) ||
        array->stream->device == device)
        return NULL;
    return fr__error(FR_ERROR_MIXED_DEVICES,
                     "it is on %s, and the arrays before it on %s; move one with fr_to_device",
                     array->stream->device->name, device->name);
}

/* They decide the device. */
static bool fetch_arrays(launching *l)
{
    for (size_t i = 0; i < l->argument_count; i++) {
        if (l->arguments[i].kind != FR_ARGUMENT_ARRAY) continue;
        fr_error *error = check_device(l, array_at(l, i));
        if (!passes(l, fr__about_argument(error, l->kernel->program, i)) ||
            !fr__operand(&l->call, l->arguments[i].array))
            return false;
    }
    return true;
}

static fr_error *check_language(fr_language language, fr_device_state *device)
{
    bool is_cuda = language == FR_LANGUAGE_CUDA;
    if (language == FR_LANGUAGE_PORTABLE ||
        device->backend == (is_cuda ? &fr__cuda_backend : &fr__opencl_backend))
        return fr__device_failure(device);
    return fr__error(FR_ERROR_UNSUPPORTED, "it is native %s C, which %s does not run",
                     is_cuda ? "CUDA" : "OpenCL", device->name);
}

static fr_error *read_arguments(launching *l)
{
    const fr_custom_program *program = l->program;
    if (program != l->kernel->program) FR_TRY(check_counts(l, program));
    if (!l->local_bytes && !(l->local_bytes = fr__alloc(l->argument_count * sizeof(uint64_t))))
        return fr__no_memory();
    l->request.local_bytes = l->local_bytes;
    l->request.has_long_arrays = false;
    for (size_t i = 0; i < l->argument_count; i++) {
        const fr_argument *a = &l->arguments[i];
        fr_error *error = fr__read_argument(&program->parameters[i], a, array_at(l, i),
                                            l->words + program->first_words[i]);
        FR_TRY(fr__about_argument(error, program, i));
        l->local_bytes[i] = a->kind == FR_ARGUMENT_LOCAL ? a->size : 0;
        l->request.has_long_arrays |= program->is_checked && a->kind == FR_ARGUMENT_ARRAY &&
                                      l->words[program->first_words[i] + 1] > FR_MAX_SHORT_BYTES;
    }
    return NULL;
}

static uint32_t most_chosen_items(const launching *l, const fr_device_state *device)
{
    uint32_t known = l->fewer_items ? l->fewer_items : l->kernel->most_chosen_items;
    return known ? known : device->capabilities.max_custom_group_size;
}

/* A group that was chosen may have more private memory than the device allows. */
static bool tries_smaller_group(launching *l, const fr_error *error)
{
    const uint32_t *group = l->request.group;
    uint32_t items = group[0] * group[1] * group[2];
    if (!l->program || error->status != FR_ERROR_LIMIT || l->group.count ||
        l->program->required_group[0] || items == 1)
        return false;
    l->fewer_items = (uint32_t)fr__floor_pow2(fr__ceil_div(items, 4));
    return true;
}

/* Makes the device's program, or if that is there the variant, with the lock dropped. */
static void prepare(launching *l, fr_device_state *device)
{
    fr_user_kernel *kernel = fr__user_kernel_retain(l->kernel);
    fr_user_variant *variant = NULL;
    fr__unlock_handles();
    fr_error *error = l->program ? fr__user_variant_create(kernel, device, &l->request, &variant)
                                 : fr__make_program_for(kernel, device);
    fr__lock_handles();
    if (variant && l->fewer_items) kernel->most_chosen_items = l->fewer_items;
    if (error && tries_smaller_group(l, error))
        fr__error_release(error);
    else
        passes(l, fr__error_within(error, "on %s%s", device->name,
                                   l->program ? "" : ", which has no float64"));
    fr__user_variant_release(l->made);
    l->made = variant;
    fr__user_kernel_release(kernel);
    /* Another thread may have closed the scope. */
    if (!fr__handle_object(l->call.scope, FR_HANDLE_SCOPE)) l->call.scope = 0;
}

static bool is_output(const launching *l, size_t i)
{
    return l->program->parameters[i].kind == FR_PARAMETER_OUTPUT;
}

/* Sets each result to its first contents, and gives whether any has elements. */
static bool start_results(launching *l)
{
    bool has_elements = false;
    for (size_t i = 0, result = 0; i < l->argument_count; i++) {
        if (!is_output(l, i)) continue;
        fr_node *first_contents = l->results[result++] = array_at(l, i);
        has_elements |= first_contents->size != 0;
    }
    return has_elements;
}

static fr_node *launch_node(launching *l, fr_user_variant *variant, fr_node *chain)
{
    fr_builder *b = &l->call.builder;
    for (size_t i = l->argument_count; i-- > 0;) {
        fr_node *array = array_at(l, i);
        if (array && array->size)
            chain = fr__argument(b, array, (int)l->program->first_words[i], is_output(l, i), chain);
    }
    l->words[FR_WORD_REPORT] = 0;
    l->words[FR_WORD_REPORT + 1] = variant->report_bytes;
    return fr__launch(b, variant, l->words, chain);
}

static void record_with_results(launching *l, fr_user_variant *variant)
{
    fr_node *launch = launch_node(l, variant, NULL);
    int nth = 0;
    for (fr_node **result = l->results; result < l->results + l->result_count; result++)
        if ((*result)->size) *result = fr__launch_result(&l->call.builder, launch, nth++, *result);
}

/* In a function nothing would ever ask for it, which is no loss if it has results. */
static void record_hidden(launching *l, fr_user_variant *variant)
{
    fr_builder *b = &l->call.builder;
    fr_node *byte = fr__undefined(b, FR_SCALAR_SHAPE, FR_UINT8);
    fr_node *launch = launch_node(l, variant, fr__argument(b, byte, FR_NO_WORD, true, NULL));
    fr_node *result = launch ? fr__launch_result(b, launch, 0, byte) : NULL;
    if (result && !fr__is_traced(result))
        b->error = fr__end_with_own_handle(b, result, &l->hidden);
    else if (result && !l->result_count)
        passes(l, fr__error(FR_ERROR_PLACEHOLDER,
                            "it has no results, so it must start now, but it depends on a "
                            "placeholder (an argument of a function being compiled)"));
}

/* Checks all that needs no device. False after failing the builder. */
static bool resolve(launching *l, fr_kernel handle)
{
    fr_builder *b = &l->call.builder;
    if (b->error) return false;
    l->kernel = fr__handle_object(handle.id, FR_HANDLE_KERNEL);
    if (!l->kernel)
        return fr__fail_with(b, fr__handle_error(OPERATION, handle.id, FR_HANDLE_KERNEL));
    return passes(l, check_counts(l, l->kernel->program)) && fetch_arrays(l);
}

/* False if something must be prepared first. */
static bool record(launching *l, fr_device_state *device)
{
    l->program = fr__program_for(l->kernel, device);
    if (!l->program) return false;
    bool is_empty = false;
    l->request.has_shuffles = device->capabilities.subgroup_size == FR_SUBGROUP_SIZE;
    l->request.gathers_at_barriers = !device->capabilities.is_gpu && !fr__is_interpreter(device);
    if (!passes(l, read_arguments(l)) ||
        !passes(l, fr__read_grid(l->program, l->grid, l->group, most_chosen_items(l, device),
                                 &l->request, l->words, &is_empty)))
        return true;
    bool has_elements = start_results(l);
    if (is_empty) return true;
    if (l->made) fr__user_variant_keep(l->made);
    fr_user_variant *variant = fr__user_variant_find(l->kernel, device, &l->request);
    if (variant) (has_elements ? record_with_results : record_hidden)(l, variant);
    return variant;
}

/* False if the call must begin again. Returns with the lock held. */
static bool try_launch(launching *l, fr_scope scope, fr_kernel handle)
{
    fr_builder *b = fr__call_begin(&l->call, scope, OPERATION);
    if (!resolve(l, handle)) return true;
    fr_device_state *device = b->stream->device;
    if (!passes(l, check_language(l->kernel->program->language, device)) || record(l, device))
        return true;
    prepare(l, device);
    return b->error;
}

static fr_status start_hidden(const launching *l, fr_scope scope, fr_array *results)
{
    fr_error *error = fr__evaluate(OPERATION, &l->hidden, 1, false);
    for (size_t i = 0; error && i < l->result_count; i++) {
        fr_array_release(results[i]);
        results[i] = fr__failed_array(OPERATION, scope, fr__error_retain(error));
    }
    return fr__report(error);
}

fr_status fr_kernel_launch(fr_scope scope, fr_kernel kernel, const fr_argument *arguments,
                           size_t argument_count, fr_ints grid, fr_ints group, fr_array *results,
                           size_t result_count)
{
    if (result_count && !results)
        return fr__report(fr__error(FR_ERROR_ARGUMENT, OPERATION ": the list of results is NULL"));
    uint64_t few[FEW_PARAMETERS], words[FR_MAX_ARGUMENTS];
    fr_node *nodes[MAX_RESULTS];
    launching l = {arguments, argument_count,  result_count,
                   grid,      group,           argument_count <= FEW_PARAMETERS ? few : NULL,
                   words,     .results = nodes};
    while (!try_launch(&l, scope, kernel))
        fr__unlock_handles();
    bool prints = !l.call.builder.error && l.kernel->program->prints;
    fr_status status = fr__call_end_all(&l.call, nodes, result_count, results);
    if (l.hidden.id && status == FR_OK) status = start_hidden(&l, scope, results);
    if (l.hidden.id) fr_array_release(l.hidden);
    fr__user_variant_release(l.made);
    if (l.local_bytes != few) fr__free(l.local_bytes);
    if (prints) fr__write_output(); /* So that little is queued for a host that never waits. */
    return status;
}
