/* Functions that give a tuple whose length depends on their arguments. */
#include "binding.h"

enum { LEAST_ARRAY_BYTES = 200 }; /* Of an Array, its handle and its node. */

static PyObject *abandon(py_call *call)
{
    py_call_end(call);
    return NULL;
}

/* Without results, only the status can tell of a failure. */
static PyObject *finish(py_call *call, fr_status status, const fr_array *results, size_t count)
{
    if (count == 0 && !py_check(status)) return abandon(call);
    return py_call_results(call, results, count, true);
}

static PyObject *unstack(PyObject *module, PyObject *const *arguments, Py_ssize_t given)
{
    (void)module;
    py_call call;
    if (!py_call_begin(&call, "unstack", "ai", arguments, given)) return NULL;
    fr_array x = call.values[0].array;
    int64_t axis = call.values[1].integer;
    fr_array_info info = {.struct_size = sizeof info};
    if (!py_check(fr_array_get_info(x, &info))) return abandon(&call);
    bool is_axis = axis >= -info.rank && axis < info.rank; /* Or else the library refuses it. */
    size_t count = is_axis ? (size_t)info.shape[axis < 0 ? axis + info.rank : axis] : 0;
    if (!py_check_room(call.name, (fr_ints){&(int64_t){(int64_t)count}, 1}, LEAST_ARRAY_BYTES))
        return abandon(&call);
    fr_array *results = py_call_memory(&call, count, sizeof *results);
    if (!results) return abandon(&call);
    return finish(&call, fr_unstack(call.stream->scope, x, axis, results, count), results, count);
}

static PyObject *broadcast_arrays(PyObject *module, PyObject *const *arguments, Py_ssize_t given)
{
    (void)module;
    py_call call;
    if (!py_call_begin(&call, "broadcast_arrays", "A", arguments, given)) return NULL;
    py_arrays arrays = call.values[0].arrays;
    fr_array *results = py_call_memory(&call, arrays.count, sizeof *results);
    if (!results) return abandon(&call);
    fr_status status = fr_broadcast_arrays(call.stream->scope, arrays.items, results, arrays.count);
    return finish(&call, status, results, arrays.count);
}

/* meshgrid(arrays, is_ij) */
static PyObject *meshgrid(PyObject *module, PyObject *const *arguments, Py_ssize_t given)
{
    (void)module;
    py_call call;
    if (!py_call_begin(&call, "meshgrid", "Ab", arguments, given)) return NULL;
    py_arrays arrays = call.values[0].arrays;
    fr_mesh_indexing indexing = call.values[1].flag ? FR_MESH_IJ : FR_MESH_XY;
    fr_array *results = py_call_memory(&call, arrays.count, sizeof *results);
    if (!results) return abandon(&call);
    fr_status status =
        fr_meshgrid(call.stream->scope, arrays.items, indexing, results, arrays.count);
    return finish(&call, status, results, arrays.count);
}

/* broadcast_shapes(first, second, device), where the device only hosts the call. */
static PyObject *broadcast_shapes(PyObject *module, PyObject *const *arguments, Py_ssize_t given)
{
    (void)module;
    py_call call;
    if (!py_call_begin(&call, "broadcast_shapes", "ssD", arguments, given)) return NULL;
    const fr_ints shapes[] = {call.values[0].ints, call.values[1].ints};
    int64_t extents[FR_MAX_RANK], rank;
    if (!py_check(fr_broadcast_shapes(shapes, PY_COUNT(shapes), extents, &rank)))
        return abandon(&call);
    py_call_end(&call);
    return py_ints_tuple(extents, rank);
}

PyMethodDef py_tuple_methods[] = {
    {"unstack", PY_FAST(unstack), NULL},
    {"broadcast_arrays", PY_FAST(broadcast_arrays), NULL},
    {"meshgrid", PY_FAST(meshgrid), NULL},
    {"broadcast_shapes", PY_FAST(broadcast_shapes), NULL},
    {0},
};
