#include "measure.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

void fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("ferrule-bench: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

void require(fr_status status)
{
    if (status != FR_OK) fail("%s", fr_last_error());
}

void *require_memory(void *block)
{
    if (!block) fail("out of memory");
    return block;
}

bool computes_values(void)
{
    const char *setting = getenv("FERRULE_TEST_VALUES");
    return !setting || strcmp(setting, "0") != 0;
}

void require_value(const char *what, double got, double wanted)
{
    if (!computes_values() || fabs(got - wanted) <= 1e-3 + 1e-6 * fabs(wanted)) return;
    fail("%s gave %.9g, not %.9g", what, got, wanted);
}

/* The top 24 bits of a 64-bit linear congruential generator. */
void fill_uniform(float *values, size_t count, float low, float high)
{
    static uint64_t saved = 1;
    uint64_t state = saved;
    const float step = (high - low) * 0x1p-24f;
    for (size_t i = 0; i < count; i++) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        values[i] = low + step * (float)(int32_t)(state >> 40);
    }
    saved = state;
}

double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static timing run_batch(task work, int calls)
{
    if (work.prepare) work.prepare(work.state, calls);
    double start = now();
    for (int i = 0; i < calls; i++)
        work.call(work.state);
    double called = now();
    work.drain(work.state);
    return (timing){(called - start) / calls, (now() - start) / calls};
}

static int compare_doubles(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

double median(double *values, int count)
{
    qsort(values, (size_t)count, sizeof *values, compare_doubles);
    return values[count / 2];
}

timing measure(task work, int calls, int batches)
{
    double *host = require_memory(calloc((size_t)batches, sizeof *host));
    double *total = require_memory(calloc((size_t)batches, sizeof *total));
    run_batch(work, calls);
    for (int i = 0; i < batches; i++) {
        timing batch = run_batch(work, calls);
        host[i] = batch.host;
        total[i] = batch.total;
    }
    timing result = {median(host, batches), median(total, batches)};
    free(host);
    free(total);
    return result;
}
