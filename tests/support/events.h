/* Conveniences for tests of events and ports. */
#ifndef FR_TESTS_SUPPORT_EVENTS_H
#define FR_TESTS_SUPPORT_EVENTS_H

#include <ferrule/ferrule.h>
#include <pthread.h>

/* Longer than any sound wait, so that a deadlock fails the test instead of hanging it. */
#define TEST_PATIENCE 120.0

/* What one registration's callback and destructor have seen. */
typedef struct {
    int calls, destructions;
    int calls_before_destruction;
    fr_status status; /* These three are of the last call. */
    char message[4096];
    pthread_t thread;
} test_calls;

void test_note_call(void *calls, fr_status status, const char *message);
void test_note_destruction(void *calls);

/* Clears `calls`, and registers the two above. */
fr_status test_watch(fr_port port, fr_event event, test_calls *calls);

bool test_port_is_readable(fr_port port, int milliseconds);

/* Polls and dispatches until there have been this many calls, or the patience is used up. */
bool test_dispatch_until(fr_port port, const test_calls *calls, int count);

bool test_has_ended(fr_event event);

/* Waits, and releases the event. */
fr_status test_finish(fr_event event);

/* A new stream, and a scope on it. A NULL name is the default device. */
typedef struct {
    fr_stream stream;
    fr_scope scope;
} test_lane;

test_lane test_open_lane(const char *device);
void test_close_lane(test_lane lane);

#endif
