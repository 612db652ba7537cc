#include "base/thread.h"

#include "base/fault.h"
#include "base/memory.h"

#include <fenv.h>
#include <signal.h>
#include <time.h>

enum { STACK_BYTES = 64 << 20 };

int fr__defer_cancellation(void)
{
    int before;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before);
    return before;
}

void fr__allow_cancellation(const int *as_before)
{
    pthread_setcancelstate(*as_before, &(int){0});
}

void fr__wait(fr_condition *condition, fr_mutex *mutex)
{
    FR_DEFER_CANCELLATION;
    pthread_cond_wait(condition, mutex);
}

bool fr__wait_for(fr_condition *condition, fr_mutex *mutex, int milliseconds)
{
    FR_DEFER_CANCELLATION;
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    int64_t nanoseconds = until.tv_nsec + (int64_t)milliseconds * 1000000;
    until.tv_sec += nanoseconds / 1000000000;
    until.tv_nsec = nanoseconds % 1000000000;
    return pthread_cond_timedwait(condition, mutex, &until) == 0;
}

void fr__sleep_briefly(void)
{
    FR_DEFER_CANCELLATION;
    nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
}

static fr_thread_slot own_task;

bool fr__is_own_thread(void)
{
    return fr__thread_slot_get(&own_task);
}

typedef struct {
    const char *name;
    void (*run)(void *);
    void *argument;
} thread_task;

static void *run_task(void *allocated)
{
    thread_task task = *(thread_task *)allocated;
    fr__free(allocated);
#ifdef __linux__
    pthread_setname_np(pthread_self(), task.name);
#endif
    fesetenv(FE_DFL_ENV);
    fr__thread_slot_set(&own_task, &task);
    task.run(task.argument);
    return NULL;
}

/* Faults stay unblocked, for the host's crash reporter. */
static void block_signals(sigset_t *previous)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < FR_COUNT(faults); i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_SETMASK, &blocked, previous);
}

void fr__with_signals_blocked(void (*run)(void))
{
    FR_DEFER_CANCELLATION;
    sigset_t previous;
    block_signals(&previous);
    run();
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

/* The new thread inherits the mask. */
static int create_with_signals_blocked(pthread_t *thread, thread_task *task)
{
    sigset_t previous;
    pthread_attr_t attributes;
    int code = pthread_attr_init(&attributes);
    if (code) return code;
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    block_signals(&previous);
    code = pthread_create(thread, &attributes, run_task, task);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
    return code;
}

fr_error *fr__thread_start(const char *name, void (*run)(void *), void *argument,
                           fr_thread *joinable)
{
    thread_task *task = fr__alloc(sizeof *task);
    if (!task) return fr__no_memory();
    *task = (thread_task){name, run, argument};
    pthread_t thread;
    if (fr__fault(FR_FAULT_THREAD) || create_with_signals_blocked(&thread, task)) {
        fr__free(task);
        return fr__error(FR_ERROR_NO_MEMORY, "the system refused to start the thread %s", name);
    }
    if (joinable)
        *joinable = thread;
    else
        pthread_detach(thread);
    return NULL;
}

void fr__thread_join(fr_thread thread)
{
    FR_DEFER_CANCELLATION;
    pthread_join(thread, NULL);
}

void *fr__thread_slot_get(fr_thread_slot *slot)
{
    uintptr_t stored = slot->key_plus_one;
    return stored ? pthread_getspecific((pthread_key_t)(stored - 1)) : NULL;
}

bool fr__thread_slot_set(fr_thread_slot *slot, void *value)
{
    if (!slot->key_plus_one) {
        pthread_key_t key;
        uintptr_t none = 0;
        if (pthread_key_create(&key, slot->destroy)) return false;
        if (!atomic_compare_exchange_strong(&slot->key_plus_one, &none, (uintptr_t)key + 1))
            pthread_key_delete(key);
    }
    return pthread_setspecific((pthread_key_t)(slot->key_plus_one - 1), value) == 0;
}

void fr__on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void))
{
    pthread_atfork(before, in_parent, in_child);
}
