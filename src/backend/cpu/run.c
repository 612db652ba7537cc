/* Runs a program's groups: on the calling thread, joined by others once that looks worthwhile. */
#include "backend/cpu/scratch.h"
#include "backend/cpu/stream.h"
#include "backend/cpu/tier.h"
#include "base/processor.h"
#include "base/system.h"

enum {
    /* In additions on one lane: some tens of microseconds, which is what waking a worker takes. */
    LONG_LAUNCH = 1 << 19,
    COMPILED_SPEED = 2, /* Roughly, over the interpreter's. */
    /* A larger result would not be found in the cache anyway, so it bypasses that. */
    CACHED_BYTES = 12 << 20,
    CACHED_BYTES_A_THREAD = 2 << 20,
};

typedef struct {
    const fr_program *program;
    const uint64_t *arguments;
    uint32_t groups;
    fr_host_stream *stream;
} launch;

static void run_steps(fr_machine *m, const fr_cpu_step *step, const fr_cpu_step *end)
{
    while (step != end) {
        const fr_cpu_step *next = step->run(m, step);
        unsigned uses = step->last_uses;
        /* Unrolled, so that each test is predicted by itself. */
        FR_UNROLLED for (size_t i = 0; i < FR_COUNT(step->in); i++)
        {
            if (!(uses >> i)) break;
            if (uses >> i & 1) fr__release_cell(m, &m->cells[step->in[i]]);
        }
        step = next;
    }
}

/* Sets `m` up and runs what all groups share. False without memory. */
static bool start_machine(fr_machine *m, const launch *l)
{
    const fr_program *program = l->program;
    uint32_t blocks = (program->lane_count + FR_BLOCK - 1) / FR_BLOCK;
    /* The extra line staggers registers over the cache's sets. */
    size_t register_bytes = (size_t)(blocks + 1) * FR_BLOCK * sizeof(uint64_t) + FR_CACHE_LINE;
    size_t cells_at = program->local_bytes + program->register_count * register_bytes;
    size_t counts_at = cells_at + program->cell_count * sizeof(fr_cell);
    char *memory = fr__take_scratch(counts_at + 2 * sizeof(uint32_t) * program->register_count);
    if (!memory) return false;
    *m = (fr_machine){
        .cells = (fr_cell *)(memory + cells_at),
        .lane_count = program->lane_count,
        .blocks = blocks,
        .loops = program->loops,
        .arguments = l->arguments,
        .group_count = l->groups,
        .allowance = LONG_LAUNCH / l->groups,
        .locals = memory,
        .registers = memory + program->local_bytes,
        .register_bytes = register_bytes,
        .holders = (uint32_t *)(memory + counts_at),
        .freed = (uint32_t *)(memory + counts_at) + program->register_count,
        .first_unused = FR_SPARE_REGISTERS,
    };
    memset(m->cells, 0, program->cell_count * sizeof(fr_cell));
    fr__set_uniform(&m->cells[0], FR_TRUE);
    run_steps(m, program->steps, program->body);
    return true;
}

/* Loops' lengths are known only as they start. So the launch's length is judged from the group at
 * hand, and judged again each time that a group has spent twice as much, or for as long as
 * threads are spared for the compiler. */
void fr__overspend(fr_machine *m)
{
    double threads = 1 + (double)m->spent * m->group_count / LONG_LAUNCH;
    int spared = fr__threads_to_spare(), most = (int)fr__greater(fr__thread_count() - spared, 1);
    bool wants_all = threads >= most;
    m->is_long = true;
    if (!spared) m->allowance = wants_all ? INT64_MAX : 2 * m->spent;
    if (m->job) fr__job_share(m->job, wants_all ? most : (int)threads);
}

static void run_groups(fr_machine *m, const launch *l, int64_t begin, int64_t end)
{
    for (m->group = (uint32_t)begin; m->group < end; m->group++) {
        m->spent = 0;
        fr__spend(m, l->program->group_cost);
        run_steps(m, l->program->body, l->program->end);
    }
}

/* False if there is no memory for it. */
static bool run_compiled(const fr_compiled *code, const launch *l, fr_parallel_job *job)
{
    char *memory = fr__take_scratch(code->scratch_bytes);
    if (!memory) return false;
    if (!job) code->run(l->arguments, 0, l->groups, memory, code->calls, l->stream);
    for (int64_t begin, end; job && fr__job_claim(job, &begin, &end);)
        code->run(l->arguments, (uint32_t)begin, (uint32_t)end, memory, code->calls, l->stream);
    return true;
}

/* Runs the groups that it can claim of `job`, or all of them. The code may arrive meanwhile. */
static bool run_share(const launch *l, fr_parallel_job *job, bool is_owner)
{
    fr_tier *tier = l->program->tier;
    const fr_compiled *code = fr__tier_code(tier);
    if (code) return run_compiled(code, l, job);
    double since = tier ? fr__now() : 0;
    fr_machine m;
    if (!start_machine(&m, l)) return false;
    m.job = is_owner ? job : NULL;
    if (!job) run_groups(&m, l, 0, l->groups);
    for (int64_t begin, end; job && !code && fr__job_claim(job, &begin, &end);) {
        run_groups(&m, l, begin, end);
        if (m.is_long) fr__tier_note(tier, &since, false);
        code = fr__tier_code(tier);
    }
    fr__tier_note(tier, &since, is_owner);
    if (code && m.job && m.is_long) fr__job_share(job, FR_MAX_THREADS);
    return !code || run_compiled(code, l, job);
}

/* A worker without memory leaves the groups to others. */
static void help(fr_parallel_job *job)
{
    run_share(job->context, job, false);
}

/* The interpreter shares its job as it goes; compiled code is weighed beforehand. */
static bool run_job(launch *l)
{
    const fr_program *program = l->program;
    double threads = 1;
    const fr_compiled *code = fr__tier_code(program->tier);
    if (code) {
        fr_group_weight weight = fr__weigh_group(code->scales, l->arguments);
        int64_t cached =
            fr__greater(CACHED_BYTES, (int64_t)CACHED_BYTES_A_THREAD * fr__thread_count());
        threads += weight.work * l->groups / (COMPILED_SPEED * LONG_LAUNCH);
        if (weight.bytes_stored * l->groups > (double)cached) l->stream = fr__stream_stores;
    }
    if (l->groups == 1 || program->is_serial) return run_share(l, NULL, true);
    fr_parallel_job job = {.help = help, .context = l, .count = l->groups};
    if (threads >= 2) fr__job_share(&job, threads < FR_MAX_THREADS ? (int)threads : FR_MAX_THREADS);
    bool has_run = run_share(l, &job, true);
    fr__job_finish(&job);
    return has_run;
}

fr_error *fr__program_run(const fr_program *program, uint32_t groups, const uint64_t *arguments)
{
    FR_TRY(fr__tier_before_launch(program->tier));
    launch l = {program, arguments, .groups = groups};
    fr_float_modes modes;
    fr__float_modes_reset(&modes);
    bool has_run = run_job(&l);
    fr__float_modes_restore(&modes);
    if (has_run) return NULL;
    return fr__error(FR_ERROR_NO_MEMORY, "launch: no memory for a kernel's %u registers",
                     program->register_count);
}
