/* Stores that bypass the cache, and so need not first read what they replace. */
#ifndef FR_BACKEND_CPU_STREAM_H
#define FR_BACKEND_CPU_STREAM_H

#include "emit/host.h"

/* NULL where the processor has no such stores, or finds out for itself when to use them. */
extern fr_host_stream *const fr__stream_stores;

#endif
