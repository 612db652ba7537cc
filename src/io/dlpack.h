/* What importing and exporting DLPack tensors have in common. Call all of it under no lock. */
#ifndef FR_IO_DLPACK_H
#define FR_IO_DLPACK_H

#include "runtime/stream.h"

#include <ferrule/dlpack.h>

enum { FR_DLPACK_MAJOR = 1, FR_DLPACK_UNORDERED = -1 };

fr_dlpack_dtype fr__dlpack_dtype(fr_dtype dtype);
fr_error *fr__dtype_of_dlpack(fr_dlpack_dtype given, fr_dtype *dtype);

fr_dlpack_device fr__dlpack_device(const fr_device_state *device);
fr_error *fr__backend_of_dlpack(int32_t type, const fr_backend **backend);
fr_error *fr__device_of_dlpack(fr_dlpack_device given, fr_device_state **device);

/* Whether DLPack has a convention for the back end's streams, and its memory is addresses. */
static inline bool fr__has_dlpack_streams(const fr_backend *backend)
{
    return backend == &fr__cuda_backend;
}

/* `preferred` if it is of the device; otherwise the device's default stream. */
static inline fr_stream_state *fr__stream_on(fr_device_state *device, fr_stream_state *preferred)
{
    return preferred->device == device ? preferred : device->default_stream;
}

/* An array on its way in or out. */
typedef struct {
    const char *operation;
    fr_dlpack_options options;
    fr_device_state *source, *destination;
    fr_array array; /* No scope owns it. Its id is 0 until it is set. */
    bool is_copy;
} fr_exchange;

/* The errors of these leave out the operation's name. */
fr_error *fr__exchange_begin(fr_exchange *exchange, const char *operation,
                             const fr_dlpack_options *options);

/* Sets `source`, and by the options `destination`. */
fr_error *fr__exchange_route(fr_exchange *exchange, fr_device_state *source);

/* Whether a copy is allowed, which is needed for the reason given. */
fr_error *fr__exchange_may_copy(const fr_exchange *exchange, const char *reason);

/* The errors of these are an array's own, or name the operation. This one makes `array` a handle to
 * the value of `from`, which may be `array` itself, or to a pending copy of that. */
fr_error *fr__exchange_take(fr_exchange *exchange, fr_array from, bool copies);

/* Moves `array` to the destination, or else copies it if the options ask for that. */
fr_error *fr__exchange_deliver(fr_exchange *exchange);

/* The array behind one of Ferrule's own exports, if the tensor is known to hold just its value.
 * Otherwise its id is 0. */
fr_array fr__exported_array(const fr_dlpack_versioned *managed);
fr_array fr__exported_array_legacy(const fr_dlpack_legacy *managed);

#endif
