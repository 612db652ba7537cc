/* The Array type. _methods.py gives it the methods that need not be fast. */
#include "binding.h"

#include <structmember.h>

PyTypeObject *py_array_type;

PyObject *py_adopt(py_stream *stream, fr_array handle)
{
    py_array *array = PyObject_New(py_array, py_array_type);
    if (!array) {
        fr_array_release(handle);
        return NULL;
    }
    *array =
        (py_array){array->ob_base, handle, .stream = (py_stream *)Py_NewRef((PyObject *)stream)};
    return (PyObject *)array;
}

PyObject *py_wrap(py_stream *stream, fr_array handle)
{
    if (py_check(fr_array_status(handle))) return py_adopt(stream, handle);
    fr_array_release(handle);
    return NULL;
}

static void dealloc(PyObject *self)
{
    py_array *array = (py_array *)self;
    if (array->weak_references) PyObject_ClearWeakRefs(self);
    fr_array_release(array->handle);
    /* A host that lends its queue may look at its reference counts next. */
    bool is_on_adopted = array->stream->device->attachment;
    Py_DECREF(array->stream);
    PyObject_Free(self);
    Py_DECREF(py_array_type);
    if (is_on_adopted)
        py_collect_now();
    else
        py_collect();
}

void py_rebind(py_array *array, PyObject *replacement)
{
    py_array *other = (py_array *)replacement, old = *array;
    array->handle = other->handle;
    array->stream = other->stream;
    other->handle = old.handle;
    other->stream = old.stream;
    if (!array->is_lent) {
        Py_DECREF(replacement);
        return;
    }
    other->former = array->former;
    array->former = other;
    array->is_lent = false;
}

void py_drop_former_values(py_array *array)
{
    py_array *former = array->former;
    array->former = NULL;
    while (former) {
        py_array *next = former->former;
        Py_DECREF(former);
        former = next;
    }
}

bool py_describe(PyObject *array, fr_array_info *info)
{
    info->struct_size = sizeof *info;
    return py_check(fr_array_get_info(((py_array *)array)->handle, info));
}

PyObject *py_ints_tuple(const int64_t *items, int64_t count)
{
    PyObject *tuple = PyTuple_New(count);
    for (int64_t i = 0; tuple && i < count; i++) {
        PyObject *item = PyLong_FromLongLong(items[i]);
        if (!item || PyTuple_SetItem(tuple, i, item) < 0) Py_CLEAR(tuple);
    }
    return tuple;
}

#define PROPERTY(name, value)                                 \
    static PyObject *get_##name(PyObject *self, void *unused) \
    {                                                         \
        (void)unused;                                         \
        fr_array_info info;                                   \
        return py_describe(self, &info) ? (value) : NULL;     \
    }
PROPERTY(shape, py_ints_tuple(info.shape, info.rank))
PROPERTY(ndim, PyLong_FromLongLong(info.rank))
PROPERTY(size, PyLong_FromLongLong(info.size))
PROPERTY(dtype, py_dtype_object(info.dtype))
PROPERTY(device, Py_NewRef((PyObject *)((py_array *)self)->stream->device))

static Py_ssize_t length(PyObject *self)
{
    fr_array_info info;
    if (!py_describe(self, &info)) return -1;
    if (info.rank == 0) py_raise(FR_ERROR_TYPE, "len: the array has no axes");
    return info.rank ? info.shape[0] : -1;
}

static int to_bool(PyObject *self)
{
    PyObject *item = py_item("bool", self);
    int truth = item ? PyObject_IsTrue(item) : -1;
    Py_XDECREF(item);
    return truth;
}

static PyObject *convert(PyObject *self, const char *operation, unsigned kinds,
                         PyObject *(*conversion)(PyObject *))
{
    fr_array_info info;
    if (!py_describe(self, &info)) return NULL;
    if (info.rank != 0 || !(py_dtype_info(info.dtype).kind & kinds)) {
        PyObject *shape = py_ints_tuple(info.shape, info.rank);
        if (shape)
            py_raise(FR_ERROR_TYPE, "%s: a %s array of shape %S cannot be converted", operation,
                     fr_dtype_name(info.dtype), shape);
        Py_XDECREF(shape);
        return NULL;
    }
    PyObject *item = py_item(operation, self);
    PyObject *result = item ? conversion(item) : NULL;
    Py_XDECREF(item);
    return result;
}

static PyObject *to_int(PyObject *self)
{
    return convert(self, "int", ~(unsigned)FR_DTYPE_KIND_COMPLEX, PyNumber_Long);
}

static PyObject *to_float(PyObject *self)
{
    return convert(self, "float", ~(unsigned)FR_DTYPE_KIND_COMPLEX, PyNumber_Float);
}

static PyObject *to_index(PyObject *self)
{
    return convert(self, "index", FR_DTYPE_KIND_SIGNED | FR_DTYPE_KIND_UNSIGNED, PyNumber_Long);
}

static PyObject *complex_of(PyObject *number)
{
    return PyObject_CallFunctionObjArgs((PyObject *)&PyComplex_Type, number, NULL);
}

static PyObject *to_complex(PyObject *self, PyObject *unused)
{
    (void)unused;
    return convert(self, "complex", ~0U, complex_of);
}

static PyObject *item(PyObject *self, PyObject *unused)
{
    (void)unused;
    return py_item("item", self);
}

static PyGetSetDef properties[] = {
    {"shape", get_shape, NULL, "The extent of each axis.", NULL},
    {"ndim", get_ndim, NULL, "The number of axes.", NULL},
    {"size", get_size, NULL, "The number of elements.", NULL},
    {"dtype", get_dtype, NULL, "The type of the elements.", NULL},
    {"device", get_device, NULL, "The device that holds the array.", NULL},
    {0},
};

static PyMethodDef methods[] = {
    {"item", item, METH_NOARGS, "item($self, /)\n--\n\nThe only element, as a Python scalar."},
    {"__complex__", to_complex, METH_NOARGS, "__complex__($self, /)\n--\n\ncomplex(self)"},
    {0},
};

static PyMemberDef members[] = {
    {"__weaklistoffset__", T_PYSSIZET, offsetof(py_array, weak_references), READONLY, NULL},
    {0},
};

static const PyType_Slot own_slots[] = {
    {Py_tp_doc,
     "An array on a device. Operations record it, and it is computed when it is read.\n\n"
     "An Array is a name for a value: `x[i] = v` and `x += v` give x a new value, and change no\n"
     "other array, not even a slice of x. Make one with asarray, zeros and the like."},
    {Py_tp_dealloc, dealloc},
    {Py_tp_hash, PyObject_HashNotImplemented},
    {Py_tp_getset, properties},
    {Py_tp_methods, methods},
    {Py_tp_members, members},
    {Py_mp_length, length},
    {Py_mp_subscript, py_subscript},
    {Py_mp_ass_subscript, py_assign_subscript},
    {Py_nb_bool, to_bool},
    {Py_nb_int, to_int},
    {Py_nb_float, to_float},
    {Py_nb_index, to_index},
};

bool py_add_array(PyObject *module)
{
    enum { MAX_SLOTS = 100 }; /* Python has fewer kinds of slot. */
    PyType_Slot slots[MAX_SLOTS] = {0};
    memcpy(slots, own_slots, sizeof own_slots);
    for (size_t i = 0; py_operator_slots[i].slot; i++)
        slots[PY_COUNT(own_slots) + i] = py_operator_slots[i];
    PyType_Spec spec = {"ferrule.Array", sizeof(py_array), 0,
                        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    return py_add_type(module, &spec, NULL, &py_array_type);
}
