/* Working in the host's own OpenCL contexts and CUDA streams. No vendor's header is needed: a
 * cl_command_queue and a CUstream (or cudaStream_t) pass as void *.
 *
 * What was adopted is detached when the last handle, scope, array, function, lease and pinned
 * buffer on it has gone, and its work is done. That happens as fr_collect says.
 *
 * Ferrule may queue work a little after it is submitted, as when it needs compiling. So order the
 * host's own work by a lease or an event, and not by the queue alone. */
#ifndef FERRULE_ADOPT_H
#define FERRULE_ADOPT_H

#include <ferrule/types.h>

FR_BEGIN_DECLS

/* A device in the queue's context, whose default stream is that queue, in order or not. It retains
 * both, and once it is detached their reference counts are what they were.
 *
 * It is named "opencl:N", with a number after those of the listed devices, for as long as it is
 * attached. Adopting the queue again gives another handle to it; another queue is another device.
 */
FR_API fr_status fr_opencl_adopt(void *queue, fr_device *device);

/* A stream that runs on the CUstream, which must be of the device's primary context. NULL is the
 * legacy stream; a thread's own default stream is refused. The caller keeps the CUstream alive, and
 * does not capture it, until it is detached. `deleter`, unless NULL, is called once: then, or
 * before this returns if it fails. */
FR_API fr_status fr_cuda_adopt(fr_device device, void *native_stream, fr_destructor deleter,
                               void *context, fr_stream *stream);

/* These release the handle of what was adopted, wait for its work, and detach it. FR_ERROR_BUSY
 * says what still keeps it attached; the handle is released all the same. One of anything else is
 * FR_ERROR_ARGUMENT, and stays the caller's. */
FR_API fr_status fr_opencl_detach(fr_device device);
FR_API fr_status fr_cuda_detach(fr_stream stream);

FR_END_DECLS

#endif
