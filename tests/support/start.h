/* Starts a program that was built with the tests, under their emulator if they have one. */
#ifndef FR_TESTS_SUPPORT_START_H
#define FR_TESTS_SUPPORT_START_H

#include <spawn.h>
#include <stdbool.h>

#define THIS_PROGRAM NULL

/* As posix_spawn, but it says whether it succeeded. */
bool test_start(pid_t *child, const char *program, const posix_spawn_file_actions_t *actions,
                char *const arguments[], char *const environment[]);

bool test_is_emulated(void);

/* What qemu-user 7.2 cannot do. */
#define THREADS_AFTER_FORK "start a thread in the child of a threaded process"
#define ADDRESS_SPACE_LIMIT "limit address space: it ignores RLIMIT_AS"

/* True, with the test skipped, under an emulator, which cannot do that. */
bool test_defeats_emulator(const char *what);

#endif
