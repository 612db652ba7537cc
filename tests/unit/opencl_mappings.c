/* PoCL never unmaps a kernel's code, and aborts when it cannot map the next one's. */
#include "base/mappings.h"
#include "support/arrays.h"
#include "support/expect.h"
#include "support/test.h"

#include <ferrule/ferrule.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_TO_FILL = 100000, SPARED = 400 };

static bool open_pocl(fr_stream *stream)
{
    fr_device device;
    fr_device_info info = {.struct_size = sizeof info};
    if (fr_device_open("opencl", &device) != FR_OK) return false;
    CHECK_OK(fr_device_get_info(device, &info));
    bool is_pocl = !info.is_gpu && strstr(info.description, "Portable Computing Language");
    if (is_pocl) CHECK_OK(fr_device_default_stream(device, stream));
    CHECK_OK(fr_device_release(device));
    return is_pocl;
}

static fr_status negate(fr_scope s, int32_t *value)
{
    fr_array x = fr_from_host(s, value, sizeof *value, FR_SHAPE(1), FR_INT32);
    return fr_to_host(fr_negative(s, x), value, sizeof *value);
}

TEST(a_new_kernel_is_refused_while_few_mappings_are_left)
{
    fr_stream stream;
    if (fr__mappings_left() > MOST_TO_FILL || !open_pocl(&stream)) {
        test_skip("it needs PoCL, and a limit on mappings that is soon reached");
        return;
    }
    /* Neighbours that differ in protection are mappings of their own. */
    size_t page = (size_t)sysconf(_SC_PAGESIZE), count = (size_t)(fr__mappings_left() - SPARED);
    char *pages = mmap(NULL, count * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(pages != MAP_FAILED);
    for (size_t i = 0; i < count; i += 2)
        REQUIRE(mprotect(pages + i * page, page, PROT_READ) == 0);

    fr_scope s = fr_scope_open(stream);
    int32_t value = 7;
    CHECK_STATUS(negate(s, &value), FR_ERROR_LIMIT);
    CHECK(strstr(fr_last_error(), "vm.max_map_count"));
    CHECK(munmap(pages, count * page) == 0);
    CHECK_OK(negate(s, &value));
    CHECK(value == -7);
    CHECK_OK(fr_scope_close(s));
    CHECK_OK(fr_stream_release(stream));
}
