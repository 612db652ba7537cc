/* The derivatives of the primitives. NULL is a tangent or cotangent of zero.
 *
 * A cotangent c pairs with a tangent t as the real part of sum(c t), with no conjugate. So a
 * product or a Fourier transform has the same transpose for complex numbers as for real ones. */
#ifndef FR_TRANSFORM_RULES_H
#define FR_TRANSFORM_RULES_H

#include "graph/rule.h"

/* The node's tangent, in its shape, from those of its inputs. One of them at least is not zero,
 * unless it is a RESULT. */
fr_node *fr__tangent_of(fr_builder *b, fr_node *node, fr_node *const *tangents);

/* The same for a routine that factorises. */
fr_node *fr__factorisation_tangent(fr_builder *b, fr_node *node, fr_node *const *tangents);

/* Fails the builder: the RESULT's kernel has no derivative. */
fr_node *fr__refuse_launch(fr_builder *b, const fr_node *result);

/* Whether the node is linear in each input that is active, with the others held still. */
bool fr__has_transpose(const fr_node *node, const bool *is_active);

/* `total`, plus what such a node's cotangent gives its ith input. */
fr_node *fr__add_transpose(fr_builder *b, fr_node *node, int i, fr_node *cotangent, fr_node *total);

#endif
