/* Arrays over memory that is not Ferrule's, and copies into it. _memory.py describes the memory. */
#include "binding.h"

/* The fields of a description. */
enum { KIND, OWNERSHIP, ADDRESS, OWNER, OFFSET, STRIDES, QUEUE, FIELD_COUNT };

/* What the library must know to settle up, even if the rest turns out to make no sense. */
static bool take_terms(const char *operation, PyObject *memory, fr_buffer *buffer)
{
    int64_t kind, ownership;
    uint64_t address;
    if (!PyTuple_Check(memory) || PyTuple_Size(memory) != FIELD_COUNT)
        return py_refuse(operation, "a description of memory", memory);
    if (!py_take_integer(operation, PyTuple_GetItem(memory, KIND), &kind) ||
        !py_take_integer(operation, PyTuple_GetItem(memory, OWNERSHIP), &ownership) ||
        !py_take_natural(operation, PyTuple_GetItem(memory, ADDRESS), &address))
        return false;
    *buffer = (fr_buffer){.struct_size = sizeof *buffer,
                          .kind = (fr_memory_kind)kind,
                          .memory = (void *)(uintptr_t)address,
                          .ownership = (fr_ownership)ownership};
    return true;
}

/* Python counts strides in bytes, and the library in elements. */
static bool take_strides(py_call *call, PyObject *object, fr_ints shape, int64_t size,
                         fr_buffer *buffer)
{
    fr_ints given;
    if (object == Py_None) return true;
    if (!py_take_ints(call, object, &given)) return false;
    if (given.count != shape.count)
        return py_raise(FR_ERROR_SHAPE, "%s: the strides %.80R do not suit %lld axes", call->name,
                        object, (long long)shape.count);
    int64_t *strides = py_call_memory(call, (size_t)shape.count, sizeof *strides);
    for (int64_t axis = 0; strides && axis < shape.count; axis++) {
        if (shape.items[axis] > 1 && given.items[axis] % size != 0)
            return py_raise(FR_ERROR_ARGUMENT,
                            "%s: the strides %.80R are no multiples of an element's %lld bytes",
                            call->name, object, (long long)size);
        strides[axis] = given.items[axis] / size;
    }
    buffer->strides = (fr_ints){strides, shape.count};
    return strides;
}

/* Python has the first element's address, and the library wants the lowest one's. The sums wrap
 * only for a layout that the library refuses, or that is empty. */
static void span_elements(fr_buffer *buffer, fr_ints shape, uint64_t size)
{
    const int64_t *strides = buffer->strides.items;
    uint64_t below = 0, bytes = size;
    for (int64_t axis = 0; axis < shape.count; axis++) {
        uint64_t steps = (uint64_t)shape.items[axis] - 1;
        uint64_t reach = steps * (strides ? (uint64_t)strides[axis] * size : bytes);
        bool is_backwards = strides && strides[axis] < 0;
        bytes += is_backwards ? -reach : reach;
        below += is_backwards ? -reach : 0;
    }
    buffer->memory = (void *)((uintptr_t)buffer->memory - below);
    buffer->offset += below;
    if (buffer->kind == FR_MEMORY_HOST) buffer->bytes = bytes;
}

/* After this the buffer must go to the library, which lets go of its owner. */
static bool take_layout(py_call *call, PyObject *memory, fr_ints shape, fr_dtype dtype,
                        fr_buffer *buffer)
{
    if (dtype == FR_DTYPE_DEFAULT) return py_refuse(call->name, "a data type", Py_None);
    uint64_t queue, size = fr_dtype_size(dtype);
    if (!py_take_natural(call->name, PyTuple_GetItem(memory, OFFSET), &buffer->offset) ||
        !py_take_natural(call->name, PyTuple_GetItem(memory, QUEUE), &queue) ||
        !take_strides(call, PyTuple_GetItem(memory, STRIDES), shape, (int64_t)size, buffer))
        return false;
    buffer->queue = (void *)(uintptr_t)queue;
    if (buffer->kind != FR_MEMORY_OPENCL) span_elements(buffer, shape, size);
    buffer->deleter = py_release_owner;
    buffer->context = Py_NewRef(PyTuple_GetItem(memory, OWNER));
    return true;
}

/* A cl_mem that is given is Ferrule's whatever fails. The library releases it as it refuses it. */
static PyObject *abandon(const fr_buffer *buffer)
{
    if (buffer->ownership == FR_GIVEN)
        fr_array_release(fr_from_buffer((fr_scope){0}, buffer, (fr_ints){0}, FR_UINT8));
    return NULL;
}

/* from_buffer(operation, memory, shape, dtype, device) */
static PyObject *from_buffer(PyObject *module, PyObject *arguments)
{
    (void)module;
    const char *operation;
    PyObject *memory, *rest[3];
    fr_buffer buffer = {0};
    if (!PyArg_ParseTuple(arguments, "sOOOO", &operation, &memory, &rest[0], &rest[1], &rest[2]) ||
        !take_terms(operation, memory, &buffer))
        return NULL;
    py_call call;
    if (!py_call_begin(&call, operation, "~stD", rest, PY_COUNT(rest))) return abandon(&buffer);
    fr_ints shape = call.values[0].ints;
    fr_dtype dtype = call.values[1].dtype;
    if (!take_layout(&call, memory, shape, dtype, &buffer)) {
        py_call_end(&call);
        return abandon(&buffer);
    }
    buffer.must_share = buffer.kind == FR_MEMORY_HOST; /* upload.c does the copying. */
    py_wait wait;
    py_begin_wait(&wait);
    fr_array array = fr_from_buffer(call.stream->scope, &buffer, shape, dtype);
    py_end_wait(&wait);
    if (buffer.must_share && fr_array_status(array) == FR_ERROR_UNSUPPORTED)
        py_raise_last_as("exchange");
    return py_call_results(&call, &array, 1, false);
}

/* Whether it is the call that is wrong. Other errors, known now or later, belong to its event. */
static bool is_refusal(fr_status status)
{
    return status == FR_ERROR_ARGUMENT || status == FR_ERROR_MIXED_DEVICES ||
           status == FR_ERROR_LIMIT || status == FR_ERROR_PLACEHOLDER;
}

static PyObject *start_copy(py_call *call, PyObject *memory, const py_events *after)
{
    fr_array array = call->values[0].array;
    fr_array_info info = {.struct_size = sizeof info};
    fr_buffer buffer = {0};
    if (!py_check(fr_array_get_info(array, &info)) || !take_terms(call->name, memory, &buffer) ||
        !take_layout(call, memory, (fr_ints){info.shape, info.rank}, info.dtype, &buffer))
        return NULL;
    py_wait wait;
    py_begin_wait(&wait);
    fr_event event = fr_copy_into(array, &buffer, after->items, after->count);
    py_end_wait(&wait);
    bool has_ended;
    fr_status status = fr_event_poll(event, &has_ended);
    if (is_refusal(status)) py_raise_last(status);
    return py_wrap_event(event);
}

/* copy_into(array, memory, after) */
static PyObject *copy_into(PyObject *module, PyObject *const *arguments, Py_ssize_t count)
{
    (void)module;
    py_call call;
    if (!py_call_begin(&call, "copy_into", "~aOO", arguments, count)) return NULL;
    py_events after;
    PyObject *event = NULL;
    if (py_events_begin(&after, call.name, arguments[2])) {
        event = start_copy(&call, arguments[1], &after);
        py_events_end(&after);
    }
    py_call_end(&call);
    return event;
}

/* buffer_address(memoryview): that of its first element, valid for as long as the view. */
static PyObject *buffer_address(PyObject *module, PyObject *object)
{
    (void)module;
    Py_buffer view;
    if (PyObject_GetBuffer(object, &view, PyBUF_STRIDES) < 0) return NULL;
    PyObject *address = PyLong_FromVoidPtr(view.buf);
    PyBuffer_Release(&view);
    return address;
}

static PyObject *collect(PyObject *module, PyObject *unused)
{
    (void)module, (void)unused;
    py_wait wait;
    py_begin_wait(&wait);
    size_t left = fr_collect();
    py_end_wait(&wait);
    return PyErr_Occurred() ? NULL : PyLong_FromSize_t(left);
}

PyMethodDef py_buffer_methods[] = {
    {"from_buffer", from_buffer, METH_VARARGS, NULL},
    {"copy_into", PY_FAST(copy_into), NULL},
    {"buffer_address", buffer_address, METH_O, NULL},
    {"collect", collect, METH_NOARGS,
     "collect($module, /)\n--\n\n"
     "Let go of other libraries' memory and queues that no array and no work needs any more.\n\n"
     "Waits and freed arrays do the same. This does not wait, and gives how many such things are\n"
     "left waiting for a device."},
    {0},
};
