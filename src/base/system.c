#include "base/system.h"

#include "base/posix.h"
#include "base/quota.h"
#include "base/text.h"
#include "base/thread.h"

#include <fcntl.h>
#include <locale.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

const char *fr__getenv(const char *name)
{
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

bool fr__is_executable(const char *path)
{
    return fr__is_regular_file(path) && access(path, X_OK) == 0;
}

bool fr__next_on_path(const char **folders, const char *name, char *found, size_t capacity)
{
    while (*folders && **folders) {
        const char *folder = *folders;
        int length = (int)strcspn(folder, ":");
        *folders += length + (folder[length] == ':');
        bool fits = (size_t)snprintf(found, capacity, "%.*s/%s", length, folder, name) < capacity;
        if (folder[0] == '/' && fits && fr__is_executable(found)) return true;
    }
    return false;
}

bool fr__is_regular_file(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISREG(facts.st_mode);
}

bool fr__is_same_file(const char *path, const char *other)
{
    struct stat a, b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

bool fr__call_in_c_locale(void (*call)(void *argument), void *argument)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain) return false;
    locale_t previous = uselocale(plain);
    call(argument);
    uselocale(previous);
    freelocale(plain);
    return true;
}

bool fr__has_gpu_device_file(void)
{
    static const char *const paths[] = {
        "/dev/dri",      "/dev/nvidiactl",  "/dev/kfd",      "/dev/dxg",
        "/dev/nvgpu",    "/dev/nvhost-gpu", "/dev/mali",     "/dev/mali0",
        "/dev/kgsl-3d0", "/dev/galcore",    "/dev/pvr_sync",
    };
    for (size_t i = 0; i < FR_COUNT(paths); i++)
        if (access(paths[i], F_OK) == 0) return true;
    return false;
}

static fr_once quotas_read = FR_ONCE_INIT;
static int64_t processor_quota, memory_quota;

static void read_quotas(void)
{
    static const char listing[] = "/proc/self/cgroup", mount[] = "/sys/fs/cgroup";
    processor_quota = fr__processor_quota(listing, mount);
    memory_quota = fr__lesser(fr__memory_quota(listing, mount),
                              (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
}

int fr__processor_count(void)
{
    fr__once(&quotas_read, read_quotas);
    cpu_set_t allowed;
    int64_t count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                        ? CPU_COUNT(&allowed)
                        : fr__greater(sysconf(_SC_NPROCESSORS_ONLN), 1);
    return (int)fr__lesser(count, processor_quota);
}

uint64_t fr__physical_memory(void)
{
    fr__once(&quotas_read, read_quotas);
    return (uint64_t)memory_quota;
}

/* The kernel answers a bad address with an error. Sanitizers would object to libc's `write`. */
bool fr__peek(const void *address, void *bytes, size_t count)
{
    FR_DEFER_CANCELLATION;
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0) return address && memcpy(bytes, address, count);
    bool is_readable = syscall(SYS_write, ends[1], address, count) == (long)count &&
                       read(ends[0], bytes, count) == (ssize_t)count;
    close(ends[0]);
    close(ends[1]);
    return is_readable;
}

double fr__now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static int print_line(void *line)
{
    return fprintf(stderr, "ferrule: %s\n", fr__text_string(line)) < 0 ? errno : 0;
}

void fr__log(const char *format, ...)
{
    const char *setting = fr__getenv("FERRULE_LOG");
    if (!setting || strcmp(setting, "0") == 0) return;
    fr_text line = {0};
    va_list arguments;
    va_start(arguments, format);
    fr__text_vprintf(&line, format, arguments);
    va_end(arguments);
    fr__write_safely(print_line, &line);
    fr__text_free(&line);
}
