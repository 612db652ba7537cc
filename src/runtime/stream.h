/* A stream launches jobs in the order of their tickets. Whichever thread is at hand launches: the
 * submitter if that is quick, a waiter, or else a worker that lives while there is work. */
#ifndef FR_RUNTIME_STREAM_H
#define FR_RUNTIME_STREAM_H

#include "base/sorted.h"
#include "runtime/device.h"

typedef struct fr_job {
    struct fr_job *next;
    uint64_t ticket;
    bool is_prepared; /* It needs no compiler, so the host's threads may launch it. */
    bool is_quick;    /* Launching it will not keep the submitter waiting. */
    bool is_bare;     /* It gives the driver nothing, and stands for nothing that the host has. */
    bool was_held;
    bool uses_no_memory;
    struct fr_event_state *after; /* NULL, or what it waits for. The stream keeps a reference. */
    struct fr_storage *const *inputs; /* What it reads. */
    int input_count;
    double seconds; /* A pessimistic guess at how long it takes. */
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

/* See watch.h. */
typedef struct {
    fr_sorted unmarked; /* By ticket. */
    fr_link marked;     /* In that order too. */
    uint64_t latest;    /* The last ticket that has had one. */
    bool has_waiter;
    fr_condition added, ended;
    struct fr_watch *last_timed; /* Under `finishing`. */
    struct fr_watch *abandoned;  /* By the waiter at exit. Here a host's leak checker finds it. */
} fr_watches;

/* See fr_stream_wait_event. */
typedef struct {
    fr_error *_Atomic error;
    uint64_t last_ticket; /* The jobs up to it fail, and the next one unless `is_reported`. */
    bool is_reported;
} fr_failed_wait;

/* Gives something back to the host. */
typedef struct {
    void (*give_back)(void *object);
    void *object;
} fr_lender;

enum { FR_SIZE_CLASSES = 8 * 64, FR_THREAD_IDLE_MILLISECONDS = 2000 };

#define FR_NOT_HELD UINT64_MAX

typedef struct fr_stream_state {
    fr_device_state *device;
    struct fr_stream_state *next;
    void *queue;
    void *copy_queue;  /* For the host's reads and writes, which must not wait for later kernels. */
    atomic_long users; /* Handles and scopes. An idle stream without any is handed out again. */
    atomic_long visitors; /* Threads that may be using `queue` for work that is completed. */
    size_t node_count;    /* The graph's nodes that name it. Under the handle lock. */
    bool is_foreign;      /* It only ever runs on the host's queues. See adoption.h. */
    bool is_attached;     /* Under the handle lock. It is one of its own users meanwhile. */
    atomic_bool is_lent;  /* The host has been told its queue, and may put work there. */
    atomic_uint attachments_ended;
    fr_lender lender;                                     /* Of the host's queue. */
    atomic_uint_least64_t submitted, launched, completed; /* The last ticket that is so. */
    atomic_uint_least64_t last_work; /* The last that was submitted and uses memory. */
    fr_job *first_held;              /* See hold.h. Under the handle lock. */
    atomic_uint_least64_t held_from; /* Its ticket, or FR_NOT_HELD. */
    fr_link held_link, start_link;   /* On the lists of hold.c. Under the handle lock too, */
    fr_link held_by_it;              /* as are the streams that wait for its held tickets. */
    _Atomic double backlog_seconds;  /* Of the jobs submitted since it was last seen to be idle. */
    struct fr_block *free_blocks[FR_SIZE_CLASSES]; /* Under the device's lock. */
    fr_block_list returning; /* The same. Loans that wait only for their tickets. */
    atomic_uint_least64_t loans_due, bytes_due; /* Those, and its loans in quarantine. */
    struct fr_replay *replays; /* For whoever is launching. The most recently used comes first. */
    fr_timeline timeline;
    fr_error *_Atomic unclaimed; /* The first error of work that has no results to carry it. */

    fr_mutex lock; /* Guards the rest. */
    fr_condition work_queued, job_launched;
    fr_job_list queued, unfinished;
    bool is_launching, has_worker;
    fr_watches watches;
    fr_failed_wait failed_wait;

    fr_mutex finishing; /* Keeps jobs finishing in order. Taken before `lock`. */
} fr_stream_state;

/* A stream with one user, and no work waiting to be launched. It runs on `native`, unless NULL. */
fr_error *fr__stream_acquire(fr_device_state *device, const fr_native_queue *native,
                             fr_stream_state **stream);

/* Gives the stream one more user. Call under no lock. */
fr_error *fr__resolve_stream(const char *operation, fr_stream handle, fr_stream_state **stream);

/* Call these two in one hold of the handle lock, so that tickets follow dependencies across all
 * streams. Afterwards, without the lock, call fr__stream_start or fr__stream_wait. */
uint64_t fr__stream_issue_ticket(fr_stream_state *stream, fr_job *job);
void fr__stream_enqueue(fr_stream_state *stream, fr_job *job);

static inline bool fr__is_held_at(const fr_stream_state *stream, uint64_t ticket)
{
    return ticket >= stream->held_from;
}

/* The last ticket that completes without the host's help. */
static inline uint64_t fr__last_free_ticket(const fr_stream_state *stream)
{
    uint64_t submitted = stream->submitted; /* First: a ticket is held before it is given out. */
    uint64_t held_from = stream->held_from;
    return submitted < held_from ? submitted : held_from - 1;
}

typedef enum {
    FR_PACE_STEADY, /* The caller launches what is quick, and waits if it is far ahead. */
    FR_PACE_PROMPT, /* It launches only what cannot make it wait. */
    FR_PACE_APART,  /* It calls no driver and computes nothing, if a thread can be had. */
} fr_pace;

/* Sees that the jobs up to `ticket` will be launched. */
void fr__stream_start(fr_stream_state *stream, uint64_t ticket, fr_pace pace);

/* Waits until the jobs up to `ticket` are done and finished. Fails only if the device has. */
fr_error *fr__stream_wait(fr_stream_state *stream, uint64_t ticket);

/* Waits for everything submitted to the device so far that is not held. */
fr_error *fr__device_wait(fr_device_state *device);

/* Waits only until the jobs up to `ticket` are queued on the device. */
fr_error *fr__stream_await_launch(fr_stream_state *stream, uint64_t ticket);

/* Finishes the launched jobs, if the back end can tell without waiting that they are done. If it
 * cannot, they are finished soon after they are done. */
void fr__stream_poll(fr_stream_state *stream);

/* Finishes the jobs up to `ticket`, after a wait for them that gave `error`, which it consumes. */
void fr__stream_complete(fr_stream_state *stream, uint64_t ticket, fr_error *error);

/* Wakes or starts one of the stream's threads, under its lock. False if no thread can be started,
 * or exit has begun; the caller then does the work itself. */
bool fr__stream_wake_thread(fr_stream_state *stream, bool *is_running, fr_condition *wanted,
                            const char *name, void (*run)(void *stream));

/* Fresh locks and no threads: for a new stream, and in the child of a fork. */
void fr__stream_reset_threads(fr_stream_state *stream);

#endif
