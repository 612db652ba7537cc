/* PinnedBuffer. */
#include "binding.h"

typedef struct {
    PyObject ob_base;
    fr_pinned handle;
    void *memory;
    Py_ssize_t bytes;
    py_stream *stream; /* Through which it keeps the Device. */
} py_pinned;

static PyTypeObject *pinned_type;

static void dealloc(PyObject *self)
{
    py_pinned *pinned = (py_pinned *)self;
    if (pinned->handle.id) fr_pinned_release(pinned->handle);
    Py_XDECREF((PyObject *)pinned->stream);
    PyObject_Free(self);
    Py_DECREF(pinned_type);
    py_collect_now();
}

static bool allocate(py_pinned *pinned, PyObject *size, PyObject *device)
{
    int64_t bytes;
    if (!py_take_integer("PinnedBuffer", size, &bytes)) return false;
    if (bytes <= 0)
        return py_raise(FR_ERROR_ARGUMENT, "PinnedBuffer: the size %S is not positive", size);
    pinned->bytes = bytes;
    pinned->stream = py_take_stream("PinnedBuffer", device);
    if (!pinned->stream) return false;
    py_wait wait;
    py_begin_wait(&wait);
    fr_status status = fr_pinned_create(pinned->stream->device->handle, (size_t)bytes,
                                        &pinned->handle, &pinned->memory);
    py_end_wait(&wait);
    return py_check(status) && !PyErr_Occurred();
}

static PyObject *pinned_new(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    PyObject *size, *device = Py_None;
    if (!PyArg_ParseTupleAndKeywords(arguments, keywords, "O|O:PinnedBuffer",
                                     (char *[]){"nbytes", "device", NULL}, &size, &device))
        return NULL;
    PyObject *self = PyType_GenericAlloc(type, 0);
    if (self && !allocate((py_pinned *)self, size, device)) Py_CLEAR(self);
    return self;
}

static int get_buffer(PyObject *self, Py_buffer *view, int flags)
{
    py_pinned *pinned = (py_pinned *)self;
    return PyBuffer_FillInfo(view, self, pinned->memory, pinned->bytes, false, flags);
}

static Py_ssize_t length(PyObject *self)
{
    return ((py_pinned *)self)->bytes;
}

static PyObject *repr(PyObject *self)
{
    const py_pinned *pinned = (py_pinned *)self;
    return PyUnicode_FromFormat("<PinnedBuffer of %zd bytes for %s>", pinned->bytes,
                                pinned->stream->device->info.name);
}

static PyType_Slot slots[] = {
    {Py_tp_doc, "PinnedBuffer(nbytes, device=None)\n--\n\n"
                "Host memory that a device copies from and to at full speed. It has any "
                "contents.\n\n"
                "Use it through memoryview or numpy.frombuffer. Views of it, arrays over it and "
                "copies\ninto it keep it alive."},
    {Py_tp_new, pinned_new},
    {Py_tp_dealloc, dealloc},
    {Py_tp_repr, repr},
    {Py_mp_length, length},
    {Py_bf_getbuffer, get_buffer},
    {0},
};

bool py_add_pinned(PyObject *module)
{
    static PyType_Spec spec = {"ferrule.PinnedBuffer", sizeof(py_pinned), 0, PY_TYPE_FLAGS, slots};
    return py_add_type(module, &spec, NULL, &pinned_type);
}
