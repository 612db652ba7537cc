/* Graphs are built node by node, and never captured from a stream: while any stream is captured, in
 * whatever mode, the host's other threads fail to synchronise the device. */
#include "backend/cuda/launch.h"

#include "backend/cuda/native.h"
#include "backend/users_kernel.h"
#include "base/memory.h"
#include "ir/arguments.h"

typedef struct {
    fr_cu_module module;
    fr_cu_function function;
    fr_cu_extents extents; /* But for the grid. */
    bool is_native, awaits_previous;
    uint32_t parameter_count;
    uint16_t argument_of[]; /* For each parameter. */
} cuda_kernel;

typedef struct {
    const fr_cuda_queue *queue;
    fr_cu_graph graph; /* Kept, since its nodes are how the executable's are named. */
    fr_cu_graph_exec executable;
    fr_cu_graph_node nodes[];
} recording;

static fr_error *load_module(const fr_cuda_context *context, const fr_ir *ir, const fr_text *binary,
                             cuda_kernel *kernel)
{
    fr_text cubin = *binary;
    const char *symbol =
        ir->form == FR_IR_LOCKSTEP ? FR_KERNEL_NAME : fr__split_note(binary, &cubin);
    fr_cuda_entry entry;
    FR_TRY(fr__cuda_enter_relaxed(context->primary, &entry));
    fr_error *error = FR_CUDA(cuModuleLoadData, &kernel->module, cubin.data);
    if (!error) {
        error = FR_CUDA(cuModuleGetFunction, &kernel->function, kernel->module, symbol);
        if (!error && kernel->is_native)
            error = fr__cuda_check_native(context, ir, kernel->function,
                                          kernel->extents.sharedMemBytes);
        if (error) fr__cuda.cuModuleUnload(kernel->module);
    }
    fr__cuda_leave(&entry);
    return error;
}

static fr_cu_extents extents_of_group(const fr_ir *ir)
{
    fr_cu_extents extents = {0};
    fr__launched_group(ir, extents.block);
    for (uint32_t i = 1; i < ir->count && ir->form == FR_IR_NATIVE; i++)
        if (ir->code[i].op == FR_OP_LOCAL_BUFFER)
            extents.sharedMemBytes += (unsigned)ir->code[i].bits;
    return extents;
}

fr_error *fr__cuda_load_kernel(void *opaque, const fr_ir *ir, const fr_text *binary, void **loaded)
{
    const fr_cuda_context *context = opaque;
    cuda_kernel *kernel =
        fr__alloc_zeroed(1, sizeof *kernel + fr__member_words(ir) * sizeof kernel->argument_of[0]);
    if (!kernel) return fr__no_memory();
    kernel->extents = extents_of_group(ir);
    kernel->is_native = ir->form == FR_IR_NATIVE;
    kernel->awaits_previous = ir->form == FR_IR_LOCKSTEP;
    kernel->parameter_count = ir->members != 0; /* A table that starts at the first word. */
    for (uint32_t i = 1; i < ir->count && !ir->members; i++)
        if (fr__is_argument(&ir->code[i]))
            kernel->argument_of[kernel->parameter_count++] = (uint16_t)ir->code[i].bits;
    fr_error *error = load_module(context, ir, binary, kernel);
    if (error)
        fr__free(kernel);
    else
        *loaded = kernel;
    return error;
}

void fr__cuda_unload_kernel(void *opaque_context, void *opaque_kernel)
{
    const fr_cuda_context *context = opaque_context;
    cuda_kernel *kernel = opaque_kernel;
    fr_cuda_entry entry;
    if (fr__cuda_try_enter(context->primary, &entry)) {
        fr__cuda.cuModuleUnload(kernel->module);
        fr__cuda_leave(&entry);
    }
    fr__free(kernel);
}

/* The driver copies as many bytes as a parameter has: the low ones, on CUDA's hosts. */
static void point_at_arguments(const cuda_kernel *kernel, const uint64_t *arguments,
                               void **parameters)
{
    for (uint32_t i = 0; i < kernel->parameter_count; i++)
        parameters[i] = (void *)&arguments[kernel->argument_of[i]];
}

static fr_error *find_extents(const fr_launch *launch, fr_cu_extents *extents)
{
    const cuda_kernel *kernel = launch->kernel;
    *extents = kernel->extents;
    for (int dimension = 0; dimension < 3; dimension++)
        extents->grid[dimension] = kernel->is_native
                                       ? (unsigned)launch->arguments[FR_WORD_GROUPS + dimension]
                                   : dimension == 0 ? launch->groups
                                                    : 1;
    return kernel->is_native ? fr__cuda_check_grid(extents->grid) : NULL;
}

static bool starts_early(const fr_cuda_queue *queue, const cuda_kernel *kernel)
{
    return queue->context->starts_kernels_early && kernel->awaits_previous;
}

fr_error *fr__cuda_launch(void *opaque_queue, void *opaque_kernel, uint32_t groups,
                          const uint64_t *arguments)
{
    const fr_cuda_queue *queue = opaque_queue;
    const cuda_kernel *kernel = opaque_kernel;
    void *parameters[FR_MAX_ARGUMENTS];
    point_at_arguments(kernel, arguments, parameters);
    fr_cu_launch_attribute early = {.id = FR_CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                    .value.flag = 1};
    fr_cu_launch_config config = {
        .hStream = queue->stream, .attrs = &early, .numAttrs = starts_early(queue, kernel)};
    FR_TRY(find_extents(&(fr_launch){opaque_kernel, groups, arguments}, &config.extents));
    fr_cuda_entry entry;
    FR_TRY(fr__cuda_enter(queue->context->primary, &entry));
    fr_error *error = FR_CUDA(cuLaunchKernelEx, &config, kernel->function, parameters, NULL);
    fr__cuda_leave(&entry);
    return error;
}

static fr_error *describe_node(const fr_launch *launch, void **parameters, fr_cu_kernel_node *node)
{
    const cuda_kernel *kernel = launch->kernel;
    point_at_arguments(kernel, launch->arguments, parameters);
    *node = (fr_cu_kernel_node){kernel->function, .kernelParams = parameters};
    return find_extents(launch, &node->extents);
}

static fr_error *add_node(recording *r, int index, const fr_launch *launch)
{
    static const fr_cu_graph_edge early = {.from_port = FR_CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
                                           .type = FR_CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
    void *parameters[FR_MAX_ARGUMENTS];
    fr_cu_kernel_node contents;
    FR_TRY(describe_node(launch, parameters, &contents));
    fr_cu_graph_node *node = &r->nodes[index];
    if (index == 0) return FR_CUDA(cuGraphAddKernelNode_v2, node, r->graph, NULL, 0, &contents);
    if (!starts_early(r->queue, launch->kernel) || !fr__cuda.cuGraphAddDependencies_v2)
        return FR_CUDA(cuGraphAddKernelNode_v2, node, r->graph, node - 1, 1, &contents);
    FR_TRY(FR_CUDA(cuGraphAddKernelNode_v2, node, r->graph, NULL, 0, &contents));
    return FR_CUDA(cuGraphAddDependencies_v2, r->graph, node - 1, node, &early, 1);
}

/* Leaves in `r` what it has made. */
static fr_error *build_graph(recording *r, const fr_launch *launches, int count)
{
    fr_cu_graph graph;
    FR_TRY(FR_CUDA(cuGraphCreate, &graph, 0));
    r->graph = graph;
    for (int i = 0; i < count; i++)
        FR_TRY(add_node(r, i, &launches[i]));
    fr_cu_graph_exec executable;
    FR_TRY(FR_CUDA(cuGraphInstantiateWithFlags, &executable, graph, 0));
    r->executable = executable;
    return NULL;
}

static void discard(void *opaque)
{
    recording *r = opaque;
    fr_cuda_entry entry;
    if (fr__cuda_try_enter(r->queue->context->primary, &entry)) {
        if (r->executable) fr__cuda.cuGraphExecDestroy(r->executable);
        if (r->graph) fr__cuda.cuGraphDestroy(r->graph);
        fr__cuda_leave(&entry);
    }
    fr__free(r);
}

static fr_error *record(void *queue, const fr_launch *launches, int count, void **recorded)
{
    recording *r = fr__alloc(sizeof *r + (size_t)count * sizeof(fr_cu_graph_node));
    if (!r) return fr__no_memory();
    *r = (recording){.queue = queue};
    fr_cuda_entry entry;
    fr_error *error = fr__cuda_enter_relaxed(r->queue->context->primary, &entry);
    if (!error) {
        error = build_graph(r, launches, count);
        fr__cuda_leave(&entry);
    }
    if (error)
        discard(r);
    else
        *recorded = r;
    return error;
}

static fr_error *rebind(void *opaque, int index, const fr_launch *launch)
{
    const recording *r = opaque;
    void *parameters[FR_MAX_ARGUMENTS];
    fr_cu_kernel_node contents;
    FR_TRY(describe_node(launch, parameters, &contents));
    fr_cuda_entry entry;
    FR_TRY(fr__cuda_enter_relaxed(r->queue->context->primary, &entry));
    fr_error *error =
        FR_CUDA(cuGraphExecKernelNodeSetParams_v2, r->executable, r->nodes[index], &contents);
    fr__cuda_leave(&entry);
    return error;
}

static fr_error *replay(void *opaque)
{
    const recording *r = opaque;
    fr_cuda_entry entry;
    FR_TRY(fr__cuda_enter_relaxed(r->queue->context->primary, &entry));
    fr_error *error = FR_CUDA(cuGraphLaunch, r->executable, r->queue->stream);
    fr__cuda_leave(&entry);
    return error;
}

const fr_recorder fr__cuda_recorder = {record, rebind, replay, discard};
