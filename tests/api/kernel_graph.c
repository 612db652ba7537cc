/* Launches of custom kernels among array operations: laziness, memory, functions, streams and
 * errors. One kernel and one length serve throughout, so that little is compiled. */
#include "support/arrays.h"
#include "support/events.h"
#include "support/kernels.h"
#include "support/test.h"

#include <stdlib.h>
#include <string.h>

enum { N = 64, THREADS = 4 };

static const char step_source[] =
    "kernel void advance(const global int *x, global int *sums, global int *visits, int add,\n"
    "                    int shift) {\n"
    "    size_t i = get_global_id(0);\n"
    "    sums[i] += x[i + shift] + add;\n"
    "    atomic_inc(&visits[i]);\n"
    "}";

static fr_scope s;
static fr_kernel advance;

static void begin(void)
{
    s = fr_scope_open(FR_DEFAULT_STREAM);
    advance = test_kernel(step_source);
}

static void end(void)
{
    CHECK_OK(fr_kernel_release(advance));
    CHECK_OK(fr_scope_close(s));
}

/* first, first + step, ... */
static fr_array line(fr_scope scope, int32_t first, int32_t step, int count)
{
    int32_t values[4 * N];
    for (int i = 0; i < count; i++)
        values[i] = first + step * i;
    return fr_from_host(scope, values, (size_t)count * sizeof *values, FR_SHAPE(count), FR_INT32);
}

#define IS_LINE(array, first, step) CHECK(is_line((array), (first), (step)))
static bool is_line(fr_array array, int32_t first, int32_t step)
{
    int32_t values[N];
    bool is_right = READ_INTO(values, array);
    for (int i = 0; is_right && i < N; i++)
        is_right = values[i] == first + step * i;
    return is_right;
}

static fr_array part(fr_array x, int64_t start, int64_t step)
{
    return fr_slice(s, x, &(fr_range){start, start + step * N, step}, 1);
}

static test_results launch_on(fr_scope scope, fr_array x, fr_array sums, fr_array visits, int add,
                              int shift)
{
    test_results r = test_try_launch(
        scope, advance, FR_INTS(N), FR_ANY_GROUP,
        ARGUMENTS(ARRAY(x), ARRAY(sums), ARRAY(visits), INTEGER(add), INTEGER(shift)));
    CHECK_OK(r.status);
    return r;
}

/* Its outputs' arrays are given up, so that they need no copies. */
static test_results launch(fr_array x, int add, int shift)
{
    fr_array sums = line(s, 0, 0, N), visits = line(s, 0, 0, N);
    test_results r = launch_on(s, x, sums, visits, add, shift);
    CHECK(fr_array_release(sums) == FR_OK && fr_array_release(visits) == FR_OK);
    return r;
}

static uint64_t launched(void)
{
    CHECK_OK(fr_stream_synchronize(FR_DEFAULT_STREAM));
    return test_stats(FR_DEFAULT_DEVICE).kernels_launched;
}

TEST(a_launch_is_lazy_and_runs_once)
{
    begin();
    fr_array x = line(s, 0, 1, N);
    uint64_t before = launched();
    launch(x, 0, 0);
    test_results r = launch(x, 5, 0), dropped = launch(x, 6, 0), viewed = launch(x, 7, 0);
    CHECK(launched() == before);
    IS_LINE(r.at[0], 5, 1);
    IS_LINE(r.at[1], 1, 0);
    CHECK(launched() == before + 1);

    CHECK_OK(fr_array_release(dropped.at[0]));
    IS_LINE(dropped.at[1], 1, 0);
    fr_array view = fr_reshape(s, viewed.at[0], FR_SHAPE(8, 8));
    CHECK_OK(fr_array_release(viewed.at[0]));
    IS_LINE(viewed.at[1], 1, 0);
    IS_LINE(view, 7, 1);
    CHECK(launched() == before + 3);
    end();
}

TEST(a_result_that_only_pending_work_holds_is_kept)
{
    begin();
    test_results r = launch(line(s, 0, 1, N), 5, 0);
    fr_array doubled = fr_add(s, r.at[0], r.at[0]), tripled = fr_add(s, doubled, r.at[0]);
    CHECK(fr_array_release(r.at[0]) == FR_OK && fr_array_release(r.at[1]) == FR_OK);
    uint64_t before = launched();
    IS_LINE(tripled, 15, 3);
    IS_LINE(doubled, 10, 2);
    CHECK(launched() == before + 3);
    end();
}

TEST(no_argument_changes_even_if_it_is_given_for_every_parameter)
{
    begin();
    fr_array x = line(s, 0, 1, N);
    test_results r = launch_on(s, x, x, x, 5, 0);
    IS_LINE(r.at[0], 5, 2);
    IS_LINE(r.at[1], 1, 1);
    IS_LINE(x, 0, 1);

    /* Given up, it is still read while the outputs are written. So is a result. */
    r = launch_on(s, x, x, x, 5, 0);
    test_results next = launch_on(s, r.at[1], r.at[1], r.at[1], 0, 0);
    CHECK(fr_array_release(x) == FR_OK && fr_array_release(r.at[1]) == FR_OK);
    IS_LINE(next.at[0], 2, 2);
    IS_LINE(next.at[1], 2, 1);
    IS_LINE(r.at[0], 5, 2);
    end();
}

TEST(views_are_seen_in_row_major_order)
{
    begin();
    fr_array x = line(s, 0, 1, 4 * N);
    uint64_t before = launched();
    IS_LINE(launch(part(x, 0, 1), 0, 0).at[0], 0, 1);
    CHECK(launched() == before + 1);
    IS_LINE(launch(part(x, 4, 1), 0, 0).at[0], 4, 1);
    fr_device_info info = {.struct_size = sizeof info};
    CHECK_OK(fr_device_get_info(FR_DEFAULT_DEVICE, &info));
    CHECK(launched() == before + (strncmp(info.name, "opencl", 6) == 0 ? 3 : 2));

    IS_LINE(launch(part(x, 8, 1), 0, 0).at[0], 8, 1);
    IS_LINE(launch(part(x, 3, 1), 0, 0).at[0], 3, 1);
    IS_LINE(launch(part(x, 200, -2), 0, 0).at[0], 200, -2);
    ENDS_IN(launch(part(x, 4, 1), 0, 1).at[0], INDEX, "advance");
    IS_LINE(launch_on(s, part(x, 0, 1), part(x, 3, 1), part(x, 200, -2), 0, 0).at[1], 201, -2);
    IS_LINE(part(x, 0, 1), 0, 1);
    end();
}

TEST(a_chain_of_launches_works_in_place)
{
    begin();
    fr_array x = line(s, 0, 1, N);
    test_results r = launch(x, 0, 0);
    for (int i = 1; i < 50; i++) {
        test_results next = launch_on(s, x, r.at[0], r.at[1], 1, 0);
        CHECK(fr_array_release(r.at[0]) == FR_OK && fr_array_release(r.at[1]) == FR_OK);
        r = next;
    }
    uint64_t before = launched();
    fr_stats earlier = test_stats(FR_DEFAULT_DEVICE);
    IS_LINE(r.at[0], 49, 50);
    IS_LINE(r.at[1], 50, 0);
    CHECK(launched() == before + 50);
    fr_stats later = test_stats(FR_DEFAULT_DEVICE);
    CHECK(later.bytes_in_use == earlier.bytes_in_use);
    CHECK(later.temporary_bytes == earlier.temporary_bytes);
    end();
}

TEST(first_contents_are_computed_straight_into_the_result)
{
    begin();
    fr_array x = line(s, 0, 1, N);
    test_results r = launch_on(s, x, fr_add(s, x, x), fr_empty(s, FR_SHAPE(N), FR_INT32), 0, 0);
    char text[1024];
    CHECK_OK(fr_explain(r.at, 1, text, sizeof text, NULL));
    CHECK_THAT(strstr(text, "2 kernels") && strstr(text, " 0 temporary bytes") &&
                   strstr(text, "custom kernel advance") &&
                   strstr(text, "result int32(64,) = advance"),
               "%s", text);
    uint64_t before = launched();
    IS_LINE(r.at[0], 0, 3);
    CHECK(launched() == before + 2);
    end();
}

TEST(values_and_grids_are_no_part_of_a_plan)
{
    begin();
    fr_array x = line(s, 0, 1, 4 * N);
    uint64_t plans = 0;
    for (int i = 0; i < 20; i++) {
        int groups = 1 + i % 4;
        fr_array sums = line(s, 0, 0, 4 * N), visits = line(s, 0, 0, 4 * N);
        test_results r = LAUNCH_ALL(advance, FR_INTS(groups * N), FR_INTS(N), ARRAY(x), ARRAY(sums),
                                    ARRAY(visits), INTEGER(i), INTEGER(0));
        CHECK(fr_array_release(sums) == FR_OK && fr_array_release(visits) == FR_OK);
        int32_t got[4 * N];
        REQUIRE(READ_INTO(got, r.at[0]));
        CHECK(got[groups * N - 1] == groups * N - 1 + i && (groups == 4 || got[groups * N] == 0));
        if (i == 0) plans = test_stats(FR_DEFAULT_DEVICE).plans_built;
    }
    CHECK(test_stats(FR_DEFAULT_DEVICE).plans_built == plans);
    end();
}

TEST(a_mishap_fails_what_depends_on_it_and_nothing_else)
{
    begin();
    fr_array x = line(s, 0, 1, N);
    test_results before = launch(x, 1, 0), bad = launch(before.at[0], 0, 1);
    test_results beside = launch(before.at[0], 2, 0), after = launch(bad.at[0], 0, 0);
    fr_array sum = fr_add(s, bad.at[1], bad.at[1]);
    CHECK(fr_eval((fr_array[]){sum, after.at[1], beside.at[0]}, 3) == FR_ERROR_INDEX);
    const fr_array failed[] = {bad.at[0], bad.at[1], after.at[0], after.at[1], sum};
    for (size_t i = 0; i < sizeof failed / sizeof *failed; i++)
        ENDS_IN(failed[i], INDEX, "advance", "<source>:4", "64");
    IS_LINE(before.at[0], 1, 1);
    IS_LINE(beside.at[0], 3, 1);
    CHECK_OK(fr_stream_synchronize(FR_DEFAULT_STREAM));
    end();
}

TEST(a_bad_index_before_a_launch_fails_its_results)
{
    begin();
    fr_array x = line(s, 0, 1, N);
    test_results bad = launch(fr_take(s, x, line(s, 1, 1, N), 0), 0, 0), good = launch(x, 0, 0);
    FAILS_WITH(fr_eval((fr_array[]){good.at[0], bad.at[0]}, 2), INDEX, "take", "index 64");
    ENDS_IN(bad.at[1], INDEX, "take");
    IS_LINE(good.at[0], 0, 1);
    end();
}

/* sums + constant + 4 (x + 1), by four launches, where the constant is another's result. */
static fr_function function_of_launches(void)
{
    fr_array inputs[3];
    for (int i = 0; i < 3; i++)
        inputs[i] = fr_placeholder(s, FR_SHAPE(N), FR_INT32);
    test_results constant = launch(line(s, 1000, 0, N), 0, 0);
    test_results r = launch_on(s, constant.at[0], inputs[1], inputs[2], 0, 0);
    for (int i = 0; i < 4; i++)
        r = launch_on(s, inputs[0], r.at[0], r.at[1], 1, 0);
    CHECK(fr_array_release(constant.at[0]) == FR_OK && fr_array_release(constant.at[1]) == FR_OK);
    ENDS_IN(r.at[0], PLACEHOLDER, "placeholder");
    fr_function f;
    CHECK_OK(fr_function_create(inputs, 3, r.at, 2, &f));
    return f;
}

TEST(a_function_launches_again_only_what_depends_on_its_inputs)
{
    begin();
    fr_function f = function_of_launches();
    end();
    s = fr_scope_open(FR_DEFAULT_STREAM);
    uint64_t before = launched();
    fr_array outputs[12][2];
    for (int i = 0; i < 12; i++) {
        fr_array inputs[] = {line(s, i, 1, N), line(s, 0, i, N), line(s, 0, 0, N)};
        CHECK_OK(fr_function_call(s, f, inputs, 3, (bool[]){true, true, true}, outputs[i], 2));
    }
    for (int i = 0; i < 12; i++) {
        IS_LINE(outputs[i][0], 1004 + 4 * i, 4 + i);
        IS_LINE(outputs[i][1], 5, 0);
    }
    CHECK(launched() == before + 1 + 12 * 5ULL);

    fr_array x = line(s, 0, 1, 4 * N), zeros = line(s, 0, 0, N);
    for (int start = 0; start < 10; start++) {
        CHECK_OK(fr_function_call(s, f, (fr_array[]){part(x, start, 1), zeros, zeros}, 3, NULL,
                                  outputs[0], 2));
        IS_LINE(outputs[0][0], 1004 + 4 * start, 4);
    }
    IS_LINE(zeros, 0, 0);
    CHECK_OK(fr_function_release(f));
    CHECK_OK(fr_scope_close(s));
}

TEST(functions_with_launches_nest_and_may_drop_a_result)
{
    begin();
    fr_function inner = function_of_launches(), outer;
    fr_array p = fr_placeholder(s, FR_SHAPE(N), FR_INT32), traced[2], x = line(s, 0, 1, N), y;
    CHECK_OK(fr_function_call(s, inner, (fr_array[]){p, p, x}, 3, NULL, traced, 2));
    CHECK_OK(fr_function_create(&p, 1, traced, 1, &outer));
    CHECK_OK(fr_function_release(inner));
    for (int i = 0; i < 2; i++) {
        CHECK_OK(fr_function_call(s, outer, &x, 1, NULL, &y, 1));
        IS_LINE(y, 1004, 5);
    }
    CHECK_OK(fr_function_release(outer));
    end();
}

TEST(launches_follow_one_another_across_streams)
{
    begin();
    test_lane lane = test_open_lane(NULL);
    fr_event gate = fr_user_event_create();
    test_results first = launch(line(s, 0, 1, N), 1, 0), bad = launch(first.at[0], 0, -1);
    fr_event held = fr_submit((fr_array[]){first.at[0], bad.at[0]}, 2, &gate, 1);
    fr_array good = launch_on(lane.scope, first.at[0], first.at[0], first.at[1], 0, 0).at[0];
    fr_array spoilt = launch_on(lane.scope, bad.at[0], first.at[0], first.at[1], 0, 0).at[0];
    CHECK_OK(fr_async_eval((fr_array[]){good, spoilt}, 2));
    CHECK_OK(fr_user_event_complete(gate));
    IS_LINE(good, 2, 2);
    ENDS_IN(spoilt, INDEX, "advance", "-1");
    CHECK(test_finish(held) == FR_ERROR_INDEX && test_finish(gate) == FR_OK);
    test_close_lane(lane);
    end();
}

enum { SHARED_LAUNCHES = 40 };
static test_results shared[SHARED_LAUNCHES];

static void *read_and_launch(void *number)
{
    int which = *(int *)number, wrong = 0;
    test_lane lane = test_open_lane(NULL);
    for (int i = 0; i < SHARED_LAUNCHES; i++) {
        wrong += !is_line(shared[i].at[which % 2], which % 2 ? 1 : i, !(which % 2));
        fr_array sums = line(lane.scope, 0, 0, N), visits = line(lane.scope, 0, 0, N);
        fr_array own = launch_on(lane.scope, shared[i].at[0], sums, visits, which, 0).at[0];
        wrong += fr_array_release(sums) != FR_OK || fr_array_release(visits) != FR_OK;
        wrong += !is_line(own, i + which, 1);
    }
    test_close_lane(lane);
    *(int *)number = wrong;
    return NULL;
}

TEST(threads_that_race_for_the_results_run_a_launch_once)
{
    begin();
    for (int i = 0; i < SHARED_LAUNCHES; i++)
        shared[i] = launch(line(s, 0, 1, N), i, 0);
    CHECK_OK(fr_kernel_release(advance));
    advance = test_kernel(step_source); /* So that they race for its variant too. */
    uint64_t before = launched();
    pthread_t threads[THREADS];
    int numbers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        numbers[i] = i;
        REQUIRE(pthread_create(&threads[i], NULL, read_and_launch, &numbers[i]) == 0);
    }
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(threads[i], NULL) == 0 && numbers[i] == 0);
    CHECK(launched() == before + SHARED_LAUNCHES * (1ULL + THREADS));
    end();
}

TEST(handles_may_go_in_any_order)
{
    fr_stats before = test_stats(FR_DEFAULT_DEVICE);
    for (int order = 0; order < 8; order++) {
        begin();
        fr_scope keeper = fr_scope_open(FR_DEFAULT_STREAM);
        test_results r = launch(line(s, 0, 1, N), order, 0);
        fr_array sums = fr_array_dup(keeper, r.at[0]);
        if (order & 1) CHECK_OK(fr_async_eval(&r.at[1], 1));
        if (order & 2) CHECK_OK(fr_array_release(r.at[1]));
        end();
        if (order & 4) IS_LINE(sums, order, 1);
        CHECK_OK(fr_scope_close(keeper));
    }
    launched();
    fr_stats after = test_stats(FR_DEFAULT_DEVICE);
    CHECK(after.live_handles == before.live_handles && after.bytes_in_use == before.bytes_in_use);
}

static void *record_and_free_a_long_chain(void *unused)
{
    fr_array p = fr_placeholder(s, FR_SHAPE(N), FR_INT32);
    test_results r = launch_on(s, p, p, p, 0, 0);
    for (int i = 0; i < 10000; i++) {
        test_results next = launch_on(s, p, r.at[0], r.at[1], 0, 0);
        CHECK(fr_array_release(r.at[0]) == FR_OK && fr_array_release(r.at[1]) == FR_OK);
        r = next;
    }
    end();
    return unused;
}

TEST(a_long_chain_is_freed_on_a_small_stack)
{
    begin();
    pthread_attr_t attributes;
    pthread_t thread;
    REQUIRE(pthread_attr_init(&attributes) == 0);
    REQUIRE(pthread_attr_setstacksize(&attributes, 256 << 10) == 0);
    REQUIRE(pthread_create(&thread, &attributes, record_and_free_a_long_chain, NULL) == 0);
    CHECK(pthread_join(thread, NULL) == 0 && pthread_attr_destroy(&attributes) == 0);
}
