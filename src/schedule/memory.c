/* Gives stored terms their memory: a region each, but for updates in place where nothing can tell.
 * Numbers the fusions that still need a launch. */
#include "runtime/pool.h"
#include "schedule/custom.h"

/* What the whole plan does with one of the walk's buffers. */
typedef struct {
    int last_reader;
    bool must_stay;
} buffer_fate;

static buffer_fate *buffer_fates(fr_scheduler *s)
{
    buffer_fate *fates = FR_SCRATCH(s, buffer_fate, s->plan->buffer_count);
    for (int i = 0; i < s->term_count; i++) {
        const fr_term *term = s->terms[i];
        if (term->kind != FR_NODE_DATA) continue;
        buffer_fate *fate = &fates[term->buffer];
        fate->last_reader = (int)fr__greater(fate->last_reader, term->last_reader);
        fate->must_stay |= term->is_visible || !(term->flags & FR_SIGNED_EXCLUSIVE);
    }
    return fates;
}

static fr_slot *new_slot(fr_scheduler *s, const fr_term *term, int donor)
{
    fr_slot *slot = FR_SCRATCH(s, fr_slot, 1);
    *slot = (fr_slot){{(uint64_t)term->size * fr__dtypes[term->dtype].size, .donor = donor},
                      .region = FR_NONE};
    return slot;
}

/* The memory that the copy of an update's base can simply be, so that it needs no launch. */
static fr_slot *slot_without_copying(fr_scheduler *s, const fr_fusion *copy,
                                     const buffer_fate *fates)
{
    const fr_use *source = copy->outputs[0].value->in[0];
    while (!source->is_loaded && source->term->kind == FR_NODE_RESHAPE)
        source = source->in[0];
    const fr_term *base = source->term;
    if (base->kind == FR_NODE_UNDEFINED) return new_slot(s, copy->root, FR_NONE);
    if (!source->is_loaded || source->form != copy->outputs[0].address) return NULL;
    if (base->kind != FR_NODE_DATA)
        return !base->slot->needs.is_lasting && base->slot->last_reader <= copy->position
                   ? base->slot
                   : NULL;
    const buffer_fate *fate = &fates[base->buffer];
    return !fate->must_stay && fate->last_reader <= copy->position ? new_slot(s, base, base->buffer)
                                                                   : NULL;
}

static void occupy(fr_term *term, fr_slot *slot)
{
    term->slot = slot;
    slot->needs.is_lasting |= term->is_lasting;
    slot->last_reader =
        (int)fr__greater(slot->last_reader, fr__greater(term->last_reader, term->fusion->position));
}

static void assign_slots(fr_scheduler *s)
{
    const buffer_fate *fates = buffer_fates(s);
    for (fr_fusion *fusion = s->fusions; fusion; fusion = fusion->next) {
        fr_term *root = fusion->root;
        fr_slot *shared =
            root->reason == FR_STORED_UPDATED ? slot_without_copying(s, fusion, fates) : NULL;
        if (root->kind == FR_NODE_RESULT) shared = fr__argument_behind(root)->in[0]->slot;
        fusion->step = shared ? FR_NONE : s->plan->step_count++;
        if (root->kind == FR_NODE_UPDATE || root->kind == FR_NODE_SCATTER)
            shared = root->in[0]->slot;
        for (int i = 0; i < fusion->output_count; i++) {
            fr_term *term = fusion->outputs[i].term;
            occupy(term, shared ? shared : new_slot(s, term, FR_NONE));
        }
    }
    for (int i = 0; i < s->term_count; i++)
        if (s->terms[i]->is_alias) s->terms[i]->slot = s->terms[i]->in[0]->slot;
}

static void assign_region(fr_scheduler *s, fr_slot *slot)
{
    fr_plan *plan = s->plan;
    fr_error *refusal = fr__check_allocation(s->device, slot->needs.bytes);
    if (refusal) fr__give_up(s, refusal);
    slot->region = plan->region_count++;
    plan->regions[slot->region] = slot->needs;
    if (!slot->needs.is_lasting && slot->needs.donor == FR_NONE)
        plan->temporary_bytes += slot->needs.bytes;
}

void fr__assign_memory(fr_scheduler *s)
{
    fr_plan *plan = s->plan;
    assign_slots(s);
    int most = 3; /* The checks, the signals and the workspace. */
    for (const fr_fusion *fusion = s->fusions; fusion; fusion = fusion->next)
        most += fusion->output_count + (fusion->root->custom != NULL);
    plan->regions = FR_PLANNED(s, fr_plan_region, most);
    for (const fr_fusion *fusion = s->fusions; fusion; fusion = fusion->next) {
        for (int i = 0; i < fusion->output_count; i++) {
            fr_slot *slot = fusion->outputs[i].term->slot;
            if (slot->region == FR_NONE) assign_region(s, slot);
        }
    }
    uint64_t check_bytes = (uint64_t)plan->check_count * sizeof(int32_t);
    fr__place_reports(s, &check_bytes);
    plan->check_region = check_bytes ? plan->region_count++ : FR_NONE;
    if (check_bytes)
        plan->regions[plan->check_region] =
            (fr_plan_region){check_bytes, FR_NONE, .is_cleared = true, .is_read_back = true};
    for (int i = 0; i < plan->region_count; i++)
        plan->reads_back |= plan->regions[i].is_read_back;
    s->signal_region = s->has_signals ? plan->region_count++ : FR_NONE;
    if (s->has_signals) /* Lowering lengthens it. */
        plan->regions[s->signal_region] = (fr_plan_region){sizeof(uint64_t), .donor = FR_NONE};
    plan->workspace_region = s->workspace_bytes ? plan->region_count++ : FR_NONE;
    if (s->workspace_bytes)
        plan->regions[plan->workspace_region] =
            (fr_plan_region){s->workspace_bytes, .donor = FR_NONE};
    plan->temporary_bytes += s->workspace_bytes;
}
