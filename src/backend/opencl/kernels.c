/* Loading and launching kernels. */
#include "backend/opencl/opencl.h"
#include "backend/opencl/pocl.h"
#include "backend/users_kernel.h"
#include "base/lifecycle.h"
#include "base/memory.h"
#include "base/stack.h"
#include "ir/arguments.h"
#include "ir/custom.h"

typedef struct {
    uint16_t argument; /* Its number in a launch. */
    char kind;         /* As in a binary's note. */
    uint32_t size;
} parameter;

typedef struct {
    fr_cl_program program;
    fr_cl_kernel kernel;
} built_kernel;

typedef struct {
    built_kernel built;
    fr_mutex lock; /* A kernel object holds its arguments, from the first set until the enqueue. */
    bool is_native;
    uint32_t group[3];
    fr_text entry;
    /* For PoCL: whether it has been given the form for narrow grids, and that for wide ones; and
     * what to make them from. */
    bool has_form[2];
    fr_text source;
    uint32_t parameter_count;
    parameter parameters[];
} loaded_kernel;

static bool is_parameter(const fr_ir *ir, const fr_instruction *at)
{
    return fr__is_argument(at) || (ir->form == FR_IR_NATIVE && at->op == FR_OP_LOCAL_BUFFER);
}

/* OpenCL refuses local memory of no bytes. */
static parameter parameter_for(const fr_instruction *at, uint32_t first)
{
    uint16_t word = (uint16_t)(first + at->bits);
    switch (at->op) {
    case FR_OP_BUFFER: return (parameter){word, FR_NOTE_BUFFER, sizeof(fr_cl_mem)};
    case FR_OP_LOCAL_BUFFER:
        return (parameter){0, FR_NOTE_LOCAL, at->bits ? (uint32_t)at->bits : 1};
    default: return (parameter){word, FR_NOTE_VALUE, fr__value_bytes(at)};
    }
}

/* Of one member, whose words start at `first`. */
static void list_parameters(const fr_ir *ir, uint32_t first, loaded_kernel *k)
{
    for (fr_value value = 1; value < ir->count; value++)
        if (is_parameter(ir, &ir->code[value]))
            k->parameters[k->parameter_count++] = parameter_for(&ir->code[value], first);
    if (ir->members)
        k->parameters[k->parameter_count++] =
            (parameter){(uint16_t)(first + ir->argument_count), FR_NOTE_VALUE, sizeof(int32_t)};
}

static int32_t set_argument(fr_cl_kernel kernel, uint32_t index, parameter p,
                            const uint64_t *arguments)
{
    return fr__cl.SetKernelArg(kernel, index, p.size,
                               p.kind == FR_NOTE_LOCAL ? NULL : &arguments[p.argument]);
}

/* A number in the place of a buffer would crash the driver. Sizes show only by trying them. */
static fr_error *check_signature(const loaded_kernel *k, fr_cl_kernel kernel, const char *kinds)
{
    static const uint64_t zeros[FR_MAX_ARGUMENTS];
    const fr_ir named = {.form = FR_IR_NATIVE, .data = k->entry};
    if (strlen(kinds) != k->parameter_count)
        return fr__misread_signature(&named, "has %zu parameters, not %u", strlen(kinds),
                                     k->parameter_count);
    for (uint32_t i = 0; i < k->parameter_count; i++) {
        parameter p = k->parameters[i];
        if (kinds[i] != p.kind && kinds[i] != FR_NOTE_UNKNOWN)
            return fr__misread_signature(&named, "has another address space in parameter %u",
                                         i + 1);
        int32_t code = p.kind == FR_NOTE_BUFFER ? FR_CL_SUCCESS : set_argument(kernel, i, p, zeros);
        if (code == FR_CL_INVALID_ARG_SIZE)
            return fr__misread_signature(&named, "does not have %u bytes in parameter %u", p.size,
                                         i + 1);
        FR_TRY(fr__cl_check(code, "clSetKernelArg", FR_ERROR_COMPILE));
    }
    return NULL;
}

/* The local memory counts that of the arguments, which are set by now. PoCL would abort. */
static fr_error *check_native_needs(const fr_opencl_context *c, const loaded_kernel *k,
                                    fr_cl_kernel kernel)
{
    static const char *const sides[] = {"work-items along dimension 0 of a group",
                                        "work-items along dimension 1 of a group",
                                        "work-items along dimension 2 of a group"};
    for (int dimension = 0; dimension < 3; dimension++)
        FR_TRY(fr__check_need(k->group[dimension], sides[dimension], c->longest_sides[dimension]));
    uint64_t bytes = 0;
    int32_t code = fr__cl.GetKernelWorkGroupInfo(kernel, c->device, FR_CL_KERNEL_LOCAL_MEM_SIZE,
                                                 sizeof bytes, &bytes, NULL);
    FR_TRY(fr__cl_check(code, "clGetKernelWorkGroupInfo", FR_ERROR_COMPILE));
    return fr__check_need(bytes, "bytes of local memory", c->local_bytes);
}

/* The rest of the stack is for PoCL's own frames, and for the other form's being larger. */
static fr_error *check_stack(const loaded_kernel *k, const fr_text *binary, bool is_wide)
{
    uint64_t bytes = fr__pocl_stack_bytes(binary, k->entry.data, fr__pocl_form(k->group, is_wide));
    fr_error *error = fr__check_need(bytes, "bytes of private memory in a group",
                                     fr__default_stack_bytes() / 8 * 7);
    if (!error) return NULL;
    return fr__error_append(error, error->status,
                            "; use smaller groups or arrays, or a larger stack (ulimit -s)");
}

static void discard(fr_opencl_context *c, built_kernel built)
{
    fr__opencl_enter(c);
    if (built.kernel) fr__cl.ReleaseKernel(built.kernel);
    if (built.program) fr__cl.ReleaseProgram(built.program);
    fr__opencl_leave(c);
}

/* Consumes the program. It takes the place of any that the kernel had, unless this fails. */
static fr_error *install(fr_opencl_context *c, loaded_kernel *k, fr_cl_program program,
                         const char *kinds)
{
    int32_t code;
    fr__opencl_enter(c);
    built_kernel built = {program, fr__cl.CreateKernel(program, k->entry.data, &code)};
    fr_error *error = fr__cl_check(code, "clCreateKernel", FR_ERROR_COMPILE);
    if (!error && k->is_native) error = check_signature(k, built.kernel, kinds);
    if (!error && k->is_native) error = check_native_needs(c, k, built.kernel);
    error = fr__opencl_unless_lost(c, error);
    fr__opencl_leave(c);
    discard(c, error ? built : k->built);
    if (!error) k->built = built;
    return error;
}

/* From what ferrule-compiler gave. */
static fr_error *install_noted(fr_opencl_context *c, loaded_kernel *k, const fr_text *noted,
                               bool is_wide)
{
    fr_text binary;
    const char *note = fr__split_note(noted, &binary);
    if (!*note) return fr__error(FR_ERROR_COMPILE, "the kernel's binary has no note");
    if (c->is_pocl_processor) FR_TRY(check_stack(k, &binary, is_wide));
    fr_cl_program program;
    FR_TRY(fr__opencl_build(c, &binary, *note == FR_NOTE_SOURCE, &program));
    return install(c, k, program, note + 1);
}

static fr_error *ask_helper(const fr_opencl_context *c, const char *entry, const char *source,
                            bool is_native, fr_pocl_form form, fr_text *noted)
{
    fr_compile_job job = {
        {FR_VENDOR_OPENCL, c->listed_index, is_native},
        {[FR_JOB_IDENTITY] = c->identity,
         [FR_JOB_FORM] = c->is_pocl_processor ? form.text : NULL,
         [FR_JOB_ENTRY] = entry,
         [FR_JOB_SOURCE] = source},
    };
    return fr__helper_compile(&c->helper, job, noted);
}

fr_error *fr__opencl_compile_apart(void *context, const fr_ir *ir, const char *source,
                                   fr_text *binary)
{
    uint32_t group[3];
    fr__launched_group(ir, group);
    return ask_helper(context, fr__entry_name(ir), source, ir->form == FR_IR_NATIVE,
                      fr__pocl_form(group, false), binary);
}

/* Where PoCL cannot link, a later version gives a binary all the same. */
static fr_error *make_form_apart(fr_opencl_context *c, loaded_kernel *k, bool is_wide,
                                 const char *obstacle)
{
    fr_pocl_form form = fr__pocl_form(k->group, is_wide);
    fr_text noted = {0};
    fr_error *error = ask_helper(c, k->entry.data, k->source.data, k->is_native, form, &noted);
    if (!error && !fr__pocl_has_form(&noted, form))
        error = fr__error(
            FR_ERROR_COMPILE,
            "PoCL made no machine code in ferrule-compiler, and cannot try here, since %s",
            obstacle);
    if (!error) error = install_noted(c, k, &noted, is_wide);
    fr__text_free(&noted);
    k->has_form[is_wide] = !error;
    return error;
}

static fr_error *create_kernel(fr_opencl_context *c, const fr_ir *ir, const fr_text *binary,
                               loaded_kernel *k)
{
    bool is_ours = ir->form == FR_IR_LOCKSTEP;
    fr__text_printf(&k->entry, "%s", fr__entry_name(ir));
    if (c->is_pocl_processor && is_ours) fr__text_append(&k->source, binary->data, binary->length);
    if (c->is_pocl_processor && !is_ours) fr__emit(&fr__opencl_c, ir, &k->source);
    if (k->entry.failed || k->source.failed) return fr__no_memory();
    if (c->is_pocl_processor) FR_TRY(fr__pocl_check_mappings());
    const char *obstacle = fr__pocl_obstacle(c);
    if (obstacle) return make_form_apart(c, k, false, obstacle);
    if (!is_ours) return install_noted(c, k, binary, false);
    fr_cl_program program;
    FR_TRY(fr__opencl_program(c, binary, &program));
    return install(c, k, program, "");
}

fr_error *fr__opencl_load(void *context, const fr_ir *ir, const fr_text *binary, void **kernel)
{
    *kernel = NULL;
    uint32_t words = (ir->members ? ir->members : 1) * fr__member_words(ir);
    bool is_native = ir->form == FR_IR_NATIVE;
    loaded_kernel *k = fr__alloc(sizeof *k + (is_native ? ir->count : words) * sizeof(parameter));
    if (!k) return fr__no_memory();
    *k = (loaded_kernel){.lock = FR_MUTEX_INIT, .is_native = is_native};
    fr__launched_group(ir, k->group);
    for (uint32_t first = 0; first < words; first += fr__member_words(ir))
        list_parameters(ir, first, k);
    fr_error *error = create_kernel(context, ir, binary, k);
    if (error)
        fr__opencl_unload(context, k);
    else
        *kernel = k;
    return error;
}

void fr__opencl_unload(void *context, void *kernel)
{
    loaded_kernel *k = kernel;
    discard(context, k->built);
    fr__text_free(&k->entry);
    fr__text_free(&k->source);
    fr__free(k);
}

static fr_error *enqueue(const fr_opencl_queue *q, const loaded_kernel *k, const size_t grid[3],
                         const uint64_t *arguments, fr_cl_event *event)
{
    const size_t group[3] = {k->group[0], k->group[1], k->group[2]};
    fr_cl_kernel kernel = k->built.kernel;
    for (uint32_t i = 0; i < k->parameter_count; i++)
        FR_TRY(fr__cl_check(set_argument(kernel, i, k->parameters[i], arguments), "clSetKernelArg",
                            FR_ERROR_DEVICE));
    FR_TRY(fr__cl_check(fr__opencl_keep_order(q), "clEnqueueBarrierWithWaitList", FR_ERROR_DEVICE));
    int32_t code = fr__cl.EnqueueNDRangeKernel(q->queue, kernel, k->is_native ? 3 : 1, NULL, grid,
                                               group, 0, NULL, event);
    return fr__cl_check(code, "clEnqueueNDRangeKernel", FR_ERROR_DEVICE);
}

static void on_form_made(fr_cl_event event, int32_t status, void *unused)
{
    (void)event, (void)status, (void)unused;
    fr__leave_vendor_code();
}

/* PoCL compiles until the kernel starts to run, and exit must not tear its compiler down before.
 * The process may also have changed since the kernel was loaded. */
static fr_error *enqueue_new_form(const fr_opencl_queue *q, loaded_kernel *k, bool is_wide,
                                  const size_t grid[3], const uint64_t *arguments)
{
    FR_TRY(fr__pocl_check_mappings());
    const char *obstacle = fr__pocl_obstacle(q->context);
    FR_TRY(fr__enter_vendor_code());
    fr_cl_event event = NULL;
    fr_error *error = obstacle ? make_form_apart(q->context, k, is_wide, obstacle) : NULL;
    if (!error) error = enqueue(q, k, grid, arguments, &event);
    if (error || fr__cl.SetEventCallback(event, FR_CL_RUNNING, on_form_made, NULL) != FR_CL_SUCCESS)
        fr__leave_vendor_code();
    if (error) return error;
    fr__cl.ReleaseEvent(event);
    k->has_form[is_wide] = true;
    return NULL;
}

static fr_error *launch(const fr_opencl_queue *q, loaded_kernel *k, uint32_t groups,
                        const uint64_t *arguments)
{
    size_t grid[3] = {(size_t)k->group[0] * groups};
    for (int dimension = 0; k->is_native && dimension < 3; dimension++)
        grid[dimension] =
            (size_t)k->group[dimension] * (uint32_t)arguments[FR_WORD_GROUPS + dimension];
    bool is_wide = false;
    for (int dimension = 0; dimension < 3; dimension++)
        is_wide |= grid[dimension] >= FR_POCL_WIDE_ITEMS;
    return q->context->is_pocl_processor && !k->has_form[is_wide]
               ? enqueue_new_form(q, k, is_wide, grid, arguments)
               : enqueue(q, k, grid, arguments, NULL);
}

fr_error *fr__opencl_launch(void *queue, void *kernel, uint32_t groups, const uint64_t *arguments)
{
    const fr_opencl_queue *q = queue;
    loaded_kernel *k = kernel;
    fr__opencl_enter(q->context);
    fr__lock(&k->lock);
    fr_error *error = launch(q, k, groups, arguments);
    fr__unlock(&k->lock);
    if (error) error = fr__opencl_unless_lost(q->context, error);
    fr__opencl_leave(q->context);
    return error;
}
