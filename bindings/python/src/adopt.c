/* The host's own OpenCL queues as devices, and its CUDA streams as streams. */
#include "binding.h"

/* opencl_adopt(queue) */
static PyObject *opencl_adopt(PyObject *module, PyObject *object)
{
    (void)module;
    uint64_t queue;
    if (!py_take_natural("opencl.adopt", object, &queue)) return NULL;
    fr_device handle;
    py_wait wait;
    py_begin_wait(&wait);
    fr_status status = fr_opencl_adopt((void *)(uintptr_t)queue, &handle);
    py_end_wait(&wait);
    return py_check(status) ? (PyObject *)py_wrap_device(handle) : NULL;
}

/* opencl_detach(device) */
static PyObject *opencl_detach(PyObject *module, PyObject *object)
{
    (void)module;
    if (!py_is_device(object)) return py_refuse("opencl.detach", "a Device", object);
    py_device *device = (py_device *)object;
    if (device->is_detached) return Py_NewRef(Py_None);
    if (!device->attachment)
        return py_raise(FR_ERROR_ARGUMENT, "opencl.detach: %s was not adopted", device->info.name);
    /* The library would say so too, but only after taking the handle that these still need. */
    if (device->stream_count)
        return py_raise(FR_ERROR_BUSY,
                        "opencl.detach: %s still has arrays, streams, leases or pinned buffers",
                        device->info.name);
    device->is_detached = true;
    py_forget_adopted(device);
    py_wait wait;
    py_begin_wait(&wait);
    fr_status status = fr_opencl_detach(device->handle);
    py_end_wait(&wait);
    return py_check(status) && !PyErr_Occurred() ? Py_NewRef(Py_None) : NULL;
}

/* cuda_adopt(stream, owner, device) */
static PyObject *cuda_adopt(PyObject *module, PyObject *const *arguments, Py_ssize_t count)
{
    (void)module;
    py_call call;
    if (!py_call_begin(&call, "cuda.adopt", "~uOD", arguments, count)) return NULL;
    py_device *device = call.stream->device;
    PyObject *owner = Py_NewRef(arguments[1]);
    fr_stream handle;
    py_wait wait;
    py_begin_wait(&wait);
    fr_status status = fr_cuda_adopt(device->handle, (void *)(uintptr_t)call.values[0].natural,
                                     py_release_owner, owner, &handle);
    py_end_wait(&wait);
    py_stream *stream = py_wrap_stream(device, status, handle);
    py_call_end(&call);
    return (PyObject *)stream;
}

PyMethodDef py_adoption_methods[] = {
    {"opencl_adopt", opencl_adopt, METH_O, NULL},
    {"opencl_detach", opencl_detach, METH_O, NULL},
    {"cuda_adopt", PY_FAST(cuda_adopt), NULL},
    {0},
};
