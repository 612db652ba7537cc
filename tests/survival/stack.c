/* Long chains, wide expressions and every part of the library, on a small stack. */
#include "host.h"
#include "support/scratch.h"
#include "work.h"

#include <stdlib.h>
#include <string.h>

static bool holds_two(fr_array x, double first, double second)
{
    double values[2];
    return test_read(x, values, 2) &&
           CHECK_THAT(!has_values() || (values[0] == first && values[1] == second),
                      "it holds %g and %g", values[0], values[1]);
}

/* Takes over `x`. Each link is x + one. */
static fr_array add_repeatedly(fr_scope s, fr_array x, fr_array one, int count)
{
    for (int i = 0; i < count; i++) {
        fr_array next = fr_add(s, x, one);
        fr_array_release(x);
        x = next;
    }
    return x;
}

static fr_array ones(fr_scope s)
{
    return fr_from_host(s, (float[]){1, 1}, 2 * sizeof(float), FR_SHAPE(2), FR_FLOAT32);
}

ON_A_SMALL_STACK(a_million_operations_are_evaluated_or_dropped, affords_kernels())
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    int count = by_level(20000, 1000000, 1000000);
    holds_two(add_repeatedly(s, counting(s, 2), ones(s), count), count, count + 1);
    /* Nothing that depends on a placeholder starts by itself, so all of this is there to drop. */
    fr_array traced = fr_placeholder(s, FR_SHAPE(2), FR_FLOAT32);
    CHECK_OK(fr_array_release(add_repeatedly(s, traced, ones(s), count)));
    CHECK_OK(fr_scope_close(s));
}

ON_A_SMALL_STACK(a_chain_that_could_not_start_is_explained_and_evaluated_whole, affords_kernels())
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    int count = by_level(5000, 20000, runs_on("cpu") ? 1000000 : 20000);
    fr_array x = counting(s, 2), one = ones(s);
    CHECK_OK(fr_device_set_memory_limit(FR_DEFAULT_DEVICE, 1));
    x = add_repeatedly(s, x, one, count);
    CHECK_OK(fr_device_set_memory_limit(FR_DEFAULT_DEVICE, 0));
    char text[100];
    CHECK_OK(fr_explain(&x, 1, text, sizeof text, NULL));
    CHECK_THAT(strtol(text, NULL, 10) > count / 1000, "%s", text);
    holds_two(x, count, count + 1);
    CHECK_OK(fr_scope_close(s));
}

ON_A_SMALL_STACK(a_long_chain_is_a_function, affords_kernels())
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    int count = by_level(5000, 20000, runs_on("cpu") ? 1000000 : 20000);
    fr_array x = fr_placeholder(s, FR_SHAPE(2), FR_FLOAT32), data = counting(s, 2), result;
    fr_array y = add_repeatedly(s, fr_array_dup(s, x), ones(s), count);
    fr_function function;
    REQUIRE(CHECK_OK(fr_function_create(&x, 1, &y, 1, &function)));
    CHECK_OK(fr_function_call(s, function, &data, 1, NULL, &result, 1));
    holds_two(result, count, count + 1);
    CHECK_OK(fr_function_call(s, function, &x, 1, NULL, &result, 1));
    CHECK_OK(fr_scope_close(s));
    CHECK_OK(fr_function_release(function));
}

static fr_array next_view(fr_scope s, fr_array x, int step)
{
    switch (step % 4) {
    case 0: return fr_reshape(s, x, FR_SHAPE(2, 3));
    case 1: return fr_matrix_transpose(s, x);
    case 2: return fr_reshape(s, x, FR_SHAPE(6));
    default: return fr_flip(s, x, FR_ALL_AXES);
    }
}

/* Four views take element i from place (5 - i) / 2 + (5 - i) % 2 * 3. */
ON_A_SMALL_STACK(a_long_chain_of_views_is_evaluated, affords_kernels())
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = scaled(s, counting(s, 6));
    double expected[6] = {0, 1.25, 2.5, 3.75, 5, 6.25}, values[6];
    for (int step = 0; step < by_level(4000, 8000, runs_on("cpu") ? 1000000 : 8000); step++) {
        x = next_view(s, x, step);
        memcpy(values, expected, sizeof values);
        for (int i = 0; i < 6 && step % 4 == 3; i++)
            expected[i] = values[(5 - i) / 2 + (5 - i) % 2 * 3];
    }
    REQUIRE(test_read(x, values, 6));
    for (int i = 0; i < 6 && has_values(); i++)
        CHECK(values[i] == expected[i]);
    CHECK_OK(fr_scope_close(s));
}

static fr_array next_link(fr_scope s, fr_array x, int kind)
{
    fr_range all = {0, FEW, 1};
    switch (kind) {
    case 0: return fr_take(s, x, fr_arange(s, 0, 2, 1, FR_INT32), 0);
    case 1: return fr_concat(s, (fr_array[]){fr_slice(s, x, &all, 1), counting(s, 0)}, 2, 0);
    case 2: return fr_max(s, fr_broadcast_to(s, x, FR_SHAPE(2, 2)), FR_AXES(0), false);
    case 3: return fr_slice_update(s, x, &(fr_range){0, 1, 1}, 1, fr_int(s, 0));
    case 4:
        return fr_slice(s, fr_pad(s, x, FR_INTS(0), FR_INTS(1), fr_int(s, 7)), &(fr_range){0, 2, 1},
                        1);
    default: return fr_sort(s, x, 0, false);
    }
}

/* Each link gives 0 and 1 back. The chains are longer than any that is left pending. */
ON_A_SMALL_STACK(chains_of_every_kind_of_node_are_evaluated, runs_on("cpu"))
{
    for (int kind = 0; kind < 6; kind++) {
        fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
        fr_array x = counting(s, 2);
        for (int step = 0; step < by_level(300, 2100, 20000); step++)
            x = next_link(s, x, kind);
        CHECK_THAT(holds_two(x, 0, 1), "kind %d", kind);
        CHECK_OK(fr_scope_close(s));
    }
}

/* What would be too large to store is fused eight times as deep. */
ON_A_SMALL_STACK(the_deepest_kernel_is_planned, true)
{
    enum { SIDE = 1 << 13 };
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array row = counting(s, SIDE), x = fr_subtract(s, fr_expand_dims(s, row, FR_AXES(1)), row);
    fr_array largest =
        fr_max(s, add_repeatedly(s, fr_array_dup(s, x), row, 2000), FR_AXES(1), false);
    char text[100];
    CHECK_OK(fr_explain(&largest, 1, text, sizeof text, NULL));
    CHECK_THAT(strncmp(text, "1 kernel ", 9) == 0, "%s", text);
    x = add_repeatedly(s, x, row, 8000);
    CHECK_OK(fr_explain(&x, 1, text, sizeof text, NULL));
    CHECK_THAT(strtol(text, NULL, 10) > 1, "%s", text);
    CHECK_OK(fr_scope_close(s));
}

ON_A_SMALL_STACK(a_long_chain_of_events_ends_or_is_abandoned, runs_on("cpu"))
{
    for (int is_abandoned = 0; is_abandoned < 2; is_abandoned++) {
        fr_event first = fr_user_event_create(), last = fr_event_dup(first);
        for (int i = 0; i < by_level(20000, 100000, 1000000); i++) {
            fr_event next = fr_submit(NULL, 0, &last, 1);
            fr_event_release(last);
            last = next;
        }
        CHECK(!test_has_ended(last));
        if (!is_abandoned) CHECK_OK(fr_user_event_complete(first));
        CHECK_OK(fr_event_release(first));
        CHECK_STATUS(test_finish(last), is_abandoned ? FR_ERROR_CANCELLED : FR_OK);
    }
}

ON_A_SMALL_STACK(two_thousand_inputs_make_one_expression, affords_kernels())
{
    enum { INPUTS = 2000 };
    static fr_array inputs[INPUTS];
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array sum = {0};
    for (int i = 0; i < INPUTS; i++) {
        inputs[i] = fr_from_host(s, (float[]){1, (float)i}, 8, FR_SHAPE(2), FR_FLOAT32);
        sum = i ? fr_add(s, sum, inputs[i]) : inputs[i];
    }
    holds_two(sum, INPUTS, INPUTS * (INPUTS - 1.0) / 2);
    sum = fr_sum(s, fr_stack(s, inputs, INPUTS, 0), FR_AXES(0), false);
    holds_two(sum, INPUTS, INPUTS * (INPUTS - 1.0) / 2);
    for (int i = 0; i < INPUTS; i++)
        inputs[i] = fr_negative(s, inputs[i]);
    CHECK_OK(fr_eval(inputs, INPUTS));
    holds_two(inputs[INPUTS - 1], -1, 1 - INPUTS);
    CHECK_OK(fr_scope_close(s));
}

static void tour_strictly(void)
{
    tour(NULL);
}

HOST(tours_on_a_small_stack)
{
    run_on_stack(SMALL_STACK, tour_strictly);
}

CASE(every_part_of_the_library_starts_and_works)
{
    scratch_enter();
    SURVIVES(tours_on_a_small_stack, 0, NULL);
}
