#include "trial.h"

#include "support/events.h"
#include "wrapper.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* A pool or a table grows once, but a leak each time. */
enum { LEAKS_IN_A_ROW = 3 };

static const scenario *swept;
static agenda *shared;
static census usual;
static atomic_bool has_failed;
static bool is_recovering;

const char *trial_name(fault trial)
{
    static _Thread_local char name[96];
    if (!trial.nth) return "no failure";
    snprintf(name, sizeof name, "call %u of %s%s", trial.nth, fault_name(trial.kind),
             trial.is_persistent ? " and all after it" : "");
    return name;
}

WRAPPER(test_check, bool, bool passed, const char *file, int line, const char *format, ...)
{
    if (passed) return true;
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (!shared) return __real_test_check(false, file, line, "%s", message);
    has_failed = true;
    return __real_test_check(false, file, line, "%s: %s", trial_name(shared->current), message);
}

bool sweep_is_undisturbed(void)
{
    return !is_recovering && !inject_has_fired();
}

static void run_scenario(void)
{
    outcome_begin_run();
    threads_run_on_new(swept->run);
}

static void clear_cache(void)
{
    CHECK_OK(fr_cache_clear());
}

static census come_to_rest(void)
{
    census counted = census_take();
    if (swept->has_empty_cache) threads_run_on_new(clear_cache);
    return counted;
}

static census run_unhindered(void)
{
    run_scenario();
    return come_to_rest();
}

static bool is_new_place(uint64_t place)
{
    size_t slot = place % MOST_PLACES;
    while (shared->places[slot] && shared->places[slot] != place)
        slot = (slot + 1) % MOST_PLACES;
    bool is_new = !shared->places[slot];
    shared->places[slot] = place;
    return is_new;
}

static void survey(int kind, int depth)
{
    inject_survey(kind, depth);
    run_scenario();
    inject_disarm();
    uint32_t count = inject_surveyed_count();
    REQUIRE(count <= MOST_SURVEYED_CALLS);
    for (uint32_t nth = 1; nth <= count; nth++) {
        /* Each library is loaded from the same place. */
        uint64_t place = inject_surveyed_place(nth) + swept->is_first_use;
        if (depth && kind != FAULT_LOADING && !is_new_place(place)) continue;
        REQUIRE(shared->count + 2 <= MOST_TRIALS);
        if (kind != FAULT_LOSS) shared->trials[shared->count++] = (fault){kind, nth, false};
        if (kind != FAULT_GROWTH) shared->trials[shared->count++] = (fault){kind, nth, true};
    }
    come_to_rest();
}

static void compute_on_the_cpu(void)
{
    test_lane lane = test_open_lane("cpu");
    CHECK(test_read_one(fr_sum(lane.scope, fr_arange(lane.scope, 0, 5, 1, 0), FR_ALL_AXES, 0)) ==
          10);
    test_close_lane(lane);
}

/* False if the device is lost, and there is nothing to count. */
static bool fail_and_recover(fault trial, tally *counts, census *after)
{
    if (trial.kind == FR_FAULT_NONE) {
        *after = run_unhindered();
        return true;
    }
    inject_arm(trial);
    run_scenario();
    counts->failures += inject_has_fired();
    counts->errors += outcome_was_error();
    bool may_be_lost = inject_has_fired() && trial.kind == FAULT_LOSS;
    inject_disarm();
    /* It runs with whatever the failure has left in the caches. */
    if (!census_has_lost_device() && !may_be_lost) {
        is_recovering = true;
        *after = run_unhindered();
        is_recovering = false;
        if (swept->is_first_use) *after = run_unhindered();
        return true;
    }
    CHECK_THAT(may_be_lost, "the device is lost");
    threads_run_on_new(compute_on_the_cpu);
    census_take();
    return false;
}

/* The first kind of which there is more, or HELD_KINDS. */
static int first_excess(census now, census before)
{
    int kind = 0;
    while (kind < HELD_KINDS && now.held[kind] <= before.held[kind])
        kind++;
    return kind;
}

/* Returns whether the process can have another. */
static bool run_trial(fault trial)
{
    tally repeated = {0};
    for (int tries = 1;; tries++) {
        tally *counts = tries == 1 ? &shared->tallies[trial.kind] : &repeated;
        census after, before = usual;
        if (!fail_and_recover(trial, counts, &after)) return false;
        usual = after;
        int kind = first_excess(after, before);
        if (kind == HELD_KINDS) return true;
        if (tries < LEAKS_IN_A_ROW && !swept->is_first_use) continue;
        CHECK_THAT(false, "%ld %s leak", after.held[kind] - before.held[kind], census_name(kind));
        return true;
    }
}

bool trials_run(const scenario *to_sweep, agenda *with_parent)
{
    swept = to_sweep;
    shared = with_parent;
    shared->current = (fault){0};
    alarm(5 * (unsigned)TEST_PATIENCE);
    if (swept->prepare) threads_run_on_new(swept->prepare);
    usual = swept->is_first_use ? shared->usual : run_unhindered();
    for (bool goes_on = true; goes_on && !has_failed && shared->next < shared->count;) {
        fault trial = shared->current = shared->trials[shared->next++];
        alarm(5 * (unsigned)TEST_PATIENCE);
        if (trial.kind == FR_FAULT_NONE && swept->is_first_use) {
            run_unhindered();
            shared->usual = run_unhindered();
        } else if (trial.kind == FR_FAULT_NONE || trial.nth) {
            goes_on = run_trial(trial);
        } else {
            survey(trial.kind, sweep_depth(swept, trial.kind));
        }
        goes_on &= !swept->is_first_use;
    }
    return !has_failed;
}
