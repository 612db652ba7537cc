#include "base/process.h"

#include "base/folder.h"
#include "base/posix.h"
#include "base/system.h"
#include "base/thread.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MESSAGES "messages"

enum { EXIT_PATIENCE_MILLISECONDS = 2000, MOST_OUTPUT_BYTES = 64 << 20, MOST_MESSAGE_BYTES = 400 };

static const char *const inherited_names[] = {"PATH", "HOME", "LD_LIBRARY_PATH"};

/* These are copies, since the host may change its environment while a tool starts. */
static fr_text inherited[FR_COUNT(inherited_names)], chosen_folder;
static atomic_int running;
static atomic_bool is_exiting;

static bool is_program(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && fr__is_executable(path);
}

bool fr__find_program(const char *name, fr_text *path)
{
    char found[PATH_MAX] = "";
    if (strchr(name, '/')) {
        if (name[0] != '/' && !getcwd(found, sizeof found)) return false;
        if (!is_program(name)) return false;
        fr__text_printf(path, "%s%s%s", found, found[0] ? "/" : "", name);
        return true;
    }
    for (const char *folder = fr__getenv("PATH"); folder && *folder; folder += *folder == ':') {
        int length = (int)strcspn(folder, ":");
        bool fits = snprintf(found, sizeof found, "%.*s/%s", length, folder, name) < PATH_MAX;
        if (folder[0] == '/' && fits && is_program(found)) {
            fr__text_printf(path, "%s", found);
            return true;
        }
        folder += length;
    }
    return false;
}

static void pause_briefly(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

static void stop_tools(void)
{
    is_exiting = true;
    for (int waited = 0; running && waited < EXIT_PATIENCE_MILLISECONDS; waited++)
        pause_briefly();
}

static void forget_tools(void)
{
    running = 0;
}

static void prepare(void)
{
    for (size_t i = 0; i < FR_COUNT(inherited); i++) {
        const char *value = fr__getenv(inherited_names[i]);
        if (value) fr__text_printf(&inherited[i], "%s=%s", inherited_names[i], value);
    }
    const char *folder = fr__getenv("TMPDIR");
    if (folder && folder[0] == '/') fr__text_printf(&chosen_folder, "%s", folder);
    (void)atexit(stop_tools);
    fr__on_fork(NULL, NULL, forget_tools);
}

void fr__prepare_for_tools(void)
{
    static fr_once once = FR_ONCE_INIT;
    fr__once(&once, prepare);
}

static int remove_item(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    (void)remove(path);
    return 0;
}

static void remove_folder(const char *path)
{
    nftw(path, remove_item, 4, FTW_DEPTH | FTW_PHYS);
}

/* Makes a folder in `parent` that holds the input. */
static fr_error *furnish(const char *parent, const char *input, char *path, fr_folder *folder)
{
    if (snprintf(path, PATH_MAX, "%s/ferrule-XXXXXX", parent) >= PATH_MAX || !mkdtemp(path))
        return fr__file_error(errno ? errno : ENAMETOOLONG, "create a folder in", parent);
    fr_error *error = fr__folder_open(path, false, folder);
    if (!error) {
        error = fr__folder_put(folder, FR_TOOL_INPUT, &(fr_piece){input, strlen(input)}, 1);
        if (error) fr__folder_close(folder);
    }
    if (error) remove_folder(path);
    return error;
}

static fr_error *furnish_somewhere(const char *input, char *path, fr_folder *folder)
{
    const char *const parents[] = {chosen_folder.data, "/tmp", "/dev/shm"};
    fr_error *first = NULL;
    for (size_t i = 0; i < FR_COUNT(parents); i++) {
        if (!parents[i]) continue;
        fr_error *error = furnish(parents[i], input, path, folder);
        fr__error_keep_first(&first, error);
        if (error) continue;
        fr__error_release(first);
        return NULL;
    }
    return first;
}

#ifdef __GLIBC__
#define HAS_GLIBC(minor) __GLIBC_PREREQ(2, minor)
#else
#define HAS_GLIBC(minor) 0
#endif

static int change_folder(posix_spawn_file_actions_t *actions, const char *folder)
{
#if HAS_GLIBC(29) || !defined(__GLIBC__)
    return posix_spawn_file_actions_addchdir_np(actions, folder);
#else
    return (void)actions, (void)folder, ENOSYS;
#endif
}

static int close_the_rest(posix_spawn_file_actions_t *actions)
{
#if HAS_GLIBC(34)
    return posix_spawn_file_actions_addclosefrom_np(actions, STDERR_FILENO + 1);
#else
    int code = 0, limit = (int)fr__lesser(sysconf(_SC_OPEN_MAX), 1 << 16);
    for (int descriptor = STDERR_FILENO + 1; descriptor < limit && !code; descriptor++)
        if (fcntl(descriptor, F_GETFD) == 0)
            code = posix_spawn_file_actions_addclose(actions, descriptor);
    return code;
#endif
}

static int arrange_files(posix_spawn_file_actions_t *actions, const char *folder)
{
    int code = change_folder(actions, folder);
    if (!code) code = posix_spawn_file_actions_addopen(actions, 0, "/dev/null", O_RDONLY, 0);
    if (!code)
        code = posix_spawn_file_actions_addopen(actions, 1, MESSAGES, O_WRONLY | O_CREAT, 0600);
    if (!code) code = posix_spawn_file_actions_adddup2(actions, 1, 2);
    return code ? code : close_the_rest(actions);
}

/* In a process group of its own, the tool can be killed whole, and misses the terminal's signals.
 */
static int spawn(const fr_tool *tool, const posix_spawn_file_actions_t *actions, pid_t *child)
{
    char *environment[FR_COUNT(inherited) + 3] = {"TMPDIR=.", "LC_ALL=C"};
    for (size_t i = 0, count = 2; i < FR_COUNT(inherited); i++)
        if (inherited[i].data) environment[count++] = inherited[i].data;
    posix_spawnattr_t attributes;
    int code = posix_spawnattr_init(&attributes);
    if (code) return code;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
                                              POSIX_SPAWN_SETPGROUP);
    code = posix_spawn(child, tool->arguments[0], actions, &attributes,
                       (char *const *)tool->arguments, environment);
    posix_spawnattr_destroy(&attributes);
    return code;
}

static fr_error *start(const fr_tool *tool, const char *folder, pid_t *child)
{
    posix_spawn_file_actions_t actions;
    int code = posix_spawn_file_actions_init(&actions);
    if (!code) {
        code = arrange_files(&actions, folder);
        if (!code) code = spawn(tool, &actions, child);
        posix_spawn_file_actions_destroy(&actions);
    }
    return fr__file_error(code, "run", tool->arguments[0]);
}

/* It polls, because every way to sleep on a child involves the host's signals or descriptors. */
static fr_error *await_end(const fr_tool *tool, pid_t child)
{
    const char *name = tool->arguments[0];
    double deadline = fr__now() + 1e-3 * tool->most_milliseconds;
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        if (!is_exiting && fr__now() < deadline) {
            pause_briefly();
            continue;
        }
        kill(-child, SIGKILL);
        while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
        }
        if (is_exiting) return fr__error(FR_ERROR_UNAVAILABLE, "the process is exiting");
        return fr__error(FR_ERROR_LIMIT, "'%s' was stopped after %d ms", name,
                         tool->most_milliseconds);
    }
    if (WIFSIGNALED(status))
        return fr__error(FR_ERROR_COMPILE, "'%s' was killed by signal %d", name, WTERMSIG(status));
    if (WEXITSTATUS(status) == 0) return NULL;
    return fr__error(FR_ERROR_COMPILE, "'%s' exited with status %d", name, WEXITSTATUS(status));
}

static fr_error *append_file(const fr_folder *folder, const char *name, size_t most, fr_text *text)
{
    fr_file file;
    if (!fr__folder_open_file(folder, name, &file))
        return fr__error(FR_ERROR_COMPILE, "it wrote no %s", name);
    size_t count = (size_t)fr__lesser((int64_t)file.size, (int64_t)most), got = 0;
    void *bytes = fr__text_extend(text, count);
    fr_error *error = bytes ? fr__file_read(&file, 0, bytes, count, &got) : fr__no_memory();
    fr__file_close(&file);
    return error || got == count ? error : fr__file_error(EIO, "read", name);
}

static fr_error *run_in(const fr_tool *tool, const char *path, const fr_folder *folder,
                        fr_text *output)
{
    pid_t child = 0;
    FR_TRY(start(tool, path, &child));
    fr_error *error = await_end(tool, child);
    /* Under a lax umask, others could write to it if they could reach it. */
    if (!error) fchmodat(folder->descriptor, FR_TOOL_OUTPUT, 0600, 0);
    if (!error) error = append_file(folder, FR_TOOL_OUTPUT, MOST_OUTPUT_BYTES, output);
    if (!error) return NULL;
    fr_text messages = {0};
    fr__error_release(append_file(folder, MESSAGES, MOST_MESSAGE_BYTES, &messages));
    if (messages.length)
        error = fr__error_append(error, error->status, ": %s", fr__text_string(&messages));
    fr__text_free(&messages);
    return error;
}

fr_error *fr__run_tool(const fr_tool *tool, const char *input, fr_text *output)
{
    char path[PATH_MAX];
    fr_folder folder = {0};
    running++;
    fr_error *error = is_exiting ? fr__error(FR_ERROR_UNAVAILABLE, "the process is exiting")
                                 : furnish_somewhere(input, path, &folder);
    if (!error) {
        error = run_in(tool, path, &folder, output);
        fr__folder_close(&folder);
        remove_folder(path);
    }
    running--;
    return error;
}
