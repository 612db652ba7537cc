/* Activation functions. */
#include "graph/rule.h"
#include "ops/formula.h"
#include "ops/layer.h"
#include "ops/promotion.h"
#include "ops/real.h"

#include <ferrule/nn.h>

/* In terms of the result, so that a backward pass need not keep the operand too. */
static fr_node *relu_tangent(fr_builder *b, const fr_perturbation *p)
{
    return constant_if(b, is(b, p->result, 0), 0, p->dx);
}

fr_array fr_relu(fr_scope scope, fr_array x)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, "relu");
    fr_node *node = fr__typed(b, fr__operand(&call, x));
    if (!node || !fr__check_kind(b, node->dtype, FR_KIND_REAL, "operands"))
        return fr__call_end(&call, NULL);
    fr_node *value = maximum(b, node, constant(b, node, 0));
    return fr__call_end(&call, fr__with_rule(b, value, relu_tangent, node, NULL, 0));
}

/* The share of x, which is not NULL, that passes. */
typedef fr_node *gate(fr_builder *b, fr_node *x);

static fr_array call_gated(fr_scope scope, const char *name, gate *share, fr_array x)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, name);
    fr_node *node = fr__operand(&call, x);
    fr_dtype dtype = fr__layer_type(b, FR_INPUTS(node));
    node = dtype ? fr__widened(b, node) : NULL;
    return fr__call_end(&call, node ? fr__cast(b, mul(b, node, share(b, node)), dtype) : NULL);
}

static fr_node *normal_share(fr_builder *b, fr_node *x)
{
    return times(b, plus(b, fr__unary(b, FR_OP_ERF, times(b, x, M_SQRT1_2)), 1), 0.5);
}

/* (1 + tanh(u)) / 2 is sigmoid(2 u), which is cheaper and keeps its digits far below zero. */
static fr_node *approximate_share(fr_builder *b, fr_node *x)
{
    const double slope = 2 * M_2_SQRTPI * M_SQRT1_2;
    fr_node *twice = mul(b, x, plus(b, times(b, mul(b, x, x), 0.044715 * slope), slope));
    return twice ? fr__sigmoid(b, twice) : NULL;
}

fr_array fr_silu(fr_scope scope, fr_array x)
{
    return call_gated(scope, "silu", fr__sigmoid, x);
}

fr_array fr_gelu(fr_scope scope, fr_array x, bool approximate)
{
    return call_gated(scope, "gelu", approximate ? approximate_share : normal_share, x);
}
