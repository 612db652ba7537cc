#include "base/signals.h"

#include "base/lifecycle.h"
#include "base/thread.h"

#include <signal.h>

/* Drivers leave the real-time signals, from here up, alone. */
enum { STANDARD_SIGNALS = 32 };

typedef struct {
    fr_foreign_call *call;
    void *argument;
    fr_error *error;
} task;

/* LLVM installs a signal stack. A sanitizer, which gives each thread one, would try to free it. */
static void run_task(void *argument)
{
    task *t = argument;
    stack_t stack;
    bool is_saved = sigaltstack(NULL, &stack) == 0;
    t->error = t->call(t->argument);
    if (is_saved) sigaltstack(&stack, NULL);
}

fr_error *fr__call_apart(fr_foreign_call *call, void *argument)
{
    task t = {call, argument, NULL};
    fr_thread thread;
    FR_TRY(fr__thread_start("ferrule-driver", run_task, &t, &thread));
    fr__thread_join(thread);
    return t.error;
}

/* Setting a disposition can discard a pending signal, so an unchanged one is left alone. */
static void restore(int number, const struct sigaction *saved)
{
    struct sigaction now;
    if (sigaction(number, NULL, &now) != 0) return;
    if (now.sa_handler != saved->sa_handler || now.sa_flags != saved->sa_flags)
        sigaction(number, saved, NULL);
}

fr_error *fr__call_keeping_handlers(fr_foreign_call *call, void *argument)
{
    static fr_mutex lock = FR_MUTEX_INIT;
    static struct sigaction saved[STANDARD_SIGNALS];
    FR_TRY(fr__enter_vendor_code());
    fr__lock(&lock);
    for (int number = 1; number < STANDARD_SIGNALS; number++)
        sigaction(number, NULL, &saved[number]);
    fr_error *error = fr__call_apart(call, argument);
    for (int number = 1; number < STANDARD_SIGNALS; number++)
        restore(number, &saved[number]);
    fr__unlock(&lock);
    fr__leave_vendor_code();
    return error;
}
