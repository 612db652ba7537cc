/* Steps that decide which lanes are active, and those that depend on it. */
#include "backend/cpu/custom/state.h"

/* Compilers vectorise a loop over this where they would not one that shifts. */
#define FOUR_BITS(n) 1u << (n), 2u << (n), 4u << (n), 8u << (n)
static const uint32_t lane_bits[FR_WORD_LANES] = {FOUR_BITS(0),  FOUR_BITS(4),  FOUR_BITS(8),
                                                  FOUR_BITS(12), FOUR_BITS(16), FOUR_BITS(20),
                                                  FOUR_BITS(24), FOUR_BITS(28)};

static uint32_t lanes_below(uint32_t bound, uint32_t word)
{
    int64_t count = (int64_t)bound - (int64_t)word * FR_WORD_LANES;
    return count <= 0 ? 0 : count >= FR_WORD_LANES ? UINT32_MAX : (1u << count) - 1;
}

static uint32_t true_lanes(const fr_cell *predicate, uint32_t word)
{
    if (predicate->form == FR_RANGE)
        return lanes_below(predicate->range.to, word) & ~lanes_below(predicate->range.from, word);
    const uint32_t *lanes = (const uint32_t *)predicate->lanes + word * FR_WORD_LANES;
    uint32_t bits = 0;
    _Pragma("GCC unroll 1") for (size_t i = 0; i < FR_WORD_LANES; i++) bits |=
        lanes[i] & lane_bits[i];
    return bits;
}

const fr_lane_set *fr__active_where(const fr_interpreter *it, const fr_cell *predicate,
                                    fr_lane_set *some)
{
    some->count = 0;
    if (predicate->form == FR_UNIFORM) return predicate->bits ? &it->active : some;
    for (uint32_t w = 0; w < it->word_count; w++) {
        some->words[w] = it->active.words[w] ? it->active.words[w] & true_lanes(predicate, w) : 0;
        some->count += (uint32_t)__builtin_popcount(some->words[w]);
    }
    return some->count == it->active.count ? &it->active : some;
}

fr_lane_range fr__span_of(const fr_interpreter *it, const fr_lane_set *set)
{
    uint32_t first = 0, last = it->word_count - 1;
    while (!set->words[first])
        first++;
    while (!set->words[last])
        last--;
    return (fr_lane_range){first * FR_WORD_LANES + (uint32_t)__builtin_ctz(set->words[first]),
                           (last + 1) * FR_WORD_LANES - (uint32_t)__builtin_clz(set->words[last])};
}

static void note_active_lanes(fr_interpreter *it)
{
    it->machine.cells[FR_CELL_SPAN] =
        (fr_cell){.range = fr__span_of(it, &it->active), .form = FR_RANGE};
    it->has_active_cell = false;
}

void fr__activate_all(fr_interpreter *it)
{
    it->active.count = it->machine.lane_count;
    it->word_count = (uint32_t)fr__ceil_div(it->active.count, FR_WORD_LANES);
    for (uint32_t w = 0; w < it->word_count; w++)
        it->active.words[w] = lanes_below(it->active.count, w);
    note_active_lanes(it);
}

static void move_lanes(const fr_interpreter *it, fr_lane_set *to, fr_lane_set *from)
{
    for (uint32_t w = 0; w < it->word_count; w++)
        to->words[w] = from->words[w] | (to->count ? to->words[w] : 0);
    to->count += from->count;
    from->count = 0;
}

const fr_cpu_step *fr__custom_step_if(fr_machine *m, const fr_cpu_step *step)
{
    fr_interpreter *it = fr__interpreter_of(m);
    fr_lane_set some, *others = &it->waiting[step->depth];
    if (fr__active_where(it, &m->cells[step->in[0]], &some) == &it->active) return step + 1;
    if (!some.count) return step + step->skip + 1;
    for (uint32_t w = 0; w < it->word_count; w++) {
        others->words[w] = it->active.words[w] & ~some.words[w];
        it->active.words[w] = some.words[w];
    }
    others->count = it->active.count - some.count;
    it->active.count = some.count;
    note_active_lanes(it);
    return step + 1;
}

const fr_cpu_step *fr__custom_step_leave(fr_machine *m, const fr_cpu_step *step)
{
    fr_interpreter *it = fr__interpreter_of(m);
    move_lanes(it, &it->waiting[step->depth], &it->active);
    return step + step->skip;
}

const fr_cpu_step *fr__custom_step_again(fr_machine *m, const fr_cpu_step *step)
{
    if (!fr__interpreter_of(m)->active.count) return step + 1;
    fr__spend_on_lanes(m, step->turn_cost);
    return step - step->distance;
}

const fr_cpu_step *fr__custom_step_join(fr_machine *m, const fr_cpu_step *step)
{
    fr_interpreter *it = fr__interpreter_of(m);
    if (it->waiting[step->depth].count) {
        move_lanes(it, &it->active, &it->waiting[step->depth]);
        note_active_lanes(it);
    }
    return step + (it->active.count ? 1 : step->skip);
}

const fr_cpu_step *fr__custom_step_count(fr_machine *m, const fr_cpu_step *step)
{
    fr__set_uniform(&m->cells[step->out], fr__interpreter_of(m)->active.count);
    return step + 1;
}

static void make_active_cell(fr_interpreter *it)
{
    fr_machine *m = &it->machine;
    fr_cell *cell = &m->cells[FR_CELL_ACTIVE];
    fr_lane_range span = m->cells[FR_CELL_SPAN].range;
    it->has_active_cell = true;
    fr__release_cell(m, cell);
    if (span.to - span.from == it->active.count) {
        *cell = (fr_cell){.range = span, .form = FR_RANGE};
        return;
    }
    uint32_t *lanes = fr__new_lanes(m, cell);
    for (uint32_t w = 0; w < it->word_count; w++, lanes += FR_WORD_LANES) {
        uint32_t word = it->active.words[w];
        for (size_t i = 0; i < FR_WORD_LANES; i++)
            lanes[i] = word & lane_bits[i] ? FR_TRUE : 0;
    }
}

/* When every lane that has the variable sets it, it takes the value's form, however cheap. */
const fr_cpu_step *fr__custom_step_set(fr_machine *m, const fr_cpu_step *step)
{
    fr_interpreter *it = fr__interpreter_of(m);
    fr_cell *result = &m->cells[step->out], *variable = &m->cells[step->in[2]];
    if (it->active.count == m->cells[step->in[3]].bits) {
        fr__share_cell(m, result, &m->cells[step->in[1]]);
    } else {
        if (!it->has_active_cell) make_active_cell(it);
        fr__step_select(m, step);
    }
    fr__release_cell(m, variable);
    fr__share_cell(m, variable, result);
    return step + 1;
}

static uint32_t first_inactive_lane(const fr_interpreter *it)
{
    uint32_t w = 0;
    while (it->active.words[w] == UINT32_MAX)
        w++;
    return w * FR_WORD_LANES + (uint32_t)__builtin_ctz(~it->active.words[w]);
}

/* The batch is one whole group, in lockstep, so there is nothing to wait for. */
const fr_cpu_step *fr__custom_step_barrier(fr_machine *m, const fr_cpu_step *step)
{
    fr_interpreter *it = fr__interpreter_of(m);
    if (it->active.count == m->lane_count) return step + 1;
    fr_report *report = (fr_report *)(uintptr_t)m->arguments[FR_WORD_REPORT];
    uint32_t none = FR_MISHAP_NONE;
    if (__atomic_compare_exchange_n(&report->mishap, &none, FR_MISHAP_DIVERGENT, false,
                                    __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
        report->site = (uint32_t)step->bits;
        report->group = m->group;
        report->item = first_inactive_lane(it);
    }
    for (uint32_t depth = 0; depth <= it->decoded->depth; depth++)
        it->waiting[depth].count = 0;
    return it->decoded->end;
}
