/* Foreign memory. A loan is a block that is only read, that no count or limit includes, and that
 * goes back to its lender instead of into the pool.
 *
 * Giving it back runs the host's code. So a loan that nothing holds is only noted as due, and
 * waits for its stream's work and then for one of the host's threads to collect it. */
#ifndef FR_RUNTIME_LOAN_H
#define FR_RUNTIME_LOAN_H

#include "runtime/storage.h"

/* Storage over the bytes at the aligned `memory`. Only those under an array's elements need exist.
 * If `is_being_written`, it is filled once the device has done what the stream's native queue has
 * been given so far. After a failure the lender is still the caller's. Call under no lock. */
fr_error *fr__storage_borrow(fr_stream_state *stream, fr_memory memory, uint64_t bytes,
                             bool is_being_written, fr_lender lender, fr_storage **storage);

/* Gives back the loans that the devices are done with, and detaches what is no longer used. Loans
 * that were exported in turn need a wait for the whole device, and so `may_wait`. Call under no
 * lock, on one of the host's threads. */
void fr__collect(bool may_wait);

/* The same without waiting, unless so much is due on the stream that the host must not run further
 * ahead. */
fr_error *fr__collect_before_borrowing(fr_stream_state *stream);

/* Whether this thread is inside a lender, where collecting does nothing. */
bool fr__is_collecting(void);

#endif
