/* Binary search, with an item for each value. Every back end runs this kernel. */
#include "schedule/rewrite.h"
#include "schedule/routines/sorting.h"

enum { GROUP_SIZE = 256, MOST_KEYS = 3 };

/* What an element is ordered by, the most significant first. */
typedef struct {
    fr_value keys[MOST_KEYS];
    int count;
} ordering;

static fr_value nan_flag(fr_ir_builder *b, fr_dtype part, fr_value key)
{
    fr_value is_nan = fr__ir_with(b, FR_OP_EQ, key, (int64_t)fr__key_format(part).all);
    return fr__ir_cast(b, FR_INT32, is_nan);
}

static ordering load_ordering(fr_writer *w, const fr_term *input, fr_value index, fr_value valid)
{
    fr_ir_builder *b = w->b;
    fr_dtype part = fr__dtypes[input->dtype].part;
    fr_value re = fr__sort_key(b, part, fr__load_bits(w, input, index, 0, valid));
    if (part == input->dtype) return (ordering){{re}, 1};
    fr_value im = fr__sort_key(b, part, fr__load_bits(w, input, index, 1, valid));
    fr_value nan_class = fr__ir_with(b, FR_OP_MUL, nan_flag(b, part, re), 2);
    return (ordering){{fr__ir_binary(b, FR_OP_ADD, nan_class, nan_flag(b, part, im)), re, im}, 3};
}

/* `op` is LT or LE. */
static fr_value compare(fr_ir_builder *b, fr_op op, ordering x, ordering y)
{
    fr_value holds = fr__ir_binary(b, op, x.keys[x.count - 1], y.keys[x.count - 1]);
    for (int i = x.count - 2; i >= 0; i--)
        holds = fr__ir_select(b, fr__ir_binary(b, FR_OP_EQ, x.keys[i], y.keys[i]), holds,
                              fr__ir_binary(b, FR_OP_LT, x.keys[i], y.keys[i]));
    return holds;
}

/* The place is from `first` to `first + length`. Halving that takes the same steps for every value,
 * and reads within the row whatever it holds. */
static void lower_search(fr_scheduler *s, const fr_term *term, fr_step *step, fr_ir *ir)
{
    const fr_routine *routine = term->routine;
    fr_writer w = fr__begin_opaque_kernel(s, term);
    fr_ir_builder *b = w.b;
    int group_size = (int)fr__lesser(GROUP_SIZE, s->device->capabilities.max_group_size);
    fr_value index = fr__ir_with(b, FR_OP_MUL, fr__id_as_index(&w, FR_OP_GROUP_ID), group_size);
    index = fr__ir_binary(b, FR_OP_ADD, index, fr__id_as_index(&w, FR_OP_LOCAL_ID));
    fr_value count = fr__own_argument(&w, w.index_type, routine->batch);
    fr_value valid = fr__ir_binary(b, FR_OP_LT, index, count);
    ordering sought = load_ordering(&w, term->in[1], index, valid);

    fr_value zero = fr__size(&w, 0);
    fr_value first = fr__ir_variable(b, zero);
    fr_value length = fr__ir_variable(b, fr__own_argument(&w, w.index_type, routine->n));
    int halvings = 64 - __builtin_clzll((uint64_t)routine->n);
    fr__ir_loop(b, zero, fr__own_argument(&w, w.index_type, halvings), fr__size(&w, 1));
    fr_value start = fr__ir_get(b, first), left = fr__ir_get(b, length);
    fr_value half = fr__ir_with(b, FR_OP_SHR, left, 1);
    ordering middle = load_ordering(&w, term->in[0], fr__ir_binary(b, FR_OP_ADD, start, half), 0);
    fr_value is_later =
        compare(b, routine->variant == FR_SEARCH_RIGHT ? FR_OP_LE : FR_OP_LT, middle, sought);
    fr_value later = fr__ir_binary(b, FR_OP_ADD, start, fr__ir_binary(b, FR_OP_SUB, left, half));
    fr__ir_set(b, first, fr__ir_select(b, is_later, later, start));
    fr__ir_set(b, length, half);
    fr__ir_end(b);

    fr__store_bits(&w, term, index, valid, fr__ir_get(b, first));
    fr__writer_end(&w, group_size, fr__ceil_div(routine->batch, group_size), step, ir);
}

void fr__generate_search(fr_scheduler *s, fr_term *term, const fr_routine *routine)
{
    (void)routine;
    term->lower = lower_search;
    fr__add_launch(s, term);
}
