#include "base/processor.h"

#ifdef __x86_64__
#include <immintrin.h>

#define TARGET FR_TARGET_AVX512
#define INLINE TARGET static inline __attribute__((always_inline))
#define TABLE fr__avx512_word_loops
#define LANES 16
#define LANE_NUMBERS ((vector){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15})

typedef int32_t vector __attribute__((vector_size(4 * LANES)));

#define BY_SIZE(name, ...) (size == 4 ? name##32(__VA_ARGS__) : name##64(__VA_ARGS__))

INLINE vector spread(int64_t word, int size)
{
    return (vector)(size == 4 ? _mm512_set1_epi32((int32_t)word) : _mm512_set1_epi64(word));
}

INLINE vector lesser(vector a, vector b, int size)
{
    return (vector)BY_SIZE(_mm512_min_epi, (__m512i)a, (__m512i)b);
}

INLINE vector greater(vector a, vector b, int size)
{
    return (vector)BY_SIZE(_mm512_max_epi, (__m512i)a, (__m512i)b);
}

INLINE vector load_padded(const void *words, int count, vector padding, int size)
{
    return (vector)BY_SIZE(_mm512_mask_loadu_epi, (__m512i)padding, (1u << count) - 1, words);
}

INLINE vector arrange(vector v, vector pivot, int count, int size, int64_t *highs)
{
    unsigned counted = (1u << count) - 1;
    unsigned set = size == 4 ? _mm512_mask_cmpgt_epi32_mask(counted, (__m512i)v, (__m512i)pivot)
                             : _mm512_mask_cmpgt_epi64_mask(counted, (__m512i)v, (__m512i)pivot);
    *highs = __builtin_popcountll(set);
    __m512i first = BY_SIZE(_mm512_maskz_compress_epi, set, (__m512i)v);
    __m512i last = _mm512_permutexvar_epi32((__m512i)(LANE_NUMBERS ^ (LANES - size / 4)), first);
    return (vector)BY_SIZE(_mm512_mask_compress_epi, last, ~set, (__m512i)v);
}

#include "backend/cpu/quicksort_bodies.h"
#endif
