/* Errors are immutable, counted values. A function that returns fr_error * returns NULL for
 * success, and otherwise hands the caller one reference. */
#ifndef FR_BASE_ERROR_H
#define FR_BASE_ERROR_H

#include "base/macros.h"

#include <ferrule/types.h>
#include <stdatomic.h>

typedef struct fr_error {
    atomic_long refs; /* 0 for a static error. */
    fr_status status;
    const char *message;
    int system_code; /* An errno value, or 0. */
} fr_error;

#define FR_LAST_STATUS FR_ERROR_COLLECTIVE

#define FR_TRY(call)               \
    do {                           \
        fr_error *tried_ = (call); \
        if (tried_) return tried_; \
    } while (0)

/* Never NULL: without memory for the message, a static error of the same status. */
__attribute__((returns_nonnull)) fr_error *fr__error(fr_status status, const char *format, ...)
    FR_PRINTF(2, 3);

/* Notes the errno value behind an error that has just been made, and returns the error. */
fr_error *fr__error_from_system(fr_error *error, int system_code);

/* Puts "context: " before the message of `cause`, which it consumes. NULL stays NULL. */
fr_error *fr__error_within(fr_error *cause, const char *format, ...) FR_PRINTF(2, 3);

/* Puts text, such as advice or a log, after the message of `cause`, which it consumes. */
__attribute__((returns_nonnull)) fr_error *fr__error_append(fr_error *cause, fr_status status,
                                                            const char *format, ...)
    FR_PRINTF(3, 4);

/* A static error with a general message for `status`, which is not FR_OK. */
__attribute__((returns_nonnull)) fr_error *fr__static_error(fr_status status);

static inline fr_error *fr__no_memory(void)
{
    return fr__static_error(FR_ERROR_NO_MEMORY);
}

/* Both accept NULL. */
fr_error *fr__error_retain(fr_error *error);
void fr__error_release(fr_error *error);

/* Consumes `error`, which may be NULL, into `*first` unless that is set already. */
static inline void fr__error_keep_first(fr_error **first, fr_error *error)
{
    if (*first)
        fr__error_release(error);
    else
        *first = error;
}

/* The way out of a public function: consumes `error` into fr_last_error, and gives its status. */
fr_status fr__report(fr_error *error);

#endif
