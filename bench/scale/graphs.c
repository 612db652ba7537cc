/* Graphs of many forms: recorded, planned, run and released. */
#include "case.h"

#include <string.h>

static fr_array plus(fr_scope s, fr_array x, double number)
{
    return fr_add(s, x, fr_float(s, number));
}

static fr_array chain_of(fr_scope s, int n)
{
    fr_array one = row_of(s, 1), x = row_of(s, 0);
    for (int i = 0; i < n; i++)
        x = fr_add(s, x, one);
    return x;
}

static void chain(fr_scope s, int n)
{
    require_last(chain_of(s, n), n);
}

static void diamonds(fr_scope s, int n)
{
    fr_array one = row_of(s, 1), x = row_of(s, 0);
    for (int i = 0; i < n; i++)
        x = fr_maximum(s, fr_add(s, x, one), fr_subtract(s, x, one));
    require_last(x, n);
}

/* Each step reads the last at two places. */
static void stencils(fr_scope s, int n)
{
    fr_array x = row_of(s, 0);
    for (int i = 0; i < n; i++)
        x = plus(s, fr_maximum(s, x, fr_flip(s, x, FR_AXES(0))), 1);
    require_last(x, n);
}

/* 0, 1, 2 ... as pending rows that all read one pending row. */
static fr_array *fan_of(fr_scope s, int n)
{
    fr_array *rows = LIST(fr_array, n), root = fr_negative(s, row_of(s, 0));
    for (int i = 0; i < n; i++)
        rows[i] = plus(s, root, i);
    return rows;
}

static fr_array *inputs_of(fr_scope s, int n)
{
    fr_array *rows = LIST(fr_array, n);
    for (int i = 0; i < n; i++)
        rows[i] = row_of(s, (float)i);
    return rows;
}

static void evaluate_all(const fr_array *arrays, int n, double last)
{
    require(fr_eval(arrays, (size_t)n));
    require_last(arrays[n - 1], last);
}

static void fan_out(fr_scope s, int n)
{
    evaluate_all(fan_of(s, n), n, n - 1);
}

static fr_array greatest_by_tree(fr_scope s, fr_array *rows, int n)
{
    for (int step = 1; step < n; step *= 2)
        for (int i = 0; i + step < n; i += 2 * step)
            rows[i] = fr_maximum(s, rows[i], rows[i + step]);
    return rows[0];
}

static void fan_in(fr_scope s, int n)
{
    require_last(greatest_by_tree(s, inputs_of(s, n), n), n - 1);
}

static void fan_out_and_in(fr_scope s, int n)
{
    require_last(greatest_by_tree(s, fan_of(s, n), n), n - 1);
}

static void many_outputs(fr_scope s, int n)
{
    fr_array *rows = inputs_of(s, n);
    for (int i = 0; i < n; i++)
        rows[i] = plus(s, rows[i], 1);
    evaluate_all(rows, n, n);
}

/* Every link is asked for. */
static void chain_of_outputs(fr_scope s, int n)
{
    fr_array *links = LIST(fr_array, n), x = row_of(s, 0);
    for (int i = 0; i < n; i++)
        links[i] = x = plus(s, x, 1);
    evaluate_all(links, n, n);
}

/* Only a little of each link is read, one link at a time. */
static void summaries(fr_scope s, int n)
{
    fr_array x = row_of(s, 0);
    for (int i = 1; i <= n; i++) {
        x = plus(s, x, 1);
        require_last(fr_max(s, x, FR_ALL_AXES, false), i);
    }
}

/* Each reader of a large pending graph is evaluated by itself. */
static void separate_readers(fr_scope s, int n)
{
    fr_array greatest = greatest_by_tree(s, inputs_of(s, n), n);
    for (int i = 0; i < n; i++)
        require_last(plus(s, greatest, i), n - 1 + i);
}

/* So little memory is allowed that each reader asks how much the pending graph keeps alive. */
static void near_the_limit(fr_scope s, int n)
{
    fr_array *rows = inputs_of(s, n);
    require(
        fr_device_set_memory_limit(FR_DEFAULT_DEVICE, 4 * (uint64_t)n * MAX_WIDTH * sizeof(float)));
    fr_array all = fr_concat(s, rows, (size_t)n, 0);
    fr_array end = fr_slice(s, all, &(fr_range){-width, INT64_MAX, 1}, 1);
    for (int i = 0; i < n; i++)
        rows[i] = plus(s, end, i);
    require_last(rows[n - 1], 2 * (n - 1));
    require(fr_device_set_memory_limit(FR_DEFAULT_DEVICE, 0));
}

static void einsum(fr_scope s, int n)
{
    fr_array *rows = LIST(fr_array, n);
    char *subscripts = LIST(char, 2 * n + 3);
    for (size_t i = 0; i < (size_t)n; i++) {
        rows[i] = row_of(s, 1);
        memcpy(subscripts + 2 * i, "i,", 3);
    }
    memcpy(subscripts + 2 * (size_t)n - 1, "->i", 4);
    require_last(fr_einsum(s, subscripts, rows, (size_t)n), 1);
}

static void views(fr_scope s, int n)
{
    fr_array x = plus(s, row_of(s, 1), 1);
    for (int i = 0; i < n; i++) {
        x = fr_matrix_transpose(s, fr_reshape(s, x, FR_SHAPE(4, -1)));
        x = fr_flip(s, x, FR_AXES(1));
    }
    require_last(x, 2);
}

static void concat(fr_scope s, int n)
{
    require_last(fr_concat(s, inputs_of(s, n), (size_t)n, 0), n - 1);
}

static void stack_pending(fr_scope s, int n)
{
    require_last(fr_stack(s, fan_of(s, n), (size_t)n, 0), n - 1);
}

static void unstack(fr_scope s, int n)
{
    fr_array *rows = LIST(fr_array, n);
    fr_array all = fr_add(s, fr_reshape(s, fr_arange_float(s, 0, n, 1, FR_FLOAT32), FR_SHAPE(n, 1)),
                          row_of(s, 0));
    require(fr_unstack(s, all, 0, rows, (size_t)n));
    evaluate_all(rows, n, n - 1);
}

static void reductions(fr_scope s, int n)
{
    fr_array *rows = fan_of(s, n);
    for (int i = 0; i < n; i++)
        rows[i] = fr_max(s, rows[i], FR_ALL_AXES, false);
    evaluate_all(rows, n, n - 1);
}

static void chain_of_reductions(fr_scope s, int n)
{
    fr_array one = row_of(s, 1), x = row_of(s, 0);
    for (int i = 0; i < n; i++)
        x = fr_add(s, one, fr_max(s, x, FR_ALL_AXES, true));
    require_last(x, n);
}

/* The array grows with n too, so a copy for each update would show. */
static void updates(fr_scope s, int n)
{
    fr_array x = fr_zeros(s, FR_SHAPE(n, width), FR_FLOAT32), zero = row_of(s, 0);
    for (int i = 0; i < n; i++) {
        fr_array earlier = x;
        x = fr_slice_update(s, x, &(fr_range){i, i + 1, 1}, 1, plus(s, zero, i));
        require(fr_array_release(earlier));
    }
    require_last(x, n - 1);
}

static fr_array last_index(fr_scope s)
{
    return fr_from_host(s, &(int32_t){-1}, sizeof(int32_t), FR_SHAPE(1), FR_INT32);
}

static void scatters(fr_scope s, int n)
{
    fr_array x = row_of(s, 0), index = last_index(s), one = fr_float(s, 1);
    for (int i = 0; i < n; i++)
        x = fr_scatter(s, x, index, one, 0, FR_SCATTER_ADD);
    require_last(x, n);
}

static void gathers(fr_scope s, int n)
{
    fr_array *rows = inputs_of(s, n), index = last_index(s);
    for (int i = 0; i < n; i++)
        rows[i] = fr_take(s, rows[i], index, 0);
    evaluate_all(rows, n, n - 1);
}

static void routines(fr_scope s, int n)
{
    fr_array *rows = fan_of(s, n), identity = fr_eye(s, 4, 4, 0, FR_FLOAT32);
    for (int i = 0; i < n; i++)
        rows[i] =
            fr_matmul(s, fr_reshape(s, fr_sort(s, rows[i], 0, false), FR_SHAPE(-1, 4)), identity);
    evaluate_all(rows, n, n - 1);
}

static void explain(fr_scope s, int n)
{
    size_t length;
    require(fr_explain(fan_of(s, n), (size_t)n, NULL, 0, &length));
    if (length < (size_t)n) fail("%zu characters explain %d results", length, n);
}

static void release_in_any_order(fr_scope s, int n)
{
    fr_array *rows = fan_of(s, n);
    const int *order = shuffled(n);
    for (int i = 0; i < n; i++)
        if (order[i] != n - 1) require(fr_array_release(rows[order[i]]));
    require_last(rows[n - 1], n - 1);
}

static fr_kernel kernel_of(const char *source)
{
    fr_kernel kernel;
    require(fr_kernel_create(source, NULL, NULL, &kernel));
    return kernel;
}

/* Launches it on each of the rows, and releases it. */
static void launch_on_each(fr_scope s, fr_kernel kernel, fr_array *rows, int n)
{
    for (int i = 0; i < n; i++)
        require(fr_kernel_launch(s, kernel, &(fr_argument){FR_ARGUMENT_ARRAY, .array = rows[i]}, 1,
                                 FR_INTS(width), FR_INTS(16), &rows[i], 1));
    require(fr_kernel_release(kernel));
}

static const char increment[] = "kernel void k(global float *x) { x[get_global_id(0)] += 1; }";

static void launches(fr_scope s, int n)
{
    fr_array *rows = inputs_of(s, n);
    launch_on_each(s, kernel_of(increment), rows, n);
    evaluate_all(rows, n, n);
}

/* The first row fails once the plan has been made. */
static void launches_after_a_failure(fr_scope s, int n)
{
    fr_array *rows = inputs_of(s, n);
    fr_event gate = fr_user_event_create();
    rows[0] = plus(s, rows[0], 1);
    require(fr_event_release(fr_submit(rows, 1, &gate, 1)));
    launch_on_each(s, kernel_of(increment), rows, n);
    require(fr_async_eval(rows, (size_t)n));
    require(fr_event_release(gate));
    if (fr_eval(rows, 1) != FR_ERROR_CANCELLED) fail("a launch did not inherit its input's error");
    require_last(rows[n - 1], n);
}

const scale_case graph_cases[] = {
    {"chain", 10000, chain, NULL},
    {"diamonds", 3000, diamonds, NULL},
    {"stencils", 1000, stencils, NULL},
    {"fan_out", 1000, fan_out, NULL},
    {"fan_in", 1000, fan_in, NULL},
    {"fan_out_and_in", 1000, fan_out_and_in, NULL},
    {"many_outputs", 500, many_outputs, NULL},
    {"chain_of_outputs", 3000, chain_of_outputs, NULL},
    {"summaries", 500, summaries, NULL},
    {"separate_readers", 500, separate_readers, NULL},
    {"near_the_limit", 500, near_the_limit, NULL},
    {"einsum", 100, einsum, NULL},
    {"views", 1000, views, NULL},
    {"concat", 500, concat, NULL},
    {"stack_pending", 500, stack_pending, NULL},
    {"unstack", 1000, unstack, NULL},
    {"reductions", 500, reductions, NULL},
    {"chain_of_reductions", 1500, chain_of_reductions, NULL},
    {"updates", 2500, updates, NULL},
    {"scatters", 2500, scatters, NULL},
    {"gathers", 500, gathers, NULL},
    {"routines", 200, routines, NULL},
    {"explain", 1000, explain, NULL},
    {"release_in_any_order", 2000, release_in_any_order, NULL},
    {"launches", 500, launches, NULL},
    {"launches_after_a_failure", 1000, launches_after_a_failure, NULL},
    {0},
};
