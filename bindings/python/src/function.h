/* A function of the library, as Python holds it in a capsule. */
#ifndef FR_PYTHON_FUNCTION_H
#define FR_PYTHON_FUNCTION_H

#include "binding.h"

/* The last outputs are the new values of the inputs that are updated, in order. */
typedef struct {
    fr_function handle;
    /* Its name, or NULL if it has no arrays. A Device would keep an adopted one for good. */
    PyObject *device;
    size_t input_count, output_count, updated_count;
    bool is_updated[];
} py_function;

const py_function *py_function_in(PyObject *capsule);

/* A new reference to the stream for its calls. */
py_stream *py_stream_of_function(const py_function *f);

#endif
