/* Each process has a thread of ours, its keeper, which starts it, talks to it, and reaps it when it
 * has been idle for long enough. So it neither dies with a caller's thread nor outlives its use. */
#include "base/embedded/channel.h"
#include "base/posix.h"
#include "base/system.h"
#include "base/thread.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_PRINTED_BYTES = 2000, EXIT_PATIENCE_MILLISECONDS = 2000 };
/* Whatever a vendor's code leaks goes with the process. */
enum { MOST_REQUESTS = 100 };

typedef struct {
    const fr_embedded_program *program;
    const fr_text *request;
    fr_text *answer;
    fr_error *error;
    bool is_done;
} errand;

typedef struct keeper {
    struct keeper *next; /* Among the idle ones. */
    uint64_t kind;
    errand *errand;
    fr_embedded_process process;
    int requests; /* That the process has been given; 0 without one. */
} keeper;

static struct {
    fr_mutex lock;
    fr_condition changed;
    keeper *idle;
    int resting; /* Keepers that have a process and no errand. */
    bool is_exiting;
} pool = {.lock = FR_MUTEX_INIT, .changed = FR_CONDITION_INIT};

static int empty(int file)
{
    return FR_SYSTEM_CALL(ftruncate(file, 0)) == 0 && lseek(file, 0, SEEK_SET) == 0 ? 0 : errno;
}

static int send_request(const fr_embedded_process *process, const fr_text *request)
{
    int cause = empty(process->request);
    if (!cause) cause = empty(process->printed);
    if (!cause) cause = empty(process->answer);
    if (!cause)
        cause = fr__write_pieces(process->request, &(fr_piece){request->data, request->length}, 1);
    if (!cause) cause = fr__ring_channel(process->child.doorbell);
    return cause == EPIPE ? 0 : cause; /* Waiting will tell how it ended. */
}

/* Consumes `error`, which is NULL if the host has hidden the cause. */
static fr_error *explain_end(const fr_embedded_program *program, int printed_file, fr_error *error)
{
    if (!error) error = fr__error(FR_ERROR_COMPILE, "'%s' ended without an answer", program->name);
    if (error->status == FR_ERROR_LIMIT)
        error = fr__error_append(error, FR_ERROR_COMPILE, "; %s", program->advice_on_time);
    fr_text printed = {0};
    fr__error_release(fr__read_channel(printed_file, MOST_PRINTED_BYTES, &printed));
    if (printed.length) error = fr__error_append(error, error->status, ":\n%s", printed.data);
    fr__text_free(&printed);
    return error;
}

static fr_error *take_answer(int file, fr_text *answer)
{
    fr_text written = {0};
    fr_error *error = fr__read_channel(file, INT_MAX, &written);
    fr_answer_head head = {.status = UINT8_MAX};
    if (!error && written.length >= sizeof head) memcpy(&head, written.data, sizeof head);
    const char *body = fr__text_string(&written) + (head.status == UINT8_MAX ? 0 : sizeof head);
    if (!error && head.status > FR_LAST_STATUS)
        error = fr__error(FR_ERROR_COMPILE, "a helper process garbled its answer");
    if (!error && head.status) error = fr__error(head.status, "%s", body);
    if (!error) fr__text_append(answer, body, written.length - sizeof head);
    fr__text_free(&written);
    return !error && answer->failed ? fr__no_memory() : error;
}

static bool has_begun_answer(const fr_embedded_process *process)
{
    return lseek(process->answer, 0, SEEK_CUR) != 0;
}

static void dismiss(keeper *k)
{
    if (k->requests) fr__stop_embedded(&k->process);
    k->requests = 0;
}

static fr_error *converse(keeper *k, const errand *e)
{
    fr_child *child = &k->process.child;
    bool was_idle = k->requests > 0;
    if (!was_idle) FR_TRY(fr__start_embedded(e->program, &k->process));
    k->requests++;
    int cause = send_request(&k->process, e->request);
    if (cause) {
        dismiss(k);
        return fr__file_error(cause, "write to", e->program->name);
    }
    fr_error *error = fr__await_child(child, e->program->most_milliseconds);
    if (!child->has_ended) return take_answer(k->process.answer, e->answer);

    /* One that was killed while it was idle says nothing of this request. */
    bool is_beside_the_point =
        was_idle && !has_begun_answer(&k->process) && (!error || error->status != FR_ERROR_LIMIT);
    error = explain_end(e->program, k->process.printed, error);
    dismiss(k);
    if (!is_beside_the_point) return error;
    fr__error_release(error);
    return converse(k, e);
}

/* With the lock. False if no errand comes. */
static bool await_errand(keeper *k, int milliseconds)
{
    k->next = pool.idle;
    pool.idle = k;
    pool.resting++;
    double deadline = fr__now() + 1e-3 * milliseconds;
    while (!k->errand && !pool.is_exiting && fr__now() < deadline)
        fr__wait_for(&pool.changed, &pool.lock, 1 + (int)(1e3 * (deadline - fr__now())));
    if (!k->errand) {
        keeper **link = &pool.idle;
        while (*link != k)
            link = &(*link)->next;
        *link = k->next;
        fr__unlock(&pool.lock);
        dismiss(k);
        fr__lock(&pool.lock);
    }
    pool.resting--;
    fr__wake_all(&pool.changed);
    return k->errand;
}

static void keep(void *first_errand)
{
    keeper k = {.errand = first_errand};
    k.kind = k.errand->program->kind;
    for (bool has_errand = true; has_errand;) {
        errand *e = k.errand;
        int idle_milliseconds = e->program->idle_milliseconds;
        e->error = converse(&k, e);
        if (!idle_milliseconds || k.requests == MOST_REQUESTS) dismiss(&k);
        fr__lock(&pool.lock);
        k.errand = NULL;
        e->is_done = true;
        fr__wake_all(&pool.changed);
        has_errand = k.requests && await_errand(&k, idle_milliseconds);
        fr__unlock(&pool.lock);
    }
}

/* They would die anyway, but as orphans, which not every container reaps. */
static void dismiss_idle_processes(void)
{
    fr__lock(&pool.lock);
    pool.is_exiting = true;
    fr__wake_all(&pool.changed);
    while (pool.resting && fr__wait_for(&pool.changed, &pool.lock, EXIT_PATIENCE_MILLISECONDS)) {
    }
    fr__unlock(&pool.lock);
}

static void forget_keepers(void)
{
    pool = (__typeof__(pool)){.lock = FR_MUTEX_INIT, .changed = FR_CONDITION_INIT};
}

__attribute__((constructor)) static void register_handlers(void)
{
    (void)atexit(dismiss_idle_processes);
    fr__on_fork(NULL, NULL, forget_keepers);
}

static keeper *take_idle_keeper(uint64_t kind)
{
    keeper **link = &pool.idle;
    while (*link && (*link)->kind != kind)
        link = &(*link)->next;
    keeper *k = *link;
    if (k) *link = k->next;
    return k;
}

fr_error *fr__run_embedded(const fr_embedded_program *program, const fr_text *request,
                           fr_text *answer)
{
    errand e = {program, request, .answer = answer};
    fr__lock(&pool.lock);
    keeper *k = take_idle_keeper(program->kind);
    if (k) k->errand = &e;
    fr_error *refusal = k ? NULL : fr__thread_start("ferrule-keeper", keep, &e, NULL);
    fr__wake_all(&pool.changed);
    while (!refusal && !e.is_done)
        fr__wait(&pool.changed, &pool.lock);
    fr__unlock(&pool.lock);
    return refusal ? refusal : e.error;
}
