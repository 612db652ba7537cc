/* Stream, and the choice of one for new work. */
#include "binding.h"

#include <structmember.h>

static PyTypeObject *stream_type;

/* A context variable that holds (stream, what it held before). Until some stream has been entered
 * it is NULL, and recording need not look. */
static PyObject *entered_streams;

static void stream_dealloc(PyObject *self)
{
    py_stream *stream = (py_stream *)self;
    py_device *device = stream->device;
    if (device->default_stream == stream) device->default_stream = NULL;
    if (stream->weak_references) PyObject_ClearWeakRefs(self);
    fr_scope_close(stream->scope);
    fr_stream_release(stream->handle);
    device->stream_count--;
    PyObject_Free(self);
    Py_DECREF(stream_type);
    Py_DECREF(device);
    py_collect_now();
}

py_stream *py_wrap_stream(py_device *device, fr_status status, fr_stream handle)
{
    if (!py_check(status)) return NULL;
    fr_scope scope = fr_scope_open(handle);
    py_stream *stream = py_check(fr_scope_status(scope)) && !PyErr_Occurred()
                            ? PyObject_New(py_stream, stream_type)
                            : NULL;
    if (!stream) {
        fr_scope_close(scope);
        fr_stream_release(handle);
        return NULL;
    }
    *stream = (py_stream){stream->ob_base, handle, scope, device, NULL};
    Py_INCREF((PyObject *)device);
    device->stream_count++;
    return stream;
}

py_stream *py_default_stream(py_device *device)
{
    if (device->default_stream) return (py_stream *)Py_NewRef((PyObject *)device->default_stream);
    fr_stream handle;
    fr_status status = fr_device_default_stream(device->handle, &handle);
    return device->default_stream = py_wrap_stream(device, status, handle);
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
    if (!stream || stream == Py_None) return stream;
    PyObject *device = Py_NewRef((PyObject *)((py_stream *)stream)->device);
    Py_DECREF(stream);
    return device;
}

py_stream *py_stream_for(py_device *device)
{
    if (entered_streams) {
        PyObject *stream = entered_stream();
        if (!stream || (stream != Py_None && ((py_stream *)stream)->device == device))
            return (py_stream *)stream;
        Py_DECREF(stream);
    }
    return py_default_stream(device);
}

py_stream *py_take_stream(const char *operation, PyObject *object)
{
    py_device *device = py_take_device(operation, object);
    py_stream *stream = device ? py_stream_for(device) : NULL;
    Py_XDECREF((PyObject *)device);
    return stream;
}

py_stream *py_entered_stream_or_cpu(void)
{
    PyObject *entered = entered_stream();
    if (entered != Py_None) return (py_stream *)entered;
    Py_DECREF(entered);
    PyObject *name = PyUnicode_FromString("cpu");
    py_stream *stream = name ? py_take_stream("Device", name) : NULL;
    Py_XDECREF(name);
    return stream;
}

static PyObject *stream_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    (void)type;
    PyObject *name = Py_None;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "|O:Stream", (char *[]){"device", NULL},
                                     &name))
        return NULL;
    py_device *device = py_take_device("Stream", name);
    if (!device) return NULL;
    fr_stream handle;
    py_wait wait;
    py_begin_wait(&wait);
    fr_status status = fr_stream_create(device->handle, &handle);
    py_end_wait(&wait);
    py_stream *stream = py_wrap_stream(device, status, handle);
    Py_DECREF(device);
    return (PyObject *)stream;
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
    return py_check(status) && !PyErr_Occurred() ? Py_NewRef(Py_None) : NULL;
}

static PyObject *stream_mark(PyObject *self, PyObject *unused)
{
    (void)unused;
    py_wait wait;
    py_begin_wait(&wait);
    fr_event event = fr_stream_mark(((py_stream *)self)->handle);
    py_end_wait(&wait);
    return py_wrap_event(event);
}

static PyObject *stream_wait(PyObject *self, PyObject *object)
{
    fr_event event;
    if (!py_take_event("Stream.wait", object, &event)) return NULL;
    py_wait wait;
    py_begin_wait(&wait);
    fr_status status = fr_stream_wait_event(((py_stream *)self)->handle, event);
    py_end_wait(&wait);
    return py_check(status) && !PyErr_Occurred() ? Py_NewRef(Py_None) : NULL;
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
    {"mark", stream_mark, METH_NOARGS,
     "mark($self, /)\n--\n\n"
     "An Event that ends when the stream has done all that has been started on it so far."},
    {"wait", stream_wait, METH_O,
     "wait($self, event, /)\n--\n\n"
     "Hold back the work started from now on until the event has ended. The caller goes on.\n\n"
     "If the event fails, so does the work that was held back, or else the next that is started."},
    {"__enter__", stream_enter, METH_NOARGS, NULL},
    {"__exit__", stream_exit, METH_VARARGS, NULL},
    {0},
};

static PyGetSetDef stream_properties[] = {
    {"device", get_device, NULL, "The device that it runs on.", NULL},
    {0},
};

static PyMemberDef stream_members[] = {
    {"__weaklistoffset__", T_PYSSIZET, offsetof(py_stream, weak_references), READONLY, NULL},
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
    {Py_tp_members, stream_members},
    {0},
};

static PyObject *current_stream(PyObject *module, PyObject *name)
{
    (void)module;
    return (PyObject *)py_take_stream("current_stream", name);
}

static PyMethodDef module_methods[] = {{"current_stream", current_stream, METH_O, NULL}, {0}};

bool py_add_stream(PyObject *module)
{
    static PyType_Spec spec = {"ferrule.Stream", sizeof(py_stream), 0, PY_TYPE_FLAGS, stream_slots};
    return py_add_type(module, &spec, NULL, &stream_type) &&
           PyModule_AddFunctions(module, module_methods) == 0;
}
