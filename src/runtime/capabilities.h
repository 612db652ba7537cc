/* Holding a device to its capabilities, and lowering those for tests. */
#ifndef FR_RUNTIME_CAPABILITIES_H
#define FR_RUNTIME_CAPABILITIES_H

#include "backend/backend.h"

/* Call before opening a device. An unknown name in FERRULE_CAPABILITIES is an error, since a test
 * that ran with the full capabilities instead would prove nothing. */
fr_error *fr__check_capability_switch(void);

/* Lowers what a back end reported: to the memory that the host has, and as that variable asks. */
void fr__limit_capabilities(fr_capabilities *can);

/* Linux grants more memory than it has, and kills the process that then uses it. So a device that
 * works in the host's memory, and has `held` bytes of it, asks here before it takes more. */
fr_error *fr__check_host_room(const fr_capabilities *can, uint64_t held, uint64_t wanted);

/* An error that names the limit, if the kernel needs more than the device has: FR_ERROR_LIMIT or
 * FR_ERROR_UNSUPPORTED for a user's kernel, and otherwise FR_ERROR_INTERNAL. Drivers may run such a
 * kernel all the same, and do when the limits were only lowered. A lockstep kernel is as the
 * scheduler wrote it: not yet verified, nor prepared for a GPU. */
fr_error *fr__check_kernel(const fr_capabilities *can, const fr_ir *ir);

#endif
