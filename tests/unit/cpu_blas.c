/* The CPU's matrix products: its own, and those through OpenBLAS. */
#include "backend/cpu/blas.h"
#include "backend/cpu/product.h"
#include "base/fault.h"
#include "base/thread.h"
#include "cpu_kernel.h"
#include "ir_reference.h"
#include "support/start.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#if __has_include(<cblas.h>)
#include <cblas.h>
#endif

#define HAS_TYPE(function, type) __builtin_types_compatible_p(__typeof__(function), type)

TEST(declarations_match_the_real_header)
{
#ifdef OPENBLAS_VERSION
    CHECK(FR_CBLAS_ROW_MAJOR == (int)CblasRowMajor);
    CHECK(FR_CBLAS_NO_TRANSPOSE == (int)CblasNoTrans && FR_CBLAS_TRANSPOSE == (int)CblasTrans);
    CHECK(HAS_TYPE(cblas_sgemm, FR_GEMM(blasint, float, float)));
    CHECK(HAS_TYPE(cblas_dgemm, FR_GEMM(blasint, double, double)));
    CHECK(HAS_TYPE(cblas_cgemm, FR_GEMM(blasint, const void *, void)));
    CHECK(HAS_TYPE(cblas_zgemm, FR_GEMM(blasint, const void *, void)));
    CHECK(HAS_TYPE(openblas_get_config, fr_openblas_get_config));
    CHECK(HAS_TYPE(openblas_get_parallel, fr_openblas_get_number));
    CHECK(HAS_TYPE(openblas_get_num_threads, fr_openblas_get_number));
    CHECK(HAS_TYPE(openblas_set_num_threads, fr_openblas_set_num_threads));
    CHECK(FR_OPENBLAS_PTHREADS == OPENBLAS_THREAD);
#else
    test_skip("OpenBLAS's cblas.h is not installed");
#endif
}

/* Runs before this process has loaded the library, in a child that makes its own choice. */
static void check_unavailable(const char *setting, const char *explanation)
{
    pid_t child = fork();
    if (child == 0) {
        setenv("FERRULE_BLAS", setting, 1);
        fr_text description = {0};
        fr_error *error = fr__cpu_backend.components[0].probe(&description);
        _exit(!error || error->status != FR_ERROR_UNAVAILABLE ||
              !strstr(error->message, explanation) ||
              fr__cpu_backend.can_multiply(NULL, FR_COMPLEX64) ||
              !fr__cpu_backend.can_multiply(NULL, FR_FLOAT32));
    }
    int status = -1;
    CHECK_THAT(child > 0 && waitpid(child, &status, 0) == child && status == 0, "%s", setting);
}

TEST(a_missing_library_is_explained)
{
    check_unavailable("none", "turned off");
    check_unavailable("/no/such/libblas.so", "/no/such/libblas.so");
    check_unavailable("libm.so.6", "libm.so.6 lacks OpenBLAS's functions");
}

static bool has_library(void)
{
    bool has = fr__cpu_backend.can_multiply(fr__cpu_context(0), FR_COMPLEX64);
    if (!has) test_skip("OpenBLAS is not installed");
    return has;
}

/* Small integers, so that every product is exact. */
static fr_matrices new_matrices(fr_dtype type, int64_t batch, int64_t rows, int64_t columns,
                                bool is_transposed, int64_t padding)
{
    fr_matrices x = {.offset = padding,
                     .batch_stride = batch > 1 ? (rows + padding) * (columns + padding) : 0,
                     .row_stride = is_transposed ? 1 : columns + padding,
                     .column_stride = is_transposed ? rows + padding : 1};
    size_t count = (size_t)(padding + batch * (rows + padding) * (columns + padding));
    void *data = malloc(count * fr__dtypes[type].size);
    fr_dtype part = fr__dtypes[type].part;
    uint64_t state = count;
    for (size_t i = 0; i < count * (size_t)fr__part_count(type); i++)
        set_element(data, part, i, fr__float_bits(part, (double)(next_random(&state) % 9) - 4));
    x.memory = POINTER(data);
    return x;
}

static double entry(const fr_matrices *x, fr_dtype type, int64_t item, int64_t row, int64_t column,
                    int part)
{
    if (part >= fr__part_count(type)) return 0;
    int64_t at =
        x->offset + item * x->batch_stride + row * x->row_stride + column * x->column_stride;
    fr_dtype real = fr__dtypes[type].part;
    size_t index = (size_t)(at * fr__part_count(type) + part);
    return float_value(real, get_element((void *)(uintptr_t)x->memory, real, index));
}

static bool is_entry_right(const fr_matrix_product *p, int64_t item, int64_t i, int64_t j)
{
    double sum[2] = {0, 0};
    for (int64_t l = 0; l < p->k; l++)
        for (int s = 0; s < 2; s++)
            for (int t = 0; t < 2; t++)
                sum[s ^ t] += (s & t ? -1 : 1) * entry(&p->a, p->dtype, item, i, l, s) *
                              entry(&p->b, p->dtype, item, l, j, t);
    return entry(&p->c, p->dtype, item, i, j, 0) == sum[0] &&
           entry(&p->c, p->dtype, item, i, j, 1) == sum[1];
}

enum { OPENBLAS = -1 }; /* In place of a level for the back end's own product. */

static fr_error *multiply(const fr_matrix_product *p, int level)
{
    return level == OPENBLAS ? fr__blas_multiply(NULL, p) : fr__own_multiply(p, (fr_simd)level);
}

/* The bits of `layout` transpose a, transpose b, pad both and broadcast b. */
static fr_matrix_product new_product(fr_dtype type, const int64_t extents[4], unsigned layout)
{
    fr_matrix_product p = {.dtype = type, extents[0], extents[1], extents[2], extents[3]};
    p.a = new_matrices(type, p.batch, p.m, p.k, layout & 1, layout & 4);
    p.b = new_matrices(type, layout & 8 ? 1 : p.batch, p.k, p.n, layout & 2, layout & 4);
    p.c = new_matrices(type, p.batch, p.m, p.n, false, 0);
    size_t bytes = (size_t)(p.batch * p.m * p.n) * fr__dtypes[type].size;
    memset(fr__pointer(p.c.memory), 0xff, bytes); /* NaN */
    return p;
}

static void free_product(const fr_matrix_product *p)
{
    free(fr__pointer(p->a.memory));
    free(fr__pointer(p->b.memory));
    free(fr__pointer(p->c.memory));
}

static bool multiplies_right(int level, fr_dtype type, const int64_t extents[4], unsigned layout)
{
    fr_matrix_product p = new_product(type, extents, layout);
    bool is_right = succeeds(multiply(&p, level));
    for (int64_t i = 0; i < p.batch * p.m * p.n; i++)
        is_right &= is_entry_right(&p, i / (p.m * p.n), i / p.n % p.m, i % p.n);
    free_product(&p);
    return is_right;
}

TEST(own_products_are_right_at_every_edge)
{
    /* Several runs of terms, bands of rows and blocks of columns; then enough for threads. */
    static const int64_t shapes[][4] = {{1, 1, 1, 1},     {2, 5, 1, 3},    {3, 7, 19, 515},
                                        {1, 101, 9, 260}, {1, 3, 1030, 5}, {50, 13, 40, 9}};
    for (int level = 0; level < level_count(); level++) {
        for (fr_dtype type = FR_FLOAT32; type <= FR_FLOAT64; type++) {
            for (unsigned i = 0; i < 8 * FR_COUNT(shapes); i++)
                CHECK_THAT(multiplies_right(level, type, shapes[i / 8], i % 8 | (i % 3 ? 0 : 8)),
                           "level %d, %s, case %u", level, fr__dtypes[type].name, i);
            for (int i = 0; i < 7 * 67; i++) {
                const int64_t shape[] = {1, 1 + i % 7, 1 + i % 67, 1 + i % 9};
                CHECK_THAT(multiplies_right(level, type, shape, (unsigned)i % 8),
                           "level %d, %s, tile %d", level, fr__dtypes[type].name, i);
            }
        }
    }
}

static void fill_with_fractions(const fr_matrices *x, int64_t rows, int64_t columns)
{
    uint64_t state = 1;
    for (int64_t i = 0; i < rows * columns; i++)
        ((float *)fr__pointer(
            x->memory))[x->offset + i / columns * x->row_stride + i % columns * x->column_stride] =
            (float)(int64_t)next_random(&state) * 0x1p-63f;
}

TEST(own_products_have_the_same_bits_in_every_layout_and_at_every_level_with_fma)
{
    enum { M = 50, N = 70, K = 600 };
    static float first[M * N];
    int least = level_count() > FR_SIMD_AVX2 ? FR_SIMD_AVX2 : FR_SIMD_BASELINE;
    for (int i = 0; i < 8 * (level_count() - least); i++) {
        fr_matrix_product p =
            new_product(FR_FLOAT32, (const int64_t[]){1, M, N, K}, (unsigned)i % 8);
        fill_with_fractions(&p.a, M, K);
        fill_with_fractions(&p.b, K, N);
        succeeds(multiply(&p, least + i / 8));
        if (i == 0) memcpy(first, fr__pointer(p.c.memory), sizeof first);
        CHECK_THAT(memcmp((char *)first, fr__pointer(p.c.memory), sizeof first) == 0, "case %d", i);
        free_product(&p);
    }
}

static void multiply_short_of_memory(void *product)
{
    fr__fault_arm(FR_FAULT_HOST_MEMORY, 1, false);
    fr_error *error = multiply(product, 0);
    CHECK(fr__fault_disarm() && error && error->status == FR_ERROR_NO_MEMORY);
    fr__error_release(error);
    succeeds(multiply(product, 0));
    CHECK(is_entry_right(product, 0, 2, 3));
}

TEST(an_own_product_without_memory_is_an_error)
{
    fr_matrix_product p = new_product(FR_FLOAT32, (const int64_t[]){1, 3, 4, 5}, 0);
    fr_thread thread; /* A new one has no scratch memory yet. */
    if (succeeds(fr__thread_start("test", multiply_short_of_memory, &p, &thread)))
        fr__thread_join(thread);
    free_product(&p);
}

TEST(the_librarys_products_are_right_in_every_layout)
{
    static const int64_t shapes[][4] = {{1, 1, 1, 1}, {1, 1, 5, 3},  {2, 5, 1, 3},
                                        {2, 4, 5, 1}, {3, 9, 17, 6}, {60, 2, 3, 4}};
    if (!has_library()) return;
    CHECK(!fr__cpu_backend.can_multiply(fr__cpu_context(0), FR_FLOAT16));
    CHECK(!fr__cpu_backend.can_multiply(fr__cpu_context(0), FR_INT32));
    for (fr_dtype type = FR_FLOAT32; type <= FR_COMPLEX128; type++)
        for (size_t shape = 0; shape < FR_COUNT(shapes); shape++)
            for (unsigned layout = 0; layout < 16; layout++)
                CHECK_THAT(multiplies_right(OPENBLAS, type, shapes[shape], layout),
                           "%s, shape %zu, layout %u", fr__dtypes[type].name, shape, layout);
}

TEST(a_batch_shared_among_threads_is_right)
{
    if (!has_library()) return;
    CHECK(multiplies_right(OPENBLAS, FR_FLOAT32, (const int64_t[]){150, 24, 24, 24}, 0));
    CHECK(multiplies_right(OPENBLAS, FR_COMPLEX128, (const int64_t[]){150, 24, 24, 24}, 15));
}

static bool blocks_interrupts(const char *thread)
{
    char path[300], line[256];
    unsigned long long blocked = 0;
    snprintf(path, sizeof path, "/proc/self/task/%s/status", thread);
    FILE *status = fopen(path, "r");
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "SigBlk:", 7) == 0) blocked = strtoull(line + 7, NULL, 16);
    if (status) fclose(status);
    return blocked >> (SIGINT - 1) & 1;
}

/* After a product that is large enough for OpenBLAS's threads. */
static bool only_this_thread_takes_signals(void)
{
    bool is_right = multiplies_right(OPENBLAS, FR_FLOAT32, (const int64_t[]){1, 110, 110, 110}, 0);
    int takers = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (struct dirent *task; tasks && (task = readdir(tasks));)
        takers += task->d_name[0] != '.' && !blocks_interrupts(task->d_name);
    if (tasks) closedir(tasks);
    return is_right && takers == 1;
}

TEST(the_librarys_threads_take_no_signals_even_after_a_fork)
{
    if (!has_library()) return;
    CHECK(only_this_thread_takes_signals());
    if (test_defeats_emulator(THREADS_AFTER_FORK)) return;
    pid_t child = fork();
    if (child == 0) _exit(!only_this_thread_takes_signals());
    int status = -1;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
    CHECK(only_this_thread_takes_signals());
}
