/* Each appends a noted binary. */
#ifndef FR_BACKEND_HELPER_PROGRAM_JOBS_H
#define FR_BACKEND_HELPER_PROGRAM_JOBS_H

#include "backend/helper/helper.h"

/* The note is the entry point's symbol. A process does one such job. */
fr_error *fr__nvrtc_do_job(const fr_compile_job *job, fr_text *binary);

/* opencl.h describes the note. A process may do several such jobs, all for one device. */
fr_error *fr__opencl_do_job(const fr_compile_job *job, fr_text *binary);

#endif
