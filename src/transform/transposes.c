/* Each linear primitive's transpose. */
#include "ops/arithmetic.h"
#include "ops/axes.h"
#include "ops/collective.h"
#include "ops/factorisation.h"
#include "ops/fft.h"
#include "ops/formula.h"
#include "ops/indexing.h"
#include "ops/matrix.h"
#include "ops/rearrange.h"
#include "ops/reduction.h"
#include "ops/window.h"
#include "transform/rules.h"

#include <stdlib.h>

/* A slice that has at least this share of its array is padded, which fuses. */
enum { LEAST_PADDED_SHARE = 4 };

static bool has_linear_map(const fr_node *node, const bool *is_active)
{
    switch (node->op) {
    case FR_OP_NONE:
    case FR_OP_CAST:
    case FR_OP_NEG:
    case FR_OP_ADD:
    case FR_OP_SUB:
    case FR_OP_MUL:
    case FR_OP_SELECT: return true;
    default: return node->op == FR_OP_DIV && !is_active[1];
    }
}

bool fr__has_transpose(const fr_node *node, const bool *is_active)
{
    switch (node->kind) {
    case FR_NODE_MAP: return has_linear_map(node, is_active);
    case FR_NODE_REDUCE:
    case FR_NODE_SCAN: return node->op == FR_OP_ADD;
    case FR_NODE_ROUTINE: {
        fr_routine_family family = fr__routine_of(node).family;
        return family == FR_FAMILY_FACTORISATION ? !is_active[0] : family != FR_FAMILY_SORT;
    }
    default: return node->kind != FR_NODE_RULE;
    }
}

/* Sums over the axes along which x was broadcast. */
static fr_node *summed_to(fr_builder *b, fr_node *cotangent, const fr_node *x)
{
    if (!cotangent) return NULL;
    int added = cotangent->rank - x->rank;
    uint32_t axes = 0;
    for (int axis = 0; axis < cotangent->rank; axis++)
        if (cotangent->shape[axis] != (axis < added ? 1 : x->shape[axis - added]))
            axes |= 1U << axis;
    return fr__reshape(b, axes ? fr__sum(b, cotangent, axes) : cotangent, fr__shape_of(x));
}

static fr_node *of_map(fr_builder *b, const fr_node *node, int i, fr_node *c)
{
    switch (node->op) {
    case FR_OP_CAST: return fr__cast(b, c, node->in[0]->dtype);
    case FR_OP_NEG: return neg(b, c);
    case FR_OP_SUB: return i == 1 ? neg(b, c) : c;
    case FR_OP_MUL: return mul(b, c, node->in[1 - i]);
    case FR_OP_DIV: return divide(b, c, node->in[1]);
    case FR_OP_SELECT: {
        fr_node *zero = constant(b, c, 0);
        return choose(b, node->in[0], i == 1 ? c : zero, i == 1 ? zero : c);
    }
    default: return c;
    }
}

static fr_node *of_permutation(fr_builder *b, const fr_node *node, fr_node *c)
{
    /* Two in a row often cancel, and a product's result then needs no copy. */
    bool is_permuted = c && c->kind == FR_NODE_PERMUTE;
    int64_t inverse[FR_MAX_RANK];
    for (int axis = 0; axis < node->rank; axis++)
        inverse[fr__attributes(node)[axis]] = is_permuted ? fr__attributes(c)[axis] : axis;
    return fr__permute(b, is_permuted ? c->in[0] : c, inverse);
}

static bool is_worth_padding(const fr_node *slice)
{
    for (int axis = 0; axis < slice->rank; axis++)
        if (llabs(fr__steps_of(slice)[axis]) != 1) return false;
    return slice->size >= slice->in[0]->size / LEAST_PADDED_SHARE;
}

static fr_node *padded(fr_builder *b, const fr_node *slice, fr_node *c)
{
    for (int axis = slice->rank - 1; axis >= 0; axis--) {
        int64_t count = slice->shape[axis], before = fr__starts_of(slice)[axis];
        if (fr__steps_of(slice)[axis] < 0) {
            c = fr__flip(b, c, axis);
            before -= count - 1;
        }
        c = fr__pad_axis(b, c, constant(b, c, 0), axis, before,
                         slice->in[0]->shape[axis] - before - count);
    }
    return c;
}

/* Small slices add to the total in place, so that reading an array row by row stays linear. */
static fr_node *add_of_slice(fr_builder *b, const fr_node *node, fr_node *c, fr_node *total)
{
    if (is_worth_padding(node)) return fr__add_tangents(b, total, padded(b, node, c));
    const int64_t *starts = fr__starts_of(node), *steps = fr__steps_of(node);
    c = fr__add_tangents(b, fr__slice(b, total, starts, steps, node->shape), c);
    return fr__update(b, total ? total : zeros_like(b, node->in[0]), c, starts, steps);
}

static fr_node *of_update(fr_builder *b, const fr_node *node, int i, fr_node *c)
{
    const int64_t *starts = fr__starts_of(node), *steps = fr__steps_of(node);
    if (i == 1) return fr__slice(b, c, starts, steps, node->in[1]->shape);
    bool fills = node->axis;
    return fills ? c : fr__update(b, c, zeros_like(b, node->in[1]), starts, steps);
}

/* Where a replacing scatter's indices repeat, the last of them takes the whole cotangent. */
static fr_node *of_scatter(fr_builder *b, const fr_node *node, int i, fr_node *c)
{
    fr_node *indices = node->in[1];
    int axis = node->axis;
    bool adds = node->op == FR_OP_ADD;
    if (i == 0)
        return adds ? c : fr__scatter(b, node->op, c, indices, zeros_like(b, node->in[2]), axis);
    fr_node *taken = fr__gather(b, c, indices, axis);
    if (adds || indices->shape[axis] == 1) return taken;
    fr_node *places = fr__cast(b, fr__iota(b, indices->shape[axis]), FR_INT32);
    fr_node *is_last = equal(b, fr__last_repeats(b, indices, axis, node->shape[axis]),
                             fr__along_axis(b, places, axis, node->rank));
    return choose(b, is_last, taken, constant(b, c, 0));
}

static fr_node *of_fourier(fr_builder *b, const fr_routine *r, fr_node *c)
{
    int last = c->rank - 1;
    int64_t half = fr__half_spectrum(r->n);
    if (r->variant == FR_FFT_FROM_REAL) {
        c = fr__pad_axis(b, c, constant(b, c, 0), last, 0, r->n - half);
        return fr__part(b, fr__transform_rows(b, c, FR_FFT_TO_FREQUENCY, r->n, last), 0);
    }
    if (r->variant != FR_FFT_TO_REAL) return fr__transform_rows(b, c, r->variant, r->n, last);
    /* Every term but the first and the middle one also stands for its mirror image. */
    fr_node *term = fr__iota(b, half), *n = fr__scalar(b, fr__integer_number(r->n), FR_INT64);
    fr_node *is_single = either(b, is(b, term, 0), equal(b, add(b, term, term), n));
    fr_node *spectrum = fr__conj(b, fr__transform_rows(b, c, FR_FFT_FROM_REAL, r->n, last));
    return fr__multiply(b, spectrum, constant_if(b, is_single, 1, constant(b, c, 2)));
}

/* The routine's inputs are the transposes of its matrices. */
static fr_node *of_solution(fr_builder *b, const fr_node *node, const fr_routine *r, fr_node *c)
{
    fr_node *right = fr__unpack_factors(b, c, r, fr__batch_of(node->in[0])).at[0];
    return right ? fr__transposed(b, fr__factorise(b, FR_SOLVE, 0, node->in[0], right).at[0])
                 : NULL;
}

/* Each rank's array gets the sum of the cotangents of all its copies, on whatever rank. */
static fr_node *of_collective(fr_builder *b, const fr_node *x, const fr_routine *r, fr_node *c)
{
    if (r->variant == FR_BARRIER) return c;
    fr_node *sum = fr__all_sum(b, c);
    int64_t own = fr__world_rank();
    if (r->variant == FR_ALL_GATHER)
        return fr__reshape(b, fr__narrow(b, sum, 0, own, 1), fr__shape_of(x));
    if (r->variant == FR_ALL_SUM) return sum;
    /* A rank that is not the root still has to take part. */
    fr_node *is_root = fr__scalar(b, fr__integer_number(own == r->options), FR_BOOL);
    return choose(b, is_root, sum, constant(b, sum, 0));
}

static fr_node *of_routine(fr_builder *b, const fr_node *node, fr_node *c)
{
    fr_routine r = fr__routine_of(node);
    if (r.family == FR_FAMILY_COLLECTIVE) return of_collective(b, node->in[0], &r, c);
    return r.family == FR_FAMILY_FFT ? of_fourier(b, &r, c) : of_solution(b, node, &r, c);
}

static bool runs_down_columns(const fr_node *x)
{
    return x->kind == FR_NODE_PERMUTE && fr__attributes(x)[x->rank - 2] == x->rank - 1;
}

/* The gradient of w in x @ w.T is computed in w's own layout, which its update then reads along. */
static fr_node *of_product(fr_builder *b, fr_node *node, int i, fr_node *c)
{
    fr_node *left = i ? fr__transposed(b, node->in[0]) : c;
    fr_node *right = i ? c : fr__transposed(b, node->in[1]);
    if (!runs_down_columns(node->in[i])) return fr__matmul(b, left, right);
    return fr__transposed(b, fr__matmul(b, fr__transposed(b, right), fr__transposed(b, left)));
}

static fr_node *transpose_of(fr_builder *b, fr_node *node, int i, fr_node *c)
{
    fr_node *x = node->in[i];
    int axis = node->axis;
    switch (node->kind) {
    case FR_NODE_MAP: return summed_to(b, of_map(b, node, i, c), x);
    case FR_NODE_COMPLEX: return summed_to(b, i ? neg(b, fr__part(b, c, 1)) : fr__part(b, c, 0), x);
    case FR_NODE_PART:
        return axis ? fr__complex(b, constant(b, c, 0), neg(b, c))
                    : fr__complex(b, c, constant(b, c, 0));
    case FR_NODE_RESHAPE: return fr__reshape(b, c, fr__shape_of(x));
    case FR_NODE_PERMUTE: return of_permutation(b, node, c);
    case FR_NODE_BROADCAST: return summed_to(b, c, x);
    case FR_NODE_WINDOW:
        return fr__overlap_add(b, c, fr__sliding_of(fr__attributes(node)), fr__shape_of(x));
    case FR_NODE_CONCAT:
        return fr__narrow(b, c, axis, i ? node->in[0]->shape[axis] : 0, x->shape[axis]);
    case FR_NODE_REDUCE: return fr__broadcast(b, c, fr__shape_of(x));
    case FR_NODE_SCAN: return fr__flip(b, fr__scan(b, FR_OP_ADD, fr__flip(b, c, axis), axis), axis);
    case FR_NODE_MATMUL: return of_product(b, node, i, c);
    case FR_NODE_UPDATE: return of_update(b, node, i, c);
    case FR_NODE_SCATTER: return of_scatter(b, node, i, c);
    case FR_NODE_ROUTINE: return of_routine(b, node, c);
    default: return fr__fail(b, FR_ERROR_INTERNAL, "primitive %d has no transpose", node->kind);
    }
}

fr_node *fr__add_transpose(fr_builder *b, fr_node *node, int i, fr_node *cotangent, fr_node *total)
{
    if (node->kind == FR_NODE_SLICE) return add_of_slice(b, node, cotangent, total);
    if (node->kind == FR_NODE_GATHER)
        return fr__add_at(b, total ? total : zeros_like(b, node->in[0]), node->in[1], cotangent,
                          node->axis);
    return fr__add_tangents(b, total, transpose_of(b, node, i, cotangent));
}
