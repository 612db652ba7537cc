/* When plans are replayed as graphs, with which arguments, and what happens when that fails. */
#include "backend/cuda/driver.h"
#include "base/fault.h"
#include "mock.h"
#include "support/arrays.h"
#include "support/kernels.h"
#include "support/tensors.h"
#include "support/test.h"

#include <string.h>

enum { SIDE = 16, MAX_SEEN = 32 };

static fr_stream stream;
static fr_scope s;
static fr_array x;

/* The first kernels of the latest run. */
static mock_launch seen[MAX_SEEN];
static int seen_count;

static void note_launch(const mock_launch *launch)
{
    if (seen_count < MAX_SEEN) seen[seen_count] = *launch;
    seen_count++;
}

static bool has_parameter(int launch, uint64_t value)
{
    for (unsigned i = 0; i < seen[launch].parameter_count; i++)
        if (seen[launch].parameters[i] == value) return true;
    return false;
}

static fr_array square(int64_t side)
{
    static const float zeros[4 * SIDE * SIDE];
    return fr_from_host(s, zeros, (size_t)(side * side) * sizeof(float), FR_SHAPE(side, side),
                        FR_FLOAT32);
}

static bool begin(void)
{
    s = fr_scope_open(stream = FR_DEFAULT_STREAM);
    if (fr_scope_status(s) == FR_ERROR_UNAVAILABLE && strstr(fr_last_error(), "libnvrtc")) {
        fr_scope_close(s);
        test_skip("no NVRTC");
        return false;
    }
    mock.on_launch = note_launch;
    mock.host_is_capturing = true;
    mock.instantiations = mock.node_updates = mock.graph_launches = 0;
    x = square(SIDE);
    return true;
}

static void end(void)
{
    mock.host_is_capturing = false;
    CHECK_OK(fr_scope_close(s));
    CHECK_OK(fr_device_trim(FR_DEFAULT_DEVICE));
    CHECK(test_stats(FR_DEFAULT_DEVICE).bytes_in_use == 0 && mock.graphs == mock.executables);
    CHECK(mock_context_depth() == 0 && !mock_capture_mode_is_relaxed());
}

/* A kernel for each pass, the first of which takes `shift`. Tests take different numbers of passes,
 * and so have plans of their own. */
static fr_array chain(fr_array input, int passes, int shift)
{
    fr_scope inner = fr_scope_open(stream);
    fr_array y = fr_add(inner, input, fr_int(inner, shift));
    for (int pass = 0; pass < passes; pass++)
        y = fr_cumulative_sum(inner, y, pass % 2, false);
    y = fr_array_dup(s, y);
    fr_scope_close(inner);
    return y;
}

static fr_status evaluate(fr_array y)
{
    seen_count = 0;
    return fr_eval(&y, 1);
}

/* Returns whether it was replayed. Either way each kernel must run once. */
static bool run(int passes)
{
    long replays = mock.graph_launches;
    uint64_t counted = test_stats(FR_DEFAULT_DEVICE).kernels_launched;
    fr_array y = chain(x, passes, 1);
    CHECK_OK(evaluate(y));
    CHECK_OK(fr_array_release(y));
    CHECK(seen_count == passes);
    CHECK(test_stats(FR_DEFAULT_DEVICE).kernels_launched == counted + (uint64_t)passes);
    return mock.graph_launches > replays;
}

static bool run_until_replayed(int passes)
{
    for (int i = 0; i < 12; i++)
        if (run(passes)) return true;
    return false;
}

static uint64_t address_of(fr_array array)
{
    fr_dlpack_versioned *leased = test_export(array, NULL);
    uint64_t address = (uintptr_t)leased->tensor.data + leased->tensor.byte_offset;
    test_delete(leased);
    return address;
}

TEST(a_replay_launches_what_a_plain_run_does)
{
    if (!begin()) return;
    static mock_launch plain[5];
    CHECK(!run(5));
    memcpy(plain, seen, sizeof plain);
    CHECK(run_until_replayed(5));
    for (int i = 0; i < 10; i++)
        CHECK(run(5));
    CHECK(mock.instantiations == 1);
    for (int i = 0; i < 5; i++) {
        CHECK(plain[i].starts_early && seen[i].starts_early == (i > 0));
        CHECK(seen[i].groups == plain[i].groups && seen[i].group_size == plain[i].group_size);
        CHECK(seen[i].parameter_count == plain[i].parameter_count);
        for (unsigned j = 0; j < plain[i].parameter_count; j++)
            CHECK(seen[i].parameters[j] == plain[i].parameters[j] ||
                  mock_is_allocated(seen[i].parameters[j], (size_t)SIDE * SIDE * sizeof(float)));
    }
    end();
}

TEST(a_lone_kernel_is_replayed_only_if_it_is_brief)
{
    if (!begin()) return;
    CHECK(run_until_replayed(1));
    x = fr_ones(s, FR_SHAPE(1 << 12, 1 << 10), FR_FLOAT32);
    for (int i = 0; i < 12; i++) {
        fr_array y = fr_exp(s, x);
        CHECK_OK(evaluate(y));
        CHECK_OK(fr_array_release(y));
    }
    CHECK(mock.graph_launches == 1);
    end();
}

TEST(only_launches_whose_arguments_change_are_rebound)
{
    if (!begin()) return;
    enum { PASSES = 12 };
    CHECK(run_until_replayed(PASSES));
    for (int shift = 2; shift < 8; shift++) {
        static mock_launch before[PASSES];
        memcpy(before, seen, sizeof before);
        long updates = mock.node_updates;
        fr_array input = square(SIDE), y = chain(input, PASSES, shift);
        CHECK_OK(evaluate(y));
        float number = (float)shift;
        uint32_t bits;
        memcpy(&bits, &number, sizeof bits);
        CHECK(has_parameter(0, address_of(input)) && has_parameter(0, bits));
        CHECK(has_parameter(PASSES - 1, address_of(y)));
        for (int i = 0; i < PASSES; i++)
            updates += memcmp(before[i].parameters, seen[i].parameters,
                              seen[i].parameter_count * sizeof(uint64_t)) != 0;
        CHECK(mock.node_updates == updates);
    }
    CHECK(mock.instantiations == 1);
    end();
}

TEST(a_product_divides_a_plan_into_two_graphs)
{
    if (!begin()) return;
    /* A small product of float32 would be a generated kernel. */
    fr_array large = fr_astype(s, square(2 * SIDE), FR_FLOAT64);
    CHECK_OK(evaluate(large));
    for (int i = 0; i < 5; i++) {
        fr_array before = chain(large, 5, 0), product = fr_matmul(s, before, large);
        fr_array y = chain(product, 5, 0);
        fr_array_release(before);
        fr_array_release(product);
        mock.graph_launches = 0;
        CHECK_OK(evaluate(y));
    }
    CHECK(mock.instantiations == 2 && mock.graph_launches == 2 && seen_count == 10);
    end();
}

TEST(a_long_plan_is_several_graphs)
{
    if (!begin()) return;
    CHECK(run_until_replayed(600) && mock.graph_launches == 2);
    end();
}

TEST(each_stream_has_its_own_graph)
{
    if (!begin()) return;
    CHECK(run_until_replayed(6));
    CHECK_OK(fr_stream_create(FR_DEFAULT_DEVICE, &stream));
    CHECK(run_until_replayed(6) && mock.instantiations == 2);
    CHECK_OK(fr_stream_release(stream));
    stream = FR_DEFAULT_STREAM;
    CHECK(run(6) && mock.instantiations == 2);
    end();
}

TEST(an_older_driver_gets_ordinary_edges)
{
    if (!begin()) return;
    fr__cuda.cuGraphAddDependencies_v2 = NULL;
    CHECK(run_until_replayed(7) && !seen[1].starts_early);
    fr__cuda.cuGraphAddDependencies_v2 = cuGraphAddDependencies_v2;
    end();
}

TEST(whatever_fails_the_kernels_are_launched_one_by_one)
{
    if (!begin()) return;
    static const char *const calls[] = {"cuGraphCreate", "cuGraphAddKernelNode_v2",
                                        "cuGraphAddDependencies_v2", "cuGraphInstantiateWithFlags",
                                        "cuGraphLaunch"};
    long graphs = mock.graphs;
    mock.failure = FR_CUDA_ERROR_OUT_OF_MEMORY;
    for (int i = 0; i < (int)FR_COUNT(calls); i++) {
        mock.failing_call = calls[i];
        CHECK(!run_until_replayed(20 + i) && !mock.failing_call && !run_until_replayed(20 + i));
    }
    CHECK(run_until_replayed(8));
    mock.failing_call = "cuGraphExecKernelNodeSetParams_v2";
    x = square(SIDE);
    CHECK(!run(8) && !mock.failing_call && has_parameter(0, address_of(x)));
    CHECK(run_until_replayed(9));
    fr__fault_arm(FR_FAULT_LAUNCH, 1, false);
    CHECK(!run(9));
    CHECK(fr__fault_disarm() && mock.graphs == graphs);
    end();
}

TEST(kernels_behind_a_failed_launch_do_not_start_early)
{
    if (!begin()) return;
    fr_array y = chain(x, 13, 1);
    mock.failing_call = "cuLaunchKernelEx";
    mock.failure = FR_CUDA_ERROR_OUT_OF_MEMORY;
    long waits = mock.stream_waits;
    CHECK_STATUS(evaluate(y), FR_ERROR_NO_MEMORY);
    CHECK(seen_count == 12 && mock.stream_waits == waits + 2);
    end();
}

TEST(recording_may_run_out_of_host_memory)
{
    if (!begin()) return;
    bool fired = true;
    for (int nth = 1; fired; nth++) {
        int passes = 200 + nth;
        CHECK(!run(passes) && !run(passes));
        for (int i = 0; i < 2; i++) {
            fr_array y = chain(x, passes, 1);
            fr__fault_arm(FR_FAULT_HOST_MEMORY, (uint64_t)nth, false);
            fr_status status = evaluate(y);
            fired = fr__fault_disarm() || (i == 1 && fired);
            CHECK(status == FR_OK ? seen_count == passes : status == FR_ERROR_NO_MEMORY);
        }
    }
    end();
}

TEST(custom_kernels_are_replayed_with_new_grids_and_values)
{
    if (!begin()) return;
    const fr_kernel kernels[] = {
        test_kernel("kernel void f(global float *y, int a) { y[get_global_id(0)] += a; }"),
        test_kernel_with(
            "extern \"C\" __global__ void f(float *y, int a) { *y = a; }", "f",
            &(fr_kernel_options){sizeof(fr_kernel_options), .language = FR_LANGUAGE_CUDA})};
    for (int turn = 0; turn < 12; turn++) {
        unsigned groups = 1 + turn % 3;
        fr_array y = fr_empty(s, FR_SHAPE(SIDE, SIDE), FR_FLOAT32);
        for (int i = 0; i < 5; i++) {
            fr_array next = LAUNCH(kernels[i == 2], FR_INTS(32LL * groups), FR_INTS(32), ARRAY(y),
                                   INTEGER(1000 + turn));
            CHECK_OK(fr_array_release(y));
            y = next;
        }
        CHECK(evaluate(y) == FR_OK && seen_count == 5);
        for (int i = 0; i < 5; i++)
            CHECK(seen[i].groups == groups && has_parameter(i, 1000 + (uint64_t)turn));
        CHECK(!seen[2].starts_early && !seen[4].starts_early);
    }
    CHECK(mock.instantiations == 1 && mock.graph_launches > 0);
    CHECK(fr_kernel_release(kernels[0]) == FR_OK && fr_kernel_release(kernels[1]) == FR_OK);
    end();
}

TEST(graphs_are_bounded_and_a_loop_over_too_many_seldom_records)
{
    if (!begin()) return;
    enum { PLANS = 72, ROUNDS = 30 };
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < PLANS; i++)
            run(40 + i);
        CHECK(mock.executables <= 64 + 1); /* Another stream has one. */
    }
    CHECK_THAT(mock.instantiations <= 2L * PLANS, "%ld recordings", (long)mock.instantiations);
    CHECK(mock.graph_launches > ROUNDS * PLANS / 2);
    end();
}

/* Last, since the device does not recover. */
TEST(a_device_that_is_lost_in_a_replay_fails_the_result)
{
    if (!begin()) return;
    CHECK(run_until_replayed(11));
    mock.failing_call = "cuGraphLaunch";
    mock.failure = FR_CUDA_ERROR_ILLEGAL_ADDRESS;
    CHECK_STATUS(evaluate(chain(x, 11, 1)), FR_ERROR_DEVICE_LOST);
    CHECK(seen_count == 0 && strstr(fr_last_error(), "cuGraphLaunch"));
    fr_scope_close(s);
}
