/* Kernel sources: verified, written out for each GPU back end, and run on the CPU. A vendor's
 * compiler is left out, since its time is not Ferrule's. */
#include "case.h"

#include <stdio.h>

/* Text in which each '@' stands for a number, and each '$' for the one before. */
static void print_numbered(FILE *source, const char *text, int number)
{
    for (; *text; text++) {
        if (*text == '@' || *text == '$')
            fprintf(source, "%d", number - (*text == '$'));
        else
            fputc(*text, source);
    }
}

/* Text that is written once, and then text that is written for each of 1 to n. */
typedef struct {
    const char *once, *each;
} part;

#define KERNEL "kernel void k(global int *x) { int v = x[0];\n"
#define END "x[0] = v; }\n"

static void run_on_cpu(fr_kernel kernel, int wanted)
{
    fr_device cpu;
    fr_stream stream;
    require(fr_device_open("cpu", &cpu));
    require(fr_device_default_stream(cpu, &stream));
    fr_scope s = fr_scope_open(stream);
    int32_t values[2] = {0, 1};
    fr_array x = fr_from_host(s, values, sizeof values, FR_SHAPE(2), FR_INT32);
    require(fr_kernel_launch(s, kernel, &(fr_argument){FR_ARGUMENT_ARRAY, .array = x}, 1,
                             FR_INTS(1), FR_INTS(1), &x, 1));
    require(fr_to_host(x, values, sizeof values));
    if (values[0] != wanted) fail("the kernel gave %d, not %d", values[0], wanted);
    require(fr_scope_close(s));
    require(fr_stream_release(stream));
    require(fr_device_release(cpu));
}

/* The kernel is given {0, 1}, and must write n. */
static void build_and_run(const part *parts, int n)
{
    char *text;
    size_t length;
    FILE *source = require_memory(open_memstream(&text, &length));
    for (const part *p = parts; p->once; p++) {
        print_numbered(source, p->once, n);
        for (int i = 1; p->each && i <= n; i++)
            print_numbered(source, p->each, i);
    }
    fclose(source);
    fr_kernel kernel;
    require(fr_kernel_create(text, "k", NULL, &kernel));
    free(text);
    require(fr_kernel_emit(kernel, FR_TARGET_CUDA, FR_INTS(width), NULL, 0, &length));
    require(fr_kernel_emit(kernel, FR_TARGET_OPENCL, FR_INTS(width), NULL, 0, &length));
    run_on_cpu(kernel, n);
    require(fr_kernel_release(kernel));
}

#define SOURCE(name, ...)                                                \
    static void name(fr_scope s, int n)                                  \
    {                                                                    \
        (void)s;                                                         \
        build_and_run((const part[]){__VA_ARGS__, {END, NULL}, {0}}, n); \
    }

SOURCE(statements, {KERNEL, "v = max(v, @);\n"})
SOURCE(accesses, {KERNEL, "x[v >> 30] += x[1];\n"}, {"v = x[0];", NULL})
SOURCE(variables, {KERNEL "int one = x[1];", "int v@ = one + $;\n"}, {"", "v = max(v, v@);\n"})
SOURCE(branches, {KERNEL, "int v@ = 0; if (v < @) v@ = 1; v += v@;\n"})
SOURCE(loops, {KERNEL "int one = x[1];", "for (int i = 0; i < one; i++) v++;\n"})
SOURCE(switch_cases, {KERNEL "switch (v + @) {", "case @: v = @; break;\n"}, {"}", NULL})
SOURCE(inlined_functions, {"", "int f@(int v) { return max(v, @); }\n"}, {KERNEL, "v = f@(v);\n"})
SOURCE(kernels, {"", "kernel void k@(global int *x) { x[0] = @; }\n"}, {KERNEL "v = @;", NULL})
SOURCE(macros, {"", "#define M@(v) max(v, @)\n"}, {KERNEL, "v = M@(v);\n"})
SOURCE(types, {"", "typedef struct s@ { int m; } t@; enum { E@ = @ };\n"},
       {KERNEL, "v = max(v, (int)(E@ * sizeof(t@) / 4));\n"})
SOURCE(members, {"struct s {", "char m@;\n"}, {"};" KERNEL "struct s t;", "t.m@ = 1; v += t.m@;\n"})
SOURCE(initialisers, {"constant int table[] = {0", ", @"}, {"};" KERNEL "v = table[v + @];", NULL})
SOURCE(constants, {"", "constant int c@[] = {@};\n"}, {KERNEL, "v = max(v, c@[v >> 30]);\n"})

/* Many variables live through many regions. */
SOURCE(live_in_branches, {KERNEL, "int v@ = 0;\n"}, {"", "if (v < @) v@ = 1;\n"},
       {"", "v += v@;\n"})
SOURCE(live_in_loops, {KERNEL "int one = x[1];", "int v@ = 0;\n"},
       {"", "for (int i = 0; i < one; i++) v@++;\n"}, {"", "v += v@;\n"})
SOURCE(live_at_barriers, {KERNEL, "int v@ = max(x[1], v - @); barrier(CLK_GLOBAL_MEM_FENCE);\n"},
       {"", "v += v@;\n"})
SOURCE(early_returns, {KERNEL, "if (v == -@) return; v++;\n"})
SOURCE(pointer_choices, {KERNEL "global int *p = x + 1;", "p = v == -@ ? x : p; v += *p;\n"})
SOURCE(prints, {KERNEL, "if (v++ < 0) printf(\"@\");\n"})

const scale_case source_cases[] = {
    {"statements", 400, statements, NULL},
    {"accesses", 100, accesses, NULL},
    {"variables", 200, variables, NULL},
    {"branches", 200, branches, NULL},
    {"loops", 100, loops, NULL},
    {"switch_cases", 200, switch_cases, NULL},
    {"inlined_functions", 200, inlined_functions, NULL},
    {"kernels", 400, kernels, NULL},
    {"macros", 400, macros, NULL},
    {"types", 200, types, NULL},
    {"members", 200, members, NULL},
    {"initialisers", 4000, initialisers, NULL},
    {"constants", 100, constants, NULL},
    {"live_in_branches", 200, live_in_branches, NULL},
    {"live_in_loops", 100, live_in_loops, NULL},
    {"live_at_barriers", 100, live_at_barriers, NULL},
    {"early_returns", 200, early_returns, NULL},
    {"pointer_choices", 100, pointer_choices, NULL},
    {"prints", 50, prints, NULL},
    {0},
};
