/* Linux limits how many mappings a process has, to 65,530 unless it is told otherwise. */
#ifndef FR_BASE_MAPPINGS_H
#define FR_BASE_MAPPINGS_H

#include <stdint.h>

/* INT64_MAX if there is no telling. It counts them, which can take tens of milliseconds. */
int64_t fr__mappings_left(void);

#endif
