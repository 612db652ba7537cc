/* What fusion promises: few kernels, little memory, the same bits, and no needless compiling. */
#include "conformance/formulas.h"
#include "conformance/inputs.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What a float32 array takes, after the pool's rounding. */
static uint64_t footprint(int64_t count)
{
    uint64_t before = settled_stats().bytes_in_use;
    twin *x = upload(tensor_zeros((extents){1, {count}}, FR_FLOAT32));
    uint64_t bytes = settled_stats().bytes_in_use - before;
    release(x);
    return bytes;
}

static void check_one_kernel(const cost *spent, uint64_t result_bytes)
{
    CHECK_THAT(
        spent->kernels == 1 && spent->temporary_bytes == 0 && spent->peak_bytes <= result_bytes,
        "%" PRIu64 " kernels, %" PRIu64 " temporary bytes, a peak of %" PRIu64
        " bytes for results of %" PRIu64 "\n%s",
        spent->kernels, spent->temporary_bytes, spent->peak_bytes, result_bytes, spent->plan);
}

static const struct {
    const char *name;
    test_level level;
    int64_t rows, columns;
    bool holds; /* The scope still has a handle to every intermediate. */
} row_cases[] = {
    {"10/held", QUICK, 33, 10, true},      {"10/released", NORMAL, 3000, 10, false},
    {"128/held", NORMAL, 500, 128, true},  {"101/released", QUICK, 6, 101, false},
    {"1000/held", FULL, 200, 1000, true},  {"1023/released", NORMAL, 200, 1023, false},
    {"4096/held", NORMAL, 64, 4096, true}, {"4096/released", FULL, 64, 4096, false},
};

/* A float sum that a handle can still reach is kept, so that it never has two values. */
static void check_row_kernel(int index, twin *result, int sums)
{
    uint64_t bytes = footprint(result->host->size);
    if (row_cases[index].holds) bytes += sums * footprint(row_cases[index].rows);
    expect(result);
    if (!row_cases[index].holds) release_intermediates();
    cost spent = cost_of(TWINS(result));
    check_one_kernel(&spent, bytes);
}

CONFORM_CASES(softmax_is_one_kernel, index, COUNT(row_cases), row_cases[index].name)
{
    if (!at_level(row_cases[index].level)) return;
    twin *x =
        input(FRACTIONS, FR_FLOAT32, FR_SHAPE(row_cases[index].rows, row_cases[index].columns));
    check_row_kernel(index, softmax(expect(x), -1), 1);
}

CONFORM_CASES(layer_norm_is_one_kernel, index, COUNT(row_cases), row_cases[index].name)
{
    if (!at_level(row_cases[index].level)) return;
    int64_t columns = row_cases[index].columns;
    twin *x = expect(input(FRACTIONS, FR_FLOAT32, FR_SHAPE(row_cases[index].rows, columns)));
    twin *gain = expect(input(FRACTIONS, FR_FLOAT32, FR_SHAPE(columns)));
    twin *bias = expect(input(FRACTIONS, FR_FLOAT32, FR_SHAPE(columns)));
    check_row_kernel(index, binary(fr_add, binary(fr_multiply, standardise(x, -1), gain), bias), 2);
}

/* Formula 26.2.17 of Abramowitz and Stegun. */
static twin *normal_cdf(const twin *d)
{
    static const double coefficients[] = {-1.821255978, 1.781477937, -0.356563782, 0.319381530};
    twin *k = unary(fr_reciprocal, plus(times(unary(fr_abs, d), 0.2316419), 1));
    twin *series = times(k, 1.330274429);
    for (int i = 0; i < COUNT(coefficients); i++)
        series = binary(fr_multiply, plus(series, coefficients[i]), k);
    twin *density = times(unary(fr_exp, times(unary(fr_square, d), -0.5)), 0.3989422804014327);
    twin *tail = binary(fr_multiply, density, series);
    return where(binary(fr_greater, d, untyped_int(0)), binary(fr_subtract, untyped_int(1), tail),
                 tail);
}

static twin *uniform(int64_t count, double low, double high)
{
    tensor *host = tensor_zeros((extents){1, {count}}, FR_FLOAT32);
    for (int64_t i = 0; i < count; i++)
        host->items[i] = from_real(test_random_real(&suite.random, low, high), FR_FLOAT32);
    return upload(host);
}

static const char *const holding_names[] = {"released", "held"};

CONFORM_CASES(black_scholes_is_one_kernel, holds, 2, holding_names[holds])
{
    const double rate = 0.02, volatility = 0.3;
    int64_t count = by_level(101, 20001, 20001);
    /* Spots stay clear of strikes, so that rounding cannot change which side of zero d is on. */
    tensor *spots = tensor_zeros((extents){1, {count}}, FR_FLOAT32);
    for (int64_t i = 0; i < count; i++)
        spots->items[i] =
            from_real(test_random_real(&suite.random, 60, 80) + (i % 2) * 60, FR_FLOAT32);
    twin *spot = expect(upload(spots)), *strike = expect(uniform(count, 95, 105)),
         *years = expect(uniform(count, 0.25, 2));

    twin *spread = times(unary(fr_sqrt, years), volatility);
    twin *drift = times(years, rate + volatility * volatility / 2);
    twin *d1 = binary(
        fr_divide, binary(fr_add, unary(fr_log, binary(fr_divide, spot, strike)), drift), spread);
    twin *discounted = binary(fr_multiply, strike, unary(fr_exp, times(years, -rate)));
    twin *call = expect(
        binary(fr_subtract, binary(fr_multiply, spot, normal_cdf(d1)),
               binary(fr_multiply, discounted, normal_cdf(binary(fr_subtract, d1, spread)))));
    twin *put = expect(binary(fr_add, binary(fr_subtract, call, spot), discounted));
    uint64_t bytes = 2 * footprint(count);
    if (!holds) release_intermediates();
    cost spent = cost_of(TWINS(call, put));
    check_one_kernel(&spent, bytes);
}

CONFORM(sibling_reductions_are_one_kernel)
{
    twin *x = input(SMALL, FR_FLOAT32, FR_SHAPE(by_level(5, 200, 200), 300));
    uint64_t bytes = 3 * footprint(x->host->shape.at[0]);
    cost spent = cost_of(TWINS(reduce(SUM, x, FR_AXES(1), false), reduce(MAX, x, FR_AXES(1), false),
                               reduce(SUM, unary(fr_square, x), FR_AXES(1), false)));
    check_one_kernel(&spent, bytes);
}

static const struct {
    const char *name;
    test_level level;
    extents shape;
    int64_t axis;
    fr_dtype type;
} feedback_cases[] = {
    {"columns", QUICK, {2, {40, 19}}, 0, FR_FLOAT32},
    {"long_columns", NORMAL, {2, {30001, 6}}, 0, FR_FLOAT32},
    {"wide_columns", FULL, {2, {300, 1024}}, 0, FR_FLOAT32},
    {"middle", NORMAL, {3, {7, 50, 12}}, 1, FR_FLOAT32},
    {"half_rows", NORMAL, {2, {40, 264}}, 1, FR_FLOAT16},
    {"double_rows", FULL, {2, {40, 2001}}, 1, FR_FLOAT64},
    {"rows_of_1500", QUICK, {2, {2, 1500}}, 1, FR_FLOAT32},
    {"rows_of_20000", FULL, {2, {12, 20000}}, 1, FR_FLOAT32},
    {"rows_of_100003", NORMAL, {2, {2, 100003}}, 1, FR_FLOAT32},
};

CONFORM_CASES(reductions_fed_back, index, COUNT(feedback_cases), feedback_cases[index].name)
{
    if (!at_level(feedback_cases[index].level) || !require_type(feedback_cases[index].type)) return;
    int64_t axis = feedback_cases[index].axis;
    twin *x = input(FRACTIONS, feedback_cases[index].type, ints_of(&feedback_cases[index].shape));
    verify_alone(standardise(x, axis));
    if (suite.level == FULL) verify_alone(softmax(x, axis));
    /* The same shape of graph in integers, where one wrong element cannot hide in a tolerance. */
    twin *n = input(DISTINCT, FR_INT32, ints_of(&feedback_cases[index].shape));
    twin *shifted = binary(fr_subtract, n, reduce(MIN, n, FR_AXES(axis), true));
    expect(binary(fr_bitwise_xor, shifted, reduce(SUM, shifted, FR_AXES(axis), true)));
    release_intermediates();
}

static const struct {
    const char *name;
    test_level level;
    extents shape, inner, outer;
} stacked_cases[] = {
    {"same_short_axis", QUICK, {3, {16, 8, 2}}, {1, {2}}, {1, {2}}},
    {"rows_in_whole", QUICK, {2, {24, 3}}, {1, {1}}, {2, {0, 1}}},
    {"columns_in_whole", NORMAL, {2, {16, 2}}, {1, {0}}, {2, {0, 1}}},
    {"rows_then_columns", FULL, {2, {70, 50}}, {1, {1}}, {1, {0}}},
    {"overlapping_axes", FULL, {3, {4, 16, 4}}, {1, {2}}, {2, {1, 2}}},
};

/* The second reduction, and what follows it, both need the first. */
CONFORM_CASES(stacked_feedback, index, COUNT(stacked_cases), stacked_cases[index].name)
{
    if (!at_level(stacked_cases[index].level)) return;
    twin *x = input(DISTINCT, FR_INT64, ints_of(&stacked_cases[index].shape));
    twin *y = binary(fr_multiply, x, reduce(MAX, x, ints_of(&stacked_cases[index].inner), true));
    expect(binary(fr_subtract, reduce(SUM, y, ints_of(&stacked_cases[index].outer), true), y));
    release_intermediates();
}

static twin *differences(const twin *a, const twin *b)
{
    return binary(fr_subtract, expand(a, FR_AXES(1)), expand(b, FR_AXES(0)));
}

static void check_never_stored(const cost *spent, const twin *virtual)
{
    uint64_t bytes = (uint64_t) virtual->host->size * sizeof(float);
    CHECK_THAT(spent->peak_bytes < bytes,
               "a peak of %" PRIu64 " bytes, where the broadcast has %" PRIu64 "\n%s",
               spent->peak_bytes, bytes, spent->plan);
}

static const struct {
    const char *name;
    test_level level;
    int64_t points, centres, dimensions;
} distance_cases[] = {
    {"3_dimensions", QUICK, 100, 7, 3},     {"20_dimensions", QUICK, 30, 5, 20},
    {"64_dimensions", NORMAL, 500, 10, 64}, {"100_centres", NORMAL, 300, 100, 8},
    {"301_dimensions", FULL, 40, 33, 301},
};

CONFORM_CASES(distances_are_never_stored, index, COUNT(distance_cases), distance_cases[index].name)
{
    if (!at_level(distance_cases[index].level)) return;
    int64_t dimensions = distance_cases[index].dimensions;
    twin *points = input(SMALL, FR_FLOAT32, FR_SHAPE(distance_cases[index].points, dimensions));
    twin *centres = input(SMALL, FR_FLOAT32, FR_SHAPE(distance_cases[index].centres, dimensions));
    twin *squares = unary(fr_square, differences(points, centres));
    twin *distances = reduce(SUM, squares, FR_AXES(2), false);
    twin *labels = reduce(ARGMIN, distances, FR_AXES(1), false);
    twin *inertia = reduce(SUM, reduce(MIN, distances, FR_AXES(1), false), FR_ALL_AXES, false);
    cost spent = cost_of(TWINS(labels, inertia));
    check_never_stored(&spent, squares);
    spent = cost_of(TWINS(distances));
    check_never_stored(&spent, squares);

    twin *members = binary(fr_equal, expand(labels, FR_AXES(1)),
                           arange(0, distance_cases[index].centres, 1, FR_INT64));
    twin *shares = where(expand(members, FR_AXES(2)), expand(points, FR_AXES(1)), untyped_int(0));
    spent = cost_of(
        TWINS(reduce(SUM, shares, FR_AXES(0), false), reduce(SUM, members, FR_AXES(0), false)));
    check_never_stored(&spent, shares);
}

CONFORM(n_body_forces_are_never_stored)
{
    twin *positions = input(FRACTIONS, FR_FLOAT32, FR_SHAPE(by_level(40, 301, 301), 3));
    twin *apart = differences(positions, positions);
    twin *squared = plus(reduce(SUM, unary(fr_square, apart), FR_AXES(2), true), 0.01);
    twin *pull = binary(fr_divide, apart, binary(fr_multiply, squared, unary(fr_sqrt, squared)));
    cost spent = cost_of(TWINS(reduce(SUM, pull, FR_AXES(1), false)));
    check_never_stored(&spent, apart);
}

static const struct {
    const char *name;
    test_level level;
    extents shape;
} sum_cases[] = {
    {"short", QUICK, {3, {9, 20, 5}}},
    {"medium", NORMAL, {3, {6, 30, 300}}},
    {"long", NORMAL, {3, {2, 2, 70001}}},
    {"many", FULL, {3, {3, 5000, 24}}},
};

/* Were a float sum computed twice, in two orders, the maximum would be missed. */
CONFORM_CASES(equality_finds_the_maximum, index, COUNT(sum_cases), sum_cases[index].name)
{
    if (!at_level(sum_cases[index].level)) return;
    fr_scope s = suite.scope;
    twin *x = input(FRACTIONS, FR_FLOAT32, ints_of(&sum_cases[index].shape));
    for (int holds = 0; holds < 2; holds++) {
        fr_array sums = fr_sum(s, fr_exp(s, x->array), FR_AXES(2), false);
        fr_array highest = fr_max(s, sums, FR_AXES(1), true);
        if (holds) CHECK_OK(fr_eval(&highest, 1));
        fr_array found = fr_any(s, fr_equal(s, sums, highest), FR_AXES(1), false);
        if (!holds) CHECK_OK(fr_array_release(sums));
        VERIFY_VALUES(fr_all(s, found, FR_ALL_AXES, false), true);
    }
}

static void check_same_bits(fr_array a, fr_array b, int64_t count)
{
    size_t bytes = count * sizeof(float);
    char *first = allocate(2, bytes), *second = first + bytes;
    if (CHECK_OK(fr_to_host(a, first, bytes)) && CHECK_OK(fr_to_host(b, second, bytes)) &&
        suite.checks_values)
        CHECK(memcmp(first, second, bytes) == 0);
    free(first);
}

CONFORM_CASES(a_sum_has_one_value, index, COUNT(sum_cases), sum_cases[index].name)
{
    if (!at_level(sum_cases[index].level)) return;
    twin *x = input(FRACTIONS, FR_FLOAT32, ints_of(&sum_cases[index].shape));
    twin *sums = reduce(SUM, x, FR_AXES(2), true);
    twin *fused = verify_alone(binary(fr_subtract, x, sums));
    verify_alone(sums);
    check_same_bits(fused->array, binary(fr_subtract, x, sums)->array, x->host->size);
}

CONFORM_CASES(totals_repeat_bit_for_bit, index, COUNT(sum_cases), sum_cases[index].name)
{
    if (!at_level(sum_cases[index].level)) return;
    fr_scope s = suite.scope;
    const extents *shape = &sum_cases[index].shape;
    twin *input_twin = input(FRACTIONS, FR_FLOAT32, ints_of(shape));
    fr_array x = input_twin->array, flat = fr_reshape(s, x, FR_SHAPE(-1, shape->at[2]));
    int64_t size = input_twin->host->size, rows = size / shape->at[2];
    fr_array first[4];
    for (int run = 0; run < 4; run++) {
        fr_array results[] = {
            fr_sum(s, x, FR_ALL_AXES, false),
            fr_sum(s, x, FR_AXES(0, 1), false),
            fr_cumulative_sum(s, x, 2, false),
            fr_matmul(s, fr_slice(s, flat, RANGES({0, 4, 1})), fr_matrix_transpose(s, flat)),
        };
        int64_t counts[] = {1, shape->at[2], size, 4 * rows};
        CHECK_OK(fr_eval(results, COUNT(results)));
        if (run == 0) memcpy(first, results, sizeof first);
        for (int i = 0; run > 0 && i < COUNT(results); i++)
            check_same_bits(first[i], results[i], counts[i]);
    }
}

static void run_variant(double scale, int64_t start, int64_t rows)
{
    twin *x = input(SMALL, FR_FLOAT32, FR_SHAPE(rows + 64, 24));
    twin *window = times(slice(x, RANGES({start, start + rows, 1})), scale);
    twin *rest = binary(fr_subtract, window, reduce(MAX, window, FR_AXES(1), true));
    expect(slice_update(x, RANGES({start, start + rows, 1}), rest));
    expect(binary(fr_add, arange(start, start + rows, 1, FR_INT32), untyped_int((int64_t)scale)));
    release_intermediates();
    finish_case();
}

CONFORM(scalars_starts_and_long_extents_compile_nothing_new)
{
    int64_t rows = by_level(320, 5120, 5120);
    run_variant(3, 8, rows);
    fr_stats first = settled_stats();
    run_variant(0, 16, rows);
    run_variant(1, 56, rows);
    run_variant(-2.5, 0, rows);
    CHECK(settled_stats().plans_built == first.plans_built);
    run_variant(7, 24, rows + 64);
    CHECK(settled_stats().kernels_compiled == first.kernels_compiled);
}
