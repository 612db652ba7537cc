/* Statements, expressions and structs. Each sample is both C and OpenCL C, and must give the same
 * numbers in a kernel as it does here. */
#include "support/arrays.h"
#include "support/kernels.h"
#include "support/test.h"

#include <stdio.h>

#pragma GCC diagnostic ignored "-Wimplicit-fallthrough"
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

enum { ITEMS = 48, FIRST = -8, RESULTS = 20 };

/* The code defines `void name(int n, long *out)`. */
#define TWINS(name, ...) __VA_ARGS__ static const char name##_source[] = #__VA_ARGS__;

/* clang-format off */
TWINS(loops_and_branches,
    static int classify(int n)
    {
        if (n < 0) return -1;
        else if (n == 0) return 0;
        else if (n < 10) n *= 2;
        else if (n < 20) { if (n & 1) return 7; n++; }
        else n = -n;
        return n + 100;
    }
    static int first_factor(int n)
    {
        for (int a = 2; a < n; a++)
            for (int b = a; b < n; b++) {
                if (a * b > n) break;
                if (a * b == n) return a;
            }
        return 0;
    }
    static void note_if_odd(int n, long *out)
    {
        if (!(n & 1)) return;
        *out = n;
    }
    static void loops_and_branches(int n, long *out)
    {
        out[0] = classify(n);
        out[1] = classify(classify(n) - 100) + first_factor(n);
        note_if_odd(n, out + 2);
        for (int i = 0, j = n; i < j; i++, j--) {
            if (i % 3 == 0) continue;
            int fresh = 1;
            fresh += i * j;
            out[3] += fresh;
        }
        int k = n;
        while (k > 1 && out[4] < 20) {
            k = k & 1 ? 3 * k + 1 : k / 2;
            out[4]++;
        }
        k = n;
        do {
            if (k % 4 == 0) continue;
            out[5] += k;
        } while (--k > 0);
        do {
            if (n % 3 == 0) break;
            out[6] = 1;
            if (n % 3 == 1) continue; /* NOLINT(bugprone-terminating-continue) */
            out[6] = 2;
        } while (0);
        for (;;) {
            if (++out[7] > n) break; else continue;
            out[7] = -1;
        }
        while (n > 3) {
            out[8] = 5;
            break;
        }
        if (n > 5) { } else out[9] = 1;
    }
)

TWINS(switches,
    static int duff(int count)
    {
        int total = 0, turns = (count + 3) / 4;
        switch (count % 4) {
        case 0: do { total = total * 3 + 1;
        case 3:      total = total * 3 + 2;
        case 2:      total = total % 1000;
        case 1:      total += turns;
                } while (--turns > 0);
        }
        return total;
    }
    static int labels_within(int n)
    {
        int trail = 0, i = 1;
        switch (n % 9) {
        case 0:
            if (n > 10) {
                trail += 1;
        case 1: trail += 2;
            } else if (n > 5) {
        case 2: trail += 4;
                if (n > 20) break;
            } else {
        default: trail += 8;
            }
            for (i = 0; i < 3; i++) {
                trail += 16;
        case 3: if (i == 1) continue;
                { case 4: trail += 256; }
                if (n > 25) break;
            }
        case 5: return trail + 4096;
        }
        return -trail;
    }
    static void switches(int n, long *out)
    {
        switch (n) {
        case -3: out[0] += 1;
        case 0:
        case 1: out[0] += 2; break;
        default: out[0] += 4;
        case 7: out[0] += 8; break;
        case 9: ;
            int shared, other = 3;
            out[0] = other;
        case 10: shared = n * 2; out[0] += shared;
        }
        for (int i = 0; i < n; i++) {
            switch (i & 3) {
            case 0: continue;
            case 1:
                switch (i) { case 5: out[1] += 100; break; default: out[1] += 10; }
                break;
            }
            out[1]++;
        }
        switch (n * 4294967296L) { case 8589934592L: out[2] = 1; break; case 0: out[2] = 2; }
        switch ((unsigned char)n) case 255: out[3] = 1;
        switch (out[4]++) { }
        out[5] = n > 0 ? duff(n) : 0;
        out[6] = labels_within(n);
    }
)

TWINS(operators,
    static int counted(long *count, int value)
    {
        *count = *count * 2 + 1;
        return value;
    }
    static int doubled(int *x)
    {
        return *x *= 2;
    }
    static void operators(int n, long *out)
    {
        unsigned u = (unsigned)n * 2654435761u;
        out[0] = n / 3 * 100 + n % 3 - -n + ~n;
        out[1] = (u >> 7 ^ u << 3) | (u & 0x55) % 7u;
        out[2] = (n >> 1) + ((long)u << 20);
        out[3] = (n < 3) + 2 * (n > 3) + 4 * (n <= 5) + 8 * (n >= 5) + 16 * !n + 32 * (u > 99u);
        int both = counted(out + 4, n > 0) && counted(out + 4, n & 1);
        out[5] = both + 2 * (counted(out + 6, n > 9) || counted(out + 6, n & 2));
        out[7] = (n > 2 && n < 9) || !(n != -1);
        out[8] = n < 0 ? counted(out + 9, 1) : n < 9 ? out[4] : n < 20 ? 3 : counted(out + 9, 4);
        n & 1 ? (void)counted(out + 10, 0) : (void)0;
        signed char c = (signed char)(n * 9);
        unsigned short h = 65530;
        c += 100;
        h += n;
        h >>= 1;
        out[11] = c * 100000L + h;
        int a = n, b = a++;
        b += --a * 3;
        b = (a -= 2, a * b);
        out[12] = out[13] = b;
        bool flag = n & 6, is_real = (float)n - 2;
        flag += 1;
        out[14] = flag + 2 * is_real;
        float f = (float)n / 3.0f;
        f *= f - 0.5f;
        f++;
        out[15] = (long)(-f * 1024.0f) + (f > 9 ? 1 : 0);
        a *= 1.5f;
        out[16] = a;
        int was = doubled(&a);
        out[17] = was + a;
        out[18] = (long)sizeof(n++) + n;
    }
)

TWINS(records,
    typedef struct { int x, y; } point;
    typedef struct { signed char tag; bool is_set; short h[3]; point at; long wide; } mixed;
    typedef struct { int values[101]; } large;
    typedef struct { unsigned char bytes[7]; } odd;
    typedef struct __attribute__((packed)) { signed char c; long l; point p; float f; } packed;
    typedef union { float f; unsigned u; unsigned char bytes[4]; } pun;
    static point make_point(int x, int y) { return (point){x, y}; }
    static point add(point a, point b)
    {
        a.x += b.x;
        a.y += b.y;
        return a;
    }
    static large counting(int from)
    {
        large all = {{0}};
        if (from < 0) return all;
        for (int i = 0; i < 101; i++) all.values[i] = from + i;
        return all;
    }
    static void records(int n, long *out)
    {
        point p = {n, 2}, q = add(add(p, make_point(1, n)), add(make_point(10, 20), p));
        out[0] = q.x * 1000 + q.y + p.x;
        p = (point){p.y, p.x};
        out[1] = p.x * 1000 + p.y;
        out[2] = (n & 1 ? p : q).y + make_point(n, 5).x;
        for (int i = 0; i < 3; i++) {
            mixed m = {.h = {[1] = 7}, .at.y = n, .is_set = n}, copy;
            m.h[i] += 1;
            m.wide -= n;
            copy = m;
            out[3] = out[3] * 31 + copy.tag + copy.is_set + copy.h[0] + copy.h[1] * 2 +
                     copy.at.x + copy.at.y * 3 + copy.wide;
        }
        large all = counting(n), again;
        again = all;
        out[4] = again.values[100] + again.values[n & 63] + counting(3).values[n & 7];
        odd bytes[2] = {{{1, 2, 3, 4, 5, 6, 7}}};
        bytes[1] = bytes[0];
        out[5] = bytes[1].bytes[(n + 8) % 7];
        packed tight[2] = {{1, 0x123456789abL * n, {n, 4}, 1.5f}};
        tight[1] = tight[0];
        tight[n & 1].l += 3;
        tight[1].f *= (float)n;
        q = tight[1].p;
        out[6] = tight[1].l + q.x + q.y + (long)tight[1].f + (long)sizeof tight;
        pun number = {(float)n};
        number.bytes[0] = 9;
        out[7] = number.u;
        const short table[3][4] = {{1, 2}, {3, 4, 5, -6}, {7}};
        char text[6] = "abc";
        out[8] = table[(n + 9) % 3][n & 3] * 1000 + text[(n + 12) % 6];
    }
)

TWINS(private_pointers,
    typedef struct link { struct link *next; int *value; } link;
    static void exchange(int **a, int **b)
    {
        int *kept = *a;
        *a = *b;
        *b = kept;
    }
    static int *larger(int *a, int *b)
    {
        if (*a > *b) return a;
        return b;
    }
    static void private_pointers(int n, long *out)
    {
        int a[4] = {1, 2, 3, n}, b[4] = {10, 20, 30, 40}, lone = 15;
        int *p = n & 1 ? a : b + 1, *q = &lone, *maybe = 0;
        p[1] += 5;
        out[0] = a[1] * 100 + b[2];
        for (int i = 0; i < n % 5; i++) exchange(&p, &q);
        out[1] = *p * 100 + *q;
        *larger(&a[3], &lone) = -1;
        out[2] = a[3] * 100 + lone;
        if (n > 4) maybe = b;
        out[3] = (maybe ? *maybe : -1) + 2 * (maybe == b) + 4 * (maybe != a) + 8 * !maybe;
        for (int *at = b, *end = b + 4; at < end; at++) out[4] += *at * (end - at);
        link last = {0, &lone}, middle = {&last, a + 2}, first = {n & 2 ? &middle : &last, b};
        for (link *at = &first; at; at = at->next) out[5] = out[5] * 100 + (*at->value)++;
        link copy = middle;
        out[6] = copy.value[-1] + *copy.next->value;
        int *rows[3] = {a, b};
        out[7] = rows[(n + 9) % 3] ? rows[(n + 9) % 3][2] : -7;
        int grid[2][3] = {{1, 2, 3}, {4, 5, 6}}, (*row)[3] = grid + (n & 1);
        void *untyped = *row;
        out[8] = ((unsigned char *)untyped)[8] + (row - grid) * 10;
    }
)
/* clang-format on */

#define SAMPLES(X) X(loops_and_branches) X(switches) X(operators) X(records) X(private_pointers)

#define ROW(name) {#name, name##_source, name},
static const struct {
    const char *name, *source;
    void (*twin)(int n, long *out);
} samples[] = {SAMPLES(ROW)};

enum { SAMPLE_COUNT = sizeof samples / sizeof samples[0] };

/* One kernel runs them all, since a vendor's compiler takes long over each. */
static fr_kernel kernel_of_samples(void)
{
    static char source[1 << 15];
    char *end = source;
    for (int i = 0; i < SAMPLE_COUNT; i++)
        end += sprintf(end, "%s\n", samples[i].source);
    end += sprintf(end,
                   "kernel void run(global long *all) {\n"
                   "int item = get_global_id(0); long out[%d] = {0};\n",
                   SAMPLE_COUNT * RESULTS);
    for (int i = 0; i < SAMPLE_COUNT; i++)
        end += sprintf(end, "%s(item + %d, out + %d);\n", samples[i].name, FIRST, i * RESULTS);
    sprintf(end, "int n = %d; for (int i = 0; i < n; i++) all[item * n + i] = out[i]; }",
            SAMPLE_COUNT * RESULTS);
    return test_kernel(source);
}

static void compare_twins(int sample, int n, const long *got)
{
    long wanted[RESULTS] = {0};
    samples[sample].twin(n, wanted);
    for (int i = 0; i < RESULTS; i++)
        CHECK_THAT(got[i] == wanted[i], "%s(%d) gives out[%d] = %ld, not %ld", samples[sample].name,
                   n, i, got[i], wanted[i]);
}

TEST(kernels_compute_what_c_does)
{
    static long got[ITEMS][SAMPLE_COUNT][RESULTS];
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_kernel k = kernel_of_samples();
    fr_argument all = ZEROS(FR_INT64, ITEMS, SAMPLE_COUNT, RESULTS);
    if (READ_INTO(got, LAUNCH(k, FR_INTS(ITEMS), FR_INTS(16), all)))
        for (int item = 0; item < ITEMS; item++)
            for (int sample = 0; sample < SAMPLE_COUNT; sample++)
                compare_twins(sample, item + FIRST, got[item][sample]);
    CHECK_OK(fr_kernel_release(k));
    CHECK_OK(fr_scope_close(s));
}
