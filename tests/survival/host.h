/* Tests that need a process of their own. A host is a function that this program runs when it is
 * started again, so it finds the library unused, and may spoil or end its process. */
#ifndef FR_TESTS_SURVIVAL_HOST_H
#define FR_TESTS_SURVIVAL_HOST_H

#include "support/test.h"

#include <stdatomic.h>
#include <sys/types.h>

/* As TEST, but named GROUP/name, where the build defines GROUP as the file's name. */
#define CASE(name)                                                 \
    static void name(void);                                        \
    __attribute__((constructor)) static void register_##name(void) \
    {                                                              \
        test_register(GROUP "/" #name, name);                      \
    }                                                              \
    static void name(void)

/* Its body gets `int variant`, and checks as a test does. */
#define HOST(name)                                                 \
    static void name(int variant);                                 \
    __attribute__((constructor)) static void register_##name(void) \
    {                                                              \
        host_register(GROUP "/" #name, name);                      \
    }                                                              \
    static void name(__attribute__((unused)) int variant)
void host_register(const char *name, void (*run)(int));

/* A case that only runs its body as a host, in this many variants. With none it is skipped. */
#define HOSTED_CASE(name, variants)                              \
    CASE(name)                                                   \
    {                                                            \
        host_run_each(GROUP "/" #name "_in_a_host", (variants)); \
    }                                                            \
    HOST(name##_in_a_host)
void host_run_each(const char *name, int variants);

/* Gives `condition`. If that is false, the test is skipped as one for another device or level. */
bool applies(bool condition);

typedef struct {
    const char *name;
    int variant, output;
    pid_t id;
} host;

/* Takes a host, a variant, and changes to the environment: "NAME=value", or "NAME" to unset. */
#define START_HOST(name, variant, ...) \
    ((void)name, host_start(GROUP "/" #name, (variant), (const char *const[]){__VA_ARGS__, NULL}))
host host_start(const char *name, int variant, const char *const *settings);

/* Fails the test unless the host passes its checks, prints nothing, and exits with status 0. */
bool host_finish(host started);
#define SURVIVES(...) host_finish(START_HOST(__VA_ARGS__))

/* For a host that is about to end the process itself. Any other early end is a failure. */
void host_is_done(void);

/* Runs `body` in a forked child, which must not hang, and says whether it returned true. */
bool passes_after_fork(bool (*body)(void));

/* Makes permissions and limits bind this process, even if it is root's. Call before any thread. */
void give_up_privileges(void);

/* Runs `body` on a new thread with a stack of this size, and waits. */
void run_on_stack(size_t bytes, void (*body)(void));

/* One of three amounts, as FERRULE_TEST_LEVEL asks. */
int by_level(int quick, int normal, int full);

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

#if defined(__has_feature)
#define HAS_FEATURE(name) __has_feature(name)
#else
#define HAS_FEATURE(name) 0
#endif

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || \
    HAS_FEATURE(address_sanitizer) || HAS_FEATURE(thread_sanitizer)
#define IS_SANITIZED true
#else
#define IS_SANITIZED false
#endif

/* Sanitizers' frames are several times as large, and their thread-local data is on the stack. */
enum { SMALL_STACK = IS_SANITIZED ? 2 << 20 : 256 << 10 };

#define ON_A_SMALL_STACK(name, is_afforded)     \
    static void name##_body(void);              \
    HOSTED_CASE(name, is_afforded)              \
    {                                           \
        run_on_stack(SMALL_STACK, name##_body); \
    }                                           \
    static void name##_body(void)

/* True, with the test skipped, under a sanitizer, which cannot itself cope with this. */
bool defeats_sanitizers(const char *what);

#endif
