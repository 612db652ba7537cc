/* Decompositions, and what is solved with them. */
#include "ops/arithmetic.h"
#include "ops/axes.h"
#include "ops/call.h"
#include "ops/complex_parts.h"
#include "ops/factorisation.h"
#include "ops/formula.h"
#include "ops/matrix.h"
#include "ops/promotion.h"
#include "ops/rearrange.h"
#include "ops/reduction.h"

#include <ferrule/linalg.h>
#include <float.h>

/* Gives an operation's results, in order and in fr__widened's type. x is a batch of matrices. */
typedef fr_factor_nodes decomposer(fr_builder *b, fr_node *x, unsigned options);

typedef struct {
    fr_array at[FR_MAX_FACTORS];
} results;

static results call_decomposer(fr_scope scope, const char *name, decomposer *decompose,
                               size_t count, fr_array x, unsigned options)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, name);
    fr_node *node = fr__operand(&call, x);
    fr_factor_nodes nodes = {0};
    if (fr__check_matrix(b, node)) nodes = decompose(b, fr__widened(b, node), options);
    for (size_t i = 0; i < count && node; i++)
        nodes.at[i] = fr__narrowed(b, nodes.at[i], node->dtype);
    results arrays = {0};
    fr__call_end_all(&call, nodes.at, count, arrays.at);
    return arrays;
}

/* x without its last axes, which have extent 1. */
static fr_node *drop_last(fr_builder *b, fr_node *x, int count)
{
    return x ? fr__reshape(b, x, (fr_ints){x->shape, x->rank - count}) : NULL;
}

/* `count` rows (axis -2) or columns (axis -1) of x. */
static fr_node *lines_of(fr_builder *b, fr_node *x, int axis, int64_t first, int64_t count)
{
    return x ? fr__narrow(b, x, x->rank + axis, first, count) : NULL;
}

/* Libraries assume that a Hermitian matrix's diagonal is real. */
static fr_node *with_real_diagonal(fr_builder *b, fr_node *x)
{
    if (!is_complex(x)) return x;
    fr_node *is_on_diagonal = is(b, fr__height_above(b, fr__rows_of(x), fr__rows_of(x), 0), 0);
    fr_parts z = fr__split(b, x);
    return fr__complex(b, z.re, constant_if(b, is_on_diagonal, 0, z.im));
}

/* The transpose of an upper factor is the lower factor of the transpose. */
static fr_factor_nodes cholesky(fr_builder *b, fr_node *x, unsigned is_upper)
{
    if (!fr__check_square(b, x)) return (fr_factor_nodes){0};
    x = with_real_diagonal(b, is_upper ? fr__transposed(b, x) : x);
    fr_node *lower = fr__triangle(b, fr__factorise(b, FR_CHOLESKY, 0, x, NULL).at[0], false, 0);
    return (fr_factor_nodes){{is_upper ? fr__transposed(b, lower) : lower}};
}

fr_array fr_cholesky(fr_scope scope, fr_array x, bool upper)
{
    return call_decomposer(scope, "cholesky", cholesky, 1, x, upper).at[0];
}

static fr_factor_nodes qr(fr_builder *b, fr_node *x, unsigned options)
{
    fr_factor_nodes f = fr__factorise(b, FR_QR, options, x, NULL);
    fr_node *q = f.at[1], *r = q ? lines_of(b, f.at[0], -2, 0, fr__columns_of(q)) : NULL;
    return (fr_factor_nodes){{q, fr__triangle(b, r, true, 0)}};
}

fr_qr_result fr_qr(fr_scope scope, fr_array x, bool complete)
{
    results r = call_decomposer(scope, "qr", qr, 2, x, complete ? FR_COMPLETE : 0);
    return (fr_qr_result){r.at[0], r.at[1]};
}

/* NaN above the diagonal must not count. */
static fr_factor_nodes eigh(fr_builder *b, fr_node *x, unsigned options)
{
    if (!fr__check_square(b, x)) return (fr_factor_nodes){0};
    x = with_real_diagonal(b, fr__triangle(b, x, false, 0));
    fr_factor_nodes f = fr__factorise(b, FR_EIGH, options, x, NULL);
    return (fr_factor_nodes){{drop_last(b, f.at[0], 1), f.at[1]}};
}

fr_eig_result fr_eigh(fr_scope scope, fr_array x)
{
    results r = call_decomposer(scope, "eigh", eigh, 2, x, FR_WITH_VECTORS);
    return (fr_eig_result){r.at[0], r.at[1]};
}

fr_array fr_eigvalsh(fr_scope scope, fr_array x)
{
    return call_decomposer(scope, "eigvalsh", eigh, 1, x, 0).at[0];
}

/* `imaginary` is a row with the imaginary part of each column's eigenvalue. */
static fr_node *unpair_vectors(fr_builder *b, fr_node *packed, fr_node *imaginary)
{
    if (!packed) return NULL;
    fr_node *is_first = is_above(b, imaginary, 0), *is_second = is_below(b, imaginary, 0);
    fr_node *previous = fr__roll(b, packed, packed->rank - 1, 1);
    fr_node *next = fr__roll(b, packed, packed->rank - 1, -1);
    fr_node *unless_first = choose(b, is_second, neg(b, packed), constant(b, packed, 0));
    return fr__complex(b, choose(b, is_second, previous, packed),
                       choose(b, is_first, next, unless_first));
}

static fr_factor_nodes eig(fr_builder *b, fr_node *x, unsigned options)
{
    if (!fr__check_square(b, x)) return (fr_factor_nodes){0};
    fr_factor_nodes f = fr__factorise(b, FR_EIG, options, x, NULL);
    if (is_complex(x)) return (fr_factor_nodes){{drop_last(b, f.at[0], 1), f.at[1]}};
    fr_parts values = {lines_of(b, f.at[0], -1, 0, 1), lines_of(b, f.at[0], -1, 1, 1)};
    return (fr_factor_nodes){{drop_last(b, fr__unsplit(b, values), 1),
                              unpair_vectors(b, f.at[1], fr__transposed(b, values.im))}};
}

fr_eig_result fr_eig(fr_scope scope, fr_array x)
{
    results r = call_decomposer(scope, "eig", eig, 2, x, FR_WITH_VECTORS);
    return (fr_eig_result){r.at[0], r.at[1]};
}

fr_array fr_eigvals(fr_scope scope, fr_array x)
{
    return call_decomposer(scope, "eigvals", eig, 1, x, 0).at[0];
}

/* The singular values come first. */
static fr_factor_nodes svd(fr_builder *b, fr_node *x, unsigned options)
{
    fr_factor_nodes f = fr__svd(b, x, options);
    return (fr_factor_nodes){{drop_last(b, f.at[0], 1), f.at[1], f.at[2]}};
}

fr_svd_result fr_svd(fr_scope scope, fr_array x, bool full_matrices)
{
    unsigned options = FR_WITH_VECTORS | (full_matrices ? FR_COMPLETE : 0);
    results r = call_decomposer(scope, "svd", svd, 3, x, options);
    return (fr_svd_result){r.at[1], r.at[0], r.at[2]};
}

fr_array fr_svdvals(fr_scope scope, fr_array x)
{
    return call_decomposer(scope, "svdvals", svd, 1, x, 0).at[0];
}

static fr_factor_nodes determinant(fr_builder *b, fr_node *x, unsigned as_logarithm)
{
    if (!fr__check_square(b, x)) return (fr_factor_nodes){0};
    fr_factor_nodes f = fr__factorise(b, FR_DETERMINANT, 0, x, NULL);
    if (!as_logarithm) return (fr_factor_nodes){{drop_last(b, f.at[0], 2)}};
    fr_node *logarithm = x->size ? f.at[2] : zeros_like(b, f.at[2]);
    return (fr_factor_nodes){{drop_last(b, f.at[1], 2), drop_last(b, logarithm, 2)}};
}

fr_array fr_det(fr_scope scope, fr_array x)
{
    return call_decomposer(scope, "det", determinant, 1, x, false).at[0];
}

fr_slogdet_result fr_slogdet(fr_scope scope, fr_array x)
{
    results r = call_decomposer(scope, "slogdet", determinant, 2, x, true);
    return (fr_slogdet_result){r.at[0], r.at[1]};
}

fr_array fr_inv(fr_scope scope, fr_array x)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, "inv");
    fr_node *node = fr__operand(&call, x);
    return fr__call_end(&call, node ? fr__narrowed(b, fr__inverse(b, node), node->dtype) : NULL);
}

/* One matrix is factorised once, with the columns of y's whole batch side by side. */
static fr_node *solve_with_one(fr_builder *b, fr_node *x, fr_node *y)
{
    int64_t order = fr__rows_of(x);
    y = fr__transposed(b, y);
    if (!y) return NULL;
    fr_node *columns = fr__transposed(b, fr__reshape(b, y, FR_SHAPE(y->size / order, order)));
    x = fr__factorise(b, FR_SOLVE, 0, fr__reshape(b, x, FR_SHAPE(order, order)), columns).at[0];
    return fr__transposed(b, fr__reshape(b, fr__transposed(b, x), fr__shape_of(y)));
}

static fr_node *solve_matrices(fr_builder *b, fr_node *x, fr_node *y)
{
    int64_t extents[FR_MAX_RANK];
    fr_ints batch;
    if (!x || !y || !fr__broadcast_shapes(b, fr__batch_of(x), fr__batch_of(y), extents, &batch))
        return NULL;
    y = fr__spread_over(b, y, batch);
    if (x->size && x->size == fr__rows_of(x) * fr__rows_of(x)) return solve_with_one(b, x, y);
    return fr__factorise(b, FR_SOLVE, 0, fr__spread_over(b, x, batch), y).at[0];
}

static fr_node *solve(fr_builder *b, fr_node *x, fr_node *y)
{
    if (!y || !fr__check_square(b, x)) return NULL;
    bool is_vector = y->rank == 1;
    if (y->rank == 0 || (is_vector ? y->size : fr__rows_of(y)) != fr__rows_of(x))
        return fr__fail(b, FR_ERROR_SHAPE,
                        "matrices of shape %s need as many rows on the right, not the shape %s",
                        fr__shape_text(fr__shape_of(x)).text, fr__shape_text(fr__shape_of(y)).text);
    bool are_exact =
        !fr__is_kind(x->dtype, FR_KIND_INEXACT) && !fr__is_kind(y->dtype, FR_KIND_INEXACT);
    fr_dtype dtype = are_exact ? FR_FLOAT32 : fr__common_type(b, x, y);
    if (!dtype) return NULL;
    x = fr__astype(b, x, fr__working_type(dtype));
    y = fr__insert_axes(b, fr__astype(b, y, fr__working_type(dtype)), is_vector ? 1U << 1 : 0);
    return drop_last(b, fr__narrowed(b, solve_matrices(b, x, y), dtype), is_vector);
}

fr_array fr_solve(fr_scope scope, fr_array a, fr_array b)
{
    fr_call call;
    fr_builder *builder = fr__call_begin(&call, scope, "solve");
    fr_node *x = fr__operand(&call, a);
    fr_node *y = fr__operand(&call, b);
    return fr__call_end(&call, solve(builder, x, y));
}

/* Which of x's singular values, a column for each matrix, are not negligible. */
static fr_node *are_significant(fr_builder *b, const fr_node *x, fr_node *values, fr_node *rtol)
{
    if (!values) return NULL;
    double epsilon = values->dtype == FR_FLOAT32 ? FLT_EPSILON : DBL_EPSILON;
    double usual = (double)fr__greater(fr__rows_of(x), fr__columns_of(x)) * epsilon;
    if (rtol && !fr__check_kind(b, rtol->dtype, FR_KIND_REAL, "tolerances")) return NULL;
    rtol = rtol ? fr__astype(b, rtol, values->dtype)
                : fr__scalar(b, fr__real_number(usual), values->dtype);
    rtol = fr__insert_axes(b, fr__broadcast(b, rtol, fr__batch_of(x)), 3U << (x->rank - 2));
    fr_node *greatest = lines_of(b, values, -2, 0, fr__lesser(fr__rows_of(values), 1));
    return less(b, mul(b, rtol, greatest), values);
}

static fr_node *matrix_rank(fr_builder *b, fr_node *x, fr_node *rtol)
{
    fr_node *counted = are_significant(b, x, fr__svd(b, x, 0).at[0], rtol);
    return drop_last(b, fr__sum(b, counted, 1U << (x->rank - 2)), 2);
}

/* The adjoint of U diag(1 / s) Vh. */
static fr_node *pinv(fr_builder *b, fr_node *x, fr_node *rtol)
{
    fr_factor_nodes f = fr__svd(b, x, FR_WITH_VECTORS);
    fr_node *s = f.at[0], *vh = f.at[2];
    fr_node *weights = choose(b, are_significant(b, x, s, rtol), divide(b, constant(b, s, 1), s),
                              constant(b, s, 0));
    vh = fr__multiply(b, vh, weights);
    fr_node *inverse = fr__matmul(b, fr__transposed(b, vh), fr__transposed(b, f.at[1]));
    return fr__narrowed(b, fr__conj(b, inverse), x->dtype);
}

static fr_array call_with_tolerance(fr_scope scope, const char *name,
                                    fr_node *(*compute)(fr_builder *, fr_node *, fr_node *),
                                    fr_array x, const fr_array *rtol)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, name);
    fr_node *node = fr__operand(&call, x);
    fr_node *tolerance = rtol ? fr__operand(&call, *rtol) : NULL;
    return fr__call_end(&call, fr__check_matrix(b, node) ? compute(b, node, tolerance) : NULL);
}

fr_array fr_pinv(fr_scope scope, fr_array x, const fr_array *rtol)
{
    return call_with_tolerance(scope, "pinv", pinv, x, rtol);
}

fr_array fr_matrix_rank(fr_scope scope, fr_array x, const fr_array *rtol)
{
    return call_with_tolerance(scope, "matrix_rank", matrix_rank, x, rtol);
}
