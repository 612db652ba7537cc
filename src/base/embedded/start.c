/* Starting and stopping an embedded program's process. */
#include "base/embedded/channel.h"
#include "base/folder.h"
#include "base/memory.h"
#include "base/posix.h"
#include "base/system.h"
#include "base/thread.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { NO_FILE = -1, MOST_BUSY_TRIES = 2000, STOP_PATIENCE_MILLISECONDS = 1000 };
enum { MEMORY_FILE_CLOSES_ON_EXEC = 0x1, MEMORY_FILE_IS_EXECUTABLE = 0x10 };

typedef struct {
    const fr_embedded_program *program;
    const char *folders[4]; /* Some may be NULL. */
    char **environment;
    fr_embedded_process *process;
    int far_doorbell;
} run;

void fr__copy_environment(fr_text *environment)
{
    for (char **variable = environ; variable && *variable; variable++)
        fr__text_append(environment, *variable, strlen(*variable) + 1);
}

static char **list_variables(const fr_text *environment)
{
    size_t count = 0;
    for (size_t at = 0; at < environment->length; at++)
        count += !environment->data[at];
    char **variables = fr__alloc_zeroed(count + 1, sizeof *variables);
    for (size_t i = 0, at = 0; variables && i < count; at += strlen(variables[i++]) + 1)
        variables[i] = environment->data + at;
    return variables;
}

/* Out of the way of the numbers that the program's descriptors are given. */
static int raised(int file)
{
    if (file < 0 || file >= FR_CHANNELS) return file;
    int copy = fcntl(file, F_DUPFD_CLOEXEC, FR_CHANNELS), cause = errno;
    close(file);
    errno = cause;
    return copy;
}

static int create_in_memory(const char *name, unsigned flags)
{
    return raised(
        (int)FR_SYSTEM_CALL(syscall(SYS_memfd_create, name, flags | MEMORY_FILE_CLOSES_ON_EXEC)));
}

static int create_in_folder(const char *folder, char path[PATH_MAX])
{
    if (snprintf(path, PATH_MAX, "%s/" FR_DRAFT_PREFIX "XXXXXX", folder) < PATH_MAX)
        return mkostemp(path, O_CLOEXEC);
    errno = ENAMETOOLONG;
    return NO_FILE;
}

static int create_nameless(const run *r)
{
    int file = create_in_memory(r->program->name, 0);
    for (size_t i = 0; file < 0 && i < FR_COUNT(r->folders); i++) {
        char path[PATH_MAX];
        if (!r->folders[i] || (file = create_in_folder(r->folders[i], path)) < 0) continue;
        unlink(path);
        file = raised(file);
    }
    return file;
}

static int open_channels(run *r)
{
    fr_embedded_process *process = r->process;
    int ends[2];
    if ((process->request = create_nameless(r)) < 0 ||
        (process->printed = create_nameless(r)) < 0 || (process->answer = create_nameless(r)) < 0 ||
        FR_SYSTEM_CALL(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) != 0)
        return errno;
    process->child.doorbell = raised(ends[0]);
    r->far_doorbell = raised(ends[1]);
    return process->child.doorbell < 0 || r->far_doorbell < 0 ? EMFILE : 0;
}

static int spawn(const run *r, const char *path, int image)
{
    fr_embedded_process *process = r->process;
    const int files[FR_CHANNELS] = {
        [FR_CHANNEL_REQUEST] = process->request,        [FR_CHANNEL_PRINTED] = process->printed,
        [FR_CHANNEL_PRINTED_ERRORS] = process->printed, [FR_CHANNEL_ANSWER] = process->answer,
        [FR_CHANNEL_DOORBELL] = r->far_doorbell,        [FR_CHANNEL_IMAGE] = image,
    };
    char host[24];
    snprintf(host, sizeof host, "%ld", (long)getpid());
    posix_spawn_file_actions_t actions;
    int code = posix_spawn_file_actions_init(&actions);
    if (code) return code;
    int count = image == NO_FILE ? FR_CHANNEL_IMAGE : FR_CHANNELS;
    for (int i = 0; i < count && !code; i++)
        code = posix_spawn_file_actions_adddup2(&actions, files[i], i);
    if (!code) code = fr__spawn_close_from(&actions, count);
    const char *const arguments[] = {r->program->name, host, NULL};
    if (!code) code = fr__spawn(path, arguments, r->environment, &actions, &process->child.id);
    posix_spawn_file_actions_destroy(&actions);
    return code;
}

static int start_from_memory(const run *r)
{
    int image = create_in_memory(r->program->name, MEMORY_FILE_IS_EXECUTABLE);
    /* Before Linux 6.3 there is no such flag, nor need of it. */
    if (image < 0 && errno == EINVAL) image = create_in_memory(r->program->name, 0);
    if (image < 0) return errno;
    int code = fr__write_pieces(image, &r->program->image, 1);
    if (!code) code = spawn(r, FR_IMAGE_PATH, image);
    close(image);
    return code;
}

static int start_from_folder(const run *r, const char *folder)
{
    char safe_folder[PATH_MAX], path[PATH_MAX];
    int code = fr__resolve_safe_folder(folder, safe_folder);
    if (code) return code;
    int image = create_in_folder(safe_folder, path);
    if (image < 0) return errno;
    code = fr__write_pieces(image, &r->program->image, 1);
    if (!code && fchmod(image, S_IRWXU) != 0) code = errno;
    close(image);
    if (!code) code = spawn(r, path, NO_FILE);
    /* A child that another thread started meanwhile has the file open, until its exec. */
    for (int tries = 0; code == ETXTBSY && tries < MOST_BUSY_TRIES; tries++) {
        fr__sleep_briefly();
        code = spawn(r, path, NO_FILE);
    }
    unlink(path);
    return code;
}

static int start(const run *r)
{
    int code = start_from_memory(r);
    for (size_t i = 0; code && i < FR_COUNT(r->folders); i++)
        if (r->folders[i]) code = start_from_folder(r, r->folders[i]);
    return code;
}

static void close_channels(const fr_embedded_process *process)
{
    const int files[] = {process->request, process->printed, process->answer,
                         process->child.doorbell};
    for (size_t i = 0; i < FR_COUNT(files); i++)
        if (files[i] != NO_FILE) close(files[i]);
}

fr_error *fr__start_embedded(const fr_embedded_program *program, fr_embedded_process *process)
{
    *process = (fr_embedded_process){
        {.name = program->name, .doorbell = NO_FILE}, NO_FILE, NO_FILE, NO_FILE};
    run r = {
        .program = program,
        .folders = {program->spare_folder, fr__getenv("TMPDIR"), "/tmp", "/dev/shm"},
        .environment = list_variables(program->environment),
        .process = process,
        .far_doorbell = NO_FILE,
    };
    if (!r.environment) return fr__no_memory();
    int code = open_channels(&r);
    if (!code) code = start(&r);
    if (r.far_doorbell != NO_FILE) close(r.far_doorbell);
    if (code) close_channels(process);
    fr__free(r.environment);
    return fr__file_error(code, "run", program->name);
}

/* Closing the socket would not do, while a child that the host has forked holds a copy. */
void fr__stop_embedded(fr_embedded_process *process)
{
    shutdown(process->child.doorbell, SHUT_RDWR);
    while (!process->child.has_ended)
        fr__error_release(fr__await_child(&process->child, STOP_PATIENCE_MILLISECONDS));
    close_channels(process);
}
