#include "support/arrays.h"

#include "support/test.h"

#include <math.h>
#include <stdlib.h>

/* SplitMix64. */
uint64_t test_random_bits(test_random *random)
{
    random->state += 0x9e3779b97f4a7c15U;
    uint64_t bits = random->state;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

int64_t test_random_int(test_random *random, int64_t low, int64_t high)
{
    uint64_t span = (uint64_t)high - (uint64_t)low + 1;
    uint64_t bits = test_random_bits(random);
    return (int64_t)((uint64_t)low + (span ? bits % span : bits));
}

double test_random_real(test_random *random, double low, double high)
{
    return low + (high - low) * ((double)(test_random_bits(random) >> 11) * 0x1p-53);
}

int64_t test_shape_size(fr_ints shape)
{
    int64_t size = 1;
    for (int64_t i = 0; i < shape.count; i++)
        size *= shape.items[i];
    return size;
}

bool test_status(fr_status status, fr_status expected, const char *file, int line, const char *call)
{
    if (status == expected) return true;
    return test_check(false, file, line, "%s gave %s, not %s: %s", call, fr_status_name(status),
                      fr_status_name(expected), status == FR_OK ? "no error" : fr_last_error());
}

static fr_array float32_array(fr_scope scope, const double *values, fr_ints shape)
{
    size_t count = (size_t)test_shape_size(shape);
    float *narrow = calloc(count + 1, sizeof *narrow);
    if (!narrow) abort();
    for (size_t i = 0; i < count; i++)
        narrow[i] = (float)values[i];
    fr_array array = fr_from_host(scope, narrow, count * sizeof *narrow, shape, FR_FLOAT32);
    free(narrow);
    return array;
}

/* For a device without float64: exact if the values are those of int64 or of float32. */
static fr_array narrow_array(fr_scope scope, const double *values, fr_ints shape, fr_dtype dtype)
{
    if (dtype < FR_INT8 || dtype > FR_UINT64) return float32_array(scope, values, shape);
    size_t count = (size_t)test_shape_size(shape);
    int64_t *whole = calloc(count + 1, sizeof *whole);
    if (!whole) abort();
    for (size_t i = 0; i < count; i++)
        whole[i] = (int64_t)values[i];
    fr_array array = fr_from_host(scope, whole, count * sizeof *whole, shape, FR_INT64);
    free(whole);
    return array;
}

fr_array test_array(fr_scope scope, const double *values, fr_ints shape, fr_dtype dtype)
{
    /* The usual type needs neither a kernel nor a device with float64. */
    if (dtype == FR_FLOAT32) return float32_array(scope, values, shape);
    size_t bytes = (size_t)test_shape_size(shape) * sizeof *values;
    fr_array wide = fr_from_host(scope, values, bytes, shape, FR_FLOAT64);
    if (fr_array_status(wide) == FR_ERROR_UNSUPPORTED) {
        CHECK_OK(fr_array_release(wide));
        wide = narrow_array(scope, values, shape, dtype);
    }
    fr_array array = fr_astype(scope, wide, dtype);
    CHECK_OK(fr_eval(&array, 1));
    CHECK_OK(fr_array_release(wide));
    return array;
}

static double from_float16(uint16_t bits)
{
    int exponent = (bits >> 10) & 31, fraction = bits & 1023;
    double magnitude = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
    if (exponent == 31) magnitude = fraction ? NAN : INFINITY;
    return bits >> 15 ? -magnitude : magnitude;
}

static double from_bfloat16(uint16_t bits)
{
    union {
        uint32_t bits;
        float value;
    } wide = {(uint32_t)bits << 16};
    return wide.value;
}

static double element(const void *data, size_t i, fr_dtype dtype)
{
    switch (dtype) {
    case FR_BOOL: return ((const uint8_t *)data)[i] != 0;
    case FR_INT8: return ((const int8_t *)data)[i];
    case FR_INT16: return ((const int16_t *)data)[i];
    case FR_INT32: return ((const int32_t *)data)[i];
    case FR_INT64: return (double)((const int64_t *)data)[i];
    case FR_UINT8: return ((const uint8_t *)data)[i];
    case FR_UINT16: return ((const uint16_t *)data)[i];
    case FR_UINT32: return ((const uint32_t *)data)[i];
    case FR_UINT64: return (double)((const uint64_t *)data)[i];
    case FR_FLOAT16: return from_float16(((const uint16_t *)data)[i]);
    case FR_BFLOAT16: return from_bfloat16(((const uint16_t *)data)[i]);
    case FR_FLOAT32: return ((const float *)data)[i];
    default: return ((const double *)data)[i];
    }
}

bool test_read(fr_array array, double *values, size_t count)
{
    fr_array_info info = {.struct_size = sizeof info};
    if (!CHECK_OK(fr_array_get_info(array, &info))) return false;
    if (!CHECK(info.dtype != FR_COMPLEX64 && info.dtype != FR_COMPLEX128)) return false;
    void *data = calloc(count + 1, fr_dtype_size(info.dtype));
    if (!data) abort();
    bool read = CHECK_OK(fr_to_host(array, data, count * fr_dtype_size(info.dtype)));
    for (size_t i = 0; read && i < count; i++)
        values[i] = element(data, i, info.dtype);
    free(data);
    return read;
}

double test_read_one(fr_array array)
{
    double value = NAN;
    test_read(array, &value, 1);
    return value;
}

fr_array test_slow_sum(fr_scope s, int64_t rows)
{
    fr_array down = fr_reshape(s, fr_arange(s, 0, rows, 1, FR_FLOAT32), FR_SHAPE(rows, 1));
    fr_array sines = fr_sin(s, fr_add(s, down, fr_arange(s, 0, TEST_SLOW_COLUMNS, 1, FR_FLOAT32)));
    return fr_sum(s, fr_less(s, sines, fr_int(s, 2)), FR_ALL_AXES, false);
}

fr_stats test_stats(fr_device device)
{
    fr_stats stats = {.struct_size = sizeof stats};
    CHECK_OK(fr_device_get_stats(device, &stats));
    return stats;
}
