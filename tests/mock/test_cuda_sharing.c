/* The order of Ferrule's work and another library's on memory that they share, through the public
 * functions and the mock driver. */
#include "mock.h"
#include "support/arrays.h"
#include "support/tensors.h"
#include "support/test.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { COUNT = 64 };
static const fr_dlpack_device gpu = {FR_DLPACK_CUDA, 0};

static fr_scope s;
static fr_cu_stream ours, theirs;
static void *their_memory; /* COUNT int32s. */

static fr_cu_stream as_stream(int64_t value)
{
    return (fr_cu_stream)(intptr_t)value;
}

static void allocate_their_memory(void)
{
    fr_cu_context primary;
    fr_cu_pointer pointer = 0;
    cuDevicePrimaryCtxRetain(&primary, 0);
    cuCtxPushCurrent_v2(primary);
    cuMemAlloc_v2(&pointer, COUNT * sizeof(int32_t));
    cuCtxPopCurrent_v2(&primary);
    their_memory = (void *)(uintptr_t)pointer;
    for (int32_t i = 0; i < COUNT; i++)
        ((int32_t *)their_memory)[i] = i;
}

static bool begin(void)
{
    s = fr_scope_open(FR_DEFAULT_STREAM);
    if (fr_scope_status(s) == FR_ERROR_UNAVAILABLE && strstr(fr_last_error(), "libnvrtc")) {
        fr_scope_close(s);
        test_skip("no NVRTC");
        return false;
    }
    int64_t stream = 0;
    if (!CHECK_OK(fr_dlpack_get_stream(s, gpu, &stream))) return false;
    ours = as_stream(stream);
    if (!theirs) theirs = mock_other_stream();
    if (!their_memory) allocate_their_memory();
    mock.is_busy = true;
    mock.stream_waits = mock.context_waits = 0;
    return true;
}

static void end(void)
{
    CHECK_OK(fr_scope_close(s));
    CHECK_OK(fr_stream_synchronize(FR_DEFAULT_STREAM));
    CHECK_OK(fr_device_trim(FR_DEFAULT_DEVICE));
    CHECK(fr_collect() == 0 && mock.events == 0 && mock_context_depth() == 0);
    CHECK(test_stats(FR_DEFAULT_DEVICE).bytes_cached == 0 && mock.allocations == 1);
}

static void lend(test_tensor *t)
{
    test_lend(t, their_memory, TEST_INT32, FR_SHAPE(COUNT), FR_SCALAR_SHAPE);
    t->managed.tensor.device = gpu;
}

static fr_array borrow(test_tensor *t)
{
    lend(t);
    mock_queue_work(theirs);
    return test_import(s, t, TEST_OPTIONS(.stream = (intptr_t)theirs));
}

static fr_array counting(int64_t count)
{
    return fr_arange(s, 0, count, 1, FR_INT32);
}

TEST(a_consumers_stream_waits_for_the_kernel_and_the_host_does_not)
{
    if (!begin()) return;
    mock.host_is_capturing = true;
    const int64_t streams[] = {(intptr_t)theirs, 1, 2, -1};
    for (int i = 0; i < 4; i++) {
        long launches = mock.launches;
        fr_dlpack_versioned *leased =
            test_export(counting(COUNT), TEST_OPTIONS(.stream = streams[i]));
        CHECK(mock.launches == launches + 1 && !mock_host_follows(ours));
        CHECK(streams[i] < 0 ? !mock_follows(theirs, ours)
                             : mock_follows(as_stream(streams[i]), ours));
        test_delete(leased);
    }
    CHECK(mock.stream_waits == 0);
    test_delete(test_export(counting(COUNT), NULL));
    CHECK(mock_host_follows(ours));
    mock.host_is_capturing = false;
    end();
}

TEST(the_host_waits_for_a_result_that_may_fail)
{
    if (!begin()) return;
    fr_array taken = fr_take(s, counting(COUNT), counting(2), 0);
    test_delete(test_export(taken, TEST_OPTIONS(.stream = (intptr_t)theirs)));
    CHECK(mock_host_follows(ours));

    struct DLManagedTensorVersioned *tensor;
    const char *const calls[] = {"cuLaunchKernelEx", "cuEventCreate", "cuEventRecord",
                                 "cuStreamWaitEvent"};
    for (int i = 0; i < 4; i++) {
        mock.failing_call = calls[i];
        mock.failure = 999;
        CHECK_STATUS(fr_to_dlpack(counting(COUNT), TEST_OPTIONS(.stream = 1), &tensor),
                     FR_ERROR_DEVICE);
        CHECK(!tensor && strstr(fr_last_error(), calls[i]));
    }
    end();
}

TEST(every_reader_of_an_import_follows_its_producer)
{
    if (!begin()) return;
    test_tensor t[4];
    int32_t values[COUNT];
    fr_array x = borrow(&t[0]);
    CHECK(mock_follows(ours, theirs) && !mock_host_follows(theirs));
    CHECK_OK(fr_to_host(x, values, sizeof values));
    CHECK(mock_host_follows(theirs) && values[COUNT - 1] == COUNT - 1);

    fr_stream second;
    CHECK_OK(fr_stream_create(FR_DEFAULT_DEVICE, &second));
    fr_scope other = fr_scope_open(second);
    int64_t native = 0;
    CHECK(CHECK_OK(fr_dlpack_get_stream(other, gpu, &native)) && as_stream(native) != ours);
    fr_array negated = fr_negative(other, borrow(&t[1]));
    test_delete(test_export(negated, TEST_OPTIONS(.stream = -1)));
    CHECK(mock_follows(as_stream(native), theirs));
    CHECK_OK(fr_stream_synchronize(second));
    CHECK_OK(fr_scope_close(other));
    CHECK_OK(fr_stream_release(second));

    test_delete(test_export(borrow(&t[2]), TEST_OPTIONS(.stream = 1)));
    CHECK(mock_follows(as_stream(1), theirs) && !mock_host_follows(theirs));

    lend(&t[3]);
    test_import(s, &t[3], TEST_OPTIONS(.copy = FR_COPY_ALWAYS));
    CHECK(mock_host_follows(ours) && t[3].deletions == 1);
    end();
    CHECK(t[0].deletions == 1 && t[1].deletions == 1 && t[2].deletions == 1);
}

TEST(a_deleter_waits_for_the_device_and_collecting_does_not)
{
    if (!begin()) return;
    test_tensor t;
    fr_array x = borrow(&t), y = fr_negative(s, x);
    CHECK_OK(fr_array_release(x));
    test_delete(test_export(y, TEST_OPTIONS(.stream = -1)));
    CHECK(fr_collect() == 1 && t.deletions == 0 && mock.stream_waits == 0);
    mock.is_busy = false;
    CHECK(fr_collect() == 0 && t.deletions == 1 && mock.stream_waits == 0);
    CHECK(mock_host_follows(ours));
    end();
}

TEST(a_wild_stream_is_refused_both_ways)
{
    if (!begin()) return;
    test_tensor t;
    lend(&t);
    CHECK_STATUS(fr_array_status(test_import(s, &t, TEST_OPTIONS(.stream = 4096))),
                 FR_ERROR_ARGUMENT);
    struct DLManagedTensorVersioned *tensor;
    CHECK_STATUS(
        fr_to_dlpack(fr_ones(s, FR_SHAPE(COUNT), FR_INT32), TEST_OPTIONS(.stream = 4096), &tensor),
        FR_ERROR_ARGUMENT);
    CHECK(strstr(fr_last_error(), "0x1000 is not a CUDA stream") && t.deletions == 1);
    end();
}

TEST(a_host_that_only_imports_is_held_back)
{
    enum { MANY = 3000 };
    static test_tensor t[MANY];
    if (!begin()) return;
    size_t most = 0;
    for (int i = 0; i < MANY; i++) {
        CHECK_OK(fr_array_release(borrow(&t[i])));
        size_t due = fr_collect();
        if (most < due) most = due;
    }
    CHECK(most <= 1025 && mock.stream_waits == 2);
    end();
}

static uint64_t address_of(fr_array x)
{
    fr_dlpack_versioned *leased = test_export(x, TEST_OPTIONS(.stream = (intptr_t)theirs));
    uint64_t address = leased ? (uintptr_t)leased->tensor.data : 0;
    mock_queue_work(theirs);
    test_delete(leased);
    return address;
}

TEST(memory_that_a_consumer_may_still_read_is_not_written)
{
    if (!begin()) return;
    fr_array x = counting(COUNT);
    uint64_t first = address_of(x);
    fr_array updated = fr_slice_update(s, x, &(fr_range){0, 1, 1}, 1, fr_int(s, 1));
    CHECK_OK(fr_array_release(x));
    CHECK(address_of(updated) != first && address_of(counting(COUNT)) != first);
    CHECK(mock.context_waits == 0);

    test_tensor t;
    x = borrow(&t);
    CHECK(address_of(x) == (uintptr_t)their_memory);
    CHECK_OK(fr_array_release(x));
    mock.is_busy = false;
    CHECK(fr_collect() == 1 && t.deletions == 0);
    CHECK_OK(fr_stream_synchronize(FR_DEFAULT_STREAM));
    CHECK(t.deletions == 1 && mock_host_follows(theirs));
    end();
}

TEST(a_loop_of_exports_reuses_memory_after_few_waits)
{
    enum { ROUNDS = 100, ELEMENTS = 1 << 20 };
    if (!begin()) return;
    uint64_t addresses[ROUNDS];
    long waits[ROUNDS];
    for (int i = 0; i < ROUNDS; i++) {
        fr_array x = counting(ELEMENTS);
        addresses[i] = address_of(x);
        waits[i] = mock.context_waits;
        CHECK_OK(fr_array_release(x));
        for (int earlier = 0; earlier < i; earlier++)
            CHECK(addresses[earlier] != addresses[i] || waits[earlier] < waits[i]);
    }
    CHECK(mock.allocations <= 20 && mock.context_waits <= ROUNDS / 16);
    end();
}

TEST(a_memory_limit_takes_exported_memory_back)
{
    if (!begin()) return;
    CHECK_OK(fr_device_set_memory_limit(FR_DEFAULT_DEVICE, 5 << 20));
    for (int i = 0; i < 3; i++) {
        fr_array x = counting(1 << 20);
        CHECK(address_of(x) && mock.context_waits == i);
        CHECK_OK(fr_array_release(x));
    }
    CHECK_OK(fr_device_set_memory_limit(FR_DEFAULT_DEVICE, 0));
    end();
}

static void check_refusal(test_tensor *t, const char *words)
{
    CHECK_STATUS(fr_array_status(test_import(s, t, NULL)), FR_ERROR_ARGUMENT);
    CHECK(strstr(fr_last_error(), words) && t->deletions == 1);
}

TEST(pointers_are_checked_against_the_device)
{
    if (!begin()) return;
    test_tensor t;
    lend(&t);
    t.managed.tensor.data = &t;
    check_refusal(&t, "is not memory of cuda:0");
    lend(&t);
    t.shape[0] = COUNT + 1;
    check_refusal(&t, "is not memory of cuda:0");
    lend(&t);
    mock.owning_device = 1;
    check_refusal(&t, "is memory of cuda:1, not of cuda:0");
    mock.owning_device = 0;

    int32_t value = 0;
    lend(&t);
    t.shape[0] = 1;
    t.managed.tensor.byte_offset = 5;
    t.managed.tensor.device = (fr_dlpack_device){FR_DLPACK_CUDA_MANAGED, -1};
    CHECK_OK(fr_to_host(test_import(s, &t, NULL), &value, sizeof value));
    CHECK(memcmp(&value, (char *)their_memory + 5, sizeof value) == 0 && t.deletions == 1);
    end();
}

TEST(a_forked_child_leaves_gpu_memory_to_its_parent)
{
    if (!begin()) return;
    test_tensor dropped, held, offered;
    CHECK_OK(fr_array_release(borrow(&dropped)));
    fr_dlpack_versioned *leased = test_export(borrow(&held), TEST_OPTIONS(.stream = 1));
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        bool is_refused = fr_array_status(borrow(&offered)) == FR_ERROR_FORKED;
        test_delete(leased);
        fr_scope_close(s);
        fr_stream_synchronize(FR_DEFAULT_STREAM);
        fr_collect();
        _exit(!is_refused || dropped.deletions || held.deletions || offered.deletions);
    }
    int status = -1;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
    test_delete(leased);
    end();
    CHECK(dropped.deletions == 1 && held.deletions == 1);
}

/* This comes last. */
TEST(a_lost_device_gives_everything_back)
{
    if (!begin()) return;
    test_tensor t;
    fr_array x = borrow(&t);
    address_of(x);
    mock.sticky_failure = FR_CUDA_ERROR_ILLEGAL_ADDRESS;
    CHECK_OK(fr_scope_close(s));
    CHECK_STATUS(fr_stream_synchronize(FR_DEFAULT_STREAM), FR_ERROR_DEVICE_LOST);
    CHECK(fr_collect() == 0 && t.deletions == 1);
}
