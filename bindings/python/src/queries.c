/* Functions that give facts, not arrays. */
#include "binding.h"

static PyObject *stats(PyObject *module, PyObject *name)
{
    (void)module;
    py_device *device = py_take_device("stats", name);
    fr_stats s = {.struct_size = sizeof s};
    bool is_known = device && py_check(fr_device_get_stats(device->handle, &s));
    Py_XDECREF((PyObject *)device);
    if (!is_known) return NULL;
#define FIELD(name) #name, (unsigned long long)s.name
    return Py_BuildValue("{sK sK sK sK sK sK sK sK}", FIELD(kernels_launched),
                         FIELD(kernels_compiled), FIELD(plans_built), FIELD(temporary_bytes),
                         FIELD(live_handles), FIELD(bytes_in_use), FIELD(bytes_peak),
                         FIELD(bytes_cached));
}

static PyObject *device_count(PyObject *module, PyObject *arguments)
{
    (void)module;
    const char *backend;
    if (!PyArg_ParseTuple(arguments, "s", &backend)) return NULL;
    size_t count;
    py_wait wait;
    py_begin_wait(&wait);
    fr_status status = fr_device_count(backend, &count);
    py_end_wait(&wait);
    return py_check(status) ? PyLong_FromSize_t(count) : NULL;
}

static PyObject *add_library_folder(PyObject *module, PyObject *folder)
{
    (void)module;
    PyObject *encoded;
    if (!PyUnicode_FSConverter(folder, &encoded)) return NULL;
    bool is_added = py_check(fr_add_library_folder(PyBytes_AsString(encoded)));
    Py_DECREF(encoded);
    return is_added ? Py_NewRef(Py_None) : NULL;
}

static PyObject *dtype_info(PyObject *module, PyObject *object)
{
    (void)module;
    fr_dtype dtype;
    fr_dtype_info info = {.struct_size = sizeof info};
    if (!py_take_dtype("dtype_info", object, &dtype) || !py_check(fr_dtype_get_info(dtype, &info)))
        return NULL;
    return Py_BuildValue("NLKddd", py_dtype_object(info.part), (long long)info.least_integer,
                         (unsigned long long)info.greatest_integer, info.epsilon,
                         info.greatest_finite, info.smallest_normal);
}

/* dtypes() gives each type's name, kind and size, before there are objects for them. */
static PyObject *dtypes(PyObject *module, PyObject *unused)
{
    (void)module, (void)unused;
    PyObject *rows = PyTuple_New(FR_COMPLEX128);
    for (fr_dtype dtype = FR_BOOL; rows && dtype <= FR_COMPLEX128; dtype++) {
        PyObject *row = Py_BuildValue("sin", fr_dtype_name(dtype), (int)py_dtype_info(dtype).kind,
                                      (Py_ssize_t)fr_dtype_size(dtype));
        if (!row || PyTuple_SetItem(rows, dtype - FR_BOOL, row) < 0) Py_CLEAR(rows);
    }
    return rows;
}

static PyObject *can_cast(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *from_object, *to_object;
    fr_dtype from, to;
    if (!PyArg_ParseTuple(arguments, "OO", &from_object, &to_object) ||
        !py_take_dtype("can_cast", from_object, &from) ||
        !py_take_dtype("can_cast", to_object, &to))
        return NULL;
    return PyBool_FromLong(fr_can_cast(from, to));
}

/* result_type(scalars, dtypes, device), where the device only hosts the scalars. */
static PyObject *result_type(PyObject *module, PyObject *const *arguments, Py_ssize_t count)
{
    (void)module;
    py_call call;
    if (!py_call_begin(&call, "result_type", "AOD", arguments, count)) return NULL;
    Py_ssize_t dtype_count = PyTuple_Size(arguments[1]);
    fr_dtype *types =
        dtype_count < 0 ? NULL : py_call_memory(&call, (size_t)dtype_count, sizeof *types);
    bool is_whole = types;
    for (Py_ssize_t i = 0; is_whole && i < dtype_count; i++)
        is_whole = py_take_dtype(call.name, PyTuple_GetItem(arguments[1], i), &types[i]);
    py_arrays scalars = call.values[0].arrays;
    fr_dtype result;
    is_whole = is_whole && py_check(fr_result_type(scalars.items, scalars.count, types,
                                                   (size_t)dtype_count, &result));
    py_call_end(&call);
    return is_whole ? py_dtype_object(result) : NULL;
}

static PyObject *world(PyObject *module, PyObject *unused)
{
    (void)module, (void)unused;
    fr_world_info info = {.struct_size = sizeof info};
    py_wait wait;
    py_begin_wait(&wait);
    fr_status status = fr_world_get_info(&info);
    py_end_wait(&wait);
    return py_check(status) ? Py_BuildValue("LL", (long long)info.rank, (long long)info.size)
                            : NULL;
}

PyMethodDef py_query_methods[] = {
    {"world", world, METH_NOARGS, NULL},
    {"stats", stats, METH_O, NULL},
    {"device_count", device_count, METH_VARARGS, NULL},
    {"add_library_folder", add_library_folder, METH_O, NULL},
    {"dtypes", dtypes, METH_NOARGS, NULL},
    {"dtype_info", dtype_info, METH_O, NULL},
    {"can_cast", can_cast, METH_VARARGS, NULL},
    {"result_type", PY_FAST(result_type), NULL},
    {0},
};
