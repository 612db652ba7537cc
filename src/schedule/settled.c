/* Which buffers a kernel may read while the one ahead of it is still running.
 *
 * A kernel lets the next one start only after all before it have ended. So once any kernel of a
 * plan has done that, whatever wrote the plan's inputs is over. */
#include "schedule/fusion.h"

/* Such a kernel differs from its like, and so may cost a compile. That is repaid only in a chain of
 * brief ones, whose groups all start at once. */
enum { MIN_STEPS = 4, ITEMS_A_UNIT = 2048 };

static bool follows_a_kernel(const fr_plan *plan, const fr_fusion *fusion)
{
    for (const fr_use *use = fusion->uses; use; use = use->next_in_fusion) {
        const fr_fusion *writer = use->is_loaded ? use->term->fusion : NULL;
        if (writer && writer != fusion && writer->step != FR_NONE && plan->kernels[writer->step])
            return true;
    }
    return false;
}

void fr__mark_settled(const fr_scheduler *s, const fr_fusion *fusion, const fr_step *step,
                      fr_ir *ir)
{
    const fr_plan *plan = s->plan;
    if (!s->device->capabilities.starts_kernels_early || plan->step_count < MIN_STEPS ||
        (int64_t)step->groups * ir->group_size > s->units * ITEMS_A_UNIT ||
        !follows_a_kernel(plan, fusion))
        return;
    for (uint32_t i = 0; i < step->argument_count && i < FR_MAX_SETTLED; i++) {
        int value = step->arguments[i].value;
        if (value != FR_NONE && value < plan->buffer_count) ir->settled |= (uint64_t)1 << i;
    }
}
