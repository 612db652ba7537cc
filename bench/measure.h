/* Timing, and the helpers that every part of the benchmark uses. Any failure ends the program. */
#ifndef FR_BENCH_MEASURE_H
#define FR_BENCH_MEASURE_H

#include <ferrule/ferrule.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

__attribute__((noreturn, format(printf, 1, 2))) void fail(const char *format, ...);
void require(fr_status status);
void *require_memory(void *block);

/* False if FERRULE_TEST_VALUES is 0, as on a mock driver, whose kernels do nothing. */
bool computes_values(void);

/* To within float32's rounding, if the device computes values. */
void require_value(const char *what, double got, double wanted);

/* Seeded by its earlier calls alone, so that every run sees the same numbers. */
void fill_uniform(float *values, size_t count, float low, float high);

/* Seconds on a steady clock. */
double now(void);

/* Leaves the values sorted. */
double median(double *values, int count);

/* A batch is `prepare` (untimed, and optional), some calls, and `drain`, which waits for them. */
typedef struct {
    void (*prepare)(void *state, int calls);
    void (*call)(void *state);
    void (*drain)(void *state);
    void *state;
} task;

/* Seconds a call, as medians over the batches. */
typedef struct {
    double host;  /* Until the last call returns. */
    double total; /* Until the batch has drained. */
} timing;

timing measure(task work, int calls, int batches);

#endif
