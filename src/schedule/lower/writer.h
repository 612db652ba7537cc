/* Writing one kernel: its arguments, and index arithmetic in IR. */
#ifndef FR_SCHEDULE_LOWER_WRITER_H
#define FR_SCHEDULE_LOWER_WRITER_H

#include "schedule/form.h"

typedef struct {
    fr_scheduler *s;
    fr_ir_builder *b;
    fr_dtype index_type;
    struct fr_known_argument *arguments;
    int argument_count, argument_capacity;
    int sizes_left;  /* Arguments still free for extents and strides. */
    bool is_general; /* It compiles in no size above 1, and counts on no alignment. */
    bool is_sketch;  /* See sketch.c. */
} fr_writer;

/* `reserved` arguments are kept for buffers and bindings. */
fr_writer fr__writer_begin(fr_scheduler *s, bool is_wide, int reserved);

/* For a MATMUL or ROUTINE term, with indices wide enough for it and its inputs. */
fr_writer fr__begin_opaque_kernel(fr_scheduler *s, const fr_term *term);

/* Fills in the step's arguments, and gives the kernel. */
void fr__writer_end(fr_writer *w, int group_size, int64_t groups, fr_step *step, fr_ir *ir);

/* Records, in a sketch, facts that only the copies which it leaves out would show. Any choice that
 * depends on the constant of an index with a base needs one. */
void fr__note_in_sketch(fr_writer *w, int x, int y, int z);

/* Places in a run's table of values. */
int fr__memory_value(const fr_scheduler *s, const fr_term *term);
int fr__binding_value(fr_scheduler *s, fr_binding binding);

/* The memory of data or of a stored term, as numbers of the type that it is kept in. */
fr_value fr__buffer_argument(fr_writer *w, const fr_term *term, bool is_written);
fr_value fr__checks_argument(fr_writer *w);
fr_value fr__signals_argument(fr_writer *w);
fr_value fr__bound_argument(fr_writer *w, fr_binding binding, fr_dtype type);

/* An extent or a stride, of the index type. The first is compiled in if it is small; the second is
 * an argument even then. */
fr_value fr__size(fr_writer *w, int64_t size);
fr_value fr__size_argument(fr_writer *w, int64_t size);

/* An integer argument that is shared with no other, so that equal values make no new kernel. */
fr_value fr__own_argument(fr_writer *w, fr_dtype type, int64_t value);

/* The same for float32 and float64. */
static inline fr_value fr__own_real_argument(fr_writer *w, fr_dtype type, double value)
{
    return fr__own_argument(w, type, (int64_t)fr__float_bits(type, value));
}

/* A check's place among the plan's. It is an argument, so that a loop's steps share one kernel. */
fr_value fr__check_number_argument(fr_writer *w, int check);

/* A base of 0 counts as divisible by anything. */
enum { FR_ANY_FACTOR = 64 };

static inline fr_index_value fr__index_constant(int64_t constant)
{
    return (fr_index_value){.constant = constant, .factor = FR_ANY_FACTOR};
}

static inline fr_index_value fr__index_of(fr_value base, int64_t factor)
{
    return (fr_index_value){
        .base = base, .factor = base ? fr__pow2_factor(factor, FR_ANY_FACTOR) : FR_ANY_FACTOR};
}

/* GROUP_ID or LOCAL_ID, in the index type. */
static inline fr_value fr__id_as_index(fr_writer *w, fr_op which)
{
    return fr__ir_cast(w->b, w->index_type, fr__ir_id(w->b, which));
}

/* x + scale * y. The first compiles `scale` in; the second takes it as fr__size does. */
fr_index_value fr__index_add_literal(fr_writer *w, fr_index_value x, int64_t scale,
                                     fr_index_value y);
fr_index_value fr__index_add(fr_writer *w, fr_index_value x, int64_t scale, fr_index_value y);

/* Returns x / divisor and sets x % divisor, for an x that is not negative where it is valid.
 * With `is_compiled_in`, the divisor is taken as fr__size takes it. */
fr_index_value fr__index_divide(fr_writer *w, fr_index_value x, int64_t divisor,
                                bool is_compiled_in, fr_index_value *remainder);

/* Predicates, 0 for always. Neighbours that must agree get the same value, so that their accesses
 * can become one. */
fr_value fr__index_is_below(fr_writer *w, fr_index_value x, int64_t extent);
fr_value fr__index_is_natural(fr_writer *w, fr_index_value x);

/* base + constant as one value. */
fr_value fr__index_whole(fr_writer *w, fr_index_value x);

fr_address fr__address(fr_writer *w, fr_value buffer, fr_index_value at);

#endif
