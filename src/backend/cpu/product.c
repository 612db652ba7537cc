/* A task computes a rectangle of the result, and shares nothing with other tasks. For each run of
 * DEPTH terms it packs its columns of b into panels, which stay in the second-level cache, and
 * takes strips of a, which stay in the first, across them.
 *
 * Each element adds up the terms of a run in order, and then the runs in order. So the bits do not
 * depend on the tasks, the threads, the layouts or the width of the vectors. */
#include "backend/cpu/product.h"

#include "backend/cpu/blas.h"
#include "backend/cpu/scratch.h"
#include "base/workers.h"

#include <string.h>

enum {
    DEPTH = 256,
    LINE = 64,
    BAND_ROWS = 8 * FR_TILE_ROWS, /* Of a transposed a, packed together to use whole lines. */
    THREAD_SHARE = 1 << 19,       /* In multiplications: what is worth another thread. */
    /* Packing b takes as long as this many more rows, and fetching or packing a as this many more
       columns. */
    PACKING_ROWS = 16,
    FETCHING_COLUMNS = 8,
    BANDING_COLUMNS = 40,
    NEAR_BYTES = 512,
};

typedef struct {
    const fr_matrix_product *p;
    const fr_product_loops *loops;
    int64_t size, panel_columns;
    int64_t rows, columns; /* Of a task. */
} tasks;

static char *address(const tasks *t, const fr_matrices *x, int64_t item, int64_t row,
                     int64_t column)
{
    int64_t at =
        x->offset + item * x->batch_stride + row * x->row_stride + column * x->column_stride;
    return fr__pointer(x->memory + (uint64_t)(at * t->size));
}

/* `strip` has every column, and the first panel. Any strip at `next` is fetched meanwhile. */
static void multiply_strip(const tasks *t, fr_product_tile strip, const char *next)
{
    int64_t panel_bytes = t->loops->panel_bytes, unfetched = next ? FR_TILE_ROWS : 0;
    for (int64_t left = strip.columns; left > 0; left -= t->panel_columns) {
        strip.columns = fr__lesser(left, t->panel_columns);
        /* Each tile takes one row, or more if the tiles are few. */
        for (int64_t turn = 0; unfetched > 0 && (!turn || unfetched * t->panel_columns > left);
             turn++) {
            uintptr_t row =
                (uintptr_t)next + (uintptr_t)((FR_TILE_ROWS - unfetched--) * strip.a_row_step);
            for (int64_t at = 0; at < strip.depth * t->size; at += LINE)
                __builtin_prefetch((const void *)(row + (uintptr_t)at), 0, 2);
        }
        t->loops->multiply(&strip);
        strip.panel += strip.depth * panel_bytes;
        strip.c += panel_bytes;
    }
}

static void multiply_strips(const tasks *t, fr_product_tile all, int64_t strip_step)
{
    for (int64_t left = all.rows; left > 0; left -= FR_TILE_ROWS) {
        all.rows = fr__lesser(left, FR_TILE_ROWS);
        bool is_last = left <= FR_TILE_ROWS;
        multiply_strip(t, all,
                       !is_last && all.a_column_step == t->size ? all.a + strip_step : NULL);
        if (is_last) return;
        all.a += strip_step;
        all.c += FR_TILE_ROWS * all.c_row_step;
    }
}

/* Each strip becomes `depth` dense columns. */
static inline __attribute__((always_inline)) void pack_band(char *to, fr_product_tile band,
                                                            int64_t size)
{
    int64_t column_bytes = FR_TILE_ROWS * size, bytes = band.rows * size;
    for (int64_t k = 0; k < band.depth; k++) {
        const char *from = band.a + k * band.a_column_step;
        int64_t at = 0;
        for (; at + column_bytes <= bytes; at += column_bytes)
            memcpy(to + at * band.depth + k * column_bytes, from + at, (size_t)column_bytes);
        if (at < bytes)
            memcpy(to + at * band.depth + k * column_bytes, from + at, (size_t)(bytes - at));
    }
}

static void multiply_bands(const tasks *t, fr_product_tile all, char *packed)
{
    for (int64_t first = 0; first < all.rows; first += BAND_ROWS) {
        fr_product_tile band = all;
        band.a += first * t->size;
        band.c += first * all.c_row_step;
        band.rows = fr__lesser(all.rows - first, BAND_ROWS);
        if (t->size == sizeof(float))
            pack_band(packed, band, sizeof(float));
        else
            pack_band(packed, band, sizeof(double));
        band.a = packed;
        band.a_row_step = t->size;
        band.a_column_step = FR_TILE_ROWS * t->size;
        multiply_strips(t, band, band.depth * band.a_column_step);
    }
}

/* A transposed a whose columns are near each other stays in the cache as it is. */
static bool needs_bands(const tasks *t)
{
    return t->p->a.column_stride * t->size > NEAR_BYTES;
}

static void run_task(const tasks *t, int64_t item, int64_t row, int64_t column, char *scratch)
{
    const fr_matrix_product *p = t->p;
    fr_product_tile all = {
        .a_row_step = p->a.row_stride * t->size,
        .a_column_step = p->a.column_stride * t->size,
        .panel = scratch,
        .c = address(t, &p->c, item, row, column),
        .c_row_step = p->n * t->size,
        .rows = fr__lesser(t->rows, p->m - row),
        .columns = fr__lesser(t->columns, p->n - column),
    };
    for (int64_t k = 0; k < p->k; k += DEPTH) {
        const char *b = address(t, &p->b, item, k, column);
        all.a = address(t, &p->a, item, row, k);
        all.depth = fr__lesser(DEPTH, p->k - k);
        all.adds = k > 0;
        if (p->b.column_stride == 1)
            t->loops->pack_rows(scratch, b, p->b.row_stride * t->size, all.depth, all.columns);
        else
            t->loops->pack_columns(scratch, b, p->b.column_stride * t->size, all.depth,
                                   all.columns);
        if (needs_bands(t))
            multiply_bands(t, all, scratch + all.depth * t->columns * t->size);
        else
            multiply_strips(t, all, FR_TILE_ROWS * all.a_row_step);
    }
}

static char *take_scratch(const tasks *t)
{
    return fr__take_scratch(
        (size_t)(fr__lesser(DEPTH, t->p->k) * (t->columns + BAND_ROWS) * t->size));
}

/* A worker without memory leaves the tasks to others. */
static void run_claimed_tasks(fr_parallel_job *job)
{
    const tasks *t = job->context;
    int64_t across = fr__ceil_div(t->p->n, t->columns), down = fr__ceil_div(t->p->m, t->rows);
    char *scratch = take_scratch(t);
    for (int64_t task, end; scratch && fr__job_claim(job, &task, &end);)
        for (; task < end; task++)
            run_task(t, task / across / down, task / across % down * t->rows,
                     task % across * t->columns, scratch);
}

static int64_t count_tasks(const tasks *t)
{
    return t->p->batch * fr__ceil_div(t->p->m, t->rows) * fr__ceil_div(t->p->n, t->columns);
}

/* Threads are never quite even, so several allow for waiting a part of a task at the end. */
static double estimate_time(const tasks *t, int64_t threads)
{
    double rounds = (double)fr__ceil_div(count_tasks(t), threads) + (threads > 1 ? 0.3 : 0);
    int64_t columns = t->columns + (needs_bands(t) ? BANDING_COLUMNS : FETCHING_COLUMNS);
    return rounds * (double)(t->rows + PACKING_ROWS) * (double)columns;
}

static tasks choose_tasks(tasks t, int64_t threads)
{
    int64_t strips = fr__ceil_div(t.p->m, FR_TILE_ROWS);
    int64_t most_panels = fr__lesser(fr__ceil_div(t.p->n, t.panel_columns),
                                     t.loops->block_bytes / (DEPTH * t.loops->panel_bytes));
    t.rows = FR_TILE_ROWS;
    t.columns = t.panel_columns;
    tasks best = t;
    double least_time = estimate_time(&t, threads);
    for (int64_t parts = 1; parts <= fr__lesser(strips, 8 * threads - 7); parts *= 2) {
        t.rows = fr__ceil_div(strips, parts) * FR_TILE_ROWS;
        for (int64_t panels = most_panels; panels > 0; panels--) {
            t.columns = panels * t.panel_columns;
            double time = estimate_time(&t, threads);
            if (time >= least_time) continue;
            least_time = time;
            best = t;
        }
    }
    return best;
}

static fr_error *run_tasks(tasks t)
{
    const fr_matrix_product *p = t.p;
    double work = (double)p->batch * (double)(p->m + PACKING_ROWS) *
                  (double)(p->n + t.panel_columns) * (double)(p->k + FETCHING_COLUMNS);
    double worth = 1 + work / THREAD_SHARE;
    int64_t threads = worth < fr__thread_count() ? (int64_t)worth : fr__thread_count();
    t = choose_tasks(t, threads);
    if (!take_scratch(&t))
        return fr__error(FR_ERROR_NO_MEMORY, "multiply: no memory to pack the matrices in");
    fr__job_run(&(fr_parallel_job){run_claimed_tasks, &t, .count = count_tasks(&t)}, threads);
    return NULL;
}

fr_error *fr__own_multiply(const fr_matrix_product *product, fr_simd level)
{
    static const fr_product_loops *const by_level[] = {
        fr__baseline_product_loops,
#ifdef __x86_64__
        fr__avx2_product_loops,
        fr__avx512_product_loops,
#endif
    };
    tasks t = {product, &by_level[level][product->dtype == FR_FLOAT64],
               .size = fr__dtypes[product->dtype].size};
    t.panel_columns = t.loops->panel_bytes / t.size;
    fr_float_modes modes;
    fr__float_modes_reset(&modes);
    fr_error *error = run_tasks(t);
    fr__float_modes_restore(&modes);
    return error;
}

static bool has_own(fr_dtype dtype)
{
    return dtype == FR_FLOAT32 || dtype == FR_FLOAT64;
}

bool fr__cpu_can_multiply(void *context, fr_dtype dtype)
{
    return has_own(dtype) || fr__blas_can_multiply(context, dtype);
}

/* OpenBLAS's threads spin for a long time after each product, and would slow the kernels that
 * follow. It is worth that only where it may know instructions that the baseline lacks. */
fr_error *fr__cpu_multiply(void *queue, const fr_matrix_product *product)
{
    fr_simd level = fr__simd_level();
    if (has_own(product->dtype) &&
        (level > FR_SIMD_BASELINE || !fr__blas_can_multiply(queue, product->dtype)))
        return fr__own_multiply(product, level);
    return fr__blas_multiply(queue, product);
}
