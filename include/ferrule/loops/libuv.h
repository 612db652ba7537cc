/* Dispatches a completion port from a libuv loop. All of it is in this header: the program links
 * libuv, and Ferrule does not. Like libuv's own, these functions are for the loop's thread only.
 * With -std=c11, <uv.h> needs _POSIX_C_SOURCE to be 200112L or later. */
#ifndef FERRULE_LOOPS_LIBUV_H
#define FERRULE_LOOPS_LIBUV_H

#include <ferrule/port.h>
#include <uv.h>

FR_BEGIN_DECLS

/* The caller's memory, which stays in place from the start until it has closed. A pointer to it may
 * be cast to and from uv_handle_t *. `poll.data` is the caller's; the rest is not to be written. */
typedef struct fr_uv_poller {
    uv_poll_t poll;
    fr_port port;
    uv_close_cb on_closed;
} fr_uv_poller;

/* Names with `impl` are not part of the interface. */
static inline void fr_uv_impl_dispatch(uv_poll_t *handle, int status, int events)
{
    (void)status;
    (void)events;
    /* A port that fails, as in the child of a fork, would stay readable for ever. */
    if (fr_port_dispatch(((fr_uv_poller *)handle)->port, NULL) != FR_OK) uv_poll_stop(handle);
}

static inline void fr_uv_impl_finish(uv_handle_t *handle)
{
    fr_uv_poller *poller = (fr_uv_poller *)handle;
    fr_port_close(poller->port);
    if (poller->on_closed) poller->on_closed(handle);
}

/* Has the loop run the port's callbacks. The poller then owns the port: go on using the handle, but
 * do not close it. It keeps the loop alive, even with nothing to wait for, unless given to
 * uv_unref.
 *
 * Gives 0 or libuv's error: UV_EBADF if the port is not open, UV_EEXIST if this loop polls it
 * already. After an error the port is still the caller's, and the poller needs no closing. */
static inline int fr_uv_poller_start(fr_uv_poller *poller, uv_loop_t *loop, fr_port port)
{
    int descriptor;
    if (fr_port_get_descriptor(port, &descriptor) != FR_OK) return UV_EBADF;
    int error = uv_poll_init(loop, &poller->poll, descriptor);
    if (error) return error;
    poller->port = port;
    /* This refuses only what uv_poll_init has refused already. */
    return uv_poll_start(&poller->poll, UV_READABLE, fr_uv_impl_dispatch);
}

/* Use this instead of uv_close. It stops the polling at once. When the loop next closes handles, it
 * closes the port, which runs what is left as fr_port_close says, and then calls `on_closed`, which
 * may be NULL and may free the poller. A callback may call this; a second call does nothing. */
static inline void fr_uv_poller_close(fr_uv_poller *poller, uv_close_cb on_closed)
{
    if (uv_is_closing((uv_handle_t *)poller)) return;
    poller->on_closed = on_closed;
    uv_close((uv_handle_t *)poller, fr_uv_impl_finish);
}

FR_END_DECLS

#endif
