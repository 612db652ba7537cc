/* Handles: a slot and a generation that is never reused, so a stale one is only an error.
 *
 * One lock guards the table and the array graph behind it, which makes holding it the pin. It is
 * never held across a compiler, a driver call, a wait or the host's code. Every function here but
 * the first needs it. */
#ifndef FR_BASE_HANDLE_H
#define FR_BASE_HANDLE_H

#include "base/error.h"

typedef enum {
    FR_HANDLE_DEVICE = 1,
    FR_HANDLE_STREAM,
    FR_HANDLE_SCOPE,
    FR_HANDLE_ARCHIVE,
    FR_HANDLE_FUNCTION,
    FR_HANDLE_ARRAY,
    FR_HANDLE_EVENT,
    FR_HANDLE_PORT,
    FR_HANDLE_LEASE,
    FR_HANDLE_PINNED,
    FR_HANDLE_KERNEL
} fr_handle_kind;

void fr__lock_handles(void);
void fr__unlock_handles(void);

/* `owner` is a live handle, or 0. Returns 0 without memory. */
uint64_t fr__handle_open(fr_handle_kind kind, void *object, uint64_t owner);

/* NULL unless `id` is live and of this kind. */
void *fr__handle_object(uint64_t id, fr_handle_kind kind);

/* Closes `id`, which owns nothing, and gives its object; NULL as above. */
void *fr__handle_close(uint64_t id, fr_handle_kind kind);

/* The newest of the handles that the live `owner` owns, or 0. */
uint64_t fr__handle_last_owned(uint64_t owner);

uint64_t fr__live_handle_count(void);

/* A stand-in for when no handle can be made. It takes no slot, carries only a status, and may be
 * released any number of times. These need no lock. */
uint64_t fr__status_handle(fr_status status);
bool fr__is_status_handle(uint64_t id);

/* Why `id` has no object: it is stale, or stands in for a failure. */
__attribute__((returns_nonnull)) fr_error *fr__handle_error(const char *operation, uint64_t id,
                                                            fr_handle_kind kind);

#endif
