/* Device: one object for each device, found by its name. */
#include "binding.h"

#include <stdio.h>
#include <stdlib.h>
#include <structmember.h>
#include <time.h>
#include <unistd.h>

#define ADOPTED_KEY "adopted:"

static PyTypeObject *device_type;
static PyObject *listed;   /* By every name that has opened one; None for the default. */
static py_device *adopted; /* A chain of those that live and are attached. It holds no reference. */

void py_forget_adopted(py_device *device)
{
    for (py_device **link = &adopted; *link; link = &(*link)->next_adopted) {
        if (*link != device) continue;
        *link = device->next_adopted;
        break;
    }
    Py_CLEAR(device->attachment);
}

static void device_dealloc(PyObject *self)
{
    py_device *device = (py_device *)self;
    bool was_attached = device->attachment;
    py_forget_adopted(device);
    if (device->weak_references) PyObject_ClearWeakRefs(self);
    if (!device->is_detached) fr_device_release(device->handle);
    PyObject_Free(self);
    Py_DECREF(device_type);
    if (was_attached) py_collect_patiently();
}

/* A new reference, or NULL with no exception. */
static py_device *find_adopted(const char *name)
{
    for (py_device *device = adopted; device; device = device->next_adopted)
        if (strcmp(device->info.name, name) == 0 || strcmp(device->key, name) == 0)
            return (py_device *)Py_NewRef((PyObject *)device);
    return NULL;
}

/* These two give a new reference to the device's one object, which `fresh` becomes if it has none.
 */

static py_device *keep_adopted(py_device *fresh)
{
    static unsigned count;
    PyObject *attachment = PySet_New(NULL); /* Any object that takes weak references would do. */
    if (!attachment) return NULL;
    py_device *known = find_adopted(fresh->info.name);
    if (known) {
        Py_DECREF(attachment);
        return known;
    }
    snprintf(fresh->key, sizeof fresh->key, ADOPTED_KEY "%x.%llx.%x", (unsigned)getpid(),
             (unsigned long long)time(NULL), count++);
    fresh->attachment = attachment;
    fresh->next_adopted = adopted;
    adopted = fresh;
    return (py_device *)Py_NewRef((PyObject *)fresh);
}

static py_device *keep_listed(py_device *fresh)
{
    memcpy(fresh->key, fresh->info.name, sizeof fresh->info.name);
    py_stream *stream = py_default_stream(fresh);
    PyObject *known =
        stream ? PyObject_CallMethod(listed, "setdefault", "sO", fresh->info.name, fresh) : NULL;
    /* The default stream stays for good too. */
    if (known != (PyObject *)fresh) Py_XDECREF((PyObject *)stream);
    return (py_device *)known;
}

/* Adopted devices are numbered after the listed ones. */
static bool is_adopted_name(const char *name)
{
    static const char prefix[] = "opencl:";
    size_t count;
    return strncmp(name, prefix, sizeof prefix - 1) == 0 &&
           fr_device_count("opencl", &count) == FR_OK &&
           strtoul(name + sizeof prefix - 1, NULL, 10) >= count;
}

py_device *py_wrap_device(fr_device handle)
{
    py_device *fresh = (py_device *)PyType_GenericAlloc(device_type, 0);
    if (!fresh) {
        fr_device_release(handle);
        return NULL;
    }
    fresh->handle = handle;
    fresh->info.struct_size = sizeof fresh->info;
    py_wait wait;
    py_begin_wait(&wait); /* This is what opens the default device. */
    fr_status status = fr_device_get_info(handle, &fresh->info);
    bool is_adopted = status == FR_OK && is_adopted_name(fresh->info.name);
    py_end_wait(&wait);
    py_device *device = NULL;
    if (py_check(status) && !PyErr_Occurred())
        device = is_adopted ? keep_adopted(fresh) : keep_listed(fresh);
    Py_DECREF(fresh);
    return device;
}

static py_device *open_device(const char *name)
{
    py_device *device = find_adopted(name);
    if (device) return device;
    if (strncmp(name, ADOPTED_KEY, strlen(ADOPTED_KEY)) == 0)
        return (py_device *)py_raise(FR_ERROR_UNAVAILABLE,
                                     "the adopted device has gone, or is another process's");
    fr_device handle;
    py_wait wait;
    py_begin_wait(&wait);
    fr_status status = fr_device_open(name, &handle);
    py_end_wait(&wait);
    return py_check(status) ? py_wrap_device(handle) : NULL;
}

/* A new reference. `name` is a str or None. */
static py_device *device_named(PyObject *name)
{
    PyObject *known = PyDict_GetItemWithError(listed, name);
    if (known || PyErr_Occurred()) return (py_device *)Py_XNewRef(known);
    Py_ssize_t length = 0;
    const char *text = name == Py_None ? NULL : PyUnicode_AsUTF8AndSize(name, &length);
    if (PyErr_Occurred() || (text && strlen(text) != (size_t)length))
        return (py_device *)py_raise(FR_ERROR_ARGUMENT, "%R is not a device's name", name);
    py_device *device = text ? open_device(text) : py_wrap_device(FR_DEFAULT_DEVICE);
    if (device && !device->attachment && PyDict_SetItem(listed, name, (PyObject *)device) < 0)
        Py_CLEAR(device);
    return device;
}

static bool is_usable(const char *operation, const py_device *device)
{
    return !device->is_detached ||
           py_raise(FR_ERROR_UNAVAILABLE, "%s: %s has been detached", operation, device->info.name);
}

bool py_is_device(PyObject *object)
{
    return Py_IS_TYPE(object, device_type);
}

py_device *py_take_device(const char *operation, PyObject *object)
{
    if (py_is_device(object))
        return is_usable(operation, (py_device *)object) ? (py_device *)Py_NewRef(object) : NULL;
    if (PyUnicode_Check(object)) {
        /* The name is kept for good, so it must not be a subclass's, with its own equality. */
        PyObject *name = PyUnicode_FromObject(object);
        py_device *device = name ? device_named(name) : NULL;
        Py_XDECREF(name);
        return device;
    }
    if (object != Py_None)
        return (py_device *)py_refuse(operation, "a Device or a device's name", object);
    PyObject *entered = py_entered_device();
    if (entered != Py_None) return (py_device *)entered;
    Py_DECREF(entered);
    return device_named(Py_None);
}

static PyObject *device_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    (void)type;
    PyObject *name = Py_None;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "|O:Device", (char *[]){"name", NULL},
                                     &name))
        return NULL;
    return (PyObject *)py_take_device("Device", name);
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
    return Py_BuildValue("O(s)", device_type, ((py_device *)self)->key);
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
    return is_usable("default_stream", (py_device *)self)
               ? (PyObject *)py_default_stream((py_device *)self)
               : NULL;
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

static PyMemberDef device_members[] = {
    {"_key", T_STRING_INPLACE, offsetof(py_device, key), READONLY, NULL},
    {"_attachment", T_OBJECT, offsetof(py_device, attachment), READONLY, NULL},
    {"__weaklistoffset__", T_PYSSIZET, offsetof(py_device, weak_references), READONLY, NULL},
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
    {Py_tp_members, device_members},
    {0},
};

bool py_add_device(PyObject *module)
{
    static PyType_Spec spec = {"ferrule.Device", sizeof(py_device), 0, PY_TYPE_FLAGS, device_slots};
    if (!listed) listed = PyDict_New();
    return listed && py_add_type(module, &spec, NULL, &device_type);
}
