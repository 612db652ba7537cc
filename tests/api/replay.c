/* A plan that runs many times gives the right values each time, whatever changes between its runs.
 * On CUDA these are replays of graphs, whose kernels start before those ahead of them have ended.
 */
#include "support/arrays.h"
#include "support/test.h"

#include <pthread.h>

enum { SIDE = 48, SIZE = SIDE * SIDE, MODULUS = 1009, PASSES = 6, RUNS = 12 };

typedef struct {
    double at[SIDE][SIDE];
} grid;

static grid random_grid(uint64_t seed)
{
    test_random random = {seed};
    grid g;
    for (int i = 0; i < SIZE; i++)
        g.at[i / SIDE][i % SIDE] = (double)test_random_int(&random, 0, MODULUS - 1);
    return g;
}

static fr_array upload(fr_scope s, const grid *g)
{
    return test_array(s, &g->at[0][0], FR_SHAPE(SIDE, SIDE), FR_INT64);
}

/* Running sums down and across in turn: each pass is a kernel, which reads what other groups wrote.
 * Only the last one's result can be seen afterwards. */
static fr_array mixed(fr_scope owner, fr_stream stream, fr_array x, int passes, int shift)
{
    fr_scope s = fr_scope_open(stream);
    for (int pass = 0; pass < passes; pass++) {
        x = fr_add(s, fr_cumulative_sum(s, x, pass % 2, false), fr_int(s, shift));
        x = fr_remainder(s, x, fr_int(s, MODULUS));
    }
    x = fr_array_dup(owner, x);
    CHECK_OK(fr_scope_close(s));
    return x;
}

static grid mixed_on_host(grid g, int passes, int shift)
{
    for (int pass = 0; pass < passes; pass++) {
        for (int line = 0; line < SIDE; line++) {
            int64_t total = 0;
            for (int i = 0; i < SIDE; i++) {
                double *element = pass % 2 ? &g.at[line][i] : &g.at[i][line];
                total += (int64_t)*element;
                *element = (double)((total + shift) % MODULUS);
            }
        }
    }
    return g;
}

static bool holds(fr_array x, grid expected)
{
    grid got;
    int differences = !test_read(x, &got.at[0][0], SIZE);
    for (int i = 0; i < SIZE && !differences; i++)
        differences += got.at[i / SIDE][i % SIDE] != expected.at[i / SIDE][i % SIDE];
    return !differences;
}

/* Nothing is read until all the runs are queued. */
static void rotate_inputs_and_scalars(fr_stream stream)
{
    fr_scope s = fr_scope_open(stream);
    fr_array inputs[3], kept[RUNS];
    for (int i = 0; i < 3; i++) {
        grid g = random_grid((uint64_t)i);
        inputs[i] = upload(s, &g);
    }
    for (int run = 0; run < RUNS; run++) {
        kept[run] = mixed(s, stream, inputs[run % 3], PASSES, run / 2);
        CHECK_OK(fr_async_eval(&kept[run], 1));
    }
    for (int run = 0; run < RUNS; run++)
        CHECK_THAT(holds(kept[run], mixed_on_host(random_grid((uint64_t)run % 3), PASSES, run / 2)),
                   "run %d", run);
    CHECK_OK(fr_scope_close(s));
}

TEST(inputs_scalars_and_kept_results_change_from_run_to_run)
{
    fr_stats before = test_stats(FR_DEFAULT_DEVICE);
    rotate_inputs_and_scalars(FR_DEFAULT_STREAM);
    fr_stats after = test_stats(FR_DEFAULT_DEVICE);
    CHECK(after.kernels_launched - before.kernels_launched >= (uint64_t)RUNS * PASSES);
    CHECK(after.bytes_in_use == before.bytes_in_use);
}

static void *rotate_on_own_stream(void *unused)
{
    fr_stream stream;
    if (!CHECK_OK(fr_stream_create(FR_DEFAULT_DEVICE, &stream))) return unused;
    rotate_inputs_and_scalars(stream);
    CHECK_OK(fr_stream_release(stream));
    return unused;
}

TEST(streams_share_a_plan)
{
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        REQUIRE(pthread_create(&threads[i], NULL, rotate_on_own_stream, NULL) == 0);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
}

TEST(each_result_is_the_next_input_and_memory_is_trimmed_meanwhile)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    grid expected = random_grid(7);
    fr_array x = upload(s, &expected);
    for (int run = 0; run < 200; run++) {
        fr_array next = mixed(s, FR_DEFAULT_STREAM, x, PASSES, 5);
        CHECK_OK(fr_async_eval(&next, 1));
        CHECK_OK(fr_array_release(x));
        x = next;
        expected = mixed_on_host(expected, PASSES, 5);
        if (run % 64 == 10) CHECK_OK(fr_device_trim(FR_DEFAULT_DEVICE));
    }
    CHECK(holds(x, expected));
    CHECK_OK(fr_scope_close(s));
}

/* One slow kernel writes the weights, and the chain that is queued right behind it reads them. */
TEST(a_chain_reads_the_weights_that_the_kernel_ahead_has_just_written)
{
    enum { TERMS = 2000 };
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array ones = fr_ones(s, FR_SHAPE(SIDE, SIDE, TERMS), FR_INT8), results[RUNS];
    fr_array start = fr_ones(s, FR_SHAPE(1, SIDE), FR_INT64);
    CHECK_OK(fr_eval((fr_array[]){ones, start}, 2));
    for (int run = 0; run < RUNS; run++) {
        fr_scope inner = fr_scope_open(FR_DEFAULT_STREAM);
        fr_array weights =
            fr_sum(inner, fr_add(inner, ones, fr_int(inner, run)), FR_AXES(2), false);
        fr_array x = start;
        for (int layer = 0; layer < PASSES; layer++)
            x = fr_remainder(inner, fr_matmul(inner, x, weights), fr_int(inner, MODULUS));
        results[run] = fr_array_dup(s, x);
        CHECK_OK(fr_async_eval(&weights, 1));
        CHECK_OK(fr_scope_close(inner));
        CHECK_OK(fr_async_eval(&results[run], 1));
    }
    for (int run = 0; run < RUNS; run++) {
        int64_t expected = 1;
        for (int layer = 0; layer < PASSES; layer++)
            expected = expected * SIDE * TERMS * (run + 1) % MODULUS;
        double got[SIDE];
        REQUIRE(test_read(results[run], got, SIDE));
        for (int i = 0; i < SIDE; i++)
            CHECK_THAT(got[i] == (double)expected, "run %d", run);
    }
    CHECK_OK(fr_scope_close(s));
}

TEST(a_library_call_stands_between_kernels)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    grid doubling = {0};
    for (int i = 0; i < SIDE; i++)
        doubling.at[i][i] = 2;
    fr_array factor = test_array(s, &doubling.at[0][0], FR_SHAPE(SIDE, SIDE), FR_FLOAT16);
    for (int run = 0; run < RUNS; run++) {
        grid g = random_grid((uint64_t)run);
        fr_scope inner = fr_scope_open(FR_DEFAULT_STREAM);
        fr_array x = mixed(inner, FR_DEFAULT_STREAM, upload(s, &g), PASSES, run);
        x = fr_astype(inner, fr_matmul(inner, fr_astype(inner, x, FR_FLOAT16), factor), FR_INT64);
        x = mixed(s, FR_DEFAULT_STREAM, x, PASSES, run);
        CHECK_OK(fr_scope_close(inner));
        g = mixed_on_host(g, PASSES, run);
        for (int i = 0; i < SIZE; i++)
            g.at[i / SIDE][i % SIDE] *= 2;
        CHECK_THAT(holds(x, mixed_on_host(g, PASSES, run)), "run %d", run);
    }
    CHECK_OK(fr_scope_close(s));
}

TEST(a_bad_index_spoils_only_its_own_run)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    grid g = random_grid(3);
    fr_array x = upload(s, &g);
    for (int run = 0; run < RUNS; run++) {
        int64_t rows[SIDE];
        for (int i = 0; i < SIDE; i++)
            rows[i] = i + (run % 4 == 1);
        fr_array taken =
            fr_take(s, x, fr_from_host(s, rows, sizeof rows, FR_SHAPE(SIDE), FR_INT64), 0);
        fr_array y = mixed(s, FR_DEFAULT_STREAM, taken, PASSES, run);
        CHECK_OK(fr_array_release(taken));
        CHECK_STATUS(fr_eval(&y, 1), run % 4 == 1 ? FR_ERROR_INDEX : FR_OK);
        if (run % 4 != 1) CHECK(holds(y, mixed_on_host(g, PASSES, run)));
    }
    CHECK_OK(fr_scope_close(s));
}

TEST(temporaries_count_against_the_memory_limit_in_every_run)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    grid g = random_grid(4);
    fr_array x = upload(s, &g);
    for (int run = 0; run < 6; run++) {
        fr_array y = mixed(s, FR_DEFAULT_STREAM, x, PASSES, run);
        CHECK_OK(fr_device_set_memory_limit(FR_DEFAULT_DEVICE, 5 * sizeof g / 2));
        CHECK_STATUS(fr_eval(&y, 1), FR_ERROR_NO_MEMORY);
        CHECK_OK(fr_device_set_memory_limit(FR_DEFAULT_DEVICE, 0));
        CHECK(holds(y, mixed_on_host(g, PASSES, run)));
        CHECK_OK(fr_array_release(y));
    }
    CHECK_OK(fr_scope_close(s));
}

TEST(a_lone_small_kernel_takes_new_scalars)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array total = fr_zeros(s, FR_SHAPE(1), FR_INT32);
    for (int run = 1; run <= 100; run++) {
        total = fr_add(s, total, fr_int(s, run));
        CHECK_OK(fr_async_eval(&total, 1));
    }
    CHECK(test_read_one(total) == 5050);
    CHECK_OK(fr_scope_close(s));
}

TEST(more_plans_than_are_kept_take_turns)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    grid g = random_grid(5);
    fr_array x = upload(s, &g), results[80];
    for (int run = 0; run < 4; run++) {
        for (int i = 0; i < 80; i++) {
            results[i] = mixed(s, FR_DEFAULT_STREAM, x, PASSES + i, run);
            CHECK_OK(fr_async_eval(&results[i], 1));
        }
        for (int i = 0; i < 80; i++)
            CHECK(holds(results[i], mixed_on_host(g, PASSES + i, run)));
    }
    CHECK_OK(fr_scope_close(s));
}
