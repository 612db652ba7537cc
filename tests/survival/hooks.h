/* What a test cannot ask of the real system without privileges. The linker sends the library's own
 * calls through these; drivers' calls are not affected. Set them while the library is idle. */
#ifndef FR_TESTS_SURVIVAL_HOOKS_H
#define FR_TESTS_SURVIVAL_HOOKS_H

#include <stdatomic.h>
#include <stdint.h>

typedef struct {
    /* If not negative, files can take only this many more bytes, and then give ENOSPC. */
    _Atomic int64_t disk_room;
    /* Libraries whose paths contain this are missing. */
    const char *missing_library;
    /* A folder that stands for the root, for /proc/self/cgroup and /sys/fs/cgroup. */
    const char *control_groups;
    /* These run before each read of a file, and each dlopen. */
    void (*before_read)(void), (*before_load)(void);
} system_hooks;

extern system_hooks hooks;

#endif
