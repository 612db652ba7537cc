/* The arithmetic rows of ir/ops.h on real and complex numbers alike, and their derivatives. As in
 * graph/builder.h, these accept NULL. */
#ifndef FR_OPS_ARITHMETIC_H
#define FR_OPS_ARITHMETIC_H

#include "graph/rule.h"

/* For a complex x: NEG, or a function of analysis but ERF. */
fr_node *fr__analytic(fr_builder *b, fr_op op, fr_node *x);

/* For complex numbers: ADD, SUB, MUL, DIV or POW. Then one operand may be real, of the same
 * precision. */
fr_node *fr__arithmetic(fr_builder *b, fr_op op, fr_node *x, fr_node *y);

static inline fr_node *fr__multiply(fr_builder *b, fr_node *x, fr_node *y)
{
    return fr__arithmetic(b, FR_OP_MUL, x, y);
}

fr_node *fr__conj(fr_builder *b, fr_node *x);

/* x itself, if it is real. */
fr_node *fr__real_part(fr_builder *b, fr_node *x);

/* Of tangents, for which NULL is zero. */
fr_node *fr__add_tangents(fr_builder *b, fr_node *dx, fr_node *dy);
fr_node *fr__subtract_tangents(fr_builder *b, fr_node *dx, fr_node *dy);

/* The rule of each row, which is its setting; but for SELECT, and rows that give no floats. */
fr_tangent_rule fr__arithmetic_tangent;

/* Whether the row's result is constant between its steps. */
static inline bool fr__is_stepwise(fr_op op)
{
    return op == FR_OP_FLOOR || op == FR_OP_CEIL || op == FR_OP_TRUNC || op == FR_OP_RINT;
}

/* The rule of what has no derivative: it fails the builder. */
fr_tangent_rule fr__no_tangent;

#endif
