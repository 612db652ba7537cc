#include "backend/cpu/compiler.h"

#include "backend/disk_cache.h"
#include "base/library.h"
#include "base/process.h"
#include "base/system.h"

#include <errno.h>
#include <stdlib.h>

enum { MOST_MILLISECONDS = 60000, MOST_FAILURES = 3, MOST_OPTIONS = 40 };

/* The source is vectorised already, so the quickest level of optimisation will do. */
static const char *const common_options[] = {
    "-O1",
    "-falign-loops=32",
    "-pipe",
    "-w",
    "-fwrapv",
    "-ffp-contract=off",
    "-fno-strict-aliasing",
    "-fno-math-errno",
#ifdef __aarch64__
    "-mno-outline-atomics",
#endif
    "-fPIC",
    "-shared",
    "-nostdlib",
    "-ffreestanding",
    "-fno-stack-protector",
    "-fno-asynchronous-unwind-tables",
    "-s",
    "-Wl,-e," FR_KERNEL_NAME,
    FR_TOOL_INPUT,
    "-o",
    FR_TOOL_OUTPUT,
    NULL,
};

/* Without vzeroupper, the SSE code that runs next is slow. GCC 12 emits none without the last. */
#define AVX2_OPTIONS "-mavx2", "-mfma", "-mf16c", "-mvzeroupper", "-fexpensive-optimizations"

static const char *const isa_options[][11] = {
    [FR_ISA_AVX2] = {AVX2_OPTIONS},
    [FR_ISA_AVX512] = {AVX2_OPTIONS, "-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl",
                       "-mprefer-vector-width=512"},
};

static fr_text path;
static atomic_int failures; /* In a row. */

static fr_error *find(void)
{
    static const char *const usual[] = {"cc", "gcc", "clang"};
    const char *chosen = fr__getenv("FERRULE_CC");
    /* In a process with raised privileges, PATH reads as unset too. */
    if (chosen ? strcmp(chosen, "none") == 0 : getenv("FERRULE_CC") != NULL)
        return fr__error(FR_ERROR_UNAVAILABLE, "FERRULE_CC turns the compiler off");
    bool is_found = chosen && fr__find_program(chosen, &path);
    for (size_t i = 0; !chosen && !is_found && i < FR_COUNT(usual); i++)
        is_found = fr__find_program(usual[i], &path);
    if (is_found) return path.failed ? fr__no_memory() : NULL;
    if (chosen)
        return fr__error(FR_ERROR_UNAVAILABLE, "FERRULE_CC is '%s', and there is no such program",
                         chosen);
    return fr__error(FR_ERROR_UNAVAILABLE,
                     "PATH has no cc, gcc or clang; install GCC or Clang, or set FERRULE_CC");
}

static fr_error *look(void)
{
    fr__text_free(&path);
    fr_error *absence = find();
    if (absence) {
        fr__log("the CPU will only interpret kernels: %s", absence->message);
        return absence;
    }
    FR_TRY(fr__prepare_for_tools());
    fr__log("the CPU will compile hot kernels with %s", path.data);
    return NULL;
}

/* Why there is none, or NULL. */
static fr_error *look_once(void)
{
    static fr_loading looking;
    return fr__load_once(&looking, look);
}

bool fr__has_compiler(void)
{
    fr_error *absence = look_once();
    fr__error_release(absence);
    return !absence && failures < MOST_FAILURES;
}

bool fr__is_shortage(const fr_error *error)
{
    static const int causes[] = {EAGAIN, EDQUOT, EIO, EMFILE, ENFILE, ENOMEM, ENOSPC};
    for (size_t i = 0; i < FR_COUNT(causes); i++)
        if (error->system_code == causes[i]) return true;
    return error->status == FR_ERROR_NO_MEMORY;
}

static void list_arguments(fr_isa isa, const char **arguments)
{
    *arguments++ = path.data;
    for (const char *const *option = isa_options[isa]; *option; option++)
        *arguments++ = *option;
    memcpy(arguments, common_options, sizeof common_options);
}

static fr_text key_for(fr_isa isa, const char *source)
{
    const char *arguments[MOST_OPTIONS];
    list_arguments(isa, arguments);
    fr_text key = {0};
    for (const char **argument = arguments; *argument; argument++)
        fr__text_printf(&key, "%s\n", *argument);
    fr__text_append(&key, source, strlen(source));
    return key;
}

bool fr__load_cached(fr_isa isa, const char *source, fr_code *code)
{
    fr_text key = key_for(isa, source), binary = {0};
    *code = (fr_code){0};
    if (!key.failed && fr__disk_cache_get(&key, &binary) && !binary.failed)
        fr__error_release(fr__code_load(binary.data, binary.length, code));
    fr__text_free(&key);
    fr__text_free(&binary);
    return code->entry != NULL;
}

static fr_error *build(fr_isa isa, const char *source, fr_text *binary, fr_code *code)
{
    const char *arguments[MOST_OPTIONS];
    list_arguments(isa, arguments);
    FR_TRY(fr__run_tool(&(fr_tool){arguments, MOST_MILLISECONDS}, source, binary));
    return fr__code_load(binary->data, binary->length, code);
}

fr_error *fr__compile_and_load(fr_isa isa, const char *source, fr_code *code)
{
    fr_text binary = {0}, key = key_for(isa, source);
    fr_error *error = build(isa, source, &binary, code);
    if (!error && !key.failed) fr__disk_cache_put(&key, &binary);
    fr__text_free(&binary);
    fr__text_free(&key);
    if (!error)
        failures = 0;
    else if (error->status != FR_ERROR_UNAVAILABLE && !fr__is_shortage(error) &&
             ++failures == MOST_FAILURES)
        fr__log("the CPU will only interpret new kernels: the compiler keeps failing");
    return error;
}

fr_error *fr__compiler_probe(fr_text *description)
{
    static const char source[] =
        "typedef int ints __attribute__((vector_size(16)));\n"
        "typedef float floats __attribute__((vector_size(16)));\n"
        "void " FR_KERNEL_NAME
        "(floats *x, ints *n) { *x = __builtin_convertvector(*n, floats); }\n";
    FR_TRY(look_once());
    fr_text binary = {0};
    fr_code code = {0};
    fr_error *error = build(FR_ISA_PORTABLE, source, &binary, &code);
    fr__text_free(&binary);
    fr__code_free(&code);
    if (!error) fr__text_printf(description, "%s", path.data);
    return error;
}
