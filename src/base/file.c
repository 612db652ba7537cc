#include "base/file.h"

#include "base/hash.h"
#include "base/posix.h"
#include "base/system.h"
#include "base/text.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_TRANSFER = 1 << 30, /* Some systems refuse 2 GB in one call. */
    MAX_LINKS = 40,
    MAX_DRAFT_NAMES = 100,
};

fr_error *fr__file_error(int cause, const char *verb, const char *path)
{
    if (!cause) return NULL;
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain) return fr__no_memory();
    fr_error *error =
        fr__error(FR_ERROR_IO, "cannot %s '%s': %s", verb, path, strerror_l(cause, plain));
    freelocale(plain);
    return fr__error_from_system(error, cause);
}

int fr__close(int descriptor)
{
    FR_DEFER_CANCELLATION;
    return close(descriptor);
}

int fr__avoid_standard_numbers(int descriptor)
{
    if (descriptor < 0 || descriptor > STDERR_FILENO) return descriptor;
    int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (copy < 0) return descriptor;
    fr__close(descriptor);
    return copy;
}

static int open_in(int folder, const char *path, int flags, unsigned mode)
{
    return fr__avoid_standard_numbers(
        FR_SYSTEM_CALL(openat(folder, path, flags | O_CLOEXEC | O_NOCTTY, mode)));
}

static size_t transfer_size(size_t left)
{
    return left < MAX_TRANSFER ? left : MAX_TRANSFER;
}

static int64_t modified_at(const struct stat *facts)
{
    return (int64_t)((uint64_t)facts->st_mtim.tv_sec * 1000000000 + facts->st_mtim.tv_nsec);
}

fr_file fr__file_from(int descriptor, const char *path, const struct stat *facts)
{
    return (fr_file){descriptor, path, S_ISREG(facts->st_mode), (uint64_t)facts->st_size,
                     modified_at(facts)};
}

fr_error *fr__file_open(const char *path, fr_file *file)
{
    int descriptor = open_in(AT_FDCWD, path, O_RDONLY, 0);
    if (descriptor < 0) return fr__file_error(errno, "open", path);
    struct stat facts = {0};
    int cause = FR_SYSTEM_CALL(fstat(descriptor, &facts)) < 0 ? errno : 0;
    if (!cause && S_ISDIR(facts.st_mode)) cause = EISDIR;
    if (cause) {
        fr__close(descriptor);
        return fr__file_error(cause, "open", path);
    }
    *file = fr__file_from(descriptor, path, &facts);
    return NULL;
}

fr_error *fr__file_read(const fr_file *file, uint64_t offset, void *bytes, size_t count,
                        size_t *got)
{
    for (*got = 0; *got < count;) {
        char *to = (char *)bytes + *got;
        size_t size = transfer_size(count - *got);
        ssize_t step = FR_SYSTEM_CALL(
            file->has_size ? pread(file->descriptor, to, size, (off_t)(offset + *got))
                           : read(file->descriptor, to, size));
        if (step < 0) return fr__file_error(errno, "read", file->path);
        if (step == 0) break;
        *got += (size_t)step;
    }
    return NULL;
}

fr_error *fr__file_check_unchanged(const fr_file *file)
{
    struct stat facts = {0};
    if (!file->has_size) return NULL;
    if (FR_SYSTEM_CALL(fstat(file->descriptor, &facts)) < 0)
        return fr__file_error(errno, "read", file->path);
    if ((uint64_t)facts.st_size == file->size && modified_at(&facts) == file->modified) return NULL;
    return fr__error(FR_ERROR_IO, "cannot read '%s': it has changed since it was opened",
                     file->path);
}

void fr__file_close(fr_file *file)
{
    fr__close(file->descriptor);
    file->descriptor = -1;
}

static int write_piece(int descriptor, fr_piece piece)
{
    for (size_t done = 0; done < piece.count;) {
        ssize_t step = FR_SYSTEM_CALL(
            write(descriptor, (const char *)piece.bytes + done, transfer_size(piece.count - done)));
        if (step < 0) return errno;
        if (step == 0) return ENOSPC;
        done += (size_t)step;
    }
    return 0;
}

int fr__write_safely(int (*writer)(void *context), void *context)
{
    FR_DEFER_CANCELLATION;
    sigset_t fatal, hosts_mask, pending;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &fatal, &hosts_mask);
    sigpending(&pending);

    int cause = writer(context);

    int raised = cause == EPIPE ? SIGPIPE : cause == EFBIG ? SIGXFSZ : 0;
    if (raised && !sigismember(&pending, raised)) {
        sigemptyset(&fatal);
        sigaddset(&fatal, raised);
        sigtimedwait(&fatal, NULL, &(struct timespec){0});
    }
    pthread_sigmask(SIG_SETMASK, &hosts_mask, NULL);
    return cause;
}

typedef struct {
    int descriptor;
    const fr_piece *pieces;
    size_t count;
} piece_list;

static int write_list(void *context)
{
    const piece_list *list = context;
    int cause = 0;
    for (size_t i = 0; i < list->count && !cause; i++)
        cause = write_piece(list->descriptor, list->pieces[i]);
    return cause;
}

int fr__write_pieces(int descriptor, const fr_piece *pieces, size_t count)
{
    return fr__write_safely(write_list, &(piece_list){descriptor, pieces, count});
}

fr_error *fr__output_write(fr_output *output, const fr_piece *pieces, size_t count)
{
    for (size_t i = 0; i < count; i++)
        output->position += pieces[i].count;
    return fr__file_error(fr__write_pieces(output->descriptor, pieces, count), "write",
                          output->path);
}

/* Some file systems report a failed write only when the file is closed. */
static int close_written(int descriptor, int cause)
{
    bool failed = fr__close(descriptor) < 0 && errno != EINTR;
    return failed && !cause ? errno : cause;
}

/* Creates the draft, or links it if it is open already. The name owes nothing to the target's,
 * which may be as long as a name can be. */
static int name_draft(fr_draft *draft, unsigned mode)
{
    static atomic_uint_fast64_t drafts;
    char self[32];
    snprintf(self, sizeof self, "/proc/self/fd/%d", draft->descriptor);
    for (int attempt = 0; attempt < MAX_DRAFT_NAMES; attempt++) {
        uint64_t unique = fr__hash_word((uint64_t)getpid(), (uint64_t)(fr__now() * 1e9));
        snprintf(draft->name, sizeof draft->name, FR_DRAFT_PREFIX "%016" PRIx64,
                 fr__hash_word(unique, atomic_fetch_add(&drafts, 1)));
        int result;
        if (draft->descriptor >= 0)
            result = FR_SYSTEM_CALL(
                linkat(AT_FDCWD, self, draft->folder, draft->name, AT_SYMLINK_FOLLOW));
        else
            result = draft->descriptor =
                open_in(draft->folder, draft->name, O_WRONLY | O_CREAT | O_EXCL, mode);
        if (result >= 0) return 0;
        draft->name[0] = '\0';
        if (errno != EEXIST) break;
    }
    return errno;
}

/* Where the system allows it, a draft has no name until it is whole, so that a killed process
 * leaves nothing behind. */
int fr__draft_begin(fr_draft *draft, int folder, unsigned mode)
{
    *draft = (fr_draft){.folder = folder, .descriptor = -1};
    if (FR_SYSTEM_CALL(access("/proc/self/fd", X_OK)) == 0)
        draft->descriptor = open_in(folder, ".", O_TMPFILE | O_WRONLY, mode);
    return draft->descriptor >= 0 ? 0 : name_draft(draft, mode);
}

int fr__draft_end(fr_draft *draft, int cause, const char *name)
{
    if (!cause && !draft->name[0]) cause = name_draft(draft, 0);
    cause = close_written(draft->descriptor, cause);
    if (!cause && FR_SYSTEM_CALL(renameat(draft->folder, draft->name, draft->folder, name)) < 0)
        cause = errno;
    if (cause && draft->name[0]) unlinkat(draft->folder, draft->name, 0);
    return cause;
}

/* Where a path leads: a name, which need not exist, in an open folder. */
typedef struct {
    int folder;
    char name[NAME_MAX + 1];
} place;

static void leave(place *at)
{
    if (at->folder >= 0) fr__close(at->folder);
}

/* Moves to `path`, which it cuts up. A relative one starts from the place's folder. */
static int move_to(place *at, char *path)
{
    char *slash = strrchr(path, '/');
    char *name = slash ? slash + 1 : path;
    if (!*name) return slash ? EISDIR : ENOENT;
    if (fr__copy_string(at->name, sizeof at->name, name) >= sizeof at->name) return ENAMETOOLONG;
    *name = '\0';
    int folder = open_in(at->folder, slash ? path : ".", O_PATH | O_DIRECTORY, 0);
    if (folder < 0) return errno;
    leave(at);
    at->folder = folder;
    return 0;
}

static int follow_links(const char *path, place *at)
{
    char next[PATH_MAX];
    if (fr__copy_string(next, sizeof next, path) >= sizeof next) return ENAMETOOLONG;
    for (int links = 0; links <= MAX_LINKS; links++) {
        int cause = move_to(at, next);
        if (cause) return cause;
        ssize_t length = FR_SYSTEM_CALL(readlinkat(at->folder, at->name, next, sizeof next - 1));
        if (length < 0) return errno == EINVAL || errno == ENOENT ? 0 : errno;
        next[length] = '\0';
    }
    return ELOOP;
}

/* What a file is to hold, and the error that stopped its writer. */
typedef struct {
    const char *path;
    fr_file_writer *writer;
    void *context;
    fr_error *error;
} new_contents;

static int write_contents(int descriptor, new_contents *contents)
{
    contents->error =
        contents->writer(&(fr_output){descriptor, contents->path, 0}, contents->context);
    return contents->error ? ECANCELED : 0;
}

static int write_in_place(const char *path, new_contents *contents)
{
    int descriptor = open_in(AT_FDCWD, path, O_WRONLY | O_TRUNC, 0);
    if (descriptor < 0) return errno;
    return close_written(descriptor, write_contents(descriptor, contents));
}

/* Only root may give a file away, and some file systems have no permissions to keep. */
static int keep_permissions(int descriptor, const struct stat *old)
{
    mode_t mode = old->st_mode & 0777;
    bool kept_group = fchown(descriptor, old->st_uid, old->st_gid) == 0 ||
                      fchown(descriptor, (uid_t)-1, old->st_gid) == 0;
    /* Another group gets what everyone else had. */
    if (!kept_group) mode = (mode & 0707) | (mode & 07) << 3;
    if (FR_SYSTEM_CALL(fchmod(descriptor, mode)) == 0) return 0;
    return errno == EPERM || errno == ENOTSUP || errno == ENOSYS ? 0 : errno;
}

/* The new file is in place by now, so a failure here cannot be reported as "nothing changed". */
static void sync_folder(int folder)
{
    int readable = open_in(folder, ".", O_RDONLY, 0);
    if (readable < 0) return;
    FR_SYSTEM_CALL(fsync(readable));
    fr__close(readable);
}

static int replace_at(const place *at, const struct stat *old, new_contents *contents)
{
    /* A rename would get past the protection of a read-only file. */
    if (old && FR_SYSTEM_CALL(faccessat(at->folder, at->name, W_OK, AT_EACCESS)) < 0) return errno;
    fr_draft draft;
    int cause = fr__draft_begin(&draft, at->folder, old ? 0600 : 0666);
    if (cause) return cause;
    cause = write_contents(draft.descriptor, contents);
    if (!cause && old) cause = keep_permissions(draft.descriptor, old);
    if (!cause && FR_SYSTEM_CALL(fsync(draft.descriptor)) < 0 && errno != EINVAL) cause = errno;
    cause = fr__draft_end(&draft, cause, at->name);
    if (!cause) sync_folder(at->folder);
    return cause;
}

static int replace(const char *path, new_contents *contents)
{
    struct stat old;
    bool exists = FR_SYSTEM_CALL(stat(path, &old)) == 0;
    if (!exists && errno != ENOENT) return errno;
    if (exists && !S_ISREG(old.st_mode)) return write_in_place(path, contents);

    place at = {.folder = AT_FDCWD};
    int cause = follow_links(path, &at);
    /* /dev/fd/N may lead to an open file that no folder lists, and so nothing can replace. */
    bool is_unlisted = exists && old.st_nlink == 0 && !cause &&
                       faccessat(at.folder, at.name, F_OK, 0) < 0 && errno == ENOENT;
    if (is_unlisted)
        cause = write_in_place(path, contents);
    else if (!cause)
        cause = replace_at(&at, exists ? &old : NULL, contents);
    leave(&at);
    return cause;
}

fr_error *fr__file_replace(const char *path, fr_file_writer *writer, void *context)
{
    new_contents contents = {path, writer, context, NULL};
    int cause = replace(path, &contents);
    return contents.error ? contents.error : fr__file_error(cause, "write", path);
}
