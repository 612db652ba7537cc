#include "base/spawn.h"

#include "base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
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

static bool has_rung(const fr_child *child)
{
    char ring;
    return child->doorbell >= 0 && recv(child->doorbell, &ring, 1, MSG_DONTWAIT) == 1;
}

static fr_error *kill_child(const fr_child *child, bool is_exiting, int milliseconds)
{
    kill(-child->id, SIGKILL);
    while (waitpid(child->id, NULL, 0) < 0 && errno == EINTR) {
    }
    if (is_exiting) return fr__error(FR_ERROR_UNAVAILABLE, "the process is exiting");
    return fr__error(FR_ERROR_LIMIT, "'%s' was stopped after %d ms", child->name, milliseconds);
}

/* It polls, because every way to sleep on a child involves the host's signals or descriptors. */
fr_error *fr__await_child(fr_child *child, int most_milliseconds)
{
    const char *name = child->name;
    double deadline = fr__now() + 1e-3 * most_milliseconds;
    int status = 0;
    while (!(child->has_ended = waitpid(child->id, &status, WNOHANG) != 0)) {
        if (has_rung(child)) return NULL;
        bool is_exiting = child->is_exiting && *child->is_exiting;
        child->has_ended = is_exiting || fr__now() >= deadline;
        if (child->has_ended) return kill_child(child, is_exiting, most_milliseconds);
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
    if (WIFSIGNALED(status))
        return fr__error(FR_ERROR_COMPILE, "'%s' was killed by signal %d", name, WTERMSIG(status));
    if (WEXITSTATUS(status) == 0) return NULL;
    return fr__error(FR_ERROR_COMPILE, "'%s' exited with status %d", name, WEXITSTATUS(status));
}
