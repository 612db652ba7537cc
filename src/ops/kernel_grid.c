/* The grid and the groups of a custom kernel's launch. */
#include "ops/kernel.h"

#include <inttypes.h>

/* Each shape of group is compiled by itself, so those that are chosen are few. */
enum { USUAL_ITEMS = 256, FEWEST_ITEMS = 64, FIRST_ROW = 32 };

static fr_error *check_extents(const char *what, fr_ints extents, int64_t least)
{
    if (extents.count < 1 || extents.count > 3)
        return fr__error(FR_ERROR_SHAPE, "the %s has %" PRId64 " dimensions, not 1, 2 or 3", what,
                         extents.count);
    if (!extents.items) return fr__error(FR_ERROR_ARGUMENT, "the %s's items are NULL", what);
    for (int i = 0; i < extents.count; i++)
        if (extents.items[i] < least)
            return fr__error(FR_ERROR_SHAPE, "the %s %s has an extent below %" PRId64, what,
                             fr__shape_text(extents).text, least);
    return NULL;
}

static int64_t extent_at(fr_ints extents, int dimension)
{
    return dimension < extents.count ? extents.items[dimension] : 1;
}

static fr_shape_text group_text(const uint32_t group[3], int64_t dimensions)
{
    return fr__shape_text((fr_ints){(int64_t[]){group[0], group[1], group[2]}, dimensions});
}

fr_error *fr__read_group(const fr_custom_program *program, fr_ints group, uint32_t extents[3])
{
    FR_TRY(check_extents("group", group, 1));
    int64_t items = 1;
    for (int i = 0; i < 3; i++) {
        if (__builtin_mul_overflow(items, extent_at(group, i), &items) ||
            items > FR_MAX_GROUP_ITEMS)
            return fr__error(FR_ERROR_LIMIT,
                             "the group %s has more work-items than the limit of %d",
                             fr__shape_text(group).text, FR_MAX_GROUP_ITEMS);
        extents[i] = (uint32_t)extent_at(group, i);
    }
    const uint32_t *required = program->required_group;
    if (!required[0] || memcmp(required, extents, 3 * sizeof *extents) == 0) return NULL;
    return fr__error(FR_ERROR_SHAPE, "the group is %s, and reqd_work_group_size asks for %s",
                     fr__shape_text(group).text, group_text(required, 3).text);
}

static uint32_t items_of(const uint32_t group[3])
{
    return group[0] * group[1] * group[2];
}

/* Multiplies one extent by `step` if the grid has use for that, and says whether it did. */
static bool grow(uint32_t *extent, int64_t grid_extent, uint32_t step, bool must_divide)
{
    bool fits = must_divide ? grid_extent % ((int64_t)*extent * step) == 0 : *extent < grid_extent;
    if (fits) *extent *= step;
    return fits;
}

/* The first dimension is served first, since it usually runs along memory. */
static void choose_group(fr_ints grid, uint32_t most, bool must_divide, uint32_t group[3])
{
    uint32_t step = must_divide ? 2 : 4;
    group[0] = group[1] = group[2] = 1;
    while (group[0] * step <= FIRST_ROW && group[0] * step <= most &&
           grow(&group[0], grid.items[0], step, must_divide)) {
    }
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (int i = 1; i <= 3 && items_of(group) * step <= most; i++)
            has_grown |= grow(&group[i % 3], extent_at(grid, i % 3), step, must_divide);
    }
    uint32_t rows = group[1] * group[2], fewest = (uint32_t)fr__lesser(FEWEST_ITEMS, most);
    if (items_of(group) >= (must_divide ? fewest / 2 : fewest)) return;
    /* It is too small for a GPU, so it takes any width that will do. */
    uint32_t widest = (must_divide ? most : fewest) / rows;
    for (uint32_t width = group[0] + 1; width <= widest; width++)
        if (!must_divide || grid.items[0] % width == 0) group[0] = width;
}

static bool needs_whole_groups(const fr_custom_program *program)
{
    return program->cooperates || program->language != FR_LANGUAGE_PORTABLE;
}

static fr_error *settle_group(const fr_custom_program *program, fr_ints grid, fr_ints group,
                              uint32_t most, fr_variant_request *request)
{
    const uint32_t *required = program->required_group;
    if (group.count) {
        FR_TRY(fr__read_group(program, group, request->group));
        if (group.count == request->dimensions) return NULL;
        return fr__error(FR_ERROR_SHAPE, "the grid %s and the group %s differ in dimensions",
                         fr__shape_text(grid).text, fr__shape_text(group).text);
    }
    if (!required[0]) {
        choose_group(grid, (uint32_t)fr__lesser(USUAL_ITEMS, most), needs_whole_groups(program),
                     request->group);
        return NULL;
    }
    memcpy(request->group, required, sizeof request->group);
    for (int i = request->dimensions; i < 3; i++)
        if (required[i] > 1)
            return fr__error(FR_ERROR_SHAPE,
                             "the grid %s has fewer dimensions than the reqd_work_group_size %s",
                             fr__shape_text(grid).text, group_text(required, 3).text);
    return NULL;
}

fr_error *fr__read_grid(const fr_custom_program *program, fr_ints grid, fr_ints group,
                        uint32_t most_chosen_items, fr_variant_request *request, uint64_t *words,
                        bool *is_empty)
{
    FR_TRY(check_extents("grid", grid, 0));
    int64_t items[3] = {extent_at(grid, 0), extent_at(grid, 1), extent_at(grid, 2)}, groups = 1;
    request->dimensions = (int)grid.count;
    request->is_ragged = false;
    FR_TRY(settle_group(program, grid, group, most_chosen_items, request));
    *is_empty = !items[0] || !items[1] || !items[2];
    if (*is_empty) return NULL;

    for (int i = 0; i < 3; i++) {
        request->is_ragged |= items[i] % request->group[i] != 0;
        if (__builtin_mul_overflow(groups, (items[i] - 1) / request->group[i] + 1, &groups) ||
            groups > INT32_MAX)
            return fr__error(FR_ERROR_LIMIT, "the grid %s takes 2^31 groups of %s, or more",
                             fr__shape_text(grid).text,
                             group_text(request->group, grid.count).text);
    }
    if (request->is_ragged && needs_whole_groups(program))
        return fr__error(FR_ERROR_SHAPE, "the group %s must divide the grid %s, since %s",
                         group_text(request->group, grid.count).text, fr__shape_text(grid).text,
                         program->language == FR_LANGUAGE_PORTABLE ? "its items work together"
                                                                   : "the kernel is native");
    fr__set_grid_words(items, request->group, words);
    return NULL;
}
