#include "hooks.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

system_hooks hooks = {.disk_room = -1};

#define WRAP(result, name, ...)                               \
    result real_##name(__VA_ARGS__) __asm__("__real_" #name); \
    result hook_##name(__VA_ARGS__) __asm__("__wrap_" #name); \
    result hook_##name(__VA_ARGS__)

static bool is_file(int descriptor)
{
    struct stat facts;
    return fstat(descriptor, &facts) == 0 && S_ISREG(facts.st_mode);
}

WRAP(ssize_t, write, int descriptor, const void *bytes, size_t count)
{
    int64_t room = hooks.disk_room;
    if (room < 0 || !is_file(descriptor)) return real_write(descriptor, bytes, count);
    if (room == 0) {
        errno = ENOSPC;
        return -1;
    }
    if (count > (size_t)room) count = (size_t)room;
    hooks.disk_room = room - (int64_t)count;
    return real_write(descriptor, bytes, count);
}

WRAP(ssize_t, pread64, int descriptor, void *bytes, size_t count, off_t offset)
{
    if (hooks.before_read) hooks.before_read();
    return real_pread64(descriptor, bytes, count, offset);
}

WRAP(int, open64, const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    unsigned mode = flags & O_CREAT ? va_arg(rest, unsigned) : 0;
    va_end(rest);
    char moved[PATH_MAX];
    if (hooks.control_groups && strstr(path, "/cgroup")) {
        (void)snprintf(moved, sizeof moved, "%s%s", hooks.control_groups, path);
        path = moved;
    }
    return real_open64(path, flags, mode);
}

WRAP(void *, dlopen, const char *path, int flags)
{
    char moved[PATH_MAX];
    if (hooks.before_load) hooks.before_load();
    if (path && hooks.missing_library && strstr(path, hooks.missing_library)) {
        (void)snprintf(moved, sizeof moved, "/dev/null/%s", path);
        path = moved;
    }
    return real_dlopen(path, flags);
}
