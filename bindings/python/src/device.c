/* Device and Stream. */
#include "binding.h"

static PyTypeObject *device_type, *stream_type;
static PyObject *devices; /* By every name that has opened one; None for the default. */

/* A context variable that holds (stream, what it held before). Until some stream has been entered
 * it is NULL, and recording need not look. */
static PyObject *entered_streams;

static void stream_dealloc(PyObject *self)
{
    py_stream *stream = (py_stream *)self;
    if (stream->scope.id) fr_scope_close(stream->scope);
    fr_stream_release(stream->handle);
    PyTypeObject *type = Py_TYPE(self);
    PyObject_Free(self);
    Py_DECREF(type);
}

static py_stream *open_stream(py_device *device, fr_status (*open)(fr_device, fr_stream *))
{
    py_stream *stream = (py_stream *)PyType_GenericAlloc(stream_type, 0);
    if (!stream) return NULL;
    stream->device = device;
    py_wait wait;
    py_begin_wait(&wait);
    fr_status status = open(device->handle, &stream->handle);
    py_end_wait(&wait);
    if (status == FR_OK) {
        stream->scope = fr_scope_open(stream->handle);
        status = fr_scope_status(stream->scope);
    }
    if (!py_check(status)) Py_CLEAR(stream);
    return stream;
}

static void device_dealloc(PyObject *self)
{
    py_device *device = (py_device *)self;
    Py_XDECREF((PyObject *)device->default_stream);
    fr_device_release(device->handle);
    PyTypeObject *type = Py_TYPE(self);
    PyObject_Free(self);
    Py_DECREF(type);
}

/* A new object, whether or not the device has one already. NULL names the default device. */
static py_device *open_device(const char *name)
{
    py_device *device = (py_device *)PyType_GenericAlloc(device_type, 0);
    if (!device) return NULL;
    device->info.struct_size = sizeof device->info;
    py_wait wait;
    py_begin_wait(&wait);
    fr_status status = name ? fr_device_open(name, &device->handle) : FR_OK;
    if (status == FR_OK) status = fr_device_get_info(device->handle, &device->info);
    py_end_wait(&wait);
    if (py_check(status)) device->default_stream = open_stream(device, fr_device_default_stream);
    if (!device->default_stream) Py_CLEAR(device);
    return device;
}

/* Borrowed. `name` is a str or None. */
static py_device *device_named(PyObject *name)
{
    PyObject *known = PyDict_GetItemWithError(devices, name);
    if (known || PyErr_Occurred()) return (py_device *)known;
    Py_ssize_t length = 0;
    const char *text = name == Py_None ? NULL : PyUnicode_AsUTF8AndSize(name, &length);
    if (PyErr_Occurred() || (text && strlen(text) != (size_t)length))
        return (py_device *)py_raise(FR_ERROR_ARGUMENT, "%R is not a device's name", name);
    py_device *opened = open_device(text);
    if (!opened) return NULL;
    known = PyObject_CallMethod(devices, "setdefault", "sN", opened->info.name, opened);
    Py_XDECREF(known);
    return known && PyDict_SetItem(devices, name, known) == 0 ? (py_device *)known : NULL;
}

/* A new reference to the stream that was entered last, or to None. */
static PyObject *entered_stream(void)
{
    if (!entered_streams) return Py_NewRef(Py_None);
    static PyObject *get;
    if (!get && !(get = PyObject_GetAttrString(entered_streams, "get"))) return NULL;
    PyObject *link = PyObject_CallFunctionObjArgs(get, Py_None, NULL);
    if (!link || link == Py_None) return link;
    PyObject *stream = Py_XNewRef(PyTuple_GetItem(link, 0));
    Py_DECREF(link);
    return stream;
}

PyObject *py_entered_device(void)
{
    PyObject *stream = entered_stream();
    if (!stream) return NULL;
    PyObject *device = stream == Py_None ? Py_None : (PyObject *)((py_stream *)stream)->device;
    Py_DECREF(stream);
    return device;
}

py_device *py_take_device(const char *operation, PyObject *object)
{
    if (object && Py_IS_TYPE(object, device_type)) return (py_device *)object;
    if (object && PyUnicode_Check(object)) return device_named(object);
    if (object && object != Py_None)
        return (py_device *)py_refuse(operation, "a Device or a device's name", object);
    PyObject *entered = py_entered_device();
    return entered == Py_None ? device_named(Py_None) : (py_device *)entered;
}

py_stream *py_stream_for(py_device *device)
{
    if (entered_streams) {
        PyObject *stream = entered_stream();
        if (!stream || (stream != Py_None && ((py_stream *)stream)->device == device))
            return (py_stream *)stream;
        Py_DECREF(stream);
    }
    return (py_stream *)Py_NewRef((PyObject *)device->default_stream);
}

py_stream *py_entered_stream_or_cpu(void)
{
    PyObject *stream = entered_stream();
    if (stream != Py_None) return (py_stream *)stream;
    Py_DECREF(stream);
    PyObject *name = PyUnicode_FromString("cpu");
    py_device *cpu = name ? device_named(name) : NULL;
    Py_XDECREF(name);
    return cpu ? py_stream_for(cpu) : NULL;
}

static PyObject *device_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    (void)type;
    PyObject *name = Py_None;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "|O:Device", (char *[]){"name", NULL},
                                     &name))
        return NULL;
    return Py_XNewRef((PyObject *)py_take_device("Device", name));
}

static PyObject *device_name(PyObject *self)
{
    return PyUnicode_FromString(((py_device *)self)->info.name);
}

static PyObject *device_repr(PyObject *self)
{
    return PyUnicode_FromFormat("Device('%s')", ((py_device *)self)->info.name);
}

static PyObject *device_reduce(PyObject *self, PyObject *unused)
{
    (void)unused;
    return Py_BuildValue("O(N)", device_type, device_name(self));
}

static PyObject *device_info(PyObject *self, PyObject *unused)
{
    (void)unused;
    const fr_device_info *info = &((py_device *)self)->info;
    const char *description = info->description;
    return Py_BuildValue(
        "{sN sN sN sN sI sI sI sK sK sK}", "description",
        PyUnicode_DecodeUTF8(description, (Py_ssize_t)strlen(description), "replace"), "is_gpu",
        PyBool_FromLong(info->is_gpu), "has_float64", PyBool_FromLong(info->has_float64),
        "has_atomics64", PyBool_FromLong(info->has_atomics64), "compute_units", info->compute_units,
        "max_group_size", info->max_group_size, "subgroup_size", info->subgroup_size,
        "local_memory_bytes", info->local_memory_bytes, "memory_bytes", info->memory_bytes,
        "max_allocation_bytes", info->max_allocation_bytes);
}

static PyObject *get_name(PyObject *self, void *unused)
{
    (void)unused;
    return device_name(self);
}

static PyObject *get_default_stream(PyObject *self, void *unused)
{
    (void)unused;
    return Py_NewRef((PyObject *)((py_device *)self)->default_stream);
}

static PyMethodDef device_methods[] = {
    {"info", device_info, METH_NOARGS,
     "info($self, /)\n--\n\nThe maker's description, and what the device can do, as a dict."},
    {"__reduce__", device_reduce, METH_NOARGS, NULL},
    {0},
};

static PyGetSetDef device_properties[] = {
    {"name", get_name, NULL, "The full name, such as 'cuda:0'.", NULL},
    {"default_stream", get_default_stream, NULL, "Where work goes unless a stream is entered.",
     NULL},
    {0},
};

static PyType_Slot device_slots[] = {
    {Py_tp_doc, "Device(name=None)\n--\n\n"
                "A device: 'cpu', 'cuda', 'cuda:N', 'opencl' or 'opencl:N'.\n\n"
                "Without a name, the one that new arrays go to: the current stream's, or the one "
                "that\nFERRULE_DEVICE names, or the best GPU that works, or the CPU."},
    {Py_tp_new, device_new},
    {Py_tp_dealloc, device_dealloc},
    {Py_tp_str, device_name},
    {Py_tp_repr, device_repr},
    {Py_tp_methods, device_methods},
    {Py_tp_getset, device_properties},
    {0},
};

static PyObject *stream_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    (void)type;
    PyObject *name = Py_None;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "|O:Stream", (char *[]){"device", NULL},
                                     &name))
        return NULL;
    py_device *device = py_take_device("Stream", name);
    return device ? (PyObject *)open_stream(device, fr_stream_create) : NULL;
}

static PyObject *stream_repr(PyObject *self)
{
    const py_device *device = ((py_stream *)self)->device;
    return PyUnicode_FromFormat("<%sStream on %s>",
                                self == (PyObject *)device->default_stream ? "default " : "",
                                device->info.name);
}

static PyObject *stream_synchronize(PyObject *self, PyObject *unused)
{
    (void)unused;
    py_wait wait;
    py_begin_wait(&wait);
    fr_status status = fr_stream_synchronize(((py_stream *)self)->handle);
    py_end_wait(&wait);
    return py_check(status) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *stream_enter(PyObject *self, PyObject *unused)
{
    (void)unused;
    PyObject *variable = py_call_source("ferrule._streams", "enter", "(O)", self);
    if (!variable) return NULL;
    if (entered_streams)
        Py_DECREF(variable);
    else
        entered_streams = variable;
    return Py_NewRef(self);
}

static PyObject *stream_exit(PyObject *self, PyObject *unused)
{
    (void)unused;
    return py_call_source("ferrule._streams", "leave", "(O)", self);
}

static PyObject *get_device(PyObject *self, void *unused)
{
    (void)unused;
    return Py_NewRef((PyObject *)((py_stream *)self)->device);
}

static PyMethodDef stream_methods[] = {
    {"synchronize", stream_synchronize, METH_NOARGS,
     "synchronize($self, /)\n--\n\nWait for all the work that has been started on the stream."},
    {"__enter__", stream_enter, METH_NOARGS, NULL},
    {"__exit__", stream_exit, METH_VARARGS, NULL},
    {0},
};

static PyGetSetDef stream_properties[] = {
    {"device", get_device, NULL, "The device that it runs on.", NULL},
    {0},
};

static PyType_Slot stream_slots[] = {
    {Py_tp_doc, "Stream(device=None)\n--\n\n"
                "A new queue of work, which may overlap with other streams' work.\n\n"
                "Inside `with stream:`, new arrays go to its device, and operations on that device "
                "run\non it. That holds for the thread or asyncio task alone. Arrays cross streams "
                "freely."},
    {Py_tp_new, stream_new},
    {Py_tp_dealloc, stream_dealloc},
    {Py_tp_repr, stream_repr},
    {Py_tp_methods, stream_methods},
    {Py_tp_getset, stream_properties},
    {0},
};

static PyObject *current_stream(PyObject *module, PyObject *name)
{
    (void)module;
    py_device *device = py_take_device("current_stream", name);
    return device ? (PyObject *)py_stream_for(device) : NULL;
}

static PyMethodDef module_methods[] = {{"current_stream", current_stream, METH_O, NULL}, {0}};

bool py_add_devices(PyObject *module)
{
    enum { FLAGS = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE };
    static PyType_Spec device_spec = {"ferrule.Device", sizeof(py_device), 0, FLAGS, device_slots};
    static PyType_Spec stream_spec = {"ferrule.Stream", sizeof(py_stream), 0, FLAGS, stream_slots};
    return (devices = PyDict_New()) &&
           (device_type = (PyTypeObject *)PyType_FromSpec(&device_spec)) &&
           (stream_type = (PyTypeObject *)PyType_FromSpec(&stream_spec)) &&
           PyModule_AddType(module, device_type) == 0 &&
           PyModule_AddType(module, stream_type) == 0 &&
           PyModule_AddFunctions(module, module_methods) == 0;
}
