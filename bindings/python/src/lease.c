/* Leases, as capsules that end them. _lease.py has the class. */
#include "binding.h"

static const char capsule_name[] = "ferrule.lease";

/* The context is the array's Stream, through which the lease keeps the Device. */
static void destroy_capsule(PyObject *capsule)
{
    fr_lease_release((fr_lease){(uintptr_t)PyCapsule_GetPointer(capsule, capsule_name)});
    Py_XDECREF((PyObject *)PyCapsule_GetContext(capsule));
    py_collect_now();
}

/* Takes over the handle. */
static PyObject *describe(fr_lease lease, py_stream *stream)
{
    fr_lease_info info = {.struct_size = sizeof info};
    PyObject *capsule =
        !PyErr_Occurred() && py_check(fr_lease_get_info(lease, &info))
            ? PyCapsule_New((void *)(uintptr_t)lease.id, capsule_name, destroy_capsule)
            : NULL;
    if (!capsule) {
        fr_lease_release(lease);
        return NULL;
    }
    PyCapsule_SetContext(capsule, Py_NewRef((PyObject *)stream));
    return Py_BuildValue("NNKKNN", capsule, PyLong_FromVoidPtr(info.memory),
                         (unsigned long long)info.offset, (unsigned long long)info.bytes,
                         PyLong_FromVoidPtr(info.queue), PyLong_FromVoidPtr(info.context));
}

/* lease(array, is writable, queue): (capsule, memory, offset, bytes, queue, context) */
static PyObject *open_lease(PyObject *module, PyObject *const *arguments, Py_ssize_t count)
{
    (void)module;
    py_call call;
    if (!py_call_begin(&call, "Lease", "~abu", arguments, count)) return NULL;
    fr_lease_options options = {sizeof options, call.values[1].flag,
                                (void *)(uintptr_t)call.values[2].natural};
    fr_lease lease;
    py_wait wait;
    py_begin_wait(&wait);
    fr_status status = fr_lease_open(call.values[0].array, &options, &lease);
    py_end_wait(&wait);
    PyObject *result = py_check(status) ? describe(lease, call.stream) : NULL;
    py_call_end(&call);
    return result;
}

PyMethodDef py_lease_methods[] = {{"lease", PY_FAST(open_lease), NULL}, {0}};
