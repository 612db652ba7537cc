/* A case does something of size n, and checks its result. */
#ifndef FR_BENCH_SCALE_CASE_H
#define FR_BENCH_SCALE_CASE_H

#include "measure.h"

#include <stdlib.h>

typedef struct {
    const char *name;
    int size; /* The least n at which its own cost outweighs the fixed ones. */
    void (*run)(fr_scope s, int n);
    void (*prepare)(fr_scope s, int n); /* Untimed, and optional. */
} scale_case;

/* Each list ends with a case that has no name. */
extern const scale_case graph_cases[], function_cases[], queue_cases[], source_cases[],
    file_cases[];

/* The length of a row. The second run has another, so that it finds its kernels but not its plans.
 */
enum { MAX_WIDTH = 128 };
extern int64_t width;

/* An evaluated row of float32. */
fr_array row_of(fr_scope s, float value);

/* Evaluates float32 `x`, and checks its last element. */
void require_last(fr_array x, double wanted);

/* Zeroed, and freed after the run. */
void *run_memory(size_t bytes);
void free_run_memory(void);
#define LIST(type, n) ((type *)run_memory((size_t)(n) * sizeof(type)))

/* The numbers below n, in a seeded random order. */
int *shuffled(int n);

#endif
