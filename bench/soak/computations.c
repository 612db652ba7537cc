/* Activities that compute. */
#include "activity.h"

#include <math.h>

/* An array, and what its last element should be. */
typedef struct {
    fr_array array;
    double last;
} value;

/* Only inputs are added, so every value is a small integer that all types hold exactly. */
static value next_value(host *h, uint64_t *structure, value x, value earlier, value input)
{
    switch (draw(structure, 7)) {
    case 0: return (value){fr_add(op(h), x.array, input.array), x.last + input.last};
    case 1: return (value){fr_subtract(op(h), input.array, x.array), input.last - x.last};
    case 2: return (value){fr_maximum(op(h), x.array, earlier.array), fmax(x.last, earlier.last)};
    case 3: return (value){fr_minimum(op(h), x.array, earlier.array), fmin(x.last, earlier.last)};
    case 4: return (value){fr_negative(op(h), x.array), -x.last};
    case 5: return (value){fr_abs(op(h), x.array), fabs(x.last)};
    default: {
        fr_array is_less = fr_less(op(h), x.array, earlier.array);
        return (value){fr_where(op(h), is_less, input.array, x.array),
                       x.last < earlier.last ? input.last : x.last};
    }
    }
}

static value input_of(host *h, fr_dtype dtype, fr_ints shape)
{
    float last = (float)draw(&h->random, 5) - 2;
    fr_array x = fr_reshape(op(h), matrix(h, 1, last), shape);
    return (value){fr_astype(op(h), x, dtype), last};
}

static value expression_of(host *h, uint64_t structure)
{
    enum { MAX_STEPS = 48 };
    static const fr_dtype dtypes[] = {FR_FLOAT32, FR_FLOAT16, FR_BFLOAT16, FR_INT8,
                                      FR_INT16,   FR_INT32,   FR_INT64,    FR_FLOAT64};
    fr_dtype dtype = dtypes[draw(&structure, (int64_t)COUNT(dtypes) - !device.has_float64)];
    const fr_ints shapes[] = {FR_SHAPE(-1), FR_SHAPE(h->rows, -1), FR_SHAPE(h->columns, 1, -1),
                              FR_SHAPE(1, h->rows, 1, -1)};
    fr_ints shape = shapes[draw(&structure, COUNT(shapes))];
    value values[MAX_STEPS];
    values[0] = input_of(h, dtype, shape);
    values[1] = input_of(h, dtype, shape);
    int64_t count = MAX_STEPS - draw(&structure, MAX_STEPS / 2);
    for (int64_t i = 2; i < count; i++) {
        value earlier = values[draw(&structure, i)];
        values[i] = next_value(h, &structure, values[i - 1], earlier, values[i % 2]);
    }
    return (value){fr_astype(op(h), values[count - 1].array, FR_FLOAT32), values[count - 1].last};
}

static void expressions(host *h)
{
    value x = expression_of(h, draw_structure(h));
    spot_check(h, "an expression", x.array, x.last);
}

/* These are always new, since nothing is compiled. So they turn the cache of kernels over on any
 * device, and others are unloaded and loaded again. */
static void explanations(host *h)
{
    size_t length = 0;
    value x = expression_of(h, (uint64_t)draw(&h->random, INT32_MAX));
    require(fr_explain(&x.array, 1, NULL, 0, &length));
    if (!length) fail("an explanation is empty");
}

static void reductions(host *h)
{
    fr_array x = plus(h, matrix(h, 0, 5), 1);
    double rows = (double)h->rows, columns = (double)h->columns;
    switch (draw(&h->random, 5)) {
    case 0: spot_check(h, "a sum", fr_sum(op(h), x, FR_AXES(0), false), rows + 5); break;
    case 1: spot_check(h, "a maximum", fr_max(op(h), x, FR_ALL_AXES, true), 6); break;
    case 2: spot_check(h, "a mean", fr_mean(op(h), x, FR_AXES(1), true), 1 + 5 / columns); break;
    case 3: spot_check(h, "a scan", fr_cumulative_sum(op(h), x, 1, false), columns + 5); break;
    default:
        spot_check(h, "a softmax", fr_softmax(op(h), x, FR_AXES(1)),
                   exp(5) / (exp(5) + columns - 1));
    }
}

/* A GPU leaves the wider type to its vendor's library. */
static void products(host *h)
{
    fr_dtype dtype = device.has_float64 && draw(&h->random, 2) ? FR_FLOAT64 : FR_FLOAT32;
    fr_array x = fr_astype(op(h), matrix(h, 1, 3), dtype);
    fr_array square = fr_matmul(op(h), fr_matrix_transpose(op(h), x), x);
    spot_check(h, "a product", fr_astype(op(h), square, FR_FLOAT32), (double)h->rows + 8);
}

static void sorts(host *h)
{
    spot_check(h, "a sort", fr_sort(op(h), matrix(h, 1, 3), 1, true), 1);
}

/* The last element stands out, so that each row's terms are not all alike. */
static void transforms(host *h)
{
    fr_array terms = fr_fft(op(h), matrix(h, 0, 3), FR_FFT_WHOLE, 1, FR_FFT_NORM_BACKWARD);
    spot_check(h, "a transform", fr_real(op(h), terms), 3 * cos(2 * M_PI / (double)h->columns));
}

static void solutions(host *h)
{
    fr_array identity = fr_eye(op(h), h->columns, h->columns, 0, FR_FLOAT32);
    fr_array twice = fr_add(op(h), identity, identity);
    fr_array inverse = fr_inv(op(h), twice);
    if (computes_values())
        spot_check(h, "an inverse", inverse, 0.5);
    else
        require(fr_async_eval(&inverse, 1)); /* What no kernel has written may be singular. */
}

static void indexing(host *h)
{
    fr_array x = matrix(h, 1, 3);
    fr_array backwards = fr_arange(op(h), h->rows - 1, -1, -1, FR_INT32);
    x = fr_scatter(op(h), x, backwards, fr_float(op(h), 2), 0, FR_SCATTER_ADD);
    x = fr_slice_update(op(h), x, &(fr_range){0, 1, 1}, 1, fr_float(op(h), 7));
    spot_check(h, "a gather", fr_take(op(h), x, backwards, 0), 7);
}

/* A value that goes on through the whole soak, is seldom read, and takes each upload with it. */
static fr_scope keeper;
static fr_array total;
static int64_t terms;

static void begin_total(void)
{
    keeper = fr_scope_open(FR_DEFAULT_STREAM);
    total = fr_zeros(keeper, FR_SCALAR_SHAPE, FR_FLOAT32);
}

static void running_total(host *h)
{
    fr_array one = fr_from_host(op(h), &(float){1}, sizeof(float), FR_SCALAR_SHAPE, FR_FLOAT32);
    fr_array sum = fr_add(op(h), total, one);
    require(fr_array_release(total));
    total = fr_array_dup(keeper, sum);
    if (++terms % 16 == 0) require(fr_async_eval(&total, 1));
}

static void end_total(void)
{
    check_last("the running total", total, (double)terms);
    require(fr_scope_close(keeper));
}

const activity computations[] = {
    {"expressions", 400, expressions, NULL, NULL},
    {"explanations", 40, explanations, NULL, NULL},
    {"reductions", 100, reductions, NULL, NULL},
    {"products", 30, products, NULL, NULL},
    {"sorts", 20, sorts, NULL, NULL},
    {"transforms", 5, transforms, NULL, NULL},
    {"solutions", 5, solutions, NULL, NULL},
    {"indexing", 40, indexing, NULL, NULL},
    {"total", 50, running_total, begin_total, end_total},
    {0},
};
