/* Ports, as capsules. The library's callbacks only take notes, and _port.py runs the user's. So
 * those are where the garbage collector sees them, and closing a port is safe in a finalizer.
 *
 * Nothing here releases the GIL, which the callbacks need. */
#include "binding.h"

static const char capsule_name[] = "ferrule.port";

/* If it is no port, this raises, and gives the handle 0. */
static fr_port port_of(PyObject *capsule)
{
    return (fr_port){(uintptr_t)PyCapsule_GetPointer(capsule, capsule_name)};
}

/* The context is (a function that takes the note, the registration's number). */
static void take_note(void *context, fr_status status, const char *message)
{
    PyObject *text = PyUnicode_DecodeUTF8(message, (Py_ssize_t)strlen(message), "replace");
    PyObject *result =
        text ? PyObject_CallFunction(PyTuple_GetItem(context, 0), "((OzO))",
                                     PyTuple_GetItem(context, 1),
                                     status == FR_OK ? NULL : fr_status_name(status), text)
             : NULL;
    if (!result) PyErr_WriteUnraisable(context);
    Py_XDECREF(result);
    Py_XDECREF(text);
}

static void drop_context(void *context)
{
    Py_DECREF((PyObject *)context);
}

static void destroy_capsule(PyObject *capsule)
{
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    fr_port_close(port_of(capsule));
    PyErr_Restore(type, value, traceback);
}

/* port_open(): (port, descriptor) */
static PyObject *port_open(PyObject *module, PyObject *unused)
{
    (void)module, (void)unused;
    fr_port port;
    int descriptor;
    if (!py_check(fr_port_open(&port))) return NULL;
    PyObject *capsule =
        py_check(fr_port_get_descriptor(port, &descriptor))
            ? PyCapsule_New((void *)(uintptr_t)port.id, capsule_name, destroy_capsule)
            : NULL;
    if (!capsule) fr_port_close(port);
    return capsule ? Py_BuildValue("Ni", capsule, descriptor) : NULL;
}

/* port_watch_event(port, event, context) */
static PyObject *port_watch_event(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *capsule, *object, *context;
    fr_event event;
    if (!PyArg_ParseTuple(arguments, "OOO!", &capsule, &object, &PyTuple_Type, &context) ||
        !py_take_event("Port.watch", object, &event))
        return NULL;
    fr_status status =
        fr_port_watch_event(port_of(capsule), event, take_note, Py_NewRef(context), drop_context);
    return py_check(status) ? Py_NewRef(Py_None) : NULL;
}

/* port_watch_device(port, device, context) */
static PyObject *port_watch_device(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *capsule, *name, *context;
    if (!PyArg_ParseTuple(arguments, "OOO!", &capsule, &name, &PyTuple_Type, &context)) return NULL;
    py_device *device = py_take_device("Port.watch_device", name);
    bool is_watched =
        device && py_check(fr_port_watch_device(port_of(capsule), device->handle, take_note,
                                                Py_NewRef(context), drop_context));
    Py_XDECREF((PyObject *)device);
    return is_watched ? Py_NewRef(Py_None) : NULL;
}

static PyObject *port_dispatch(PyObject *module, PyObject *capsule)
{
    (void)module;
    return py_check(fr_port_dispatch(port_of(capsule), NULL)) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *port_close(PyObject *module, PyObject *capsule)
{
    (void)module;
    fr_port port = port_of(capsule);
    if (!port.id || PyCapsule_SetDestructor(capsule, NULL) < 0) return NULL;
    fr_port_close(port); /* Another thread may have done so. */
    return Py_NewRef(Py_None);
}

PyMethodDef py_port_methods[] = {
    {"port_open", port_open, METH_NOARGS, NULL},
    {"port_watch_event", port_watch_event, METH_VARARGS, NULL},
    {"port_watch_device", port_watch_device, METH_VARARGS, NULL},
    {"port_dispatch", port_dispatch, METH_O, NULL},
    {"port_close", port_close, METH_O, NULL},
    {0},
};
