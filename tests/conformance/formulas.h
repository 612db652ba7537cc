/* Formulas that the tests of fusion share, and what evaluating them costs. */
#ifndef FR_TESTS_CONFORMANCE_FORMULAS_H
#define FR_TESTS_CONFORMANCE_FORMULAS_H

#include "conformance/twins.h"

typedef struct {
    uint64_t kernels, temporary_bytes, peak_bytes;
    char plan[4000];
} cost;

/* Computes up to four outputs together, and expects them. */
cost cost_of(twin *const *outputs, int count);

twin *plus(const twin *x, double value);
twin *times(const twin *x, double value);
twin *softmax(const twin *x, int64_t axis);
twin *standardise(const twin *x, int64_t axis);

#endif
