#include "schedule/lower/writer.h"

#include "schedule/lower/element.h"
#include "schedule/tiling/tiling.h"

#include <inttypes.h>
#include <stdlib.h>

typedef enum { SIZE, MULTIPLIER, SHIFT, OWN, CHECK, MEMORY, BINDING } argument_role;

/* An argument is made once for each role and key. So arrays of one layout share their address
 * arithmetic. */
typedef struct fr_known_argument {
    argument_role role;
    int64_t key;
    fr_step_argument source;
    fr_value value;
} known_argument;

fr_writer fr__writer_begin(fr_scheduler *s, bool is_wide, int reserved)
{
    s->builder.has_narrow_floats = s->device->capabilities.has_narrow_floats;
    return (fr_writer){s, &s->builder, is_wide ? FR_INT64 : FR_INT32,
                       .sizes_left = (int)s->device->capabilities.max_arguments - reserved};
}

static bool is_large(const fr_term *x)
{
    return x->size * fr__part_count(x->dtype) >= FR_NARROW_LIMIT || (x->flags & FR_SIGNED_LARGE);
}

fr_writer fr__begin_opaque_kernel(fr_scheduler *s, const fr_term *term)
{
    enum { BUFFERS_AND_OFFSETS = 5 };
    bool is_wide = is_large(term);
    for (int i = 0; i < term->input_count; i++)
        is_wide |= is_large(term->in[i]);
    return fr__writer_begin(s, is_wide, BUFFERS_AND_OFFSETS);
}

void fr__writer_end(fr_writer *w, int group_size, int64_t groups, fr_step *step, fr_ir *ir)
{
    if (groups > INT32_MAX)
        fr__give_up(w->s,
                    fr__error(FR_ERROR_LIMIT,
                              "a kernel needs %" PRId64 " work-groups, and the limit is 2^31 - 1",
                              groups));
    fr_step_argument *arguments = FR_PLANNED(w->s, fr_step_argument, w->argument_count);
    for (int i = 0; i < w->argument_count; i++)
        arguments[i] = w->arguments[i].source;
    *step = (fr_step){(uint32_t)groups, (uint32_t)w->argument_count, .arguments = arguments};
    fr_error *error = fr__ir_finish(w->b, (uint32_t)group_size, ir);
    if (error) fr__give_up(w->s, error);
}

/* A barrier keeps its place, and no real one has these fields. */
void fr__note_in_sketch(fr_writer *w, int x, int y, int z)
{
    if (w->is_sketch)
        fr__ir_add(w->b, (fr_instruction){FR_OP_BARRIER, .alignment = (uint32_t)x,
                                          .team_size = (uint32_t)y, .team_stride = (uint32_t)z});
}

int fr__memory_value(const fr_scheduler *s, const fr_term *term)
{
    return term->kind == FR_NODE_DATA ? term->buffer : s->plan->buffer_count + term->slot->region;
}

int fr__binding_value(fr_scheduler *s, fr_binding binding)
{
    fr_plan *plan = s->plan;
    s->bindings =
        fr__with_room(s, s->bindings, plan->binding_count, &s->binding_capacity, sizeof binding);
    s->bindings[plan->binding_count] = binding;
    return plan->buffer_count + plan->region_count + plan->binding_count++;
}

static const known_argument *find(const fr_writer *w, argument_role role, int64_t key)
{
    for (int i = 0; i < w->argument_count; i++)
        if (w->arguments[i].role == role && w->arguments[i].key == key) return &w->arguments[i];
    return NULL;
}

static fr_value add(fr_writer *w, known_argument argument)
{
    w->arguments = fr__with_room(w->s, w->arguments, w->argument_count, &w->argument_capacity,
                                 sizeof argument);
    w->arguments[w->argument_count++] = argument;
    return argument.value;
}

static fr_value memory_argument(fr_writer *w, int value, fr_dtype type, bool is_written)
{
    const known_argument *known = find(w, MEMORY, value);
    return known ? known->value
                 : add(w,
                       (known_argument){
                           MEMORY, value, {.value = value}, fr__ir_buffer(w->b, type, is_written)});
}

fr_value fr__buffer_argument(fr_writer *w, const fr_term *term, bool is_written)
{
    return memory_argument(w, fr__memory_value(w->s, term), fr__memory_type(term->dtype),
                           is_written);
}

fr_value fr__checks_argument(fr_writer *w)
{
    return memory_argument(w, w->s->plan->buffer_count + w->s->plan->check_region, FR_INT32, true);
}

fr_value fr__signals_argument(fr_writer *w)
{
    return memory_argument(w, w->s->plan->buffer_count + w->s->signal_region, FR_UINT64, true);
}

fr_value fr__bound_argument(fr_writer *w, fr_binding binding, fr_dtype type)
{
    /* A node has bindings of one kind only. */
    int64_t key = (int64_t)binding.node * FR_MAX_RANK + binding.which;
    const known_argument *known = find(w, BINDING, key);
    if (known) return known->value;
    return add(w, (known_argument){BINDING,
                                   key,
                                   {.value = fr__binding_value(w->s, binding)},
                                   fr__ir_parameter(w->b, type)});
}

/* Compiled in after all, once the arguments run out. */
static fr_value constant_argument(fr_writer *w, argument_role role, int64_t key, fr_dtype type,
                                  int64_t value)
{
    const known_argument *known = find(w, role, key);
    if (known) return known->value;
    if (w->sizes_left <= 0) return fr__ir_integer(w->b, type, value);
    w->sizes_left--;
    return add(w, (known_argument){role,
                                   key,
                                   {FR_NONE, .constant = fr__integer_bits(type, value)},
                                   fr__ir_parameter(w->b, type)});
}

fr_value fr__size_argument(fr_writer *w, int64_t size)
{
    return constant_argument(w, SIZE, size, w->index_type, size);
}

fr_value fr__own_argument(fr_writer *w, fr_dtype type, int64_t value)
{
    return constant_argument(w, OWN, w->argument_count, type, value);
}

fr_value fr__check_number_argument(fr_writer *w, int check)
{
    return constant_argument(w, CHECK, check, w->index_type, check);
}

static bool is_small(const fr_writer *w, int64_t size)
{
    return llabs(size) <= (w->is_general ? 1 : FR_SMALL_EXTENT);
}

/* The alignment, in elements, that is of any use. */
static int64_t useful_alignment(const fr_writer *w)
{
    return w->is_general ? 1 : FR_MAX_VECTOR;
}

fr_value fr__size(fr_writer *w, int64_t size)
{
    return is_small(w, size) ? fr__ir_integer(w->b, w->index_type, size)
                             : fr__size_argument(w, size);
}

static fr_index_value add_product(fr_writer *w, fr_index_value x, fr_index_value y,
                                  fr_value product, int64_t factor)
{
    x.valid = fr__ir_both(w->b, x.valid, y.valid);
    if (!product) return x;
    x.base = x.base ? fr__ir_binary(w->b, FR_OP_ADD, x.base, product) : product;
    x.factor = fr__lesser(x.factor, factor);
    return x;
}

fr_index_value fr__index_add_literal(fr_writer *w, fr_index_value x, int64_t scale,
                                     fr_index_value y)
{
    x.constant += scale * y.constant;
    return add_product(w, x, y, y.base ? fr__ir_with(w->b, FR_OP_MUL, y.base, scale) : 0,
                       fr__pow2_factor(scale * y.factor, FR_ANY_FACTOR));
}

fr_index_value fr__index_add(fr_writer *w, fr_index_value x, int64_t scale, fr_index_value y)
{
    if (is_small(w, scale) || (!y.base && !y.constant))
        return fr__index_add_literal(w, x, scale, y);
    /* Only the scale's share of the alignment is kept, and no more of it than an access can use. */
    fr_value product =
        fr__ir_binary(w->b, FR_OP_MUL, fr__index_whole(w, y), fr__size_argument(w, scale));
    return add_product(w, x, y, product, fr__pow2_factor(scale, useful_alignment(w)));
}

fr_value fr__index_whole(fr_writer *w, fr_index_value x)
{
    return x.base ? fr__ir_with(w->b, FR_OP_ADD, x.base, x.constant)
                  : fr__ir_integer(w->b, w->index_type, x.constant);
}

/* Rounds x down to a multiple of a power of two that divides both its base and `size`. */
static fr_index_value rounded_down(fr_writer *w, fr_index_value x, int64_t size)
{
    x.factor = fr__pow2_factor(size, fr__lesser(x.factor, useful_alignment(w)));
    fr__note_in_sketch(w, (int)x.factor, (int)(x.constant & (x.factor - 1)), 0);
    x.constant &= -x.factor;
    return x;
}

/* Granlund and Montgomery's division by multiplication, for n below 2^31. */
static fr_value divide_narrow(fr_writer *w, fr_value n, int64_t divisor, bool is_literal)
{
    int shift = __builtin_ctzll((uint64_t)fr__ceil_pow2(divisor));
    int64_t multiplier = ((((int64_t)1 << shift) - divisor) << 32) / divisor + 1;
    fr_value m = is_literal ? fr__ir_integer(w->b, FR_UINT32, multiplier)
                            : constant_argument(w, MULTIPLIER, divisor, FR_UINT32, multiplier);
    fr_value by = is_literal ? fr__ir_integer(w->b, FR_UINT32, shift)
                             : constant_argument(w, SHIFT, divisor, FR_UINT32, shift);
    n = fr__ir_cast(w->b, FR_UINT32, n);
    if (!is_literal || multiplier > 1)
        n = fr__ir_binary(w->b, FR_OP_ADD, fr__ir_binary(w->b, FR_OP_MULHI, n, m), n);
    return fr__ir_cast(w->b, FR_INT32, fr__ir_binary(w->b, FR_OP_SHR, n, by));
}

fr_index_value fr__index_divide(fr_writer *w, fr_index_value x, int64_t divisor,
                                bool is_compiled_in, fr_index_value *remainder)
{
    fr_index_value quotient = fr__index_constant(x.constant / divisor);
    *remainder = fr__index_constant(x.constant % divisor);
    if (x.base) {
        fr_index_value aligned = rounded_down(w, x, divisor);
        bool is_literal = is_compiled_in && is_small(w, divisor);
        fr_value n = fr__index_whole(w, aligned);
        fr_value d = is_literal ? fr__size(w, divisor) : fr__size_argument(w, divisor);
        fr_value q = w->index_type == FR_INT32 ? divide_narrow(w, n, divisor, is_literal)
                                               : fr__ir_binary(w->b, FR_OP_DIV, n, d);
        quotient = fr__index_of(q, 1);
        *remainder =
            fr__index_of(fr__ir_binary(w->b, FR_OP_SUB, n, fr__ir_binary(w->b, FR_OP_MUL, q, d)),
                         aligned.factor);
        remainder->constant = x.constant - aligned.constant;
    }
    quotient.valid = remainder->valid = x.valid;
    return quotient;
}

static fr_value known_predicate(fr_writer *w, bool holds)
{
    return holds ? 0 : fr__ir_integer(w->b, FR_BOOL, 0);
}

fr_value fr__index_is_below(fr_writer *w, fr_index_value x, int64_t extent)
{
    if (!x.base) return known_predicate(w, x.constant < extent);
    fr_value rounded = fr__index_whole(w, rounded_down(w, x, extent));
    return fr__ir_binary(w->b, FR_OP_LT, rounded, fr__size_argument(w, extent));
}

fr_value fr__index_is_natural(fr_writer *w, fr_index_value x)
{
    if (!x.base) return known_predicate(w, x.constant >= 0);
    fr_value rounded = fr__index_whole(w, rounded_down(w, x, 0));
    return fr__ir_binary(w->b, FR_OP_LE, fr__size(w, 0), rounded);
}

fr_address fr__address(fr_writer *w, fr_value buffer, fr_index_value at)
{
    return (fr_address){buffer, at.base ? at.base : fr__size(w, 0), at.valid, at.constant,
                        (uint32_t)fr__lesser(at.factor, useful_alignment(w))};
}
