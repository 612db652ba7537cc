#include "support/start.h"

#include "support/test.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

enum { MOST_WORDS = 32 };

bool test_start(pid_t *child, const char *program, const posix_spawn_file_actions_t *actions,
                char *const arguments[], char *const environment[])
{
    char own[PATH_MAX] = "";
    if (program == THIS_PROGRAM) {
        if (readlink("/proc/self/exe", own, sizeof own - 1) <= 0) return false;
        program = own;
    }
    char *words[MOST_WORDS] = {EMULATOR};
    int count = 0;
    while (words[count])
        count++;
    words[count++] = (char *)program;
    for (char *const *argument = arguments + 1; *argument; argument++) {
        if (count == MOST_WORDS - 1) return false;
        words[count++] = *argument;
    }
    return posix_spawnp(child, words[0], actions, NULL, words, environment) == 0;
}

bool test_is_emulated(void)
{
    static const char *const words[] = {EMULATOR};
    return words[0] != NULL;
}

bool test_defeats_emulator(const char *what)
{
    static char reason[200];
    if (!test_is_emulated()) return false;
    (void)snprintf(reason, sizeof reason, "the emulator cannot %s", what);
    test_skip(reason);
    return true;
}
