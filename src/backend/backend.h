/* What the runtime needs from a kind of device. A back end knows buffers, kernels and vendor
 * libraries, never array operations.
 *
 * Every slot may be called from any thread at any time, except that launches, zero, copy_out,
 * multiply and routines are never called on one queue from two threads at once. Only adopted
 * contexts are closed. A slot leaves the calling thread's state (current CUDA context, signal
 * handlers, floating-point modes) as it found it. Errors name the failing call and its cause; the
 * runtime adds the device. After FR_ERROR_DEVICE_LOST the runtime stops using the context. */
#ifndef FR_BACKEND_BACKEND_H
#define FR_BACKEND_BACKEND_H

#include "backend/recorder.h"
#include "backend/routine.h"
#include "backend/sharing.h"
#include "backend/timer.h"
#include "base/text.h"
#include "ir/ir.h"

typedef struct fr_capabilities {
    char description[128];
    /* Everything besides the source that decides a binary: model, driver, compiler, options. */
    char compiler_identity[512];
    bool is_gpu;
    bool has_float64;
    bool has_atomics64;
    bool has_narrow_floats; /* Instructions for float16 and bfloat16. */
    /* No group starts before those with lower ids, and one that has started keeps running. So a
     * group may AWAIT earlier ones; and on a GPU, later ones up to half its compute units away. */
    bool starts_groups_in_order;
    bool starts_kernels_early; /* A kernel loads from settled buffers before the one ahead ends. */
    /* These slots wait for running kernels, and meanwhile hold up every thread's driver calls. */
    bool compile_stalls_driver, load_stalls_driver;
    uint32_t compute_units;
    uint32_t max_group_size;        /* One that any kernel can be built for. */
    uint32_t max_custom_group_size; /* For users' kernels. Not less than that. */
    uint32_t subgroup_size;         /* 0 without SHUFFLE. */
    uint32_t max_arguments;         /* Of 8 bytes each; at most FR_MAX_ARGUMENTS. */
    uint64_t local_memory_bytes;    /* 0 where local buffers are ordinary memory, of any size. */
    uint64_t constant_memory_bytes; /* For a custom kernel's tables; 0 for any size. */
    uint64_t group_stack_bytes; /* If not 0, what all of a group's items hold must fit in this. */
    uint64_t memory_bytes;
    uint64_t max_allocation_bytes;
} fr_capabilities;

static inline bool fr__has_local_room(const fr_capabilities *can, uint64_t bytes)
{
    return !can->local_memory_bytes || bytes <= can->local_memory_bytes;
}

/* A batch of matrices. Strides and the offset count elements, and are not negative. One of the row
 * and column strides is 1, and the other is at least the length of what it steps over. The batch
 * stride may be 0. */
typedef struct {
    fr_memory memory;
    int64_t offset, batch_stride, row_stride, column_stride;
} fr_matrices;

/* c = a @ b, where a is m by k and b is k by n. c is dense and row-major, with any contents before.
 * Extents and strides are below 2^31, and extents are not 0. Half types accumulate in float32; no
 * TF32. The same call gives the same bits each time. */
typedef struct {
    fr_dtype dtype;
    int64_t batch, m, n, k;
    fr_matrices a, b, c;
    /* If it has memory: n neighbouring elements, aligned to 16 bytes, that are added to each row of
     * the finished product. Only for a single float32 product, where the back end `adds_bias`. */
    fr_matrices bias;
} fr_matrix_product;

/* Rows that follow one another at `from`, and lie `pitch` bytes apart at `to`. No number is 0 but
 * the offsets, and `pitch` is at least `row_bytes`. */
typedef struct {
    fr_memory from, to;
    uint64_t from_offset, to_offset;
    uint64_t rows, row_bytes, pitch;
    bool is_to_host; /* Then `to` is an address. */
} fr_row_copy;

/* Gets a driver's notification, on any thread. */
typedef void fr_notify(void *listener, const char *text);

/* Something loaded on first use. `probe` loads it and describes it (its version), or says why it
 * cannot and what to install. */
typedef struct {
    const char *name;
    fr_error *(*probe)(fr_text *description);
} fr_component;

typedef struct {
    const char *name;
    const fr_component *components;
    size_t component_count;

    /* NULL, or a guess that loads nothing. If false, the default device is sought elsewhere. */
    bool (*may_have_gpu)(void);
    /* Loads the driver. Having no device is an error that says why and what to install. */
    fr_error *(*count_devices)(int *count);
    /* Cheap: makes no context. */
    bool (*is_gpu)(int index);
    /* Succeeds at most once for a device, and only if it can compile kernels. */
    fr_error *(*open)(int index, void **context, fr_capabilities *capabilities);
    /* Called at most once for a context. NULL where the driver gives no notifications. */
    void (*listen)(void *context, fr_notify *notify, void *listener);
    fr_error *(*open_queue)(void *context, void **queue);

    /* `bytes` is not 0. Running out is FR_ERROR_NO_MEMORY, here rather than at first use. */
    fr_error *(*allocate)(void *context, uint64_t bytes, fr_memory *memory);
    /* No work that uses the memory is unfinished. */
    void (*free)(void *context, fr_memory memory);

    /* These two follow the queue's earlier work, and return when the copy has finished. `bytes` is
     * not 0. */
    fr_error *(*write)(void *queue, fr_memory to, uint64_t offset, const void *from, size_t bytes);
    fr_error *(*read)(void *queue, fr_memory from, uint64_t offset, void *to, size_t bytes);
    /* Queues a copy into the host's own memory, on the device or not. It may wait. */
    fr_error *(*copy_out)(void *queue, const fr_row_copy *copy);
    /* Queues clearing the first `bytes`, a multiple of 4. */
    fr_error *(*zero)(void *queue, fr_memory memory, size_t bytes);

    /* All NULL for a back end that interprets the IR. Its launches then finish before they return,
     * and it runs a group's items in lockstep, as SIMD lanes. `emit` gets the verified result of
     * fr__ir_prepare_for_gpu, or a user's kernel as it is. `compile` appends a binary, which may be
     * kept on disk. */
    void (*emit)(void *context, const fr_ir *ir, fr_text *source);
    fr_error *(*compile)(void *context, const char *source, fr_text *binary);
    /* Takes the place of `compile` for a user's kernel. It works in another process, and so stalls
     * no driver. */
    fr_error *(*compile_apart)(void *context, const fr_ir *ir, const char *source, fr_text *binary);
    /* `ir` is verified, and borrowed for the call. `binary` is NULL for an interpreter. */
    fr_error *(*load)(void *context, const fr_ir *ir, const fr_text *binary, void **kernel);
    /* No launch of it is unfinished. */
    void (*unload)(void *context, void *kernel);

    /* Queues `groups` (1 to 2^31 - 1) work-groups; for a native kernel, in the grid that its words
     * give. `arguments` has the kernel's argument_count, including any that it does not name; or
     * the words of all its members. One kernel may be launched on several queues at once, and an
     * interpreter may be given several launches on one queue at once. */
    fr_error *(*launch)(void *queue, void *kernel, uint32_t groups, const uint64_t *arguments);
    /* Sees that the work queued so far starts without a later call; NULL if it always does. A
     * failure shows when it is waited for. */
    void (*flush)(void *queue);
    /* Waits for everything queued before this call. */
    fr_error *(*synchronize)(void *queue);

    /* Whether a vendor library can multiply this type here. Loads the library. */
    bool (*can_multiply)(void *context, fr_dtype dtype);
    /* Queues the product. */
    fr_error *(*multiply)(void *queue, const fr_matrix_product *product);
    bool adds_bias;

    const fr_timer *timer;       /* NULL where launches finish before they return. */
    const fr_recorder *recorder; /* NULL where launches cannot be replayed. */
    const fr_sharing *sharing;   /* NULL where other libraries' queues are out of reach. */

    const fr_routine_library *routines[FR_FAMILY_COUNT]; /* NULL where it has none. */
} fr_backend;

extern const fr_backend fr__cpu_backend, fr__cuda_backend, fr__opencl_backend;

#endif
