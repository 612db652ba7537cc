#include "backend/cuda/library.h"

#include "base/lifecycle.h"
#include "base/processor.h"
#include "base/stack.h"

/* Consumes `error`. */
static fr_error *explain(const fr_cuda_context *context, fr_error *error)
{
    if (error->status != FR_ERROR_DEVICE && error->status != FR_ERROR_NO_MEMORY) return error;
    size_t free_bytes = 0, total_bytes;
    fr_error *state = FR_CUDA(cuMemGetInfo_v2, &free_bytes, &total_bytes);
    if (state && state->status == FR_ERROR_DEVICE_LOST) {
        fr__error_release(error);
        return state;
    }
    bool is_full = !state && free_bytes < context->headroom_bytes;
    fr__error_release(state);
    if (!is_full) return error;
    return fr__error_append(error, FR_ERROR_NO_MEMORY, "; the device has only %zu bytes free",
                            free_bytes);
}

typedef struct {
    fr_foreign_call *call;
    const fr_cuda_context *context;
    void *argument;
} visit;

static fr_error *call_in_context(const visit *v)
{
    fr_cuda_entry entry;
    FR_TRY(fr__cuda_enter_relaxed(v->context->primary, &entry));
    fr_error *error = v->call(v->argument);
    if (error) error = explain(v->context, error);
    fr__cuda_leave(&entry);
    return error;
}

static fr_error *call_with_default_modes(void *argument)
{
    const visit *v = argument;
    fr_float_modes modes;
    fr__float_modes_reset(&modes);
    fr_error *error = v->context ? call_in_context(v) : v->call(v->argument);
    fr__float_modes_restore(&modes);
    return error;
}

/* A library registers exit handlers as its parts are first used, and those must not run before
 * ours. Nothing tells when it has, so ours is renewed after 1, 2, 4, ... uses. */
static void outrank_new_handlers(fr_library_entry *entry)
{
    unsigned long uses = ++entry->uses;
    if ((uses & (uses - 1)) == 0) fr__outrank_library_handlers();
}

fr_error *fr__cuda_call_library(fr_library_entry *entry, const fr_cuda_context *context,
                                void *argument)
{
    FR_TRY(fr__enter_vendor_code());
    fr_error *error = fr__call_with_stack(entry->stack_bytes, call_with_default_modes,
                                          &(visit){entry->call, context, argument});
    outrank_new_handlers(entry);
    fr__leave_vendor_code();
    return error;
}
