/* The handles that the threads share. Any thread may release one while another uses it. */
#ifndef FR_TESTS_MISUSE_HANDLES_H
#define FR_TESTS_MISUSE_HANDLES_H

#include "misuse/call.h"

typedef enum {
    ARRAYS,          /* They are light: computing one takes no time to speak of. */
    HEAVY_ARRAYS,    /* Computing one might take hours, so they are only planned. */
    HOPELESS_ARRAYS, /* Reading one is refused, or takes no work. */
    FAILED_ARRAYS,
    SCOPES,
    FAILED_SCOPES,
    EVENTS,
    PORTS,
    FUNCTIONS,
    KERNELS,
    ARCHIVES,
    LEASES,
    PINNED_BUFFERS,
    STREAMS,
    DEVICES,
    POOL_COUNT
} pool;

/* Shares the handle, and releases one to make room. */
void keep_handle(pool into, uint64_t id);

/* One that was live a moment ago; 0 if there is none. */
uint64_t kept_handle(pool from);

/* Mostly a kept handle; or a wild one, which is a flaw. */
uint64_t draw_handle(call *c, pool from);

/* One that is stale, zero, forged or of another kind. */
uint64_t bad_handle(call *c, pool like);

/* One to release: often one that another thread is using. */
uint64_t draw_victim(call *c, pool from);

/* Releases it, and remembers it as stale. */
fr_status release_handle(pool from, uint64_t id);

/* Stops sharing a handle that a call has released. */
void forget_handle(pool from, uint64_t id);

/* Whether the id stands in for a handle that could not be made. */
bool is_stand_in(uint64_t id);

/* Any thread may call this. */
void complete_user_events(void);

/* Gives whether there were any. */
bool release_kept_handles(void);

#endif
