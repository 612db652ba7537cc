/* Sharing memory with other libraries through DLPack 1.x, and its legacy form.
 *
 * The functions take DLPack's own types, so with dlpack.h, included before or after this, they need
 * no casts. Without it, cast to and from the structs below, which have the same layout. */
#ifndef FERRULE_DLPACK_H
#define FERRULE_DLPACK_H

#include <ferrule/buffer.h>

FR_BEGIN_DECLS

struct DLManagedTensorVersioned;
struct DLManagedTensor;

/* The device types that Ferrule takes. It gives only CPU, CUDA and OPENCL. */
enum {
    FR_DLPACK_CPU = 1,
    FR_DLPACK_CUDA = 2,
    FR_DLPACK_CUDA_HOST = 3, /* Taken as CPU memory. */
    FR_DLPACK_OPENCL = 4,
    FR_DLPACK_CUDA_MANAGED = 13 /* Taken as CUDA memory. */
};

/* Type codes. */
enum {
    FR_DLPACK_INT = 0,
    FR_DLPACK_UINT = 1,
    FR_DLPACK_FLOAT = 2,
    FR_DLPACK_BFLOAT = 4,
    FR_DLPACK_COMPLEX = 5,
    FR_DLPACK_BOOL = 6
};

/* Flags. */
enum { FR_DLPACK_READ_ONLY = 1, FR_DLPACK_IS_COPIED = 2 };

typedef struct fr_dlpack_device {
    int32_t type;
    int32_t id; /* The N of "cuda:N" or "opencl:N". */
} fr_dlpack_device;

typedef struct fr_dlpack_dtype {
    uint8_t code, bits;
    uint16_t lanes;
} fr_dlpack_dtype;

/* DLTensor. */
typedef struct fr_dlpack_tensor {
    void *data; /* On OpenCL, a cl_mem. */
    fr_dlpack_device device;
    int32_t ndim;
    fr_dlpack_dtype dtype;
    int64_t *shape;
    int64_t *strides; /* In elements. NULL is row-major. */
    uint64_t byte_offset;
} fr_dlpack_tensor;

/* DLManagedTensorVersioned. */
typedef struct fr_dlpack_versioned {
    uint32_t major, minor;
    void *context;
    void (*deleter)(struct DLManagedTensorVersioned *self);
    uint64_t flags;
    fr_dlpack_tensor tensor;
} fr_dlpack_versioned;

/* DLManagedTensor. */
typedef struct fr_dlpack_legacy {
    fr_dlpack_tensor tensor;
    void *context;
    void (*deleter)(struct DLManagedTensor *self);
} fr_dlpack_legacy;

typedef enum fr_copying {
    FR_COPY_IF_NEEDED = 0,
    FR_COPY_ALWAYS = 1,
    FR_COPY_NEVER = 2, /* Needing one is FR_ERROR_UNSUPPORTED. */
    FR_COPY_FORCE_32 = 0x7fffffff
} fr_copying;

/* Wherever these are taken, NULL means the defaults. */
typedef struct fr_dlpack_options {
    uint32_t struct_size;
    fr_copying copy;
    /* Where the result is wanted. Zero: where the data is. Anywhere else takes a copy. */
    fr_dlpack_device device;
    /* The other library's CUDA stream: a CUstream of the device's primary context, 1 for the legacy
     * stream, 2 for this thread's, or -1 for no ordering. Only 0 and -1 suit other devices. */
    int64_t stream;
} fr_dlpack_options;

/* An array over the tensor's memory, on the tensor's device. Any strides and offset will do. It
 * copies only elements whose address is no multiple of their size.
 *
 * The tensor is Ferrule's from here on, even if the call fails: its deleter, unless NULL, is called
 * exactly once. That happens as fr_collect describes, once the device is done with the memory.
 * Ferrule never writes the memory, nor counts it against a limit. The lender must leave it
 * unchanged until then, since arrays are computed late. A copy is complete when this returns.
 *
 * On CUDA, work that is queued on `options->stream` comes first; or leave that 0, and give the
 * producer the stream that fr_dlpack_get_stream names. A device id of -1 there stands for whichever
 * device has the pointer.
 *
 * FR_ERROR_UNSUPPORTED: a major version other than 1, another kind of device, or a cl_mem that
 * Ferrule did not export. FR_ERROR_TYPE: another element type, or lanes other than 1.
 * FR_ERROR_ARGUMENT: a pointer that is not memory of the CUDA device stated. */
FR_API fr_array fr_from_dlpack(fr_scope scope, struct DLManagedTensorVersioned *tensor,
                               const fr_dlpack_options *options);
FR_API fr_array fr_from_dlpack_legacy(fr_scope scope, struct DLManagedTensor *tensor,
                                      const fr_dlpack_options *options);

/* Computes the array and leases out its memory, which stays alive and unchanged until the caller
 * calls the tensor's deleter. That is a release: once, on any thread, at any time. On CUDA the
 * caller's work may still be queued then, on any stream; on OpenCL it must be done. If the array
 * fails, even late, this fails too, and gives NULL.
 *
 * Shared memory must not be written, and is flagged FR_DLPACK_READ_ONLY where there are flags. A
 * copy is the caller's to write, and is flagged FR_DLPACK_IS_COPIED. Views keep their strides, but
 * negative ones need a copy.
 *
 * With `options->stream` 0 the values are complete when this returns. Otherwise that stream waits
 * for them, and the caller only for the launch, unless the array can fail late, as indexing can. */
FR_API fr_status fr_to_dlpack(fr_array array, const fr_dlpack_options *options,
                              struct DLManagedTensorVersioned **tensor);
FR_API fr_status fr_to_dlpack_legacy(fr_array array, const fr_dlpack_options *options,
                                     struct DLManagedTensor **tensor);

/* DLPack's name for the device. */
FR_API fr_status fr_dlpack_get_device(fr_device device, fr_dlpack_device *named);

/* The CUstream that will first read a tensor of this device, if it is imported through this scope;
 * 0 off CUDA. Unless adopted, it lasts as long as the process. Fails for a kind of device, or a
 * CUDA device, that Ferrule lacks. */
FR_API fr_status fr_dlpack_get_stream(fr_scope scope, fr_dlpack_device device, int64_t *stream);

FR_END_DECLS

#endif
