/* Custom kernels. None loops or prints, and only one that touches no memory runs unchecked. */
#include "misuse/arguments.h"

#define KERNEL HANDLE(fr_kernel, KERNELS)

/* Each item of any grid has an element of its own, so that no kernel races with itself. */
#define ITEM                                                                                    \
    "size_t i = get_global_id(0) + get_global_size(0) * (get_global_id(1) + get_global_size(1)" \
    " * get_global_id(2));"

static const char *const checked_sources[] = {
    "kernel void k(global float *x, float a) {" ITEM "x[i] *= a; }",
    "kernel void k(const global int *a, global long *b, global uchar *c, uint n, char4 v) {" ITEM
    "if (i < n) { b[i] = a[i] / v.x; c[i] = v.w; } }",
    "kernel void k(global float *x, local float *t) {" ITEM
    "if (get_local_id(0) + get_local_id(1) + get_local_id(2) == 0) t[0] = 2;"
    "barrier(CLK_LOCAL_MEM_FENCE); x[i] = t[0]; }",
    "typedef struct { int n; float f; } pair;"
    "__attribute__((reqd_work_group_size(2, 1, 1))) kernel void k(global pair *p, pair q) {" ITEM
    "p[i] = q; }",
    "#include \"included.h\"\nkernel void k(global void *x, constant short *y) {" ITEM
    "((global char *)x)[i] = y[INCLUDED]; } kernel void other(void) {}",
    "kernel void k(const global float *x, ulong n) {}",
};

static const char *const idle_sources[] = {
    [FR_LANGUAGE_PORTABLE] = "kernel void k(global float *x, int n) {}",
    [FR_LANGUAGE_CUDA] = "extern \"C\" __global__ void k(float *x, int n) {}",
    [FR_LANGUAGE_OPENCL] = "__kernel void k(__global float *x, int n) {}",
};

static const char *draw_source(call *c, const fr_kernel_options **sized)
{
    fr_define *defines = borrowed(c, 2 * sizeof *defines);
    const char **folders = borrowed(c, sizeof *folders);
    size_t define_count = (size_t)draw(0, 2);
    for (size_t i = 0; i < define_count; i++)
        defines[i] = (fr_define){i ? TEXT("F(x)", "G(a, ...)") : TEXT("N"), OPTIONAL_TEXT("1 + 2")};
    *folders = TEXT("folder.npy");
    fr_kernel_options options = {.path = OPTIONAL_TEXT("k.cl", "folder.npy/k.cl"),
                                 .defines = or_null(c, defines, define_count),
                                 .define_count = define_count,
                                 .include_folders = or_null(c, (void *)folders, 1),
                                 .include_folder_count = 1};
    const char *source = one_in(5) ? NULL : TEXT(PICK(checked_sources));
    if (!source && !c->flaw) {
        options.language = (fr_language)ENUM(FR_LANGUAGE_PORTABLE, FR_LANGUAGE_OPENCL);
        options.unchecked = BOOL;
        source = idle_sources[(size_t)options.language % COUNT_OF(idle_sources)];
    }
    *sized = OPTIONS(options);
    return source;
}

CUSTOM_ROW(fr_kernel_create, NAMES_ITS_INPUT | OFTEN)
{
    const fr_kernel_options *options;
    const char *source = draw_source(c, &options);
    JUDGE(fr_kernel_create(source, OPTIONAL_TEXT("k"), options, NEW(fr_kernel, KERNELS)));
}

CUSTOM_ROW(fr_kernel_list, NAMES_ITS_INPUT)
{
    const fr_kernel_options *options;
    const char *source = draw_source(c, &options);
    JUDGE(fr_kernel_list(source, options, TEXT_AND_LENGTH_OUT));
}

RELEASE(fr_kernel_release, KERNELS)
ROW(fr_kernel_get_info, QUICK, KERNEL, INFO(fr_kernel_info))
ROW(fr_kernel_get_parameter, QUICK, KERNEL, (size_t)INTEGER(0, 4), INFO(fr_parameter_info))
ROW(fr_kernel_emit, QUICK, KERNEL, (fr_target)ENUM(FR_TARGET_IR, FR_TARGET_C),
    BOOL ? FR_ANY_GROUP : INTEGERS(draw(1, 3), 1, 4), TEXT_AND_LENGTH_OUT)

static fr_argument_kind kind_for(const fr_parameter_info *p)
{
    if (p->kind == FR_PARAMETER_LOCAL) return FR_ARGUMENT_LOCAL;
    if (p->kind != FR_PARAMETER_VALUE) return FR_ARGUMENT_ARRAY;
    if (!p->dtype || p->lanes > 1 || one_in(4)) return FR_ARGUMENT_BYTES;
    if (p->dtype >= FR_FLOAT16) return FR_ARGUMENT_REAL;
    return BOOL ? FR_ARGUMENT_INTEGER : FR_ARGUMENT_UNSIGNED;
}

static fr_array array_for(call *c, const fr_parameter_info *p)
{
    fr_ints shape = one_in(8) ? tame_shape(c) : USUAL_SHAPE;
    fr_array array = stored_array(c, shape, p->dtype ? p->dtype : FR_INT64);
    return one_in(4) ? temporary(c, fr_flip(live_scope(c), array, FR_ALL_AXES)) : array;
}

/* The fields that its kind does not name hold POISON. */
static void draw_argument(call *c, const fr_parameter_info *p, fr_argument *a)
{
    a->kind =
        is_wild(c) ? (fr_argument_kind)ENUM(FR_ARGUMENT_ARRAY, FR_ARGUMENT_LOCAL) : kind_for(p);
    if (a->kind == FR_ARGUMENT_ARRAY) a->array = or_wild(c, array_for(c, p));
    if (a->kind == FR_ARGUMENT_INTEGER) a->integer = INTEGER(0, 20);
    if (a->kind == FR_ARGUMENT_UNSIGNED) a->unsigned_integer = (uint64_t)INTEGER(0, 20);
    if (a->kind == FR_ARGUMENT_REAL) a->real = REAL(-2, 2);
    if (a->kind == FR_ARGUMENT_LOCAL) a->size = (uint64_t)INTEGER(4, 4);
    if (a->kind != FR_ARGUMENT_BYTES) return;
    a->size = is_wild(c) ? (uint64_t)draw(0, 5000) : p->bytes;
    a->bytes = or_null(c, borrowed(c, a->size), 1);
}

static bool is_long_grid(fr_ints grid)
{
    return grid.items && grid.count <= 3 && span_of(grid) > LIGHT_ELEMENTS;
}

static bool has_output_elements(fr_kernel kernel, const fr_argument *arguments, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        fr_parameter_info p = {.struct_size = sizeof p};
        fr_kernel_get_parameter(kernel, i, &p);
        if (p.kind == FR_PARAMETER_OUTPUT && arguments[i].kind == FR_ARGUMENT_ARRAY &&
            describe(arguments[i].array).info.size)
            return true;
    }
    return false;
}

CUSTOM_ROW(fr_kernel_launch, COMPUTES | OFTEN)
{
    fr_kernel kernel = KERNEL;
    fr_kernel_info info = {sizeof info, .parameter_count = COUNT, .result_count = COUNT / 2};
    if (!is_wild(c)) fr_kernel_get_info(kernel, &info);
    size_t count = info.parameter_count;
    fr_argument *arguments = borrowed(c, count * sizeof *arguments);
    for (size_t i = 0; i < count; i++) {
        fr_parameter_info p = {sizeof p, FR_PARAMETER_VALUE, .dtype = FR_INT32, .bytes = 4};
        fr_kernel_get_parameter(kernel, i, &p);
        if (i < 6)
            draw_argument(c, &p, &arguments[i]);
        else
            arguments[i] = arguments[0];
    }
    int64_t dimensions = draw(1, 3);
    fr_ints grid = INTEGERS(dimensions, one_in(8) ? 0 : 2, dimensions == 1 ? 20 : 3);
    /* A launch that has no elements to give starts at once, so its grid must be short. */
    if (is_long_grid(grid) && !has_output_elements(kernel, arguments, count))
        grid = integers(c, 1, 2, 2);
    c->is_heavy |= is_long_grid(grid);
    JUDGE(fr_kernel_launch(SCOPE, kernel, or_null(c, arguments, count), count, grid,
                           BOOL ? FR_ANY_GROUP : INTEGERS(dimensions, 1, 2),
                           RESULTS(info.result_count), info.result_count));
}
