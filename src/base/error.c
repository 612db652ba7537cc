#include "base/error.h"

#include "base/memory.h"
#include "base/text.h"
#include "base/thread.h"

#include <ferrule/io.h>
#include <string.h>

#define FR_STATUSES(X)                                                             \
    X(FR_OK, "")                                                                   \
    X(FR_ERROR_ARGUMENT, "an argument is not valid")                               \
    X(FR_ERROR_SHAPE, "shapes do not fit together")                                \
    X(FR_ERROR_TYPE, "the operation does not take this type")                      \
    X(FR_ERROR_AXIS, "an axis is out of range or repeated")                        \
    X(FR_ERROR_INDEX, "an index is out of range")                                  \
    X(FR_ERROR_STALE_HANDLE, "a handle was released, or never was valid")          \
    X(FR_ERROR_NO_MEMORY, "out of host memory")                                    \
    X(FR_ERROR_LIMIT, "the input is past a limit")                                 \
    X(FR_ERROR_UNSUPPORTED, "the device lacks a feature")                          \
    X(FR_ERROR_UNAVAILABLE, "a device, driver or library is missing")              \
    X(FR_ERROR_MIXED_DEVICES, "operands live on different devices")                \
    X(FR_ERROR_COMPILE, "a kernel failed to compile")                              \
    X(FR_ERROR_DEVICE, "a launch or copy failed")                                  \
    X(FR_ERROR_DEVICE_LOST, "the device was lost")                                 \
    X(FR_ERROR_FORKED, "a GPU cannot be used in the child of a fork")              \
    X(FR_ERROR_IO, "a file could not be read or written")                          \
    X(FR_ERROR_FORMAT, "a file is damaged or of the wrong kind")                   \
    X(FR_ERROR_INTERNAL, "internal error")                                         \
    X(FR_ERROR_NUMERIC, "a matrix cannot be factorised")                           \
    X(FR_ERROR_INTERRUPTED, "a wait was interrupted")                              \
    X(FR_ERROR_OVERFLOW, "an integer does not fit its type")                       \
    X(FR_ERROR_PLACEHOLDER, "an array that depends on a placeholder has no value") \
    X(FR_ERROR_TIMEOUT, "a wait timed out")                                        \
    X(FR_ERROR_CANCELLED, "it was cancelled")                                      \
    X(FR_ERROR_BUSY, "something has not ended, or is still in use")                \
    X(FR_ERROR_SOURCE, "a kernel's source has a mistake")                          \
    X(FR_ERROR_KERNEL, "a kernel broke a rule of its language")                    \
    X(FR_ERROR_NO_DERIVATIVE, "an operation has no derivative")                    \
    X(FR_ERROR_COLLECTIVE, "a collective operation failed")

#define FR_ROW(status, message) [status] = {0, status, message, 0},
static fr_error static_errors[] = {FR_STATUSES(FR_ROW)};
#undef FR_ROW

#define FR_ROW(status, message) [status] = #status,
static const char *const status_names[] = {FR_STATUSES(FR_ROW)};
#undef FR_ROW

const char *fr_status_name(fr_status status)
{
    return (size_t)status < FR_COUNT(status_names) ? status_names[status] : "unknown status";
}

fr_error *fr__static_error(fr_status status)
{
    return &static_errors[(size_t)status < FR_COUNT(static_errors) ? status : FR_ERROR_INTERNAL];
}

/* Consumes `text`. NULL without memory. */
static fr_error *error_from_text(fr_status status, fr_text *text)
{
    fr_error *error = text->failed ? NULL : fr__alloc(sizeof *error + text->length + 1);
    if (error) {
        atomic_init(&error->refs, 1);
        error->status = status;
        error->system_code = 0;
        error->message = memcpy(error + 1, fr__text_string(text), text->length + 1);
    }
    fr__text_free(text);
    return error;
}

fr_error *fr__error(fr_status status, const char *format, ...)
{
    fr_text text = {0};
    va_list arguments;
    va_start(arguments, format);
    fr__text_vprintf(&text, format, arguments);
    va_end(arguments);
    fr_error *error = error_from_text(status, &text);
    return error ? error : fr__static_error(status);
}

fr_error *fr__error_within(fr_error *cause, const char *format, ...)
{
    if (!cause) return NULL;
    fr_text text = {0};
    va_list arguments;
    va_start(arguments, format);
    fr__text_vprintf(&text, format, arguments);
    va_end(arguments);
    fr__text_printf(&text, ": %s", cause->message);
    fr_error *error = error_from_text(cause->status, &text);
    if (!error) return cause;
    error->system_code = cause->system_code;
    fr__error_release(cause);
    return error;
}

fr_error *fr__error_append(fr_error *cause, fr_status status, const char *format, ...)
{
    fr_text text = {0};
    fr__text_printf(&text, "%s", cause->message);
    fr__error_release(cause);
    va_list arguments;
    va_start(arguments, format);
    fr__text_vprintf(&text, format, arguments);
    va_end(arguments);
    fr_error *error = error_from_text(status, &text);
    return error ? error : fr__static_error(status);
}

static bool is_counted(fr_error *error)
{
    return error && atomic_load_explicit(&error->refs, memory_order_relaxed) != 0;
}

fr_error *fr__error_from_system(fr_error *error, int system_code)
{
    if (is_counted(error)) error->system_code = system_code;
    return error;
}

fr_error *fr__error_retain(fr_error *error)
{
    if (is_counted(error)) atomic_fetch_add(&error->refs, 1);
    return error;
}

void fr__error_release(fr_error *error)
{
    if (is_counted(error) && atomic_fetch_sub(&error->refs, 1) == 1) fr__free(error);
}

static void release_last_error(void *error)
{
    fr__error_release(error);
}

static fr_thread_slot last_error = {.destroy = release_last_error};

fr_status fr__report(fr_error *error)
{
    if (!error) return FR_OK;
    fr_status status = error->status;
    fr_error *previous = fr__thread_slot_get(&last_error);
    fr__error_release(fr__thread_slot_set(&last_error, error) ? previous : error);
    return status;
}

const char *fr_last_error(void)
{
    const fr_error *error = fr__thread_slot_get(&last_error);
    return error ? error->message : "";
}

int fr_last_errno(void)
{
    const fr_error *error = fr__thread_slot_get(&last_error);
    return error ? error->system_code : 0;
}
