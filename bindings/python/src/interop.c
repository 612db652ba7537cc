/* DLPack's capsules, and the pointers of __cuda_array_interface__. _interop.py has the protocols.
 */
#include "binding.h"

#include <stdlib.h>
#include <string.h>

static const char versioned_name[] = "dltensor_versioned", legacy_name[] = "dltensor";

static PyObject *raise_refusal(fr_status status)
{
    switch (status) {
    case FR_ERROR_ARGUMENT:
    case FR_ERROR_SHAPE:
    case FR_ERROR_TYPE:
    case FR_ERROR_LIMIT:
    case FR_ERROR_UNSUPPORTED:
    case FR_ERROR_UNAVAILABLE: return py_raise_last_as("exchange");
    default: return py_raise_last(status);
    }
}

/* From the tuple (copy, (device type, id), stream). */
static bool take_options(PyObject *tuple, fr_dlpack_options *options)
{
    PyObject *copy;
    long long stream;
    *options = (fr_dlpack_options){.struct_size = sizeof *options};
    if (!PyArg_ParseTuple(tuple, "O(ii)L", &copy, &options->device.type, &options->device.id,
                          &stream))
        return false;
    options->stream = stream;
    if (copy != Py_None) options->copy = PyObject_IsTrue(copy) ? FR_COPY_ALWAYS : FR_COPY_NEVER;
    return !PyErr_Occurred();
}

/* dlpack_device(device) */
static PyObject *dlpack_device(PyObject *module, PyObject *name)
{
    (void)module;
    py_device *device = py_take_device("from_dlpack", name);
    fr_dlpack_device named;
    bool is_named = device && py_check(fr_dlpack_get_device(device->handle, &named));
    Py_XDECREF((PyObject *)device);
    return is_named ? Py_BuildValue("ii", named.type, named.id) : NULL;
}

/* dlpack_stream(device type, id): what the producer must order its work before, or 0. */
static PyObject *dlpack_stream(PyObject *module, PyObject *arguments)
{
    (void)module;
    fr_dlpack_device device;
    if (!PyArg_ParseTuple(arguments, "ii", &device.type, &device.id)) return NULL;
    py_stream *stream = py_entered_stream_or_cpu();
    if (!stream) return NULL;
    int64_t native;
    py_wait wait;
    py_begin_wait(&wait);
    fr_status status = fr_dlpack_get_stream(stream->scope, device, &native);
    py_end_wait(&wait);
    Py_DECREF(stream);
    if (status != FR_OK) raise_refusal(status);
    return PyErr_Occurred() ? NULL : PyLong_FromLongLong(native);
}

/* An Array belongs to a stream of its own device, which the tensor has decided. */
static PyObject *wrap_import(fr_array handle)
{
    fr_array_info info = {.struct_size = sizeof info};
    fr_status status = fr_array_get_info(handle, &info);
    PyObject *name = status == FR_OK ? PyUnicode_FromString(info.device) : raise_refusal(status);
    py_stream *stream = name && !PyErr_Occurred() ? py_take_stream("from_dlpack", name) : NULL;
    PyObject *array = stream ? py_wrap(stream, fr_array_dup(stream->scope, handle)) : NULL;
    fr_array_release(handle);
    Py_XDECREF((PyObject *)stream);
    Py_XDECREF(name);
    return array;
}

/* Consumes the tensor, and the reference to the stream. */
static PyObject *import(py_stream *stream, void *tensor, bool is_versioned,
                        const fr_dlpack_options *options)
{
    py_wait wait;
    py_begin_wait(&wait);
    fr_array handle = is_versioned ? fr_from_dlpack(stream->scope, tensor, options)
                                   : fr_from_dlpack_legacy(stream->scope, tensor, options);
    py_end_wait(&wait);
    PyObject *array = wrap_import(handle);
    Py_DECREF(stream);
    return array;
}

/* from_capsule(capsule, options) */
static PyObject *from_capsule(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *capsule, *wishes;
    fr_dlpack_options options;
    if (!PyArg_ParseTuple(arguments, "OO", &capsule, &wishes) || !take_options(wishes, &options))
        return NULL;
    py_stream *stream = py_entered_stream_or_cpu();
    if (!stream) return NULL;
    bool is_versioned = PyCapsule_IsValid(capsule, versioned_name);
    if (!is_versioned && !PyCapsule_IsValid(capsule, legacy_name)) {
        Py_DECREF(stream);
        return py_refuse("from_dlpack", "an unused DLPack capsule from __dlpack__", capsule);
    }
    void *tensor = PyCapsule_GetPointer(capsule, is_versioned ? versioned_name : legacy_name);
    PyCapsule_SetName(capsule, is_versioned ? "used_dltensor_versioned" : "used_dltensor");
    return import(stream, tensor, is_versioned, &options);
}

/* A tensor whose context is the object that owns the memory. */
typedef struct {
    fr_dlpack_legacy managed;
    int64_t layout[]; /* The shape, then the strides. */
} owned_tensor;

static void release_owner(struct DLManagedTensor *self)
{
    owned_tensor *owned = (owned_tensor *)self;
    py_release_owner(owned->managed.context);
    free(owned);
}

static owned_tensor *describe_owned(const py_value *v)
{
    fr_ints shape = v[2].ints, strides = v[3].ints;
    size_t bytes = (size_t)shape.count * sizeof(int64_t);
    owned_tensor *owned = malloc(sizeof *owned + 2 * bytes);
    if (!owned) return (owned_tensor *)PyErr_NoMemory();
    bool has_strides = strides.count == shape.count;
    fr_dlpack_tensor tensor = {
        .data = (void *)(uintptr_t)v[1].natural,
        .device = {FR_DLPACK_CUDA, -1},
        .ndim = (int32_t)shape.count,
        .dtype = {(uint8_t)v[4].integer, (uint8_t)v[5].integer, 1},
        .shape = memcpy(owned->layout, shape.items, bytes),
        .strides = has_strides ? memcpy(owned->layout + shape.count, strides.items, bytes) : NULL,
    };
    owned->managed = (fr_dlpack_legacy){tensor, Py_NewRef(v[0].object), release_owner};
    return owned;
}

/* from_cuda_pointer(owner, address, shape, strides or (), type code, bits, options) */
static PyObject *from_cuda_pointer(PyObject *module, PyObject *const *arguments, Py_ssize_t count)
{
    (void)module;
    py_call call;
    if (!py_call_begin(&call, "asarray", "OussiiO", arguments, count)) return NULL;
    fr_dlpack_options options;
    owned_tensor *owned =
        take_options(call.values[6].object, &options) ? describe_owned(call.values) : NULL;
    PyObject *array =
        owned ? import((py_stream *)Py_NewRef((PyObject *)call.stream), owned, false, &options)
              : NULL;
    py_call_end(&call);
    return array;
}

/* A consumer renames the capsule, and calls the deleter itself. */
static void destroy_capsule(PyObject *capsule)
{
    if (PyCapsule_IsValid(capsule, versioned_name)) {
        void *tensor = PyCapsule_GetPointer(capsule, versioned_name);
        ((fr_dlpack_versioned *)tensor)->deleter(tensor);
    } else if (PyCapsule_IsValid(capsule, legacy_name)) {
        void *tensor = PyCapsule_GetPointer(capsule, legacy_name);
        ((fr_dlpack_legacy *)tensor)->deleter(tensor);
    }
    py_collect();
}

static PyObject *export(fr_array array, bool is_versioned, const fr_dlpack_options *options)
{
    struct DLManagedTensorVersioned *versioned = NULL;
    struct DLManagedTensor *legacy = NULL;
    py_wait wait;
    py_begin_wait(&wait);
    fr_status status = is_versioned ? fr_to_dlpack(array, options, &versioned)
                                    : fr_to_dlpack_legacy(array, options, &legacy);
    py_end_wait(&wait);
    if (status != FR_OK) return raise_refusal(status);
    PyObject *capsule = is_versioned ? PyCapsule_New(versioned, versioned_name, destroy_capsule)
                                     : PyCapsule_New(legacy, legacy_name, destroy_capsule);
    if (!capsule && versioned) ((fr_dlpack_versioned *)versioned)->deleter(versioned);
    if (!capsule && legacy) ((fr_dlpack_legacy *)legacy)->deleter(legacy);
    if (PyErr_Occurred()) Py_CLEAR(capsule); /* A signal's handler raised. */
    return capsule;
}

/* to_capsule(array, is versioned, options) */
static PyObject *to_capsule(PyObject *module, PyObject *const *arguments, Py_ssize_t count)
{
    (void)module;
    py_call call;
    if (!py_call_begin(&call, "__dlpack__", "~abO", arguments, count)) return NULL;
    fr_dlpack_options options;
    PyObject *capsule = take_options(call.values[2].object, &options)
                            ? export(call.values[0].array, call.values[1].flag, &options)
                            : NULL;
    py_call_end(&call);
    return capsule;
}

/* capsule_layout(versioned capsule): (address, strides, type code) */
static PyObject *capsule_layout(PyObject *module, PyObject *capsule)
{
    (void)module;
    const fr_dlpack_versioned *managed = PyCapsule_GetPointer(capsule, versioned_name);
    if (!managed) return NULL;
    const fr_dlpack_tensor *tensor = &managed->tensor;
    return Py_BuildValue("NNi", PyLong_FromVoidPtr(tensor->data),
                         py_ints_tuple(tensor->strides, tensor->ndim), tensor->dtype.code);
}

/* value_id(array): a number that changes whenever the Array is given another value. */
static PyObject *value_id(PyObject *module, PyObject *array)
{
    (void)module;
    if (!py_is_array(array)) return py_refuse("value_id", "an array", array);
    return PyLong_FromUnsignedLongLong(((py_array *)array)->handle.id);
}

PyMethodDef py_interop_methods[] = {
    {"dlpack_device", dlpack_device, METH_O, NULL},
    {"dlpack_stream", dlpack_stream, METH_VARARGS, NULL},
    {"from_capsule", from_capsule, METH_VARARGS, NULL},
    {"from_cuda_pointer", PY_FAST(from_cuda_pointer), NULL},
    {"to_capsule", PY_FAST(to_capsule), NULL},
    {"capsule_layout", capsule_layout, METH_O, NULL},
    {"value_id", value_id, METH_O, NULL},
    {0},
};
