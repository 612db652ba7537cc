#include "words.h"

bool py_words_reserve(py_words *words, size_t count)
{
    if (count <= words->capacity) return true;
    py_word *items = PyMem_New(py_word, count);
    if (!items) return PyErr_NoMemory();
    memcpy(items, words->items, words->count * sizeof *items);
    py_words_end(words);
    words->items = items;
    words->capacity = count;
    return true;
}

void py_words_end_objects(py_words *words)
{
    for (size_t i = 0; i < words->count; i++)
        Py_DECREF(words->items[i].object);
    py_words_end(words);
}

void py_words_lend(const py_words *arrays)
{
    for (size_t i = 0; i < arrays->count; i++)
        py_lend((py_array *)arrays->items[i].object);
}

void py_words_take_back(const py_words *arrays)
{
    for (size_t i = 0; i < arrays->count; i++)
        py_take_back((py_array *)arrays->items[i].object);
}

const fr_array *py_words_handles(py_words *handles, const py_words *arrays)
{
    if (!py_words_reserve(handles, arrays->count)) return NULL;
    for (size_t i = 0; i < arrays->count; i++)
        handles->items[i].handle = ((py_array *)arrays->items[i].object)->handle;
    return &handles->items->handle;
}
