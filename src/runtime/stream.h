/* A stream launches jobs in the order of their tickets. Whichever thread is at hand launches: the
 * submitter if that is quick, a waiter, or else a worker that lives while there is work. */
#ifndef FR_RUNTIME_STREAM_H
#define FR_RUNTIME_STREAM_H

#include "runtime/device.h"

typedef struct fr_job {
    struct fr_job *next;
    uint64_t ticket;
    bool is_prepared; /* It needs no compiler, so the host's threads may launch it. */
    bool is_quick;    /* Launching it will not keep the submitter waiting. */
    double seconds;   /* A pessimistic guess at how long it takes. */
    /* Queues the work on the device. Returns whether the job must be kept until that is done. */
    bool (*launch)(struct fr_job *job);
    /* Ends and frees the job: at once, or else after the work, in the order of tickets. */
    void (*finish)(struct fr_job *job);
} fr_job;

typedef struct {
    fr_job *first, *last;
    size_t count;
} fr_job_list;

/* See timeline.h. */
typedef struct {
    atomic_int track, count;
    fr_mutex lock; /* Guards the rest. */
    struct fr_timed_span *first, *last, *written;
} fr_timeline;

enum { FR_SIZE_CLASSES = 8 * 64 };

typedef struct fr_stream_state {
    fr_device_state *device;
    struct fr_stream_state *next;
    void *queue;
    void *copy_queue;  /* For the host's reads and writes, which must not wait for later kernels. */
    atomic_long users; /* Handles and scopes. An idle stream without any is handed out again. */
    atomic_uint_least64_t submitted, launched, completed; /* The last ticket that is so. */
    _Atomic double backlog_seconds; /* Of the jobs submitted since it was last seen to be idle. */
    struct fr_block *free_blocks[FR_SIZE_CLASSES]; /* Under the device's lock. */
    fr_block_list returning; /* The same. Loans that wait only for their tickets. */
    atomic_uint_least64_t loans_due, bytes_due; /* Those, and its loans in quarantine. */
    struct fr_replay *replays; /* For whoever is launching. The most recently used comes first. */
    fr_timeline timeline;

    fr_mutex lock; /* Guards the rest. */
    fr_condition work_queued, job_launched, wait_ended;
    fr_job_list queued, unfinished;
    bool is_launching, has_worker;

    fr_mutex finishing; /* Keeps jobs finishing in order. Taken before `lock`. */
} fr_stream_state;

/* A stream with one user, and no work waiting to be launched. */
fr_error *fr__stream_acquire(fr_device_state *device, fr_stream_state **stream);

/* Gives the stream one more user. Call under no lock. */
fr_error *fr__resolve_stream(const char *operation, fr_stream handle, fr_stream_state **stream);

/* Call these two in one hold of the handle lock, so that tickets follow dependencies across all
 * streams. Afterwards, without the lock, call fr__stream_start or fr__stream_wait. */
static inline uint64_t fr__stream_issue_ticket(fr_stream_state *stream, fr_job *job)
{
    double earlier = stream->completed == stream->submitted ? 0 : stream->backlog_seconds;
    atomic_store_explicit(&stream->backlog_seconds, earlier + job->seconds, memory_order_relaxed);
    job->ticket = ++stream->submitted;
    return job->ticket;
}

void fr__stream_enqueue(fr_stream_state *stream, fr_job *job);

/* Sees that the jobs up to `ticket` will be launched. */
void fr__stream_start(fr_stream_state *stream, uint64_t ticket);

/* Waits until the jobs up to `ticket` are done and finished. Fails only if the device has. */
fr_error *fr__stream_wait(fr_stream_state *stream, uint64_t ticket);

/* The same for a thread of ours, which launches nothing, and gives up if exit has begun. */
void fr__stream_follow(fr_stream_state *stream, uint64_t ticket);

/* Waits for everything submitted to the device so far. */
fr_error *fr__device_wait(fr_device_state *device);

/* Waits only until the jobs up to `ticket` are queued on the device. */
fr_error *fr__stream_await_launch(fr_stream_state *stream, uint64_t ticket);

/* Finishes the launched jobs, if the back end can tell without waiting that they are done. */
void fr__stream_poll(fr_stream_state *stream);

/* Fresh locks and no worker: for a new stream, and in the child of a fork. */
void fr__stream_reset_threads(fr_stream_state *stream);

#endif
