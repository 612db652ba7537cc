/* Device times, for the trace. A mark notes when the work queued before it has ended. */
#ifndef FR_BACKEND_TIMER_H
#define FR_BACKEND_TIMER_H

#include "base/error.h"

#include <stdbool.h>

/* For a queue that was opened while tracing. */
typedef struct {
    fr_error *(*mark)(void *queue, void **mark);
    /* Never waits: false if the later mark has not been reached, or the driver cannot tell. */
    bool (*seconds_between)(void *queue, void *earlier, void *later, double *seconds);
    void (*release)(void *queue, void *mark);
} fr_timer;

#endif
