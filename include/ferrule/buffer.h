/* Memory that is not Ferrule's: arrays over it, copies into it, and leases of Ferrule's own. */
#ifndef FERRULE_BUFFER_H
#define FERRULE_BUFFER_H

#include <ferrule/types.h>

FR_BEGIN_DECLS

/* clang-format off */
typedef struct fr_lease { uint64_t id; } fr_lease;
typedef struct fr_pinned { uint64_t id; } fr_pinned;
/* clang-format on */

typedef enum fr_memory_kind {
    FR_MEMORY_HOST = 0,
    FR_MEMORY_CUDA = 1,   /* A device pointer of the primary context. Managed memory will do. */
    FR_MEMORY_OPENCL = 2, /* A cl_mem. */
    FR_MEMORY_FORCE_32 = 0x7fffffff
} fr_memory_kind;

typedef enum fr_ownership {
    /* An import is done with the memory when it returns. */
    FR_COPIED = 0,
    /* The caller keeps it alive until Ferrule is done with it. */
    FR_BORROWED = 1,
    /* Ferrule takes a reference of its own to a cl_mem, and gives that up again. */
    FR_RETAINED = 2,
    /* Ferrule takes over the caller's reference to a cl_mem; other memory is the deleter's to free.
     * That holds even if the call fails. */
    FR_GIVEN = 3,
    FR_OWNERSHIP_FORCE_32 = 0x7fffffff
} fr_ownership;

typedef struct fr_buffer {
    uint32_t struct_size;
    fr_memory_kind kind;
    void *memory;
    /* Its size, which the elements must lie within. Needed for host memory. A device's is checked
     * against what the driver knows, and may be 0 for all of that. */
    uint64_t bytes;
    uint64_t offset; /* In bytes, to the first element. */
    fr_ints strides; /* In elements, one for each axis. An empty list is row-major. */
    /* For device memory: the CUstream or cl_command_queue whose work so far comes first. NULL is
     * CUDA's legacy stream, or the queue that an OpenCL device was adopted with. */
    void *queue;
    fr_ownership ownership;
    bool must_share; /* An import that would have to copy is FR_ERROR_UNSUPPORTED instead. */
    /* If not NULL, it is called exactly once, when Ferrule is done with the memory, whatever the
     * ownership and even if the call fails. That happens in the call, or as fr_collect says. */
    fr_destructor deleter;
    void *context;
} fr_buffer;

/* An array of the buffer's elements, on the scope's device. Unless they are copied, the caller must
 * leave them unchanged until Ferrule is done with them, since arrays are computed late. Ferrule
 * never writes them, nor counts them against a limit.
 *
 * Host memory is shared where the device can: on the CPU, on an OpenCL device that has the host's
 * memory, and on CUDA if it is pinned. Otherwise it is copied, as are elements whose addresses are
 * no multiple of their size.
 *
 * FR_ERROR_ARGUMENT: what is not memory of that kind, is of another context or device, or is too
 * small for the shape. FR_ERROR_MIXED_DEVICES: the scope is on another back end. */
FR_API fr_array fr_from_buffer(fr_scope scope, const fr_buffer *buffer, fr_ints shape,
                               fr_dtype dtype);

/* Submits the array as fr_submit does, and then a copy of it into the buffer, which is host memory
 * or memory of the array's device. Ferrule is done with the buffer when the event has ended;
 * FR_COPIED is FR_BORROWED here. The strides must be positive, and keep the elements apart.
 *
 * If the array or an event in `after` fails, nothing is written. */
FR_API fr_event fr_copy_into(fr_array array, const fr_buffer *buffer, const fr_event *after,
                             size_t after_count);

/* Wherever these are taken, NULL means the defaults. */
typedef struct fr_lease_options {
    uint32_t struct_size;
    bool is_writable; /* Lease a copy. For a pending array that costs nothing extra. */
    /* The CUstream or cl_command_queue that waits for the values, so that the caller waits only for
     * their launch, unless the array can fail late. With NULL they are complete on return. */
    void *queue;
} fr_lease_options;

typedef struct fr_lease_info {
    uint32_t struct_size;
    fr_memory_kind kind;
    void *memory;    /* NULL for an empty array. */
    uint64_t offset; /* In bytes. Only a cl_mem has one. */
    uint64_t bytes;  /* Of the elements, which are row-major and have no gaps. */
    /* The native queue of the array's stream, and its context; NULL on the CPU. They are lent for
     * as long as the lease, and the caller may queue work there. */
    void *queue;
    void *context;
} fr_lease_info;

/* Computes the array, and leases out its memory, which stays alive and unchanged until the lease is
 * released. The caller must not write it, unless it is writable. If the array fails, so does this,
 * and the lease's id is 0. */
FR_API fr_status fr_lease_open(fr_array array, const fr_lease_options *options, fr_lease *lease);
FR_API fr_status fr_lease_get_info(fr_lease lease, fr_lease_info *info);

/* The caller's work on the memory may still be queued, on any queue; except on OpenCL, if the array
 * shares host memory. */
FR_API fr_status fr_lease_release(fr_lease lease);

/* Host memory that the device copies from and to at full speed. It has any contents, and is outside
 * the memory limit. On failure the handle's id is 0. */
FR_API fr_status fr_pinned_create(fr_device device, size_t bytes, fr_pinned *pinned, void **memory);

/* Arrays over the memory, and copies into it, keep it alive. It is freed as fr_collect says. */
FR_API fr_status fr_pinned_release(fr_pinned pinned);

/* Lets go of what no array and no device needs any more: it calls deleters, on this thread and
 * under no lock, releases cl_mems, frees pinned memory and detaches what was adopted. It does not
 * wait for work, though a driver's free may, and costs next to nothing when nothing is due. Returns
 * how many such things are left waiting for a device. Memory that was imported on CUDA and then
 * leased or exported stays among them until a wait for a result or a stream, or a detach.
 *
 * Imports, exports, fr_port_dispatch and the functions that wait do the same. Nothing else does: no
 * release, and none of Ferrule's threads. The child of a fork never lets go of a GPU's things. */
FR_API size_t fr_collect(void);

FR_END_DECLS

#endif
