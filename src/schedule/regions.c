/* Lets values whose lives do not overlap share a region, once the order of the steps is settled. */
#include "schedule/scheduler.h"

enum {
    MAX_SEARCHED = 256,
    /* A result takes over a temporary's region of another size only to save this much. */
    WORTH_SAVING = 1 << 20,
};

typedef struct {
    const fr_plan_region *own; /* One for each value, as lowering saw them. */
    int *last_use;             /* For each of those: the step that starts its last launch, */
    int *renamed;              /* and its place in `shared`, once it has one. */
    fr_plan_region *shared;
    int *busy_until; /* For each of those. */
    int count;
    int *reusable, reusable_count;
} sharing;

/* The least region that is large enough, or else the greatest, which then grows. A result's block
 * must have its exact size, so it takes none that is larger. */
static bool suits_better(const fr_plan_region *needs, uint64_t bytes, const fr_plan_region *best)
{
    if (needs->is_lasting && bytes != needs->bytes &&
        (bytes > needs->bytes || bytes < WORTH_SAVING))
        return false;
    if (!best) return true;
    return best->bytes < needs->bytes ? bytes > best->bytes
                                      : bytes >= needs->bytes && bytes < best->bytes;
}

/* Its place among the reusable ones, or FR_NONE. */
static int best_vacancy(const sharing *h, const fr_plan_region *needs, int launch)
{
    int best = FR_NONE;
    for (int i = (int)fr__greater(h->reusable_count - MAX_SEARCHED, 0); i < h->reusable_count; i++)
        if (h->busy_until[h->reusable[i]] < launch &&
            suits_better(needs, h->shared[h->reusable[i]].bytes,
                         best == FR_NONE ? NULL : &h->shared[h->reusable[best]]))
            best = i;
    return best;
}

/* With a `launch` of FR_NONE, it shares with nothing. */
static void place(sharing *h, int own, int launch)
{
    fr_plan_region needs = h->own[own];
    bool can_share = launch != FR_NONE && needs.donor == FR_NONE && !needs.is_cleared;
    int vacancy = can_share ? best_vacancy(h, &needs, launch) : FR_NONE;
    int region = vacancy == FR_NONE ? h->count++ : h->reusable[vacancy];
    if (needs.bytes < h->shared[region].bytes) needs.bytes = h->shared[region].bytes;
    h->shared[region] = needs;
    h->busy_until[region] = h->last_use[own];
    h->renamed[own] = region;
    if (vacancy != FR_NONE && needs.is_lasting)
        h->reusable[vacancy] = h->reusable[--h->reusable_count];
    if (vacancy == FR_NONE && can_share && !needs.is_lasting)
        h->reusable[h->reusable_count++] = region;
}

static void note_use(sharing *h, int own, int launch)
{
    h->last_use[own] = launch;
}

static void place_if_new(sharing *h, int own, int launch)
{
    if (h->renamed[own] == FR_NONE) place(h, own, launch);
}

static void visit_uses(const fr_plan *plan, sharing *h, void (*visit)(sharing *, int, int))
{
    for (int i = 0, launch = 0; i < plan->step_count; i++) {
        const fr_step *step = &plan->steps[i];
        if (!step->joins_previous) launch = i;
        for (uint32_t j = 0; j < step->argument_count; j++) {
            int own = step->arguments[j].value - plan->buffer_count;
            if (own >= 0 && own < plan->region_count) visit(h, own, launch);
        }
    }
}

static void rename_regions(fr_plan *plan, const sharing *h)
{
    for (int i = 0; i < plan->step_count; i++) {
        for (uint32_t j = 0; j < plan->steps[i].argument_count; j++) {
            int32_t *value = &plan->steps[i].arguments[j].value;
            int32_t *factor = &plan->steps[i].arguments[j].factor;
            if (*factor) *factor -= plan->region_count - h->count;
            int own = *value - plan->buffer_count;
            if (own >= plan->region_count)
                *value -= plan->region_count - h->count; /* A binding. */
            else if (own >= 0)
                *value = plan->buffer_count + h->renamed[own];
        }
    }
    for (int i = 0; i < plan->result_count; i++)
        plan->results[i].region = h->renamed[plan->results[i].region];
    if (plan->check_region != FR_NONE) plan->check_region = h->renamed[plan->check_region];
    if (plan->workspace_region != FR_NONE)
        plan->workspace_region = h->renamed[plan->workspace_region];
    memcpy(plan->regions, h->shared, (size_t)h->count * sizeof *h->shared);
    plan->region_count = h->count;
}

void fr__share_regions(fr_scheduler *s)
{
    fr_plan *plan = s->plan;
    int count = plan->region_count;
    if (plan->step_count < 3) return;
    sharing h = {
        .own = plan->regions,
        .last_use = FR_SCRATCH(s, int, count),
        .renamed = FR_SCRATCH(s, int, count),
        .shared = FR_SCRATCH(s, fr_plan_region, count),
        .busy_until = FR_SCRATCH(s, int, count),
        .reusable = FR_SCRATCH(s, int, count),
    };
    for (int i = 0; i < count; i++)
        h.renamed[i] = FR_NONE;
    visit_uses(plan, &h, note_use);
    visit_uses(plan, &h, place_if_new);
    for (int i = 0; i < count; i++)
        place_if_new(&h, i, FR_NONE);
    rename_regions(plan, &h);
}
