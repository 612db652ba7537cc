#include "base/lifecycle.h"

#include "base/thread.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { EXIT_PATIENCE_MILLISECONDS = 60000 };

static void (*_Atomic outer_before)(void), (*_Atomic outer_in_parent)(void),
    (*_Atomic outer_in_child)(void);

static fr_mutex mutex = FR_MUTEX_INIT;
static fr_condition caller_left = FR_CONDITION_INIT;
static int callers, background_workers;
static uint64_t calls_ended;
static atomic_bool has_exit_begun;
static bool is_exiting; /* The later stage, at which our own threads are refused too. */
static pthread_t exiting_thread;

static fr_condition fork_may_go_or_went = FR_CONDITION_INIT;
static int fork_holders;
static bool is_forking;

static atomic_int loads_under_way;
static atomic_uint loads_ended;
static unsigned loads_before_fork; /* Set while the outermost handler holds its locks. */
static bool has_torn_loader, has_unwarned_library;

/* A fork may catch a thread in atexit, ours or a vendor's. glibc then leaves its list of handlers
 * locked in the child. So other handlers of ours are registered as the library loads. */
static bool is_exit_handler_due, has_locked_exit_list;

/* The handlers are registered many times, and only the outermost pair acts. */
static fr_thread_slot fork_depth;

/* Our threads, handlers and threads' destructors outlive a dlclose. So whatever this code was
 * linked into, such as a plug-in, has to stay. Other C libraries unload nothing. */
__attribute__((constructor)) static void stay_loaded(void)
{
#ifdef __GLIBC__
    Dl_info symbol;
    void *found = NULL;
    if (!dladdr1(&mutex, &symbol, &found, RTLD_DL_LINKMAP) || !found) return;
    const char *path = ((struct link_map *)found)->l_name;
    if (*path) (void)dlopen(path, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
#endif
}

static uintptr_t change_depth(int by)
{
    uintptr_t depth = (uintptr_t)fr__thread_slot_get(&fork_depth) + (uintptr_t)by;
    fr__thread_slot_set(&fork_depth, (void *)depth);
    return depth;
}

void fr__hold_off_forks(void)
{
    fr__lock(&mutex);
    while (is_forking)
        fr__wait(&fork_may_go_or_went, &mutex);
    fork_holders++;
    fr__unlock(&mutex);
}

void fr__allow_forks(void)
{
    fr__lock(&mutex);
    if (--fork_holders == 0) fr__wake_all(&fork_may_go_or_went);
    fr__unlock(&mutex);
}

static void before_exit(void);

/* With the mutex. */
static void register_exit_handler(void)
{
    is_exit_handler_due = is_forking;
    if (!is_forking && !has_locked_exit_list) (void)atexit(before_exit);
}

static void before_fork(void)
{
    if (change_depth(1) != 1) return;
    unsigned loads = loads_ended;
    outer_before();
    loads_before_fork = loads;
    fr__lock(&mutex);
    is_forking = true;
    while (fork_holders > 0)
        fr__wait(&fork_may_go_or_went, &mutex);
    fr__unlock(&mutex);
}

static void in_parent(void)
{
    if (change_depth(-1) != 0) return;
    fr__lock(&mutex);
    is_forking = false;
    if (is_exit_handler_due) register_exit_handler();
    fr__wake_all(&fork_may_go_or_went);
    fr__unlock(&mutex);
    outer_in_parent();
}

static void in_child(void)
{
    if (change_depth(-1) != 0) return;
    mutex = (fr_mutex)FR_MUTEX_INIT;
    caller_left = (fr_condition)FR_CONDITION_INIT;
    fork_may_go_or_went = (fr_condition)FR_CONDITION_INIT;
    has_locked_exit_list |= callers > 0 || background_workers > 0;
    callers = background_workers = 0;
    is_forking = false;
    has_torn_loader |= loads_under_way > 0;
    has_unwarned_library |= loads_ended != loads_before_fork;
    outer_in_child();
}

void fr__on_fork_outermost(void (*before)(void), void (*parent)(void), void (*child)(void))
{
    outer_in_parent = parent;
    outer_in_child = child;
    outer_before = before;
    fr__on_fork(before_fork, in_parent, in_child);
}

/* Not for ever: it may be the vendor's code itself that called exit. */
static void await_none(const int *count)
{
    static bool is_patient = true;
    while (*count > 0 && is_patient)
        is_patient = fr__wait_for(&caller_left, &mutex, EXIT_PATIENCE_MILLISECONDS);
}

static void begin_exit(void *unused)
{
    (void)unused;
    fr__lock(&mutex);
    if (!has_exit_begun) {
        exiting_thread = pthread_self();
        has_exit_begun = true;
        await_none(&background_workers);
        await_none(&callers);
    }
    fr__unlock(&mutex);
}

static void before_exit(void)
{
    begin_exit(NULL);
    fr__lock(&mutex);
    is_exiting = true;
    await_none(&callers);
    fr__unlock(&mutex);
}

/* glibc's support for C++'s thread_local. The main thread's destructors run first thing in exit. */
extern int __cxa_thread_atexit_impl(void (*destroy)(void *), void *object, void *in_library)
    __attribute__((weak));

/* From the start, since the main thread may never call the library. */
__attribute__((constructor)) void fr__watch_exit(void)
{
    static atomic_bool is_watched;
    if (is_watched || !__cxa_thread_atexit_impl || syscall(SYS_gettid) != getpid()) return;
    is_watched = true;
    __cxa_thread_atexit_impl(begin_exit, NULL, &mutex);
}

bool fr__has_exit_begun(void)
{
    return has_exit_begun;
}

bool fr__begin_background_work(void)
{
    fr__lock(&mutex);
    bool may_begin = !has_exit_begun;
    background_workers += may_begin;
    fr__unlock(&mutex);
    return may_begin;
}

void fr__end_background_work(void)
{
    fr__lock(&mutex);
    if (--background_workers == 0) fr__wake_all(&caller_left);
    fr__unlock(&mutex);
}

/* Of both kinds of handler, the last registered runs first. */
void fr__outrank_library_handlers(void)
{
    if (outer_before) fr__on_fork(before_fork, in_parent, in_child);
    fr__lock(&mutex);
    register_exit_handler();
    fr__unlock(&mutex);
    fr__watch_exit();
}

static fr_error *forked_while_loading(void)
{
    return fr__error(FR_ERROR_FORKED,
                     "this process is the child of a fork that came while another thread was "
                     "loading a library; fork before or after its first use");
}

fr_error *fr__begin_loading(void)
{
    if (has_torn_loader) return forked_while_loading();
    FR_TRY(fr__enter_vendor_code());
    loads_under_way++;
    return NULL;
}

void fr__end_loading(bool has_loaded)
{
    if (has_loaded) fr__outrank_library_handlers();
    loads_ended += has_loaded;
    loads_under_way--;
    fr__leave_vendor_code();
}

fr_error *fr__enter_vendor_code(void)
{
    if (has_unwarned_library) return forked_while_loading();
    fr__lock(&mutex);
    bool is_refused = has_exit_begun && !fr__is_this_thread(exiting_thread) &&
                      (is_exiting || !fr__is_own_thread());
    callers += !is_refused;
    /* Otherwise exit would run the destructor of the first library just as it has loaded. */
    if (calls_ended == 0 && !has_exit_begun) register_exit_handler();
    fr__unlock(&mutex);
    return is_refused ? fr__error(FR_ERROR_UNAVAILABLE, "the process is exiting") : NULL;
}

/* Compilers register handlers as they first need each part, so less and less often. */
void fr__leave_vendor_code(void)
{
    fr__lock(&mutex);
    calls_ended++;
    if ((calls_ended & (calls_ended - 1)) == 0 && !has_exit_begun) register_exit_handler();
    if (--callers == 0) fr__wake_all(&caller_left);
    fr__unlock(&mutex);
}
