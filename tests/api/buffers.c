/* Arrays over the host's memory, and pinned buffers. */
#include "support/buffers.h"
#include "support/start.h"

#include "support/arrays.h"
#include "support/expect.h"
#include "support/test.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static fr_scope s;
static atomic_int deletions;
static _Alignas(64) int32_t numbers[12] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};

#define NUMBERS(...) \
    BUFFER(.memory = numbers, .bytes = sizeof numbers, COUNTED(&deletions), __VA_ARGS__)

static void begin(void)
{
    s = fr_scope_open(FR_DEFAULT_STREAM);
    deletions = 0;
}

static void end(int expected_deletions)
{
    test_close_and_collect(s, &deletions, expected_deletions);
}

static fr_device_info this_device(void)
{
    fr_device_info info = {.struct_size = sizeof info};
    CHECK_OK(fr_device_get_info(FR_DEFAULT_DEVICE, &info));
    return info;
}

static bool is_on(const char *backend)
{
    fr_device_info info = this_device();
    return strncmp(info.name, backend, strlen(backend)) == 0;
}

/* Other OpenCL devices may have it too. */
static bool has_host_memory(void)
{
    fr_device_info info = this_device();
    return is_on("cpu") || (!info.is_gpu && strstr(info.description, "Portable Computing"));
}

static fr_array import(const fr_buffer *buffer, fr_ints shape)
{
    return fr_from_buffer(s, buffer, shape, FR_INT32);
}

static fr_array plus(fr_array x, int64_t addend)
{
    return fr_add(s, x, fr_int(s, addend));
}

TEST(copied_memory_is_free_when_the_call_returns)
{
    begin();
    int32_t values[] = {1, 2, 3};
    fr_array x = import(BUFFER(.memory = values, .bytes = 12, COUNTED(&deletions)), FR_SHAPE(3));
    CHECK(deletions == 1);
    memset(values, 0, sizeof values);
    HOLDS(plus(x, 1), 2, 3, 4);
    REFUSES(UNSUPPORTED, "FR_COPIED", from_buffer, NUMBERS(.must_share = true), FR_SHAPE(3),
            FR_INT32);
    end(2);
}

TEST(memory_is_shared_where_the_device_can)
{
    begin();
    fr_array x = import(NUMBERS(.ownership = FR_BORROWED), FR_SHAPE(4));
    bool is_shared = deletions == 0;
    CHECK(test_stats(FR_DEFAULT_DEVICE).bytes_in_use == (is_shared ? 0 : 16));
    CHECK(is_shared || !has_host_memory());
    CHECK(!is_shared || !is_on("cuda"));
    HOLDS(plus(x, 1), 1, 2, 3, 4);
    fr_array y = import(NUMBERS(.ownership = FR_BORROWED, .must_share = true), FR_SHAPE(4));
    CHECK_STATUS(fr_array_status(y), is_shared ? FR_OK : FR_ERROR_UNSUPPORTED);
    if (is_on("cpu")) {
        fr_lease lease;
        CHECK(test_lease(y, NULL, &lease).memory == numbers);
        fr_lease_release(lease);
    }
    end(2);
}

TEST(offsets_and_strides_choose_the_elements)
{
    for (fr_ownership o = FR_COPIED; o <= FR_BORROWED; o++) {
        begin();
        HOLDS(import(NUMBERS(.ownership = o, .offset = 36), FR_SHAPE(3)), 9, 10, 11);
        HOLDS(
            import(NUMBERS(.ownership = o, .offset = 4, .strides = FR_INTS(1, 4)), FR_SHAPE(2, 3)),
            1, 5, 9, 2, 6, 10);
        HOLDS(import(NUMBERS(.ownership = o, .offset = 44, .strides = FR_INTS(0, -5)),
                     FR_SHAPE(2, 3)),
              11, 6, 1, 11, 6, 1);
        HOLDS(import(NUMBERS(.ownership = o, .offset = 28), FR_SCALAR_SHAPE), 7);
        fr_array empty = import(BUFFER(.ownership = o, COUNTED(&deletions)), FR_SHAPE(3, 0));
        HOLDS(fr_sum(s, empty, FR_ALL_AXES, false), 0);
        end(5);
    }
}

TEST(misaligned_elements_are_copied)
{
    begin();
    _Alignas(16) char room[13];
    memcpy(room + 1, numbers + 1, 12);
    fr_buffer *b = BUFFER(.memory = room, .bytes = 13, .offset = 1, .ownership = FR_BORROWED,
                          COUNTED(&deletions));
    fr_array x = import(b, FR_SHAPE(3));
    CHECK(deletions == 1);
    HOLDS(x, 1, 2, 3);
    b->must_share = true;
    REFUSES(UNSUPPORTED, "no multiple", from_buffer, b, FR_SHAPE(3), FR_INT32);
    end(2);
}

TEST(an_update_leaves_shared_memory_alone)
{
    begin();
    fr_array x = import(NUMBERS(.ownership = FR_BORROWED), FR_SHAPE(3));
    fr_array y = fr_slice_update(s, x, &(fr_range){0, 1, 1}, 1, fr_int(s, 9));
    fr_array_release(x);
    HOLDS(y, 9, 1, 2);
    CHECK(numbers[0] == 0);
    end(1);
}

#define REFUSED(status, words, buffer, ...) \
    REFUSES(status, words, from_buffer, buffer, FR_SHAPE(__VA_ARGS__), FR_INT32)

TEST(a_refused_buffer_is_given_back_at_once)
{
    begin();
    REFUSED(ARGUMENT, "NULL", NULL, 1);
    REFUSED(ARGUMENT, "struct_size", &(fr_buffer){0}, 1);
    REFUSED(ARGUMENT, "needs a deleter", BUFFER(.memory = numbers, .ownership = FR_GIVEN), 1);
    REFUSED(ARGUMENT, "fr_memory_kind", NUMBERS(.kind = 3), 1);
    REFUSED(ARGUMENT, "fr_ownership", NUMBERS(.ownership = 4), 1);
    REFUSED(ARGUMENT, "retain", NUMBERS(.ownership = FR_RETAINED), 1);
    REFUSED(ARGUMENT, "no queue", NUMBERS(.queue = numbers), 1);
    REFUSED(ARGUMENT, "has 48", NUMBERS(.ownership = FR_GIVEN), 13);
    REFUSED(ARGUMENT, "has 48", NUMBERS(.offset = 48), 1);
    REFUSED(ARGUMENT, "has 48", NUMBERS(.offset = UINT64_MAX - 1), 1);
    REFUSED(ARGUMENT, "before", NUMBERS(.strides = FR_INTS(-1)), 2);
    REFUSED(SHAPE, "1 strides, for 2 axes", NUMBERS(.strides = FR_INTS(1)), 2, 2);
    REFUSED(ARGUMENT, "strides are NULL", NUMBERS(.strides = {NULL, 1}), 2);
    REFUSED(LIMIT, "span", NUMBERS(.strides = FR_INTS(INT64_MAX)), 3);
    REFUSED(SHAPE, "-1", NUMBERS(), -1);
    REFUSED(ARGUMENT, "stated", BUFFER(.memory = numbers, COUNTED(&deletions)), 1);
    REFUSED(ARGUMENT, "NULL", BUFFER(.bytes = 4, COUNTED(&deletions)), 1);
    REFUSED(MIXED_DEVICES, "device",
            NUMBERS(.kind = is_on("cuda") ? FR_MEMORY_OPENCL : FR_MEMORY_CUDA), 1);
    REFUSES(TYPE, "type", from_buffer, NUMBERS(), FR_SHAPE(1), FR_DTYPE_DEFAULT);
    void *closed = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REFUSED(ARGUMENT, "not the host's", BUFFER(.memory = closed, .bytes = 4, COUNTED(&deletions)),
            1);
    munmap(closed, 4096);
    fr_scope stale = fr_scope_open(FR_DEFAULT_STREAM);
    fr_scope_close(stale);
    CHECK_STATUS(fr_array_status(fr_from_buffer(stale, NUMBERS(), FR_SHAPE(1), FR_INT32)),
                 FR_ERROR_STALE_HANDLE);
    CHECK(deletions == 18);
    end(18);
}

static pthread_t main_thread;

static void spoil_and_free(void *memory)
{
    CHECK(pthread_equal(pthread_self(), main_thread));
    *(volatile int32_t *)memory = -1;
    free(memory);
    deletions++;
}

TEST(given_memory_outlasts_the_work_that_reads_it)
{
    main_thread = pthread_self();
    for (int fails = 0; fails < 2; fails++) {
        begin();
        void *memory = memcpy(malloc(sizeof numbers), numbers, sizeof numbers);
        fr_array x = import(BUFFER(.memory = memory, .bytes = sizeof numbers, .ownership = FR_GIVEN,
                                   .deleter = spoil_and_free, .context = memory),
                            FR_SHAPE(4));
        int was_copied = deletions;
        fr_array y = plus(x, 1);
        fr_event gate = fr_user_event_create(), done = fr_submit(&y, 1, &gate, 1);
        fr_array_release(x);
        CHECK(fr_collect() == (was_copied ? 0 : 1) && deletions == was_copied);
        CHECK_OK(fails ? fr_user_event_fail(gate, FR_ERROR_IO, NULL)
                       : fr_user_event_complete(gate));
        CHECK_STATUS(test_finish(done), fails ? FR_ERROR_IO : FR_OK);
        CHECK(deletions == 1);
        if (!fails) HOLDS(y, 1, 2, 3, 4);
        fr_event_release(gate);
        end(1);
    }
}

TEST(pinned_memory_outlasts_its_handle)
{
    begin();
    fr_pinned pinned;
    void *memory;
    bool is_shared = is_on("cuda") || has_host_memory();
    REQUIRE(CHECK_OK(fr_pinned_create(FR_DEFAULT_DEVICE, 64, &pinned, &memory)));
    memcpy(memory, numbers, sizeof numbers);
    fr_array x = import(BUFFER(.memory = memory, .bytes = 16, .offset = 4, .ownership = FR_BORROWED,
                               .must_share = is_shared),
                        FR_SHAPE(3));
    REFUSED(ARGUMENT, "has 64", BUFFER(.memory = memory, .bytes = 65), 1);
    fr_event gate = fr_user_event_create();
    fr_event copied =
        fr_copy_into(plus(x, 5), BUFFER(.memory = (char *)memory + 32, .bytes = 12), &gate, 1);
    CHECK_OK(fr_pinned_release(pinned));
    CHECK_STATUS(fr_pinned_release(pinned), FR_ERROR_STALE_HANDLE);
    fr_collect();
    CHECK_OK(fr_user_event_complete(gate));
    CHECK_OK(test_finish(copied));
    if (is_shared) CHECK(memcmp((char *)memory + 32, numbers + 6, 12) == 0);
    HOLDS(plus(x, 1), 2, 3, 4);
    fr_event_release(gate);
    end(0);
}

TEST(pinning_refuses_what_it_cannot_give)
{
    fr_pinned pinned = {1};
    void *memory = numbers;
    CHECK_STATUS(fr_pinned_create(FR_DEFAULT_DEVICE, 0, &pinned, &memory), FR_ERROR_ARGUMENT);
    CHECK(pinned.id == 0 && !memory);
    CHECK_STATUS(fr_pinned_create(FR_DEFAULT_DEVICE, 4, NULL, &memory), FR_ERROR_ARGUMENT);
    CHECK_STATUS(fr_pinned_create(FR_DEFAULT_DEVICE, SIZE_MAX, &pinned, &memory),
                 FR_ERROR_NO_MEMORY);
    CHECK(pinned.id == 0 && !memory);
}

/* What it inherits of a GPU is not its to give back. */
static bool works_in_child(fr_memory_kind kind, fr_array x, fr_lease lease, fr_pinned pinned)
{
    bool is_gpu = kind != FR_MEMORY_HOST;
    int before = deletions;
    int32_t values[2] = {0};
    fr_status expected = is_gpu ? FR_ERROR_FORKED : FR_OK;
    bool is_right =
        test_finish(fr_copy_into(x, BUFFER(.memory = values, .bytes = 8), NULL, 0)) == expected;
    is_right &= values[1] == !is_gpu;
    if (is_gpu)
        is_right &= fr_array_status(fr_from_buffer((fr_scope){0}, NUMBERS(.kind = kind),
                                                   FR_SHAPE(1), FR_INT32)) != FR_OK;
    is_right &= !fr_lease_release(lease) && !fr_pinned_release(pinned) && !fr_scope_close(s);
    return is_right && fr_collect() == 0 && deletions == before + !is_gpu;
}

TEST(a_forked_child_gives_back_only_the_cpus_memory)
{
    if (test_defeats_emulator(THREADS_AFTER_FORK)) return;
    begin();
    fr_lease lease;
    fr_pinned pinned;
    void *memory;
    fr_array x = import(NUMBERS(.ownership = FR_BORROWED), FR_SHAPE(2));
    fr_memory_kind kind = test_lease(x, NULL, &lease).kind;
    CHECK_OK(fr_pinned_create(FR_DEFAULT_DEVICE, 64, &pinned, &memory));
    pid_t child = fork();
    if (child == 0) _exit(!works_in_child(kind, x, lease, pinned));
    int status = -1;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    HOLDS(plus(x, 1), 1, 2);
    fr_lease_release(lease);
    fr_pinned_release(pinned);
    end(1);
}
