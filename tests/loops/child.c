#include "loops/child.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

bool child_start(child *c, const char *const *arguments)
{
    int input[2], output[2];
    if (pipe2(input, O_CLOEXEC) != 0 || pipe2(output, O_CLOEXEC) != 0) return false;
    /* So that the test can report a program that has died. */
    signal(SIGPIPE, SIG_IGN);
    c->id = fork();
    if (c->id == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        dup2(input[0], STDIN_FILENO);
        dup2(output[1], STDOUT_FILENO);
        execv(arguments[0], (char *const *)arguments);
        _exit(127);
    }
    close(input[0]);
    close(output[1]);
    c->input = fdopen(input[1], "w");
    c->output = fdopen(output[0], "r");
    return c->id > 0 && c->input && c->output;
}

long child_resident_bytes(const child *c)
{
    char path[64], line[256];
    snprintf(path, sizeof path, "/proc/%d/statm", (int)c->id);
    FILE *file = fopen(path, "r");
    if (!file) return 0;
    const char *second_field = fgets(line, sizeof line, file) ? strchr(line, ' ') : NULL;
    fclose(file);
    return second_field ? strtol(second_field, NULL, 10) * sysconf(_SC_PAGESIZE) : 0;
}

bool child_finish(child *c, int signal_number)
{
    if (signal_number) kill(c->id, signal_number);
    fclose(c->input);
    int status = -1;
    waitpid(c->id, &status, 0);
    fclose(c->output);
    return status == 0;
}
