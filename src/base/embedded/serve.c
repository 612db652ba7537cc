/* The program's side, and what both sides do with their channels. */
#include "base/embedded/channel.h"
#include "base/posix.h"

#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

fr_error *fr__read_channel(int descriptor, uint64_t most, fr_text *text)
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

int fr__ring_channel(int doorbell)
{
    return FR_SYSTEM_CALL(send(doorbell, "", 1, MSG_NOSIGNAL)) == 1 ? 0 : errno;
}

static bool die_with_host(const char *host)
{
    return prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == fr__parse_digits(host, 10);
}

static bool answer_request(fr_request_handler *handle)
{
    fr_answer_head head = {.has_begun = true};
    if (fr__write_pieces(FR_CHANNEL_ANSWER, &(fr_piece){&head.has_begun, 1}, 1)) return false;
    fr_text request = {0}, answer = {0};
    fr_error *error = fr__read_channel(FR_CHANNEL_REQUEST, INT_MAX, &request);
    if (!error) error = handle(&request, &answer);
    if (!error && answer.failed) error = fr__no_memory();
    head.status = error ? error->status : FR_OK;
    fr_piece pieces[] = {{&head.status, 1}, {answer.data, answer.length}};
    if (error) pieces[1] = (fr_piece){error->message, strlen(error->message)};
    int cause = fr__write_pieces(FR_CHANNEL_ANSWER, pieces, FR_COUNT(pieces));
    fr__error_release(error);
    fr__text_free(&request);
    fr__text_free(&answer);
    return !cause && !fr__ring_channel(FR_CHANNEL_DOORBELL);
}

/* It skips drivers' exit handlers, which have nothing to save, and could only fail. */
void fr__serve_requests(int argc, char **argv, fr_request_handler *handle)
{
    if (argc != 2 || !die_with_host(argv[1])) _exit(EXIT_FAILURE);
    prctl(PR_SET_NAME, argv[0]);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    close(FR_CHANNEL_IMAGE);
    for (char ring; FR_SYSTEM_CALL(read(FR_CHANNEL_DOORBELL, &ring, 1)) == 1;)
        if (!answer_request(handle)) _exit(EXIT_FAILURE);
    _exit(EXIT_SUCCESS);
}

void fr__set_variable(const char *name, const char *value)
{
    setenv(name, value, true);
}
