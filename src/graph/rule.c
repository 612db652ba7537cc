#include "graph/rule.h"

static fr_node *make_rule(fr_builder *b, fr_rule_kind kind, fr_node *const *in,
                          fr_tangent_rule *rule, int64_t setting)
{
    fr_node *value = in[0];
    bool is_traced = false;
    for (int i = 0; i < FR_MAX_INPUTS && in[i]; i++)
        is_traced |= fr__is_traced(in[i]);
    if (!is_traced || !value->size) return value;
    fr_node *node = fr__bare_node(b, FR_NODE_RULE, fr__shape_of(value), value->dtype, in);
    if (!node) return NULL;
    node->axis = kind;
    fr__attributes(node)[0] = (int64_t)(uintptr_t)rule;
    fr__attributes(node)[1] = setting;
    return node;
}

fr_node *fr__with_rule(fr_builder *b, fr_node *value, fr_tangent_rule *rule, fr_node *x, fr_node *y,
                       int64_t setting)
{
    return make_rule(b, FR_RULE_BUILT_IN, FR_INPUTS(value, x, y), rule, setting);
}

fr_node *fr__stop_gradient(fr_builder *b, fr_node *value)
{
    return make_rule(b, FR_RULE_CONSTANT, FR_INPUTS(value), NULL, 0);
}

fr_node *fr__traced_zeros(fr_builder *b, const fr_node *like, fr_node *traced)
{
    fr_node *zeros = fr__filled(b, fr__shape_of(like), like->dtype, 0);
    return make_rule(b, FR_RULE_CONSTANT, FR_INPUTS(zeros, traced), NULL, 0);
}

fr_node *fr__custom(fr_builder *b, fr_custom_rules *rules, fr_node *operands, fr_node *values)
{
    fr_node *node =
        fr__bare_node(b, FR_NODE_CUSTOM, FR_SCALAR_SHAPE, FR_UINT8, FR_INPUTS(operands, values));
    if (!node) return NULL;
    rules->refs++;
    fr__attributes(node)[0] = (int64_t)(uintptr_t)rules;
    return node;
}

fr_node *fr__custom_output(fr_builder *b, fr_node *value, fr_node *call, size_t nth)
{
    return make_rule(b, FR_RULE_CUSTOM, FR_INPUTS(value, call), NULL, (int64_t)nth);
}

fr_node *fr__rule_again(fr_builder *b, const fr_node *original, fr_node *const *in)
{
    fr_node *node =
        make_rule(b, original->axis, in, fr__tangent_rule_of(original), fr__setting_of(original));
    if (node && node != in[0]) node->operation = original->operation;
    return node;
}
