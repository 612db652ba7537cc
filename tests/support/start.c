#include "support/start.h"

#include <limits.h>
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
