/* Elementwise functions that take more than one primitive. Operands are not NULL, and share one
 * type. Only the square, the reciprocal and the roots take complex numbers. */
#ifndef FR_OPS_REAL_H
#define FR_OPS_REAL_H

#include "graph/builder.h"

/* On integers and floating types. */
fr_node *fr__sign(fr_builder *b, fr_node *x);
fr_node *fr__square(fr_builder *b, fr_node *x);
fr_node *fr__floor_divide(fr_builder *b, fr_node *x, fr_node *y);
fr_node *fr__remainder(fr_builder *b, fr_node *x, fr_node *y);

/* On floating types. */
fr_node *fr__reciprocal(fr_builder *b, fr_node *x);
fr_node *fr__rsqrt(fr_builder *b, fr_node *x);
fr_node *fr__sigmoid(fr_builder *b, fr_node *x);
fr_node *fr__signbit(fr_builder *b, fr_node *x);
fr_node *fr__logaddexp(fr_builder *b, fr_node *x, fr_node *y);
fr_node *fr__nextafter(fr_builder *b, fr_node *x, fr_node *y);

/* pow(x, 0.5), which differs from the square root at -0 and at minus infinity. */
fr_node *fr__half_power(fr_builder *b, fr_node *x);

#endif
