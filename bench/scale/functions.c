/* Compiled functions: traced, planned and called. */
#include "case.h"

static fr_array placeholder(fr_scope s)
{
    return fr_placeholder(s, FR_SHAPE(width), FR_FLOAT32);
}

static fr_function function_of(fr_array input, fr_array output)
{
    fr_function f;
    require(fr_function_create(&input, 1, &output, 1, &f));
    return f;
}

static fr_function adding(fr_scope s, int times)
{
    fr_array input = placeholder(s), x = input, one = row_of(s, 1);
    for (int i = 0; i < times; i++)
        x = fr_add(s, x, one);
    return function_of(input, x);
}

static fr_array call(fr_scope s, fr_function f, fr_array x)
{
    require(fr_function_call(s, f, &x, 1, NULL, &x, 1));
    return x;
}

static void call_twice_and_release(fr_scope s, fr_function f, double added)
{
    require_last(call(s, f, call(s, f, row_of(s, 0))), 2 * added);
    require(fr_function_release(f));
}

static void long_function(fr_scope s, int n)
{
    call_twice_and_release(s, adding(s, n), n);
}

/* Each is pending, and held, so the first call computes it. */
static void function_of_constants(fr_scope s, int n)
{
    fr_array input = placeholder(s), x = input;
    for (int i = 0; i < n; i++)
        x = fr_add(s, x, fr_negative(s, row_of(s, -1)));
    call_twice_and_release(s, function_of(input, x), n);
}

static void nested_calls(fr_scope s, int n)
{
    fr_function inner = adding(s, 1);
    fr_array input = placeholder(s), x = input;
    for (int i = 0; i < n; i++)
        x = call(s, inner, x);
    call_twice_and_release(s, function_of(input, x), n);
    require(fr_function_release(inner));
}

/* Its inputs are given, and updated in their own memory. */
static void wide_function(fr_scope s, int n)
{
    fr_array *inputs = LIST(fr_array, n), *rows = LIST(fr_array, n);
    bool *given = LIST(bool, n);
    for (int i = 0; i < n; i++) {
        inputs[i] = placeholder(s);
        rows[i] = fr_slice_update(s, inputs[i], &(fr_range){1, width, 1}, 1, fr_float(s, i));
        given[i] = true;
    }
    fr_function f;
    require(fr_function_create(inputs, (size_t)n, rows, (size_t)n, &f));
    for (int i = 0; i < n; i++)
        rows[i] = row_of(s, 0);
    for (int turn = 0; turn < 2; turn++)
        require(fr_function_call(s, f, rows, (size_t)n, given, rows, (size_t)n));
    require_last(rows[n - 1], n - 1);
    require(fr_function_release(f));
}

/* All its inputs are slices of one array, and half its outputs are inputs. */
static void aliased_arguments(fr_scope s, int n)
{
    fr_array *inputs = LIST(fr_array, n), *rows = LIST(fr_array, n), one = row_of(s, 1);
    for (int i = 0; i < n; i++) {
        inputs[i] = placeholder(s);
        rows[i] = i % 2 ? fr_add(s, inputs[i], one) : inputs[i];
    }
    fr_function f;
    require(fr_function_create(inputs, (size_t)n, rows, (size_t)n, &f));
    fr_array all = fr_ones(s, FR_SHAPE(n, width), FR_FLOAT32);
    require(fr_eval(&all, 1));
    require(fr_unstack(s, all, 0, rows, (size_t)n));
    require(fr_function_call(s, f, rows, (size_t)n, NULL, rows, (size_t)n));
    require_last(rows[1], 2);
    require(fr_function_release(f));
}

static void many_calls(fr_scope s, int n)
{
    fr_function f = adding(s, 1);
    fr_array x = row_of(s, 0);
    for (int i = 0; i < n; i++)
        x = call(s, f, x);
    require_last(x, n);
    require(fr_function_release(f));
}

static void many_functions(fr_scope s, int n)
{
    fr_function *functions = LIST(fr_function, n);
    fr_array x = row_of(s, 0);
    for (int i = 0; i < n; i++) {
        functions[i] = adding(s, 1);
        x = call(s, functions[i], x);
    }
    require_last(x, n);
    const int *order = shuffled(n);
    for (int i = 0; i < n; i++)
        require(fr_function_release(functions[order[i]]));
}

const scale_case function_cases[] = {
    {"long_function", 3000, long_function, NULL},
    {"function_of_constants", 500, function_of_constants, NULL},
    {"nested_calls", 2000, nested_calls, NULL},
    {"wide_function", 500, wide_function, NULL},
    {"aliased_arguments", 1000, aliased_arguments, NULL},
    {"many_calls", 2000, many_calls, NULL},
    {"many_functions", 500, many_functions, NULL},
    {0},
};
