/* What the files of the OpenCL back end share. backend.h has the contracts of the slots. */
#ifndef FR_BACKEND_OPENCL_OPENCL_H
#define FR_BACKEND_OPENCL_OPENCL_H

#include "backend/backend.h"
#include "backend/helper/helper.h"
#include "backend/opencl/api.h"
#include "base/signals.h"
#include "base/thread.h"

/* A program that `compile` built, kept so that `load` need not build it again. */
typedef struct {
    fr_cl_program program;
    fr_text binary;
} fr_opencl_spare;

typedef struct {
    fr_cl_device device;
    fr_cl_context context;
    fr_cl_queue allocation_queue;
    const char *build_options;
    bool is_gpu, has_float64, has_host_memory;
    bool is_adopted;
    bool is_pocl_processor;   /* See pocl.h. */
    size_t longest_sides[16]; /* Of a group, by dimension. */
    uint64_t local_bytes;
    double closing_deadline; /* 0 until its first queue is closed. */

    fr_notify *_Atomic notify;
    void *listener;

    /* Asking PoCL for a binary makes it compile a second, generic form of the kernel that is never
     * run, for half as much time again. It has a disk cache of its own, so the source will do. */
    bool source_is_binary;

    /* Oclgrind's runtime is not thread-safe. */
    bool takes_turns;
    fr_mutex turn;

    /* How ferrule-compiler finds the device. */
    fr_helper_setting helper;
    int listed_index;
    char identity[sizeof((fr_capabilities){0}.compiler_identity)];

    atomic_bool has_built;
    fr_mutex spares_lock;
    fr_opencl_spare spares[16];
    size_t spares_made;

    unsigned
        blas_built[2]; /* Sets of types, for single and batched products. Under CLBlast's lock. */
} fr_opencl_context;

typedef struct {
    fr_opencl_context *context;
    fr_cl_queue queue;
    bool is_out_of_order;      /* Only the host's can be. */
    uint32_t other_references; /* That it had when it was adopted. */
} fr_opencl_queue;

/* These two surround all use of an open context. */
static inline void fr__opencl_enter(fr_opencl_context *context)
{
    if (context->takes_turns) fr__lock(&context->turn);
}

static inline void fr__opencl_leave(fr_opencl_context *context)
{
    if (context->takes_turns) fr__unlock(&context->turn);
}

/* Goes before each command but a marker, which follows the earlier ones anyway. */
static inline int32_t fr__opencl_keep_order(const fr_opencl_queue *q)
{
    return q->is_out_of_order ? fr__cl.EnqueueBarrierWithWaitList(q->queue, 0, NULL, NULL)
                              : FR_CL_SUCCESS;
}

static inline fr_cl_mem fr__opencl_buffer(fr_memory memory)
{
    return (fr_cl_mem)(uintptr_t)memory;
}

/* listing.c */
fr_error *fr__opencl_probe(fr_text *description);
fr_error *fr__opencl_count_devices(int *count);
bool fr__opencl_is_gpu(int index);

/* False for a pointer that the loader would crash on, since it is no object of a listed platform.
 */
bool fr__opencl_may_be_object(const void *pointer);

/* devices.c */
fr_error *fr__opencl_open(int index, void **context, fr_capabilities *capabilities);
void fr__opencl_listen(void *context, fr_notify *notify, void *listener);

/* Opens the host's context, and retains it. */
fr_error *fr__opencl_open_foreign(fr_cl_context foreign, fr_cl_device device, void **context,
                                  fr_capabilities *capabilities);
void fr__opencl_close(void *context);

/* sharing.c */
extern const fr_sharing fr__opencl_sharing;

/* waits.c. Call these between fr__opencl_enter and fr__opencl_leave. */

/* Passes on `error`, or NULL; as FR_ERROR_DEVICE_LOST if the context no longer works. */
fr_error *fr__opencl_unless_lost(const fr_opencl_context *context, fr_error *error);

/* fr__cl_check, and then that. */
fr_error *fr__opencl_check(const fr_opencl_context *context, int32_t code, const char *call,
                           fr_status status);

/* Waits for an event of the queue, and gives the code that its command ended with. */
int32_t fr__opencl_await(fr_cl_queue queue, fr_cl_event event);

/* The same, unless queueing the command gave a `code`. Releases the event, which may be NULL. */
int32_t fr__opencl_conclude(fr_cl_queue queue, int32_t code, fr_cl_event event);

/* As that, for the command of `call`. If it was queued and failed, the device is lost. */
fr_error *fr__opencl_finish(const fr_opencl_queue *queue, int32_t code, const char *call,
                            fr_cl_event event);

/* queues.c */

/* For the host's queue; and for any queue of a context that is being closed. */
fr_error *fr__opencl_retain_queue(fr_opencl_queue *queue);
void fr__opencl_release_queue(const fr_opencl_queue *queue);

fr_error *fr__opencl_open_queue(void *context, void **queue);
fr_error *fr__opencl_allocate(void *context, uint64_t bytes, fr_memory *memory);
void fr__opencl_free(void *context, fr_memory memory);
fr_error *fr__opencl_write(void *queue, fr_memory to, uint64_t offset, const void *from,
                           size_t bytes);
fr_error *fr__opencl_read(void *queue, fr_memory from, uint64_t offset, void *to, size_t bytes);
fr_error *fr__opencl_copy_out(void *queue, const fr_row_copy *copy);
fr_error *fr__opencl_zero(void *queue, fr_memory memory, size_t bytes);
void fr__opencl_flush(void *queue);
fr_error *fr__opencl_synchronize(void *queue);

/* programs.c */
fr_error *fr__opencl_compile(void *context, const char *source, fr_text *binary);

void fr__opencl_discard_spares(fr_opencl_context *context);

/* Drivers are built on LLVM, which aborts when an allocation fails. This much is enough to load
 * one, or to compile a large kernel. */
enum { FR_OPENCL_COMPILER_BYTES = 256 << 20 };
fr_error *fr__opencl_check_address_space(void);

/* Makes a call that may run the driver's compiler, away from the host's stack and signals. */
fr_error *fr__opencl_call_compiler(const fr_opencl_context *context, fr_foreign_call *call,
                                   void *argument);

/* The built program for what `compile` gave, now or in an earlier process. The caller releases it.
 */
fr_error *fr__opencl_program(fr_opencl_context *context, const fr_text *binary,
                             fr_cl_program *program);

/* The same for any source or binary. */
fr_error *fr__opencl_build(fr_opencl_context *context, const fr_text *input, bool is_source,
                           fr_cl_program *program);

fr_error *fr__opencl_append_binary(const fr_opencl_context *context, fr_cl_program program,
                                   fr_text *binary);

/* The note on a user's binary: whether it is really the source, for a driver that gives no binary
 * that loads; and then a letter for each parameter. */
enum { FR_NOTE_BINARY = 'B', FR_NOTE_SOURCE = 'S' };
enum { FR_NOTE_BUFFER = 'g', FR_NOTE_LOCAL = 'l', FR_NOTE_VALUE = 'v', FR_NOTE_UNKNOWN = '?' };

/* kernels.c */
fr_error *fr__opencl_compile_apart(void *context, const fr_ir *ir, const char *source,
                                   fr_text *binary);
fr_error *fr__opencl_load(void *context, const fr_ir *ir, const fr_text *binary, void **kernel);
void fr__opencl_unload(void *context, void *kernel);
fr_error *fr__opencl_launch(void *queue, void *kernel, uint32_t groups, const uint64_t *arguments);

/* timer.c */
extern const fr_timer fr__opencl_timer;

/* clblast.c */
fr_error *fr__clblast_probe(fr_text *description);
bool fr__opencl_can_multiply(void *context, fr_dtype dtype);
fr_error *fr__opencl_multiply(void *queue, const fr_matrix_product *product);

#endif
