/* Scalars, constant arrays and triangles. */
#include "ops/axes.h"
#include "ops/call.h"
#include "ops/formula.h"
#include "ops/matrix.h"
#include "ops/promotion.h"

#include <ferrule/creation.h>

static fr_array untyped_scalar(fr_scope scope, const char *name, fr_number number, fr_dtype dtype)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, name);
    fr_node *scalar = fr__scalar(b, number, dtype);
    if (scalar) scalar->flags |= FR_NODE_WEAK;
    return fr__call_end(&call, scalar);
}

fr_array fr_bool(fr_scope scope, bool value)
{
    return untyped_scalar(scope, "bool", (fr_number){FR_KIND_BOOL, .integer = value}, FR_BOOL);
}

fr_array fr_int(fr_scope scope, int64_t value)
{
    return untyped_scalar(scope, "int", fr__integer_number(value), FR_INT64);
}

fr_array fr_uint(fr_scope scope, uint64_t value)
{
    fr_number number = {FR_KIND_UNSIGNED, .unsigned_integer = value};
    return untyped_scalar(scope, "uint", number, FR_UINT64);
}

fr_array fr_float(fr_scope scope, double value)
{
    return untyped_scalar(scope, "float", fr__real_number(value), FR_FLOAT32);
}

fr_array fr_complex(fr_scope scope, double real, double imag)
{
    fr_number number = {FR_KIND_COMPLEX, .real = real, .imaginary = imag};
    return untyped_scalar(scope, "complex", number, FR_COMPLEX64);
}

static fr_array constant_array(fr_scope scope, const char *name, fr_ints shape, fr_dtype dtype,
                               int64_t value)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, name);
    if (!dtype) dtype = FR_FLOAT32;
    bool is_valid = fr__check_dtype(b, dtype) && fr__checked_size(b, shape) >= 0;
    return fr__call_end(&call, is_valid ? fr__filled(b, shape, dtype, value) : NULL);
}

fr_array fr_empty(fr_scope scope, fr_ints shape, fr_dtype dtype)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, "empty");
    if (!dtype) dtype = FR_FLOAT32;
    return fr__call_end(&call, fr__check_dtype(b, dtype) ? fr__undefined(b, shape, dtype) : NULL);
}

fr_array fr_zeros(fr_scope scope, fr_ints shape, fr_dtype dtype)
{
    return constant_array(scope, "zeros", shape, dtype, 0);
}

fr_array fr_ones(fr_scope scope, fr_ints shape, fr_dtype dtype)
{
    return constant_array(scope, "ones", shape, dtype, 1);
}

static fr_node *full(fr_builder *b, fr_ints shape, fr_node *value, fr_dtype dtype)
{
    if (!value) return NULL;
    if (!dtype) dtype = value->dtype;
    if (!fr__check_dtype(b, dtype) || fr__checked_size(b, shape) < 0) return NULL;
    return fr__broadcast(b, fr__convert(b, value, dtype), shape);
}

fr_array fr_full(fr_scope scope, fr_ints shape, fr_array value, fr_dtype dtype)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, "full");
    return fr__call_end(&call, full(b, shape, fr__operand(&call, value), dtype));
}

static fr_array constant_like(fr_scope scope, const char *name, fr_array x, fr_dtype dtype,
                              int64_t value)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, name);
    const fr_node *like = fr__operand(&call, x);
    if (like && !dtype) dtype = like->dtype;
    bool is_valid = like && fr__check_dtype(b, dtype);
    return fr__call_end(&call, is_valid ? fr__filled(b, fr__shape_of(like), dtype, value) : NULL);
}

fr_array fr_zeros_like(fr_scope scope, fr_array x, fr_dtype dtype)
{
    return constant_like(scope, "zeros_like", x, dtype, 0);
}

fr_array fr_ones_like(fr_scope scope, fr_array x, fr_dtype dtype)
{
    return constant_like(scope, "ones_like", x, dtype, 1);
}

fr_array fr_full_like(fr_scope scope, fr_array x, fr_array value, fr_dtype dtype)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, "full_like");
    const fr_node *like = fr__operand(&call, x);
    fr_node *fill = fr__operand(&call, value);
    if (!like) return fr__call_end(&call, NULL);
    return fr__call_end(&call, full(b, fr__shape_of(like), fill, dtype ? dtype : like->dtype));
}

fr_array fr_eye(fr_scope scope, int64_t rows, int64_t columns, int64_t diagonal, fr_dtype dtype)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, "eye");
    if (!dtype) dtype = FR_FLOAT32;
    if (!fr__check_dtype(b, dtype) || fr__checked_size(b, FR_SHAPE(rows, columns)) < 0)
        return fr__call_end(&call, NULL);
    fr_node *is_on_diagonal = is(b, fr__height_above(b, rows, columns, diagonal), 0);
    return fr__call_end(&call, fr__astype(b, is_on_diagonal, dtype));
}

static fr_array triangle(fr_scope scope, bool is_upper, fr_array x, int64_t diagonal)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, is_upper ? "triu" : "tril");
    return fr__call_end(&call, fr__triangle(b, fr__operand(&call, x), is_upper, diagonal));
}

fr_array fr_tril(fr_scope scope, fr_array x, int64_t diagonal)
{
    return triangle(scope, false, x, diagonal);
}

fr_array fr_triu(fr_scope scope, fr_array x, int64_t diagonal)
{
    return triangle(scope, true, x, diagonal);
}
