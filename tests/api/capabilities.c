/* A device with a phone's capabilities: what it reports, what it refuses, and what it still does.
 */
#include "support/arrays.h"
#include "support/expect.h"
#include "support/scratch.h"
#include "support/tensors.h"
#include "support/test.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static fr_device_info info_of(fr_device device)
{
    fr_device_info info = {.struct_size = sizeof info};
    CHECK_OK(fr_device_get_info(device, &info));
    return info;
}

/* The switch is read as a device opens. */
static fr_scope phone_scope(void)
{
    setenv("FERRULE_CAPABILITIES", "phone", 1);
    return fr_scope_open(FR_DEFAULT_STREAM);
}

static const char *no_float64(void)
{
    static char words[64];
    snprintf(words, sizeof words, "%s has no float64", info_of(FR_DEFAULT_DEVICE).name);
    return words;
}

/* This test comes first, while the CPU device is not open yet. */
TEST(an_unknown_name_is_an_error)
{
    setenv("FERRULE_CAPABILITIES", "Phone", 1);
    fr_device device;
    CHECK_STATUS(fr_device_open("cpu", &device), FR_ERROR_ARGUMENT);
    CHECK(strstr(fr_last_error(), "FERRULE_CAPABILITIES is \"Phone\""));
}

TEST(the_device_reports_a_phones_capabilities)
{
    fr_scope s = phone_scope();
    fr_device_info info = info_of(FR_DEFAULT_DEVICE);
    CHECK(!info.has_float64 && !info.has_atomics64 && info.subgroup_size == 0);
    CHECK(info.max_group_size == 64 && info.local_memory_bytes == 16 << 10);
    CHECK(info.max_allocation_bytes > 0 && info.max_allocation_bytes <= info.memory_bytes);
    CHECK_OK(fr_scope_close(s));
}

TEST(float64_is_refused_when_recorded)
{
    fr_scope s = phone_scope();
    const char *words = no_float64();
    const double values[2] = {1, 2};
    fr_array x = test_array(s, values, FR_SHAPE(2), FR_FLOAT32);
    uint64_t bytes_before = test_stats(FR_DEFAULT_DEVICE).bytes_in_use;
    REFUSES(UNSUPPORTED, words, zeros, FR_SHAPE(2), FR_FLOAT64);
    REFUSES(UNSUPPORTED, words, zeros, FR_SHAPE(0), FR_FLOAT64);
    REFUSES(UNSUPPORTED, words, ones, FR_SHAPE(2), FR_COMPLEX128);
    REFUSES(UNSUPPORTED, words, arange, 0, 5, 1, FR_FLOAT64);
    REFUSES(UNSUPPORTED, words, astype, x, FR_FLOAT64);
    REFUSES(UNSUPPORTED, words, astype, x, FR_COMPLEX128);
    REFUSES(UNSUPPORTED, words, astype, fr_float(s, 1), FR_FLOAT64);
    REFUSES(UNSUPPORTED, words, from_host, values, sizeof values, FR_SHAPE(2), FR_FLOAT64);
    REFUSES(UNSUPPORTED, words, from_host, values, sizeof values, FR_SHAPE(1), FR_COMPLEX128);
    CHECK(test_stats(FR_DEFAULT_DEVICE).bytes_in_use == bytes_before);
    HOLDS(fr_multiply(s, x, fr_float(s, 0.1)), 0.1F, 0.2F);
    CHECK_OK(fr_scope_close(s));
}

/* A second device opens without the switch. */
TEST(float64_does_not_move_to_the_device)
{
    fr_scope s = phone_scope();
    const char *words = no_float64();
    fr_device other;
    fr_stream stream;
    unsetenv("FERRULE_CAPABILITIES");
    bool is_cpu = strcmp(info_of(FR_DEFAULT_DEVICE).name, "cpu") == 0;
    bool is_open = fr_device_open(is_cpu ? "opencl" : "cpu", &other) == FR_OK;
    if (is_open && info_of(other).has_float64) {
        CHECK_OK(fr_device_default_stream(other, &stream));
        fr_scope there = fr_scope_open(stream);
        fr_array wide = fr_arange(there, 1, 3, 1, FR_FLOAT64);
        REFUSES(UNSUPPORTED, words, to_device, wide);
        HOLDS(fr_to_device(s, fr_astype(there, wide, FR_FLOAT32)), 1, 2);
        CHECK_OK(fr_scope_close(there));
        CHECK_OK(fr_stream_release(stream));
    } else {
        test_skip("no other device has float64");
    }
    if (is_open) CHECK_OK(fr_device_release(other));
    CHECK_OK(fr_scope_close(s));
}

TEST(a_file_of_float64_is_refused)
{
    static const char file[] = "\x93NUMPY\x01\x00\x3a\x00"
                               "{'descr': '<f8', 'fortran_order': False, 'shape': (1,), }\n"
                               "\0\0\0\0\0\0\xf0\x3f";
    fr_scope s = phone_scope();
    scratch_enter();
    CHECK(scratch_write("one.npy", file, sizeof file - 1));
    REFUSES(UNSUPPORTED, no_float64(), load, "one.npy");
    CHECK_OK(fr_scope_close(s));
}

TEST(a_tensor_of_float64_is_refused_and_given_back)
{
    fr_scope s = phone_scope();
    _Alignas(64) static double values[8];
    test_tensor t;
    test_lend(&t, values, (fr_dlpack_dtype){FR_DLPACK_FLOAT, 64, 1}, FR_SHAPE(8), (fr_ints){0});
    fr_dlpack_options to_phone = {.struct_size = sizeof to_phone};
    CHECK_OK(fr_dlpack_get_device(FR_DEFAULT_DEVICE, &to_phone.device));
    const char *words = no_float64();
    CHECK_STATUS(fr_array_status(test_import(s, &t, &to_phone)), FR_ERROR_UNSUPPORTED);
    CHECK_THAT(strstr(fr_last_error(), words), "%s", fr_last_error());
    CHECK(t.deletions == 1);
    CHECK_OK(fr_scope_close(s));
}

/* 2^31 + 1 indices are too many to add with 32-bit atomics. */
TEST(adding_without_64_bit_atomics_has_a_limit)
{
    fr_scope s = phone_scope();
    char words[64];
    snprintf(words, sizeof words, "%s has no 64-bit atomics", info_of(FR_DEFAULT_DEVICE).name);
    fr_array x = fr_zeros(s, FR_SHAPE(2), FR_INT64), one = fr_int(s, 1);
    int64_t most = (int64_t)1 << 31;
    CHECK_OK(fr_array_status(
        fr_scatter(s, x, fr_zeros(s, FR_SHAPE(most), FR_INT32), one, 0, FR_SCATTER_ADD)));
    REFUSES(UNSUPPORTED, words, scatter, x, fr_zeros(s, FR_SHAPE(most + 1), FR_INT32), one, 0,
            FR_SCATTER_ADD);
    HOLDS(fr_scatter(s, x, fr_zeros(s, FR_SHAPE(5), FR_INT32), fr_int(s, -3), 0, FR_SCATTER_ADD),
          -15, 0);
    CHECK_OK(fr_scope_close(s));
}

/* When it is recorded, nobody knows yet whether an array will be stored. */
TEST(only_storing_an_array_beyond_the_largest_allocation_fails)
{
    fr_scope s = phone_scope();
    fr_device_info info = info_of(FR_DEFAULT_DEVICE);
    int64_t count = (int64_t)(info.max_allocation_bytes / sizeof(int64_t)) + 1;
    fr_array huge = fr_arange(s, 0, count, 1, FR_INT64);
    CHECK_OK(fr_array_status(huge));
    CHECK_STATUS(fr_eval(&huge, 1), FR_ERROR_NO_MEMORY);
    CHECK_THAT(strstr(fr_last_error(), info.name) && strstr(fr_last_error(), "largest allocation"),
               "%s", fr_last_error());
    HOLDS(fr_slice(s, huge, &(fr_range){count - 1, count, 1}, 1), (double)(count - 1));
    CHECK_OK(fr_scope_close(s));
}
