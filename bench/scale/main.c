/* ferrule-scale: ten times the graph, the source or the file should cost about ten times as much.
 *
 * Each case has a process of its own, since streams, handles and caches outlast it. */
#include "case.h"
#include "process.h"

#include <math.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char usage[] =
    "usage: ferrule-scale [--quick] [GROUP or CASE]...\n"
    "\n"
    "Runs the cases at two sizes on the device that FERRULE_DEVICE names, and fails if the cost\n"
    "grows much faster than the size. The groups are graphs, functions, queues, sources and "
    "files.\n"
    "  --quick  a fifth of the size\n";

static const struct {
    const char *name;
    const scale_case *cases;
} groups[] = {{"graphs", graph_cases},
              {"functions", function_cases},
              {"queues", queue_cases},
              {"sources", source_cases},
              {"files", file_cases}};

enum { GROWTH = 10, FULL_SIZE = 5, TRIES = 3, EXIT_SUPERLINEAR = 3 };

/* A quadratic cost grows a hundredfold. A linear one can grow thirtyfold, as it leaves the
 * processor's caches. Costs below the least that can be measured count as that. */
static const double most_time_growth = 40, most_memory_growth = 30;
static const double least_seconds = 1e-3, least_bytes = 1 << 20;

typedef struct {
    double seconds, resident_bytes, device_bytes;
} cost;

static cost run_once(const scale_case *c, int n)
{
    if (c->prepare) {
        fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
        c->prepare(s, n);
        require(fr_scope_close(s));
        free_run_memory();
    }
    fr_collect();
    require(fr_device_trim(FR_DEFAULT_DEVICE));
    require(fr_device_reset_peak(FR_DEFAULT_DEVICE));
    trim_heap();
    bool has_peak = reset_peak_resident_bytes();
    int64_t resident = resident_bytes();

    double start = cpu_seconds();
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    c->run(s, n);
    require(fr_scope_close(s));
    double seconds = cpu_seconds() - start;

    free_run_memory();
    fr_stats stats = {.struct_size = sizeof stats};
    require(fr_device_get_stats(FR_DEFAULT_DEVICE, &stats));
    if (stats.live_handles) fail("%s left %d handles", c->name, (int)stats.live_handles);
    return (cost){seconds, has_peak ? (double)(peak_resident_bytes() - resident) : NAN,
                  (double)stats.bytes_peak};
}

/* The first run builds the kernels, and the second finds some memory resident already. */
static cost cost_at(const scale_case *c, int n)
{
    width = MAX_WIDTH - 16;
    cost first = run_once(c, n);
    width = MAX_WIDTH;
    cost second = run_once(c, n);
    return (cost){fmin(first.seconds, second.seconds),
                  fmax(first.resident_bytes, second.resident_bytes), second.device_bytes};
}

static double growth(double small, double large, double least)
{
    return large / fmax(small, least);
}

/* A try that fails prints nothing unless it is the last, since another process can slow one. */
static int run_case(const scale_case *c, bool quick, bool is_last_try)
{
    int n = c->size * (quick ? 1 : FULL_SIZE);
    cost small = cost_at(c, n), large = cost_at(c, GROWTH * n);
    double time = growth(small.seconds, large.seconds, least_seconds);
    double resident = growth(small.resident_bytes, large.resident_bytes, least_bytes);
    double device = growth(small.device_bytes, large.device_bytes, least_bytes);
    bool is_superlinear = time > most_time_growth || fmax(resident, device) > most_memory_growth;
    if (!is_superlinear || is_last_try)
        printf("%-26s %8d %9.1f %6.1f %9.1f %6.1f %9.1f %6.1f%s\n", c->name, GROWTH * n,
               1e3 * large.seconds, time, large.resident_bytes / 0x1p20, resident,
               large.device_bytes / 0x1p20, device, is_superlinear ? "  superlinear" : "");
    return is_superlinear ? EXIT_SUPERLINEAR : EXIT_SUCCESS;
}

static bool passes_apart(const scale_case *c, bool quick)
{
    for (int left = TRIES; left > 0; left--) {
        char *arguments[] = {"ferrule-scale", left > 1 ? "--try" : "--last-try", (char *)c->name,
                             quick ? "--quick" : NULL, NULL};
        pid_t child;
        int status;
        if (posix_spawn(&child, "/proc/self/exe", NULL, NULL, arguments, environ) != 0 ||
            waitpid(child, &status, 0) != child)
            fail("cannot start a process for %s", c->name);
        if (status == 0) return true;
        if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SUPERLINEAR) continue;
        printf("%-26s failed\n", c->name);
        break;
    }
    return false;
}

static bool has_argument(char **argv, const char *wanted)
{
    while (*++argv)
        if (strcmp(*argv, wanted) == 0) return true;
    return false;
}

static bool names_something(const char *name)
{
    for (size_t i = 0; i < COUNT(groups); i++)
        for (const scale_case *c = groups[i].cases; c->name; c++)
            if (strcmp(name, groups[i].name) == 0 || strcmp(name, c->name) == 0) return true;
    return false;
}

static void print_heading(void)
{
    fr_device_info device = {.struct_size = sizeof device};
    require(fr_device_get_info(FR_DEFAULT_DEVICE, &device));
    printf("Ferrule %s on %s (%s)\n", fr_version(), device.name, device.description);
    printf("Costs at size n, each followed by its ratio to the cost at a tenth of that\n");
    printf("%-26s %8s %16s %16s %16s\n", "", "n", "CPU ms", "resident MiB", "device MiB");
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    bool quick = has_argument(argv, "--quick"), is_last_try = has_argument(argv, "--last-try");
    bool is_try = is_last_try || has_argument(argv, "--try");
    int named = 0, failures = 0;
    for (int i = 1; i < argc; i++)
        named += names_something(argv[i]);
    if (1 + named + quick + is_try != argc) {
        fputs(usage, stderr);
        return 2;
    }
    if (!is_try) print_heading();
    for (size_t i = 0; i < COUNT(groups); i++) {
        for (const scale_case *c = groups[i].cases; c->name; c++) {
            if (named && !has_argument(argv, groups[i].name) && !has_argument(argv, c->name))
                continue;
            if (is_try) return run_case(c, quick, is_last_try);
            failures += !passes_apart(c, quick);
        }
    }
    if (failures) fail("%d of the cases failed", failures);
    return EXIT_SUCCESS;
}
