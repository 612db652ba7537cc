/* The checks that every format of array file gets. */
#ifndef FR_TESTS_FUZZ_ARRAY_FILE_H
#define FR_TESTS_FUZZ_ARRAY_FILE_H

#include "fuzz/fuzz.h"

#include <ferrule/ferrule.h>

#define INPUT_PATH "input"

void prepare_array_files(void);

/* Writes the bytes to INPUT_PATH. They are refused, or else each array is refused or is as its
 * entry says, and is the same once saved and loaded again. Memory stays in proportion to `size`.
 * Returns whether there were arrays, and all of them loaded. */
bool check_array_file(const uint8_t *data, size_t size);

void expect_file_refusal(fr_status status);

/* An array's elements in row-major order, with each bool as 0 or 1. The caller frees them. */
uint8_t *elements_of(fr_array array, size_t *bytes);

void expect_same_array(fr_array a, fr_array b);

#endif
