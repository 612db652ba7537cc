/* Whatever happens while a call has dropped the lock to wait, it ends cleanly and leaks nothing. */
#include "base/fault.h"
#include "base/handle.h"
#include "runtime/stream.h"
#include "support/arrays.h"
#include "support/test.h"

#include <unistd.h>

static void check_nothing_is_held(void)
{
    CHECK_OK(fr_stream_synchronize(FR_DEFAULT_STREAM));
    fr_stats stats = test_stats(FR_DEFAULT_DEVICE);
    CHECK(stats.live_handles == 0 && stats.bytes_in_use == 0);
}

static fr_subscript by(fr_array array)
{
    return (fr_subscript){FR_SUBSCRIPT_ARRAY, .array = array};
}

/* Each operation that waits feeds the next, and one node is kept twice. */
static fr_status run_scenario(void)
{
    static const int64_t given[] = {2, 0, 3, 2};
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = fr_from_host(s, given, sizeof given, FR_SHAPE(4), FR_INT64);
    fr_array counts = fr_unique_all(s, fr_repeat(s, x, x, 0)).counts; /* 4, 3 */
    fr_array flags = fr_equal(s, x, fr_int(s, 2));
    fr_array places = fr_nonzero(s, flags); /* 0, 3 */
    fr_array square = fr_broadcast_to(s, x, FR_SHAPE(4, 4));
    fr_array twos = fr_index(s, square, (fr_subscript[]){by(flags), by(flags)}, 2);
    x = fr_index_update(s, x, (fr_subscript[]){by(places)}, 1, fr_add(s, counts, twos), 0);
    x = fr_index_update(s, x, (fr_subscript[]){by(flags)}, 1, fr_int(s, 10), FR_SCATTER_ADD);
    x = fr_index_update(s, x, (fr_subscript[]){by(fr_bool(s, true))}, 1, x, FR_SCATTER_ADD);
    int64_t got[4];
    fr_status status = fr_to_host(x, got, sizeof got);
    if (status == FR_OK) CHECK(got[0] == 32 && got[1] == 0 && got[2] == 6 && got[3] == 30);
    CHECK_OK(fr_scope_close(s));
    return status;
}

static void sweep(fr_fault kind, fr_status injected)
{
    int failures = 0;
    CHECK_OK(run_scenario());
    bool fired = true;
    for (uint64_t nth = 1; fired; nth++) {
        CHECK_OK(fr_device_trim(FR_DEFAULT_DEVICE));
        fr__fault_arm(kind, nth, true);
        fr_status status = run_scenario();
        fired = fr__fault_disarm();
        CHECK_THAT(status == FR_OK || (fired && status == injected), "call %d: %s", (int)nth,
                   fr_last_error());
        failures += status != FR_OK;
        check_nothing_is_held();
    }
    CHECK(failures > 0);
}

TEST(every_failure_leaves_nothing_behind)
{
    sweep(FR_FAULT_HOST_MEMORY, FR_ERROR_NO_MEMORY);
    sweep(FR_FAULT_DEVICE_MEMORY, FR_ERROR_NO_MEMORY);
    sweep(FR_FAULT_LAUNCH, FR_ERROR_DEVICE);
    sweep(FR_FAULT_COPY, FR_ERROR_DEVICE);
}

static atomic_bool is_blocked;

static bool launch_when_unblocked(fr_job *job)
{
    (void)job;
    while (is_blocked)
        usleep(1000);
    return false;
}

static void finish_nothing(fr_job *job)
{
    (void)job;
}

/* Holds up the default stream with what looks like long work. */
static void block_stream(fr_job *job)
{
    fr_stream_state *stream;
    REQUIRE(!fr__resolve_stream("test", FR_DEFAULT_STREAM, &stream));
    *job = (fr_job){.seconds = 10, .launch = launch_when_unblocked, .finish = finish_nothing};
    is_blocked = true;
    fr__lock_handles();
    uint64_t ticket = fr__stream_issue_ticket(stream, job);
    fr__stream_enqueue(stream, job);
    fr__unlock_handles();
    fr__stream_start(stream, ticket, FR_PACE_STEADY);
    stream->users--;
}

static bool say_yes(void *context)
{
    (void)context;
    return true;
}

TEST(an_interrupted_call_can_be_repeated)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = fr_arange(s, 0, 2, 1, FR_INT32);
    fr_job job;
    block_stream(&job);
    CHECK_OK(fr_set_interrupt(&(fr_interrupt){.is_requested = say_yes}));
    CHECK_STATUS(fr_array_status(fr_nonzero(s, x)), FR_ERROR_INTERRUPTED);
    CHECK_STATUS(fr_array_status(fr_unique_all(s, x).counts), FR_ERROR_INTERRUPTED);
    CHECK_STATUS(fr_array_status(fr_repeat(s, x, x, 0)), FR_ERROR_INTERRUPTED);
    CHECK_OK(fr_set_interrupt(NULL));
    is_blocked = false;
    CHECK(test_read_one(fr_nonzero(s, x)) == 1);
    CHECK_OK(fr_scope_close(s));
    check_nothing_is_held();
}

static bool close_scope_and_go_on(void *scope)
{
    if (is_blocked) CHECK_OK(fr_scope_close(*(fr_scope *)scope));
    is_blocked = false;
    return false;
}

TEST(the_scope_and_operands_may_go_during_the_wait)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = fr_arange(s, 0, 2, 1, FR_INT32);
    fr_job job;
    block_stream(&job);
    CHECK_OK(fr_set_interrupt(&(fr_interrupt){close_scope_and_go_on, &s}));
    CHECK_STATUS(fr_array_status(fr_unique_values(s, x)), FR_ERROR_STALE_HANDLE);
    CHECK_OK(fr_set_interrupt(NULL));
    check_nothing_is_held();
}
