/* Waits that the host ends. */
#include "support/arrays.h"
#include "support/events.h"
#include "support/kernels.h"
#include "support/test.h"

#include <pthread.h>

typedef struct {
    pthread_t thread;
    int calls, patience;
    bool is_on_other_thread;
} watcher;

static bool has_waited_enough(void *context)
{
    watcher *w = context;
    w->is_on_other_thread |= !pthread_equal(w->thread, pthread_self());
    test_stats(FR_DEFAULT_DEVICE); /* This would hang if a lock were held. */
    return ++w->calls > w->patience;
}

TEST(an_interrupted_array_can_be_waited_for_again)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    watcher w = {.thread = pthread_self()};
    fr_interrupt interrupt = {has_waited_enough, &w};
    CHECK_OK(fr_set_interrupt(&interrupt));
    fr_status status = FR_OK;
    for (int64_t rows = 256; status == FR_OK && rows < (int64_t)1 << 32; rows *= 4) {
        fr_array total = test_slow_sum(s, rows);
        int64_t value = 0;
        w.calls = w.patience = 0;
        status = fr_to_host(total, &value, sizeof value);
        CHECK(w.calls == (status != FR_OK));
        CHECK_OK(fr_array_status(total));
        w.patience = INT32_MAX;
        CHECK_OK(fr_to_host(total, &value, sizeof value));
        CHECK(value == rows * TEST_SLOW_COLUMNS);
    }
    CHECK_STATUS(status, FR_ERROR_INTERRUPTED);
    CHECK(!w.is_on_other_thread);
    CHECK_OK(fr_set_interrupt(NULL));
    fr_scope_close(s);
}

TEST(a_large_grid_over_a_small_array_can_be_interrupted)
{
    test_lane cpu = test_open_lane("cpu");
    fr_scope s = cpu.scope;
    fr_kernel count = test_kernel("kernel void count(global uint *n) { atomic_inc(n); }");
    watcher w = {.thread = pthread_self()};
    fr_interrupt interrupt = {has_waited_enough, &w};
    CHECK_OK(fr_set_interrupt(&interrupt));
    fr_status status = FR_OK;
    for (int64_t items = 256; status == FR_OK && items < (int64_t)1 << 32; items *= 2) {
        fr_array total = LAUNCH(count, FR_INTS(items), FR_INTS(64), ZEROS(FR_UINT32, 1));
        w.calls = w.patience = 0;
        status = fr_eval(&total, 1);
        w.patience = INT32_MAX;
        uint32_t value = 0;
        CHECK(READ_INTO(value, total) && value == items);
    }
    CHECK_STATUS(status, FR_ERROR_INTERRUPTED);
    CHECK_OK(fr_set_interrupt(NULL));
    CHECK_OK(fr_kernel_release(count));
    test_close_lane(cpu);
}

TEST(an_interrupt_needs_a_function)
{
    CHECK_STATUS(fr_set_interrupt(&(fr_interrupt){0}), FR_ERROR_ARGUMENT);
}
