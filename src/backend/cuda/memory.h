/* The back end's slots for device memory and copies. */
#ifndef FR_BACKEND_CUDA_MEMORY_H
#define FR_BACKEND_CUDA_MEMORY_H

#include "backend/backend.h"

/* Loading a kernel, launching it and a library's first call all take device memory, at a time when
 * running out can only fail the arrays. So an allocation leaves this much of a device free. */
uint64_t fr__cuda_headroom(uint64_t memory_bytes);

fr_error *fr__cuda_allocate(void *context, uint64_t bytes, fr_memory *memory);
void fr__cuda_free(void *context, fr_memory memory);
fr_error *fr__cuda_write(void *queue, fr_memory to, uint64_t offset, const void *from,
                         size_t bytes);
fr_error *fr__cuda_read(void *queue, fr_memory from, uint64_t offset, void *to, size_t bytes);
fr_error *fr__cuda_copy_out(void *queue, const fr_row_copy *copy);
fr_error *fr__cuda_zero(void *queue, fr_memory memory, size_t bytes);

#endif
