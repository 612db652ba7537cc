/* How soon a host that sleeps in poll() hears that something has ended. */
#ifndef FR_BENCH_COMPLETION_H
#define FR_BENCH_COMPLETION_H

#include <stdbool.h>

void report_completion(bool quick);

#endif
