/* Files of named arrays, as dicts. */
#include "binding.h"

static bool open_archive(const char *path, fr_archive *archive, fr_archive_info *info)
{
    py_wait wait;
    py_begin_wait(&wait);
    fr_status status = fr_archive_open(path, archive);
    py_end_wait(&wait);
    *info = (fr_archive_info){.struct_size = sizeof *info};
    return py_check(status) && py_check(fr_archive_get_info(*archive, info));
}

typedef fr_status text_getter(fr_archive, size_t, char *, size_t, size_t *);

static PyObject *text_at(text_getter *get, fr_archive archive, size_t position)
{
    size_t length;
    if (!py_check(get(archive, position, NULL, 0, &length))) return NULL;
    char *bytes = PyMem_Malloc(length + 1);
    if (!bytes) return PyErr_NoMemory();
    PyObject *text = py_check(get(archive, position, bytes, length + 1, NULL))
                         ? PyUnicode_FromStringAndSize(bytes, (Py_ssize_t)length)
                         : NULL;
    PyMem_Free(bytes);
    return text;
}

/* Consumes the key and the value, which may be NULL. Clears `*dict` on failure. */
static void put(PyObject **dict, PyObject *key, PyObject *value)
{
    if (!value || PyDict_SetItem(*dict, key, value) < 0 || PyErr_CheckSignals() < 0)
        Py_CLEAR(*dict);
    Py_XDECREF(key);
    Py_XDECREF(value);
}

/* By name, or for NULL by position. */
static PyObject *load_one(py_stream *stream, fr_archive archive, const char *name, size_t position)
{
    py_wait wait;
    py_begin_wait(&wait);
    fr_array handle = name ? fr_archive_load(stream->scope, archive, name)
                           : fr_archive_load_at(stream->scope, archive, position);
    py_end_wait(&wait);
    PyObject *array = py_wrap(stream, handle);
    if (PyErr_Occurred()) Py_CLEAR(array); /* A signal handler raised. */
    return array;
}

static PyObject *load_all(py_stream *stream, fr_archive archive, size_t count)
{
    PyObject *arrays = PyDict_New();
    for (size_t i = 0; arrays && i < count; i++) {
        PyObject *name = text_at(fr_archive_get_name, archive, i);
        put(&arrays, name, name ? load_one(stream, archive, NULL, i) : NULL);
    }
    return arrays;
}

/* The strings of a tuple, which last until the call ends. */
static const char **take_texts(py_call *call, PyObject *tuple)
{
    Py_ssize_t count = PyTuple_Size(tuple);
    const char **texts = count < 0 ? NULL : py_call_memory(call, (size_t)count, sizeof *texts);
    for (Py_ssize_t i = 0; texts && i < count; i++)
        if (!py_take_text(call, PyTuple_GetItem(tuple, i), &texts[i])) return NULL;
    return texts;
}

static PyObject *load_named(py_call *call, fr_archive archive, PyObject *names)
{
    const char **texts = take_texts(call, names);
    PyObject *arrays = texts ? PyDict_New() : NULL;
    for (Py_ssize_t i = 0; arrays && i < PyTuple_Size(names); i++)
        put(&arrays, Py_NewRef(PyTuple_GetItem(names, i)),
            load_one(call->stream, archive, texts[i], 0));
    return arrays;
}

/* load(path, names, device): `names` is a tuple or None. */
static PyObject *load(PyObject *module, PyObject *const *arguments, Py_ssize_t count)
{
    (void)module;
    py_call call;
    if (!py_call_begin(&call, "load", "~POD", arguments, count)) return NULL;
    fr_archive archive;
    fr_archive_info info;
    PyObject *result = NULL;
    if (open_archive(call.values[0].text, &archive, &info))
        result = arguments[1] != Py_None        ? load_named(&call, archive, arguments[1])
                 : info.format == FR_FORMAT_NPY ? load_one(call.stream, archive, NULL, 0)
                                                : load_all(call.stream, archive, info.entry_count);
    if (archive.id) fr_archive_release(archive);
    py_call_end(&call);
    return result;
}

/* load_metadata(path, device) */
static PyObject *load_metadata(PyObject *module, PyObject *const *arguments, Py_ssize_t count)
{
    (void)module;
    py_call call;
    if (!py_call_begin(&call, "load_metadata", "~PD", arguments, count)) return NULL;
    fr_archive archive;
    fr_archive_info info;
    PyObject *pairs = open_archive(call.values[0].text, &archive, &info) ? PyDict_New() : NULL;
    for (size_t i = 0; pairs && i < info.metadata_count; i++) {
        PyObject *key = text_at(fr_archive_get_metadata_key, archive, i);
        put(&pairs, key, key ? text_at(fr_archive_get_metadata_value, archive, i) : NULL);
    }
    if (archive.id) fr_archive_release(archive);
    py_call_end(&call);
    return pairs;
}

/* Two tuples of strings, or one and a list of `count` arrays, must pair up. */
static const char **take_paired_texts(py_call *call, PyObject *tuple, size_t count)
{
    const char **texts = take_texts(call, tuple);
    if (!texts || (size_t)PyTuple_Size(tuple) == count) return texts;
    py_raise(FR_ERROR_ARGUMENT, "save: %zd strings do not pair with %zu items", PyTuple_Size(tuple),
             count);
    return NULL;
}

static bool save_named(py_call *call)
{
    const py_value *v = call->values;
    const char **names = take_paired_texts(call, v[1].object, v[2].arrays.count);
    fr_save_options options = {.struct_size = sizeof options, .compress = v[3].flag};
    if (!names || !(options.metadata_keys = take_texts(call, v[4].object))) return false;
    options.metadata_count = (size_t)PyTuple_Size(v[4].object);
    options.metadata_values = take_paired_texts(call, v[5].object, options.metadata_count);
    if (!options.metadata_values) return false;
    py_wait wait;
    py_begin_wait(&wait);
    fr_status status =
        fr_save_archive(names, v[2].arrays.items, v[2].arrays.count, v[0].text, &options);
    py_end_wait(&wait);
    return py_check(status) && !PyErr_Occurred();
}

/* save_archive(path, names, arrays, compress, keys, values): the strings come in tuples. */
static PyObject *save_archive(PyObject *module, PyObject *const *arguments, Py_ssize_t count)
{
    (void)module;
    py_call call;
    if (!py_call_begin(&call, "save", "~POAbOO", arguments, count)) return NULL;
    bool is_saved = save_named(&call);
    py_call_end(&call);
    return is_saved ? Py_NewRef(Py_None) : NULL;
}

PyMethodDef py_file_methods[] = {
    {"load", PY_FAST(load), NULL},
    {"load_metadata", PY_FAST(load_metadata), NULL},
    {"save_archive", PY_FAST(save_archive), NULL},
    {0},
};
