/* Subgroups, above all where they branch apart: most devices emulate them with barriers. */
#include "support/arrays.h"
#include "support/kernels.h"
#include "support/test.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { SUBGROUP = 32, GROUPS = 3, MOST_ITEMS = 96 };

static fr_device_info device_info(void)
{
    fr_device_info info = {.struct_size = sizeof info};
    CHECK_OK(fr_device_get_info(FR_DEFAULT_DEVICE, &info));
    return info;
}

static bool is_cpu(void)
{
    return strcmp(device_info().name, "cpu") == 0;
}

/* Its last subgroup is short. */
static int odd_group(void)
{
    return device_info().max_group_size >= 80 ? 80 : 48;
}

/* The sum of the numbers of the items in this one's subgroup. */
static int subgroup_sum(int item, int group_size)
{
    int sum = 0;
    for (int other = 0; other < group_size; other++)
        if (other / SUBGROUP == item / SUBGROUP) sum += other;
    return sum;
}

TEST(subgroups_are_runs_of_32_items_in_any_shape_of_group)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_kernel k = test_kernel(SOURCE(kernel void f(global long *out) {
        int item = get_local_id(0) + 10 * get_local_id(1);
        out += 6 * item;
        out[0] = get_sub_group_id() * 100 + get_sub_group_local_id();
        out[1] = get_num_sub_groups() * 100 + get_sub_group_size();
        out[2] = sub_group_reduce_add(item);
        out[3] = sub_group_reduce_max(0.5f * item) * 2;
        out[4] = sub_group_broadcast(((long)item << 40) + 1, 3);
        out[5] = sub_group_shuffle(item, get_sub_group_local_id() ^ 1);
    }));
    int64_t out[50][6];
    REQUIRE(READ_INTO(out, LAUNCH(k, FR_INTS(10, 5), FR_INTS(10, 5), ZEROS(FR_INT64, 50, 6))));
    for (int item = 0; item < 50; item++) {
        bool is_first = item < SUBGROUP;
        CHECK(out[item][0] == item / SUBGROUP * 100 + item % SUBGROUP);
        CHECK(out[item][1] == (is_first ? 232 : 218));
        CHECK(out[item][2] == subgroup_sum(item, 50));
        CHECK(out[item][3] == (is_first ? 31 : 49));
        CHECK(out[item][4] == ((int64_t)(is_first ? 3 : 35) << 40) + 1);
        CHECK(out[item][5] == (item ^ 1));
    }
    CHECK_OK(fr_kernel_release(k));
    fr_scope_close(s);
}

TEST(subgroups_branch_loop_and_return_on_their_own)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_kernel k = test_kernel(SOURCE(kernel void f(global int *out) {
        local int first_sum;
        int item = get_local_id(0), subgroup = get_sub_group_id(), x = item;
        out += 4 * get_global_id(0);
        if (subgroup == 0) x = sub_group_reduce_add(x);
        out[0] = x;
        if (item == 5) first_sum = x;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int turn = 0; turn < subgroup + get_group_id(0); turn++) {
            if (turn == 1) continue;
            out[1] += sub_group_shuffle(item + turn, 2);
        }
        out[2] = first_sum;
        if (subgroup == get_group_id(0)) return;
        out[3] = sub_group_shuffle(item, 1);
    }));
    int size = odd_group(), out[GROUPS * MOST_ITEMS][4];
    REQUIRE(READ_INTO(out, LAUNCH(k, FR_INTS(GROUPS * size), FR_INTS(size),
                                  ZEROS(FR_INT32, GROUPS * MOST_ITEMS, 4))));
    for (int i = 0; i < GROUPS * size; i++) {
        int item = i % size, group = i / size, subgroup = item / SUBGROUP, looped = 0;
        for (int turn = 0; turn < subgroup + group; turn++)
            looped += turn == 1 ? 0 : subgroup * SUBGROUP + 2 + turn;
        CHECK(out[i][0] == (subgroup ? item : subgroup_sum(0, size)));
        CHECK(out[i][1] == looped);
        CHECK(out[i][2] == subgroup_sum(0, size));
        CHECK(out[i][3] == (subgroup == group ? 0 : subgroup * SUBGROUP + 1));
    }
    CHECK_OK(fr_kernel_release(k));
    fr_scope_close(s);
}

TEST(a_barrier_that_a_subgroup_misses_is_still_reported)
{
    if (!is_cpu()) {
        test_skip("only the CPU survives it");
        return;
    }
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_kernel k = test_kernel("kernel void f(global int *out) {\n"
                              "    if (get_sub_group_id() == 0) {\n"
                              "        out[get_local_id(0)] = sub_group_reduce_add(1);\n"
                              "        barrier(CLK_GLOBAL_MEM_FENCE);\n"
                              "    }\n"
                              "}");
    ENDS_IN(LAUNCH(k, FR_INTS(64), FR_INTS(64), ZEROS(FR_INT32, 64)), KERNEL, "barrier", ":4:");
    CHECK_OK(fr_kernel_release(k));
    fr_scope_close(s);
}

/* Random control flow over `g`, which is the same for a group, `u`, which is for a subgroup, and
 * `x`, the item's own. */
typedef struct {
    test_random random;
    char text[1 << 15];
    size_t length;
} writer;

__attribute__((format(printf, 2, 3))) static void put(writer *w, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    w->length +=
        (size_t)vsnprintf(w->text + w->length, sizeof w->text - w->length, format, arguments);
    va_end(arguments);
}

static void put_statements(writer *w, int depth, bool is_in_loop)
{
    int64_t count = test_random_int(&w->random, 1, 3);
    for (; count > 0 && w->length < sizeof w->text / 2; count--) {
        const char *decider = test_random_int(&w->random, 0, 2) ? "u" : "g";
        int bit = 1 << test_random_int(&w->random, 0, 4);
        switch (test_random_int(&w->random, depth > 2 ? 5 : 0, depth ? 8 : 4)) {
        case 0: put(w, "out[id] += x; g = g * 7 + 3;\n"); break;
        case 1: put(w, "for (uint n = x %% 3; n; n--) { if (x & 8) break; x += u; }\n"); break;
        case 2:
            put(w, "if (%s %% 3 == 0) %s;\n", decider,
                !is_in_loop || bit == 1 ? "return"
                : bit < 8               ? "break"
                                        : "continue");
            break;
        case 3:
        case 4: put(w, "u = u * 5 + NEIGHBOUR(u) / 2; x = x * 3 + u;\n"); break;
        case 5:
        case 6:
            put(w, "if (%s & %d) {\n", decider, bit);
            put_statements(w, depth - 1, is_in_loop);
            put(w, "} else {\n");
            put_statements(w, depth - 1, is_in_loop);
            put(w, "}\n");
            break;
        default:
            put(w, "for (uint n = %s / %d %% 4; n; n--) {\n", decider, bit);
            put_statements(w, depth - 1, true);
            put(w, "}\n");
        }
    }
}

static bool run_flow(const char *source, const char *neighbour,
                     uint32_t (*out)[GROUPS * MOST_ITEMS])
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_kernel_options options = {sizeof options, .defines = &(fr_define){"NEIGHBOUR(u)", neighbour},
                                 .define_count = 1};
    fr_kernel k = test_kernel_with(source, NULL, &options);
    bool has_run = READ_INTO(*out, LAUNCH(k, FR_INTS(GROUPS * odd_group()), FR_INTS(odd_group()),
                                          ZEROS(FR_UINT32, GROUPS * MOST_ITEMS)));
    CHECK_OK(fr_kernel_release(k));
    fr_scope_close(s);
    return has_run;
}

TEST(shuffles_in_random_control_flow_match_their_closed_form)
{
    for (uint64_t seed = 1; seed <= (is_cpu() ? 100 : 1); seed++) {
        writer w = {.random = {seed}};
        put(&w, "kernel void f(global uint *out) {\n"
                "uint id = get_global_id(0), lane = get_sub_group_local_id(), x = id;\n"
                "uint g = get_group_id(0) * 11 + 5, u = g + get_sub_group_id() * 13;\n");
        put_statements(&w, is_cpu() ? 3 : 2, false);
        put(&w, "out[id] += x + NEIGHBOUR(u);\n}\n");
        uint32_t got[GROUPS * MOST_ITEMS], expected[GROUPS * MOST_ITEMS];
        REQUIRE(run_flow(w.text, "sub_group_shuffle(u + lane, u % 16)", &got));
        REQUIRE(run_flow(w.text, "(u + u % 16)", &expected));
        CHECK_THAT(memcmp(got, expected, sizeof got) == 0, "seed %d:\n%s", (int)seed, w.text);
    }
}
