/* Waits that the host can end. */
#ifndef FR_RUNTIME_INTERRUPT_H
#define FR_RUNTIME_INTERRUPT_H

#include "runtime/stream.h"

/* How often a wait asks the host. */
enum { FR_INTERRUPT_MILLISECONDS = 20 };

/* Whether this thread has a check; and FR_ERROR_INTERRUPTED if that says yes. It is the host's
 * code.
 */
bool fr__is_interruptible(void);
fr_error *fr__interruption(void);

/* As fr__stream_wait, but it may run the host's check and give FR_ERROR_INTERRUPTED. So call it
 * under no lock, and never from a job. */
fr_error *fr__stream_wait_interruptibly(fr_stream_state *stream, uint64_t ticket);

#endif
