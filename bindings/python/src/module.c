/* ferrule._core. The library's state is the process's, so the module's is too: every import shares
 * one set of types, and only one interpreter can have them. */
#include "binding.h"

#include <stdarg.h>

static PyMethodDef *const method_lists[] = {
    py_elementwise_methods, py_table_methods,      py_query_methods,  py_subscript_methods,
    py_upload_methods,      py_download_methods,   py_tuple_methods,  py_interop_methods,
    py_file_methods,        py_evaluation_methods, py_tree_methods,   py_compile_methods,
    py_function_methods,    py_port_methods,       py_buffer_methods, py_lease_methods,
    py_adoption_methods,    py_kernel_methods,
};

/* The package's modules that the extension calls, by name. They outlast sys.modules, which is
 * emptied before finalizers run at exit, and by programs that import afresh. */
static PyObject *sources;

static PyObject *source_named(const char *text)
{
    PyObject *name = PyUnicode_FromString(text);
    PyObject *module = name ? Py_XNewRef(PyDict_GetItemWithError(sources, name)) : NULL;
    if (!module && !PyErr_Occurred()) {
        module = PyImport_Import(name);
        if (module && PyDict_SetItem(sources, name, module) < 0) Py_CLEAR(module);
    }
    Py_XDECREF(name);
    return module;
}

PyObject *py_call_source(const char *module_name, const char *function_name, const char *format,
                         ...)
{
    va_list values;
    va_start(values, format);
    PyObject *arguments = Py_VaBuildValue(format, values);
    va_end(values);
    PyObject *module = arguments ? source_named(module_name) : NULL;
    PyObject *function = module ? PyObject_GetAttrString(module, function_name) : NULL;
    PyObject *result = function ? PyObject_CallObject(function, arguments) : NULL;
    Py_XDECREF(function);
    Py_XDECREF(module);
    Py_XDECREF(arguments);
    return result;
}

bool py_add_type(PyObject *module, PyType_Spec *spec, PyTypeObject *base, PyTypeObject **type)
{
    if (!*type) *type = (PyTypeObject *)PyType_FromSpecWithBases(spec, (PyObject *)base);
    return *type && PyModule_AddType(module, *type) == 0;
}

static bool refuse_import(const char *reason)
{
    PyErr_SetString(PyExc_ImportError, reason);
    return false;
}

/* Deleters take the GIL as the main interpreter's. An interpreter's dict ends with it, which tells
 * a second Py_Initialize from the first. */
static bool claim_interpreter(void)
{
    static const char key[] = "ferrule.sources";
    PyInterpreterState *interpreter = PyInterpreterState_Get();
    if (PyInterpreterState_GetID(interpreter) != 0)
        return refuse_import("ferrule works in the main interpreter, and not in a sub-interpreter");
    PyObject *notes = PyInterpreterState_GetDict(interpreter);
    if (!notes) return PyErr_NoMemory();
    if (sources)
        return PyDict_GetItemString(notes, key) ||
               refuse_import("ferrule cannot be imported again after Python has been finalized");
    sources = PyDict_New();
    if (sources && PyDict_SetItemString(notes, key, sources) < 0) Py_CLEAR(sources);
    return sources;
}

/* Putting the sources back gives a second import the first one's data types and exceptions. */
static int fill_module(PyObject *module)
{
    bool is_whole = claim_interpreter() && PyDict_Update(PyImport_GetModuleDict(), sources) == 0 &&
                    py_add_device(module) && py_add_stream(module) && py_add_events(module) &&
                    py_add_pinned(module) && py_add_array(module) &&
                    PyModule_AddObjectRef(module, "sources", sources) == 0 &&
                    PyModule_AddStringConstant(module, "version", fr_version()) == 0 &&
                    PyModule_AddIntConstant(module, "max_rank", FR_MAX_RANK) == 0;
    for (size_t i = 0; is_whole && i < PY_COUNT(method_lists); i++)
        is_whole = PyModule_AddFunctions(module, method_lists[i]) == 0;
    return is_whole ? 0 : -1;
}

PyMODINIT_FUNC PyInit__core(void)
{
    static PyModuleDef_Slot slots[] = {{Py_mod_exec, fill_module}, {0}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "ferrule._core",
                                     .m_slots = slots};
    return PyModuleDef_Init(&definition);
}
