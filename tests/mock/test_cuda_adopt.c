/* The host's CUDA streams and memory, on the mock driver, which aborts if a destroyed stream is
 * used. Its kernels do nothing, so only order, copies and lifetimes are checked. */
#include "mock.h"
#include "support/arrays.h"
#include "support/buffers.h"
#include "support/expect.h"
#include "support/test.h"

#include <string.h>

enum { COUNT = 64, BYTES = 4 * COUNT };

static fr_cu_stream native;
static fr_stream stream;
static fr_scope s;
static int32_t *memory;
static atomic_int deletions, detachments;

#define ON_DEVICE(address, ...)                                                   \
    BUFFER(.kind = FR_MEMORY_CUDA, .memory = (address), .ownership = FR_BORROWED, \
           COUNTED(&deletions), __VA_ARGS__)

static void allocate_memory(void)
{
    fr_cu_context primary;
    fr_cu_pointer pointer = 0;
    cuDevicePrimaryCtxRetain(&primary, 0);
    cuCtxPushCurrent_v2(primary);
    cuMemAlloc_v2(&pointer, BYTES);
    cuCtxPopCurrent_v2(&primary);
    memory = (void *)(uintptr_t)pointer;
}

static bool begin(void)
{
    native = mock_other_stream();
    fr_status status =
        fr_cuda_adopt(FR_DEFAULT_DEVICE, native, test_count_deletion, &detachments, &stream);
    if (status == FR_ERROR_UNAVAILABLE && strstr(fr_last_error(), "libnvrtc")) {
        test_skip("no NVRTC");
        return false;
    }
    if (!CHECK_OK(status)) return false;
    s = fr_scope_open(stream);
    if (!memory) allocate_memory();
    for (int32_t i = 0; i < COUNT; i++)
        memory[i] = i;
    deletions = detachments = 0;
    return true;
}

static void check_detached(int expected_deletions)
{
    CHECK(detachments == 1 && deletions == expected_deletions);
    mock_destroy_stream(native);
    CHECK_OK(fr_device_trim(FR_DEFAULT_DEVICE));
    CHECK(fr_collect() == 0 && mock.events == 0 && mock_context_depth() == 0);
}

static void end(int expected_deletions)
{
    CHECK_OK(fr_scope_close(s));
    CHECK_OK(fr_cuda_detach(stream));
    check_detached(expected_deletions);
}

static fr_array import(const fr_buffer *buffer, int64_t count)
{
    return fr_from_buffer(s, buffer, FR_SHAPE(count), FR_INT32);
}

static fr_array plus_one(fr_array x)
{
    return fr_add(s, x, fr_int(s, 1));
}

TEST(imports_and_leases_order_streams_without_the_host)
{
    if (!begin()) return;
    fr_cu_stream legacy = (fr_cu_stream)1, other = mock_other_stream();
    fr_cu_stream consumer = mock_other_stream();
    mock.is_busy = true;
    mock_queue_work(legacy);
    mock_queue_work(other);
    import(ON_DEVICE(memory), COUNT);
    CHECK(mock_follows(native, legacy) && !mock_follows(native, other));
    fr_array x = import(ON_DEVICE(memory + 3, .queue = other), COUNT - 3);
    CHECK(mock_follows(native, other));
    fr_lease leases[2];
    CHECK(test_lease(x, LEASE_OPTIONS(.queue = consumer), &leases[0]).memory == memory + 3);
    CHECK(test_lease(plus_one(x), LEASE_OPTIONS(.queue = consumer), &leases[1]).queue == native);
    CHECK(mock_follows(consumer, native) && !mock_host_follows(native));
    mock_queue_work(consumer);
    CHECK(!fr_lease_release(leases[0]) && !fr_lease_release(leases[1]));
    mock.is_busy = false;
    end(2);
    CHECK(mock_host_follows(consumer));
}

TEST(a_released_stream_is_detached_when_its_work_is_done)
{
    if (!begin()) return;
    fr_array y = plus_one(import(ON_DEVICE(memory), COUNT));
    fr_lease lease;
    mock.is_busy = true;
    test_lease(y, LEASE_OPTIONS(.queue = native), &lease);
    fr_scope_close(s);
    fr_stream_release(stream);
    CHECK(fr_collect() == 1 && detachments == 0);
    fr_lease_release(lease);
    CHECK(fr_collect() == 2 && detachments == 0 && deletions == 0);
    mock.is_busy = false;
    CHECK(fr_collect() == 0);
    check_detached(1);
}

TEST(what_is_not_of_the_primary_context_is_refused)
{
    if (!begin()) return;
    int32_t on_host[COUNT];
    fr_stream refused;
    REFUSES(ARGUMENT, "not memory", from_buffer, ON_DEVICE(on_host), FR_SHAPE(1), FR_INT32);
    REFUSES(ARGUMENT, "has 252", from_buffer, ON_DEVICE(memory + 1), FR_SHAPE(COUNT), FR_INT32);
    mock.has_other_owner = true;
    REFUSES(ARGUMENT, "another context", from_buffer, ON_DEVICE(memory), FR_SHAPE(1), FR_INT32);
    void *no_streams[] = {native, (void *)2, (void *)64};
    for (int i = 0; i < 3; i++)
        CHECK_STATUS(fr_cuda_adopt(FR_DEFAULT_DEVICE, no_streams[i], test_count_deletion,
                                   &deletions, &refused),
                     FR_ERROR_ARGUMENT);
    mock.has_other_owner = false;
    CHECK_STATUS(fr_cuda_detach(FR_DEFAULT_STREAM), FR_ERROR_ARGUMENT);
    end(6);
}

TEST(copies_and_pinned_memory_leave_the_hosts_context_current)
{
    if (!begin()) return;
    fr_cu_context current;
    cuCtxPushCurrent_v2(mock_other_context());
    long allocations = mock.allocations;
    fr_pinned pinned;
    void *address;
    CHECK_OK(fr_pinned_create(FR_DEFAULT_DEVICE, 64, &pinned, &address));
    fr_array x = fr_reshape(s, import(ON_DEVICE(memory + 1), 4), FR_SHAPE(2, 2));
    const fr_ints pitched = FR_INTS(3, 1);
    fr_buffer *out = BUFFER(.memory = memset(address, 0, 64), .bytes = 64, .strides = pitched);
    CHECK_OK(test_finish(fr_copy_into(x, out, NULL, 0)));
    CHECK_OK(test_finish(fr_copy_into(x, ON_DEVICE(memory + 8, .strides = pitched), NULL, 0)));
    CHECK(memcmp(address, (int32_t[]){1, 2, 0, 3, 4, 0}, 24) == 0);
    CHECK(memcmp(memory + 8, (int32_t[]){1, 2, 10, 3, 4, 13}, 24) == 0);

    CHECK_OK(fr_array_status(import(
        BUFFER(.memory = address, .bytes = 64, .ownership = FR_BORROWED, .must_share = true), 16)));
    CHECK_OK(fr_pinned_release(pinned));
    CHECK(fr_collect() == 0 && mock.allocations == allocations + 1);
    cuCtxPopCurrent_v2(&current);
    CHECK(current == mock_other_context());
    end(2);
    CHECK(mock.allocations == allocations);
}

TEST(libraries_and_graphs_move_to_the_next_stream)
{
    for (int round = 0; round < 2; round++) {
        if (!begin()) return;
        long graph_launches = mock.graph_launches;
        for (int i = 0; i < 10; i++) {
            fr_array y = import(ON_DEVICE(memory), COUNT);
            for (int j = 0; j < 4; j++)
                y = fr_flip(s, fr_cumulative_sum(s, y, 0, false), FR_ALL_AXES);
            CHECK_OK(fr_eval(&y, 1));
        }
        CHECK(mock.graph_launches > graph_launches);
        fr_array a = fr_eye(s, 64, 64, 0, FR_FLOAT64);
        fr_array results[] = {fr_matmul(s, a, a), fr_rfft(s, a, 64, 1, (fr_fft_norm)0),
                              fr_eigvalsh(s, a)};
        CHECK_OK(fr_eval(results, 3));
        end(10);
    }
}
