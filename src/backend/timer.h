/* Marks in a queue. Each is reached when the work queued before it has ended, and notes the time.
 */
#ifndef FR_BACKEND_TIMER_H
#define FR_BACKEND_TIMER_H

#include "base/error.h"

#include <stdbool.h>

typedef struct {
    /* Leaves `mark` as it was on failure. */
    fr_error *(*mark)(void *queue, void **mark);
    /* Sleeps, where the driver can, until it is reached. */
    fr_error *(*wait)(void *queue, void *mark);
    /* Never waits: false if the later mark has not been reached, or the driver cannot tell. */
    bool (*seconds_between)(void *queue, void *earlier, void *later, double *seconds);
    void (*release)(void *queue, void *mark);
} fr_timer;

#endif
