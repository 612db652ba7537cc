#include "work.h"

#include "host.h"
#include "support/kernels.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool has_values(void)
{
    const char *setting = getenv("FERRULE_TEST_VALUES");
    return !setting || strcmp(setting, "0") != 0;
}

bool runs_on(const char *backend)
{
    const char *name = getenv("FERRULE_DEVICE");
    return name && strncmp(name, backend, strlen(backend)) == 0;
}

bool affords_kernels(void)
{
    return has_values() && (runs_on("cpu") || runs_on("cuda") || by_level(false, false, true));
}

/* Not on the heap, so that the tests themselves never run out of memory. */
static float numbers[MANY];

__attribute__((constructor)) static void count_up(void)
{
    for (int i = 0; i < MANY; i++)
        numbers[i] = (float)i;
}

fr_array counting(fr_scope s, int count)
{
    return fr_from_host(s, numbers, (size_t)count * sizeof *numbers, FR_SHAPE(count), FR_FLOAT32);
}

fr_array scaled(fr_scope s, fr_array x)
{
    return fr_multiply(s, x, fr_float(s, 1.25));
}

fr_status read_multiples(fr_array x, int count, float factor)
{
    size_t bytes = (size_t)count * sizeof(float);
    float *values = malloc(bytes);
    if (!values) return FR_ERROR_NO_MEMORY;
    fr_status status = fr_to_host(x, values, bytes);
    int right = 0;
    while (status == FR_OK && right < count && values[right] == factor * numbers[right])
        right++;
    if (status == FR_OK && right < count && has_values())
        CHECK_THAT(false, "element %d is %g, not %g times that", right, values[right], factor);
    free(values);
    return status;
}

fr_status compute(fr_scope s, int count)
{
    return read_multiples(scaled(s, counting(s, count)), count, 1.25f);
}

bool computes_on(const char *device, int count)
{
    test_lane lane = test_open_lane(device);
    bool succeeds = CHECK_OK(compute(lane.scope, count));
    test_close_lane(lane);
    return succeeds;
}

fr_status compute_custom(fr_scope s, int factor)
{
    char source[100];
    (void)snprintf(source, sizeof source,
                   "kernel void scale(global float *x) { x[get_global_id(0)] *= %d; }", factor);
    fr_kernel kernel;
    fr_array result;
    TRY(fr_kernel_create(source, "scale", NULL, &kernel));
    fr_kernel_launch(s, kernel, ARGUMENTS(ARRAY(counting(s, FEW))), FR_INTS(FEW), FR_ANY_GROUP,
                     &result, 1);
    CHECK_OK(fr_kernel_release(kernel));
    return read_multiples(result, FEW, (float)factor);
}

const char *const format_paths[FORMAT_COUNT] = {"x.npy", "x.npz", "small.npz", "x.safetensors"};

fr_status save_as(int format, fr_array x)
{
    fr_save_options options = {sizeof options, .compress = format == COMPRESSED_NPZ};
    if (format == NPY) return fr_save(x, format_paths[format]);
    return fr_save_archive((const char *[]){"x"}, &x, 1, format_paths[format], &options);
}

fr_array load_as(fr_scope s, int format)
{
    fr_archive archive;
    if (format == NPY || fr_archive_open(format_paths[format], &archive) != FR_OK)
        return fr_load(s, format_paths[format]); /* Which carries the same error. */
    fr_array x = fr_archive_load(s, archive, "x");
    CHECK_OK(fr_archive_release(archive));
    return x;
}
