/* Loading and launching kernels. */
#include "backend/opencl/opencl.h"
#include "base/memory.h"
#include "emit/emit.h"
#include "ir/arguments.h"

typedef struct {
    uint16_t argument; /* Its number in a launch. */
    uint16_t size;
} parameter;

typedef struct {
    fr_cl_program program;
    fr_cl_kernel kernel;
    fr_mutex lock; /* A kernel object holds its arguments, from the first set until the enqueue. */
    uint32_t group_size;
    uint32_t parameter_count;
    parameter parameters[];
} loaded_kernel;

/* Of one member, whose words start at `first`. */
static void list_parameters(const fr_ir *ir, uint32_t first, loaded_kernel *k)
{
    for (fr_value value = 1; value < ir->count; value++) {
        const fr_instruction *at = &ir->code[value];
        if (!fr__is_argument(at)) continue;
        uint16_t size = at->op == FR_OP_BUFFER ? sizeof(fr_cl_mem) : fr__dtypes[at->type].size;
        k->parameters[k->parameter_count++] = (parameter){(uint16_t)(first + at->bits), size};
    }
    if (ir->members)
        k->parameters[k->parameter_count++] =
            (parameter){(uint16_t)(first + ir->argument_count), sizeof(int32_t)};
}

static fr_error *create_kernel(fr_opencl_context *c, const fr_text *binary, loaded_kernel *k)
{
    FR_TRY(fr__opencl_program(c, binary, &k->program));
    int32_t code;
    fr__opencl_enter(c);
    k->kernel = fr__cl.CreateKernel(k->program, FR_KERNEL_NAME, &code);
    fr__opencl_leave(c);
    return fr__cl_check(code, "clCreateKernel", FR_ERROR_COMPILE);
}

fr_error *fr__opencl_load(void *context, const fr_ir *ir, const fr_text *binary, void **kernel)
{
    *kernel = NULL;
    uint32_t words = (ir->members ? ir->members : 1) * fr__member_words(ir);
    loaded_kernel *k = fr__alloc(sizeof *k + words * sizeof(parameter));
    if (!k) return fr__no_memory();
    *k = (loaded_kernel){.lock = FR_MUTEX_INIT, .group_size = ir->group_size};
    for (uint32_t first = 0; first < words; first += fr__member_words(ir))
        list_parameters(ir, first, k);
    fr_error *error = create_kernel(context, binary, k);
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
    for (uint32_t i = 0; i < k->parameter_count; i++) {
        parameter p = k->parameters[i];
        int32_t code = fr__cl.SetKernelArg(k->kernel, i, p.size, &arguments[p.argument]);
        FR_TRY(fr__cl_check(code, "clSetKernelArg", FR_ERROR_DEVICE));
    }
    FR_TRY(fr__cl_check(fr__opencl_keep_order(q), "clEnqueueBarrierWithWaitList", FR_ERROR_DEVICE));
    size_t local = k->group_size, global = local * groups;
    int32_t code =
        fr__cl.EnqueueNDRangeKernel(q->queue, k->kernel, 1, NULL, &global, &local, 0, NULL, NULL);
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
