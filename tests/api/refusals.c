/* Particular misuses, with the very answers that they get. tests/misuse draws many more. */
#include "support/arrays.h"
#include "support/scratch.h"
#include "support/test.h"

#include <string.h>

static bool says(const char *start)
{
    return CHECK_THAT(strncmp(fr_last_error(), start, strlen(start)) == 0, "the message is \"%s\"",
                      fr_last_error());
}

static fr_array sum_of_2_to_the_56(fr_scope s)
{
    fr_array counted = fr_arange(s, 0, (int64_t)1 << 56, 1, FR_INT64);
    return fr_sum(s, fr_square(s, counted), FR_ALL_AXES, false);
}

TEST(endless_work_is_refused)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_stats before = test_stats(FR_DEFAULT_DEVICE);
    fr_array sum = sum_of_2_to_the_56(s);
    char text[2048];
    CHECK_OK(fr_explain(&sum, 1, text, sizeof text, NULL));
    REQUIRE(strstr(text, "not to be run: it is too much work"));
    CHECK_STATUS(fr_eval(&sum, 1), FR_ERROR_LIMIT);
    says("eval: it is too much work");
    fr_event event = fr_submit(&sum, 1, NULL, 0);
    CHECK_STATUS(fr_event_wait(event, FR_FOREVER), FR_ERROR_LIMIT);
    fr_event_release(event);
    CHECK_STATUS(fr_array_status(fr_nonzero(s, fr_reshape(s, sum, FR_SHAPE(1)))), FR_ERROR_LIMIT);

    fr_function function;
    fr_array result;
    CHECK_OK(fr_function_create(NULL, 0, &sum, 1, &function));
    CHECK_OK(fr_function_call(s, function, NULL, 0, NULL, &result, 1));
    CHECK_STATUS(fr_eval(&result, 1), FR_ERROR_LIMIT);
    fr_function_release(function);

    fr_stats after = test_stats(FR_DEFAULT_DEVICE);
    CHECK(after.kernels_launched == before.kernels_launched);
    CHECK(after.bytes_in_use == before.bytes_in_use);
    fr_scope_close(s);
}

TEST(long_work_is_not)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array counted = fr_arange(s, 0, (int64_t)1 << 42, 1, FR_INT64);
    fr_array sum = fr_sum(s, counted, FR_ALL_AXES, false);
    char text[2048];
    CHECK_OK(fr_explain(&sum, 1, text, sizeof text, NULL));
    CHECK(strstr(text, "reduce") && !strstr(text, "too much work"));
    fr_scope_close(s);
}

static void count_call(void *count)
{
    ++*(int *)count;
}

TEST(a_struct_size_cannot_halve_a_pointer)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    float element = 1;
    int deletions = 0;
    fr_buffer buffer = {
        .memory = &element, .bytes = 4, .deleter = count_call, .context = &deletions};
    for (size_t kept = 1; kept < sizeof buffer.deleter; kept++) {
        buffer.struct_size = (uint32_t)(offsetof(fr_buffer, deleter) + kept);
        CHECK_STATUS(fr_array_status(fr_from_buffer(s, &buffer, FR_SCALAR_SHAPE, FR_FLOAT32)),
                     FR_ERROR_ARGUMENT);
        CHECK(strstr(fr_last_error(), "struct_size"));
    }
    buffer.struct_size = offsetof(fr_buffer, deleter);
    CHECK_OK(fr_array_status(fr_from_buffer(s, &buffer, FR_SCALAR_SHAPE, FR_FLOAT32)));
    CHECK(deletions == 0);
    fr_scope_close(s);
}

TEST(an_unknown_language_is_not_taken_for_a_native_one)
{
    const char *source = "kernel void k(global float *x) { x[1000000] = 1; }";
    fr_kernel_options options = {sizeof options, .language = (fr_language)3};
    fr_kernel kernel = {1};
    CHECK_STATUS(fr_kernel_create(source, "k", &options, &kernel), FR_ERROR_ARGUMENT);
    says("kernel_create: 3 is not a value of fr_language");
    CHECK(kernel.id == 0);
    options.language = (fr_language)-1;
    CHECK_STATUS(fr_kernel_list(source, &options, NULL, 0, NULL), FR_ERROR_ARGUMENT);
}

TEST(results_are_zero_after_a_failure)
{
    int64_t extents[FR_MAX_RANK], rank = 9, stream = 9;
    fr_broadcast_shapes((fr_ints[]){FR_SHAPE(2), FR_SHAPE(3)}, 2, extents, &rank);
    size_t count = 9;
    fr_device_count(NULL, &count);
    fr_dlpack_device named = {9, 9};
    fr_dlpack_get_device((fr_device){UINT64_MAX}, &named);
    fr_dlpack_get_stream((fr_scope){0}, named, &stream);
    CHECK(rank == 0 && count == 0 && named.type == 0 && named.id == 0 && stream == 0);
}

TEST(messages_name_the_function_that_was_called)
{
    scratch_enter();
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    CHECK_STATUS(fr_save((fr_array){0}, "a.npy"), FR_ERROR_STALE_HANDLE);
    says("save: the array handle");
    int64_t stream;
    CHECK(fr_dlpack_get_stream(s, (fr_dlpack_device){-1, 0}, &stream) != FR_OK);
    says("dlpack_get_stream: ");
    fr_scope_close(s);
}

static void close_scope(void *scope)
{
    fr_scope_close(*(fr_scope *)scope);
}

TEST(a_deleter_may_close_the_scope_of_its_own_import)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    float element = 1;
    fr_buffer buffer = {sizeof buffer, .memory = &element, .bytes = 4, .deleter = close_scope,
                        .context = &s};
    fr_array array = fr_from_buffer(s, &buffer, FR_SCALAR_SHAPE, FR_FLOAT32);
    says("from_buffer: the scope handle");
    CHECK_STATUS(fr_array_status(array), FR_ERROR_STALE_HANDLE);
}
