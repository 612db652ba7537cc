/* The quicksort's loops for one SIMD level. The includer defines TARGET, INLINE, TABLE, a `vector`
 * of LANES int32 and its LANE_NUMBERS, and these functions of vectors whose words have `size`
 * bytes: spread(word, size)                 the word in every place; lesser(a, b, size),
 * greater(...)   word by word; load_padded(words, count, padding, size) `count` words, then
 * padding, reading no more than those; arrange(v, pivot, count, size, &highs) v, with those of its
 * first `count` words that are above the pivot moved to the end, and the others kept in order. */
#include "backend/cpu/quicksort.h"

#include <string.h>

#define WORDS(size) (LANES * 4 / (size))

enum { MOST_VECTOR_BITS = 4, MOST_VECTORS = 1 << MOST_VECTOR_BITS };

INLINE vector load(const char *from)
{
    vector v;
    memcpy(&v, from, sizeof v);
    return v;
}

INLINE void store(char *to, vector v)
{
    memcpy(to, &v, sizeof v);
}

/* The lanes of a and then b that constant `indices` name. */
INLINE vector shuffle(vector a, vector b, vector indices)
{
#ifdef __clang__
    vector v = a;
    FR_UNROLLED for (int i = 0; i < LANES; i++) v[i] =
        (indices[i] < LANES ? a : b)[indices[i] % LANES];
    return v;
#else
    return __builtin_shuffle(a, b, indices);
#endif
}

/* Word i takes the place i ^ mask. */
INLINE vector across(vector v, int mask, int size)
{
    return shuffle(v, v, LANE_NUMBERS ^ (mask * size / 4));
}

/* Words from `clear`, except from `set` in places that have the bit `mask`. */
INLINE vector by_place(vector clear, vector set, int mask, int size)
{
    return shuffle(clear, set, LANE_NUMBERS + (((LANE_NUMBERS & (mask * size / 4)) != 0) & LANES));
}

/* A bitonic network over 2^vector_bits vectors. Most of its steps compare words whose indices
 * differ in low bits, so those bits number the vectors, where comparing needs no shuffle; the high
 * bits stand in for them among the places until the end. */
typedef struct {
    int size, vectors, vector_bits, place_bits, swapped_bits;
} network_shape;

/* Of an index: the bits that number its vector, and its place in that. */
INLINE int vector_part(network_shape n, int index)
{
    return index & (n.vectors - 1);
}

INLINE int place_part(network_shape n, int index)
{
    int unswapped = (1 << n.place_bits) - (1 << n.swapped_bits);
    return (index & unswapped) | index >> (n.vector_bits + n.place_bits - n.swapped_bits);
}

/* Orders each word with the one at its index ^ `mask`, whose highest bit is `top`. */
INLINE void compare_all(vector *v, network_shape n, int mask, int top)
{
    int partner = vector_part(n, mask), places = place_part(n, mask), upper = place_part(n, top);
    FR_UNROLLED for (int i = 0; i < n.vectors; i++)
    {
        if ((i ^ partner) < i) continue;
        vector other = across(v[i ^ partner], places, n.size);
        vector low = lesser(v[i], other, n.size), high = greater(v[i], other, n.size);
        v[i ^ partner] = across(by_place(high, low, upper, n.size), places, n.size);
        v[i] = by_place(low, high, upper, n.size);
    }
}

/* Makes sorted runs of 2^bits words from those of half that, if there are so many. Clang would not
 * unroll a loop round this. */
INLINE void merge(vector *v, network_shape n, int bits)
{
    if (bits > n.vector_bits + n.place_bits) return;
    compare_all(v, n, (1 << bits) - 1, 1 << (bits - 1));
    FR_UNROLLED for (int bit = bits - 2; bit >= 0; bit--) compare_all(v, n, 1 << bit, 1 << bit);
}

/* Exchanges one bit of the vectors' numbers with the same bit of the places. */
INLINE void swap_bit(vector *v, network_shape n, int bit)
{
    FR_UNROLLED for (int i = 0; i < n.vectors; i++)
    {
        if (i & bit) continue;
        vector first = v[i], second = v[i | bit];
        v[i] = by_place(first, across(second, bit, n.size), bit, n.size);
        v[i | bit] = by_place(across(first, bit, n.size), second, bit, n.size);
    }
}

/* Afterwards, `sorted` holds the words in order. */
INLINE void sort_vectors(vector *sorted, vector *v, int vector_bits, int size)
{
    int place_bits = __builtin_ctz(WORDS(size));
    network_shape n = {size, 1 << vector_bits, vector_bits, place_bits,
                       vector_bits < place_bits ? vector_bits : place_bits};
    merge(v, n, 1);
    merge(v, n, 2);
    merge(v, n, 3);
    merge(v, n, 4);
    merge(v, n, 5);
    merge(v, n, 6);
    merge(v, n, 7);
    merge(v, n, 8);
    FR_UNROLLED for (int bit = 0; bit < n.swapped_bits; bit++) swap_bit(v, n, 1 << bit);
    FR_UNROLLED for (int i = 0; i < n.vectors; i++)
    {
        int high = i & ((1 << n.swapped_bits) - 1);
        sorted[high << (vector_bits - n.swapped_bits) | i >> n.swapped_bits] = v[i];
    }
}

/* A vector that would pass the end is read from before it, and its repeated words become the
 * greatest there is. */
INLINE void network_of(vector *sorted, const char *from, int64_t count, int vector_bits, int size)
{
    vector v[MOST_VECTORS], padding = spread(size == 4 ? INT32_MAX : INT64_MAX, size);
    int vectors = 1 << vector_bits, last = (int)count * size - (int)sizeof *v;
    FR_UNROLLED for (int i = 0; i < vectors; i++)
    {
        int at = i * (int)sizeof *v, moved = 2 * i < vectors || at < last ? 0 : at - last;
        vector is_repeated = LANE_NUMBERS * 4 < moved;
        v[i] = (load(from + at - moved) & ~is_repeated) | (padding & is_repeated);
    }
    sort_vectors(sorted, v, vector_bits, size);
}

INLINE void network(void *to, const void *from, int64_t count, int size)
{
    vector sorted[MOST_VECTORS];
    if (count <= WORDS(size)) {
        vector v =
            load_padded(from, (int)count, spread(size == 4 ? INT32_MAX : INT64_MAX, size), size);
        sort_vectors(sorted, &v, 0, size);
    } else if (count <= 2 * WORDS(size)) {
        network_of(sorted, from, count, 1, size);
    } else if (count <= 4 * WORDS(size)) {
        network_of(sorted, from, count, 2, size);
    } else if (count <= 8 * WORDS(size)) {
        network_of(sorted, from, count, 3, size);
    } else {
        network_of(sorted, from, count, MOST_VECTOR_BITS, size);
    }
    memcpy(to, sorted, (size_t)(count * size));
}

INLINE vector median_of_three(vector a, vector b, vector c, int size)
{
    return greater(lesser(a, b, size), lesser(greater(a, b, size), c, size), size);
}

/* The median of the medians of three vectors. */
INLINE int64_t sample_median(const char *words, int64_t count, int size)
{
    int64_t gap = (count - WORDS(size)) / 3, third = gap * size;
    const char *first = words + fr__scattered_below(gap, count) * size;
    vector sorted,
        medians = median_of_three(load(first), load(first + third), load(first + 2 * third), size);
    sort_vectors(&sorted, &medians, 0, size);
    return fr__word_at(&sorted, WORDS(size) / 2, size);
}

INLINE bool is_ordered(const void *words, int64_t count, int size)
{
    enum { RUN = 32 };
    int descents = 0;
    for (int64_t next = 0; next < count - 1 && !descents; next += RUN) {
        int64_t first = fr__lesser(next, count - 1 - RUN);
        for (int i = 0; i < RUN; i++)
            descents |=
                fr__word_at(words, first + i, size) > fr__word_at(words, first + i + 1, size);
    }
    return !descents;
}

INLINE int64_t split_few(char *to, const char *from, int64_t count, int64_t pivot, int size)
{
    int64_t lows = 0;
    for (int64_t i = 0; i < count; i++) {
        bool is_high = fr__word_at(from, i, size) > pivot;
        memcpy(to + (is_high ? count - 1 - (i - lows) : lows) * size, from + i * size,
               (size_t)size);
        lows += !is_high;
    }
    return lows;
}

/* Each vector is stored at both ends of the gap, which it may spoil. The odd words go first, so
 * that the two stores never overlap in part. */
INLINE int64_t split(char *to, const char *from, int64_t count, int64_t pivot, int size)
{
    if (count < (int64_t)2 * WORDS(size)) return split_few(to, from, count, pivot, size);
    vector pivots = spread(pivot, size);
    int odd = (int)(count & (WORDS(size) - 1));
    int64_t highs;
    char *right = to + (count - WORDS(size)) * size;
    vector v = arrange(load(from), pivots, odd, size, &highs);
    store(to, v);
    store(right, v);
    _Pragma("GCC unroll 4") for (int64_t i = odd; i < count; i += WORDS(size))
    {
        int64_t more;
        v = arrange(load(from + i * size), pivots, WORDS(size), size, &more);
        store(to + (i - highs) * size, v);
        store(right - highs * size, v);
        highs += more;
    }
    return count - highs;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
#define DEFINE_LOOPS(n, T)                                                                      \
    TARGET static void network##n(void *to, const void *from, int64_t count)                    \
    {                                                                                           \
        network(to, from, count, sizeof(T));                                                    \
    }                                                                                           \
    TARGET static int64_t sample_median##n(const void *words, int64_t count)                    \
    {                                                                                           \
        return sample_median(words, count, sizeof(T));                                          \
    }                                                                                           \
    TARGET static bool is_ordered##n(const void *words, int64_t count)                          \
    {                                                                                           \
        return is_ordered(words, count, sizeof(T));                                             \
    }                                                                                           \
    TARGET static int64_t split##n(void *restrict to, const void *restrict from, int64_t count, \
                                   int64_t pivot)                                               \
    {                                                                                           \
        return split(to, from, count, pivot, sizeof(T));                                        \
    }                                                                                           \
    TARGET static bool encode##n(const fr_word_code *code, void *restrict words,                \
                                 const void *restrict elements, int64_t count)                  \
    {                                                                                           \
        const fr_word_code c = *code;                                                           \
        T top = ~((T)-1 >> 1), is_lossy = 0;                                                    \
        for (int64_t i = 0; i < count; i++) {                                                   \
            T bits = ((const T *)elements)[i];                                                  \
            ((T *)words)[i] = fr__key##n(&c, bits) ^ top;                                       \
            is_lossy |= (T)(bits == top) | (T)((bits & ~top) > (T)c.format.infinity);           \
        }                                                                                       \
        return c.format.infinity && is_lossy;                                                   \
    }                                                                                           \
    TARGET static void decode##n(const fr_word_code *code, void *words, int64_t count)          \
    {                                                                                           \
        T top = ~((T)-1 >> 1), flipped = (T)(code->flip ^ code->format.sign) ^ top;             \
        bool is_float = code->format.infinity;                                                  \
        for (int64_t i = 0; i < count; i++) {                                                   \
            T value = ((T *)words)[i] ^ flipped;                                                \
            ((T *)words)[i] = is_float && (value & top) ? top - value : value;                  \
        }                                                                                       \
    }                                                                                           \
    TARGET static void tag##n(const fr_word_code *code, uint64_t *restrict words,               \
                              const void *restrict elements, int64_t count, int64_t first)      \
    {                                                                                           \
        const fr_word_code c = *code;                                                           \
        for (int64_t i = 0; i < count; i++) {                                                   \
            uint64_t key = (T)(fr__key##n(&c, ((const T *)elements)[i]) - (T)c.least);          \
            words[i] = fr__tagged_word(&c, key >> c.shift, first + i);                          \
        }                                                                                       \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_LOOPS(32, uint32_t)
DEFINE_LOOPS(64, uint64_t)

TARGET static fr_key_range measure64(const fr_word_code *code, const void *elements, int64_t count)
{
    const fr_word_code c = *code;
    fr_key_range range = {UINT64_MAX, 0};
    for (int64_t i = 0; i < count; i++) {
        uint64_t key = fr__key64(&c, ((const uint64_t *)elements)[i]);
        range.least = key < range.least ? key : range.least;
        range.greatest = key > range.greatest ? key : range.greatest;
    }
    return range;
}

#define LOOPS(n)                                                                                 \
    (n) / 8, (int64_t)MOST_VECTORS *WORDS((n) / 8), network##n, sample_median##n, is_ordered##n, \
        split##n, encode##n, decode##n, tag##n

const fr_word_loops TABLE[2] = {{LOOPS(32), NULL}, {LOOPS(64), measure64}};
