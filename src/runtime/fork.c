/* Fork copies only the calling thread. So CPU work that is not held is finished first, every lock
 * that the child will need is taken, and the child is barred from the parent's drivers. */
#include "base/handle.h"
#include "base/lifecycle.h"
#include "base/output.h"
#include "runtime/event.h"
#include "runtime/hold.h"

unsigned fr__fork_count;

/* What was locked: other threads may add devices and streams meanwhile. */
static fr_device_state *locked_devices;
static fr_stream_state *locked_cpu_streams;

static void finish_cpu_work(void)
{
    for (fr_device_state *device = fr__open_devices(); device; device = device->next)
        if (fr__is_interpreter(device)) fr__error_release(fr__device_wait(device));
}

static void before_fork(void)
{
    finish_cpu_work();  /* The long wait is without the lock, which releases need. */
    fr__lock_handles(); /* Nothing more can be submitted. */
    finish_cpu_work();
    locked_devices = fr__open_devices();
    locked_cpu_streams = NULL;
    for (fr_device_state *device = locked_devices; device; device = device->next)
        if (fr__is_interpreter(device)) locked_cpu_streams = device->streams;
    for (fr_stream_state *stream = locked_cpu_streams; stream; stream = stream->next)
        fr__lock(&stream->lock);
    for (fr_device_state *device = locked_devices; device; device = device->next)
        fr__lock(&device->lock);
    fr__lock_events();
}

static void in_parent(void)
{
    fr__unlock_events();
    for (fr_device_state *device = locked_devices; device; device = device->next)
        fr__unlock(&device->lock);
    for (fr_stream_state *stream = locked_cpu_streams; stream; stream = stream->next)
        fr__unlock(&stream->lock);
    fr__unlock_handles();
}

static void in_child(void)
{
    in_parent();
    fr__fork_count++;
    fr__registry_after_fork();
    fr__events_after_fork();
    fr__output_after_fork();
    for (fr_device_state *device = fr__open_devices(); device; device = device->next) {
        if (!fr__is_interpreter(device)) device->failure = fr__static_error(FR_ERROR_FORKED);
        for (fr_stream_state *stream = device->streams; stream; stream = stream->next) {
            fr__stream_reset_threads(stream);
            if (device->failure) fr__forget_hold(stream);
        }
    }
}

static void register_handlers(void)
{
    fr__on_fork_outermost(before_fork, in_parent, in_child);
}

/* From the start, since a fork that has begun ignores handlers that another thread adds. */
__attribute__((constructor)) void fr__watch_forks(void)
{
    static fr_once once = FR_ONCE_INIT;
    fr__once(&once, register_handlers);
}
