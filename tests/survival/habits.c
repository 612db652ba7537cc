/* What daemons, shells, profilers and sandboxes do to their own process. */
#include "backend/cpu/tier.h"
#include "host.h"
#include "support/scratch.h"
#include "work.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

/* So that compilers run, where that is cheap. */
static void start_cold(void)
{
    char cache[300];
    (void)snprintf(cache, sizeof cache, "%s/cache", scratch_enter());
    if (affords_kernels()) CHECK(setenv("FERRULE_CACHE_DIR", cache, true) == 0);
}

static void compile_for_the_cpu(void)
{
    fr__set_tier_policy(FR_TIER_ALWAYS);
    computes_on("cpu", FEW - 1);
    fr__set_tier_policy(FR_TIER_WHEN_HOT);
}

static void tour_with_compilers(void)
{
    if (runs_on("cpu")) compile_for_the_cpu();
    tour(NULL);
}

static void handle(int number, void (*handler)(int))
{
    CHECK(sigaction(number, &(struct sigaction){.sa_handler = handler}, NULL) == 0);
}

static void reap_everything(int number)
{
    (void)number;
    int cause = errno;
    while (waitpid(-1, NULL, WNOHANG) > 0) {
    }
    errno = cause;
}

HOSTED_CASE(children_may_be_ignored_or_reaped, affords_kernels() ? 2 : 0)
{
    start_cold();
    handle(SIGCHLD, variant ? reap_everything : SIG_IGN);
    tour_with_compilers();
}

static atomic_int ticks;

static void tick(int number)
{
    (void)number;
    ticks++;
}

HOSTED_CASE(a_storm_of_signals_interrupts_nothing, 1)
{
    start_cold();
    handle(SIGALRM, tick);
    REQUIRE(setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL) == 0);
    tour_with_compilers();
    fr_event never = fr_user_event_create();
    for (int before = ticks; ticks < before + 10;)
        CHECK_STATUS(fr_event_wait(never, 0.005), FR_ERROR_TIMEOUT);
    CHECK_OK(fr_event_release(never));
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL) == 0);
}

/* What the library kept in one would get the host's output, or be closed by its next dup2. */
HOSTED_CASE(closed_standard_descriptors_stay_free, 1)
{
    start_cold();
    REQUIRE(setenv("FERRULE_TRACE", "trace", true) == 0);
    FILE *report = fdopen(dup(STDOUT_FILENO), "w");
    REQUIRE(report && setvbuf(report, NULL, _IOLBF, 0) == 0);
    stdout = report;
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
        close(descriptor);
    tour_with_compilers();

    bool was_free[STDERR_FILENO + 1];
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
        was_free[descriptor] = fcntl(descriptor, F_GETFD) < 0;
    fr_port port;
    fr_archive archive;
    CHECK_OK(fr_port_open(&port));
    CHECK_OK(fr_archive_open(format_paths[NPZ], &archive));
    /* A driver may have taken some. */
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
        CHECK(was_free[descriptor] ? fcntl(descriptor, F_GETFD) < 0 : !runs_on("cpu"));
    CHECK_OK(fr_archive_release(archive));
    CHECK_OK(fr_port_close(port));
}

static bool is_about_files(fr_status status)
{
    return status == FR_ERROR_IO;
}

HOSTED_CASE(the_working_folder_may_be_deleted, 1)
{
    start_cold();
    REQUIRE(rmdir(scratch_enter()) == 0);
    if (runs_on("cpu")) compile_for_the_cpu();
    CHECK(tour(is_about_files) == 1);
}

/* Gives the old limit. */
static rlim_t set_limit(int resource, rlim_t value)
{
    struct rlimit old = {0};
    CHECK(getrlimit(resource, &old) == 0 &&
          setrlimit(resource, &(struct rlimit){value, old.rlim_max}) == 0);
    return old.rlim_cur;
}

static bool is_a_shortage(fr_status status)
{
    return status == FR_ERROR_IO || status == FR_ERROR_NO_MEMORY || status == FR_ERROR_UNAVAILABLE;
}

static int lowest_free_descriptor(void)
{
    int descriptor = dup(STDOUT_FILENO);
    close(descriptor);
    return descriptor;
}

/* Drivers' compilers abort without descriptors, so only the CPU starts cold. */
HOSTED_CASE(a_shortage_of_descriptors_is_an_error_until_it_ends, IS_SANITIZED ? 0 : 1)
{
    start_cold();
    if (!runs_on("cpu")) tour(NULL);
    for (int spare = 0; spare < 4; spare++) {
        rlim_t old = set_limit(RLIMIT_NOFILE, (rlim_t)lowest_free_descriptor() + (rlim_t)spare);
        int failures = tour(is_a_shortage);
        CHECK(failures > 0 || spare > 0);
        set_limit(RLIMIT_NOFILE, old);
    }
    tour(NULL);
}

/* RLIMIT_NPROC spares a process whose real user is root. Files look to the effective one. After one
 * call, the saved user allows further ones without privileges. */
static void count_as_an_ordinary_user(bool is_ordinary)
{
    enum { NOBODY = 65534 };
    if (geteuid() == 0) CHECK(setresuid(is_ordinary ? NOBODY : 0, 0, NOBODY) == 0);
}

static void *do_nothing(void *unused)
{
    return unused;
}

HOSTED_CASE(a_ban_on_threads_and_processes_is_an_error_until_it_ends, IS_SANITIZED ? 0 : 2)
{
    start_cold();
    count_as_an_ordinary_user(false);
    give_up_privileges();
    if (variant) tour(NULL);
    pthread_t thread;
    count_as_an_ordinary_user(true);
    rlim_t old = set_limit(RLIMIT_NPROC, 0);
    REQUIRE(pthread_create(&thread, NULL, do_nothing, NULL) == EAGAIN);
    tour(is_a_shortage);
    computes_on("cpu", MANY);
    set_limit(RLIMIT_NPROC, old);
    count_as_an_ordinary_user(false);
    if (variant) tour(NULL);
}
