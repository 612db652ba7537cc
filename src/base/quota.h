/* What Linux's control groups allow, as a container's limits set it, and what counts against that.
 */
#ifndef FR_BASE_QUOTA_H
#define FR_BASE_QUOTA_H

#include <stdint.h>

/* In processors, rounded up; INT64_MAX if there is no limit or no telling. `listing` is a file like
 * /proc/self/cgroup, and `mount` a folder like /sys/fs/cgroup. */
int64_t fr__processor_quota(const char *listing, const char *mount);

/* The same, in bytes. */
int64_t fr__memory_quota(const char *listing, const char *mount);

/* The bytes that this process has touched and no file backs; 0 if there is no telling. */
int64_t fr__resident_memory(void);

#endif
