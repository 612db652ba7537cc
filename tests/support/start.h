/* Starts a program that was built with the tests, under their emulator if they have one. */
#ifndef FR_TESTS_SUPPORT_START_H
#define FR_TESTS_SUPPORT_START_H

#include <spawn.h>
#include <stdbool.h>

#define THIS_PROGRAM NULL

/* As posix_spawn, but it says whether it succeeded. */
bool test_start(pid_t *child, const char *program, const posix_spawn_file_actions_t *actions,
                char *const arguments[], char *const environment[]);

#endif
