/* Making functions, transforming them, and recording their operations. */
#include "function.h"

static const char capsule_name[] = "ferrule.function";

static void free_function(py_function *f)
{
    fr_function_release(f->handle);
    Py_XDECREF(f->device);
    PyMem_Free(f);
}

static void destroy_capsule(PyObject *capsule)
{
    free_function(PyCapsule_GetPointer(capsule, capsule_name));
}

const py_function *py_function_in(PyObject *capsule)
{
    return capsule ? PyCapsule_GetPointer(capsule, capsule_name) : NULL;
}

py_stream *py_stream_of_function(const py_function *f)
{
    return f->device ? py_take_stream("compile", f->device) : py_entered_stream_or_cpu();
}

/* Takes over the handle, which a call has just given with this status. `device` may be NULL, and so
 * may `updated`, a tuple with a bool for each input. */
static PyObject *wrap(fr_status status, fr_function handle, PyObject *device, PyObject *updated)
{
    fr_function_info info = {.struct_size = sizeof info};
    if (!py_check(status) || !py_check(fr_function_get_info(handle, &info))) return NULL;
    py_function *f = PyMem_Calloc(1, sizeof *f + info.input_count * sizeof(bool));
    if (!f) {
        fr_function_release(handle);
        return PyErr_NoMemory();
    }
    *f = (py_function){handle, Py_XNewRef(device), info.input_count, info.output_count, 0};
    for (size_t i = 0; updated && i < f->input_count; i++) {
        f->is_updated[i] = PyTuple_GetItem(updated, (Py_ssize_t)i) == Py_True;
        f->updated_count += f->is_updated[i];
    }
    PyObject *capsule = PyErr_Occurred() ? NULL : PyCapsule_New(f, capsule_name, destroy_capsule);
    if (!capsule) free_function(f);
    return capsule;
}

/* function(inputs, outputs, updated or None) */
static PyObject *make_function(PyObject *module, PyObject *const *arguments, Py_ssize_t count)
{
    (void)module;
    py_call call;
    if (!py_call_begin(&call, "compile", "AAO", arguments, count)) return NULL;
    py_arrays inputs = call.values[0].arrays, outputs = call.values[1].arrays;
    PyObject *device = call.peer ? PyUnicode_FromString(call.stream->device->info.name) : NULL;
    PyObject *capsule = NULL;
    if (device || !call.peer) {
        fr_function made;
        fr_status status =
            fr_function_create(inputs.items, inputs.count, outputs.items, outputs.count, &made);
        capsule = wrap(status, made, device, arguments[2] == Py_None ? NULL : arguments[2]);
    }
    Py_XDECREF(device);
    py_call_end(&call);
    return capsule;
}

/* The integers of a tuple, for PyMem_Free. */
static int64_t *take_integers(PyObject *tuple, fr_ints *ints)
{
    Py_ssize_t count = PyTuple_Size(tuple);
    int64_t *items = count < 0 ? NULL : PyMem_Calloc((size_t)count + 1, sizeof *items);
    if (!items) return count < 0 ? NULL : (int64_t *)PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *item = PyTuple_GetItem(tuple, i);
        items[i] = FR_UNMAPPED;
        if (item != Py_None && !py_take_integer("vmap", item, &items[i])) {
            PyMem_Free(items);
            return NULL;
        }
    }
    *ints = (fr_ints){items, count};
    return items;
}

typedef fr_status derivative(fr_function function, fr_ints inputs, fr_function *result);

/* Each takes a function and a tuple of its inputs' places. */
static PyObject *differentiate(derivative *transform, PyObject *arguments)
{
    PyObject *capsule, *places;
    if (!PyArg_ParseTuple(arguments, "OO", &capsule, &places)) return NULL;
    const py_function *f = py_function_in(capsule);
    fr_ints inputs;
    int64_t *items = f ? take_integers(places, &inputs) : NULL;
    if (!items) return NULL;
    fr_function made;
    fr_status status = transform(f->handle, inputs, &made);
    PyMem_Free(items);
    return wrap(status, made, f->device, NULL);
}

#define DERIVATIVE(name)                                              \
    static PyObject *name##_of(PyObject *module, PyObject *arguments) \
    {                                                                 \
        (void)module;                                                 \
        return differentiate(fr_##name, arguments);                   \
    }
DERIVATIVE(jvp)
DERIVATIVE(vjp)
DERIVATIVE(value_and_grad)

/* vmap_of(function, size, input_axes, output_axes), whose axes may be None. */
static PyObject *vmap_of(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *capsule, *of_inputs, *of_outputs, *result = NULL;
    long long size;
    if (!PyArg_ParseTuple(arguments, "OLOO", &capsule, &size, &of_inputs, &of_outputs)) return NULL;
    const py_function *f = py_function_in(capsule);
    fr_ints input_axes = {0}, output_axes = {0};
    int64_t *input_items = f ? take_integers(of_inputs, &input_axes) : NULL;
    int64_t *output_items = input_items ? take_integers(of_outputs, &output_axes) : NULL;
    if (output_items) {
        fr_function made;
        fr_status status = fr_vmap(f->handle, size, input_axes, output_axes, &made);
        result = wrap(status, made, f->device, NULL);
    }
    PyMem_Free(input_items);
    PyMem_Free(output_items);
    return result;
}

/* with_rules(function, jvp or None, vjp or None) */
static PyObject *with_rules(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *capsule, *jvp, *vjp;
    if (!PyArg_ParseTuple(arguments, "OOO", &capsule, &jvp, &vjp)) return NULL;
    const py_function *f = py_function_in(capsule);
    const py_function *forward = f && jvp != Py_None ? py_function_in(jvp) : NULL;
    const py_function *reverse = f && vjp != Py_None ? py_function_in(vjp) : NULL;
    if (!f || PyErr_Occurred()) return NULL;
    fr_function made;
    fr_status status = fr_custom_derivative(f->handle, forward ? &forward->handle : NULL,
                                            reverse ? &reverse->handle : NULL, &made);
    return wrap(status, made, f->device, NULL);
}

/* apply(function, arrays) gives a tuple of pending arrays. */
static PyObject *apply(PyObject *module, PyObject *const *arguments, Py_ssize_t count)
{
    (void)module;
    const py_function *f = count == 2 ? py_function_in(arguments[0]) : NULL;
    if (!f) return py_raise(FR_ERROR_TYPE, "apply: expected a function and its inputs");
    PyObject *all[] = {arguments[1], f->device ? f->device : Py_None};
    py_call call;
    if (!py_call_begin(&call, "apply", "AD", all, PY_COUNT(all))) return NULL;
    py_arrays inputs = call.values[0].arrays;
    fr_array *outputs = py_call_memory(&call, f->output_count, sizeof *outputs);
    if (!outputs) {
        py_call_end(&call);
        return NULL;
    }
    fr_function_apply(call.stream->scope, f->handle, inputs.items, inputs.count, outputs,
                      f->output_count);
    return py_call_results(&call, outputs, f->output_count, true);
}

PyMethodDef py_function_methods[] = {
    {"function", PY_FAST(make_function), NULL},
    {"jvp_of", jvp_of, METH_VARARGS, NULL},
    {"vjp_of", vjp_of, METH_VARARGS, NULL},
    {"value_and_grad_of", value_and_grad_of, METH_VARARGS, NULL},
    {"vmap_of", vmap_of, METH_VARARGS, NULL},
    {"with_rules", with_rules, METH_VARARGS, NULL},
    {"apply", PY_FAST(apply), NULL},
    {0},
};
