/* What the users of files here share. Functions that return int give 0, or else an errno value. */
#ifndef FR_BASE_POSIX_H
#define FR_BASE_POSIX_H

#include "base/fault.h"
#include "base/file.h"
#include "base/thread.h"

#include <errno.h>
#include <sys/stat.h>

/* Makes a file system call, again if a signal interrupts it. This is where faults are injected. */
#define FR_SYSTEM_CALL(call)                                                 \
    __extension__({                                                          \
        FR_DEFER_CANCELLATION;                                               \
        __typeof__(call) result_;                                            \
        do                                                                   \
            result_ = fr__fault(FR_FAULT_FILE) ? (errno = EIO, -1) : (call); \
        while (result_ < 0 && errno == EINTR);                               \
        result_;                                                             \
    })

/* As close, but no cancellation point. */
int fr__close(int descriptor);

/* Gives a new descriptor back, or a copy in its place if it is 0, 1 or 2. A host that has closed
 * those may still print to them, or put something else there. Accepts -1. */
int fr__avoid_standard_numbers(int descriptor);

/* "cannot VERB 'PATH': CAUSE", or NULL when `cause` is 0. */
fr_error *fr__file_error(int cause, const char *verb, const char *path);

fr_file fr__file_from(int descriptor, const char *path, const struct stat *facts);

/* A closed pipe or a limit on file size raises a signal that would end the host. While `writer`
 * runs, that is held back and taken, so that only its error remains. */
int fr__write_safely(int (*writer)(void *context), void *context);

int fr__write_pieces(int descriptor, const fr_piece *pieces, size_t count);

#define FR_DRAFT_PREFIX ".ferrule-draft-"

/* A file that is being written beside the one that it will replace. */
typedef struct {
    int folder, descriptor;
    char name[sizeof FR_DRAFT_PREFIX + 16]; /* "" while it has none. */
} fr_draft;

int fr__draft_begin(fr_draft *draft, int folder, unsigned mode);

/* Renames the draft to `name`, or removes it if `cause` is not 0. Returns the first failure. */
int fr__draft_end(fr_draft *draft, int cause, const char *name);

#endif
