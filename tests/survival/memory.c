/* Asking for more memory than the limit, the machine, the container or the address space has. */
#include "hooks.h"
#include "host.h"
#include "support/scratch.h"
#include "support/start.h"
#include "work.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static const int64_t megabyte = 1 << 20, terabyte = (int64_t)1 << 40;

static fr_array ones(fr_scope s, int64_t bytes)
{
    return fr_ones(s, FR_SHAPE(bytes / 4), FR_FLOAT32);
}

/* Memory is then set aside, but not touched unless the event is completed. */
static fr_event hold_the_stream(void)
{
    fr_event go = fr_user_event_create();
    CHECK_OK(fr_stream_wait_event(FR_DEFAULT_STREAM, go));
    return go;
}

static fr_status reserve(fr_scope s, int64_t bytes)
{
    fr_array x = ones(s, bytes);
    return fr_async_eval(&x, 1);
}

static void abandon(fr_scope s, fr_event go)
{
    CHECK_OK(fr_event_release(go));
    CHECK_OK(fr_scope_close(s));
    fr_status status = fr_stream_synchronize(FR_DEFAULT_STREAM);
    CHECK(status == FR_OK || status == FR_ERROR_CANCELLED);
}

static fr_status make_and_drop(int64_t bytes, bool is_filled)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_event go = hold_the_stream();
    fr_status status = reserve(s, bytes);
    if (is_filled) CHECK_OK(fr_user_event_complete(go));
    abandon(s, go);
    return status;
}

CASE(under_a_limit_only_the_terabyte_fails)
{
    CHECK_OK(fr_device_set_memory_limit(FR_DEFAULT_DEVICE, (uint64_t)(256 * megabyte)));
    for (int64_t size = 10; size <= 100; size++) {
        CHECK_OK(make_and_drop(size * megabyte, by_level(false, false, true)));
        fr_stats stats = test_stats(FR_DEFAULT_DEVICE);
        CHECK(stats.bytes_in_use == 0 && stats.bytes_cached <= (uint64_t)(256 * megabyte));
    }
    CHECK_OK(make_and_drop(200 * megabyte, false));
    CHECK_STATUS(make_and_drop(terabyte, true), FR_ERROR_NO_MEMORY);
    CHECK_OK(make_and_drop(megabyte, by_level(false, false, true)));
    CHECK_OK(fr_device_set_memory_limit(FR_DEFAULT_DEVICE, 0));
}

static fr_device_info device_info(void)
{
    fr_device_info info = {.struct_size = sizeof info};
    CHECK_OK(fr_device_get_info(FR_DEFAULT_DEVICE, &info));
    return info;
}

/* A sort has to store its rows, however little of the result is wanted. */
CASE(a_terabyte_inside_a_graph_is_an_error_by_every_route)
{
    if (device_info().max_allocation_bytes >= (uint64_t)terabyte) {
        test_skip("the device has a terabyte");
        return;
    }
    scratch_enter();
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array row = counting(s, 1 << 19), huge = fr_add(s, fr_expand_dims(s, row, FR_AXES(1)), row);
    fr_array small = fr_max(s, fr_sort(s, huge, 1, false), FR_ALL_AXES, false);
    fr_array routes[] = {huge, small};
    for (int i = 0; i < COUNT(routes); i++) {
        fr_lease lease;
        CHECK_STATUS(fr_eval(&routes[i], 1), FR_ERROR_NO_MEMORY);
        CHECK_THAT(strstr(fr_last_error(), "out of memory"), "%s", fr_last_error());
        CHECK_STATUS(fr_async_eval(&routes[i], 1), FR_ERROR_NO_MEMORY);
        CHECK_STATUS(test_finish(fr_submit(&routes[i], 1, NULL, 0)), FR_ERROR_NO_MEMORY);
        CHECK_STATUS(fr_lease_open(routes[i], NULL, &lease), FR_ERROR_NO_MEMORY);
        CHECK_STATUS(save_as(NPY, routes[i]), FR_ERROR_NO_MEMORY);
    }
    CHECK(scratch_count(".") == 0);
    CHECK_OK(compute(s, FEW));
    CHECK_OK(fr_scope_close(s));
}

static bool is_in_the_hosts_memory(void)
{
    return !device_info().is_gpu;
}

/* Each piece alone is one that Linux grants. */
CASE(arrays_that_together_pass_the_machines_memory_are_refused)
{
    if (!applies(is_in_the_hosts_memory()) || defeats_sanitizers("so much memory")) return;
    int64_t machine = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), granted = 0;
    int64_t piece = (int64_t)device_info().max_allocation_bytes / 4;
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_event go = hold_the_stream();
    while (granted <= machine && reserve(s, piece) == FR_OK)
        granted += piece;
    CHECK_THAT(granted > 0 && granted <= machine, "%lld bytes were granted", (long long)granted);
    abandon(s, go);
    CHECK_OK(fr_device_trim(FR_DEFAULT_DEVICE));
    computes_on(NULL, FEW);
}

static void limit_the_container(const char *bytes)
{
    const char *folders[] = {"proc", "proc/self", "sys", "sys/fs", "sys/fs/cgroup"};
    hooks.control_groups = scratch_enter();
    for (int i = 0; i < COUNT(folders); i++)
        CHECK(mkdir(folders[i], 0700) == 0);
    CHECK(scratch_write("proc/self/cgroup", "0::/\n", 5));
    CHECK(scratch_write("sys/fs/cgroup/memory.max", bytes, strlen(bytes)));
}

HOSTED_CASE(a_container_refuses_what_it_cannot_hold_beside_the_hosts_own, !IS_SANITIZED)
{
    limit_the_container("536870912\n");
    if (!is_in_the_hosts_memory()) return;
    CHECK(device_info().memory_bytes == (uint64_t)(512 * megabyte));
    CHECK_STATUS(make_and_drop(513 * megabyte, false), FR_ERROR_NO_MEMORY);

    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_event go = hold_the_stream();
    CHECK_OK(reserve(s, 400 * megabyte));
    CHECK_STATUS(reserve(s, 150 * megabyte), FR_ERROR_NO_MEMORY);
    CHECK_THAT(strstr(fr_last_error(), "control group"), "%s", fr_last_error());
    abandon(s, go);
    CHECK_OK(fr_device_trim(FR_DEFAULT_DEVICE));

    size_t bytes = (size_t)(120 * megabyte);
    void *own = mmap(NULL, bytes, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(own != MAP_FAILED);
    memset(own, 1, bytes); /* qemu-user ignores MAP_POPULATE. */
    CHECK_STATUS(make_and_drop(400 * megabyte, false), FR_ERROR_NO_MEMORY);
    munmap(own, bytes);
    CHECK_OK(make_and_drop(300 * megabyte, false));
}

static bool is_for_want_of_room(fr_status status)
{
    /* Libraries then fail to load, and programs to start. */
    return status == FR_ERROR_NO_MEMORY || status == FR_ERROR_UNAVAILABLE || status == FR_ERROR_IO;
}

static void limit_address_space(int64_t spare_bytes)
{
    struct rlimit limit;
    char pages[32] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    REQUIRE(file && fread(pages, 1, sizeof pages - 1, file) && fclose(file) == 0);
    REQUIRE(getrlimit(RLIMIT_AS, &limit) == 0);
    limit.rlim_cur = spare_bytes < 0
                         ? limit.rlim_max
                         : (rlim_t)(strtoll(pages, NULL, 10) * getpagesize() + spare_bytes);
    CHECK(setrlimit(RLIMIT_AS, &limit) == 0);
}

/* Drivers' compilers abort without memory, so those have done their work beforehand. */
HOST(fills_its_address_space)
{
    scratch_enter();
    tour(NULL);
    CHECK_OK(fr_device_trim(FR_DEFAULT_DEVICE));
    for (int64_t spare = 1; spare <= 256; spare *= 4) {
        limit_address_space(spare * megabyte);
        tour(is_for_want_of_room);
        limit_address_space(-1);
    }
    tour(NULL);
}

static bool can_limit_address_space(void)
{
    return !defeats_sanitizers("a limit on address space") &&
           !test_defeats_emulator(ADDRESS_SPACE_LIMIT);
}

CASE(a_full_address_space_is_an_error_until_there_is_room)
{
    if (can_limit_address_space()) SURVIVES(fills_its_address_space, 0, NULL);
}

HOST(starts_in_a_small_address_space)
{
    scratch_enter();
    limit_address_space(variant * megabyte);
    int failures = tour(is_for_want_of_room);
    limit_address_space(-1); /* For line counts. */
    CHECK(failures > 0 || variant > 32);
}

CASE(the_cpu_starts_in_a_small_address_space_or_says_why_not)
{
    if (!applies(runs_on("cpu")) || !can_limit_address_space()) return;
    for (int spare = 1; spare <= 1024;
         spare = by_level(4 * spare, 4 * spare, spare + 1 + spare / 4))
        SURVIVES(starts_in_a_small_address_space, spare, NULL);
}
