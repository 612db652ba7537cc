#include "base/process.h"

#include "base/folder.h"
#include "base/library.h"
#include "base/posix.h"
#include "base/spawn.h"
#include "base/system.h"
#include "base/thread.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define MESSAGES "messages"

enum { EXIT_PATIENCE_MILLISECONDS = 2000, MOST_OUTPUT_BYTES = 64 << 20, MOST_MESSAGE_BYTES = 400 };

static const char *const inherited_names[] = {"PATH", "HOME", "LD_LIBRARY_PATH"};

/* These are copies, since the host may change its environment while a tool starts. */
static fr_text inherited[FR_COUNT(inherited_names)], chosen_folder;
static atomic_int running;
static atomic_bool is_exiting;

bool fr__find_program(const char *name, fr_text *path)
{
    char found[PATH_MAX] = "";
    if (strchr(name, '/')) {
        if (name[0] != '/' && !getcwd(found, sizeof found)) return false;
        if (!fr__is_executable(name)) return false;
        fr__text_printf(path, "%s%s%s", found, found[0] ? "/" : "", name);
        return true;
    }
    const char *rest = fr__getenv("PATH");
    if (!fr__next_on_path(&rest, name, found, sizeof found)) return false;
    fr__text_printf(path, "%s", found);
    return true;
}

static void stop_tools(void)
{
    is_exiting = true;
    for (int waited = 0; running && waited < EXIT_PATIENCE_MILLISECONDS; waited++)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

/* From the start, since another thread's exit may be past its handlers by the first use. */
__attribute__((constructor)) static void watch_exit(void)
{
    (void)atexit(stop_tools);
    (void)at_quick_exit(stop_tools);
}

static void forget_tools(void)
{
    running = 0;
}

static fr_error *copy_variable(fr_text *copy, const char *name, const char *value)
{
    fr__text_free(copy);
    if (value) fr__text_printf(copy, "%s%s%s", name, *name ? "=" : "", value);
    return copy->failed ? fr__no_memory() : NULL;
}

static fr_error *prepare(void)
{
    for (size_t i = 0; i < FR_COUNT(inherited); i++)
        FR_TRY(copy_variable(&inherited[i], inherited_names[i], fr__getenv(inherited_names[i])));
    const char *folder = fr__getenv("TMPDIR");
    FR_TRY(copy_variable(&chosen_folder, "", folder && folder[0] == '/' ? folder : NULL));
    fr__on_fork(NULL, NULL, forget_tools);
    return NULL;
}

fr_error *fr__prepare_for_tools(void)
{
    static fr_loading preparing;
    return fr__load_once(&preparing, prepare);
}

static int remove_item(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    (void)remove(path);
    return 0;
}

/* Walking takes descriptors and memory. Without them, only what is expected there can go. */
static void remove_folder(const char *path)
{
    static const char *const expected[] = {FR_TOOL_INPUT, FR_TOOL_OUTPUT, MESSAGES};
    if (nftw(path, remove_item, 4, FTW_DEPTH | FTW_PHYS) == 0) return;
    for (size_t i = 0; i < FR_COUNT(expected); i++) {
        char file[PATH_MAX];
        if (snprintf(file, sizeof file, "%s/%s", path, expected[i]) < PATH_MAX) unlink(file);
    }
    rmdir(path);
}

/* Makes a folder in `parent` that holds the input. */
static fr_error *furnish(const char *parent, const char *input, char *path, fr_folder *folder)
{
    char safe_parent[PATH_MAX];
    FR_TRY(
        fr__file_error(fr__resolve_safe_folder(parent, safe_parent), "create a folder in", parent));
    errno = 0;
    if (snprintf(path, PATH_MAX, "%s/ferrule-XXXXXX", safe_parent) >= PATH_MAX || !mkdtemp(path))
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

static int arrange_files(posix_spawn_file_actions_t *actions, const char *folder)
{
    int code = fr__spawn_in_folder(actions, folder);
    if (!code) code = posix_spawn_file_actions_addopen(actions, 0, "/dev/null", O_RDONLY, 0);
    if (!code)
        code = posix_spawn_file_actions_addopen(actions, 1, MESSAGES, O_WRONLY | O_CREAT, 0600);
    if (!code) code = posix_spawn_file_actions_adddup2(actions, 1, 2);
    return code ? code : fr__spawn_close_from(actions, STDERR_FILENO + 1);
}

static int spawn(const fr_tool *tool, const posix_spawn_file_actions_t *actions, pid_t *child)
{
    char *environment[FR_COUNT(inherited) + 3] = {"TMPDIR=.", "LC_ALL=C"};
    for (size_t i = 0, count = 2; i < FR_COUNT(inherited); i++)
        if (inherited[i].data) environment[count++] = inherited[i].data;
    return fr__spawn(tool->arguments[0], tool->arguments, environment, actions, child);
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

static fr_error *append_file(const fr_folder *folder, const char *name, size_t most, fr_text *text)
{
    fr_file file;
    errno = 0;
    if (!fr__folder_open_file(folder, name, &file)) {
        int cause = errno;
        return fr__error_from_system(fr__error(FR_ERROR_COMPILE, "it wrote no %s", name), cause);
    }
    size_t count = (size_t)fr__lesser((int64_t)file.size, (int64_t)most), got = 0;
    void *bytes = fr__text_extend(text, count);
    fr_error *error = bytes ? fr__file_read(&file, 0, bytes, count, &got) : fr__no_memory();
    fr__file_close(&file);
    return error || got == count ? error : fr__file_error(EIO, "read", name);
}

static fr_error *run_in(const fr_tool *tool, const char *path, const fr_folder *folder,
                        fr_text *output)
{
    fr_child child = {.name = tool->arguments[0], .doorbell = -1, .is_exiting = &is_exiting};
    FR_TRY(start(tool, path, &child.id));
    fr_error *error = fr__await_child(&child, tool->most_milliseconds);
    /* Under a lax umask, others could write to it if they could reach it. A missing one is reported
     * below. */
    if (!error && fchmodat(folder->descriptor, FR_TOOL_OUTPUT, 0600, 0) != 0 && errno != ENOENT)
        error = fr__file_error(errno, "protect", FR_TOOL_OUTPUT);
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
    FR_DEFER_CANCELLATION;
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
