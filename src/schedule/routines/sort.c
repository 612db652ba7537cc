/* Chooses the kernels of a GPU's sort, and their shapes. */
#include "schedule/rewrite.h"
#include "schedule/routines/sort_steps.h"

enum {
    /* Elements for an item. More take registers, and time to compile, but a GPU writes the longer
     * runs that they make much faster. */
    FEW_PER_ITEM = 8,
    MANY_PER_ITEM = 16,
    SHIFT_BYTES = 4 * FR_DIGITS, /* Of local memory, besides the tile. */
};

static bool fits(const fr_capabilities *has, const fr_routine *routine, const fr_sort_step *step)
{
    int64_t bytes = 4 * fr__tile_words(routine, step) + SHIFT_BYTES +
                    (int64_t)FR_TEAM_BYTES_AN_ITEM * step->group_size;
    return bytes <= (int64_t)has->local_memory_bytes;
}

/* The largest tile that the device has room for. */
static fr_sort_step largest_tile(const fr_capabilities *has, const fr_routine *routine)
{
    fr_sort_step step = {.group_size =
                             (int)fr__floor_pow2(fr__lesser(FR_DIGITS, has->max_group_size))};
    for (;; step.group_size /= 2) {
        step.has_match = has->subgroup_size == FR_SORT_TEAM && step.group_size >= FR_SORT_TEAM;
        step.per_item = has->is_gpu ? FR_MOST_PER_ITEM : FEW_PER_ITEM;
        while (step.per_item > 1 && !fits(has, routine, &step))
            step.per_item--;
        if (step.group_size == 1 || fits(has, routine, &step)) return step;
    }
}

/* The next of a few sizes, so that there are few kernels. */
static fr_sort_step with_fewer_per_item(fr_sort_step step)
{
    step.per_item = (int)fr__floor_pow2(step.per_item - 1);
    return step;
}

/* Shrinks the tile while it holds the row. */
static fr_sort_step fitted_to_row(fr_sort_step step, int64_t length)
{
    for (;;) {
        fr_sort_step smaller = step;
        bool is_round = step.per_item == fr__floor_pow2(step.per_item);
        if (step.group_size > FR_SORT_TEAM && is_round && step.per_item <= MANY_PER_ITEM)
            smaller.group_size /= 2;
        else if (step.per_item > FEW_PER_ITEM)
            smaller = with_fewer_per_item(step);
        else
            return step;
        if (fr__tile_length(&smaller) < length) return step;
        step = smaller;
    }
}

/* Shrinks the tile until there is one for each compute unit. */
static fr_sort_step fitted_to_device(const fr_scheduler *s, const fr_routine *routine,
                                     fr_sort_step step)
{
    while (step.per_item > FEW_PER_ITEM &&
           routine->batch * fr__ceil_div(routine->n, fr__tile_length(&step)) < s->units)
        step = with_fewer_per_item(step);
    return step;
}

typedef void lowering(fr_scheduler *s, const fr_term *term, fr_step *step, fr_ir *ir);

static fr_term *add_step(fr_scheduler *s, fr_term *term, lowering *lower, fr_sort_step step)
{
    fr_sort_step *settings = FR_SCRATCH(s, fr_sort_step, 1);
    *settings = step;
    term->settings = settings;
    term->lower = lower;
    fr__add_launch(s, term);
    return term;
}

static fr_term *new_words(fr_scheduler *s, const fr_routine *routine, int64_t count, fr_term *input)
{
    fr_term *term =
        fr__new_term(s, FR_NODE_ROUTINE, FR_OP_NONE, FR_UINT32, (fr_ints){&count, 1}, input);
    term->routine = routine;
    return term;
}

static void add_passes(fr_scheduler *s, fr_term *term, const fr_routine *routine, fr_sort_step step)
{
    step.tiles = fr__ceil_div(routine->n, fr__tile_length(&step));
    int64_t staged = fr__entry_words(routine) * routine->batch * routine->n;
    int64_t runs = routine->batch * step.tiles * FR_DIGITS;
    fr_term *x = term->in[0];
    for (; step.first_bit < fr__key_bits(routine); step.first_bit += FR_DIGIT_BITS) {
        step.reads_input = step.first_bit == 0;
        step.writes_result = step.first_bit + FR_DIGIT_BITS == fr__key_bits(routine);
        fr_term *ends = add_step(s, new_words(s, routine, runs, x), fr__lower_sort_ends, step);
        fr_term *shifts =
            add_step(s, new_words(s, routine, runs, ends), fr__lower_sort_shifts, step);
        x = step.writes_result ? term : new_words(s, routine, staged, NULL);
        x->in[0] = ends->in[0];
        x->in[x->input_count++] = shifts;
        add_step(s, x, fr__lower_sort_moves, step);
    }
}

void fr__generate_sort(fr_scheduler *s, fr_term *term, const fr_routine *routine)
{
    fr_sort_step step = largest_tile(&s->device->capabilities, routine);
    step.tiles = 1;
    step.reads_input = step.writes_result = true;
    if (routine->n <= step.group_size / 2)
        add_step(s, term, fr__lower_short_sort, step);
    else if (routine->n <= fr__tile_length(&step))
        add_step(s, term, fr__lower_tile_sort, fitted_to_row(step, routine->n));
    else
        add_passes(s, term, routine, fitted_to_device(s, routine, step));
}
