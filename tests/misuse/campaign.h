/* A campaign: threads that make random calls on the same handles, and then a reckoning. */
#ifndef FR_TESTS_MISUSE_CAMPAIGN_H
#define FR_TESTS_MISUSE_CAMPAIGN_H

#include "misuse/call.h"

enum { MAX_THREADS = 8, MEMORY_LIMIT = 64 << 20 };

typedef struct {
    uint64_t seed;
    int threads;
    long calls;
    long compiling_calls; /* About this many may compile whatever they need. */
    /* Operands may have up to 2^56 elements. The memory limit then stays as it is, since lowering
     * it starts pending work. */
    bool has_vast_arrays;
    bool checks_values; /* False on a driver whose kernels do nothing. */
    bool traces;
} campaign_plan;

typedef struct {
    campaign_plan plan;
    const char *folder;    /* The working directory. */
    fr_device_info device; /* The default one. */
    bool compiles;         /* That is not the CPU. */
    fr_stream cpu_stream;  /* No row releases it. */
    atomic_long failures;
} campaign_state;

extern campaign_state campaign;

/* A thread that makes calls. */
typedef struct {
    int number;
    test_random random;
    call *current;
    bool is_releasing; /* So no code of the host's may run. */
    atomic_long calls;
    _Atomic(const char *) function; /* Of its latest call. */
} caller;

/* NULL on other threads. */
extern _Thread_local caller *this_caller;

/* Prints what fails, and nothing else. Gives the number of calls. */
long run_campaign(campaign_plan plan);

/* Ends the process if no call returns for long. Until then, it ends the user events that calls may
 * be waiting for. */
void start_watchdog(caller *callers, int count);
void stop_watchdog(void);

#endif
