/* Each worker watches a word of its own, so that handing out a job and ending it take no lock. A
 * shared job is cut into parts, and each thread begins with the same part of every job, whose data
 * its cache may still hold, before it helps with the others. */
#include "base/workers.h"

#include "base/processor.h"
#include "base/system.h"
#include "base/text.h"

/* Waking a sleeper costs tens of microseconds, so waiting about that long awake loses little.
 * Yielding meanwhile would cost a whole time slice on a busy machine. */
#define SPIN_SECONDS 100e-6

/* A thread that stayed would keep the process alive after the host's own had ended. */
enum { RETIREMENT_MILLISECONDS = 5000 };

/* A worker's task is IDLE, or the address of a job that it is offered, plus ACCEPTED once it is.
 * While it has no thread, it is ABSENT. */
enum { IDLE = 0, ACCEPTED = 1, ABSENT = 2 };

typedef struct {
    _Alignas(128) atomic_uintptr_t task;
    atomic_int sleepers; /* Until the task changes: the worker, or the owner of its job. */
    fr_mutex mutex;
    fr_condition task_changed;
} worker;

static worker workers[FR_MAX_THREADS - 1];
static atomic_int started, running; /* Workers that have ever had a thread, and that have one. */
static fr_mutex starting = FR_MUTEX_INIT;
static int thread_count;

static fr_thread_slot own_worker; /* If it cannot be set, only the choice of part suffers. */

static void forget_workers(void)
{
    started = running = 0;
    starting = (fr_mutex)FR_MUTEX_INIT;
}

static void configure(void)
{
    const char *setting = fr__getenv("FERRULE_THREADS");
    int64_t asked = setting ? fr__parse_digits(setting, SIZE_MAX) : 0;
    thread_count = asked >= 1 && asked <= FR_MAX_THREADS ? (int)asked : 0;
    if (setting && !thread_count)
        fr__log("ignoring FERRULE_THREADS=%s: it is not a whole number from 1 to %d", setting,
                FR_MAX_THREADS);
    if (!thread_count) thread_count = (int)fr__lesser(fr__processor_count(), FR_MAX_THREADS);
    fr__on_fork(NULL, NULL, forget_workers);
}

int fr__thread_count(void)
{
    static fr_once once = FR_ONCE_INIT;
    fr__once(&once, configure);
    return thread_count;
}

static bool changes_soon(const worker *w, uintptr_t task)
{
    for (double since = 0; w->task == task;) {
        double now = fr__now();
        if (since == 0) since = now;
        if (now - since > SPIN_SECONDS) return false;
        for (int i = 0; i < 8 && w->task == task; i++)
            fr__relax();
    }
    return true;
}

/* A worker that wakes too late for one job stays awake for the next. False after a long silence. */
static bool await_change(worker *w, uintptr_t task)
{
    bool is_woken = true;
    while (is_woken && !changes_soon(w, task)) {
        fr__lock(&w->mutex);
        w->sleepers++;
        if (w->task == task)
            is_woken = fr__wait_for(&w->task_changed, &w->mutex, RETIREMENT_MILLISECONDS);
        w->sleepers--;
        fr__unlock(&w->mutex);
    }
    return is_woken;
}

static void announce_change(worker *w)
{
    if (!w->sleepers) return;
    /* A sleeper that missed the change is waiting by the time that it lets go of the mutex. */
    fr__lock(&w->mutex);
    fr__unlock(&w->mutex);
    fr__wake_all(&w->task_changed);
}

static bool retires(worker *w)
{
    fr__lock(&starting);
    bool is_idle = atomic_compare_exchange_strong(&w->task, &(uintptr_t){IDLE}, ABSENT);
    running -= is_idle;
    fr__unlock(&starting);
    return is_idle;
}

static void work(void *argument)
{
    worker *w = argument;
    fr__thread_slot_set(&own_worker, w);
    while (await_change(w, IDLE) || !retires(w)) {
        uintptr_t offer = w->task;
        if (offer == IDLE || !atomic_compare_exchange_strong(&w->task, &offer, offer + ACCEPTED))
            continue;
        fr_parallel_job *job = (fr_parallel_job *)offer;
        job->help(job);
        w->task = IDLE; /* The job may be gone at once. */
        announce_change(w);
    }
}

static void start_workers(int count)
{
    fr_error *error = NULL;
    fr__lock(&starting);
    for (int i = 0; running < count && !error; i++) {
        worker *w = &workers[i];
        if (i == started) {
            *w = (worker){ABSENT, .mutex = FR_MUTEX_INIT, .task_changed = FR_CONDITION_INIT};
            started++;
        }
        if (w->task != ABSENT) continue;
        w->task = IDLE;
        error = fr__thread_start("ferrule-cpu", work, w, NULL);
        if (error) w->task = ABSENT; /* Any offer lapses, as one that is not accepted may. */
        running += !error;
    }
    fr__unlock(&starting);
    if (error) fr__log("%s; carrying on with fewer threads", error->message);
    fr__error_release(error);
}

static void invite_idle_workers(fr_parallel_job *job)
{
    for (int i = 0; i < started && job->invited < job->wanted; i++) {
        uintptr_t task = IDLE;
        if (!atomic_compare_exchange_strong(&workers[i].task, &task, (uintptr_t)job)) continue;
        job->invited++;
        announce_change(&workers[i]);
    }
}

static void cut_into_parts(fr_parallel_job *job, int count)
{
    int64_t length = job->count / count, longer = job->count % count, begin = 0;
    for (int i = 0; i < count; i++) {
        atomic_init(&job->parts[i].next, fr__greater(begin, job->claimed_alone));
        begin += length + (i < longer);
        job->parts[i].end = begin;
    }
    job->part_count = count;
    job->owner = fr__this_thread();
}

void fr__job_share(fr_parallel_job *job, int threads)
{
    /* An owner that has claimed nothing yet will take one item at least. */
    int64_t spare = job->count - fr__greater(job->claimed_alone, 1);
    int wanted = (int)fr__lesser(fr__lesser(threads, fr__thread_count()) - 1, spare);
    if (wanted <= job->wanted) return;
    if (!job->part_count) cut_into_parts(job, (int)fr__lesser(wanted + 1, FR_JOB_PARTS));
    job->wanted = wanted;
    if (running < wanted) start_workers(wanted);
    invite_idle_workers(job);
}

/* Chunks shrink as what is left does, so that claims are few and threads finish together. */
static int64_t chunk_end(int64_t begin, int64_t end, int64_t takers)
{
    return begin + fr__ceil_div(end - begin, 4 * takers);
}

static bool claim_from_parts(fr_parallel_job *job, int64_t *begin, int64_t *end)
{
    const worker *w = fr__thread_slot_get(&own_worker);
    int count = job->part_count, part = w ? (int)(w - workers + 1) % count : 0;
    int64_t takers = fr__ceil_div(job->wanted + 1, count);
    for (int tried = 0; tried < count; tried++, part = part + 1 < count ? part + 1 : 0) {
        *begin = atomic_load_explicit(&job->parts[part].next, memory_order_relaxed);
        while (*begin < job->parts[part].end) {
            *end = chunk_end(*begin, job->parts[part].end, takers);
            if (atomic_compare_exchange_weak(&job->parts[part].next, begin, *end)) return true;
        }
    }
    return false;
}

bool fr__job_claim(fr_parallel_job *job, int64_t *begin, int64_t *end)
{
    if (!job->part_count) {
        *begin = job->claimed_alone;
        *end = job->claimed_alone = chunk_end(*begin, job->count, fr__thread_count());
        return *begin < *end;
    }
    if (!claim_from_parts(job, begin, end)) return false;
    /* Workers that were busy with another job may be free by now. */
    if (fr__is_this_thread(job->owner) && job->invited < job->wanted) invite_idle_workers(job);
    return true;
}

void fr__job_finish(fr_parallel_job *job)
{
    for (int i = 0, count = job->invited ? started : 0; i < count; i++) {
        uintptr_t task = workers[i].task;
        if (task == (uintptr_t)job) atomic_compare_exchange_strong(&workers[i].task, &task, IDLE);
        while (task == (uintptr_t)job + ACCEPTED && !await_change(&workers[i], task)) {
        }
    }
}

void fr__job_run(fr_parallel_job *job, int64_t threads)
{
    fr__job_share(job, (int)fr__lesser(threads, FR_MAX_THREADS));
    job->help(job);
    fr__job_finish(job);
}
