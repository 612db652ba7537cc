/* Completion ports. Everything in a port is under the events' lock. */
#include "base/doorbell.h"
#include "base/handle.h"
#include "base/memory.h"
#include "runtime/event.h"
#include "runtime/loan.h"

#include <ferrule/port.h>

enum { MAX_NOTICES = 64 };

typedef struct {
    atomic_long refs; /* Its handle, and calls under way. */
    int descriptor;
    unsigned fork_count; /* Of the process that made it. */
    bool is_closed;
    fr_link waiting, due; /* Of records. */
    size_t due_count, notice_count;
} port_state;

/* One call of a callback. */
typedef struct {
    fr_link link;
    struct registration *registration;
    fr_error *error;
} record;

typedef struct registration {
    fr_listener listener;
    port_state *port;
    fr_callback callback;
    void *context;
    fr_destructor destructor;
    record last; /* Made in advance, so that it cannot be lost. Any others are notices. */
    /* Records whose calls have not returned. Two threads may be dispatching them. */
    atomic_long unsettled;
} registration;

/* Parent and child share the descriptor, and the callbacks must not run in both. */
static bool is_inherited(const port_state *port)
{
    return port->fork_count != fr__fork_count;
}

static void make_due(port_state *port, record *r, fr_error *error)
{
    r->error = fr__error_retain(error);
    fr__list_remove(&r->link);
    fr__list_append(&port->due, &r->link);
    if (port->due_count++ == 0 && !is_inherited(port)) fr__doorbell_ring(port->descriptor);
}

static void hear(fr_listener *listener, fr_error *error, bool is_last)
{
    registration *owner = (registration *)listener;
    port_state *port = owner->port;
    if (is_last) {
        make_due(port, &owner->last, error);
        return;
    }
    record *notice = port->notice_count < MAX_NOTICES ? fr__alloc(sizeof *notice) : NULL;
    if (!notice) return;
    notice->registration = owner;
    fr__list_clear(&notice->link);
    owner->unsettled++;
    port->notice_count++;
    make_due(port, notice, error);
}

static bool is_notice(const record *r)
{
    return r != &r->registration->last;
}

static record *take_due(port_state *port)
{
    fr__lock_events();
    record *r = (record *)fr__list_first(&port->due);
    if (r) {
        fr__list_remove(&r->link);
        port->notice_count -= is_notice(r);
        if (--port->due_count == 0 && !is_inherited(port)) fr__doorbell_silence(port->descriptor);
    }
    fr__unlock_events();
    return r;
}

static void settle(const port_state *port, record *r)
{
    registration *owner = r->registration;
    fr_error *error = r->error;
    if (is_notice(r)) fr__free(r);
    if (!is_inherited(port))
        owner->callback(owner->context, error ? error->status : FR_OK, error ? error->message : "");
    fr__error_release(error);
    if (--owner->unsettled > 0) return;
    if (owner->destructor && !is_inherited(port)) owner->destructor(owner->context);
    fr__free(owner);
}

static size_t settle_some(port_state *port, size_t limit)
{
    size_t count = 0;
    for (record *r; count < limit && (r = take_due(port)); count++)
        settle(port, r);
    return count;
}

static void release(port_state *port)
{
    if (!port || --port->refs > 0) return;
    fr__doorbell_close(port->descriptor);
    fr__free(port);
}

/* Gives the caller a reference; NULL after a failure. */
static fr_error *resolve(const char *operation, fr_port handle, port_state **resolved)
{
    fr__lock_handles();
    port_state *port = fr__handle_object(handle.id, FR_HANDLE_PORT);
    *resolved = port && !is_inherited(port) ? port : NULL;
    if (*resolved) port->refs++;
    fr__unlock_handles();
    if (!port) return fr__handle_error(operation, handle.id, FR_HANDLE_PORT);
    if (*resolved) return NULL;
    return fr__error(FR_ERROR_FORKED, "%s: the port was opened before a fork; open another",
                     operation);
}

static fr_error *open_port(uint64_t *id)
{
    fr__watch_forks();
    int descriptor;
    FR_TRY(fr__error_within(fr__doorbell_open(&descriptor), "port_open"));
    port_state *port = fr__alloc(sizeof *port);
    *id = 0;
    if (port) {
        *port = (port_state){.refs = 1, descriptor, fr__fork_count};
        fr__list_clear(&port->waiting);
        fr__list_clear(&port->due);
        fr__lock_handles();
        *id = fr__handle_open(FR_HANDLE_PORT, port, 0);
        fr__unlock_handles();
    }
    if (*id) return NULL;
    fr__free(port);
    fr__doorbell_close(descriptor);
    return fr__no_memory();
}

fr_status fr_port_open(fr_port *port)
{
    if (!port)
        return fr__report(fr__error(FR_ERROR_ARGUMENT, "port_open: the result pointer is NULL"));
    fr_status status = fr__report(open_port(&port->id));
    if (status != FR_OK) port->id = fr__status_handle(status);
    return status;
}

fr_status fr_port_get_descriptor(fr_port handle, int *descriptor)
{
    if (!descriptor)
        return fr__report(
            fr__error(FR_ERROR_ARGUMENT, "port_get_descriptor: the result pointer is NULL"));
    port_state *port;
    fr_error *error = resolve("port_get_descriptor", handle, &port);
    *descriptor = port ? port->descriptor : -1;
    release(port);
    return fr__report(error);
}

/* A request to watch the event, or else the device. */
typedef struct {
    const char *operation;
    fr_port port;
    fr_callback callback;
    void *context;
    fr_destructor destructor;
    fr_event_state *event;
    fr_device_state *device;
} request;

static fr_error *add_registration(port_state *port, const request *r)
{
    if (!r->callback) return fr__error(FR_ERROR_ARGUMENT, "%s: the callback is NULL", r->operation);
    registration *added = fr__alloc(sizeof *added);
    if (!added) return fr__no_memory();
    *added = (registration){{.hear = hear},          port, r->callback, r->context, r->destructor,
                            {.registration = added}, 1};
    fr__lock_events();
    bool is_open = !port->is_closed;
    if (is_open) fr__list_append(&port->waiting, &added->last.link);
    if (is_open && r->event) fr__event_listen(r->event, &added->listener);
    if (is_open && !r->event) fr__device_listen(r->device, &added->listener);
    fr__unlock_events();
    if (is_open) return NULL;
    fr__free(added);
    return fr__handle_error(r->operation, r->port.id, FR_HANDLE_PORT);
}

/* `error` is that of finding what to watch. */
static fr_status watch(const request *r, fr_error *error)
{
    port_state *port = NULL;
    if (!error) error = resolve(r->operation, r->port, &port);
    if (!error) error = add_registration(port, r);
    release(port);
    fr__event_release(r->event);
    if (error && r->destructor) r->destructor(r->context);
    return fr__report(error);
}

fr_status fr_port_watch_event(fr_port port, fr_event event, fr_callback callback, void *context,
                              fr_destructor destructor)
{
    request r = {"port_watch_event", port, callback, context, destructor, NULL, NULL};
    return watch(&r, fr__resolve_event(r.operation, event, &r.event));
}

fr_status fr_port_watch_device(fr_port port, fr_device device, fr_callback callback, void *context,
                               fr_destructor destructor)
{
    request r = {"port_watch_device", port, callback, context, destructor, NULL, NULL};
    return watch(&r, fr__resolve_device(r.operation, device, &r.device));
}

/* What callbacks make due is left for the next call, so that they cannot starve the host's loop. */
static size_t dispatch(port_state *port)
{
    fr__lock_events();
    size_t limit = port->due_count;
    fr__unlock_events();
    size_t count = settle_some(port, limit);
    fr__lock_events();
    if (port->due_count && !is_inherited(port)) fr__doorbell_ring(port->descriptor);
    fr__unlock_events();
    fr__collect(false);
    return count;
}

fr_status fr_port_dispatch(fr_port handle, size_t *count)
{
    port_state *port;
    fr_error *error = resolve("port_dispatch", handle, &port);
    size_t dispatched = port ? dispatch(port) : 0;
    if (count) *count = dispatched;
    release(port);
    return fr__report(error);
}

fr_status fr_port_close(fr_port handle)
{
    static fr_error closed = {0, FR_ERROR_CANCELLED, "the port was closed", 0};
    if (fr__is_status_handle(handle.id)) return FR_OK;
    fr__lock_handles();
    port_state *port = fr__handle_close(handle.id, FR_HANDLE_PORT);
    fr__unlock_handles();
    if (!port) return fr__report(fr__handle_error("port_close", handle.id, FR_HANDLE_PORT));

    fr__lock_events();
    port->is_closed = true;
    for (record *r; (r = (record *)fr__list_first(&port->waiting));) {
        fr__list_remove(&r->registration->listener.link);
        make_due(port, r, &closed);
    }
    fr__unlock_events();
    settle_some(port, SIZE_MAX);
    release(port);
    return FR_OK;
}
