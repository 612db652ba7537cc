/* Pointers in the shared address spaces: those chosen at run time, and what goes wrong with them.
 */
#include "support/arrays.h"
#include "support/expect.h"
#include "support/kernels.h"
#include "support/test.h"

#include <string.h>

static fr_argument counting(fr_scope s, int from, int count)
{
    return ARRAY(fr_arange(s, from, from + count, 1, FR_INT32));
}

/* clang-format off */
static const char chosen[] = SOURCE(
    constant int odd[] = {1, 3, 5, 7}, even[] = {0, 2, 4, 6};
    typedef struct { const global int *from; global int *to; local int *near; } route;
    void follow(route r, int i) { r.to[i] += r.from[i] + r.near[0]; }

    kernel void choose(global int *a, global int *b, global int *seen, const global int *x,
                       constant int *c, local int *spare)
    {
        int i = get_global_id(0);
        local int own[4];
        local int *from = own, *to = spare;
        from[i] = x[i];
        for (int step = 1; step < 4; step *= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            to[i] = from[i] + (i >= step ? from[i - step] : 0);
            local int *kept = from;
            from = to;
            to = kept;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        seen[i] = from[i];

        constant int *table = i == 0 ? c : i & 1 ? odd : even;
        seen[4 + i] = table[3] + (i & 2 ? "ab" : "cde")[1];
        const global int4 *quad = (const global int4 *)(i & 1 ? x : b + 4);
        int4 four = *quad;
        seen[8 + i] = four.x + four.w;
        seen[12 + i] = atomic_add(i < 2 ? a + 4 + i : seen + 16 + i, 7);

        route routes[2] = {{x, a, own}, {x, b, spare + 1}};
        follow(routes[i & 1], i);
    });
/* clang-format on */

static void check_choices(bool unchecked)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_kernel_options options = {sizeof options, .unchecked = unchecked};
    fr_kernel k = test_kernel_with(chosen, NULL, &options);
    test_results results =
        LAUNCH_ALL(k, FR_INTS(4), FR_INTS(4), counting(s, 100, 6), counting(s, 200, 8),
                   ZEROS(FR_INT32, 20), counting(s, 1, 4), counting(s, 50, 4), LOCAL(16));
    HOLDS(results.at[0], 100 + 1 + 1, 101, 102 + 3 + 1, 103, 104 + 7, 105 + 7);
    HOLDS(results.at[1], 200, 201 + 2 + 3, 202, 203 + 4 + 3, 204, 205, 206, 207);
    HOLDS(results.at[2], 1, 3, 6, 10, 53 + 'd', 7 + 'd', 6 + 'b', 7 + 'b', 204 + 207, 1 + 4,
          204 + 207, 1 + 4, 104, 105, 0, 0, 0, 0, 7, 7);
    CHECK_OK(fr_kernel_release(k));
    CHECK_OK(fr_scope_close(s));
}

TEST(pointers_are_chosen_at_run_time_in_every_space)
{
    check_choices(false);
}

TEST(pointers_are_chosen_without_checks_too)
{
    if (test_affords_more_kernels()) check_choices(true);
}

static const char faulty[] = "typedef struct { int a, b, c; } triple;\n"
                             "kernel void faulty(global int *out, const global int *in,\n"
                             "                   int fault, long at) {\n"
                             "  local int tile[2][3]; int own[5] = {0}; global int *kept[2];\n"
                             "  if (get_global_id(0) != 5 || get_global_id(1) != 1) return;\n"
                             "  switch (fault) {\n"
                             "  case 0: out[0] = in[at]; break;\n"
                             "  case 1: tile[1][at] = 1; break;\n"
                             "  case 2: out[0] = own[at]; break;\n"
                             "  case 3: out[0] = *(at ? 0 : in); break;\n"
                             "  case 4: *(at ? (global int *)in : out) = 9; break;\n"
                             "  case 5: *(global int *)((global char *)out + at) = 1; break;\n"
                             "  case 6: out[0] = ((const global triple *)in)[at].c; break;\n"
                             "  case 7: kept[at & 1] = out + at; *kept[at & 1] = 3; break;\n"
                             "  case 8: atomic_inc(at ? 0 : out); break;\n"
                             "  }\n"
                             "}\n";

TEST(a_wrong_access_is_described)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_kernel k = test_kernel_with(faulty, NULL,
                                   &(fr_kernel_options){sizeof(fr_kernel_options), .path = "k.cl"});
    fr_argument in = counting(s, 1, 8);
#define RUN(fault, at) \
    LAUNCH(k, FR_INTS(8, 2), FR_INTS(4, 1), ZEROS(FR_INT32, 2), in, INTEGER(fault), INTEGER(at))
    HOLDS(RUN(0, 7), 8, 0);
    ENDS_IN(RUN(0, 8), INDEX, "k.cl:7:", "line 7", "out[0] = in[at]",
            "kernel 'faulty' read 'in' at index 8, outside its 8 elements, in work-item (5, 1)");
    ENDS_IN(RUN(0, -1), INDEX, "at index -1,");
    ENDS_IN(RUN(1, 3), INDEX, "wrote 'tile' at index 6, outside its 6", "(5, 1) of group (1, 1)");
    ENDS_IN(RUN(2, 5), INDEX, "read 'own' at index 5, outside its 5", "line 9");
    HOLDS(RUN(3, 0), 1, 0);
    ENDS_IN(RUN(3, 1), INDEX, "read through a null pointer", "line 10");
    HOLDS(RUN(4, 0), 9, 0);
    ENDS_IN(RUN(4, 1), INDEX, "wrote 'in', which is read-only");
    HOLDS(RUN(5, 4), 0, 1);
    ENDS_IN(RUN(5, 2), KERNEL, "wrote 'out' at byte 2", "misaligned");
    ENDS_IN(RUN(5, 6), INDEX, "at byte 6, reaching outside its 8 bytes");
    HOLDS(RUN(6, 1), 6, 0);
    ENDS_IN(RUN(6, 2), INDEX, "at index 2, outside its 2 elements");
    HOLDS(RUN(7, 1), 0, 3);
    ENDS_IN(RUN(7, -2), INDEX, "wrote 'out' at index -2,");
    ENDS_IN(RUN(7, INT64_C(1) << 42), INDEX, "wrote 'out'");
    ENDS_IN(RUN(7, -(INT64_C(1) << 50)), INDEX, "wrote 'out'");
    HOLDS(RUN(8, 0), 1, 0);
    ENDS_IN(RUN(8, 1), INDEX, "atomically updated through a null pointer");
    HOLDS(in.array, 1, 2, 3, 4, 5, 6, 7, 8);
    CHECK_OK(fr_kernel_release(k));
    CHECK_OK(fr_scope_close(s));
}

TEST(a_write_that_cannot_be_right_is_refused)
{
    SOURCE_FAILS("kernel void f(const global int *x) {\n *(global int *)x = 1; }", SOURCE,
                 ":2:", "'x', which is read-only");
    SOURCE_FAILS("kernel void f(const global int *x, const global int *y, int n) {"
                 "  atomic_inc((global int *)(n ? x : y)); }",
                 SOURCE, "read-only");
    SOURCE_FAILS("kernel void f(int n) { const int t[2] = {1, 2}; ((int *)t)[n] = 3; }", SOURCE,
                 "'t', which is read-only");
}

TEST(pointers_are_kept_only_in_private_memory)
{
    SOURCE_FAILS("kernel void f(global long *x) { *(global int *global *)x = 0; }", SOURCE,
                 "pointer", "global memory");
    SOURCE_FAILS("typedef struct { global int *p; } box;"
                 "kernel void f(local long *x, global int *y) { *y = *((local box *)x)->p; }",
                 SOURCE, "pointer", "local memory");
}
