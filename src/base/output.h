/* Text for standard output. Writing may block, and takes a lock that the host shares, so whichever
 * thread has the text only queues it, and one of the host's writes it: in a call that may wait, or
 * at exit. */
#ifndef FR_BASE_OUTPUT_H
#define FR_BASE_OUTPUT_H

#include "base/error.h"
#include "base/text.h"

/* Consumes `text`, and drops it if 256 MiB are queued already. Safe under any lock. */
fr_error *fr__queue_output(fr_text *text);

/* Returns once all that was queued before is written and flushed. Call under no lock, and only
 * where the host expects a wait: the reader may be a thread that needs a lock of the host's. */
void fr__write_output(void);

/* In the child of a fork: what is queued is the parent's to write. */
void fr__output_after_fork(void);

#endif
