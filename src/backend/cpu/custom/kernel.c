/* Loads a custom kernel, and deals a launch's groups out to threads, which interpret them until
 * compiled code arrives. Nothing tells in advance how long a group takes, so that is measured. */
#include "backend/cpu/custom/kernel.h"

#include "backend/cpu/custom/interpreter.h"
#include "backend/cpu/scratch.h"
#include "backend/cpu/tier.h"
#include "base/memory.h"
#include "base/processor.h"
#include "base/system.h"

/* A thread gives back anything larger after the launch. */
enum { MOST_KEPT_BYTES = 16 << 20 };

/* The interpreter looks up from its work after this many items, and later after about so long. */
enum { FIRST_SLICE_ITEMS = 4096 };
static const double slice_seconds = 1e-3;

/* The work that makes it worth waking another thread. */
static const double seconds_a_thread = 30e-6;

typedef struct {
    fr_ir_form form;
    uint32_t group_size;
    fr_decoded *decoded;
    fr_tier *tier;                  /* NULL without a compiler. */
    _Atomic double seconds_a_group; /* Compiled, in the latest launch; 0 before the first. */
} custom_kernel;

typedef struct {
    custom_kernel *kernel;
    const uint64_t *arguments;
} launch;

/* One thread's part in a launch. */
typedef struct {
    fr_parallel_job *job;
    const launch *launch;
    bool is_owner;
    int64_t begin, end; /* The groups that it has claimed, and not yet run. */
    char *memory;
    bool has_own_memory;
} share;

fr_error *fr__cpu_custom_load(const fr_loops *loops, const fr_ir *ir, void **kernel)
{
    *kernel = NULL;
    if (ir->form != FR_IR_CUSTOM)
        return fr__error(FR_ERROR_UNSUPPORTED, "load: the CPU cannot run a native kernel");
    custom_kernel *loaded = fr__alloc_zeroed(1, sizeof *loaded);
    if (!loaded) return fr__no_memory();
    loaded->form = ir->form;
    loaded->group_size = ir->group_size;
    fr_error *error = fr__custom_decode(ir, loops, &loaded->decoded);
    if (!error && !fr__takes_locks(loaded->decoded))
        error = fr__tier_for_custom(loops, ir, &loaded->tier);
    if (error)
        fr__cpu_custom_unload(loaded);
    else
        *kernel = loaded;
    return error;
}

void fr__cpu_custom_unload(void *kernel)
{
    fr__tier_release(((custom_kernel *)kernel)->tier);
    fr__free(((custom_kernel *)kernel)->decoded);
    fr__free(kernel);
}

/* If this fails, what the share had is still good. */
static bool take_memory(share *s, size_t bytes)
{
    char *memory = bytes > MOST_KEPT_BYTES ? fr__alloc_aligned(bytes) : fr__take_scratch(bytes);
    if (!memory) return false;
    if (s->has_own_memory) fr__free(s->memory);
    s->memory = memory;
    s->has_own_memory = bytes > MOST_KEPT_BYTES;
    return true;
}

static bool has_groups(share *s)
{
    if (s->begin < s->end || fr__job_claim(s->job, &s->begin, &s->end)) return true;
    s->begin = s->end = s->job->count;
    return false;
}

/* The compiled code, if it has come and the share now has memory for it. */
static const fr_compiled *take_code(share *s)
{
    const fr_compiled *code = fr__tier_code(s->launch->kernel->tier);
    return code && take_memory(s, code->scratch_bytes) ? code : NULL;
}

/* Returns when no group is left, or with the code that is to run the rest. */
static const fr_compiled *interpret(share *s)
{
    const custom_kernel *kernel = s->launch->kernel;
    fr_interpreter *interpreter = fr__interpreter_start(kernel->decoded, s->launch->arguments,
                                                        s->is_owner ? s->job : NULL, s->memory);
    const fr_compiled *code = NULL;
    int64_t slice = fr__ceil_div(FIRST_SLICE_ITEMS, kernel->group_size);
    double since = fr__now();
    while (!code && has_groups(s)) {
        int64_t end = fr__lesser(s->begin + slice, s->end);
        double start = fr__now();
        fr__interpret_groups(interpreter, (uint32_t)s->begin, (uint32_t)end);
        if (end - s->begin == slice && fr__now() - start < slice_seconds / 2) slice *= 2;
        s->begin = end;
        fr__tier_note(kernel->tier, &since, false);
        code = take_code(s);
    }
    fr__tier_note(kernel->tier, &since, s->is_owner);
    return code;
}

static void invite(const share *s, double seconds_a_group)
{
    double threads = 1 + seconds_a_group * (double)(s->job->count - s->begin) / seconds_a_thread;
    if (!seconds_a_group || threads > FR_MAX_THREADS) threads = FR_MAX_THREADS;
    if (threads >= 2) fr__job_share(s->job, (int)threads);
}

/* The owner goes by the last launch, and then by its first groups, since arguments change. */
static void run_compiled(share *s, const fr_compiled *code)
{
    custom_kernel *kernel = s->launch->kernel;
    if (s->is_owner) invite(s, kernel->seconds_a_group);
    double start = fr__now();
    int64_t done = 0;
    while (has_groups(s)) {
        bool is_trial = s->is_owner && !done;
        int64_t end = is_trial ? s->begin + fr__ceil_div(s->end - s->begin, 4) : s->end;
        code->run_custom(s->launch->arguments, (uint32_t)s->begin, (uint32_t)end, s->memory,
                         code->calls, code->data);
        done += end - s->begin;
        s->begin = end;
        if (is_trial) invite(s, (fr__now() - start) / (double)done);
    }
    if (s->is_owner && done) kernel->seconds_a_group = (fr__now() - start) / (double)done;
}

/* Runs the groups that it can claim. False if there is no memory for it. */
static bool run_share(fr_parallel_job *job, bool is_owner)
{
    share s = {job, job->context, .is_owner = is_owner};
    const fr_compiled *code = take_code(&s);
    if (!code && !take_memory(&s, fr__interpreter_bytes(s.launch->kernel->decoded))) return false;
    if (!code) code = interpret(&s);
    if (code) run_compiled(&s, code);
    if (s.has_own_memory) fr__free(s.memory);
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
    if (!fr__takes_locks(l.kernel->decoded)) FR_TRY(fr__tier_before_launch(l.kernel->tier));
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
