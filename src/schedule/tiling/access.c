#include "schedule/tiling/access.h"

#include <stdlib.h>

static void add_form(fr_scheduler *s, fr_accesses *accesses, const fr_form *form)
{
    accesses->forms = fr__with_room(s, accesses->forms, accesses->form_count,
                                    &accesses->form_capacity, sizeof(fr_form *));
    accesses->forms[accesses->form_count++] = form;
    accesses->is_wide |= form->most >= FR_NARROW_LIMIT || form->least <= -FR_NARROW_LIMIT;
    for (int i = 0; i < form->count; i++) {
        fr_atom *atom = form->multiples[i].atom;
        if (atom->seen_by == accesses) continue;
        atom->seen_by = accesses;
        if (atom->operand) add_form(s, accesses, atom->operand);
    }
}

typedef struct {
    int variable;
    double stride;
} step;

/* The candidate that moves the address least. */
static void find_least_step(const fr_form *form, double scale, uint64_t candidates, int depth_left,
                            step *least)
{
    for (int i = 0; i < form->count; i++) {
        const fr_atom *atom = form->multiples[i].atom;
        double stride = scale * (double)llabs(form->multiples[i].coefficient);
        if (!(atom->variables & candidates)) continue;
        if (atom->kind == FR_ATOM_VARIABLE &&
            (least->variable == FR_NONE || stride < least->stride))
            *least = (step){atom->which, stride};
        if (depth_left > 0 && (atom->kind == FR_ATOM_WINDOW || atom->kind == FR_ATOM_REMAINDER))
            find_least_step(atom->operand, stride, candidates, depth_left - 1, least);
    }
}

static void count_access(fr_accesses *accesses, double *bytes, const fr_term *term,
                         const fr_form *address, uint64_t candidates)
{
    step least = {FR_NONE, 0};
    find_least_step(address, 1, candidates, 3, &least);
    int size = fr__dtypes[term->dtype].size;
    if (least.variable == FR_NONE) return;
    bytes[least.variable] += (double)term->source_size * size;
    if (accesses->widest_element < size) accesses->widest_element = size;
    if (accesses->chief_size >= term->source_size) return;
    accesses->chief_size = term->source_size;
    accesses->chief_element = size;
}

static bool is_read_thrice(const fr_use *load)
{
    int reads = 0;
    for (const fr_use *use = load; use; use = use->next_in_fusion) {
        bool is_same = use->term == load->term ||
                       (use->term->buffer == load->term->buffer && use->term->buffer != FR_NONE);
        reads += use->is_loaded && is_same && use->variables == load->variables;
    }
    return reads >= 3;
}

fr_accesses *fr__study_accesses(fr_scheduler *s, const fr_fusion *fusion, uint64_t candidates)
{
    fr_accesses *accesses = FR_SCRATCH(s, fr_accesses, 1);
    accesses->fusion = fusion;
    accesses->widest_element = 1;
    accesses->chief_element = sizeof(float);
    for (const fr_use *use = fusion->uses; use; use = use->next_in_fusion) {
        if (use->form) add_form(s, accesses, use->form);
        for (int i = 0; i < use->loop_count; i++)
            accesses->looped |= (uint64_t)1 << use->loops[i];
        if (use->is_loaded)
            count_access(accesses, accesses->bytes_read, use->term, use->form, candidates);
        if (use->is_loaded && use->variables == candidates && (candidates & (candidates - 1)))
            accesses->is_stencil = accesses->is_stencil || is_read_thrice(use);
        accesses->swept_loads += use->is_loaded && (use->variables & ~fusion->row_variables);
        accesses->is_wide |= (use->term->flags & FR_SIGNED_LARGE) != 0;
    }
    for (int i = 0; i < fusion->output_count; i++) {
        const fr_output *output = &fusion->outputs[i];
        add_form(s, accesses, output->address);
        count_access(accesses, accesses->bytes_written, output->term, output->address, candidates);
    }
    return accesses;
}

int fr__fastest_variable(const fr_accesses *accesses, uint64_t variables)
{
    int fastest = FR_NONE;
    double most = 0;
    while (variables) {
        int variable = fr__pop_variable(&variables);
        /* A scattered write costs more than a scattered read. */
        double bytes = accesses->bytes_read[variable] + 1.5 * accesses->bytes_written[variable];
        if (bytes <= 0 || bytes < most) continue;
        fastest = variable;
        most = bytes;
    }
    return fastest;
}

static bool can_merge(const fr_accesses *accesses, int outer, int inner)
{
    const fr_fusion *fusion = accesses->fusion;
    /* Variable 0 of a split picks the run of columns. */
    if (outer == 0 && fusion->root->chunk) return false;
    if ((accesses->looped >> outer | accesses->looped >> inner) & 1) return false;
    for (int i = 0; i < accesses->form_count; i++) {
        const fr_form *form = accesses->forms[i];
        if (fr__coefficient(form, outer) != fr__coefficient(form, inner) * fusion->extents[inner])
            return false;
    }
    return true;
}

fr_tiled_axis fr__merge_dimensions(fr_scheduler *s, const fr_accesses *accesses, uint64_t variables,
                                   int last)
{
    fr_dimension *dimensions = FR_SCRATCH(s, fr_dimension, __builtin_popcountll(variables));
    fr_tiled_axis axis = {dimensions, 0, fr__extent_of(accesses->fusion, variables), 1, 1, 1};
    while (variables) {
        int variable = fr__pop_variable(&variables);
        if (axis.count == 0 || !can_merge(accesses, dimensions[axis.count - 1].variable, variable))
            dimensions[axis.count++].extent = 1;
        fr_dimension *dimension = &dimensions[axis.count - 1];
        dimension->variable = variable;
        dimension->variables |= (uint64_t)1 << variable;
        dimension->extent *= accesses->fusion->extents[variable];
    }
    for (int i = 0; last != FR_NONE && i + 1 < axis.count; i++) {
        if (!(dimensions[i].variables >> last & 1)) continue;
        fr_dimension moved = dimensions[i];
        dimensions[i] = dimensions[i + 1];
        dimensions[i + 1] = moved;
    }
    return axis;
}
