#include "collector.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { SCOPES_PER_BATCH = 4, MAX_ARRAYS = 8 };

typedef enum { ARRAY, EVENT, SCOPE, KIND_COUNT } handle_kind;
static const char *const kind_names[KIND_COUNT] = {"arrays", "events", "scopes"};

typedef struct {
    handle_kind kind;
    uint64_t id;
    uint64_t owner; /* An array's scope, or 0. */
} handle;

typedef struct {
    handle handles[2 * SCOPES_PER_BATCH * (MAX_ARRAYS + 2)];
    size_t count, scope_count;
    bool is_last;
} batch;

/* The caller fills one batch while the collector empties the other. They swap at the barrier. */
static batch batches[2];
static int filling;
static pthread_barrier_t swap;
static pthread_t thread;

static struct {
    int released, repeated, wrong;
} tally[KIND_COUNT];

static fr_status release(handle h)
{
    switch (h.kind) {
    case ARRAY: return fr_array_release((fr_array){h.id});
    case EVENT: return fr_event_release((fr_event){h.id});
    default: return fr_scope_close((fr_scope){h.id});
    }
}

/* Whether an earlier release took the handle with it. Closing a scope releases its arrays. */
static bool is_gone(const batch *b, size_t index)
{
    handle h = b->handles[index];
    for (size_t i = 0; i < index; i++)
        if (b->handles[i].id == h.id || b->handles[i].id == h.owner) return true;
    return false;
}

static void repeat_some_and_shuffle(batch *b, unsigned *seed)
{
    for (size_t i = 0, count = b->count; i < count; i++)
        if (rand_r(seed) % 3 == 0) b->handles[b->count++] = b->handles[i];
    for (size_t i = b->count; i > 1; i--) {
        size_t chosen = (size_t)rand_r(seed) % i;
        handle last = b->handles[i - 1];
        b->handles[i - 1] = b->handles[chosen];
        b->handles[chosen] = last;
    }
}

static void release_all(const batch *b)
{
    for (size_t i = 0; i < b->count; i++) {
        handle h = b->handles[i];
        fr_status expected = is_gone(b, i) ? FR_ERROR_STALE_HANDLE : FR_OK;
        if (release(h) != expected)
            tally[h.kind].wrong++;
        else if (expected == FR_OK)
            tally[h.kind].released++;
        else
            tally[h.kind].repeated++;
    }
}

static void *collect(void *unused)
{
    (void)unused;
    unsigned seed = 1;
    for (int emptying = 0;; emptying ^= 1) {
        pthread_barrier_wait(&swap);
        batch *b = &batches[emptying];
        repeat_some_and_shuffle(b, &seed);
        release_all(b);
        if (b->is_last) return NULL;
        b->count = b->scope_count = 0;
    }
}

bool collector_start(void)
{
    return pthread_barrier_init(&swap, NULL, 2) == 0 &&
           pthread_create(&thread, NULL, collect, NULL) == 0;
}

void collector_give(fr_scope scope, const fr_array *arrays, size_t count, fr_event event)
{
    batch *b = &batches[filling];
    b->handles[b->count++] = (handle){SCOPE, scope.id, 0};
    b->handles[b->count++] = (handle){EVENT, event.id, 0};
    for (size_t i = 0; i < count && i < MAX_ARRAYS; i++)
        b->handles[b->count++] = (handle){ARRAY, arrays[i].id, scope.id};
    if (++b->scope_count < SCOPES_PER_BATCH) return;
    pthread_barrier_wait(&swap);
    filling ^= 1;
}

bool collector_finish(void)
{
    batches[filling].is_last = true;
    pthread_barrier_wait(&swap);
    pthread_join(thread, NULL);
    pthread_barrier_destroy(&swap);

    int wrong = 0;
    for (int kind = 0; kind < KIND_COUNT; kind++) {
        printf("%s: released=%d stale=%d wrong=%d\n", kind_names[kind], tally[kind].released,
               tally[kind].repeated, tally[kind].wrong);
        wrong += tally[kind].wrong;
    }
    return wrong == 0;
}
