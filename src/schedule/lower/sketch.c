/* Finds a fusion's kernel without writing all of it, which is what makes new shapes quick to plan.
 *
 * Most of a kernel is copies of its body, one for each of an item's elements. A sketch has only the
 * first copy, with notes of all that tells the others from it: how they are laid out, and how sizes
 * round the constants in their indices. So equal sketches stand for equal kernels, and since the
 * same code writes both, a sketch gets the same arguments. It is cached as a kernel never built. */
#include "schedule/lower/sweep.h"
#include "schedule/product.h"

enum { LEAST_COPIES = 4 };

/* 0 if a copy's index is all constant, and so may be compared with sizes as it is written. */
static int copies_along(const fr_tiled_axis *axis)
{
    int copies = axis->vector * axis->repeat;
    return copies > 1 && axis->items == 1 ? 0 : copies;
}

static bool is_worth_sketching(const fr_fusion *fusion, const fr_tiling *tiling)
{
    int columns = 1, rows = 1;
    for (int space = 0; space < fusion->space_count; space++) {
        if (!copies_along(&tiling->columns[space])) return false;
        columns = (int)fr__greater(columns, copies_along(&tiling->columns[space]));
    }
    for (int i = 0; i < tiling->row_axis_count; i++)
        rows *= copies_along(&tiling->rows[i]);
    return rows * columns >= LEAST_COPIES;
}

static fr_kernel_state *write_kernel(fr_scheduler *s, fr_fusion *fusion, const fr_tiling *tiling,
                                     bool is_sketch, fr_step *step)
{
    fr_ir ir;
    if (fr__product_of(fusion)) {
        fr__write_product(s, fusion, is_sketch, step, &ir);
    } else {
        fr__write_fusion(s, fusion, tiling, is_sketch, step, &ir);
        fr__mark_settled(s, fusion, step, &ir);
    }
    return fr__planned_kernel(s, &ir);
}

static bool have_same_arguments(const fr_step *a, const fr_step *b)
{
    if (a->argument_count != b->argument_count) return false;
    for (uint32_t i = 0; i < a->argument_count; i++)
        if (a->arguments[i].value != b->arguments[i].value ||
            a->arguments[i].constant != b->arguments[i].constant)
            return false;
    return true;
}

void fr__lower_fusion(fr_scheduler *s, fr_fusion *fusion, fr_step *step)
{
    fr_plan *plan = s->plan;
    fr_kernel_state **held = &plan->kernels[fusion->step];
    fr_tiling tiling;
    bool is_product = fr__product_of(fusion);
    if (!is_product) fr__choose_tiling(s, fusion, &tiling);
    if (!is_product && !is_worth_sketching(fusion, &tiling)) {
        *held = write_kernel(s, fusion, &tiling, false, step);
        return;
    }
    /* Writing adds to these, and writing again must add the same. */
    int32_t binding_count = plan->binding_count;
    fr_plan_region signals = s->has_signals ? plan->regions[s->signal_region] : (fr_plan_region){0};

    fr_kernel_state *sketch = *held = write_kernel(s, fusion, &tiling, true, step);
    fr_kernel_state *kernel = fr__kernel_sketched(sketch);
    if (!kernel) {
        fr_step sketched = *step;
        plan->binding_count = binding_count;
        if (s->has_signals) plan->regions[s->signal_region] = signals;
        kernel = write_kernel(s, fusion, &tiling, false, step);
        if (have_same_arguments(&sketched, step)) fr__kernel_set_sketched(sketch, kernel);
    }
    *held = kernel;
    fr__kernel_release(sketch);
}
