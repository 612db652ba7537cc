/* Arrays from buffers, and from nested lists of Python scalars. */
#include "binding.h"

#include <math.h>
#include <stdio.h>

/* Ends the call. */
static PyObject *upload(py_call *call, const void *data, size_t bytes, fr_ints shape,
                        fr_dtype dtype)
{
    py_wait wait;
    py_begin_wait(&wait);
    fr_array result = fr_from_host(call->stream->scope, data, bytes, shape, dtype);
    py_end_wait(&wait);
    return py_call_results(call, &result, 1, false);
}

/* from_bytes(buffer, shape, dtype, device): the buffer has the elements, dense and row-major. */
static PyObject *from_bytes(PyObject *module, PyObject *const *arguments, Py_ssize_t count)
{
    (void)module;
    py_call call;
    if (!py_call_begin(&call, "asarray", "~OstD", arguments, count)) return NULL;
    Py_buffer view;
    if (PyObject_GetBuffer(arguments[0], &view, PyBUF_SIMPLE) < 0) {
        py_call_end(&call);
        return NULL;
    }
    PyObject *result =
        upload(&call, view.buf, (size_t)view.len, call.values[1].ints, call.values[2].dtype);
    PyBuffer_Release(&view);
    return result;
}

typedef struct {
    int64_t shape[FR_MAX_RANK];
    int rank;
    unsigned kinds; /* Of the scalars met. Only an integer above INT64_MAX counts as unsigned. */
    bool has_others;

    /* For the second pass. */
    fr_dtype dtype;
    fr_dtype_info limits;
    bool rounds_to_odd;
    char *next;
} nest;

static bool is_sequence(PyObject *object)
{
    return PyList_CheckExact(object) || PyTuple_CheckExact(object);
}

/* Of these exact types, no code of the user's runs, and so no list changes between the passes. */
static PyObject *item_of(PyObject *sequence, Py_ssize_t i)
{
    return PyList_CheckExact(sequence) ? PyList_GetItem(sequence, i) : PyTuple_GetItem(sequence, i);
}

static bool note_kind(nest *n, PyObject *scalar)
{
    int overflow = 0;
    if (PyLong_CheckExact(scalar)) {
        PyLong_AsLongLongAndOverflow(scalar, &overflow);
        n->kinds |= overflow > 0 ? FR_DTYPE_KIND_UNSIGNED : FR_DTYPE_KIND_SIGNED;
    } else if (PyFloat_CheckExact(scalar)) {
        n->kinds |= FR_DTYPE_KIND_FLOAT;
    } else if (PyBool_Check(scalar)) {
        n->kinds |= FR_DTYPE_KIND_BOOL;
    } else if (PyComplex_CheckExact(scalar)) {
        n->kinds |= FR_DTYPE_KIND_COMPLEX;
    } else {
        n->has_others = true;
    }
    return !n->has_others;
}

/* The object itself is not quoted: its text may be endless, and making it runs the user's code. */
static bool refuse_ragged(const nest *n, PyObject *object, int axis)
{
    char found[48] = "a number", first[48] = "a number";
    if (is_sequence(object)) snprintf(found, sizeof found, "of length %zd", PyObject_Size(object));
    if (axis < n->rank) snprintf(first, sizeof first, "of length %lld", (long long)n->shape[axis]);
    return py_raise(
        FR_ERROR_SHAPE,
        "asarray: the sequences are ragged: at depth %d one item is %s, and the first %s", axis,
        found, first);
}

/* Stops at the first failure, or at an object that is neither a scalar nor a sequence. */
static bool visit(nest *n, PyObject *object, int axis, bool (*take)(nest *, PyObject *))
{
    bool is_nested = is_sequence(object);
    if (!is_nested && axis == n->rank) return take(n, object);
    if (!is_nested && !note_kind(n, object)) return false;
    if (!is_nested || axis == n->rank || PyObject_Size(object) != n->shape[axis])
        return refuse_ragged(n, object, axis);
    for (Py_ssize_t i = 0; i < n->shape[axis]; i++)
        if (!visit(n, item_of(object, i), axis + 1, take)) return false;
    return true;
}

static bool measure(nest *n, PyObject *object)
{
    for (; object && is_sequence(object); n->rank++) {
        if (n->rank == FR_MAX_RANK)
            return py_raise(FR_ERROR_LIMIT, "asarray: the sequences nest more than %d deep",
                            FR_MAX_RANK);
        n->shape[n->rank] = PyObject_Size(object);
        object = n->shape[n->rank] ? item_of(object, 0) : NULL;
    }
    /* A few lists that share their items can have more of them than could ever be visited. */
    return py_check_room("asarray", (fr_ints){n->shape, n->rank}, 1);
}

static fr_dtype default_dtype(unsigned kinds)
{
    if (kinds & FR_DTYPE_KIND_COMPLEX) return FR_COMPLEX64;
    if (!kinds || (kinds & FR_DTYPE_KIND_FLOAT)) return FR_FLOAT32;
    if (kinds & FR_DTYPE_KIND_UNSIGNED) return FR_UINT64;
    return kinds & FR_DTYPE_KIND_SIGNED ? FR_INT64 : FR_BOOL;
}

static void put(nest *n, const void *value, size_t size)
{
    memcpy(n->next, value, size);
    n->next += size;
}

static bool put_bool(nest *n, PyObject *scalar)
{
    *n->next++ = (char)PyObject_IsTrue(scalar);
    return true;
}

static bool put_integer(nest *n, PyObject *scalar)
{
    PyObject *integer = PyNumber_Long(scalar);
    if (!integer && PyErr_ExceptionMatches(PyExc_MemoryError)) return false;
    int overflow = 0;
    int64_t value = integer ? PyLong_AsLongLongAndOverflow(integer, &overflow) : 0;
    uint64_t bits = overflow ? PyLong_AsUnsignedLongLong(integer) : (uint64_t)value;
    Py_XDECREF(integer);
    bool is_within = !overflow && value < 0 ? value >= n->limits.least_integer
                                            : bits <= n->limits.greatest_integer;
    if (!is_within || PyErr_Occurred())
        return py_overflow("asarray", scalar, fr_dtype_name(n->dtype));
    put(n, &bits, fr_dtype_size(n->dtype)); /* The low bytes: Ferrule's hosts are little-endian. */
    return true;
}

/* A float32 that was rounded to odd rounds to a half type as the double itself would. */
static float to_odd(double value)
{
    float nearest = (float)value;
    uint32_t bits;
    memcpy(&bits, &nearest, sizeof bits);
    if (nearest == value || isnan(value) || (bits & 1)) return nearest;
    return nextafterf(nearest, nearest < value ? INFINITY : -INFINITY);
}

static void put_part(nest *n, double value)
{
    if (n->limits.part == FR_FLOAT64) {
        put(n, &value, sizeof value);
    } else {
        float narrow = n->rounds_to_odd ? to_odd(value) : (float)value;
        put(n, &narrow, sizeof narrow);
    }
}

static bool put_inexact(nest *n, PyObject *scalar)
{
    bool is_complex = PyComplex_CheckExact(scalar);
    double real = is_complex ? PyComplex_RealAsDouble(scalar) : PyFloat_AsDouble(scalar);
    if (real == -1 && PyErr_Occurred())
        return py_overflow("asarray", scalar, fr_dtype_name(n->dtype));
    put_part(n, real);
    if (n->limits.kind == FR_DTYPE_KIND_COMPLEX)
        put_part(n, is_complex ? PyComplex_ImagAsDouble(scalar) : 0);
    return true;
}

static bool fill(nest *n, PyObject *object)
{
    fr_dtype_kind kind = n->limits.kind;
    if (kind == FR_DTYPE_KIND_BOOL) return visit(n, object, 0, put_bool);
    if ((n->kinds & FR_DTYPE_KIND_COMPLEX) && kind != FR_DTYPE_KIND_COMPLEX)
        return py_raise(FR_ERROR_TYPE, "asarray: complex numbers do not convert to %s",
                        fr_dtype_name(n->dtype));
    bool is_integer = kind == FR_DTYPE_KIND_SIGNED || kind == FR_DTYPE_KIND_UNSIGNED;
    return visit(n, object, 0, is_integer ? put_integer : put_inexact);
}

/* from_nested(object, dtype, device): None if it holds more than lists, tuples and scalars. A half
 * type comes as float32, for the caller to convert. */
static PyObject *from_nested(PyObject *module, PyObject *const *arguments, Py_ssize_t count)
{
    (void)module;
    py_call call;
    if (!py_call_begin(&call, "asarray", "~OtD", arguments, count)) return NULL;
    nest n = {.dtype = call.values[1].dtype};
    char *data = NULL;
    PyObject *object = arguments[0];
    if (measure(&n, object) && visit(&n, object, 0, note_kind)) {
        if (!n.dtype) n.dtype = default_dtype(n.kinds);
        n.rounds_to_odd = n.dtype == FR_FLOAT16 || n.dtype == FR_BFLOAT16;
        if (n.rounds_to_odd) n.dtype = FR_FLOAT32;
        n.limits = py_dtype_info(n.dtype);
        size_t bytes = fr_dtype_size(n.dtype); /* Each element was visited, so this cannot wrap. */
        for (int axis = 0; axis < n.rank; axis++)
            bytes *= (size_t)n.shape[axis];
        n.next = data = PyMem_Malloc(bytes);
        if (!data) py_raise(FR_ERROR_NO_MEMORY, "asarray: no host memory for %zu bytes", bytes);
    }
    PyObject *result = NULL;
    if (data && fill(&n, object)) {
        result = upload(&call, data, (size_t)(n.next - data), (fr_ints){n.shape, n.rank}, n.dtype);
    } else {
        py_call_end(&call);
        if (n.has_others) result = Py_NewRef(Py_None);
    }
    PyMem_Free(data);
    return result;
}

/* As astype does it. */
static void put_saturated(nest *n, double value)
{
    uint64_t bits = 0;
    if (value >= (double)n->limits.greatest_integer)
        bits = n->limits.greatest_integer;
    else if (value <= (double)n->limits.least_integer)
        bits = (uint64_t)n->limits.least_integer;
    else if (!isnan(value))
        bits = value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
    put(n, &bits, fr_dtype_size(n->dtype));
}

/* narrow_doubles(bytes, dtype): for a device without float64. Gives the bytes of an integer
 * `dtype`; for any other, of float32 that convert to it as the doubles would have. */
static PyObject *narrow_doubles(PyObject *module, PyObject *const *arguments, Py_ssize_t count)
{
    (void)module;
    py_call call;
    if (!py_call_begin(&call, "asarray", "Ot", arguments, count)) return NULL;
    fr_dtype dtype = call.values[1].dtype;
    py_call_end(&call);
    char *doubles;
    Py_ssize_t bytes;
    if (PyBytes_AsStringAndSize(arguments[0], &doubles, &bytes) < 0) return NULL;

    bool is_integer = py_dtype_info(dtype).kind & (FR_DTYPE_KIND_SIGNED | FR_DTYPE_KIND_UNSIGNED);
    nest n = {.dtype = is_integer ? dtype : FR_FLOAT32,
              .rounds_to_odd = dtype == FR_FLOAT16 || dtype == FR_BFLOAT16};
    n.limits = py_dtype_info(n.dtype);
    size_t length = (size_t)bytes / sizeof(double);
    PyObject *result =
        PyBytes_FromStringAndSize(NULL, (Py_ssize_t)(length * fr_dtype_size(n.dtype)));
    if (!result) return NULL;
    n.next = PyBytes_AsString(result);
    for (size_t i = 0; i < length; i++) {
        double value;
        memcpy(&value, doubles + i * sizeof value, sizeof value);
        if (is_integer)
            put_saturated(&n, value);
        else
            put_part(&n, dtype == FR_BOOL ? value != 0 : value);
    }
    return result;
}

PyMethodDef py_upload_methods[] = {
    {"from_bytes", PY_FAST(from_bytes), NULL},
    {"from_nested", PY_FAST(from_nested), NULL},
    {"narrow_doubles", PY_FAST(narrow_doubles), NULL},
    {0},
};
