/* Fails each fallible call of a scenario in turn, once and then persistently. */
#ifndef FR_TESTS_UNIT_SWEEP_H
#define FR_TESTS_UNIT_SWEEP_H

#include "base/fault.h"
#include "support/arrays.h"
#include "support/test.h"

static inline void check_nothing_is_held(void)
{
    CHECK_OK(fr_device_trim(FR_DEFAULT_DEVICE));
    fr_stats stats = test_stats(FR_DEFAULT_DEVICE);
    CHECK(stats.live_handles == 0 && stats.bytes_in_use == 0 && stats.bytes_cached == 0);
}

static inline void sweep_scenario(fr_status (*run)(void), fr_fault kind, fr_status injected)
{
    int failures = 0;
    for (int persistent = 0; persistent < 2; persistent++) {
        bool fired = true;
        for (uint64_t nth = 1; fired; nth++) {
            fr__fault_arm(kind, nth, persistent);
            fr_status status = run();
            fired = fr__fault_disarm();
            CHECK_THAT(status == FR_OK || (fired && status == injected), "call %d: %s", (int)nth,
                       fr_last_error());
            failures += status != FR_OK;
            CHECK_OK(run());
            check_nothing_is_held();
        }
    }
    CHECK(failures > 0);
}

#endif
