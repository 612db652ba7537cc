#include "backend/cuda/compiler.h"
#include "backend/helper/program/jobs.h"
#include "base/system.h"

#include <ferrule/device.h>

/* Appends the option for the first of the places that has the toolkit's headers. */
static void find_headers(const char *library_folder, fr_text *option)
{
    const char *const places[][2] = {
        {library_folder, "../include"},
        {library_folder, "../../cuda_runtime/include"}, /* Among the wheels for CUDA 12. */
        {fr__getenv("CUDA_HOME"), "include"},
        {fr__getenv("CUDA_PATH"), "include"},
        {"/usr/local/cuda", "include"},
    };
    for (size_t i = 0; i < FR_COUNT(places) && !option->length; i++) {
        if (!places[i][0]) continue;
        fr_text path = {0};
        fr__text_printf(&path, "%s/%s/cuda_fp16.h", places[i][0], places[i][1]);
        if (fr__is_regular_file(fr__text_string(&path)))
            fr__text_printf(option, "-I%s/%s", places[i][0], places[i][1]);
        fr__text_free(&path);
    }
}

fr_error *fr__nvrtc_do_job(const fr_compile_job *job, fr_text *binary)
{
    static fr_text folder, headers, more_headers;
    const char *library = job->texts[FR_JOB_LIBRARY], *slash = strrchr(library, '/');
    fr__text_append(&folder, library, slash ? (size_t)(slash - library) : 0);
    if (folder.length) (void)fr_add_library_folder(folder.data); /* For its built-ins. */
    fr_nvrtc nvrtc;
    FR_TRY(fr__error_within(fr__nvrtc_open(library, job->numbers.target, &nvrtc),
                            "ferrule-compiler cannot load NVRTC"));
    if (!job->numbers.is_native) {
        FR_TRY(fr__nvrtc_compile(&nvrtc, job->texts[FR_JOB_SOURCE], binary));
        fr__append_note(binary, job->texts[FR_JOB_ENTRY]);
        return NULL;
    }
    find_headers(fr__text_string(&folder), &headers);
    /* Since CUDA 13, CUB and the C++ library have a folder of their own. */
    if (headers.length) fr__text_printf(&more_headers, "%s/cccl", headers.data);
    if (folder.failed || headers.failed || more_headers.failed) return fr__no_memory();
    fr_native_cuda native = {job->texts[FR_JOB_ENTRY], {headers.data, more_headers.data}};
    return fr__nvrtc_compile_native(&nvrtc, job->texts[FR_JOB_SOURCE], &native, binary);
}
