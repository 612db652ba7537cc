/* What must hold for the outcome of any call. */
#include "misuse/arguments.h"
#include "misuse/campaign.h"
#include "misuse/loans.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MESSAGE_BYTES = 512, EXPLANATION_BYTES = 1 << 16 };

/* Messages that state a cause, and belong to no one function. */
static const char *const causes[] = {
    "error: kernel '", "out of memory on ", "': load: ", /* After the name of an archive's array. */
};

/* A variant, such as fr_archive_load_at, may go by a part of its name. */
static bool names(const char *message, const row *function)
{
    char first_word[64], name[64];
    snprintf(first_word, sizeof first_word, "_%.*s_", (int)strcspn(message, ": "), message);
    snprintf(name, sizeof name, "%s_", function->name);
    return strstr(name, first_word);
}

/* Work behind an event that has failed fails with it, so any call may pass such an error on. */
static bool is_passed_on(const call *c, const char *message)
{
    bool comes_late = c->status == FR_ERROR_INDEX || c->status == FR_ERROR_NUMERIC ||
                      c->status == FR_ERROR_UNAVAILABLE;
    size_t count;
    const row *rows = all_rows(&count);
    for (const row *r = rows; r < rows + count; r++)
        if ((c->may_inherit || comes_late || r->traits & MAKES_AN_EVENT) && names(message, r))
            return true;
    return false;
}

static bool states_cause(const char *message)
{
    for (size_t i = 0; i < COUNT_OF(causes); i++)
        if (strstr(message, causes[i])) return true;
    return false;
}

/* The host may fail an event with any status. */
static bool is_the_hosts(const char *message)
{
    return strstr(message, HOST_FAILURE) || strstr(message, "the host failed an event");
}

/* No argument can bring these about: they are Ferrule's own faults, or a driver's. */
static bool is_unjustifiable(fr_status status)
{
    return status == FR_ERROR_INTERNAL || status == FR_ERROR_COMPILE || status == FR_ERROR_DEVICE ||
           status == FR_ERROR_DEVICE_LOST || status == FR_ERROR_FORKED ||
           strncmp(fr_status_name(status), "FR_ERROR_", strlen("FR_ERROR_")) != 0;
}

void check_late_error(call *c, fr_status status)
{
    if (status != FR_OK && is_unjustifiable(status) && !is_the_hosts(fr_last_error()))
        complain(c, "then came %s: %.500s", fr_status_name(status), fr_last_error());
}

/* A stand-in has room for a status alone, and so gives that status's general message. */
static bool is_general(const char *message)
{
    return !strchr(message, ':');
}

static void check_error(call *c, const char *message)
{
    bool is_explained = names(message, c->row) || is_passed_on(c, message) || is_general(message) ||
                        (c->row->traits & NAMES_ITS_INPUT && c->status != FR_ERROR_STALE_HANDLE);
    if (is_the_hosts(message)) return;
    if (is_unjustifiable(c->status) || !*message || !(is_explained || states_cause(message)) ||
        strstr(message, "(null)"))
        complain(c, "its message is \"%.500s\"", message);
}

static void conclude(call *c, bool has_accepted)
{
    if (campaign.plan.traces)
        printf("%d: -> %.200s\n", this_caller->number, has_accepted ? "" : fr_last_error());
    if (has_accepted && c->flaw) complain(c, "it accepted %s", c->flaw);
    atomic_fetch_add_explicit(has_accepted ? &c->row->successes : &c->row->refusals, 1,
                              memory_order_relaxed);
    for (size_t i = 0; i < c->output_count; i++)
        c->outputs[i].check(c, &c->outputs[i]);
}

void judge_answer(call *c, bool has_accepted)
{
    conclude(c, has_accepted);
}

void judge_status(call *c, const void *result, size_t bytes)
{
    memcpy(&c->status, result, bytes);
    if (c->status != FR_OK) check_error(c, fr_last_error());
    conclude(c, c->status == FR_OK);
}

void judge_scope(call *c, const void *result, size_t bytes)
{
    fr_scope scope;
    memcpy(&scope, result, bytes);
    JUDGE(fr_scope_status(scope));
    keep_handle(c->status == FR_OK ? SCOPES : FAILED_SCOPES, scope.id);
}

/* A refusal has ended its event only once the work that did start has. */
void judge_event(call *c, const void *result, size_t bytes)
{
    fr_event event;
    memcpy(&event, result, bytes);
    bool has_ended;
    fr_status status = fr_event_poll(event, &has_ended);
    while (c->flaw && !has_ended) {
        c->has_nested_calls = true;
        fr_event_wait(event, FR_FOREVER);
        status = fr_event_poll(event, &has_ended);
    }
    JUDGE(status);
    /* It could spread any function's message to any array, which would blind check_error. */
    if (c->flaw && c->may_inherit)
        release_handle(EVENTS, event.id);
    else
        keep_handle(EVENTS, event.id);
}

static bool would_store_whole(const char *explanation, const fr_array_info *x)
{
    char line[64 + 22 * FR_MAX_RANK];
    int length = snprintf(line, sizeof line, "result %s(", fr_dtype_name(x->dtype));
    for (int64_t axis = 0; axis < x->rank; axis++)
        length += snprintf(line + length, sizeof line - (size_t)length, "%s%" PRId64,
                           axis ? ", " : "", x->shape[axis]);
    return strstr(explanation, line);
}

/* Plans the array, and tells from that whether reading it would take next to no time. */
static bool is_hopeless(call *c, const operand *x)
{
    static _Thread_local char text[EXPLANATION_BYTES];
    if (x->info.size == 0) return true;
    c->has_nested_calls = true;
    fr_status status = fr_explain(&x->array, 1, text, sizeof text, NULL);
    if (status != FR_OK) {
        check_late_error(c, status);
        return status == FR_ERROR_LIMIT || status == FR_ERROR_PLACEHOLDER ||
               strstr(fr_last_error(), "its largest allocation");
    }
    bool is_too_large = x->info.size > MEMORY_LIMIT / (int64_t)fr_dtype_size(x->info.dtype);
    return strstr(text, "too much work") ||
           (is_too_large && (text[0] == '0' || would_store_whole(text, &x->info)));
}

static void take_sound_result(call *c, const operand *x)
{
    fr_ints shape = {x->info.shape, x->info.rank};
    EXPECT(shape.count >= 0 && shape.count <= FR_MAX_RANK && span_of(shape) <= 0x1p56);
    EXPECT(x->info.size == test_shape_size(shape));
    if (c->is_heavy || span_of(shape) > LIGHT_ELEMENTS) {
        pool into = is_hopeless(c, x) ? HOPELESS_ARRAYS : HEAVY_ARRAYS;
        if (into == HOPELESS_ARRAYS && one_in(3)) check_late_error(c, fr_eval(&x->array, 1));
        keep_handle(into, x->array.id);
    } else if (c->is_link && !c->link.id) {
        c->link = x->array;
    } else {
        if (one_in(3)) {
            check_unchanged(c, x->array);
            if (c->subject.array.id) check_unchanged(c, c->subject.array);
        }
        keep_handle(ARRAYS, x->array.id);
    }
}

void take_results(call *c, const fr_array *arrays, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        operand x = describe(arrays[i]);
        fr_status carried = x.info.dtype ? FR_OK : fr_array_status(x.array);
        /* Another thread may have closed the scope. */
        bool may_be_gone = carried == FR_ERROR_STALE_HANDLE && fr_scope_status(c->scope) != FR_OK;
        if (carried != c->status && !may_be_gone)
            complain(c, "result %zu carries %s", i, fr_status_name(carried));
        if (x.info.dtype)
            take_sound_result(c, &x);
        else
            keep_handle(FAILED_ARRAYS, x.array.id);
    }
}

void judge_arrays(call *c, const void *result, size_t bytes)
{
    const fr_array *arrays = result;
    char reported[MESSAGE_BYTES], carried[MESSAGE_BYTES];
    snprintf(reported, sizeof reported, "%s", fr_last_error());
    fr_array_info info = {.struct_size = sizeof info};
    c->status = fr_array_get_info(arrays[0], &info);
    fr_array_error(arrays[0], carried, sizeof carried);
    bool is_gone = strncmp(carried, "array_error:", strlen("array_error:")) == 0;
    if (is_gone) {
        c->status = FR_ERROR_STALE_HANDLE;
        EXPECT(fr_scope_status(c->scope) != FR_OK);
        return;
    }
    if (c->status != FR_OK) check_error(c, reported);
    if (c->status != FR_OK && !is_stand_in(arrays[0].id) && strcmp(reported, carried) != 0)
        complain(c, "it carries \"%s\", but fr_last_error gave \"%s\"", carried, reported);
    conclude(c, c->status == FR_OK);
    take_results(c, arrays, bytes / sizeof *arrays);
}
