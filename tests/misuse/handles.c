/* Everything here is relaxed, so that it orders no threads and hides no race from TSan. */
#include "misuse/handles.h"

#include "misuse/campaign.h"

enum { MAX_SLOTS = 48, STALE_HANDLES = 16, MAKING_TRIES = 4 };

#define RELEASER(type, function)                 \
    static fr_status release_##type(uint64_t id) \
    {                                            \
        return function((fr_##type){id});        \
    }

RELEASER(array, fr_array_release)
RELEASER(scope, fr_scope_close)
RELEASER(event, fr_event_release)
RELEASER(port, fr_port_close)
RELEASER(function, fr_function_release)
RELEASER(kernel, fr_kernel_release)
RELEASER(archive, fr_archive_release)
RELEASER(lease, fr_lease_release)
RELEASER(pinned, fr_pinned_release)
RELEASER(stream, fr_stream_release)
RELEASER(device, fr_device_release)

/* Pools of one kind of handle have one `release`. */
static const struct {
    int slots;
    fr_status (*release)(uint64_t id);
    const char *maker; /* The row that fills it when it is empty. */
} pools[POOL_COUNT] = {
    [ARRAYS] = {MAX_SLOTS, release_array, "fr_from_host"},
    [HEAVY_ARRAYS] = {16, release_array, NULL},
    [HOPELESS_ARRAYS] = {16, release_array, NULL},
    [FAILED_ARRAYS] = {4, release_array, NULL},
    [SCOPES] = {4, release_scope, "fr_scope_open"},
    [FAILED_SCOPES] = {2, release_scope, NULL},
    [EVENTS] = {12, release_event, "fr_user_event_create"},
    [PORTS] = {3, release_port, "fr_port_open"},
    [FUNCTIONS] = {4, release_function, "fr_function_create"},
    [KERNELS] = {4, release_kernel, "fr_kernel_create"},
    [ARCHIVES] = {3, release_archive, "fr_archive_open"},
    [LEASES] = {3, release_lease, "fr_lease_open"},
    [PINNED_BUFFERS] = {2, release_pinned, "fr_pinned_create"},
    [STREAMS] = {3, release_stream, "fr_stream_create"},
    [DEVICES] = {3, release_device, "fr_device_open"},
};

typedef _Atomic uint64_t slot;

static slot kept[POOL_COUNT][MAX_SLOTS], stale[POOL_COUNT][STALE_HANDLES];
static slot in_use[POOL_COUNT][MAX_THREADS];

static uint64_t load(slot *from)
{
    return atomic_load_explicit(from, memory_order_relaxed);
}

static uint64_t exchange(slot *with, uint64_t id)
{
    return atomic_exchange_explicit(with, id, memory_order_relaxed);
}

bool is_stand_in(uint64_t id)
{
    return id && (uint32_t)id == 0;
}

static bool has_default(pool p)
{
    return p == DEVICES || p == STREAMS;
}

void forget_handle(pool from, uint64_t id)
{
    for (int i = 0; i < pools[from].slots; i++) {
        uint64_t expected = id;
        atomic_compare_exchange_strong_explicit(&kept[from][i], &expected, 0, memory_order_relaxed,
                                                memory_order_relaxed);
    }
    if (id && !is_stand_in(id)) exchange(&PICK(stale[from]), id);
}

fr_status release_handle(pool from, uint64_t id)
{
    this_caller->is_releasing = from != PORTS;
    fr_status status = pools[from].release(id);
    this_caller->is_releasing = false;
    if (status == FR_OK) forget_handle(from, id);
    return status;
}

void keep_handle(pool into, uint64_t id)
{
    if (into == DEVICES) fr_device_set_memory_limit((fr_device){id}, MEMORY_LIMIT);
    uint64_t old = exchange(&kept[into][draw(0, pools[into].slots - 1)], id);
    fr_status status = old ? release_handle(into, old) : FR_OK;
    if (status != FR_OK && status != FR_ERROR_STALE_HANDLE)
        complain(NULL, "a release gave %s: %s", fr_status_name(status), fr_last_error());
}

uint64_t kept_handle(pool from)
{
    int slots = pools[from].slots, first = (int)draw(0, slots - 1);
    uint64_t id = 0;
    for (int i = 0; i < slots && !id; i++)
        id = load(&kept[from][(first + i) % slots]);
    exchange(&in_use[from][this_caller->number], id);
    return id;
}

/* No slot reaches these generations, and no table this length. A handle that is guessed right is
 * not forged, any more than a file descriptor is. */
static uint64_t forged_handle(pool like)
{
    uint64_t real = kept_handle(like);
    const uint64_t forgeries[] = {real | UINT64_C(1) << 62,
                                  real | UINT64_C(1) << 30,
                                  (uint32_t)real | 1,
                                  real << 32 | 0x7fffffff,
                                  UINT64_C(1) << 32,
                                  UINT64_MAX,
                                  (uint64_t)draw(INT64_MIN, INT64_MAX) | 1 << 30};
    return PICK(forgeries);
}

static uint64_t flawed(call *c, const char *what, uint64_t id)
{
    flaw(c, what);
    return id;
}

uint64_t bad_handle(call *c, pool like)
{
    pool other = (pool)draw(0, POOL_COUNT - 1);
    uint64_t released = load(&PICK(stale[like]));
    uint64_t alien = pools[other].release == pools[like].release ? 0 : kept_handle(other);
    if (released && one_in(3)) return flawed(c, "a stale handle", released);
    if (alien && !is_stand_in(alien) && one_in(2))
        return flawed(c, "a handle of another kind", alien);
    if (!has_default(like) && one_in(3)) return flawed(c, "a zero handle", 0);
    return flawed(c, "a forged handle", forged_handle(like));
}

/* What a failed call leaves where a device or a stream was wanted. */
static uint64_t stand_in(call *c)
{
    fr_device device;
    fr_device_open(NULL, &device);
    c->may_inherit = true;
    return flawed(c, "a failed handle", device.id);
}

static uint64_t handle_made_if_need_be(call *c, pool from)
{
    uint64_t id = kept_handle(from);
    for (int i = 0; !id && pools[from].maker && i < MAKING_TRIES; i++) {
        make_call_as_wild_as(0, row_named(pools[from].maker));
        id = kept_handle(from);
    }
    return id ? id : bad_handle(c, from);
}

uint64_t draw_handle(call *c, pool from)
{
    if (is_wild(c)) return one_in(8) ? stand_in(c) : bad_handle(c, from);
    c->may_inherit |= from == EVENTS || from == STREAMS;
    return has_default(from) && one_in(2) ? 0 : handle_made_if_need_be(c, from);
}

uint64_t draw_victim(call *c, pool from)
{
    if (is_wild(c)) return bad_handle(c, from);
    int other = (int)draw(0, campaign.plan.threads - 1);
    uint64_t busy = other == this_caller->number ? 0 : load(&in_use[from][other]);
    return busy ? busy : handle_made_if_need_be(c, from);
}

void complete_user_events(void)
{
    for (int i = 0; i < pools[EVENTS].slots; i++)
        fr_user_event_complete((fr_event){load(&kept[EVENTS][i])});
}

bool release_kept_handles(void)
{
    bool has_any = false;
    pool first = (pool)draw(0, POOL_COUNT - 1);
    for (int p = 0; p < POOL_COUNT; p++) {
        pool from = (pool)((first + p) % POOL_COUNT);
        for (int i = 0; i < pools[from].slots; i++) {
            uint64_t id = exchange(&kept[from][i], 0);
            if (id) release_handle(from, id);
            has_any |= id != 0;
        }
    }
    return has_any;
}
