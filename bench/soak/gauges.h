/* What must stay flat. Ferrule's tables and caches are on the heap, and loaded code is mapped. */
#ifndef FR_BENCH_SOAK_GAUGES_H
#define FR_BENCH_SOAK_GAUGES_H

#include <stdbool.h>
#include <stdint.h>

enum { GAUGE_COUNT = 8 };

/* The most that each gauge has shown in some time, since caches fill and empty. */
typedef struct {
    double most[GAUGE_COUNT];
} readings;

/* Waits for the default stream first. */
void take_readings(readings *r);
void merge_readings(readings *into, const readings *r);

void print_heading(void);
void print_readings(int64_t operations, const readings *r);

/* Prints each gauge that rose from the first half of the soak to the second. */
bool are_flat(const readings *first, const readings *second);

#endif
