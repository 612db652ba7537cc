/* What each parameter of a custom kernel takes. */
#include "ops/kernel.h"

#include <inttypes.h>

/* Of one argument: more than any device has, and too little for a sum to overflow. */
enum { MAX_LOCAL_BYTES = 1 << 30 };

fr_error *fr__about_argument(fr_error *error, const fr_custom_program *program, size_t index)
{
    if (!error) return NULL;
    const fr_parameter_info *p = &program->parameters[index];
    bool is_joined = p->kind != FR_PARAMETER_VALUE || !p->name[0];
    return fr__error_within(error, "argument %zu (%s%s%s)", index, p->type, is_joined ? "" : " ",
                            p->name);
}

static fr_error *refuse_kind(const char *wanted, fr_argument_kind kind)
{
    static const char *const names[] = {
        [FR_ARGUMENT_ARRAY] = "an array",      [FR_ARGUMENT_INTEGER] = "an integer",
        [FR_ARGUMENT_UNSIGNED] = "an integer", [FR_ARGUMENT_REAL] = "a real number",
        [FR_ARGUMENT_BYTES] = "bytes",         [FR_ARGUMENT_LOCAL] = "a size of local memory"};
    if (kind < FR_ARGUMENT_ARRAY || kind > FR_ARGUMENT_LOCAL)
        return fr__error(FR_ERROR_ARGUMENT, "%d is not a kind of argument", (int)kind);
    return fr__error(FR_ERROR_TYPE, "it takes %s, not %s", wanted, names[kind]);
}

/* Another type whose bytes mean the same; or the parameter's own. */
static fr_dtype other_dtype(const fr_parameter_info *p)
{
    if (p->dtype == FR_INT8 || p->dtype == FR_UINT8) return FR_BOOL;
    if (p->lanes == 2 && p->dtype == FR_FLOAT32) return FR_COMPLEX64;
    return p->lanes == 2 && p->dtype == FR_FLOAT64 ? FR_COMPLEX128 : p->dtype;
}

static fr_error *read_array(const fr_parameter_info *p, const fr_node *array, uint64_t *words)
{
    if (fr__is_untyped(array))
        return fr__error(FR_ERROR_TYPE, "it takes an array, not an untyped scalar; give that a "
                                        "type with fr_astype");
    if (p->dtype && array->dtype != p->dtype && array->dtype != other_dtype(p))
        return fr__error(FR_ERROR_TYPE, "it takes an array of %s, not of %s",
                         fr_dtype_name(p->dtype), fr_dtype_name(array->dtype));
    words[0] = 0;
    words[1] = (uint64_t)array->size * fr__dtypes[array->dtype].size;
    return NULL;
}

static fr_error *check_local(const fr_argument *a)
{
    if (a->size == 0)
        return fr__error(FR_ERROR_ARGUMENT, "it takes 1 byte of local memory or more, not 0");
    if (a->size <= MAX_LOCAL_BYTES) return NULL;
    return fr__error(FR_ERROR_LIMIT,
                     "%" PRIu64 " bytes of local memory are more than the limit of %d", a->size,
                     MAX_LOCAL_BYTES);
}

static fr_error *read_bytes(const fr_parameter_info *p, const fr_argument *a, uint64_t *words)
{
    if (a->size != p->bytes)
        return fr__error(FR_ERROR_ARGUMENT, "it takes %" PRIu64 " bytes, not %" PRIu64, p->bytes,
                         a->size);
    if (!a->size) return NULL;
    if (!a->bytes) return fr__error(FR_ERROR_ARGUMENT, "the pointer to its bytes is NULL");
    words[(a->size - 1) / sizeof *words] = 0;
    memcpy(words, a->bytes, (size_t)a->size);
    return NULL;
}

static fr_error *read_integer(fr_dtype dtype, const fr_argument *a, uint64_t *word)
{
    bool is_negative = a->kind == FR_ARGUMENT_INTEGER && a->integer < 0;
    uint64_t bits = a->kind == FR_ARGUMENT_INTEGER ? (uint64_t)a->integer : a->unsigned_integer;
    uint64_t most = dtype == FR_BOOL ? 1 : fr__identity_bits(FR_OP_MIN, dtype);
    int64_t least = fr__is_kind(dtype, FR_KIND_SIGNED) ? -(int64_t)most - 1 : 0;
    *word = fr__integer_bits(dtype, (int64_t)bits);
    if (is_negative ? a->integer >= least : bits <= most) return NULL;
    return fr__error(FR_ERROR_OVERFLOW, "it takes %" PRId64 " to %" PRIu64 ", not %s%" PRIu64,
                     least, most, is_negative ? "-" : "", is_negative ? -bits : bits);
}

static fr_number number_of(const fr_argument *a)
{
    if (a->kind == FR_ARGUMENT_UNSIGNED)
        return (fr_number){FR_KIND_UNSIGNED, .unsigned_integer = a->unsigned_integer};
    return a->kind == FR_ARGUMENT_REAL ? fr__real_number(a->real) : fr__integer_number(a->integer);
}

static fr_error *read_value(const fr_parameter_info *p, const fr_argument *a, uint64_t *words)
{
    if (a->kind == FR_ARGUMENT_BYTES) return read_bytes(p, a, words);
    if (!p->dtype || p->lanes > 1 || fr__is_half(p->dtype)) return refuse_kind("bytes", a->kind);
    bool is_integer = a->kind == FR_ARGUMENT_INTEGER || a->kind == FR_ARGUMENT_UNSIGNED;
    if (!fr__is_kind(p->dtype, FR_KIND_FLOAT))
        return is_integer ? read_integer(p->dtype, a, words) : refuse_kind("an integer", a->kind);
    if (!is_integer && a->kind != FR_ARGUMENT_REAL) return refuse_kind("a number", a->kind);
    *words = fr__number_bits(number_of(a), p->dtype, 0);
    return NULL;
}

fr_error *fr__read_argument(const fr_parameter_info *p, const fr_argument *a, const fr_node *array,
                            uint64_t *words)
{
    if (p->kind == FR_PARAMETER_VALUE) return read_value(p, a, words);
    if (p->kind != FR_PARAMETER_LOCAL)
        return array ? read_array(p, array, words) : refuse_kind("an array", a->kind);
    return a->kind == FR_ARGUMENT_LOCAL ? check_local(a)
                                        : refuse_kind("a size of local memory", a->kind);
}
