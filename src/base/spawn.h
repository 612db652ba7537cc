/* Starting and awaiting child processes. Functions that return int give 0 or an errno value. */
#ifndef FR_BASE_SPAWN_H
#define FR_BASE_SPAWN_H

#include "base/error.h"

#include <spawn.h>
#include <stdbool.h>

/* Adds closing every descriptor from `first` up. */
int fr__spawn_close_from(posix_spawn_file_actions_t *actions, int first);

/* Adds changing the working folder. */
int fr__spawn_in_folder(posix_spawn_file_actions_t *actions, const char *folder);

/* The child has none of the host's signal settings. In a process group of its own, it can be killed
 * whole, and misses the terminal's signals. */
int fr__spawn(const char *path, const char *const *arguments, char *const *environment,
              const posix_spawn_file_actions_t *actions, pid_t *child);

typedef struct {
    pid_t id;
    const char *name;              /* For messages. */
    int doorbell;                  /* A socket on which it may send a byte, or -1. */
    const atomic_bool *is_exiting; /* May be NULL. */
    bool has_ended;                /* And has been reaped. */
} fr_child;

/* Waits until the child rings or ends. It is killed, with its own children, at the time limit
 * (FR_ERROR_LIMIT) or once `is_exiting`. Any other bad end is FR_ERROR_COMPILE, unless the host
 * hides it by ignoring or reaping children. */
fr_error *fr__await_child(fr_child *child, int most_milliseconds);

#endif
