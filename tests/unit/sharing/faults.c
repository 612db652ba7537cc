/* Adoption, imports, copies, leases and pinned memory survive each failure in turn. */
#include "adopt/host.h"
#include "base/fault.h"
#include "base/macros.h"

static host h;
static atomic_int taken, deletions;

static fr_status first_of(fr_status first, fr_status second)
{
    return first ? first : second;
}

/* Brings in 0 to 7, and takes them out again in each way. */
static fr_status share(fr_device device, fr_scope s, fr_buffer *in)
{
    in->deleter = test_count_deletion;
    in->context = &deletions;
    taken += 2;
    fr_array x = fr_from_buffer(s, in, FR_SHAPE(2, 4), FR_INT32);
    fr_pinned pinned;
    void *memory;
    fr_status status = fr_pinned_create(device, 32, &pinned, &memory);
    int32_t plain[HOST_COUNT], *out = status ? plain : memory;
    fr_buffer *b = BUFFER(.memory = out, .bytes = 32, COUNTED(&deletions));
    static const int64_t transposed[] = {1, 2};
    if (in->kind == FR_MEMORY_HOST) b->strides = transposed;
    fr_status copied = test_finish(fr_copy_into(x, b, NULL, 0));
    CHECK(copied || (out[1] == (b->strides ? 4 : 1) && out[7] == 7));
    if (!status) CHECK_OK(fr_pinned_release(pinned));
    fr_lease lease;
    fr_status leased = fr_lease_open(x, LEASE_OPTIONS(.queue = in->queue), &lease);
    CHECK(leased ? lease.id == 0 : fr_lease_release(lease) == FR_OK);
    return first_of(status, first_of(copied, leased));
}

static fr_status on_the_default_device(fr_ownership ownership)
{
    static int32_t values[HOST_COUNT] = {0, 1, 2, 3, 4, 5, 6, 7};
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_status status =
        share(FR_DEFAULT_DEVICE, s, BUFFER(.memory = values, .bytes = 32, .ownership = ownership));
    fr_scope_close(s);
    return status;
}

static fr_status on_an_adopted_device(fr_ownership ownership)
{
    fr_device device;
    fr_stream stream;
    fr_status status = fr_opencl_adopt(h.queue, &device);
    if (status) return status;
    fr_device_default_stream(device, &stream);
    fr_scope s = fr_scope_open(stream);
    if (ownership == FR_GIVEN) clRetainMemObject(h.buffer);
    status = share(device, s, BUFFER(CL_MEMORY(h.buffer, ownership), .queue = h.queue));
    fr_scope_close(s);
    fr_stream_release(stream);
    CHECK_OK(fr_opencl_detach(device));
    return status;
}

static void sweep(fr_status (*run)(fr_ownership), fr_ownership ownership, fr_fault kind,
                  bool persistent)
{
    bool is_device = kind == FR_FAULT_COPY || kind == FR_FAULT_LAUNCH, fired = true;
    for (uint64_t nth = 1; fired; nth++) {
        CHECK_OK(fr_device_trim(FR_DEFAULT_DEVICE));
        fr__fault_arm(kind, nth, persistent);
        fr_status status = run(ownership);
        fired = fr__fault_disarm();
        CHECK_THAT(!status ||
                       (fired && status == (is_device ? FR_ERROR_DEVICE : FR_ERROR_NO_MEMORY)),
                   "fault %d at call %d gave %s", kind, (int)nth, fr_status_name(status));
        test_collect_all();
        fr_stats stats = test_stats(FR_DEFAULT_DEVICE);
        CHECK(deletions == taken && stats.bytes_in_use == 0 && stats.live_handles == 0);
    }
}

static void sweep_all(fr_status (*run)(fr_ownership), fr_ownership ownership)
{
    static const fr_fault kinds[] = {FR_FAULT_HOST_MEMORY, FR_FAULT_DEVICE_MEMORY, FR_FAULT_COPY,
                                     FR_FAULT_LAUNCH, FR_FAULT_THREAD};
    CHECK_OK(run(ownership));
    for (size_t i = 0; i < 2 * FR_COUNT(kinds); i++)
        sweep(run, ownership, kinds[i / 2], i % 2);
}

TEST(host_memory_is_given_back_once_whatever_fails)
{
    sweep_all(on_the_default_device, FR_COPIED);
    sweep_all(on_the_default_device, FR_GIVEN);
}

TEST(an_adopted_device_keeps_no_reference_whatever_fails)
{
    h = host_open(0);
    sweep_all(on_an_adopted_device, FR_RETAINED);
    sweep_all(on_an_adopted_device, FR_GIVEN);
    HOST_CLOSE(&h);
}
