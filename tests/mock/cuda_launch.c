/* Modules, launches, and graphs that are chains of kernels. */
#include "cubin.h"
#include "emit/emit.h"
#include "mock.h"

#include <stdlib.h>
#include <string.h>

enum { NOT_FOUND = 500, MODULE_BYTES = 64 << 10, NODE_BYTES = 4 << 10 };

/* A module is the one function that is asked of it. */
struct CUfunc_st {
    bool is_ptx, is_emitted;
    unsigned fault;
    cubin_kernel kernel;
    atomic_long nodes; /* That name it. */
    char cubin[];
};

struct CUgraphNode_st {
    fr_cu_graph graph;
    fr_cu_graph_node previous;
    size_t index;
    bool follows_previous;
    fr_cu_function function;
    mock_launch launch;
};

struct CUgraph_st {
    fr_cu_graph_node last;
    size_t count;
};

struct CUgraphExec_st {
    fr_cu_graph graph;
    size_t count;
    mock_launch launches[];
};

static _Thread_local mock_launch last_launch;

const mock_launch *mock_last_launch(void)
{
    return &last_launch;
}

unsigned cuModuleLoadData(fr_cu_module *module, const void *image)
{
    BEGIN_UNCAPTURABLE();
    bool is_ptx = strncmp(image, ".version", 8) == 0;
    size_t bytes = cubin_bytes(image);
    if (!is_ptx && !bytes) return FR_CUDA_ERROR_INVALID_IMAGE;
    fr_cu_function function =
        mock_take_memory(MODULE_BYTES) ? calloc(1, sizeof *function + bytes) : NULL;
    if (!function) return FR_CUDA_ERROR_OUT_OF_MEMORY;
    function->is_ptx = is_ptx;
    memcpy(function->cubin, image, bytes);
    *module = (fr_cu_module)function;
    mock.modules++;
    return 0;
}

unsigned cuModuleGetFunction(fr_cu_function *function, fr_cu_module module, const char *name)
{
    BEGIN_UNCAPTURABLE();
    *function = (fr_cu_function)module;
    if ((*function)->is_ptx) return 0;
    (*function)->is_emitted = strcmp(name, FR_KERNEL_NAME) == 0;
    if (strcmp(name, "trap") == 0) (*function)->fault = FR_CUDA_ERROR_LAUNCH_FAILED;
    if (strcmp(name, "stray") == 0) (*function)->fault = FR_CUDA_ERROR_ILLEGAL_ADDRESS;
    return cubin_read((*function)->cubin, name, &(*function)->kernel) ? 0 : NOT_FOUND;
}

unsigned cuFuncGetAttribute(int *answer, unsigned attribute, fr_cu_function function)
{
    BEGIN_IN_CONTEXT();
    const cubin_kernel *kernel = &function->kernel;
    if (attribute == FR_CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES) {
        *answer = (int)kernel->shared_bytes;
        return 0;
    }
    MOCK_REQUIRE(attribute == FR_CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    *answer = kernel->max_group_size ? (int)kernel->max_group_size : 1024;
    return 0;
}

unsigned cuFuncGetParamInfo(fr_cu_function function, size_t index, size_t *offset, size_t *bytes)
{
    BEGIN_IN_CONTEXT();
    if (index >= function->kernel.parameter_count) return FR_CUDA_ERROR_INVALID_VALUE;
    *offset = 0;
    *bytes = function->kernel.parameter_sizes[index];
    return 0;
}

unsigned cuModuleUnload(fr_cu_module module)
{
    BEGIN_UNCAPTURABLE();
    MOCK_REQUIRE(((fr_cu_function)module)->nodes == 0);
    free(module);
    mock_return_memory(MODULE_BYTES);
    mock.modules--;
    return 0;
}

static void read_launch(fr_cu_function function, const fr_cu_extents *extents, void **parameters,
                        mock_launch *launch)
{
    const cubin_kernel *kernel = &function->kernel;
    const unsigned *grid = extents->grid, *block = extents->block;
    launch->extents = *extents;
    launch->fault = function->fault;
    launch->groups = grid[0] * grid[1] * grid[2];
    launch->group_size = block[0] * block[1] * block[2];
    MOCK_REQUIRE(launch->groups >= 1 && grid[0] <= INT32_MAX && grid[1] < 65536 && grid[2] < 65536);
    MOCK_REQUIRE(launch->group_size >= 1 && launch->group_size <= 1024 && block[2] <= 64);
    MOCK_REQUIRE(launch->group_size <= kernel->max_group_size || !kernel->max_group_size);
    if (function->is_emitted) {
        MOCK_REQUIRE(grid[0] == launch->groups && block[0] == launch->group_size);
        /* Without launch bounds, a kernel may take more registers than a large group can have. */
        MOCK_REQUIRE(kernel->max_group_size && extents->sharedMemBytes == 0);
    }
    launch->parameter_count = kernel->parameter_count;
    for (unsigned i = 0, word = 0; i < kernel->parameter_count; i++) {
        launch->parameters[word] = 0;
        memcpy(&launch->parameters[word], parameters[i], kernel->parameter_sizes[i]);
        word += (kernel->parameter_sizes[i] + 7u) / 8;
    }
}

static void run(const mock_launch *launch, fr_cu_stream stream)
{
    MOCK_REQUIRE(!launch->starts_early || mock.architecture >= 90);
    if (mock.on_launch) mock.on_launch(launch);
    mock_queue_work(stream);
    mock.launches++;
    if (launch->fault == FR_CUDA_ERROR_LAUNCH_FAILED) mock.sticky_failure = launch->fault;
    if (launch->fault) mock.coming_failure = launch->fault;
}

unsigned cuLaunchKernelEx(const fr_cu_launch_config *config, fr_cu_function function,
                          void **parameters, void **extra)
{
    BEGIN_IN_CONTEXT();
    MOCK_REQUIRE(!extra && config->numAttrs <= 1);
    MOCK_REQUIRE(config->numAttrs == 0 ||
                 config->attrs->id == FR_CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION);
    read_launch(function, &config->extents, parameters, &last_launch);
    last_launch.starts_early = config->numAttrs && config->attrs->value.flag;
    run(&last_launch, config->hStream);
    return 0;
}

unsigned cuGraphCreate(fr_cu_graph *graph, unsigned flags)
{
    BEGIN_IN_CONTEXT();
    MOCK_REQUIRE(flags == 0);
    *graph = calloc(1, sizeof **graph);
    if (!*graph) return FR_CUDA_ERROR_OUT_OF_MEMORY;
    mock.graphs++;
    return 0;
}

unsigned cuGraphDestroy(fr_cu_graph graph)
{
    MOCK_REQUIRE(mock_primary_is_current());
    for (fr_cu_graph_node node = graph->last, previous; node; node = previous) {
        previous = node->previous;
        node->function->nodes--;
        free(node);
    }
    free(graph);
    mock.graphs--;
    return 0;
}

unsigned cuGraphAddKernelNode_v2(fr_cu_graph_node *added, fr_cu_graph graph,
                                 const fr_cu_graph_node *before, size_t before_count,
                                 const fr_cu_kernel_node *contents)
{
    BEGIN_IN_CONTEXT();
    MOCK_REQUIRE(before_count == 0 || (before_count == 1 && *before == graph->last));
    MOCK_REQUIRE(!contents->extra && !contents->kern);
    fr_cu_graph_node node = malloc(sizeof *node);
    if (!node) return FR_CUDA_ERROR_OUT_OF_MEMORY;
    *node = (struct CUgraphNode_st){graph, graph->last, graph->count++, before_count == 1,
                                    .function = contents->func};
    read_launch(contents->func, &contents->extents, contents->kernelParams, &node->launch);
    node->function->nodes++;
    *added = graph->last = node;
    return 0;
}

unsigned cuGraphAddDependencies_v2(fr_cu_graph graph, const fr_cu_graph_node *from,
                                   const fr_cu_graph_node *to, const fr_cu_graph_edge *edge,
                                   size_t count)
{
    BEGIN_IN_CONTEXT();
    MOCK_REQUIRE(count == 1 && (*to)->graph == graph && (*to)->previous == *from);
    MOCK_REQUIRE(!(*to)->follows_previous && edge->to_port == 0);
    MOCK_REQUIRE(edge->type == FR_CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC &&
                 edge->from_port == FR_CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC);
    (*to)->follows_previous = (*to)->launch.starts_early = true;
    return 0;
}

unsigned cuGraphInstantiateWithFlags(fr_cu_graph_exec *made, fr_cu_graph graph,
                                     unsigned long long flags)
{
    BEGIN_UNCAPTURABLE();
    MOCK_REQUIRE(flags == 0);
    if (!mock_take_memory(graph->count * NODE_BYTES)) return FR_CUDA_ERROR_OUT_OF_MEMORY;
    fr_cu_graph_exec executable = malloc(sizeof *executable + graph->count * sizeof(mock_launch));
    if (!executable) return FR_CUDA_ERROR_OUT_OF_MEMORY;
    *executable = (struct CUgraphExec_st){graph, graph->count};
    for (fr_cu_graph_node node = graph->last; node; node = node->previous) {
        MOCK_REQUIRE(node->follows_previous == (node->index > 0));
        executable->launches[node->index] = node->launch;
    }
    *made = executable;
    mock.executables++;
    mock.instantiations++;
    return 0;
}

unsigned cuGraphExecKernelNodeSetParams_v2(fr_cu_graph_exec executable, fr_cu_graph_node node,
                                           const fr_cu_kernel_node *contents)
{
    BEGIN_IN_CONTEXT();
    MOCK_REQUIRE(node->graph == executable->graph && contents->func == node->function);
    read_launch(contents->func, &contents->extents, contents->kernelParams,
                &executable->launches[node->index]);
    mock.node_updates++;
    return 0;
}

unsigned cuGraphExecDestroy(fr_cu_graph_exec executable)
{
    MOCK_REQUIRE(mock_primary_is_current());
    mock_return_memory(executable->count * NODE_BYTES);
    free(executable);
    mock.executables--;
    return 0;
}

unsigned cuGraphLaunch(fr_cu_graph_exec executable, fr_cu_stream stream)
{
    BEGIN_IN_CONTEXT();
    for (size_t i = 0; i < executable->count; i++)
        run(&executable->launches[i], stream);
    mock.graph_launches++;
    return 0;
}
