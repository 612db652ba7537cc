/* Functions, and their calls. */
#include "support/arrays.h"
#include "support/expect.h"
#include "support/test.h"

#include <pthread.h>
#include <string.h>

static fr_array vector(fr_scope s, double a, double b, double c)
{
    return test_array(s, (const double[]){a, b, c}, FR_SHAPE(3), FR_FLOAT32);
}

static fr_array input(fr_scope s)
{
    return fr_placeholder(s, FR_SHAPE(3), FR_FLOAT32);
}

static fr_function function_of(fr_array x, fr_array y)
{
    fr_function f;
    CHECK_OK(fr_function_create(&x, 1, &y, 1, &f));
    return f;
}

static fr_array called(fr_scope s, fr_function f, fr_array x)
{
    fr_array y;
    fr_function_call(s, f, &x, 1, NULL, &y, 1);
    return y;
}

/* 2 x + (10, 20, 30). It outlives all the handles that it was made from. */
static fr_function affine(void)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = input(s), shift = fr_multiply(s, vector(s, 1, 2, 3), fr_int(s, 10));
    fr_function f = function_of(x, fr_add(s, fr_multiply(s, x, fr_int(s, 2)), shift));
    CHECK_OK(fr_scope_close(s));
    return f;
}

static void finish(fr_scope s, fr_function f)
{
    CHECK_OK(fr_function_release(f));
    CHECK_OK(fr_scope_close(s));
    CHECK_OK(fr_device_trim(FR_DEFAULT_DEVICE));
    fr_stats stats = test_stats(FR_DEFAULT_DEVICE);
    CHECK(stats.live_handles == 0 && stats.bytes_in_use == 0);
}

TEST(later_calls_only_launch)
{
    fr_function f = affine();
    fr_function_info info = {.struct_size = sizeof info};
    CHECK_OK(fr_function_get_info(f, &info));
    CHECK(info.input_count == 1 && info.output_count == 1);
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    HOLDS(called(s, f, vector(s, 1, 2, 3)), 12, 24, 36);
    fr_array x = vector(s, 4, 5, 6);
    fr_stats before = test_stats(FR_DEFAULT_DEVICE);
    CHECK_OK(fr_function_call(s, f, &x, 1, NULL, &x, 1));
    CHECK_OK(fr_eval(&x, 1));
    fr_stats after = test_stats(FR_DEFAULT_DEVICE);
    CHECK(after.kernels_launched == before.kernels_launched + 1);
    CHECK(after.plans_built == before.plans_built);
    HOLDS(x, 18, 30, 42);
    finish(s, f);
}

TEST(inputs_have_any_layout)
{
    fr_function f = affine();
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array counts = fr_arange(s, 0, 40, 1, FR_FLOAT32);
    CHECK_OK(fr_eval(&counts, 1));
    for (int start = 0; start < 20; start++) {
        int step = 1 + start % 3;
        fr_array x = fr_slice(s, counts, &(fr_range){start, start + 3 * step, step}, 1);
        HOLDS(called(s, f, x), 2 * start + 10, 2 * (start + step) + 20,
              2 * (start + 2 * step) + 30);
    }
    HOLDS(called(s, f, fr_ones(s, FR_SHAPE(3), FR_FLOAT32)), 12, 22, 32);
    finish(s, f);
}

TEST(outputs_may_be_inputs_constants_scalars_or_empty)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array in[] = {input(s), fr_placeholder(s, FR_SHAPE(0), FR_INT8)};
    fr_array out[] = {in[0], in[1], vector(s, 7, 8, 9), fr_int(s, 5), fr_negative(s, in[1]), in[0]};
    fr_function f;
    CHECK_OK(fr_function_create(in, 2, out, 6, &f));
    in[0] = vector(s, 1, 2, 3);
    uint64_t launched = test_stats(FR_DEFAULT_DEVICE).kernels_launched;
    CHECK_OK(fr_function_call(s, f, in, 2, NULL, out, 6));
    CHECK_OK(fr_eval(out, 6));
    CHECK(test_stats(FR_DEFAULT_DEVICE).kernels_launched == launched);
    HOLDS(out[0], 1, 2, 3);
    HOLDS(out[2], 7, 8, 9);
    HOLDS(fr_add(s, out[5], out[3]), 6, 7, 8);
    CHECK_OK(fr_to_host(out[4], NULL, 0));
    finish(s, f);
}

TEST(functions_nest_and_capture_placeholders)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = input(s), y = input(s);
    fr_function inner = function_of(y, fr_subtract(s, y, fr_negative(s, x)));
    fr_array shifted = called(s, inner, vector(s, 1, 2, 3));
    CHECK_STATUS(fr_eval(&shifted, 1), FR_ERROR_PLACEHOLDER);
    fr_function outer = function_of(x, called(s, inner, shifted));
    CHECK_OK(fr_function_release(inner));
    HOLDS(called(s, outer, vector(s, 10, 20, 30)), 21, 42, 63);
    finish(s, outer);
}

TEST(a_placeholder_has_no_value)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = input(s), sound = fr_negative(s, vector(s, 1, 2, 3));
    uint64_t launched = test_stats(FR_DEFAULT_DEVICE).kernels_launched;
    for (int i = 0; i < 10000; i++)
        x = fr_negative(s, x);
    CHECK(test_stats(FR_DEFAULT_DEVICE).kernels_launched == launched);
    float values[3];
    CHECK_STATUS(fr_to_host(x, values, sizeof values), FR_ERROR_PLACEHOLDER);
    CHECK(strstr(fr_last_error(), "to_host: the array has no value"));
    CHECK_STATUS(fr_array_status(fr_unique_values(s, x)), FR_ERROR_PLACEHOLDER);
    CHECK_STATUS(fr_eval((fr_array[]){x, sound}, 2), FR_ERROR_PLACEHOLDER);
    CHECK_OK(fr_array_status(x));
    HOLDS(sound, -1, -2, -3);
    REFUSES(SHAPE, "negative extent", placeholder, FR_SHAPE(-1), FR_INT8);
    REFUSES(ARGUMENT, "not an element type", placeholder, FR_SHAPE(1), FR_DTYPE_DEFAULT);
    CHECK_OK(fr_scope_close(s));
}

TEST(creation_checks_its_arguments)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = input(s), y = fr_negative(s, x), failed = fr_reshape(s, x, FR_SHAPE(2));
    fr_function f = {1};
    CHECK_STATUS(fr_function_create(&y, 1, &y, 1, &f), FR_ERROR_ARGUMENT);
    CHECK(f.id == 0 && strstr(fr_last_error(), "input 0 is not a placeholder"));
    CHECK_STATUS(fr_function_create((fr_array[]){x, x}, 2, &y, 1, &f), FR_ERROR_ARGUMENT);
    CHECK(strstr(fr_last_error(), "inputs 0 and 1 are the same"));
    CHECK_STATUS(fr_function_create(&x, 1, &failed, 1, &f), FR_ERROR_SHAPE);
    CHECK_STATUS(fr_function_create(&x, 1, &(fr_array){0}, 1, &f), FR_ERROR_STALE_HANDLE);
    CHECK_STATUS(fr_function_create(NULL, 1, &y, 1, &f), FR_ERROR_ARGUMENT);
    CHECK_STATUS(fr_function_create(&x, 1, &y, 1, NULL), FR_ERROR_ARGUMENT);
    CHECK_STATUS(fr_function_create(&x, SIZE_MAX, &y, 1, &f), FR_ERROR_LIMIT);
    CHECK_OK(fr_function_create(NULL, 0, NULL, 0, &f));
    CHECK_OK(fr_function_call(s, f, NULL, 0, NULL, NULL, 0));
    finish(s, f);
    CHECK_STATUS(fr_function_release(f), FR_ERROR_STALE_HANDLE);
}

static void check_refusal(fr_scope s, fr_function f, fr_array x, fr_status status,
                          const char *words)
{
    fr_array y;
    CHECK(!fr_function_accepts(f, &x, 1));
    CHECK_STATUS(fr_function_call(s, f, &x, 1, &(bool){true}, &y, 1), status);
    CHECK_THAT(strstr(fr_last_error(), words), "%s", fr_last_error());
    CHECK_STATUS(fr_array_status(y), status);
    CHECK_OK(fr_array_release(x));
}

TEST(calls_check_their_arguments)
{
    fr_function f = affine();
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    check_refusal(s, f, fr_ones(s, FR_SHAPE(4), FR_FLOAT32), FR_ERROR_SHAPE,
                  "input 0 is float32 of shape (4,), and the function takes float32 of shape (3,)");
    check_refusal(s, f, fr_ones(s, FR_SHAPE(3), FR_INT32), FR_ERROR_TYPE, "is int32");
    check_refusal(s, f, fr_float(s, 1), FR_ERROR_TYPE, "untyped scalar");
    check_refusal(s, f, fr_ones(s, FR_SHAPE(-1), FR_INT32), FR_ERROR_SHAPE, "negative extent");
    check_refusal(s, (fr_function){0}, vector(s, 1, 2, 3), FR_ERROR_STALE_HANDLE,
                  "function handle");
    fr_array x = vector(s, 1, 2, 3), y[2];
    CHECK(fr_function_accepts(f, &x, 1) && !fr_function_accepts(f, NULL, 1));
    CHECK_STATUS(fr_function_call(s, f, &x, 1, NULL, y, 2), FR_ERROR_ARGUMENT);
    CHECK_STATUS(fr_array_status(y[1]), FR_ERROR_ARGUMENT);
    CHECK_STATUS(fr_function_call(s, f, NULL, 1, NULL, y, 1), FR_ERROR_ARGUMENT);
    CHECK_STATUS(fr_function_call(s, f, &x, 1, NULL, NULL, 1), FR_ERROR_ARGUMENT);
    CHECK_STATUS(fr_function_call((fr_scope){0}, f, &x, 1, NULL, y, 1), FR_ERROR_STALE_HANDLE);
    finish(s, f);
}

/* Gives away in[0], and says whether the call needed memory of that size. */
static bool update_copies(fr_scope s, fr_function f, fr_array *in, fr_array *out)
{
    CHECK_OK(fr_device_reset_peak(FR_DEFAULT_DEVICE));
    uint64_t in_use = test_stats(FR_DEFAULT_DEVICE).bytes_in_use;
    CHECK_OK(fr_function_call(s, f, in, 2, (const bool[]){true, false}, out, 1));
    CHECK_STATUS(fr_array_status(in[0]), FR_ERROR_STALE_HANDLE);
    return test_stats(FR_DEFAULT_DEVICE).bytes_peak > in_use;
}

TEST(a_given_input_is_updated_in_place_unless_it_is_shared)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array in[] = {input(s), input(s)};
    fr_array last = fr_slice(s, in[1], &(fr_range){2, 3, 1}, 1);
    fr_array out = fr_slice_update(s, in[0], &(fr_range){0, 1, 1}, 1, last);
    fr_function f;
    CHECK_OK(fr_function_create(in, 2, &out, 1, &f));
    in[0] = vector(s, 1, 2, 3);
    in[1] = vector(s, 4, 5, 6);
    CHECK(!update_copies(s, f, in, &out));
    HOLDS(out, 6, 2, 3);

    in[0] = vector(s, 1, 2, 3);
    fr_array other = fr_array_dup(s, in[0]);
    CHECK(update_copies(s, f, in, &out));
    HOLDS(other, 1, 2, 3);

    in[0] = in[1] = vector(s, 7, 8, 9);
    CHECK(update_copies(s, f, in, &out));
    HOLDS(out, 9, 8, 9);
    finish(s, f);
}

static void *call_often(void *function)
{
    fr_stream stream;
    CHECK_OK(fr_stream_create(FR_DEFAULT_DEVICE, &stream));
    fr_scope s = fr_scope_open(stream);
    for (int i = 0; i < 100; i++) {
        fr_array y = called(s, *(fr_function *)function, vector(s, i, 0, 1));
        if (fr_array_status(y) == FR_ERROR_STALE_HANDLE) break;
        HOLDS(y, 2 * i + 10, 20, 32);
    }
    CHECK_OK(fr_scope_close(s));
    CHECK_OK(fr_stream_release(stream));
    return NULL;
}

TEST(threads_call_a_function_while_it_is_released)
{
    fr_function f = affine();
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        REQUIRE(pthread_create(&threads[i], NULL, call_often, &f) == 0);
    call_often(&f);
    CHECK_OK(fr_function_release(f));
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
}
