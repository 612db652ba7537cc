/* A scenario is a function that uses the library, checks what it sees (outcome.h), and releases
 * what it made. The sweep runs it once for each fallible call of each kind (inject.h), with that
 * call failing, and again with all the later ones failing too. After each such trial it must work
 * unhindered, and nothing may have leaked (census.h).
 *
 * Each run starts without plans, kernels, cached memory or threads. Of the calls that are made from
 * one place, only the first is failed; the higher FERRULE_TEST_LEVEL is, the more callers it takes
 * to tell places apart. At the full level on the CPU, every call is failed.
 *
 * The test's own process never calls the library. It forks, and so can name the trial in which a
 * child crashed or hung. A scenario's working directory is its own, and is its TMPDIR. */
#ifndef FR_TESTS_FAULTS_HARNESS_SWEEP_H
#define FR_TESTS_FAULTS_HARNESS_SWEEP_H

#include "faults/harness/inject.h"
#include "faults/harness/outcome.h"
#include "support/arrays.h"
#include "support/test.h"

/* Sets of back ends, and of kinds of fault. */
enum { CPU = 1, OPENCL = 2, CUDA = 4, DRIVERS = OPENCL | CUDA, ANY = CPU | DRIVERS };
#define KIND(kind) (1u << (kind))
#define ALL_KINDS (KIND(FAULT_KINDS) - 1)
#define OWN_FAULTS KIND(FR_FAULT_NONE) /* The scenario arms them itself. */

typedef struct {
    const char *name;
    void (*run)(void);
    unsigned backends;
    unsigned costly_on;    /* Of those, where it runs only at the full level. */
    unsigned kinds;        /* 0 for all but FAULT_LOSS, which costs a process each time. */
    void (*prepare)(void); /* Runs first in each process, and nothing in it fails. */
    bool is_first_use;     /* Each trial has a new process. */
    bool has_empty_cache;  /* The disk cache is its own, and is emptied before each run. */
    bool is_slow;          /* Not all of its calls are failed, even at the full level. */
    bool needs_values;     /* It is left out on the mock driver. */
} scenario;

void sweep_register(const scenario *swept);

/* The back end of FERRULE_DEVICE. */
unsigned sweep_backend(void);

/* Whether nothing has failed in this run, nor in one since the caches were emptied. A failure may
 * send work another way, which is then cached; but the next run that starts afresh must not know.
 */
bool sweep_is_undisturbed(void);

#define SCENARIO(function, ...)                                                       \
    static void function(void);                                                       \
    __attribute__((constructor)) static void register_##function(void)                \
    {                                                                                 \
        static const scenario swept = {#function, function, .backends = __VA_ARGS__}; \
        sweep_register(&swept);                                                       \
    }                                                                                 \
    static void function(void)

#endif
