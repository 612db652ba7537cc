/* Each primitive's tangent. */
#include "backend/sort.h"
#include "graph/launch.h"
#include "ops/arithmetic.h"
#include "ops/formula.h"
#include "ops/rearrange.h"
#include "ops/sorting.h"
#include "transform/rules.h"

/* A primitive that is linear in all its inexact inputs at once is its own tangent rule. */
static fr_node *of_linear(fr_builder *b, const fr_node *node, fr_node *const *tangents)
{
    fr_node *in[FR_MAX_INPUTS] = {0};
    for (int i = 0; i < node->input_count; i++) {
        in[i] = tangents[i] ? tangents[i] : node->in[i];
        if (!tangents[i] && fr__is_kind(in[i]->dtype, FR_KIND_INEXACT))
            in[i] = zeros_like(b, in[i]);
    }
    return b->error ? NULL : fr__apply_again(b, node, in);
}

static fr_node *of_map(fr_builder *b, fr_node *node, fr_node *const *tangents)
{
    if (node->op == FR_OP_NONE || node->op == FR_OP_CAST || node->op == FR_OP_SELECT)
        return of_linear(b, node, tangents);
    fr_node *y = node->input_count > 1 ? node->in[1] : NULL;
    return fr__arithmetic_tangent(
        b, &(fr_perturbation){node, node->in[0], y, tangents[0], tangents[1], node->op});
}

/* x moved on by `count` places along the axis, with `first` in the places that it leaves. */
static fr_node *delayed(fr_builder *b, fr_node *x, int axis, int64_t count, double first)
{
    if (!x) return NULL;
    fr_node *kept = fr__narrow(b, x, axis, 0, x->shape[axis] - count);
    return fr__pad_axis(b, kept, constant(b, x, first), axis, count, 0);
}

/* For each element, the product of those before it. */
static fr_node *product_before(fr_builder *b, fr_node *x, int axis)
{
    return delayed(b, fr__scan(b, FR_OP_MUL, x, axis), axis, 1, 1);
}

/* Neither rule for products divides, so both are right at zeros, to any order. */
static fr_node *of_product(fr_builder *b, const fr_node *node, fr_node *dx)
{
    fr_node *x = node->in[0];
    for (int axis = 0; x && axis < node->rank; axis++) {
        if (x->shape[axis] == node->shape[axis]) continue;
        fr_node *after = fr__flip(b, product_before(b, fr__flip(b, x, axis), axis), axis);
        fr_node *others = fr__multiply(b, product_before(b, x, axis), after);
        dx = fr__reduce(b, FR_OP_ADD, fr__multiply(b, dx, others), 1U << axis);
        x = fr__reduce(b, FR_OP_MUL, x, 1U << axis);
    }
    return dx;
}

/* Each round doubles the run of elements that x is the product of. */
static fr_node *of_running_product(fr_builder *b, const fr_node *node, fr_node *dx)
{
    fr_node *x = node->in[0];
    for (int64_t run = 1; run < node->shape[node->axis]; run *= 2) {
        fr_node *earlier = delayed(b, x, node->axis, run, 1);
        dx = fr__add_tangents(b, fr__multiply(b, dx, earlier),
                              fr__multiply(b, delayed(b, dx, node->axis, run, 0), x));
        x = fr__multiply(b, x, earlier);
    }
    return dx;
}

static fr_node *of_reduction(fr_builder *b, fr_node *node, fr_node *const *tangents)
{
    if (node->op == FR_OP_ADD) return of_linear(b, node, tangents);
    if (node->op == FR_OP_MUL) return of_product(b, node, tangents[0]);
    /* Elements that tie for the extreme share it equally. */
    uint32_t axes = fr__reduced_axes(node);
    fr_node *x = node->in[0], *is_extreme = equal(b, x, node);
    fr_node *total =
        fr__reduce(b, FR_OP_ADD, choose(b, is_extreme, tangents[0], constant(b, x, 0)), axes);
    return divide(b, total, fr__reduce(b, FR_OP_ADD, fr__cast(b, is_extreme, x->dtype), axes));
}

static fr_node *of_routine(fr_builder *b, fr_node *node, fr_node *const *tangents)
{
    fr_routine r = fr__routine_of(node);
    if (r.family == FR_FAMILY_FACTORISATION) return fr__factorisation_tangent(b, node, tangents);
    if (r.family != FR_FAMILY_SORT) return of_linear(b, node, tangents);
    int last = node->rank - 1;
    fr_node *order = fr__argsort(b, node->in[0], last, r.options & FR_SORT_DESCENDING);
    return fr__gather(b, tangents[0], order, last);
}

static fr_node *of_rule(fr_builder *b, fr_node *node, fr_node *const *tangents)
{
    fr_node *y = node->input_count > 2 ? node->in[2] : NULL;
    return fr__tangent_rule_of(node)(b, &(fr_perturbation){node, node->in[1], y, tangents[1],
                                                           tangents[2], fr__setting_of(node)});
}

fr_node *fr__refuse_launch(fr_builder *b, const fr_node *result)
{
    return fr__fail(b, FR_ERROR_NO_DERIVATIVE,
                    "the kernel %s has no derivative; give it a custom one, or stop the gradient "
                    "there",
                    fr__program_of(result->in[0]->record->variant)->name);
}

static fr_node *unspread_tangent_of(fr_builder *b, fr_node *node, fr_node *const *tangents)
{
    switch (node->kind) {
    case FR_NODE_MAP: return of_map(b, node, tangents);
    case FR_NODE_REDUCE: return of_reduction(b, node, tangents);
    case FR_NODE_SCAN:
        return node->op == FR_OP_ADD ? of_linear(b, node, tangents)
                                     : of_running_product(b, node, tangents[0]);
    case FR_NODE_MATMUL:
        return fr__add_tangents(b, fr__matmul(b, tangents[0], node->in[1]),
                                fr__matmul(b, node->in[0], tangents[1]));
    case FR_NODE_ROUTINE: return of_routine(b, node, tangents);
    case FR_NODE_RULE: return of_rule(b, node, tangents);
    case FR_NODE_RESULT: return fr__refuse_launch(b, node);
    default: return of_linear(b, node, tangents);
    }
}

fr_node *fr__tangent_of(fr_builder *b, fr_node *node, fr_node *const *tangents)
{
    return fr__broadcast(b, unspread_tangent_of(b, node, tangents), fr__shape_of(node));
}
