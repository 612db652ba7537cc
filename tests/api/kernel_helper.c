/* Users' kernels meet the vendor's compiler in another process, whose end is only an error. */
#include "support/arrays.h"
#include "support/expect.h"
#include "support/kernels.h"
#include "support/scratch.h"
#include "support/start.h"
#include "support/test.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_TRIES = 50, PATIENCE_MILLISECONDS = 60000, HOSTS_DESCRIPTOR = 100 };

static fr_scope s;
static fr_device_info info = {.struct_size = sizeof info};

/* It opens no device. */
static bool skips_on_the_cpu(const char *device)
{
    bool is_cpu = device && strncmp(device, "cpu", 3) == 0;
    if (is_cpu) test_skip("the CPU needs no vendor's compiler");
    return is_cpu;
}

/* With no disk cache, each new kernel needs the helper. */
static bool has_compiler(void)
{
    setenv("FERRULE_CACHE_MAX_MB", "0", true);
    if (!s.id) s = fr_scope_open(FR_DEFAULT_STREAM);
    return CHECK_OK(fr_device_get_info(FR_DEFAULT_DEVICE, &info)) && !skips_on_the_cpu(info.name);
}

static fr_kernel kernel_that_stores(int value)
{
    char source[64];
    snprintf(source, sizeof source, "kernel void f(global int *x) { *x = %d; }", value);
    return test_kernel(source);
}

static fr_array launch(fr_kernel kernel)
{
    return LAUNCH(kernel, FR_INTS(1), FR_INTS(1), ZEROS(FR_INT32, 1));
}

static bool gives(fr_kernel kernel, int value)
{
    int32_t result = 0;
    const char *values = getenv("FERRULE_TEST_VALUES");
    return READ_INTO(result, launch(kernel)) && (result == value || (values && *values == '0'));
}

/* A helper of this process's, other than `known`; or 0. One that is a zombie counts only if `any`.
 */
static pid_t find_helper(pid_t known, bool any)
{
    static const char name[] = "(ferrule-compile) ";
    DIR *processes = opendir("/proc");
    pid_t found = 0;
    for (struct dirent *item; processes && !found && (item = readdir(processes));) {
        char path[300], facts[128] = "";
        snprintf(path, sizeof path, "/proc/%s/stat", item->d_name);
        int file = open(path, O_RDONLY | O_CLOEXEC);
        if (file < 0) continue;
        const char *state = read(file, facts, sizeof facts - 1) > 0 ? strstr(facts, name) : NULL;
        close(file);
        if (!state) continue;
        state += strlen(name);
        pid_t id = (pid_t)strtol(facts, NULL, 10);
        if (strtol(state + 1, NULL, 10) == getpid() && id != known && (any || *state != 'Z'))
            found = id;
    }
    if (processes) closedir(processes);
    return found;
}

static bool is_alone_soon(bool counts_zombies)
{
    for (int waited = 0; find_helper(0, counts_zombies) && waited < PATIENCE_MILLISECONDS; waited++)
        usleep(1000);
    return !find_helper(0, counts_zombies);
}

static void kill_idle_helpers(void)
{
    for (pid_t idle; (idle = find_helper(0, false)); usleep(1000))
        kill(idle, SIGKILL);
}

typedef struct {
    int signal;
    atomic_bool is_over;
    bool saw_hosts_descriptor;
} ambush;

static void *signal_the_next_helper(void *argument)
{
    ambush *a = argument;
    pid_t helper = 0;
    while (!a->is_over && !(helper = find_helper(0, false)))
        usleep(500);
    if (!helper) return NULL;
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", (int)helper, HOSTS_DESCRIPTOR);
    a->saw_hosts_descriptor = access(path, F_OK) == 0;
    kill(helper, a->signal);
    return NULL;
}

static fr_status evaluate_with_signal(const fr_array *arrays, size_t count, int signal)
{
    kill_idle_helpers();
    ambush a = {.signal = signal};
    pthread_t thread;
    if (!CHECK(pthread_create(&thread, NULL, signal_the_next_helper, &a) == 0)) return FR_OK;
    fr_status status = fr_eval(arrays, count);
    a.is_over = true;
    pthread_join(thread, NULL);
    CHECK(!a.saw_hosts_descriptor);
    return status;
}

/* A signal may come too late. The kernel is then built, and another takes its place. */
static void fails_by_signal(int *value, int signal, const char *cause)
{
    fr_status status = FR_OK;
    for (int tries = 0; status == FR_OK && tries < MOST_TRIES; tries++) {
        fr_kernel kernel = kernel_that_stores(*value);
        status = evaluate_with_signal((fr_array[]){launch(kernel)}, 1, signal);
        if (status == FR_OK)
            ++*value;
        else
            FAILS_WITH(status, COMPILE, "ferrule-compiler", cause);
        fr_kernel_release(kernel);
    }
    CHECK(status != FR_OK);
}

static bool builds(int value)
{
    fr_kernel kernel = kernel_that_stores(value);
    bool is_right = gives(kernel, value);
    fr_kernel_release(kernel);
    return is_right;
}

/* As a container's policy might. It lasts for the calling thread, and those that it starts. */
static bool refuse_files_in_memory(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_memfd_create, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

static bool builds_from_a_folder(void)
{
    if (!refuse_files_in_memory()) {
        printf("note: this system cannot be made to refuse files in memory\n");
        return true;
    }
    char folder[4096];
    if (!getcwd(folder, sizeof folder) || setenv("TMPDIR", folder, true) != 0) return false;
    return !has_compiler() || (builds(1) && scratch_count(".") == 0);
}

/* Another user could put a program in the place of the one that is written there. */
static bool shuns_a_shared_folder(void)
{
    int writes = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (chmod(".", 0777) != 0 || setenv("FERRULE_CACHE_MAX_MB", "0", true) != 0) return false;
    if (inotify_add_watch(writes, ".", IN_CLOSE_WRITE | IN_EXCL_UNLINK) < 0)
        printf("note: this system cannot watch a folder\n");
    if (!builds_from_a_folder()) return false;
    _Alignas(struct inotify_event) char events[4096];
    ssize_t count = read(writes, events, sizeof events);
    return count <= 0 || !memmem(events, (size_t)count, "ferrule", strlen("ferrule"));
}

/* These two come first, since the child of a host that has used a GPU cannot. */
TEST(the_helper_runs_from_a_file_where_it_cannot_from_memory)
{
    if (skips_on_the_cpu(getenv("FERRULE_DEVICE"))) return;
    scratch_enter();
    CHECK(scratch_in_child(builds_from_a_folder, false));
    CHECK(scratch_in_child(shuns_a_shared_folder, false));
}

static void *die_once_the_helper_is_stopped(void *unused)
{
    (void)unused;
    signal_the_next_helper(&(ambush){.signal = SIGSTOP});
    raise(SIGKILL);
    return NULL;
}

/* This process adopts the orphan, and sees how it ends. */
TEST(the_helper_dies_with_its_host)
{
    if (test_defeats_emulator("adopt orphans: it refuses PR_SET_CHILD_SUBREAPER")) return;
    REQUIRE(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
    pid_t host = fork();
    if (host == 0) {
        pthread_t thread;
        if (!has_compiler() || pthread_create(&thread, NULL, die_once_the_helper_is_stopped, NULL))
            _exit(0);
        for (int value = 100; value < 100 + MOST_TRIES; value++)
            builds(value);
        _exit(1);
    }
    int status = 0;
    CHECK(waitpid(host, &status, 0) == host);
    if (has_compiler()) CHECK(WIFSIGNALED(status) && is_alone_soon(false));
    for (pid_t orphan; (orphan = find_helper(0, true)); waitpid(orphan, NULL, 0))
        kill(orphan, SIGKILL);
    prctl(PR_SET_CHILD_SUBREAPER, 0);
}

TEST(a_helper_that_is_killed_or_crashes_or_hangs_is_an_error_and_no_more)
{
    if (!has_compiler()) return;
    REQUIRE(dup2(STDERR_FILENO, HOSTS_DESCRIPTOR) == HOSTS_DESCRIPTOR);
    int value = 200;
    fails_by_signal(&value, SIGKILL, "killed by signal 9");
    fails_by_signal(&value, SIGSEGV, "killed by signal 11");
    setenv("FERRULE_COMPILE_TIMEOUT", "0.25", true);
    fails_by_signal(&value, SIGSTOP, "stopped after 250 ms; FERRULE_COMPILE_TIMEOUT");
    unsetenv("FERRULE_COMPILE_TIMEOUT");
    CHECK(!find_helper(0, true));

    signal(SIGCHLD, SIG_IGN);
    fails_by_signal(&value, SIGKILL, "ended without an answer");
    CHECK(builds(value));
    signal(SIGCHLD, SIG_DFL);
    close(HOSTS_DESCRIPTOR);
}

TEST(a_helper_that_is_killed_while_idle_fails_nothing)
{
    if (!has_compiler()) return;
    CHECK(builds(300));
    kill_idle_helpers();
    CHECK(builds(301));
}

TEST(a_compiler_that_really_crashes_is_an_error)
{
    if (!has_compiler()) return;
    if (!strstr(info.description, "Portable Computing Language")) {
        printf("note: only PoCL's compiler can be told to crash\n");
        return;
    }
    fr_kernel_options options = {sizeof options, .language = FR_LANGUAGE_OPENCL};
    fr_kernel kernel = test_kernel_with(
        "#pragma clang __debug crash\nkernel void f(global int *x) { *x = 1; }", NULL, &options);
    ENDS_IN(launch(kernel), COMPILE, "'ferrule-compiler' was killed by signal");
    fr_kernel_release(kernel);
}

/* Were each launch to try by itself, all but the first would succeed. */
TEST(a_failure_to_compile_holds_for_every_launch_of_one_evaluation)
{
    if (!has_compiler()) return;
    fr_status status = FR_OK;
    for (int value = 500; status == FR_OK && value < 500 + MOST_TRIES; value++) {
        fr_kernel kernel = kernel_that_stores(value);
        fr_array results[] = {launch(kernel), launch(kernel), launch(kernel), launch(kernel)};
        status = evaluate_with_signal(results, 4, SIGKILL);
        for (int i = 0; i < 4; i++)
            CHECK_STATUS(fr_eval(&results[i], 1), status);
        fr_kernel_release(kernel);
    }
    CHECK_STATUS(status, FR_ERROR_COMPILE);
}

TEST(a_bad_time_limit_is_named)
{
    if (!has_compiler()) return;
    fr_kernel kernel = kernel_that_stores(400);
    setenv("FERRULE_COMPILE_TIMEOUT", "soon", true);
    ENDS_IN(launch(kernel), ARGUMENT, "FERRULE_COMPILE_TIMEOUT is \"soon\"");
    unsetenv("FERRULE_COMPILE_TIMEOUT");
    CHECK(gives(kernel, 400));
    fr_kernel_release(kernel);
    CHECK(is_alone_soon(true));
}
