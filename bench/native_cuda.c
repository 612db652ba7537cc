#include "native_cuda.h"

#include <dlfcn.h>
#include <string.h>

typedef unsigned long long device_pointer;

typedef struct {
    unsigned grid[3], block[3], shared_bytes;
    void *stream, *attributes;
    unsigned attribute_count;
} launch_config;

#define CUDA_CALLS(X)                                                     \
    X(cuInit, unsigned)                                                   \
    X(cuDeviceGet, int *, int)                                            \
    X(cuDevicePrimaryCtxRetain, void **, int)                             \
    X(cuCtxPushCurrent_v2, void *)                                        \
    X(cuCtxPopCurrent_v2, void **)                                        \
    X(cuStreamCreate, void **, unsigned)                                  \
    X(cuStreamSynchronize, void *)                                        \
    X(cuMemAlloc_v2, device_pointer *, size_t)                            \
    X(cuMemFree_v2, device_pointer)                                       \
    X(cuMemcpyHtoDAsync_v2, device_pointer, const void *, size_t, void *) \
    X(cuModuleLoadData, void **, const void *)                            \
    X(cuModuleGetFunction, void **, void *, const char *)                 \
    X(cuModuleUnload, void *)                                             \
    X(cuLaunchKernelEx, const launch_config *, void *, void **, void **)

#define DECLARE(name, ...) static int (*name)(__VA_ARGS__);
CUDA_CALLS(DECLARE)

#define CUDA(name, ...) check(#name, name(__VA_ARGS__))

enum { STREAM_NON_BLOCKING = 1, GROUPS = 4, GROUP_SIZE = 256 };

/* sum[i] = a[i] + b[i], for i below count. */
static const char add_kernel[] =
    ".version 7.0\n"
    ".target sm_50\n"
    ".address_size 64\n"
    ".visible .entry add(.param .u64 a, .param .u64 b, .param .u64 sum, .param .u32 count)\n"
    "{\n"
    "    .reg .pred %past;\n"
    "    .reg .u32 %i, %group, %size, %item, %count;\n"
    "    .reg .u64 %a, %b, %sum;\n"
    "    .reg .f32 %x, %y;\n"
    "    mov.u32 %group, %ctaid.x;\n"
    "    mov.u32 %size, %ntid.x;\n"
    "    mov.u32 %item, %tid.x;\n"
    "    mad.lo.u32 %i, %group, %size, %item;\n"
    "    ld.param.u32 %count, [count];\n"
    "    setp.ge.u32 %past, %i, %count;\n"
    "    @%past ret;\n"
    "    ld.param.u64 %a, [a];\n"
    "    ld.param.u64 %b, [b];\n"
    "    ld.param.u64 %sum, [sum];\n"
    "    mad.wide.u32 %a, %i, 4, %a;\n"
    "    mad.wide.u32 %b, %i, 4, %b;\n"
    "    mad.wide.u32 %sum, %i, 4, %sum;\n"
    "    ld.global.f32 %x, [%a];\n"
    "    ld.global.f32 %y, [%b];\n"
    "    add.rn.f32 %x, %x, %y;\n"
    "    st.global.f32 [%sum], %x;\n"
    "    ret;\n"
    "}\n";

static void *context, *stream;

static void check(const char *call, int result)
{
    if (result) fail("%s: CUDA error %d", call, result);
}

/* Sets the function pointer at `slot`. */
static void load_function(void *library, const char *name, void *slot)
{
    void *address = dlsym(library, name);
    if (!address) fail("the driver lacks %s", name);
    memcpy(slot, &address, sizeof address);
}

/* The context is current only in between, so that Ferrule is timed with none, as in a plain host.
 */
static void enter(int ordinal)
{
    if (!context) {
        void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
        if (!driver) fail("%s", dlerror());
        int device;
#define LOAD(name, ...) load_function(driver, #name, (void *)&name);
        CUDA_CALLS(LOAD)
        CUDA(cuInit, 0);
        CUDA(cuDeviceGet, &device, ordinal);
        CUDA(cuDevicePrimaryCtxRetain, &context, device);
    }
    CUDA(cuCtxPushCurrent_v2, context);
    if (!stream) CUDA(cuStreamCreate, &stream, STREAM_NON_BLOCKING);
}

static void leave(void)
{
    void *popped;
    CUDA(cuCtxPopCurrent_v2, &popped);
}

static void drain(void *state)
{
    (void)state;
    CUDA(cuStreamSynchronize, stream);
}

static device_pointer upload(const void *data, size_t bytes)
{
    device_pointer pointer;
    CUDA(cuMemAlloc_v2, &pointer, bytes);
    CUDA(cuMemcpyHtoDAsync_v2, pointer, data, bytes, stream);
    drain(NULL);
    return pointer;
}

typedef struct {
    void *function;
    device_pointer buffers[3];
    unsigned count;
} addition;

static void launch_once(void *state)
{
    addition *add = state;
    void *parameters[] = {&add->buffers[0], &add->buffers[1], &add->buffers[2], &add->count};
    launch_config config = {{GROUPS, 1, 1}, {GROUP_SIZE, 1, 1}, .stream = stream};
    CUDA(cuLaunchKernelEx, &config, add->function, parameters, NULL);
}

timing cuda_measure_launch(int ordinal, int calls, int batches)
{
    float values[GROUPS * GROUP_SIZE];
    addition add = {.count = COUNT(values)};
    void *module;
    enter(ordinal);
    fill_uniform(values, COUNT(values), -1, 1);
    for (size_t i = 0; i < COUNT(add.buffers); i++)
        add.buffers[i] = upload(values, sizeof values);
    CUDA(cuModuleLoadData, &module, add_kernel);
    CUDA(cuModuleGetFunction, &add.function, module, "add");
    timing result =
        measure((task){.call = launch_once, .drain = drain, .state = &add}, calls, batches);
    CUDA(cuModuleUnload, module);
    for (size_t i = 0; i < COUNT(add.buffers); i++)
        CUDA(cuMemFree_v2, add.buffers[i]);
    leave();
    return result;
}
