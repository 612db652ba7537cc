#include "base/trace.h"

#include "base/posix.h"
#include "base/text.h"
#include "base/thread.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Above every thread's id. */
enum { FIRST_TRACK = 1 << 24 };

static const char opening[] = "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[", ending[] = "\n]}\n";

atomic_int fr__trace_state;

static fr_mutex mutex = FR_MUTEX_INIT; /* Guards the rest. */
static int descriptor = -1;
static off_t ending_at;
static int next_track = FIRST_TRACK, first_own_track = FIRST_TRACK;
static bool is_forked;

static int write_before_ending(const fr_text *text)
{
    if (FR_SYSTEM_CALL(lseek(descriptor, ending_at, SEEK_SET)) < 0) return errno;
    return fr__write_pieces(descriptor, &(fr_piece){text->data, text->length}, 1);
}

/* The old ending had room, even if the disk is now full. */
static int restore_ending(void *unused)
{
    (void)unused;
    bool is_restored = ftruncate(descriptor, ending_at + (off_t)sizeof ending - 1) == 0 &&
                       pwrite(descriptor, ending, sizeof ending - 1, ending_at) >= 0;
    return is_restored ? 0 : errno;
}

static void stop(int cause, const char *verb)
{
    const char *path = fr__getenv("FERRULE_TRACE");
    fr_error *error = fr__file_error(cause, verb, path ? path : "");
    fr__log("FERRULE_TRACE: %s", error->message);
    fr__error_release(error);
    if (descriptor >= 0) fr__close(descriptor);
    descriptor = -1;
    fr__trace_state = FR_TRACE_OFF;
}

/* Consumes `event`, which starts with what separates it from the one before. One write replaces the
 * ending with the event and a new ending. Call with the lock held. */
static void add(fr_text *event)
{
    off_t length = (off_t)event->length;
    fr__text_printf(event, "%s", ending);
    int cause = event->failed || descriptor < 0 ? 0 : write_before_ending(event);
    if (!cause && !event->failed) ending_at += length;
    if (cause) {
        if (ending_at) fr__write_safely(restore_ending, NULL);
        stop(cause, "write");
    }
    fr__text_free(event);
}

static void add_name(const char *separator, const char *kind, int track, const char *name)
{
    fr_text event = {0};
    fr__text_printf(
        &event, "%s\n{\"ph\":\"M\",\"name\":\"%s_name\",\"pid\":%d,\"tid\":%d,\"args\":{\"name\":",
        separator, kind, (int)getpid(), track);
    fr__text_append_json(&event, name);
    fr__text_printf(&event, "}}");
    add(&event);
}

/* EWOULDBLOCK if another process is tracing there. Only a regular file can be truncated. */
static int claim(const char *path)
{
    int opened = fr__avoid_standard_numbers(
        FR_SYSTEM_CALL(open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0666)));
    if (opened < 0) return errno;
    bool is_taken = flock(opened, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK;
    int cause = is_taken ? EWOULDBLOCK : FR_SYSTEM_CALL(ftruncate(opened, 0)) < 0 ? errno : 0;
    if (cause)
        fr__close(opened);
    else
        descriptor = opened;
    return cause;
}

/* Children inherit the variable, so a process that is not the first takes PATH.PID. */
static void start(const char *path)
{
    int cause = is_forked ? EWOULDBLOCK : claim(path);
    if (cause == EWOULDBLOCK) {
        fr_text own = {0};
        fr__text_printf(&own, "%s.%d", path, (int)getpid());
        cause = own.failed ? ENOMEM : claim(own.data);
        fr__text_free(&own);
    }
    ending_at = 0;
    if (!cause) add_name(opening, "process", 0, "Ferrule");
    if (ending_at)
        fr__trace_state = FR_TRACE_ON;
    else if (fr__trace_state != FR_TRACE_OFF)
        stop(cause ? cause : ENOMEM, "open");
}

static void in_child(void)
{
    mutex = (fr_mutex)FR_MUTEX_INIT;
    if (descriptor >= 0) fr__close(descriptor);
    descriptor = -1;
    is_forked = true;
    first_own_track = next_track;
    if (fr__trace_state == FR_TRACE_ON) fr__trace_state = FR_TRACE_UNOPENED;
}

static void watch_forks(void)
{
    fr__on_fork(NULL, NULL, in_child);
}

bool fr__open_trace(void)
{
    static fr_once once = FR_ONCE_INIT;
    if (fr__trace_state != FR_TRACE_UNOPENED) return fr__trace_state == FR_TRACE_ON;
    const char *path = fr__getenv("FERRULE_TRACE");
    if (!path) {
        fr__trace_state = FR_TRACE_OFF;
        return false;
    }
    fr__once(&once, watch_forks);
    fr__lock(&mutex);
    if (fr__trace_state == FR_TRACE_UNOPENED) start(path);
    fr__unlock(&mutex);
    return fr__trace_state == FR_TRACE_ON;
}

int fr__trace_track(atomic_int *track, const char *device)
{
    if (!fr__is_tracing()) return 0;
    fr__lock(&mutex);
    if (*track < first_own_track) {
        fr_text name = {0};
        *track = next_track++;
        fr__text_printf(&name, "%s stream %d", device, *track - first_own_track);
        add_name(",", "thread", *track, fr__text_string(&name));
        fr__text_free(&name);
    }
    fr__unlock(&mutex);
    return *track;
}

/* Not with %f, which follows the locale. */
static void print_thousandths(fr_text *event, const char *key, int64_t count)
{
    fr__text_printf(event, ",\"%s\":%" PRId64 ".%03d", key, count / 1000, (int)(count % 1000));
}

static void print_string(fr_text *event, const char *key, const char *string)
{
    if (!string) return;
    fr__text_printf(event, ",\"%s\":", key);
    fr__text_append_json(event, string);
}

void fr__trace(const fr_span *span)
{
    if (!fr__is_tracing()) return;
    int64_t start = (int64_t)(span->start * 1e9);
    int64_t nanoseconds = fr__greater((int64_t)(span->end * 1e9) - start, 0);
    fr_text event = {0};
    fr__text_printf(&event, ",\n{\"ph\":\"X\",\"pid\":%d,\"tid\":%d", (int)getpid(),
                    span->track ? span->track : (int)syscall(SYS_gettid));
    print_string(&event, "cat", span->category);
    print_string(&event, "name", span->name);
    print_thousandths(&event, "ts", start);
    print_thousandths(&event, "dur", nanoseconds);
    fr__text_printf(&event, ",\"args\":{\"bytes\":%" PRIu64, span->bytes);
    if (span->bytes && nanoseconds)
        print_thousandths(&event, "GB/s",
                          (int64_t)(1e3 * (double)span->bytes / (double)nanoseconds));
    print_string(&event, "device", span->device);
    print_string(&event, "detail", span->detail);
    fr__text_printf(&event, "}}");
    fr__lock(&mutex);
    add(&event);
    fr__unlock(&mutex);
}
