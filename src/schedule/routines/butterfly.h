/* The arithmetic of Fourier transforms, in IR, on complex elements of either precision. */
#ifndef FR_SCHEDULE_ROUTINES_BUTTERFLY_H
#define FR_SCHEDULE_ROUTINES_BUTTERFLY_H

#include "schedule/lower/element.h"
#include "schedule/lower/writer.h"

enum { FR_MAX_RADIX = 16 };

/* z + w or z - w, by `op`. */
fr_element fr__partwise(fr_ir_builder *b, fr_op op, fr_element z, fr_element w);
fr_element fr__product(fr_ir_builder *b, fr_element z, fr_element w);
fr_element fr__scaled(fr_ir_builder *b, fr_element z, fr_value factor);
fr_element fr__conjugate(fr_ir_builder *b, fr_element z);

/* z - i w and z + i w. */
void fr__with_quarter_turns(fr_ir_builder *b, fr_element z, fr_element w, fr_element *minus,
                            fr_element *plus);

/* The circle in n parts, as a kernel's arguments. */
typedef struct {
    fr_value n, quarters_a_part, radians_a_quarter_part;
} fr_circle;

fr_circle fr__circle(fr_writer *w, fr_dtype real_type, int64_t n);

/* exp(-2 pi i phase / n), for an index from 0 to n. Its error does not grow with n. */
fr_element fr__root_of_unity(fr_ir_builder *b, fr_circle circle, fr_value phase);

/* Replaces n <= FR_MAX_RADIX numbers by their transform. */
void fr__butterfly(fr_ir_builder *b, fr_element *x, int n);

#endif
