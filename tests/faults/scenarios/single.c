/* What exactly one failure leads to. */
#include "inputs.h"
#include "support/events.h"
#include "support/kernels.h"

#include <string.h>

SCENARIO(work_goes_on_without_threads, CPU, .kinds = OWN_FAULTS)
{
    test_lane lane = test_open_lane(NULL);
    fr_scope s = lane.scope;
    fr_array total = fr_sum(s, fr_arange(s, 0, 1 << 22, 1, FR_INT64), FR_ALL_AXES, false);
    fr__fault_arm(FR_FAULT_THREAD, 1, true);
    CHECK_OK(fr_async_eval(&total, 1));
    CHECK(test_read_one(total) == 0x1p21 * (0x1p22 - 1));
    CHECK(fr__fault_disarm());
    test_close_lane(lane);
}

SCENARIO(events_end_without_threads, ANY, .kinds = OWN_FAULTS)
{
    test_lane lane = test_open_lane(NULL);
    fr_event user = fr_user_event_create();
    fr_array x = fr_add(lane.scope, INT32S(lane.scope, 1, 2, 3), fr_int(lane.scope, 1));
    fr__fault_arm(FR_FAULT_THREAD, 1, true);
    CHECK_OK(test_finish(fr_stream_mark(lane.stream)));
    CHECK_OK(fr_stream_wait_event(lane.stream, user));
    fr_event event = fr_submit(&x, 1, NULL, 0);
    CHECK_OK(fr_event_release(user));
    CHECK_STATUS(test_finish(event), FR_ERROR_CANCELLED);
    CHECK(fr__fault_disarm());
    test_close_lane(lane);
}

SCENARIO(a_port_without_a_descriptor_is_an_error, CPU, .kinds = OWN_FAULTS)
{
    fr_port port;
    fr__fault_arm(FR_FAULT_FILE, 1, false);
    CHECK_STATUS(fr_port_open(&port), FR_ERROR_IO);
    CHECK(fr__fault_disarm());
    CHECK_STATUS(fr_port_dispatch(port, NULL), FR_ERROR_IO);
    CHECK_OK(fr_port_close(port));
}

/* The failure belongs to the array whose kernel it was, and not to what that was made from. */
static void check_one_failure(fr_fault kind, fr_status injected, fr_dtype dtype)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array t = fr_add(s, fr_ones(s, FR_SHAPE(1), dtype), fr_int(s, 2)),
             failing = fr_negative(s, t);
    fr__fault_arm(kind, 1, false);
    CHECK_STATUS(fr_eval(&failing, 1), injected);
    CHECK(fr__fault_disarm());
    CHECK_THAT(strcmp(fr_last_error(), "negative: on cpu: injected fault") == 0, "%s",
               fr_last_error());
    CHECK_STATUS(fr_array_status(fr_abs(s, failing)), injected);
    CHECK(test_read_one(fr_multiply(s, t, t)) == 9);
    CHECK(test_read_one(fr_negative(s, t)) == -3);
    CHECK_OK(fr_scope_close(s));
}

SCENARIO(a_failed_launch_or_compile_spoils_only_its_result, CPU, .kinds = OWN_FAULTS)
{
    check_one_failure(FR_FAULT_LAUNCH, FR_ERROR_DEVICE, FR_INT8);
    check_one_failure(FR_FAULT_COMPILE, FR_ERROR_COMPILE, FR_INT16);
}

SCENARIO(a_kernel_is_not_launched_on_memory_that_a_failed_step_left_unwritten, CPU,
         .kinds = OWN_FAULTS)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_kernel k = test_kernel(SOURCE(kernel void add(const global int *x, global int *sums) {
        sums[get_global_id(0)] += x[get_global_id(0)];
    }));
    fr_array x = INT32S(s, 1, 2, 3), none = fr_empty(s, FR_SHAPE(3), FR_INT32);
    fr_array first = LAUNCH(k, FR_INTS(3), FR_ANY_GROUP, ARRAY(x), ARRAY(none));
    fr_array after = LAUNCH(k, FR_INTS(3), FR_ANY_GROUP, ARRAY(first), ARRAY(none));
    fr_array beside = LAUNCH(k, FR_INTS(3), FR_ANY_GROUP, ARRAY(x), ARRAY(none));
    uint64_t before = test_stats(FR_DEFAULT_DEVICE).kernels_launched;
    fr__fault_arm(FR_FAULT_LAUNCH, 1, false);
    FAILS_WITH(fr_eval((fr_array[]){after, beside}, 2), DEVICE, "kernel add", "injected");
    CHECK(fr__fault_disarm() && fr_array_status(beside) == FR_OK);
    CHECK(test_stats(FR_DEFAULT_DEVICE).kernels_launched == before + 1);
    CHECK_OK(fr_kernel_release(k));
    CHECK_OK(fr_scope_close(s));
}
