/* Custom kernels: OpenCL C, verified once, that runs on CUDA, OpenCL and the CPU.
 *
 *     fr_kernel scale;
 *     fr_kernel_create("kernel void scale(global float *x, float a) { x[get_global_id(0)] *= a; }",
 *                      "scale", NULL, &scale);
 *     fr_argument arguments[] = {{FR_ARGUMENT_ARRAY, .array = x}, {FR_ARGUMENT_REAL, .real = 2}};
 *     fr_kernel_launch(s, scale, arguments, 2, FR_INTS(n), FR_ANY_GROUP, &scaled, 1);
 *
 * docs/kernels.md describes the language and its limits. */
#ifndef FERRULE_KERNEL_H
#define FERRULE_KERNEL_H

#include <ferrule/types.h>

FR_BEGIN_DECLS

/* clang-format off */
typedef struct fr_kernel { uint64_t id; } fr_kernel;
/* clang-format on */

typedef enum fr_language {
    FR_LANGUAGE_PORTABLE = 0, /* OpenCL C 1.2, for every device. */
    FR_LANGUAGE_CUDA = 1,     /* These two go to one kind of device as they are, unchecked. */
    FR_LANGUAGE_OPENCL = 2,
    FR_LANGUAGE_FORCE_32 = 0x7fffffff
} fr_language;

/* As `#define name value`. The name may have parameters. A NULL value is "1". */
typedef struct fr_define {
    const char *name, *value;
} fr_define;

typedef struct fr_kernel_options {
    uint32_t struct_size;
    fr_language language;
    /* What messages call the source; NULL for "<source>". #include "..." looks in its folder first.
     */
    const char *path;
    const fr_define *defines;
    size_t define_count;
    const char *const *include_folders;
    size_t include_folder_count;
    bool unchecked; /* No bounds checks: a stray access can then do anything, a crash included. */
} fr_kernel_options;

/* Verifies UTF-8 `source`, and makes a kernel of its function `name`; NULL names the only one. It
 * needs no device, and reads included files now (and again for a device without float64). `options`
 * may be NULL. A mistake is FR_ERROR_SOURCE, and the message shows its file, line and column. On
 * failure the kernel's id is 0. */
FR_API fr_status fr_kernel_create(const char *source, const char *name,
                                  const fr_kernel_options *options, fr_kernel *kernel);

/* Launches that have been recorded are not affected. */
FR_API fr_status fr_kernel_release(fr_kernel kernel);

/* Verifies a source, and gives the names of its kernels, each followed by a newline. Writes `text`
 * as snprintf would; `length`, if not NULL, gets the full length. */
FR_API fr_status fr_kernel_list(const char *source, const fr_kernel_options *options, char *text,
                                size_t capacity, size_t *length);

/* Strings in these two last as long as the kernel's handle. */
typedef struct fr_kernel_info {
    uint32_t struct_size;
    const char *name;
    size_t parameter_count, result_count;
    int64_t required_group[3]; /* From reqd_work_group_size; zeros without it. */
    /* It calls printf, so its launches may wait, to write what earlier ones printed. */
    bool prints;
} fr_kernel_info;

typedef enum fr_parameter_kind {
    FR_PARAMETER_INPUT = 1,  /* A const global pointer or a constant one. It takes an array. */
    FR_PARAMETER_OUTPUT = 2, /* Any other global pointer. It takes an array, and gives a result. */
    FR_PARAMETER_LOCAL = 3,  /* A local pointer. It takes a size. */
    FR_PARAMETER_VALUE = 4,  /* It takes bytes, or a number if it is a scalar. */
    FR_PARAMETER_FORCE_32 = 0x7fffffff
} fr_parameter_kind;

typedef struct fr_parameter_info {
    uint32_t struct_size;
    fr_parameter_kind kind;
    const char *name;
    const char *type; /* Such as "const global float4 *". */
    /* The rest describes the value, or what is pointed to. A struct and void have no dtype. */
    fr_dtype dtype;
    uint32_t lanes; /* A vector's length; otherwise 1. */
    uint64_t bytes;
} fr_parameter_info;

FR_API fr_status fr_kernel_get_info(fr_kernel kernel, fr_kernel_info *info);
FR_API fr_status fr_kernel_get_parameter(fr_kernel kernel, size_t index, fr_parameter_info *info);

typedef enum fr_argument_kind {
    FR_ARGUMENT_ARRAY = 1,   /* Of the parameter's dtype, if it has one; of any shape and layout. */
    FR_ARGUMENT_INTEGER = 2, /* These two must fit an integer parameter, and round to a real one. */
    FR_ARGUMENT_UNSIGNED = 3,
    FR_ARGUMENT_REAL = 4,  /* For a float or a double. */
    FR_ARGUMENT_BYTES = 5, /* `size` bytes at `bytes`: any value, laid out as in OpenCL C. */
    FR_ARGUMENT_LOCAL = 6, /* `size` bytes of local memory. */
    FR_ARGUMENT_FORCE_32 = 0x7fffffff
} fr_argument_kind;

/* Only the fields of its kind are read. */
typedef struct fr_argument {
    fr_argument_kind kind;
    fr_array array;
    int64_t integer;
    uint64_t unsigned_integer;
    double real;
    const void *bytes;
    uint64_t size;
} fr_argument;

#define FR_ANY_GROUP (FR_LITERAL(fr_ints){NULL, 0})

/* Records a launch over `grid` work-items, in 1 to 3 dimensions, and gives `results` an array for
 * each output parameter, which the scope owns. On failure every result carries the error.
 *
 * The kernel sees each array in row-major order, and changes none: an output's array gives its
 * result a shape and first contents. Like any operation a launch is lazy, but it never runs twice.
 * A stray access fails every result, with FR_ERROR_INDEX. A launch whose results are none, or all
 * empty, is started at once, and the next fr_stream_synchronize gets its error.
 *
 * `group` has the grid's dimensions, or is FR_ANY_GROUP. It must divide the grid if items work
 * together, through barriers or subgroups, or if the kernel is native. */
FR_API fr_status fr_kernel_launch(fr_scope scope, fr_kernel kernel, const fr_argument *arguments,
                                  size_t argument_count, fr_ints grid, fr_ints group,
                                  fr_array *results, size_t result_count);

typedef enum fr_target {
    FR_TARGET_IR = 1,
    FR_TARGET_CUDA = 2,
    FR_TARGET_OPENCL = 3,
    FR_TARGET_C = 4,
    FR_TARGET_FORCE_32 = 0x7fffffff
} fr_target;

/* Shows, for people, what a portable kernel becomes for such groups. It needs no device. Writes
 * `text` and `length` as fr_kernel_list does. */
FR_API fr_status fr_kernel_emit(fr_kernel kernel, fr_target target, fr_ints group, char *text,
                                size_t capacity, size_t *length);

FR_END_DECLS

#endif
