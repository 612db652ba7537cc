/* Independent small kernels share a launch, and nothing else can tell. */
#include "conformance/inputs.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_TENSORS = 70 };

/* Verifies what is expected, with every other handle released. */
static void check_launches(uint64_t most)
{
    release_intermediates();
    uint64_t before = settled_stats().kernels_launched;
    verify();
    uint64_t launches = settled_stats().kernels_launched - before;
    CHECK_THAT(launches <= most, "%" PRIu64 " launches, for at most %" PRIu64, launches, most);
}

static twin *times(const twin *x, int64_t factor)
{
    return binary(fr_multiply, x, untyped_int(factor));
}

/* Odd, and of one to three groups. */
static int64_t length_of(int tensor)
{
    return 301 + 6 * tensor;
}

static const struct {
    const char *name;
    int count, most_launches;
} step_cases[] = {{"2", 2, 1}, {"5", 5, 1}, {"70", MAX_TENSORS, 5}};

/* Devices have room for 128 arguments at least. */
CONFORM_CASES(an_optimiser_step_is_few_launches, index, COUNT(step_cases), step_cases[index].name)
{
    for (int i = 0; i < step_cases[index].count; i++) {
        twin *weight = input(DISTINCT, FR_FLOAT32, FR_SHAPE(length_of(i)));
        twin *gradient = input(DISTINCT, FR_INT8, FR_SHAPE(length_of(i)));
        twin *velocity = expect(times(astype(gradient, FR_FLOAT32), i));
        expect(binary(fr_subtract, weight, velocity));
    }
    check_launches(step_cases[index].most_launches);
}

CONFORM(stages_of_separate_chains_merge)
{
    for (int i = 0; i < 4; i++) {
        twin *x = input(DISTINCT, FR_INT32, FR_SHAPE(length_of(i)));
        twin *sums = scan(SUM, x, 0, false);
        expect(binary(fr_subtract, sums, reduce(MAX, sums, FR_AXES(0), true)));
    }
    check_launches(3);
}

CONFORM(branches_off_a_chain_merge_at_its_end)
{
    enum { LINKS = 4 };
    twin *x = input(SMALL, FR_INT32, FR_SHAPE(length_of(0)));
    for (int i = 0; i < LINKS; i++) {
        x = scan(SUM, x, 0, false);
        expect(times(slice(x, RANGES({1, 100 + 2 * i, 1})), i + 2));
    }
    check_launches(LINKS + 1);
}

/* Each array is read, updated in place, and read again, by the same three kernels. */
CONFORM(updates_in_place_keep_their_order)
{
    for (int i = 0; i < 4; i++) {
        twin *x = input(DISTINCT, FR_INT32, FR_SHAPE(length_of(i)));
        twin *values = input(DISTINCT, FR_INT32, FR_SHAPE(101));
        expect(scan(SUM, x, 0, false));
        expect(scan(SUM, slice_update(x, RANGES({1, 102, 1}), values), 0, false));
    }
    uint64_t before = settled_stats().temporary_bytes;
    check_launches(3);
    CHECK(settled_stats().temporary_bytes == before);
}

CONFORM(a_bad_index_fails_only_its_own_part)
{
    twin *taken[2];
    fr_array arrays[3];
    for (int i = 0; i < 2; i++) {
        twin *x = input(DISTINCT, FR_INT32, FR_SHAPE(length_of(i)));
        taken[i] = take(x, LISTED(FR_INT32, 5, 300, 7), 0);
        arrays[2 * i] = taken[i]->array;
    }
    fr_array x = input(DISTINCT, FR_INT32, FR_SHAPE(100))->array;
    arrays[1] = fr_take(suite.scope, x, LISTED(FR_INT32, 5, 300, 7)->array, 0);
    CHECK(strstr(explanation(arrays, 3), "3 independent parts, merged into one launch"));
    if (!suite.checks_values) return;
    CHECK(fr_eval(arrays, 3) == FR_ERROR_INDEX);
    CHECK(fr_array_status(arrays[1]) == FR_ERROR_INDEX);
    verify_alone(taken[0]);
    verify_alone(taken[1]);
}

/* Run side by side, the chains would have all their scans in memory at once. */
CONFORM(merging_adds_little_to_the_peak)
{
    enum { CHAINS = 40, LENGTH = 16001 };
    if (!at_level(NORMAL)) return;
    fr_array maxima[CHAINS];
    for (int i = 0; i < CHAINS; i++) {
        twin *sums = scan(SUM, input(SMALL, FR_INT32, FR_SHAPE(LENGTH)), 0, false);
        maxima[i] = expect(reduce(MAX, sums, FR_AXES(0), true))->array;
    }
    release_intermediates();
    fr_stats before = settled_stats();
    CHECK_OK(fr_device_reset_peak(FR_DEFAULT_DEVICE));
    CHECK_OK(fr_eval(maxima, CHAINS));
    fr_stats after = settled_stats();
    uint64_t all_at_once = sizeof(int32_t) * CHAINS * LENGTH;
    CHECK(after.bytes_peak - before.bytes_in_use < all_at_once / 2);
    CHECK(after.kernels_launched - before.kernels_launched <= CHAINS / 2);
}
