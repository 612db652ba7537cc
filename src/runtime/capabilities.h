/* Holding a device to its capabilities, and lowering those for tests. */
#ifndef FR_RUNTIME_CAPABILITIES_H
#define FR_RUNTIME_CAPABILITIES_H

#include "backend/backend.h"

/* Call before opening a device. An unknown name in FERRULE_CAPABILITIES is an error, since a test
 * that ran with the full capabilities instead would prove nothing. */
fr_error *fr__check_capability_switch(void);

/* Lowers what a back end reported, if that variable is set. */
void fr__limit_capabilities(fr_capabilities *can);

/* An error that names the limit, if the kernel needs more than the device has: FR_ERROR_LIMIT or
 * FR_ERROR_UNSUPPORTED for a user's kernel, and otherwise FR_ERROR_INTERNAL. Drivers may run such a
 * kernel all the same, and do when the limits were only lowered. A lockstep kernel is as the
 * scheduler wrote it: not yet verified, nor prepared for a GPU. */
fr_error *fr__check_kernel(const fr_capabilities *can, const fr_ir *ir);

#endif
