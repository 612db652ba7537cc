#include "misuse/campaign.h"
#include "misuse/handles.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/* With no call returning: the process's processor time, which one call's kernels may take to
 * compile under a sanitizer, and the time on the wall. */
enum { LOOP_SECONDS = 90, DEADLOCK_SECONDS = 240, TICK_MICROSECONDS = 2000 };

static struct {
    pthread_t thread;
    caller *callers;
    int count;
    atomic_bool should_stop;
} watchdog;

static time_t seconds_of(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec;
}

static void give_up(void)
{
    for (int i = 0; i < watchdog.count; i++)
        printf("no call returns; thread %d last called %s\n", i, watchdog.callers[i].function);
    abort();
}

static void *watch(void *unused)
{
    (void)unused;
    long seen[MAX_THREADS] = {0};
    time_t processor = seconds_of(CLOCK_PROCESS_CPUTIME_ID), wall = seconds_of(CLOCK_MONOTONIC);
    while (!watchdog.should_stop) {
        usleep(TICK_MICROSECONDS);
        int stalled = 0;
        for (int i = 0; i < watchdog.count; i++) {
            long calls = atomic_load_explicit(&watchdog.callers[i].calls, memory_order_relaxed);
            stalled += calls == seen[i];
            seen[i] = calls;
        }
        if (stalled) complete_user_events();
        if (stalled < watchdog.count) {
            processor = seconds_of(CLOCK_PROCESS_CPUTIME_ID);
            wall = seconds_of(CLOCK_MONOTONIC);
        } else if (seconds_of(CLOCK_PROCESS_CPUTIME_ID) - processor > LOOP_SECONDS ||
                   seconds_of(CLOCK_MONOTONIC) - wall > DEADLOCK_SECONDS) {
            give_up();
        }
    }
    return NULL;
}

void start_watchdog(caller *callers, int count)
{
    watchdog.callers = callers;
    watchdog.count = count;
    if (pthread_create(&watchdog.thread, NULL, watch, NULL) != 0) abort();
}

void stop_watchdog(void)
{
    watchdog.should_stop = true;
    pthread_join(watchdog.thread, NULL);
}
