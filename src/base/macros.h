/* Small helpers that every layer uses. */
#ifndef FR_BASE_MACROS_H
#define FR_BASE_MACROS_H

#include <stdint.h>

#define FR_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define FR_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/* Before a loop of up to 16 turns, whose count is a constant once its function is inlined. */
#ifdef __clang__
#define FR_UNROLLED _Pragma("clang loop unroll(full)")
#elif defined(__SANITIZE_ADDRESS__) /* Unrolling its checks would only slow the build. */
#define FR_UNROLLED
#else
#define FR_UNROLLED _Pragma("GCC unroll 16")
#endif

static inline int64_t fr__lesser(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t fr__greater(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

/* For a >= 0 and b > 0. */
static inline int64_t fr__ceil_div(int64_t a, int64_t b)
{
    return a / b + (a % b != 0);
}

/* The least power of two that is at least n, for n <= 2^62. */
static inline int64_t fr__ceil_pow2(int64_t n)
{
    return n <= 1 ? 1 : (int64_t)1 << (64 - __builtin_clzll((uint64_t)n - 1));
}

/* The greatest power of two that is at most n, for n >= 1. */
static inline int64_t fr__floor_pow2(int64_t n)
{
    return (int64_t)1 << (63 - __builtin_clzll((uint64_t)n));
}

/* The greatest power of two, up to the power of two `cap`, that divides n. */
static inline int64_t fr__pow2_factor(int64_t n, int64_t cap)
{
    return (int64_t)1 << __builtin_ctzll((uint64_t)n | (uint64_t)cap);
}

#endif
