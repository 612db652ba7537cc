/* Philox's published answer, the cost of a draw in kernels, and refusals. */
#include "support/arrays.h"
#include "support/expect.h"
#include "support/test.h"

#include <math.h>
#include <string.h>

TEST(the_zero_key_gives_the_published_block)
{
    static const uint32_t published[] = {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8};
    uint32_t words[4];
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array bits = fr_random_bits(s, fr_random_key(s, 0), FR_SHAPE(4), FR_DTYPE_DEFAULT);
    CHECK_OK(fr_to_host(bits, words, sizeof words));
    CHECK(memcmp(words, published, sizeof words) == 0);
    CHECK_OK(fr_scope_close(s));
}

static bool is_one_kernel(fr_array x)
{
    char text[1024];
    return CHECK_OK(fr_explain(&x, 1, text, sizeof text, NULL)) &&
           CHECK_THAT(strstr(text, "1 kernel on") == text && strstr(text, " 0 temporary"), "%s",
                      text);
}

TEST(a_draw_is_one_kernel)
{
    const fr_ints shapes[] = {FR_SCALAR_SHAPE, FR_SHAPE(1001), FR_SHAPE(4096, 4096),
                              FR_SHAPE(5001, 3001)};
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array key = fr_random_key(s, 7), low = fr_int(s, -3), high = fr_int(s, 9);
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        is_one_kernel(fr_random_bits(s, key, shapes[i], FR_UINT64));
        is_one_kernel(fr_random_uniform(s, key, shapes[i], low, high, FR_FLOAT16));
        is_one_kernel(fr_random_integers(s, key, shapes[i], low, high, false, FR_INT64));
        is_one_kernel(fr_tanh(s, fr_random_normal(s, key, shapes[i], low, high, FR_FLOAT32)));
    }
    CHECK_OK(fr_scope_close(s));
}

TEST(a_chain_of_keys_takes_a_kernel_for_each)
{
    char text[4096];
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array key = fr_random_key(s, 7);
    for (int i = 0; i < 4; i++) {
        fr_array first = fr_slice(s, fr_random_split(s, key, 2), &(fr_range){0, 1, 1}, 1);
        key = fr_random_fold_in(s, fr_reshape(s, first, FR_SHAPE(2)), fr_int(s, i));
    }
    CHECK_OK(fr_explain(&key, 1, text, sizeof text, NULL));
    CHECK_THAT(strstr(text, "8 kernels on") == text, "%s", text);
    CHECK_OK(fr_scope_close(s));
}

TEST(another_seed_needs_no_other_kernel)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    double words[2][4];
    uint64_t compiled[2];
    for (int i = 0; i < 2; i++) {
        fr_array key = fr_random_key(s, (uint64_t)i << 40);
        CHECK(test_read(fr_random_bits(s, key, FR_SHAPE(4), FR_UINT32), words[i], 4));
        compiled[i] = test_stats(FR_DEFAULT_DEVICE).kernels_compiled;
    }
    CHECK(compiled[0] == compiled[1] && words[0][0] != words[1][0]);
    CHECK_OK(fr_scope_close(s));
}

TEST(bad_arguments_are_refused)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array key = fr_random_key(s, 1), zero = fr_int(s, 0), one = fr_int(s, 1);
    fr_array x = fr_ones(s, FR_SHAPE(2, 3), FR_FLOAT32), stale = fr_array_dup(s, key);
    fr_ints shape = FR_SHAPE(4);
    CHECK_OK(fr_array_release(stale));
    REFUSES(STALE_HANDLE, "", random_split, stale, 2);
    REFUSES(STALE_HANDLE, "", random_fold_in, key, stale);
    REFUSES(STALE_HANDLE, "", random_normal, key, shape, zero, stale, 0);
    REFUSES(STALE_HANDLE, "", random_integers, key, shape, stale, one, false, 0);
    REFUSES(STALE_HANDLE, "", random_shuffle, key, stale, 0);
    REFUSES(STALE_HANDLE, "", random_categorical, key, shape, stale, 0);
    REFUSES(TYPE, "not float32 of shape (2, 3)", random_split, x, 2);
    REFUSES(SHAPE, "(2, 2)", random_permutation, fr_random_split(s, key, 2), 2);
    REFUSES(ARGUMENT, "-1 is negative", random_split, key, -1);
    REFUSES(LIMIT, "2^56", random_split, key, INT64_MAX);
    REFUSES(LIMIT, "2^56", random_permutation, key, INT64_MAX);
    REFUSES(SHAPE, "rank 0", random_fold_in, key, key);
    REFUSES(TYPE, "integers", random_fold_in, key, fr_float(s, 1));
    REFUSES(ARGUMENT, "NULL", random_bits, key, (fr_ints){NULL, 1}, 0);
    REFUSES(TYPE, "unsigned integers", random_bits, key, shape, FR_INT32);
    REFUSES(ARGUMENT, "99", random_bits, key, shape, (fr_dtype)99);
    REFUSES(ARGUMENT, "not below high in float16", random_uniform, key, shape, one,
            fr_float(s, 1.0001), FR_FLOAT16);
    REFUSES(ARGUMENT, "low is not finite", random_uniform, key, shape, fr_float(s, NAN), one, 0);
    REFUSES(SHAPE, "(2, 3)", random_uniform, key, shape, zero, x, 0);
    REFUSES(ARGUMENT, "stddev", random_normal, key, shape, zero, fr_int(s, -1), 0);
    REFUSES(TYPE, "complex64", random_normal, key, shape, fr_complex(s, 0, 1), one, 0);
    REFUSES(ARGUMENT, "from 1 and below 1", random_integers, key, shape, one, one, false, 0);
    REFUSES(OVERFLOW, "256 does not fit uint8", random_integers, key, shape, zero, fr_int(s, 256),
            true, FR_UINT8);
    REFUSES(OVERFLOW, "-1 does not fit uint8", random_integers, key, shape, fr_int(s, -1), one,
            true, FR_UINT8);
    REFUSES(AXIS, "rank 0", random_shuffle, key, one, 0);
    REFUSES(SHAPE, "do not broadcast", random_categorical, key, shape, x, 1);
    REFUSES(SHAPE, "empty", random_categorical, key, shape, fr_ones(s, FR_SHAPE(0), 0), 0);
    CHECK_OK(fr_scope_close(s));
}
