/* Reads what a launch must agree with from a cubin, which is an ELF file. */
#ifndef FR_TESTS_MOCK_CUBIN_H
#define FR_TESTS_MOCK_CUBIN_H

#include "mock.h"

typedef struct {
    unsigned shared_bytes;
    unsigned max_group_size; /* From __launch_bounds__; 0 without. */
    unsigned parameter_count;
    uint16_t parameter_sizes[MOCK_MAX_PARAMETERS];
} cubin_kernel;

/* 0 unless `image` is a cubin. */
size_t cubin_bytes(const void *image);

/* False if it has no such kernel. */
bool cubin_read(const void *image, const char *name, cubin_kernel *kernel);

#endif
