/* Building fusions: variables, uses, and pushing indices back through each kind of term. */
#include "schedule/fusion.h"

#include "graph/layout.h"
#include "schedule/custom.h"

#include <stdlib.h>

/* A use may end up needing a buffer and an offset, or the two parts of a scalar. */
enum { ARGUMENTS_A_USE = 2, MAX_USES_SEARCHED = 64 };

int64_t fr__extent_of(const fr_fusion *fusion, uint64_t variables)
{
    int64_t extent = 1;
    while (variables)
        extent *= fusion->extents[fr__pop_variable(&variables)];
    return extent;
}

static uint64_t new_variable(fr_fusion *fusion, int64_t extent)
{
    fusion->extents[fusion->variable_count] = extent;
    return (uint64_t)1 << fusion->variable_count++;
}

static const fr_form *variable_form(fr_scheduler *s, const fr_fusion *fusion, int variable)
{
    int64_t extent = fusion->extents[variable];
    return fr__form_of_atom(s, (fr_atom){FR_ATOM_VARIABLE, variable, extent,
                                         .variables = (uint64_t)1 << variable, .most = extent - 1});
}

static const fr_form **new_index(fr_scheduler *s, int rank)
{
    return FR_SCRATCH(s, const fr_form *, rank);
}

/* An index with the variables, in order, on the axes longer than 1. */
static const fr_form **index_over(fr_scheduler *s, const fr_fusion *fusion, fr_ints shape,
                                  uint64_t variables)
{
    const fr_form **index = new_index(s, (int)shape.count);
    for (int axis = 0; axis < shape.count; axis++)
        index[axis] = shape.items[axis] == 1
                          ? fr__form_constant(s, 0)
                          : variable_form(s, fusion, fr__pop_variable(&variables));
    return index;
}

static void note_reader(fr_term *term, const fr_fusion *fusion)
{
    term->first_reader = (int)fr__lesser(term->first_reader, fusion->position);
    term->last_reader = (int)fr__greater(term->last_reader, fusion->position);
}

static fr_use *use_at(fr_scheduler *s, fr_fusion *fusion, fr_term *term, const fr_form **index,
                      double repeats)
{
    bool is_new_to_fusion = true;
    int searched = 0;
    for (fr_use *use = term->uses; use && searched < MAX_USES_SEARCHED;
         use = use->next_of_term, searched++) {
        if (use->fusion != fusion) continue;
        is_new_to_fusion = false;
        if (memcmp(use->index, index, (size_t)term->rank * sizeof(fr_form *)) != 0) continue;
        if (use->repeats < repeats) use->repeats = repeats;
        return use;
    }
    fr_use *use = FR_SCRATCH(s, fr_use, 1);
    *use = (fr_use){term, fusion, index, .repeats = repeats, .next_of_term = term->uses};
    for (int axis = 0; axis < term->rank; axis++)
        use->variables |= index[axis]->variables;
    term->uses = use;
    use->holds_arguments = is_new_to_fusion;
    if (is_new_to_fusion) fusion->arguments += ARGUMENTS_A_USE;
    note_reader(term, fusion);
    return use;
}

fr_use *fr__only_use(const fr_term *term, int position)
{
    fr_use *found = NULL;
    for (fr_use *use = term->uses; use; use = use->next_of_term) {
        if (use->fusion->position != position) continue;
        if (found) return NULL;
        found = use;
    }
    return found;
}

bool fr__has_extents(const fr_term *term, const fr_fusion *fusion, uint64_t variables)
{
    for (int axis = 0; axis < term->rank; axis++) {
        if (term->shape[axis] == 1) continue;
        if (!variables || fusion->extents[fr__pop_variable(&variables)] != term->shape[axis])
            return false;
    }
    return !variables;
}

fr_use *fr__use_over(fr_scheduler *s, fr_fusion *fusion, fr_term *term, uint64_t variables)
{
    return use_at(s, fusion, term, index_over(s, fusion, fr__term_shape(term), variables),
                  (double)term->size);
}

bool fr__is_one_to_one(fr_scheduler *s, const fr_use *use)
{
    const fr_form *position = fr__form_position(s, use->index, fr__term_shape(use->term), NULL);
    if (position->variables != use->variables) return false;
    /* The coefficients must be the place values of a number whose digits are the variables. */
    int64_t place = 1;
    for (int placed = 0; placed < position->count; placed++) {
        int i = 0;
        while (i < position->count && llabs(position->multiples[i].coefficient) != place)
            i++;
        if (i == position->count || position->multiples[i].atom->kind != FR_ATOM_VARIABLE)
            return false;
        place *= position->multiples[i].atom->extent;
    }
    return place == use->term->size;
}

static const fr_form *in_parts(fr_scheduler *s, const fr_term *term, const fr_form *address)
{
    return fr__part_count(term->dtype) == 2 ? fr__form_add(s, address, 1, address) : address;
}

static const fr_form *dense_address(fr_scheduler *s, const fr_term *term,
                                    const fr_form *const *index)
{
    return in_parts(s, term, fr__form_position(s, index, fr__term_shape(term), NULL));
}

static void add_output(fr_fusion *fusion, fr_output output)
{
    fusion->outputs[fusion->output_count++] = output;
    fusion->arguments++;
    fusion->sources |= output.term->sources;
    for (int i = 0; i < output.term->input_count; i++)
        fusion->sources |= output.term->in[i]->sources;
    output.term->fusion = fusion;
}

void fr__add_output(fr_scheduler *s, fr_use *use)
{
    add_output(use->fusion, (fr_output){use->term, use, dense_address(s, use->term, use->index),
                                        .variables = use->variables});
}

void fr__set_rows(fr_fusion *fusion, uint64_t variables)
{
    if (fusion->has_rows) return;
    fusion->has_rows = true;
    fusion->row_variables = variables;
    if (variables != fusion->root_variables)
        fusion->spaces[fusion->space_count++].variables = fusion->root_variables & ~variables;
}

/* Where a slice or an update of `whole`, `counts` long, is at `index`. */
static const fr_form **sliced_index(fr_scheduler *s, const fr_term *term, const int64_t *whole,
                                    const int64_t *counts, const fr_form *const *index)
{
    const fr_form **sliced = new_index(s, term->rank);
    for (int axis = 0; axis < term->rank; axis++) {
        int64_t step = term->attributes[axis], reach = (counts[axis] - 1) * step;
        int64_t least = fr__greater(0, -reach), most = whole[axis] - 1 - fr__greater(0, reach);

        const fr_form *start =
            least == most ? fr__form_constant(s, least)
                          : fr__form_of_atom(s, (fr_atom){FR_ATOM_START, axis, .term = term,
                                                          .least = least, .most = most});
        sliced[axis] = fr__form_add(s, start, step, index[axis]);
    }
    return sliced;
}

/* `index`, of a shape that `input` broadcasts to, as an index of `input`. */
static const fr_form **broadcast_index(fr_scheduler *s, const fr_term *input, const fr_form **index,
                                       int rank)
{
    index += rank - input->rank;
    const fr_form **narrowed = new_index(s, input->rank);
    for (int axis = 0; axis < input->rank; axis++)
        narrowed[axis] = input->shape[axis] == 1 ? fr__form_constant(s, 0) : index[axis];
    return narrowed;
}

/* The element that `indices` picks along the axis of the gather or scatter `term`. */
static const fr_form *lookup(fr_scheduler *s, fr_term *term, fr_use *indices)
{
    int64_t extent = term->in[0]->shape[term->axis];
    if (term->check == FR_NONE && term->op != FR_OP_SELECT) term->check = s->plan->check_count++;
    return fr__form_of_atom(s, (fr_atom){FR_ATOM_LOOKUP, .extent = extent, .term = term,
                                         .use = indices, .variables = indices->variables,
                                         .most = extent - 1});
}

/* An update's kernel ranges over the values, and writes them into the copy of its base. */
static void start_update(fr_scheduler *s, fr_fusion *fusion, fr_term *values)
{
    fr_term *root = fusion->root;
    fr_use *value = fr__use_over(s, fusion, values, fusion->root_variables);
    fr_output output = {root, value, .variables = fusion->root_variables};
    const fr_form **index = broadcast_index(s, values, value->index, root->rank);
    if (root->kind == FR_NODE_UPDATE) {
        index = sliced_index(s, root, root->shape, values->shape, index);
    } else {
        output.indices = use_at(s, fusion, root->in[1],
                                broadcast_index(s, root->in[1], index, root->rank), value->repeats);
        index[root->axis] = output.lookup = lookup(s, root, output.indices);
    }
    output.address = dense_address(s, root, index);
    fusion->arguments += root->rank + 1;
    note_reader(root->in[0], fusion);
    add_output(fusion, output);
}

static void start_scan(fr_scheduler *s, fr_fusion *fusion, uint64_t run)
{
    fr_term *root = fusion->root;
    fr_use *use = fr__use_over(s, fusion, root, fusion->root_variables & ~run);
    fr__set_rows(fusion, fusion->root_variables & ~use->index[root->axis]->variables);
    fusion->spaces[0].chunk = root->chunk;
    fusion->spaces[0].is_ordered = true;
    fr__add_output(s, use);
    fusion->outputs[0].variables |= run;
}

fr_fusion *fr__fusion_new(fr_scheduler *s, fr_term *root)
{
    fr_fusion *fusion = FR_SCRATCH(s, fr_fusion, 1);
    *fusion = (fr_fusion){.root = root, .position = root->position, .next = s->fusions};
    s->fusions = fusion;
    if (root->custom) {
        for (fr_term *a = root->in[0]; a; a = fr__next_argument_term(a))
            note_reader(a->in[0], fusion);
        return root->fusion = fusion;
    }
    if (fr__is_opaque(root)) {
        for (int i = 0; i < root->input_count; i++)
            note_reader(root->in[i], fusion);
        add_output(fusion, (fr_output){.term = root});
        return fusion;
    }

    bool is_update = root->kind == FR_NODE_UPDATE || root->kind == FR_NODE_SCATTER;
    fr_term *ranged = is_update ? root->in[root->input_count - 1] : root;
    uint64_t run = 0;
    if (root->kind == FR_NODE_SCAN && root->chunk)
        run = new_variable(fusion, fr__ceil_div(root->shape[root->axis], root->chunk));
    fusion->root_variables = run;
    for (int axis = 0; axis < ranged->rank; axis++)
        if (ranged->shape[axis] > 1)
            fusion->root_variables |= new_variable(fusion, ranged->shape[axis]);
    fusion->row_variables = fusion->root_variables;

    if (is_update)
        start_update(s, fusion, ranged);
    else if (root->kind == FR_NODE_SCAN)
        start_scan(s, fusion, run);
    else
        fr__add_output(s, fr__use_over(s, fusion, root, fusion->root_variables));
    return fusion;
}

/* Links a use that has been placed, and settles its share of the arguments. */
static void settle(fr_use *use, int arguments)
{
    fr_fusion *fusion = use->fusion;
    if (use->holds_arguments) fusion->arguments += arguments - ARGUMENTS_A_USE;
    use->next_in_fusion = fusion->uses;
    fusion->uses = use;
}

void fr__load_use(fr_scheduler *s, fr_use *use)
{
    const fr_term *term = use->term;
    bool is_data = term->kind == FR_NODE_DATA;
    const fr_form *address =
        fr__form_position(s, use->index, fr__term_shape(term), is_data ? term->attributes : NULL);
    /* An offset's range is left out: FR_SIGNED_LARGE says whether the sum is large. */
    if (term->offset_class)
        address = fr__form_add(s, address, 1,
                               fr__form_of_atom(s, (fr_atom){FR_ATOM_OFFSET, .term = term}));
    use->form = in_parts(s, term, address);
    use->is_loaded = true;
    settle(use, term->offset_class ? 2 : 1);
}

static void use_input(fr_scheduler *s, fr_use *use, int i, const fr_form **index, int64_t times)
{
    double repeats = use->repeats;
    if (!(use->variables & ~use->fusion->row_variables)) {
        double rows = (double)fr__extent_of(use->fusion, use->fusion->row_variables);
        if (rows < repeats) repeats = rows;
    }
    use->in[i] = use_at(s, use->fusion, use->term->in[i], index, repeats * (double)times);
    int nesting = use->nesting + use->term->is_sequential;
    if (use->in[i]->nesting < nesting) use->in[i]->nesting = nesting;
}

static const fr_form **copied_index(fr_scheduler *s, const fr_form *const *index, int rank)
{
    return memcpy(new_index(s, rank), index, (size_t)rank * sizeof(fr_form *));
}

static const fr_form **reshaped_index(fr_scheduler *s, const fr_use *use)
{
    const fr_term *input = use->term->in[0];
    const fr_form **index = new_index(s, input->rank);
    const fr_form *position = fr__form_position(s, use->index, fr__term_shape(use->term), NULL);
    int64_t left = input->size;
    for (int axis = input->rank - 1; axis >= 0; axis--) {
        int64_t extent = input->shape[axis];
        left /= extent;
        if (extent == 1)
            index[axis] = fr__form_constant(s, 0);
        else if (left == 1)
            index[axis] = position;
        else
            position = fr__form_divide(s, position, extent, &index[axis]);
    }
    return index;
}

static const fr_form **windowed_index(fr_scheduler *s, const fr_use *use)
{
    int last = use->term->rank - 1;
    fr_sliding sliding = fr__sliding_of(use->term->attributes);
    const fr_form **index = copied_index(s, use->index, last);
    const fr_form *start =
        fr__form_add(s, fr__form_constant(s, 0), sliding.step, index[sliding.axis]);
    index[sliding.axis] = fr__form_add(s, start, sliding.dilation, use->index[last]);
    return index;
}

static const fr_form **viewed_index(fr_scheduler *s, const fr_use *use)
{
    const fr_term *view = use->term;
    if (view->kind == FR_NODE_RESHAPE) return reshaped_index(s, use);
    if (view->kind == FR_NODE_WINDOW) return windowed_index(s, use);
    if (view->kind == FR_NODE_SLICE)
        return sliced_index(s, view, view->in[0]->shape, view->shape, use->index);
    const fr_form **index = new_index(s, view->rank);
    for (int axis = 0; axis < view->rank; axis++)
        index[view->attributes[axis]] = use->index[axis];
    return index;
}

static void expand_concat(fr_scheduler *s, fr_use *use)
{
    const fr_term *term = use->term;
    use->form = use->index[term->axis];
    for (int side = 0; side < 2; side++) {
        const fr_form **index = copied_index(s, use->index, term->rank);
        const fr_form *shifted =
            fr__form_add(s, use->form, -side, fr__form_constant(s, term->in[0]->shape[term->axis]));
        index[term->axis] = fr__form_window(s, shifted, term->in[side]->shape[term->axis]);
        use_input(s, use, side, index, 1);
    }
}

static void expand_gather(fr_scheduler *s, fr_use *use)
{
    fr_term *term = use->term;
    use_input(s, use, 1, broadcast_index(s, term->in[1], use->index, term->rank), 1);
    const fr_form **index = broadcast_index(s, term->in[0], use->index, term->rank);
    index[term->axis] = use->form = lookup(s, term, use->in[1]);
    use_input(s, use, 0, index, 1);
}

/* Loops that do not enclose one another share variables, and so the uses inside them. */
static int sequential_variable(fr_fusion *fusion, uint64_t taken, int64_t extent)
{
    uint64_t columns = fusion->root_variables & ~fusion->row_variables;
    for (uint64_t spare = (fusion->sequential_variables | columns) & ~taken; spare;) {
        int variable = fr__pop_variable(&spare);
        if (fusion->extents[variable] == extent) return variable;
    }
    fusion->sequential_variables |= new_variable(fusion, extent);
    return fusion->variable_count - 1;
}

static int space_for(fr_fusion *fusion, const fr_term *reduction, fr_ints columns)
{
    fr_term shaped = {.shape = columns.items, .rank = (int)columns.count};
    int space = 0;
    while (space < fusion->space_count &&
           (fusion->spaces[space].chunk != reduction->chunk ||
            !fr__has_extents(&shaped, fusion, fusion->spaces[space].variables)))
        space++;
    if (space == fusion->space_count) {
        fusion->spaces[fusion->space_count++].chunk = reduction->chunk;
        for (int axis = 0; axis < columns.count; axis++)
            if (columns.items[axis] > 1)
                fusion->spaces[space].variables |= new_variable(fusion, columns.items[axis]);
    }
    fusion->spaces[space].is_ordered |= reduction->kind == FR_NODE_ARG_REDUCE;
    return space;
}

static void expand_reduction(fr_scheduler *s, fr_use *use)
{
    fr_fusion *fusion = use->fusion;
    const fr_term *term = use->term, *input = term->in[0];
    int64_t extents[FR_MAX_TERM_RANK];
    fr_ints columns = {extents, input->rank};
    for (int axis = 0; axis < input->rank; axis++)
        extents[axis] = fr__reduces_axis(term, axis) ? input->shape[axis] : 1;

    uint64_t swept = 0;
    if (term->is_sequential) {
        use->loops = FR_SCRATCH(s, int, input->rank);
    } else {
        use->space = space_for(fusion, term, columns);
        swept = fusion->spaces[use->space].variables;
        if (!fusion->first_cooperative) fusion->first_cooperative = term;
        fusion->needs_single_item |= fr__needs_single_item(term);
    }
    const fr_form **index = copied_index(s, use->index + (term->chunk != 0), input->rank);
    uint64_t taken = use->variables;
    for (int axis = 0; axis < input->rank; axis++) {
        if (extents[axis] == 1) continue;
        int variable = term->is_sequential ? sequential_variable(fusion, taken, extents[axis])
                                           : fr__pop_variable(&swept);
        if (term->is_sequential) use->loops[use->loop_count++] = variable;
        taken |= (uint64_t)1 << variable;
        index[axis] = variable_form(s, fusion, variable);
    }
    if (term->kind == FR_NODE_ARG_REDUCE) use->form = fr__form_position(s, index, columns, NULL);
    for (int i = 0; i < term->input_count; i++)
        use_input(s, use, i, index, fr__ceil_div(input->size, term->size));
}

/* A run starts from the total of those before it, which the first run has none of. */
static void expand_scan(fr_scheduler *s, fr_use *use)
{
    const fr_term *term = use->term;
    use->fusion->needs_single_item |= fr__needs_single_item(term);
    use_input(s, use, 0, use->index, 1);
    if (term->input_count == 1) return;
    const fr_form **index = new_index(s, term->rank + 1);
    memcpy(index + 1, use->index, (size_t)term->rank * sizeof(fr_form *));
    const fr_form *previous =
        fr__form_add(s, fr__form_constant(s, -1), 1, variable_form(s, use->fusion, 0));
    index[0] = use->form = fr__form_window(s, previous, term->in[1]->shape[0]);
    index[1 + term->axis] = fr__form_constant(s, 0);
    use_input(s, use, 1, index, 1);
}

/* Its own arguments: starts, a scalar's parts, or the buffer for bad indices. */
static int own_arguments(const fr_term *term)
{
    int starts = 0;
    for (int axis = 0; term->kind == FR_NODE_SLICE && axis < term->rank; axis++)
        starts += term->shape[axis] != term->in[0]->shape[axis];
    return term->kind == FR_NODE_SCALAR ? fr__part_count(term->dtype)
                                        : starts + (term->kind == FR_NODE_GATHER);
}

int fr__arguments_to_expand(const fr_term *term)
{
    return own_arguments(term) + ARGUMENTS_A_USE * (term->input_count - 1);
}

void fr__expand_use(fr_scheduler *s, fr_use *use)
{
    const fr_term *term = use->term;
    settle(use, own_arguments(term));
    use->fusion->operations += term->input_count && !fr__is_view(term->kind);
    switch (term->kind) {
    case FR_NODE_IOTA: use->form = use->index[0]; break;
    case FR_NODE_RESHAPE:
    case FR_NODE_PERMUTE:
    case FR_NODE_WINDOW:
    case FR_NODE_SLICE: use_input(s, use, 0, viewed_index(s, use), 1); break;
    case FR_NODE_CONCAT: expand_concat(s, use); break;
    case FR_NODE_GATHER: expand_gather(s, use); break;
    case FR_NODE_REDUCE:
    case FR_NODE_ARG_REDUCE: expand_reduction(s, use); break;
    case FR_NODE_SCAN: expand_scan(s, use); break;
    default:
        for (int i = 0; i < term->input_count; i++)
            use_input(s, use, i, broadcast_index(s, term->in[i], use->index, term->rank), 1);
    }
}
