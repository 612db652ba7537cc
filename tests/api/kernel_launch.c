/* What a launch of a custom kernel does: its grid, its output, and which code it runs. */
#include "support/arrays.h"
#include "support/events.h"
#include "support/expect.h"
#include "support/kernels.h"
#include "support/scratch.h"
#include "support/test.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ONE FR_INTS(1), FR_INTS(1)
#define EMPTY(dtype, ...) ARRAY(fr_empty(s, FR_SHAPE(__VA_ARGS__), (dtype)))

static fr_device_info default_device(void)
{
    fr_device_info info = {.struct_size = sizeof info};
    CHECK_OK(fr_device_get_info(FR_DEFAULT_DEVICE, &info));
    return info;
}

static bool is_on(const char *backend)
{
    return strncmp(default_device().name, backend, strlen(backend)) == 0;
}

static bool twin_gives(fr_scope s, int number)
{
    fr_kernel k = test_kernel(number == 1 ? "kernel void twin(global int *x) { *x = 1; }"
                                          : "kernel void twin(global int *x) { *x = 2; }");
    fr_array x = LAUNCH(k, ONE, EMPTY(FR_INT32, 1));
    bool is_right = test_read_one(x) == number;
    return fr_kernel_release(k) == FR_OK && is_right;
}

static int twin_number;
static uint64_t twin_compilations;

static bool runs_its_own_twin(void)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    return twin_gives(s, twin_number) &&
           (is_on("cpu") || test_stats(FR_DEFAULT_DEVICE).kernels_compiled == twin_compilations);
}

static bool runs_a_twin_with_a_trace(void)
{
    return setenv("FERRULE_TRACE", "trace", 1) == 0 && twin_gives(test_open_lane("cpu").scope, 1);
}

/* These two tests come first, while the library is still unused. */
TEST(a_trace_names_the_kernel)
{
    scratch_enter();
    REQUIRE(scratch_in_child(runs_a_twin_with_a_trace, false));
    size_t count;
    char *trace = scratch_read("trace", &count);
    CHECK(trace && strstr(trace, "\"cat\":\"kernel\",\"name\":\"twin\""));
    free(trace);
}

TEST(kernels_with_one_name_run_their_own_code)
{
    char cache[4200];
    (void)snprintf(cache, sizeof cache, "%s/cache", scratch_enter());
    REQUIRE(setenv("FERRULE_CACHE_DIR", cache, 1) == 0);
    for (int process = 0; process < 3; process++) {
        twin_number = 1 + process % 2;
        twin_compilations = process < 2;
        CHECK_THAT(scratch_in_child(runs_its_own_twin, false), "process %d", process);
    }
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    for (int turn = 0; turn < 4; turn++)
        CHECK(twin_gives(s, 2 - turn % 2));
    CHECK_OK(fr_scope_close(s));
}

TEST(an_atomic_store_at_a_computed_local_pointer_gives_42)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_kernel k = test_kernel(SOURCE(kernel void store(global int *out, int value) {
        local int cell[1];
        local int *place = cell + get_local_id(0);
        atomic_xchg(place, value);
        out[0] = cell[0];
    }));
    HOLDS(LAUNCH(k, ONE, EMPTY(FR_INT32, 1), INTEGER(42)), 42);
    CHECK_OK(fr_kernel_release(k));
    CHECK_OK(fr_scope_close(s));
}

/* Each item counts itself, and the first tells the size of its group. */
static const char census_source[] = SOURCE(kernel void census(global int *seen, global int *size) {
    size_t row = get_global_id(2) * get_global_size(1) + get_global_id(1);
    seen[row * get_global_size(0) + get_global_id(0)] += 1;
    WAIT;
    if (row + get_global_id(0) == 0)
        *size = get_local_size(0) * get_local_size(1) * get_local_size(2);
});

/* Gives the items of the group that was chosen. */
static int64_t take_census(fr_scope s, fr_kernel k, fr_ints grid)
{
    int64_t items = test_shape_size(grid);
    test_results r = LAUNCH_ALL(k, grid, FR_ANY_GROUP, ZEROS(FR_INT32, items), EMPTY(FR_INT32, 1));
    fr_array is_once = fr_all(s, fr_equal(s, r.at[0], fr_int(s, 1)), FR_ALL_AXES, false);
    CHECK(test_read_one(is_once) == 1);
    return (int64_t)test_read_one(r.at[1]);
}

static fr_kernel census_with(const char *wait)
{
    fr_kernel_options options = {sizeof options, .defines = &(fr_define){"WAIT", wait},
                                 .define_count = 1};
    return test_kernel_with(census_source, NULL, &options);
}

TEST(chosen_groups_cover_the_grid_and_are_of_few_shapes)
{
    test_lane cpu = test_open_lane("cpu");
    fr_scope s = cpu.scope;
    fr_kernel apart = census_with(""), together = census_with("barrier(CLK_GLOBAL_MEM_FENCE)");
    int64_t sizes = 0;
    for (int64_t items = 1; items < 3000; items += 1 + items / 3)
        sizes |= take_census(s, apart, FR_INTS(items));
    CHECK((sizes & ~(64 | 256)) == 0);
    const fr_ints grids[] = {FR_INTS(4096),    FR_INTS(999),      FR_INTS(1000),
                             FR_INTS(1, 512),  FR_INTS(96, 40),   FR_INTS(640, 2),
                             FR_INTS(8, 8, 8), FR_INTS(1, 1, 320)};
    for (size_t i = 0; i < sizeof grids / sizeof *grids; i++) {
        CHECK(take_census(s, apart, grids[i]) >= 64);
        int64_t size = take_census(s, together, grids[i]);
        CHECK(size >= 32 && test_shape_size(grids[i]) % size == 0);
    }
    CHECK(take_census(s, together, FR_INTS(1009, 3)) >= 1);
    CHECK(fr_kernel_release(apart) == FR_OK && fr_kernel_release(together) == FR_OK);
    test_close_lane(cpu);
}

TEST(empty_grids_run_nothing_and_empty_arrays_have_no_elements)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_kernel k =
        test_kernel(SOURCE(kernel void pick(const global int *in, global int *unused,
                                            global int *out, int n) { *out = n ? in[0] : 7; }));
    fr_argument none = ZEROS(FR_INT32, 0, 3);
    fr_argument five = ARRAY(fr_from_host(s, &(int32_t){5}, 4, FR_SHAPE(1), FR_INT32));
    uint64_t before = test_stats(FR_DEFAULT_DEVICE).kernels_launched;
    HOLDS(LAUNCH_ALL(k, FR_INTS(4, 0), FR_ANY_GROUP, five, none, five, INTEGER(0)).at[1], 5);
    CHECK(test_stats(FR_DEFAULT_DEVICE).kernels_launched == before);

    test_results r = LAUNCH_ALL(k, ONE, none, none, EMPTY(FR_INT32, 1), INTEGER(0));
    HOLDS(r.at[1], 7);
    fr_array_info info = {.struct_size = sizeof info};
    CHECK(fr_array_get_info(r.at[0], &info) == FR_OK && info.rank == 2 && info.size == 0);
    ENDS_IN(LAUNCH_ALL(k, ONE, none, none, EMPTY(FR_INT32, 1), INTEGER(1)).at[1], INDEX, "pick");
    LAUNCH_ALL(k, ONE, five, none, none, INTEGER(0));
    FAILS_WITH(fr_stream_synchronize(FR_DEFAULT_STREAM), INDEX, "pick", "out");
    CHECK_OK(fr_kernel_release(k));
    CHECK_OK(fr_scope_close(s));
}

static int usual_output;

static void capture_output(void)
{
    usual_output = dup(STDOUT_FILENO);
    int file = open("printed", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    CHECK(usual_output >= 0 && dup2(file, STDOUT_FILENO) >= 0 && close(file) == 0);
}

/* It does not flush, since the library must. */
static void check_output(const char *expected)
{
    CHECK(dup2(usual_output, STDOUT_FILENO) >= 0 && close(usual_output) == 0);
    size_t count;
    char *printed = scratch_read("printed", &count);
    CHECK_THAT(printed && strcmp(printed, expected) == 0, "it printed \"%s\"", printed);
    free(printed);
}

TEST(what_is_printed_comes_once_and_before_a_wait_returns)
{
    scratch_enter();
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_kernel k = test_kernel("kernel void tell(global int *a, global int *b, int n, int at)\n"
                              "{ printf(\"%d;\", n); a[at] = b[0] = n; }");
    fr_argument x = EMPTY(FR_INT32, 1);
    capture_output();
    LAUNCH_ALL(k, ONE, x, x, INTEGER(0), INTEGER(0));
    test_results r = LAUNCH_ALL(k, ONE, x, x, INTEGER(1), INTEGER(0));
    HOLDS(LAUNCH(k, ONE, x, x, INTEGER(2), INTEGER(0)), 2);
    HOLDS(r.at[1], 1);
    HOLDS(r.at[0], 1);
    check_output("2;1;");

    capture_output();
    r = LAUNCH_ALL(k, ONE, x, x, INTEGER(3), INTEGER(0));
    r = LAUNCH_ALL(k, ONE, x, ARRAY(r.at[0]), INTEGER(4), INTEGER(1));
    CHECK_STATUS(test_finish(fr_submit(r.at, 1, NULL, 0)), FR_ERROR_INDEX);
    check_output("3;4;");
    CHECK_OK(fr_kernel_release(k));
    CHECK_OK(fr_scope_close(s));
}

TEST(a_launch_without_results_starts_at_once_and_reports_to_its_stream)
{
    scratch_enter();
    test_lane lane = test_open_lane(NULL);
    fr_scope s = lane.scope;
    fr_kernel k = test_kernel("kernel void peek(const global int *x, int at)\n"
                              "{ printf(\"%d;\", x[at]); }");
    fr_argument x = ARRAY(fr_from_host(s, (int32_t[]){5, 6}, 8, FR_SHAPE(2), FR_INT32));
    capture_output();
    LAUNCH_ALL(k, ONE, x, INTEGER(1));
    LAUNCH_ALL(k, ONE, x, INTEGER(0));
    CHECK_OK(fr_stream_synchronize(lane.stream));
    check_output("6;5;");

    capture_output();
    LAUNCH_ALL(k, ONE, x, INTEGER(2));
    LAUNCH_ALL(k, ONE, x, INTEGER(1));
    CHECK_OK(fr_stream_synchronize(FR_DEFAULT_STREAM));
    FAILS_WITH(fr_stream_synchronize(lane.stream), INDEX, "peek");
    CHECK_OK(fr_stream_synchronize(lane.stream));
    check_output("0;6;");

    fr_argument traced = ARRAY(fr_placeholder(s, FR_SHAPE(2), FR_INT32));
    FAILS_WITH(TRY_LAUNCH(k, ONE, traced, INTEGER(0)).status, PLACEHOLDER, "peek", "no results");
    CHECK_OK(fr_kernel_release(k));
    test_close_lane(lane);
}

TEST(pending_launches_that_print_keep_few_logs)
{
    test_lane cpu = test_open_lane("cpu");
    fr_scope s = cpu.scope;
    fr_device device;
    REQUIRE(CHECK_OK(fr_device_open("cpu", &device)));
    CHECK_OK(fr_device_set_memory_limit(device, 128 << 20));
    fr_kernel k = test_kernel("kernel void f(global int *x) { if (++*x < 0) printf(\"?\"); }");
    fr_array x = fr_zeros(s, FR_SHAPE(1), FR_INT32);
    for (int i = 0; i < 400; i++)
        x = LAUNCH(k, ONE, ARRAY(x));
    HOLDS(x, 400);
    CHECK(fr_device_set_memory_limit(device, 0) == FR_OK && fr_device_release(device) == FR_OK);
    CHECK_OK(fr_kernel_release(k));
    test_close_lane(cpu);
}

TEST(a_kernel_may_have_many_inputs_and_results)
{
    enum { PAIRS = 25 };
    char source[4096] = "kernel void many(", body[2048] = "";
    test_lane cpu = test_open_lane("cpu");
    fr_scope s = cpu.scope;
    fr_argument arguments[2 * PAIRS], *next = arguments;
    for (int i = 0; i < PAIRS; i++) {
        (void)sprintf(strchr(source, 0), "%s const global int *x%d, global int *y%d", i ? "," : "",
                      i, i);
        (void)sprintf(strchr(body, 0), "*y%d += *x%d;", i, PAIRS - 1 - i);
        *next++ = ARRAY(fr_full(s, FR_SHAPE(1), fr_int(s, i), FR_INT32));
        *next++ = ARRAY(fr_full(s, FR_SHAPE(1), fr_int(s, 100LL * i), FR_INT32));
    }
    (void)sprintf(strchr(source, 0), ") { %s }", body);
    fr_kernel k = test_kernel(source);
    test_results r = test_try_launch(s, k, ONE, arguments, (size_t)(next - arguments));
    for (int i = PAIRS - 1; i >= 0; i--)
        HOLDS(r.at[i], 100 * i + PAIRS - 1 - i);
    CHECK_OK(fr_kernel_release(k));
    test_close_lane(cpu);
}

TEST(a_source_sees_whether_the_device_has_float64)
{
    char value[] = "3", source[] = "#ifdef cl_khr_fp64\n#define WIDE 1\n#else\n#define WIDE 0\n"
                                   "#endif\n"
                                   "kernel void f(global int *x) { *x = 10 * GIVEN + WIDE; }";
    fr_kernel_options options = {sizeof options, .defines = &(fr_define){"GIVEN", value},
                                 .define_count = 1};
    fr_kernel k = test_kernel_with(source, NULL, &options);
    memset(source, '?', sizeof source - 1);
    value[0] = '?';
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    HOLDS(LAUNCH(k, ONE, EMPTY(FR_INT32, 1)), 30 + default_device().has_float64);
    CHECK_OK(fr_kernel_release(k));
    CHECK_OK(fr_scope_close(s));
}

TEST(native_kernels_mix_with_operations)
{
    if (is_on("cpu")) {
        test_skip("the CPU has no native language");
        return;
    }
    bool is_cuda = is_on("cuda");
    fr_kernel_options options = {sizeof options,
                                 .language = is_cuda ? FR_LANGUAGE_CUDA : FR_LANGUAGE_OPENCL};
    fr_kernel k = test_kernel_with(
        is_cuda ? "extern \"C\" __global__ void add(int *x, int a)\n"
                  "{ x[blockIdx.x * blockDim.x + threadIdx.x] += a; }"
                : "kernel void add(global int *x, int a) { x[get_global_id(0)] += a; }",
        "add", &options);
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_argument x = ARRAY(fr_arange(s, 0, 4, 1, FR_INT32));
    FAILS_WITH(TRY_LAUNCH(k, FR_INTS(4), FR_INTS(3), x, INTEGER(1)).status, SHAPE, "is native");
    for (int i = 0; i < 12; i++) {
        fr_array y = x.array;
        for (int pass = 0; pass < 3; pass++)
            y = LAUNCH(k, FR_INTS(2 + 2 * (i % 2)), FR_INTS(2), ARRAY(y), INTEGER(i));
        HOLDS(y, 3 * i, 1 + 3 * i, 2 + 3 * i * (i % 2), 3 + 3 * i * (i % 2));
    }
    CHECK_OK(fr_kernel_release(k));
    CHECK_OK(fr_scope_close(s));
}
