#include "census.h"

#include "backend/opencl/opencl.h"
#include "base/handle.h"
#include "base/memory.h"
#include "driver.h"
#include "graph/node.h"
#include "inject.h"
#include "runtime/kernel.h"
#include "runtime/pool.h"
#include "schedule/run/replay.h"
#include "support/buffers.h"
#include "support/scratch.h"
#include "support/test.h"
#include "wrapper.h"

#include <errno.h>
#include <glob.h>
#include <sys/mman.h>
#include <sys/wait.h>

static atomic_long blocks, mappings;

static void *counted(void *block)
{
    blocks += block != NULL;
    return block;
}

WRAPPER(malloc, void *, size_t bytes)
{
    return counted(__real_malloc(bytes));
}

WRAPPER(calloc, void *, size_t count, size_t size)
{
    return counted(__real_calloc(count, size));
}

WRAPPER(realloc, void *, void *block, size_t bytes)
{
    return block ? __real_realloc(block, bytes) : counted(__real_realloc(block, bytes));
}

WRAPPER(posix_memalign, int, void **block, size_t alignment, size_t bytes)
{
    int code = __real_posix_memalign(block, alignment, bytes);
    blocks += !code;
    return code;
}

WRAPPER(free, void, void *block)
{
    blocks -= block != NULL;
    __real_free(block);
}

WRAPPER(mmap64, void *, void *near, size_t bytes, int access, int flags, int file, off_t offset)
{
    errno = ENOMEM;
    if (inject_is_due(FR_FAULT_HOST_MEMORY)) return MAP_FAILED;
    void *start = __real_mmap64(near, bytes, access, flags, file, offset);
    mappings += start != MAP_FAILED;
    return start;
}

WRAPPER(munmap, int, void *start, size_t bytes)
{
    mappings--;
    return __real_munmap(start, bytes);
}

const char *census_name(int kind)
{
    static const char *const names[HELD_KINDS] = {"blocks of host memory", "mappings",
                                                  "descriptors", "objects of the driver's"};
    return names[kind];
}

static bool is_lost(const fr_device_state *device)
{
    const fr_error *failure = device->failure;
    return failure && failure->status == FR_ERROR_DEVICE_LOST;
}

bool census_has_lost_device(void)
{
    for (fr_device_state *device = fr__open_devices(); device; device = device->next)
        if (is_lost(device)) return true;
    return false;
}

/* Under the handle lock. Takes nodes of each size until one has to be allocated. */
static void free_recycled_nodes(void)
{
    for (int attributes = 0; attributes <= FR_MAX_RANK; attributes++) {
        for (long before = blocks + 1; blocks < before;) {
            before = blocks;
            fr__free(fr__node_allocate(0, attributes));
        }
    }
}

static void forget_spare_programs(fr_opencl_context *context)
{
    fr__opencl_discard_spares(context);
    memset(context->spares, 0, sizeof context->spares);
}

static void empty_device(fr_device_state *device)
{
    for (fr_stream_state *stream = device->streams; stream; stream = stream->next) {
        fr__replays_clear(stream);
        CHECK_THAT(stream->node_count == 0, "%zu arrays are left", stream->node_count);
    }
    while (!is_lost(device) && fr__kernels_evict(device, 0)) {
    }
    if (device->backend == &fr__opencl_backend && !device->failure)
        forget_spare_programs(device->context);
    if (device->failure) return;
    CHECK_THAT(device->kernel_count == 0, "%zu kernels are held", device->kernel_count);
    fr_memory_counts memory = device->memory;
    CHECK_THAT(!memory.in_use && !memory.cached && !memory.reserved,
               "%s has %zu bytes in use, %zu cached and %zu reserved", device->name,
               (size_t)memory.in_use, (size_t)memory.cached, (size_t)memory.reserved);
}

static void check_no_file_is_like(const char *pattern)
{
    glob_t found;
    if (glob(pattern, GLOB_NOSORT, NULL, &found) == 0)
        CHECK_THAT(false, "the file %s is left", found.gl_pathv[0]);
    globfree(&found);
}

census census_take(void)
{
    for (fr_device_state *device = fr__open_devices(); device; device = device->next)
        fr__error_release(fr__pool_trim(device));
    test_collect_all();
    CHECK_THAT(threads_retire(), "a thread is left");
    CHECK_THAT(waitpid(-1, NULL, WNOHANG) < 0, "a child process is left");

    fr__lock_handles();
    CHECK_THAT(fr__live_handle_count() == 0, "%d handles are left", (int)fr__live_handle_count());
    fr__plan_cache_clear();
    free_recycled_nodes();
    fr__unlock_handles();
    for (fr_device_state *device = fr__open_devices(); device; device = device->next) {
        fr__error_release(fr__pool_trim(device));
        empty_device(device);
    }

    check_no_file_is_like(".ferrule-*");
    check_no_file_is_like("*/.ferrule-*");
    check_no_file_is_like("ferrule-*");
    return (census){{blocks, mappings, scratch_count("/proc/self/fd"), driver_objects()}};
}
