/* The CUDA back end against the mock driver and cuBLASLt, with the real NVRTC. */
#include "backend/backend.h"
#include "base/fault.h"
#include "ir/arguments.h"
#include "ir/builder.h"
#include "mock.h"
#include "support/test.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>

static const fr_backend *const cuda = &fr__cuda_backend;
static void *context, *queue;
static fr_capabilities capabilities;

/* Consumes `error`. The thread must be as the test left it: with no context. */
static bool gives(fr_error *error, fr_status status, const char *words)
{
    bool matches = error ? error->status == status && strstr(error->message, words) : !status;
    if (!matches) printf("got: %s\n", error ? error->message : "success");
    fr__error_release(error);
    return matches && mock_context_depth() == 0 && !mock_capture_mode_is_relaxed();
}

static bool works(fr_error *error)
{
    return gives(error, FR_OK, "");
}

static bool has_device(void)
{
    if (queue) return true;
    mock.host_is_capturing = true;
    fr_error *error = cuda->open(0, &context, &capabilities);
    if (error && error->status == FR_ERROR_UNAVAILABLE && strstr(error->message, "libnvrtc")) {
        fr__error_release(error);
        test_skip("no NVRTC");
        return false;
    }
    return CHECK(works(error)) && CHECK(works(cuda->open_queue(context, &queue)));
}

static void fail_next(const char *call, unsigned failure)
{
    mock.failing_call = call;
    mock.failure = failure;
}

static fr_memory allocated(size_t bytes)
{
    fr_memory memory = 0;
    CHECK(works(cuda->allocate(context, bytes, &memory)));
    return memory;
}

TEST(the_device_is_described)
{
    if (!has_device()) return;
    int count = 0;
    CHECK(works(cuda->count_devices(&count)) && count == 1);
    CHECK(strcmp(capabilities.description, "Mock GPU 0") == 0);
    CHECK(capabilities.compute_units == 132 && capabilities.local_memory_bytes == 48 << 10);
    CHECK(strstr(capabilities.compiler_identity, "sm_90 --fmad=false --ftz=false"));
    for (size_t i = 0; i < cuda->component_count; i++) {
        fr_text description = {0};
        CHECK(works(cuda->components[i].probe(&description)));
        CHECK(strchr(fr__text_string(&description), '.'));
        fr__text_free(&description);
    }
}

TEST(opening_reports_each_failure)
{
    if (!has_device()) return;
    static const char *const calls[] = {"cuDeviceGet", "cuDeviceGetAttribute", "cuDeviceGetName",
                                        "cuDeviceTotalMem_v2", "cuDevicePrimaryCtxRetain"};
    void *opened;
    fr_capabilities unused;
    for (size_t i = 0; i < FR_COUNT(calls); i++) {
        fail_next(calls[i], FR_CUDA_ERROR_OUT_OF_MEMORY);
        CHECK(gives(cuda->open(0, &opened, &unused), FR_ERROR_NO_MEMORY, calls[i]));
    }
    fail_next("cuDevicePrimaryCtxRetain", FR_CUDA_ERROR_DEVICE_UNAVAILABLE);
    CHECK(gives(cuda->open(0, &opened, &unused), FR_ERROR_UNAVAILABLE, "compute mode"));
    fail_next("cuStreamCreate", 999);
    CHECK(gives(cuda->open_queue(context, &opened), FR_ERROR_DEVICE, "CUDA error 999"));
    mock.architecture = 990;
    CHECK(gives(cuda->open(0, &opened, &unused), FR_ERROR_UNAVAILABLE, "sm_990"));
    mock.architecture = 90;
    for (uint64_t nth = 1; nth <= 2; nth++) {
        fr__fault_arm(FR_FAULT_HOST_MEMORY, nth, true);
        CHECK(gives(cuda->open(0, &opened, &unused), FR_ERROR_NO_MEMORY, ""));
        CHECK(fr__fault_disarm());
    }
}

TEST(memory_is_written_cleared_and_read)
{
    if (!has_device()) return;
    long before = mock.allocations;
    fr_memory memory = allocated(24);
    uint32_t words[] = {1, 2, 3, 4, 5}, back[4] = {0};
    CHECK(works(cuda->write(queue, memory, 4, words, sizeof words)));
    CHECK(works(cuda->zero(queue, memory, 12)));
    CHECK(works(cuda->read(queue, memory, 8, back, sizeof back)));
    CHECK(back[0] == 0 && back[1] == 3 && back[3] == 5);
    cuda->free(context, memory);
    CHECK(mock.allocations == before);
    CHECK(gives(cuda->allocate(context, capabilities.memory_bytes + 1, &memory), FR_ERROR_NO_MEMORY,
                "cuMemAlloc_v2: a mock failure (CUDA_ERROR_OUT_OF_MEMORY)"));
}

TEST(allocations_leave_room_for_the_driver)
{
    if (!has_device()) return;
    enum { HEADROOM = 256 << 20, PIECE = 4 << 20 };
    const size_t taken = mock.memory_bytes - HEADROOM - 2 * (size_t)PIECE;
    REQUIRE(mock_take_memory(taken));
    fr_memory first = allocated(PIECE), second;
    CHECK(gives(cuda->allocate(context, PIECE, &second), FR_ERROR_NO_MEMORY,
                "268435456 are left to the driver"));
    cuda->free(context, first);
    mock_return_memory(taken);

    mock.understates_free_memory = true;
    long allocations = mock.allocations;
    cuda->free(context, allocated(PIECE));
    CHECK(mock.allocations == allocations);
    mock.understates_free_memory = false;

    long looks = mock.memory_looks;
    for (int i = 0; i < 1024; i++)
        cuda->free(context, allocated(4096));
    CHECK(mock.memory_looks == looks + 4);
}

TEST(the_hosts_context_is_left_as_found)
{
    if (!has_device()) return;
    fr_cu_context primary, current;
    cuCtxPushCurrent_v2(mock_other_context());
    CHECK(!cuda->synchronize(queue));
    cuCtxPopCurrent_v2(&current);
    CHECK(current == mock_other_context() && mock_context_depth() == 0);

    cuDevicePrimaryCtxRetain(&primary, 0);
    cuCtxPushCurrent_v2(primary);
    long pushes = mock.pushes;
    CHECK(!cuda->synchronize(queue));
    CHECK(mock.pushes == pushes && mock_context_depth() == 1);
    cuCtxPopCurrent_v2(&current);

    fail_next("cuCtxPushCurrent_v2", FR_CUDA_ERROR_CONTEXT_IS_DESTROYED);
    CHECK(gives(cuda->synchronize(queue), FR_ERROR_DEVICE_LOST, "cuCtxPushCurrent_v2"));
}

/* out[i] = in[i] * factor + shift. Argument 1 is not named. */
static bool compile_scaling(fr_ir *prepared, fr_text *binary)
{
    fr_ir_builder b = {0};
    fr_value factor = fr__ir_parameter(&b, FR_FLOAT32);
    fr__ir_parameter(&b, FR_INT64);
    fr_value in = fr__ir_buffer(&b, FR_FLOAT32, false), shift = fr__ir_parameter(&b, FR_INT8);
    fr_value out = fr__ir_buffer(&b, FR_FLOAT32, true), i = fr__ir_id(&b, FR_OP_LOCAL_ID);
    fr_value x = fr__ir_load(&b, (fr_address){.buffer = in, .index = i});
    x = fr__ir_binary(&b, FR_OP_MUL, x, factor);
    x = fr__ir_binary(&b, FR_OP_ADD, x, fr__ir_cast(&b, FR_FLOAT32, shift));
    fr__ir_store(&b, (fr_address){.buffer = out, .index = i}, x);
    fr_ir ir;
    if (!works(fr__ir_finish(&b, 1024, &ir))) return false;
    bool done = works(fr__ir_prepare_for_gpu(&ir, capabilities.subgroup_size, prepared));
    fr__ir_free(&ir);
    if (!done) return false;
    fr_text source = {0};
    cuda->emit(context, prepared, &source);
    done = works(cuda->compile(context, fr__text_string(&source), binary));
    fr__text_free(&source);
    return done;
}

TEST(a_launch_passes_the_named_arguments)
{
    if (!has_device()) return;
    fr_ir ir;
    fr_text binary = {0};
    void *kernel;
    REQUIRE(compile_scaling(&ir, &binary));
    REQUIRE(works(cuda->load(context, &ir, &binary, &kernel)));
    const uint64_t arguments[] = {0x3f800000, 111, 0x7f0000001000, 7, 0x7f0000002000};
    CHECK(works(cuda->launch(queue, kernel, INT32_MAX, arguments)));
    const mock_launch *seen = mock_last_launch();
    CHECK(seen->groups == INT32_MAX && seen->group_size == 1024 && seen->parameter_count == 4);
    for (uint32_t i = 1, next = 0; i < ir.count; i++)
        if (fr__is_argument(&ir.code[i]))
            CHECK(seen->parameters[next++] == arguments[ir.code[i].bits]);

    fail_next("cuLaunchKernelEx", 701);
    CHECK(gives(cuda->launch(queue, kernel, 1, arguments), FR_ERROR_DEVICE, "cuLaunchKernelEx"));
    cuda->unload(context, kernel);

    fail_next("cuModuleGetFunction", FR_CUDA_ERROR_OUT_OF_MEMORY);
    CHECK(gives(cuda->load(context, &ir, &binary, &kernel), FR_ERROR_NO_MEMORY, "GetFunction"));
    binary.data[0] = 'x';
    CHECK(gives(cuda->load(context, &ir, &binary, &kernel), FR_ERROR_COMPILE, "cuModuleLoadData"));
    CHECK(mock.modules == 0);
    fr__ir_free(&ir);
    fr__text_free(&binary);
}

static void *compile_nonsense(void *name)
{
    char source[64];
    fr_text binary = {0};
    snprintf(source, sizeof source, "__global__ void f() { %s = 1; }", (const char *)name);
    CHECK(gives(cuda->compile(context, source, &binary), FR_ERROR_COMPILE, name));
    CHECK(works(cuda->compile(context, "__global__ void f() {}", &binary)) && binary.length > 0);
    fr__text_free(&binary);
    return NULL;
}

TEST(threads_compile_at_once_and_get_their_own_logs)
{
    if (!has_device()) return;
    static char names[][16] = {"first_name", "second_name", "third_name"};
    pthread_t threads[FR_COUNT(names)];
    struct sigaction before[SIGSYS] = {0}, after;
    for (int number = 1; number < SIGSYS; number++)
        sigaction(number, NULL, &before[number]);
    for (size_t i = 0; i < FR_COUNT(names); i++)
        REQUIRE(pthread_create(&threads[i], NULL, compile_nonsense, names[i]) == 0);
    for (size_t i = 0; i < FR_COUNT(names); i++)
        pthread_join(threads[i], NULL);
    for (int number = 1; number < SIGSYS; number++)
        CHECK(sigaction(number, NULL, &after) == 0 &&
              after.sa_handler == before[number].sa_handler);
}

/* The mock's memory is the host's, so these reach it directly. `index` counts real numbers. */
static double part_at(fr_dtype dtype, fr_memory memory, int64_t index)
{
    const void *data = (const void *)(uintptr_t)memory;
    return fr__dtypes[dtype].part == FR_FLOAT32 ? ((const float *)data)[index]
                                                : ((const double *)data)[index];
}

static int64_t element_at(const fr_matrices *x, int64_t matrix, int64_t row, int64_t column)
{
    return x->offset + matrix * x->batch_stride + row * x->row_stride + column * x->column_stride;
}

/* Allocates just enough, and fills it with small integers, whose products are exact. */
static void fill(fr_dtype dtype, fr_matrices *x, int64_t batch, int64_t rows, int64_t columns)
{
    int64_t elements = element_at(x, batch - 1, rows - 1, columns - 1) + 1;
    x->memory = allocated((size_t)elements * fr__dtypes[dtype].size);
    void *data = (void *)(uintptr_t)x->memory;
    for (int64_t i = 0; i < elements * fr__part_count(dtype); i++) {
        int64_t value = (i * 7 + rows) % 23 - 11;
        if (fr__dtypes[dtype].part == FR_FLOAT32) ((float *)data)[i] = (float)value;
        if (fr__dtypes[dtype].part == FR_FLOAT64) ((double *)data)[i] = (double)value;
    }
}

static bool element_is_right(const fr_matrix_product *p, int64_t matrix, int64_t row,
                             int64_t column)
{
    const int parts = fr__part_count(p->dtype);
    double want[2] = {0};
    if (p->bias.memory) want[0] = part_at(p->dtype, p->bias.memory, p->bias.offset + column);
    for (int64_t k = 0; k < p->k; k++)
        for (int i = 0; i < parts; i++)
            for (int j = 0; j < parts; j++)
                want[i ^ j] +=
                    (i & j ? -1 : 1) *
                    part_at(p->dtype, p->a.memory, parts * element_at(&p->a, matrix, row, k) + i) *
                    part_at(p->dtype, p->b.memory,
                            parts * element_at(&p->b, matrix, k, column) + j);
    int64_t at = parts * element_at(&p->c, matrix, row, column);
    return part_at(p->dtype, p->c.memory, at) == want[0] &&
           (parts == 1 || part_at(p->dtype, p->c.memory, at + 1) == want[1]);
}

static fr_error *multiply_and_check(fr_matrix_product p)
{
    p.c = (fr_matrices){.batch_stride = p.m * p.n, .row_stride = p.n, .column_stride = 1};
    fill(p.dtype, &p.a, p.batch, p.m, p.k);
    fill(p.dtype, &p.b, p.batch, p.k, p.n);
    fill(p.dtype, &p.c, p.batch, p.m, p.n);
    CHECK(cuda->can_multiply(context, p.dtype));
    fr_error *error = cuda->multiply(queue, &p);
    for (int64_t i = 0; !error && !fr__is_half(p.dtype) && i < p.batch * p.m * p.n; i++)
        CHECK(element_is_right(&p, i / p.n / p.m, i / p.n % p.m, i % p.n));
    cuda->free(context, p.a.memory);
    cuda->free(context, p.b.memory);
    cuda->free(context, p.c.memory);
    return error;
}

/* The bits of `style` transpose, pad and offset, and broadcast. */
static fr_matrices laid_out(int style, int64_t rows, int64_t columns)
{
    int64_t padding = style & 2 ? 3 : 0;
    return (fr_matrices){
        .offset = padding,
        .batch_stride = style & 4 ? 0 : (rows + padding) * (columns + padding),
        .row_stride = style & 1 ? 1 : columns + padding,
        .column_stride = style & 1 ? rows + padding : 1,
    };
}

static fr_matrix_product product_of(fr_dtype dtype, int64_t batch, int64_t m, int64_t n, int64_t k,
                                    int styles)
{
    return (fr_matrix_product){
        dtype, batch, m, n, k, laid_out(styles % 8, m, k), .b = laid_out(styles / 8, k, n)};
}

TEST(products_are_right_in_every_layout)
{
    if (!has_device()) return;
    static const int64_t extents[][4] = {{1, 4, 8, 4}, {3, 2, 3, 5}, {2, 1, 4, 3},
                                         {2, 4, 1, 3}, {2, 3, 4, 1}, {1, 1, 1, 1}};
    for (fr_dtype dtype = FR_FLOAT16; dtype <= FR_COMPLEX128; dtype++)
        for (const int64_t(*e)[4] = extents; e < extents + FR_COUNT(extents); e++)
            for (int styles = 0; styles < 64; styles++)
                CHECK(works(multiply_and_check(
                    product_of(dtype, (*e)[0], (*e)[1], (*e)[2], (*e)[3], styles))));
    CHECK(works(multiply_and_check(product_of(FR_FLOAT32, 2 * 65535 + 7, 1, 3, 2, 0))));
    CHECK(!cuda->can_multiply(context, FR_INT32));
    CHECK_THAT(mock.descriptors <= 4 * 128, "the cache holds %ld descriptors",
               (long)mock.descriptors);
}

TEST(one_algorithm_adds_any_bias)
{
    if (!has_device()) return;
    fr_matrix_product product = product_of(FR_FLOAT32, 1, 5, 7, 6, 0);
    long searches = mock.algorithm_searches;
    for (int64_t offset = 0; offset <= 4; offset += 4) {
        product.bias = (fr_matrices){.offset = offset, .row_stride = product.n, .column_stride = 1};
        fill(FR_FLOAT32, &product.bias, 1, 1, product.n);
        CHECK(works(multiply_and_check(product)));
        cuda->free(context, product.bias.memory);
    }
    product.bias = (fr_matrices){0};
    CHECK(works(multiply_and_check(product)));
    CHECK(mock.algorithm_searches == searches + 2);
}

TEST(algorithms_are_cached_by_alignment)
{
    if (!has_device()) return;
    fr_matrix_product product = product_of(FR_FLOAT32, 1, 8, 12, 16, 0);
    long searches = mock.algorithm_searches;
    CHECK(works(multiply_and_check(product)) && works(multiply_and_check(product)));
    CHECK(mock.algorithm_searches == searches + 1);
    product.a.offset = 1;
    CHECK(works(multiply_and_check(product)));
    CHECK(mock.algorithm_searches == searches + 2);
}

TEST(a_failed_product_can_be_tried_again)
{
    if (!has_device()) return;
    static const char *const calls[] = {
        "cublasLtMatmulDescCreate",       "cublasLtMatmulDescSetAttribute",
        "cublasLtMatrixLayoutCreate",     "cublasLtMatrixLayoutSetAttribute",
        "cublasLtMatmulPreferenceCreate", "cublasLtMatmulPreferenceSetAttribute",
        "cublasLtMatmulAlgoGetHeuristic", "cublasLtMatmul",
    };
    for (size_t i = 0; i < FR_COUNT(calls); i++) {
        fr_matrix_product product = product_of(FR_FLOAT64, 1, 20 + (int64_t)i, 2, 2, 0);
        fail_next(calls[i], FR_CUBLAS_STATUS_ALLOC_FAILED);
        CHECK(gives(multiply_and_check(product), FR_ERROR_NO_MEMORY, calls[i]));
        CHECK(works(multiply_and_check(product)));
    }
}

TEST(cublaslt_is_not_given_up_for_want_of_memory)
{
    if (!has_device()) return;
    /* Static, since neither is ever closed. */
    static void *second_context, *second_queue;
    fr_capabilities unused;
    REQUIRE(works(cuda->open(0, &second_context, &unused)));
    REQUIRE(works(cuda->open_queue(second_context, &second_queue)));
    fail_next("cublasLtCreate", FR_CUBLAS_STATUS_ALLOC_FAILED);
    CHECK(cuda->can_multiply(second_context, FR_FLOAT64) && !mock.failing_call);
    void *first_queue = queue;
    queue = second_queue;
    CHECK(works(multiply_and_check(product_of(FR_FLOAT64, 1, 3, 4, 5, 0))));
    queue = first_queue;
}

TEST(sticky_errors_lose_the_device)
{
    if (!has_device()) return;
    fr_matrix_product product = product_of(FR_FLOAT32, 1, 1, 1, 1, 0);
    CHECK(works(multiply_and_check(product)));
    fr_memory memory = allocated(4);
    product.a.memory = product.b.memory = product.c.memory = memory;
    char byte;
    static const unsigned errors[] = {226, 700, 702, 710, 714, 715, 716,
                                      717, 718, 719, 721, 810, 911};
    for (size_t i = 0; i < FR_COUNT(errors); i++) {
        mock.sticky_failure = errors[i];
        CHECK(gives(cuda->synchronize(queue), FR_ERROR_DEVICE_LOST, "CUDA_ERROR_"));
        CHECK(gives(cuda->read(queue, memory, 0, &byte, 1), FR_ERROR_DEVICE_LOST, "cuMemcpyDtoH"));
        CHECK(gives(cuda->multiply(queue, &product), FR_ERROR_DEVICE_LOST, "CUDA_ERROR_"));
    }
    mock.sticky_failure = 0;
    cuda->free(context, memory);
}
