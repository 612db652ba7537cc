/* An OpenCL program's own objects, on the device that Ferrule calls "opencl". */
#ifndef FR_TESTS_ADOPT_HOST_H
#define FR_TESTS_ADOPT_HOST_H

#include "support/arrays.h"
#include "support/buffers.h"
#include "support/expect.h"
#include "support/test.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

enum { HOST_COUNT = 8 };

typedef struct {
    cl_uint context, queue, buffer;
} host_counts;

typedef struct {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    cl_mem buffer;      /* HOST_COUNT int32s, counting from 0. */
    host_counts before; /* Of references, when it was opened. */
} host;

host host_open(cl_command_queue_properties properties);

/* Checks that the counts are at once what they were, and releases the objects. */
#define HOST_CLOSE(h) host_close(h, __FILE__, __LINE__)
void host_close(const host *h, const char *file, int line);
void host_release(const host *h);

/* The counts, once the driver has had time to drop its references for the host's own commands. */
host_counts host_settled_counts(const host *h);
cl_uint host_references(cl_mem buffer);

/* An adopted device, and a scope on it. */
fr_scope host_adopt(const host *h, fr_device *device);

/* The fields of a buffer for a cl_mem. */
#define CL_MEMORY(buffer, how) .kind = FR_MEMORY_OPENCL, .memory = (buffer), .ownership = (how)

fr_array host_import(fr_scope scope, cl_mem buffer, fr_ownership ownership);

/* That HOST_COUNT elements count from `first`, read through the queue. */
bool host_reads(cl_command_queue queue, cl_mem buffer, size_t offset, int32_t first);

#endif
