#include "base/spawn.h"

#include "base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef __GLIBC__
#define HAS_GLIBC(minor) __GLIBC_PREREQ(2, minor)
#else
#define HAS_GLIBC(minor) 0
#endif

int fr__spawn_in_folder(posix_spawn_file_actions_t *actions, const char *folder)
{
#if HAS_GLIBC(29) || !defined(__GLIBC__)
    return posix_spawn_file_actions_addchdir_np(actions, folder);
#else
    return (void)actions, (void)folder, ENOSYS;
#endif
}

int fr__spawn_close_from(posix_spawn_file_actions_t *actions, int first)
{
#if HAS_GLIBC(34)
    return posix_spawn_file_actions_addclosefrom_np(actions, first);
#else
    int code = 0, limit = (int)fr__lesser(sysconf(_SC_OPEN_MAX), 1 << 16);
    for (int descriptor = first; descriptor < limit && !code; descriptor++)
        if (fcntl(descriptor, F_GETFD) == 0)
            code = posix_spawn_file_actions_addclose(actions, descriptor);
    return code;
#endif
}

int fr__spawn(const char *path, const char *const *arguments, char *const *environment,
              const posix_spawn_file_actions_t *actions, pid_t *child)
{
    posix_spawnattr_t attributes;
    int code = posix_spawnattr_init(&attributes);
    if (code) return code;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                              POSIX_SPAWN_SETPGROUP);
    code = posix_spawn(child, path, actions, &attributes, (char *const *)arguments, environment);
    posix_spawnattr_destroy(&attributes);
    return code;
}

/* It polls, because every way to sleep on a child involves the host's signals or descriptors. */
fr_error *fr__await_child(pid_t child, const char *name, int most_milliseconds,
                          const atomic_bool *is_exiting)
{
    double deadline = fr__now() + 1e-3 * most_milliseconds;
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        bool is_unwanted = is_exiting && *is_exiting;
        if (!is_unwanted && fr__now() < deadline) {
            nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
            continue;
        }
        kill(-child, SIGKILL);
        while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
        }
        if (is_unwanted) return fr__error(FR_ERROR_UNAVAILABLE, "the process is exiting");
        return fr__error(FR_ERROR_LIMIT, "'%s' was stopped after %d ms", name, most_milliseconds);
    }
    if (WIFSIGNALED(status))
        return fr__error(FR_ERROR_COMPILE, "'%s' was killed by signal %d", name, WTERMSIG(status));
    if (WEXITSTATUS(status) == 0) return NULL;
    return fr__error(FR_ERROR_COMPILE, "'%s' exited with status %d", name, WEXITSTATUS(status));
}
