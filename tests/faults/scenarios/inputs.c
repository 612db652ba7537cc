#include "inputs.h"

#include <stdlib.h>
#include <string.h>

fr_array small_numbers(fr_scope scope, fr_ints shape, fr_dtype dtype)
{
    size_t count = (size_t)test_shape_size(shape);
    test_random random = {count};
    union {
        float real;
        int32_t whole;
    } *values = malloc(count * sizeof *values);
    if (!values) abort();
    for (size_t i = 0; i < count; i++) {
        int32_t value = (int32_t)test_random_int(&random, -4, 4);
        if (dtype == FR_INT32)
            values[i].whole = value;
        else
            values[i].real = (float)value;
    }
    fr_array array = fr_from_host(scope, values, count * sizeof *values, shape, dtype);
    free(values);
    return array;
}

fr_array definite_matrix(fr_scope scope, int order)
{
    size_t count = (size_t)order * (size_t)order;
    double *values = malloc(count * sizeof *values);
    if (!values) abort();
    for (int i = 0; i < order; i++)
        for (int j = 0; j < order; j++)
            values[i * order + j] = i == j ? 3 + i : abs(i - j) == 1;
    fr_array array =
        fr_from_host(scope, values, count * sizeof *values, FR_SHAPE(order, order), FR_FLOAT64);
    free(values);
    return array;
}

bool gives(fr_array array, const int32_t *expected, size_t bytes, const char *file, int line)
{
    int32_t got[64];
    if (bytes > sizeof got) abort();
    if (!outcome_of(fr_to_host(array, got, bytes), FR_OK, file, line, "reading")) return false;
    test_check(!outcome_has_values() || memcmp(got, expected, bytes) == 0, file, line,
               "the values are wrong");
    return true;
}
