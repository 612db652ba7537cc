/* The running states of reductions, and loops that carry them. */
#include "schedule/lower/lower.h"
#include "schedule/lower/signals.h"

static bool finds_position(const fr_use *reduction)
{
    return reduction->term->kind == FR_NODE_ARG_REDUCE;
}

/* A sum starts from +0, as NumPy's does. A position starts from 0, which is right if nothing beats
 * the identity. */
fr_element fr__reduction_start(fr_lowering *l, const fr_use *reduction)
{
    const fr_term *term = reduction->term;
    fr_element state = fr__identity(l->w.b, term->op, term->in[0]->dtype);
    for (int part = 0; term->op == FR_OP_ADD && part < fr__part_count(term->dtype); part++)
        state.part[part] = fr__ir_constant(l->w.b, fr__register_type(term->dtype), 0);
    if (finds_position(reduction))
        state.part[1] =
            fr__ir_constant(l->w.b, term->input_count == 2 ? FR_INT64 : l->w.index_type, 0);
    return state;
}

fr_element fr__reduction_item(fr_lowering *l, fr_use *reduction)
{
    fr_element item = fr__lower_use(l, reduction->in[0]);
    if (reduction->term->input_count == 2)
        item.part[1] = fr__lower_use(l, reduction->in[1]).part[0];
    else if (finds_position(reduction))
        item.part[1] = fr__index_whole(&l->w, fr__lower_form(l, reduction->form));
    return item;
}

/* Whether `later` is strictly more extreme than `best`, with NaN as the most extreme of all. */
static fr_value beats(fr_ir_builder *b, fr_op op, fr_value later, fr_value best)
{
    fr_value loses = op == FR_OP_MAX ? fr__ir_binary(b, FR_OP_LE, later, best)
                                     : fr__ir_binary(b, FR_OP_LE, best, later);
    fr_value wins = fr__ir_unary(b, FR_OP_NOT, loses);
    if (!fr__is_kind(fr__ir_type(b, best), FR_KIND_FLOAT)) return wins;
    return fr__ir_both(b, wins, fr__ir_binary(b, FR_OP_EQ, best, best));
}

/* A square is never -0, so adding it to 0 changes nothing. */
static bool is_first_square(const fr_ir_builder *b, fr_value sum, fr_value x)
{
    const fr_instruction *start = fr__ir_at(b, sum), *added = fr__ir_at(b, x);
    return start->op == FR_OP_CONSTANT && start->bits == 0 && added->op == FR_OP_MUL &&
           added->in[0] == added->in[1];
}

fr_element fr__reduction_step(fr_lowering *l, const fr_use *reduction, fr_element state,
                              fr_element later, fr_value valid)
{
    fr_ir_builder *b = l->w.b;
    const fr_term *term = reduction->term;
    if (finds_position(reduction))
        return fr__choose(b,
                          fr__ir_both(b, valid, beats(b, term->op, later.part[0], state.part[0])),
                          later, state);
    /* A complex 1 does not leave an infinite product unchanged. */
    if (fr__needs_single_item(term))
        return fr__choose(b, valid, fr__combine(b, term->op, term->dtype, state, later), state);
    if (!valid && term->op == FR_OP_ADD && !later.part[1] &&
        is_first_square(b, state.part[0], later.part[0]))
        return later;
    later = fr__choose(b, valid, later, fr__identity(b, term->op, term->dtype));
    return fr__combine(b, term->op, term->dtype, state, later);
}

static fr_value across_group(fr_ir_builder *b, fr_op op, fr_value x, const fr_team *team)
{
    return fr__ir_team(b, FR_OP_TEAM_REDUCE, op, x, (uint32_t)team->size, (uint32_t)team->stride);
}

/* Every group of a gang combines the same totals in the same order, and so gets the same bits. */
static fr_value across_team(fr_writer *w, fr_op op, fr_value x, const fr_team *team)
{
    fr_ir_builder *b = w->b;
    if (team->size == 1) return x;
    x = across_group(b, op, x, team);
    if (!team->rank) return x;
    fr_dtype type = fr__ir_type(b, x);
    fr_board totals = fr__new_board(w, type, team->groups);
    fr_value group = fr__ir_cast(b, w->index_type, fr__ir_id(b, FR_OP_GROUP_ID));
    fr__publish(w, totals, group, fr__ir_with(b, FR_OP_LT, team->member, 1), x);
    fr_value peer =
        fr__ir_binary(b, FR_OP_ADD, fr__ir_binary(b, FR_OP_SUB, group, team->rank), team->member);
    fr_value has_peer = fr__ir_binary(b, FR_OP_LT, team->member, fr__size_argument(w, team->gang));
    x = fr__await(w, totals, peer, has_peer, fr__ir_constant(b, type, fr__identity_bits(op, type)));
    return across_group(b, op, x, team);
}

fr_element fr__reduction_end(fr_lowering *l, const fr_use *reduction, fr_element state,
                             const fr_team *team)
{
    fr_ir_builder *b = l->w.b;
    const fr_term *term = reduction->term;
    if (!finds_position(reduction)) {
        for (int part = 0; part < fr__part_count(term->dtype); part++)
            state.part[part] = across_team(&l->w, term->op, state.part[part], team);
        return state;
    }
    fr_value position = state.part[1];
    if (team->size > 1) {
        fr_value extreme = across_team(&l->w, term->op, state.part[0], team);
        fr_value has_lost = beats(b, term->op, extreme, state.part[0]);
        fr_value last = fr__identity(b, FR_OP_MIN, fr__ir_type(b, position)).part[0];
        position = across_team(&l->w, FR_OP_MIN, fr__ir_select(b, has_lost, last, position), team);
    }
    return (fr_element){{fr__ir_cast(b, FR_INT64, position)}};
}

static void read_states(fr_ir_builder *b, const fr_carried *carried)
{
    for (int i = 0; i < carried->count; i++)
        for (int part = 0; part < 2 && carried->variables[i].part[part]; part++)
            carried->states[i].part[part] = fr__ir_get(b, carried->variables[i].part[part]);
}

fr_value fr__open_loop(fr_lowering *l, fr_carried *carried, fr_value begin, fr_value end,
                       int64_t step)
{
    fr_ir_builder *b = l->w.b;
    carried->variables = FR_SCRATCH(l->w.s, fr_element, carried->count);
    for (int i = 0; i < carried->count; i++)
        for (int part = 0; part < 2 && carried->states[i].part[part]; part++)
            carried->variables[i].part[part] = fr__ir_variable(b, carried->states[i].part[part]);
    fr_value counter = fr__ir_loop(b, begin, end, fr__ir_integer(b, l->w.index_type, step));
    read_states(b, carried);
    return counter;
}

void fr__close_loop(fr_lowering *l, const fr_carried *carried)
{
    fr_ir_builder *b = l->w.b;
    for (int i = 0; i < carried->count; i++)
        for (int part = 0; part < 2 && carried->variables[i].part[part]; part++)
            fr__ir_set(b, carried->variables[i].part[part], carried->states[i].part[part]);
    fr__ir_end(b);
    read_states(b, carried);
}
