/* The process's pool of threads for computing. A job belongs to the thread that made it, which
 * works on it too, and so never waits for another job. The pool starts again after a fork, provided
 * that no job was under way. */
#ifndef FR_BASE_WORKERS_H
#define FR_BASE_WORKERS_H

#include "base/thread.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum { FR_MAX_THREADS = 1024, FR_JOB_PARTS = 16 };

/* `count` independent items, which are claimed in no particular order. Set the first three fields
 * and zero the rest. */
typedef struct fr_parallel_job {
    /* Runs on each worker that joins in: it claims items until none is left, or gives up before
     * its first claim. */
    void (*help)(struct fr_parallel_job *job);
    void *context;
    int64_t count;

    int64_t claimed_alone; /* By the owner, before it shared the job. */
    int part_count;        /* 0 until then. */
    fr_thread owner;
    int invited; /* Workers, of those wanted. */
    atomic_int wanted;
    struct {
        _Alignas(64) _Atomic int64_t next;
        int64_t end;
    } parts[FR_JOB_PARTS];
} fr_parallel_job;

/* How many threads a job may use, its owner included: FERRULE_THREADS, or one for each processor.
 */
int fr__thread_count(void);

/* Invites idle workers, starting them if need be, until `threads` have been asked in all, the owner
 * included; it may be that none comes. For the owner to call, any time before fr__job_finish. */
void fr__job_share(fr_parallel_job *job, int threads);

/* Takes the items from *begin up to *end, or returns false when none is left. */
bool fr__job_claim(fr_parallel_job *job, int64_t *begin, int64_t *end);

/* For the owner, once its own claim has failed. Waits for the items that workers claimed. */
void fr__job_finish(fr_parallel_job *job);

/* Shares `job` among `threads`, calls its `help` on this thread too, and finishes it. */
void fr__job_run(fr_parallel_job *job, int64_t threads);

#endif
