/* Locks, threads and fork. Locks and conditions are ready when set to their initialisers. */
#ifndef FR_BASE_THREAD_H
#define FR_BASE_THREAD_H

#include "base/error.h"

#include <pthread.h>

typedef pthread_mutex_t fr_mutex;
typedef pthread_cond_t fr_condition;
#define FR_MUTEX_INIT PTHREAD_MUTEX_INITIALIZER
#define FR_CONDITION_INIT PTHREAD_COND_INITIALIZER

static inline void fr__lock(fr_mutex *mutex)
{
    pthread_mutex_lock(mutex);
}

static inline bool fr__try_lock(fr_mutex *mutex)
{
    return pthread_mutex_trylock(mutex) == 0;
}

static inline void fr__unlock(fr_mutex *mutex)
{
    pthread_mutex_unlock(mutex);
}

/* Until its block ends, pthread_cancel does not end this thread, which would leave locks held and
 * work half done. The waits here have it; so must whatever calls a driver or uses a file. */
#define FR_DEFER_CANCELLATION                                                          \
    __attribute__((cleanup(fr__allow_cancellation), unused)) const int cancellation_ = \
        fr__defer_cancellation()
int fr__defer_cancellation(void);
void fr__allow_cancellation(const int *as_before);

void fr__wait(fr_condition *condition, fr_mutex *mutex);

/* False once the time has passed. */
bool fr__wait_for(fr_condition *condition, fr_mutex *mutex, int milliseconds);

void fr__sleep_briefly(void);

static inline void fr__wake_all(fr_condition *condition)
{
    pthread_cond_broadcast(condition);
}

typedef pthread_once_t fr_once;
#define FR_ONCE_INIT PTHREAD_ONCE_INIT

static inline void fr__once(fr_once *once, void (*run)(void))
{
    pthread_once(once, run);
}

typedef pthread_t fr_thread;

/* Starts a thread with the host's signals blocked, default floating-point modes, and a stack deep
 * enough for vendors' compilers. With `joinable` NULL it is detached. */
fr_error *fr__thread_start(const char *name, void (*run)(void *), void *argument,
                           fr_thread *joinable);
void fr__thread_join(fr_thread thread);

/* Whether fr__thread_start made the calling thread. */
bool fr__is_own_thread(void);

static inline fr_thread fr__this_thread(void)
{
    return pthread_self();
}

static inline bool fr__is_this_thread(fr_thread thread)
{
    return pthread_equal(thread, pthread_self());
}

/* For foreign code that starts threads of its own, which must not take the host's signals. */
void fr__with_signals_blocked(void (*run)(void));

/* A pointer for each thread. Define it statically with `destroy`, which runs as a thread ends. */
typedef struct {
    void (*destroy)(void *value);
    atomic_uintptr_t key_plus_one;
} fr_thread_slot;

void *fr__thread_slot_get(fr_thread_slot *slot);
bool fr__thread_slot_set(fr_thread_slot *slot, void *value);

/* Registers fork handlers, any of which may be NULL. `before` handlers run last registered first.
 */
void fr__on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));

#endif
