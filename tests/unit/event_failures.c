/* A reduction's kernel fails on the stream's worker. On a device with a compiler, that really
 * refuses the source. */
#include "backend/cuda/state.h"
#include "backend/opencl/opencl.h"
#include "base/fault.h"
#include "runtime/device.h"
#include "support/arrays.h"
#include "support/events.h"
#include "support/scratch.h"
#include "support/test.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char refused_source[] = "#error this GPU is too old\n";

static fr_device_state *device;
static fr_cl_api real_opencl;
static fr_nvrtc_calls real_nvrtc;
static atomic_bool is_compiler_broken, is_compiler_stalled, has_compiled_on_host_thread;
static pthread_t host_thread;

static const char *source_for(const char *source)
{
    has_compiled_on_host_thread |= pthread_equal(pthread_self(), host_thread) != 0;
    while (is_compiler_stalled)
        usleep(1000);
    return is_compiler_broken ? refused_source : source;
}

static fr_cl_program create_opencl_program(fr_cl_context context, uint32_t count,
                                           const char **sources, const size_t *lengths,
                                           int32_t *code)
{
    (void)lengths;
    const char *source = source_for(*sources);
    return real_opencl.CreateProgramWithSource(context, count, &source, NULL, code);
}

static unsigned create_nvrtc_program(fr_nvrtc_program *program, const char *source,
                                     const char *name, int count, const char *const *headers,
                                     const char *const *names)
{
    return real_nvrtc.nvrtcCreateProgram(program, source_for(source), name, count, headers, names);
}

/* With an empty kernel cache, and the compiler's input in our hands. */
static bool begin(void)
{
    if (device) return true;
    setenv("FERRULE_CACHE_DIR", scratch_enter(), 1);
    host_thread = pthread_self();
    if (!CHECK_OK(fr__report(fr__default_device(&device)))) return false;
    if (device->backend == &fr__opencl_backend) {
        real_opencl = fr__cl;
        fr__cl.CreateProgramWithSource = create_opencl_program;
    } else if (device->backend == &fr__cuda_backend) {
        fr_nvrtc_calls *calls = &((fr_cuda_context *)device->context)->nvrtc.calls;
        real_nvrtc = *calls;
        calls->nvrtcCreateProgram = create_nvrtc_program;
    }
    return true;
}

enum { LENGTH = 1 << 20 };

static fr_array reduction(fr_scope s, fr_dtype dtype)
{
    return fr_max(s, fr_arange(s, 0, LENGTH, 1, dtype), FR_ALL_AXES, false);
}

/* The mock driver's kernels do nothing. */
static void check_next_computation(fr_scope s, fr_dtype dtype)
{
    fr_array again = reduction(s, dtype);
    CHECK_OK(test_finish(fr_submit(&again, 1, NULL, 0)));
    const char *checks_values = getenv("FERRULE_TEST_VALUES");
    if (!checks_values || *checks_values != '0') CHECK(test_read_one(again) == LENGTH - 1);
}

static void check_failure(fr_dtype dtype, fr_status expected, const char *cause)
{
    test_lane lane = test_open_lane(NULL);
    fr_port port;
    test_calls calls;
    CHECK_OK(fr_port_open(&port));
    fr_array largest = reduction(lane.scope, dtype);
    fr_event event = fr_submit(&largest, 1, NULL, 0);
    CHECK_OK(test_watch(port, event, &calls));

    CHECK_STATUS(test_finish(event), expected);
    char message[sizeof calls.message];
    fr_array_error(largest, message, sizeof message);
    CHECK(strncmp(fr_last_error(), message, sizeof message - 1) == 0);
    CHECK_THAT(strncmp(message, "max: on ", 8) == 0 && strstr(message, device->name) &&
                   strstr(message, cause),
               "%s", message);
    CHECK(test_dispatch_until(port, &calls, 1) && calls.status == expected);
    CHECK(strcmp(calls.message, message) == 0 && calls.destructions == 1);

    is_compiler_broken = false;
    fr__fault_disarm();
    check_next_computation(lane.scope, dtype);
    CHECK_OK(fr_port_close(port));
    test_close_lane(lane);
    CHECK(!has_compiled_on_host_thread);
}

TEST(a_failed_build_reaches_the_waiter_and_the_callback_with_the_log)
{
    if (!begin()) return;
    is_compiler_broken = true;
    if (fr__is_interpreter(device)) fr__fault_arm(FR_FAULT_COMPILE, 1, true);
    check_failure(FR_INT32, FR_ERROR_COMPILE,
                  fr__is_interpreter(device) ? "injected fault" : "this GPU is too old");
}

TEST(so_does_a_failed_launch)
{
    if (!begin()) return;
    fr__fault_arm(FR_FAULT_LAUNCH, 1, false);
    check_failure(FR_FLOAT32, FR_ERROR_DEVICE, "injected fault");
}

TEST(submitting_waits_for_no_compiler)
{
    if (!begin()) return;
    enum { BEHIND = 6000 };
    test_lane lane = test_open_lane(NULL);
    is_compiler_stalled = true;
    fr_event last = fr_submit(NULL, 0, NULL, 0);
    for (int i = 0; i < BEHIND; i++) {
        CHECK_OK(fr_event_release(last));
        fr_array x = fr_arange(lane.scope, i, i + 4, 1, FR_UINT32);
        last = fr_submit(&x, 1, NULL, 0);
        CHECK_OK(fr_array_release(x));
    }
    if (!fr__is_interpreter(device)) CHECK_STATUS(fr_event_wait(last, 0.02), FR_ERROR_TIMEOUT);
    is_compiler_stalled = false;
    CHECK_OK(test_finish(last));
    test_close_lane(lane);
}
