#include "base/quota.h"

#include "base/macros.h"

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
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = descriptor < 0 ? 0 : read(descriptor, text, capacity - 1);
    if (descriptor >= 0) close(descriptor);
    text[length > 0 ? length : 0] = '\0';
    return text;
}

/* The number at `index` among those in a group's file, or 0. */
static int64_t read_number(const char *mount, const char *group, const char *name, int index)
{
    char path[MOST_TEXT], text[64];
    if (snprintf(path, sizeof path, "%s%s/%s", mount, group, name) >= (int)sizeof path) return 0;
    char *next = read_text(path, text, sizeof text);
    int64_t number = 0;
    for (int i = 0; i <= index; i++)
        number = strtoll(next, &next, 10);
    return number;
}

/* The least from `group` up to the root, which is all that a container may see. Spoils `group`. */
static int64_t least_quota(const char *mount, char *group, bool is_unified)
{
    for (int64_t least = INT64_MAX;;) {
        int64_t time = read_number(mount, group, is_unified ? "cpu.max" : "cpu.cfs_quota_us", 0);
        int64_t period =
            read_number(mount, group, is_unified ? "cpu.max" : "cpu.cfs_period_us", is_unified);
        if (time > 0 && period > 0) least = fr__lesser(least, fr__ceil_div(time, period));
        char *slash = strrchr(group, '/');
        if (!slash) return least;
        *slash = '\0';
    }
}

static bool lists_cpu(char *controllers)
{
    while (controllers)
        if (strcmp(strsep(&controllers, ","), "cpu") == 0) return true;
    return false;
}

int64_t fr__processor_quota(const char *listing, const char *mount)
{
    char text[MOST_TEXT], old_mount[MOST_TEXT];
    (void)snprintf(old_mount, sizeof old_mount, "%s/cpu", mount);
    int64_t least = INT64_MAX;
    /* Lines are NUMBER:CONTROLLERS:GROUP. The unified hierarchy names no controller. */
    for (char *lines = read_text(listing, text, sizeof text); lines;) {
        char *group = strsep(&lines, "\n");
        strsep(&group, ":");
        char *controllers = strsep(&group, ":");
        if (!group) continue;
        bool is_unified = !*controllers;
        if (is_unified || lists_cpu(controllers))
            least =
                fr__lesser(least, least_quota(is_unified ? mount : old_mount, group, is_unified));
    }
    return least;
}
