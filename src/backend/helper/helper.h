/* Users' kernels are compiled by ferrule-compiler, a program that the library carries, so that a
 * crash or a hang in a vendor's compiler is only an error. */
#ifndef FR_BACKEND_HELPER_HELPER_H
#define FR_BACKEND_HELPER_HELPER_H

#include "base/error.h"
#include "base/text.h"

#include <string.h>

typedef enum { FR_VENDOR_NVRTC, FR_VENDOR_OPENCL } fr_vendor;

/* What a context tells the program, as it was when the context was opened. */
typedef struct {
    fr_text environment;
    fr_text library; /* The path of the vendor's. */
    fr_text driver;  /* The path of the one behind an OpenCL loader; may be empty. */
} fr_helper_setting;

/* The functions are any of the library's, and any of the driver's or NULL. */
fr_error *fr__helper_setting_init(fr_helper_setting *setting, const void *function,
                                  const void *driver_function);
void fr__helper_setting_free(fr_helper_setting *setting);

/* The numbers travel as they are, followed by each text and its NUL. */
enum {
    FR_JOB_LIBRARY,
    FR_JOB_DRIVER,
    FR_JOB_IDENTITY,
    FR_JOB_FORM,
    FR_JOB_ENTRY,
    FR_JOB_SOURCE,
    FR_JOB_TEXTS
};

typedef struct {
    struct {
        int32_t vendor;
        int32_t target; /* NVRTC's architecture; or the OpenCL device to try first. */
        int32_t is_native;
    } numbers;
    /* The identity is an OpenCL device's compiler_identity, and the form is an fr_pocl_form. */
    const char *texts[FR_JOB_TEXTS];
} fr_compile_job;

/* Appends a noted binary. Fills in the job's library and driver. The time limit is
 * FERRULE_COMPILE_TIMEOUT. */
fr_error *fr__helper_compile(const fr_helper_setting *setting, fr_compile_job job, fr_text *binary);

/* A noted binary is a driver's, then a NUL, then a text that the loader needs besides. */
static inline void fr__append_note(fr_text *binary, const char *note)
{
    fr__text_append(binary, "", 1);
    fr__text_printf(binary, "%s", note);
}

/* Both results borrow from `noted`. */
static inline const char *fr__split_note(const fr_text *noted, fr_text *binary)
{
    size_t start = noted->length;
    while (start > 0 && noted->data[start - 1])
        start--;
    *binary = (fr_text){.data = noted->data, .length = start ? start - 1 : 0};
    return fr__text_string(noted) + start;
}

#endif
