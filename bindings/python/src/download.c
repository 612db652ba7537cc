/* Arrays into buffers and Python scalars. */
#include "binding.h"

static bool read_into(fr_array array, void *data, size_t bytes)
{
    py_wait wait;
    py_begin_wait(&wait);
    fr_status status = fr_to_host(array, data, bytes);
    py_end_wait(&wait);
    return py_check(status) && !PyErr_Occurred();
}

/* read_into(x, buffer) */
static PyObject *read_into_buffer(PyObject *module, PyObject *const *arguments, Py_ssize_t count)
{
    (void)module;
    py_call call;
    if (!py_call_begin(&call, "to_host", "~aO", arguments, count)) return NULL;
    Py_buffer view;
    bool is_read = PyObject_GetBuffer(arguments[1], &view, PyBUF_WRITABLE) == 0;
    if (is_read) {
        is_read = read_into(call.values[0].array, view.buf, (size_t)view.len);
        PyBuffer_Release(&view);
    }
    py_call_end(&call);
    return is_read ? Py_NewRef(Py_None) : NULL;
}

static PyObject *element_at(const void *data, fr_dtype dtype, int64_t i)
{
    const float *floats = data;
    const double *doubles = data;
    switch (dtype) {
    case FR_BOOL: return PyBool_FromLong(((const uint8_t *)data)[i]);
    case FR_INT8: return PyLong_FromLong(((const int8_t *)data)[i]);
    case FR_INT16: return PyLong_FromLong(((const int16_t *)data)[i]);
    case FR_INT32: return PyLong_FromLong(((const int32_t *)data)[i]);
    case FR_INT64: return PyLong_FromLongLong(((const int64_t *)data)[i]);
    case FR_UINT8: return PyLong_FromLong(((const uint8_t *)data)[i]);
    case FR_UINT16: return PyLong_FromLong(((const uint16_t *)data)[i]);
    case FR_UINT32: return PyLong_FromUnsignedLong(((const uint32_t *)data)[i]);
    case FR_UINT64: return PyLong_FromUnsignedLongLong(((const uint64_t *)data)[i]);
    case FR_FLOAT64: return PyFloat_FromDouble(doubles[i]);
    case FR_COMPLEX64: return PyComplex_FromDoubles(floats[2 * i], floats[2 * i + 1]);
    case FR_COMPLEX128: return PyComplex_FromDoubles(doubles[2 * i], doubles[2 * i + 1]);
    default: return PyFloat_FromDouble(floats[i]);
    }
}

/* The elements, with half types as float32, in memory that lasts until the call ends. */
static const void *read_elements(py_call *call, const fr_array_info *info)
{
    bool is_half = info->dtype == FR_FLOAT16 || info->dtype == FR_BFLOAT16;
    size_t size = fr_dtype_size(is_half ? FR_FLOAT32 : info->dtype);
    void *data = py_call_memory(call, (size_t)info->size, size);
    if (!data) return NULL;
    fr_array array = call->values[0].array;
    if (is_half) array = fr_astype(call->stream->scope, array, FR_FLOAT32);
    bool is_read = read_into(array, data, (size_t)info->size * size);
    if (is_half) fr_array_release(array);
    return is_read ? data : NULL;
}

PyObject *py_item(const char *operation, PyObject *array)
{
    fr_array_info info;
    if (!py_describe(array, &info)) return NULL;
    if (info.size != 1)
        return py_raise(FR_ERROR_SHAPE, "%s: the array has %lld elements, not one", operation,
                        (long long)info.size);
    py_call call;
    if (!py_call_begin(&call, operation, "~a", &array, 1)) return NULL;
    const void *data = read_elements(&call, &info);
    PyObject *item = data ? element_at(data, info.dtype, 0) : NULL;
    py_call_end(&call);
    return item;
}

/* Takes elements from `*next` on. */
static PyObject *nested_list(const void *data, const fr_array_info *info, int axis, int64_t *next)
{
    if (axis == info->rank) return element_at(data, info->dtype, (*next)++);
    PyObject *list = PyErr_CheckSignals() < 0 ? NULL : PyList_New(info->shape[axis]);
    for (int64_t i = 0; list && i < info->shape[axis]; i++) {
        PyObject *item = nested_list(data, info, axis + 1, next);
        if (!item || PyList_SetItem(list, i, item) < 0) Py_CLEAR(list);
    }
    return list;
}

static PyObject *to_list(PyObject *module, PyObject *array)
{
    (void)module;
    fr_array_info info;
    if (!py_is_array(array)) return py_refuse("tolist", "an Array", array);
    py_call call;
    if (!py_describe(array, &info) ||
        !py_check_room("tolist", (fr_ints){info.shape, info.rank}, sizeof(PyObject *)) ||
        !py_call_begin(&call, "tolist", "~a", &array, 1))
        return NULL;
    const void *data = read_elements(&call, &info);
    PyObject *list = data ? nested_list(data, &info, 0, &(int64_t){0}) : NULL;
    py_call_end(&call);
    return list;
}

PyMethodDef py_download_methods[] = {
    {"read_into", PY_FAST(read_into_buffer), NULL},
    {"to_list", to_list, METH_O, NULL},
    {0},
};
