/* Sorting on the host's threads. */
#ifndef FR_BACKEND_CPU_SORT_H
#define FR_BACKEND_CPU_SORT_H

#include "backend/sort.h"
#include "base/processor.h"

extern const fr_routine_library fr__cpu_sort;

/* What that runs, but with a `level` that the processor has. */
uint64_t fr__cpu_sort_workspace(const fr_routine *routine, fr_simd level);
void fr__cpu_sort_run(const fr_routine *routine, const fr_routine_memory *memory, fr_simd level);

enum { FR_SHORTEST_SORT_SHARE = 1 << 14 }; /* Of a row, for another thread to be worth it. */

/* Neighbouring rows, for one thread to sort with the help of `threads` - 1 others. */
typedef struct {
    const fr_routine *routine;
    int64_t count, threads;
    const char *input;
    char *result, *workspace;
} fr_sort_rows;

/* The two methods. The workspace is a multiple of 64 bytes, and does not depend on `count`. */
size_t fr__radix_sort_workspace(const fr_routine *routine, int64_t threads);
void fr__radix_sort(const fr_sort_rows *rows);

/* For elements of 4 or 8 bytes, and a level above the baseline. */
size_t fr__vector_sort_workspace(const fr_routine *routine, int64_t threads);
void fr__vector_sort(const fr_sort_rows *rows, fr_simd level);

typedef struct {
    uint64_t least, greatest;
} fr_key_range;

/* The key of a float's bits, without a branch on the sign, which would be unpredictable. */
#define FR_DEFINE_FLOAT_KEY(T)                                        \
    static inline T fr__float_key_##T(T bits, T infinity)             \
    {                                                                 \
        const int last = 8 * sizeof(T) - 1;                           \
        T sign = (T)((T)1 << last), magnitude = bits & (T)(sign - 1); \
        T negative = (T)(0 - (bits >> last));                         \
        T key = (T)(sign + (T)((magnitude ^ negative) - negative));   \
        return key | (T)(0 - (T)(magnitude > infinity));              \
    }
FR_DEFINE_FLOAT_KEY(uint16_t)
FR_DEFINE_FLOAT_KEY(uint32_t)
FR_DEFINE_FLOAT_KEY(uint64_t)

/* At least 1. */
static inline int fr__bit_width(uint64_t x)
{
    return 64 - __builtin_clzll(x | 1);
}

#endif
