#include "driver.h"

#include "backend/cuda/cufft_api.h"
#include "backend/cuda/cusolver_api.h"
#include "backend/opencl/api.h"
#include "inject.h"
#include "wrapper.h"

#include <fnmatch.h>
#include <pthread.h>
#include <string.h>

typedef enum {
    PLAIN,
    INFALLIBLE,
    MAKES,
    RETAINS,
    RELEASES,
    WAITS,    /* It fails only having waited, and only if the device is lost. */
    ENQUEUES, /* It makes an event, if given a place for one. */
} role;

/* The first pattern that fits counts. */
static const struct {
    const char *pattern;
    role role;
} roles[] = {
    {"cuDevicePrimaryCtxRetain", PLAIN},
    {"cufftSetAutoAllocation", PLAIN},
    {"cuCtx[GP]*Current*", INFALLIBLE},
    {"cuCtxGetId", INFALLIBLE},
    {"cuThreadExchange*", INFALLIBLE},
    {"*GetError*", INFALLIBLE},
    {"*StatusString", INFALLIBLE},
    {"*Version", INFALLIBLE},
    {"*Synchronize", WAITS},
    {"cu*Query", WAITS},
    {"clWaitForEvents", WAITS},
    {"clFinish", WAITS},
    {"clEnqueue*", ENQUEUES},
    {"clRetain*", RETAINS},
    {"*Create*", MAKES},
    {"*Alloc*", MAKES},
    {"*Instantiate*", MAKES},
    {"cuModuleLoad*", MAKES},
    {"*Release*", RELEASES},
    {"*Destroy*", RELEASES},
    {"*Free*", RELEASES},
    {"*Unload", RELEASES},
    {"*", PLAIN},
};

/* What each library says when memory runs out, and when the device is lost (0 if it cannot be). */
static const struct {
    const char *pattern;
    int32_t no_memory, loss;
} codes[] = {
    {"cl*", FR_CL_OUT_OF_HOST_MEMORY, FR_CL_INVALID_COMMAND_QUEUE},
    {"nvrtc*", FR_NVRTC_ERROR_OUT_OF_MEMORY, 0},
    {"cublas*", FR_CUBLAS_STATUS_ALLOC_FAILED, 0},
    {"cufft*", FR_CUFFT_ALLOC_FAILED, 0},
    {"cusolver*", FR_CUSOLVER_STATUS_ALLOC_FAILED, 0},
    {"*", FR_CUDA_ERROR_OUT_OF_MEMORY, FR_CUDA_ERROR_ILLEGAL_ADDRESS},
};

typedef struct {
    const char *name;
    driver_function *stand_in;
    int parameter_count;
    bool gives_object; /* Its code then goes where its last parameter points. */
    driver_function *real;
    role role;
    int32_t no_memory, loss;
    atomic_long successes;
} driver_call;

static atomic_long objects;

static driver_word refuse(const driver_call *call, const driver_word *words, int32_t code)
{
    if (!call->gives_object) return (uint32_t)code;
    int32_t *answer = (int32_t *)words[call->parameter_count - 1];
    if (answer) *answer = code;
    return 0;
}

static int objects_made(const driver_call *call, const driver_word *words)
{
    if (call->role == ENQUEUES) return words[call->parameter_count - 1 - call->gives_object] != 0;
    return call->role == MAKES || call->role == RETAINS ? 1 : call->role == RELEASES ? -1 : 0;
}

static int32_t injected_code(const driver_call *call)
{
    if (call->role == INFALLIBLE || call->role == RETAINS || call->role == RELEASES) return 0;
    if (call->loss && inject_is_due(FAULT_LOSS)) return call->loss;
    return call->role != WAITS && inject_is_due(FAULT_DRIVER) ? call->no_memory : 0;
}

#define WORD_AT(n) words[n]
#define WORD_NAMED(n) word##n

static driver_word make_call(driver_call *call, const driver_word *words)
{
    int32_t code = injected_code(call);
    if (code && call->role != WAITS) return refuse(call, words, code);
    driver_word result = call->real(DRIVER_EACH_WORD(WORD_AT));
    if (code) return refuse(call, words, code);
    if (call->gives_object ? result != 0 : (uint32_t)result == 0) {
        call->successes++;
        objects += objects_made(call, words);
    }
    return result;
}

#define TWENTY_FIFTH(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, \
                     ...)                                                                       \
    y
#define COUNT_OF(...)                                                                              \
    TWENTY_FIFTH(__VA_ARGS__, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, \
                 6, 5, 4, 3, 2, 1, 0)

/* OpenCL's list has another form of row. */
#define OPENCL_ROW(name, result, ...) ROW(result, cl##name, __VA_ARGS__)
#define EACH_CALL                                  \
    FR_CL_CALLS(OPENCL_ROW)                        \
    FR_CUDA_CALLS(ROW)                             \
    FR_CUDA_OPTIONAL_CALLS(ROW)                    \
    FR_NVRTC_CALLS(ROW)                            \
    FR_CUBLASLT_CALLS(ROW)                         \
    FR_CUFFT_CALLS(ROW)                            \
    FR_CUSOLVER_CALLS(ROW, void, void, void, void) \
    FR_CUSOLVER_OPTIONAL_CALLS(ROW)

#define ROW(result, called, ...)                                                           \
    static driver_call called##_call;                                                      \
    static driver_word called##_stand_in(DRIVER_EACH_WORD(DRIVER_PARAMETER))               \
    {                                                                                      \
        return make_call(&called##_call, (driver_word[]){DRIVER_EACH_WORD(WORD_NAMED)});   \
    }                                                                                      \
    static driver_call called##_call = {#called, called##_stand_in, COUNT_OF(__VA_ARGS__), \
                                        .gives_object = sizeof(result) == sizeof(void *)};
EACH_CALL
#undef ROW

#define ROW(result, called, ...) &called##_call,
static driver_call *const calls[] = {EACH_CALL};
#undef ROW

static driver_call *call_named(const char *name)
{
    for (size_t i = 0; i < FR_COUNT(calls); i++)
        if (strcmp(calls[i]->name, name) == 0) return calls[i];
    return NULL;
}

static void bind_call(driver_call *call, void *from, void *function)
{
    size_t role = 0, library = 0;
    while (fnmatch(roles[role].pattern, call->name, 0) != 0)
        role++;
    while (fnmatch(codes[library].pattern, call->name, 0) != 0)
        library++;
    call->real = (driver_function *)driver_remember_programs(from, call->name, function);
    call->role = roles[role].role;
    call->no_memory = codes[library].no_memory;
    call->loss = codes[library].loss;
}

static void *_Atomic found[FR_COUNT(calls)];

WRAPPER(dlsym, void *, void *library, const char *name)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    void *function = __real_dlsym(library, name);
    for (size_t i = 0; function && i < FR_COUNT(calls); i++) {
        if (strcmp(calls[i]->name, name) != 0) continue;
        pthread_mutex_lock(&lock);
        if (atomic_exchange(&found[i], function) != function)
            bind_call(calls[i], library, function);
        pthread_mutex_unlock(&lock);
        return (void *)calls[i]->stand_in;
    }
    return function;
}

/* The library tells its helper process where to find a driver by the address of a function. */
WRAPPER(dladdr, int, const void *address, void *facts)
{
    for (size_t i = 0; i < FR_COUNT(calls); i++)
        if (address == (void *)calls[i]->stand_in) return __real_dladdr(found[i], facts);
    return __real_dladdr(address, facts);
}

long driver_objects(void)
{
    return objects;
}

long driver_calls(const char *name)
{
    return call_named(name)->successes;
}
