/* Random misuse of every public function; see call.h. Each campaign is a process of its own, which
 * must end well and print nothing but its count of calls.
 *
 *   FERRULE_TEST_LEVEL      quick, normal or full.
 *   FERRULE_TEST_SEED       The first seed; 1 if unset. A lone thread repeats its calls, unless
 *                           late errors come in another order; several interleave anew each time.
 *   FERRULE_TEST_SEEDS      How many seeds to run, one after another.
 *   FERRULE_TEST_CALLS      The calls for each seed.
 *   FERRULE_TEST_COMPILING  About how many of those may compile new kernels for a device.
 *   FERRULE_TEST_VALUES     0 for a driver whose kernels do nothing.
 *   FERRULE_TEST_CAMPAIGN   1 runs the named campaign in this process, as for a debugger.
 *   FERRULE_TEST_TRACE      1 prints each call with its arguments. */
#include "misuse/campaign.h"
#include "support/start.h"
#include "support/test.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct {
    const char *name;
    int threads;
    bool has_vast_arrays;
} kinds[] = {{"alone", 1, false}, {"vast", 2, true}, {"crowd", 4, false}};

static const struct {
    const char *name;
    long calls, compiling_calls;
} levels[] = {{"normal", 12000, 1}, {"quick", 4000, 0}, {"full", 70000, 4}};

/* A sanitizer writes to the shadow of a huge allocation, even if nothing then uses that. */
#define MODEST_ALLOCATIONS "allocator_may_return_null=1:max_allocation_size_mb=512"

const char *__asan_default_options(void)
{
    return MODEST_ALLOCATIONS;
}

const char *__tsan_default_options(void)
{
    return MODEST_ALLOCATIONS;
}

/* glibc frees an ended thread's variables from another thread, under a lock that TSan misses. */
const char *__tsan_default_suppressions(void)
{
    return "race:_dl_deallocate_tls\n";
}

static long setting(const char *name, long otherwise)
{
    const char *text = getenv(name);
    return text && *text ? strtol(text, NULL, 10) : otherwise;
}

static bool make_plan(int kind, campaign_plan *plan)
{
    const char *name = getenv("FERRULE_TEST_LEVEL");
    size_t level = 0;
    while (name && *name && level < COUNT_OF(levels) && strcmp(levels[level].name, name) != 0)
        level++;
    if (!CHECK_THAT(level < COUNT_OF(levels), "FERRULE_TEST_LEVEL is not quick, normal or full"))
        return false;
    *plan = (campaign_plan){
        .seed = (uint64_t)setting("FERRULE_TEST_SEED", 1),
        .threads = kinds[kind].threads,
        .calls = setting("FERRULE_TEST_CALLS", levels[level].calls),
        .compiling_calls = setting("FERRULE_TEST_COMPILING", levels[level].compiling_calls),
        .has_vast_arrays = kinds[kind].has_vast_arrays,
        .checks_values = setting("FERRULE_TEST_VALUES", 1),
        .traces = setting("FERRULE_TEST_TRACE", 0),
    };
    return true;
}

/* Its standard output and error both go to `output`. */
static pid_t start_child(int kind, uint64_t seed, FILE **output)
{
    char name[32], seed_text[24];
    snprintf(name, sizeof name, "campaign/%s", kinds[kind].name);
    snprintf(seed_text, sizeof seed_text, "%llu", (unsigned long long)seed);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) abort();
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);

    size_t count = 0;
    while (environ[count])
        count++;
    char seed_setting[48], **environment = calloc(count + 4, sizeof *environment);
    snprintf(seed_setting, sizeof seed_setting, "FERRULE_TEST_SEED=%s", seed_text);
    environment[0] = seed_setting;
    environment[1] = "FERRULE_TEST_CAMPAIGN=1";
    environment[2] = "FERRULE_TEST_SHARD=";
    memcpy(environment + 3, environ, count * sizeof *environment);
    pid_t child;
    if (!test_start(&child, THIS_PROGRAM, &actions, (char *[]){"misuse", name, NULL}, environment))
        abort();
    free(environment);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    *output = fdopen(ends[0], "r");
    return child;
}

/* Gives the number of calls, or 0 after a failure. */
static long run_child(int kind, const campaign_plan *plan)
{
    FILE *output;
    pid_t child = start_child(kind, plan->seed, &output);
    long calls = 0, other_lines = 0;
    for (char line[4096], *end; fgets(line, sizeof line, output);) {
        long number = strtol(line, &end, 10);
        if (strcmp(end, " calls\n") == 0) {
            calls = number;
            continue;
        }
        if (strstr(line, "Sanitizer failed to allocate")) continue; /* And malloc gave NULL. */
        fputs(line, stdout);
        other_lines++;
    }
    fclose(output);
    int status = -1;
    waitpid(child, &status, 0);
    const char *device = getenv("FERRULE_DEVICE");
    bool is_sound =
        CHECK_THAT(status == 0 && calls >= plan->calls / 2 && !other_lines,
                   "the campaign printed %ld lines, and its wait status is %#x. Replay it with\n"
                   "FERRULE_DEVICE=%s FERRULE_TEST_SEED=%llu FERRULE_TEST_CALLS=%ld "
                   "FERRULE_TEST_COMPILING=%ld "
                   "FERRULE_TEST_VALUES=%d FERRULE_TEST_CAMPAIGN=1 misuse campaign/%s",
                   other_lines, status, device ? device : "", (unsigned long long)plan->seed,
                   plan->calls, plan->compiling_calls, plan->checks_values, kinds[kind].name);
    return is_sound ? calls : 0;
}

static void run_kind(int kind)
{
    campaign_plan plan;
    if (!make_plan(kind, &plan)) return;
    if (setting("FERRULE_TEST_CAMPAIGN", 0)) {
        prctl(PR_SET_PDEATHSIG, SIGKILL); /* A time-out ends only the parent. */
        printf("%ld calls\n", run_campaign(plan));
        exit(campaign.failures != 0);
    }
    long calls = 0;
    for (long left = setting("FERRULE_TEST_SEEDS", 1); left > 0; left--, plan.seed++)
        calls += run_child(kind, &plan);
    printf("%ld calls\n", calls);
}

__attribute__((constructor)) static void register_campaigns(void)
{
    for (int kind = 0; kind < (int)COUNT_OF(kinds); kind++)
        test_register_case("campaign", kinds[kind].name, run_kind, kind);
}
