/* Calls a program over and over, as a host would. */
#ifndef FR_BENCH_CALLER_H
#define FR_BENCH_CALLER_H

#include "measure.h"

enum { INPUT_COUNT = 2 };

typedef fr_array program(fr_scope s, const fr_array *inputs);

typedef struct {
    program *record;
    fr_function function; /* The same program. */
    fr_scope owner;       /* Of the inputs, and of the output that is kept. */
    fr_array inputs[INPUT_COUNT];
    fr_array output; /* The last call's; zero before the first. */
} caller;

/* Records in a scope of its own, and gives a result that belongs to the owner. */
fr_array caller_record(const caller *c);

/* A call of either starts the program, and releases the output of the call before. */
task recording_task(caller *c);
task function_task(caller *c);

#endif
