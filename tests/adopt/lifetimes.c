/* Adopting OpenCL queues, working on them, and letting go of them. */
#include "host.h"
#include "support/routines.h"

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static fr_array plus(fr_scope s, fr_array x, int64_t addend)
{
    return fr_add(s, x, fr_int(s, addend));
}

static bool counts_from(fr_array x, int32_t first)
{
    int32_t got[HOST_COUNT];
    return CHECK_OK(fr_to_host(x, got, sizeof got)) && got[0] == first && got[7] == first + 7;
}

TEST(dependent_kernels_and_routines_run_in_order_on_any_queue)
{
    for (int is_out_of_order = 0; is_out_of_order < 2; is_out_of_order++) {
        host h = host_open(is_out_of_order ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0);
        fr_device device;
        fr_scope s = host_adopt(&h, &device);
        fr_array x = fr_arange(s, 0, 1 << 16, 1, FR_INT32);
        for (int i = 0; i < 100; i++) {
            fr_array next = plus(s, fr_flip(s, x, FR_ALL_AXES), 1);
            CHECK_OK(fr_async_eval(&next, 1));
            x = next;
        }
        CHECK(counts_from(fr_slice(s, x, &(fr_range){0, HOST_COUNT, 1}, 1), 100));
        if (is_out_of_order) test_routines(s);
        fr_scope_close(s);
        CHECK_OK(fr_opencl_detach(device));
        HOST_CLOSE(&h);
    }
}

enum { DEVICE, STREAM, SCOPE, ARRAY, FUNCTION, LEASE, PINNED, EVENT, KINDS };

typedef struct {
    fr_device device;
    fr_stream stream;
    fr_scope scope, keeper; /* The second is on the CPU, and owns `array`. */
    fr_array array;
    fr_function function;
    fr_lease lease;
    fr_pinned pinned;
    fr_event event;
    int32_t copied[HOST_COUNT];
} everything;

/* It leaves a copy pending behind the gate, on a stream of its own. */
static void make_everything(const host *h, fr_event gate, everything *e)
{
    fr_device cpu;
    CHECK_OK(fr_device_open("cpu", &cpu));
    *e = (everything){.keeper = test_scope_on(cpu)};
    fr_device_release(cpu);
    fr_scope s = e->scope = host_adopt(h, &e->device);
    CHECK_OK(fr_stream_create(e->device, &e->stream));
    fr_array x = host_import(s, h->buffer, FR_RETAINED), y = plus(s, x, 1);
    fr_array input = fr_placeholder(s, FR_SHAPE(HOST_COUNT), FR_INT32), sum = fr_add(s, input, x);
    CHECK_OK(fr_function_create(&input, 1, &sum, 1, &e->function));
    test_lease(y, LEASE_OPTIONS(.queue = h->queue), &e->lease);
    e->array = fr_array_dup(e->keeper, plus(s, x, 2));
    CHECK_OK(fr_pinned_create(e->device, 64, &e->pinned, &(void *){NULL}));
    fr_scope aside = fr_scope_open(e->stream);
    e->event = fr_copy_into(plus(aside, y, 1), BUFFER(.memory = e->copied, .bytes = 32), &gate, 1);
    fr_scope_close(aside);
}

static fr_status release(everything *e, int kind)
{
    switch (kind) {
    case DEVICE: return fr_device_release(e->device);
    case STREAM: return fr_stream_release(e->stream);
    case SCOPE: return fr_scope_close(e->scope);
    case ARRAY: return fr_scope_close(e->keeper);
    case FUNCTION: return fr_function_release(e->function);
    case LEASE: return fr_lease_release(e->lease);
    case PINNED: return fr_pinned_release(e->pinned);
    default: return fr_event_release(e->event);
    }
}

static bool is_attached(const char *name)
{
    fr_device device;
    return fr_device_open(name, &device) == FR_OK && fr_device_release(device) == FR_OK;
}

/* Each kind goes last twice, once before the work is done, after the others in a random order. */
TEST(whatever_goes_last_detaches_the_device)
{
    host h = host_open(0);
    test_random random = {5};
    for (int round = 0; round < 2 * KINDS; round++) {
        int order[KINDS], last = round % KINDS;
        for (int i = 0; i < KINDS; i++)
            order[i] = (last + 1 + i) % KINDS;
        for (int i = KINDS - 2; i > 0; i--) {
            int other = (int)test_random_int(&random, 0, i), kind = order[i];
            order[i] = order[other];
            order[other] = kind;
        }
        everything e;
        fr_event gate = fr_user_event_create();
        make_everything(&h, gate, &e);
        fr_device_info info = {.struct_size = sizeof info};
        CHECK_OK(fr_device_get_info(e.device, &info));
        if (round < KINDS)
            CHECK(!fr_user_event_complete(gate) && !fr_event_wait(e.event, TEST_PATIENCE));
        for (int i = 0; i < KINDS; i++) {
            CHECK(is_attached(info.name) || (order[i] == EVENT && round < KINDS));
            if (order[i] == ARRAY && round < KINDS) CHECK(counts_from(e.array, 2));
            CHECK_OK(release(&e, order[i]));
            fr_collect();
        }
        CHECK(is_attached(info.name) == (round >= KINDS));
        if (round >= KINDS) CHECK_OK(fr_user_event_complete(gate));
        fr_event_release(gate);
        test_collect_all();
        CHECK(!is_attached(info.name) && e.copied[0] == 2 && e.copied[7] == 9);
    }
    HOST_CLOSE(&h);
}

TEST(the_host_may_release_its_objects_first)
{
    host h = host_open(0);
    fr_device device;
    fr_scope s = host_adopt(&h, &device);
    fr_array x = host_import(s, h.buffer, FR_RETAINED);
    host_release(&h);
    CHECK(counts_from(plus(s, x, 4), 4));
    fr_scope_close(s);
    CHECK_OK(fr_opencl_detach(device));
}

TEST(each_queue_is_one_device)
{
    host a = host_open(0), b = host_open(0), sibling = a;
    sibling.queue = clCreateCommandQueue(a.context, a.device, CL_QUEUE_PROFILING_ENABLE, NULL);
    const host *hosts[] = {&a, &sibling, &b, &a};
    fr_device devices[4];
    fr_scope scopes[4];
    fr_array x[4];
    for (int i = 0; i < 4; i++) {
        scopes[i] = host_adopt(hosts[i], &devices[i]);
        x[i] = plus(scopes[i], host_import(scopes[i], hosts[i]->buffer, FR_RETAINED), i);
        CHECK(counts_from(x[i], i));
    }
    CHECK_STATUS(fr_array_status(fr_add(scopes[0], x[0], x[1])), FR_ERROR_MIXED_DEVICES);
    CHECK_OK(fr_array_status(fr_add(scopes[0], x[0], x[3])));
    CHECK(counts_from(fr_to_device(scopes[0], x[2]), 2));
    for (int i = 0; i < 4; i++) {
        fr_scope_close(scopes[i]);
        CHECK_STATUS(fr_opencl_detach(devices[i]), i == 0 ? FR_ERROR_BUSY : FR_OK);
        if (i == 1) clReleaseCommandQueue(sibling.queue);
    }
    HOST_CLOSE(&a);
    HOST_CLOSE(&b);
}

TEST(a_detach_does_not_wait_for_a_user_event)
{
    host h = host_open(0);
    fr_device device;
    fr_scope s = host_adopt(&h, &device);
    fr_array y = plus(s, host_import(s, h.buffer, FR_RETAINED), 1);
    fr_event gate = fr_user_event_create(), done = fr_submit(&y, 1, &gate, 1);
    fr_scope_close(s);
    CHECK_STATUS(fr_opencl_detach(device), FR_ERROR_BUSY);
    fr_event_release(gate);
    CHECK_STATUS(test_finish(done), FR_ERROR_CANCELLED);
    CHECK(fr_collect() == 0);
    HOST_CLOSE(&h);
}

/* It runs no kernel for a negative addend. */
static void adopt_compute_and_detach(const host *h, int addend)
{
    fr_device device;
    fr_scope s = host_adopt(h, &device);
    fr_array x = host_import(s, h->buffer, FR_RETAINED);
    CHECK(counts_from(addend >= 0 ? plus(s, x, addend) : x, addend >= 0 ? addend : 0));
    fr_scope_close(s);
    CHECK_OK(fr_opencl_detach(device));
}

static size_t heap_bytes(void)
{
    struct mallinfo2 info = mallinfo2();
    return info.uordblks + info.hblkhd;
}

/* Each adoption builds its kernels again, which takes PoCL long, so short of the full level
 * only some have one. */
TEST(two_hundred_adoptions_take_no_more_room_than_one)
{
    host hosts[] = {host_open(0), host_open(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)};
    const char *level = getenv("FERRULE_TEST_LEVEL");
    bool is_full = level && strcmp(level, "full") == 0;
    size_t before = 0;
    for (int i = 0; i < 200; i++) {
        if (i == 20) before = heap_bytes();
        adopt_compute_and_detach(&hosts[i % 2], is_full || i % 9 == 0 ? i : -1);
    }
    size_t after = heap_bytes();
    CHECK_THAT(after < before + (1 << 20), "the heap grew from %zu to %zu", before, after);
    HOST_CLOSE(&hosts[0]);
    HOST_CLOSE(&hosts[1]);
}

static atomic_bool is_over;
static atomic_uint_least64_t shown_device;

/* Uses a handle that another thread releases at any moment. */
static void *meddle(void *unused)
{
    while (!is_over) {
        fr_device device = {shown_device};
        fr_status status = device.id ? fr_device_trim(device) : FR_OK;
        CHECK(!status || status == FR_ERROR_STALE_HANDLE || status == FR_ERROR_CANCELLED);
        fr_collect();
        usleep(20);
    }
    return unused;
}

TEST(a_detach_succeeds_while_other_threads_collect)
{
    host h = host_open(0);
    pthread_t threads[2];
    is_over = false;
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, meddle, NULL);
    for (int i = 0; i < 100; i++) {
        fr_device device;
        fr_scope s = host_adopt(&h, &device);
        shown_device = device.id;
        for (int j = 0; j < 10; j++)
            CHECK(counts_from(host_import(s, h.buffer, FR_RETAINED), 0));
        fr_scope_close(s);
        CHECK_OK(fr_opencl_detach(device));
    }
    is_over = true;
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    HOST_CLOSE(&h);
}

static void *come_and_go(void *h)
{
    for (int i = 0; i < 100; i++) {
        fr_device device;
        fr_scope s = host_adopt(h, &device);
        fr_array x = host_import(s, ((host *)h)->buffer, FR_RETAINED);
        fr_device_release(device);
        CHECK(i % 25 ? counts_from(x, 0) : counts_from(plus(s, x, i), i));
        fr_scope_close(s);
        fr_collect();
    }
    return NULL;
}

TEST(threads_adopt_and_release_one_queue_at_once)
{
    host h = host_open(0);
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, come_and_go, &h);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    test_collect_all();
    HOST_CLOSE(&h);
}

TEST(a_forked_child_leaves_what_was_adopted_alone)
{
    host h = host_open(0);
    fr_device device;
    fr_scope s = host_adopt(&h, &device);
    CHECK(counts_from(host_import(s, h.buffer, FR_RETAINED), 0));
    pid_t child = fork();
    if (child == 0) {
        bool is_right = fr_array_status(host_import(s, h.buffer, FR_GIVEN)) == FR_ERROR_FORKED;
        is_right &= !fr_scope_close(s) && fr_opencl_detach(device) == FR_ERROR_FORKED;
        _exit(!is_right || fr_collect() || fr_opencl_adopt(h.queue, &device) != FR_ERROR_FORKED);
    }
    int status = -1;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    fr_scope_close(s);
    CHECK_OK(fr_opencl_detach(device));
    HOST_CLOSE(&h);
}
