#include "runtime/loan.h"

#include "base/handle.h"
#include "base/memory.h"
#include "runtime/interrupt.h"

#include <ferrule/dlpack.h>

/* A stream may have this many loans due, of up to this fraction of its device's memory. */
enum { MAX_DUE = 1024, DUE_SHARE = 16 };

typedef struct {
    fr_block block;
    fr_lender lender;
} loan;

static bool launch_nothing(fr_job *job)
{
    (void)job;
    return false;
}

static void free_job(fr_job *job)
{
    fr__free(job);
}

/* A ticket stands for the lender's work, so that other streams and the host wait for that too. */
static uint64_t submit_marker(fr_stream_state *stream, fr_job *job)
{
    *job = (fr_job){
        .is_prepared = true, .is_quick = true, .launch = launch_nothing, .finish = free_job};
    fr__lock_handles();
    uint64_t ticket = fr__stream_issue_ticket(stream, job);
    fr__stream_enqueue(stream, job);
    fr__unlock_handles();
    fr__stream_start(stream, ticket);
    return ticket;
}

fr_error *fr__storage_borrow(fr_stream_state *stream, fr_memory memory, uint64_t bytes,
                             fr_lender lender, fr_storage **borrowed)
{
    FR_TRY(fr__device_failure(stream->device));
    bool needs_marker = stream->device->backend->sharing;
    loan *lent = fr__alloc(sizeof *lent);
    fr_job *marker = needs_marker ? fr__alloc(sizeof *marker) : NULL;
    fr_storage *storage = lent && (marker || !needs_marker) ? fr__storage_new(stream, NULL) : NULL;
    if (!storage) {
        fr__free(lent);
        fr__free(marker);
        return fr__no_memory();
    }
    *lent = (loan){{memory, bytes, bytes, stream, .is_loan = true}, lender};
    storage->block = &lent->block;
    if (marker) storage->ticket = submit_marker(stream, marker);
    *borrowed = storage;
    return NULL;
}

/* Returns whether there were any. */
static bool give_back_finished(fr_stream_state *stream)
{
    fr_block *block = fr__pool_take_due(stream);
    if (!block && stream->loans_due) {
        fr__stream_poll(stream);
        block = fr__pool_take_due(stream);
    }
    bool has_any = block;
    for (; block; block = fr__pool_take_due(stream)) {
        const fr_error *failure = stream->device->failure;
        fr_lender lender = ((loan *)block)->lender;
        fr__free(block);
        if (!failure || failure->status != FR_ERROR_FORKED) lender.give_back(lender.object);
    }
    return has_any;
}

static bool collect_once(bool may_wait)
{
    bool has_any = false;
    for (fr_device_state *device = fr__open_devices(); device; device = device->next) {
        if (device->loans_in_quarantine && (may_wait || device->failure))
            fr__pool_end_quarantine(device);
        for (fr_stream_state *stream = device->streams; stream; stream = stream->next)
            if (stream->loans_due) has_any |= give_back_finished(stream);
    }
    return has_any;
}

/* A lender may release arrays, and collect in turn. The loop takes up what that leaves, so that a
 * long chain of loans costs no stack. */
void fr__collect(bool may_wait)
{
    static fr_thread_slot is_collecting;
    if (!fr__loans_due || fr__thread_slot_get(&is_collecting)) return;
    fr__thread_slot_set(&is_collecting, &is_collecting);
    while (collect_once(may_wait) && fr__loans_due) {
    }
    fr__thread_slot_set(&is_collecting, NULL);
}

fr_error *fr__collect_before_borrowing(fr_stream_state *stream)
{
    /* A job holds what it reads from another stream until it is seen to be done. */
    for (fr_stream_state *other = stream->device->streams; other; other = other->next)
        if (other != stream) fr__stream_poll(other);
    fr__collect(false);
    if (stream->loans_due <= MAX_DUE &&
        stream->bytes_due <= stream->device->capabilities.memory_bytes / DUE_SHARE)
        return NULL;
    FR_TRY(fr__stream_wait_interruptibly(stream, stream->submitted));
    fr__collect(true);
    return NULL;
}

size_t fr_collect(void)
{
    fr__collect(false);
    return fr__loans_due;
}
