/* Facts about element types. */
#ifndef FR_BASE_DTYPE_H
#define FR_BASE_DTYPE_H

#include <ferrule/dtype.h>

/* Bits, so that a set of kinds is a mask. They rise in the order of promotion. */
typedef enum {
    FR_KIND_BOOL = FR_DTYPE_KIND_BOOL,
    FR_KIND_UNSIGNED = FR_DTYPE_KIND_UNSIGNED,
    FR_KIND_SIGNED = FR_DTYPE_KIND_SIGNED,
    FR_KIND_FLOAT = FR_DTYPE_KIND_FLOAT,
    FR_KIND_COMPLEX = FR_DTYPE_KIND_COMPLEX,
    FR_KIND_INTEGER = FR_KIND_UNSIGNED | FR_KIND_SIGNED,
    FR_KIND_REAL = FR_KIND_INTEGER | FR_KIND_FLOAT,
    FR_KIND_INEXACT = FR_KIND_FLOAT | FR_KIND_COMPLEX,
    FR_KIND_NUMBER = FR_KIND_REAL | FR_KIND_COMPLEX,
    FR_KIND_ANY = FR_KIND_NUMBER | FR_KIND_BOOL,
} fr_kind;

enum { FR_DTYPE_COUNT = FR_COMPLEX128 + 1 };

typedef struct {
    const char *name;
    uint8_t size;
    fr_kind kind;
    fr_dtype part; /* The type of a complex number's halves; otherwise the type itself. */
} fr_dtype_facts;

extern const fr_dtype_facts fr__dtypes[FR_DTYPE_COUNT];

static inline bool fr__is_dtype(fr_dtype dtype)
{
    return dtype != FR_DTYPE_DEFAULT && (unsigned)dtype < FR_DTYPE_COUNT;
}

static inline bool fr__is_kind(fr_dtype dtype, unsigned kinds)
{
    return (fr__dtypes[dtype].kind & kinds) != 0;
}

static inline bool fr__is_half(fr_dtype dtype)
{
    return dtype == FR_FLOAT16 || dtype == FR_BFLOAT16;
}

/* For 8, 16, 32 or 64 bits. */
static inline fr_dtype fr__integer_of_width(int64_t width, bool has_sign)
{
    switch (width) {
    case 8: return has_sign ? FR_INT8 : FR_UINT8;
    case 16: return has_sign ? FR_INT16 : FR_UINT16;
    case 32: return has_sign ? FR_INT32 : FR_UINT32;
    default: return has_sign ? FR_INT64 : FR_UINT64;
    }
}

static inline fr_dtype fr__unsigned_of_size(int64_t bytes)
{
    return fr__integer_of_width(8 * bytes, false);
}

/* Real numbers in one element: 2 for complex types, else 1. */
static inline int fr__part_count(fr_dtype dtype)
{
    return fr__is_kind(dtype, FR_KIND_COMPLEX) ? 2 : 1;
}

#endif
