/* Whether the process could have more of something now. Vendors' libraries abort, exit or spin when
 * they are refused, so these are asked first. Another thread may take the room meanwhile. */
#ifndef FR_BASE_HEADROOM_H
#define FR_BASE_HEADROOM_H

#include <stdbool.h>
#include <stdint.h>

/* Cheap where no limit is set. */
bool fr__has_room_to_map(uint64_t bytes);

/* With stacks of the default size. A child process counts against the same limits. */
bool fr__has_room_for_threads(int count);

bool fr__has_room_for_descriptors(int count);

/* Whether a library of this size could be written in the folder, and loaded from there. */
bool fr__has_room_for_library(const char *folder, uint64_t bytes);

/* False if the host ignores or handles SIGCHLD, since a child's status may then be gone. */
bool fr__can_await_children(void);

/* All that are online, whatever this process may use. */
int fr__machine_processor_count(void);

/* Those in this thread's affinity mask, by which libraries size their pools of threads. */
int fr__allowed_processor_count(void);

/* Runs `run` with that count at 1. False, without running it, if the system will not have that. */
bool fr__with_one_processor(void (*run)(void));

#endif
