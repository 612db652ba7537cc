/* The table of rows, and the life of one call. */
#include "misuse/arguments.h"
#include "misuse/campaign.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MAX_ROWS = 1024, OFTEN_WEIGHT = 6, MAX_COMPLAINTS = 40, LONG_LIST = 70 };

/* Of the thread's own processor time. A loop over an absurd extent takes far more, and so
 * may a plan that loads a vendor's library. */
static const double quick_seconds = 3, quick_seconds_with_vendors = 40;

static row rows[MAX_ROWS];
static size_t row_count;

void add_row(const char *name, unsigned traits, void (*run)(call *c))
{
    if (row_count == MAX_ROWS) abort();
    rows[row_count++] = (row){name, traits, .run = run};
}

row *all_rows(size_t *count)
{
    *count = row_count;
    return rows;
}

row *row_named(const char *name)
{
    for (size_t i = 0; i < row_count; i++)
        if (strcmp(rows[i].name, name) == 0) return &rows[i];
    return NULL;
}

int64_t draw(int64_t low, int64_t high)
{
    return test_random_int(&this_caller->random, low, high);
}

bool one_in(int64_t n)
{
    return draw(1, n) == 1;
}

bool is_wild(const call *c)
{
    return draw(1, 100) <= c->wildness;
}

void note(call *c, const char *format, ...)
{
    size_t used = strlen(c->notes);
    if (used + 2 >= sizeof c->notes) return;
    c->notes[used] = ' ';
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(c->notes + used + 1, sizeof c->notes - used - 1, format, arguments);
    va_end(arguments);
    if (campaign.plan.traces) printf("%d:   %s\n", this_caller->number, c->notes + used);
}

void flaw(call *c, const char *what)
{
    c->flaw = what;
    note(c, "<%s>", what);
}

void complain(const call *c, const char *format, ...)
{
    if ((c && c->row->complaints++ > 0) || campaign.failures++ >= MAX_COMPLAINTS) return;
    char problem[768];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    if (c)
        printf("%s gave %s: %s\n    drawn:%s\n", c->row->name, fr_status_name(c->status), problem,
               c->notes);
    else
        printf("%s\n", problem);
}

void *borrowed(call *c, size_t bytes)
{
    void *block = malloc(bytes); /* NOLINT(clang-analyzer-unix.API): 0 bytes are meant. */
    if (!block || c->block_count == COUNT_OF(c->blocks)) abort();
    return c->blocks[c->block_count++] = memset(block, POISON, bytes);
}

void *borrowed_copy(call *c, const void *original, size_t bytes)
{
    return memcpy(borrowed(c, bytes), original, bytes);
}

fr_array temporary(call *c, fr_array array)
{
    /* Any more are left to their scope. */
    if (c->temporary_count < COUNT_OF(c->temporaries)) c->temporaries[c->temporary_count++] = array;
    return array;
}

static double thread_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* About a third of all calls might compile something. */
static bool draw_may_compile(void)
{
    const campaign_plan *plan = &campaign.plan;
    return draw(1, plan->calls / 3 + 1) <= plan->compiling_calls;
}

static void run(call *c)
{
    caller *self = this_caller;
    c->outer = self->current;
    if (c->outer) c->outer->has_nested_calls = true;
    self->current = c;
    c->count = (size_t)(is_wild(c) ? draw(0, one_in(4) ? LONG_LIST : 6) : draw(1, 3));
    c->may_compile = draw_may_compile();
    atomic_store_explicit(&self->function, c->row->name, memory_order_relaxed);
    if (campaign.plan.traces) printf("%d: %s\n", self->number, c->row->name);

    double start = thread_seconds();
    c->row->run(c);
    double seconds = thread_seconds() - start;
    bool is_quick = !(c->row->traits & (READS | COMPUTES)) && !c->has_nested_calls;
    double allowed = campaign.compiles ? quick_seconds_with_vendors : quick_seconds;
    if (is_quick && seconds > allowed) complain(c, "it took %.0f s", seconds);

    for (size_t i = 0; i < c->block_count; i++)
        free(c->blocks[i]);
    for (size_t i = 0; i < c->temporary_count; i++)
        release_handle(ARRAYS, c->temporaries[i].id);
    self->current = c->outer;
    atomic_fetch_add_explicit(&self->calls, 1, memory_order_relaxed);
}

static row *random_row(unsigned traits)
{
    for (;;) {
        row *drawn = &rows[draw(0, (int64_t)row_count - 1)];
        if ((drawn->traits & traits) == traits && (drawn->traits & OFTEN || one_in(OFTEN_WEIGHT)))
            return drawn;
    }
}

/* One wild argument hides the next, so most calls have few or none. */
static int draw_wildness(void)
{
    static const int percentages[] = {0, 0, 0, 5, 15, 15, 30, 60};
    return PICK(percentages);
}

void make_call(row *chosen)
{
    make_call_as_wild_as(draw_wildness(), chosen ? chosen : random_row(0));
}

void make_call_as_wild_as(int wildness, row *chosen)
{
    run(&(call){.row = chosen, .wildness = wildness});
}

fr_array random_link(call *c, operand x)
{
    call link = {random_row(MAKES_ARRAYS), .is_link = true, .scope = live_scope(c), .subject = x};
    if (!(link.row->traits & FACTORISES) || campaign.plan.checks_values) run(&link);
    return link.link.id ? temporary(c, link.link) : x.array;
}
