/* Each appends a noted binary. The process ends with its job, so they need release nothing. */
#ifndef FR_BACKEND_HELPER_PROGRAM_JOBS_H
#define FR_BACKEND_HELPER_PROGRAM_JOBS_H

#include "backend/helper/helper.h"

/* The note is the entry point's symbol. */
fr_error *fr__nvrtc_do_job(const fr_compile_job *job, fr_text *binary);

/* opencl.h describes the note. */
fr_error *fr__opencl_do_job(const fr_compile_job *job, fr_text *binary);

#endif
