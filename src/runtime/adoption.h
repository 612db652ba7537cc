/* The host's own queues, as streams; and with their contexts, as devices.
 *
 * An attached stream is one of its own users, so that it is not handed out again. Once nothing else
 * uses it, or on an adopted device any stream, it is detached: the driver's objects are released,
 * and the structs wait for the next adoption. A device's are reused for one with the same
 * capabilities, so that its plans stay valid. */
#ifndef FR_RUNTIME_ADOPTION_H
#define FR_RUNTIME_ADOPTION_H

#include "runtime/stream.h"

/* Attached streams, in the whole process. */
extern atomic_size_t fr__adoption_count;

/* Detaches what nothing uses and the device is done with, and says whether there was any. It runs
 * the host's code, so call it as fr__collect. */
bool fr__detach_unused(void);

/* How many of those wait only for a device. */
size_t fr__count_unused_adoptions(void);

/* Waits for what is not held, on every stream that goes with it. A lost device is no error here. */
fr_error *fr__await_adopted_work(fr_stream_state *attached);

/* Detaches the stream, unless that has happened since it showed this `attachments_ended`; or says
 * what prevents it. Its work has been waited for. */
fr_error *fr__await_detachment(fr_stream_state *stream, unsigned attachment);

/* Releases all that the driver holds for a device that nothing uses. */
void fr__close_adopted_device(fr_device_state *device);

/* Whether it is detached, and was not lost before. */
bool fr__is_reusable(const fr_device_state *device);

/* The queue that the host names, or for NULL its default one on the device. */
fr_native_queue fr__named_queue(const fr_device_state *device, void *queue);

#endif
