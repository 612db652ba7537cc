#include "base/headroom.h"

#include "base/thread.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { LIBRARY_FILES = 64, MOST_WAITS_FOR_EXIT = 20000 };

static uint64_t limit_of(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY ? limit.rlim_cur
                                                                               : UINT64_MAX;
}

static bool may_refuse_to_overcommit;

static void read_overcommit_policy(void)
{
    char policy = '2';
    int file = open("/proc/sys/vm/overcommit_memory", O_RDONLY | O_CLOEXEC);
    may_refuse_to_overcommit = file < 0 || read(file, &policy, 1) != 1 || policy == '2';
    if (file >= 0) close(file);
}

bool fr__has_room_to_map(uint64_t bytes)
{
    static fr_once once = FR_ONCE_INIT;
    fr__once(&once, read_overcommit_policy);
    if (!may_refuse_to_overcommit && limit_of(RLIMIT_AS) == UINT64_MAX &&
        limit_of(RLIMIT_DATA) == UINT64_MAX)
        return true;
    void *room = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (room != MAP_FAILED) munmap(room, bytes);
    return room != MAP_FAILED;
}

/* Each starts the next, and so all are alive at once. */
typedef struct {
    int followers;
    long id;
    bool have_all_started;
} stand_in;

static void *stand_in_for_thread(void *argument)
{
    stand_in *self = argument;
    self->id = syscall(SYS_gettid);
    self->have_all_started = fr__has_room_for_threads(self->followers);
    return NULL;
}

bool fr__has_room_for_threads(int count)
{
    if (count <= 0) return true;
    stand_in next = {.followers = count - 1};
    pthread_t thread;
    sigset_t blocked, previous;
    sigfillset(&blocked);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    int code = pthread_create(&thread, NULL, stand_in_for_thread, &next);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (code) return false;
    pthread_join(thread, NULL);
    /* It counts against the limits for a moment longer. */
    for (int i = 0; i < MOST_WAITS_FOR_EXIT && syscall(SYS_tgkill, getpid(), next.id, 0) == 0; i++)
        fr__sleep_briefly();
    return next.have_all_started;
}

/* The lowest free number is always taken, so the highest are the last to go. */
bool fr__has_room_for_descriptors(int count)
{
    uint64_t limit = limit_of(RLIMIT_NOFILE);
    if (limit > INT_MAX) return true;
    for (int i = 1; i <= count; i++)
        if ((int)limit < i || fcntl((int)limit - i, F_GETFD) >= 0) return false;
    return true;
}

/* A file system that keeps no count of blocks or files says that it has none at all. */
bool fr__has_room_for_library(const char *folder, uint64_t bytes)
{
    struct statvfs disk;
    return limit_of(RLIMIT_FSIZE) >= bytes && access(folder, W_OK | X_OK) == 0 &&
           statvfs(folder, &disk) == 0 && !(disk.f_flag & ST_NOEXEC) &&
           (!disk.f_blocks || (uint64_t)disk.f_bavail * disk.f_frsize >= bytes) &&
           (!disk.f_files || disk.f_favail >= LIBRARY_FILES);
}

bool fr__can_await_children(void)
{
    struct sigaction action;
    return sigaction(SIGCHLD, NULL, &action) == 0 && action.sa_handler == SIG_DFL &&
           !(action.sa_flags & SA_NOCLDWAIT);
}

int fr__machine_processor_count(void)
{
    return (int)fr__greater(sysconf(_SC_NPROCESSORS_ONLN), 1);
}

int fr__allowed_processor_count(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                               : fr__machine_processor_count();
}

bool fr__with_one_processor(void (*run)(void))
{
    cpu_set_t allowed, one;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return false;
    size_t first = 0;
    while (!CPU_ISSET(first, &allowed))
        first++;
    CPU_ZERO(&one);
    CPU_SET(first, &one);
    if (sched_setaffinity(0, sizeof one, &one) != 0) return false;
    run();
    sched_setaffinity(0, sizeof allowed, &allowed);
    return true;
}
