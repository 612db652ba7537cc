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

/* function.h. Every input is a float32 of the usual shape, so that calls can suit any function. */

#define FUNCTION HANDLE(fr_function, FUNCTIONS)

CUSTOM_ROW(fr_function_create, COMPUTES | OFTEN)
{
    size_t output_count = (size_t)draw(0, 3);
    fr_array *inputs = borrowed(c, COUNT * sizeof *inputs);
    fr_array *outputs = borrowed(c, output_count * sizeof *outputs);
    for (size_t i = 0; i < COUNT; i++)
        inputs[i] = temporary(c, fr_placeholder(live_scope(c), USUAL_SHAPE, FR_FLOAT32));
    for (size_t i = 0; i < output_count; i++) {
        fr_array y = COUNT && !one_in(8) ? inputs[draw(0, (int64_t)COUNT - 1)] : subject(c)->array;
        for (int64_t links = c->is_heavy ? 0 : draw(0, 6); links > 0; links--)
            y = random_link(c, describe(y));
        outputs[i] = or_wild(c, y);
    }
    if (COUNT) inputs[0] = or_wild(c, inputs[one_in(16) ? COUNT - 1 : 0]);
    /* Calling it might take hours. */
    fr_function heavy = {0};
    JUDGE(fr_function_create(or_null(c, inputs, COUNT), COUNT, or_null(c, outputs, output_count),
                             output_count, c->is_heavy ? &heavy : NEW(fr_function, FUNCTIONS)));
    fr_function_release(heavy);
}

static fr_array usual_input(call *c)
{
    fr_array x = stored_array(c, one_in(8) ? FR_SHAPE(USUAL_EXTENT) : USUAL_SHAPE, FR_FLOAT32);
    fr_scope s = live_scope(c);
    if (one_in(4)) x = temporary(c, fr_flip(s, x, FR_ALL_AXES));
    if (one_in(4)) x = temporary(c, fr_negative(s, x));
    return or_wild(c, temporary(c, fr_broadcast_to(s, x, USUAL_SHAPE)));
}

/* Sets COUNT, mostly to the number of the function's inputs. */
static fr_array *inputs_for(call *c, fr_function function, size_t *output_count)
{
    fr_function_info info = {sizeof info, COUNT, COUNT};
    if (!is_wild(c)) fr_function_get_info(function, &info);
    c->count = info.input_count;
    *output_count = info.output_count;
    fr_array *inputs = borrowed(c, COUNT * sizeof *inputs);
    for (size_t i = 0; i < COUNT; i++)
        inputs[i] = i == 0 || (i < 4 && !one_in(4)) ? usual_input(c) : inputs[i - 1];
    return or_null(c, inputs, COUNT);
}

CUSTOM_ROW(fr_function_accepts, QUICK)
{
    fr_function function = FUNCTION;
    size_t output_count;
    const fr_array *inputs = inputs_for(c, function, &output_count);
    judge_answer(c, fr_function_accepts(function, inputs, COUNT));
}

CUSTOM_ROW(fr_function_call, COMPUTES | OFTEN)
{
    fr_function function = FUNCTION;
    size_t output_count;
    const fr_array *inputs = inputs_for(c, function, &output_count);
    bool *given = BOOL ? NULL : borrowed(c, COUNT);
    for (size_t i = 0; given && i < COUNT; i++)
        given[i] = BOOL;
    JUDGE(fr_function_call(SCOPE, function, inputs, COUNT, given, RESULTS(output_count),
                           output_count));
    for (size_t i = 0; c->status == FR_OK && given && i < COUNT; i++)
        EXPECT(!given[i] || fr_array_status(inputs[i]) == FR_ERROR_STALE_HANDLE);
    for (size_t i = 0; c->status == FR_OK && !c->is_heavy && i < COUNT; i++)
        check_unchanged(c, inputs[i]);
}

ROW(fr_function_get_info, QUICK, FUNCTION, INFO(fr_function_info))
RELEASE(fr_function_release, FUNCTIONS)
