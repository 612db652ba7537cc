#include "gauges.h"

#include "measure.h"
#include "process.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { RESIDENT, HEAP, DEVICE, DISK, HANDLES, DESCRIPTORS, MAPPINGS, THREADS };

/* A gauge may rise by `slack` and by `share` of itself, since the readings only sample it. Threads
 * that compile come and go, with their descriptors and stacks. */
static const struct {
    const char *name;
    int decimals;
    double slack, share;
} gauges[GAUGE_COUNT] = {
    [RESIDENT] = {"resident MiB", 1, 8, 0.1},
    [HEAP] = {"heap MiB", 2, 0.5, 0.05},
    [DEVICE] = {"device MiB", 2, 1, 0.25},
    [DISK] = {"disk MiB", 1, INFINITY, 0}, /* It may fill up to its limit. */
    [HANDLES] = {"handles", 0, 0, 0},
    [DESCRIPTORS] = {"descriptors", 0, 12, 0},
    [MAPPINGS] = {"mappings", 0, 64, 0.1},
    [THREADS] = {"threads", 0, 8, 0},
};

static fr_stats device_stats(void)
{
    fr_stats stats = {.struct_size = sizeof stats};
    require(fr_device_get_stats(FR_DEFAULT_DEVICE, &stats));
    return stats;
}

static double mib(uint64_t bytes)
{
    return (double)bytes / 0x1p20;
}

void merge_readings(readings *into, const readings *r)
{
    for (int i = 0; i < GAUGE_COUNT; i++)
        into->most[i] = fmax(into->most[i], r->most[i]);
}

void take_readings(readings *r)
{
    require(fr_stream_synchronize(FR_DEFAULT_STREAM));
    fr_stats stats = device_stats();
    fr_cache_info cache = {.struct_size = sizeof cache};
    require(fr_cache_get_info(&cache));
    if (cache.max_bytes && cache.bytes > cache.max_bytes + cache.max_bytes / 4)
        fail("the disk cache has %.1f MiB, far past its limit", mib(cache.bytes));
    readings current = {{
        [RESIDENT] = mib((uint64_t)resident_bytes()),
        [HEAP] = mib((uint64_t)heap_bytes()),
        [DEVICE] = mib(stats.bytes_in_use + stats.bytes_cached),
        [DISK] = mib(cache.bytes),
        [HANDLES] = (double)stats.live_handles,
        [DESCRIPTORS] = (double)descriptor_count(),
        [MAPPINGS] = (double)mapping_count(),
        [THREADS] = (double)thread_count(),
    }};
    merge_readings(r, &current);
}

void print_heading(void)
{
    printf("Totals so far, and then the most of each gauge since the row before\n");
    printf("%10s %7s %8s %8s", "operations", "CPU s", "plans", "kernels");
    for (int i = 0; i < GAUGE_COUNT; i++)
        printf("  %s", gauges[i].name);
    printf("\n");
}

void print_readings(int64_t operations, const readings *r)
{
    fr_stats stats = device_stats();
    printf("%10" PRId64 " %7.1f %8" PRIu64 " %8" PRIu64, operations, cpu_seconds(),
           stats.plans_built, stats.kernels_compiled);
    for (int i = 0; i < GAUGE_COUNT; i++)
        printf("  %*.*f", (int)strlen(gauges[i].name), gauges[i].decimals, r->most[i]);
    printf("\n");
}

bool are_flat(const readings *first, const readings *second)
{
    bool all_are = true;
    for (int i = 0; i < GAUGE_COUNT; i++) {
        if ((i == RESIDENT || i == MAPPINGS) && has_sanitizer()) continue;
        if (second->most[i] <= first->most[i] * (1 + gauges[i].share) + gauges[i].slack) continue;
        printf("%s rose from %.*f to %.*f\n", gauges[i].name, gauges[i].decimals, first->most[i],
               gauges[i].decimals, second->most[i]);
        all_are = false;
    }
    return all_are;
}
