#include "backend/helper/program/jobs.h"
#include "backend/opencl/opencl.h"
#include "base/embedded/embedded.h"
#include "base/system.h"

#include <stdio.h>

/* Khronos's loader splits this variable where it lies. So a host that has called the loader itself
 * passes on only the first part. */
static void list_driver(const char *driver)
{
    const char *listed = fr__getenv("OCL_ICD_FILENAMES");
    if (!listed || !*driver) return;
    fr_text list = {0};
    fr__text_printf(&list, "%s:%s", listed, driver);
    if (!list.failed) fr__set_variable("OCL_ICD_FILENAMES", list.data);
    fr__text_free(&list);
}

/* A context that the host made may be of a part of a device, which is not listed. Any device that
 * has the same compiler will do. */
static fr_error *open_alike(const fr_compile_job *job, fr_opencl_context **context)
{
    list_driver(job->texts[FR_JOB_DRIVER]);
    int count;
    FR_TRY(fr__opencl_count_devices(&count));
    fr_error *first = NULL;
    for (int i = 0; i < count; i++) {
        void *opened;
        fr_capabilities can;
        fr_error *error = fr__opencl_open((job->numbers.target + i) % count, &opened, &can);
        fr__error_keep_first(&first, error);
        if (error || strcmp(can.compiler_identity, job->texts[FR_JOB_IDENTITY]) != 0) continue;
        fr__error_release(first);
        *context = opened;
        return NULL;
    }
    return first ? first : fr__error(FR_ERROR_UNAVAILABLE, "no driver lists it");
}

static char kind_of_parameter(fr_cl_kernel kernel, uint32_t index)
{
    uint32_t space = 0;
    fr__cl.GetKernelArgInfo(kernel, index, FR_CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space,
                            NULL);
    switch (space) {
    case FR_CL_KERNEL_ARG_ADDRESS_GLOBAL:
    case FR_CL_KERNEL_ARG_ADDRESS_CONSTANT: return FR_NOTE_BUFFER;
    case FR_CL_KERNEL_ARG_ADDRESS_LOCAL: return FR_NOTE_LOCAL;
    case FR_CL_KERNEL_ARG_ADDRESS_PRIVATE: return FR_NOTE_VALUE;
    default: return FR_NOTE_UNKNOWN;
    }
}

/* Only a program that was built from source need know this. */
static fr_error *describe_parameters(fr_cl_program program, const char *entry, fr_text *kinds)
{
    int32_t code;
    uint32_t count = 0;
    fr_cl_kernel kernel = fr__cl.CreateKernel(program, entry, &code);
    FR_TRY(fr__error_within(fr__cl_check(code, "clCreateKernel", FR_ERROR_COMPILE),
                            "the compiler made no kernel '%s'", entry));
    code = fr__cl.GetKernelInfo(kernel, FR_CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    for (uint32_t i = 0; i < count; i++)
        fr__text_printf(kinds, "%c", kind_of_parameter(kernel, i));
    fr__cl.ReleaseKernel(kernel);
    return fr__cl_check(code, "clGetKernelInfo", FR_ERROR_COMPILE);
}

static bool loads(fr_opencl_context *context, const fr_text *binary, const char *entry)
{
    fr_cl_program program;
    int32_t code = FR_CL_INVALID_BINARY;
    fr_error *error = fr__opencl_build(context, binary, false, &program);
    if (!error) {
        fr_cl_kernel kernel = fr__cl.CreateKernel(program, entry, &code);
        if (code == FR_CL_SUCCESS) fr__cl.ReleaseKernel(kernel);
        fr__cl.ReleaseProgram(program);
    }
    fr__error_release(error);
    return code == FR_CL_SUCCESS;
}

static fr_error *build(fr_opencl_context *context, const fr_compile_job *job,
                       fr_cl_program *program)
{
    const char *source = job->texts[FR_JOB_SOURCE], *usual_options = context->build_options;
    char options[128];
    snprintf(options, sizeof options, "%s -cl-kernel-arg-info", usual_options);
    if (job->numbers.is_native) context->build_options = options;
    fr_text borrowed = {.data = (char *)source, .length = strlen(source)};
    fr_error *error = fr__opencl_build(context, &borrowed, true, program);
    context->build_options = usual_options;
    return error;
}

/* Returns the note's first letter. PoCL runs most of its compiler only now. */
static char give_binary(fr_opencl_context *context, const fr_compile_job *job,
                        fr_cl_program program, fr_text *binary)
{
    fr_error *refusal = fr__opencl_append_binary(context, program, binary);
    bool is_usable = !refusal && loads(context, binary, job->texts[FR_JOB_ENTRY]);
    fr__error_release(refusal);
    if (is_usable) return FR_NOTE_BINARY;
    fr__text_free(binary);
    fr__text_printf(binary, "%s", job->texts[FR_JOB_SOURCE]);
    return FR_NOTE_SOURCE;
}

fr_error *fr__opencl_do_job(const fr_compile_job *job, fr_text *binary)
{
    static fr_opencl_context *context;
    /* Otherwise PoCL would leave the machine code until a launch. */
    fr__set_variable("POCL_BINARY_SPECIALIZE_WG", job->texts[FR_JOB_FORM]);
    fr__cl_preferred_library = job->texts[FR_JOB_LIBRARY];
    fr_error *error = context ? NULL : open_alike(job, &context);
    if (error) return fr__error_within(error, "ferrule-compiler cannot open the device");
    fr_cl_program program;
    FR_TRY(build(context, job, &program));
    fr_text kinds = {0};
    error = describe_parameters(program, job->texts[FR_JOB_ENTRY], &kinds);
    if (!error && kinds.failed) error = fr__no_memory();
    if (!error) {
        char form[] = {give_binary(context, job, program, binary), 0};
        fr__append_note(binary, form);
        fr__text_printf(binary, "%s", fr__text_string(&kinds));
    }
    fr__text_free(&kinds);
    fr__cl.ReleaseProgram(program);
    return error;
}
