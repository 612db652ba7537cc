/* Derivatives and vmap. */
#include "inputs.h"
#include "support/kernels.h"

static void release_all(const fr_function *functions, int count)
{
    for (int i = 0; i < count; i++)
        if (functions[i].id) CHECK_OK(fr_function_release(functions[i]));
}

static void check_on_two_rows(fr_scope s, fr_function f, const int32_t expected[4])
{
    fr_array x = fr_reshape(s, FLOATS(s, 1, 2, 3, 4), FR_SHAPE(2, 2)), y;
    SUCCEEDS(fr_function_apply(s, f, &x, 1, &y, 1));
    gives(fr_astype(s, y, FR_INT32), expected, 4 * sizeof *expected, __FILE__, __LINE__);
}

/* The sum of the cubes, through a rule of the library's, a gather and a slice. */
SCENARIO(mapped_gradient, CPU)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = fr_placeholder(s, FR_SHAPE(2), FR_FLOAT32);
    fr_array same = fr_flip(s, fr_take(s, x, INT32S(s, 1, 0), 0), FR_ALL_AXES);
    fr_array y = fr_sum(s, fr_multiply(s, fr_square(s, fr_abs(s, x)), same), FR_ALL_AXES, false);
    fr_function f[4] = {0};
    if (SUCCEEDS(fr_function_create(&x, 1, &y, 1, &f[0])) &&
        SUCCEEDS(fr_jvp(f[0], FR_INTS(0), &f[1])) && SUCCEEDS(fr_grad(f[0], FR_INTS(0), &f[2])) &&
        SUCCEEDS(fr_vmap(f[2], 2, FR_INTS(0), FR_INTS(0), &f[3])))
        check_on_two_rows(s, f[3], (const int32_t[]){3, 12, 27, 48});
    release_all(f, 4);
    CHECK_OK(fr_scope_close(s));
}

static const char squaring[] =
    SOURCE(kernel void square(global float *x) { x[get_global_id(0)] *= x[get_global_id(0)]; });

/* The kernel has only a forward rule, which is mapped and then transposed. */
SCENARIO(custom_derivative_of_a_kernel, CPU)
{
    fr_kernel k;
    if (!SUCCEEDS(fr_kernel_create(squaring, NULL, NULL, &k))) return;
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array in[3], y, rows = fr_placeholder(s, FR_SHAPE(2, 2), FR_FLOAT32);
    for (int i = 0; i < 3; i++)
        in[i] = fr_placeholder(s, FR_SHAPE(2), FR_FLOAT32);
    SUCCEEDS(fr_kernel_launch(s, k, ARGUMENTS(ARRAY(in[0])), FR_INTS(2), FR_ANY_GROUP, &y, 1));
    fr_array tangent = fr_multiply(s, fr_add(s, in[0], in[0]), in[2]);
    fr_function f[6] = {0};
    bool works = SUCCEEDS(fr_function_create(in, 1, &y, 1, &f[0])) &&
                 SUCCEEDS(fr_function_create(in, 3, &tangent, 1, &f[1])) &&
                 SUCCEEDS(fr_custom_derivative(f[0], &f[1], NULL, &f[2])) &&
                 SUCCEEDS(fr_vmap(f[2], 2, FR_INTS(0), FR_INTS(0), &f[3])) &&
                 SUCCEEDS(fr_function_apply(s, f[3], &rows, 1, &y, 1));
    if (works) y = fr_sum(s, y, FR_ALL_AXES, false);
    if (works && SUCCEEDS(fr_function_create(&rows, 1, &y, 1, &f[4])) &&
        SUCCEEDS(fr_grad(f[4], FR_INTS(0), &f[5])))
        check_on_two_rows(s, f[5], (const int32_t[]){2, 4, 6, 8});
    release_all(f, 6);
    CHECK_OK(fr_kernel_release(k));
    CHECK_OK(fr_scope_close(s));
}

static fr_array through_layers(fr_scope s, fr_array x)
{
    fr_array y = fr_conv(s, x, x, FR_INTS(2), FR_INTS(3), FR_INTS(2), 1);
    y = fr_max_pool(s, fr_relu(s, y), FR_INTS(2), FR_INTS(1), FR_INTS(0));
    y = fr_layer_norm(s, fr_gelu(s, y, true), NULL, NULL, 1);
    y = fr_scaled_dot_product_attention(s, y, y, y, NULL, true, NULL);
    return fr_cross_entropy(s, fr_reshape(s, y, FR_SHAPE(-1)), fr_int(s, 0));
}

static fr_array through_routines(fr_scope s, fr_array x)
{
    fr_array y = fr_cumulative_prod(s, fr_sort(s, fr_cholesky(s, x, false), -1, false), -1, false);
    y = fr_abs(s, fr_rfft(s, fr_solve(s, x, fr_qr(s, y, false).q), 3, -1, FR_FFT_NORM_ORTHO));
    y = fr_add(s, fr_svd(s, y, false).u, fr_eigh(s, x).eigenvectors);
    return fr_prod(s, fr_pow(s, y, x), FR_ALL_AXES, false);
}

/* It only records, so it is quick to reach many rules. */
SCENARIO(recording_derivatives, CPU)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = fr_placeholder(s, FR_SHAPE(1, 2, 2), FR_FLOAT32);
    fr_array y = fr_add(s, through_layers(s, x), through_routines(s, x));
    fr_function f[4] = {0};
    if (SUCCEEDS(fr_function_create(&x, 1, &y, 1, &f[0])) &&
        SUCCEEDS(fr_jvp(f[0], FR_INTS(0), &f[1])) && SUCCEEDS(fr_grad(f[0], FR_INTS(0), &f[2])))
        SUCCEEDS(fr_vmap(f[2], 2, FR_INTS(0), FR_INTS(0), &f[3]));
    release_all(f, 4);
    CHECK_OK(fr_scope_close(s));
}
