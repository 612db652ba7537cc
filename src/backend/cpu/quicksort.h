/* A quicksort of words, which are signed integers of 4 or 8 bytes, with SIMD and threads; and the
 * loops that make words of elements. */
#ifndef FR_BACKEND_CPU_QUICKSORT_H
#define FR_BACKEND_CPU_QUICKSORT_H

#include "backend/cpu/sort.h"

#include <string.h>

static inline int64_t fr__word_at(const void *words, int64_t i, int64_t size)
{
    int32_t narrow = 0;
    int64_t wide = 0;
    memcpy(size == 4 ? (void *)&narrow : &wide, (const char *)words + i * size, (size_t)size);
    return size == 4 ? narrow : wide;
}

/* A place to sample that varies with `seed`, so that a period in the words does not mislead. */
static inline int64_t fr__scattered_below(int64_t limit, int64_t seed)
{
    return limit * (uint32_t)((uint32_t)seed * 0x9e3779b9u) >> 32;
}

/* How a row's elements become words. An element's own word is its key with the top bit flipped. A
 * tagged word has 8 bytes: (key - least) >> shift, and then the position in `position_bits` bits,
 * which makes the order stable. */
typedef struct {
    fr_key_format format;
    uint64_t flip; /* format.all for a descending order, else 0. */
    uint64_t least;
    int shift, position_bits;
} fr_word_code;

#define FR_DEFINE_KEY(n)                                                                       \
    static inline uint##n##_t fr__key##n(const fr_word_code *code, uint##n##_t bits)           \
    {                                                                                          \
        uint##n##_t infinity = (uint##n##_t)code->format.infinity;                             \
        return (uint##n##_t)code->flip ^ (infinity ? fr__float_key_uint##n##_t(bits, infinity) \
                                                   : bits ^ (uint##n##_t)code->format.sign);   \
    }
FR_DEFINE_KEY(32)
FR_DEFINE_KEY(64)

static inline uint64_t fr__tagged_word(const fr_word_code *code, uint64_t key, int64_t position)
{
    return (key << code->position_bits | (uint64_t)position) ^ (uint64_t)INT64_MIN;
}

/* The loops for one size and SIMD level. */
typedef struct {
    int64_t size, longest_network;
    /* Sorts from 1 to `longest_network` words. `to` may be `from`. */
    void (*network)(void *to, const void *from, int64_t count);
    /* These two take more words than that. */
    int64_t (*sample_median)(const void *words, int64_t count);
    bool (*is_ordered)(const void *words, int64_t count);
    /* Puts the words up to `pivot` before the rest, and returns how many those are. */
    int64_t (*split)(void *restrict to, const void *restrict from, int64_t count, int64_t pivot);

    /* Returns whether decoding would lose something: a zero's sign, or a NaN's bits. */
    bool (*encode)(const fr_word_code *code, void *restrict words, const void *restrict elements,
                   int64_t count);
    void (*decode)(const fr_word_code *code, void *words, int64_t count);
    /* Writes the tagged words of elements of this size, whose positions start at `first`. */
    void (*tag)(const fr_word_code *code, uint64_t *restrict words, const void *restrict elements,
                int64_t count, int64_t first);
    /* NULL for 4 bytes, whose keys always fit beside a position. */
    fr_key_range (*measure)(const fr_word_code *code, const void *elements, int64_t count);
} fr_word_loops;

/* For 4 and 8 bytes. They exist only on x86-64. */
extern const fr_word_loops fr__avx2_word_loops[2], fr__avx512_word_loops[2];

/* For words of up to this many bytes in all. A multiple of 64. */
size_t fr__quicksort_workspace(int64_t bytes, int64_t threads);

void fr__quicksort(const fr_word_loops *loops, void *words, void *workspace, int64_t count,
                   int64_t threads);

#endif
