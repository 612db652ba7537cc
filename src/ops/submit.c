/* fr_submit: an event for arrays and for other events. */
#include "base/handle.h"
#include "base/memory.h"
#include "runtime/watch.h"
#include "schedule/run/evaluate.h"

#include <ferrule/event.h>

#define OPERATION "submit"

/* Observes the storage of those that have started, and gives how many that is. */
static size_t observe_outcomes(const fr_array *arrays, size_t count, fr_storage **outcomes)
{
    size_t found = 0;
    fr__lock_handles();
    for (size_t i = 0; i < count; i++) {
        fr_node *node = fr__handle_object(arrays[i].id, FR_HANDLE_ARRAY);
        if (node && fr__node_fold_view(node) && node->storage)
            outcomes[found++] = fr__storage_observe(node->storage);
    }
    fr__unlock_handles();
    return found;
}

/* Moves those of the first one's stream to the front, and gives how many they are. */
static size_t gather_stream(fr_storage **outcomes, size_t count, uint64_t *last_ticket)
{
    size_t gathered = 0;
    *last_ticket = 0;
    for (size_t i = 0; i < count; i++) {
        fr_storage *storage = outcomes[i];
        if (storage->stream != outcomes[0]->stream) continue;
        if (*last_ticket < storage->ticket) *last_ticket = storage->ticket;
        outcomes[i] = outcomes[gathered];
        outcomes[gathered++] = storage;
    }
    return gathered;
}

static fr_error *watch_arrays(fr_event_state *event, const fr_array *arrays, size_t count,
                              fr_storage **outcomes)
{
    fr_error *error = NULL;
    size_t found = observe_outcomes(arrays, count, outcomes);
    for (size_t first = 0, gathered; first < found; first += gathered) {
        uint64_t ticket;
        gathered = gather_stream(outcomes + first, found - first, &ticket);
        fr__error_keep_first(
            &error, fr__watch(outcomes[first]->stream, ticket, event, outcomes + first, gathered));
    }
    for (size_t i = 0; i < found; i++)
        fr__storage_forget(outcomes[i]);
    return error;
}

static fr_error *submit(fr_event_state *event, const fr_array *arrays, size_t count,
                        fr_event_state *after)
{
    if (count && !arrays)
        return fr__error(FR_ERROR_ARGUMENT, OPERATION ": the list of %zu arrays is NULL", count);
    fr_storage **outcomes = fr__alloc_zeroed(count, sizeof *outcomes);
    if (!outcomes) return fr__no_memory();
    fr_cause last_run = {0};
    fr_error *error = fr__evaluate_after(OPERATION, arrays, count, after, &last_run);
    /* A run that waits for `after` stands for its causes, which keeps a chain of events linear. */
    bool is_implied = after && last_run.stream && fr__event_add_cause(event, last_run);
    if (after) fr__error_keep_first(&error, fr__event_follow(event, after, is_implied));
    fr__error_keep_first(&error, watch_arrays(event, arrays, count, outcomes));
    fr__free(outcomes);
    return error;
}

fr_event fr_submit(const fr_array *arrays, size_t count, const fr_event *after, size_t after_count)
{
    fr_event_state *event = fr__event_new(), *earlier = NULL;
    fr_error *error =
        event ? fr__resolve_wait_list(OPERATION, after, after_count, &earlier) : fr__no_memory();
    if (!error) error = submit(event, arrays, count, earlier);
    fr__event_release(earlier);
    return fr__event_hand_out(event, error);
}
