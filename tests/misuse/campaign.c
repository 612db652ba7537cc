#include "misuse/campaign.h"

#include "misuse/handles.h"
#include "misuse/loans.h"
#include "support/scratch.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { WILD_ROUNDS = 30, COVERAGE_TRIES = 50000, NEIGHBOURS = 10, SETTLING_TRIES = 10000 };

campaign_state campaign;
_Thread_local caller *this_caller;

static void require(fr_status status)
{
    if (status == FR_OK) return;
    printf("the campaign cannot go on: %s\n", fr_last_error());
    exit(1);
}

/* Rows clear the kernel cache, so it must not be one that other tests use. */
static void prepare_folder(void)
{
    campaign.folder = scratch_enter();
    char cache[512];
    snprintf(cache, sizeof cache, "%s/cache", campaign.folder);
    const char *junk = "\x93NUMPY\x01", *header = "#define INCLUDED 1\n";
    if (setenv("FERRULE_CACHE_DIR", cache, 1) != 0 || mkdir("folder.npy", 0700) != 0 ||
        !scratch_write("junk", junk, strlen(junk)) ||
        !scratch_write("folder.npy/included.h", header, strlen(header)))
        abort();
}

static void *make_calls(void *self)
{
    this_caller = self;
    long share = campaign.plan.calls / campaign.plan.threads;
    for (long i = 0; i < share; i++)
        make_call(NULL);
    return NULL;
}

/* Chance alone would give each function few bad arguments in a short campaign. */
static void press_every_row(void)
{
    size_t count;
    row *rows = all_rows(&count);
    for (int round = 0; round < WILD_ROUNDS; round++)
        for (row *r = rows; r < rows + count; r++)
            make_call_as_wild_as(round % 2 ? 40 : 90, r);
}

static bool can_succeed(const row *r)
{
    const char *backend = r->traits & NEEDS_CUDA     ? "cuda"
                          : r->traits & NEEDS_OPENCL ? "opencl"
                                                     : "";
    return strncmp(campaign.device.name, backend, strlen(backend)) == 0;
}

static const char *missing_outcome(const row *r)
{
    if (!r->successes && can_succeed(r)) return "succeeded";
    return !r->refusals && !(r->traits & NEVER_FAILS) ? "refused anything" : NULL;
}

static void see_both_outcomes(void)
{
    size_t count;
    row *rows = all_rows(&count);
    for (row *r = rows; r < rows + count; r++) {
        for (int i = 0; i < COVERAGE_TRIES && missing_outcome(r); i++) {
            make_call(r);
            /* It may need what a row near it makes. */
            int64_t neighbour = r - rows + draw(-NEIGHBOURS, NEIGHBOURS);
            if (neighbour >= 0 && neighbour < (int64_t)count) make_call(&rows[neighbour]);
        }
        if (missing_outcome(r)) complain(NULL, "%s never %s", r->name, missing_outcome(r));
    }
}

static fr_stats stats_of(fr_device device)
{
    fr_stats stats = {.struct_size = sizeof stats};
    require(fr_device_get_stats(device, &stats));
    return stats;
}

static bool is_all_given_back(fr_device cpu, uint64_t own_handles)
{
    fr_stream_synchronize(FR_DEFAULT_STREAM);
    fr_stream_synchronize(campaign.cpu_stream);
    fr_device_trim(FR_DEFAULT_DEVICE);
    fr_device_trim(cpu);
    size_t waiting = fr_collect();
    return !waiting && stats_of(cpu).live_handles == own_handles && !stats_of(cpu).bytes_in_use &&
           !stats_of(FR_DEFAULT_DEVICE).bytes_in_use;
}

static void check_nothing_is_left(fr_device cpu, uint64_t own_handles)
{
    fr_set_interrupt(NULL);
    while (release_kept_handles()) {
    }
    /* Released streams and devices may still be at work, and nothing is left to wait on. */
    for (int i = 0; i < SETTLING_TRIES; i++) {
        if (is_all_given_back(cpu, own_handles)) return;
        usleep(10000);
    }
    complain(NULL,
             "left over: %" PRIu64 " handles, %zu loans, %" PRIu64 " bytes on the CPU and %" PRIu64
             " on the device",
             stats_of(cpu).live_handles - own_handles, fr_collect(), stats_of(cpu).bytes_in_use,
             stats_of(FR_DEFAULT_DEVICE).bytes_in_use);
}

static void check_sum_of_squares(fr_stream stream)
{
    require(fr_stream_synchronize(stream));
    fr_scope s = fr_scope_open(stream);
    const int64_t numbers[] = {1, 2, 3, 4, 5, 6};
    fr_array x = fr_from_host(s, numbers, sizeof numbers, FR_SHAPE(6), FR_INT64);
    int64_t sum = 0;
    require(fr_to_host(fr_sum(s, fr_square(s, x), FR_ALL_AXES, false), &sum, sizeof sum));
    if (campaign.plan.checks_values && sum != 91) complain(NULL, "91 came out as %" PRId64, sum);
    require(fr_scope_close(s));
}

long run_campaign(campaign_plan plan)
{
    campaign.plan = plan;
    prepare_folder();
    fr_device cpu;
    campaign.device.struct_size = sizeof campaign.device;
    require(fr_device_get_info(FR_DEFAULT_DEVICE, &campaign.device));
    campaign.compiles = strcmp(campaign.device.name, "cpu") != 0;
    require(fr_device_open("cpu", &cpu));
    require(fr_device_default_stream(cpu, &campaign.cpu_stream));
    require(fr_device_set_memory_limit(cpu, MEMORY_LIMIT));
    require(fr_device_set_memory_limit(FR_DEFAULT_DEVICE, MEMORY_LIMIT));
    uint64_t own_handles = stats_of(cpu).live_handles;

    static caller callers[MAX_THREADS];
    pthread_t threads[MAX_THREADS];
    test_random seeds = {plan.seed};
    for (int i = 0; i < plan.threads; i++)
        callers[i] = (caller){i, {test_random_bits(&seeds)}, .function = "nothing"};
    start_watchdog(callers, plan.threads);
    for (int i = 1; i < plan.threads; i++)
        if (pthread_create(&threads[i], NULL, make_calls, &callers[i]) != 0) abort();
    make_calls(&callers[0]);
    for (int i = 1; i < plan.threads; i++)
        pthread_join(threads[i], NULL);
    press_every_row();
    see_both_outcomes();

    check_nothing_is_left(cpu, own_handles);
    settle_loans();
    check_sum_of_squares(FR_DEFAULT_STREAM);
    check_sum_of_squares(campaign.cpu_stream);
    stop_watchdog();
    long calls = 0;
    for (int i = 0; i < plan.threads; i++)
        calls += callers[i].calls;
    return calls;
}
