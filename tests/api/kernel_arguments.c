/* What a custom kernel says of itself, and the launches that it refuses. Little here runs. */
#include "support/arrays.h"
#include "support/events.h"
#include "support/expect.h"
#include "support/kernels.h"
#include "support/test.h"

#include <string.h>

#define ONE FR_INTS(1), FR_ANY_GROUP
#define REFUSED(launch, ...) FAILS_WITH((launch).status, __VA_ARGS__)

static const char scale_source[] =
    "kernel void scale(const global float *x, global float *y, float a)\n"
    "{ y[get_global_id(0)] = a * x[get_global_id(0)]; }";

static fr_device_info default_device(void)
{
    fr_device_info info = {.struct_size = sizeof info};
    CHECK_OK(fr_device_get_info(FR_DEFAULT_DEVICE, &info));
    return info;
}

TEST(a_kernel_describes_its_parameters)
{
    fr_kernel k =
        test_kernel(SOURCE(__attribute__((reqd_work_group_size(4, 2, 1))) kernel void described(
            const global float4 *in, global int *out, local short *room, ulong n){}));
    fr_kernel_info info = {.struct_size = sizeof info};
    REQUIRE(CHECK_OK(fr_kernel_get_info(k, &info)));
    CHECK(strcmp(info.name, "described") == 0 && info.parameter_count == 4);
    CHECK(info.result_count == 1 && info.required_group[0] == 4 && info.required_group[1] == 2);
    fr_parameter_info p = {.struct_size = sizeof p};
    REQUIRE(CHECK_OK(fr_kernel_get_parameter(k, 0, &p)));
    CHECK(p.struct_size == sizeof p && p.kind == FR_PARAMETER_INPUT && strcmp(p.name, "in") == 0);
    CHECK(p.dtype == FR_FLOAT32 && p.lanes == 4 && p.bytes == 16);
    CHECK(fr_kernel_get_parameter(k, 2, &p) == FR_OK && p.kind == FR_PARAMETER_LOCAL);
    FAILS_WITH(fr_kernel_get_parameter(k, 4, &p), INDEX, "described has 4 parameters");
    CHECK_STATUS(fr_kernel_get_info(k, NULL), FR_ERROR_ARGUMENT);
    CHECK_OK(fr_kernel_release(k));
}

TEST(creating_and_listing_check_their_arguments)
{
    const char *two = "kernel void first() {} kernel void second() {}";
    fr_kernel k = {1};
    FAILS_WITH(fr_kernel_create(NULL, NULL, NULL, &k), ARGUMENT, "the source is NULL");
    CHECK(k.id == 0);
    FAILS_WITH(fr_kernel_create(two, "first", NULL, NULL), ARGUMENT, "NULL");
    CHECK_STATUS(fr_kernel_create(two, "first", &(fr_kernel_options){0}, &k), FR_ERROR_ARGUMENT);
    CHECK(fr_kernel_create(two, "third", NULL, &k) != FR_OK && k.id == 0);

    char names[8];
    size_t length = 0;
    CHECK_OK(fr_kernel_list(two, NULL, names, sizeof names, &length));
    CHECK(strcmp(names, "first\ns") == 0 && length == strlen("first\nsecond\n"));
    FAILS_WITH(fr_kernel_list("kernel", NULL, names, sizeof names, &length), SOURCE, "<source>:1");
    CHECK(names[0] == '\0' && length == 0);
}

TEST(every_target_can_be_shown)
{
    static char text[1 << 16], other[1 << 16];
    fr_kernel k = test_kernel(SOURCE(kernel void f(global int *x, local int *room) {
        room[get_local_id(0)] = get_local_size(0);
        barrier(CLK_LOCAL_MEM_FENCE);
        x[get_global_id(0)] = room[0];
    }));
    for (fr_target target = FR_TARGET_IR; target <= FR_TARGET_C; target++) {
        size_t length = 0;
        CHECK_OK(fr_kernel_emit(k, target, FR_ANY_GROUP, text, sizeof text, &length));
        CHECK_OK(fr_kernel_emit(k, target, FR_INTS(24), other, sizeof other, NULL));
        CHECK(length > 0 && length == strlen(text) && strcmp(text, other) != 0);
        CHECK((strstr(text, "__syncthreads") != NULL) == (target == FR_TARGET_CUDA));
    }
    FAILS_WITH(fr_kernel_emit(k, 0, FR_ANY_GROUP, NULL, 0, NULL), ARGUMENT, "not a target");
    FAILS_WITH(fr_kernel_emit(k, FR_TARGET_IR, FR_INTS(0), NULL, 0, NULL), SHAPE, "(0,)");
    CHECK_OK(fr_kernel_release(k));
}

TEST(stale_handles_are_errors)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM), closed = fr_scope_open(FR_DEFAULT_STREAM);
    fr_kernel k = test_kernel(scale_source);
    fr_argument x = ZEROS(FR_FLOAT32, 4), gone = ZEROS(FR_FLOAT32, 4);
    fr_array y;
    CHECK_OK(fr_array_release(gone.array));
    CHECK_OK(fr_scope_close(closed));
    REFUSED(TRY_LAUNCH(k, ONE, x, gone, REAL(1)), STALE_HANDLE, "array handle");
    FAILS_WITH(fr_kernel_launch(closed, k, ARGUMENTS(x, x, REAL(1)), ONE, &y, 1), STALE_HANDLE,
               "scope handle");
    CHECK_STATUS(fr_kernel_release((fr_kernel){x.array.id}), FR_ERROR_STALE_HANDLE);

    CHECK_OK(fr_kernel_release(k));
    FAILS_WITH(fr_kernel_launch(s, k, ARGUMENTS(x, x, REAL(1)), ONE, &y, 1), STALE_HANDLE,
               "kernel handle");
    CHECK(fr_array_status(y) == FR_ERROR_STALE_HANDLE);
    fr_kernel_info info = {.struct_size = sizeof info};
    fr_parameter_info p = {.struct_size = sizeof p};
    CHECK_STATUS(fr_kernel_get_info(k, &info), FR_ERROR_STALE_HANDLE);
    CHECK_STATUS(fr_kernel_get_parameter(k, 0, &p), FR_ERROR_STALE_HANDLE);
    CHECK_STATUS(fr_kernel_emit(k, FR_TARGET_IR, FR_ANY_GROUP, NULL, 0, NULL),
                 FR_ERROR_STALE_HANDLE);
    CHECK_STATUS(fr_kernel_release(k), FR_ERROR_STALE_HANDLE);
    CHECK_OK(fr_scope_close(s));
}

TEST(counts_and_kinds_must_match)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_kernel k = test_kernel(scale_source);
    fr_argument x = ZEROS(FR_FLOAT32, 4);
    fr_array two[2];
    REFUSED(TRY_LAUNCH(k, ONE, x, x), ARGUMENT, "kernel_launch: scale:", "3 arguments, not 2");
    FAILS_WITH(fr_kernel_launch(s, k, ARGUMENTS(x, x, REAL(1)), ONE, two, 2), ARGUMENT,
               "1 result, not 2");
    CHECK(fr_array_status(two[0]) == FR_ERROR_ARGUMENT);
    CHECK(fr_array_status(two[1]) == FR_ERROR_ARGUMENT);
    FAILS_WITH(fr_kernel_launch(s, k, NULL, 3, ONE, two, 1), ARGUMENT, "arguments is NULL");
    FAILS_WITH(fr_kernel_launch(s, k, &x, 1, ONE, NULL, 1), ARGUMENT, "results is NULL");
    REFUSED(TRY_LAUNCH(k, ONE, REAL(1), x, REAL(1)), TYPE, "scale",
            "argument 0 (const global float *x)", "an array, not a real number");
    REFUSED(TRY_LAUNCH(k, ONE, x, x, x), TYPE, "argument 2 (float a)", "a number, not an array");
    REFUSED(TRY_LAUNCH(k, ONE, x, LOCAL(4), REAL(1)), TYPE, "*y", "not a size of local memory");
    REFUSED(TRY_LAUNCH(k, ONE, x, x, (fr_argument){0}), ARGUMENT, "0 is not a kind of argument");
    REFUSED(TRY_LAUNCH(k, ONE, ARRAY(fr_float(s, 1)), x, REAL(1)), TYPE, "*x", "untyped scalar");
    fr_array failed = fr_reshape(s, x.array, FR_SHAPE(5));
    REFUSED(TRY_LAUNCH(k, ONE, x, ARRAY(failed), REAL(1)), SHAPE, "reshape");
    CHECK_OK(fr_kernel_release(k));
    CHECK_OK(fr_scope_close(s));
}

TEST(arrays_must_have_the_type_that_is_pointed_to)
{
    static const struct {
        const char *pointee;
        fr_dtype own, other; /* Without its own, it takes any. */
    } rows[] = {{"half", FR_FLOAT16, 0},       {"char", FR_INT8, FR_BOOL},
                {"uchar4", FR_UINT8, FR_BOOL}, {"uint", FR_UINT32, 0},
                {"long2", FR_INT64, 0},        {"float2", FR_FLOAT32, FR_COMPLEX64},
                {"float4", FR_FLOAT32, 0},     {"double2", FR_FLOAT64, FR_COMPLEX128},
                {"struct pair", 0, 0},         {"void", 0, 0}};
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    bool has_float64 = default_device().has_float64;
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        if (rows[i].own == FR_FLOAT64 && !has_float64) continue;
        fr_kernel_options options = {sizeof options, .defines = &(fr_define){"T", rows[i].pointee},
                                     .define_count = 1};
        fr_kernel k = test_kernel_with("struct pair { int a, b; }; kernel void f(global T *p) {}",
                                       NULL, &options);
        for (fr_dtype dtype = FR_BOOL; dtype <= FR_COMPLEX128; dtype++) {
            fr_argument p = ZEROS(dtype, 4);
            if (fr_array_status(p.array) != FR_OK) continue;
            if (!rows[i].own || dtype == rows[i].own || dtype == rows[i].other)
                LAUNCH_ALL(k, ONE, p);
            else
                REFUSED(TRY_LAUNCH(k, ONE, p), TYPE, rows[i].pointee, fr_dtype_name(rows[i].own),
                        fr_dtype_name(dtype));
        }
        CHECK_OK(fr_kernel_release(k));
    }
    CHECK_OK(fr_scope_close(s));
}

TEST(values_must_fit_and_arrive_whole)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_kernel k = test_kernel(SOURCE(
        typedef struct {
            char tag;
            int numbers[2];
        } record;
        kernel void values(global long *out, char c, ushort u, long l, ulong big, float f, int3 v,
                           record r) {
            long all[] = {c, u, l, big, f, v.x, v.z, r.tag, r.numbers[1]};
            for (int i = 0; i < 9; i++)
                out[i] = all[i];
        }));
    int32_t v[4] = {7, 8, 9}, three[3] = {0};
    struct {
        int8_t tag;
        int32_t numbers[2];
    } r = {-3, {4, 5}};
    const fr_argument sound[] = {ARRAY(fr_empty(s, FR_SHAPE(9), FR_INT64)),
                                 INTEGER(-128),
                                 UNSIGNED(65535),
                                 INTEGER(INT64_MIN),
                                 UNSIGNED(UINT64_MAX),
                                 INTEGER(16777217),
                                 BYTES_OF(v),
                                 BYTES_OF(r)};
    HOLDS(test_try_launch(s, k, ONE, sound, 8).at[0], -128, 65535, -0x1p63, -1, 16777216, 7, 9, -3,
          5);
    const struct {
        int place;
        fr_status status;
        fr_argument argument;
        const char *parts[3];
    } rows[] = {
        {1, FR_ERROR_OVERFLOW, INTEGER(128), {"(char c)", "-128 to 127, not 128"}},
        {1, FR_ERROR_OVERFLOW, INTEGER(-129), {"not -129"}},
        {2, FR_ERROR_OVERFLOW, INTEGER(-1), {"0 to 65535, not -1"}},
        {3, FR_ERROR_OVERFLOW, UNSIGNED(1ULL << 63), {"not 9223372036854775808"}},
        {4, FR_ERROR_OVERFLOW, INTEGER(INT64_MIN), {"not -9223372036854775808"}},
        {3, FR_ERROR_TYPE, REAL(1), {"an integer, not a real number"}},
        {6, FR_ERROR_TYPE, INTEGER(1), {"(int3 v)", "bytes, not an integer"}},
        {6, FR_ERROR_ARGUMENT, BYTES_OF(three), {"16 bytes, not 12"}},
        {7, FR_ERROR_ARGUMENT, {FR_ARGUMENT_BYTES, .size = sizeof r}, {"NULL"}},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        fr_argument arguments[8];
        memcpy(arguments, sound, sizeof sound);
        arguments[rows[i].place] = rows[i].argument;
        test_failure(test_try_launch(s, k, ONE, arguments, 8).status, rows[i].status, rows[i].parts,
                     __FILE__, __LINE__);
    }
    CHECK_OK(fr_kernel_release(k));
    CHECK_OK(fr_scope_close(s));
}

TEST(grids_and_groups_must_make_sense)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_kernel k = test_kernel("kernel void f(global int *x) {}");
    fr_argument x = ZEROS(FR_INT32, 1);
    REFUSED(TRY_LAUNCH(k, FR_SCALAR_SHAPE, FR_ANY_GROUP, x), SHAPE, "grid has 0 dimensions");
    REFUSED(TRY_LAUNCH(k, FR_INTS(1, 1, 1, 1), FR_ANY_GROUP, x), SHAPE, "grid has 4 dimensions");
    REFUSED(TRY_LAUNCH(k, ((fr_ints){NULL, 2}), FR_ANY_GROUP, x), ARGUMENT, "NULL");
    REFUSED(TRY_LAUNCH(k, FR_INTS(4, -1), FR_ANY_GROUP, x), SHAPE, "(4, -1)");
    REFUSED(TRY_LAUNCH(k, FR_INTS(4), FR_INTS(0), x), SHAPE, "the group (0,)");
    REFUSED(TRY_LAUNCH(k, FR_INTS(4), FR_ALL_AXES, x), SHAPE, "group has -1 dimensions");
    REFUSED(TRY_LAUNCH(k, FR_INTS(4, 4), FR_INTS(2), x), SHAPE, "(4, 4)", "(2,)");
    REFUSED(TRY_LAUNCH(k, FR_INTS(4, 4), FR_INTS(64, 32), x), LIMIT, "(64, 32)", "1024");
    REFUSED(TRY_LAUNCH(k, FR_INTS(4, 4), FR_INTS(2, INT64_MAX), x), LIMIT, "1024");
    REFUSED(TRY_LAUNCH(k, FR_INTS(1LL << 32), FR_INTS(2), x), LIMIT, "2^31 groups");
    REFUSED(TRY_LAUNCH(k, FR_INTS(INT64_MAX, INT64_MAX), FR_ANY_GROUP, x), LIMIT, "2^31 groups");
    LAUNCH_ALL(k, FR_INTS((1LL << 32) - 2), FR_INTS(2), x);
    LAUNCH_ALL(k, FR_INTS(INT64_MAX, 0), FR_ANY_GROUP, x);
    if (default_device().max_group_size == 64)
        REFUSED(TRY_LAUNCH(k, FR_INTS(128), FR_INTS(128), x), LIMIT, "128 work-items", "64");
    CHECK_OK(fr_kernel_release(k));

    k = test_kernel(SOURCE(__attribute__((reqd_work_group_size(4, 2, 1)))
                           kernel void together(global int *x) { barrier(CLK_GLOBAL_MEM_FENCE); }));
    REFUSED(TRY_LAUNCH(k, FR_INTS(8, 8), FR_INTS(2, 4), x), SHAPE, "(2, 4)", "(4, 2, 1)");
    REFUSED(TRY_LAUNCH(k, FR_INTS(8), FR_ANY_GROUP, x), SHAPE, "(8,)", "(4, 2, 1)");
    REFUSED(TRY_LAUNCH(k, FR_INTS(8, 3), FR_ANY_GROUP, x), SHAPE, "together",
            "(4, 2) must divide the grid (8, 3)");
    LAUNCH_ALL(k, FR_INTS(8, 4, 3), FR_ANY_GROUP, x);
    CHECK_OK(fr_kernel_release(k));
    CHECK_OK(fr_scope_close(s));
}

TEST(local_memory_must_fit_the_device)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_kernel k = test_kernel(SOURCE(kernel void f(global int *x, local int *room) {
        room[x[0]] = 1;
        x[0] = room[x[1]];
    }));
    fr_argument x = ZEROS(FR_INT32, 2);
    REFUSED(TRY_LAUNCH(k, ONE, x, INTEGER(4)), TYPE, "(local int *room)", "not an integer");
    REFUSED(TRY_LAUNCH(k, ONE, x, LOCAL(0)), ARGUMENT, "*room", "not 0");
    REFUSED(TRY_LAUNCH(k, ONE, x, LOCAL(UINT64_MAX)), LIMIT, "*room", "local memory");
    REFUSED(TRY_LAUNCH(k, ONE, x, LOCAL(1 << 30)), LIMIT, "1073741824 bytes of local memory",
            default_device().name);
    for (uint64_t bytes = 4; bytes < 400; bytes += 4) /* More variants than are kept. */
        LAUNCH_ALL(k, ONE, x, LOCAL(bytes));
    CHECK_OK(fr_kernel_release(k));
    CHECK_OK(fr_scope_close(s));
}

TEST(a_chosen_group_leaves_room_for_private_memory)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_kernel k = test_kernel(SOURCE(kernel void f(global int *x) {
        int own[15000];
        own[x[0]] = 1;
        barrier(CLK_GLOBAL_MEM_FENCE);
        x[0] = own[x[1]];
    }));
    for (int turn = 0; turn < 2; turn++)
        LAUNCH_ALL(k, FR_INTS(1024), FR_ANY_GROUP, ZEROS(FR_INT32, 2));
    CHECK_OK(fr_kernel_release(k));
    CHECK_OK(fr_scope_close(s));
}

TEST(a_native_kernel_needs_its_own_kind_of_device)
{
    test_lane cpu = test_open_lane("cpu");
    fr_scope s = cpu.scope;
    fr_kernel_options options = {sizeof options, .language = FR_LANGUAGE_OPENCL};
    fr_kernel k = test_kernel_with(scale_source, "scale", &options);
    fr_argument x = ZEROS(FR_FLOAT32, 4);
    REFUSED(TRY_LAUNCH(k, ONE, x, x, REAL(1)), UNSUPPORTED, "scale", "native OpenCL C", "cpu");
    FAILS_WITH(fr_kernel_emit(k, FR_TARGET_IR, FR_ANY_GROUP, NULL, 0, NULL), UNSUPPORTED, "native");
    CHECK_OK(fr_kernel_release(k));
    test_close_lane(cpu);
}

TEST(arrays_must_be_on_one_device)
{
    if (strncmp(default_device().name, "cpu", 3) == 0) {
        test_skip("it takes a second device");
        return;
    }
    test_lane cpu = test_open_lane("cpu");
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_kernel k = test_kernel(scale_source);
    fr_argument on_cpu = ARRAY(fr_ones(cpu.scope, FR_SHAPE(1), FR_FLOAT32));
    REFUSED(TRY_LAUNCH(k, ONE, ZEROS(FR_FLOAT32, 1), on_cpu, REAL(1)), MIXED_DEVICES, "scale", "*y",
            "cpu", default_device().name);
    fr_array y = LAUNCH(k, ONE, on_cpu, on_cpu, REAL(3));
    fr_array_info info = {.struct_size = sizeof info};
    CHECK(fr_array_get_info(y, &info) == FR_OK && strncmp(info.device, "cpu", 3) == 0);
    HOLDS(y, 3);
    CHECK_OK(fr_kernel_release(k));
    CHECK_OK(fr_scope_close(s));
    test_close_lane(cpu);
}
