/* The kernels of a transform's steps. Every length and layout is an argument, so a kernel depends
 * only on its kind of step, the radix and the precision.
 *
 * A step's work is a table. An item keeps to one column, and loops down it, so what depends on the
 * column alone, as roots of unity do, is computed once. Indices are divided plainly, which the CPU
 * does once for all lanes if they lie in one row. */
#include "schedule/routines/butterfly.h"
#include "schedule/routines/fft.h"

enum { GPU_GROUP = 128, GPU_MOST_TURNS = 4 };
enum { CPU_LANES = 512, CPU_LEAST_LANES = 32, CPU_MOST_TURNS = 32 };

typedef struct {
    fr_value buffer, length, step, origins[2], has_part[2];
} rows;

typedef struct {
    fr_writer w;
    fr_ir_builder *b;
    const fr_fft_step *step;
    fr_dtype real_type;
    rows x, y, filter;
    int group_size;
    int64_t groups;

    fr_value row, column, cell; /* The cell counts row-major. */
    fr_value has_column, has_cell;
} step_kernel;

static fr_value size(step_kernel *k, int64_t value)
{
    return fr__own_argument(&k->w, k->w.index_type, value);
}

static fr_value apply(step_kernel *k, fr_op op, fr_value x, fr_value y)
{
    return fr__ir_binary(k->b, op, x, y);
}

/* x + scale * y */
static fr_value advanced(step_kernel *k, fr_value x, fr_value scale, fr_value y)
{
    return apply(k, FR_OP_ADD, x, apply(k, FR_OP_MUL, scale, y));
}

static fr_value divided(step_kernel *k, fr_value x, fr_value divisor, fr_value *remainder)
{
    fr_value quotient = apply(k, FR_OP_DIV, x, divisor);
    *remainder = apply(k, FR_OP_SUB, x, apply(k, FR_OP_MUL, quotient, divisor));
    return quotient;
}

static rows open_rows(step_kernel *k, const fr_fft_rows *layout, const fr_term *memory,
                      bool is_written)
{
    rows r = {.buffer = fr__buffer_argument(&k->w, memory, is_written)};
    fr_value offset = memory->offset_class
                          ? fr__bound_argument(&k->w, (fr_binding){FR_BIND_OFFSET, memory->node, 0},
                                               k->w.index_type)
                          : size(k, 0);
    offset = apply(k, FR_OP_MUL, offset, size(k, fr__part_count(memory->dtype)));
    r.length = size(k, layout->length);
    r.step = size(k, layout->step);
    for (int part = 0; part < 2; part++) {
        fr_value place = size(k, layout->parts[part]);
        r.origins[part] = apply(k, FR_OP_ADD, offset, place);
        r.has_part[part] = fr__ir_with(k->b, FR_OP_NE, place, FR_NONE);
    }
    return r;
}

/* Of number `at + beyond`, counting through all the rows. `beyond` is the same for all items. */
static fr_address address(step_kernel *k, const rows *r, int part, fr_value at, fr_value beyond,
                          fr_value is_valid)
{
    fr_value origin = beyond ? advanced(k, r->origins[part], r->step, beyond) : r->origins[part];
    fr_value index = advanced(k, origin, r->step, at);
    return (fr_address){r->buffer, index,
                        .predicate = fr__ir_both(k->b, is_valid, r->has_part[part])};
}

static fr_element load(step_kernel *k, const rows *r, fr_value at, fr_value beyond,
                       fr_value is_valid)
{
    fr_element z;
    for (int part = 0; part < 2; part++)
        z.part[part] = fr__ir_load(k->b, address(k, r, part, at, beyond, is_valid));
    return z;
}

static void store(step_kernel *k, fr_value at, fr_value beyond, fr_element z)
{
    for (int part = 0; part < 2; part++)
        fr__ir_store(k->b, address(k, &k->y, part, at, beyond, k->has_cell), z.part[part]);
}

static int group_size(const step_kernel *k, int64_t cells)
{
    const fr_scheduler *s = k->w.s;
    int64_t lanes = fr__lesser(fr__greater(fr__ceil_pow2(cells), CPU_LEAST_LANES), CPU_LANES);
    return (int)fr__lesser(s->is_cpu ? lanes : GPU_GROUP,
                           fr__floor_pow2(s->device->capabilities.max_group_size));
}

/* Opens the loop over a table. Each turn takes a band of whole rows, which is as many as fit in a
 * group, or one that several groups share. */
static void open_table(step_kernel *k, int64_t row_count, int64_t column_count)
{
    const fr_scheduler *s = k->w.s;
    k->group_size = group_size(k, row_count * column_count);
    int64_t band = fr__greater(k->group_size / column_count, 1);
    int64_t bands = fr__ceil_div(row_count, band);
    int64_t tiles = fr__ceil_div(column_count, k->group_size);
    int64_t groups_wanted = s->is_cpu ? s->units : 64 * s->units;
    int64_t turns = fr__lesser(fr__ceil_div(bands * tiles, groups_wanted),
                               fr__lesser(bands, s->is_cpu ? CPU_MOST_TURNS : GPU_MOST_TURNS));
    k->groups = tiles * fr__ceil_div(bands, turns);

    fr_dtype type = k->w.index_type;
    fr_value tile, group = fr__ir_cast(k->b, type, fr__ir_id(k->b, FR_OP_GROUP_ID));
    fr_value first_row = divided(k, group, size(k, tiles), &tile);
    fr_value item = fr__ir_cast(k->b, type, fr__ir_id(k->b, FR_OP_LOCAL_ID));
    fr_value place = advanced(k, item, fr__ir_integer(k->b, type, k->group_size), tile);
    fr_value columns = size(k, column_count);
    fr_value row_in_band = divided(k, place, columns, &k->column);
    k->has_column = apply(k, FR_OP_LT, place, size(k, band * column_count));

    fr_value rows_a_group = size(k, turns * band);
    first_row = apply(k, FR_OP_MUL, first_row, rows_a_group);
    fr_value all_rows = size(k, row_count);
    fr_value end = apply(k, FR_OP_MIN, apply(k, FR_OP_ADD, first_row, rows_a_group), all_rows);
    fr_value band_row = fr__ir_loop(k->b, first_row, end, size(k, band));
    k->row = apply(k, FR_OP_ADD, band_row, row_in_band);
    k->cell = advanced(k, place, columns, band_row);
    fr_value is_inside = apply(k, FR_OP_LT, k->cell, apply(k, FR_OP_MUL, all_rows, columns));
    k->has_cell = fr__ir_both(k->b, k->has_column, is_inside);
}

/* A cell is a butterfly, and its column the frequency that it takes from each short transform. */
static void write_pass(step_kernel *k)
{
    fr_ir_builder *b = k->b;
    int radix = k->step->radix;
    int64_t done = k->step->n, butterflies_a_row = k->step->y.length / radix;
    open_table(k, k->step->y.count * butterflies_a_row / done, done);
    fr_circle circle = fr__circle(&k->w, k->real_type, done * radix);

    fr_value apart = size(k, butterflies_a_row),
             others = fr__ir_with(b, FR_OP_MUL, apart, radix - 1);
    fr_value from = advanced(k, k->cell, others, apply(k, FR_OP_DIV, k->cell, apart));
    /* A first pass's roots are all 1. Only the CPU gains enough to have a kernel without them. */
    bool has_roots = done > 1 || !k->w.s->is_cpu;
    fr_element z[FR_MAX_RADIX], roots[FR_MAX_RADIX];
    for (int j = 0; j < radix; j++) {
        z[j] = load(k, &k->x, from, fr__ir_with(b, FR_OP_MUL, apart, j), k->has_cell);
        if (j == 0 || !has_roots) continue;
        /* A product of two roots is nearly as accurate as one, and far cheaper. */
        roots[j] = j > 4 && j % 4
                       ? fr__product(b, roots[j % 4], roots[j - j % 4])
                       : fr__root_of_unity(b, circle, fr__ir_with(b, FR_OP_MUL, k->column, j));
        z[j] = fr__product(b, z[j], roots[j]);
    }
    fr__butterfly(b, z, radix);

    apart = size(k, done);
    fr_value to = advanced(k, k->column, fr__ir_with(b, FR_OP_MUL, apart, radix), k->row);
    for (int j = 0; j < radix; j++)
        store(k, to, fr__ir_with(b, FR_OP_MUL, apart, j), z[j]);
}

/* In the other steps, a cell is a number of y. This gives a number of the same row of x. */
static fr_element load_in_row(step_kernel *k, fr_value column, fr_value is_valid)
{
    return load(k, &k->x, advanced(k, column, k->x.length, k->row), 0,
                fr__ir_both(k->b, k->has_cell, is_valid));
}

static fr_element chirp(step_kernel *k, fr_value position)
{
    fr_circle circle = fr__circle(&k->w, k->real_type, 2 * k->step->n);
    fr_value wide = fr__ir_cast(k->b, FR_UINT64, position),
             square = apply(k, FR_OP_MUL, wide, wide);
    fr_value phase = apply(k, FR_OP_REM, square, fr__ir_cast(k->b, FR_UINT64, circle.n));
    return fr__root_of_unity(k->b, circle, fr__ir_cast(k->b, k->w.index_type, phase));
}

static fr_element chirped(step_kernel *k)
{
    fr_element z = load_in_row(k, k->column, apply(k, FR_OP_LT, k->column, size(k, k->step->n)));
    return fr__product(k->b, z, chirp(k, k->column));
}

static fr_element filter(step_kernel *k)
{
    fr_value distance = apply(k, FR_OP_MIN, k->column, apply(k, FR_OP_SUB, k->y.length, k->column));
    fr_value is_near = apply(k, FR_OP_LT, distance, size(k, k->step->n));
    fr_value scale = fr__own_real_argument(&k->w, k->real_type, 1 / (double)k->step->y.length);
    scale = fr__ir_select(k->b, is_near, scale, fr__ir_constant(k->b, k->real_type, 0));
    return fr__scaled(k->b, fr__conjugate(k->b, chirp(k, distance)), scale);
}

static fr_element filtered(step_kernel *k)
{
    fr_element factor = load(k, &k->filter, k->column, 0, k->has_column);
    return fr__product(k->b, load(k, &k->x, k->cell, 0, k->has_cell), factor);
}

/* Rows of x repeat after their length. */
static fr_element load_periodic(step_kernel *k, fr_value column)
{
    fr_value is_inside = apply(k, FR_OP_LT, column, k->x.length);
    return load_in_row(k, fr__ir_select(k->b, is_inside, column, fr__size(&k->w, 0)), 0);
}

/* The sum and the difference of term k and the conjugate of term n / 2 - k are the spectra of the
 * even and of the odd reals, but for a factor. */
static fr_element repacked(step_kernel *k, bool unpacks)
{
    fr_ir_builder *b = k->b;
    fr_element root = fr__root_of_unity(b, fr__circle(&k->w, k->real_type, k->step->n), k->column);
    fr_element z = load_periodic(k, k->column), minus, plus;
    fr_element mirrored =
        fr__conjugate(b, load_periodic(k, apply(k, FR_OP_SUB, size(k, k->step->n / 2), k->column)));
    fr_element even = fr__partwise(b, FR_OP_ADD, z, mirrored);
    fr_element odd = fr__partwise(b, FR_OP_SUB, z, mirrored);
    odd = fr__product(b, odd, unpacks ? root : fr__conjugate(b, root));
    fr__with_quarter_turns(b, even, odd, &minus, &plus);
    fr_value half = fr__ir_constant(b, k->real_type, fr__float_bits(k->real_type, 0.5));
    return unpacks ? fr__scaled(b, minus, half) : plus;
}

static fr_element hermitian(step_kernel *k)
{
    fr_ir_builder *b = k->b;
    fr_value is_given = apply(k, FR_OP_LT, k->column, k->x.length);
    fr_value mirror = apply(k, FR_OP_SUB, size(k, k->step->n), k->column);
    fr_element z = load_in_row(k, fr__ir_select(b, is_given, k->column, mirror), 0);
    z = fr__choose(b, is_given, z, fr__conjugate(b, z));
    /* A convolution leaves rounding errors in the first term's imaginary part. */
    fr_value is_first = fr__ir_with(b, FR_OP_EQ, k->column, 0);
    z.part[1] = fr__ir_select(b, is_first, fr__ir_constant(b, k->real_type, 0), z.part[1]);
    return z;
}

static fr_element number_of_y(step_kernel *k)
{
    switch (k->step->kind) {
    case FR_STEP_CHIRP: return chirped(k);
    case FR_STEP_FILTER: return filter(k);
    case FR_STEP_PRODUCT: return filtered(k);
    case FR_STEP_UNPACK: return repacked(k, true);
    case FR_STEP_PACK: return repacked(k, false);
    default: return hermitian(k);
    }
}

static bool is_large(const fr_term *memory)
{
    return memory->size * fr__part_count(memory->dtype) >= FR_NARROW_LIMIT ||
           (memory->flags & FR_SIGNED_LARGE);
}

void fr__lower_fft_step(fr_scheduler *s, const fr_term *term, fr_step *launch, fr_ir *ir)
{
    const fr_fft_step *step = term->settings;
    bool is_wide = is_large(term) || (term->input_count > 0 && is_large(term->in[0]));
    step_kernel k = {fr__writer_begin(s, is_wide, 0), &s->builder, step,
                     .real_type = fr__dtypes[term->dtype].part};
    k.y = open_rows(&k, &step->y, term, true);
    if (term->input_count > 0) k.x = open_rows(&k, &step->x, term->in[0], false);
    if (term->input_count > 1) k.filter = open_rows(&k, &step->filter, term->in[1], false);
    if (step->kind == FR_STEP_PASS) {
        write_pass(&k);
    } else {
        open_table(&k, step->y.count, step->y.length);
        store(&k, k.cell, 0, number_of_y(&k));
    }
    fr__ir_end(k.b);
    fr__writer_end(&k.w, k.group_size, k.groups, launch, ir);
}
