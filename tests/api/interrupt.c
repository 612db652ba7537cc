/* Waits that the host ends. */
#include "support/arrays.h"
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

TEST(an_interrupt_needs_a_function)
{
    CHECK_STATUS(fr_set_interrupt(&(fr_interrupt){0}), FR_ERROR_ARGUMENT);
}
