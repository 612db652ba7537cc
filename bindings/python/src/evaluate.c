/* eval, async_eval, submit and explain, whose arrays may be inside lists, tuples and dicts. */
#include "words.h"

/* Pushes the container's items, last first, unless it has been met before. */
static bool open_container(PyObject *container, PyObject *seen, py_words *stack)
{
    PyObject *address = PyLong_FromVoidPtr(container);
    int was_seen = address ? PyDict_Contains(seen, address) : -1;
    bool is_new = was_seen == 0 && PyDict_SetItem(seen, address, container) == 0;
    Py_XDECREF(address);
    if (!is_new) return was_seen == 1;
    PyObject *sequence = PyDict_Check(container) ? PyDict_Values(container) : Py_NewRef(container);
    PyObject *items = sequence ? py_stored_items(sequence) : NULL;
    Py_XDECREF(sequence);
    bool is_whole = items;
    for (Py_ssize_t i = items ? PyTuple_Size(items) : 0; is_whole && i-- > 0;)
        is_whole = py_words_add_object(stack, PyTuple_GetItem(items, i));
    Py_XDECREF(items);
    return is_whole;
}

static bool gather_within(const char *operation, PyObject *root, PyObject **seen, py_words *arrays)
{
    py_words stack;
    py_words_begin(&stack);
    bool is_whole = py_words_add_object(&stack, root);
    while (is_whole && stack.count) {
        PyObject *item = stack.items[--stack.count].object;
        if (py_is_array(item))
            is_whole = py_words_add_object(arrays, item);
        else if (PyTuple_Check(item) || PyList_Check(item) || PyDict_Check(item))
            is_whole = (*seen || (*seen = PyDict_New())) && open_container(item, *seen, &stack);
        else if (!py_is_scalar(item) && !PyUnicode_Check(item) && item != Py_None)
            is_whole = py_refuse(operation, "arrays", item);
        Py_DECREF(item);
    }
    py_words_end_objects(&stack);
    return is_whole;
}

/* Only submit has events to wait for. */
typedef PyObject *action(const fr_array *arrays, size_t count, const py_events *after);

static PyObject *with_arrays(const char *operation, action *act, PyObject *const *arguments,
                             Py_ssize_t count, const py_events *after)
{
    py_words arrays, handles;
    py_words_begin(&arrays);
    py_words_begin(&handles);
    PyObject *seen = NULL, *result = NULL;
    bool is_whole = true;
    for (Py_ssize_t i = 0; is_whole && i < count; i++)
        is_whole = py_is_array(arguments[i])
                       ? py_words_add_object(&arrays, arguments[i])
                       : gather_within(operation, arguments[i], &seen, &arrays);
    Py_XDECREF(seen);
    const fr_array *items = is_whole ? py_words_handles(&handles, &arrays) : NULL;
    if (items) {
        py_words_lend(&arrays);
        result = act(items, arrays.count, after);
        py_words_take_back(&arrays);
    }
    py_words_end(&handles);
    py_words_end_objects(&arrays);
    return result;
}

static PyObject *evaluate(fr_status (*function)(const fr_array *, size_t), const fr_array *arrays,
                          size_t count)
{
    py_wait wait;
    py_begin_wait(&wait);
    fr_status status = function(arrays, count);
    py_end_wait(&wait);
    return py_check(status) && !PyErr_Occurred() ? Py_NewRef(Py_None) : NULL;
}

static PyObject *do_eval(const fr_array *arrays, size_t count, const py_events *after)
{
    (void)after;
    return evaluate(fr_eval, arrays, count);
}

static PyObject *do_async_eval(const fr_array *arrays, size_t count, const py_events *after)
{
    (void)after;
    return evaluate(fr_async_eval, arrays, count);
}

static PyObject *do_explain(const fr_array *arrays, size_t count, const py_events *after)
{
    (void)after;
    PyObject *result = NULL;
    for (size_t length = 4095; !result && !PyErr_Occurred();) {
        size_t capacity = length + 1;
        char *text = PyMem_Malloc(capacity);
        if (!text) return PyErr_NoMemory();
        py_wait wait;
        py_begin_wait(&wait);
        fr_status status = fr_explain(arrays, count, text, capacity, &length);
        py_end_wait(&wait);
        if (py_check(status) && !PyErr_Occurred() && length < capacity)
            result = PyUnicode_FromString(text);
        PyMem_Free(text);
    }
    return result;
}

#define FUNCTION(name)                                                                    \
    static PyObject *name(PyObject *module, PyObject *const *arguments, Py_ssize_t count) \
    {                                                                                     \
        (void)module;                                                                     \
        return with_arrays(#name, do_##name, arguments, count, NULL);                     \
    }
FUNCTION(eval)
FUNCTION(async_eval)
FUNCTION(explain)

static PyObject *do_submit(const fr_array *arrays, size_t count, const py_events *after)
{
    py_wait wait;
    py_begin_wait(&wait);
    fr_event event = fr_submit(arrays, count, after->items, after->count);
    py_end_wait(&wait);
    return py_wrap_event(event);
}

/* submit(arrays, after) */
static PyObject *submit(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *arrays, *events;
    py_events after;
    if (!PyArg_ParseTuple(arguments, "OO", &arrays, &events) ||
        !py_events_begin(&after, "submit", events))
        return NULL;
    PyObject *event = with_arrays("submit", do_submit, &arrays, 1, &after);
    py_events_end(&after);
    return event;
}

PyMethodDef py_evaluation_methods[] = {
    {"submit", submit, METH_VARARGS, NULL},
    {"eval", PY_FAST(eval),
     "eval($module, /, *arrays)\n--\n\n"
     "Compute the arrays together, so that they share kernels, and wait for them.\n\n"
     "They may be inside lists, tuples and dicts. Raises the first error that any of them "
     "carries."},
    {"async_eval", PY_FAST(async_eval),
     "async_eval($module, /, *arrays)\n--\n\n"
     "Start computing the arrays, as eval does, and return without waiting."},
    {"explain", PY_FAST(explain),
     "explain($module, /, *arrays)\n--\n\n"
     "The kernels that eval would launch, and why each value is stored. Runs nothing."},
    {0},
};
