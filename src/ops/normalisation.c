/* Layer and RMS normalisation. */
#include "graph/rule.h"
#include "ops/formula.h"
#include "ops/layer.h"
#include "ops/promotion.h"
#include "ops/real.h"
#include "ops/reduction.h"

#include <ferrule/nn.h>

static fr_node *row_mean(fr_builder *b, fr_node *x)
{
    return x ? fr__mean(b, x, fr__last_axis(x)) : NULL;
}

/* y is what the rows were scaled by, and the setting says whether they were centred. Both means are
 * of what is at hand, so that they share one sweep. */
static fr_node *normalised_tangent(fr_builder *b, const fr_perturbation *p)
{
    fr_node *moved = p->setting ? sub(b, p->dx, row_mean(b, p->dx)) : p->dx;
    fr_node *stretch = mul(b, p->result, row_mean(b, mul(b, p->dx, p->result)));
    return mul(b, sub(b, moved, stretch), p->y);
}

static fr_node *normalised(fr_builder *b, fr_node *x, bool is_centred, double epsilon)
{
    fr_node *deviations = is_centred ? sub(b, x, row_mean(b, x)) : x;
    fr_node *spread = row_mean(b, mul(b, deviations, deviations));
    if (spread) spread = add(b, spread, fr__scalar(b, fr__real_number(epsilon), x->dtype));
    fr_node *scale = spread ? fr__rsqrt(b, spread) : NULL;
    return fr__with_rule(b, mul(b, deviations, scale), normalised_tangent, x, scale, is_centred);
}

/* A weight or a bias in x's type, if it broadcasts to x's shape. */
static fr_node *fitted(fr_builder *b, fr_node *parameter, const fr_node *x)
{
    parameter = x ? fr__astype(b, parameter, x->dtype) : NULL;
    return parameter && fr__broadcast(b, parameter, fr__shape_of(x)) ? parameter : NULL;
}

static fr_array call_norm(fr_scope scope, const char *name, bool is_centred, fr_array x,
                          const fr_array *weight, const fr_array *bias, double epsilon)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, name);
    fr_node *node = fr__operand(&call, x);
    fr_node *scale = fr__optional_operand(&call, weight);
    fr_node *shift = fr__optional_operand(&call, bias);
    if (!(epsilon >= 0)) fr__fail(b, FR_ERROR_ARGUMENT, "epsilon is %g, not 0 or more", epsilon);
    fr_dtype dtype = fr__layer_type(b, FR_INPUTS(node, scale, shift));
    if (!dtype || !fr__check_least_rank(b, node, 1, "x")) return fr__call_end(&call, NULL);

    node = normalised(b, fr__astype(b, node, fr__working_type(dtype)), is_centred, epsilon);
    if (scale) node = mul(b, node, fitted(b, scale, node));
    if (shift) node = add(b, node, fitted(b, shift, node));
    return fr__call_end(&call, fr__cast(b, node, dtype));
}

fr_array fr_layer_norm(fr_scope scope, fr_array x, const fr_array *weight, const fr_array *bias,
                       double epsilon)
{
    return call_norm(scope, "layer_norm", true, x, weight, bias, epsilon);
}

fr_array fr_rms_norm(fr_scope scope, fr_array x, const fr_array *weight, double epsilon)
{
    return call_norm(scope, "rms_norm", false, x, weight, NULL, epsilon);
}
