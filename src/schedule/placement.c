/* The one place that decides fusion. Terms are taken last first, so that all of a term's uses are
 * known when its turn comes. It is then computed at each use, or stored, for a reason; and if
 * stored, by a kernel that needs it anyway, a kernel that reads the same arrays, or a new one. */
#include "graph/layout.h"
#include "schedule/fusion.h"

enum {
    MAX_OPERATIONS = 320,
    MAX_ARGUMENTS = 192,
    MAX_USES = 16,
    /* These bound the lowering's recursion. */
    MAX_NESTING = 16,
    MAX_INDEX_DEPTH = 48,
    SIBLINGS_SEARCHED = 32,
    /* A held value that costs this many additions is stored when it is next computed. */
    COSTLY = 24,
};

/* A quarter of the device's arguments is left for extents and strides. */
static int argument_budget(const fr_scheduler *s)
{
    return (int)fr__lesser(s->device->capabilities.max_arguments * 3 / 4, MAX_ARGUMENTS);
}

static bool has_room(const fr_scheduler *s, const fr_fusion *fusion, const fr_term *term)
{
    int operations = fr__is_huge_expansion(term) ? 8 * MAX_OPERATIONS : MAX_OPERATIONS;
    if (fusion->arguments + fr__arguments_to_expand(term) >= argument_budget(s)) return false;
    if (fusion->operations >= operations && !fr__is_view(term->kind)) return false;
    if (fr__is_cooperative(term) && fusion->space_count + 2 > FR_MAX_SPACES) return false;
    return !fr__is_reduction(term) || fusion->variable_count + term->rank <= FR_MAX_VARIABLES;
}

static bool can_expand(const fr_scheduler *s, const fr_use *use)
{
    for (int axis = 0; axis < use->term->rank; axis++)
        if (use->index[axis]->depth > MAX_INDEX_DEPTH) return false;
    if (use->term->is_sequential && use->nesting >= MAX_NESTING) return false;
    return has_room(s, use->fusion, use->term);
}

/* Whether these variables are, or could well become, the fusion's rows, for `reduction`. */
static bool can_be_rows(const fr_scheduler *s, const fr_fusion *fusion, uint64_t variables,
                        const fr_term *reduction)
{
    const fr_term *first = fusion->first_cooperative;
    if (first && fr__is_cooperative(reduction) &&
        fr__runs_along_memory(first) != fr__runs_along_memory(reduction))
        return false;
    if (variables == fusion->row_variables) return true;
    if (fusion->has_rows || (variables & ~fusion->root_variables)) return false;
    if (reduction->is_ganged) return true;
    uint64_t columns = fusion->root_variables & ~variables;
    return !fr__split_chunk(s, fr__extent_of(fusion, variables), fr__extent_of(fusion, columns),
                            columns > variables);
}

/* Whether the use would be computed once for each row, with the reduction behind it. */
static bool lines_up_with_rows(fr_scheduler *s, const fr_use *use)
{
    return use->term->reduction &&
           can_be_rows(s, use->fusion, use->variables, use->term->reduction) &&
           fr__is_one_to_one(s, use);
}

/* Whether each team of a brief kernel can do the reduction behind the use over again, in sweeps no
 * longer than its own. Teams are alike, so all get the same bits. */
static bool can_teams_repeat(fr_scheduler *s, const fr_use *use)
{
    const fr_fusion *fusion = use->fusion;
    const fr_term *own = fusion->first_cooperative, *other = use->term->reduction;
    if (!own || fusion->root->chunk || !fr__is_brief(s, own->in[0]->size)) return false;
    if (other->is_ganged || fr__needs_single_item(other) || other->in[0]->size >= own->in[0]->size)
        return false;
    return other->in[0]->size / other->size <= own->in[0]->size / own->size &&
           !(use->variables & ~fusion->row_variables) && fr__is_one_to_one(s, use);
}

/* A sequential reduction needs rows only to be hoisted out of the columns. */
static void claim_rows(fr_scheduler *s, const fr_use *use)
{
    fr_fusion *fusion = use->fusion;
    if (fusion->has_rows || !lines_up_with_rows(s, use)) return;
    if (fr__is_cooperative(use->term->reduction) || use->variables != fusion->root_variables)
        fr__set_rows(fusion, use->variables);
}

static double times_computed(fr_scheduler *s, const fr_use *use)
{
    if (lines_up_with_rows(s, use)) return (double)use->term->size;
    double rows = (double)fr__extent_of(use->fusion, use->fusion->row_variables);
    /* What depends on no variable is computed once for all of a CPU's lanes, or an item's rows. */
    if (!use->variables) return 1 + rows / (s->is_cpu ? 512 : 8);
    return !(use->variables & ~use->fusion->row_variables) && rows < use->repeats ? rows
                                                                                  : use->repeats;
}

/* What is stored only for speed must not make the evaluation fail. */
static bool fits_one_allocation(const fr_scheduler *s, const fr_term *term)
{
    return (uint64_t)term->size * fr__dtypes[term->dtype].size <=
           s->device->capabilities.max_allocation_bytes;
}

/* In units of one addition on one element. */
static bool is_cheaper_stored(fr_scheduler *s, const fr_term *term)
{
    double access = s->is_cpu ? 6 : 20, launch = s->is_cpu ? 1e4 : 1.5e6 * (double)s->units;
    double size = (double)term->size, times = 0, kernels = 0;
    for (const fr_use *use = term->uses; use; use = use->next_of_term) {
        times += times_computed(s, use);
        kernels += use->holds_arguments;
    }
    if (times <= size || !fits_one_allocation(s, term)) return false;
    double again = (times - size) * (double)(term->cost - FR_LOAD_COST) +
                   (kernels - 1) * size * (double)term->loads * access;
    return again > (kernels + 1) * size * access + launch;
}

/* A view is not, since its input is better. An expansion is if it fits easily, and the costlier it
 * is the more room it may take. */
static bool is_worth_keeping(const fr_scheduler *s, const fr_term *term)
{
    if (fr__is_view(term->kind) || !fits_one_allocation(s, term)) return false;
    uint64_t room =
        s->device->capabilities.memory_bytes / 64 * (uint64_t)fr__lesser(term->cost / COSTLY, 16);
    return !fr__is_huge_expansion(term) ||
           (uint64_t)term->size * fr__dtypes[term->dtype].size <= room;
}

/* Storing for the host's sake. */
static fr_reason reason_to_keep(const fr_scheduler *s, const fr_term *term)
{
    if (!term->is_visible || term->node == FR_NONE) return FR_NOT_STORED;
    if (term->is_unrepeatable) return FR_STORED_ONE_VALUE;
    /* Without this, a loop that only ever reads a summary would recompute from its first step. */
    bool is_costly = term->feeds_new && term->cost >= COSTLY && is_worth_keeping(s, term);
    bool reduces_again = term->reduction && fr__is_cooperative(term->reduction) &&
                         (term->reduction == term || term->reduction->node == FR_NONE);
    return (term->flags & FR_SIGNED_COMPUTED) && (is_costly || reduces_again) ? FR_STORED_REUSED
                                                                              : FR_NOT_STORED;
}

/* Storing for the kernels' sake. */
static fr_reason reason_to_cut(fr_scheduler *s, const fr_term *term)
{
    if (term->kind == FR_NODE_GATHER && term->is_partly_read) return FR_STORED_CHECKED;
    int uses = 0;
    for (const fr_use *use = term->uses; use; use = use->next_of_term, uses++)
        if (!can_expand(s, use)) return FR_STORED_FULL;
    /* If a reduction has to be stored, what follows from it alone can be stored instead. */
    bool ends_reduction =
        term->reduction && fr__is_cooperative(term->reduction) &&
        (term->reduction == term || (term->reduction->consumers == 1 && !fr__is_view(term->kind)));
    if (ends_reduction && uses > 1) return FR_STORED_SHARED;
    if (ends_reduction && !lines_up_with_rows(s, term->uses) && !can_teams_repeat(s, term->uses))
        return FR_STORED_REDUCTION;
    if (fr__is_view(term->kind) && uses <= 4 * MAX_USES) return FR_NOT_STORED;
    if (fr__is_huge_expansion(term)) return uses > 4 * MAX_USES ? FR_STORED_SHARED : FR_NOT_STORED;
    return uses > MAX_USES || is_cheaper_stored(s, term) ? FR_STORED_SHARED : FR_NOT_STORED;
}

static bool takes_outputs(const fr_fusion *fusion, const fr_term *term)
{
    return !fusion->root->is_alone && fusion->output_count < FR_MAX_OUTPUTS &&
           fusion->root->chunk == term->chunk;
}

/* Whether the kernel already ranges over the use's variables, somewhere that it can store. */
static bool is_swept(const fr_use *use)
{
    const fr_fusion *fusion = use->fusion;
    for (int i = 0; i < fusion->space_count; i++)
        if (use->variables == (fusion->row_variables | fusion->spaces[i].variables)) return true;
    return use->variables == fusion->row_variables;
}

/* The term's only use in the first kernel to need it, if that can store it as it goes. */
static fr_use *use_to_store_from(fr_scheduler *s, const fr_term *term)
{
    fr_use *found = fr__only_use(term, term->first_reader);
    if (!found || term->chunk || !takes_outputs(found->fusion, term) || !can_expand(s, found))
        return NULL;
    if (lines_up_with_rows(s, found)) return found;
    return !fr__is_cooperative(term) && is_swept(found) && fr__is_one_to_one(s, found) ? found
                                                                                       : NULL;
}

static bool can_be_sibling(const fr_scheduler *s, const fr_fusion *fusion, const fr_term *term,
                           uint64_t variables)
{
    if (!fr__has_extents(term, fusion, variables)) return false;
    const fr_term *reduction = term->reduction;
    return !reduction || reduction->is_sequential || can_be_rows(s, fusion, variables, reduction);
}

static int outputs_for(const fr_term *term)
{
    return 1 + term->results_on_the_way;
}

/* A new use in a kernel that reads some of the same arrays, and runs before the term is needed. */
static fr_use *use_as_sibling(fr_scheduler *s, fr_term *term)
{
    uint64_t sources = term->sources;
    for (int i = 0; i < term->input_count; i++)
        sources |= term->in[i]->sources;
    fr_fusion *fusion = s->fusions;
    for (int i = 0; fusion && fusion->position < term->first_reader && i < SIBLINGS_SEARCHED;
         i++, fusion = fusion->next) {
        bool is_half_empty =
            fusion->operations < MAX_OPERATIONS / 2 && fusion->arguments < argument_budget(s) / 2;
        /* A result that finds no room gets a kernel of its own, and is computed twice. */
        bool has_outputs_left = fusion->outputs_promised + outputs_for(term) <= FR_MAX_OUTPUTS;
        if (!(fusion->sources & sources) || !takes_outputs(fusion, term) || !is_half_empty ||
            !has_outputs_left || !has_room(s, fusion, term))
            continue;
        uint64_t choices[] = {fusion->root_variables, fusion->row_variables};
        for (size_t choice = 0; choice < FR_COUNT(choices); choice++)
            if (can_be_sibling(s, fusion, term, choices[choice]))
                return fr__use_over(s, fusion, term, choices[choice]);
    }
    return NULL;
}

static void store(fr_scheduler *s, fr_term *term)
{
    fr_use *use = term->is_alone ? NULL : use_to_store_from(s, term);
    bool is_on_the_way = use != NULL;
    if (!use && !term->is_alone) use = use_as_sibling(s, term);
    if (use)
        fr__add_output(s, use);
    else
        fr__fusion_new(s, term);
    if (!is_on_the_way) term->fusion->outputs_promised += outputs_for(term);
}

/* A reshape has its input's bytes, so the host can be given those. */
static bool can_alias(const fr_term *term)
{
    bool is_for_host = term->reason == FR_STORED_REQUESTED || term->reason == FR_STORED_ONE_VALUE ||
                       term->reason == FR_STORED_REUSED;
    return term->kind == FR_NODE_RESHAPE && is_for_host && term->in[0]->kind != FR_NODE_DATA;
}

/* Matrix products read it under its own name, and so become readers of the input. */
static void alias_input(fr_term *term)
{
    fr_term *input = term->in[0];
    term->is_alias = input->is_lasting = true;
    if (!input->reason || input->reason == FR_STORED_OPERAND) input->reason = term->reason;
    input->first_reader = (int)fr__lesser(input->first_reader, term->first_reader);
}

static void inform_inputs(const fr_scheduler *s, fr_term *term)
{
    bool is_new = term->node != FR_NONE && !(term->flags & FR_SIGNED_COMPUTED);
    bool passes_news = term->feeds_new && (term->node == FR_NONE || !is_worth_keeping(s, term));
    for (int i = 0; i < term->input_count; i++) {
        fr_term *input = term->in[i];
        bool picks = term->kind == FR_NODE_SLICE || term->kind == FR_NODE_WINDOW ||
                     (term->kind == FR_NODE_GATHER && i == 0);
        input->is_visible |= term->is_visible && !term->is_result;
        input->feeds_new |= is_new || passes_news;
        input->is_partly_read |= picks || (term->is_partly_read && !term->fusion);
        input->is_updated |= term->reason == FR_STORED_UPDATED ||
                             (term->is_updated && term->kind == FR_NODE_RESHAPE);
    }
}

/* A stored value that the host can still read is kept for it. But keeping a step in a chain of
 * updates would make the next step copy it, so that stays pending if it can be redone. */
static bool becomes_result(const fr_term *term)
{
    if (!term->reason || !term->is_visible || term->node == FR_NONE) return false;
    bool is_update = term->kind == FR_NODE_UPDATE || term->kind == FR_NODE_SCATTER;
    return !is_update || !term->is_updated || term->is_unrepeatable ||
           (term->flags & FR_SIGNED_TARGET);
}

static void place(fr_scheduler *s, fr_term *term)
{
    term->is_visible |= (term->flags & (FR_SIGNED_HELD | FR_SIGNED_TARGET)) != 0;
    if (!term->reason && term->uses && term->input_count) {
        term->reason = reason_to_keep(s, term);
        if (!term->reason) term->reason = reason_to_cut(s, term);
    }
    term->is_result = becomes_result(term);
    term->is_lasting |= term->is_result;
    if (can_alias(term))
        alias_input(term);
    else if (term->reason)
        store(s, term);

    for (fr_use *use = term->uses; use; use = use->next_of_term) {
        if (term->kind == FR_NODE_DATA || (term->fusion && use->fusion != term->fusion)) {
            fr__load_use(s, use);
        } else {
            claim_rows(s, use);
            fr__expand_use(s, use);
        }
    }
    inform_inputs(s, term);
}

void fr__place_terms(fr_scheduler *s)
{
    for (int position = s->term_count - 1; position >= 0; position--)
        place(s, s->terms[position]);
}
