/* The timeline that FERRULE_TRACE names, as Chrome's trace events. Each is written as it is given,
 * and the file is whole JSON between writes. Nothing here fails: trouble ends the trace, and is
 * logged. Any thread may call these, under any lock. */
#ifndef FR_BASE_TRACE_H
#define FR_BASE_TRACE_H

#include "base/system.h"

#include <stdatomic.h>

enum { FR_TRACE_UNOPENED, FR_TRACE_OFF, FR_TRACE_ON };
extern atomic_int fr__trace_state;
bool fr__open_trace(void);

/* Once false, it stays so. */
static inline bool fr__is_tracing(void)
{
    return atomic_load_explicit(&fr__trace_state, memory_order_relaxed) != FR_TRACE_OFF &&
           fr__open_trace();
}

/* Text is UTF-8. Only the category and the name are needed. */
typedef struct {
    const char *category, *name;
    const char *device, *detail;
    uint64_t bytes;    /* Read and written. */
    int track;         /* From fr__trace_track; 0 for the calling thread's. */
    double start, end; /* As fr__now gives them. */
} fr_span;

void fr__trace(const fr_span *span);

/* For work on the calling thread: keep what the first gives, and pass it as the span's `start`. The
 * second sets its `end`. Both do nothing while there is no trace. */
static inline double fr__trace_begin(void)
{
    return fr__is_tracing() ? fr__now() : 0;
}

static inline void fr__trace_end(fr_span span)
{
    if (span.start == 0) return;
    span.end = fr__now();
    fr__trace(&span);
}

/* Adds a row, for a stream of this device, unless `*track` is one already. It starts as 0. */
int fr__trace_track(atomic_int *track, const char *device);

#endif
