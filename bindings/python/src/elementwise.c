/* The functions of elementwise.inc, and Array's operators. */
#include "binding.h"

typedef fr_array unary_function(fr_scope, fr_array);
typedef fr_array binary_function(fr_scope, fr_array, fr_array);

static PyObject *unary(const char *name, unary_function *function, PyObject *x)
{
    py_call call;
    if (!py_call_begin(&call, name, "a", &x, 1)) return NULL;
    fr_array result = function(call.stream->scope, call.values[0].array);
    return py_call_results(&call, &result, 1, false);
}

static PyObject *binary_of_anything(const char *name, binary_function *function,
                                    PyObject *const *operands, Py_ssize_t count)
{
    py_call call;
    if (!py_call_begin(&call, name, "aa", operands, count)) return NULL;
    fr_array result = function(call.stream->scope, call.values[0].array, call.values[1].array);
    return py_call_results(&call, &result, 1, false);
}

/* The usual case, with no temporary Python object: an Array, and an Array or a scalar. */
static PyObject *binary(const char *name, binary_function *function, PyObject *x, PyObject *y)
{
    bool is_first = py_is_array(x);
    PyObject *array = is_first ? x : y, *other = is_first ? y : x;
    bool has_scalar = !py_is_array(other);
    if (!py_is_array(array) || (has_scalar && !py_is_scalar(other)))
        return binary_of_anything(name, function, (PyObject *[]){x, y}, 2);

    py_stream *stream = py_stream_for(((py_array *)array)->stream->device);
    if (!stream) return NULL;
    fr_scope scope = stream->scope;
    fr_array second = has_scalar ? (fr_array){0} : ((py_array *)other)->handle;
    PyObject *result = NULL;
    if (!has_scalar || py_make_scalar(name, scope, other, array, &second)) {
        fr_array first = ((py_array *)array)->handle;
        result = py_wrap(stream, is_first ? function(scope, first, second)
                                          : function(scope, second, first));
        if (has_scalar) fr_array_release(second);
    }
    Py_DECREF(stream);
    return result;
}

#define UNARY(name, summary)                                    \
    static PyObject *call_##name(PyObject *module, PyObject *x) \
    {                                                           \
        (void)module;                                           \
        return unary(#name, fr_##name, x);                      \
    }
#define BINARY(name, summary)                                                                   \
    static PyObject *call_##name(PyObject *module, PyObject *const *operands, Py_ssize_t count) \
    {                                                                                           \
        (void)module;                                                                           \
        return count == 2 ? binary(#name, fr_##name, operands[0], operands[1])                  \
                          : binary_of_anything(#name, fr_##name, operands, count);              \
    }
#include "elementwise.inc"
#undef UNARY
#undef BINARY

#define UNARY(name, summary) {#name, call_##name, METH_O, #name "($module, x, /)\n--\n\n" summary},
#define BINARY(name, summary) \
    {#name, PY_FAST(call_##name), #name "($module, x1, x2, /)\n--\n\n" summary},
PyMethodDef py_elementwise_methods[] = {
#include "elementwise.inc" /* NOLINT(readability-duplicate-include) */
    {0},
};

/* Operators take NumPy's arrays and scalars too. Anything else gets its own turn. */
static int is_operand(PyObject *object)
{
    if (py_is_array(object) || py_is_scalar(object)) return 1;
    return PyObject_CheckBuffer(object) ? py_has_attribute(object, "__array_interface__") : 0;
}

static PyObject *operate(const char *name, binary_function *function, PyObject *x, PyObject *y)
{
    int is_ours = is_operand(py_is_array(x) ? y : x);
    if (is_ours < 0) return NULL;
    return is_ours ? binary(name, function, x, y) : Py_NewRef(Py_NotImplemented);
}

static bool is_same_kind(fr_dtype a, fr_dtype b)
{
    unsigned kinds = py_dtype_info(a).kind | py_dtype_info(b).kind;
    return (kinds & (kinds - 1)) == 0 || kinds == (FR_DTYPE_KIND_SIGNED | FR_DTYPE_KIND_UNSIGNED);
}

/* `result` in the shape and type of x, as an in-place operator must leave it. */
static PyObject *fit_to(const char *name, PyObject *x, PyObject *result)
{
    fr_array_info old, new;
    if (!py_describe(x, &old) || !py_describe(result, &new)) return NULL;
    if (old.rank != new.rank || memcmp(old.shape, new.shape, (size_t)old.rank * sizeof(int64_t))) {
        PyObject *shapes = Py_BuildValue("NN", py_ints_tuple(old.shape, old.rank),
                                         py_ints_tuple(new.shape, new.rank));
        if (shapes)
            py_raise(FR_ERROR_SHAPE, "%s: in place, the shape %S cannot become %S", name,
                     PyTuple_GetItem(shapes, 0), PyTuple_GetItem(shapes, 1));
        Py_XDECREF(shapes);
        return NULL;
    }
    if (old.dtype == new.dtype) return Py_NewRef(result);
    if (!is_same_kind(old.dtype, new.dtype))
        return py_raise(FR_ERROR_TYPE, "%s: in place, a %s array cannot hold a %s result", name,
                        fr_dtype_name(old.dtype), fr_dtype_name(new.dtype));
    py_array *wide = (py_array *)result;
    return py_wrap(wide->stream, fr_astype(wide->stream->scope, wide->handle, old.dtype));
}

static PyObject *operate_in_place(const char *name, binary_function *function, PyObject *x,
                                  PyObject *y)
{
    PyObject *result = operate(name, function, x, y);
    if (!result || result == Py_NotImplemented) return result;
    PyObject *fitted = fit_to(name, x, result);
    Py_DECREF(result);
    if (!fitted) return NULL;
    py_rebind((py_array *)x, fitted);
    return Py_NewRef(x);
}

/* Python's name for the slot, and the function. */
#define OPERATORS(X)              \
    X(add, add)                   \
    X(subtract, subtract)         \
    X(multiply, multiply)         \
    X(true_divide, divide)        \
    X(floor_divide, floor_divide) \
    X(remainder, remainder)       \
    X(matrix_multiply, matmul)    \
    X(and, bitwise_and)           \
    X(or, bitwise_or)             \
    X(xor, bitwise_xor)           \
    X(lshift, bitwise_left_shift) \
    X(rshift, bitwise_right_shift)

#define UNARY_OPERATORS(X) \
    X(negative, negative)  \
    X(positive, positive)  \
    X(absolute, abs)       \
    X(invert, bitwise_invert)

#define DEFINE(slot, name)                                     \
    static PyObject *plain_##name(PyObject *x, PyObject *y)    \
    {                                                          \
        return operate(#name, fr_##name, x, y);                \
    }                                                          \
    static PyObject *in_place_##name(PyObject *x, PyObject *y) \
    {                                                          \
        return operate_in_place(#name, fr_##name, x, y);       \
    }
OPERATORS(DEFINE)
#undef DEFINE

#define DEFINE(slot, name)                     \
    static PyObject *plain_##name(PyObject *x) \
    {                                          \
        return unary(#name, fr_##name, x);     \
    }
UNARY_OPERATORS(DEFINE)

static PyObject *power(PyObject *x, PyObject *y, PyObject *modulus)
{
    return modulus == Py_None ? operate("pow", fr_pow, x, y) : Py_NewRef(Py_NotImplemented);
}

static PyObject *power_in_place(PyObject *x, PyObject *y, PyObject *modulus)
{
    (void)modulus;
    return operate_in_place("pow", fr_pow, x, y);
}

static PyObject *divmod(PyObject *x, PyObject *y)
{
    PyObject *quotient = plain_floor_divide(x, y);
    if (!quotient || quotient == Py_NotImplemented) return quotient;
    return Py_BuildValue("NN", quotient, plain_remainder(x, y));
}

static PyObject *compare(PyObject *x, PyObject *y, int comparison)
{
    static const struct {
        const char *name;
        binary_function *function;
    } comparisons[] = {
        [Py_LT] = {"less", fr_less},       [Py_LE] = {"less_equal", fr_less_equal},
        [Py_EQ] = {"equal", fr_equal},     [Py_NE] = {"not_equal", fr_not_equal},
        [Py_GT] = {"greater", fr_greater}, [Py_GE] = {"greater_equal", fr_greater_equal},
    };
    /* Otherwise Python would compare identities, and x == [1, 2] would be False. */
    if (PyList_Check(y) || PyTuple_Check(y))
        return binary(comparisons[comparison].name, comparisons[comparison].function, x, y);
    return operate(comparisons[comparison].name, comparisons[comparison].function, x, y);
}

#define SLOT(slot, name) {Py_nb_##slot, plain_##name},
#define IN_PLACE_SLOT(slot, name) {Py_nb_inplace_##slot, in_place_##name},
/* clang-format off */
const PyType_Slot py_operator_slots[] = {
    OPERATORS(SLOT)
    OPERATORS(IN_PLACE_SLOT)
    UNARY_OPERATORS(SLOT)
    {Py_nb_power, power},
    {Py_nb_inplace_power, power_in_place},
    {Py_nb_divmod, divmod},
    {Py_tp_richcompare, compare},
    {0},
};
/* clang-format on */
