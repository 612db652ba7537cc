/* Spans of a stream's work on its device, which reach the trace once the device has done them. */
#ifndef FR_RUNTIME_TIMELINE_H
#define FR_RUNTIME_TIMELINE_H

#include "base/trace.h"
#include "runtime/stream.h"

typedef struct fr_timed_span fr_timed_span;

/* Put these round the queueing of some work, in a job's launch. The first copies the span's text,
 * and sets the rest itself. It gives NULL if the work cannot be timed, and the second is then left
 * out. */
fr_timed_span *fr__timeline_begin(fr_stream_state *stream, fr_span span);
void fr__timeline_end(fr_timed_span *timed);

/* Writes the spans that the device has done. Never waits for it. */
void fr__timeline_collect(fr_stream_state *stream);

/* Releases every mark of a stream that is idle, before its queue goes. */
void fr__timeline_clear(fr_stream_state *stream);

#endif
