/* Scheduling, streams, memory and functions. */
#include "inputs.h"

#include <string.h>

SCENARIO(one_kernel, ANY, .kinds = ALL_KINDS)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    GIVES(fr_add(s, INT32S(s, 1, 2, 3), fr_int(s, 1)), 2, 3, 4);
    CHECK_OK(fr_scope_close(s));
}

/* Reaches views, a gather, a scan, a product, an update and two streams. */
SCENARIO(two_streams, ANY, .costly_on = OPENCL)
{
    enum { ROWS = 6, WIDTH = 40 };
    static const int32_t order[ROWS] = {5, 4, 3, 2, 1, 0};
    fr_stream stream;
    SUCCEEDS(fr_stream_create(FR_DEFAULT_DEVICE, &stream));
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM), other = fr_scope_open(stream);
    fr_array rows = fr_reshape(s, fr_arange(s, 0, ROWS, 1, FR_INT32), FR_SHAPE(ROWS, 1));
    fr_array x = fr_broadcast_to(s, rows, FR_SHAPE(ROWS, WIDTH));
    fr_array squares = fr_matmul(s, x, fr_matrix_transpose(s, x));
    fr_array indices = fr_from_host(s, order, sizeof order, FR_SHAPE(ROWS), FR_INT32);
    fr_array running = fr_cumulative_sum(s, fr_take(s, squares, indices, 0), 1, false);
    SUCCEEDS(fr_async_eval(&running, 1));
    fr_array updated = fr_slice_update(other, running, &(fr_range){0, 1, 1}, 1, fr_int(other, -1));
    int64_t got[ROWS][ROWS];
    bool is_read = SUCCEEDS(fr_to_host(updated, got, sizeof got)) && outcome_has_values();
    for (int i = 0; is_read && i < ROWS; i++)
        for (int j = 0; j < ROWS; j++)
            CHECK(got[i][j] == (i == 0 ? -1 : WIDTH * order[i] * j * (j + 1) / 2));
    CHECK_OK(fr_scope_close(s));
    CHECK_OK(fr_scope_close(other));
    CHECK_OK(fr_stream_release(stream));
}

/* A function with a pending constant, which updates a pending input that it is given. The first
 * call only records, for a second function, and the last finds everything ready. */
SCENARIO(nested_functions, CPU | CUDA)
{
    enum { WIDTH = 40 };
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array counts = fr_cumulative_sum(s, fr_ones(s, FR_SHAPE(WIDTH), FR_INT64), 0, false);
    fr_array x = fr_placeholder(s, FR_SHAPE(WIDTH), FR_INT64), out[2];
    out[0] = fr_slice_update(s, x, &(fr_range){0, 1, 1}, 1, fr_int(s, 0));
    out[1] = fr_sum(s, fr_add(s, out[0], counts), FR_ALL_AXES, false);
    fr_function inner, outer = {0};
    bool works = SUCCEEDS(fr_function_create(&x, 1, out, 2, &inner)) &&
                 SUCCEEDS(fr_function_call(s, inner, &x, 1, NULL, out, 2)) &&
                 SUCCEEDS(fr_function_create(&x, 1, out, 2, &outer));
    out[0] = fr_ones(s, FR_SHAPE(WIDTH), FR_INT64);
    for (int i = 0; i < 2 && works; i++)
        works = SUCCEEDS(fr_function_call(s, outer, out, 1, &(bool){true}, out, 2));
    int64_t total;
    if (works && SUCCEEDS(fr_to_host(out[1], &total, sizeof total)) && outcome_has_values())
        CHECK(total == WIDTH - 1 + WIDTH * (WIDTH + 1) / 2);
    if (inner.id) CHECK_OK(fr_function_release(inner));
    if (outer.id) CHECK_OK(fr_function_release(outer));
    CHECK_OK(fr_scope_close(s));
}

/* Often enough to be recorded as a graph on CUDA, and with inputs of two layouts. Its outputs are
 * also its input, a constant and a view. */
SCENARIO(replayed_function, CPU | CUDA)
{
    enum { CALLS = 14, OUTPUTS = 4 };
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array p = fr_placeholder(s, FR_SHAPE(2, 2), FR_INT32), next = fr_add(s, p, fr_int(s, 1));
    fr_array out[OUTPUTS] = {next, p, INT32S(s, 7), fr_flip(s, next, FR_AXES(0))};
    fr_function f;
    bool works = SUCCEEDS(fr_function_create(&p, 1, out, OUTPUTS, &f));
    out[0] = fr_matrix_transpose(s, fr_reshape(s, INT32S(s, 0, 2, 1, 3), FR_SHAPE(2, 2)));
    for (int i = 0; i < CALLS && works; i++)
        works = SUCCEEDS(fr_function_call(s, f, out, 1, NULL, out, OUTPUTS));
    if (works) {
        GIVES(out[0], 14, 15, 16, 17);
        GIVES(out[1], 13, 14, 15, 16);
        GIVES(out[2], 7);
    }
    if (f.id) CHECK_OK(fr_function_release(f));
    CHECK_OK(fr_scope_close(s));
}

/* A plan of several kernels, which CUDA chains in one graph and then rebinds. */
SCENARIO(replayed_plan, CUDA)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array p = fr_placeholder(s, FR_SHAPE(40, 40), FR_INT32), y = p;
    for (int i = 0; i < 4; i++)
        y = fr_cumulative_sum(s, y, i % 2, false);
    fr_array x = small_numbers(s, FR_SHAPE(40, 40), FR_INT32);
    fr_function f;
    bool works = SUCCEEDS(fr_function_create(&p, 1, &y, 1, &f));
    for (int i = 0; i < 8 && works; i++)
        works = SUCCEEDS(fr_function_call(s, f, &x, 1, NULL, &y, 1));
    if (works) OBSERVE(y);
    if (f.id) CHECK_OK(fr_function_release(f));
    CHECK_OK(fr_scope_close(s));
}

/* More inputs than a call keeps on its stack. */
SCENARIO(function_of_many_inputs, CPU)
{
    enum { COUNT = 70 };
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array placeholders[COUNT], inputs[COUNT], one = INT32S(s, 1), total = one;
    for (int i = 0; i < COUNT; i++) {
        placeholders[i] = fr_placeholder(s, FR_SHAPE(1), FR_INT32);
        total = fr_add(s, total, placeholders[i]);
        inputs[i] = one;
    }
    fr_function f;
    if (SUCCEEDS(fr_function_create(placeholders, COUNT, &total, 1, &f))) {
        SUCCEEDS(fr_function_call(s, f, inputs, COUNT, NULL, &total, 1));
        GIVES(total, COUNT + 1);
        CHECK_OK(fr_function_release(f));
    }
    CHECK_OK(fr_scope_close(s));
}

/* An error that comes late has a message to make, and spoils only its own result. */
SCENARIO(late_errors, CPU | OPENCL, .costly_on = OPENCL)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = INT32S(s, 5, 6, 7), bad = fr_take(s, x, INT32S(s, 0, 3), 0);
    fr_array all[] = {fr_negative(s, bad), fr_take(s, x, INT32S(s, 2, 0), 0),
                      fr_inv(s, fr_reshape(s, FLOATS(s, 1, 2, 2, 4), FR_SHAPE(2, 2)))};
    SUCCEEDS(fr_async_eval(all, 3));
    ENDS_WITH(fr_eval(&all[0], 1), FR_ERROR_INDEX);
    GIVES(all[1], 7, 5);
    ENDS_WITH(fr_eval(&all[2], 1), FR_ERROR_NUMERIC);
    ENDS_WITH(fr_array_status(fr_add(s, x, all[1])), FR_ERROR_SHAPE);
    CHECK_OK(fr_scope_close(s));
}

/* Long enough to be cut into kernels, and to start by itself. */
SCENARIO(long_chain, CPU, .is_slow = true)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = INT32S(s, 0, 1), one = fr_int(s, 1);
    for (int i = 0; i < 2100; i++) {
        fr_array next = fr_add(s, x, one);
        CHECK_OK(fr_array_release(x));
        x = next;
    }
    GIVES(x, 2100, 2101);
    CHECK_OK(fr_scope_close(s));
}

SCENARIO(explanation, ANY)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = small_numbers(s, FR_SHAPE(40, 50), FR_FLOAT32);
    fr_array y =
        fr_sort(s, fr_matmul(s, fr_softmax(s, x, FR_AXES(0)), fr_matrix_transpose(s, x)), 1, false);
    char text[8192];
    if (SUCCEEDS(fr_explain(&y, 1, text, sizeof text, NULL))) CHECK(strstr(text, "sort"));
    CHECK_OK(fr_scope_close(s));
}

SCENARIO(two_devices, DRIVERS)
{
    fr_device cpu;
    fr_stream stream = {0};
    if (SUCCEEDS(fr_device_open("cpu", &cpu)) && SUCCEEDS(fr_device_default_stream(cpu, &stream))) {
        fr_scope here = fr_scope_open(stream), there = fr_scope_open(FR_DEFAULT_STREAM);
        fr_array x = fr_to_device(there, fr_negative(here, INT32S(here, 1, 2, 3)));
        GIVES(fr_to_device(here, fr_add(there, x, fr_int(there, 1))), 0, -1, -2);
        CHECK_OK(fr_scope_close(here));
        CHECK_OK(fr_scope_close(there));
    }
    CHECK_OK(fr_stream_release(stream));
    CHECK_OK(fr_device_release(cpu));
}

/* Each array fits only once the cache has given up the memory of the one before. */
SCENARIO(memory_limit, ANY)
{
    if (!SUCCEEDS(fr_device_set_memory_limit(FR_DEFAULT_DEVICE, 6000))) return;
    for (int64_t count = 800; count <= 1400; count += 300) {
        fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
        OBSERVE(small_numbers(s, FR_SHAPE(count), FR_INT32));
        CHECK_OK(fr_scope_close(s));
    }
    CHECK_OK(fr_device_set_memory_limit(FR_DEFAULT_DEVICE, 0));
}

static bool never(void *context)
{
    (void)context;
    return false;
}

SCENARIO(interruptible_wait, ANY)
{
    static const fr_interrupt interrupt = {never, NULL};
    SUCCEEDS(fr_set_interrupt(&interrupt));
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_event gate = fr_user_event_create();
    fr_array x = fr_add(s, INT32S(s, 1, 2, 3), fr_int(s, 1));
    fr_event done = fr_submit(&x, 1, &gate, 1);
    SUCCEEDS(fr_user_event_complete(gate));
    GIVES(x, 2, 3, 4);
    CHECK_OK(fr_event_release(gate));
    CHECK_OK(fr_event_release(done));
    CHECK_OK(fr_scope_close(s));
    CHECK_OK(fr_set_interrupt(NULL));
}
