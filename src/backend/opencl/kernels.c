/* Loading and launching kernels. */
#include "backend/opencl/opencl.h"
#include "backend/users_kernel.h"
#include "base/memory.h"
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
    fr_mutex lock; /* A kernel object holds its arguments, from the first set until the enqueue. */
    bool is_native;
    uint32_t group[3];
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

static int32_t set_argument(const loaded_kernel *k, uint32_t index, const uint64_t *arguments)
{
    parameter p = k->parameters[index];
    return fr__cl.SetKernelArg(k->kernel, index, p.size,
                               p.kind == FR_NOTE_LOCAL ? NULL : &arguments[p.argument]);
}

/* A number in the place of a buffer would crash the driver. Sizes show only by trying them. */
static fr_error *check_signature(const fr_ir *ir, const loaded_kernel *k, const char *kinds)
{
    static const uint64_t zeros[FR_MAX_ARGUMENTS];
    if (strlen(kinds) != k->parameter_count)
        return fr__misread_signature(ir, "has %zu parameters, not %u", strlen(kinds),
                                     k->parameter_count);
    for (uint32_t i = 0; i < k->parameter_count; i++) {
        parameter p = k->parameters[i];
        if (kinds[i] != p.kind && kinds[i] != FR_NOTE_UNKNOWN)
            return fr__misread_signature(ir, "has another address space in parameter %u", i + 1);
        int32_t code = p.kind == FR_NOTE_BUFFER ? FR_CL_SUCCESS : set_argument(k, i, zeros);
        if (code == FR_CL_INVALID_ARG_SIZE)
            return fr__misread_signature(ir, "does not have %u bytes in parameter %u", p.size,
                                         i + 1);
        FR_TRY(fr__cl_check(code, "clSetKernelArg", FR_ERROR_COMPILE));
    }
    return NULL;
}

/* The local memory counts that of the arguments, which are set by now. PoCL would abort. */
static fr_error *check_native_needs(const fr_opencl_context *c, const loaded_kernel *k)
{
    static const char *const sides[] = {"work-items along dimension 0 of a group",
                                        "work-items along dimension 1 of a group",
                                        "work-items along dimension 2 of a group"};
    for (int dimension = 0; dimension < 3; dimension++)
        FR_TRY(fr__check_need(k->group[dimension], sides[dimension], c->longest_sides[dimension]));
    uint64_t bytes = 0;
    fr__cl.GetKernelWorkGroupInfo(k->kernel, c->device, FR_CL_KERNEL_LOCAL_MEM_SIZE, sizeof bytes,
                                  &bytes, NULL);
    return fr__check_need(bytes, "bytes of local memory", c->local_bytes);
}

static fr_error *create_kernel(fr_opencl_context *c, const fr_ir *ir, const fr_text *binary,
                               loaded_kernel *k)
{
    fr_text bare;
    const char *note = ir->form == FR_IR_LOCKSTEP ? NULL : fr__split_note(binary, &bare);
    if (note && !*note) return fr__error(FR_ERROR_COMPILE, "the kernel's binary has no note");
    FR_TRY(note ? fr__opencl_build(c, &bare, *note == FR_NOTE_SOURCE, &k->program)
                : fr__opencl_program(c, binary, &k->program));
    int32_t code;
    fr__opencl_enter(c);
    k->kernel = fr__cl.CreateKernel(k->program, fr__entry_name(ir), &code);
    fr_error *error = fr__cl_check(code, "clCreateKernel", FR_ERROR_COMPILE);
    if (!error && note && k->is_native) error = check_signature(ir, k, note + 1);
    if (!error && k->is_native) error = check_native_needs(c, k);
    fr__opencl_leave(c);
    return error;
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
    fr__opencl_enter(context);
    if (k->kernel) fr__cl.ReleaseKernel(k->kernel);
    if (k->program) fr__cl.ReleaseProgram(k->program);
    fr__opencl_leave(context);
    fr__free(k);
}

static fr_error *enqueue(const fr_opencl_queue *q, const loaded_kernel *k, uint32_t groups,
                         const uint64_t *arguments)
{
    for (uint32_t i = 0; i < k->parameter_count; i++)
        FR_TRY(fr__cl_check(set_argument(k, i, arguments), "clSetKernelArg", FR_ERROR_DEVICE));
    FR_TRY(fr__cl_check(fr__opencl_keep_order(q), "clEnqueueBarrierWithWaitList", FR_ERROR_DEVICE));
    size_t group[3] = {k->group[0], k->group[1], k->group[2]}, grid[3] = {group[0] * groups};
    uint32_t dimensions = k->is_native ? 3 : 1;
    for (int dimension = 0; k->is_native && dimension < 3; dimension++)
        grid[dimension] = group[dimension] * (uint32_t)arguments[FR_WORD_GROUPS + dimension];
    int32_t code = fr__cl.EnqueueNDRangeKernel(q->queue, k->kernel, dimensions, NULL, grid, group,
                                               0, NULL, NULL);
    return fr__cl_check(code, "clEnqueueNDRangeKernel", FR_ERROR_DEVICE);
}

fr_error *fr__opencl_launch(void *queue, void *kernel, uint32_t groups, const uint64_t *arguments)
{
    const fr_opencl_queue *q = queue;
    loaded_kernel *k = kernel;
    fr__opencl_enter(q->context);
    fr__lock(&k->lock);
    fr_error *error = enqueue(q, k, groups, arguments);
    fr__unlock(&k->lock);
    fr__opencl_leave(q->context);
    return error;
}
