/* The host's own derivatives, and how the transforms go through a CUSTOM node. */
#ifndef FR_TRANSFORM_CUSTOM_H
#define FR_TRANSFORM_CUSTOM_H

#include "graph/rule.h"
#include "transform/tape.h"

typedef enum { FR_FORWARD, FR_REVERSE, FR_MODE_COUNT } fr_mode;

/* A call's operands are the function's inputs, and then the traced arrays that it or a rule
 * captured. A rule takes the operands, the outputs, and then tangents or cotangents. So it has no
 * traced constant, which recording the call again would have to replace. */
typedef struct {
    fr_custom_rules counted;
    fr_function_state *rules[FR_MODE_COUNT]; /* One may be NULL. */
    size_t input_count, operand_count, output_count;
    int depth; /* One more than that of any in its rules. */
} fr_custom_derivative_state;

static inline fr_custom_derivative_state *fr__custom_state(const fr_node *call)
{
    return (fr_custom_derivative_state *)fr__rules_of(call);
}

static inline bool fr__is_custom_output(const fr_node *node)
{
    return node->kind == FR_NODE_RULE && node->axis == FR_RULE_CUSTOM;
}

/* Like `model`, but with one reference and no rules yet. NULL after failing the builder. */
fr_custom_derivative_state *fr__custom_state_like(fr_builder *b,
                                                  const fr_custom_derivative_state *model);

/* A chain of the nodes that are not empty; NULL if all are. */
fr_node *fr__chained(fr_builder *b, fr_nodes nodes);

/* These take the entry of a CUSTOM. The first sets its `images`, and the last reads them. */
void fr__push_through_custom(fr_transform *t, fr_entry *call);
void fr__add_custom_cotangent(fr_transform *t, fr_entry *call, size_t output, fr_node *cotangent);
void fr__pull_through_custom(fr_transform *t, const fr_entry *call);

#endif
