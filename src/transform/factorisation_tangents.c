/* The tangents of the factorisations. Each comes from differentiating the product of the factors,
 * and solving for one factor with the symmetry of another. */
#include "ops/arithmetic.h"
#include "ops/factorisation.h"
#include "ops/formula.h"
#include "ops/matrix.h"
#include "ops/rearrange.h"
#include "ops/reduction.h"
#include "transform/rules.h"

typedef struct {
    fr_routine routine;
    fr_node *a, *da, *db; /* db is the tangent of a right-hand side. */
    fr_factor_nodes factors;
} factorised;

static fr_node *sum_of(fr_builder *b, fr_node *x, fr_node *y)
{
    return fr__arithmetic(b, FR_OP_ADD, x, y);
}

static fr_node *difference(fr_builder *b, fr_node *x, fr_node *y)
{
    return fr__arithmetic(b, FR_OP_SUB, x, y);
}

static fr_node *scaled(fr_builder *b, fr_node *x, fr_node *factors)
{
    return fr__multiply(b, x, factors);
}

static fr_node *adjoint(fr_builder *b, fr_node *x)
{
    return fr__conj(b, fr__transposed(b, x));
}

static fr_node *solved(fr_builder *b, fr_node *matrix, fr_node *right)
{
    return right ? fr__factorise(b, FR_SOLVE, 0, matrix, right).at[0] : NULL;
}

static fr_node *below_diagonal(fr_builder *b, fr_node *x)
{
    return fr__triangle(b, x, false, -1);
}

static fr_node *on_diagonal(fr_builder *b, fr_node *x)
{
    return fr__triangle(b, fr__triangle(b, x, false, 0), true, 0);
}

/* As a column. */
static fr_node *real_diagonal(fr_builder *b, fr_node *x)
{
    return x ? fr__sum(b, on_diagonal(b, fr__real_part(b, x)), 1U << (x->rank - 1)) : NULL;
}

static fr_node *halved(fr_builder *b, fr_node *x)
{
    return x ? scaled(b, x, fr__literal(b, fr__real_number(0.5), fr__dtypes[x->dtype].part)) : NULL;
}

/* The Hermitian matrix that a lower triangle stands for. */
static fr_node *mirrored(fr_builder *b, fr_node *x)
{
    return sum_of(b, fr__triangle(b, x, false, 0), adjoint(b, below_diagonal(b, x)));
}

/* 1 / x, but 0 for 0. Vectors of equal values have no derivative, but must not spoil the values'.
 */
static fr_node *safe_reciprocal(fr_builder *b, fr_node *x)
{
    fr_node *is_zero = is(b, x, 0);
    return constant_if(b, is_zero, 0, divide(b, constant(b, x, 1), constant_if(b, is_zero, 1, x)));
}

/* At row i and column j, 1 / (values[j] - values[i]). */
static fr_node *inverse_gaps(fr_builder *b, fr_node *values)
{
    return safe_reciprocal(b, sub(b, fr__transposed(b, values), values));
}

static fr_factor_nodes of_cholesky(fr_builder *b, const factorised *f)
{
    fr_node *l = fr__triangle(b, f->factors.at[0], false, 0);
    fr_node *m = solved(b, l, adjoint(b, solved(b, l, mirrored(b, f->da))));
    fr_node *lower = sum_of(b, below_diagonal(b, m), halved(b, on_diagonal(b, m)));
    return (fr_factor_nodes){{fr__matmul(b, l, lower)}};
}

static fr_factor_nodes of_solution(fr_builder *b, const factorised *f)
{
    fr_node *right = fr__subtract_tangents(b, f->db, fr__matmul(b, f->da, f->factors.at[0]));
    return (fr_factor_nodes){{solved(b, f->a, right)}};
}

static fr_factor_nodes of_determinant(fr_builder *b, const factorised *f)
{
    fr_node *terms = scaled(b, fr__transposed(b, fr__inverse(b, f->a)), f->da);
    fr_node *trace = fr__sum(b, terms, 3U << (f->a->rank - 2)), *growth = fr__real_part(b, trace);
    fr_node *of_sign = is_complex(trace) ? scaled(b, difference(b, trace, growth), f->factors.at[1])
                                         : zeros_like(b, trace);
    return (fr_factor_nodes){{scaled(b, trace, f->factors.at[0]), of_sign, growth}};
}

/* Q^H dQ is skew-Hermitian, and dR R^-1 is upper triangular with a real diagonal. */
static fr_factor_nodes of_qr(fr_builder *b, const factorised *f)
{
    int64_t m = f->routine.m, n = f->routine.n;
    int down = f->a->rank - 2;
    fr_node *q = f->factors.at[1];
    fr_node *r = fr__triangle(b, fr__narrow(b, f->factors.at[0], down, 0, n), true, 0);
    fr_node *x = fr__transposed(b, solved(b, fr__transposed(b, r), fr__transposed(b, f->da)));
    fr_node *p = fr__matmul(b, adjoint(b, q), x);
    fr_node *lower = sum_of(b, below_diagonal(b, p), halved(b, on_diagonal(b, p)));
    fr_node *upper = sum_of(b, difference(b, p, lower), adjoint(b, lower));
    fr_node *dr = fr__matmul(b, upper, r);
    return (fr_factor_nodes){{fr__pad_axis(b, dr, constant(b, dr, 0), down, 0, m - n),
                              difference(b, x, fr__matmul(b, q, upper))}};
}

static fr_factor_nodes with_vectors(fr_builder *b, const factorised *f)
{
    if (f->routine.options & FR_WITH_VECTORS) return f->factors;
    return fr__factorise(b, f->routine.variant, FR_WITH_VECTORS, f->a, NULL);
}

static fr_factor_nodes of_eigh(fr_builder *b, const factorised *f)
{
    fr_factor_nodes all = with_vectors(b, f);
    fr_node *v = all.at[1];
    fr_node *p = fr__matmul(b, adjoint(b, v), fr__matmul(b, mirrored(b, f->da), v));
    return (fr_factor_nodes){
        {real_diagonal(b, p), fr__matmul(b, v, scaled(b, p, inverse_gaps(b, all.at[0])))}};
}

static fr_node *hermitian_sum(fr_builder *b, fr_node *x)
{
    return sum_of(b, x, adjoint(b, x));
}

/* The tangent of singular vectors: `turn` within their span, and what of `moved` lies outside it.
 */
static fr_node *of_vectors(fr_builder *b, fr_node *vectors, fr_node *turn, fr_node *moved,
                           fr_node *inverse_values)
{
    fr_node *within = fr__matmul(b, vectors, turn);
    if (!within || fr__rows_of(vectors) == fr__columns_of(vectors)) return within;
    fr_node *projected = fr__matmul(b, vectors, fr__matmul(b, adjoint(b, vectors), moved));
    return sum_of(b, within, scaled(b, difference(b, moved, projected), inverse_values));
}

static fr_factor_nodes of_svd(fr_builder *b, const factorised *f)
{
    fr_factor_nodes all = with_vectors(b, f);
    fr_node *column = all.at[0], *row = fr__transposed(b, column);
    fr_node *u = all.at[1], *v = adjoint(b, all.at[2]), *moved = fr__matmul(b, f->da, v);
    fr_node *p = fr__matmul(b, adjoint(b, u), moved);
    fr_node *gaps = inverse_gaps(b, mul(b, column, column)), *inverses = safe_reciprocal(b, row);
    fr_node *u_turn = scaled(b, hermitian_sum(b, scaled(b, p, row)), gaps);
    fr_node *v_turn = scaled(b, hermitian_sum(b, scaled(b, p, column)), gaps);
    if (is_complex(p)) {
        fr_node *phases = halved(b, on_diagonal(b, difference(b, p, adjoint(b, p))));
        u_turn = sum_of(b, u_turn, scaled(b, phases, inverses));
    }
    fr_node *dv = of_vectors(b, v, v_turn, fr__matmul(b, adjoint(b, f->da), u), inverses);
    return (fr_factor_nodes){
        {real_diagonal(b, p), of_vectors(b, u, u_turn, moved, inverses), adjoint(b, dv)}};
}

/* The extra vectors of a complete factor are any that fit, so they have no derivative. */
static bool check_has_derivative(fr_builder *b, const fr_routine *r)
{
    if (r->variant == FR_QR && r->m < r->n)
        return fr__fail(b, FR_ERROR_NO_DERIVATIVE, "it has no derivative for a wide matrix");
    if ((r->options & FR_COMPLETE) && r->m != r->n)
        return fr__fail(b, FR_ERROR_NO_DERIVATIVE,
                        "complete factors of a matrix that is not square have no derivative; ask "
                        "for the reduced ones");
    return true;
}

/* The routine's inputs are the transposes of its matrices. */
fr_node *fr__factorisation_tangent(fr_builder *b, fr_node *node, fr_node *const *tangents)
{
    static fr_factor_nodes (*const rules[])(fr_builder * b, const factorised *f) = {
        [FR_CHOLESKY] = of_cholesky,
        [FR_SOLVE] = of_solution,
        [FR_DETERMINANT] = of_determinant,
        [FR_QR] = of_qr,
        [FR_EIGH] = of_eigh,
        [FR_SVD] = of_svd,
    };
    fr_routine r = fr__routine_of(node);
    if (r.variant == FR_EIG) return fr__no_tangent(b, NULL);
    if (!check_has_derivative(b, &r)) return NULL;
    factorised f = {r, fr__transposed(b, node->in[0]), fr__transposed(b, tangents[0]),
                    fr__transposed(b, tangents[1]),
                    fr__unpack_factors(b, node, &r, fr__batch_of(node->in[0]))};
    if (b->error) return NULL;
    return fr__reshape(b, fr__pack_factors(b, rules[r.variant](b, &f), &r, 1), fr__shape_of(node));
}
