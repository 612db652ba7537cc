/* A stand-in for a careless garbage collector: a thread that releases old handles late, in shuffled
 * order, and some of them twice. A C program needs none; it would close each scope itself. */
#ifndef FR_EXAMPLES_LOOPS_COLLECTOR_H
#define FR_EXAMPLES_LOOPS_COLLECTOR_H

#include <ferrule/ferrule.h>

/* These are for one thread. False if the collector's own could not be started. */
bool collector_start(void);

/* Gives up a scope, up to 8 of its arrays, and an event. */
void collector_give(fr_scope scope, const fr_array *arrays, size_t count, fr_event event);

/* Releases what is left, and prints a tally. True if each first release gave FR_OK, and each other
 * FR_ERROR_STALE_HANDLE. */
bool collector_finish(void);

#endif
