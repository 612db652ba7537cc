#include "runtime/adoption.h"

#include "base/handle.h"
#include "base/system.h"
#include "runtime/interrupt.h"
#include "runtime/kernel.h"
#include "runtime/loan.h"
#include "runtime/pool.h"
#include "runtime/timeline.h"
#include "runtime/watch.h"

/* Other threads are in a call only briefly once all work is done, but one may be in a wait that the
 * host's own work has lengthened. */
static const double patience_seconds = 0.05;

/* How long a detach waits for a buffer that another thread is in the midst of giving back. */
static const double longest_return_seconds = 1;

static fr_error detached = {0, FR_ERROR_CANCELLED, "the device has been detached", 0};

atomic_size_t fr__adoption_count;

bool fr__is_reusable(const fr_device_state *device)
{
    return device->tenure == FR_DETACHED && device->failure == &detached;
}

fr_native_queue fr__named_queue(const fr_device_state *device, void *queue)
{
    const fr_sharing *sharing = device->backend->sharing;
    if (queue) return (fr_native_queue)(intptr_t)queue;
    return sharing->default_queue ? sharing->default_queue
                                  : sharing->native_queue(device->default_stream->queue);
}

/* An adoption covers its attached stream and, if that came with a device, the device's others. */
static bool covers_device(const fr_stream_state *attached)
{
    return attached->device->tenure != FR_LISTED;
}

static fr_stream_state *first_covered(fr_stream_state *attached)
{
    return covers_device(attached) ? attached->device->streams : attached;
}

static fr_stream_state *next_covered(const fr_stream_state *attached, const fr_stream_state *stream)
{
    return covers_device(attached) ? stream->next : NULL;
}

static long count_handles(fr_stream_state *attached)
{
    long count = covers_device(attached) ? attached->device->users - 1 : -1;
    for (fr_stream_state *s = first_covered(attached); s; s = next_covered(attached, s))
        count += s->users;
    return count;
}

/* Under the handle lock. */
static size_t count_nodes(fr_stream_state *attached)
{
    size_t count = 0;
    for (fr_stream_state *s = first_covered(attached); s; s = next_covered(attached, s))
        count += s->node_count;
    return count;
}

/* Under the handle lock. */
static bool is_unused(fr_stream_state *stream)
{
    return stream->is_attached && count_handles(stream) == 0 && count_nodes(stream) == 0;
}

/* Whether it is worth taking the lock to find out. */
static bool may_be_unused(fr_stream_state *stream)
{
    return stream->is_foreign && stream->users == 1 && !fr__is_forked(stream->device) &&
           count_handles(stream) == 0;
}

/* The marker of an import may have no watch. With the whole device goes all that could wait for it.
 */
static bool is_done(fr_stream_state *stream)
{
    fr__lock(&stream->lock);
    uint64_t needed = covers_device(stream) ? (uint64_t)fr__greater((int64_t)stream->last_work,
                                                                    (int64_t)stream->watches.latest)
                                            : stream->submitted;
    fr__unlock(&stream->lock);
    return stream->launched == stream->submitted && stream->completed >= needed;
}

static bool are_all_done(fr_stream_state *attached, bool may_poll)
{
    bool are_done = true;
    for (fr_stream_state *s = first_covered(attached); s; s = next_covered(attached, s)) {
        if (may_poll && !is_done(s)) fr__stream_poll(s);
        are_done &= is_done(s);
    }
    return are_done;
}

static bool has_visitors(fr_stream_state *attached)
{
    long count = 0;
    for (fr_stream_state *s = first_covered(attached); s; s = next_covered(attached, s))
        count += s->visitors;
    if (!covers_device(attached)) return count > 0;
    fr_device_state *device = attached->device;
    count += device->visitors;
    fr__lock(&device->lock);
    bool is_writing = device->memory.reserved != device->memory.cached;
    fr__unlock(&device->lock);
    return count > 0 || is_writing;
}

static bool await_visitors(fr_stream_state *attached)
{
    double deadline = fr__now() + patience_seconds;
    while (has_visitors(attached)) {
        if (fr__now() > deadline) return false;
        fr__sleep_briefly();
    }
    return true;
}

static void release_marks(fr_stream_state *stream)
{
    fr__stop_clock(stream);
    fr__timeline_clear(stream);
}

static void bar_device(fr_device_state *device)
{
    fr_error *none = NULL;
    device->tenure = FR_IN_TRANSITION;
    if (atomic_compare_exchange_strong(&device->failure, &none, &detached))
        fr__device_announce(device, &detached, true);
}

static void release_device(fr_device_state *device)
{
    const fr_sharing *sharing = device->backend->sharing;
    bar_device(device);
    fr__pool_free_cached(device);
    fr__kernels_unload(device);
    for (fr_stream_state *stream = device->streams; stream; stream = stream->next) {
        release_marks(stream);
        if (stream->queue) sharing->close_queue(stream->queue);
        if (stream->copy_queue) sharing->close_queue(stream->copy_queue);
        stream->queue = stream->copy_queue = NULL;
    }
    sharing->close(device->context);
    device->memory_limit = 0;
}

void fr__close_adopted_device(fr_device_state *device)
{
    release_device(device);
    device->tenure = FR_DETACHED;
}

/* Makes this thread the one to detach it, and keeps later calls from its queues. */
static bool claim(fr_stream_state *stream)
{
    fr__lock_handles();
    bool is_claimed = is_unused(stream) && are_all_done(stream, false);
    if (is_claimed) stream->is_attached = false;
    if (is_claimed && covers_device(stream)) {
        bar_device(stream->device);
        for (fr_stream_state *s = stream->device->streams; s; s = s->next)
            s->completed = s->submitted;
    }
    fr__unlock_handles();
    return is_claimed;
}

static bool detach_if_unused(fr_stream_state *stream)
{
    fr__lock_handles();
    bool is_candidate = is_unused(stream);
    fr__unlock_handles();
    if (!is_candidate || !are_all_done(stream, true) || !claim(stream)) return false;
    if (!await_visitors(stream)) {
        fr__lock_handles();
        stream->is_attached = true;
        fr__unlock_handles();
        return false;
    }
    fr_lender lender = stream->lender;
    bool is_device = covers_device(stream);
    if (is_device)
        release_device(stream->device);
    else
        release_marks(stream);
    if (lender.give_back) lender.give_back(lender.object);
    /* In this order, since the last two let the next adoption have the structs. */
    stream->attachments_ended++;
    stream->users--;
    if (is_device) stream->device->tenure = FR_DETACHED;
    fr__adoption_count--;
    return true;
}

bool fr__detach_unused(void)
{
    bool has_any = false;
    for (fr_device_state *d = fr__open_devices(); fr__adoption_count && d; d = d->next)
        for (fr_stream_state *stream = d->streams; stream; stream = stream->next)
            has_any |= may_be_unused(stream) && detach_if_unused(stream);
    return has_any;
}

size_t fr__count_unused_adoptions(void)
{
    size_t count = 0;
    for (fr_device_state *d = fr__open_devices(); fr__adoption_count && d; d = d->next) {
        for (fr_stream_state *stream = d->streams; stream; stream = stream->next) {
            if (!may_be_unused(stream)) continue;
            fr__lock_handles();
            count += is_unused(stream);
            fr__unlock_handles();
        }
    }
    return count;
}

fr_error *fr__await_adopted_work(fr_stream_state *attached)
{
    for (fr_stream_state *s = first_covered(attached); s; s = next_covered(attached, s)) {
        fr_error *error = fr__stream_wait_interruptibly(s, fr__last_free_ticket(s));
        if (error && error->status != FR_ERROR_DEVICE_LOST) return error;
        fr__error_release(error);
    }
    return NULL;
}

/* NULL if it is only a matter of time. Under the handle lock. */
static fr_error *obstacle(fr_stream_state *stream)
{
    if (!stream->is_attached) return NULL;
    const char *name = stream->device->name;
    long handles = count_handles(stream);
    size_t nodes = count_nodes(stream);
    if (handles || nodes)
        return fr__error(
            FR_ERROR_BUSY,
            "what was adopted on %s stays attached until its last users go: %ld handles, "
            "scopes or buffers, and %zu arrays, counting those inside others",
            name, handles, nodes);
    if (!are_all_done(stream, false))
        return fr__error(FR_ERROR_BUSY,
                         "what was adopted on %s stays attached until its work is done, which "
                         "waits for an event",
                         name);
    return NULL;
}

/* A buffer is one of its device's users until whichever thread collects it has given it back. */
static bool has_returning_loans(fr_stream_state *attached)
{
    bool has_any = false;
    for (fr_stream_state *s = first_covered(attached); s; s = next_covered(attached, s))
        has_any |= s->loans_due > 0;
    return has_any && covers_device(attached) && are_all_done(attached, false);
}

fr_error *fr__await_detachment(fr_stream_state *stream, unsigned attachment)
{
    double deadline = fr__now() + longest_return_seconds;
    while (stream->attachments_ended == attachment) {
        if (has_returning_loans(stream) && fr__now() < deadline && !fr__is_collecting()) {
            fr__sleep_briefly();
            fr__collect(false);
            continue;
        }
        fr__lock_handles();
        fr_error *error = stream->attachments_ended == attachment ? obstacle(stream) : NULL;
        fr__unlock_handles();
        if (error) return error;
        if (!detach_if_unused(stream)) fr__sleep_briefly();
    }
    return NULL;
}
