/* What this process has used and holds, as Linux tells it. */
#ifndef FR_BENCH_PROCESS_H
#define FR_BENCH_PROCESS_H

#include <stdbool.h>
#include <stdint.h>

/* Of all its threads. */
double cpu_seconds(void);

/* Has the allocator give back what is free, so that resident memory counts only what is used. */
void trim_heap(void);

int64_t resident_bytes(void);

/* The most since the last reset, which gives false where the system cannot do that. */
int64_t peak_resident_bytes(void);
bool reset_peak_resident_bytes(void);

/* Then freed memory stays resident for long. */
bool has_sanitizer(void);

/* Allocated and not freed, by any library. */
int64_t heap_bytes(void);

int64_t thread_count(void);
int64_t descriptor_count(void);
int64_t mapping_count(void);

/* A new folder under TMPDIR. It is removed at exit, with all that it holds. */
const char *scratch_folder(void);

#endif
