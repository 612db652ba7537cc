/* Operations that take several reductions of one array. Half types are rounded only at the end. */
#include "ops/statistics.h"

#include "ops/axes.h"
#include "ops/call.h"
#include "ops/complex_parts.h"
#include "ops/formula.h"
#include "ops/promotion.h"
#include "ops/reduction.h"

#include <ferrule/reduction.h>

static fr_node *squared_deviations(fr_builder *b, fr_node *x, uint32_t axes)
{
    fr_node *deviations = sub(b, x, fr__mean(b, x, axes));
    return mul(b, deviations, deviations);
}

/* Takes the mean away first: the mean of the squares would cancel against the squared mean. */
static fr_node *variance(fr_builder *b, fr_node *x, uint32_t axes, double correction)
{
    double freedom = (double)fr__reduced_count(x, axes) - correction;
    x = fr__widened(b, x);
    if (!x) return NULL;
    fr_parts z = is_complex(x) ? fr__split(b, x) : (fr_parts){x, NULL};
    fr_node *squares = squared_deviations(b, z.re, axes);
    if (z.im) squares = add(b, squares, squared_deviations(b, z.im, axes));
    fr_number divisor = fr__real_number(freedom > 0 ? freedom : NAN);
    return divide(b, fr__sum(b, squares, axes), fr__scalar(b, divisor, fr__dtypes[x->dtype].part));
}

static fr_array call_spread(fr_scope scope, const char *name, bool takes_root, fr_array x,
                            fr_ints axes, double correction, bool keepdims)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, name);
    fr_node *node = fr__operand(&call, x);
    uint32_t mask;
    if (!node || !fr__resolve_axes(b, axes, node->rank, &mask)) return fr__call_end(&call, NULL);
    fr_node *spread = variance(b, node, mask, correction);
    if (takes_root) spread = fr__unary(b, FR_OP_SQRT, spread);
    if (fr__is_half(node->dtype)) spread = fr__cast(b, spread, node->dtype);
    return fr__call_end(&call, fr__drop_axes(b, spread, keepdims ? 0 : mask));
}

fr_array fr_var(fr_scope scope, fr_array x, double correction, fr_ints axes, bool keepdims)
{
    return call_spread(scope, "var", false, x, axes, correction, keepdims);
}

fr_array fr_std(fr_scope scope, fr_array x, double correction, fr_ints axes, bool keepdims)
{
    return call_spread(scope, "std", true, x, axes, correction, keepdims);
}

static fr_node *count_nonzero(fr_builder *b, fr_node *x, uint32_t axes)
{
    return fr__sum(b, fr__astype(b, x, FR_BOOL), axes);
}

fr_array fr_count_nonzero(fr_scope scope, fr_array x, fr_ints axes, bool keepdims)
{
    return fr__call_reduction(scope, "count_nonzero", count_nonzero, x, axes, keepdims);
}

static fr_node *logsumexp_tangent(fr_builder *b, const fr_perturbation *p)
{
    fr_node *shares = fr__unary(b, FR_OP_EXP, sub(b, p->x, p->result));
    return fr__sum(b, mul(b, p->dx, shares), fr__axes_of_setting(p->x, p->setting));
}

/* The greatest elements are counted apart from the rest. That keeps the digits of a rest far below
 * 1, and never uses the difference of two equal infinities. */
fr_node *fr__logsumexp(fr_builder *b, fr_node *x, uint32_t axes)
{
    if (!x || !fr__check_kind(b, x->dtype, FR_ON_ALL, "operands")) return NULL;
    fr_dtype dtype = fr__inexact_type(x->dtype);
    x = fr__widened(b, x);
    if (!x) return NULL;
    if (x->size == 0) return fr__cast(b, plus(b, fr__sum(b, x, axes), -INFINITY), dtype);

    fr_node *peak = fr__max(b, x, axes), *is_peak = equal(b, x, peak);
    fr_node *powers = fr__unary(b, FR_OP_EXP, sub(b, x, peak));
    fr_node *rest = fr__sum(b, constant_if(b, is_peak, 0, powers), axes);
    fr_node *other_peaks = plus(b, fr__sum(b, fr__cast(b, is_peak, x->dtype), axes), -1);
    fr_node *value = add(b, peak, fr__unary(b, FR_OP_LOG1P, add(b, rest, other_peaks)));
    value = fr__with_rule(b, value, logsumexp_tangent, x, NULL, fr__axes_setting(x, axes));
    return fr__cast(b, value, dtype);
}

fr_array fr_logsumexp(fr_scope scope, fr_array x, fr_ints axes, bool keepdims)
{
    return fr__call_reduction(scope, "logsumexp", fr__logsumexp, x, axes, keepdims);
}

fr_node *fr__softmax_tangent(fr_builder *b, const fr_perturbation *p)
{
    fr_node *mean = fr__sum(b, mul(b, p->dx, p->result), fr__axes_of_setting(p->x, p->setting));
    return mul(b, sub(b, p->dx, mean), p->result);
}

static fr_node *softmax(fr_builder *b, fr_node *x, uint32_t axes)
{
    if (!fr__check_kind(b, x->dtype, FR_ON_ALL, "operands")) return NULL;
    fr_dtype dtype = fr__inexact_type(x->dtype);
    if (x->size == 0) return fr__cast(b, x, dtype);
    x = fr__widened(b, x);
    if (!x) return NULL;
    fr_node *powers = fr__unary(b, FR_OP_EXP, sub(b, x, fr__max(b, x, axes)));
    /* One division a row, instead of one an element. */
    fr_node *scale = divide(b, constant(b, x, 1), fr__sum(b, powers, axes));
    fr_node *value = mul(b, powers, scale);
    value = fr__with_rule(b, value, fr__softmax_tangent, x, NULL, fr__axes_setting(x, axes));
    return fr__cast(b, value, dtype);
}

fr_array fr_softmax(fr_scope scope, fr_array x, fr_ints axes)
{
    return fr__call_reduction(scope, "softmax", softmax, x, axes, true);
}

static fr_node *log_softmax_tangent(fr_builder *b, const fr_perturbation *p)
{
    fr_node *shares = mul(b, p->dx, fr__unary(b, FR_OP_EXP, p->result));
    return sub(b, p->dx, fr__sum(b, shares, fr__axes_of_setting(p->x, p->setting)));
}

fr_node *fr__log_softmax(fr_builder *b, fr_node *x, uint32_t axes)
{
    if (!x || !fr__check_kind(b, x->dtype, FR_ON_ALL, "operands")) return NULL;
    fr_dtype dtype = fr__inexact_type(x->dtype);
    if (x->size == 0) return fr__cast(b, x, dtype);
    x = fr__widened(b, x);
    if (!x) return NULL;
    fr_node *shifted = sub(b, x, fr__max(b, x, axes));
    fr_node *total = fr__sum(b, fr__unary(b, FR_OP_EXP, shifted), axes);
    fr_node *value = sub(b, shifted, fr__unary(b, FR_OP_LOG, total));
    value = fr__with_rule(b, value, log_softmax_tangent, x, NULL, fr__axes_setting(x, axes));
    return fr__cast(b, value, dtype);
}

fr_array fr_log_softmax(fr_scope scope, fr_array x, fr_ints axes)
{
    return fr__call_reduction(scope, "log_softmax", fr__log_softmax, x, axes, true);
}
