/* x[key] and x[key] = values. */
#include "binding.h"

static bool take_range(py_call *call, PyObject *slice, fr_range *range)
{
    Py_ssize_t start, stop, step;
    if (PySlice_Unpack(slice, &start, &stop, &step) == 0) {
        *range = (fr_range){start, stop, step};
        return true;
    }
    if (!PyErr_ExceptionMatches(PyExc_ValueError) && !PyErr_ExceptionMatches(PyExc_TypeError))
        return false;
    fr_status status = PyErr_ExceptionMatches(PyExc_TypeError) ? FR_ERROR_TYPE : FR_ERROR_ARGUMENT;
    PyErr_Clear();
    return py_raise(status, "%s: %R needs integers, and a step that is not 0", call->name, slice);
}

static bool is_position(PyObject *object)
{
    if (PyLong_Check(object)) return !PyBool_Check(object);
    return PyIndex_Check(object) && !py_is_array(object) && !PySequence_Check(object);
}

/* The array may be a mask, and reading through one waits. */
static bool take_index_array(py_call *call, PyObject *object, fr_array *array)
{
    call->waits = true;
    if (py_is_array(object)) return py_take_array(call, object, array);
    PyObject *made =
        py_call_source("ferrule._indexing", "as_index_array", "(OO)", object, call->stream->device);
    bool is_taken = made && py_take_array(call, made, array);
    Py_XDECREF(made);
    return is_taken;
}

static bool take_subscript(py_call *call, PyObject *object, fr_subscript *subscript)
{
    *subscript = (fr_subscript){0};
    if (is_position(object)) {
        subscript->kind = FR_SUBSCRIPT_POSITION;
        subscript->position = PyNumber_AsSsize_t(object, NULL);
        return !PyErr_Occurred();
    }
    if (PySlice_Check(object)) {
        subscript->kind = FR_SUBSCRIPT_RANGE;
        return take_range(call, object, &subscript->range);
    }
    if (object == Py_None || object == Py_Ellipsis) {
        subscript->kind = object == Py_None ? FR_SUBSCRIPT_NEW_AXIS : FR_SUBSCRIPT_ELLIPSIS;
        return true;
    }
    subscript->kind = FR_SUBSCRIPT_ARRAY;
    return take_index_array(call, object, &subscript->array);
}

static fr_subscript *take_key(py_call *call, PyObject *key, size_t *count)
{
    bool is_tuple = PyTuple_Check(key);
    *count = is_tuple ? (size_t)PyTuple_Size(key) : 1;
    fr_subscript *subscripts = py_call_memory(call, *count, sizeof *subscripts);
    for (size_t i = 0; subscripts && i < *count; i++)
        if (!take_subscript(call, is_tuple ? PyTuple_GetItem(key, (Py_ssize_t)i) : key,
                            &subscripts[i]))
            return NULL;
    return subscripts;
}

static bool is_host_array(PyObject *part)
{
    return !py_is_array(part) && PySequence_Check(part);
}

static bool check_host_indices(PyObject *self, PyObject *key)
{
    bool is_tuple = PyTuple_Check(key), has_any = !is_tuple && is_host_array(key);
    for (Py_ssize_t i = 0; is_tuple && i < PyTuple_Size(key); i++)
        has_any |= is_host_array(PyTuple_GetItem(key, i));
    if (!has_any) return true;
    PyObject *none = py_call_source("ferrule._indexing", "check_host_indices", "(OO)", self, key);
    Py_XDECREF(none);
    return none;
}

/* Reads if `values` is NULL. */
static PyObject *index_or_update(PyObject *self, PyObject *key, PyObject *values,
                                 fr_scatter_mode mode)
{
    py_call call;
    if (!py_call_begin(&call, values ? "index_update" : "index", "a", &self, 1)) return NULL;
    size_t count;
    fr_array x, brought; /* x is taken last, so that an update made meanwhile is not lost. */
    const fr_subscript *subscripts = take_key(&call, key, &count);
    if (!subscripts || (values && !py_take_array(&call, values, &brought)) ||
        !py_take_array(&call, self, &x)) {
        py_call_end(&call);
        return NULL;
    }
    fr_scope scope = call.stream->scope;
    bool waits = call.waits;
    py_wait wait;
    if (waits) py_begin_wait(&wait);
    fr_array result = values ? fr_index_update(scope, x, subscripts, count, brought, mode)
                             : fr_index(scope, x, subscripts, count);
    if (waits) py_end_wait(&wait);
    return py_call_results(&call, &result, 1, false);
}

PyObject *py_subscript(PyObject *self, PyObject *key)
{
    return index_or_update(self, key, NULL, FR_SCATTER_SET);
}

int py_assign_subscript(PyObject *self, PyObject *key, PyObject *values)
{
    if (!check_host_indices(self, key)) return -1;
    PyObject *updated = values ? index_or_update(self, key, values, FR_SCATTER_SET)
                               : py_raise(FR_ERROR_TYPE, "an array's elements cannot be deleted");
    if (!updated) return -1;
    py_rebind((py_array *)self, updated);
    return 0;
}

static PyObject *index_add(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *x, *key, *values;
    if (!PyArg_ParseTuple(arguments, "OOO", &x, &key, &values)) return NULL;
    return index_or_update(x, key, values, FR_SCATTER_ADD);
}

PyMethodDef py_subscript_methods[] = {{"index_add", index_add, METH_VARARGS, NULL}, {0}};
