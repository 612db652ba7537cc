/* The two sides talk through files that have no names. So neither can block or signal the other,
 * and nothing is left behind, however they end. */
#include "base/embedded.h"

#include "base/memory.h"
#include "base/posix.h"
#include "base/spawn.h"
#include "base/system.h"
#include "base/thread.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The program's descriptors. */
enum { REQUEST, PRINTED, PRINTED_ERRORS, ANSWER, IMAGE, DESCRIPTORS };
#define IMAGE_PATH "/proc/self/fd/4"

enum { MOST_PRINTED_BYTES = 2000, MOST_BUSY_TRIES = 2000, NO_FILE = -1 };
enum { MEMORY_FILE_CLOSES_ON_EXEC = 0x1, MEMORY_FILE_IS_EXECUTABLE = 0x10 };

/* It comes last, and so shows that the answer is whole. With an error, that is its message. */
typedef struct {
    uint64_t bytes, status;
} answer_end;

typedef struct {
    const fr_embedded_program *program;
    const char *folders[4]; /* Some may be NULL. */
    int files[DESCRIPTORS];
    char **environment;
    pid_t child;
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
    if (file < 0 || file >= DESCRIPTORS) return file;
    int copy = fcntl(file, F_DUPFD_CLOEXEC, DESCRIPTORS), cause = errno;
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

static int open_files(run *r, const fr_text *request)
{
    for (int i = REQUEST; i <= ANSWER; i++)
        if (i != PRINTED_ERRORS && (r->files[i] = create_nameless(r)) < 0) return errno;
    return fr__write_pieces(r->files[REQUEST], &(fr_piece){request->data, request->length}, 1);
}

static int spawn(run *r, const char *path)
{
    char host[24];
    snprintf(host, sizeof host, "%ld", (long)getpid());
    posix_spawn_file_actions_t actions;
    int code = posix_spawn_file_actions_init(&actions);
    if (code) return code;
    int count = r->files[IMAGE] == NO_FILE ? IMAGE : DESCRIPTORS;
    for (int i = 0; i < count && !code; i++)
        code = posix_spawn_file_actions_adddup2(&actions,
                                                r->files[i == PRINTED_ERRORS ? PRINTED : i], i);
    if (!code) code = fr__spawn_close_from(&actions, count);
    const char *const arguments[] = {r->program->name, host, NULL};
    if (!code) code = fr__spawn(path, arguments, r->environment, &actions, &r->child);
    posix_spawn_file_actions_destroy(&actions);
    return code;
}

static int start_from_memory(run *r)
{
    int image = create_in_memory(r->program->name, MEMORY_FILE_IS_EXECUTABLE);
    /* Before Linux 6.3 there is no such flag, nor need of it. */
    if (image < 0 && errno == EINVAL) image = create_in_memory(r->program->name, 0);
    if (image < 0) return errno;
    r->files[IMAGE] = image;
    int code = fr__write_pieces(image, &r->program->image, 1);
    if (!code) code = spawn(r, IMAGE_PATH);
    r->files[IMAGE] = NO_FILE;
    close(image);
    return code;
}

static int start_from_folder(run *r, const char *folder)
{
    char path[PATH_MAX];
    int image = create_in_folder(folder, path);
    if (image < 0) return errno;
    int code = fr__write_pieces(image, &r->program->image, 1);
    if (!code && fchmod(image, S_IRWXU) != 0) code = errno;
    close(image);
    if (!code) code = spawn(r, path);
    /* A child that another thread started meanwhile has the file open, until its exec. */
    for (int tries = 0; code == ETXTBSY && tries < MOST_BUSY_TRIES; tries++) {
        fr__sleep_briefly();
        code = spawn(r, path);
    }
    unlink(path);
    return code;
}

static int start(run *r)
{
    int code = start_from_memory(r);
    for (size_t i = 0; code && i < FR_COUNT(r->folders); i++)
        if (r->folders[i]) code = start_from_folder(r, r->folders[i]);
    return code;
}

static fr_error *append_contents(int descriptor, uint64_t most, fr_text *text)
{
    struct stat facts;
    if (FR_SYSTEM_CALL(fstat(descriptor, &facts)) != 0)
        return fr__file_error(errno, "read", "a temporary file");
    fr_file file = fr__file_from(descriptor, "a temporary file", &facts);
    size_t count = (size_t)(file.size < most ? file.size : most), got = 0;
    void *bytes = fr__text_extend(text, count);
    FR_TRY(bytes ? fr__file_read(&file, 0, bytes, count, &got) : fr__no_memory());
    return got == count ? NULL : fr__file_error(EIO, "read", file.path);
}

/* Consumes `error`. */
static fr_error *explain_end(const run *r, fr_error *error)
{
    fr_text printed = {0};
    fr__error_release(append_contents(r->files[PRINTED], MOST_PRINTED_BYTES, &printed));
    error = fr__error_append(error, FR_ERROR_COMPILE, "%s%s", printed.length ? ":\n" : "",
                             fr__text_string(&printed));
    fr__text_free(&printed);
    return error;
}

static fr_error *take_answer(const run *r, const fr_text *written, fr_text *answer)
{
    answer_end end = {.bytes = UINT64_MAX};
    size_t bytes = written->length < sizeof end ? 0 : written->length - sizeof end;
    if (written->length >= sizeof end) memcpy(&end, written->data + bytes, sizeof end);
    if (end.bytes != bytes || end.status > FR_LAST_STATUS)
        return explain_end(
            r, fr__error(FR_ERROR_COMPILE, "'%s' ended without an answer", r->program->name));
    if (end.status) return fr__error((fr_status)end.status, "%.*s", (int)bytes, written->data);
    fr__text_append(answer, written->data, bytes);
    return answer->failed ? fr__no_memory() : NULL;
}

static fr_error *converse(run *r, const fr_text *request, fr_text *answer)
{
    const fr_embedded_program *program = r->program;
    int code = open_files(r, request);
    if (!code) code = start(r);
    if (code) return fr__file_error(code, "run", program->name);
    fr_error *error = fr__await_child(r->child, program->name, program->most_milliseconds, NULL);
    if (error && error->status == FR_ERROR_LIMIT)
        error = fr__error_append(error, error->status, "; %s", program->advice_on_time);
    if (error) return explain_end(r, error);
    fr_text written = {0};
    error = append_contents(r->files[ANSWER], INT_MAX, &written);
    if (!error) error = take_answer(r, &written, answer);
    fr__text_free(&written);
    return error;
}

fr_error *fr__run_embedded(const fr_embedded_program *program, const fr_text *request,
                           fr_text *answer)
{
    run r = {
        .program = program,
        .folders = {program->spare_folder, fr__getenv("TMPDIR"), "/tmp", "/dev/shm"},
        .files = {NO_FILE, NO_FILE, NO_FILE, NO_FILE, NO_FILE},
        .environment = list_variables(program->environment),
    };
    if (!r.environment) return fr__no_memory();
    fr_error *error = converse(&r, request, answer);
    for (int i = 0; i < DESCRIPTORS; i++)
        if (r.files[i] != NO_FILE) close(r.files[i]);
    fr__free(r.environment);
    return error;
}

/* The signal comes when the host's thread ends, and that thread is waiting for this process. */
static bool die_with_host(const char *host)
{
    return prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == fr__parse_digits(host, 10);
}

void fr__serve_request(int argc, char **argv, fr_request_handler *handle)
{
    if (argc != 2 || !die_with_host(argv[1])) _exit(EXIT_FAILURE);
    prctl(PR_SET_NAME, argv[0]);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    close(IMAGE);

    fr_text request = {0}, answer = {0};
    fr_error *error = append_contents(REQUEST, INT_MAX, &request);
    if (!error) error = handle(&request, &answer);
    if (!error && answer.failed) error = fr__no_memory();
    fr_piece body = {answer.data, answer.length};
    if (error) body = (fr_piece){error->message, strlen(error->message)};
    answer_end end = {body.count, error ? error->status : FR_OK};
    /* Drivers' exit handlers have nothing to save, and could only fail. */
    _exit(fr__write_pieces(ANSWER, (fr_piece[]){body, {&end, sizeof end}}, 2) != 0);
}

void fr__set_variable(const char *name, const char *value)
{
    setenv(name, value, true);
}
