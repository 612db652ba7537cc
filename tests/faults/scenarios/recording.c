/* Recording survives the failure of each of its allocations in turn. */
#include "base/macros.h"
#include "faults/harness/sweep.h"

static void check_outcome(fr_array result, bool fired, fr_status usual, const char *text)
{
    fr_status status = fr_array_status(result);
    CHECK_THAT(status == usual || (fired && status == FR_ERROR_NO_MEMORY), "%s gave %s", text,
               fr_status_name(status));
}

#define SWEEP(expression)                                     \
    do {                                                      \
        fr_status usual = fr_array_status(expression);        \
        bool fired = true;                                    \
        for (uint64_t nth = 1; fired; nth++) {                \
            fr__fault_arm(FR_FAULT_HOST_MEMORY, nth, false);  \
            fr_array result = (expression);                   \
            fired = fr__fault_disarm();                       \
            check_outcome(result, fired, usual, #expression); \
        }                                                     \
    } while (0)

static fr_array (*const of_one[])(fr_scope, fr_array) = {
    fr_negative, fr_abs,         fr_sign,
    fr_square,   fr_reciprocal,  fr_sqrt,
    fr_exp,      fr_expm1,       fr_log,
    fr_log1p,    fr_log2,        fr_sin,
    fr_cos,      fr_tan,         fr_asin,
    fr_acos,     fr_atan,        fr_acosh,
    fr_round,    fr_isfinite,    fr_isinf,
    fr_isnan,    fr_signbit,     fr_imag,
    fr_conj,     fr_logical_not, fr_matrix_transpose,
    fr_rsqrt,    fr_sigmoid,     fr_relu,
    fr_silu,     fr_all_gather,
};

static fr_array (*const of_two[])(fr_scope, fr_array, fr_array) = {
    fr_add,       fr_subtract,    fr_multiply,           fr_divide,    fr_floor_divide,
    fr_remainder, fr_pow,         fr_logaddexp,          fr_nextafter, fr_equal,
    fr_greater,   fr_logical_and, fr_bitwise_left_shift, fr_matmul,
};

static fr_array (*const reductions[])(fr_scope, fr_array, fr_ints, bool) = {
    fr_sum, fr_mean, fr_max, fr_argmin, fr_all, fr_count_nonzero, fr_logsumexp,
};

static void sweep_elementwise(fr_scope s, fr_array x)
{
    const fr_array others[] = {x, fr_float(s, 0.5), fr_int(s, -1), fr_complex(s, 1, 2),
                               fr_ones(s, FR_SHAPE(2), FR_UINT64)};
    for (size_t i = 0; i < FR_COUNT(of_one); i++)
        SWEEP(of_one[i](s, x));
    for (size_t j = 0; j < FR_COUNT(others); j++) {
        fr_array y = others[j];
        for (size_t i = 0; i < FR_COUNT(of_two); i++) {
            SWEEP(of_two[i](s, x, y));
            SWEEP(of_two[i](s, y, x));
        }
        SWEEP(fr_where(s, x, y, x));
        SWEEP(fr_clip(s, x, y, y));
    }
}

static void sweep_rearranging(fr_scope s, fr_array x)
{
    fr_array one = fr_int(s, 1), indices = fr_zeros(s, FR_SHAPE(2, 2), FR_INT32);
    fr_array column = fr_reshape(s, x, FR_SHAPE(4, 1)), cube = fr_expand_dims(s, x, FR_AXES(0));
    for (size_t i = 0; i < FR_COUNT(reductions); i++)
        SWEEP(reductions[i](s, x, FR_AXES(0), false));
    SWEEP(fr_cumulative_sum(s, x, 1, true));
    SWEEP(fr_tril(s, x, 0));
    SWEEP(fr_flip(s, x, FR_ALL_AXES));
    SWEEP(fr_concat(s, (fr_array[]){x, indices, x}, 3, 0));
    SWEEP(fr_stack(s, (fr_array[]){x, x, x, x, indices}, 5, 1));
    SWEEP(fr_pad(s, x, FR_INTS(1, 1), FR_INTS(1, 0), one));
    SWEEP(fr_pad(s, cube, FR_INTS(1, 1, 1), FR_INTS(0, 0, 0), one));
    SWEEP(fr_take(s, x, one, 0));
    SWEEP(fr_scatter(s, x, indices, one, 0, FR_SCATTER_ADD));
    SWEEP(fr_scatter_along_axis(s, column, indices, x, 0, FR_SCATTER_SET));
    SWEEP(fr_slice_update(s, x, &(fr_range){0, 1, 1}, 1, one));
}

/* The last result, since the first may have been made before the failure. */
#define LAST_OF_TWO(call) ((void)(call), results[1])

static void sweep_composites(fr_scope s, fr_array x)
{
    fr_array one = fr_int(s, 1), results[2];
    const fr_array operands[] = {x, one, x, x};
    SWEEP(fr_moveaxis(s, x, FR_AXES(0), FR_AXES(1)));
    SWEEP(fr_roll(s, x, FR_INTS(1), FR_AXES(0, 1)));
    SWEEP(fr_roll(s, x, FR_INTS(1), FR_ALL_AXES));
    SWEEP(fr_tile(s, x, FR_INTS(2, 1, 3)));
    SWEEP(LAST_OF_TWO(fr_unstack(s, x, 0, results, 2)));
    SWEEP(LAST_OF_TWO(fr_broadcast_arrays(s, operands, results, 2)));
    SWEEP(LAST_OF_TWO(fr_meshgrid(s, operands, FR_MESH_XY, results, 2)));
    SWEEP(fr_std(s, x, 1, FR_AXES(0), false));
    SWEEP(fr_softmax(s, x, FR_AXES(0)));
    SWEEP(fr_diff(s, x, 2, 0, &one, &x));
    SWEEP(fr_vecdot(s, x, x, -1));
    SWEEP(fr_tensordot(s, x, x, FR_AXES(0), FR_AXES(1)));
    SWEEP(fr_einsum(s, "ii,,ij,jk->kj", operands, 4));
}

static void sweep_layers(fr_scope s, fr_array x)
{
    fr_array image = fr_reshape(s, x, FR_SHAPE(1, 2, 2)), heads = fr_tile(s, x, FR_INTS(4, 1, 1));
    fr_array filters = fr_tile(s, x, FR_INTS(6, 1, 1)), shared = fr_tile(s, x, FR_INTS(2, 1, 1));
    fr_array labels = fr_zeros(s, FR_SHAPE(2), FR_INT32), one = fr_int(s, 1);
    SWEEP(fr_gelu(s, x, false));
    SWEEP(fr_gelu(s, x, true));
    SWEEP(fr_layer_norm(s, x, &x, &one, 1e-5));
    SWEEP(fr_cross_entropy(s, x, labels));
    SWEEP(fr_cross_entropy(s, x, fr_astype(s, x, FR_FLOAT32)));
    SWEEP(fr_rotary_embedding(s, x, NULL, 100, true));
    SWEEP(fr_scaled_dot_product_attention(s, heads, shared, shared, &x, true, NULL));
    SWEEP(fr_conv(s, image, image, FR_INTS(2), FR_INTS(1), FR_INTS(2), 1));
    SWEEP(fr_conv(s, image, filters, FR_INTS(2), FR_INTS(1), FR_INTS(2), 1));
    SWEEP(fr_max_pool(s, x, FR_INTS(2, 2), FR_INTS(1), FR_INTS(1)));
    SWEEP(fr_avg_pool(s, x, FR_INTS(2), FR_INTS(1), FR_INTS(1)));
    SWEEP(fr_all_reduce(s, x, FR_COMBINE_MEAN));
    SWEEP(fr_all_reduce(s, x, FR_COMBINE_MAX));
}

static void sweep_transforms(fr_scope s, fr_array x)
{
    SWEEP(fr_ifftn(s, x, FR_INTS(3, 1), FR_AXES(1, 0), FR_FFT_NORM_ORTHO));
    SWEEP(fr_ihfft(s, x, 3, 0, FR_FFT_NORM_BACKWARD));
    SWEEP(fr_irfftn(s, x, FR_INTS(3, 6), FR_ALL_AXES, FR_FFT_NORM_BACKWARD));
    SWEEP(fr_fftshift(s, x, FR_ALL_AXES));
    SWEEP(fr_fftfreq(s, 5, 2, FR_FLOAT16));
}

static void sweep_draws(fr_scope s, fr_array x, fr_dtype dtype)
{
    fr_array key = fr_random_key(s, 1), one = fr_int(s, 1);
    SWEEP(fr_random_key(s, 2));
    SWEEP(fr_random_split(s, key, 3));
    SWEEP(fr_random_fold_in(s, key, one));
    SWEEP(fr_random_uniform(s, key, FR_SHAPE(3, 2, 2), x, one, dtype));
    SWEEP(fr_random_normal(s, key, FR_SHAPE(3, 2, 2), x, one, dtype));
    SWEEP(fr_random_integers(s, key, FR_SHAPE(3, 2, 2), one, x, true, FR_INT64));
    SWEEP(fr_random_shuffle(s, key, x, 1));
    SWEEP(fr_random_categorical(s, key, FR_SHAPE(3, 1), x, 0));
}

static void sweep_sorting(fr_scope s, fr_array x)
{
    fr_array row = fr_reshape(s, x, FR_SHAPE(4)), set = fr_zeros(s, FR_SHAPE(40), FR_INT8);
    fr_array long_rows = fr_tile(s, x, FR_INTS(1, 501));
    fr_array order = fr_argsort(s, row, 0, false);
    SWEEP(fr_sort(s, x, 0, true));
    SWEEP(fr_topk(s, x, 1, 0, true).values);
    SWEEP(fr_topk(s, long_rows, 2, -1, false).indices);
    SWEEP(fr_searchsorted_by(s, row, order, x, FR_SIDE_LEFT));
    SWEEP(fr_isin(s, x, row, true));
    SWEEP(fr_isin(s, x, set, false));
}

SCENARIO(recording_each_operation, CPU, .kinds = OWN_FAULTS)
{
    static const fr_dtype types[] = {FR_BOOL, FR_INT8, FR_FLOAT16, FR_FLOAT64, FR_COMPLEX64};
    for (size_t i = 0; i < FR_COUNT(types); i++) {
        fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
        fr_array x = fr_ones(s, FR_SHAPE(2, 2), types[i]);
        CHECK_OK(fr_array_status(x));
        sweep_elementwise(s, x);
        sweep_rearranging(s, x);
        sweep_sorting(s, x);
        sweep_layers(s, x);
        sweep_composites(s, x);
        sweep_transforms(s, x);
        sweep_draws(s, x, types[i]);
        SWEEP(fr_eye(s, 2, 3, 1, types[i]));
        SWEEP(fr_arange(s, 0, 5, 1, types[i]));
        SWEEP(fr_arange_float(s, 0, 5, 0.5, types[i]));
        SWEEP(fr_linspace(s, 0, 1, 5, true, types[i]));
        CHECK_OK(fr_scope_close(s));
    }
}
