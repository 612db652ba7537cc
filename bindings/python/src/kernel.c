/* Custom kernels. _kernel.py prepares their arguments. */
#include "binding.h"

static const char capsule_name[] = "ferrule.kernel";

static void destroy_capsule(PyObject *capsule)
{
    fr_kernel *kernel = PyCapsule_GetPointer(capsule, capsule_name);
    fr_kernel_release(*kernel);
    PyMem_Free(kernel);
}

/* Takes over the handle. */
static PyObject *wrap_kernel(fr_kernel handle)
{
    fr_kernel *kernel = PyMem_Malloc(sizeof *kernel);
    if (kernel) *kernel = handle;
    PyObject *capsule =
        kernel ? PyCapsule_New(kernel, capsule_name, destroy_capsule) : PyErr_NoMemory();
    if (capsule) return capsule;
    fr_kernel_release(handle);
    PyMem_Free(kernel);
    return NULL;
}

/* The strings of a tuple of bytes, which keeps them. */
static const char **take_strings(py_call *call, PyObject *tuple, size_t *count)
{
    if (!PyTuple_Check(tuple)) {
        py_refuse(call->name, "a tuple", tuple);
        return NULL;
    }
    Py_ssize_t size = PyTuple_Size(tuple);
    const char **strings = py_call_memory(call, (size_t)size, sizeof *strings);
    for (Py_ssize_t i = 0; strings && i < size; i++)
        if (PyBytes_AsStringAndSize(PyTuple_GetItem(tuple, i), (char **)&strings[i], NULL) < 0)
            return NULL;
    *count = (size_t)size;
    return strings;
}

/* `texts` are the source, the name, the path and the folders; `pairs` are each define's name and
 * value. */
static bool take_options(py_call *call, PyObject *texts, PyObject *pairs,
                         fr_kernel_options *options, const char **source, const char **name)
{
    enum { SOURCE, NAME, PATH, FOLDERS };
    size_t text_count, pair_count;
    const char **strings = take_strings(call, texts, &text_count);
    const char **halves = strings ? take_strings(call, pairs, &pair_count) : NULL;
    fr_define *defines = halves ? py_call_memory(call, pair_count / 2, sizeof *defines) : NULL;
    if (!defines) return false;
    if (text_count < FOLDERS) return py_raise(FR_ERROR_ARGUMENT, "Kernel: too few texts");
    for (size_t i = 0; i < pair_count / 2; i++)
        defines[i] = (fr_define){halves[2 * i], halves[2 * i + 1]};
    *source = strings[SOURCE];
    *name = *strings[NAME] ? strings[NAME] : NULL;
    options->path = *strings[PATH] ? strings[PATH] : NULL;
    options->defines = defines;
    options->define_count = pair_count / 2;
    options->include_folders = strings + FOLDERS;
    options->include_folder_count = text_count - FOLDERS;
    return true;
}

/* (texts, defines, language, unchecked, "cpu"). The last spares opening a GPU. */
static PyObject *kernel_create(PyObject *module, PyObject *const *arguments, Py_ssize_t count)
{
    (void)module;
    py_call call;
    if (!py_call_begin(&call, "Kernel", "OOibD", arguments, count)) return NULL;
    fr_kernel_options options = {sizeof options, (fr_language)call.values[2].integer,
                                 .unchecked = call.values[3].flag};
    const char *source = NULL, *name = NULL;
    PyObject *capsule = NULL;
    if (take_options(&call, arguments[0], arguments[1], &options, &source, &name)) {
        fr_kernel kernel;
        PyThreadState *thread = PyEval_SaveThread();
        fr_status status = fr_kernel_create(source, name, &options, &kernel);
        PyEval_RestoreThread(thread);
        if (py_check(status)) capsule = wrap_kernel(kernel);
    }
    py_call_end(&call);
    return capsule;
}

static PyObject *describe_parameter(fr_kernel kernel, size_t index)
{
    fr_parameter_info info = {.struct_size = sizeof info};
    if (!py_check(fr_kernel_get_parameter(kernel, index, &info))) return NULL;
    return Py_BuildValue("ssiNIK", info.name, info.type, (int)info.kind,
                         info.dtype ? py_dtype_object(info.dtype) : Py_NewRef(Py_None), info.lanes,
                         (unsigned long long)info.bytes);
}

/* The name, and for each parameter (name, type, kind, dtype, lanes, bytes). */
static PyObject *kernel_describe(PyObject *module, PyObject *capsule)
{
    (void)module;
    const fr_kernel *kernel = PyCapsule_GetPointer(capsule, capsule_name);
    fr_kernel_info info = {.struct_size = sizeof info};
    if (!kernel || !py_check(fr_kernel_get_info(*kernel, &info))) return NULL;
    PyObject *parameters = PyTuple_New((Py_ssize_t)info.parameter_count);
    for (size_t i = 0; parameters && i < info.parameter_count; i++) {
        PyObject *parameter = describe_parameter(*kernel, i);
        if (!parameter || PyTuple_SetItem(parameters, (Py_ssize_t)i, parameter) < 0)
            Py_CLEAR(parameters);
    }
    return parameters ? Py_BuildValue("sN", info.name, parameters) : NULL;
}

static bool take_whole_number(const char *operation, PyObject *object, fr_argument *argument)
{
    int overflow;
    argument->integer = PyLong_AsLongLongAndOverflow(object, &overflow);
    argument->kind = overflow ? FR_ARGUMENT_UNSIGNED : FR_ARGUMENT_INTEGER;
    return !overflow || py_take_natural(operation, object, &argument->unsigned_integer);
}

/* A size of local memory comes in a tuple. */
static bool take_argument(py_call *call, PyObject *object, fr_argument *argument)
{
    *argument = (fr_argument){.kind = FR_ARGUMENT_ARRAY};
    if (PyLong_Check(object)) return take_whole_number(call->name, object, argument);
    if (PyFloat_Check(object)) {
        *argument = (fr_argument){FR_ARGUMENT_REAL, .real = PyFloat_AsDouble(object)};
    } else if (PyBytes_Check(object)) {
        *argument = (fr_argument){FR_ARGUMENT_BYTES, .bytes = PyBytes_AsString(object),
                                  .size = (uint64_t)PyBytes_Size(object)};
    } else if (PyTuple_Check(object) && PyTuple_Size(object) == 1) {
        argument->kind = FR_ARGUMENT_LOCAL;
        return py_take_natural("Local", PyTuple_GetItem(object, 0), &argument->size);
    } else {
        return py_take_array(call, object, &argument->array);
    }
    return true;
}

static fr_argument *take_arguments(py_call *call, PyObject *tuple)
{
    Py_ssize_t count = PyTuple_Size(tuple);
    fr_argument *arguments =
        count < 0 ? NULL : py_call_memory(call, (size_t)count, sizeof *arguments);
    for (Py_ssize_t i = 0; arguments && i < count; i++)
        if (!take_argument(call, PyTuple_GetItem(tuple, i), &arguments[i])) return NULL;
    return arguments;
}

/* (capsule, arguments, grid, group, device). A launch may wait if it has no results, since it then
 * starts at once, and if the kernel prints. */
static PyObject *kernel_launch(PyObject *module, PyObject *const *arguments, Py_ssize_t count)
{
    (void)module;
    const fr_kernel *kernel = count > 0 ? PyCapsule_GetPointer(arguments[0], capsule_name) : NULL;
    fr_kernel_info info = {.struct_size = sizeof info};
    if (!kernel) return py_raise(FR_ERROR_TYPE, "kernel_launch: expected a kernel");
    if (!py_check(fr_kernel_get_info(*kernel, &info))) return NULL;
    py_call call;
    bool waits = !info.result_count || info.prints;
    if (!py_call_begin(&call, info.name, waits ? "~OOssD" : "OOssD", arguments, count)) return NULL;
    fr_argument *given = take_arguments(&call, arguments[1]);
    fr_array *results = given ? py_call_memory(&call, info.result_count, sizeof *results) : NULL;
    if (!results) {
        py_call_end(&call);
        return NULL;
    }
    size_t given_count = (size_t)PyTuple_Size(arguments[1]);
    py_wait wait;
    if (call.waits) py_begin_wait(&wait);
    fr_status status =
        fr_kernel_launch(call.stream->scope, *kernel, given, given_count, call.values[2].ints,
                         call.values[3].ints, results, info.result_count);
    if (call.waits) py_end_wait(&wait);
    if (status == FR_OK || info.result_count)
        return py_call_results(&call, results, info.result_count, true);
    py_raise_last(status);
    py_call_end(&call);
    return NULL;
}

PyMethodDef py_kernel_methods[] = {
    {"kernel_create", PY_FAST(kernel_create), NULL},
    {"kernel_describe", kernel_describe, METH_O, NULL},
    {"kernel_launch", PY_FAST(kernel_launch), NULL},
    {0},
};
