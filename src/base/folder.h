/* A folder that only this user can write to, so that what it holds can be trusted. It stays open
 * from the check to the use, and its files are reached by name. */
#ifndef FR_BASE_FOLDER_H
#define FR_BASE_FOLDER_H

#include "base/file.h"

#include <limits.h>

typedef struct {
    int descriptor;
    const char *path; /* Borrowed, for messages. */
} fr_folder;

bool fr__folder_exists(const char *path);

/* Whether files of ours belong in this home directory: it exists, and is not one that sudo
 * carried over, where root's files would lock out the owner. */
bool fr__is_own_home(const char *path);

/* For what must be reached by its path, as a program is. Gives a path without links, along which no
 * other user can rename what we make, and returns 0. Otherwise an errno value: EPERM if one can. */
int fr__resolve_safe_folder(const char *path, char resolved[PATH_MAX]);

/* With `create`, makes the folder and its parents, for this user alone. A folder that belongs to
 * another user, or that others can write to, is an error. */
fr_error *fr__folder_open(const char *path, bool create, fr_folder *folder);
void fr__folder_close(fr_folder *folder);

bool fr__folder_is_writable(const fr_folder *folder);

/* False unless `name` is a regular file of this user's, to which no other has any access. */
bool fr__folder_open_file(const fr_folder *folder, const char *name, fr_file *file);

/* Other processes see the old file or the whole new one. A power failure may damage it. */
fr_error *fr__folder_put(const fr_folder *folder, const char *name, const fr_piece *pieces,
                         size_t count);

/* A file that is already gone is no error. */
fr_error *fr__folder_remove(const fr_folder *folder, const char *name);

typedef struct {
    const char *name;
    uint64_t size;
    double written_at; /* Seconds. */
    bool is_draft;     /* Of a put that is under way, or whose process was killed. */
} fr_folder_item;

typedef fr_error *fr_folder_visitor(void *context, const fr_folder_item *item);

/* Visits the regular files until `visit` fails. It may remove them. */
fr_error *fr__folder_list(const fr_folder *folder, fr_folder_visitor *visit, void *context);

/* A tally is a count that processes share without a lock: the length of a file, to which each
 * appends. Adding takes time in proportion to `amount`. */
fr_error *fr__tally_add(const fr_folder *folder, const char *name, uint64_t amount,
                        uint64_t *total);

#endif
