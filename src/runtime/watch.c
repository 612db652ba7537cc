#include "runtime/watch.h"

#include "base/handle.h"
#include "base/lifecycle.h"
#include "base/memory.h"
#include "base/system.h"

struct fr_watch {
    fr_link link;
    fr_sorted_item unmarked;
    atomic_int refs; /* The stream's list, the waiter and the stream's clock may each have one. */
    fr_stream_state *stream;
    uint64_t ticket;
    void *mark; /* NULL on the CPU, or if the driver refused. */
    fr_event_state *event;
    fr_moment moment;
    size_t outcome_count;
    fr_storage *outcomes[];
};

static fr_watch *first_of(const fr_link *list)
{
    return (fr_watch *)fr__list_first(list);
}

static fr_watch *take_first(fr_link *list, uint64_t ticket)
{
    fr_watch *watch = first_of(list);
    if (!watch || watch->ticket > ticket) return NULL;
    fr__list_remove(&watch->link);
    return watch;
}

static fr_watch *take_unmarked(fr_stream_state *stream, uint64_t ticket)
{
    fr_sorted_item *item = fr__sorted_take_first(&stream->watches.unmarked, ticket);
    return item ? FR_CONTAINER(item, fr_watch, unmarked) : NULL;
}

static void insert_in_order(fr_link *list, fr_watch *watch)
{
    fr_link *later = list;
    while (later->previous != list && ((fr_watch *)later->previous)->ticket > watch->ticket)
        later = later->previous;
    fr__list_append(later, &watch->link);
}

/* May call the driver. */
static void release(fr_watch *watch)
{
    if (!watch || --watch->refs > 0) return;
    const fr_stream_state *stream = watch->stream;
    if (watch->mark) stream->device->backend->timer->release(stream->queue, watch->mark);
    fr__free(watch);
}

/* The device's clock gives only intervals, so each mark is timed from the one before. */
static void note_moment(fr_watch *watch)
{
    static atomic_uint_least64_t clocks_started;
    fr_stream_state *stream = watch->stream;
    watch->moment = (fr_moment){.host = fr__now()};
    if (!watch->mark || !watch->event || stream->device->failure) return;
    fr_watch *previous = stream->watches.last_timed;
    double gap;
    if (previous && stream->device->backend->timer->seconds_between(stream->queue, previous->mark,
                                                                    watch->mark, &gap)) {
        watch->moment.clock = previous->moment.clock;
        watch->moment.device = previous->moment.device + gap;
    } else {
        watch->moment.clock = ++clocks_started;
    }
    watch->refs++;
    stream->watches.last_timed = watch;
    release(previous);
}

void fr__stop_clock(fr_stream_state *stream)
{
    release(stream->watches.last_timed);
    stream->watches.last_timed = NULL;
}

/* Under the events' lock. */
static void end_part(fr_watch *watch)
{
    fr_error *error = NULL;
    for (size_t i = 0; i < watch->outcome_count; i++) {
        if (!error) error = fr__error_retain(watch->outcomes[i]->error);
        fr__storage_forget(watch->outcomes[i]);
    }
    if (watch->event)
        fr__event_end_part(watch->event, error ? error : fr__device_failure(watch->stream->device),
                           &watch->moment);
}

/* Whoever has seen the ticket complete must find its events ended, and the other way round. */
void fr__complete_watches(fr_stream_state *stream, uint64_t ticket)
{
    fr_link due;
    fr__list_clear(&due);
    for (fr_watch *watch; (watch = take_first(&stream->watches.marked, ticket));) {
        fr__unlock(&stream->lock);
        note_moment(watch);
        fr__list_append(&due, &watch->link);
        fr__lock(&stream->lock);
    }
    fr__lock_events();
    if (stream->completed < ticket) stream->completed = ticket;
    for (fr_link *link = due.next; link != &due; link = link->next)
        end_part((fr_watch *)link);
    fr__unlock_events();
    fr__wake_all(&stream->watches.ended);

    fr__unlock(&stream->lock);
    for (fr_watch *watch; (watch = take_first(&due, ticket));)
        release(watch);
    fr__lock(&stream->lock);
}

/* Exit does not wait for the device, so the wait itself is not background work. */
static void wait_for_one(fr_watch *watch)
{
    fr_stream_state *stream = watch->stream;
    const fr_backend *backend = stream->device->backend;
    fr_error *error = stream->device->failure ? NULL
                      : watch->mark           ? backend->timer->wait(stream->queue, watch->mark)
                                              : backend->synchronize(stream->queue);
    if (!fr__begin_background_work()) {
        fr__error_release(error);
        stream->watches.abandoned = watch; /* Releasing it could call the driver. */
        return;
    }
    fr__stream_complete(stream, watch->ticket, error);
    release(watch);
    fr__end_background_work();
}

static void wait_for_marks(void *argument)
{
    fr_stream_state *stream = argument;
    fr_watches *all = &stream->watches;
    fr__lock(&stream->lock);
    for (bool is_wanted = true; (is_wanted || first_of(&all->marked)) && !fr__has_exit_begun();) {
        fr_watch *watch = first_of(&all->marked);
        if (!watch || watch->ticket > stream->launched) {
            is_wanted = fr__wait_for(&all->added, &stream->lock, FR_THREAD_IDLE_MILLISECONDS);
            continue;
        }
        watch->refs++;
        stream->visitors++;
        fr__unlock(&stream->lock);
        wait_for_one(watch);
        stream->visitors--;
        fr__lock(&stream->lock);
    }
    all->has_waiter = false;
    fr__unlock(&stream->lock);
}

/* On the CPU, whoever launches a job also completes it. */
static bool wake_waiter(fr_stream_state *stream)
{
    fr_watches *all = &stream->watches;
    return fr__is_interpreter(stream->device) ||
           fr__stream_wake_thread(stream, &all->has_waiter, &all->added, "ferrule-wait",
                                  wait_for_marks);
}

/* Under the stream's lock, which it drops meanwhile. The caller is launching, or is a visitor. */
static void set_mark(fr_watch *watch)
{
    fr_stream_state *stream = watch->stream;
    const fr_backend *backend = stream->device->backend;
    if (!backend->timer || stream->device->failure) return;
    fr__unlock(&stream->lock);
    fr__error_release(
        fr__device_error(stream->device, backend->timer->mark(stream->queue, &watch->mark)));
    if (backend->flush && watch->mark) backend->flush(stream->queue);
    fr__lock(&stream->lock);
}

bool fr__mark_watches(fr_stream_state *stream, uint64_t ticket, bool is_instant)
{
    bool has_any = false;
    for (fr_watch *watch; (watch = take_unmarked(stream, ticket)); has_any = true) {
        if (!is_instant) set_mark(watch);
        insert_in_order(&stream->watches.marked, watch);
    }
    return !has_any || is_instant || wake_waiter(stream);
}

/* NULL without memory. */
static fr_watch *new_watch(fr_stream_state *stream, uint64_t ticket, fr_event_state *event,
                           size_t outcome_count)
{
    fr_watch *watch = fr__alloc(sizeof *watch + outcome_count * sizeof *watch->outcomes);
    if (!watch || (event && !fr__event_add_cause(event, (fr_cause){stream, ticket}))) {
        fr__free(watch);
        return NULL;
    }
    *watch = (fr_watch){.refs = 1, stream, ticket, .event = event, .outcome_count = outcome_count};
    if (!event) return watch;
    fr__lock_events();
    fr__event_add_part(event);
    fr__unlock_events();
    return watch;
}

static void add_watch(fr_watch *watch)
{
    fr_stream_state *stream = watch->stream;
    uint64_t ticket = watch->ticket;
    fr__lock(&stream->lock);
    if (stream->watches.latest < ticket) stream->watches.latest = ticket;
    bool is_launched = stream->launched >= ticket;
    if (is_launched && stream->completed < ticket) set_mark(watch);
    bool is_completed = stream->completed >= ticket;
    if (!is_completed && is_launched) insert_in_order(&stream->watches.marked, watch);
    if (!is_completed && !is_launched)
        fr__sorted_add(&stream->watches.unmarked, &watch->unmarked, ticket);
    bool is_followed = is_completed || !is_launched || wake_waiter(stream);
    fr__unlock(&stream->lock);
    if (!is_followed) fr__error_release(fr__stream_wait(stream, ticket));
    if (!is_completed) return;

    watch->moment.host = fr__now();
    fr__lock_events();
    end_part(watch);
    fr__unlock_events();
    release(watch);
}

fr_error *fr__watch(fr_stream_state *stream, uint64_t ticket, fr_event_state *event,
                    fr_storage *const *outcomes, size_t outcome_count)
{
    if (fr__is_forked(stream->device)) return fr__device_failure(stream->device);
    fr_watch *watch = new_watch(stream, ticket, event, outcome_count);
    if (!watch) return fr__no_memory();
    for (size_t i = 0; i < outcome_count; i++)
        watch->outcomes[i] = fr__storage_observe(outcomes[i]);
    stream->visitors++;
    add_watch(watch);
    stream->visitors--;
    return NULL;
}

fr_error *fr__watch_once(fr_stream_state *stream, uint64_t ticket)
{
    const fr_link *marked = &stream->watches.marked;
    fr__lock(&stream->lock);
    bool is_watched = first_of(marked) && ((fr_watch *)marked->previous)->ticket == ticket;
    fr__unlock(&stream->lock);
    return is_watched ? NULL : fr__watch(stream, ticket, NULL, NULL, 0);
}

void fr__poll_watches(fr_stream_state *stream)
{
    const fr_link *marked = &stream->watches.marked;
    fr__lock(&stream->finishing); /* A watch leaves the list before its ticket is complete. */
    fr__lock(&stream->lock);
    fr_watch *watch = first_of(marked) ? (fr_watch *)marked->previous : NULL;
    if (watch && (!watch->mark || watch->ticket > stream->launched)) watch = NULL;
    if (watch) watch->refs++;
    fr__unlock(&stream->lock);
    fr__unlock(&stream->finishing);
    if (watch && stream->device->backend->sharing->has_passed(stream->queue, watch->mark))
        fr__stream_complete(stream, watch->ticket, NULL);
    release(watch);
}

fr_error *fr__submit_watched(fr_stream_state *stream, fr_job *job, fr_event_state *event,
                             fr_storage *written)
{
    FR_TRY(fr__device_failure(stream->device));
    fr__lock_handles();
    uint64_t ticket = stream->submitted + 1;
    fr_watch *watch = new_watch(stream, ticket, event, 0);
    if (watch) {
        fr__stream_issue_ticket(stream, job);
        add_watch(watch); /* Before the launch, so that its mark directly follows the job. */
        fr__storage_drop(written);
        fr__stream_enqueue(stream, job);
    }
    fr__unlock_handles();
    if (!watch) return fr__no_memory();
    fr__stream_start(stream, ticket, FR_PACE_PROMPT);
    return NULL;
}
