/* ferrule._core. The library's state is the process's, so the module's is too. */
#include "binding.h"

static PyMethodDef *const method_lists[] = {
    py_elementwise_methods, py_table_methods,      py_query_methods, py_subscript_methods,
    py_upload_methods,      py_download_methods,   py_tuple_methods, py_interop_methods,
    py_file_methods,        py_evaluation_methods, py_tree_methods,  py_compile_methods,
    py_port_methods,        py_buffer_methods,     py_lease_methods, py_adoption_methods,
    py_kernel_methods,
};

PyMODINIT_FUNC PyInit__core(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "ferrule._core",
                                     .m_size = -1};
    PyObject *module = PyModule_Create(&definition);
    bool is_whole = module && py_add_device(module) && py_add_stream(module) &&
                    py_add_events(module) && py_add_pinned(module) && py_add_array(module) &&
                    PyModule_AddStringConstant(module, "version", fr_version()) == 0 &&
                    PyModule_AddIntConstant(module, "max_rank", FR_MAX_RANK) == 0;
    for (size_t i = 0; is_whole && i < PY_COUNT(method_lists); i++)
        is_whole = PyModule_AddFunctions(module, method_lists[i]) == 0;
    if (!is_whole) Py_CLEAR(module);
    return module;
}
