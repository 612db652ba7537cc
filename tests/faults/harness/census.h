/* Counting what the library holds, exactly. */
#ifndef FR_TESTS_FAULTS_HARNESS_CENSUS_H
#define FR_TESTS_FAULTS_HARNESS_CENSUS_H

#include <stdbool.h>

enum { HELD_BLOCKS, HELD_MAPPINGS, HELD_DESCRIPTORS, HELD_DRIVER_OBJECTS, HELD_KINDS };

typedef struct {
    long held[HELD_KINDS];
} census;

const char *census_name(int kind);

/* Ends the library's idle threads and empties its caches, so that the next run is cold. Fails the
 * test if a handle, an array, device memory, a thread, a child or a temporary file is left. Then
 * counts the things of which a library at rest still has some. */
census census_take(void);

/* Whether any open device is lost. What that held is beyond giving back. */
bool census_has_lost_device(void);

/* threads.c */

/* Runs `run` on a new thread, which has none of what the library keeps for each. */
void threads_run_on_new(void (*run)(void));

/* Lets the time pass for which the library's threads stay idle. False if any is left, or
 * was neither detached nor joined. */
bool threads_retire(void);

#endif
