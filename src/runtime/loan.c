#include "runtime/loan.h"

#include "base/memory.h"
#include "runtime/adoption.h"
#include "runtime/interrupt.h"
#include "runtime/marker.h"

#include <ferrule/buffer.h>

/* A stream may have this many loans due, of up to this fraction of its device's memory. */
enum { MAX_DUE = 1024, DUE_SHARE = 16 };

typedef struct {
    fr_block block;
    fr_lender lender;
} loan;

fr_error *fr__storage_borrow(fr_stream_state *stream, fr_memory memory, uint64_t bytes,
                             bool is_being_written, fr_lender lender, fr_storage **borrowed)
{
    FR_TRY(fr__device_failure(stream->device));
    loan *lent = fr__alloc(sizeof *lent);
    fr_storage *storage = lent ? fr__storage_new(stream, NULL) : NULL;
    fr_error *error = storage ? NULL : fr__no_memory();
    /* A ticket stands for the lender's work, so that other streams and the host wait for that too.
     */
    if (storage && is_being_written) error = fr__submit_marker(stream, &storage->ticket);
    if (error) {
        fr__storage_drop(storage);
        fr__free(lent);
        return error;
    }
    *lent = (loan){{memory, bytes, bytes, stream, .is_loan = true}, lender};
    storage->block = &lent->block;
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
        fr_lender lender = ((loan *)block)->lender;
        fr__free(block);
        if (!fr__is_forked(stream->device)) lender.give_back(lender.object);
        stream->loans_due--;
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
    return fr__detach_unused() || has_any;
}

static fr_thread_slot is_collecting;

bool fr__is_collecting(void)
{
    return fr__thread_slot_get(&is_collecting);
}

/* A lender may release arrays, and collect in turn. The loop takes up what that leaves, so that a
 * long chain of loans costs no stack. */
void fr__collect(bool may_wait)
{
    if ((!fr__loans_due && !fr__adoption_count) || fr__is_collecting()) return;
    fr__thread_slot_set(&is_collecting, &is_collecting);
    while (collect_once(may_wait)) {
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
    FR_TRY(fr__stream_wait_interruptibly(stream, fr__last_free_ticket(stream)));
    fr__collect(true);
    return NULL;
}

size_t fr_collect(void)
{
    fr__collect(false);
    return fr__loans_due + fr__count_unused_adoptions();
}
