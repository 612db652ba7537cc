/* Completion ports: callbacks that run on the thread that asks for them.
 *
 * A port is a queue with a descriptor, which is readable while the queue holds something. The host
 * polls that in its own loop, and then dispatches. Ferrule's threads and the drivers' never call
 * the host. <ferrule/loops/glib.h> and <ferrule/loops/libuv.h> connect a port to those loops.
 *
 * In the child of a fork, the parent's ports give FR_ERROR_FORKED, and closing one calls nothing.
 */
#ifndef FERRULE_PORT_H
#define FERRULE_PORT_H

#include <ferrule/types.h>

FR_BEGIN_DECLS

/* clang-format off */
typedef struct fr_port { uint64_t id; } fr_port;
/* clang-format on */

/* `message` is "" with FR_OK, and is borrowed for the call. A callback runs under no lock, and may
 * call any function, also on its own port. It must return: no longjmp and no exception. */
typedef void (*fr_callback)(void *context, fr_status status, const char *message);

FR_API fr_status fr_port_open(fr_port *port);

/* Poll it for reading, and neither read nor close it. Stop polling before the port is closed. */
FR_API fr_status fr_port_get_descriptor(fr_port port, int *descriptor);

/* Has `callback` run exactly once, with the event's outcome, and then `destructor`, unless that is
 * NULL. That happens in fr_port_dispatch or fr_port_close, even if the event has ended already.
 * If this call fails, only the destructor runs, before it returns. */
FR_API fr_status fr_port_watch_event(fr_port port, fr_event event, fr_callback callback,
                                     void *context, fr_destructor destructor);

/* The same for errors of the device as a whole. The callback gets FR_ERROR_DEVICE for each of the
 * driver's notifications, of which a port keeps up to 64. Its last call has any other status:
 * FR_ERROR_DEVICE_LOST, or FR_ERROR_CANCELLED when the port closes or the device is detached.
 * A loss is noticed when Ferrule next uses the device, or has an event pending on it. */
FR_API fr_status fr_port_watch_device(fr_port port, fr_device device, fr_callback callback,
                                      void *context, fr_destructor destructor);

/* Runs, on this thread and oldest first, the callbacks that are due as it begins, and then collects
 * as fr_collect does. Never waits. `count`, if not NULL, gets how many ran. */
FR_API fr_status fr_port_dispatch(fr_port port, size_t *count);

/* Runs every callback that is left, with FR_ERROR_CANCELLED if its event has not ended, and every
 * destructor. So it is not a release: a finalizer may call it only if it could call those. It does
 * not wait for a callback that another thread is running. */
FR_API fr_status fr_port_close(fr_port port);

FR_END_DECLS

#endif
