/* Errors, waits and element types, as Python sees them. */
#include "binding.h"

#include <stdarg.h>
#include <time.h>
#include <unistd.h>

/* Consumes `message`, which may be NULL. `system_code` is an errno value, or 0. */
static PyObject *error_for(const char *cause, PyObject *message, int system_code)
{
    if (!message) return NULL;
    return py_call_source("ferrule._errors", "error_for", "(sNi)", cause, message, system_code);
}

static PyObject *last_error_as(const char *cause)
{
    const char *message = fr_last_error();
    return error_for(cause, PyUnicode_DecodeUTF8(message, (Py_ssize_t)strlen(message), "replace"),
                     fr_last_errno());
}

PyObject *py_last_error(fr_status status)
{
    return last_error_as(fr_status_name(status));
}

/* Consumes `error`, which may be NULL. */
static PyObject *raise_error(PyObject *error)
{
    if (error) PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(error);
    return NULL;
}

PyObject *py_raise_last_as(const char *cause)
{
    return PyErr_Occurred() ? NULL : raise_error(last_error_as(cause));
}

PyObject *py_raise_last(fr_status status)
{
    return py_raise_last_as(fr_status_name(status));
}

PyObject *py_raise(fr_status status, const char *format, ...)
{
    if (PyErr_Occurred()) return NULL;
    va_list values;
    va_start(values, format);
    PyObject *message = PyUnicode_FromFormatV(format, values);
    va_end(values);
    return raise_error(error_for(fr_status_name(status), message, 0));
}

PyObject *py_refuse(const char *operation, const char *expected, PyObject *found)
{
    if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_TypeError)) return NULL;
    PyErr_Clear();
    PyObject *type = PyType_GetName(Py_TYPE(found));
    if (type) py_raise(FR_ERROR_TYPE, "%s: expected %s, not %U", operation, expected, type);
    Py_XDECREF(type);
    return NULL;
}

PyObject *py_overflow(const char *operation, PyObject *value, const char *what)
{
    PyErr_Clear();
    PyObject *message = PyUnicode_FromFormat("%s: %.80S does not fit %s", operation, value, what);
    /* Python refuses to print very long integers. */
    if (!message && PyErr_ExceptionMatches(PyExc_ValueError)) {
        PyErr_Clear();
        message = PyUnicode_FromFormat("%s: a huge integer does not fit %s", operation, what);
    }
    return raise_error(error_for(fr_status_name(FR_ERROR_OVERFLOW), message, 0));
}

int py_has_attribute(PyObject *object, const char *name)
{
    PyObject *value = PyObject_GetAttrString(object, name);
    Py_XDECREF(value);
    if (value) return 1;
    if (!PyErr_ExceptionMatches(PyExc_AttributeError)) return -1;
    PyErr_Clear();
    return 0;
}

PyObject *py_stored_items(PyObject *sequence)
{
    return PyTuple_Check(sequence) ? Py_NewRef(sequence) : PyList_AsTuple(sequence);
}

bool py_check_room(const char *operation, fr_ints shape, size_t bytes_each)
{
    static const double surely_there = 1 << 28; /* Asking takes a system call. */
    double bytes = (double)bytes_each;
    for (int64_t axis = 0; axis < shape.count && shape.items[axis]; axis++)
        bytes *= (double)shape.items[axis];
    return bytes <= surely_there ||
           bytes <= (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE) ||
           py_raise(FR_ERROR_NO_MEMORY, "%s: the host has no memory for so many items", operation);
}

static _Thread_local py_wait *current_wait;

static void set_current_wait(py_wait *wait)
{
    current_wait = wait;
    fr_set_interrupt(wait ? &wait->interrupt : NULL);
}

static bool has_signal_raised(void *context)
{
    py_wait *wait = context;
    PyEval_RestoreThread(wait->thread);
    set_current_wait(NULL); /* A handler may make calls of its own. */
    bool has_raised = PyErr_Occurred() || PyErr_CheckSignals() < 0;
    set_current_wait(wait);
    wait->thread = PyEval_SaveThread();
    return has_raised;
}

/* While a busy GPU keeps something waiting, each collection asks its driver, which takes longer
 * than recording an operation. So most are then passed over, until the next wait. */
enum { COLLECTIONS_PASSED_OVER = 15 };
static int collections_to_pass;

void py_collect(void)
{
    if (collections_to_pass)
        collections_to_pass--;
    else if (!PyErr_Occurred() && fr_collect())
        collections_to_pass = COLLECTIONS_PASSED_OVER;
}

/* Deleters run Python, which an exception that is on its way up must not meet. */
static size_t collect_aside(void)
{
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    size_t left = fr_collect();
    PyErr_Restore(type, value, traceback);
    return left;
}

void py_collect_now(void)
{
    collect_aside();
}

/* Inside a deleter nothing is collected, until the collection that called it goes on. */
static _Thread_local int deleters_running;

/* A driver's thread takes a moment even over a marker. A finalizer cannot wait for real work, which
 * may be behind an event that this thread has yet to complete. */
void py_collect_patiently(void)
{
    enum { FIRST_NANOSECONDS = 50000, PAUSES = 11 }; /* A tenth of a second in all. */
    if (deleters_running || !Py_IsInitialized()) return;
    for (int i = 0; collect_aside() && i < PAUSES; i++) {
        PyThreadState *thread = PyEval_SaveThread();
        nanosleep(&(struct timespec){.tv_nsec = (long)FIRST_NANOSECONDS << i}, NULL);
        PyEval_RestoreThread(thread);
    }
}

void py_release_owner(void *owner)
{
    if (!Py_IsInitialized()) return;
    PyGILState_STATE state = PyGILState_Ensure();
    deleters_running++;
    Py_DECREF((PyObject *)owner);
    deleters_running--;
    PyGILState_Release(state);
}

void py_begin_wait(py_wait *wait)
{
    wait->interrupt = (fr_interrupt){has_signal_raised, wait};
    wait->outer = current_wait;
    set_current_wait(wait);
    wait->thread = PyEval_SaveThread();
}

void py_end_wait(py_wait *wait)
{
    set_current_wait(wait->outer);
    PyEval_RestoreThread(wait->thread);
    collections_to_pass = 0;
}

static PyObject *dtype_objects[FR_COMPLEX128 + 1];

PyObject *py_dtype_object(fr_dtype dtype)
{
    if (!dtype_objects[dtype])
        dtype_objects[dtype] =
            py_call_source("ferrule._dtypes", "as_dtype", "(ss)", fr_dtype_name(dtype), "dtype");
    return Py_XNewRef(dtype_objects[dtype]);
}

bool py_take_dtype(const char *operation, PyObject *object, fr_dtype *dtype)
{
    *dtype = FR_DTYPE_DEFAULT;
    if (object == Py_None) return true;
    for (*dtype = FR_BOOL; *dtype <= FR_COMPLEX128; ++*dtype)
        if (dtype_objects[*dtype] == object) return true;

    PyObject *known = py_call_source("ferrule._dtypes", "as_dtype", "(Os)", object, operation);
    if (!known) return false;
    Py_DECREF(known); /* Its module keeps it. */
    for (*dtype = FR_BOOL; *dtype <= FR_COMPLEX128; ++*dtype) {
        PyObject *candidate = py_dtype_object(*dtype);
        if (!candidate) return false;
        Py_DECREF(candidate);
        if (candidate == known) return true;
    }
    return py_refuse(operation, "one of Ferrule's data types", object);
}

fr_dtype_info py_dtype_info(fr_dtype dtype)
{
    fr_dtype_info info = {.struct_size = sizeof info};
    fr_dtype_get_info(dtype, &info);
    return info;
}
