#include "base/folder.h"

#include "base/posix.h"
#include "base/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Opening a pipe that was left in place of a file must not wait. */
enum { OWN_FILE = O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC };

bool fr__folder_exists(const char *path)
{
    return FR_SYSTEM_CALL(access(path, F_OK)) == 0 || (errno != ENOENT && errno != ENOTDIR);
}

bool fr__is_own_home(const char *path)
{
    struct stat facts;
    if (FR_SYSTEM_CALL(stat(path, &facts)) < 0 || !S_ISDIR(facts.st_mode)) return false;
    return geteuid() != 0 || facts.st_uid == 0;
}

static int make_folders(const char *path)
{
    char prefix[PATH_MAX];
    size_t length = fr__copy_string(prefix, sizeof prefix, path);
    if (length >= sizeof prefix) return ENAMETOOLONG;
    for (size_t end = 1; end <= length; end++) {
        if (path[end] != '/' && path[end] != '\0') continue;
        prefix[end] = '\0';
        if (FR_SYSTEM_CALL(mkdir(prefix, 0700)) < 0 && errno != EEXIST) return errno;
        prefix[end] = path[end];
    }
    return 0;
}

/* NULL for something that only this user can have written. */
static const char *reason_to_distrust(const struct stat *facts)
{
    if (facts->st_uid != geteuid()) return "it belongs to another user";
    if (facts->st_mode & (S_IWGRP | S_IWOTH))
        return "other users can write to it (chmod 700 makes it private)";
    return NULL;
}

/* Whoever can write to a folder's parent can put a link to any other folder of ours in its place.
 * So a file must also be as private as we make them, which one that was downloaded is not. */
static bool is_own_file(const struct stat *facts)
{
    return S_ISREG(facts->st_mode) && facts->st_uid == geteuid() &&
           !(facts->st_mode & (S_IRWXG | S_IRWXO));
}

/* In a sticky folder, only an item's owner can rename it. */
static bool lets_others_rename(const struct stat *facts, uid_t roots_owner)
{
    if (facts->st_uid != geteuid() && facts->st_uid != 0 && facts->st_uid != roots_owner)
        return true;
    return facts->st_mode & (S_IWGRP | S_IWOTH) && !(facts->st_mode & S_ISVTX);
}

int fr__resolve_safe_folder(const char *path, char resolved[PATH_MAX])
{
    struct stat facts;
    /* In a container, the system's folders may belong to a user who has no number there. */
    if (!realpath(path, resolved) || FR_SYSTEM_CALL(lstat("/", &facts)) < 0) return errno;
    uid_t roots_owner = facts.st_uid;
    char prefix[PATH_MAX];
    for (size_t end = 1, length = strlen(resolved); end <= length; end++) {
        if (end > 1 && end < length && resolved[end] != '/') continue;
        fr__copy_string(prefix, end + 1, resolved);
        if (FR_SYSTEM_CALL(lstat(prefix, &facts)) < 0) return errno;
        if (!S_ISDIR(facts.st_mode)) return ENOTDIR;
        if (lets_others_rename(&facts, roots_owner)) return EPERM;
    }
    return 0;
}

static fr_error *check_trust(const fr_folder *folder)
{
    struct stat facts;
    if (FR_SYSTEM_CALL(fstat(folder->descriptor, &facts)) < 0)
        return fr__file_error(errno, "open", folder->path);
    const char *reason = reason_to_distrust(&facts);
    return reason ? fr__error(FR_ERROR_IO, "cannot trust '%s': %s", folder->path, reason) : NULL;
}

fr_error *fr__folder_open(const char *path, bool create, fr_folder *folder)
{
    const int flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;
    *folder = (fr_folder){FR_SYSTEM_CALL(open(path, flags)), path};
    if (folder->descriptor < 0 && errno == ENOENT && create) {
        FR_TRY(fr__file_error(make_folders(path), "create", path));
        folder->descriptor = FR_SYSTEM_CALL(open(path, flags));
    }
    if (folder->descriptor < 0) return fr__file_error(errno, "open", path);
    fr_error *error = check_trust(folder);
    if (error) fr__folder_close(folder);
    return error;
}

void fr__folder_close(fr_folder *folder)
{
    fr__close(folder->descriptor);
    folder->descriptor = -1;
}

bool fr__folder_is_writable(const fr_folder *folder)
{
    return FR_SYSTEM_CALL(faccessat(folder->descriptor, ".", W_OK, AT_EACCESS)) == 0;
}

bool fr__folder_open_file(const fr_folder *folder, const char *name, fr_file *file)
{
    int descriptor = FR_SYSTEM_CALL(openat(folder->descriptor, name, O_RDONLY | OWN_FILE));
    if (descriptor < 0) return false;
    struct stat facts;
    if (FR_SYSTEM_CALL(fstat(descriptor, &facts)) < 0 || !is_own_file(&facts)) {
        fr__close(descriptor);
        return false;
    }
    *file = fr__file_from(descriptor, name, &facts);
    return true;
}

fr_error *fr__folder_put(const fr_folder *folder, const char *name, const fr_piece *pieces,
                         size_t count)
{
    fr_draft draft;
    int cause = fr__draft_begin(&draft, folder->descriptor, 0600);
    if (!cause)
        cause = fr__draft_end(&draft, fr__write_pieces(draft.descriptor, pieces, count), name);
    return fr__file_error(cause, "write in", folder->path);
}

fr_error *fr__folder_remove(const fr_folder *folder, const char *name)
{
    if (FR_SYSTEM_CALL(unlinkat(folder->descriptor, name, 0)) == 0 || errno == ENOENT) return NULL;
    return fr__file_error(errno, "remove a file from", folder->path);
}

static fr_error *visit_all(const fr_folder *folder, DIR *listing, fr_folder_visitor *visit,
                           void *context)
{
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(listing);
        if (!entry) return fr__file_error(errno, "list", folder->path);
        const char *name = entry->d_name;
        struct stat facts;
        if (FR_SYSTEM_CALL(fstatat(folder->descriptor, name, &facts, AT_SYMLINK_NOFOLLOW)) < 0) {
            if (errno == ENOENT) continue;
            return fr__file_error(errno, "list", folder->path);
        }
        if (!S_ISREG(facts.st_mode)) continue;
        fr_folder_item item = {
            .name = name,
            .size = (uint64_t)facts.st_size,
            .written_at = (double)facts.st_mtim.tv_sec + (double)facts.st_mtim.tv_nsec * 1e-9,
            .is_draft = strncmp(name, FR_DRAFT_PREFIX, strlen(FR_DRAFT_PREFIX)) == 0,
        };
        FR_TRY(visit(context, &item));
    }
}

fr_error *fr__folder_list(const fr_folder *folder, fr_folder_visitor *visit, void *context)
{
    int descriptor = FR_SYSTEM_CALL(openat(folder->descriptor, ".", O_RDONLY | O_CLOEXEC));
    if (descriptor < 0) return fr__file_error(errno, "list", folder->path);
    DIR *listing = fdopendir(descriptor);
    if (!listing) {
        fr__close(descriptor);
        return fr__no_memory();
    }
    fr_error *error = visit_all(folder, listing, visit, context);
    closedir(listing);
    return error;
}

/* Anything else under its name may date from when others could write to the folder, and would stop
 * the count, or lead the marks to another file. */
static fr_error *remove_false_tally(const fr_folder *folder, const char *name)
{
    struct stat facts;
    if (FR_SYSTEM_CALL(fstatat(folder->descriptor, name, &facts, AT_SYMLINK_NOFOLLOW)) < 0)
        return fr__file_error(errno == ENOENT ? 0 : errno, "write in", folder->path);
    return is_own_file(&facts) && facts.st_nlink <= 1 ? NULL : fr__folder_remove(folder, name);
}

fr_error *fr__tally_add(const fr_folder *folder, const char *name, uint64_t amount, uint64_t *total)
{
    static const char marks[1024];
    FR_TRY(remove_false_tally(folder, name));
    int descriptor = FR_SYSTEM_CALL(
        openat(folder->descriptor, name, O_WRONLY | O_APPEND | O_CREAT | OWN_FILE, 0600));
    if (descriptor < 0) return fr__file_error(errno, "write in", folder->path);
    int cause = 0;
    while (amount && !cause) {
        fr_piece piece = {marks, amount < sizeof marks ? amount : sizeof marks};
        cause = fr__write_pieces(descriptor, &piece, 1);
        amount -= piece.count;
    }
    struct stat facts = {0};
    if (!cause && FR_SYSTEM_CALL(fstat(descriptor, &facts)) < 0) cause = errno;
    fr__close(descriptor);
    *total = (uint64_t)facts.st_size;
    return fr__file_error(cause, "write in", folder->path);
}
