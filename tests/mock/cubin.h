/* Reads what a launch must agree with from a cubin, which is an ELF file. */
#ifndef FR_TESTS_MOCK_CUBIN_H
#define FR_TESTS_MOCK_CUBIN_H

#include "mock.h"

typedef struct {
    char name[64];
    unsigned max_group_size; /* From __launch_bounds__; 0 without. */
    unsigned parameter_count;
    uint16_t parameter_sizes[MOCK_MAX_PARAMETERS];
} cubin_kernel;

/* False unless `image` is a cubin that holds a kernel. */
bool cubin_read(const void *image, cubin_kernel *kernel);

#endif
