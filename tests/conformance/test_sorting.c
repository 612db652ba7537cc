/* Sorting and searching against qsort, at lengths that reach each kernel and each of its edges. */
#include "conformance/inputs.h"

#include <math.h>
#include <stdlib.h>

static int compare_reals(long double x, long double y)
{
    if (isnan(x) || isnan(y)) return !isnan(y) - !isnan(x);
    return (x > y) - (x < y);
}

static int nan_class(number z)
{
    return (isnan(z.part[0]) ? 2 : 0) + (isnan(z.part[1]) ? 1 : 0);
}

static int compare_numbers(number x, number y, fr_dtype type)
{
    if (!is_kind(type, COMPLEXES)) return compare_reals(real_value(x, type), real_value(y, type));
    int order = nan_class(x) - nan_class(y);
    for (int part = 0; part < 2 && order == 0; part++)
        order = compare_reals(x.part[part], y.part[part]);
    return order;
}

typedef struct {
    const tensor *x;
    int64_t index;
    int direction;
} entry;

static int compare_entries(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    int order = compare_numbers(a->x->items[a->index], a->x->items[b->index], a->x->type);
    return order ? order * a->direction : (a->index > b->index) - (a->index < b->index);
}

/* These all go along the last axis. */
static tensor *tensor_argsort(const tensor *x, bool descending)
{
    int64_t length = x->shape.at[x->shape.rank - 1];
    tensor *order = tensor_zeros(x->shape, FR_INT64);
    entry *entries = allocate(x->size, sizeof *entries);
    for (int64_t i = 0; i < x->size; i++)
        entries[i] = (entry){x, i, descending ? -1 : 1};
    for (int64_t start = 0; start < x->size; start += length)
        qsort(entries + start, length, sizeof *entries, compare_entries);
    for (int64_t i = 0; i < x->size; i++)
        order->items[i].integer = entries[i].index % length;
    free(entries);
    return order;
}

static twin *argsort(const twin *x, bool descending)
{
    return record(fr_argsort(suite.scope, x->array, -1, descending),
                  tensor_argsort(x->host, descending), x, NULL, NULL, "argsort, descending %d",
                  descending);
}

static twin *sort(const twin *x, bool descending)
{
    tensor *order = tensor_argsort(x->host, descending);
    tensor *sorted = tensor_take_along(x->host, order, x->host->shape.rank - 1);
    free(order);
    return record(fr_sort(suite.scope, x->array, -1, descending), sorted, x, NULL, NULL,
                  "sort, descending %d", descending);
}

static twin *searchsorted(const twin *sorted, const twin *values, fr_side side)
{
    const tensor *row = sorted->host, *sought = values->host;
    tensor *places = tensor_zeros(sought->shape, FR_INT64);
    for (int64_t i = 0; i < sought->size; i++)
        for (int64_t j = 0; j < row->size; j++)
            places->items[i].integer += compare_numbers(row->items[j], sought->items[i],
                                                        row->type) < (side == FR_SIDE_RIGHT);
    return record(fr_searchsorted(suite.scope, sorted->array, values->array, side), places, sorted,
                  values, NULL, "searchsorted, side %d", (int)side);
}

/* A quarter are special numbers, which tie often; the rest vary in every digit. */
static twin *unsorted(fr_dtype type, fr_ints shape)
{
    number specials[MAX_SPECIALS];
    int special_count = special_numbers(type, specials);
    tensor *x = tensor_zeros(extents_of(shape), type);
    for (int64_t i = 0; i < x->size; i++)
        x->items[i] = one_in(4) ? specials[pick(0, special_count - 1)]
                                : random_number(one_in(2) ? WIDE : FRACTIONS, type, x->size);
    return upload(x);
}

enum { ELEMENTS = 1, POSITIONS = 2, BOTH = ELEMENTS | POSITIONS };

static void expect_sorted(const twin *x, unsigned wanted)
{
    if (wanted & ELEMENTS) expect(sort(x, one_in(2)));
    if (wanted & POSITIONS) expect(argsort(x, one_in(2)));
}

static const struct {
    const char *name;
    test_level level;
    fr_dtype type;
    int64_t rows, length;
    unsigned wanted;
} sorts[] = {
    {"short_rows", QUICK, FR_FLOAT32, 41, 7, POSITIONS},
    {"one_tile", QUICK, FR_FLOAT32, 2, 200, ELEMENTS},
    {"many_short_rows", FULL, FR_FLOAT32, 70001, 3, BOTH},
    {"many_long_rows", FULL, FR_INT32, 20, 5000, BOTH},
    {"a_team_of_tiles", FULL, FR_FLOAT32, 2, 80000, BOTH},
    {"wide_keys", FULL, FR_INT64, 1, 140001, BOTH},
};

CONFORM_CASES(sort_shapes, index, COUNT(sorts), sorts[index].name)
{
    if (!at_level(sorts[index].level)) return;
    expect_sorted(unsorted(sorts[index].type, FR_SHAPE(sorts[index].rows, sorts[index].length)),
                  sorts[index].wanted);
}

/* Each byte of the type takes a pass. */
CONFORM(sort_of_two_tiles)
{
    fr_dtype type = suite.level == QUICK ? FR_INT8 : FR_FLOAT16;
    expect(argsort(unsorted(type, FR_SHAPE(by_level(1, 3, 3), by_level(2100, 8200, 8200))), true));
}

CONFORM(sort_of_millions)
{
    if (suite.runs_huge_cases)
        expect_sorted(unsorted(FR_FLOAT32, FR_SHAPE(2300001)), BOTH);
    else
        test_skip("needs FERRULE_TEST_LEVEL=full");
}

CONFORM(sort_lengths)
{
    if (!at_level(FULL)) return;
    static const int64_t edges[] = {1, 64, 128, 256, 512, 1024, 2048, 4095, 4096, 5376, 8192};
    for (int i = 0; i < COUNT(edges); i++)
        for (int64_t length = edges[i]; length <= edges[i] + 1; length++)
            expect_sorted(unsorted(FR_FLOAT32, FR_SHAPE(3, length)), BOTH);
}

/* Keys that differ in few bits or none, and that all fall in one counter. */
CONFORM(sort_of_few_values)
{
    if (!at_level(FULL)) return;
    fr_ints shape = FR_SHAPE(2, 9000);
    expect_sorted(input(SMALL, FR_INT32, shape), BOTH);
    expect_sorted(input(DISTINCT, FR_INT32, shape), BOTH);
    expect_sorted(full(shape, untyped_int(7), FR_INT32), BOTH);
}

/* Wide keys that their upper bits tell apart, nearly so, and not at all. */
CONFORM(sort_of_clustered_values)
{
    if (!at_level(FULL)) return;
    for (int64_t length = 1000; length <= 70000; length *= 70) {
        for (int64_t clusters = 2; clusters < 1000 * length; clusters *= length / 4) {
            tensor *x = tensor_zeros((extents){1, {length}}, FR_INT64);
            for (int64_t i = 0; i < length; i++)
                x->items[i].integer = pick(0, clusters - 1) * (INT64_MAX / clusters) + pick(0, 9);
            expect_sorted(upload(x), BOTH);
        }
    }
}

CONFORM_TYPES(sort_of)
{
    if (!at_level(FULL)) return;
    expect_sorted(unsorted(type, FR_SHAPE(2, 50, 30)), BOTH);
    expect_sorted(transpose(unsorted(type, FR_SHAPE(500, 2))), BOTH);
    expect_sorted(slice(unsorted(type, FR_SHAPE(9001)), RANGES({1, END, 1})), BOTH);
}

CONFORM_TYPES(searchsorted_of)
{
    if (!at_level(type == FR_FLOAT32 ? QUICK : FULL)) return;
    twin *values = unsorted(type, FR_SHAPE(3, 100));
    for (int64_t length = 200; length > by_level(100, 100, 0); length /= 3) {
        twin *sorted = sort(unsorted(type, FR_SHAPE(length)), false);
        expect(searchsorted(sorted, values, FR_SIDE_LEFT));
        if (suite.level == FULL) expect(searchsorted(sorted, values, FR_SIDE_RIGHT));
    }
}
