/* Event and UserEvent. */
#include "binding.h"

typedef struct {
    PyObject ob_base;
    fr_event handle;
} py_event;

static PyTypeObject *event_type, *user_event_type;

static fr_event handle_of(PyObject *event)
{
    return ((py_event *)event)->handle;
}

static PyObject *wrap(PyTypeObject *type, fr_event handle)
{
    /* A signal's handler may have raised during the call that gave the handle. */
    py_event *event = PyErr_Occurred() ? NULL : PyObject_New(py_event, type);
    if (event)
        event->handle = handle;
    else
        fr_event_release(handle);
    return (PyObject *)event;
}

PyObject *py_wrap_event(fr_event handle)
{
    return wrap(event_type, handle);
}

static void dealloc(PyObject *self)
{
    PyTypeObject *type = Py_TYPE(self);
    fr_event_release(handle_of(self));
    PyObject_Free(self);
    Py_DECREF(type);
    py_collect();
}

static bool is_event(PyObject *object)
{
    return Py_IS_TYPE(object, event_type) || Py_IS_TYPE(object, user_event_type);
}

bool py_take_event(const char *operation, PyObject *object, fr_event *event)
{
    *event = is_event(object) ? handle_of(object) : (fr_event){0};
    return event->id || py_refuse(operation, "an Event", object);
}

/* A tuple of the items up to the first that is no Event, since there may be no end of those. */
static PyObject *leading_events(PyObject *iterable)
{
    if (PyTuple_CheckExact(iterable)) return Py_NewRef(iterable);
    PyObject *iterator = PyObject_GetIter(iterable), *list = iterator ? PyList_New(0) : NULL;
    for (bool goes_on = list; goes_on;) {
        PyObject *item = PyIter_Next(iterator);
        goes_on = item && PyList_Append(list, item) == 0 && is_event(item);
        Py_XDECREF(item);
    }
    PyObject *tuple = PyErr_Occurred() ? NULL : PyList_AsTuple(list);
    Py_XDECREF(list);
    Py_XDECREF(iterator);
    return tuple;
}

bool py_events_begin(py_events *events, const char *operation, PyObject *object)
{
    /* Iterating over an Array would start it. */
    bool is_one = is_event(object) || py_is_array(object);
    *events = (py_events){.objects = is_one ? PyTuple_Pack(1, object) : leading_events(object)};
    if (!events->objects) return py_refuse(operation, "an Event or several", object);
    events->count = (size_t)PyTuple_Size(events->objects);
    events->items = PyMem_Calloc(events->count, sizeof *events->items);
    bool is_whole = events->items || PyErr_NoMemory();
    for (size_t i = 0; is_whole && i < events->count; i++)
        is_whole = py_take_event(operation, PyTuple_GetItem(events->objects, (Py_ssize_t)i),
                                 &events->items[i]);
    if (!is_whole) py_events_end(events);
    return is_whole;
}

void py_events_end(py_events *events)
{
    PyMem_Free(events->items);
    Py_DECREF(events->objects);
}

static PyObject *done(PyObject *self, PyObject *unused)
{
    (void)unused;
    bool has_ended;
    fr_event_poll(handle_of(self), &has_ended);
    return PyBool_FromLong(has_ended);
}

static PyObject *exception(PyObject *self, PyObject *unused)
{
    (void)unused;
    bool has_ended;
    fr_status status = fr_event_poll(handle_of(self), &has_ended);
    return status == FR_OK ? Py_NewRef(Py_None) : py_last_error(status);
}

static PyObject *wait_for(PyObject *self, PyObject *arguments, PyObject *keywords)
{
    PyObject *timeout = Py_None;
    double seconds = FR_FOREVER;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "|O:wait", (char *[]){"timeout", NULL},
                                     &timeout) ||
        (timeout != Py_None && !py_take_real("Event.wait", timeout, &seconds)))
        return NULL;
    py_wait wait;
    py_begin_wait(&wait);
    fr_status status = fr_event_wait(handle_of(self), seconds);
    py_end_wait(&wait);
    if (status != FR_ERROR_TIMEOUT) py_check(status);
    return PyErr_Occurred() ? NULL : PyBool_FromLong(status == FR_OK);
}

static PyObject *elapsed_since(PyObject *self, PyObject *object)
{
    fr_event start;
    double seconds;
    if (!py_take_event("elapsed_since", object, &start) ||
        !py_check(fr_event_elapsed(start, handle_of(self), &seconds)))
        return NULL;
    return PyFloat_FromDouble(seconds);
}

static PyObject *await(PyObject *self)
{
    return py_call_source("ferrule._asyncio", "await_event", "(O)", self);
}

static PyObject *repr(PyObject *self)
{
    bool has_ended;
    fr_status status = fr_event_poll(handle_of(self), &has_ended);
    const char *state = status != FR_OK ? "failed" : has_ended ? "complete" : "pending";
    return PyUnicode_FromFormat("<%s %sEvent>", state,
                                Py_IS_TYPE(self, user_event_type) ? "User" : "");
}

static PyObject *get_id(PyObject *self, void *unused)
{
    (void)unused;
    return PyLong_FromUnsignedLongLong(handle_of(self).id);
}

static PyMethodDef event_methods[] = {
    {"done", done, METH_NOARGS,
     "done($self, /)\n--\n\nWhether it has ended, well or with an error. Never waits."},
    {"exception", exception, METH_NOARGS,
     "exception($self, /)\n--\n\nThe Error that it has ended with, or else None. Never waits."},
    {"wait", (PyCFunction)(void (*)(void))wait_for, METH_VARARGS | METH_KEYWORDS,
     "wait($self, /, timeout=None)\n--\n\n"
     "Wait for its end, and raise its error. Gives False if `timeout` seconds pass first."},
    {"elapsed_since", elapsed_since, METH_O,
     "elapsed_since($self, start, /)\n--\n\n"
     "The seconds from another event's end to this one's. Both must have ended well.\n\n"
     "Two events of one stream are timed by the device's clock, and others by the host's."},
    {0},
};

static PyGetSetDef event_properties[] = {
    {"_id", get_id, NULL, "A number that no other event has, even after this one.", NULL},
    {0},
};

static PyType_Slot event_slots[] = {
    {Py_tp_doc, "The end of some work, from submit, copy_into or Stream.mark.\n\n"
                "It ends once, well or with an error. Wait for it, await it, or have a Port watch "
                "it.\nDropping it stops no work, and cancels no callback."},
    {Py_tp_dealloc, dealloc},
    {Py_tp_repr, repr},
    {Py_tp_methods, event_methods},
    {Py_tp_getset, event_properties},
    {Py_am_await, await},
    {0},
};

static PyObject *user_event_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, ":UserEvent", (char *[]){NULL}))
        return NULL;
    fr_event handle = fr_user_event_create();
    bool has_ended;
    py_check(fr_event_poll(handle, &has_ended));
    return wrap(type, handle);
}

static PyObject *complete(PyObject *self, PyObject *unused)
{
    (void)unused;
    return py_check(fr_user_event_complete(handle_of(self))) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *fail(PyObject *self, PyObject *reason)
{
    PyObject *message = py_call_source("ferrule._errors", "message_for", "(O)", reason);
    const char *text = message ? PyBytes_AsString(message) : NULL;
    bool has_failed =
        text && py_check(fr_user_event_fail(handle_of(self), FR_ERROR_CANCELLED, text));
    Py_XDECREF(message);
    return has_failed ? Py_NewRef(Py_None) : NULL;
}

static PyMethodDef user_event_methods[] = {
    {"complete", complete, METH_NOARGS,
     "complete($self, /)\n--\n\nEnd it well, which lets the work behind it start."},
    {"fail", fail, METH_O,
     "fail($self, reason, /)\n--\n\n"
     "End it, and the work behind it, with an EventError that quotes a message or an exception."},
    {0},
};

static PyType_Slot user_event_slots[] = {
    {Py_tp_doc, "UserEvent()\n--\n\n"
                "An Event that the program ends, once, on any thread. Dropping it first fails it."},
    {Py_tp_new, user_event_new},
    {Py_tp_dealloc, dealloc},
    {Py_tp_methods, user_event_methods},
    {0},
};

bool py_add_events(PyObject *module)
{
    static PyType_Spec event = {
        "ferrule.Event", sizeof(py_event), 0,
        PY_TYPE_FLAGS | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION, event_slots};
    static PyType_Spec user_event = {"ferrule.UserEvent", sizeof(py_event), 0, PY_TYPE_FLAGS,
                                     user_event_slots};
    return py_add_type(module, &event, NULL, &event_type) &&
           py_add_type(module, &user_event, event_type, &user_event_type);
}
