/* Items that work together: barriers, local memory and locks. */
#include "support/arrays.h"
#include "support/expect.h"
#include "support/kernels.h"
#include "support/test.h"

#include <string.h>

static fr_device_info device_info(void)
{
    fr_device_info info = {.struct_size = sizeof info};
    CHECK_OK(fr_device_get_info(FR_DEFAULT_DEVICE, &info));
    return info;
}

/* A GPU may hang on these kernels. */
static bool skips_unless_cpu(void)
{
    bool is_cpu = strcmp(device_info().name, "cpu") == 0;
    if (!is_cpu) test_skip("only for the CPU");
    return !is_cpu;
}

TEST(the_largest_group_sums_through_local_memory)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_kernel k = test_kernel(SOURCE(kernel void f(global int *sums, local int *parts) {
        int item = get_local_id(0);
        parts[item] = get_global_id(0);
        for (int step = 1; step < get_local_size(0); step *= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (item % (2 * step) == 0 && item + step < get_local_size(0))
                parts[item] += parts[item + step];
        }
        if (item == 0) sums[get_group_id(0)] = parts[0];
    }));
    int n = device_info().max_group_size < 1024 ? (int)device_info().max_group_size : 1024;
    int first = n * (n - 1) / 2;
    HOLDS(LAUNCH(k, FR_INTS(3 * n), FR_INTS(n), ZEROS(FR_INT32, 3), LOCAL(n * sizeof(int))), first,
          first + n * n, first + 2 * n * n);
    CHECK_OK(fr_kernel_release(k));
    fr_scope_close(s);
}

/* Private values, arrays among them, last across barriers; items that branch apart meet again. */
TEST(groups_take_their_own_ways_through_barriers)
{
    enum { SIZE = 5 * 3 * 2, GROUPS = 4 };
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_kernel k = test_kernel(SOURCE(
        int from_next(local int *ring, int item, int x) {
            ring[item] = x;
            barrier(CLK_LOCAL_MEM_FENCE);
            x = ring[(item + 1) % 30];
            barrier(CLK_LOCAL_MEM_FENCE);
            return x;
        }

        kernel void f(global int *out, global int *mail) {
            local int ring[30];
            int item = get_local_id(0) + 5 * get_local_id(1) + 15 * get_local_id(2);
            int group = get_group_id(1), x = item, kept[3] = {0};
            if (group == 3) return;
            for (int turn = 0;; turn++) {
                for (int i = 0; i < item % 4; i++)
                    kept[i] += 100;
                x = from_next(ring, item, x);
                if (turn == group) break;
            }
            mail[30 * group + item] = x;
            barrier(CLK_GLOBAL_MEM_FENCE);
            out[30 * group + item] = mail[30 * group + 29 - item] + kept[item % 3];
        }));
    int out[GROUPS][SIZE];
    REQUIRE(READ_INTO(out, LAUNCH(k, FR_INTS(5, 3 * GROUPS, 2), FR_INTS(5, 3, 2),
                                  ZEROS(FR_INT32, GROUPS, SIZE), ZEROS(FR_INT32, GROUPS, SIZE))));
    for (int group = 0; group < GROUPS; group++)
        for (int item = 0; item < SIZE; item++) {
            int turns = group + 1, kept = item % 3 < item % 4 ? 100 * turns : 0;
            CHECK(out[group][item] == (group == 3 ? 0 : (SIZE - 1 - item + turns) % SIZE + kept));
        }
    CHECK_OK(fr_kernel_release(k));
    fr_scope_close(s);
}

TEST(a_barrier_that_part_of_a_group_reaches_is_an_error)
{
    if (skips_unless_cpu()) return;
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    const char *source =
        "kernel void torn(global int *out, int way) {\n"
        "    bool is_odd_one = get_global_id(0) == 117;\n"
        "    if (way == 1 && is_odd_one) return;\n"
        "    barrier(CLK_LOCAL_MEM_FENCE);\n"
        "    if (way != 2 || !is_odd_one) barrier(CLK_LOCAL_MEM_FENCE);\n"
        "    for (int i = way == 3 && is_odd_one; i < 3; i++) barrier(CLK_LOCAL_MEM_FENCE);\n"
        "    if (way == 4 && is_odd_one) barrier(CLK_LOCAL_MEM_FENCE); else barrier(0);\n"
        "    atomic_inc(out);\n"
        "}";
    static const char *const lines[] = {NULL, ":4:", ":5:", ":6:", ":7:"};
    for (int unchecked = 0; unchecked < 2; unchecked++) {
        fr_kernel_options options = {sizeof options, .unchecked = unchecked};
        fr_kernel k = test_kernel_with(source, NULL, &options);
        for (int way = 1; way <= 4; way++)
            ENDS_IN(LAUNCH(k, FR_INTS(200), FR_INTS(40), ZEROS(FR_INT32, 1), INTEGER(way)), KERNEL,
                    "torn", "barrier", lines[way]);
        HOLDS(LAUNCH(k, FR_INTS(200), FR_INTS(40), ZEROS(FR_INT32, 1), INTEGER(0)), 200);
        CHECK_OK(fr_kernel_release(k));
    }
    fr_scope_close(s);
}

/* Going on without the item that left would never end. */
TEST(a_group_stops_at_a_torn_barrier)
{
    if (skips_unless_cpu()) return;
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_kernel k = test_kernel(SOURCE(kernel void f(global int *out) {
        local int is_done;
        if (get_local_id(0) == 0) is_done = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (get_local_id(0) == 0) return;
        while (!is_done)
            barrier(CLK_LOCAL_MEM_FENCE);
        *out = 1;
    }));
    ENDS_IN(LAUNCH(k, FR_INTS(64 * 50), FR_INTS(64), ZEROS(FR_INT32, 1)), KERNEL, "barrier");
    CHECK_OK(fr_kernel_release(k));
    fr_scope_close(s);
}

TEST(items_take_turns_at_a_spin_lock)
{
    if (skips_unless_cpu()) return;
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_kernel k = test_kernel(SOURCE(kernel void f(global int *total, global int *lock) {
        while (atomic_cmpxchg(lock, 0, 1) != 0) {
        }
        *total += 3;
        atomic_xchg(lock, 0);
    }));
    HOLDS(LAUNCH(k, FR_INTS(64 * 300), FR_INTS(64), ZEROS(FR_INT32, 1), ZEROS(FR_INT32, 1)),
          3 * 64 * 300);
    CHECK_OK(fr_kernel_release(k));
    fr_scope_close(s);
}

TEST(too_much_local_memory_is_refused)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_kernel k = test_kernel(
        "kernel void f(global int *out, local int *x) { x[*out] = 1; barrier(0); *out = *x; }");
    test_results refused =
        TRY_LAUNCH(k, FR_INTS(1), FR_INTS(1), ZEROS(FR_INT32, 1), LOCAL((uint64_t)1 << 30));
    FAILS_WITH(refused.status, LIMIT, "local memory");
    CHECK_OK(fr_kernel_release(k));
    fr_scope_close(s);
}
