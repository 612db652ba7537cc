/* Sizes at which drivers and vendors' libraries run out of 32 bits, or of a grid's axes. They are
 * reached at FERRULE_TEST_LEVEL=full on a large GPU that nothing else uses, and are small
 * otherwise.
 */
#include "support/arrays.h"
#include "support/buffers.h"
#include "support/test.h"
#include "support/workloads.h"

#include <stdlib.h>
#include <string.h>

enum { SHORT = 64, PERIOD = 251 };

static fr_scope s;
static bool is_huge;
static int64_t longest; /* If it is huge, SHORT times this is over 2^31. */

static bool begin(void)
{
    fr_device_info info = {.struct_size = sizeof info};
    if (!CHECK_OK(fr_device_get_info(FR_DEFAULT_DEVICE, &info))) return false;
    is_huge = info.is_gpu && test_level_is_full() && info.max_allocation_bytes > (uint64_t)64 << 30;
    if (!is_huge && strcmp(info.name, "cpu") != 0) {
        test_skip("it needs FERRULE_TEST_LEVEL=full and allocations of 64 GiB on this device");
        return false;
    }
    longest = (is_huge ? 1 << 25 : 256) + 8;
    s = fr_scope_open(FR_DEFAULT_STREAM);
    return true;
}

static void end(void)
{
    CHECK_OK(fr_scope_close(s));
    CHECK_OK(fr_device_trim(FR_DEFAULT_DEVICE));
}

static fr_array stored(fr_array x)
{
    CHECK_OK(fr_eval(&x, 1));
    return x;
}

/* Whole numbers that every type holds exactly. */
static fr_array counting(int64_t rows, int64_t columns, fr_dtype dtype)
{
    fr_array all = fr_remainder(s, fr_arange(s, 0, rows * columns, 1, FR_INT64), fr_int(s, PERIOD));
    return stored(fr_astype(s, fr_reshape(s, all, FR_SHAPE(rows, columns)), dtype));
}

static fr_array last_columns(fr_array x, int64_t count)
{
    return fr_slice(s, x, (fr_range[]){{0, INT64_MAX, 1}, {-count, INT64_MAX, 1}}, 2);
}

static bool is_near(fr_array x, fr_array y, double tolerance)
{
    fr_array gap = fr_abs(s, fr_subtract(s, x, y));
    return test_read_one(fr_max(s, gap, FR_ALL_AXES, false)) <= tolerance;
}

/* The second factor moves the first one's last columns to the product's. */
static void check_product(fr_dtype dtype, int64_t m, int64_t k, int64_t n, bool is_transposed)
{
    fr_array a =
        is_transposed ? fr_matrix_transpose(s, counting(k, m, dtype)) : counting(m, k, dtype);
    fr_array b = is_transposed ? fr_matrix_transpose(s, stored(fr_eye(s, n, k, k - n, dtype)))
                               : stored(fr_eye(s, k, n, n - k, dtype));
    fr_array c = stored(fr_matmul(s, a, b));
    CHECK_THAT(is_near(last_columns(c, SHORT), last_columns(a, SHORT), 0),
               "%lld x %lld by %lld x %lld, %s", (long long)m, (long long)k, (long long)k,
               (long long)n, is_transposed ? "transposed" : "row-major");
}

static void products(int dtype)
{
    for (int i = 0; i < 8 && begin(); i++) {
        int64_t side = is_huge ? 46344 : SHORT; /* Its square is over 2^31. */
        const int64_t shapes[][3] = {{longest, SHORT, SHORT},
                                     {SHORT, longest, SHORT},
                                     {SHORT, SHORT, longest},
                                     {side, SHORT, side}};
        check_product((fr_dtype)dtype, shapes[i / 2][0], shapes[i / 2][1], shapes[i / 2][2], i % 2);
        end();
    }
}

__attribute__((constructor)) static void register_products(void)
{
    test_register_case("products", "float16", products, FR_FLOAT16);
    test_register_case("products", "float32", products, FR_FLOAT32);
    test_register_case("products", "float64", products, FR_FLOAT64);
    test_register_case("products", "complex64", products, FR_COMPLEX64);
}

/* A transform's first term is the sum, and its inverse is the input. */
TEST(transforms)
{
    for (int i = 0; i < 2 && begin(); i++) {
        int64_t length = i ? longest - 8 : SHORT, rows = i ? SHORT + 1 : longest;
        fr_array x = counting(rows, length, FR_FLOAT32);
        fr_array spectrum = stored(fr_rfft(s, x, length, 1, FR_FFT_NORM_BACKWARD));
        fr_array first = fr_slice(s, spectrum, (fr_range[]){{0, INT64_MAX, 1}, {0, 1, 1}}, 2);
        CHECK(is_near(fr_real(s, first), fr_sum(s, x, FR_AXES(1), true), 0.01 * (double)length));
        CHECK(is_near(stored(fr_irfft(s, spectrum, length, 1, FR_FFT_NORM_BACKWARD)), x, 0.01));
        end();
    }
}

TEST(tall_factorisations)
{
    if (!begin()) return;
    fr_array x = counting(longest / 8, 4, FR_FLOAT64);
    fr_qr_result factors = fr_qr(s, x, false);
    CHECK(is_near(fr_matmul(s, factors.q, factors.r), x, 1e-6));
    fr_array values = fr_svdvals(s, x);
    CHECK(is_near(fr_vector_norm(s, values, 2, FR_ALL_AXES, false),
                  fr_vector_norm(s, x, 2, FR_ALL_AXES, false), 1e-3));
    end();
}

TEST(solutions_for_many_columns)
{
    if (!begin()) return;
    fr_array b = counting(2 * (int64_t)SHORT, longest / 2, FR_FLOAT32);
    fr_array a = fr_multiply(s, fr_eye(s, 2 * (int64_t)SHORT, 2 * (int64_t)SHORT, 0, FR_FLOAT32),
                             fr_int(s, 2));
    CHECK(is_near(stored(fr_solve(s, a, b)), fr_multiply(s, b, fr_float(s, 0.5)), 0));
    end();
}

TEST(a_copy_of_many_rows)
{
    if (!begin()) return;
    const int64_t rows = longest / 16, strides[] = {3, 1};
    uint8_t *room = calloc((size_t)rows, 3);
    REQUIRE(room);
    const fr_buffer *buffer =
        BUFFER(.memory = room, .bytes = 3 * (uint64_t)rows, .strides = {strides, 2});
    CHECK_OK(test_finish(fr_copy_into(counting(rows, 2, FR_UINT8), buffer, NULL, 0)));
    int64_t wrong = 0;
    for (int64_t i = 0; i < 3 * rows; i++)
        wrong += room[i] != (i % 3 == 2 ? 0 : (i / 3 * 2 + i % 3) % PERIOD);
    CHECK(wrong == 0);
    free(room);
    end();
}
