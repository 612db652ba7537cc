#include "support/apart.h"

#include "support/start.h"
#include "support/test.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* The caller frees the list. The first setting of a name is the one that counts. */
static char **child_environment(void)
{
    char *const own[] = {"FERRULE_TEST_APART=1", "FERRULE_TEST_SHARD="};
    size_t own_count = sizeof own / sizeof *own, count = 0;
    while (environ[count])
        count++;
    char **all = calloc(own_count + count + 1, sizeof *all);
    if (!all) abort();
    memcpy(all, own, sizeof own);
    memcpy(all + own_count, environ, count * sizeof *all);
    return all;
}

bool test_goes_on_apart(const char *name)
{
    if (getenv("FERRULE_TEST_APART")) return true;
    char *arguments[] = {"apart", (char *)name, NULL}, **environment = child_environment();
    pid_t child;
    int status = -1;
    if (CHECK(test_start(&child, THIS_PROGRAM, NULL, arguments, environment)))
        while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
        }
    free(environment);
    CHECK_THAT(status == 0, "the child ended with wait status 0x%x", (unsigned)status);
    return false;
}
