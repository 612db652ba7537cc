/* Every choice here is one of a few classes, so that kernels are shared across shapes. */
#include "schedule/tiling/tiler.h"

enum {
    CODE_BUDGET = 1536,  /* Operations, after unrolling. */
    LONGEST_SHARING = 8, /* See variable_to_unroll. */
    SLIGHT_ROWS = 256,
    SLIGHT_ON_CPU = 2048, /* Elements, */
    SLIGHT_A_UNIT = 1024, /* and the same for each unit of a GPU. */
};

fr_tiled_axis fr__take_dimension(fr_scheduler *s, fr_tiled_axis *axis, int which)
{
    const fr_dimension *all = axis->dimensions;
    fr_dimension *rest = FR_SCRATCH(s, fr_dimension, axis->count);
    for (int i = 0; i + 1 < axis->count; i++)
        rest[i] = all[i + (i >= which)];
    axis->dimensions = rest;
    axis->count--;
    axis->extent /= all[which].extent;
    return (fr_tiled_axis){&all[which], 1, all[which].extent, 1, 1, 1};
}

int fr__dimension_with(const fr_tiled_axis *axis, int variable)
{
    for (int i = 0; variable != FR_NONE && i < axis->count; i++)
        if (axis->dimensions[i].variables >> variable & 1) return i;
    return FR_NONE;
}

void fr__add_row_axis(fr_tiler *t, fr_tiled_axis axis)
{
    if (axis.count == 0) return;
    t->tiling->rows[t->tiling->row_axis_count++] = axis;
    t->copies = fr__greater(t->copies / ((int64_t)axis.vector * axis.repeat), 1);
}

/* A small axis of the rows, such as xyz, that a reduction does not depend on. One item takes all of
 * it, so that the reduction is shared. */
static int variable_to_unroll(const fr_fusion *fusion)
{
    for (const fr_use *use = fusion->uses; use && fusion->space_count; use = use->next_in_fusion) {
        if (use->is_loaded || !use->term->is_sequential) continue;
        for (uint64_t others = fusion->row_variables & ~use->variables; others;) {
            int variable = fr__pop_variable(&others);
            if (fusion->extents[variable] <= LONGEST_SHARING &&
                (variable > 0 || !fusion->root->chunk))
                return variable;
        }
    }
    return FR_NONE;
}

int fr__transposed_dimension(const fr_tiler *t, const fr_tiled_axis *rows)
{
    int other = FR_NONE;
    double threshold = (double)rows->extent / 2;
    for (int i = 0; i + 1 < rows->count; i++) {
        int variable = rows->dimensions[i].variable;
        double bytes = t->accesses->bytes_read[variable] + t->accesses->bytes_written[variable];
        if (bytes >= threshold && rows->dimensions[i].extent >= FR_TRANSPOSED_SIDE) other = i;
    }
    return other;
}

static bool is_slight(const fr_scheduler *s, const fr_fusion *fusion)
{
    if (fr__extent_of(fusion, fusion->row_variables) > SLIGHT_ROWS ||
        (fusion->root->chunk && !s->is_cpu))
        return false;
    double most = s->is_cpu ? SLIGHT_ON_CPU : SLIGHT_A_UNIT * (double)s->units;
    for (const fr_use *use = fusion->uses; use; use = use->next_in_fusion)
        if (use->repeats > most) return false;
    return fusion->space_count || fusion->sequential_variables;
}

/* Sizes up the kernel's body, and what it does with its columns. */
static void measure(fr_tiler *t)
{
    const fr_fusion *fusion = t->fusion;
    int64_t weight = 1, longest_unrolled = FR_SMALL_EXTENT;
    for (const fr_use *use = fusion->uses; use; use = use->next_in_fusion) {
        const fr_term *term = use->term;
        if (!use->is_loaded && term->is_sequential && fr__is_unrolled(t->s, term))
            longest_unrolled = fr__greater(longest_unrolled, term->in[0]->size / term->size);
    }
    for (const fr_use *use = fusion->uses; use; use = use->next_in_fusion) {
        if (use->is_loaded) continue;
        if (use->term->input_count)
            weight +=
                fr__lesser(fr__extent_of(fusion, use->variables & fusion->sequential_variables),
                           longest_unrolled);
        t->has_sequential |= use->term->is_sequential;
        t->sweeps_broadcast |=
            fr__is_cooperative(use->term) && fr__is_huge_expansion(use->term->in[0]);
        t->has_ganged |= use->term->is_ganged;
        t->sweeps += fr__is_cooperative(use->term);
    }
    for (int i = 0; i < fusion->output_count; i++)
        t->sweeps += fusion->outputs[i].variables != fusion->row_variables;
    t->copies = fr__greater(CODE_BUDGET / weight, 1);
    t->is_scan = fusion->root->kind == FR_NODE_SCAN;
    for (int space = 0; space < fusion->space_count; space++)
        t->span = fr__greater(t->span, fr__span(fusion, space));
}

static void add_up(fr_tiler *t)
{
    fr_tiling *tiling = t->tiling;
    tiling->group_size = tiling->team_size;
    tiling->groups = tiling->gang;
    tiling->rows_an_item = 1;
    for (int i = 0; i < tiling->row_axis_count; i++) {
        const fr_tiled_axis *axis = &tiling->rows[i];
        tiling->group_size *= axis->items;
        tiling->rows_an_item *= axis->vector * axis->repeat;
        tiling->groups *= fr__ceil_div(axis->extent, fr__tile_size(axis));
    }
    tiling->is_wide = t->accesses->is_wide ||
                      fr__extent_of(t->fusion, t->fusion->row_variables) >= FR_NARROW_LIMIT;
    for (int space = 0; space < t->fusion->space_count; space++)
        tiling->is_wide |= tiling->columns[space].extent >= FR_NARROW_LIMIT;
}

void fr__choose_tiling(fr_scheduler *s, const fr_fusion *fusion, fr_tiling *tiling)
{
    *tiling = (fr_tiling){.team_size = 1, .gang = 1, .is_slight = is_slight(s, fusion)};
    int unrolled = tiling->is_slight ? FR_NONE : variable_to_unroll(fusion);
    uint64_t unrolled_set = unrolled == FR_NONE ? 0 : (uint64_t)1 << unrolled;
    uint64_t row_variables = fusion->row_variables & ~unrolled_set, column_variables = 0;
    for (int space = 0; space < fusion->space_count; space++)
        column_variables |= fusion->spaces[space].variables;
    const fr_accesses *accesses = fr__study_accesses(s, fusion, row_variables | column_variables);
    fr_tiler t = {s, fusion, accesses, tiling,
                  .max_group = (int)fr__floor_pow2(s->device->capabilities.max_group_size)};
    measure(&t);

    for (int space = 0; space < fusion->space_count; space++) {
        const fr_space *swept = &fusion->spaces[space];
        int last = swept->is_ordered ? FR_NONE : fr__fastest_variable(accesses, swept->variables);
        tiling->columns[space] = fr__merge_dimensions(s, accesses, swept->variables, last);
    }
    if (unrolled_set) {
        fr_tiled_axis axis = fr__merge_dimensions(s, accesses, unrolled_set, FR_NONE);
        axis.vector = (int)axis.extent;
        fr__add_row_axis(&t, axis);
    }
    int fastest = fr__fastest_variable(accesses, row_variables | column_variables);
    bool columns_run_along_memory = fastest == FR_NONE || (column_variables >> fastest & 1);
    fr_tiled_axis rows = fr__merge_dimensions(s, accesses, row_variables,
                                              fr__fastest_variable(accesses, row_variables));
    (s->is_cpu ? fr__tile_cpu_rows : fr__tile_gpu_rows)(&t, rows, columns_run_along_memory);
    add_up(&t);
    for (int space = 0; space < fusion->space_count; space++) {
        fr_tiled_axis *axis = &tiling->columns[space];
        int64_t span = fr__span(fusion, space);
        axis->items = tiling->team_size;
        if (axis->items == 1 && span <= FR_SMALL_EXTENT && span <= t.copies && !tiling->is_slight)
            axis->vector = (int)span;
        else if (!s->is_cpu)
            fr__tile_gpu_columns(&t, axis, span);
    }
}
