/* Every work-item of a grid runs once, and knows its place. */
#include "support/arrays.h"
#include "support/kernels.h"
#include "support/test.h"

#include <stdlib.h>

enum { FACTS = 5, PER_ITEM = 3 * FACTS + 1 };

/* clang-format off */
static const char source[] = SOURCE(
    kernel void places(global int *out) {
        size_t row = get_global_id(2) * get_global_size(1) + get_global_id(1);
        out += 16 * (row * get_global_size(0) + get_global_id(0));
        for (int d = 0; d < 3; d++) {
            *out++ = get_global_id(d);
            *out++ = get_group_id(d);
            *out++ = get_local_id(d);
            *out++ = get_num_groups(d);
            *out++ = get_global_size(d);
        }
        atomic_add(out, get_work_dim());
    });
/* clang-format on */

static bool knows_its_place(const int32_t *got, int64_t item, fr_ints grid, fr_ints group)
{
    for (int d = 0; d < 3; d++) {
        int64_t extent = d < grid.count ? grid.items[d] : 1,
                size = d < grid.count ? group.items[d] : 1;
        int64_t id = item % extent;
        const int64_t wanted[FACTS] = {id, id / size, id % size, (extent + size - 1) / size,
                                       extent};
        for (int i = 0; i < FACTS; i++)
            if (*got++ != wanted[i]) return false;
        item /= extent;
    }
    return *got == (int32_t)grid.count;
}

static void check_grid(fr_ints grid, fr_ints group)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_kernel k = test_kernel(source);
    int64_t items = test_shape_size(grid), item = 0;
    size_t bytes = (size_t)items * PER_ITEM * sizeof(int32_t);
    int32_t *got = malloc(bytes);
    fr_array places = LAUNCH(k, grid, group, ZEROS(FR_INT32, items, PER_ITEM));
    if (CHECK(got) && CHECK_OK(fr_to_host(places, got, bytes))) {
        while (item < items && knows_its_place(got + item * PER_ITEM, item, grid, group))
            item++;
        CHECK_THAT(item == items, "item %ld of %ld is wrong", (long)item, (long)items);
    }
    free(got);
    CHECK_OK(fr_kernel_release(k));
    CHECK_OK(fr_scope_close(s));
}

TEST(items_know_their_places_in_one_dimension)
{
    if (test_affords_more_kernels()) check_grid(FR_INTS(100), FR_INTS(24));
}

TEST(items_know_their_places_in_two_dimensions)
{
    if (!test_affords_more_kernels()) return;
    check_grid(FR_INTS(21, 10), FR_INTS(3, 5));
    check_grid(FR_INTS(3, 35), FR_INTS(3, 5));
    check_grid(FR_INTS(3 * 1025, 15), FR_INTS(3, 5));
}

TEST(items_know_their_places_in_three_ragged_dimensions)
{
    check_grid(FR_INTS(13, 7, 5), FR_INTS(4, 1, 2));
    check_grid(FR_INTS(1, 16, 9), FR_INTS(4, 1, 2));
}
