#include "host.h"
#include "support/start.h"

#include "support/events.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHOSEN_HOST "FERRULE_TEST_HOST"
#define CHOSEN_VARIANT "FERRULE_TEST_VARIANT"
#define TSAN_OPTIONS "TSAN_OPTIONS"
#define HOST_NAME "the host"

enum { MOST_VARIABLES = 1024, MOST_OUTPUT = 8000 };

void host_register(const char *name, void (*run)(int))
{
    const char *chosen = getenv(CHOSEN_HOST), *variant = getenv(CHOSEN_VARIANT);
    if (chosen && variant && strcmp(chosen, name) == 0)
        test_register_case(HOST_NAME, "", run, (int)strtol(variant, NULL, 10));
}

void host_is_done(void)
{
    printf("ok   " HOST_NAME "\n");
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool is_changed(const char *variable, const char *const *settings)
{
    size_t length = strcspn(variable, "=");
    for (; *settings; settings++)
        if (strcspn(*settings, "=") == length && strncmp(*settings, variable, length) == 0)
            return true;
    return false;
}

host host_start(const char *name, int variant, const char *const *settings)
{
    char chosen[2][200], tsan[1000];
    (void)snprintf(chosen[0], sizeof chosen[0], CHOSEN_HOST "=%s", name);
    (void)snprintf(chosen[1], sizeof chosen[1], CHOSEN_VARIANT "=%d", variant);
    /* Hosts end with work under way, so perhaps between a helper thread's return and its join. */
    const char *options = getenv(TSAN_OPTIONS);
    (void)snprintf(tsan, sizeof tsan, TSAN_OPTIONS "=report_thread_leaks=0:%s",
                   options ? options : "");
    const char *environment[MOST_VARIABLES] = {chosen[0], chosen[1], tsan};
    int count = 3;
    for (const char *const *setting = settings; *setting; setting++)
        if (strchr(*setting, '=')) environment[count++] = *setting;
    for (char **variable = environ; *variable && count < MOST_VARIABLES - 1; variable++)
        if (!is_changed(*variable, settings) && !starts_with(*variable, TSAN_OPTIONS "="))
            environment[count++] = *variable;

    int ends[2];
    host started = {.name = name, .variant = variant};
    posix_spawn_file_actions_t actions;
    if (pipe2(ends, O_CLOEXEC) || posix_spawn_file_actions_init(&actions) ||
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO) ||
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO) ||
        !test_start(&started.id, THIS_PROGRAM, &actions,
                    (char *[]){"survival", HOST_NAME "/", NULL}, (char **)environment))
        abort();
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    started.output = ends[0];
    return started;
}

/* Reads until the pipe is closed. False if that takes too long. */
static bool read_all(int descriptor, char *text, size_t capacity)
{
    size_t length = 0;
    char excess[256];
    for (struct pollfd watched = {descriptor, POLLIN, 0};;) {
        int ready = poll(&watched, 1, (int)(1e3 * TEST_PATIENCE));
        if (ready == 0) return false;
        if (ready < 0) continue;
        size_t room = capacity - 1 - length;
        ssize_t got =
            room ? read(descriptor, text + length, room) : read(descriptor, excess, sizeof excess);
        if (got == 0) return true;
        if (got > 0 && room) length += (size_t)got;
    }
}

static int await_status(pid_t child)
{
    int status = -1;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    return status;
}

/* Whether that is the harness's verdict, and nothing else. */
static bool says_only(const char *output, const char *verdict)
{
    const char *end = strchr(output, '\n');
    return starts_with(output, verdict) && end &&
           (!end[1] || strcmp(end, "\n1 passed, 0 failed, 0 skipped\n") == 0);
}

bool host_finish(host started)
{
    char output[MOST_OUTPUT] = "";
    bool has_ended = read_all(started.output, output, sizeof output);
    close(started.output);
    if (!has_ended) kill(started.id, SIGKILL);
    int status = await_status(started.id);
    const char *end = !has_ended            ? "hung, and got signal"
                      : WIFSIGNALED(status) ? "was killed by signal"
                                            : "ended with status";
    return CHECK_THAT(status == 0 && says_only(output, "ok   " HOST_NAME),
                      "%s, variant %d, %s %d, and printed:\n%s", started.name, started.variant, end,
                      WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status), output);
}

bool applies(bool condition)
{
    if (!condition) test_skip("it is for another device or build, or FERRULE_TEST_LEVEL=full");
    return condition;
}

void host_run_each(const char *name, int variants)
{
    applies(variants > 0);
    for (int variant = 0; variant < variants; variant++)
        host_finish(host_start(name, variant, (const char *const[]){NULL}));
}

bool passes_after_fork(bool (*body)(void))
{
    pid_t child = fork();
    if (child == 0) {
        alarm((unsigned)TEST_PATIENCE / 2);
        _exit(body() ? 0 : 1);
    }
    int status = child > 0 ? await_status(child) : -1;
    return CHECK_THAT(status == 0, "the child's wait status is %#x", (unsigned)status);
}

void give_up_privileges(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    CHECK(syscall(SYS_capset, &header, none) == 0);
    /* Otherwise a program that root starts, such as a caching compiler, has them all again. */
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0);
}

static void *run_body(void *body)
{
    (*(void (**)(void))body)();
    return NULL;
}

void run_on_stack(size_t bytes, void (*body)(void))
{
    pthread_attr_t attributes;
    pthread_t thread;
    REQUIRE(pthread_attr_init(&attributes) == 0);
    CHECK(pthread_attr_setstacksize(&attributes, bytes) == 0 &&
          pthread_create(&thread, &attributes, run_body, (void *)&body) == 0 &&
          pthread_join(thread, NULL) == 0);
    pthread_attr_destroy(&attributes);
}

int by_level(int quick, int normal, int full)
{
    const char *level = getenv("FERRULE_TEST_LEVEL");
    if (level && strcmp(level, "quick") == 0) return quick;
    return level && strcmp(level, "full") == 0 ? full : normal;
}

bool defeats_sanitizers(const char *what)
{
    static char reason[200];
    if (!IS_SANITIZED) return false;
    (void)snprintf(reason, sizeof reason, "a sanitizer cannot cope with %s", what);
    test_skip(reason);
    return true;
}
