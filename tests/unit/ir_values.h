/* Awkward values of every type, for testing operations. */
#ifndef FR_TESTS_UNIT_IR_VALUES_H
#define FR_TESTS_UNIT_IR_VALUES_H

#include "cpu_kernel.h"
#include "ir_reference.h"

#include <float.h>

enum { SAMPLES = 64 };

static inline uint64_t sample(fr_dtype type, size_t index)
{
    static const double reals[] = {0,      0.3,          0.5,    1,      1.5,     2,         2.5,
                                   3,      127.9,        128,    255.5,  65536,   8388607.5, 0x1p31,
                                   0x1p32, 0x1p52 - 0.5, 0x1p63, 0x1p64, FLT_MAX, DBL_MAX,   1e-40,
                                   5e-324, 88.9,         100,    709.5,  740,     INFINITY,  NAN};
    static const int64_t integers[] = {0,  1,  2,  3,   7,   8,     15,    16,        31,
                                       32, 63, 64, 127, 255, 32767, 65535, INT32_MAX, INT64_MAX};
    uint64_t state = index;
    if (type == FR_BOOL) return next_random(&state) & 1;
    if (is_float_type(type)) {
        double x = index / 2 < FR_COUNT(reals) ? reals[index / 2]
                                               : (double)(next_random(&state) >> 11) * 0x1p-50;
        return fr__float_bits(type, index % 2 ? -x : x);
    }
    int64_t x = index / 2 < FR_COUNT(integers) ? integers[index / 2]
                                               : (int64_t)(next_random(&state) >> (index % 48));
    return fr__integer_bits(type, index % 2 ? ~x : x);
}

#endif
