/* Wrong values that other libraries have given, and their neighbours. */
#include "base/fault.h"
#include "host.h"
#include "support/expect.h"
#include "support/tensors.h"
#include "work.h"

#include <string.h>

#define STORED(type, dtype, ...)                                          \
    fr_from_host(s, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}), \
                 FR_SHAPE(sizeof((type[]){__VA_ARGS__}) / sizeof(type)), (dtype))
#define INTEGERS(...) STORED(int32_t, FR_INT32, __VA_ARGS__)
#define DENSE ((fr_ints){NULL, 0})

CASE(the_host_pointer_of_a_lazy_sum_has_the_sum)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array sum = fr_add(s, INTEGERS(1, 2), INTEGERS(10, 20));
    fr_dlpack_versioned *out = test_export(sum, TEST_OPTIONS(.device = {FR_DLPACK_CPU, 0}));
    CHECK_OK(fr_scope_close(s));
    REQUIRE(out);
    const int32_t *values = (void *)((char *)out->tensor.data + out->tensor.byte_offset);
    CHECK(values[0] == 11 && values[1] == 22);
    test_delete(out);
}

CASE(a_failed_launch_is_one_error_and_its_inputs_stay_right)
{
    for (int is_started = 0; is_started < 2; is_started++) {
        fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
        fr_array t = fr_add(s, INTEGERS(1, 2), fr_int(s, 1)), user = fr_multiply(s, t, t);
        fr__fault_arm(FR_FAULT_LAUNCH, 1, false);
        if (is_started) fr_async_eval(&user, 1);
        CHECK_STATUS(fr_eval(&user, 1), FR_ERROR_DEVICE);
        CHECK(fr__fault_disarm());
        CHECK_OK(fr_stream_synchronize(FR_DEFAULT_STREAM));
        HOLDS(fr_multiply(s, t, t), 4, 9);
        HOLDS(t, 2, 3);
        CHECK_OK(fr_scope_close(s));
    }
}

static fr_array stored_ones(fr_scope s, int64_t count, fr_dtype dtype)
{
    static uint16_t bits[90000];
    for (int i = 0; i < COUNT(bits); i++)
        bits[i] = dtype == FR_FLOAT16 ? 0x3c00 : 0x3f80;
    return fr_from_host(s, bits, (size_t)count * sizeof *bits, FR_SHAPE(count), dtype);
}

CASE(half_precision_is_not_what_accumulates)
{
    if (!applies(affords_kernels())) return;
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array ones = stored_ones(s, 6000, FR_FLOAT16), more = stored_ones(s, 90000, FR_FLOAT16);
    HOLDS(fr_sum(s, ones, FR_ALL_AXES, false), 6000);
    HOLDS(fr_mean(s, more, FR_ALL_AXES, false), 1);
    HOLDS(fr_vecdot(s, ones, ones, 0), 6000);
    HOLDS(fr_max(s, fr_cumulative_sum(s, ones, 0, false), FR_ALL_AXES, false), 6000);
    HOLDS(fr_var(s, more, 0, FR_ALL_AXES, false), 0);
    HOLDS(fr_vector_norm(s, more, 2, FR_ALL_AXES, false), 300);
    HOLDS(fr_sum(s, stored_ones(s, 4096, FR_BFLOAT16), FR_ALL_AXES, false), 4096);
    CHECK_OK(fr_scope_close(s));
}

CASE(integer_division_rounds_down_and_never_traps)
{
    if (!applies(affords_kernels())) return;
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = INTEGERS(-9, 9, -9, 1, INT32_MIN), y = INTEGERS(4, -4, -4, 0, -1);
    HOLDS(fr_floor_divide(s, x, y), -3, -3, 2, 0, INT32_MIN);
    HOLDS(fr_remainder(s, x, y), 3, -3, -1, 0, 0);
    HOLDS(fr_floor_divide(s, fr_int(s, -9), fr_int(s, 4)), -3);
    HOLDS(fr_floor_divide(s, fr_float(s, -9), fr_int(s, 4)), -3);
    CHECK_OK(fr_scope_close(s));
}

/* The device's own memory, except on OpenCL, where another library's comes through the host. */
static fr_dlpack_versioned *foreign_memory(fr_array contents)
{
    return test_export(contents,
                       TEST_OPTIONS(.device = {runs_on("opencl") ? FR_DLPACK_CPU : 0, 0}));
}

static fr_array import(fr_scope s, test_tensor *t)
{
    fr_dlpack_options options = {sizeof options,
                                 .copy = runs_on("opencl") ? FR_COPY_IF_NEEDED : FR_COPY_NEVER};
    CHECK_OK(fr_dlpack_get_device(FR_DEFAULT_DEVICE, &options.device));
    return test_import(s, t, &options);
}

static void lend_from(test_tensor *t, const fr_dlpack_versioned *owner, fr_dlpack_dtype dtype,
                      int64_t count, fr_ints strides)
{
    test_lend(t, owner->tensor.data, dtype, FR_SHAPE(count), strides);
    t->managed.tensor.device = owner->tensor.device;
    t->managed.tensor.byte_offset = owner->tensor.byte_offset;
}

static void close_and_give_back(fr_scope s, const test_tensor *lent, int count)
{
    CHECK_OK(fr_scope_close(s));
    CHECK_OK(fr_stream_synchronize(FR_DEFAULT_STREAM));
    CHECK(fr_collect() == 0);
    for (int i = 0; i < count; i++)
        CHECK(lent[i].deletions == 1);
}

CASE(an_import_of_the_devices_memory_honours_its_offset_and_strides)
{
    if (!applies(affords_kernels())) return;
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_dlpack_versioned *twelve = foreign_memory(INTEGERS(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11));
    REQUIRE(twelve);
    const fr_ints strides[] = {DENSE, FR_INTS(2), FR_INTS(-1)};
    test_tensor lent[3];
    fr_array x[3];
    for (int i = 0; i < 3; i++) {
        lend_from(&lent[i], twelve, TEST_INT32, 3, strides[i]);
        lent[i].managed.tensor.byte_offset += 20;
        x[i] = import(s, &lent[i]);
    }
    HOLDS(x[0], 5, 6, 7);
    HOLDS(x[1], 5, 7, 9);
    HOLDS(x[2], 5, 4, 3);
    close_and_give_back(s, lent, 3);
    test_delete(twelve);
}

CASE(a_read_only_import_is_not_where_its_result_goes)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_dlpack_versioned *owner = foreign_memory(INTEGERS(1, 2));
    REQUIRE(owner);
    test_tensor lent[2];
    for (int i = 0; i < 2; i++)
        lend_from(&lent[i], owner, TEST_INT32, 2, DENSE);
    fr_array x = import(s, &lent[0]);
    fr_array more = fr_add(s, x, fr_int(s, 1));
    CHECK_OK(fr_array_release(x));
    HOLDS(more, 2, 3);
    HOLDS(import(s, &lent[1]), 1, 2);
    close_and_give_back(s, lent, 2);
    test_delete(owner);
}

CASE(any_imported_byte_but_zero_is_true)
{
    if (!applies(affords_kernels())) return;
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_dlpack_versioned *bytes = foreign_memory(STORED(uint8_t, FR_UINT8, 0, 7, 255, 1));
    REQUIRE(bytes);
    test_tensor lent;
    lend_from(&lent, bytes, (fr_dlpack_dtype){FR_DLPACK_BOOL, 8, 1}, 4, DENSE);
    fr_array x = import(s, &lent);
    HOLDS(fr_sum(s, x, FR_ALL_AXES, false), 3);
    fr_array canonical = STORED(uint8_t, FR_BOOL, 0, 1, 1, 1);
    HOLDS(fr_equal(s, x, canonical), 1, 1, 1, 1);
    HOLDS(fr_bitwise_xor(s, x, canonical), 0, 0, 0, 0);
    HOLDS(fr_logical_not(s, x), 1, 0, 0, 0);
    HOLDS(fr_argsort(s, x, 0, false), 0, 1, 2, 3);
    HOLDS(fr_argmax(s, x, FR_ALL_AXES, false), 1);
    HOLDS(fr_unique_counts(s, x).counts, 1, 3);
    close_and_give_back(s, &lent, 1);
    test_delete(bytes);
}

CASE(a_singular_inverse_that_was_only_started_fails_whoever_waits)
{
    if (!applies(affords_kernels())) return;
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array singular = fr_reshape(s, STORED(float, FR_FLOAT32, 1, 2, 2, 4), FR_SHAPE(2, 2));
    fr_array awaited = fr_inv(s, singular), dropped = fr_inv(s, singular);
    CHECK_OK(fr_async_eval(&awaited, 1));
    CHECK_OK(fr_async_eval(&dropped, 1));
    CHECK_OK(fr_array_release(dropped));
    CHECK_OK(fr_stream_synchronize(FR_DEFAULT_STREAM));
    CHECK_STATUS(fr_eval(&awaited, 1), FR_ERROR_NUMERIC);
    CHECK_THAT(strstr(fr_last_error(), "singular"), "%s", fr_last_error());
    fr_array submitted = fr_inv(s, singular);
    CHECK_STATUS(test_finish(fr_submit(&submitted, 1, NULL, 0)), FR_ERROR_NUMERIC);
    CHECK_OK(compute(s, FEW));
    CHECK_OK(fr_scope_close(s));
}

CASE(an_index_out_of_range_is_an_error_and_touches_nothing)
{
    if (!applies(affords_kernels())) return;
    const int64_t wild[] = {FEW,       -FEW - 1, (int64_t)1 << 31, (int64_t)1 << 32,
                            INT64_MAX, INT64_MIN};
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array before = counting(s, FEW), x = counting(s, FEW), after = counting(s, FEW);
    for (int i = 0; i < COUNT(wild); i++) {
        fr_array at = STORED(int64_t, FR_INT64, 0, wild[i]), two = counting(s, 2);
        fr_array results[] = {fr_take(s, x, at, 0), fr_scatter(s, x, at, two, 0, FR_SCATTER_ADD),
                              fr_scatter(s, x, at, two, 0, FR_SCATTER_SET)};
        for (int k = 0; k < COUNT(results); k++)
            CHECK_STATUS(fr_eval(&results[k], 1), FR_ERROR_INDEX);
    }
    CHECK_OK(read_multiples(before, FEW, 1));
    CHECK_OK(read_multiples(x, FEW, 1));
    CHECK_OK(read_multiples(after, FEW, 1));
    CHECK_OK(fr_scope_close(s));
}
