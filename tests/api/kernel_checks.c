/* A wrong access touches nothing, and becomes an error that says where it was. */
#include "support/arrays.h"
#include "support/expect.h"
#include "support/kernels.h"
#include "support/test.h"

#include <stdio.h>
#include <string.h>

/* Item 5 makes one access, chosen by `which`, which is also its line. The others all stay inside.
 */
static const char accesses[] =
    "kernel void probe(global int *out, global const int *in, local int *shared, int which,\n"
    "                  long far, global int *wide) {\n"
    "    constant int table[3] = {7, 8, 9};\n"
    "    local int tile[8]; int own[4] = {1, 2, 3, 4}, item = get_global_id(0), x = 0;\n"
    "    long l = item == 5 ? far : 0; int i = l;\n"
    "    global int *maybe = i ? 0 : wide, *either = item % 2 ? wide : out;\n"
    "    tile[item] = 10; shared[item % 2] = 20; barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    switch (which) {\n"
    "    case 9: x = in[i]; break;\n"
    "    case 10: wide[i] = 1; break;\n"
    "    case 11: atomic_add(&wide[i], 1); break;\n"
    "    case 12: x = tile[i]; break;\n"
    "    case 13: tile[i] = 1; break;\n"
    "    case 14: atomic_inc(shared + i); break;\n"
    "    case 15: x = own[i]; break;\n"
    "    case 16: own[i] = 1; x = own[item % 4]; break;\n"
    "    case 17: x = table[i]; break;\n"
    "    case 18: x = in[l]; break;\n"
    "    case 19: wide[(uint)i] = 1; break;\n"
    "    case 20: x = *(global const int *)((global const char *)in + l); break;\n"
    "    case 21: x = vload4(0, in + i).w; break;\n"
    "    case 22: x = *maybe; break;\n"
    "    case 23: atomic_inc(maybe); break;\n"
    "    case 24: either[i] = 0; break;\n"
    "    case 25: x = in[i] + in[2 * i]; x += tile[3 * i]; break;\n"
    "    case 26: while (i && in[i] != 1) i++; x = i; break;\n"
    "    case 27: for (ulong n = item == 5 ? in[i] - 1 : 0; n; n--) x += atomic_inc(wide); break;\n"
    "    }\n"
    "    barrier(CLK_GLOBAL_MEM_FENCE); out[item] = x;\n"
    "}\n";

typedef struct {
    int line;
    int64_t index;
    const char *words;
} mistake;

static const mistake strays[] = {
    {9, 6, "read 'in' at index 6, outside its 6 elements"},
    {9, -1, "read 'in' at index -1,"},
    {9, INT32_MIN, "at index -2147483648,"},
    {10, 12, "wrote 'wide' at index 12, outside its 12 elements"},
    {10, INT32_MAX, "at index 2147483647,"},
    {11, -3, "atomically updated 'wide' at index -3,"},
    {12, 8, "read 'tile' at index 8, outside its 8 elements"},
    {13, 1 << 30, "wrote 'tile' at index 1073741824,"},
    {14, 2, "atomically updated 'shared' at index 2, outside its 2 elements"},
    {15, 4, "read 'own' at index 4, outside its 4 elements"},
    {16, -100000, "wrote 'own' at index -100000,"},
    {17, 3, "read 'table' at index 3,"},
    {18, INT64_C(1) << 32, "at index 4294967296,"},
    {18, -(INT64_C(1) << 60), "at index -1152921504606846976,"},
    {18, (INT64_C(1) << 62) + 1, "at index 2305843009213693951 or more,"},
    {18, INT64_MIN, "at index -2305843009213693952 or less,"},
    {19, -1, "at index 4294967295,"},
    {20, 22, "at byte 22, reaching outside its 24 bytes"},
    {20, INT64_MAX, "read 'in'"},
    {20, INT64_MIN, "read 'in'"},
    {21, 3, "read 'in' at index 6,"},
    {22, 1, "read through a null pointer"},
    {23, 1, "atomically updated through a null pointer"},
    {24, 12, "wrote 'wide' at index 12,"},
    {25, 4, "read 'in' at index 8,"},
    {26, 1, "read 'in' at index 6,"},
    {27, 6, "read 'in' at index 6,"},
};

static fr_array probe(fr_scope s, fr_kernel kernel, int line, int64_t index, int64_t count)
{
    fr_array in = fr_full(s, FR_SHAPE(count), fr_int(s, 3), FR_INT32);
    return LAUNCH(kernel, FR_INTS(8), FR_INTS(8), ZEROS(FR_INT32, 8), ARRAY(in), LOCAL(8),
                  INTEGER(line), INTEGER(index), ZEROS(FR_INT32, 12));
}

TEST(reports_wrong_accesses)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_kernel kernel = test_kernel(accesses);
    for (size_t i = 0; i < sizeof strays / sizeof *strays; i++) {
        char line[32];
        snprintf(line, sizeof line, "<source>:%d:", strays[i].line);
        ENDS_IN(probe(s, kernel, strays[i].line, strays[i].index, 6), INDEX, "kernel 'probe'",
                strays[i].words, "work-item (5)", line);
    }
    ENDS_IN(probe(s, kernel, 20, 6, 6), KERNEL, "'in' at byte 6", "misaligned", "work-item (5)");
    ENDS_IN(probe(s, kernel, 9, 0, 0), INDEX, "at index 0, outside its 0 elements");

    /* The device has survived, and the last element of everything is within reach. */
    HOLDS(probe(s, kernel, 9, 5, 6), 3, 3, 3, 3, 3, 3, 3, 3);
    HOLDS(probe(s, kernel, 12, 7, 6), 10, 10, 10, 10, 10, 10, 10, 10);
    HOLDS(probe(s, kernel, 15, 3, 6), 1, 1, 1, 1, 1, 4, 1, 1);
    HOLDS(probe(s, kernel, 17, 2, 6), 7, 7, 7, 7, 7, 9, 7, 7);
    HOLDS(probe(s, kernel, 20, 20, 6), 3, 3, 3, 3, 3, 3, 3, 3);
    HOLDS(probe(s, kernel, 21, 2, 6), 3, 3, 3, 3, 3, 3, 3, 3);
    HOLDS(probe(s, kernel, 19, 11, 6), 0, 0, 0, 0, 0, 0, 0, 0);
    fr_kernel_release(kernel);
    fr_scope_close(s);
}

TEST(names_the_item_of_a_larger_grid)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_kernel kernel = test_kernel(SOURCE(kernel void f(global float *x) {
        int column = get_global_id(0), row = get_global_id(1);
        x[row * 8 + column + (row == 4 && column == 7 ? 1000 : 0)] = 1;
    }));
    ENDS_IN(LAUNCH(kernel, FR_INTS(8, 6), FR_INTS(4, 3), ZEROS(FR_FLOAT32, 6, 8)), INDEX,
            "wrote 'x' at index 1039, outside its 48 elements", "work-item (7, 4)");
    fr_kernel_release(kernel);
    fr_scope_close(s);
}

/* Whether statements need a check, in a group of 64 items: only then is the report named. */
static bool is_checked(const char *statements, int excess)
{
    static char source[1024], ir[1 << 16];
    snprintf(source, sizeof source,
             "#define E %d\n"
             "kernel void f(int n, uchar byte) { local volatile int t[64], u[128], v[256];\n"
             "int id = get_local_id(0); %s }",
             excess, statements);
    fr_kernel kernel = test_kernel(source);
    CHECK(fr_kernel_emit(kernel, FR_TARGET_IR, FR_INTS(64), ir, sizeof ir, NULL) == FR_OK);
    fr_kernel_release(kernel);
    CHECK(strstr(ir, "write"));
    return strstr(ir, "buffer uint8 argument 0 ");
}

/* Each is right if E is 0, and wrong if it is 1. */
static const char *const close_calls[] = {
    "t[id + E] = 1;",
    "t[63 - get_local_id(0) - E] = 1;",
    "v[byte + E] = 1;",
    "t[n & (63 + E)] = 1;",
    "t[(uint)n % (64 + E)] = 1;",
    "t[(uint)n >> (26 - E)] = 1;",
    "t[clamp(n, 0, 63 + E)] = 1;",
    "if (n < 0) n = 0; if (n > 63) n = 63 + E; t[n] = 1;",
    "if (n >= 0 && n < 64 + E) t[n] = 1;",
    "if (n < -E || n > 63) return; t[n] = 1;",
    "int i = 2 * id + 1; if (id < 32 + E) t[i] = 1;",
    "if (id >= 32) u[id] = 1; else t[id + 32 + E] = 1;",
    "for (int i = id; i < 256 + E; i += get_local_size(0)) v[i] = 1;",
    "for (size_t i = get_local_id(0); i < 128 + E; i += 64) u[i] = 1;",
    "for (int i = 63; i >= -E; i--) t[i] = 1;",
    "for (int i = 0; i < 64 + E; i += 4) t[i + 3] = 1;",
    "int i; for (i = 0; i < n; i++) t[0] = 1; for (i = 0; i < 64 + E; i++) t[i] = 1;",
    "for (int i = id; i < 256; i += 64) t[i / 16 * 4 + i % 4 + E] = 1;",
    "int a[4][4]; for (int k = 0; k < n; k++) for (int i = 0; i < 4; i++)"
    "    for (int j = 0; j < 4 + E; j++) t[0] = a[i][j] += k;",
    "for (int k = 0, side = 0; k < n; k++, side = 1 - side) u[side * 64 + id + E] = 1;",
    "for (int s = 32; s > 0; s >>= 1) if (id < s + E) t[id] += t[id + s];",
    "for (int d = 1; d < 64; d *= 2) if (id >= d - E) t[id] += t[id - d];",
    "int step = 1; for (int d = 64; d > 0; d >>= 1, step *= 2)"
    "    if (id < d + E) u[step * (2 * id + 2) - 1] += u[step * (2 * id + 1) - 1];",
    /* An item that has had a mishap skips this loop. */
    "int i = 63 + E; do i = 0; while (u[id]); t[i] = 1;",
    "*(local volatile int2 *)(u + (id & 62) + E) = 1;",
};

TEST(checks_only_what_may_be_wrong)
{
    for (size_t i = 0; i < sizeof close_calls / sizeof *close_calls; i++)
        for (int excess = 0; excess < 2; excess++)
            CHECK_THAT(is_checked(close_calls[i], excess) == excess, "with E as %d: %s", excess,
                       close_calls[i]);
}
