/* Questions about arrays and types, and whatever needs an array's values. */
#include "misuse/arguments.h"

#include <string.h>

/* types.h and dtype.h */

#define ANY_DTYPE ((fr_dtype)ENUM(FR_BOOL, FR_COMPLEX128))

static bool differs(const char *text, const char *other)
{
    return strcmp(text, other) != 0;
}

QUESTION(fr_version, NEVER_FAILS, differs(fr_version(), ""))
QUESTION(fr_last_error, NEVER_FAILS, strlen(fr_last_error()) < SIZE_MAX)
QUESTION(fr_last_errno, NEVER_FAILS, fr_last_errno() >= 0)
QUESTION(fr_status_name, QUICK, strncmp(fr_status_name((fr_status)INTEGER(0, 27)), "FR_", 3) == 0)
QUESTION(fr_dtype_name, QUICK, differs(fr_dtype_name(ANY_DTYPE), "invalid"))
QUESTION(fr_dtype_size, QUICK, fr_dtype_size(ANY_DTYPE) != 0)
QUESTION(fr_promote_types, QUICK, fr_promote_types(ANY_DTYPE, ANY_DTYPE) != FR_DTYPE_DEFAULT)
QUESTION(fr_can_cast, QUICK, fr_can_cast(ANY_DTYPE, ANY_DTYPE))
ROW(fr_dtype_get_info, QUICK, DTYPE, INFO(fr_dtype_info))

CUSTOM_ROW(fr_result_type, QUICK)
{
    size_t count = (size_t)draw(0, 2);
    fr_dtype *dtypes = borrowed(c, count * sizeof *dtypes);
    for (size_t i = 0; i < count; i++)
        dtypes[i] = ANY_DTYPE;
    JUDGE(fr_result_type(PEER_LIST, COUNT, or_null(c, dtypes, count), count, OUT(fr_dtype)));
}

CUSTOM_ROW(fr_broadcast_shapes, QUICK)
{
    fr_ints *shapes = borrowed(c, COUNT * sizeof *shapes);
    for (size_t i = 0; i < COUNT; i++)
        shapes[i] = i < 4 ? SHAPE : shapes[draw(0, 3)];
    int64_t *extents = or_null(c, borrowed(c, FR_MAX_RANK * sizeof *extents), 1);
    JUDGE(fr_broadcast_shapes(or_null(c, shapes, COUNT), COUNT, extents, OUT(int64_t)));
}

/* array.h and scope.h */

ROW(fr_scope_open, QUICK, STREAM)
ROW(fr_scope_status, QUICK, SCOPE)
RELEASE(fr_scope_close, SCOPES)
RELEASE(fr_array_release, ARRAYS)
ROW(fr_array_status, QUICK, X)
QUESTION(fr_array_error, QUICK, fr_array_error(X, TEXT_OUT) == 0)
ROW(fr_array_get_info, QUICK, X, INFO(fr_array_info))
ROW(fr_eval, READS | OFTEN, PEER_LIST, COUNT)
ROW(fr_async_eval, READS | OFTEN, PEER_LIST, COUNT)
ROW(fr_explain, OFTEN, PEER_LIST, COUNT, TEXT_AND_LENGTH_OUT)
ROW(fr_to_device, READS | OFTEN, SCOPE, X)

/* Memory for the elements, if they are few; else none. Its size is always told truly. */
static void *host_memory(call *c, fr_ints shape, fr_dtype dtype, size_t *bytes)
{
    bool is_light = shape.count >= 0 && (shape.items || !shape.count);
    for (int64_t axis = 0; is_light && axis < shape.count; axis++)
        is_light = shape.items[axis] >= 0;
    is_light = is_light && span_of(shape) <= LIGHT_ELEMENTS;
    *bytes = is_light ? (size_t)test_shape_size(shape) * fr_dtype_size(dtype) : 0;
    if (is_wild(c)) *bytes = BOOL ? *bytes + 1 : *bytes / 2;
    return or_null(c, borrowed(c, *bytes), *bytes);
}

CUSTOM_ROW(fr_from_host, READS)
{
    fr_ints shape = SHAPE;
    fr_dtype dtype = DTYPE;
    size_t bytes;
    const void *data = host_memory(c, shape, dtype, &bytes);
    JUDGE(fr_from_host(SCOPE, data, bytes, shape, dtype));
}

CUSTOM_ROW(fr_to_host, READS | OFTEN)
{
    const fr_array_info *x = &subject(c)->info;
    size_t bytes;
    void *data = host_memory(c, (fr_ints){x->shape, x->rank}, x->dtype, &bytes);
    JUDGE(fr_to_host(X, data, bytes));
}

/* data_dependent.h */

ROW(fr_nonzero, COMPUTES, SCOPE, X)
ROW(fr_repeat, COMPUTES, SCOPE, X, BOOL ? NUMBER(0, 3) : INDICES, AXIS)
ROW(fr_unique_values, COMPUTES, SCOPE, X)
ROW(fr_unique_all, COMPUTES, SCOPE, X)
ROW(fr_unique_counts, COMPUTES, SCOPE, X)
ROW(fr_unique_inverse, COMPUTES, SCOPE, X)

/* indexing.h */

static fr_array mask(call *c, size_t first_axis)
{
    const fr_array_info *x = &subject(c)->info;
    int64_t first = (int64_t)first_axis < x->rank ? (int64_t)first_axis : x->rank;
    fr_ints shape = {x->shape + first, draw(0, x->rank - first)};
    return stored_array(c, span_of(shape) <= LIGHT_ELEMENTS ? shape : FR_SHAPE(0), FR_BOOL);
}

/* The fields that its kind does not name hold POISON. */
static void draw_subscript(call *c, size_t position, fr_subscript *s)
{
    s->kind = (fr_subscript_kind)ENUM(FR_SUBSCRIPT_POSITION, FR_SUBSCRIPT_ARRAY);
    if (s->kind == FR_SUBSCRIPT_POSITION) s->position = INTEGER(-2, 2);
    if (s->kind == FR_SUBSCRIPT_RANGE) s->range = draw_range(c);
    if (s->kind == FR_SUBSCRIPT_ARRAY) s->array = BOOL ? INDICES : or_wild(c, mask(c, position));
}

static const fr_subscript *subscripts(call *c)
{
    fr_subscript *key = borrowed(c, COUNT * sizeof *key);
    for (size_t i = 0; i < COUNT; i++) {
        if (i < 6)
            draw_subscript(c, i, &key[i]);
        else
            key[i] = key[5];
    }
    return or_null(c, key, COUNT);
}

ROW(fr_index, COMPUTES | OFTEN, SCOPE, X, subscripts(c), COUNT)
ROW(fr_index_update, COMPUTES | OFTEN, SCOPE, X, subscripts(c), COUNT, PEER,
    ENUM(FR_SCATTER_SET, FR_SCATTER_ADD))
