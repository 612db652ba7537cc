#include "backend/cuda/compiler.h"

#include "backend/helper/helper.h"
#include "base/library.h"
#include "base/memory.h"
#include "base/signals.h"

#include <stdio.h>

#define FR_ROW(result, name, ...) {#name, offsetof(fr_nvrtc_calls, name)},
static const fr_symbol symbols[] = {FR_NVRTC_CALLS(FR_ROW)};
#undef FR_ROW

static const struct {
    const char *text;
    int since; /* 100 * major + minor */
    bool is_for_native_too;
} options[] = {
    /* Every operation rounds to its type, as IEEE 754 says. */
    {"--fmad=false", 1200, false},
    {"--ftz=false", 1200, false},
    {"--prec-div=true", 1200, false},
    {"--prec-sqrt=true", 1200, false},
    /* The limit belongs to the whole process. */
    {"--modify-stack-limit=false", 1200, true},
    /* Leaves out textures and the runtime API, which take time to parse. */
    {"--minimal", 1204, false},
    /* Its cache calls into the driver, and would only repeat ours. */
    {"--no-cache", 1209, true},
};

static bool has_option(const fr_nvrtc *nvrtc, size_t index)
{
    return 100 * nvrtc->major + nvrtc->minor >= options[index].since;
}

static fr_error *check(const fr_nvrtc *nvrtc, const char *call, unsigned result)
{
    if (!result) return NULL;
    return fr__error(result == FR_NVRTC_ERROR_OUT_OF_MEMORY ? FR_ERROR_NO_MEMORY : FR_ERROR_COMPILE,
                     "%s: %s", call, nvrtc->calls.nvrtcGetErrorString(result));
}

#define NVRTC(nvrtc, name, ...) check(nvrtc, #name, (nvrtc)->calls.name(__VA_ARGS__))

/* Consumes `error`. */
static fr_error *with_log(const fr_nvrtc *nvrtc, fr_nvrtc_program program, fr_error *error)
{
    size_t size = 0;
    if (nvrtc->calls.nvrtcGetProgramLogSize(program, &size) || size <= 1) return error;
    char *log = fr__alloc(size);
    if (log && nvrtc->calls.nvrtcGetProgramLog(program, log) == 0)
        error = fr__error_append(error, error->status, "\n%s", log);
    fr__free(log);
    return error;
}

/* `native` is NULL for a source of ours. */
static fr_error *build(const fr_nvrtc *nvrtc, fr_nvrtc_program program,
                       const fr_native_cuda *native, fr_text *binary)
{
    char target[48];
    snprintf(target, sizeof target, "--gpu-architecture=sm_%d", nvrtc->architecture);
    const char *arguments[1 + FR_COUNT(options) + FR_COUNT(native->options)] = {target};
    int count = 1;
    for (size_t i = 0; i < FR_COUNT(options); i++)
        if (has_option(nvrtc, i) && (!native || options[i].is_for_native_too))
            arguments[count++] = options[i].text;
    for (size_t i = 0; native && i < FR_COUNT(native->options); i++)
        if (native->options[i]) arguments[count++] = native->options[i];
    fr_error *error = NVRTC(nvrtc, nvrtcCompileProgram, program, count, arguments);
    if (error) return with_log(nvrtc, program, error);

    size_t size = 0;
    FR_TRY(NVRTC(nvrtc, nvrtcGetCUBINSize, program, &size));
    char *cubin = fr__text_extend(binary, size);
    return cubin ? NVRTC(nvrtc, nvrtcGetCUBIN, program, cubin) : fr__no_memory();
}

fr_error *fr__nvrtc_compile(const fr_nvrtc *nvrtc, const char *source, fr_text *binary)
{
    fr_nvrtc_program program = NULL;
    FR_TRY(NVRTC(nvrtc, nvrtcCreateProgram, &program, source, "kernel.cu", 0, NULL, NULL));
    fr_error *error = build(nvrtc, program, NULL, binary);
    nvrtc->calls.nvrtcDestroyProgram(&program);
    return error;
}

static fr_error *build_native(const fr_nvrtc *nvrtc, fr_nvrtc_program program,
                              const fr_native_cuda *native, fr_text *binary)
{
    const char *symbol = NULL;
    FR_TRY(NVRTC(nvrtc, nvrtcAddNameExpression, program, native->entry));
    FR_TRY(build(nvrtc, program, native, binary));
    FR_TRY(NVRTC(nvrtc, nvrtcGetLoweredName, program, native->entry, &symbol));
    fr__append_note(binary, symbol);
    return NULL;
}

fr_error *fr__nvrtc_compile_native(const fr_nvrtc *nvrtc, const char *source,
                                   const fr_native_cuda *native, fr_text *binary)
{
    fr_nvrtc_program program = NULL;
    FR_TRY(NVRTC(nvrtc, nvrtcCreateProgram, &program, source, "kernel.cu", 0, NULL, NULL));
    fr_error *error = build_native(nvrtc, program, native, binary);
    nvrtc->calls.nvrtcDestroyProgram(&program);
    return error;
}

/* A cubin also runs on the later minor versions of its architecture. */
static fr_error *choose_architecture(fr_nvrtc *nvrtc, int device)
{
    int count = 0;
    FR_TRY(NVRTC(nvrtc, nvrtcGetNumSupportedArchs, &count));
    int *known = fr__alloc_zeroed((size_t)count, sizeof *known);
    if (!known) return fr__no_memory();
    fr_error *error = NVRTC(nvrtc, nvrtcGetSupportedArchs, known);
    nvrtc->architecture = 0;
    for (int i = 0; i < count; i++) {
        bool runs = !device || (known[i] / 10 == device / 10 && known[i] <= device);
        if (runs && known[i] > nvrtc->architecture) nvrtc->architecture = known[i];
    }
    fr__free(known);
    if (error || nvrtc->architecture) return error;
    return fr__error(FR_ERROR_UNAVAILABLE, "NVRTC %d.%d cannot compile for sm_%d", nvrtc->major,
                     nvrtc->minor, device);
}

static fr_error *compile_nothing(void *nvrtc)
{
    fr_text binary = {0};
    fr_error *error = fr__nvrtc_compile(nvrtc, "__global__ void nothing() {}", &binary);
    fr__text_free(&binary);
    return error;
}

/* NVRTC opens its built-ins by name alone, so outside the loader's path they must be loaded first.
 * If we cannot find them it still may, which only a compilation shows. */
static fr_error *load_builtins(fr_nvrtc *nvrtc)
{
    char file[64];
    snprintf(file, sizeof file, "libnvrtc-builtins.so.%d.%d", nvrtc->major, nvrtc->minor);
    if (fr__toolkit_preload(file)) return NULL;
    /* Apart, for the deep stack. */
    return fr__error_within(fr__call_apart(compile_nothing, nvrtc), "%s is missing", file);
}

static fr_error *accept_library(void *library, fr_cuda_target target, void *result)
{
    fr_nvrtc *nvrtc = result;
    FR_TRY(fr__library_bind(library, symbols, FR_COUNT(symbols), &nvrtc->calls));
    FR_TRY(NVRTC(nvrtc, nvrtcVersion, &nvrtc->major, &nvrtc->minor));
    FR_TRY(choose_architecture(nvrtc, target.architecture));
    return load_builtins(nvrtc);
}

fr_error *fr__nvrtc_load(fr_cuda_target target, fr_nvrtc *nvrtc)
{
    static const fr_toolkit_library wanted = {"libnvrtc.so", "nvidia-cuda-nvrtc", accept_library,
                                              0};
    return fr__toolkit_load(&wanted, target, nvrtc);
}

fr_error *fr__nvrtc_open(const char *path, int architecture, fr_nvrtc *nvrtc)
{
    void *library;
    fr_cuda_target target = {.architecture = architecture};
    if (!*path) return fr__nvrtc_load(target, nvrtc);
    FR_TRY(fr__library_open(&path, 1, &library));
    return accept_library(library, target, nvrtc);
}

void fr__nvrtc_describe(const fr_nvrtc *nvrtc, fr_text *text)
{
    fr__text_printf(text, "NVRTC %d.%d sm_%d", nvrtc->major, nvrtc->minor, nvrtc->architecture);
    for (size_t i = 0; i < FR_COUNT(options); i++)
        if (has_option(nvrtc, i)) fr__text_printf(text, " %s", options[i].text);
}
