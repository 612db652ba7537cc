/* Scaled dot-product attention. */
#include "ops/formula.h"
#include "ops/layer.h"
#include "ops/matrix.h"
#include "ops/promotion.h"
#include "ops/statistics.h"

#include <ferrule/nn.h>

static int64_t heads_of(const fr_node *x)
{
    return x->rank > 2 ? x->shape[x->rank - 3] : 1;
}

/* x, which has heads, with its rows dealt out to so many. */
static fr_node *with_heads(fr_builder *b, fr_node *x, int64_t heads)
{
    if (!x) return NULL;
    int64_t extents[FR_MAX_RANK];
    memcpy(extents, x->shape, x->rank * sizeof *extents);
    extents[x->rank - 3] = heads;
    extents[x->rank - 2] = heads_of(x) * fr__rows_of(x) / heads;
    return fr__reshape(b, x, (fr_ints){extents, x->rank});
}

/* Heads of x that share a head of y are more rows of one product, and y is read once. */
static fr_node *grouped_product(fr_builder *b, fr_node *x, fr_node *y)
{
    if (!x || !y) return NULL;
    int64_t all = heads_of(x), shared = heads_of(y);
    if (!shared || all <= shared || all % shared) return fr__batched_product(b, x, y);
    return with_heads(b, fr__batched_product(b, with_heads(b, x, shared), y), all);
}

static fr_node *masked(fr_builder *b, fr_node *scores, fr_node *mask)
{
    if (!mask || !fr__check_kind(b, mask->dtype, FR_KIND_BOOL | FR_KIND_FLOAT, "masks"))
        return NULL;
    if (mask->dtype != FR_BOOL) mask = fr__astype(b, mask, scores->dtype);
    if (!fr__broadcast(b, mask, fr__shape_of(scores))) return NULL;
    return mask->dtype == FR_BOOL ? choose(b, mask, scores, constant(b, scores, -INFINITY))
                                  : add(b, scores, mask);
}

static fr_node *without_future(fr_builder *b, fr_node *scores)
{
    int64_t queries = fr__rows_of(scores), keys = fr__columns_of(scores);
    if (queries == 1) return scores;
    fr_node *is_later = is_above(b, fr__height_above(b, queries, keys, keys - queries), 0);
    return constant_if(b, is_later, -INFINITY, scores);
}

/* A softmax, but with zeros for a row that is all minus infinity. */
static fr_node *weights_of(fr_builder *b, fr_node *scores)
{
    if (!scores || !scores->size) return scores;
    uint32_t keys = fr__last_axis(scores);
    fr_node *peak = fr__max(b, scores, keys);
    peak = constant_if(b, is(b, peak, -INFINITY), 0, peak);
    fr_node *powers = fr__unary(b, FR_OP_EXP, sub(b, scores, peak));
    /* Any other row's total is 1 at least. */
    fr_node *one = constant(b, scores, 1), *total = maximum(b, fr__sum(b, powers, keys), one);
    return fr__with_rule(b, mul(b, powers, divide(b, one, total)), fr__softmax_tangent, scores,
                         NULL, fr__axes_setting(scores, keys));
}

static bool check_shapes(fr_builder *b, const fr_node *q, const fr_node *k, const fr_node *v)
{
    if (!fr__check_least_rank(b, q, 2, "the queries") ||
        !fr__check_least_rank(b, k, 2, "the keys") || !fr__check_least_rank(b, v, 2, "the values"))
        return false;
    if (fr__columns_of(q) == fr__columns_of(k) && fr__rows_of(k) == fr__rows_of(v)) return true;
    return fr__fail(b, FR_ERROR_SHAPE,
                    "the queries %s, keys %s and values %s are not (..., L, D), (..., S, D) and "
                    "(..., S, E)",
                    fr__shape_text(fr__shape_of(q)).text, fr__shape_text(fr__shape_of(k)).text,
                    fr__shape_text(fr__shape_of(v)).text);
}

/* The queries are scaled first, since float16 could overflow on the way to a modest score. */
static fr_node *scores_of(fr_builder *b, fr_node *q, fr_node *k, fr_dtype dtype, double scale)
{
    fr_dtype wide = fr__working_type(dtype);
    q = mul(b, fr__astype(b, q, wide), fr__scalar(b, fr__real_number(scale), wide));
    k = fr__transposed(b, fr__astype(b, k, dtype));
    return fr__cast(b, grouped_product(b, fr__cast(b, q, dtype), k), wide);
}

fr_array fr_scaled_dot_product_attention(fr_scope scope, fr_array queries, fr_array keys,
                                         fr_array values, const fr_array *mask, bool causal,
                                         const double *scale)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, "scaled_dot_product_attention");
    fr_node *q = fr__operand(&call, queries);
    fr_node *k = fr__operand(&call, keys);
    fr_node *v = fr__operand(&call, values);
    fr_node *seen = fr__optional_operand(&call, mask);
    fr_dtype dtype = fr__layer_type(b, FR_INPUTS(q, k, v));
    if (!dtype || !check_shapes(b, q, k, v)) return fr__call_end(&call, NULL);

    fr_node *scores =
        scores_of(b, q, k, dtype, scale ? *scale : 1 / sqrt((double)fr__columns_of(q)));
    if (scores && seen) scores = masked(b, scores, fr__typed(b, seen));
    if (scores && causal) scores = without_future(b, scores);
    fr_node *weights = fr__cast(b, weights_of(b, scores), dtype);
    return fr__call_end(&call, grouped_product(b, weights, fr__astype(b, v, dtype)));
}
