/* Ordinary states of a process in which PoCL or OpenBLAS, left to themselves, abort, exit or spin.
 * Each case runs in a process of its own, which must pass and print nothing to standard error. */
#include "backend/opencl/api.h"
#include "support/arrays.h"
#include "support/expect.h"
#include "support/kernels.h"
#include "support/scratch.h"
#include "support/start.h"
#include "support/test.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHILD_VARIABLE "FERRULE_TEST_IS_CHILD"

enum { MEBIBYTE = 1 << 20, WIDE_GRID = 1 << 16, PATIENCE_SECONDS = 300 };

static fr_scope s;

/* ---- Changing the process */

/* Returns the old limit. */
static rlim_t set_limit(int resource, rlim_t value)
{
    struct rlimit limit;
    CHECK(getrlimit(resource, &limit) == 0);
    CHECK(setrlimit(resource, &(struct rlimit){value, limit.rlim_max}) == 0);
    return limit.rlim_cur;
}

static rlim_t leave_address_space(int mebibytes)
{
    char pages[64] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(file && fgets(pages, sizeof pages, file) && fclose(file) == 0);
    return set_limit(RLIMIT_AS, strtoull(pages, NULL, 10) * (rlim_t)getpagesize() +
                                    (rlim_t)mebibytes * MEBIBYTE);
}

/* Of threads that ask for no size, as vendors' do. Ferrule's own are not affected. */
static void set_default_stack(size_t bytes)
{
    pthread_attr_t attributes;
    CHECK(pthread_attr_init(&attributes) == 0 &&
          pthread_attr_setstacksize(&attributes, bytes) == 0 &&
          pthread_setattr_default_np(&attributes) == 0 && pthread_attr_destroy(&attributes) == 0);
}

/* Unlike a limit on processes, this binds root too. */
static void refuse_vendors_threads(bool refuses)
{
    set_default_stack(refuses ? (size_t)1 << 50 : (size_t)8 * MEBIBYTE);
}

/* A sanitizer's own allocations cannot fail. */
static bool can_limit_memory(void)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    test_skip("a sanitizer needs more address space");
    return false;
#else
    return !test_defeats_emulator(ADDRESS_SPACE_LIMIT);
#endif
}

static bool open_scope(const char *name, fr_device_info *info)
{
    fr_device device;
    fr_stream stream;
    if (fr_device_open(name, &device) != FR_OK) return false;
    CHECK_OK(fr_device_get_info(device, info));
    CHECK_OK(fr_device_default_stream(device, &stream));
    s = fr_scope_open(stream);
    return true;
}

/* ---- PoCL. Its caches start empty. */

static bool open_pocl(void)
{
    fr_device_info info = {.struct_size = sizeof info};
    if (open_scope("opencl", &info) && strstr(info.description, "Portable Computing")) return true;
    test_skip("the OpenCL device is not PoCL's");
    return false;
}

static fr_array doubled(void)
{
    static const int32_t values[] = {1, 2};
    return fr_multiply(s, fr_from_host(s, values, sizeof values, FR_SHAPE(2), FR_INT32),
                       fr_int(s, 2));
}

static fr_kernel native_kernel(const char *source)
{
    fr_kernel_options options = {sizeof options, .language = FR_LANGUAGE_OPENCL};
    return test_kernel_with(source, NULL, &options);
}

static fr_array grid_size(fr_kernel kernel, int64_t items)
{
    return LAUNCH(kernel, FR_INTS(items), FR_INTS(1), ZEROS(FR_INT32, 1));
}

static const char grid_size_source[] = SOURCE(kernel void f(global int *x) {
    if (get_global_id(0) == 0) *x = get_global_size(0);
});

static void pocl_works_where_children_are_ignored(void)
{
    signal(SIGCHLD, SIG_IGN);
    if (open_pocl()) HOLDS(doubled(), 2, 4);
}

static void pocl_makes_a_wide_form_after_the_linker_has_left_the_path(void)
{
    if (!open_pocl()) return;
    fr_kernel kernel = native_kernel(grid_size_source);
    HOLDS(grid_size(kernel, WIDE_GRID - 2), WIDE_GRID - 2);
    setenv("PATH", "/nonexistent", true);
    HOLDS(grid_size(kernel, WIDE_GRID - 1), WIDE_GRID - 1);
    HOLDS(grid_size(kernel, 3), 3);
}

/* Some builds of PoCL bring a linker of their own. */
static void pocl_without_a_linker_is_an_error(void)
{
    setenv("PATH", "/nonexistent", true);
    if (!open_pocl()) return;
    fr_array x = doubled();
    if (fr_eval(&x, 1) == FR_OK)
        HOLDS(x, 2, 4);
    else
        ENDS_IN(x, COMPILE, "ferrule-compiler", "ld");
}

static void pocl_without_room_for_files_is_an_error(void)
{
    if (!open_pocl()) return;
    rlim_t old = set_limit(RLIMIT_FSIZE, (rlim_t)128 << 10);
    ENDS_IN(doubled(), COMPILE, "ferrule-compiler");
    set_limit(RLIMIT_FSIZE, old);
    HOLDS(doubled(), 2, 4);
}

static void pocl_without_descriptors_is_an_error(void)
{
    if (!open_pocl()) return;
    int lowest_free = dup(STDOUT_FILENO);
    close(lowest_free);
    rlim_t old = set_limit(RLIMIT_NOFILE, (rlim_t)lowest_free + 3);
    fr_array x = doubled();
    CHECK(fr_eval(&x, 1) != FR_OK);
    set_limit(RLIMIT_NOFILE, old);
    HOLDS(doubled(), 2, 4);
}

static void pocl_without_address_space_is_an_error(void)
{
    if (!can_limit_memory() || !open_pocl()) return;
    rlim_t old = leave_address_space(200);
    ENDS_IN(doubled(), NO_MEMORY, "ulimit -v");
    set_limit(RLIMIT_AS, old);
    HOLDS(doubled(), 2, 4);
}

/* Another driver may still have devices. */
static void pocl_without_threads_is_an_error(void)
{
    size_t count;
    refuse_vendors_threads(true);
    fr_status status = fr_device_count("opencl", &count);
    bool names_cause = strstr(fr_last_error(), "POCL_MAX_PTHREAD_COUNT");
    refuse_vendors_threads(false);
    if (open_pocl()) CHECK(status == FR_ERROR_NO_MEMORY && names_cause);
}

/* The frame of `inner` counts once, and that of the kernel for each item. */
static void pocl_refuses_a_native_kernel_that_would_overflow_its_stack(void)
{
    set_default_stack((size_t)8 * MEBIBYTE);
    if (!open_pocl()) return;
    fr_kernel kernel = native_kernel(SOURCE(
        __attribute__((noinline)) int inner(int n) {
            volatile int all[1 << 20];
            all[n] = 5;
            return all[n];
        } kernel void f(global int *x) {
            volatile int own[1 << 18];
            own[*x] = 2;
            barrier(CLK_GLOBAL_MEM_FENCE);
            if (get_global_id(0) == 0) x[1] = own[*x] + inner(*x);
        }));
    HOLDS(LAUNCH(kernel, FR_INTS(2), FR_INTS(2), ZEROS(FR_INT32, 2)), 0, 7);
#ifdef __x86_64__
    ENDS_IN(LAUNCH(kernel, FR_INTS(5), FR_INTS(5), ZEROS(FR_INT32, 2)), LIMIT, "private memory");
    ENDS_IN(LAUNCH(native_kernel(SOURCE(kernel void f(global int *x) {
                       volatile int own[1L << 31];
                       own[*x] = 2;
                       x[1] = own[*x];
                   })),
                   FR_INTS(1), FR_INTS(1), ZEROS(FR_INT32, 2)),
            LIMIT, "private memory");
#endif
}

/* As Khronos's loader does. */
static int32_t split_variable(uint32_t room, fr_cl_platform *platforms, uint32_t *count)
{
    (void)room, (void)platforms;
    for (char *at = getenv("OCL_ICD_FILENAMES"); at && (at = strchr(at, ':')); at++)
        *at = '\0';
    *count = 0;
    return FR_CL_PLATFORM_NOT_FOUND_KHR;
}

static void the_loader_leaves_the_environment_whole(void)
{
    static const char drivers[] = "first.so:second.so::last.so";
    if (fr__report(fr__cl_load()) != FR_OK) {
        test_skip("there is no OpenCL loader");
        return;
    }
    fr__cl.GetPlatformIDs = split_variable;
    setenv("OCL_ICD_FILENAMES", drivers, true);
    CHECK_STATUS(fr_device_count("opencl", &(size_t){0}), FR_ERROR_UNAVAILABLE);
    const char *after = getenv("OCL_ICD_FILENAMES");
    CHECK(after && strcmp(after, drivers) == 0);
}

/* ---- OpenBLAS */

enum { THREADED_SIDE = 200 };

static void open_cpu(void)
{
    unsetenv("OPENBLAS_NUM_THREADS");
    CHECK(open_scope("cpu", &(fr_device_info){.struct_size = sizeof(fr_device_info)}));
}

/* Of an identity, large enough for OpenBLAS to share among its threads. */
static fr_status invert(void)
{
    fr_array identity = fr_eye(s, THREADED_SIDE, THREADED_SIDE, 0, FR_FLOAT64);
    double trace = 0;
    fr_status status =
        fr_to_host(fr_trace(s, fr_inv(s, identity), 0, FR_FLOAT64), &trace, sizeof trace);
    CHECK(status != FR_OK || trace == THREADED_SIDE);
    return status;
}

/* Call with no limit in force. Looking for OpenBLAS any sooner would load it. */
static bool check_inverted(fr_status status)
{
    if (status != FR_ERROR_UNAVAILABLE || dlopen("libopenblas.so.0", RTLD_NOW))
        return CHECK_OK(status);
    test_skip("there is no OpenBLAS; install libopenblas0");
    return false;
}

static void openblas_works_without_threads(void)
{
    open_cpu();
    refuse_vendors_threads(true);
    fr_status status = invert();
    refuse_vendors_threads(false);
    check_inverted(status);
}

/* With one processor it has no threads to start again. */
static void openblas_without_threads_after_a_fork_is_an_error(void)
{
    open_cpu();
    if (!check_inverted(invert())) return;
    pid_t child = fork();
    if (child == 0) _exit(0);
    CHECK(waitpid(child, NULL, 0) == child);
    refuse_vendors_threads(true);
    fr_status status = invert();
    if (status != FR_OK) FAILS_WITH(status, NO_MEMORY, "a fork has stopped");
    refuse_vendors_threads(false);
    CHECK_OK(invert());
}

static void openblas_works_or_is_an_error_with_any_address_space(void)
{
    if (!can_limit_memory()) return;
    open_cpu();
    fr_status status = FR_ERROR_NO_MEMORY;
    for (int mebibytes = 20; status == FR_ERROR_NO_MEMORY && mebibytes < 1000; mebibytes += 20) {
        rlim_t old = leave_address_space(mebibytes);
        status = invert();
        set_limit(RLIMIT_AS, old);
    }
    check_inverted(status);
}

/* ---- Running the cases */

#define NAMED(run) #run, run
static const struct {
    const char *name;
    void (*run)(void);
    bool is_heavy; /* It runs only at the full level. */
} cases[] = {
    {NAMED(pocl_works_where_children_are_ignored), false},
    {NAMED(pocl_makes_a_wide_form_after_the_linker_has_left_the_path), false},
    {NAMED(pocl_without_a_linker_is_an_error), true},
    {NAMED(pocl_without_room_for_files_is_an_error), true},
    {NAMED(pocl_without_descriptors_is_an_error), true},
    {NAMED(pocl_without_address_space_is_an_error), true},
    {NAMED(pocl_without_threads_is_an_error), false},
    {NAMED(pocl_refuses_a_native_kernel_that_would_overflow_its_stack), false},
    {NAMED(the_loader_leaves_the_environment_whole), false},
    {NAMED(openblas_works_without_threads), false},
    {NAMED(openblas_without_threads_after_a_fork_is_an_error), false},
    {NAMED(openblas_works_or_is_an_error_with_any_address_space), false},
};

static int run_child(const char *name)
{
    const char *folder = scratch_enter();
    setenv("POCL_CACHE_DIR", folder, true);
    setenv("FERRULE_CACHE_DIR", folder, true);
    setenv(CHILD_VARIABLE, "1", true);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "out", O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "errors", O_WRONLY | O_CREAT, 0600);
    char *arguments[] = {"vendor_conditions", (char *)name, NULL};
    pid_t child;
    int status = -1;
    if (test_start(&child, THIS_PROGRAM, &actions, arguments, environ)) waitpid(child, &status, 0);
    posix_spawn_file_actions_destroy(&actions);
    return status;
}

static void skip_as_the_child_did(const char *out)
{
    static char reason[400];
    const char *line = strstr(out, "skip ");
    if (line) (void)sscanf(line, "skip %*s %399[^\n]", reason);
    test_skip(reason);
}

static void run_case(int which)
{
    static int is_child = -1;
    if (is_child < 0) is_child = getenv(CHILD_VARIABLE) != NULL;
    if (is_child) {
        alarm(PATIENCE_SECONDS);
        cases[which].run();
        return;
    }
    char name[128];
    snprintf(name, sizeof name, "%s/alone", cases[which].name);
    int status = run_child(name);
    size_t count = 0;
    char *out = scratch_read("out", &count), *errors = scratch_read("errors", &count);
    if (CHECK_THAT(status == 0 && out && errors && !*errors, "status %#x, after:\n%s%s", status,
                   out ? out : "", errors ? errors : "") &&
        out && strstr(out, "1 skipped"))
        skip_as_the_child_did(out);
    free(out);
    free(errors);
}

__attribute__((constructor)) static void register_cases(void)
{
    const char *level = getenv("FERRULE_TEST_LEVEL");
    bool is_full = level && strcmp(level, "full") == 0;
    for (int i = 0; i < (int)FR_COUNT(cases); i++)
        if (is_full || !cases[i].is_heavy) test_register_case(cases[i].name, "alone", run_case, i);
}
