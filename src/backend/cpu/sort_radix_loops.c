/* The inner loops of the radix sort, for each size and kind of element. They copy their span, since
 * a store might otherwise change it for all that the compiler knows. */
#include "backend/cpu/sort_radix.h"

enum { MOVES_PER_ELEMENT = 2 };

#define INTEGER_KEY(T, bits, format) ((bits) ^ (T)(format).sign)
#define BOOL_KEY(T, bits, format) ((bits) != 0)
#define FLOAT_KEY(T, bits, format) fr__float_key_##T(bits, (T)(format).infinity)

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
#define DEFINE_LOOPS(name, T, KEY)                                                               \
    static inline T name##_key(const fr_sort_span *s, int64_t i)                                 \
    {                                                                                            \
        return (T)(KEY(T, ((const T *)s->from.elements)[i], s->format) ^ (T)s->flip);            \
    }                                                                                            \
                                                                                                 \
    static inline size_t name##_digit(const fr_sort_span *s, int64_t i, fr_digit digit)          \
    {                                                                                            \
        return (T)(name##_key(s, i) - (T)digit.least) >> digit.shift & ((1u << digit.bits) - 1); \
    }                                                                                            \
                                                                                                 \
    static inline void name##_put(const fr_sort_span *s, int64_t i, size_t place)                \
    {                                                                                            \
        if (s->to.elements) ((T *)s->to.elements)[place] = ((const T *)s->from.elements)[i];     \
        if (s->to.positions)                                                                     \
            s->to.positions[place] = s->from.positions ? s->from.positions[i] : i;               \
    }                                                                                            \
                                                                                                 \
    static void name##_rank(const fr_sort_span *span)                                            \
    {                                                                                            \
        const fr_sort_span s = *span;                                                            \
        const int64_t length = s.end;                                                            \
        T keys[FR_LONGEST_RANKED_ROW];                                                           \
        uint8_t ties_placed[FR_LONGEST_RANKED_ROW] = {0};                                        \
        for (int64_t i = 0; i < length; i++)                                                     \
            keys[i] = name##_key(&s, i);                                                         \
        for (int64_t i = 0; i < length; i++) {                                                   \
            T below = 0;                                                                         \
            for (int64_t j = 0; j < length; j++)                                                 \
                below += keys[j] < keys[i];                                                      \
            name##_put(&s, i, (size_t)below + ties_placed[below]++);                             \
        }                                                                                        \
    }                                                                                            \
                                                                                                 \
    static fr_key_range name##_measure(const fr_sort_span *span)                                 \
    {                                                                                            \
        const fr_sort_span s = *span;                                                            \
        T least = (T)s.format.all, greatest = 0;                                                 \
        for (int64_t i = s.begin; i < s.end; i++) {                                              \
            T key = name##_key(&s, i);                                                           \
            least = key < least ? key : least;                                                   \
            greatest = key > greatest ? key : greatest;                                          \
        }                                                                                        \
        return (fr_key_range){least, greatest};                                                  \
    }                                                                                            \
                                                                                                 \
    static void name##_count(const fr_sort_span *span, fr_digit digit, uint32_t *counts)         \
    {                                                                                            \
        const fr_sort_span s = *span;                                                            \
        for (int64_t i = s.begin; i < s.end; i++)                                                \
            counts[name##_digit(&s, i, digit)]++;                                                \
    }                                                                                            \
                                                                                                 \
    static void name##_move(const fr_sort_span *span, fr_digit digit, uint32_t *next)            \
    {                                                                                            \
        const fr_sort_span s = *span;                                                            \
        for (int64_t i = s.begin; i < s.end; i++)                                                \
            name##_put(&s, i, next[name##_digit(&s, i, digit)]++);                               \
    }                                                                                            \
                                                                                                 \
    static bool name##_settle(const fr_sort_span *span)                                          \
    {                                                                                            \
        fr_sort_span s = *span;                                                                  \
        s.from = s.to;                                                                           \
        int64_t moves_left = MOVES_PER_ELEMENT * (s.end - s.begin);                              \
        for (int64_t i = s.begin + 1; i < s.end && moves_left >= 0; i++) {                       \
            T key = name##_key(&s, i), bits = ((T *)s.to.elements)[i];                           \
            int64_t position = s.to.positions ? s.to.positions[i] : 0, place = i;                \
            for (; place > s.begin && name##_key(&s, place - 1) > key; place--)                  \
                name##_put(&s, place - 1, (size_t)place);                                        \
            ((T *)s.to.elements)[place] = bits;                                                  \
            if (s.to.positions) s.to.positions[place] = position;                                \
            moves_left -= i - place;                                                             \
        }                                                                                        \
        return moves_left >= 0;                                                                  \
    }                                                                                            \
                                                                                                 \
    static const fr_sort_loops name = {name##_rank, name##_measure, name##_count, name##_move,   \
                                       name##_settle};
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_LOOPS(bools, uint8_t, BOOL_KEY)
DEFINE_LOOPS(integers8, uint8_t, INTEGER_KEY)
DEFINE_LOOPS(integers16, uint16_t, INTEGER_KEY)
DEFINE_LOOPS(integers32, uint32_t, INTEGER_KEY)
DEFINE_LOOPS(integers64, uint64_t, INTEGER_KEY)
DEFINE_LOOPS(floats16, uint16_t, FLOAT_KEY)
DEFINE_LOOPS(floats32, uint32_t, FLOAT_KEY)
DEFINE_LOOPS(floats64, uint64_t, FLOAT_KEY)

const fr_sort_loops *fr__sort_loops(fr_dtype dtype)
{
    bool is_float = fr__is_kind(dtype, FR_KIND_FLOAT);
    switch (fr__dtypes[dtype].size) {
    case 1: return dtype == FR_BOOL ? &bools : &integers8;
    case 2: return is_float ? &floats16 : &integers16;
    case 4: return is_float ? &floats32 : &integers32;
    default: return is_float ? &floats64 : &integers64;
    }
}
