#include "base/processor.h"

#ifdef __x86_64__
#include <immintrin.h>

#define TARGET FR_TARGET_AVX2
#define INLINE TARGET static inline __attribute__((always_inline))
#define TABLE fr__avx2_word_loops
#define LANES 8
#define LANE_NUMBERS ((vector){0, 1, 2, 3, 4, 5, 6, 7})

typedef int32_t vector __attribute__((vector_size(4 * LANES)));

INLINE vector spread(int64_t word, int size)
{
    return (vector)(size == 4 ? _mm256_set1_epi32((int32_t)word) : _mm256_set1_epi64x(word));
}

INLINE vector is_above(vector a, vector b, int size)
{
    return size == 4 ? a > b : (vector)_mm256_cmpgt_epi64((__m256i)a, (__m256i)b);
}

INLINE vector lesser(vector a, vector b, int size)
{
    if (size == 4) return (vector)_mm256_min_epi32((__m256i)a, (__m256i)b);
    return a ^ ((a ^ b) & is_above(a, b, size));
}

INLINE vector greater(vector a, vector b, int size)
{
    if (size == 4) return (vector)_mm256_max_epi32((__m256i)a, (__m256i)b);
    return b ^ ((a ^ b) & is_above(a, b, size));
}

INLINE vector load_padded(const void *words, int count, vector padding, int size)
{
    vector is_word = LANE_NUMBERS * 4 < count * size;
    return (vector)_mm256_maskload_epi32(words, (__m256i)is_word) | (padding & ~is_word);
}

/* For each set of lanes, an order that puts those last: four bits name each place's lane. */
#define BEFORE(set, lane) __builtin_popcount((set) & ((1 << (lane)) - 1))
#define PLACED(set, lane)                                                                        \
    ((uint32_t)(lane) << 4 * ((set) >> (lane)&1 ? LANES - BEFORE(set, LANES) + BEFORE(set, lane) \
                                                : (lane)-BEFORE(set, lane)))
#define ORDER(set)                                                                       \
    PLACED(set, 1) | PLACED(set, 2) | PLACED(set, 3) | PLACED(set, 4) | PLACED(set, 5) | \
        PLACED(set, 6) | PLACED(set, 7)
#define ORDERS_4(set) ORDER(set), ORDER((set) + 1), ORDER((set) + 2), ORDER((set) + 3)
#define ORDERS_16(set) ORDERS_4(set), ORDERS_4((set) + 4), ORDERS_4((set) + 8), ORDERS_4((set) + 12)
#define ORDERS_64(set) \
    ORDERS_16(set), ORDERS_16((set) + 16), ORDERS_16((set) + 32), ORDERS_16((set) + 48)

static const uint32_t orders[] = {ORDERS_64(0), ORDERS_64(64), ORDERS_64(128), ORDERS_64(192)};

INLINE vector arrange(vector v, vector pivot, int count, int size, int64_t *highs)
{
    unsigned set = (unsigned)_mm256_movemask_ps((__m256)is_above(v, pivot, size));
    if (count * size < 4 * LANES) set &= (1u << (count * size / 4)) - 1;
    *highs = (int64_t)((uint64_t)__builtin_popcountll(set) >> (size == 8));
    vector order = spread(orders[set], 4) >> (LANE_NUMBERS * 4);
    return (vector)_mm256_permutevar8x32_epi32((__m256i)v, (__m256i)order);
}

#include "backend/cpu/quicksort_bodies.h"
#endif
