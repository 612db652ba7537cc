/* Pinned host memory. It is a loan from the driver, and so is freed as loans are given back. */
#ifndef FR_RUNTIME_PINNED_H
#define FR_RUNTIME_PINNED_H

#include "runtime/storage.h"

/* A hold on the pinned buffer that the address lies in, if one that has a handle does; else NULL.
 * Call under no lock. */
fr_storage *fr__hold_pinned(uint64_t address);

#endif
