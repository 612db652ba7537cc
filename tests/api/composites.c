/* Composite operations: how they hand back several results, and what they cost. */
#include "support/arrays.h"
#include "support/test.h"

#include <string.h>

static bool has_shape(fr_array array, fr_ints shape)
{
    fr_array_info info = {.struct_size = sizeof info};
    return fr_array_get_info(array, &info) == FR_OK && info.rank == shape.count &&
           memcmp(info.shape, shape.items, (size_t)shape.count * sizeof *shape.items) == 0;
}

TEST(results_may_overwrite_the_operands)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array arrays[] = {fr_zeros(s, FR_SHAPE(2), FR_INT8), fr_zeros(s, FR_SHAPE(3), 0),
                         fr_int(s, 1)};
    CHECK_OK(fr_meshgrid(s, arrays, FR_MESH_XY, arrays, 2));
    CHECK_OK(fr_broadcast_arrays(s, arrays, arrays, 3));
    for (int i = 0; i < 3; i++)
        CHECK(has_shape(arrays[i], FR_SHAPE(3, 2)));
    CHECK_OK(fr_unstack(s, arrays[0], -1, arrays, 2));
    CHECK(has_shape(arrays[0], FR_SHAPE(3)) && has_shape(arrays[1], FR_SHAPE(3)));
    CHECK_OK(fr_scope_close(s));
}

static void check_all_fail(fr_status status, const fr_array *results, fr_status expected)
{
    CHECK_STATUS(status, expected);
    for (int i = 0; i < 2; i++) {
        CHECK_STATUS(fr_array_status(results[i]), expected);
        CHECK_OK(fr_array_release(results[i]));
    }
}

TEST(every_result_carries_the_error)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array pair[] = {fr_zeros(s, FR_SHAPE(2), 0), fr_zeros(s, FR_SHAPE(3), 0)}, results[2];
    check_all_fail(fr_unstack(s, pair[1], 0, results, 2), results, FR_ERROR_SHAPE);
    check_all_fail(fr_unstack(s, pair[0], 1, results, 2), results, FR_ERROR_AXIS);
    check_all_fail(fr_broadcast_arrays(s, pair, results, 2), results, FR_ERROR_SHAPE);
    check_all_fail(fr_broadcast_arrays(s, NULL, results, 2), results, FR_ERROR_ARGUMENT);
    check_all_fail(fr_meshgrid(s, pair, (fr_mesh_indexing)2, results, 2), results,
                   FR_ERROR_ARGUMENT);
    CHECK_OK(fr_array_release(pair[1]));
    check_all_fail(fr_meshgrid(s, pair, FR_MESH_IJ, results, 2), results, FR_ERROR_STALE_HANDLE);
    CHECK_STATUS(fr_array_status(fr_diff(s, pair[0], 0, 0, NULL, &pair[1])), FR_ERROR_STALE_HANDLE);
    CHECK_STATUS(fr_array_status(fr_einsum(s, "i,j", pair, 2)), FR_ERROR_STALE_HANDLE);
    CHECK_OK(fr_scope_close(s));
}

TEST(the_status_tells_when_there_is_no_result)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = fr_zeros(s, FR_SHAPE(0, 2), 0), many[FR_MAX_RANK + 1];
    CHECK_OK(fr_unstack(s, x, 0, NULL, 0));
    CHECK_OK(fr_broadcast_arrays(s, NULL, NULL, 0));
    CHECK_OK(fr_meshgrid(s, NULL, FR_MESH_XY, NULL, 0));
    CHECK_STATUS(fr_unstack(s, x, 1, NULL, 0), FR_ERROR_SHAPE);
    CHECK_STATUS(fr_unstack(s, x, 1, NULL, 2), FR_ERROR_ARGUMENT);
    CHECK_STATUS(fr_broadcast_arrays(s, &x, NULL, 1), FR_ERROR_ARGUMENT);
    for (int i = 0; i <= FR_MAX_RANK; i++)
        many[i] = x;
    CHECK_STATUS(fr_meshgrid(s, many, FR_MESH_IJ, many, FR_MAX_RANK + 1), FR_ERROR_LIMIT);
    CHECK_OK(fr_scope_close(s));
    CHECK_STATUS(fr_broadcast_arrays(s, NULL, NULL, 0), FR_ERROR_STALE_HANDLE);
}

TEST(shapes_broadcast_without_arrays)
{
    int64_t extents[FR_MAX_RANK], rank = -1;
    const fr_ints shapes[] = {FR_SHAPE(0, 1), FR_SCALAR_SHAPE, FR_SHAPE(2, 1, 3),
                              FR_SHAPE(2),    FR_SHAPE(-1),    {NULL, 1}};
    CHECK_OK(fr_broadcast_shapes(NULL, 0, extents, &rank));
    CHECK(rank == 0);
    CHECK_OK(fr_broadcast_shapes(shapes, 3, extents, &rank));
    CHECK(rank == 3 && extents[0] == 2 && extents[1] == 0 && extents[2] == 3);
    CHECK_STATUS(fr_broadcast_shapes(shapes, 4, extents, &rank), FR_ERROR_SHAPE);
    CHECK_STATUS(fr_broadcast_shapes(shapes + 4, 1, extents, &rank), FR_ERROR_SHAPE);
    CHECK_STATUS(fr_broadcast_shapes(shapes + 5, 1, extents, &rank), FR_ERROR_ARGUMENT);
    CHECK_STATUS(fr_broadcast_shapes(NULL, 1, extents, &rank), FR_ERROR_ARGUMENT);
    CHECK_STATUS(fr_broadcast_shapes(shapes, 1, NULL, &rank), FR_ERROR_ARGUMENT);
    CHECK_STATUS(fr_broadcast_shapes(shapes, 1, extents, NULL), FR_ERROR_ARGUMENT);
}

static fr_array stored_ones(fr_scope s, fr_ints shape)
{
    static double ones[1 << 16];
    for (int64_t i = 0; i < test_shape_size(shape); i++)
        ones[i] = 1;
    fr_array x = test_array(s, ones, shape, FR_FLOAT32);
    CHECK_OK(fr_eval(&x, 1));
    return x;
}

/* What evaluating the array adds to the default device's counters. */
static fr_stats cost_of(fr_array array)
{
    fr_stats before = test_stats(FR_DEFAULT_DEVICE);
    CHECK_OK(fr_eval(&array, 1));
    fr_stats cost = test_stats(FR_DEFAULT_DEVICE);
    cost.kernels_launched -= before.kernels_launched;
    cost.temporary_bytes -= before.temporary_bytes;
    return cost;
}

static bool is_one_kernel(fr_array array)
{
    fr_stats cost = cost_of(array);
    return cost.kernels_launched == 1 && cost.temporary_bytes == 0;
}

TEST(statistics_of_rows_are_one_kernel)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = stored_ones(s, FR_SHAPE(200, 300));
    CHECK(is_one_kernel(fr_softmax(s, x, FR_AXES(-1))));
    CHECK(is_one_kernel(fr_logsumexp(s, x, FR_AXES(-1), false)));
    CHECK(is_one_kernel(fr_var(s, x, 1, FR_AXES(-1), false)));
    CHECK_OK(fr_scope_close(s));
}

TEST(einsum_multiplies_the_cheapest_pair_first)
{
    enum { SIDE = 128 };
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array matrix = stored_ones(s, FR_SHAPE(SIDE, SIDE)), vector = stored_ones(s, FR_SHAPE(SIDE));
    fr_array chain = fr_einsum(s, "ij,jk,k", (fr_array[]){matrix, matrix, vector}, 3);
    CHECK(cost_of(chain).temporary_bytes < sizeof(float[SIDE][SIDE]));
    double got[SIDE];
    CHECK(test_read(chain, got, SIDE) && got[0] == SIDE * SIDE && got[SIDE - 1] == SIDE * SIDE);
    CHECK_OK(fr_scope_close(s));
}

TEST(a_contraction_of_transposed_matrices_is_one_product)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = stored_ones(s, FR_SHAPE(3, 40, 50)), y = stored_ones(s, FR_SHAPE(3, 60, 40));
    fr_array by_matmul = fr_matmul(s, y, x);
    fr_array by_einsum = fr_einsum(s, "bki,bjk->bji", (fr_array[]){x, y}, 2);
    char expected[1024], got[1024];
    CHECK_OK(fr_explain(&by_matmul, 1, expected, sizeof expected, NULL));
    CHECK_OK(fr_explain(&by_einsum, 1, got, sizeof got, NULL));
    CHECK_THAT(strcmp(got, expected) == 0, "%s is not %s", got, expected);
    CHECK(is_one_kernel(by_einsum));
    CHECK_OK(fr_scope_close(s));
}
