/* Getting an array's elements side by side, and to the host. Call under no lock. */
#ifndef FR_OPS_TRANSFER_H
#define FR_OPS_TRANSFER_H

#include "runtime/event.h"

typedef struct {
    bool copies;           /* Into memory that no other array has. */
    bool waits;            /* Otherwise it is only started, */
    fr_event_state *after; /* behind this, unless it is NULL. */
} fr_dense_request;

/* A handle, which no scope owns, to row-major data of the array's value; 0 after a failure. */
fr_error *fr__make_dense(const char *operation, fr_array array, fr_dense_request request,
                         fr_array *dense);

/* As fr_to_host. */
fr_error *fr__download(const char *operation, fr_array array, void *data, size_t bytes);

#endif
