/* Array elements in terms of the IR's few types. A complex number is two values. A half float is a
 * float32 that is always rounded to it, and 16 bits in memory. A bool is a byte in memory. */
#ifndef FR_SCHEDULE_LOWER_ELEMENT_H
#define FR_SCHEDULE_LOWER_ELEMENT_H

#include "ir/builder.h"

typedef struct {
    fr_value part[2];
} fr_element;

fr_dtype fr__register_type(fr_dtype dtype);
fr_dtype fr__memory_type(fr_dtype dtype);

/* Addresses count parts. */
fr_element fr__load_element(fr_ir_builder *b, fr_dtype dtype, fr_address at);

/* Replaces what is there, or combines with it atomically if `combine` is not FR_OP_NONE. */
void fr__store_element(fr_ir_builder *b, fr_dtype dtype, fr_op combine, fr_address at,
                       fr_element x);

/* An elementwise operation on operands of type `from`. Of the arithmetic ones, complex numbers
 * have only ADD, MUL and SELECT. */
fr_element fr__apply(fr_ir_builder *b, fr_op op, fr_dtype from, fr_dtype to,
                     const fr_element *operands);

fr_element fr__combine(fr_ir_builder *b, fr_op op, fr_dtype dtype, fr_element x, fr_element y);
fr_element fr__identity(fr_ir_builder *b, fr_op op, fr_dtype dtype);

/* A predicate of 0 stands for true. */
fr_element fr__choose(fr_ir_builder *b, fr_value predicate, fr_element x, fr_element y);

#endif
