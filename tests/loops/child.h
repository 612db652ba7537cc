/* A program that a test starts and talks to. It cannot outlive the test. */
#ifndef FR_TESTS_LOOPS_CHILD_H
#define FR_TESTS_LOOPS_CHILD_H

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

typedef struct {
    pid_t id;
    FILE *input, *output; /* Its standard ones. */
} child;

bool child_start(child *c, const char *const *arguments);

/* Its resident memory, or 0 if that cannot be read. */
long child_resident_bytes(const child *c);

/* Sends the signal, unless that is 0, and waits. True if the program exits with 0. */
bool child_finish(child *c, int signal_number);

#endif
