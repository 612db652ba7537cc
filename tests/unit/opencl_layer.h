/* A layer between the back end and the real OpenCL driver. It passes every call on, counts the
 * references that the back end holds, and on request fails calls as a driver might. */
#ifndef FR_TESTS_UNIT_OPENCL_LAYER_H
#define FR_TESTS_UNIT_OPENCL_LAYER_H

#include "backend/opencl/api.h"
#include "base/hash.h"
#include "base/thread.h"

#include <string.h>

typedef enum {
    LAYER_SOUND,
    LAYER_REFUSES_ONCE,
    LAYER_KEEPS_REFUSING,
    /* In these two the device is lost. Then all that needs it fails; or else commands are still
     * accepted, and end with a negative status. */
    LAYER_LOSES_CALLS,
    LAYER_LOSES_COMMANDS,
    /* As NVIDIA's driver was seen to after a stray write: only waits and blocking copies fail, and
     * events say that they are complete. */
    LAYER_LOSES_WAITS,
} layer_mood;

#define FR_ROW(name, ...) CALL_##name,
typedef enum { FR_CL_CALLS(FR_ROW) CALL_COUNT } layer_call;
#undef FR_ROW

#define FR_ROW(name, ...) #name,
static const char *const layer_call_names[] = {FR_CL_CALLS(FR_ROW)};
#undef FR_ROW

static struct {
    fr_cl_api driver, below; /* The second also remembers programs. */
    fr_mutex lock;
    _Atomic layer_mood mood;
    int32_t code;
    long calls_left;
    const layer_call *only; /* If set, no other call counts or fails. */
    bool has_fired;
    layer_call first_failed;
    bool has_ever_failed[CALL_COUNT];
    bool hides_host_memory; /* So that the device is treated as a GPU with memory of its own. */
    atomic_long references;
} layer = {.lock = FR_MUTEX_INIT};

/* The mood begins at the `nth` call from now that could fail. */
static inline void layer_arm(layer_mood mood, int32_t code, long nth)
{
    fr__lock(&layer.lock);
    layer.mood = mood;
    layer.code = code;
    layer.calls_left = nth;
    layer.has_fired = false;
    fr__unlock(&layer.lock);
}

/* Returns whether a call has failed. */
static inline bool layer_disarm(void)
{
    fr__lock(&layer.lock);
    layer.mood = LAYER_SOUND;
    bool has_fired = layer.has_fired;
    fr__unlock(&layer.lock);
    return has_fired;
}

static inline bool layer_is(layer_call call, const char *start)
{
    return strncmp(layer_call_names[call], start, strlen(start)) == 0;
}

static inline bool layer_waits(layer_call call)
{
    return call == CALL_WaitForEvents || call == CALL_Finish;
}

/* Drivers only count references in these. */
static inline bool layer_never_fails(layer_call call)
{
    return layer_is(call, "Release") || call == CALL_RetainMemObject;
}

static inline bool layer_is_affected(layer_call call)
{
    switch ((layer_mood)layer.mood) {
    case LAYER_REFUSES_ONCE: return !layer.has_fired;
    case LAYER_KEEPS_REFUSING: return true;
    case LAYER_LOSES_CALLS: return !layer_is(call, "Get") && !layer_is(call, "Retain");
    case LAYER_LOSES_WAITS:
        return layer_waits(call) || call == CALL_EnqueueReadBuffer ||
               call == CALL_EnqueueWriteBuffer;
    default: return layer_waits(call) || call == CALL_GetEventInfo;
    }
}

/* The code that the call is to fail with, or 0. */
static inline int32_t layer_verdict(layer_call call)
{
    fr__lock(&layer.lock);
    bool counts = !layer_never_fails(call) && (!layer.only || call == *layer.only);
    bool fails =
        layer.mood != LAYER_SOUND && counts && --layer.calls_left <= 0 && layer_is_affected(call);
    if (fails && !layer.has_fired) layer.first_failed = call;
    layer.has_fired |= fails;
    layer.has_ever_failed[call] |= fails;
    int32_t code = fails ? layer.code : FR_CL_SUCCESS;
    fr__unlock(&layer.lock);
    return code;
}

/* What a failed call returns. One that makes something has its code last. */
static inline intptr_t layer_refuse(layer_call call, int32_t code, void *const *arguments,
                                    size_t count)
{
    bool has_failed_commands = layer.mood == LAYER_LOSES_COMMANDS;
    if (has_failed_commands && call == CALL_GetEventInfo) {
        *(int32_t *)arguments[3] = code;
        return FR_CL_SUCCESS;
    }
    if (has_failed_commands && call == CALL_WaitForEvents)
        return FR_CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    if (layer.mood == LAYER_LOSES_WAITS && call != CALL_WaitForEvents)
        return call == CALL_Finish ? FR_CL_INVALID_COMMAND_QUEUE : FR_CL_OUT_OF_RESOURCES;
    if (!layer_is(call, "Create") && call != CALL_EnqueueMapBuffer) return code;
    *(int32_t *)arguments[count - 1] = code;
    return 0;
}

static inline void layer_count(layer_call call, intptr_t result, void *const *arguments,
                               size_t count)
{
    if (layer_is(call, "Create")) layer.references += result != 0;
    if (layer_is(call, "Retain")) layer.references++;
    if (layer_is(call, "Release")) layer.references--;
    if (layer_is(call, "Enqueue") && result == FR_CL_SUCCESS)
        layer.references += arguments[count - 1] != NULL;
}

/* F(type, number) for each type, with commas between. */
#define EACH(F, ...) \
    EACH_BY_COUNT(__VA_ARGS__, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, )(F, __VA_ARGS__)
#define EACH_BY_COUNT(a, b, c, d, e, f, g, h, i, j, k, l, m, n, count, ...) EACH_##count
#define EACH_1(F, T) F(T, 1)
#define EACH_2(F, T, ...) F(T, 2), EACH_1(F, __VA_ARGS__)
#define EACH_3(F, T, ...) F(T, 3), EACH_2(F, __VA_ARGS__)
#define EACH_4(F, T, ...) F(T, 4), EACH_3(F, __VA_ARGS__)
#define EACH_5(F, T, ...) F(T, 5), EACH_4(F, __VA_ARGS__)
#define EACH_6(F, T, ...) F(T, 6), EACH_5(F, __VA_ARGS__)
#define EACH_7(F, T, ...) F(T, 7), EACH_6(F, __VA_ARGS__)
#define EACH_8(F, T, ...) F(T, 8), EACH_7(F, __VA_ARGS__)
#define EACH_9(F, T, ...) F(T, 9), EACH_8(F, __VA_ARGS__)
#define EACH_10(F, T, ...) F(T, 10), EACH_9(F, __VA_ARGS__)
#define EACH_11(F, T, ...) F(T, 11), EACH_10(F, __VA_ARGS__)
#define EACH_12(F, T, ...) F(T, 12), EACH_11(F, __VA_ARGS__)
#define EACH_13(F, T, ...) F(T, 13), EACH_12(F, __VA_ARGS__)
#define EACH_14(F, T, ...) F(T, 14), EACH_13(F, __VA_ARGS__)
#define PARAMETER(T, number) __typeof__(T) argument##number
#define ARGUMENT(T, number) argument##number
#define AS_POINTER(T, number) (void *)(uintptr_t)argument##number

/* The real device is not lost, so a wait that fails still lets it finish. */
#define FR_ROW(name, result, ...)                                                     \
    static result layer_##name(EACH(PARAMETER, __VA_ARGS__))                          \
    {                                                                                 \
        void *const all[] = {EACH(AS_POINTER, __VA_ARGS__)};                          \
        int32_t code = layer_verdict(CALL_##name);                                    \
        intptr_t answer = 0;                                                          \
        if (!code || (layer_waits(CALL_##name) && layer.mood != LAYER_REFUSES_ONCE))  \
            answer = (intptr_t)layer.below.name(EACH(ARGUMENT, __VA_ARGS__));         \
        if (code) return (result)layer_refuse(CALL_##name, code, all, FR_COUNT(all)); \
        layer_count(CALL_##name, answer, all, FR_COUNT(all));                         \
        return (result)answer;                                                        \
    }
FR_CL_CALLS(FR_ROW)
#undef FR_ROW

/* ---- A sweep makes the same few programs hundreds of times, so each is really built only once. */

typedef struct {
    uint64_t hash;
    fr_cl_program program;
    bool is_built;
} layer_program;

static layer_program layer_programs[64];
static fr_mutex layer_programs_lock = FR_MUTEX_INIT;

/* The entry with that hash or program, or else the first free one. */
static inline layer_program *layer_find(uint64_t hash, fr_cl_program program)
{
    layer_program *at = layer_programs;
    while (at->program && at->program != program && at->hash != hash)
        at++;
    return at;
}

static inline fr_cl_program layer_recall(fr_cl_context context, const fr_cl_device *device,
                                         const void *input, size_t length, int32_t *code)
{
    uint64_t hash = fr__hash_bytes((uintptr_t)context, input, length);
    const char *source = input;
    const unsigned char *binary = input;
    fr__lock(&layer_programs_lock);
    layer_program *known = layer_find(hash, NULL);
    if (!known->program)
        *known = (layer_program){
            hash, .program = device ? layer.driver.CreateProgramWithBinary(
                                          context, 1, device, &length, &binary, NULL, code)
                                    : layer.driver.CreateProgramWithSource(context, 1, &source,
                                                                           &length, code)};
    if (known->program) *code = FR_CL_SUCCESS;
    fr__unlock(&layer_programs_lock);
    return known->program;
}

static fr_cl_program layer_recall_source(fr_cl_context context, uint32_t count, const char **texts,
                                         const size_t *lengths, int32_t *code)
{
    (void)count;
    return layer_recall(context, NULL, *texts, *lengths, code);
}

static fr_cl_program layer_recall_binary(fr_cl_context context, uint32_t count,
                                         const fr_cl_device *devices, const size_t *lengths,
                                         const unsigned char **binaries, int32_t *codes,
                                         int32_t *code)
{
    (void)count, (void)codes;
    return layer_recall(context, devices, *binaries, *lengths, code);
}

static int32_t layer_build_once(fr_cl_program program, uint32_t count, const fr_cl_device *devices,
                                const char *options, void (*notify)(fr_cl_program, void *),
                                void *data)
{
    fr__lock(&layer_programs_lock);
    layer_program *known = layer_find(0, program);
    int32_t code = known->is_built
                       ? FR_CL_SUCCESS
                       : layer.driver.BuildProgram(program, count, devices, options, notify, data);
    known->is_built = code == FR_CL_SUCCESS;
    fr__unlock(&layer_programs_lock);
    return code;
}

static int32_t layer_keep_program(fr_cl_program program)
{
    (void)program;
    return FR_CL_SUCCESS;
}

static int32_t layer_describe_device(fr_cl_device device, uint32_t name, size_t size, void *answer,
                                     size_t *needed)
{
    int32_t code = layer.driver.GetDeviceInfo(device, name, size, answer, needed);
    if (name == FR_CL_DEVICE_HOST_UNIFIED_MEMORY && layer.hides_host_memory)
        memset(answer, 0, size);
    return code;
}

/* Call before the back end is used. False if there is no OpenCL loader. */
static inline bool layer_install(void)
{
    if (layer.driver.Finish) return true;
    fr_error *error = fr__cl_load();
    fr__error_release(error);
    if (error) return false;
    layer.driver = layer.below = fr__cl;
    layer.below.CreateProgramWithSource = layer_recall_source;
    layer.below.CreateProgramWithBinary = layer_recall_binary;
    layer.below.BuildProgram = layer_build_once;
    layer.below.ReleaseProgram = layer_keep_program;
    layer.below.GetDeviceInfo = layer_describe_device;
#define FR_ROW(name, ...) fr__cl.name = layer_##name;
    FR_CL_CALLS(FR_ROW)
#undef FR_ROW
    return true;
}

#endif
