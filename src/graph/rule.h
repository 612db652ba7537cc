/* A RULE node has the value of in[0], and a derivative of its own, where that of the primitives
 * behind the value would be slow, inaccurate or absent.
 *
 * Only what depends on a placeholder is ever differentiated. So a rule that has no such input is
 * never made, nor recorded again, and no scheduler meets one. */
#ifndef FR_GRAPH_RULE_H
#define FR_GRAPH_RULE_H

#include "graph/builder.h"

/* A RULE's `axis`. */
typedef enum {
    FR_RULE_CONSTANT, /* It has a derivative of zero. */
    FR_RULE_BUILT_IN, /* A tangent rule of in[1] and in[2], which broadcast like a MAP's inputs. */
    FR_RULE_CUSTOM,   /* It is an output of the CUSTOM in[1]; its setting says which. */
} fr_rule_kind;

/* A result, its one or two operands, and their tangents. NULL is a tangent of zero, and one of them
 * at least is not. */
typedef struct {
    fr_node *result, *x, *y, *dx, *dy;
    int64_t setting;
} fr_perturbation;

/* Gives the result's tangent, in its type and in a shape that broadcasts to its own; or NULL for
 * zero. It may do only what is linear to the tangents, since reverse mode transposes that. vmap may
 * have added leading axes, so a setting counts axes from the last. */
typedef fr_node *fr_tangent_rule(fr_builder *b, const fr_perturbation *p);

/* y may be NULL. */
fr_node *fr__with_rule(fr_builder *b, fr_node *value, fr_tangent_rule *rule, fr_node *x, fr_node *y,
                       int64_t setting);

fr_node *fr__stop_gradient(fr_builder *b, fr_node *value);

/* Zeros that are traced as long as `traced` is, so that what is recorded on them keeps its rules
 * and its views. */
fr_node *fr__traced_zeros(fr_builder *b, const fr_node *like, fr_node *traced);

/* The host's own derivatives of a function. transform/custom.h has the rest of this struct. */
typedef struct fr_custom_rules {
    long refs;
    void (*destroy)(struct fr_custom_rules *rules);
} fr_custom_rules;

static inline void fr__custom_rules_release(fr_custom_rules *rules)
{
    if (rules && --rules->refs == 0) rules->destroy(rules);
}

/* One call of such a function, on two chains of ARGUMENTs. It holds the rules. */
fr_node *fr__custom(fr_builder *b, fr_custom_rules *rules, fr_node *operands, fr_node *values);

/* That call's nth output. */
fr_node *fr__custom_output(fr_builder *b, fr_node *value, fr_node *call, size_t nth);

/* The same rule on other inputs, of any shapes. */
fr_node *fr__rule_again(fr_builder *b, const fr_node *original, fr_node *const *in);

static inline fr_tangent_rule *fr__tangent_rule_of(const fr_node *rule)
{
    return (fr_tangent_rule *)(uintptr_t)fr__attributes(rule)[0];
}

static inline int64_t fr__setting_of(const fr_node *rule)
{
    return fr__attributes(rule)[1];
}

static inline fr_custom_rules *fr__rules_of(const fr_node *call)
{
    return (fr_custom_rules *)(uintptr_t)fr__attributes(call)[0];
}

/* A mask of x's axes as a setting, and back. */
static inline int64_t fr__axes_setting(const fr_node *x, uint32_t axes)
{
    return (int64_t)((uint64_t)axes << (FR_MAX_RANK - x->rank));
}

static inline uint32_t fr__axes_of_setting(const fr_node *x, int64_t setting)
{
    return (uint32_t)((uint64_t)setting >> (FR_MAX_RANK - x->rank));
}

#endif
