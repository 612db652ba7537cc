/* Many events, callbacks, held submissions, streams, scopes and loans at once. */
#include "case.h"

static fr_event *user_events(int n)
{
    fr_event *events = LIST(fr_event, n);
    for (int i = 0; i < n; i++)
        events[i] = fr_user_event_create();
    return events;
}

static void complete_and_release(fr_event event)
{
    require(fr_user_event_complete(event));
    require(fr_event_release(event));
}

static void wait_and_release(fr_event event)
{
    require(fr_event_wait(event, FR_FOREVER));
    require(fr_event_release(event));
}

static void complete_in_order(const fr_event *events, int n)
{
    for (int i = 0; i < n; i++)
        complete_and_release(events[i]);
}

static fr_array next(fr_scope s, fr_array x)
{
    return fr_add(s, x, fr_float(s, 1));
}

/* Gives x + 1, which has been submitted behind the events. */
static fr_array next_after(fr_scope s, fr_array x, const fr_event *after, int count)
{
    x = next(s, x);
    require(fr_event_release(fr_submit(&x, 1, after, (size_t)count)));
    return x;
}

static void long_wait_list(fr_scope s, int n)
{
    const fr_event *events = user_events(n);
    fr_array x = next_after(s, row_of(s, 0), events, n);
    complete_in_order(events, n);
    require_last(x, 1);
}

/* Each event stands for the one before and another user event. */
static void chain_of_joins(fr_scope s, int n)
{
    const fr_event *events = user_events(n);
    fr_event all = fr_submit(NULL, 0, NULL, 0);
    for (int i = 0; i < n; i++) {
        fr_event pair[] = {all, events[i]};
        all = fr_submit(NULL, 0, pair, 2);
        require(fr_event_release(pair[0]));
    }
    fr_array x = next_after(s, row_of(s, 0), &all, 1);
    complete_in_order(events, n);
    wait_and_release(all);
    require_last(x, 1);
}

static void count_call(void *count, fr_status status, const char *message)
{
    if (status != FR_OK) fail("%s", message);
    ++*(int *)count;
}

static void callbacks(fr_scope s, int n)
{
    (void)s;
    fr_port port;
    require(fr_port_open(&port));
    const fr_event *events = user_events(n);
    const int *order = shuffled(n);
    int count = 0;
    for (int i = 0; i < n; i++)
        require(fr_port_watch_event(port, events[i], count_call, &count, NULL));
    for (int i = 0; i < n; i++)
        complete_and_release(events[order[i]]);
    require(fr_port_dispatch(port, NULL));
    if (count != n) fail("%d of %d callbacks ran", count, n);
    require(fr_port_close(port));
}

static void held_submissions(fr_scope s, int n)
{
    const fr_event *events = user_events(n);
    const int *order = shuffled(n);
    fr_array x = row_of(s, 0);
    for (int i = 0; i < n; i++)
        x = next_after(s, x, &events[i], 1);
    for (int i = 0; i < n; i++)
        complete_and_release(events[order[i]]);
    require_last(x, n);
}

/* Events are asked for after the work is queued, and not in its order. */
static void late_events(fr_scope s, int n)
{
    fr_event gate = fr_user_event_create(), *events = LIST(fr_event, n);
    fr_array *links = LIST(fr_array, n), x = row_of(s, 0);
    for (int i = 0; i < n; i++)
        links[i] = x = next_after(s, x, &gate, 1);
    const int *order = shuffled(n);
    for (int i = 0; i < n; i++)
        events[i] = fr_submit(&links[order[i]], 1, NULL, 0);
    complete_and_release(gate);
    for (int i = 0; i < n; i++)
        wait_and_release(events[i]);
    require_last(x, n);
}

/* Each upload's memory is free for later kernels at once, but not for the next upload. */
static void held_uploads(fr_scope s, int n)
{
    static const float data[4096] = {1};
    fr_event gate = fr_user_event_create();
    fr_array x = next_after(s, row_of(s, 0), &gate, 1);
    for (int i = 1; i < n; i++) {
        fr_array upload = fr_from_host(s, data, sizeof data, FR_SHAPE(COUNT(data)), FR_FLOAT32);
        fr_array one = fr_slice(s, upload, &(fr_range){0, 1, 1}, 1);
        x = fr_add(s, x, one);
        require(fr_async_eval(&x, 1));
        require(fr_array_release(one));
        require(fr_array_release(upload));
    }
    complete_and_release(gate);
    require_last(x, n);
}

/* The scopes keep their streams. Those are the CPU's, since each busy stream of a GPU has threads,
 * and the system's cost of waking one grows with their number. */
static fr_scope *scopes_on_new_streams(int n)
{
    fr_scope *scopes = LIST(fr_scope, n);
    fr_device cpu;
    require(fr_device_open("cpu", &cpu));
    for (int i = 0; i < n; i++) {
        fr_stream stream;
        require(fr_stream_create(cpu, &stream));
        scopes[i] = fr_scope_open(stream);
        require(fr_stream_release(stream));
    }
    require(fr_device_release(cpu));
    return scopes;
}

static void close_in_any_order(const fr_scope *scopes, int n)
{
    const int *order = shuffled(n);
    for (int i = 0; i < n; i++)
        require(fr_scope_close(scopes[order[i]]));
}

static void streams(fr_scope s, int n)
{
    (void)s;
    const fr_scope *scopes = scopes_on_new_streams(n);
    fr_array *rows = LIST(fr_array, n), x = row_of(scopes[0], 0);
    for (int i = 0; i < n; i++) {
        rows[i] = next(scopes[i], x);
        wait_and_release(fr_submit(&rows[i], 1, NULL, 0));
    }
    require_last(rows[n - 1], 1);
    close_in_any_order(scopes, n);
}

static void held_streams(fr_scope s, int n)
{
    (void)s;
    const fr_scope *scopes = scopes_on_new_streams(n);
    const fr_event *events = user_events(n);
    fr_array *rows = LIST(fr_array, n), x = row_of(scopes[0], 0);
    for (int i = 0; i < n; i++)
        rows[i] = next_after(scopes[i], x, &events[i], 1);
    complete_in_order(events, n);
    require(fr_eval(rows, (size_t)n));
    require_last(rows[n - 1], 1);
    close_in_any_order(scopes, n);
}

/* Each stream reads what the one before it gives. */
static void chain_of_streams(fr_scope s, int n)
{
    (void)s;
    const fr_scope *scopes = scopes_on_new_streams(n);
    fr_event gate = fr_user_event_create();
    fr_array x = row_of(scopes[0], 0);
    for (int i = 0; i < n; i++)
        x = next_after(scopes[i], x, &gate, i == 0);
    complete_and_release(gate);
    require_last(x, n);
    close_in_any_order(scopes, n);
}

static void gates_and_markers(fr_scope s, int n)
{
    const fr_event *gates = user_events(n);
    fr_event *markers = LIST(fr_event, n);
    for (int i = 0; i < n; i++) {
        require(fr_stream_wait_event(FR_DEFAULT_STREAM, gates[i]));
        markers[i] = fr_stream_mark(FR_DEFAULT_STREAM);
    }
    for (int i = 0; i < n; i++) {
        complete_and_release(gates[i]);
        wait_and_release(markers[i]);
    }
    require_last(next(s, row_of(s, 0)), 1);
}

static void scopes(fr_scope s, int n)
{
    fr_scope *all = LIST(fr_scope, n);
    fr_array x = row_of(s, 0), last = x;
    for (int i = 0; i < n; i++) {
        all[i] = fr_scope_open(FR_DEFAULT_STREAM);
        last = next(all[i], x);
    }
    require_last(last, 1);
    close_in_any_order(all, n);
}

static void exports_and_imports(fr_scope s, int n)
{
    fr_array *rows = LIST(fr_array, n);
    for (int i = 0; i < n; i++) {
        struct DLManagedTensorVersioned *tensor;
        require(fr_to_dlpack(row_of(s, (float)i), NULL, &tensor));
        rows[i] = fr_from_dlpack(s, tensor, NULL);
    }
    require_last(rows[n - 1], n - 1);
    const int *order = shuffled(n);
    for (int i = 0; i < n; i++)
        require(fr_array_release(rows[order[i]]));
    fr_collect();
}

static void pinned_buffers(fr_scope s, int n)
{
    fr_pinned *buffers = LIST(fr_pinned, n);
    for (int i = 0; i < n; i++) {
        fr_buffer buffer = {.struct_size = sizeof buffer, .bytes = 4, .ownership = FR_BORROWED};
        require(fr_pinned_create(FR_DEFAULT_DEVICE, 4, &buffers[i], &buffer.memory));
        *(float *)buffer.memory = (float)i;
        fr_array x = fr_from_buffer(s, &buffer, FR_SHAPE(1), FR_FLOAT32);
        if (i == n - 1) require_last(x, i);
    }
    for (int i = 0; i < n; i++)
        require(fr_pinned_release(buffers[i]));
}

const scale_case queue_cases[] = {
    {"long_wait_list", 2000, long_wait_list, NULL},
    {"chain_of_joins", 1000, chain_of_joins, NULL},
    {"callbacks", 2000, callbacks, NULL},
    {"held_submissions", 1000, held_submissions, NULL},
    {"late_events", 1000, late_events, NULL},
    {"held_uploads", 1200, held_uploads, NULL},
    {"streams", 200, streams, NULL},
    {"held_streams", 200, held_streams, NULL},
    {"chain_of_streams", 20, chain_of_streams, NULL},
    {"gates_and_markers", 500, gates_and_markers, NULL},
    {"scopes", 2000, scopes, NULL},
    {"exports_and_imports", 1000, exports_and_imports, NULL},
    {"pinned_buffers", 500, pinned_buffers, NULL},
    {0},
};
