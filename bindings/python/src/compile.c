/* Calls of compiled functions. _compile.py makes their traces. */
#include "function.h"
#include "tree.h"

/* The fields of a _Trace. */
enum { FUNCTION, LAYOUT, CONSTANTS, ADDRESSES, ENTERED_ADDRESS, RESULT_LAYOUT, RESULT_CONSTANTS };

static const py_function *function_of(PyObject *trace)
{
    return py_function_in(PyTuple_GetItem(trace, FUNCTION));
}

/* Whether the Arrays that are updated can give up their handles, so that their memory is reused. */
static bool can_give(const py_function *f, const py_words *arrays)
{
    for (size_t i = 0; f->updated_count && i < f->input_count; i++)
        if (f->is_updated[i] && ((py_array *)arrays->items[i].object)->borrowers) return false;
    return f->updated_count > 0;
}

/* A call that is given handles keeps the GIL, so that no thread finds an Array without one. */
static fr_status call_function(const py_function *f, fr_scope scope, const py_words *arrays,
                               const fr_array *inputs, bool gives, fr_array *outputs)
{
    py_wait wait;
    if (!gives) {
        py_words_lend(arrays);
        py_begin_wait(&wait);
    }
    fr_status status = fr_function_call(scope, f->handle, inputs, arrays->count,
                                        gives ? f->is_updated : NULL, outputs, f->output_count);
    if (!gives) py_end_wait(&wait);
    py_check(status); /* Before anything else can set the message. */
    if (!gives) py_words_take_back(arrays);
    return status;
}

/* Takes over the handles, whatever happens. */
static void update_inputs(const py_function *f, py_stream *stream, const py_words *arrays,
                          bool has_given, const fr_array *values)
{
    /* Dropping a stream can run Python, so first every Array gets a handle again. */
    for (size_t i = 0; has_given && i < f->input_count; i++)
        if (f->is_updated[i]) ((py_array *)arrays->items[i].object)->handle = *values++;
    for (size_t i = 0; f->updated_count && i < f->input_count; i++) {
        if (!f->is_updated[i]) continue;
        py_array *array = (py_array *)arrays->items[i].object;
        if (has_given) {
            py_stream *former = array->stream;
            array->stream = (py_stream *)Py_NewRef((PyObject *)stream);
            Py_DECREF(former);
        } else {
            PyObject *replacement = py_adopt(stream, *values++);
            if (replacement) py_rebind(array, replacement);
        }
    }
}

/* Adds the results to `arrays`, which brings the inputs. */
static bool run_function(const py_function *f, py_stream *stream, py_words *arrays,
                         const fr_array *inputs, fr_array *outputs)
{
    bool gives = can_give(f, arrays);
    if (call_function(f, stream->scope, arrays, inputs, gives, outputs) != FR_OK) {
        for (size_t i = 0; i < f->output_count; i++)
            fr_array_release(outputs[i]);
        return false;
    }
    size_t result_count = f->output_count - f->updated_count;
    update_inputs(f, stream, arrays, gives, outputs + result_count);
    for (size_t i = 0; i < result_count; i++) {
        PyObject *array = py_adopt(stream, outputs[i]);
        if (array) arrays->items[arrays->count++].object = array;
    }
    return !PyErr_Occurred();
}

static PyObject *run(PyObject *trace, py_words *arrays)
{
    const py_function *f = function_of(trace);
    if (!f) return NULL;
    py_stream *stream = py_stream_of_function(f);
    py_words inputs, outputs;
    py_words_begin(&inputs);
    py_words_begin(&outputs);
    bool is_done = stream && py_words_reserve(&outputs, f->output_count) &&
                   py_words_reserve(arrays, arrays->count + f->output_count) &&
                   py_words_handles(&inputs, arrays) &&
                   run_function(f, stream, arrays, &inputs.items->handle, &outputs.items->handle);
    py_words_end(&inputs);
    py_words_end(&outputs);
    Py_XDECREF((PyObject *)stream);
    return is_done ? py_unflatten(PyTuple_GetItem(trace, RESULT_LAYOUT), arrays,
                                  PyTuple_GetItem(trace, RESULT_CONSTANTS))
                   : NULL;
}

static bool has_same_bits(double x, double y)
{
    uint64_t p, q;
    memcpy(&p, &x, sizeof p);
    memcpy(&q, &y, sizeof q);
    return p == q;
}

static int prints_alike(PyObject *x, PyObject *y)
{
    PyObject *p = PyObject_Repr(x), *q = p ? PyObject_Repr(y) : NULL;
    int is_same = q ? PyObject_RichCompareBool(p, q, Py_EQ) : -1;
    Py_XDECREF(p);
    Py_XDECREF(q);
    return is_same;
}

/* Stricter than ==, which holds between 1, 1.0 and True, and between 0.0 and -0.0. Gives 1, 0 or
 * -1, as the functions below do. */
static int is_same_value(PyObject *x, PyObject *y)
{
    if (x == y) return 1;
    if (Py_TYPE(x) != Py_TYPE(y)) return 0;
    if (PyFloat_Check(x)) return has_same_bits(PyFloat_AsDouble(x), PyFloat_AsDouble(y));
    int is_equal = PyObject_RichCompareBool(x, y, Py_EQ);
    return is_equal == 1 && PyNumber_Check(x) && !PyLong_Check(x) ? prints_alike(x, y) : is_equal;
}

static int has_constants(PyObject *trace, const py_words *constants)
{
    int is_same = 1;
    for (size_t i = 0; is_same == 1 && i < constants->count; i++) {
        PyObject *found = constants->items[i].object;
        PyObject *address = PyTuple_GetItem(PyTuple_GetItem(trace, ADDRESSES), (Py_ssize_t)i);
        PyObject *value = PyTuple_GetItem(PyTuple_GetItem(trace, CONSTANTS), (Py_ssize_t)i);
        is_same =
            address == Py_None ? is_same_value(value, found) : PyLong_AsVoidPtr(address) == found;
    }
    return is_same;
}

static int suits(PyObject *trace, const py_tree *tree, const fr_array *inputs, PyObject *entered)
{
    const py_function *f = function_of(trace);
    if (!f) return -1;
    PyObject *layout = PyTuple_GetItem(trace, LAYOUT);
    size_t bytes = tree->layout.count * sizeof(py_word);
    if (PyLong_AsVoidPtr(PyTuple_GetItem(trace, ENTERED_ADDRESS)) != entered ||
        (size_t)Py_SIZE(layout) != bytes ||
        memcmp(PyBytes_AsString(layout), tree->layout.items, bytes) != 0 ||
        !fr_function_accepts(f->handle, inputs, tree->arrays.count))
        return 0;
    return has_constants(trace, &tree->constants);
}

/* A new reference, or NULL; the list then has that trace first. Comparing constants can run any
 * code, which may change the list. */
static PyObject *find_trace(PyObject *traces, const py_tree *tree, PyObject *entered)
{
    py_words handles;
    py_words_begin(&handles);
    const fr_array *inputs = py_words_handles(&handles, &tree->arrays);
    PyObject *trace = NULL;
    int is_found = inputs ? 0 : -1;
    Py_ssize_t i = 0;
    for (; is_found == 0 && i < PyList_Size(traces); i++) {
        trace = Py_NewRef(PyList_GetItem(traces, i));
        is_found = suits(trace, tree, inputs, entered);
        if (is_found != 1) Py_CLEAR(trace);
    }
    py_words_end(&handles);
    bool moves =
        trace && i > 1 && i <= PyList_Size(traces) && PyList_GetItem(traces, i - 1) == trace;
    if (moves &&
        (PyList_SetSlice(traces, i - 1, i, NULL) < 0 || PyList_Insert(traces, 0, trace) < 0))
        Py_CLEAR(trace);
    return trace;
}

/* call_compiled(traces, fall_back, tree) runs the trace that suits the tree of arguments, or else
 * gives fall_back(tree, the entered stream's device or None). */
static PyObject *call_compiled(PyObject *module, PyObject *const *arguments, Py_ssize_t count)
{
    (void)module;
    if (count != 3) return py_raise(FR_ERROR_TYPE, "call_compiled: expected 3 arguments");
    py_tree tree;
    py_tree_begin(&tree);
    PyObject *entered = py_entered_device();
    PyObject *trace = entered && py_flatten(&tree, arguments[2])
                          ? find_trace(arguments[0], &tree, entered)
                          : NULL;
    PyObject *result = trace ? run(trace, &tree.arrays) : NULL;
    py_tree_end(&tree);
    if (!trace && !PyErr_Occurred())
        result = PyObject_CallFunctionObjArgs(arguments[1], arguments[2], entered, NULL);
    Py_XDECREF(trace);
    Py_XDECREF(entered);
    return result;
}

/* run_trace(trace, arrays) */
static PyObject *run_trace(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *trace, *arrays;
    if (!PyArg_ParseTuple(arguments, "OO", &trace, &arrays)) return NULL;
    py_tree tree;
    py_tree_begin(&tree);
    PyObject *result = py_tree_add_arrays(&tree, arrays) ? run(trace, &tree.arrays) : NULL;
    py_tree_end(&tree);
    return result;
}

PyMethodDef py_compile_methods[] = {
    {"call_compiled", PY_FAST(call_compiled), NULL},
    {"run_trace", run_trace, METH_VARARGS, NULL},
    {0},
};
