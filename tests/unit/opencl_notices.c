/* An OpenCL context's notifications, and its loss, arrive through a port. PoCL sends none, so the
 * test plays the driver's part with the callback that Ferrule gave it. */
#include "backend/opencl/api.h"
#include "support/arrays.h"
#include "support/events.h"
#include "support/test.h"

#include <string.h>

typedef void notify_function(const char *, const void *, size_t, void *);

static fr_cl_api real;
static notify_function *notify;
static void *notify_data;
static atomic_bool has_context_failed;

static fr_cl_context create_context(const intptr_t *properties, uint32_t count,
                                    const fr_cl_device *devices, notify_function *callback,
                                    void *data, int32_t *code)
{
    notify = callback;
    notify_data = data;
    return real.CreateContext(properties, count, devices, callback, data, code);
}

static int32_t wait_for_events(uint32_t count, const fr_cl_event *events)
{
    int32_t code = real.WaitForEvents(count, events);
    return has_context_failed ? FR_CL_OUT_OF_RESOURCES : code;
}

static fr_device device;
static fr_port port;
static test_calls calls;

static bool begin(void)
{
    size_t count;
    if (fr_device_count("opencl", &count) == FR_ERROR_UNAVAILABLE) {
        test_skip("there is no OpenCL device; install pocl-opencl-icd");
        return false;
    }
    if (!device.id) {
        real = fr__cl;
        fr__cl.CreateContext = create_context;
        fr__cl.WaitForEvents = wait_for_events;
        CHECK_OK(fr_device_open("opencl", &device));
    }
    calls = (test_calls){0};
    return CHECK(notify) && CHECK_OK(fr_port_open(&port)) &&
           CHECK_OK(
               fr_port_watch_device(port, device, test_note_call, &calls, test_note_destruction));
}

static void *complain(void *text)
{
    notify(text, NULL, 0, notify_data);
    return NULL;
}

TEST(a_notification_leaves_the_drivers_thread)
{
    if (!begin()) return;
    pthread_t driver;
    REQUIRE(pthread_create(&driver, NULL, complain, "CL_OUT_OF_RESOURCES in 100%s of runs") == 0);
    pthread_join(driver, NULL);
    CHECK(calls.calls == 0 && test_dispatch_until(port, &calls, 1));
    CHECK(calls.status == FR_ERROR_DEVICE && pthread_equal(calls.thread, pthread_self()));
    CHECK(strstr(calls.message, "on opencl:") && strstr(calls.message, "in 100%s of runs"));
    CHECK(calls.destructions == 0);

    for (int i = 0; i < 1000; i++)
        complain("again");
    CHECK_OK(fr_port_close(port));
    CHECK(calls.calls == 1 + 64 + 1 && calls.status == FR_ERROR_CANCELLED);
    CHECK(calls.destructions == 1 && calls.calls_before_destruction == calls.calls);
    complain("to nobody");
}

/* This comes last. */
TEST(a_failed_wait_loses_the_device)
{
    if (!begin()) return;
    test_lane lane = test_open_lane("opencl");
    has_context_failed = true;
    CHECK_STATUS(test_finish(fr_stream_mark(lane.stream)), FR_ERROR_DEVICE_LOST);
    CHECK(test_dispatch_until(port, &calls, 1) && calls.status == FR_ERROR_DEVICE_LOST);
    CHECK(strstr(calls.message, "CL_OUT_OF_RESOURCES") && calls.destructions == 1);
    CHECK_OK(fr_port_close(port));
    test_close_lane(lane);
}
