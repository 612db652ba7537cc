/* Translating a call's arguments and results. */
#include "binding.h"

/* Far more extents or axes than any function takes, and so few that range(10**9) is refused. */
enum { MAX_INTS = 1024 };

static bool keep_in_list(py_call *call, PyObject *object)
{
    if (!call->more_kept) call->more_kept = PyList_New(0);
    bool is_kept = call->more_kept && PyList_Append(call->more_kept, object) == 0;
    Py_DECREF(object);
    return is_kept;
}

/* Consumes `object`, which may be NULL. */
static bool keep(py_call *call, PyObject *object)
{
    if (!object) return false;
    if (call->few_kept_count < PY_COUNT(call->few_kept))
        call->few_kept[call->few_kept_count++] = object;
    else if (!keep_in_list(call, object))
        return false;
    if (py_is_array(object)) py_lend((py_array *)object);
    return true;
}

static void take_back(PyObject *kept)
{
    if (py_is_array(kept)) py_take_back((py_array *)kept);
}

void *py_call_memory(py_call *call, size_t count, size_t size)
{
    if (count > PY_SSIZE_T_MAX / 2 / size) return PyErr_NoMemory();
    size_t words = (count * size + sizeof(int64_t) - 1) / sizeof(int64_t);
    if (words <= PY_CALL_WORDS - call->words_used) {
        call->words_used += words;
        return call->words + call->words_used - words;
    }
    /* Not a bytearray: one that cannot be allocated may print a SystemError as it is freed. */
    PyObject *memory = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)(count * size));
    return keep(call, memory) ? PyBytes_AsString(memory) : NULL;
}

static bool is_inexact(PyObject *array)
{
    fr_array_info info;
    return array && py_describe(array, &info) &&
           (py_dtype_info(info.dtype).kind & (FR_DTYPE_KIND_FLOAT | FR_DTYPE_KIND_COMPLEX));
}

static bool make_integer(const char *operation, fr_scope scope, PyObject *object, PyObject *peer,
                         fr_array *scalar)
{
    int overflow;
    int64_t integer = PyLong_AsLongLongAndOverflow(object, &overflow);
    uint64_t natural = overflow ? PyLong_AsUnsignedLongLong(object) : 0;
    if (!overflow || !PyErr_Occurred()) {
        *scalar = overflow ? fr_uint(scope, natural) : fr_int(scope, integer);
        return true;
    }
    PyErr_Clear();
    if (!is_inexact(peer)) return py_overflow(operation, object, "any integer type");
    double real = PyLong_AsDouble(object);
    if (PyErr_Occurred()) return py_overflow(operation, object, "any floating type");
    *scalar = fr_float(scope, real);
    return true;
}

bool py_make_scalar(const char *operation, fr_scope scope, PyObject *object, PyObject *peer,
                    fr_array *scalar)
{
    if (PyBool_Check(object))
        *scalar = fr_bool(scope, object == Py_True);
    else if (PyLong_Check(object))
        return make_integer(operation, scope, object, peer, scalar);
    else if (PyFloat_Check(object))
        *scalar = fr_float(scope, PyFloat_AsDouble(object));
    else
        *scalar = fr_complex(scope, PyComplex_RealAsDouble(object), PyComplex_ImagAsDouble(object));
    return true;
}

bool py_take_array(py_call *call, PyObject *object, fr_array *array)
{
    fr_scope scope = call->stream->scope;
    PyObject *made;
    if (py_is_array(object)) {
        made = Py_NewRef(object);
    } else if (py_is_scalar(object)) {
        if (!py_make_scalar(call->name, scope, object, call->peer, array)) return false;
        made = py_wrap(call->stream, *array);
    } else {
        made = py_call_source("ferrule._convert", "as_operand", "(OOs)", object,
                              call->stream->device, call->name);
        if (made && !py_is_array(made)) {
            py_refuse(call->name, "an array", made);
            Py_CLEAR(made);
        }
    }
    if (!keep(call, made)) return false;
    *array = ((py_array *)made)->handle;
    return true;
}

static bool is_sequence(PyObject *object)
{
    return PyTuple_Check(object) || PyList_Check(object);
}

static bool take_arrays(py_call *call, PyObject *object, py_arrays *arrays)
{
    if (!is_sequence(object)) return py_refuse(call->name, "a list or tuple of arrays", object);
    PyObject *tuple = py_stored_items(object);
    if (!keep(call, tuple)) return false;
    size_t count = (size_t)PyTuple_Size(tuple);
    fr_array *items = py_call_memory(call, count, sizeof *items);
    for (size_t i = 0; items && i < count; i++)
        if (!py_take_array(call, PyTuple_GetItem(tuple, (Py_ssize_t)i), &items[i])) return false;
    *arrays = (py_arrays){items, count};
    return items;
}

bool py_take_integer(const char *operation, PyObject *object, int64_t *integer)
{
    int overflow;
    *integer = PyLong_AsLongLongAndOverflow(object, &overflow);
    if (overflow) return py_overflow(operation, object, "int64");
    return *integer != -1 || !PyErr_Occurred() || py_refuse(operation, "an integer", object);
}

static bool take_clamped(const char *operation, PyObject *object, int64_t *integer)
{
    *integer = PyNumber_AsSsize_t(object, NULL);
    return !PyErr_Occurred() || py_refuse(operation, "an integer", object);
}

bool py_take_natural(const char *operation, PyObject *object, uint64_t *natural)
{
    PyObject *integer = PyNumber_Index(object);
    if (!integer) return py_refuse(operation, "an integer", object);
    *natural = PyLong_AsUnsignedLongLong(integer);
    Py_DECREF(integer);
    return !PyErr_Occurred() || py_overflow(operation, object, "uint64");
}

bool py_take_real(const char *operation, PyObject *object, double *real)
{
    *real = PyFloat_AsDouble(object);
    if (!PyErr_Occurred()) return true;
    if (PyErr_ExceptionMatches(PyExc_OverflowError))
        return py_overflow(operation, object, "float64");
    return py_refuse(operation, "a real number", object);
}

/* Gives the first `count` integers. */
static bool take_iterated(const char *operation, PyObject *object, int64_t *items, Py_ssize_t count)
{
    PyObject *iterator = PyObject_GetIter(object);
    if (!iterator) return py_refuse(operation, "an integer or a sequence of integers", object);
    bool is_whole = true;
    for (Py_ssize_t i = 0; is_whole && i < count; i++) {
        PyObject *item = PyIter_Next(iterator);
        is_whole = item
                       ? py_take_integer(operation, item, &items[i])
                       : py_raise(FR_ERROR_ARGUMENT, "%s: a sequence of length %zd ended after %zd",
                                  operation, count, i) != NULL;
        Py_XDECREF(item);
    }
    Py_DECREF(iterator);
    return is_whole;
}

bool py_take_ints(py_call *call, PyObject *object, fr_ints *ints)
{
    /* Arrays have __index__ whatever their rank, and a length unless that is 0. */
    Py_ssize_t length = PyLong_Check(object) ? -1 : PyObject_Size(object);
    if (length < 0 && PyErr_Occurred()) {
        if (!PyErr_ExceptionMatches(PyExc_TypeError)) return false;
        PyErr_Clear();
    }
    if (length > MAX_INTS)
        return py_raise(FR_ERROR_LIMIT, "%s: %zd integers are too many for a shape or for axes",
                        call->name, length);
    int64_t *items = py_call_memory(call, length < 0 ? 1 : (size_t)length, sizeof *items);
    if (!items) return false;
    *ints = (fr_ints){items, length < 0 ? 1 : length};
    if (length < 0) return py_take_integer(call->name, object, items);
    if (!PyTuple_CheckExact(object)) return take_iterated(call->name, object, items, length);
    for (Py_ssize_t i = 0; i < length; i++)
        if (!py_take_integer(call->name, PyTuple_GetItem(object, i), &items[i])) return false;
    return true;
}

/* `encoded` is NULL if the object could not be. */
static bool take_encoded(py_call *call, PyObject *object, PyObject *encoded, const char **text)
{
    if (!encoded || !keep(call, encoded)) return py_refuse(call->name, "text", object);
    *text = PyBytes_AsString(encoded);
    return strlen(*text) == (size_t)PyBytes_Size(encoded) ||
           py_raise(FR_ERROR_ARGUMENT, "%s: %.80R holds a NUL character", call->name, object);
}

bool py_take_text(py_call *call, PyObject *object, const char **text)
{
    PyObject *encoded = PyUnicode_AsUTF8String(object);
    if (encoded || !PyErr_ExceptionMatches(PyExc_UnicodeError))
        return take_encoded(call, object, encoded, text);
    PyErr_Clear();
    return py_raise(FR_ERROR_ARGUMENT, "%s: %.80R holds a lone surrogate", call->name, object);
}

static PyObject *encode_path(PyObject *object)
{
    PyObject *path = PyOS_FSPath(object);
    if (!path || PyBytes_Check(path)) return path;
    PyObject *encoded = PyUnicode_EncodeFSDefault(path);
    Py_DECREF(path);
    return encoded;
}

static bool take(py_call *call, char letter, PyObject *object, py_value *value)
{
    switch (letter) {
    case 'a': return py_take_array(call, object, &value->array);
    case 'o':
        value->array = (fr_array){0};
        return object == Py_None || py_take_array(call, object, &value->array);
    case 'A': return take_arrays(call, object, &value->arrays);
    case 's': return py_take_ints(call, object, &value->ints);
    case 'x':
        value->ints = FR_ALL_AXES;
        return object == Py_None || py_take_ints(call, object, &value->ints);
    case 'i': return py_take_integer(call->name, object, &value->integer);
    case 'k': return take_clamped(call->name, object, &value->integer);
    case 'u': return py_take_natural(call->name, object, &value->natural);
    case 'f': return py_take_real(call->name, object, &value->real);
    case 'b': value->flag = PyObject_IsTrue(object) > 0; return !PyErr_Occurred();
    case 't': return py_take_dtype(call->name, object, &value->dtype);
    case 'T': return py_take_text(call, object, &value->text);
    case 'P': return take_encoded(call, object, encode_path(object), &value->text);
    default: value->object = object; return true;
    }
}

/* Borrowed: the object if it is an Array, or else the first in a list of arrays. */
static PyObject *first_array(char letter, PyObject *object)
{
    if (letter == 'a' || letter == 'o') return py_is_array(object) ? object : NULL;
    bool is_tuple = PyTuple_Check(object);
    if (letter != 'A' || !is_sequence(object)) return NULL;
    for (Py_ssize_t i = 0; i < (is_tuple ? PyTuple_Size(object) : PyList_Size(object)); i++) {
        PyObject *item = is_tuple ? PyTuple_GetItem(object, i) : PyList_GetItem(object, i);
        if (py_is_array(item)) return item;
    }
    return NULL;
}

static bool choose_stream(py_call *call, const char *format, PyObject *const *arguments)
{
    PyObject *named = Py_None;
    for (size_t i = 0; format[i]; i++) {
        if (format[i] == 'D') named = arguments[i];
        if (!call->peer) call->peer = Py_XNewRef(first_array(format[i], arguments[i]));
    }
    call->stream = call->peer && named == Py_None
                       ? py_stream_for(((py_array *)call->peer)->stream->device)
                       : py_take_stream(call->name, named);
    return call->stream;
}

bool py_call_begin(py_call *call, const char *name, const char *format, PyObject *const *arguments,
                   Py_ssize_t count)
{
    call->name = name;
    call->stream = NULL;
    call->peer = call->more_kept = NULL;
    call->words_used = call->few_kept_count = 0;
    call->waits = *format == '~';
    format += call->waits;
    if ((size_t)count != strlen(format))
        return py_raise(FR_ERROR_TYPE, "%s: expected %zu arguments, not %zd", name, strlen(format),
                        count);
    bool is_whole = choose_stream(call, format, arguments);
    for (Py_ssize_t i = 0; is_whole && i < count; i++)
        is_whole = take(call, format[i], arguments[i], &call->values[i]);
    if (!is_whole) py_call_end(call);
    return is_whole;
}

void py_call_end(py_call *call)
{
    for (size_t i = 0; i < call->few_kept_count; i++) {
        take_back(call->few_kept[i]);
        Py_DECREF(call->few_kept[i]);
    }
    for (Py_ssize_t i = 0; call->more_kept && i < PyList_Size(call->more_kept); i++)
        take_back(PyList_GetItem(call->more_kept, i));
    Py_XDECREF(call->more_kept);
    Py_XDECREF(call->peer);
    Py_XDECREF((PyObject *)call->stream);
}

static PyObject *wrap_all(py_stream *stream, const fr_array *results, size_t count)
{
    PyObject *tuple = PyTuple_New((Py_ssize_t)count);
    for (size_t i = 0; i < count; i++) {
        PyObject *array = tuple ? py_wrap(stream, results[i]) : NULL;
        if (!tuple) fr_array_release(results[i]);
        if (!array || PyTuple_SetItem(tuple, (Py_ssize_t)i, array) < 0) Py_CLEAR(tuple);
    }
    return tuple;
}

PyObject *py_call_results(py_call *call, const fr_array *results, size_t count, bool is_tuple)
{
    PyObject *result =
        is_tuple ? wrap_all(call->stream, results, count) : py_wrap(call->stream, results[0]);
    if (call->waits && PyErr_Occurred()) Py_CLEAR(result); /* A signal handler raised. */
    py_call_end(call);
    return result;
}
