#include "support/buffers.h"

#include "support/arrays.h"
#include "support/test.h"

#include <unistd.h>

void test_count_deletion(void *deletions)
{
    ++*(atomic_int *)deletions;
}

fr_lease_info test_lease(fr_array array, const fr_lease_options *options, fr_lease *lease)
{
    fr_lease_info info = {.struct_size = sizeof info};
    if (CHECK_OK(fr_lease_open(array, options, lease))) CHECK_OK(fr_lease_get_info(*lease, &info));
    return info;
}

fr_scope test_scope_on(fr_device device)
{
    fr_stream stream;
    CHECK_OK(fr_device_default_stream(device, &stream));
    fr_scope scope = fr_scope_open(stream);
    fr_stream_release(stream);
    return scope;
}

void test_collect_all(void)
{
    for (int i = 0; i < 1000 * (int)TEST_PATIENCE && fr_collect(); i++)
        usleep(1000);
    CHECK(fr_collect() == 0);
}

void test_close_and_collect(fr_scope scope, const atomic_int *deletions, int expected)
{
    CHECK_OK(fr_scope_close(scope));
    CHECK_OK(fr_stream_synchronize(FR_DEFAULT_STREAM));
    CHECK(fr_collect() == 0);
    CHECK_THAT(*deletions == expected, "%d deletions", (int)*deletions);
    fr_stats stats = test_stats(FR_DEFAULT_DEVICE);
    CHECK(stats.live_handles == 0 && stats.bytes_in_use == 0);
}
