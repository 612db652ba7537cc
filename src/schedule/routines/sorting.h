/* The generated kernels of backend/sort.h, and what they share. */
#ifndef FR_SCHEDULE_ROUTINES_SORTING_H
#define FR_SCHEDULE_ROUTINES_SORTING_H

#include "backend/sort.h"
#include "schedule/lower/writer.h"

void fr__generate_sort(fr_scheduler *s, fr_term *term, const fr_routine *routine);
void fr__generate_search(fr_scheduler *s, fr_term *term, const fr_routine *routine);

/* uint32 or uint64: what holds the bits or the key of a real number of this type. */
static inline fr_dtype fr__key_type(fr_dtype dtype)
{
    return fr__dtypes[dtype].size == 8 ? FR_UINT64 : FR_UINT32;
}

/* The bits of one part of element `index` of an input, if `valid`; and the reverse, for a result of
 * a real type. */
fr_value fr__load_bits(fr_writer *w, const fr_term *input, fr_value index, int part,
                       fr_value valid);
void fr__store_bits(fr_writer *w, const fr_term *result, fr_value index, fr_value valid,
                    fr_value bits);

/* The key of a real number's bits, for an ascending order. */
fr_value fr__sort_key(fr_ir_builder *b, fr_dtype dtype, fr_value bits);

#endif
