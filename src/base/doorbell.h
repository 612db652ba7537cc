/* A descriptor that is readable from when it is rung until it is silenced. */
#ifndef FR_BASE_DOORBELL_H
#define FR_BASE_DOORBELL_H

#include "base/error.h"

/* Programs that the host starts do not inherit it. */
fr_error *fr__doorbell_open(int *descriptor);
void fr__doorbell_close(int descriptor);

/* Neither waits or fails. Each ring is a new edge, for those who poll by edges. */
void fr__doorbell_ring(int descriptor);
void fr__doorbell_silence(int descriptor);

#endif
