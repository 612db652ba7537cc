#include "ir/ops.h"

#include "ir/ir.h"

#include <math.h>

#define FR_ARITHMETIC_ROW(name, text, arity, kinds, cost) {text, arity, kinds, cost},
#define FR_STRUCTURAL_ROW(name, text) {text, 0, 0, 1},
const fr_op_facts fr__ops[FR_OP_COUNT] = {{"none", 0, 0, 0},
                                          FR_ARITHMETIC_OPS(FR_ARITHMETIC_ROW)
                                              FR_STRUCTURAL_OPS(FR_STRUCTURAL_ROW)
                                                  FR_CUSTOM_OPS(FR_STRUCTURAL_ROW)};

uint64_t fr__identity_bits(fr_op op, fr_dtype type)
{
    if (type == FR_DTYPE_DEFAULT) return 0; /* The type of what a failed builder gives. */
    bool is_float = fr__is_kind(type, FR_KIND_FLOAT);
    uint64_t ones = fr__integer_bits(type, -1);
    uint64_t least = fr__is_kind(type, FR_KIND_SIGNED) ? ones / 2 + 1 : 0;
    switch (op) {
    case FR_OP_ADD: return is_float ? fr__float_bits(type, -0.0) : 0;
    case FR_OP_MUL: return is_float ? fr__float_bits(type, 1.0) : 1;
    case FR_OP_MAX: return is_float ? fr__float_bits(type, -INFINITY) : least;
    case FR_OP_MIN: return is_float ? fr__float_bits(type, INFINITY) : ones ^ least;
    case FR_OP_AND: return ones;
    default: return 0;
    }
}
