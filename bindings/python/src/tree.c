#include "tree.h"

/* A layout has a word for each container, before its items, and for each leaf: a kind, and above
 * that a length, or an Array's place. A named tuple's type is a constant that precedes its items.
 */
typedef enum { ARRAY, CONSTANT, TUPLE, NAMED_TUPLE, LIST, DICT } kind;

/* A few lists that share their items can be a tree that no memory holds. */
enum { KIND_BITS = 3, MAX_DEPTH = 100, MAX_ITEMS = 1 << 20 };

static uint64_t placings; /* Counts the changes to any Array's `place`. */

static inline void place(PyObject *array, size_t position)
{
    ((py_array *)array)->place = position;
    placings++;
}

void py_tree_begin(py_tree *tree)
{
    py_words_begin(&tree->layout);
    py_words_begin(&tree->arrays);
    py_words_begin(&tree->constants);
}

void py_tree_end(py_tree *tree)
{
    py_words_end(&tree->layout);
    py_words_end_objects(&tree->arrays);
    py_words_end_objects(&tree->constants);
}

static inline bool note(py_tree *tree, kind k, size_t number)
{
    return py_words_add(&tree->layout, (py_word){(uint64_t)number << KIND_BITS | k});
}

/* Afterwards the array's `place` is its place among the tree's. */
static inline bool add_array(py_tree *tree, PyObject *object)
{
    py_array *array = (py_array *)object;
    if (array->place < tree->arrays.count && tree->arrays.items[array->place].object == object)
        return true;
    place(object, tree->arrays.count);
    return py_words_add_object(&tree->arrays, object);
}

static bool flatten_other(py_tree *tree, PyObject *object, int depth);

static inline bool flatten(py_tree *tree, PyObject *object, int depth)
{
    if (py_is_array(object))
        return add_array(tree, object) && note(tree, ARRAY, ((py_array *)object)->place);
    if (depth > MAX_DEPTH)
        return py_raise(FR_ERROR_LIMIT,
                        "compile: containers are nested over %d deep, or contain themselves",
                        MAX_DEPTH);
    if (tree->layout.count > MAX_ITEMS)
        return py_raise(FR_ERROR_LIMIT, "compile: the containers hold over %d items", MAX_ITEMS);
    Py_INCREF(object); /* Looking for a named tuple's fields can run anything. */
    bool is_whole = flatten_other(tree, object, depth + 1);
    Py_DECREF(object);
    return is_whole;
}

static bool flatten_sequence(py_tree *tree, PyObject *sequence, kind k, int depth)
{
    Py_ssize_t count = Py_SIZE(sequence);
    bool is_whole = note(tree, k, (size_t)count);
    if (is_whole && k == NAMED_TUPLE)
        is_whole = py_words_add_object(&tree->constants, (PyObject *)Py_TYPE(sequence));
    for (Py_ssize_t i = 0; is_whole && i < count; i++) {
        PyObject *item = k == LIST ? PyList_GetItem(sequence, i) : PyTuple_GetItem(sequence, i);
        is_whole = item && flatten(tree, item, depth);
    }
    return is_whole;
}

static bool flatten_dict(py_tree *tree, PyObject *dict, int depth)
{
    size_t head = tree->layout.count;
    bool is_whole = note(tree, DICT, 0);
    PyObject *key, *value;
    for (Py_ssize_t position = 0; is_whole && PyDict_Next(dict, &position, &key, &value);) {
        tree->layout.items[head].integer += 1 << KIND_BITS;
        Py_INCREF(value);
        is_whole = flatten(tree, key, depth) && flatten(tree, value, depth);
        Py_DECREF(value);
    }
    return is_whole;
}

/* 1, 0 or -1. Asking can run anything, which may flatten another tree that has the same Arrays. */
static int is_named_tuple(py_tree *tree, PyObject *object)
{
    if (!PyTuple_Check(object)) return 0;
    uint64_t before = placings;
    int is_named = py_has_attribute((PyObject *)Py_TYPE(object), "_fields");
    for (size_t i = 0; placings != before && i < tree->arrays.count; i++)
        place(tree->arrays.items[i].object, i);
    return is_named;
}

static bool flatten_other(py_tree *tree, PyObject *object, int depth)
{
    if (PyTuple_CheckExact(object)) return flatten_sequence(tree, object, TUPLE, depth);
    if (PyDict_CheckExact(object)) return flatten_dict(tree, object, depth);
    if (PyList_CheckExact(object)) return flatten_sequence(tree, object, LIST, depth);
    int is_named = is_named_tuple(tree, object);
    if (is_named) return is_named > 0 && flatten_sequence(tree, object, NAMED_TUPLE, depth);
    return note(tree, CONSTANT, 0) && py_words_add_object(&tree->constants, object);
}

bool py_flatten(py_tree *tree, PyObject *object)
{
    return flatten(tree, object, 0);
}

bool py_tree_add_arrays(py_tree *tree, PyObject *tuple)
{
    for (Py_ssize_t i = 0; i < PyTuple_Size(tuple); i++) {
        PyObject *item = PyTuple_GetItem(tuple, i);
        if (!py_is_array(item)) return py_refuse("compile", "an array", item);
        if (!add_array(tree, item)) return false;
    }
    return !PyErr_Occurred();
}

typedef struct {
    const char *layout;
    const py_words *arrays;
    PyObject *constants;
    Py_ssize_t constants_used;
} reader;

static PyObject *build(reader *r);

static PyObject *next_constant(reader *r)
{
    return PyTuple_GetItem(r->constants, r->constants_used++);
}

static PyObject *build_sequence(reader *r, Py_ssize_t count, bool is_list)
{
    PyObject *sequence = is_list ? PyList_New(count) : PyTuple_New(count);
    for (Py_ssize_t i = 0; sequence && i < count; i++) {
        PyObject *item = build(r);
        if (!item || (is_list ? PyList_SetItem : PyTuple_SetItem)(sequence, i, item) < 0)
            Py_CLEAR(sequence);
    }
    return sequence;
}

/* By tuple's constructor, as the type's own may check or convert what it is given. */
static PyObject *build_named_tuple(reader *r, Py_ssize_t count)
{
    PyObject *type = next_constant(r), *items = type ? build_sequence(r, count, false) : NULL;
    return items ? PyObject_CallMethod((PyObject *)&PyTuple_Type, "__new__", "ON", type, items)
                 : NULL;
}

static PyObject *build_dict(reader *r, Py_ssize_t count)
{
    PyObject *dict = PyDict_New();
    for (Py_ssize_t i = 0; dict && i < count; i++) {
        PyObject *key = build(r), *value = key ? build(r) : NULL;
        if (!value || PyDict_SetItem(dict, key, value) < 0) Py_CLEAR(dict);
        Py_XDECREF(key);
        Py_XDECREF(value);
    }
    return dict;
}

static PyObject *build(reader *r)
{
    uint64_t word;
    memcpy(&word, r->layout, sizeof word);
    r->layout += sizeof word;
    Py_ssize_t number = (Py_ssize_t)(word >> KIND_BITS);
    switch ((kind)(word % (1 << KIND_BITS))) {
    case ARRAY: return Py_NewRef(r->arrays->items[number].object);
    case CONSTANT: return Py_XNewRef(next_constant(r));
    case TUPLE: return build_sequence(r, number, false);
    case LIST: return build_sequence(r, number, true);
    case NAMED_TUPLE: return build_named_tuple(r, number);
    default: return build_dict(r, number);
    }
}

PyObject *py_unflatten(PyObject *layout, const py_words *arrays, PyObject *constants)
{
    reader r = {PyBytes_AsString(layout), arrays, constants, 0};
    return r.layout ? build(&r) : NULL;
}

static PyObject *as_tuple(const py_words *objects)
{
    PyObject *tuple = PyTuple_New((Py_ssize_t)objects->count);
    for (size_t i = 0; tuple && i < objects->count; i++)
        PyTuple_SetItem(tuple, (Py_ssize_t)i, Py_NewRef(objects->items[i].object));
    return tuple;
}

/* flatten(tree, first_arrays) gives (layout, arrays, constants). */
static PyObject *flatten_tree(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *object, *first_arrays, *result = NULL;
    if (!PyArg_ParseTuple(arguments, "OO", &object, &first_arrays)) return NULL;
    py_tree tree;
    py_tree_begin(&tree);
    if (py_tree_add_arrays(&tree, first_arrays) && py_flatten(&tree, object))
        result = Py_BuildValue("y#NN", (const char *)tree.layout.items,
                               (Py_ssize_t)(tree.layout.count * sizeof(py_word)),
                               as_tuple(&tree.arrays), as_tuple(&tree.constants));
    py_tree_end(&tree);
    return result;
}

/* unflatten(layout, arrays, constants), with as many of each as flatten gave. */
static PyObject *unflatten_tree(PyObject *module, PyObject *arguments)
{
    (void)module;
    PyObject *layout, *arrays, *constants;
    if (!PyArg_ParseTuple(arguments, "SOO", &layout, &arrays, &constants)) return NULL;
    py_tree tree;
    py_tree_begin(&tree);
    PyObject *result =
        py_tree_add_arrays(&tree, arrays) ? py_unflatten(layout, &tree.arrays, constants) : NULL;
    py_tree_end(&tree);
    return result;
}

PyMethodDef py_tree_methods[] = {
    {"flatten", flatten_tree, METH_VARARGS, NULL},
    {"unflatten", unflatten_tree, METH_VARARGS, NULL},
    {0},
};
