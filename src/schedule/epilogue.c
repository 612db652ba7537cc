/* A product's epilogue is the elementwise kernel that follows it. The two become one launch, and
 * the product is then stored only if something else reads it. The generated kernel takes any
 * light epilogue. A library takes only the addition of a row, in float32: with half types it would
 * round once where the program rounds twice, and with float64 cuBLASLt turns to much slower
 * kernels. */
#include "graph/layout.h"
#include "schedule/product.h"

/* With more, an epilogue is bound by memory, which a product's few groups go through slowly. */
enum { MOST_OUTPUTS = 2 };

/* The last of the fusion's variables, if they span exactly a row of the product; else 0. */
static uint64_t column_variables(const fr_fusion *fusion, const fr_term *product)
{
    uint64_t variables = fusion->root_variables;
    while (fr__extent_of(fusion, variables) > product->product->n)
        fr__pop_variable(&variables);
    return fr__extent_of(fusion, variables) == product->product->n ? variables : 0;
}

/* Whether each element that the fusion stores needs just the product's element in the same place.
 */
static bool is_elementwise_in(const fr_use *use)
{
    const fr_fusion *fusion = use->fusion;
    return !fusion->root->is_alone && !fusion->space_count &&
           fusion->root->size == use->term->size && use->form == fusion->outputs[0].address &&
           column_variables(fusion, use->term);
}

static bool is_read_elsewhere(const fr_use *use)
{
    return use->term->is_lasting || use->term->last_reader > use->fusion->position;
}

static const fr_use *behind_views(const fr_use *use)
{
    while (!use->is_loaded && fr__is_view(use->term->kind))
        use = use->in[0];
    return use;
}

/* Whether the use loads consecutive elements from an aligned start, one for each of the product's
 * columns. */
static bool loads_row_of(const fr_use *use, const fr_use *product)
{
    if (!use->is_loaded || use->form->constant || use->term->offset_class % FR_MAX_VECTOR ||
        use->form->variables != column_variables(use->fusion, product->term))
        return false;
    for (int i = 0; i < use->form->count; i++) {
        fr_multiple part = use->form->multiples[i];
        bool is_column = part.atom->kind == FR_ATOM_VARIABLE &&
                         part.coefficient == fr__coefficient(product->form, part.atom->which);
        if (!is_column && part.atom->kind != FR_ATOM_OFFSET) return false;
    }
    return true;
}

/* The row that the library could add to the product, if the fusion does nothing else; or NULL. */
static const fr_term *bias_of(const fr_scheduler *s, const fr_use *product)
{
    if (!s->device->backend->adds_bias || product->term->dtype != FR_FLOAT32 ||
        product->term->product->batch > 1 || is_read_elsewhere(product) ||
        product->fusion->output_count > 1)
        return NULL;
    const fr_use *sum = behind_views(product->fusion->outputs[0].value);
    if (sum->is_loaded || sum->term->kind != FR_NODE_MAP || sum->term->op != FR_OP_ADD) return NULL;
    for (int side = 0; side < 2; side++) {
        const fr_use *other = behind_views(sum->in[1 - side]);
        if (behind_views(sum->in[side]) == product && loads_row_of(other, product))
            return other->term;
    }
    return NULL;
}

static void move_product(fr_scheduler *s, fr_use *use)
{
    fr_term *term = use->term;
    fr_fusion *fusion = term->fusion = use->fusion;
    fusion->product = use;
    for (int i = 0; i < term->input_count; i++)
        term->in[i]->last_reader = (int)fr__greater(term->in[i]->last_reader, fusion->position);
    if (is_read_elsewhere(use)) fr__add_output(s, use);
}

/* Only the very next launch is considered, so that no operand has to live longer. */
void fr__fuse_epilogues(fr_scheduler *s)
{
    for (fr_fusion **link = &s->fusions; *link && (*link)->next; link = &(*link)->next) {
        const fr_term *term = (*link)->root;
        fr_fusion *next = (*link)->next;
        fr_use *use = term->product ? fr__only_use(term, next->position) : NULL;
        if (!use || !is_elementwise_in(use)) continue;
        if (!term->is_generated) next->bias = bias_of(s, use);
        if (term->is_generated ? next->output_count > MOST_OUTPUTS : !next->bias) continue;
        move_product(s, use);
        *link = next;
    }
}

/* Binds the variables to the digits of `position`. */
static void bind_digits(fr_lowering *l, uint64_t variables, fr_index_value position)
{
    for (int variable = l->fusion->variable_count - 1; variables; variable--) {
        if (!(variables >> variable & 1)) continue;
        variables ^= (uint64_t)1 << variable;
        fr_index_value digit = position;
        if (variables)
            position = fr__index_divide(&l->w, digit, l->fusion->extents[variable], true, &digit);
        fr__bind(l, variable, digit);
    }
}

void fr__lower_epilogue(fr_lowering *l, fr_index_value row,
                        const fr_index_value columns[FR_PRODUCT_RUN],
                        const fr_element elements[FR_PRODUCT_RUN])
{
    fr_writer *w = &l->w;
    const fr_fusion *fusion = l->fusion;
    uint64_t across = column_variables(fusion, fusion->product->term);
    bind_digits(l, fusion->root_variables & ~across, row);
    fr_address places[FR_MAX_OUTPUTS][FR_PRODUCT_RUN];
    fr_element values[FR_MAX_OUTPUTS][FR_PRODUCT_RUN];
    int count = fusion->output_count;
    for (int nth = 0; nth < FR_PRODUCT_RUN; nth++) {
        bind_digits(l, across, columns[nth]);
        fusion->product->value = elements[nth];
        fusion->product->time = w->s->clock;
        for (int i = 0; i < count; i++) {
            const fr_output *output = &fusion->outputs[i];
            values[i][nth] = fr__lower_use(l, output->value);
            fr_index_value at = fr__lower_form(l, output->address);
            at.valid = fr__ir_both(w->b, row.valid, columns[nth].valid);
            places[i][nth] = fr__address(w, fr__buffer_argument(w, output->term, true), at);
        }
    }
    /* Only now, since no load can move past a store. */
    for (int i = 0; i < count; i++)
        for (int nth = 0; nth < FR_PRODUCT_RUN; nth++)
            fr__store_element(w->b, fusion->outputs[i].term->dtype, FR_OP_NONE, places[i][nth],
                              values[i][nth]);
}
