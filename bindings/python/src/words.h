/* A growing list of integers, handles or objects, which needs no heap while it is short. */
#ifndef FR_PYTHON_WORDS_H
#define FR_PYTHON_WORDS_H

#include "binding.h"

typedef union {
    uint64_t integer;
    fr_array handle;
    PyObject *object;
} py_word;

enum { PY_FEW_WORDS = 256 };

typedef struct {
    py_word *items;
    size_t count, capacity;
    py_word few[PY_FEW_WORDS];
} py_words;

static inline void py_words_begin(py_words *words)
{
    words->items = words->few;
    words->count = 0;
    words->capacity = PY_FEW_WORDS;
}

static inline void py_words_end(py_words *words)
{
    if (words->items != words->few) PyMem_Free(words->items);
}

/* Makes room for this many in all. */
bool py_words_reserve(py_words *words, size_t count);

static inline bool py_words_add(py_words *words, py_word word)
{
    if (words->count == words->capacity && !py_words_reserve(words, 2 * words->count)) return false;
    words->items[words->count++] = word;
    return true;
}

/* For a list of objects, which holds a reference to each. */

static inline bool py_words_add_object(py_words *words, PyObject *object)
{
    if (!py_words_add(words, (py_word){.object = object})) return false;
    Py_INCREF(object);
    return true;
}

void py_words_end_objects(py_words *words);

/* py_lend and py_take_back, for a list of Arrays. */
void py_words_lend(const py_words *arrays);
void py_words_take_back(const py_words *arrays);

/* Fills an empty list with the handles of a list of Arrays. */
const fr_array *py_words_handles(py_words *handles, const py_words *arrays);

#endif
