/* ferrule-compiler. It is no part of the library's code, but shares some of its sources. */
#include "backend/helper/program/jobs.h"
#include "base/embedded/embedded.h"
#include "base/signals.h"

typedef struct {
    fr_compile_job job;
    fr_text *binary;
} task;

static fr_error *compile(void *argument)
{
    const task *t = argument;
    return t->job.numbers.vendor == FR_VENDOR_NVRTC ? fr__nvrtc_do_job(&t->job, t->binary)
                                                    : fr__opencl_do_job(&t->job, t->binary);
}

static fr_error *handle(const fr_text *request, fr_text *answer)
{
    task t = {.binary = answer};
    size_t at = sizeof t.job.numbers;
    for (int i = 0; i < FR_JOB_TEXTS; i++) {
        if (at >= request->length) return fr__error(FR_ERROR_INTERNAL, "the job is cut short");
        t.job.texts[i] = request->data + at;
        at += strlen(t.job.texts[i]) + 1;
    }
    memcpy(&t.job.numbers, request->data, sizeof t.job.numbers);
    return fr__call_apart(compile, &t); /* For its deep stack. */
}

int main(int argc, char **argv)
{
    fr__serve_requests(argc, argv, handle);
}
