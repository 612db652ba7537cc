/* CUDA C to machine code, through NVRTC. */
#ifndef FR_BACKEND_CUDA_COMPILER_H
#define FR_BACKEND_CUDA_COMPILER_H

#include "backend/cuda/api.h"
#include "backend/cuda/toolkit.h"
#include "base/text.h"

typedef struct {
    fr_nvrtc_calls calls;
    int major, minor;
    int architecture; /* What it compiles for: the device's, or an older one that runs there. */
} fr_nvrtc;

/* Finds an NVRTC that can compile for the target. */
fr_error *fr__nvrtc_load(fr_cuda_target target, fr_nvrtc *nvrtc);

/* Loads the copy at `path`, unless that is empty. */
fr_error *fr__nvrtc_open(const char *path, int architecture, fr_nvrtc *nvrtc);

/* Appends its version, target and options. */
void fr__nvrtc_describe(const fr_nvrtc *nvrtc, fr_text *text);

/* Appends a cubin. Several threads may compile at once. The error carries the compiler's log. */
fr_error *fr__nvrtc_compile(const fr_nvrtc *nvrtc, const char *source, fr_text *binary);

typedef struct {
    const char *entry;      /* As the source names it. */
    const char *options[2]; /* Either may be NULL. */
} fr_native_cuda;

/* The same with the compiler's default arithmetic. The cubin is noted with the entry's symbol. */
fr_error *fr__nvrtc_compile_native(const fr_nvrtc *nvrtc, const char *source,
                                   const fr_native_cuda *native, fr_text *binary);

#endif
