/* Custom kernels, from their source to their results. */
#include "support/kernels.h"
#include "faults/harness/wrapper.h"
#include "inputs.h"
#include "support/scratch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char adding[] =
    SOURCE(kernel void add(const global int *x, global int *a, global int *b) {
        size_t i = get_global_id(0);
        a[i] += x[i];
        b[i] = 1;
    });

static fr_status add(fr_scope s, fr_kernel k, fr_array x, fr_array first, fr_array results[2])
{
    return fr_kernel_launch(s, k, ARGUMENTS(ARRAY(x), ARRAY(first), ARRAY(first)), FR_INTS(3),
                            FR_ANY_GROUP, results, 2);
}

static void with_kernel(const char *source, const fr_kernel_options *options,
                        void (*use)(fr_scope s, fr_kernel k))
{
    fr_kernel k;
    if (!SUCCEEDS(fr_kernel_create(source, NULL, options, &k))) return;
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    use(s, k);
    CHECK_OK(fr_kernel_release(k));
    CHECK_OK(fr_scope_close(s));
}

static void launch_twice(fr_scope s, fr_kernel k)
{
    fr_array x = INT32S(s, 1, 2, 3), r[2];
    SUCCEEDS(add(s, k, x, x, r));
    SUCCEEDS(add(s, k, r[0], r[0], r));
    GIVES(r[0], 4, 8, 12);
}

SCENARIO(checked_kernel, ANY, .costly_on = OPENCL)
{
    with_kernel(adding, NULL, launch_twice);
}

/* On a GPU this reaches the helper process. */
SCENARIO(kernel_built_apart, DRIVERS, .costly_on = DRIVERS, .has_empty_cache = true,
         .kinds = KIND(FR_FAULT_HOST_MEMORY) | KIND(FR_FAULT_THREAD) | KIND(FR_FAULT_FILE))
{
    with_kernel(adding, NULL, launch_twice);
}

static void launch_in_a_function(fr_scope s, fr_kernel k)
{
    fr_array p = fr_placeholder(s, FR_SHAPE(3), FR_INT32), x = INT32S(s, 1, 2, 3), r[2], y;
    add(s, k, x, x, r);
    add(s, k, r[0], p, r);
    fr_function f;
    if (!SUCCEEDS(fr_function_create(&p, 1, r, 1, &f))) return;
    SUCCEEDS(fr_function_call(s, f, &x, 1, NULL, &y, 1));
    GIVES(y, 3, 6, 9);
    CHECK_OK(fr_function_release(f));
}

SCENARIO(kernel_in_a_function, CPU | CUDA)
{
    with_kernel(adding, NULL, launch_in_a_function);
}

/* With empty results, only the stream can tell. */
static void launch_astray(fr_scope s, fr_kernel k)
{
    fr_array none = fr_zeros(s, FR_SHAPE(0), FR_INT32), r[2];
    fr_status status = add(s, k, none, none, r);
    CHECK(fr_array_status(r[1]) == status);
    ENDS_WITH(fr_stream_synchronize(FR_DEFAULT_STREAM), SUCCEEDS(status) ? FR_ERROR_INDEX : FR_OK);
    fr_array two = INT32S(s, 1, 2);
    add(s, k, two, two, r);
    ENDS_WITH(fr_eval(r, 1), FR_ERROR_INDEX);
}

SCENARIO(stray_accesses, ANY, .costly_on = OPENCL, .needs_values = true)
{
    with_kernel(adding, NULL, launch_astray);
}

static char printed[64];
static bool is_listening;

WRAPPER(fwrite, size_t, const void *start, size_t size, size_t count, FILE *file)
{
    if (!is_listening || file != stdout) return __real_fwrite(start, size, count, file);
    size_t length = strlen(printed);
    snprintf(printed + length, sizeof printed - length, "%.*s", (int)(size * count),
             (const char *)start);
    return count;
}

static void launch_and_listen(fr_scope s, fr_kernel k)
{
    fr_array result;
    printed[0] = '\0';
    is_listening = true;
    fr_kernel_launch(s, k, ARGUMENTS(ARRAY(INT32S(s, 6))), FR_INTS(1), FR_ANY_GROUP, &result, 1);
    if (GIVES(result, 7)) CHECK_THAT(strcmp(printed, "6 is 1.50 1,2") == 0, "\"%s\"", printed);
    SUCCEEDS(fr_stream_synchronize(FR_DEFAULT_STREAM));
    is_listening = false;
}

SCENARIO(printing_kernel, ANY, .costly_on = OPENCL, .needs_values = true)
{
    with_kernel(SOURCE(kernel void tell(global int *x) {
                    printf("%d %s %.2f %v2d", x[0]++, "is", 1.5f, (int2)(1, 2));
                }),
                NULL, launch_and_listen);
}

static void launch_native(fr_scope s, fr_kernel k)
{
    fr_array result;
    fr_kernel_launch(s, k, ARGUMENTS(ARRAY(INT32S(s, 1, 2)), INTEGER(5)), FR_INTS(2), FR_INTS(2),
                     &result, 1);
    GIVES(result, 15, 30);
}

SCENARIO(native_kernel, DRIVERS, .costly_on = OPENCL)
{
    bool is_cuda = sweep_backend() == CUDA;
    with_kernel(is_cuda
                    ? "__global__ void scale(int *x, int by) { x[threadIdx.x] *= by * N; }"
                    : "kernel void scale(global int *x, int by) { x[get_local_id(0)] *= by * N; }",
                &(fr_kernel_options){sizeof(fr_kernel_options),
                                     is_cuda ? FR_LANGUAGE_CUDA : FR_LANGUAGE_OPENCL,
                                     .defines = &(fr_define){"N", "3"}, .define_count = 1},
                launch_native);
}

static const char header[] = "#pragma once\n"
                             "#define JOIN(a, b) a##b\n"
                             "#define SUM(...) add3(__VA_ARGS__)\n"
                             "#define QUOTED(x) #x\n"
                             "#if defined(WIDTH) && WIDTH > 2\n"
                             "typedef struct { int first; float2 pair; int rest[3]; } record;\n"
                             "#endif\n"
                             "enum { LOW, HIGH = 4 };\n"
                             "constant int table[] = {1, 2, [3] = 4};\n"
                             "int add3(int a, int b, int c) { return a + b + c; }\n";

/* Much of the language. */
static const char varied[] = "#include \"varied.h\"\n" SOURCE(
    kernel void varied(const global int *x, global int *out, local int *spare, record given) {
        local int shared[WIDTH];
        int i = get_local_id(0), JOIN(to, tal) = sizeof QUOTED(a b), own[4] = {0};
        shared[i] = spare[i] = x[i];
        barrier(CLK_LOCAL_MEM_FENCE);
        local int *chosen = i & 1 ? shared : spare;
        for (int j = 0; j < WIDTH; j++) {
            switch (j) {
            case LOW: continue;
            case 2: total += table[i]; break;
            default: own[j] = chosen[j];
            }
        }
        record copy = given;
        float4 v = (float4)(copy.pair, vload2(0, (float[]){1, 2}).yx);
        do
            total += convert_int_sat(dot(v, v) + pow(v.x, 2));
        while (total < 0);
        total += sub_group_reduce_add(x[i]) > 99;
        atomic_add(&out[i & 1], SUM(total, own[i], clamp(copy.rest[i % 3], 0, HIGH)));
    });

static const fr_kernel_options varied_options = {sizeof varied_options,
                                                 .path = "varied.cl",
                                                 .defines = &(const fr_define){"WIDTH", "4"},
                                                 .define_count = 1,
                                                 .include_folders = (const char *const[]){"."},
                                                 .include_folder_count = 1};

static void write_header(void)
{
    CHECK(scratch_write("varied.h", header, sizeof header - 1));
}

static void launch_varied(fr_scope s, fr_kernel k)
{
    const struct {
        int32_t first;
        _Alignas(8) float pair[2];
        int32_t rest[3];
    } given = {1, {2, 3}, {4, 5, -6}};
    fr_array result;
    fr_kernel_launch(
        s, k,
        ARGUMENTS(ARRAY(INT32S(s, 1, 2, 3, 4)), ARRAY(INT32S(s, 0, 0)), LOCAL(16), BYTES_OF(given)),
        FR_INTS(4), FR_INTS(4), &result, 1);
    OBSERVE(result);
}

SCENARIO(varied_kernel, ANY, .costly_on = OPENCL, .prepare = write_header)
{
    with_kernel(varied, &varied_options, launch_varied);
}

static void write_header_for_a_phone(void)
{
    write_header();
    setenv("FERRULE_CAPABILITIES", "phone", true);
}

/* It is translated again, without float64, and its subgroups are emulated. */
SCENARIO(varied_kernel_on_a_phone, CPU, .prepare = write_header_for_a_phone, .is_slow = true)
{
    varied_kernel();
}

static void emit_all(fr_scope s, fr_kernel k)
{
    (void)s;
    static char text[1 << 18];
    size_t length = 0;
    for (fr_target target = FR_TARGET_IR; target <= FR_TARGET_C; target++) {
        if (!SUCCEEDS(fr_kernel_emit(k, target, FR_INTS(4), text, sizeof text, &length))) return;
        REQUIRE(length < sizeof text);
        OBSERVE_BYTES(text, length);
    }
}

SCENARIO(emitted_sources, CPU, .is_slow = true, .prepare = write_header)
{
    with_kernel(varied, &varied_options, emit_all);
}

SCENARIO(listed_and_mistaken_sources, CPU)
{
    static const char *const mistaken[] = {
        "#define TWICE(x) x x\nkernel void f(global int *x) { *x = TWICE(1); }",
        "kernel void f(global int *x) { *x = (float2)(1, 2); }",
        "#include \"missing.h\"",
        "int g(int x) { return g(x); }\nkernel void f(global int *x) { *x = g(1); }",
    };
    char names[16];
    if (SUCCEEDS(fr_kernel_list(adding, NULL, names, sizeof names, NULL)))
        CHECK(strcmp(names, "add\n") == 0);
    for (size_t i = 0; i < sizeof mistaken / sizeof *mistaken; i++)
        ENDS_WITH(fr_kernel_list(mistaken[i], NULL, NULL, 0, NULL), FR_ERROR_SOURCE);
}
