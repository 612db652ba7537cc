/* Gathers, scatters and slice updates. */
#include "conformance/inputs.h"

CONFORM(taking)
{
    twin *x = input(DISTINCT, FR_FLOAT32, FR_SHAPE(7, 9, 20));
    expect(take(x, random_indices(FR_INT64, FR_SHAPE(11), 7), 0));
    expect(take(x, random_indices(FR_INT32, FR_SHAPE(2, 3), 9), 1));
    expect(take(x, random_indices(FR_INT8, FR_SHAPE(33), 20), -1));
    expect(take(x, random_indices(FR_INT32, FR_SHAPE(0), 9), 1));
    expect(take_along(x, random_indices(FR_INT64, FR_SHAPE(7, 4, 20), 9), 1));
    if (suite.level == QUICK) return;
    expect(take(x, random_indices(FR_UINT16, FR_SCALAR_SHAPE, 9), 1));
    expect(take(x, untyped_int(-2), 2));
    expect(take_along(x, random_indices(FR_INT16, FR_SHAPE(1, 9, 5), 20), -1));
    expect(
        take_along(slice(x, RANGES({2, 3, 1})), random_indices(FR_UINT8, FR_SHAPE(4, 2, 1), 9), 1));
    expect(take(input(DISTINCT, FR_INT16, FR_SHAPE(100003)),
                random_indices(FR_INT32, FR_SHAPE(200001), 100003), 0));
}

CONFORM(taking_between_other_operations)
{
    twin *x = input(DISTINCT, FR_INT32, FR_SHAPE(by_level(9, 50, 50), 70));
    twin *pending = binary(fr_multiply, flip(x, FR_AXES(1)), untyped_int(3));
    expect(take_along(pending, reduce(ARGMAX, x, FR_AXES(1), true), 1));
    twin *order = random_indices(FR_INT32, FR_SHAPE(70), 70);
    twin *twice = take(transpose(pending), take(order, order, 0), 0);
    expect(reduce(SUM, twice, FR_AXES(1), false));
    expect(take(reduce(SUM, x, FR_AXES(0), false), binary(fr_remainder, x, untyped_int(70)), 0));
    expect(take(arange(5, 705, 10, FR_INT32), flip(order, FR_ALL_AXES), 0));
    release_intermediates();
}

/* The axis is longer than the narrow index types can count. */
CONFORM(indices_of_every_type)
{
    twin *x = input(DISTINCT, FR_FLOAT32, FR_SHAPE(by_level(300, 70000, 70000)));
    twin *values = input(SMALL, FR_FLOAT32, FR_SHAPE(50));
    for (fr_dtype type = FR_INT8; type <= FR_UINT64; type += by_level(7, 1, 1)) {
        twin *indices = random_indices(type, FR_SHAPE(50), x->host->size);
        expect(take(x, indices, 0));
        if (suite.level == FULL || type == FR_INT8)
            expect(scatter(x, indices, values, 0, FR_SCATTER_ADD));
    }
    CHECK_STATUS(fr_array_status(fr_take(suite.scope, x->array, values->array, 0)), FR_ERROR_TYPE);
}

CONFORM_TYPES(indexing)
{
    if (!at_level(types[type].bytes == 2 && is_kind(type, SIGNED) ? QUICK : NORMAL)) return;
    twin *x = input(SMALL, type, FR_SHAPE(13, 5)),
         *indices = random_indices(FR_INT32, FR_SHAPE(40), 13);
    twin *values = input(SMALL, type, FR_SHAPE(40, 5));
    expect(scatter(x, indices, values, 0, FR_SCATTER_SET));
    if (type != FR_BOOL) expect(scatter(x, indices, values, 0, FR_SCATTER_ADD));
    if (suite.level < FULL) return;
    expect(take(x, indices, 0));
    expect(slice_update(values, RANGES({-1, 0, -3}), x));
}

static const char *const mode_names[] = {"set", "add"};

CONFORM_CASES(scattering, mode, 2, mode_names[mode])
{
    twin *x = input(DISTINCT, FR_FLOAT32, FR_SHAPE(6, 9, 20));
    expect(scatter(x, random_indices(FR_INT64, FR_SHAPE(2, 7), 9),
                   input(DISTINCT, FR_INT16, FR_SHAPE(2, 7, 1)), 1, mode));
    expect(scatter_along(x, random_indices(FR_INT32, FR_SHAPE(6, 9, 30), 20),
                         input(DISTINCT, FR_FLOAT32, FR_SHAPE(6, 9, 30)), -1, mode));
    expect(scatter(x, random_indices(FR_INT32, FR_SHAPE(0), 6), untyped_int(1), 0, mode));
    if (suite.level == QUICK) return;
    expect(scatter(transpose(x), random_indices(FR_INT32, FR_SHAPE(25), 9), untyped_float(0.5), -1,
                   mode));
    expect(scatter(x, untyped_int(-1), input(DISTINCT, FR_FLOAT32, FR_SHAPE(20)), 0, mode));
    expect(
        scatter_along(x, random_indices(FR_INT16, FR_SHAPE(8, 1, 20), 6), untyped_int(7), 0, mode));
    expect(scatter(x, LISTED(FR_INT32, 5, 0, -1, 2, -6, 0), x, 0, mode));
}

/* Many work-items contend for each target. */
CONFORM_CASES(histogram, mode, 2, mode_names[mode])
{
    static const fr_dtype chosen[] = {FR_FLOAT32, FR_INT64, FR_UINT8};
    int64_t count = by_level(700, 100001, 300001);
    twin *bins = random_indices(FR_INT32, FR_SHAPE(count), 7);
    for (int i = 0; i < by_level(1, 2, COUNT(chosen)); i++) {
        twin *zeros = full(FR_SHAPE(9), untyped_int(0), chosen[i]);
        expect(scatter(zeros, bins,
                       input(mode == FR_SCATTER_ADD ? SMALL : DISTINCT, chosen[i], FR_SHAPE(count)),
                       0, mode));
    }
}

/* A device without 64-bit atomics adds in pieces, whose width depends on the count. With every bit
 * set and one target, their sums are the largest there can be. */
CONFORM(scattered_sums_carry_between_words)
{
    static const int64_t counts[] = {256, 1, 2, 257, 65536, 70001};
    for (int i = 0; i < by_level(1, COUNT(counts), COUNT(counts)); i++) {
        fr_dtype type = i % 2 ? FR_UINT64 : FR_INT64;
        fr_ints shape = FR_SHAPE(counts[i]);
        twin *x = input(FRACTIONS, type, FR_SHAPE(3));
        expect(scatter(x, random_indices(FR_INT32, shape, 3), input(FRACTIONS, type, shape), 0,
                       FR_SCATTER_ADD));
        if (type == FR_INT64)
            expect(scatter(x, full(shape, untyped_int(1), FR_INT32), untyped_int(-1), 0,
                           FR_SCATTER_ADD));
        finish_case();
    }
}

CONFORM(slice_updates)
{
    twin *x = input(DISTINCT, FR_FLOAT32, FR_SHAPE(9, 22));
    expect(slice_update(x, RANGES({2, 5, 1}), input(DISTINCT, FR_INT8, FR_SHAPE(22))));
    expect(slice_update(x, RANGES({-1, 0, -3}, {1, END, 4}),
                        input(DISTINCT, FR_FLOAT32, FR_SHAPE(3, 6))));
    expect(slice_update(x, RANGES({4, 4, 1}), untyped_int(1)));
    twin *first = slice_update(unary(fr_negative, transpose(x)), RANGES({3, 9, 1}, {1, 2, 1}),
                               untyped_float(0.25));
    expect(
        reduce(MAX, slice_update(first, RANGES({5, 20, 2}), untyped_int(2000)), FR_AXES(1), false));
    expect(first);
    verify();
    verify_alone(x);
    if (suite.level == QUICK) return;
    expect(slice_update(x, NULL, 0, untyped_int(3)));
    expect(slice_update(x, RANGES(BACKWARDS, BACKWARDS), x));
    expect(slice_update(x, RANGES(WHOLE, {0, 1, 1}), reduce(SUM, x, FR_AXES(1), true)));
    expect(slice_update(input(SMALL, FR_INT32, FR_SCALAR_SHAPE), NULL, 0, untyped_int(8)));
    /* Rows of a broadcast share memory, and must stop doing so. */
    twin *rows =
        verify_alone(broadcast(input(DISTINCT, FR_FLOAT32, FR_SHAPE(22)), FR_SHAPE(9, 22)));
    expect(slice_update(rows, RANGES({3, 4, 1}), untyped_int(0)));
    release_intermediates();
}

typedef enum { BY_SLICE, BY_SETTING, BY_ADDING, UPDATE_COUNT } update_kind;
static const char *const update_names[] = {"slice", "set", "add"};

static twin *update_row(update_kind kind, const twin *x, int64_t row, const twin *values)
{
    if (kind == BY_SLICE) return slice_update(x, RANGES({row, row + 1, 1}), values);
    return scatter(x, LISTED(FR_INT32, row), values, 0,
                   kind == BY_SETTING ? FR_SCATTER_SET : FR_SCATTER_ADD);
}

CONFORM_CASES(updates_reuse_released_memory, kind, UPDATE_COUNT, update_names[kind])
{
    twin *x = verify_alone(input(DISTINCT, FR_FLOAT32, FR_SHAPE(64, 256)));
    twin *values = input(DISTINCT, FR_FLOAT32, FR_SHAPE(256));
    uint64_t before = settled_stats().bytes_in_use;
    CHECK_OK(fr_device_reset_peak(FR_DEFAULT_DEVICE));
    for (int step = 0; step < 6; step++) {
        twin *next = update_row(kind, x, 7 * step, values);
        release(x);
        x = next;
        if (step % 3 != 1) verify_alone(x);
    }
    uint64_t growth = settled_stats().bytes_peak - before;
    CHECK_THAT(growth < (uint64_t)x->host->size * sizeof(float), "memory grew by %llu bytes",
               (unsigned long long)growth);
}

CONFORM_CASES(updates_spare_whoever_still_sees_the_array, kind, UPDATE_COUNT, update_names[kind])
{
    enum {
        HANDLE,
        DUPLICATE,
        VIEW,
        EVALUATED_VIEW,
        PENDING_USE,
        USE_ALONGSIDE,
        OTHER_UPDATE,
        WITNESS_COUNT
    };
    for (int seen_by = 0; seen_by < WITNESS_COUNT; seen_by++) {
        name_case("witness %d", seen_by);
        twin *x = input(DISTINCT, FR_FLOAT32, FR_SHAPE(8, 32)), *witness = x;
        twin *values = input(DISTINCT, FR_FLOAT32, FR_SHAPE(32));
        if (seen_by == DUPLICATE)
            witness = record(fr_array_dup(suite.scope, x->array), tensor_cast(x->host, FR_FLOAT32),
                             x, NULL, NULL, "dup");
        if (seen_by == VIEW || seen_by == EVALUATED_VIEW) witness = slice(x, RANGES({2, 6, 1}));
        if (seen_by == EVALUATED_VIEW) verify_alone(witness);
        if (seen_by == PENDING_USE || seen_by == USE_ALONGSIDE) witness = unary(fr_negative, x);
        if (seen_by == OTHER_UPDATE) witness = update_row(kind, x, 5, values);
        expect(update_row(kind, x, 3, values));
        if (witness != x) release(x);
        if (seen_by < USE_ALONGSIDE) verify();
        expect(witness);
        finish_case();
    }
}

/* Nothing else holds x, so only its use as the values stands against writing in place. */
CONFORM(updates_whose_values_overlap_their_target)
{
    static const fr_range moves[][2] = {
        {{1, END, 1}, {0, -1, 1}}, {WHOLE, BACKWARDS},       {{0, -1, 1}, {1, END, 1}},
        {{0, -1, 2}, {1, END, 2}}, {{5, -5, 1}, {5, -5, 1}},
    };
    int64_t n = by_level(600, 50000, 50000);
    for (int i = 0; i < by_level(2, COUNT(moves), COUNT(moves)); i++) {
        for (int computes = 0; computes < 2; computes++) {
            name_case("move %d", i);
            twin *x = input(DISTINCT, FR_INT32, FR_SHAPE(n)), *values = slice(x, &moves[i][1], 1);
            expect(
                slice_update(x, &moves[i][0], 1, computes ? unary(fr_negative, values) : values));
            release_intermediates();
            finish_case();
        }
    }
    twin *square = input(DISTINCT, FR_INT32, FR_SHAPE(40, 40));
    expect(slice_update(square, NULL, 0, transpose(square)));
    twin *links = random_indices(FR_INT32, FR_SHAPE(n), n);
    expect(scatter(links, links, links, 0, FR_SCATTER_ADD));
    release_intermediates();
}

static void expect_index_error(fr_array array, const char *which)
{
    fr_status status = fr_eval(&array, 1);
    if (!suite.checks_values && status == FR_OK) return;
    CHECK_THAT(status == FR_ERROR_INDEX, "%s gave %s: %s", which, fr_status_name(status),
               fr_last_error());
    CHECK_THAT(fr_array_status(array) == status, "%s does not keep its error", which);
}

static const char *const access_names[] = {"take", "take_along_axis", "scatter_set", "scatter_add"};

static fr_array indexed(int access, fr_array x, fr_array indices)
{
    fr_scope s = suite.scope;
    if (access < 2) return (access == 0 ? fr_take : fr_take_along_axis)(s, x, indices, 0);
    return fr_scatter(s, x, indices, fr_int(s, 1), 0,
                      access == 2 ? FR_SCATTER_SET : FR_SCATTER_ADD);
}

CONFORM_CASES(indices_out_of_range, access, COUNT(access_names), access_names[access])
{
    /* Some are in range if they are narrowed, or taken as signed. */
    static const struct {
        fr_dtype type;
        int64_t index;
    } cases[] = {
        {FR_INT64, 20},
        {FR_INT64, -21},
        {FR_INT64, INT64_MAX},
        {FR_INT64, INT64_MIN},
        {FR_INT64, (INT64_C(1) << 32) + 1},
        {FR_UINT64, -1},
        {FR_UINT32, -1},
    };
    twin *x = input(DISTINCT, FR_FLOAT32, FR_SHAPE(20));
    for (int i = 0; i < by_level(5, 6, COUNT(cases)); i++) {
        tensor *indices = tensor_zeros((extents){1, {20}}, cases[i].type);
        indices->items[pick(0, 19)] = from_integer(cases[i].index, cases[i].type);
        expect_index_error(indexed(access, x->array, upload(indices)->array), "the result");
    }
    verify_alone(x);
    fr_array from_nothing =
        indexed(access, input(SMALL, FR_FLOAT32, FR_SHAPE(0))->array, LISTED(FR_INT64, 0)->array);
    expect_index_error(from_nothing, "indexing an empty axis");
}

CONFORM_CASES(an_index_error_follows_its_dependents_only, access, COUNT(access_names),
              access_names[access])
{
    fr_scope s = suite.scope;
    twin *x = input(DISTINCT, FR_FLOAT32, FR_SHAPE(4));
    twin *good_indices = LISTED(FR_INT64, 3, -4, 0, 1);
    fr_array bad = indexed(access, x->array, LISTED(FR_INT64, 0, 4, 1, 2)->array);
    fr_array dependent = fr_add(s, bad, x->array), left_pending = fr_negative(s, bad);
    twin *unrelated = unary(fr_negative, x), *good = take(x, good_indices, 0);
    fr_status status = fr_eval((fr_array[]){unrelated->array, dependent, good->array}, 3);
    CHECK_STATUS(status, suite.checks_values ? FR_ERROR_INDEX : FR_OK);
    verify_alone(unrelated);
    verify_alone(good);
    expect_index_error(dependent, "a dependent");
    expect_index_error(left_pending, "a dependent that was left pending");
    expect_index_error(fr_sum(s, dependent, FR_ALL_AXES, false), "a later dependent");
    expect_index_error(fr_slice(s, dependent, RANGES({2, END, 1})), "a later view");
    expect_index_error(bad, "the result");

    /* Nobody has waited for this one when its dependent starts. */
    fr_array unseen = indexed(access, x->array, LISTED(FR_INT64, 0, 1, -5, 2)->array);
    fr_status started = fr_async_eval(&unseen, 1);
    CHECK(started == FR_OK || started == FR_ERROR_INDEX);
    expect_index_error(fr_negative(s, unseen), "a dependent of running work");
    verify_alone(take(x, good_indices, 0));
}

/* Lanes that compute no element, as in padding or the other side of a join, have no bad index. */
CONFORM(unused_lanes_raise_no_index_error)
{
    twin *x = input(DISTINCT, FR_FLOAT32, FR_SHAPE(37));
    twin *taken = take(x, arange(0, 37, 1, FR_INT64), 0);
    expect(pad(taken, FR_INTS(50), FR_INTS(50), untyped_int(0)));
    expect(concat(TWINS(x, taken, x), 0));
    expect(reduce(SUM, taken, FR_ALL_AXES, false));
    release_intermediates();
}
