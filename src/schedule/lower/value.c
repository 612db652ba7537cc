/* The IR for indices and uses. */
#include "graph/layout.h"
#include "schedule/lower/lower.h"

#include <stdlib.h>

static bool is_same_index(fr_index_value x, fr_index_value y)
{
    return x.base == y.base && x.valid == y.valid && x.constant == y.constant;
}

void fr__bind(fr_lowering *l, int variable, fr_index_value value)
{
    if (is_same_index(l->bound[variable], value) && l->bound_at[variable]) return;
    l->bound[variable] = value;
    l->bound_at[variable] = ++l->w.s->clock;
}

static bool is_fresh(const fr_lowering *l, uint64_t time, uint64_t variables)
{
    while (variables)
        if (time < l->bound_at[fr__pop_variable(&variables)]) return false;
    return time >= l->began_at;
}

fr_value fr__are_valid(fr_lowering *l, uint64_t variables)
{
    fr_value valid = 0, last = 0;
    while (variables) {
        fr_value next = l->bound[fr__pop_variable(&variables)].valid;
        if (next != last) valid = fr__ir_both(l->w.b, valid, next);
        last = next;
    }
    return valid;
}

/* Notes an index that is out of range, as the nearest int32. It is never 0, which is in range. */
static void note_bad_index(fr_lowering *l, const fr_term *checker, fr_value index, fr_value is_bad)
{
    fr_ir_builder *b = l->w.b;
    fr_dtype type = fr__ir_type(b, index);
    if (fr__dtypes[type].size >= sizeof(int32_t) && type != FR_INT32)
        index = fr__ir_with(b, FR_OP_MIN, index, INT32_MAX);
    if (type == FR_INT64) index = fr__ir_with(b, FR_OP_MAX, index, INT32_MIN);
    fr_index_value at = fr__index_of(fr__check_number_argument(&l->w, checker->check), 1);
    at.valid = is_bad;
    fr_ir_region current = b->region;
    b->region = fr__ir_deeper(b, 0, is_bad);
    fr_address address = fr__address(&l->w, fr__checks_argument(&l->w), at);
    fr__ir_atomic(b, FR_OP_NONE, address, fr__ir_cast(b, FR_INT32, index));
    b->region = current;
}

static fr_index_value lower_lookup(fr_lowering *l, const fr_atom *atom)
{
    fr_ir_builder *b = l->w.b;
    fr_value is_real = 0; /* The index is an element of its array, not a masked load's zero. */
    for (int axis = 0; axis < atom->use->term->rank; axis++)
        is_real = fr__ir_both(b, is_real, fr__lower_form(l, atom->use->index[axis]).valid);
    fr_value given = fr__lower_use(l, atom->use).part[0];
    fr_dtype given_type = atom->use->term->dtype;
    bool is_narrow = l->w.index_type == FR_INT32 &&
                     (given_type == FR_INT32 || fr__dtypes[given_type].size < sizeof(int32_t));
    fr_dtype type = is_narrow ? FR_INT32 : FR_INT64,
             unsigned_type = is_narrow ? FR_UINT32 : FR_UINT64;

    fr_value index = fr__ir_cast(b, type, given),
             extent = fr__ir_cast(b, type, fr__size_argument(&l->w, atom->extent));
    if (fr__is_kind(given_type, FR_KIND_SIGNED)) {
        fr_value is_negative = fr__ir_with(b, FR_OP_LT, index, 0);
        index = fr__ir_select(b, is_negative, fr__ir_binary(b, FR_OP_ADD, index, extent), index);
    }
    fr_value as_unsigned = fr__ir_cast(b, unsigned_type, index);
    fr_value is_in_range =
        fr__ir_binary(b, FR_OP_LT, as_unsigned, fr__ir_cast(b, unsigned_type, extent));
    if (atom->term->check != FR_NONE)
        note_bad_index(l, atom->term, given,
                       fr__ir_both(b, is_real, fr__ir_unary(b, FR_OP_NOT, is_in_range)));
    fr_index_value result = fr__index_of(fr__ir_cast(b, l->w.index_type, index), 1);
    result.valid = fr__ir_both(b, is_real, is_in_range);
    return result;
}

static fr_index_value lower_window(fr_lowering *l, const fr_atom *atom)
{
    fr_index_value x = fr__lower_form(l, atom->operand);
    if (atom->operand->least < 0)
        x.valid = fr__ir_both(l->w.b, x.valid, fr__index_is_natural(&l->w, x));
    if (atom->operand->most >= atom->extent)
        x.valid = fr__ir_both(l->w.b, x.valid, fr__index_is_below(&l->w, x, atom->extent));
    return x;
}

static fr_index_value lower_bound(fr_lowering *l, fr_binding_kind kind, const fr_atom *atom,
                                  int64_t factor)
{
    return fr__index_of(fr__bound_argument(&l->w, (fr_binding){kind, atom->term->node, atom->which},
                                           l->w.index_type),
                        factor);
}

static fr_index_value compute_atom(fr_lowering *l, const fr_atom *atom)
{
    fr_index_value quotient, remainder;
    switch (atom->kind) {
    case FR_ATOM_VARIABLE: return l->bound[atom->which];
    case FR_ATOM_OFFSET: return lower_bound(l, FR_BIND_OFFSET, atom, atom->term->offset_class);
    case FR_ATOM_START:
        return lower_bound(l, FR_BIND_START, atom,
                           atom->term->attributes[atom->term->rank + atom->which]);
    case FR_ATOM_WINDOW: return lower_window(l, atom);
    case FR_ATOM_LOOKUP: return lower_lookup(l, atom);
    default:
        quotient = fr__index_divide(&l->w, fr__lower_form(l, atom->operand), atom->extent, true,
                                    &remainder);
        return atom->kind == FR_ATOM_QUOTIENT ? quotient : remainder;
    }
}

fr_index_value fr__lower_form(fr_lowering *l, const fr_form *form)
{
    fr_index_value sum = fr__index_constant(form->constant);
    if (llabs(form->constant) > FR_SMALL_EXTENT) {
        int64_t aligned = form->constant & -FR_MAX_VECTOR;
        sum = fr__index_of(fr__size_argument(&l->w, aligned), FR_MAX_VECTOR);
        sum.constant = form->constant - aligned;
    }
    for (int i = 0; i < form->count; i++) {
        fr_atom *atom = form->multiples[i].atom;
        if (!is_fresh(l, atom->time, atom->variables)) {
            atom->value = compute_atom(l, atom);
            atom->time = l->w.s->clock;
        }
        sum = fr__index_add(&l->w, sum, form->multiples[i].coefficient, atom->value);
    }
    return sum;
}

static fr_element lower_constant(fr_lowering *l, const fr_term *term)
{
    fr_dtype type = fr__register_type(term->dtype);
    fr_element x = {0};
    for (int part = 0; part < fr__part_count(term->dtype); part++) {
        fr_binding binding = {FR_BIND_SCALAR, term->node, part};
        if (term->kind == FR_NODE_SCALAR)
            x.part[part] =
                fr__ir_cast(l->w.b, type,
                            fr__bound_argument(&l->w, binding, type == FR_BOOL ? FR_UINT8 : type));
        else
            x.part[part] = fr__ir_constant(
                l->w.b, type, term->kind == FR_NODE_LITERAL ? (uint64_t)term->attributes[part] : 0);
    }
    return x;
}

/* What a loop gave, and the variables that it was given. The IR shares equal expressions by
 * itself, but not equal loops. */
typedef struct fr_loop_memo {
    struct fr_loop_memo *next;
    fr_element value;
    fr_index_value bound[];
} loop_memo;

static bool matches(const fr_lowering *l, const loop_memo *memo, uint64_t variables)
{
    for (int i = 0; variables; i++)
        if (!is_same_index(memo->bound[i], l->bound[fr__pop_variable(&variables)])) return false;
    return true;
}

static void remember(fr_lowering *l, fr_use *use, fr_element value)
{
    size_t count = (size_t)__builtin_popcountll(use->variables);
    loop_memo *memo =
        fr__take(l->w.s, &l->w.s->arena, 1, sizeof *memo + count * sizeof(fr_index_value));
    memo->next = use->memos;
    memo->value = value;
    uint64_t variables = use->variables;
    for (int i = 0; variables; i++)
        memo->bound[i] = l->bound[fr__pop_variable(&variables)];
    use->memos = memo;
}

/* Takes in the elements under the loops from `level` inward, in order. */
static fr_element fold_in_order(fr_lowering *l, fr_use *use, int level, fr_element state)
{
    if (level == use->loop_count)
        return fr__reduction_step(l, use, state, fr__reduction_item(l, use), 0);
    int variable = use->loops[level];
    int64_t extent = l->fusion->extents[variable], unrolled = extent;
    fr_index_value outer = l->bound[variable], index = fr__index_constant(0);
    fr_carried carried = {&state, .count = 1};
    bool is_looped = l->w.is_general || !fr__is_unrolled(l->w.s, use->term);
    if (is_looped) {
        bool is_light = level + 1 == use->loop_count && use->term->in[0]->cost <= 32 &&
                        !l->w.s->is_cpu && !l->w.is_general;
        unrolled = is_light && extent % FR_MAX_VECTOR == 0 ? FR_MAX_VECTOR : 1;
        fr_value end = fr__size_argument(&l->w, extent);
        index =
            fr__index_of(fr__open_loop(l, &carried, fr__size(&l->w, 0), end, unrolled), unrolled);
    }
    for (; index.constant < unrolled; index.constant++) {
        fr__bind(l, variable, index);
        state = fold_in_order(l, use, level + 1, state);
    }
    if (is_looped) fr__close_loop(l, &carried);
    fr__bind(l, variable, outer);
    return state;
}

static fr_element lower_sequential(fr_lowering *l, fr_use *use)
{
    for (const loop_memo *memo = use->memos; memo; memo = memo->next)
        if (matches(l, memo, use->variables)) return memo->value;
    fr_ir_builder *b = l->w.b;
    fr_ir_region current = b->region;
    b->region = 0;
    for (uint64_t variables = use->variables; variables;) {
        fr_index_value bound = l->bound[fr__pop_variable(&variables)];
        b->region = fr__ir_deeper(b, fr__ir_deeper(b, b->region, bound.base), bound.valid);
    }
    fr_element value = fr__reduction_end(
        l, use, fold_in_order(l, use, 0, fr__reduction_start(l, use)), &(fr_team){.size = 1});
    b->region = current;
    remember(l, use, value);
    return value;
}

/* Its inputs have their values, unless it is a reduction. */
static fr_element compute_use(fr_lowering *l, fr_use *use)
{
    fr_ir_builder *b = l->w.b;
    const fr_term *term = use->term;
    if (use->is_loaded) {
        fr_value buffer = fr__buffer_argument(&l->w, term, false);
        return fr__load_element(b, term->dtype,
                                fr__address(&l->w, buffer, fr__lower_form(l, use->form)));
    }
    if (fr__is_reduction(term))
        return term->is_sequential ? lower_sequential(l, use) : use->results[l->row];

    fr_element in[FR_MAX_INPUTS] = {0};
    for (int i = 0; i < term->input_count; i++)
        in[i] = use->in[i]->value;
    switch (term->kind) {
    case FR_NODE_SCALAR:
    case FR_NODE_LITERAL:
    case FR_NODE_UNDEFINED: return lower_constant(l, term);
    case FR_NODE_IOTA:
        return (fr_element){
            {fr__ir_cast(b, FR_INT64, fr__index_whole(&l->w, fr__lower_form(l, use->form)))}};
    case FR_NODE_MAP: return fr__apply(b, term->op, term->in[0]->dtype, term->dtype, in);
    case FR_NODE_COMPLEX: return (fr_element){{in[0].part[0], in[1].part[0]}};
    case FR_NODE_PART: return (fr_element){{in[0].part[term->axis]}};
    case FR_NODE_CONCAT: {
        fr_value is_first =
            fr__index_is_below(&l->w, fr__lower_form(l, use->form), term->in[0]->shape[term->axis]);
        return fr__choose(b, is_first, in[0], in[1]);
    }
    /* The indices are checked even if what they index does not depend on them. */
    case FR_NODE_GATHER: fr__lower_form(l, use->form); return in[0];
    default: return in[0];
    }
}

/* An input that must be lowered first. A gather's indices come before what they index. */
static fr_use *stale_input(const fr_lowering *l, const fr_use *use)
{
    if (use->is_loaded || fr__is_reduction(use->term)) return NULL;
    for (int i = 0; i < use->term->input_count; i++) {
        fr_use *input = use->in[use->term->kind == FR_NODE_GATHER ? 1 - i : i];
        if (!is_fresh(l, input->time, input->variables)) return input;
    }
    return NULL;
}

/* Depth first, with the way back threaded through the uses, so that long chains cost no stack. */
fr_element fr__lower_use(fr_lowering *l, fr_use *wanted)
{
    if (is_fresh(l, wanted->time, wanted->variables)) return wanted->value;
    wanted->caller = NULL;
    for (fr_use *use = wanted; use;) {
        fr_use *input = stale_input(l, use);
        if (input) {
            input->caller = use;
            use = input;
        } else {
            use->value = compute_use(l, use);
            use->time = l->w.s->clock;
            use = use->caller;
        }
    }
    return wanted->value;
}
