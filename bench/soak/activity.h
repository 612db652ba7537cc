/* An activity is a short piece of a host's work, with sizes of its own each time. */
#ifndef FR_BENCH_SOAK_ACTIVITY_H
#define FR_BENCH_SOAK_ACTIVITY_H

#include "measure.h"

/* One thread's state. */
typedef struct {
    uint64_t random;
    int64_t operations;
    fr_scope scope; /* Closed after the activity. */
    int64_t rows, columns;
} host;

typedef struct {
    const char *name;
    int weight; /* How often it is chosen. */
    void (*run)(host *h);
    void (*begin)(void), (*end)(void); /* Optional: for what lasts through the soak. */
} activity;

/* Each list ends with one that has no name. */
extern const activity computations[], objects[];

extern fr_device_info device;

/* How many different expressions and custom kernels there are; 0 for no end of them. With a
 * number, extents also keep to a range that few kernels serve. */
extern int64_t repertoire;

void perform(host *h, void (*run)(host *h));

/* Counts an operation, and gives the scope for it. */
static inline fr_scope op(host *h)
{
    h->operations++;
    return h->scope;
}

/* From 0 to `count` - 1. */
int64_t draw(uint64_t *random, int64_t count);

/* A seed from the repertoire. */
uint64_t draw_structure(host *h);

/* Of the host's rows and columns, in float32: `last` at the end, and `rest` elsewhere. */
enum { MAX_ELEMENTS = 8192 };
fr_array matrix(host *h, float rest, float last);

fr_array plus(host *h, fr_array x, double number);

/* Checks the last element of float32 `x`. The second does so now and then, and otherwise only
 * starts `x`, so that work piles up. */
void check_last(const char *what, fr_array x, double wanted);
void spot_check(host *h, const char *what, fr_array x, double wanted);

#endif
