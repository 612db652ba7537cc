#include "support/kernels.h"

#include "support/arrays.h"
#include "support/test.h"

#include <stdlib.h>
#include <string.h>

fr_kernel test_kernel_with(const char *source, const char *name, const fr_kernel_options *options)
{
    fr_kernel kernel;
    CHECK_OK(fr_kernel_create(source, name, options, &kernel));
    return kernel;
}

fr_kernel test_kernel(const char *source)
{
    return test_kernel_with(source, NULL, NULL);
}

bool test_affords_more_kernels(void)
{
    const char *level = getenv("FERRULE_TEST_LEVEL");
    fr_device_info device = {.struct_size = sizeof device};
    CHECK_OK(fr_device_get_info(FR_DEFAULT_DEVICE, &device));
    if (strncmp(device.name, "cpu", 3) == 0 || (level && strcmp(level, "full") == 0)) return true;
    test_skip("it needs FERRULE_TEST_LEVEL=full on this device");
    return false;
}

test_results test_try_launch(fr_scope scope, fr_kernel kernel, fr_ints grid, fr_ints group,
                             const fr_argument *arguments, size_t count)
{
    fr_kernel_info info = {.struct_size = sizeof info};
    test_results results = {.status = fr_kernel_get_info(kernel, &info)};
    if (results.status == FR_OK && CHECK(info.result_count <= TEST_MOST_RESULTS))
        results.status = fr_kernel_launch(scope, kernel, arguments, count, grid, group, results.at,
                                          info.result_count);
    return results;
}

test_results test_accepted(test_results results, const char *file, int line)
{
    test_status(results.status, FR_OK, file, line, "the launch");
    return results;
}

bool test_read_bytes(fr_array array, void *data, size_t bytes, const char *file, int line)
{
    return test_status(fr_to_host(array, data, bytes), FR_OK, file, line, "reading");
}

bool test_failure(fr_status status, fr_status expected, const char *const *parts, const char *file,
                  int line)
{
    if (!test_status(status, expected, file, line, "the call")) return false;
    const char *message = fr_last_error();
    bool has_all = true;
    for (; *parts; parts++)
        has_all &= test_check(strstr(message, *parts), file, line, "\"%s\" is not in \"%s\"",
                              *parts, message);
    return has_all;
}
