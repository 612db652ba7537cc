/* Counting the library's threads, and ending the idle ones at once. */
#include "base/thread.h"
#include "census.h"
#include "support/events.h"
#include "support/test.h"
#include "wrapper.h"

#include <stdlib.h>

enum { MOST_IDLE = 64, LEAST_IDLE_MILLISECONDS = 1000 };

static fr_mutex lock = FR_MUTEX_INIT;
static fr_condition ended = FR_CONDITION_INIT;
static int running;
static atomic_int unreaped;

static atomic_bool is_retiring;
static fr_condition *_Atomic idle_on[MOST_IDLE];
static _Thread_local bool is_counted;
static _Thread_local double seconds_skipped;

int __real_pthread_key_create(pthread_key_t *key, void (*destroy)(void *));
int __real_pthread_setspecific(pthread_key_t key, const void *value);

static void count_running(int change)
{
    fr__lock(&lock);
    running += change;
    if (!running) fr__wake_all(&ended);
    fr__unlock(&lock);
}

WRAPPER(pthread_detach, int, pthread_t thread)
{
    unreaped--;
    return __real_pthread_detach(thread);
}

WRAPPER(pthread_join, int, pthread_t thread, void **result)
{
    unreaped--;
    return __real_pthread_join(thread, result);
}

static pthread_key_t ending;

/* It asks for a second round, so as to come after the library's destructors. */
static void note_end(void *round)
{
    if (round == &ending)
        __real_pthread_setspecific(ending, &running);
    else
        count_running(-1);
}

__attribute__((constructor)) static void create_key(void)
{
    __real_pthread_key_create(&ending, note_end);
}

typedef struct {
    void *(*run)(void *);
    void *argument;
} task;

static void *begin(void *allocated)
{
    task given = *(task *)allocated;
    free(allocated);
    is_counted = true;
    __real_pthread_setspecific(ending, &ending);
    return given.run(given.argument);
}

WRAPPER(pthread_create, int, pthread_t *thread, const pthread_attr_t *attributes,
        void *(*run)(void *), void *argument)
{
    task *given = malloc(sizeof *given);
    if (!given) abort();
    *given = (task){run, argument};
    count_running(1);
    unreaped++;
    if (__real_pthread_create(thread, attributes, begin, given) != 0) abort();
    return 0;
}

WRAPPER(fr__now, double, void)
{
    return __real_fr__now() + seconds_skipped;
}

WRAPPER(fr__wait_for, bool, fr_condition *condition, fr_mutex *mutex, int milliseconds)
{
    if (!is_counted || milliseconds < LEAST_IDLE_MILLISECONDS)
        return __real_fr__wait_for(condition, mutex, milliseconds);
    if (is_retiring) {
        seconds_skipped += 1e-3 * milliseconds;
        return false;
    }
    int slot = 0;
    while (!atomic_compare_exchange_strong(&idle_on[slot], &(fr_condition *){NULL}, condition))
        slot = (slot + 1) % MOST_IDLE;
    bool is_woken = __real_fr__wait_for(condition, mutex, milliseconds);
    idle_on[slot] = NULL;
    return is_woken;
}

bool threads_retire(void)
{
    double deadline = __real_fr__now() + TEST_PATIENCE;
    is_retiring = true;
    fr__lock(&lock);
    while (running && __real_fr__now() < deadline) {
        for (int slot = 0; slot < MOST_IDLE; slot++) {
            fr_condition *condition = idle_on[slot];
            if (condition) fr__wake_all(condition);
        }
        __real_fr__wait_for(&ended, &lock, 1);
    }
    bool have_ended = !running;
    fr__unlock(&lock);
    is_retiring = false;
    return have_ended && !unreaped;
}

static void *call(void *run)
{
    ((void (*)(void))run)();
    return NULL;
}

void threads_run_on_new(void (*run)(void))
{
    pthread_t thread;
    REQUIRE(__real_pthread_create(&thread, NULL, call, (void *)run) == 0);
    __real_pthread_join(thread, NULL);
}
