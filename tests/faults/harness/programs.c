/* An OpenCL driver takes tens of milliseconds even over a program that it has seen, and each trial
 * starts without kernels. So a program is built once, and then handed out again. */
#include "backend/opencl/api.h"
#include "base/hash.h"
#include "driver.h"

#include <pthread.h>
#include <string.h>

enum { MOST_PROGRAMS = 256 };

void *__real_dlsym(void *library, const char *name);

typedef struct {
    uint64_t hash;
    fr_cl_program program;
    bool is_built;
} remembered;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static remembered programs[MOST_PROGRAMS];
static int count;
static fr_cl_api real;

static int32_t (*retain)(fr_cl_program program);

static fr_cl_program recall(uint64_t hash, int32_t *code)
{
    fr_cl_program program = NULL;
    pthread_mutex_lock(&lock);
    for (int i = 0; i < count && !program; i++)
        if (programs[i].hash == hash) program = programs[i].program;
    pthread_mutex_unlock(&lock);
    if (program) *code = retain(program);
    return program;
}

static fr_cl_program remember(uint64_t hash, fr_cl_program program)
{
    pthread_mutex_lock(&lock);
    if (program && count < MOST_PROGRAMS && retain(program) == FR_CL_SUCCESS)
        programs[count++] = (remembered){hash, program, false};
    pthread_mutex_unlock(&lock);
    return program;
}

static fr_cl_program from_source(fr_cl_context context, uint32_t pieces, const char **sources,
                                 const size_t *lengths, int32_t *code)
{
    uint64_t hash = fr__hash_bytes((uintptr_t)context, sources[0], lengths[0]);
    fr_cl_program known = recall(hash, code);
    if (known) return known;
    return remember(hash, real.CreateProgramWithSource(context, pieces, sources, lengths, code));
}

static fr_cl_program from_binary(fr_cl_context context, uint32_t device_count,
                                 const fr_cl_device *devices, const size_t *lengths,
                                 const unsigned char **binaries, int32_t *verdicts, int32_t *code)
{
    uint64_t hash = fr__hash_bytes((uintptr_t)context, binaries[0], lengths[0]);
    fr_cl_program known = recall(hash, code);
    if (known) return known;
    return remember(hash, real.CreateProgramWithBinary(context, device_count, devices, lengths,
                                                       binaries, verdicts, code));
}

static int32_t build(fr_cl_program program, uint32_t device_count, const fr_cl_device *devices,
                     const char *options, void (*notify)(fr_cl_program, void *), void *listener)
{
    pthread_mutex_lock(&lock);
    remembered *known = programs;
    while (known < programs + count && known->program != program)
        known++;
    bool is_known = known < programs + count;
    int32_t code = FR_CL_SUCCESS;
    if (!is_known || !known->is_built)
        code = real.BuildProgram(program, device_count, devices, options, notify, listener);
    if (is_known) known->is_built = code == FR_CL_SUCCESS;
    pthread_mutex_unlock(&lock);
    return code;
}

void *driver_remember_programs(void *library, const char *name, void *function)
{
    if (strcmp(name, "clCreateProgramWithSource") == 0) {
        real.CreateProgramWithSource = function;
        retain = __real_dlsym(library, "clRetainProgram");
        return (void *)from_source;
    }
    if (strcmp(name, "clCreateProgramWithBinary") == 0) {
        real.CreateProgramWithBinary = function;
        return (void *)from_binary;
    }
    if (strcmp(name, "clBuildProgram") == 0) {
        real.BuildProgram = function;
        return (void *)build;
    }
    return function;
}
