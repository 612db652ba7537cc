/* Makes a function of the module from each row of table.inc. */
#include "binding.h"

static PyObject *finish(py_call *call, const void *result, size_t size)
{
    if (size >= sizeof(fr_array))
        return py_call_results(call, result, size / sizeof(fr_array), size > sizeof(fr_array));
    bool is_done = py_check(*(const fr_status *)result) && !PyErr_Occurred();
    py_call_end(call);
    return is_done ? Py_NewRef(Py_None) : NULL;
}

static const fr_array *optional(const py_value *value)
{
    return value->array.id ? &value->array : NULL;
}

#define ROW(name, format, expression)                                                            \
    static PyObject *call_##name(PyObject *module, PyObject *const *arguments, Py_ssize_t count) \
    {                                                                                            \
        (void)module;                                                                            \
        py_call call;                                                                            \
        if (!py_call_begin(&call, #name, format, arguments, count)) return NULL;                 \
        __attribute__((unused)) const py_value *v = call.values;                                 \
        __attribute__((unused)) fr_scope s = call.stream->scope;                                 \
        __attribute__((unused)) fr_device device = call.stream->device->handle;                  \
        py_wait wait;                                                                            \
        if ((format)[0] == '~') py_begin_wait(&wait);                                            \
        __auto_type result = (expression);                                                       \
        if ((format)[0] == '~') py_end_wait(&wait);                                              \
        return finish(&call, &result, sizeof result);                                            \
    }
#include "table.inc"
#undef ROW

#define ROW(name, format, expression) {#name, PY_FAST(call_##name), NULL},
PyMethodDef py_table_methods[] = {
#include "table.inc" /* NOLINT(readability-duplicate-include) */
    {0},
};
