/* The C library's fallible calls that the library makes without a hook. */
#include "inject.h"
#include "wrapper.h"

#include <dirent.h>
#include <errno.h>
#include <locale.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/types.h>

/* A function that gives `failure` and sets errno to `cause`, having done nothing. */
#define FALLIBLE(name, kind, cause, failure, result, parameters, ...) \
    result __real_##name parameters;                                  \
    result __wrap_##name parameters                                   \
    {                                                                 \
        if (!inject_is_due(kind)) return __real_##name(__VA_ARGS__);  \
        errno = cause;                                                \
        return failure;                                               \
    }

#define MEMORY FR_FAULT_HOST_MEMORY
#define FILES FR_FAULT_FILE

typedef posix_spawn_file_actions_t actions;

FALLIBLE(fdopendir, MEMORY, ENOMEM, NULL, DIR *, (int file), file)
FALLIBLE(newlocale, MEMORY, ENOMEM, NULL, locale_t, (int mask, const char *name, locale_t base),
         mask, name, base)
FALLIBLE(pthread_getattr_np, MEMORY, ENOMEM, ENOMEM, int, (pthread_t thread, pthread_attr_t *got),
         thread, got)
FALLIBLE(pthread_key_create, MEMORY, ENOMEM, ENOMEM, int,
         (pthread_key_t * key, void (*destroy)(void *)), key, destroy)

/* Only a thread's first value for a key can need memory. */
WRAPPER(pthread_setspecific, int, pthread_key_t key, const void *value)
{
    bool fails = value && !pthread_getspecific(key) && inject_is_due(MEMORY);
    return fails ? ENOMEM : __real_pthread_setspecific(key, value);
}

FALLIBLE(fchmodat, FILES, EIO, -1, int, (int folder, const char *name, mode_t mode, int flags),
         folder, name, mode, flags)
FALLIBLE(fchown, FILES, EIO, -1, int, (int file, uid_t user, gid_t group), file, user, group)
FALLIBLE(flock, FILES, ENOLCK, -1, int, (int file, int operation), file, operation)
FALLIBLE(mkdtemp, FILES, ENOSPC, NULL, char *, (char *path), path)
FALLIBLE(mkostemp64, FILES, EMFILE, -1, int, (char *path, int flags), path, flags)
FALLIBLE(mprotect, FILES, ENOMEM, -1, int, (void *start, size_t bytes, int access), start, bytes,
         access)
FALLIBLE(nftw64, FILES, EMFILE, -1, int, (const char *path, void *visit, int most_open, int flags),
         path, visit, most_open, flags)
FALLIBLE(pipe2, FILES, EMFILE, -1, int, (int *ends, int flags), ends, flags)
FALLIBLE(posix_spawn, FILES, EAGAIN, EAGAIN, int,
         (pid_t * child, const char *path, const actions *files, const posix_spawnattr_t *options,
          char *const *arguments, char *const *environment),
         child, path, files, options, arguments, environment)
FALLIBLE(posix_spawn_file_actions_adddup2, FILES, ENOMEM, ENOMEM, int,
         (actions * files, int from, int to), files, from, to)
FALLIBLE(posix_spawn_file_actions_init, FILES, ENOMEM, ENOMEM, int, (actions * files), files)
FALLIBLE(readdir64, FILES, EIO, NULL, struct dirent64 *, (DIR * listing), listing)
FALLIBLE(realpath, FILES, EIO, NULL, char *, (const char *path, char *found), path, found)

/* The descriptor is closed all the same. */
WRAPPER(close, int, int file)
{
    int result = __real_close(file);
    if (result != 0 || !inject_is_due(FILES)) return result;
    errno = EIO;
    return -1;
}

/* It has a hook, and thousands of real ones would take minutes. */
WRAPPER(fsync, int, int file)
{
    (void)file;
    return 0;
}

static _Thread_local bool has_refused_library;

WRAPPER(dlopen, void *, const char *path, int flags)
{
    has_refused_library = path && inject_is_due(FAULT_LOADING);
    return has_refused_library ? NULL : __real_dlopen(path, flags);
}

WRAPPER(dlerror, const char *, void)
{
    if (!has_refused_library) return __real_dlerror();
    has_refused_library = false;
    return "cannot open shared object file: Too many open files";
}
