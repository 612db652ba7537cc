/* Kernels that grow as their functions are inlined: up to the limits they work, and past them they
 * are refused. */
#include "support/arrays.h"
#include "support/expect.h"
#include "support/kernels.h"
#include "support/test.h"

#include <stdarg.h>
#include <stdio.h>

static char source[1 << 20];
static size_t length;

__attribute__((format(printf, 1, 2))) static void add(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    length += (size_t)vsnprintf(source + length, sizeof source - length, format, arguments);
    va_end(arguments);
}

static void add_repeated(const char *text, int count)
{
    for (int i = 0; i < count; i++)
        add("%s", text);
}

/* The source so far; the next begins empty. */
static const char *finished(void)
{
    length = 0;
    return source;
}

static void check_accepted(const char *text)
{
    CHECK_OK(fr_kernel_list(text, NULL, NULL, 0, NULL));
}

static void add_doubling_calls(const char *innermost, int levels)
{
    add("void f0(global int *x) { %s }\n", innermost);
    for (int i = 1; i <= levels; i++)
        add("void f%d(global int *x) { f%d(x); f%d(x); }\n", i, i - 1, i - 1);
}

TEST(calls_that_multiply_are_refused)
{
    add_doubling_calls("x[0]++;", 60);
    add("kernel void k(global int *x) { f60(x); }");
    SOURCE_FAILS(finished(), LIMIT, "too large", "262144 instructions");

    add("void f0(void) {}\n");
    for (int i = 1; i <= 60; i++)
        add("void f%d(void) { f%d(); f%d(); }\n", i, i - 1, i - 1);
    add("kernel void k(void) { f60(); }");
    SOURCE_FAILS(finished(), LIMIT, "too large");
}

TEST(many_large_kernels_are_not_all_verified)
{
    add_doubling_calls("", 13);
    for (int i = 0; i < 1000; i++)
        add("kernel void k%d(global int *x) { f13(x); }\n", i);
    SOURCE_FAILS(finished(), LIMIT, "all at once");
    CHECK_OK(fr_kernel_release(test_kernel_with(source, "k999", NULL)));
}

/* Each function calls the one before from the bottom of an expression. */
static void add_deep_calls(int functions, const char *opening, const char *closing, int depth)
{
    add("int f0(int x) { return x; }\n");
    for (int i = 1; i <= functions; i++) {
        add("int f%d(int x) { return ", i);
        add_repeated(opening, depth);
        add("f%d(x)", i - 1);
        add_repeated(closing, depth);
        add("; }\n");
    }
    add("kernel void k(global int *x) { *x = f%d(*x); }", functions);
}

TEST(nesting_adds_up_through_calls)
{
    add_deep_calls(1, "", "+x", 4000);
    check_accepted(finished());
    add_deep_calls(60, "", "+x", 4000);
    SOURCE_FAILS(finished(), LIMIT, "nested too deeply");
    add_deep_calls(240, "min(x,", ")", 100);
    SOURCE_FAILS(finished(), LIMIT, "nested too deeply");
    add_deep_calls(20, "x&&(", ")", 60);
    SOURCE_FAILS(finished(), LIMIT, "nested too deeply");
    add_deep_calls(300, "", "", 0);
    SOURCE_FAILS(finished(), LIMIT, "calls");
}

TEST(long_chains_of_choices_stay_flat)
{
    enum { CHOICES = 200 };
    if (!test_affords_more_kernels()) return;
    add("kernel void k(global int *x) { int i = get_global_id(0), n = x[i], a, b;\n switch (n) {");
    for (int i = 0; i < 2 * CHOICES; i++)
        add("case %d: a = %d; break;\n", i, i * i);
    add("default: a = -1; }\n");
    for (int i = 0; i < CHOICES; i++)
        add("if (n == %d) b = %d; else ", i, 3 * i);
    add("b = -2;\n x[i] = a + b; }");
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_kernel k = test_kernel(finished());
    fr_array x = test_array(s, (double[]){0, 199, 399, 400}, FR_SHAPE(4), FR_INT32);
    HOLDS(LAUNCH(k, FR_INTS(4), FR_INTS(4), ARRAY(x)), 0, 199 * 202, 399 * 399 - 2, -3);
    CHECK_OK(fr_kernel_release(k));
    CHECK_OK(fr_scope_close(s));
}

TEST(memory_is_limited)
{
    add("typedef struct { int a[2048]; } big;\n"
        "big f(int n) { big b = {{n}}; return b; }\n kernel void k(global int *x) {");
    add_repeated("*x += f(*x).a[*x];", 40);
    add("}");
    check_accepted(finished());
    check_accepted("kernel void k(global int *x) { int a[16384]; a[*x] = 1; *x = a[1]; }");
    SOURCE_FAILS("kernel void k(global int *x) { int a[9000], b[9000]; *x = a[*x] + b[*x]; }",
                 LIMIT, "65536 bytes of private memory");
    SOURCE_FAILS("typedef struct { long a[500]; } big; kernel void k(big b) {}", LIMIT,
                 "parameters of kernel 'k'");
}

TEST(a_required_group_is_limited)
{
    check_accepted("__attribute__((reqd_work_group_size(32, 16, 2))) kernel void k(void) {}");
    static const char *const groups[] = {"1025, 1, 1", "65536, 65536, 1"};
    for (int i = 0; i < 2; i++) {
        add("__attribute__((reqd_work_group_size(%s))) kernel void k(void) {}", groups[i]);
        SOURCE_FAILS(finished(), LIMIT, groups[i], "limit of 1024");
        fr_kernel k;
        fr_kernel_options options = {sizeof options, .language = FR_LANGUAGE_OPENCL};
        FAILS_WITH(fr_kernel_create(source, NULL, &options, &k), LIMIT, groups[i], "limit of 1024");
    }
}

TEST(a_kernel_is_found_by_its_name)
{
    fr_kernel k;
    const char *two = "kernel void blur(void) {} void helper(void) {} kernel void sharpen(void) {}";
    FAILS_WITH(fr_kernel_create(two, "helper", NULL, &k), ARGUMENT, "no kernel 'helper'",
               "'blur', 'sharpen'");
    FAILS_WITH(fr_kernel_create(two, NULL, NULL, &k), ARGUMENT, "'blur', 'sharpen'");
    FAILS_WITH(fr_kernel_create("void f(void) {}", NULL, NULL, &k), ARGUMENT, "no kernel");
}
