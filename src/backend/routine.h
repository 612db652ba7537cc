/* Routines: work on whole rows or matrices, which no fused kernel can do. A back end may have its
 * own code or a vendor's library for a family of them. */
#ifndef FR_BACKEND_ROUTINE_H
#define FR_BACKEND_ROUTINE_H

#include "base/dtype.h"
#include "base/error.h"

/* Device memory as a kernel argument takes it: a pointer, a CUdeviceptr or a cl_mem. */
typedef uint64_t fr_memory;

/* For a back end whose memory is addresses. */
static inline void *fr__pointer(fr_memory memory)
{
    return (void *)(uintptr_t)memory;
}

typedef enum {
    FR_FAMILY_SORT,
    FR_FAMILY_SEARCH,
    FR_FAMILY_FFT,
    FR_FAMILY_FACTORISATION,
    FR_FAMILY_COLLECTIVE,
    FR_FAMILY_COUNT
} fr_routine_family;

enum { FR_MAX_ROUTINE_INPUTS = 2 };

/* `batch` problems of m by n elements each; a row has m = 1. The family's own header says what its
 * variants read and write. No extent is 0. */
typedef struct {
    int32_t family; /* fr_routine_family */
    int32_t dtype;  /* fr_dtype of the first input. */
    int32_t variant;
    uint32_t options;
    int64_t batch, m, n;
} fr_routine;

_Static_assert(sizeof(fr_routine) == 40, "no padding: routines are compared as bytes");

/* Inputs are dense and row-major from their offsets, which count elements, and stay unchanged. The
 * result and the workspace begin their memory, and have any contents before. */
typedef struct {
    fr_memory inputs[FR_MAX_ROUTINE_INPUTS];
    int64_t offsets[FR_MAX_ROUTINE_INPUTS];
    fr_memory result, workspace;
    uint64_t workspace_bytes;
} fr_routine_memory;

typedef struct {
    /* Loads the library, and gives the workspace needed; or says why the routine cannot run. */
    fr_error *(*prepare)(void *context, const fr_routine *routine, uint64_t *workspace_bytes);
    /* Queues the routine. Its error belongs to the result. No contents of the inputs, which may be
     * what a failed kernel left, make it hang or stray. */
    fr_error *(*run)(void *queue, const fr_routine *routine, const fr_routine_memory *memory);
    bool waits; /* `run` waits for the device. */
} fr_routine_library;

#endif
