#include "backend/cpu/openblas.h"

#include "base/headroom.h"
#include "base/library.h"
#include "base/lifecycle.h"
#include "base/processor.h"
#include "base/stack.h"
#include "base/system.h"
#include "base/text.h"
#include "base/thread.h"
#include "base/workers.h"

#include <stdio.h>
#include <string.h>

/* OpenBLAS has a fixed number of work buffers, 50 at least, and complains past them. */
enum { MOST_CALLERS = 32 };

/* Each thread in OpenBLAS maps a buffer of up to 128 MiB, and if that is refused it tries for ever.
 * The rest of this is for what it allocates besides, and exits without. */
static const uint64_t buffer_bytes = 144 << 20;
/* The most that a new thread takes for its stack and heap, or the library for its code. */
static const uint64_t overhead_bytes = 192 << 20;

fr_openblas_facts fr__openblas;

static struct {
    void *library;
    const char *prefix, *suffix;
    fr_openblas_get_number *get_thread_count;
    fr_openblas_set_num_threads *set_thread_count;
    bool has_pthreads; /* Only that build is sure to take several callers at once. */
    int threads_at_first;
} blas;

static fr_error *load_error; /* On its way out of the calls that load. */
static atomic_bool has_forked;

static fr_mutex mutex = FR_MUTEX_INIT;
static fr_condition caller_left = FR_CONDITION_INIT;
static int callers;
static atomic_int admitted; /* Callers, and threads that may yet join their batches. */

fr_any_function *fr__openblas_find(const char *name)
{
    char full[64];
    (void)snprintf(full, sizeof full, "%s%s%s", blas.prefix, name, blas.suffix);
    void *address = fr__library_symbol(blas.library, full);
    fr_any_function *function;
    memcpy(&function, &address, sizeof function);
    return function;
}

static bool bind(const char *prefix, const char *suffix)
{
    blas.prefix = prefix;
    blas.suffix = suffix;
    fr_openblas_get_config *get_config =
        (fr_openblas_get_config *)fr__openblas_find("openblas_get_config");
    fr_openblas_get_number *get_parallel =
        (fr_openblas_get_number *)fr__openblas_find("openblas_get_parallel");
    blas.get_thread_count = (fr_openblas_get_number *)fr__openblas_find("openblas_get_num_threads");
    blas.set_thread_count =
        (fr_openblas_set_num_threads *)fr__openblas_find("openblas_set_num_threads");
    if (!get_config || !get_parallel || !blas.get_thread_count || !blas.set_thread_count ||
        !fr__openblas_find("cblas_sgemm"))
        return false;
    /* The text is in a buffer that OpenBLAS rewrites at each call. */
    fr__copy_string(fr__openblas.configuration, sizeof fr__openblas.configuration, get_config());
    fr__openblas.has_wide_integers = strstr(fr__openblas.configuration, "USE64BITINT") != NULL;
    blas.has_pthreads = get_parallel() == FR_OPENBLAS_PTHREADS;
    blas.threads_at_first = blas.get_thread_count();
    return true;
}

static fr_error *open_library(void)
{
    static const char *const usual[] = {"libopenblas.so.0",     "libopenblas64.so.0",
                                        "libopenblas64_.so.0",  "libopenblas64_.so",
                                        "libscipy_openblas.so", "libscipy_openblas64_.so"};
    const char *chosen = fr__getenv("FERRULE_BLAS");
    if (chosen && strcmp(chosen, "none") == 0)
        return fr__error(FR_ERROR_UNAVAILABLE, "OpenBLAS is turned off by FERRULE_BLAS=none");
    FR_TRY(fr__error_within(
        fr__library_open(chosen ? &chosen : usual, chosen ? 1 : FR_COUNT(usual), &blas.library),
        chosen ? "FERRULE_BLAS names a library that did not load"
               : "for factorisations and faster complex products, install OpenBLAS (Debian: "
                 "libopenblas0; Python: scipy-openblas32) or name its file in FERRULE_BLAS"));
    if (bind("", "") || bind("", "64_") || bind("scipy_", "") || bind("scipy_", "64_")) return NULL;
    return fr__error(FR_ERROR_UNAVAILABLE,
                     "%s lacks OpenBLAS's functions, such as cblas_sgemm and openblas_get_config; "
                     "install OpenBLAS (Debian: libopenblas0)",
                     chosen ? chosen : "the library found");
}

static void note_fork(void)
{
    has_forked = true;
}

static void note_fork_in_child(void)
{
    has_forked = true;
    mutex = (fr_mutex)FR_MUTEX_INIT;
    caller_left = (fr_condition)FR_CONDITION_INIT;
    callers = 0;
    admitted = 0;
}

static void load(void)
{
    load_error = open_library();
    if (load_error) {
        fr__log("%s", load_error->message);
        return;
    }
    fr__on_fork(NULL, note_fork, note_fork_in_child);
    fr__outrank_library_handlers(); /* So a fork is noted before the next call is let in. */
}

/* How many threads OpenBLAS would work with, counting its caller. */
static int wanted_threads(void)
{
    static const char *const names[] = {"OPENBLAS_NUM_THREADS", "GOTO_NUM_THREADS",
                                        "OMP_NUM_THREADS"};
    int most = fr__allowed_processor_count();
    for (size_t i = 0; i < FR_COUNT(names); i++) {
        const char *setting = fr__getenv(names[i]);
        int64_t count = setting ? fr__parse_digits(setting, strlen(setting)) : 0;
        if (count > 0) return (int)fr__lesser(count, most);
    }
    return most;
}

/* OpenBLAS starts its threads as it loads, and raises SIGINT if one is refused. */
static void load_with_threads_that_fit(void)
{
    int threads = wanted_threads();
    if (threads == 1 || (fr__has_room_to_map((uint64_t)threads * (buffer_bytes + overhead_bytes)) &&
                         fr__has_room_for_threads(threads - 1)))
        load();
    else if (fr__with_one_processor(load))
        fr__log("OpenBLAS has one thread, since the system would refuse it %d", threads);
    else
        load_error = fr__error(FR_ERROR_NO_MEMORY,
                               "the system would refuse OpenBLAS its %d threads; set "
                               "OPENBLAS_NUM_THREADS=1",
                               threads);
}

static fr_error *check_room(uint64_t bytes)
{
    if (fr__has_room_to_map(bytes)) return NULL;
    return fr__error(FR_ERROR_NO_MEMORY,
                     "OpenBLAS needs %d MiB, and the process is nearer than that to its limit on "
                     "memory (ulimit -v or -d)",
                     (int)(bytes >> 20));
}

/* OpenBLAS stops its threads before a fork, and would start them in the next large product. */
static void restart_threads(void)
{
    blas.set_thread_count(blas.get_thread_count());
}

/* OpenBLAS's threads inherit the signal mask and floating-point modes of whoever starts them. */
static void as_parent_of_threads(void (*run)(void))
{
    fr_float_modes modes;
    fr__float_modes_reset(&modes);
    fr__with_signals_blocked(run);
    fr__float_modes_restore(&modes);
}

static fr_error *load_once(void)
{
    FR_TRY(check_room(overhead_bytes));
    FR_TRY(fr__enter_vendor_code());
    as_parent_of_threads(load_with_threads_that_fit);
    fr__leave_vendor_code();
    return load_error;
}

fr_error *fr__openblas_load(void)
{
    static fr_loading loading;
    return fr__load_once(&loading, load_once);
}

int fr__openblas_callers(double wanted)
{
    int most = blas.has_pthreads ? (int)fr__lesser(fr__thread_count(), MOST_CALLERS) : 1;
    return wanted < 1 ? 1 : wanted < most ? (int)wanted : most;
}

/* With the mutex. */
static fr_error *recover_from_fork(void)
{
    if (!has_forked || !blas.has_pthreads) return NULL;
    int threads = (int)fr__greater(blas.threads_at_first, blas.get_thread_count());
    if (!fr__has_room_for_threads(threads - 1))
        return fr__error(
            FR_ERROR_NO_MEMORY,
            "the system would refuse OpenBLAS its %d threads, which a fork has stopped", threads);
    has_forked = false;
    as_parent_of_threads(restart_threads);
    return NULL;
}

/* Counts `*count` more callers as having buffers, after lowering it to 1 if only that many fit. */
static fr_error *admit(int *count)
{
    fr__lock(&mutex);
    fr_error *error = recover_from_fork();
    uint64_t taken = (uint64_t)admitted * buffer_bytes;
    if (*count > 1 &&
        !fr__has_room_to_map(taken + (uint64_t)*count * (buffer_bytes + overhead_bytes)))
        *count = 1;
    if (!error && *count == 1) error = check_room(taken + buffer_bytes);
    if (!error) admitted += *count;
    fr__unlock(&mutex);
    return error;
}

static void enter_library(void)
{
    fr__lock(&mutex);
    while (callers >= (blas.has_pthreads ? MOST_CALLERS : 1))
        fr__wait(&caller_left, &mutex);
    callers++;
    fr__unlock(&mutex);
}

static void leave_library(void)
{
    fr__lock(&mutex);
    callers--;
    fr__wake_all(&caller_left);
    fr__unlock(&mutex);
}

typedef struct {
    const fr_openblas_batch *batch;
    atomic_int joined;
} shared_batch;

static void call_claimed(fr_parallel_job *job)
{
    shared_batch *shared = job->context;
    int caller = shared->joined++;
    int64_t begin, end;
    enter_library();
    while (fr__job_claim(job, &begin, &end))
        for (int64_t item = begin; item < end; item++)
            shared->batch->call(shared->batch->context, item, caller);
    leave_library();
}

static fr_error *share_batch(void *argument)
{
    shared_batch *shared = argument;
    int count = shared->batch->callers;
    FR_TRY(admit(&count));
    fr_parallel_job job = {.help = call_claimed, .context = shared, .count = shared->batch->count};
    fr_float_modes modes;
    fr__float_modes_reset(&modes);
    fr__job_run(&job, count);
    fr__float_modes_restore(&modes);
    admitted -= count;
    return NULL;
}

fr_error *fr__openblas_run(const fr_openblas_batch *batch)
{
    FR_TRY(fr__enter_vendor_code());
    fr__hold_off_forks(); /* A GPU's streams come here too, and a fork does not wait for those. */
    shared_batch shared = {batch, 0};
    fr_error *error = fr__call_with_stack(batch->stack_bytes, share_batch, &shared);
    fr__allow_forks();
    fr__leave_vendor_code();
    return error;
}
