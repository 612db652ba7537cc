#include "base/quota.h"

#include "base/thread.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_TEXT = 4096 };

/* As much as fits, or "" if it cannot be read. */
static char *read_text(const char *path, char *text, size_t capacity)
{
    FR_DEFER_CANCELLATION;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = descriptor < 0 ? 0 : read(descriptor, text, capacity - 1);
    if (descriptor >= 0) close(descriptor);
    text[length > 0 ? length : 0] = '\0';
    return text;
}

/* The number at `index` among those in a group's file, or 0. */
static int64_t read_number(const char *mount, const char *group, const char *name, int index)
{
    char path[MOST_TEXT], text[128];
    if (snprintf(path, sizeof path, "%s%s/%s", mount, group, name) >= (int)sizeof path) return 0;
    char *next = read_text(path, text, sizeof text);
    int64_t number = 0;
    for (int i = 0; i <= index; i++)
        number = strtoll(next, &next, 10);
    return number;
}

/* A group's own limit, or INT64_MAX. */
typedef int64_t limit_reader(const char *mount, const char *group, bool is_unified);

static int64_t processor_limit(const char *mount, const char *group, bool is_unified)
{
    int64_t time = read_number(mount, group, is_unified ? "cpu.max" : "cpu.cfs_quota_us", 0);
    int64_t period =
        read_number(mount, group, is_unified ? "cpu.max" : "cpu.cfs_period_us", is_unified);
    return time > 0 && period > 0 ? fr__ceil_div(time, period) : INT64_MAX;
}

static int64_t memory_limit(const char *mount, const char *group, bool is_unified)
{
    int64_t bytes =
        read_number(mount, group, is_unified ? "memory.max" : "memory.limit_in_bytes", 0);
    return bytes > 0 ? bytes : INT64_MAX;
}

/* The least from `group` up to the root, which is all that a container may see. Spoils `group`. */
static int64_t least_above(const char *mount, char *group, bool is_unified, limit_reader *limit_of)
{
    for (int64_t least = INT64_MAX;;) {
        least = fr__lesser(least, limit_of(mount, group, is_unified));
        char *slash = strrchr(group, '/');
        if (!slash) return least;
        *slash = '\0';
    }
}

static bool lists(char *controllers, const char *controller)
{
    while (controllers)
        if (strcmp(strsep(&controllers, ","), controller) == 0) return true;
    return false;
}

static int64_t least_limit(const char *listing, const char *mount, const char *controller,
                           limit_reader *limit_of)
{
    char text[MOST_TEXT], old_mount[MOST_TEXT];
    (void)snprintf(old_mount, sizeof old_mount, "%s/%s", mount, controller);
    int64_t least = INT64_MAX;
    /* Lines are NUMBER:CONTROLLERS:GROUP. The unified hierarchy names no controller. */
    for (char *lines = read_text(listing, text, sizeof text); lines;) {
        char *group = strsep(&lines, "\n");
        strsep(&group, ":");
        char *controllers = strsep(&group, ":");
        if (!group) continue;
        bool is_unified = !*controllers;
        if (is_unified || lists(controllers, controller))
            least = fr__lesser(
                least, least_above(is_unified ? mount : old_mount, group, is_unified, limit_of));
    }
    return least;
}

int64_t fr__processor_quota(const char *listing, const char *mount)
{
    return least_limit(listing, mount, "cpu", processor_limit);
}

int64_t fr__memory_quota(const char *listing, const char *mount)
{
    return least_limit(listing, mount, "memory", memory_limit);
}

int64_t fr__resident_memory(void)
{
    enum { RESIDENT = 1, FILE_BACKED = 2 }; /* Columns, in pages. */
    int64_t pages = read_number("/proc", "/self", "statm", RESIDENT) -
                    read_number("/proc", "/self", "statm", FILE_BACKED);
    return fr__greater(pages, 0) * sysconf(_SC_PAGESIZE);
}
