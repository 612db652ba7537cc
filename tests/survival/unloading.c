/* dlclose, of the shared library and of a plug-in that has the static one inside it. */
#include "host.h"
#include "work.h"

#include <dlfcn.h>
#include <string.h>

static void *library;

static void (*find(const char *name))(void)
{
    void *address = dlsym(library, name);
    void (*function)(void);
    memcpy(&function, &address, sizeof function);
    return function;
}

/* The loaded copy's function, and not this program's own. */
#define LOADED(name) ((__typeof__(name) *)find(#name))

static float values[MANY];

static fr_array start_work(void)
{
    values[MANY - 1] = 4;
    fr_scope s = LOADED(fr_scope_open)(FR_DEFAULT_STREAM);
    fr_array x = LOADED(fr_from_host)(s, values, sizeof values, FR_SHAPE(MANY), FR_FLOAT32);
    x = LOADED(fr_multiply)(s, x, LOADED(fr_float)(s, 1.25));
    CHECK(LOADED(fr_async_eval)(&x, 1) == FR_OK);
    return x;
}

static void check_work(fr_array x)
{
    CHECK(LOADED(fr_to_host)(x, values, sizeof values) == FR_OK);
    CHECK(!has_values() || values[MANY - 1] == 5);
}

static const char *path;

/* It leaves work running, and an error for its own end to free. */
static void load_use_and_unload(void)
{
    static fr_array left_running;
    library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!CHECK_THAT(library, "%s", dlerror())) return;
    if (left_running.id) check_work(left_running);
    left_running = start_work();
    CHECK(LOADED(fr_async_eval)(NULL, 1) == FR_ERROR_ARGUMENT);
    CHECK(dlclose(library) == 0);
}

static bool does_nothing(void)
{
    return true;
}

HOSTED_CASE(work_threads_and_handles_outlast_dlclose, 2)
{
    path = variant ? PLUGIN : SHARED_LIBRARY;
    for (int round = 0; round < 3; round++)
        run_on_stack(8 << 20, load_use_and_unload);
    if (!IS_SANITIZED) passes_after_fork(does_nothing);
}
