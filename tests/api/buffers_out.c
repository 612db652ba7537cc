/* Copies into the host's memory, and leases of Ferrule's. */
#include "support/arrays.h"
#include "support/buffers.h"
#include "support/expect.h"
#include "support/test.h"

#include <string.h>

enum { GUARD = 0xEE, ROOM = 512 };

static fr_scope s;
static atomic_int deletions;
static _Alignas(16) uint8_t room[ROOM];

#define INTO(...) BUFFER(.memory = room, .bytes = ROOM, COUNTED(&deletions), __VA_ARGS__)

static void begin(void)
{
    s = fr_scope_open(FR_DEFAULT_STREAM);
    deletions = 0;
    memset(room, GUARD, ROOM);
}

static void end(int expected_deletions)
{
    test_close_and_collect(s, &deletions, expected_deletions);
}

static fr_array counting(int64_t count)
{
    return fr_arange(s, 0, count, 1, FR_INT32);
}

static bool is_untouched(void)
{
    return room[0] == GUARD && memcmp(room, room + 1, ROOM - 1) == 0;
}

static bool begins_with(const int32_t *values, size_t count)
{
    return memcmp(room, values, 4 * count) == 0 && room[4 * count] == GUARD;
}

static fr_status copy(fr_array x, const fr_buffer *buffer)
{
    return test_finish(fr_copy_into(x, buffer, NULL, 0));
}

/* Of a (2, 4, 3) array that counts from 0, and is a view into a longer one. */
static void check_layout(fr_dtype dtype, uint64_t offset, const int64_t strides[3])
{
    begin();
    size_t size = fr_dtype_size(dtype), last = 0;
    uint8_t expected[ROOM];
    memset(expected, GUARD, ROOM);
    for (int64_t i = 0; i < 24; i++) {
        last = offset + size * (i / 12 * strides[0] + i / 3 % 4 * strides[1] + i % 3 * strides[2]);
        memcpy(expected + last, &i, size);
    }
    fr_array longer = fr_arange(s, -5, 24, 1, dtype);
    CHECK_OK(fr_eval(&longer, 1));
    fr_array x = fr_reshape(s, fr_slice(s, longer, &(fr_range){5, 29, 1}, 1), FR_SHAPE(2, 4, 3));
    fr_buffer *b = INTO(.offset = offset, .strides = {strides, 3});
    b->bytes = last + size;
    CHECK_OK(copy(x, b));
    CHECK_THAT(memcmp(room, expected, ROOM) == 0, "the strides %d, %d, %d", (int)strides[0],
               (int)strides[1], (int)strides[2]);
    CHECK(deletions == 1);
    end(1);
}

TEST(a_copy_writes_the_elements_and_nothing_between_them)
{
    static const int64_t layouts[][3] = {
        {12, 3, 1}, {16, 3, 1}, {16, 4, 1}, {21, 4, 1}, {50, 8, 2}, /* Dense, pitched and RGBA. */
        {1, 2, 8},  {4, 1, 8},  {5, 1, 13}, {1, 9, 3},              /* Transposed. */
    };
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++) {
        check_layout(FR_INT8, 3, layouts[i]);
        check_layout(FR_INT32, i % 2 ? 8 : 5, layouts[i]);
    }
}

TEST(a_kernel_transposes_for_the_driver)
{
    begin();
    fr_array x = fr_reshape(s, counting(6), FR_SHAPE(3, 1, 2));
    CHECK_OK(fr_eval(&x, 1));
    uint64_t before = test_stats(FR_DEFAULT_DEVICE).kernels_launched;
    CHECK_OK(copy(x, INTO(.strides = FR_INTS(2, 0, 1))));
    CHECK(test_stats(FR_DEFAULT_DEVICE).kernels_launched == before);
    CHECK_OK(copy(x, INTO(.strides = FR_INTS(1, 0, 3))));
    CHECK(test_stats(FR_DEFAULT_DEVICE).kernels_launched == before + 1);
    CHECK(begins_with((int32_t[]){0, 2, 4, 1, 3, 5}, 6));
    end(2);
}

TEST(views_scalars_and_empty_arrays_are_copied)
{
    begin();
    CHECK_OK(copy(counting(0), INTO()));
    CHECK(is_untouched());
    CHECK_OK(copy(fr_float(s, 1), INTO()));
    CHECK(begins_with((int32_t[]){0x3f800000}, 1));
    fr_array x = counting(3);
    CHECK_OK(copy(fr_flip(s, x, FR_ALL_AXES), INTO()));
    CHECK(begins_with((int32_t[]){2, 1, 0}, 3));
    CHECK_OK(copy(fr_broadcast_to(s, x, FR_SHAPE(2, 3)), INTO()));
    CHECK(begins_with((int32_t[]){0, 1, 2, 0, 1, 2}, 6));
    end(4);
}

TEST(a_copy_waits_for_its_events_and_for_other_streams)
{
    begin();
    fr_stream other;
    CHECK_OK(fr_stream_create(FR_DEFAULT_DEVICE, &other));
    fr_scope elsewhere = fr_scope_open(other);
    fr_array x = fr_arange(elsewhere, 1, 5, 1, FR_INT32);
    fr_event gates[] = {fr_user_event_create(), fr_user_event_create()};
    fr_event_release(fr_submit(&x, 1, gates, 1));
    fr_event copied = fr_copy_into(fr_reshape(s, x, FR_SHAPE(2, 2)), INTO(), gates + 1, 1);
    fr_scope_close(elsewhere);
    fr_stream_release(other);
    for (int i = 1; i >= 0; i--) {
        CHECK_STATUS(fr_event_wait(copied, 0.02), FR_ERROR_TIMEOUT);
        CHECK(is_untouched() && deletions == 0);
        CHECK_OK(fr_user_event_complete(gates[i]));
        fr_event_release(gates[i]);
    }
    CHECK_OK(test_finish(copied));
    CHECK(begins_with((int32_t[]){1, 2, 3, 4}, 4) && deletions == 1);
    end(1);
}

TEST(nothing_is_written_after_a_failure)
{
    begin();
    const fr_ints layouts[] = {{NULL, 0}, FR_INTS(1, 2)};
    fr_array sound = fr_reshape(s, counting(4), FR_SHAPE(2, 2));
    CHECK_OK(fr_eval(&sound, 1));
    for (int i = 0; i < 2; i++) {
        fr_array late = fr_take(s, counting(2), sound, 0);
        CHECK_STATUS(copy(late, INTO(.strides = layouts[i])), FR_ERROR_INDEX);
        CHECK_STATUS(copy(late, INTO(.strides = layouts[i])), FR_ERROR_INDEX);
        fr_event gate = fr_user_event_create();
        fr_event copied = fr_copy_into(sound, INTO(.strides = layouts[i]), &gate, 1);
        fr_event of_nothing = fr_copy_into(counting(0), INTO(), &gate, 1);
        CHECK_OK(fr_user_event_fail(gate, FR_ERROR_IO, "no frame"));
        CHECK_STATUS(test_finish(copied), FR_ERROR_IO);
        CHECK_STATUS(test_finish(of_nothing), FR_ERROR_IO);
        fr_event_release(gate);
    }
    CHECK_STATUS(copy(fr_add(s, counting(2), counting(3)), INTO()), FR_ERROR_SHAPE);
    CHECK_STATUS(copy(fr_placeholder(s, FR_SHAPE(2), FR_INT32), INTO()), FR_ERROR_PLACEHOLDER);
    CHECK_STATUS(copy(counting(ROOM / 4 + 1), INTO()), FR_ERROR_ARGUMENT);
    CHECK_STATUS(copy(sound, INTO(.strides = FR_INTS(2))), FR_ERROR_SHAPE);
    CHECK_STATUS(copy(sound, NULL), FR_ERROR_ARGUMENT);
    static const int64_t overlapping[][2] = {{1, 1}, {0, 1}, {2, -1}};
    for (int i = 0; i < 3; i++)
        CHECK_STATUS(copy(sound, INTO(.offset = 16, .strides = {overlapping[i], 2})),
                     FR_ERROR_ARGUMENT);
    CHECK_STATUS(test_finish(fr_copy_into(sound, INTO(), &(fr_event){12345}, 1)),
                 FR_ERROR_STALE_HANDLE);
    HOLDS(sound, 0, 1, 2, 3);
    fr_array_release(sound);
    CHECK_STATUS(copy(sound, INTO()), FR_ERROR_STALE_HANDLE);
    CHECK(is_untouched());
    end(17);
}

static fr_buffer buffer_of(fr_lease_info info)
{
    return (fr_buffer){sizeof(fr_buffer), info.kind, info.memory, info.offset + info.bytes,
                       info.offset,       {NULL, 0}, info.queue,  .ownership = FR_BORROWED};
}

static fr_array array_over(fr_lease_info info, fr_ownership ownership)
{
    fr_buffer b = buffer_of(info);
    b.ownership = ownership;
    b.must_share = ownership != FR_COPIED;
    return fr_from_buffer(s, &b, FR_SHAPE((int64_t)info.bytes / 4), FR_INT32);
}

TEST(a_lease_is_dense_and_shares_what_already_is)
{
    begin();
    fr_lease leases[5];
    fr_array x = counting(6);
    fr_lease_info whole = test_lease(x, NULL, &leases[0]);
    fr_lease_info tail = test_lease(fr_slice(s, x, &(fr_range){3, 6, 1}, 1), NULL, &leases[1]);
    CHECK(whole.bytes == 24 && tail.bytes == 12 && !whole.queue == (whole.kind == FR_MEMORY_HOST));
    CHECK((uintptr_t)tail.memory + tail.offset == (uintptr_t)whole.memory + 12);
    HOLDS(array_over(tail, FR_BORROWED), 3, 4, 5);
    fr_array odd = fr_slice(s, x, &(fr_range){1, 6, 2}, 1);
    HOLDS(array_over(test_lease(odd, LEASE_OPTIONS(.queue = whole.queue), &leases[2]), FR_COPIED),
          1, 3, 5);
    fr_lease_info empty = test_lease(counting(0), LEASE_OPTIONS(.queue = whole.queue), &leases[3]);
    CHECK(!empty.memory && empty.bytes == 0);
    HOLDS(array_over(test_lease(fr_float(s, 1), NULL, &leases[4]), FR_COPIED), 0x3f800000);
    for (int i = 0; i < 5; i++)
        CHECK_OK(fr_lease_release(leases[i]));
    CHECK_STATUS(fr_lease_release(leases[0]), FR_ERROR_STALE_HANDLE);
    CHECK_STATUS(fr_lease_get_info(leases[0], &whole), FR_ERROR_STALE_HANDLE);
    end(0);
}

TEST(a_writable_lease_is_a_copy_and_takes_copies)
{
    begin();
    fr_lease lease;
    fr_array x = counting(6);
    uint64_t before = test_stats(FR_DEFAULT_DEVICE).kernels_launched;
    fr_lease_info info = test_lease(x, LEASE_OPTIONS(.is_writable = true), &lease);
    CHECK(test_stats(FR_DEFAULT_DEVICE).kernels_launched == before + 1);
    fr_array earlier = array_over(info, FR_COPIED);
    fr_buffer b = buffer_of(info);
    b.offset += 4;
    b.strides = FR_INTS(3, 1);
    CHECK_OK(copy(fr_reshape(s, fr_arange(s, 10, 14, 1, FR_INT32), FR_SHAPE(2, 2)), &b));
    HOLDS(array_over(info, FR_COPIED), 0, 10, 11, 3, 12, 13);
    HOLDS(x, 0, 1, 2, 3, 4, 5);
    HOLDS(earlier, 0, 1, 2, 3, 4, 5);
    fr_lease_release(lease);
    end(0);
}

TEST(leased_memory_is_neither_updated_nor_reused)
{
    begin();
    fr_lease lease, next;
    fr_array x = counting(4);
    fr_lease_info info = test_lease(x, NULL, &lease);
    fr_array y = fr_slice_update(s, x, &(fr_range){0, 1, 1}, 1, fr_int(s, 9));
    fr_array_release(x);
    HOLDS(y, 9, 1, 2, 3);
    HOLDS(array_over(info, FR_COPIED), 0, 1, 2, 3);
    fr_lease_release(lease);
    /* The host's queues may still be reading it. */
    CHECK(test_lease(counting(4), NULL, &next).memory != info.memory || !info.queue);
    fr_lease_release(next);
    end(0);
}

TEST(a_failed_array_gives_no_lease)
{
    begin();
    fr_lease lease;
    void *queue = test_lease(counting(1), NULL, &lease).queue;
    fr_lease_release(lease);
    CHECK_STATUS(fr_lease_open(fr_take(s, counting(2), counting(4), 0),
                               LEASE_OPTIONS(.queue = queue), &lease),
                 FR_ERROR_INDEX);
    CHECK(lease.id == 0);
    CHECK_STATUS(fr_lease_open(counting(1), LEASE_OPTIONS(.queue = (void *)64), &lease),
                 FR_ERROR_ARGUMENT);
    CHECK_STATUS(fr_lease_open(counting(1), NULL, NULL), FR_ERROR_ARGUMENT);
    end(0);
}
