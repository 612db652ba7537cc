#include "base/mappings.h"

#include "base/thread.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* 0 if there is no telling. */
static int64_t read_limit(void)
{
    char text[32] = "";
    int file = open("/proc/sys/vm/max_map_count", O_RDONLY | O_CLOEXEC);
    if (file < 0) return 0;
    bool is_read = read(file, text, sizeof text - 1) > 0;
    close(file);
    return is_read ? strtoll(text, NULL, 10) : 0;
}

int64_t fr__mappings_left(void)
{
    FR_DEFER_CANCELLATION;
    int64_t left = read_limit();
    int file = left > 0 ? open("/proc/self/maps", O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0) return INT64_MAX;
    char text[4096];
    for (ssize_t count; (count = read(file, text, sizeof text)) > 0;)
        for (ssize_t i = 0; i < count; i++)
            left -= text[i] == '\n';
    close(file);
    return left;
}
