/* What the parts of the extension share. Functions that return NULL, false or -1 have set a Python
 * exception. Everything here needs the GIL. */
#ifndef FR_PYTHON_BINDING_H
#define FR_PYTHON_BINDING_H

#include <Python.h>

#include <ferrule/ferrule.h>
#include <string.h>

#define PY_COUNT(items) (sizeof(items) / sizeof *(items))
#define PY_FAST(function) (PyCFunction)(void (*)(void))(function), METH_FASTCALL
#define PY_TYPE_FLAGS (Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE)

/* module.c */

/* Calls a function of the package's Python source, such as ("ferrule._dtypes", "as_dtype"), with
 * the arguments that `format` gives Py_BuildValue, which must make a tuple. */
PyObject *py_call_source(const char *module, const char *function, const char *format, ...);

/* Makes a type, unless an earlier import has, and adds it to the module. `base` may be NULL. */
bool py_add_type(PyObject *module, PyType_Spec *spec, PyTypeObject *base, PyTypeObject **type);

/* support.c */

/* The exception that py_raise_last would raise. */
PyObject *py_last_error(fr_status status);

/* Raises the exception for `status`, with fr_last_error() or a PyUnicode_FromFormat message. An
 * exception that is set already, as by a signal handler, stays. */
PyObject *py_raise_last(fr_status status);
PyObject *py_raise(fr_status status, const char *format, ...);

/* fr_last_error(), as the exception for one of the causes in _errors.py. */
PyObject *py_raise_last_as(const char *cause);

/* Raises "operation: expected EXPECTED, not a TYPE", in place of any TypeError that is set. */
PyObject *py_refuse(const char *operation, const char *expected, PyObject *found);

/* Raises "operation: VALUE does not fit WHAT", in place of any exception that is set. */
PyObject *py_overflow(const char *operation, PyObject *value, const char *what);

static inline bool py_check(fr_status status)
{
    return status == FR_OK || py_raise_last(status);
}

/* 1, 0 or -1. Unlike PyObject_HasAttr, it hides no exception but AttributeError. */
int py_has_attribute(PyObject *object, const char *name);

/* A tuple of the items that a list or tuple stores, whatever a subclass's __iter__ would give. */
PyObject *py_stored_items(PyObject *sequence);

/* Raises MemoryError unless the host has so many bytes for each item of a shape, counting as far as
 * its first empty axis. Making the items one by one would have the system end the process. */
bool py_check_room(const char *operation, fr_ints shape, size_t bytes_each);

/* Between these two the GIL is released, and Ctrl-C ends the library's waits. */
typedef struct py_wait {
    PyThreadState *thread;
    fr_interrupt interrupt;
    struct py_wait *outer; /* The wait whose deleter makes this one, or NULL. */
} py_wait;
void py_begin_wait(py_wait *wait);
void py_end_wait(py_wait *wait);

/* After a release: these give back what is other libraries' and no longer needed, and cannot fail.
 * The first is cheap enough for every array, but may put it off. The last gives a device that has
 * nearly finished a moment to do so, without the GIL. */
void py_collect(void);
void py_collect_now(void);
void py_collect_patiently(void);

/* A deleter whose context is a reference to an object. It needs no GIL. */
void py_release_owner(void *owner);

/* A new reference to the Python object for a type, and the type of such an object. None is
 * FR_DTYPE_DEFAULT. */
PyObject *py_dtype_object(fr_dtype dtype);
bool py_take_dtype(const char *operation, PyObject *object, fr_dtype *dtype);

fr_dtype_info py_dtype_info(fr_dtype dtype);

/* device.c */

/* There is one for each device. A listed device's is never freed, and an adopted one's goes with
 * its last reference. */
typedef struct py_device {
    PyObject ob_base;
    fr_device handle;
    fr_device_info info;
    /* What a pickle calls it. An adopted device's name passes to the next, so it has another key.
     */
    char key[48];
    struct py_stream *default_stream; /* Not a reference, which would make a cycle. May be NULL. */
    size_t stream_count;
    PyObject *weak_references;
    /* NULL unless it is adopted and attached. Caches refer to this weakly, to know when to let go.
     */
    PyObject *attachment;
    struct py_device *next_adopted;
    bool is_detached; /* Its handle has been released. */
} py_device;

bool py_is_device(PyObject *object);

/* A new reference. `object` is a Device or a name; for None, the current stream's device. */
py_device *py_take_device(const char *operation, PyObject *object);

/* Takes over the handle, and gives a new reference to the object for its device. */
py_device *py_wrap_device(fr_device handle);

/* Has an adopted device no longer found by name, and ends its attachment. */
void py_forget_adopted(py_device *device);

/* stream.c */

/* Its scope owns the handles of arrays, each of which keeps it alive. It keeps its device alive. */
typedef struct py_stream {
    PyObject ob_base;
    fr_stream handle;
    fr_scope scope;
    py_device *device;
    PyObject *weak_references;
} py_stream;

/* Takes over the handle, which a call has just given with this status. */
py_stream *py_wrap_stream(py_device *device, fr_status status, fr_stream handle);

/* A new reference. */
py_stream *py_default_stream(py_device *device);

/* A new reference to the device of the stream that was entered last, or to None. */
PyObject *py_entered_device(void);

/* A new reference to the stream for new work on `device`: the current one if it is there. */
py_stream *py_stream_for(py_device *device);

/* The same, for whatever py_take_device takes. */
py_stream *py_take_stream(const char *operation, PyObject *object);

/* A new reference, for work whose data decides the device. It spares opening the default one. */
py_stream *py_entered_stream_or_cpu(void);

/* array.c */

typedef struct py_array {
    PyObject ob_base;
    fr_array handle;
    py_stream *stream;
    PyObject *weak_references;
    size_t place; /* Among the arrays of the tree that was last flattened with it. */
    uint32_t borrowers;
    bool is_lent;            /* One of those has the present handle. */
    struct py_array *former; /* A chain of its earlier values, which they may still use. */
} py_array;

extern PyTypeObject *py_array_type;

static inline bool py_is_array(PyObject *object)
{
    return Py_IS_TYPE(object, py_array_type);
}

/* Takes over a handle of the stream's scope. One that carries an error is released and raised. */
PyObject *py_wrap(py_stream *stream, fr_array handle);

/* The same for a handle that is known to be sound. */
PyObject *py_adopt(py_stream *stream, fr_array handle);

/* Between these two the array's present handle stays valid, even if another thread rebinds it. */
static inline void py_lend(py_array *array)
{
    array->borrowers++;
    array->is_lent = true;
}

void py_drop_former_values(py_array *array);

static inline void py_take_back(py_array *array)
{
    if (--array->borrowers > 0) return;
    array->is_lent = false;
    if (array->former) py_drop_former_values(array);
}

/* Gives `array` the value of `replacement`, an Array, whose reference it consumes. */
void py_rebind(py_array *array, PyObject *replacement);

bool py_describe(PyObject *array, fr_array_info *info);
PyObject *py_ints_tuple(const int64_t *items, int64_t count);

/* call.c */

enum { PY_MAX_ARGUMENTS = 10, PY_CALL_WORDS = 64 };

typedef struct {
    const fr_array *items;
    size_t count;
} py_arrays;

typedef union {
    fr_array array;
    py_arrays arrays;
    fr_ints ints;
    int64_t integer;
    uint64_t natural;
    double real;
    bool flag;
    fr_dtype dtype;
    const char *text;
    PyObject *object;
} py_value;

/* One call into the library, and whatever its arguments need kept alive. */
typedef struct {
    const char *name;
    py_stream *stream;
    PyObject *peer; /* The first Array among the arguments, or NULL. */
    bool waits;
    /* Python may run, on any thread, while later arguments are taken. So each Array is lent. */
    size_t few_kept_count;
    PyObject *few_kept[PY_MAX_ARGUMENTS];
    PyObject *more_kept; /* A list, or NULL. */
    size_t words_used;
    int64_t words[PY_CALL_WORDS];
    py_value values[PY_MAX_ARGUMENTS];
} py_call;

/* Translates `arguments` into call->values, by one letter of `format` each:
 *
 *     a  array    an Array, a Python scalar (untyped), or anything that asarray takes
 *     o  array    the same, or None for the handle 0
 *     A  arrays   a list or tuple of those
 *     s  ints     an integer or a sequence of them
 *     x  ints     the same, or None for FR_ALL_AXES
 *     i  integer      k  integer, clamped to 64 bits      u  natural
 *     f  real         b  flag                             t  dtype, or None
 *     T  text         P  text, from a path                O  object
 *     D  (nothing)    a Device, a name or None; else the first Array decides the device
 *
 * A leading ~ says that the function may wait. On success, end with py_call_end. */
bool py_call_begin(py_call *call, const char *name, const char *format, PyObject *const *arguments,
                   Py_ssize_t count);
void py_call_end(py_call *call);

/* For arguments that no letter describes. What these give lasts until the call ends. */
bool py_take_array(py_call *call, PyObject *object, fr_array *array);
bool py_take_integer(const char *operation, PyObject *object, int64_t *integer);
bool py_take_natural(const char *operation, PyObject *object, uint64_t *natural);
bool py_take_real(const char *operation, PyObject *object, double *real);
bool py_take_ints(py_call *call, PyObject *object, fr_ints *ints);
bool py_take_text(py_call *call, PyObject *object, const char **text);
void *py_call_memory(py_call *call, size_t count, size_t size);

/* Ends the call, and gives an Array; or with `is_tuple`, a tuple of `count` of them. */
PyObject *py_call_results(py_call *call, const fr_array *results, size_t count, bool is_tuple);

/* Whether it is a bool, int, float or complex, or of a subclass. */
static inline bool py_is_scalar(PyObject *object)
{
    return PyLong_Check(object) || PyFloat_Check(object) || PyComplex_Check(object);
}

/* The untyped scalar for such an object, for the caller to release. `peer` may be NULL. */
bool py_make_scalar(const char *operation, fr_scope scope, PyObject *object, PyObject *peer,
                    fr_array *scalar);

/* event.c */

/* Takes over the handle, whose error stays in the Event. */
PyObject *py_wrap_event(fr_event handle);

bool py_take_event(const char *operation, PyObject *object, fr_event *event);

/* The handles of an Event or an iterable of them, which stay valid until the list is ended. */
typedef struct {
    PyObject *objects;
    fr_event *items;
    size_t count;
} py_events;
bool py_events_begin(py_events *events, const char *operation, PyObject *object);
void py_events_end(py_events *events);

/* What each of the other files adds to the module. */

bool py_add_device(PyObject *module);
bool py_add_stream(PyObject *module);
bool py_add_events(PyObject *module);
bool py_add_pinned(PyObject *module);
bool py_add_array(PyObject *module);
extern const PyType_Slot py_operator_slots[];
PyObject *py_subscript(PyObject *self, PyObject *key);
int py_assign_subscript(PyObject *self, PyObject *key, PyObject *values);
extern PyMethodDef py_elementwise_methods[], py_table_methods[], py_query_methods[],
    py_subscript_methods[], py_upload_methods[], py_download_methods[], py_tuple_methods[],
    py_interop_methods[], py_file_methods[], py_evaluation_methods[], py_tree_methods[],
    py_compile_methods[], py_function_methods[], py_port_methods[], py_buffer_methods[],
    py_lease_methods[], py_adoption_methods[], py_kernel_methods[];

/* download.c: the one element of an array, as a Python scalar. */
PyObject *py_item(const char *operation, PyObject *array);

#endif
