/* Loads a custom kernel, and deals a launch's groups out to threads. */
#include "backend/cpu/custom/kernel.h"

#include "backend/cpu/custom/interpreter.h"
#include "backend/cpu/scratch.h"
#include "base/memory.h"
#include "base/processor.h"

/* A thread gives back anything larger after the launch. */
enum { MOST_KEPT_BYTES = 16 << 20 };

typedef struct {
    fr_ir_form form;
    fr_decoded *decoded;
} custom_kernel;

typedef struct {
    const custom_kernel *kernel;
    const uint64_t *arguments;
} launch;

fr_error *fr__cpu_custom_load(const fr_loops *loops, const fr_ir *ir, void **kernel)
{
    *kernel = NULL;
    if (ir->form != FR_IR_CUSTOM)
        return fr__error(FR_ERROR_UNSUPPORTED, "load: the CPU cannot run a native kernel");
    custom_kernel *loaded = fr__alloc_zeroed(1, sizeof *loaded);
    if (!loaded) return fr__no_memory();
    loaded->form = ir->form;
    fr_error *error = fr__custom_decode(ir, loops, &loaded->decoded);
    if (error)
        fr__cpu_custom_unload(loaded);
    else
        *kernel = loaded;
    return error;
}

void fr__cpu_custom_unload(void *kernel)
{
    fr__free(((custom_kernel *)kernel)->decoded);
    fr__free(kernel);
}

/* Runs the groups that it can claim. False if there is no memory for it. */
static bool run_share(fr_parallel_job *job, bool is_owner)
{
    const launch *l = job->context;
    size_t bytes = fr__interpreter_bytes(l->kernel->decoded);
    char *memory = bytes > MOST_KEPT_BYTES ? fr__alloc_aligned(bytes) : fr__take_scratch(bytes);
    if (!memory) return false;
    fr_interpreter *interpreter =
        fr__interpreter_start(l->kernel->decoded, l->arguments, is_owner ? job : NULL, memory);
    for (int64_t begin, end; fr__job_claim(job, &begin, &end);)
        fr__interpret_groups(interpreter, (uint32_t)begin, (uint32_t)end);
    if (bytes > MOST_KEPT_BYTES) fr__free(memory);
    return true;
}

/* A worker without memory leaves the groups to others. */
static void help(fr_parallel_job *job)
{
    run_share(job, false);
}

fr_error *fr__cpu_custom_launch(void *kernel, uint32_t groups, const uint64_t *arguments)
{
    launch l = {kernel, arguments};
    fr_parallel_job job = {.help = help, .context = &l, .count = groups};
    fr_float_modes modes;
    fr__float_modes_reset(&modes);
    bool has_run = run_share(&job, true);
    fr__job_finish(&job);
    fr__float_modes_restore(&modes);
    if (has_run) return NULL;
    return fr__error(FR_ERROR_NO_MEMORY,
                     "launch: the system refused %zu bytes for a group's local and private memory",
                     fr__interpreter_bytes(l.kernel->decoded));
}
