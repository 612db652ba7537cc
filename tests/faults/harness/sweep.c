#include "trial.h"

#include <dlfcn.h>
#include <ftw.h>
#include <limits.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_SCENARIOS = 128, MOST_FAILED_CHILDREN = 8 };

static const scenario *scenarios[MOST_SCENARIOS];
static int scenario_count;
static agenda *shared;

static bool is_level(const char *name)
{
    const char *level = getenv("FERRULE_TEST_LEVEL");
    return level && strcmp(level, name) == 0;
}

int sweep_depth(const scenario *swept, int kind)
{
    bool is_cheap = sweep_backend() == CPU && kind != FAULT_GROWTH;
    if (is_level("full")) return is_cheap && !swept->is_slow ? 0 : 4;
    return is_cheap && !is_level("quick") ? 4 : 3;
}

unsigned sweep_backend(void)
{
    const char *device = getenv("FERRULE_DEVICE");
    if (device && strncmp(device, "cuda", 4) == 0) return CUDA;
    return device && strncmp(device, "opencl", 6) == 0 ? OPENCL : CPU;
}

/* With the CPU's workers the order of calls varies, so only what needs them has them. */
static void enter_folder(const scenario *swept, const char *folder)
{
    char cache[128];
    snprintf(cache, sizeof cache, "%s/cache", folder);
    if (swept->has_empty_cache) setenv("FERRULE_CACHE_DIR", cache, true);
    setenv("TMPDIR", folder, true);
    setenv("FERRULE_DEVICE", "cpu", false);
    setenv("FERRULE_THREADS", "1", true);
    mallopt(M_TRIM_THRESHOLD, INT_MAX); /* Or each run would fault its pages in again. */
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_ARENA_MAX, 1);
    if (chdir(folder) != 0) abort();
}

/* A child ends by exit, since handlers must cope with what a failure has left too. */
static bool run_child(const scenario *swept, const char *folder)
{
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        enter_folder(swept, folder);
        exit(trials_run(swept, shared) ? 0 : 1);
    }
    int status = 0;
    if (!CHECK(child > 0 && waitpid(child, &status, 0) == child)) return false;
    const char *trial = trial_name(shared->current);
    if (WIFSIGNALED(status)) return CHECK_THAT(false, "%s: %s", trial, strsignal(WTERMSIG(status)));
    return CHECK_THAT(status == 0, "%s: the process failed", trial);
}

static int remove_item(const char *path, const struct stat *facts, int kind, struct FTW *walk)
{
    (void)facts, (void)kind, (void)walk;
    return remove(path);
}

static void plan_surveys(const scenario *swept)
{
    shared->next = shared->count = 0;
    shared->trials[shared->count++] = (fault){FR_FAULT_NONE, 0, false};
    for (int kind = FR_FAULT_NONE + 1; kind < FAULT_KINDS; kind++)
        if (swept->kinds ? swept->kinds & KIND(kind) : kind != FAULT_LOSS)
            shared->trials[shared->count++] = (fault){kind, 0, false};
}

/* Loading these would take most of each child's time. Neither starts a thread this way. */
static void preload_libraries(void)
{
    setenv("OPENBLAS_NUM_THREADS", "1", true);
    dlopen("libopenblas.so.0", RTLD_NOW);
    if (sweep_backend() == CUDA) dlopen("libnvrtc.so.13", RTLD_NOW);
}

/* A real driver takes up to a second to start. */
static bool is_costly(const scenario *swept)
{
    bool has_real_driver = sweep_backend() != CPU && outcome_has_values();
    return (swept->costly_on & sweep_backend()) || (swept->is_first_use && has_real_driver);
}

static void sweep(int index)
{
    const scenario *swept = scenarios[index];
    if (is_costly(swept) && !is_level("full")) {
        test_skip("it needs FERRULE_TEST_LEVEL=full on this device");
        return;
    }
    char folder[] = "/tmp/ferrule-faults-XXXXXX";
    REQUIRE(mkdtemp(folder));
    preload_libraries();
    outcome_forget();
    plan_surveys(swept);
    for (int failed = 0; shared->next < shared->count && failed < MOST_FAILED_CHILDREN;) {
        if (run_child(swept, folder)) continue;
        if (!shared->current.nth) break;
        failed++;
    }
    CHECK(nftw(folder, remove_item, 4, FTW_DEPTH | FTW_PHYS) == 0);
}

static pid_t parent;

static void print_tallies(void)
{
    for (int kind = FR_FAULT_NONE + 1; kind < FAULT_KINDS && getpid() == parent; kind++) {
        tally counts = shared->tallies[kind];
        if (counts.failures)
            printf("%s: %ld injected failures, of which %ld were reported\n", fault_name(kind),
                   counts.failures, counts.errors);
    }
}

void sweep_register(const scenario *swept)
{
    if (!shared) {
        shared =
            mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        parent = getpid();
        atexit(print_tallies);
    }
    if (shared == MAP_FAILED || scenario_count == MOST_SCENARIOS) abort();
    if (!(swept->backends & sweep_backend()) || (swept->needs_values && !outcome_has_values()))
        return;
    scenarios[scenario_count] = swept;
    test_register_case("sweep", swept->name, sweep, scenario_count++);
}
