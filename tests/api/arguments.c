/* Operations refuse bad arguments at once, with a message that names the operation and values. */
#include "support/arrays.h"
#include "support/expect.h"
#include "support/test.h"

#include <math.h>

static const fr_ints null_list = {NULL, 2};

static fr_array of_highest_rank(fr_scope s, fr_dtype dtype)
{
    int64_t ones[FR_MAX_RANK];
    for (int i = 0; i < FR_MAX_RANK; i++)
        ones[i] = 1;
    return fr_zeros(s, (fr_ints){ones, FR_MAX_RANK}, dtype);
}

TEST(elementwise_operands)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = fr_zeros(s, FR_SHAPE(2, 3), 0), y = fr_zeros(s, FR_SHAPE(4), 0);
    fr_array z = fr_astype(s, x, FR_COMPLEX64), flags = fr_astype(s, x, FR_BOOL);
    REFUSES(SHAPE, "(2, 3) and (4", add, x, y);
    REFUSES(SHAPE, "(2, 3) and (4", greater, x, y);
    REFUSES(SHAPE, "(2, 3)", floor_divide, x, y);
    REFUSES(SHAPE, "(2, 3)", divide, z, y);
    REFUSES(SHAPE, "(2, 3)", where, flags, y, y);
    REFUSES(SHAPE, "(2, 3)", clip, x, y, x);
    REFUSES(TYPE, "must be numbers, not bool", subtract, flags, flags);
    REFUSES(TYPE, "must be integers or bools, not float32", bitwise_and, x, flags);
    REFUSES(TYPE, "not complex64", less, x, z);
    REFUSES(TYPE, "not complex64", floor, z);
    REFUSES(TYPE, "bounds must be real", clip, x, x, z);
    REFUSES(TYPE, "uint64 and int8 have no common type", add, fr_astype(s, x, FR_UINT64),
            fr_astype(s, x, FR_INT8));
    REFUSES(TYPE, "complex64 to float32", astype, z, FR_FLOAT32);
    REFUSES(TYPE, "complex64 to int8", astype, fr_complex(s, 1, 0), FR_INT8);
    REFUSES(ARGUMENT, "0 is not an element type", astype, x, FR_DTYPE_DEFAULT);
    REFUSES(ARGUMENT, "-1 is not an element type", astype, x, (fr_dtype)-1);
    CHECK_OK(fr_scope_close(s));
}

TEST(untyped_integers_must_fit)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = fr_zeros(s, FR_SHAPE(3), FR_INT8), large = fr_int(s, 128);
    CHECK_OK(fr_array_status(fr_add(s, x, fr_int(s, -128))));
    CHECK_OK(fr_array_status(fr_add(s, x, fr_uint(s, 127))));
    CHECK_OK(fr_array_status(fr_astype(s, large, FR_INT8)));
    REFUSES(OVERFLOW, "128 does not fit int8, which holds -128 to 127", add, x, large);
    REFUSES(OVERFLOW, "-9223372036854775808", pow, x, fr_int(s, INT64_MIN));
    REFUSES(OVERFLOW, "-1 does not fit uint64", add, fr_astype(s, x, FR_UINT64), fr_int(s, -1));
    REFUSES(OVERFLOW, "18446744073709551615", add, fr_astype(s, x, FR_INT64),
            fr_uint(s, UINT64_MAX));
    REFUSES(OVERFLOW, "128", where, x, x, large);
    REFUSES(OVERFLOW, "128", full, FR_SHAPE(2), large, FR_INT8);
    REFUSES(OVERFLOW, "128", pad, x, FR_INTS(1), FR_INTS(1), large);
    REFUSES(OVERFLOW, "128", slice_update, x, NULL, 0, large);
    CHECK_OK(fr_scope_close(s));
}

TEST(creation_arguments)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array row = fr_zeros(s, FR_SHAPE(3), 0);
    REFUSES(ARGUMENT, "NULL", zeros, null_list, 0);
    REFUSES(ARGUMENT, "99", zeros, FR_SHAPE(1), (fr_dtype)99);
    REFUSES(SHAPE, "-2", ones, FR_SHAPE(3, -2), 0);
    REFUSES(LIMIT, "9223372036854775807", ones, FR_SHAPE(INT64_MAX, INT64_MAX), 0);
    REFUSES(ARGUMENT, "16", full, FR_SHAPE(3), row, (fr_dtype)16);
    REFUSES(SHAPE, "(3", full, FR_SHAPE(1), row, 0);
    REFUSES(SHAPE, "-1", eye, 2, -1, 0, 0);
    REFUSES(SHAPE, "two axes", tril, row, 0);

    REFUSES(ARGUMENT, "step is 0", arange, 0, 1, 0, 0);
    REFUSES(OVERFLOW, "299 does not fit uint8", arange, 0, 300, 1, FR_UINT8);
    REFUSES(TYPE, "not bool", arange, 0, 2, 1, FR_BOOL);
    REFUSES(LIMIT, "18446744073709551615", arange, INT64_MIN, INT64_MAX, 1, 0);
    REFUSES(LIMIT, "9223372036854775807", arange, 0, INT64_MAX, 1, 0);
    REFUSES(ARGUMENT, "step is 0", arange_float, 0, 1, -0.0, 0);
    REFUSES(ARGUMENT, "stop must be finite, but is infinite", arange_float, 0, INFINITY, 1, 0);
    REFUSES(ARGUMENT, "step must be finite, but is NaN", arange_float, 0, 1, NAN, 0);
    REFUSES(LIMIT, "elements", arange_float, 0, 1e300, 1e-300, 0);
    REFUSES(ARGUMENT, "99", arange_float, 0, 1, 1, (fr_dtype)99);
    REFUSES(ARGUMENT, "negative", linspace, 0, 1, INT64_MIN, true, 0);
    REFUSES(ARGUMENT, "start must be finite", linspace, NAN, 1, 2, true, 0);
    REFUSES(LIMIT, "9223372036854775807", linspace, 0, 1, INT64_MAX, false, 0);
    REFUSES(TYPE, "not int32", linspace, 0, 1, 2, true, FR_INT32);
    CHECK_OK(fr_scope_close(s));
}

TEST(view_arguments)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = fr_zeros(s, FR_SHAPE(2, 3), 0), empty = fr_zeros(s, FR_SHAPE(0), 0);
    const fr_ints endless = {(const int64_t[]){5}, INT64_MAX};
    REFUSES(SHAPE, "(2, 3) do not fit shape (4, -1)", reshape, x, FR_SHAPE(4, -1));
    REFUSES(SHAPE, "(2, 3) do not fit shape (3, 3)", reshape, x, FR_SHAPE(3, 3));
    REFUSES(SHAPE, "(-1, -1)", reshape, x, FR_SHAPE(-1, -1));
    REFUSES(SHAPE, "(-2, -3)", reshape, x, FR_SHAPE(-2, -3));
    REFUSES(SHAPE, "inferred", reshape, empty, FR_SHAPE(0, -1));
    REFUSES(LIMIT, "4294967296", reshape, empty, FR_SHAPE(4294967296, 4294967296));
    REFUSES(LIMIT, "rank 9223372036854775807", reshape, x, endless);
    REFUSES(ARGUMENT, "NULL", reshape, x, null_list);
    REFUSES(ARGUMENT, "negative count -1", reshape, x, FR_ALL_AXES);

    REFUSES(AXIS, "needs 2 axes, not 1", permute_dims, x, FR_AXES(0));
    REFUSES(AXIS, "axis 1 is repeated", permute_dims, x, FR_AXES(1, -1));
    REFUSES(ARGUMENT, "NULL", permute_dims, x, null_list);
    REFUSES(SHAPE, "two axes", matrix_transpose, empty);
    REFUSES(SHAPE, "(2, 3)", broadcast_to, x, FR_SHAPE(3));
    REFUSES(SHAPE, "(2, 1)", broadcast_to, x, FR_SHAPE(2, 1));
    REFUSES(ARGUMENT, "NULL", broadcast_to, x, null_list);
    REFUSES(AXIS, "axis 3 is out of range", expand_dims, x, FR_AXES(3));
    REFUSES(LIMIT, "rank 33", expand_dims, of_highest_rank(s, 0), FR_AXES(0));
    REFUSES(LIMIT, "rank", expand_dims, x, endless);
    REFUSES(SHAPE, "axis 1 of shape (2, 3)", squeeze, x, FR_AXES(-1));
    REFUSES(AXIS, "-9223372036854775808", flip, x, FR_AXES(INT64_MIN));

    const fr_range ranges[] = {{0, 1, 1}, {0, 1, 0}};
    REFUSES(ARGUMENT, "step for axis 1 is 0", slice, x, ranges, 2);
    REFUSES(AXIS, "too many", slice, x, ranges, SIZE_MAX);
    REFUSES(ARGUMENT, "NULL", slice, x, NULL, 1);
    CHECK_OK(fr_scope_close(s));
}

TEST(join_arguments)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = fr_zeros(s, FR_SHAPE(2, 3), 0), zero = fr_int(s, 0);
    const fr_array pieces[] = {x, fr_zeros(s, FR_SHAPE(2, 4), 0), fr_zeros(s, FR_SHAPE(2), 0)};
    REFUSES(ARGUMENT, "at least one", concat, pieces, 0, 0);
    REFUSES(ARGUMENT, "NULL", stack, NULL, 2, 0);
    REFUSES(SHAPE, "array 1 of shape (2, 4)", concat, pieces, 2, 0);
    REFUSES(SHAPE, "array 2", concat, pieces, 3, 1);
    REFUSES(SHAPE, "array 1 of shape (2, 4)", stack, pieces, 2, 1);
    REFUSES(AXIS, "axis 2", concat, pieces, 1, 2);
    REFUSES(AXIS, "axis -4", stack, pieces, 1, -4);
    REFUSES(AXIS, "rank 0", concat, &zero, 1, 0);
    fr_array deep = of_highest_rank(s, 0);
    REFUSES(LIMIT, "rank 33", stack, &deep, 1, 0);

    const fr_ints none = FR_INTS(0, 0), huge = FR_INTS(0, INT64_MAX / 2);
    REFUSES(ARGUMENT, "width -1 after axis 1", pad, x, none, FR_INTS(0, -1), zero);
    REFUSES(ARGUMENT, "before is NULL", pad, x, null_list, none, zero);
    REFUSES(SHAPE, "needs 2 widths", pad, x, FR_INTS(1), none, zero);
    REFUSES(SHAPE, "rank 0", pad, x, none, none, x);
    REFUSES(LIMIT, "axis 1", pad, x, huge, huge, zero);
    REFUSES(LIMIT, "4611686018427387906", pad, x, huge, none, zero);
    REFUSES(TYPE, "imaginary", pad, x, none, none, fr_complex(s, 0, 1));
    CHECK_OK(fr_scope_close(s));
}

TEST(indexing_arguments)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = fr_zeros(s, FR_SHAPE(2, 3), 0), empty = fr_zeros(s, FR_SHAPE(0, 3), 0);
    fr_array row = fr_zeros(s, FR_SHAPE(4), FR_INT32), grid = fr_zeros(s, FR_SHAPE(4, 4), FR_INT32);
    fr_array one = fr_int(s, 1), many = fr_zeros(s, FR_SHAPE(INT64_C(1) << 31), FR_INT8);
    REFUSES(TYPE, "indices must be integers, not float32", take, x, x, 0);
    REFUSES(AXIS, "axis 2", take, x, row, 2);
    REFUSES(INDEX, "(0, 3)", take, empty, row, 0);
    REFUSES(LIMIT, "rank 33", take, x, of_highest_rank(s, FR_INT32), 0);
    REFUSES(SHAPE, "rank", take_along_axis, x, row, 0);
    REFUSES(SHAPE, "(4, 4)", take_along_axis, x, grid, 0);
    REFUSES(ARGUMENT, "2 is not a scatter mode", scatter, x, row, one, 0, (fr_scatter_mode)2);
    REFUSES(SHAPE, "(4, 3)", scatter, x, row, x, 0, FR_SCATTER_ADD);
    REFUSES(INDEX, "(0, 3)", scatter, empty, row, one, 0, FR_SCATTER_SET);
    REFUSES(LIMIT, "2147483648 indices", scatter, x, many, one, 0, FR_SCATTER_SET);
    REFUSES(SHAPE, "(4, 4)", scatter_along_axis, x, grid, one, 1, FR_SCATTER_SET);
    REFUSES(SHAPE, "(1, 3)", slice_update, x, &((fr_range){0, 1, 1}), 1, x);
    REFUSES(ARGUMENT, "NULL", slice_update, x, NULL, 1, one);
    CHECK_OK(fr_scope_close(s));
}

TEST(reduction_and_product_arguments)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = fr_zeros(s, FR_SHAPE(2, 3), 0), empty = fr_zeros(s, FR_SHAPE(3, 0), FR_BOOL);
    REFUSES(AXIS, "axis -3 is out of range for an array of rank 2", sum, x, FR_AXES(-3), false);
    REFUSES(AXIS, "axis 0 is repeated", mean, x, FR_AXES(0, -2), false);
    REFUSES(ARGUMENT, "NULL", all, x, null_list, false);
    REFUSES(ARGUMENT, "negative count -2", prod, x, ((fr_ints){NULL, -2}), false);
    REFUSES(SHAPE, "axis 1 of shape (3, 0) is empty", max, empty, FR_ALL_AXES, false);
    REFUSES(SHAPE, "empty", argmin, empty, FR_AXES(1), true);
    REFUSES(TYPE, "not complex64", min, fr_complex(s, 0, 1), FR_ALL_AXES, false);
    REFUSES(AXIS, "9223372036854775807", cumulative_sum, x, INT64_MAX, false);
    REFUSES(AXIS, "rank 0", cumulative_prod, fr_int(s, 1), 0, false);
    CHECK_OK(fr_array_status(fr_sum(s, of_highest_rank(s, 0), FR_ALL_AXES, false)));

    REFUSES(SHAPE, "(2, 3) and (2, 3) cannot be multiplied", matmul, x, x);
    REFUSES(SHAPE, "at least one axis", matmul, x, fr_int(s, 2));
    REFUSES(SHAPE, "batch", matmul, fr_zeros(s, FR_SHAPE(2, 1, 1), 0),
            fr_zeros(s, FR_SHAPE(3, 1, 1), 0));
    CHECK_OK(fr_scope_close(s));
}

/* The other arguments are bad too, but the operand's error came first. */
TEST(an_operands_error_passes_through)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = fr_zeros(s, FR_SHAPE(2, 3), FR_COMPLEX64), bad = fr_arange(s, 0, 1, 0, 0);
    const fr_array results[] = {
        fr_exp(s, bad),
        fr_remainder(s, x, bad),
        fr_greater(s, bad, x),
        fr_logical_or(s, x, bad),
        fr_logical_not(s, bad),
        fr_where(s, bad, x, x),
        fr_clip(s, x, x, bad),
        fr_astype(s, bad, (fr_dtype)99),
        fr_full(s, null_list, bad, 0),
        fr_triu(s, bad, 0),
        fr_reshape(s, bad, null_list),
        fr_matrix_transpose(s, bad),
        fr_slice(s, bad, NULL, 1),
        fr_concat(s, (fr_array[]){x, bad}, 2, 7),
        fr_pad(s, x, null_list, null_list, bad),
        fr_take(s, x, bad, 7),
        fr_scatter(s, x, x, bad, 7, FR_SCATTER_SET),
        fr_slice_update(s, x, NULL, 1, bad),
        fr_sum(s, bad, null_list, false),
        fr_cumulative_sum(s, bad, 7, true),
        fr_matmul(s, x, bad),
    };
    for (size_t i = 0; i < sizeof results / sizeof *results; i++)
        test_refusal(results[i], FR_ERROR_ARGUMENT, "arange", "step is 0", __FILE__, __LINE__);
    CHECK_OK(fr_scope_close(s));
}

TEST(rearrangements)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = fr_zeros(s, FR_SHAPE(2, 3), 0);
    const int64_t too_many[FR_MAX_RANK + 1] = {0};
    REFUSES(ARGUMENT, "source has 2 axes, but destination has 1", moveaxis, x, FR_AXES(0, 1),
            FR_AXES(0));
    REFUSES(AXIS, "axis 1 is repeated", moveaxis, x, FR_AXES(0, 1), FR_AXES(1, -1));
    REFUSES(ARGUMENT, "destination is NULL", moveaxis, x, FR_AXES(0, 1), null_list);
    REFUSES(ARGUMENT, "source has the negative count", moveaxis, x, FR_ALL_AXES, FR_ALL_AXES);
    REFUSES(ARGUMENT, "3 shifts do not go with 2 axes", roll, x, FR_INTS(1, 2, 3), FR_AXES(0, 1));
    REFUSES(ARGUMENT, "shifts is NULL", roll, x, null_list, FR_ALL_AXES);
    REFUSES(AXIS, "axis 2 is out of range", roll, x, FR_INTS(0), FR_AXES(2));
    REFUSES(ARGUMENT, "(2, -1) include a negative", tile, x, FR_INTS(2, -1));
    REFUSES(LIMIT, "2^56", tile, x, FR_INTS(INT64_MAX));
    REFUSES(LIMIT, "2^56", tile, x, FR_INTS(1 << 30, 1 << 30));
    REFUSES(LIMIT, "rank 33", tile, x, (fr_ints){too_many, FR_MAX_RANK + 1});
    CHECK_OK(fr_array_status(fr_tile(s, of_highest_rank(s, FR_INT8), FR_INTS(2, 3))));
    CHECK_OK(fr_scope_close(s));
}

TEST(statistics_and_differences)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = fr_zeros(s, FR_SHAPE(2, 3), FR_INT8), z = fr_astype(s, x, FR_COMPLEX64);
    fr_array row = fr_zeros(s, FR_SHAPE(5000), 0), large = fr_int(s, 128);
    REFUSES(AXIS, "axis 2 is out of range", var, x, 0, FR_AXES(2), false);
    REFUSES(AXIS, "axis 0 is repeated", std, x, 0, FR_AXES(0, -2), false);
    REFUSES(ARGUMENT, "axes is NULL", count_nonzero, x, null_list, false);
    REFUSES(TYPE, "not complex64", logsumexp, z, FR_ALL_AXES, false);
    REFUSES(TYPE, "not complex64", softmax, z, FR_ALL_AXES);
    REFUSES(TYPE, "not complex64", erf, z);
    REFUSES(TYPE, "not complex64", sigmoid, z);
    REFUSES(AXIS, "rank 0", diff, large, 1, -1, NULL, NULL);
    REFUSES(ARGUMENT, "order -1 is negative", diff, x, -1, 0, NULL, NULL);
    REFUSES(LIMIT, "order 1025", diff, row, 1025, 0, NULL, NULL);
    REFUSES(SHAPE, "prepend of shape (5000,)", diff, x, 1, 0, &row, NULL);
    REFUSES(OVERFLOW, "128 does not fit int8", diff, x, 1, 0, NULL, &large);
    CHECK_OK(fr_array_status(fr_diff(s, row, INT64_MAX, 0, NULL, NULL)));
    CHECK_OK(fr_scope_close(s));
}

TEST(contractions)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = fr_zeros(s, FR_SHAPE(2, 3), 0), column = fr_zeros(s, FR_SHAPE(3, 1), 0);
    fr_array deep = of_highest_rank(s, FR_FLOAT32);
    REFUSES(ARGUMENT, "(0, 1) and (0,) do not pair up", tensordot, x, x, FR_AXES(0, 1), FR_AXES(0));
    REFUSES(ARGUMENT, "b_axes is NULL", tensordot, x, x, FR_AXES(0, 1), null_list);
    REFUSES(AXIS, "axis 0 is repeated", tensordot, x, x, FR_AXES(0, 0), FR_AXES(0, 1));
    REFUSES(SHAPE, "axis 1 of shape (2, 3) and axis 1 of shape (3, 1)", tensordot, x, column,
            FR_AXES(1), FR_AXES(1));
    REFUSES(LIMIT, "rank 62", tensordot, deep, deep, FR_AXES(0), FR_AXES(0));
    REFUSES(SHAPE, "differ in extent", vecdot, x, column, -1);
    REFUSES(SHAPE, "do not broadcast", vecdot, x, fr_zeros(s, FR_SHAPE(4, 3), 0), -1);
    REFUSES(AXIS, "axis -2 is out of range", vecdot, x, fr_zeros(s, FR_SHAPE(3), 0), -2);
    CHECK_OK(fr_array_status(fr_vecdot(s, deep, deep, 0)));
    CHECK_OK(fr_scope_close(s));
}

TEST(einsum_subscripts)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = fr_zeros(s, FR_SHAPE(2, 3), 0), deep = of_highest_rank(s, FR_FLOAT32);
    const fr_array pair[] = {x, x}, deep_ones[] = {deep, deep, deep};
    REFUSES(ARGUMENT, "subscripts is NULL", einsum, NULL, pair, 2);
    REFUSES(ARGUMENT, "operands is NULL", einsum, "ij,ij", NULL, 2);
    REFUSES(ARGUMENT, "at least one operand", einsum, "", pair, 0);
    REFUSES(ARGUMENT, "terms is 1, but that of operands is 2", einsum, "ij", pair, 2);
    REFUSES(ARGUMENT, "in \"i1\", '1' at position 1", einsum, "i1", pair, 1);
    REFUSES(ARGUMENT, "'.' at position 1", einsum, "i..j", pair, 1);
    REFUSES(ARGUMENT, "'.' at position 4", einsum, "...i...", pair, 1);
    REFUSES(ARGUMENT, "'-' at position 2", einsum, "ij- >i", pair, 1);
    REFUSES(ARGUMENT, "',' at position 5", einsum, "ij->i,j", pair, 1);
    REFUSES(ARGUMENT, "byte 0xce at position 1", einsum, "i\xce\xb1", pair, 1);
    REFUSES(ARGUMENT, "no operand has the result's 'k'", einsum, "ij->k", pair, 1);
    REFUSES(ARGUMENT, "has 'i' twice", einsum, "ij->ii", pair, 1);
    REFUSES(ARGUMENT, "the result lacks the \"...\"", einsum, "...j->j", pair, 1);
    REFUSES(SHAPE, "operand 1 of shape (2, 3) does not fit the letters \"j\"", einsum, "ij,j", pair,
            2);
    REFUSES(SHAPE, "does not fit the letters \"ijk\"", einsum, "i...jk", pair, 1);
    REFUSES(SHAPE, "the axes 'i' of operand 0", einsum, "ii", pair, 1);
    REFUSES(SHAPE, "'j' has extent 3 in operand 0, but 2 in operand 1", einsum, "ij,jk", pair, 2);
    REFUSES(SHAPE, "an axis of \"...\" has extent 2", einsum, "...i,j...", pair, 2);
    REFUSES(LIMIT, "more than 32 letters", einsum, "abcdefghijklmnopqrstuvwxyzABCDEFG", deep_ones,
            1);
    REFUSES(LIMIT, "rank 33", einsum, "...,...a", deep_ones, 2);
    REFUSES(LIMIT, "more than 64 axes", einsum,
            "...,abcdefghijklmnopqrstuvwxyz...,ABCDEFGHIJKLMNOPQRSTUVWXYZ...", deep_ones, 3);
    CHECK_OK(fr_scope_close(s));
}

TEST(a_library_folder_is_an_absolute_path)
{
    CHECK_STATUS(fr_add_library_folder(NULL), FR_ERROR_ARGUMENT);
    CHECK_STATUS(fr_add_library_folder("lib"), FR_ERROR_ARGUMENT);
    CHECK_OK(fr_add_library_folder("/no/such/folder"));
}
