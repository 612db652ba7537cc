#include "misuse/loans.h"

#include "misuse/campaign.h"

#include <stdlib.h>

enum { MAX_NESTING = 3 };

static loan *loans[MAX_THREADS];

loan *new_loan(const call *c)
{
    loan *l = calloc(1, sizeof *l);
    if (!l) abort();
    l->lent_to = c->row->name;
    l->next = loans[this_caller->number];
    return loans[this_caller->number] = l;
}

void run_as_host_code(void)
{
    if (!this_caller || this_caller->is_releasing) {
        complain(NULL, "the host's code ran %s",
                 this_caller ? "inside a release" : "on a thread that did not ask for it");
        return;
    }
    int depth = 0;
    for (const call *c = this_caller->current; c; c = c->outer)
        depth++;
    for (int64_t n = depth > 0 && depth < MAX_NESTING ? draw(0, 2) : 0; n > 0; n--)
        make_call(NULL);
}

void end_loan(void *context)
{
    loan *l = context;
    if (atomic_fetch_add_explicit(&l->deletions, 1, memory_order_relaxed) > 0) return;
    for (size_t i = 0; i < COUNT_OF(l->blocks); i++)
        free(l->blocks[i]);
    if (l->lease.id) fr_lease_release(l->lease);
    run_as_host_code();
}

static void hear(loan *l, fr_status status, const char *message, bool is_last)
{
    if (l->has_had_last_callback || l->deletions)
        complain(NULL, "%s: a callback ran again, or after its destructor", l->lent_to);
    l->has_had_last_callback = is_last;
    run_as_host_code();
    /* The message outlasts whatever the callback does. */
    if (!message || (*message == 0) != (status == FR_OK))
        complain(NULL, "%s: a callback got %s with a wrong message", l->lent_to,
                 fr_status_name(status));
}

void on_event(void *context, fr_status status, const char *message)
{
    hear(context, status, message, true);
}

void on_notice(void *context, fr_status status, const char *message)
{
    hear(context, status, message, status != FR_ERROR_DEVICE);
}

void settle_loans(void)
{
    for (int thread = 0; thread < MAX_THREADS; thread++) {
        while (loans[thread]) {
            loan *l = loans[thread];
            if (l->deletions != 1)
                complain(NULL, "%s: a deleter ran %d times", l->lent_to, l->deletions);
            if (l->has_had_last_callback != l->is_watch)
                complain(NULL, "%s: a callback %s", l->lent_to,
                         l->is_watch ? "never ran" : "ran though it was refused");
            loans[thread] = l->next;
            free(l);
        }
    }
}
