/* A tree is nested tuples, named tuples, lists and dicts. Flattened, it is its different Arrays,
 * its other leaves (the constants), and a layout that says where each goes. */
#ifndef FR_PYTHON_TREE_H
#define FR_PYTHON_TREE_H

#include "words.h"

typedef struct {
    py_words layout, arrays, constants;
} py_tree;

void py_tree_begin(py_tree *tree);
void py_tree_end(py_tree *tree);

bool py_flatten(py_tree *tree, PyObject *object);

/* `layout` is the bytes of a tree's, and `constants` a tuple. */
PyObject *py_unflatten(PyObject *layout, const py_words *arrays, PyObject *constants);

/* Adds the Arrays of a tuple, which are all different, to the tree's. */
bool py_tree_add_arrays(py_tree *tree, PyObject *tuple);

#endif
