/* Each family of operations, from recording to results. The shapes choose the ways to run them. */
#include "inputs.h"

#include <stdlib.h>

/* A scenario that has a scope named `s`. PoCL's compiler would take too long over them all. */
#define FAMILY(name, ...)                              \
    static void name##_in(fr_scope s);                 \
    SCENARIO(name, __VA_ARGS__)                        \
    {                                                  \
        fr_scope s = fr_scope_open(FR_DEFAULT_STREAM); \
        name##_in(s);                                  \
        CHECK_OK(fr_scope_close(s));                   \
    }                                                  \
    static void name##_in(fr_scope s)

#define NUMBERS(...) small_numbers(s, FR_SHAPE(__VA_ARGS__), FR_FLOAT32)
#define INTEGERS(...) small_numbers(s, FR_SHAPE(__VA_ARGS__), FR_INT32)

FAMILY(elementwise, CPU | CUDA)
{
    fr_array x = NUMBERS(6, 20), z = fr_astype(s, fr_flip(s, x, FR_AXES(1)), FR_COMPLEX64);
    OBSERVE(fr_where(s, fr_less(s, x, fr_int(s, 0)), fr_exp(s, z), fr_sqrt(s, z)));
    fr_array half = fr_astype(s, fr_matrix_transpose(s, NUMBERS(70, 70)), FR_FLOAT16);
    OBSERVE(fr_add(s, half, fr_astype(s, fr_eye(s, 70, 70, 0, FR_INT8), FR_FLOAT16)));
}

FAMILY(reductions, CPU | CUDA)
{
    fr_array x = NUMBERS(8, 100);
    OBSERVE(fr_softmax(s, x, FR_AXES(1)));
    OBSERVE(fr_argmax(s, x, FR_AXES(0), false));
    fr_array row = NUMBERS(40000);
    OBSERVE(fr_subtract(s, row, fr_mean(s, row, FR_ALL_AXES, true)));
}

FAMILY(scans, CPU | CUDA)
{
    OBSERVE(fr_cumulative_sum(s, INTEGERS(20000), 0, false));
    OBSERVE(fr_cumulative_prod(s, INTEGERS(5, 30), 0, true));
}

/* Independent small steps are merged. */
FAMILY(many_results, CPU | CUDA)
{
    enum { COUNT = 12 };
    fr_array results[COUNT];
    for (int i = 0; i < COUNT; i++)
        results[i] = fr_negative(s, INTEGERS(20 + i));
    SUCCEEDS(fr_eval(results, COUNT));
    OBSERVE(fr_concat(s, results, COUNT, 0));
}

FAMILY(indexing, CPU | CUDA)
{
    fr_array x = INTEGERS(5, 4), places = INT32S(s, 3, 0, 3);
    OBSERVE(fr_scatter(s, x, places, fr_take(s, x, places, 0), 0, FR_SCATTER_ADD));
    OBSERVE(fr_scatter(s, x, places, INT32S(s, 7, 8, 9), 1, FR_SCATTER_SET));
    OBSERVE(fr_pad(s, fr_roll(s, x, FR_INTS(1), FR_AXES(1)), FR_INTS(1, 0), FR_INTS(0, 2),
                   fr_int(s, 9)));
}

FAMILY(shapes_from_values, CPU | CUDA, .needs_values = true)
{
    fr_array x = INT32S(s, 2, 0, 3, 2), twos = fr_equal(s, x, fr_int(s, 2));
    GIVES(fr_unique_all(s, fr_repeat(s, x, x, 0)).values, 2, 3);
    OBSERVE(fr_nonzero(s, twos));
    GIVES(fr_index(s, x, &(fr_subscript){FR_SUBSCRIPT_ARRAY, .array = twos}, 1), 2, 2);
}

FAMILY(sorting, CPU | CUDA)
{
    fr_array x = INTEGERS(3, 20), row = fr_sort(s, INTEGERS(600), 0, false);
    OBSERVE(fr_topk(s, x, 4, 1, true).indices);
    OBSERVE(fr_searchsorted(s, row, x, FR_SIDE_RIGHT));
    OBSERVE(fr_argsort(s, INTEGERS(9000), 0, true));
}

FAMILY(random_numbers, CPU | CUDA)
{
    fr_array key = fr_random_fold_in(s, fr_random_key(s, 1), fr_int(s, 2));
    OBSERVE(fr_random_normal(s, key, FR_SHAPE(30), fr_int(s, 0), fr_int(s, 1), FR_FLOAT32));
    OBSERVE(fr_random_permutation(s, key, 10));
}

FAMILY(products, CPU | CUDA)
{
    fr_array a = NUMBERS(40, 70), b = NUMBERS(70, 50);
    OBSERVE(fr_abs(s, fr_add(s, fr_matmul(s, a, b), NUMBERS(50))));
    fr_array z = fr_astype(s, NUMBERS(2, 40, 40), FR_COMPLEX64);
    OBSERVE(fr_einsum(s, "bij,bkj->bik", (fr_array[]){z, z}, 2));
}

static void transform(fr_scope s)
{
    OBSERVE(fr_irfft(s, fr_rfft(s, NUMBERS(2, 12), 12, 1, FR_FFT_NORM_ORTHO), 12, 1, 0));
    OBSERVE(fr_fft(s, NUMBERS(17), 17, 0, FR_FFT_NORM_BACKWARD));
}

FAMILY(fourier_transforms, CPU | CUDA)
{
    transform(s);
}

/* On OpenCL they go to the host's library. */
FAMILY(solutions, ANY, .costly_on = OPENCL)
{
    fr_array a = definite_matrix(s, 3);
    OBSERVE(fr_solve(s, a, NUMBERS(2, 3, 2)));
    OBSERVE(fr_cholesky(s, a, false));
}

/* Signs of vectors depend on the library. */
FAMILY(decompositions, CPU)
{
    fr_array a = definite_matrix(s, 3);
    OBSERVE(fr_det(s, a));
    OBSERVE(fr_abs(s, fr_qr(s, a, true).q));
    OBSERVE(fr_eigh(s, a).eigenvalues);
    OBSERVE(fr_svd(s, NUMBERS(2, 4), true).s);
    OBSERVE(fr_sum(s, fr_eig(s, a).eigenvalues, FR_ALL_AXES, false));
}

FAMILY(large_factorisations, CUDA, .costly_on = CUDA)
{
    fr_array a = definite_matrix(s, CUSOLVER_ORDER);
    OBSERVE(fr_solve(s, a, a));
    OBSERVE(fr_abs(s, fr_qr(s, a, true).q));
    OBSERVE(fr_slogdet(s, a).logabsdet);
    OBSERVE(fr_eigvalsh(s, a));
}

static void ask_for_threads(void)
{
    setenv("FERRULE_THREADS", "3", true);
}

FAMILY(work_for_several_threads, CPU, .prepare = ask_for_threads)
{
    fr_array x = NUMBERS(300, 300);
    OBSERVE(fr_sum(s, fr_sin(s, x), FR_AXES(1), false));
    OBSERVE(fr_matmul(s, x, x));
    OBSERVE(fr_sort(s, fr_reshape(s, x, FR_SHAPE(-1)), 0, false));
}

static void ask_for_a_phone(void)
{
    setenv("FERRULE_CAPABILITIES", "phone", true);
}

FAMILY(on_a_phone, CPU | CUDA, .costly_on = CUDA, .prepare = ask_for_a_phone)
{
    fr_array x = NUMBERS(4, 3000);
    OBSERVE(fr_cumulative_sum(s, fr_softmax(s, x, FR_AXES(1)), 1, false));
    OBSERVE(fr_scatter(s, x, INT32S(s, 1, 1), fr_int(s, 1), 0, FR_SCATTER_ADD));
    transform(s);
}
