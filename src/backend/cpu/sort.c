/* Chooses a method, and spreads it over threads: they take whole rows, or share each row if the
 * rows are few and long. */
#include "backend/cpu/sort.h"

#include "base/workers.h"

enum {
    ELEMENTS_PER_THREAD = 1 << 13, /* Fewer are not worth waking one for. */
    SHORTEST_VECTOR_ROW = 4,
};

/* A desk is the workspace for one row at a time, and `threads` work at each. */
typedef struct {
    bool uses_vectors;
    int64_t desks, threads;
    size_t desk_bytes;
} layout;

static layout layout_of(const fr_routine *routine, fr_simd level)
{
    int64_t threads = fr__lesser(fr__thread_count(),
                                 fr__ceil_div(routine->batch * routine->n, ELEMENTS_PER_THREAD));
    int64_t sharers = fr__lesser(threads, routine->n / FR_SHORTEST_SORT_SHARE);
    layout l = {.desks = fr__lesser(threads, routine->batch), .threads = 1};
    if (sharers > l.desks) l = (layout){.desks = 1, .threads = sharers};
    l.uses_vectors = level > FR_SIMD_BASELINE && fr__dtypes[routine->dtype].size >= 4 &&
                     routine->n >= SHORTEST_VECTOR_ROW;
    l.desk_bytes = l.uses_vectors ? fr__vector_sort_workspace(routine, l.threads)
                                  : fr__radix_sort_workspace(routine, l.threads);
    return l;
}

typedef struct {
    fr_sort_rows all;
    fr_simd level;
    layout layout;
    atomic_size_t desks_taken;
} batch_sort;

static void sort_claimed_rows(fr_parallel_job *job)
{
    batch_sort *batch = job->context;
    fr_sort_rows rows = batch->all;
    int64_t input_bytes = rows.routine->n * fr__dtypes[rows.routine->dtype].size;
    int64_t result_bytes = rows.routine->variant == FR_SORT_POSITIONS
                               ? rows.routine->n * (int64_t)sizeof(int64_t)
                               : input_bytes;
    if (rows.workspace) rows.workspace += batch->desks_taken++ * batch->layout.desk_bytes;
    for (int64_t first, end; fr__job_claim(job, &first, &end);) {
        rows.count = end - first;
        rows.input = batch->all.input + first * input_bytes;
        rows.result = batch->all.result + first * result_bytes;
        if (batch->layout.uses_vectors)
            fr__vector_sort(&rows, batch->level);
        else
            fr__radix_sort(&rows);
    }
}

uint64_t fr__cpu_sort_workspace(const fr_routine *routine, fr_simd level)
{
    layout l = layout_of(routine, level);
    return (uint64_t)l.desks * l.desk_bytes;
}

void fr__cpu_sort_run(const fr_routine *routine, const fr_routine_memory *memory, fr_simd level)
{
    batch_sort batch = {.level = level, .layout = layout_of(routine, level)};
    batch.all = (fr_sort_rows){
        routine,
        .threads = batch.layout.threads,
        .input = fr__pointer(memory->inputs[0] +
                             (uint64_t)memory->offsets[0] * fr__dtypes[routine->dtype].size),
        .result = fr__pointer(memory->result),
        .workspace = fr__pointer(memory->workspace),
    };
    fr__job_run(&(fr_parallel_job){sort_claimed_rows, &batch, .count = routine->batch},
                batch.layout.desks);
}

static fr_error *prepare_sort(void *context, const fr_routine *routine, uint64_t *workspace_bytes)
{
    (void)context;
    *workspace_bytes = fr__cpu_sort_workspace(routine, fr__simd_level());
    return NULL;
}

static fr_error *run_sort(void *queue, const fr_routine *routine, const fr_routine_memory *memory)
{
    (void)queue;
    fr__cpu_sort_run(routine, memory, fr__simd_level());
    return NULL;
}

const fr_routine_library fr__cpu_sort = {.prepare = prepare_sort, .run = run_sort};
