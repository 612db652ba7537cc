/* Streams order submitted work. Work on different streams may overlap. */
#ifndef FERRULE_STREAM_H
#define FERRULE_STREAM_H

#include <ferrule/types.h>

FR_BEGIN_DECLS

/* Stands for the default device's default stream in any call. It needs no release. */
#define FR_DEFAULT_STREAM (FR_LITERAL(fr_stream){0})

/* Makes a new stream. Arrays cross streams freely: Ferrule inserts the waits. */
FR_API fr_status fr_stream_create(fr_device device, fr_stream *stream);

/* Makes a handle, to be released like any other, for the device's default stream. */
FR_API fr_status fr_device_default_stream(fr_device device, fr_stream *stream);

/* Work already submitted still runs. */
FR_API fr_status fr_stream_release(fr_stream stream);

/* Waits for all work submitted so far. It fails only if the device does, or as
 * fr_stream_wait_event and fr_kernel_launch say: an array's own failure stays with that array. */
FR_API fr_status fr_stream_synchronize(fr_stream stream);

typedef struct fr_interrupt {
    bool (*is_requested)(void *context);
    void *context;
} fr_interrupt;

/* Lets the host end this thread's waits for results and events, as on Ctrl-C; NULL undoes that. The
 * struct is borrowed until the next call. A wait that may last over a tenth of a second or so calls
 * `is_requested` every 20 ms, on this thread and under no lock. If that says yes, the waiting
 * function gives FR_ERROR_INTERRUPTED. The work goes on, and its arrays can be waited for again. */
FR_API fr_status fr_set_interrupt(const fr_interrupt *interrupt);

FR_END_DECLS

#endif
