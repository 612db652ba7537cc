/* Lays an interpreter out in its memory, and runs groups as batches of items. */
#include "backend/cpu/custom/state.h"

/* Offsets in the interpreter's memory. */
typedef struct {
    size_t cells, counts, locals, registers, end;
} layout;

static size_t whole_lines(size_t bytes)
{
    return (bytes + FR_CACHE_LINE - 1) / FR_CACHE_LINE * FR_CACHE_LINE;
}

static layout lay_out(const fr_decoded *d)
{
    layout at;
    at.cells = whole_lines(sizeof(fr_interpreter) + (d->depth + 1) * sizeof(fr_lane_set));
    at.counts = at.cells + d->cell_count * sizeof(fr_cell);
    at.locals = whole_lines(at.counts + 2 * sizeof(uint32_t) * d->register_count);
    at.registers = whole_lines(at.locals + d->local_bytes + d->batch_items * d->private_bytes);
    at.end = at.registers + d->register_count * fr__register_bytes(d->batch_items);
    return at;
}

size_t fr__interpreter_bytes(const fr_decoded *decoded)
{
    return lay_out(decoded).end;
}

static void run_steps(fr_machine *m, const fr_cpu_step *step, const fr_cpu_step *end)
{
    while (step != end) {
        fr__release_cell(m, &m->cells[step->out]);
        step = step->run(m, step);
    }
}

fr_interpreter *fr__interpreter_start(const fr_decoded *decoded, const uint64_t *arguments,
                                      fr_parallel_job *job, char *memory)
{
    layout at = lay_out(decoded);
    fr_interpreter *it = memset(memory, 0, at.counts);
    int64_t batches =
        job ? fr__ceil_div(job->count * decoded->group_size, decoded->batch_items) : 0;
    it->decoded = decoded;
    it->machine = (fr_machine){
        .cells = (fr_cell *)(memory + at.cells),
        .loops = decoded->loops,
        .arguments = arguments,
        .group_count = (uint32_t)fr__lesser(batches, UINT32_MAX),
        .allowance = job ? 0 : INT64_MAX,
        .job = job,
        .locals = memory + at.locals,
        .registers = memory + at.registers,
        .register_bytes = fr__register_bytes(decoded->batch_items),
        .holders = (uint32_t *)(memory + at.counts),
        .freed = (uint32_t *)(memory + at.counts) + decoded->register_count,
        .first_unused = FR_SPARE_REGISTERS,
    };
    fr__set_uniform(&it->machine.cells[FR_CELL_TRUE], FR_TRUE);
    run_steps(&it->machine, decoded->steps, decoded->body);
    return it;
}

void fr__interpret_groups(fr_interpreter *it, uint32_t first, uint32_t end)
{
    const fr_decoded *d = it->decoded;
    fr_machine *m = &it->machine;
    int64_t item = (int64_t)first * d->group_size, last = (int64_t)end * d->group_size;
    for (; item < last; item += d->batch_items) {
        m->group = (uint32_t)(item / d->group_size);
        it->first_item = (uint32_t)(item % d->group_size);
        m->lane_count = (uint32_t)fr__lesser(d->batch_items, last - item);
        m->blocks = (uint32_t)fr__ceil_div(m->lane_count, FR_BLOCK);
        m->spent = 0;
        fr__spend_on_lanes(m, d->item_cost);
        fr__activate_all(it);
        run_steps(m, d->body, d->end);
    }
}

/* Gives each lane (first + lane) / period % limit, the least of them being `least`. */
static void count_off(fr_machine *m, fr_cell *cell, uint32_t first, uint32_t period, uint32_t limit,
                      uint32_t least)
{
    uint32_t id = first / period % limit, phase = first % period;
    if (phase + m->lane_count <= period || limit == 1) {
        fr__set_uniform(cell, least + id);
    } else if (period == 1 && m->lane_count <= limit - id) {
        *cell = (fr_cell){.bits = least + id, .stride = 1, .form = FR_AFFINE};
    } else {
        uint32_t *lanes = fr__new_lanes(m, cell);
        for (uint32_t lane = 0; lane < m->lane_count; lane++) {
            lanes[lane] = least + id;
            if (++phase < period) continue;
            phase = 0;
            id = id + 1 < limit ? id + 1 : 0;
        }
    }
}

const fr_cpu_step *fr__custom_step_group_id(fr_machine *m, const fr_cpu_step *step)
{
    const fr_interpreter *it = fr__interpreter_of(m);
    count_off(m, &m->cells[step->out], it->first_item, it->decoded->group_size, UINT32_MAX,
              m->group);
    return step + 1;
}

const fr_cpu_step *fr__custom_step_local_id(fr_machine *m, const fr_cpu_step *step)
{
    const fr_interpreter *it = fr__interpreter_of(m);
    const uint32_t *shape = it->decoded->group_shape;
    uint32_t period = 1;
    for (uint64_t dimension = 0; dimension < step->bits; dimension++)
        period *= shape[dimension];
    count_off(m, &m->cells[step->out], it->first_item, period, shape[step->bits], 0);
    return step + 1;
}
