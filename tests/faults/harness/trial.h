/* What the sweep shares with the children that run its trials. */
#ifndef FR_TESTS_FAULTS_HARNESS_TRIAL_H
#define FR_TESTS_FAULTS_HARNESS_TRIAL_H

#include "census.h"
#include "sweep.h"

enum { MOST_TRIALS = 1 << 17, MOST_PLACES = 1 << 18 };

typedef struct {
    long failures, errors; /* Trials in which a call failed, and in which the scenario saw that. */
} tally;

typedef struct {
    /* One without a kind fails nothing. One without a number is a survey, and adds others. */
    fault trials[MOST_TRIALS];
    int count, next;
    fault current;
    census usual; /* Of a process in which nothing has failed. */

    /* These last from one scenario to the next. */
    uint64_t places[MOST_PLACES]; /* A hash set. */
    tally tallies[FAULT_KINDS];
} agenda;

/* Runs trials for as long as one process can. Returns whether every check passed. */
bool trials_run(const scenario *swept, agenda *shared);

/* How many frames tell places apart. 0 tells all calls apart. */
int sweep_depth(const scenario *swept, int kind);

/* Such as "call 3 of threads and all after it". Static storage. */
const char *trial_name(fault trial);

#endif
