#include "completion.h"

#include "measure.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <time.h>
#include <unistd.h>

enum { MOST_SAMPLES = 2000, FEW_SAMPLES = 20 };

static fr_port port;
static int bare_descriptor; /* Shows what waking the loop costs without Ferrule. */
static int sines;
static double kernel_seconds;
static _Atomic double called_at;
static atomic_bool is_over;

static void note_time(void *context, fr_status status, const char *message)
{
    (void)context;
    if (status != FR_OK) fail("%s", message);
    called_at = now();
}

/* The host's loop. */
static void *dispatch(void *unused)
{
    struct pollfd watched[] = {{.events = POLLIN}, {.fd = bare_descriptor, .events = POLLIN}};
    require(fr_port_get_descriptor(port, &watched[0].fd));
    while (!is_over) {
        if (poll(watched, COUNT(watched), -1) <= 0) continue;
        if (watched[0].revents) require(fr_port_dispatch(port, NULL));
        if (watched[1].revents && eventfd_read(bare_descriptor, &(eventfd_t){0}) == 0)
            called_at = now();
    }
    return unused;
}

static void pause_for(double seconds)
{
    nanosleep(&(struct timespec){.tv_nsec = (long)(1e9 * seconds)}, NULL);
}

/* Consumes the event. */
static void watch(fr_event event)
{
    called_at = 0;
    require(fr_port_watch_event(port, event, note_time, NULL, NULL));
    require(fr_event_release(event));
}

static double await_call(void)
{
    while (called_at == 0)
        pause_for(200e-6);
    return called_at;
}

static double time_bare_wake(fr_array x)
{
    (void)x;
    called_at = 0;
    pause_for(200e-6);
    double start = now();
    if (eventfd_write(bare_descriptor, 1) != 0) fail("cannot write to an eventfd");
    return await_call() - start;
}

static double time_user_event(bool is_through_stream)
{
    fr_event user = fr_user_event_create();
    if (is_through_stream) require(fr_stream_wait_event(FR_DEFAULT_STREAM, user));
    watch(is_through_stream ? fr_stream_mark(FR_DEFAULT_STREAM) : fr_event_dup(user));
    pause_for(200e-6); /* Until every other thread sleeps. */
    double start = now();
    require(fr_user_event_complete(user));
    double seconds = await_call() - start;
    require(fr_event_release(user));
    return seconds;
}

static double time_directly(fr_array x)
{
    (void)x;
    return time_user_event(false);
}

static double time_through_stream(fr_array x)
{
    (void)x;
    return time_user_event(true);
}

/* The host cannot see when a kernel ends. So this is all the time from a marker before it to the
 * callback, less the device's own from that marker to the end. On a GPU that counts too much. */
static double time_kernel(fr_array x)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array y = x;
    for (int i = 0; i < sines; i++)
        y = fr_sin(s, y);
    pause_for(200e-6);
    double start = now();
    fr_event before = fr_stream_mark(FR_DEFAULT_STREAM), after = fr_submit(&y, 1, NULL, 0);
    watch(fr_event_dup(after));
    double seconds = await_call() - start;
    require(fr_event_elapsed(before, after, &kernel_seconds));
    require(fr_event_release(before));
    require(fr_event_release(after));
    require(fr_scope_close(s));
    return seconds - kernel_seconds;
}

/* Microseconds at the median and the 90th percentile. */
static void report_row(const char *name, double (*time)(fr_array), fr_array x, int count)
{
    static double samples[MOST_SAMPLES];
    for (int i = -FEW_SAMPLES; i < count; i++)
        samples[i < 0 ? 0 : i] = 1e6 * time(x);
    double middle = median(samples, count);
    printf("%-56s %8.1f %8.1f\n", name, middle, samples[count * 9 / 10]);
}

static void report_kernel(int64_t size, int sine_count, int count)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = fr_arange(s, 0, size, 1, FR_FLOAT32);
    require(fr_eval(&x, 1));
    sines = sine_count;
    for (int i = 0; i < 3; i++)
        time_kernel(x);
    char name[64];
    snprintf(name, sizeof name, "a kernel of about %.2f ms, from its end", 1e3 * kernel_seconds);
    report_row(name, time_kernel, x, count);
    require(fr_scope_close(s));
}

void report_completion(bool quick)
{
    int count = quick ? FEW_SAMPLES : MOST_SAMPLES;
    pthread_t loop;
    require(fr_port_open(&port));
    if ((bare_descriptor = eventfd(0, 0)) < 0) fail("cannot make an eventfd");
    if (pthread_create(&loop, NULL, dispatch, NULL)) fail("cannot start a thread");
    printf("\nMicroseconds to a callback on a thread that sleeps in poll\n");
    printf("%-56s %8s %8s\n", "", "median", "90%");
    report_row("a bare eventfd, from its write", time_bare_wake, (fr_array){0}, count);
    report_row("a user event, from its completion", time_directly, (fr_array){0}, count);
    report_row("a marker behind one, from the same", time_through_stream, (fr_array){0}, count);
    report_kernel(1024, 1, count);
    fr_device_info device = {.struct_size = sizeof device};
    require(fr_device_get_info(FR_DEFAULT_DEVICE, &device));
    int64_t large = device.is_gpu ? 1 << 26 : 1 << 18;
    if (!quick) report_kernel(large, 1, count / 4);
    if (!quick) report_kernel(large, 64, count / 20);

    is_over = true;
    watch(fr_submit(NULL, 0, NULL, 0));
    pthread_join(loop, NULL);
    require(fr_port_close(port));
    close(bare_descriptor);
}
