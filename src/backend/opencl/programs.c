/* Building programs, from source or from a binary. */
#include "backend/opencl/opencl.h"
#include "base/headroom.h"

typedef struct {
    fr_opencl_context *context;
    const char *input;
    size_t length;
    bool is_source;
    fr_text *binary; /* If not NULL, the driver's binary is appended. */
    fr_cl_program program;
} build_job;

/* Consumes `error`. */
static fr_error *with_build_log(const build_job *job, fr_error *error)
{
    fr_cl_device device = job->context->device;
    fr_text log = {0};
    size_t size = 0;
    fr__cl.GetProgramBuildInfo(job->program, device, FR_CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *room = size > 1 ? fr__text_extend(&log, size) : NULL;
    if (room && fr__cl.GetProgramBuildInfo(job->program, device, FR_CL_PROGRAM_BUILD_LOG, size,
                                           room, NULL) == FR_CL_SUCCESS)
        error = fr__error_append(error, error->status, ":\n%s", room);
    fr__text_free(&log);
    return error;
}

/* A program has a binary for each device of its context, and the host's may have several. */
fr_error *fr__opencl_append_binary(const fr_opencl_context *context, fr_cl_program program,
                                   fr_text *binary)
{
    enum { MOST_DEVICES = 128 };
    fr_cl_device devices[MOST_DEVICES] = {0};
    size_t sizes[MOST_DEVICES] = {0};
    void *rooms[MOST_DEVICES] = {0};
    uint32_t count = 0, ours = 0;
    int32_t code =
        fr__cl.GetProgramInfo(program, FR_CL_PROGRAM_NUM_DEVICES, sizeof count, &count, NULL);
    if (code == FR_CL_SUCCESS)
        code = fr__cl.GetProgramInfo(program, FR_CL_PROGRAM_DEVICES, sizeof devices, devices, NULL);
    if (code == FR_CL_SUCCESS)
        code =
            fr__cl.GetProgramInfo(program, FR_CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, NULL);
    FR_TRY(fr__cl_check(code, "clGetProgramInfo", FR_ERROR_COMPILE));
    while (ours + 1 < count && devices[ours] != context->device)
        ours++;
    rooms[ours] = fr__text_extend(binary, sizes[ours]);
    if (!rooms[ours]) return fr__no_memory();
    code =
        fr__cl.GetProgramInfo(program, FR_CL_PROGRAM_BINARIES, count * sizeof *rooms, rooms, NULL);
    return fr__cl_check(code, "clGetProgramInfo", FR_ERROR_COMPILE);
}

static fr_error *create_program(build_job *job)
{
    const fr_opencl_context *c = job->context;
    int32_t code;
    if (job->is_source) {
        job->program =
            fr__cl.CreateProgramWithSource(c->context, 1, &job->input, &job->length, &code);
        return fr__cl_check(code, "clCreateProgramWithSource", FR_ERROR_COMPILE);
    }
    const unsigned char *bytes = (const unsigned char *)job->input;
    job->program = fr__cl.CreateProgramWithBinary(c->context, 1, &c->device, &job->length, &bytes,
                                                  NULL, &code);
    return fr__cl_check(code, "clCreateProgramWithBinary", FR_ERROR_COMPILE);
}

fr_error *fr__opencl_check_address_space(void)
{
    if (fr__has_room_to_map(FR_OPENCL_COMPILER_BYTES)) return NULL;
    return fr__error(FR_ERROR_NO_MEMORY,
                     "an OpenCL driver's compiler needs %d MiB, and the process is nearer than "
                     "that to its limit on memory (ulimit -v or -d)",
                     FR_OPENCL_COMPILER_BYTES >> 20);
}

static fr_error *run_job(void *argument)
{
    build_job *job = argument;
    fr_opencl_context *c = job->context;
    FR_TRY(fr__opencl_check_address_space());
    FR_TRY(create_program(job));
    int32_t code = fr__cl.BuildProgram(job->program, 1, &c->device, c->build_options, NULL, NULL);
    fr_error *error = fr__cl_check(code, "clBuildProgram", FR_ERROR_COMPILE);
    if (error) error = with_build_log(job, error);
    if (!error && job->binary) error = fr__opencl_append_binary(c, job->program, job->binary);
    if (error) fr__cl.ReleaseProgram(job->program);
    return error;
}

/* LLVM installs signal handlers once, in its first compilation at the latest. */
fr_error *fr__opencl_call_compiler(const fr_opencl_context *context, fr_foreign_call *call,
                                   void *argument)
{
    return context->has_built ? fr__call_apart(call, argument)
                              : fr__call_keeping_handlers(call, argument);
}

static fr_error *build(build_job *job)
{
    fr_opencl_context *c = job->context;
    fr__opencl_enter(c);
    fr_error *error = fr__opencl_unless_lost(c, fr__opencl_call_compiler(c, run_job, job));
    fr__opencl_leave(c);
    if (!error && job->is_source) c->has_built = true;
    return error;
}

static void discard(fr_opencl_context *c, fr_opencl_spare *spare)
{
    fr__opencl_enter(c);
    if (spare->program) fr__cl.ReleaseProgram(spare->program);
    fr__opencl_leave(c);
    fr__text_free(&spare->binary);
}

void fr__opencl_discard_spares(fr_opencl_context *context)
{
    for (size_t i = 0; i < FR_COUNT(context->spares); i++)
        discard(context, &context->spares[i]);
}

/* Takes over `spare`, in place of the oldest. */
static void keep_spare(fr_opencl_context *c, fr_opencl_spare spare)
{
    fr__lock(&c->spares_lock);
    fr_opencl_spare *slot = &c->spares[c->spares_made++ % FR_COUNT(c->spares)];
    fr_opencl_spare oldest = *slot;
    *slot = spare;
    fr__unlock(&c->spares_lock);
    discard(c, &oldest);
}

static fr_cl_program take_spare(fr_opencl_context *c, const fr_text *binary)
{
    fr_opencl_spare taken = {0};
    fr__lock(&c->spares_lock);
    for (size_t i = 0; i < FR_COUNT(c->spares) && !taken.program; i++) {
        fr_opencl_spare *spare = &c->spares[i];
        if (!spare->program || spare->binary.length != binary->length) continue;
        if (memcmp(spare->binary.data, binary->data, binary->length) != 0) continue;
        taken = *spare;
        *spare = (fr_opencl_spare){0};
    }
    fr__unlock(&c->spares_lock);
    fr__text_free(&taken.binary);
    return taken.program;
}

fr_error *fr__opencl_compile(void *context, const char *source, fr_text *binary)
{
    fr_opencl_context *c = context;
    fr_opencl_spare spare = {0};
    build_job job = {c,   source, strlen(source), true, c->source_is_binary ? NULL : &spare.binary,
                     NULL};
    fr_error *error = build(&job);
    if (!error) {
        spare.program = job.program;
        if (c->source_is_binary) fr__text_append(&spare.binary, source, job.length);
        fr__text_append(binary, spare.binary.data, spare.binary.length);
        if (spare.binary.failed || binary->failed) error = fr__no_memory();
    }
    if (error)
        discard(c, &spare);
    else
        keep_spare(c, spare);
    return error;
}

fr_error *fr__opencl_build(fr_opencl_context *context, const fr_text *input, bool is_source,
                           fr_cl_program *program)
{
    *program = NULL;
    if (input->length == 0) return fr__error(FR_ERROR_COMPILE, "the kernel's binary is empty");
    build_job job = {context, input->data, input->length, .is_source = is_source};
    FR_TRY(build(&job));
    *program = job.program;
    return NULL;
}

fr_error *fr__opencl_program(fr_opencl_context *context, const fr_text *binary,
                             fr_cl_program *program)
{
    *program = take_spare(context, binary);
    return *program ? NULL : fr__opencl_build(context, binary, context->source_is_binary, program);
}
