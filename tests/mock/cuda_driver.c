#include "mock.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INVALID_VALUE = 1, INVALID_DEVICE = 101, NOT_READY = 600 };
enum { MAX_DEPTH = 4, STREAM_BYTES = 64 << 10, MAX_STREAMS = 4096 };

struct CUctx_st {
    atomic_bool retained;
    atomic_ullong resets;
};

struct CUstream_st {
    bool created, is_blocking, is_captured;
};

mock_state mock = {.driver_version = 13000,
                   .architecture = 90,
                   .cublaslt_version = 130000,
                   .memory_bytes = (size_t)16 << 30};

static atomic_bool initialised;
static struct CUctx_st primary, other = {.retained = true};
static struct CUstream_st streams[MAX_STREAMS];
static atomic_int stream_count;
static atomic_bool is_legacy_stream_captured;

static _Thread_local fr_cu_context stack[MAX_DEPTH];
static _Thread_local int depth;
static _Thread_local unsigned capture_mode;

void mock_abort(const char *call, const char *rule)
{
    fprintf(stderr, "mock CUDA: %s requires %s\n", call, rule);
    abort();
}

unsigned mock_injected(const char *call)
{
    if (!mock.failing_call || strcmp(mock.failing_call, call) != 0) return 0;
    mock.failing_call = NULL;
    return mock.failure;
}

int mock_context_depth(void)
{
    return depth;
}

bool mock_capture_mode_is_relaxed(void)
{
    return capture_mode == FR_CU_STREAM_CAPTURE_MODE_RELAXED;
}

fr_cu_context mock_other_context(void)
{
    return &other;
}

fr_cu_context mock_owning_context(void)
{
    return mock.has_other_owner ? &other : &primary;
}

bool mock_primary_is_current(void)
{
    return depth > 0 && stack[depth - 1] == &primary;
}

#define BEGIN()                \
    MOCK_REQUIRE(initialised); \
    MOCK_INJECT()

unsigned cuInit(unsigned flags)
{
    MOCK_REQUIRE(flags == 0);
    MOCK_INJECT();
    initialised = true;
    return 0;
}

unsigned cuDriverGetVersion(int *version)
{
    *version = mock.driver_version;
    return 0;
}

unsigned cuGetErrorName(unsigned error, const char **name)
{
#define FR_ROW(constant, value) \
    if (error == (value)) *name = #constant;
    *name = NULL;
    FR_CUDA_STICKY_ERRORS(FR_ROW)
    FR_ROW(CUDA_ERROR_OUT_OF_MEMORY, FR_CUDA_ERROR_OUT_OF_MEMORY)
#undef FR_ROW
    return *name ? 0 : INVALID_VALUE;
}

unsigned cuGetErrorString(unsigned error, const char **meaning)
{
    (void)error;
    *meaning = "a mock failure";
    return 0;
}

unsigned cuDeviceGetCount(int *count)
{
    BEGIN();
    *count = 1;
    return 0;
}

unsigned cuDeviceGet(int *device, int ordinal)
{
    BEGIN();
    *device = ordinal;
    return ordinal == 0 ? 0 : INVALID_DEVICE;
}

unsigned cuDeviceGetName(char *name, int capacity, int device)
{
    BEGIN();
    snprintf(name, (size_t)capacity, "Mock GPU %d", device);
    return 0;
}

unsigned cuDeviceGetAttribute(int *value, unsigned attribute, int device)
{
    BEGIN();
    MOCK_REQUIRE(device == 0);
    switch (attribute) {
    case FR_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK: *value = 48 << 10; return 0;
    case FR_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: *value = 132; return 0;
    case FR_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *value = mock.architecture / 10; return 0;
    case FR_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *value = mock.architecture % 10; return 0;
    default: return INVALID_VALUE;
    }
}

unsigned cuDeviceTotalMem_v2(size_t *bytes, int device)
{
    BEGIN();
    MOCK_REQUIRE(device == 0);
    *bytes = mock.memory_bytes;
    return 0;
}

unsigned cuDevicePrimaryCtxRetain(fr_cu_context *context, int device)
{
    BEGIN();
    MOCK_REQUIRE(device == 0);
    primary.retained = true;
    *context = &primary;
    return 0;
}

unsigned cuDevicePrimaryCtxReset_v2(int device)
{
    BEGIN();
    MOCK_REQUIRE(device == 0);
    primary.retained = false;
    primary.resets++;
    for (int i = 0; i < stream_count && i < MAX_STREAMS; i++)
        mock_destroy_stream(&streams[i]);
    mock_free_all_memory();
    return 0;
}

unsigned cuCtxGetId(fr_cu_context context, unsigned long long *id)
{
    BEGIN();
    *id = 1 + context->resets;
    return context->retained ? 0 : FR_CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

unsigned cuCtxGetCurrent(fr_cu_context *context)
{
    BEGIN();
    *context = depth ? stack[depth - 1] : NULL;
    return 0;
}

unsigned cuCtxPushCurrent_v2(fr_cu_context context)
{
    BEGIN();
    MOCK_REQUIRE(context->retained && depth < MAX_DEPTH);
    stack[depth++] = context;
    mock.pushes++;
    return 0;
}

unsigned cuCtxPopCurrent_v2(fr_cu_context *context)
{
    MOCK_REQUIRE(depth > 0);
    *context = stack[--depth];
    return 0;
}

unsigned cuThreadExchangeStreamCaptureMode(unsigned *mode)
{
    unsigned previous = capture_mode;
    capture_mode = *mode;
    *mode = previous;
    return 0;
}

fr_cu_stream mock_other_stream(void)
{
    int index = stream_count++;
    if (index >= MAX_STREAMS) return NULL;
    streams[index].created = true;
    return &streams[index];
}

void mock_destroy_stream(fr_cu_stream stream)
{
    stream->created = false;
}

static bool is_default_stream(fr_cu_stream stream)
{
    uintptr_t value = (uintptr_t)stream;
    if (value == 1 || value == 2) return true;
    MOCK_REQUIRE(stream && stream->created);
    return false;
}

/* Only the host's own streams are blocking ones, and the tests only capture those. */
int mock_stream_number(fr_cu_stream stream)
{
    MOCK_REQUIRE((uintptr_t)stream != 1 || !is_legacy_stream_captured);
    if (is_default_stream(stream)) return (int)(uintptr_t)stream - 1;
    MOCK_REQUIRE(!stream->is_captured && !stream->is_blocking);
    return 2 + (int)(stream - streams);
}

unsigned cuStreamCreate(fr_cu_stream *stream, unsigned flags)
{
    BEGIN_IN_CONTEXT();
    *stream = mock_take_memory(STREAM_BYTES) ? mock_other_stream() : NULL;
    if (!*stream) return FR_CUDA_ERROR_OUT_OF_MEMORY;
    (*stream)->is_blocking = flags != FR_CU_STREAM_NON_BLOCKING;
    return 0;
}

static void set_captured(fr_cu_stream stream, bool is_captured)
{
    MOCK_REQUIRE(!is_default_stream(stream) && stream->is_captured != is_captured);
    mock.host_is_capturing = stream->is_captured = is_captured;
    is_legacy_stream_captured = is_captured && stream->is_blocking;
}

unsigned cuStreamBeginCapture_v2(fr_cu_stream stream, unsigned mode)
{
    BEGIN_IN_CONTEXT();
    MOCK_REQUIRE(mode == 0);
    set_captured(stream, true);
    return 0;
}

unsigned cuStreamEndCapture(fr_cu_stream stream, fr_cu_graph *graph)
{
    BEGIN_IN_CONTEXT();
    set_captured(stream, false);
    return cuGraphCreate(graph, 0);
}

unsigned cuStreamIsCapturing(fr_cu_stream stream, unsigned *status)
{
    BEGIN_IN_CONTEXT();
    if ((uintptr_t)stream == 1 && is_legacy_stream_captured)
        return FR_CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
    *status = !is_default_stream(stream) && stream->is_captured;
    return 0;
}

unsigned cuStreamGetCtx(fr_cu_stream stream, fr_cu_context *context)
{
    BEGIN_IN_CONTEXT();
    is_default_stream(stream);
    *context = mock_owning_context();
    return 0;
}

unsigned cuStreamQuery(fr_cu_stream stream)
{
    BEGIN_WAIT();
    mock_stream_number(stream);
    if (mock.is_busy) return NOT_READY;
    mock_note_host_wait(stream);
    return 0;
}

unsigned cuStreamSynchronize(fr_cu_stream stream)
{
    BEGIN_WAIT();
    mock.stream_waits++;
    mock_note_host_wait(stream);
    return 0;
}
