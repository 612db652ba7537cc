/* CUDA C and OpenCL C that go to their own kind of device as they are. */
#include "support/arrays.h"
#include "support/expect.h"
#include "support/kernels.h"
#include "support/scratch.h"
#include "support/test.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static fr_scope s;
static fr_language language;
static fr_device_info info = {.struct_size = sizeof info};

static bool takes_native_kernels(void)
{
    if (!s.id) s = fr_scope_open(FR_DEFAULT_STREAM);
    if (!CHECK_OK(fr_device_get_info(FR_DEFAULT_DEVICE, &info))) return false;
    language = strncmp(info.name, "cuda", 4) == 0 ? FR_LANGUAGE_CUDA : FR_LANGUAGE_OPENCL;
    if (strncmp(info.name, "cpu", 3) != 0) return true;
    test_skip("the CPU has no language of its own");
    return false;
}

/* The mock driver runs nothing. */
static bool has_values(void)
{
    const char *setting = getenv("FERRULE_TEST_VALUES");
    return !setting || strcmp(setting, "0") != 0;
}

static fr_kernel native(const char *name, const char *cuda, const char *opencl)
{
    const fr_define defines[] = {{"FACTOR", "3"}};
    fr_kernel_options options = {sizeof options, language, .defines = defines, .define_count = 1};
    return test_kernel_with(language == FR_LANGUAGE_CUDA ? cuda : opencl, name, &options);
}

static void gives(fr_array array, int32_t expected)
{
    int32_t result = 0;
    if (READ_INTO(result, array) && has_values())
        CHECK_THAT(result == expected, "%d is not %d", result, expected);
}

TEST(a_launch_has_three_dimensions)
{
    if (!takes_native_kernels()) return;
    fr_kernel kernel =
        native(NULL, SOURCE(extern "C" __global__ void place(int *out) {
                   int x = blockIdx.x * blockDim.x + threadIdx.x,
                       y = blockIdx.y * blockDim.y + threadIdx.y;
                   int z = blockIdx.z * blockDim.z + threadIdx.z;
                   out[(z * 6 + y) * 4 + x] = threadIdx.y + 10 * blockIdx.z + 100 * gridDim.y;
               }),
               SOURCE(kernel void place(global int *out) {
                   int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
                   out[(z * 6 + y) * 4 + x] =
                       get_local_id(1) + 10 * get_group_id(2) + 100 * get_num_groups(1);
               }));
    int32_t places[10][6][4];
    fr_array result = LAUNCH(kernel, FR_INTS(4, 6, 10), FR_INTS(4, 3, 2), ZEROS(FR_INT32, 240));
    int wrong = !READ_INTO(places, result);
    for (int i = 0; i < 240 && has_values(); i++)
        wrong += places[i / 24][i / 4 % 6][i % 4] != i / 4 % 3 + 10 * (i / 48) + 200;
    CHECK(wrong == 0);
    fr_kernel_release(kernel);
}

TEST(every_kind_of_parameter_arrives)
{
    if (!takes_native_kernels()) return;
    /* The first has C++ linkage, and each has a neighbour. */
    fr_kernel kernel = native(
        "blend",
        "__global__ void other(float *x) { *x = 1; }\n"
        "__global__ void blend(signed char small, const int *in, int4 four, int *out,\n"
        "                      float2 pair, long long big) {\n"
        "    extern __shared__ int room[];\n"
        "    room[threadIdx.x] = in[threadIdx.x] * FACTOR;\n"
        "    __syncthreads();\n"
        "    if (threadIdx.x == 0) *out = room[1] + small + four.w + pair.y + (big >> 32);\n"
        "}",
        "kernel void other(global float *x) { *x = 1; }\n"
        "kernel void blend(char small, global const int *in, int4 four, global int *out,\n"
        "                  float2 pair, long big, local int *room) {\n"
        "    room[get_local_id(0)] = in[get_local_id(0)] * FACTOR;\n"
        "    barrier(CLK_LOCAL_MEM_FENCE);\n"
        "    if (get_local_id(0) == 0) *out = room[1] + small + four.w + pair.y + (big >> 32);\n"
        "}");
    const int32_t four[] = {1, 2, 3, 300};
    const float pair[] = {1, 4000};
    fr_array in = test_array(s, (const double[]){5, 7}, FR_SHAPE(2), FR_INT32);
    gives(LAUNCH(kernel, FR_INTS(2), FR_INTS(2), INTEGER(-1), ARRAY(in), BYTES_OF(four),
                 ZEROS(FR_INT32, 1), BYTES_OF(pair), INTEGER(50000LL << 32), LOCAL(8)),
          54320);
    fr_kernel_release(kernel);
}

TEST(launches_follow_other_work_each_time_they_are_repeated)
{
    if (!takes_native_kernels()) return;
    enum { MOST_ITEMS = 1 << 20, STEPS = 6, ROUNDS = 5 };
    int items = info.is_gpu && has_values() ? MOST_ITEMS : 256;
    fr_kernel kernel = native(NULL, SOURCE(__global__ void add(const int *in, int *out, int a) {
                                  int i = blockIdx.x * blockDim.x + threadIdx.x;
                                  out[i] = in[gridDim.x * blockDim.x - 1 - i] + a;
                              }),
                              SOURCE(kernel void add(global const int *in, global int *out, int a) {
                                  int i = get_global_id(0);
                                  out[i] = in[get_global_size(0) - 1 - i] + a;
                              }));
    for (int round = 1; round <= ROUNDS; round++) {
        fr_array x = fr_zeros(s, FR_SHAPE(items), FR_INT32);
        for (int step = 0; step < STEPS; step++)
            x = LAUNCH(kernel, FR_INTS(items), FR_INTS(64), ARRAY(fr_add(s, x, x)),
                       ZEROS(FR_INT32, items), INTEGER(round));
        static int32_t values[MOST_ITEMS];
        int wrong = !CHECK_OK(fr_to_host(x, values, (size_t)items * sizeof *values));
        for (int i = 0; i < items && has_values(); i++)
            wrong += values[i] != round * ((1 << STEPS) - 1);
        CHECK(wrong == 0);
    }
    fr_kernel_release(kernel);
}

static fr_array launch_one(fr_kernel kernel)
{
    fr_array result = LAUNCH(kernel, FR_INTS(1), FR_INTS(1), ZEROS(FR_INT32, 1));
    fr_kernel_release(kernel);
    return result;
}

TEST(a_mistake_comes_with_the_compilers_log_and_prints_nothing)
{
    if (!takes_native_kernels()) return;
    fr_kernel kernel = native(NULL, "__global__ void f(int *x) { *x = no_such_name; }",
                              "kernel void f(global int *x) { *x = no_such_name; }");
    scratch_enter();
    int standard_error = dup(STDERR_FILENO), file = creat("printed", 0600);
    REQUIRE(dup2(file, STDERR_FILENO) == STDERR_FILENO);
    ENDS_IN(launch_one(kernel), COMPILE, "no_such_name");
    dup2(standard_error, STDERR_FILENO);
    close(standard_error);
    close(file);
    CHECK(scratch_holds("printed", ""));
}

/* Only the vendor's compiler has these macros. */
#define IF_VENDOR \
    "\n#if defined(__CUDACC_VER_MAJOR__) || defined(__clang__) || defined(cl_nv_pragma_unroll)\n"

TEST(a_signature_that_was_misread_is_an_error)
{
    if (!takes_native_kernels()) return;
    fr_kernel kernel = native(NULL, "__global__ void f(int *x" IF_VENDOR ", int more\n#endif\n) {}",
                              "kernel void f(global int *x" IF_VENDOR ", int more\n#endif\n) {}");
    ENDS_IN(launch_one(kernel), COMPILE, "as compiled, 'f' has", "parameters");

    kernel = native(NULL, "__global__ void f(int *x," IF_VENDOR "long\n#endif\n int a) {}",
                    "kernel void f(global int *x," IF_VENDOR
                    "global int *\n#else\n long\n#endif\n a) {}");
    ENDS_IN(LAUNCH(kernel, FR_INTS(1), FR_INTS(1), ZEROS(FR_INT32, 1), INTEGER(1)), COMPILE,
            "as compiled, 'f' has", "parameter 2");
    fr_kernel_release(kernel);
}

TEST(an_included_file_is_read_for_each_build)
{
    if (!takes_native_kernels()) return;
    static const struct {
        const char *before, *after;
    } inclusions[] = {
        {"#include \"", "\""}, {"#include <", ">"}, {"#define H \"", "\"\n#include H"}};
    const char *folder = scratch_enter();
    for (size_t i = 0; i < sizeof inclusions / sizeof *inclusions; i++) {
        char lines[4200], cuda[4300], opencl[4300];
        snprintf(lines, sizeof lines, "%s%s/v.h%s", inclusions[i].before, folder,
                 inclusions[i].after);
        snprintf(cuda, sizeof cuda, "%s\n__global__ void f(int *x) { *x = V; }", lines);
        snprintf(opencl, sizeof opencl, "%s\nkernel void f(global int *x) { *x = V; }", lines);
        for (int value = 1; value <= 2; value++) {
            char header[32];
            REQUIRE(scratch_write("v.h", header, (size_t)sprintf(header, "#define V %d\n", value)));
            fr_kernel kernel = native(NULL, cuda, opencl);
            gives(LAUNCH(kernel, FR_INTS(value), FR_INTS(value), ZEROS(FR_INT32, 1)), value);
            fr_kernel_release(kernel);
        }
    }
}

TEST(a_kernels_own_local_memory_counts)
{
    if (!takes_native_kernels()) return;
    fr_kernel kernel = native(NULL, SOURCE(__global__ void f(int *x) {
                                  __shared__ int own[8192];
                                  extern __shared__ int given[];
                                  own[*x] = given[*x] = 1;
                                  __syncthreads();
                                  *x = own[1] + given[1];
                              }),
                              SOURCE(kernel void f(global int *x, local int *given) {
                                  local int own[1 << 24];
                                  own[*x] = given[*x] = 1;
                                  barrier(CLK_LOCAL_MEM_FENCE);
                                  *x = own[1] + given[1];
                              }));
    uint64_t bytes = language == FR_LANGUAGE_CUDA ? info.local_memory_bytes : 8;
    fr_array result = LAUNCH(kernel, FR_INTS(1), FR_INTS(1), ZEROS(FR_INT32, 1), LOCAL(bytes));
    fr_status status = fr_eval(&result, 1);
    if (strstr(info.description, "NVIDIA CUDA"))
        FAILS_WITH(status, COMPILE, "shared"); /* Its OpenCL compiler refuses first. */
    else if (info.local_memory_bytes > 16 << 10 || language == FR_LANGUAGE_OPENCL)
        FAILS_WITH(status, LIMIT, "bytes of local memory");
    fr_kernel_release(kernel);
}

static bool takes_cuda(void)
{
    if (!takes_native_kernels()) return false;
    if (language != FR_LANGUAGE_CUDA) test_skip("it is for CUDA");
    return language == FR_LANGUAGE_CUDA;
}

TEST(cuda_has_the_toolkits_headers_and_its_own_arithmetic)
{
    if (!takes_cuda()) return;
    fr_kernel kernel = native(NULL,
                              "#include <cuda_fp16.h>\n"
                              "__global__ void f(int *x, float a, float b) {\n"
                              "    *x = __half2int_rn(__float2half(a)) + (int)(a * a - b);\n"
                              "}",
                              NULL);
    /* 4097 rounds to 4096; its square is 1 more than a float holds, which only an FMA keeps. */
    gives(LAUNCH(kernel, FR_INTS(1), FR_INTS(1), ZEROS(FR_INT32, 1), REAL(4097), REAL(16785408)),
          4097);
    fr_kernel_release(kernel);
}

TEST(cuda_limits_each_dimension)
{
    if (!takes_cuda()) return;
    fr_kernel kernel = native(NULL, "__global__ void __launch_bounds__(32) f(int *x) {}", NULL);
    ENDS_IN(LAUNCH(kernel, FR_INTS(64), FR_INTS(64), ZEROS(FR_INT32, 1)), LIMIT, "allow 32");
    ENDS_IN(LAUNCH(kernel, FR_INTS(1, 65536), FR_INTS(1, 1), ZEROS(FR_INT32, 1)), LIMIT,
            "65536 groups along dimension 1", "65535");
    gives(launch_one(kernel), 0);
    if (info.max_group_size < 65) return;
    kernel = native(NULL, "__global__ void f(int *x) {}", NULL);
    ENDS_IN(LAUNCH(kernel, FR_INTS(1, 1, 65), FR_INTS(1, 1, 65), ZEROS(FR_INT32, 1)), LIMIT,
            "65 work-items along dimension 2", "64");
    fr_kernel_release(kernel);
}
