/* Steps that compute nothing: sources, variables and loops. */
#include "backend/cpu/machine.h"

const fr_cpu_step *fr__step_constant(fr_machine *m, const fr_cpu_step *step)
{
    fr__set_uniform(&m->cells[step->out], step->bits);
    return step + 1;
}

/* A buffer's step has the type uint64. */
const fr_cpu_step *fr__step_argument(fr_machine *m, const fr_cpu_step *step)
{
    uint64_t bits = fr__integer_bits(step->type, (int64_t)m->arguments[step->bits]);
    fr__set_uniform(&m->cells[step->out], bits);
    return step + 1;
}

const fr_cpu_step *fr__step_local_buffer(fr_machine *m, const fr_cpu_step *step)
{
    fr__set_uniform(&m->cells[step->out], (uintptr_t)(m->locals + step->bits));
    return step + 1;
}

const fr_cpu_step *fr__step_group_id(fr_machine *m, const fr_cpu_step *step)
{
    fr__set_uniform(&m->cells[step->out], m->group);
    return step + 1;
}

const fr_cpu_step *fr__step_local_id(fr_machine *m, const fr_cpu_step *step)
{
    m->cells[step->out] =
        (fr_cell){.stride = 1, .form = m->lane_count > 1 ? FR_AFFINE : FR_UNIFORM};
    return step + 1;
}

/* VARIABLE and GET. */
const fr_cpu_step *fr__step_copy(fr_machine *m, const fr_cpu_step *step)
{
    fr__share_cell(m, &m->cells[step->out], &m->cells[step->in[0]]);
    return step + 1;
}

const fr_cpu_step *fr__step_set(fr_machine *m, const fr_cpu_step *step)
{
    fr_cell *variable = &m->cells[step->in[0]];
    fr__release_cell(m, variable);
    fr__share_cell(m, variable, &m->cells[step->in[1]]);
    return step + 1;
}

/* A value that is the same in every lane need not have the uniform form. */
static int64_t first_lane(const fr_cell *cell, fr_dtype type)
{
    bool is_spread = cell->form == FR_LANES;
    return fr__index_number(
        is_spread ? fr__read_bits(cell->lanes, fr__lane_size(type)) : cell->bits, type);
}

/* Turns are counted in advance, so that the counter never has to pass its type's limit. The
 * increment is kept in the END's cell. */
const fr_cpu_step *fr__step_loop(fr_machine *m, const fr_cpu_step *step)
{
    const fr_cpu_step *end_step = step + step->distance;
    int64_t begin = first_lane(&m->cells[step->in[0]], step->type);
    int64_t end = first_lane(&m->cells[step->in[1]], step->type);
    int64_t increment = first_lane(&m->cells[step->in[2]], step->type);
    if (begin >= end || increment <= 0) return end_step + 1;
    fr_cell *counter = &m->cells[step->out];
    fr__set_uniform(counter, fr__integer_bits(step->type, begin));
    counter->turns_left = ((uint64_t)end - (uint64_t)begin - 1) / (uint64_t)increment;
    m->cells[end_step->out].bits = (uint64_t)increment;

    uint64_t turns = counter->turns_left < INT32_MAX ? counter->turns_left + 1 : INT32_MAX;
    fr__spend(m, (int64_t)(turns * step->turn_cost));
    return step + 1;
}

const fr_cpu_step *fr__step_end(fr_machine *m, const fr_cpu_step *step)
{
    fr_cell *counter = &m->cells[step->in[0]];
    if (counter->turns_left-- == 0) return step + 1;
    counter->bits += m->cells[step->out].bits;
    if (step->operand_type == FR_INT32) counter->bits = (uint32_t)counter->bits;
    return step - step->distance + 1;
}

/* Exists for its `last_uses`. */
const fr_cpu_step *fr__step_nothing(fr_machine *m, const fr_cpu_step *step)
{
    (void)m;
    return step + 1;
}
