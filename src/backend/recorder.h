/* A recording is a run of launches that can be queued again in one call, for a driver to which that
 * costs less than the launches. It belongs to one queue, and is used by whoever may launch there.
 */
#ifndef FR_BACKEND_RECORDER_H
#define FR_BACKEND_RECORDER_H

#include "base/error.h"

/* What the `launch` slot takes. */
typedef struct {
    void *kernel;
    uint32_t groups;
    const uint64_t *arguments;
} fr_launch;

/* After a failure nothing has been queued, and a recording is fit only to be discarded. */
typedef struct {
    /* Queues nothing. The kernels stay loaded until it is discarded. */
    fr_error *(*record)(void *queue, const fr_launch *launches, int count, void **recording);
    /* Gives a launch other arguments from the next replay on. Its kernel and groups stay. */
    fr_error *(*rebind)(void *recording, int index, const fr_launch *launch);
    fr_error *(*replay)(void *recording);
    /* Replays that are unfinished carry on. */
    void (*discard)(void *recording);
} fr_recorder;

#endif
