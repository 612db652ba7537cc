/* The processor time that Linux's control groups allow, as a container's limit sets it. */
#ifndef FR_BASE_QUOTA_H
#define FR_BASE_QUOTA_H

#include <stdint.h>

/* In processors, rounded up; INT64_MAX if there is no limit or no telling. `listing` is a file like
 * /proc/self/cgroup, and `mount` a folder like /sys/fs/cgroup. */
int64_t fr__processor_quota(const char *listing, const char *mount);

#endif
