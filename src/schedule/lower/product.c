/* The generated kernel for matrix products; product.h describes its shape. */
#include "schedule/product.h"
#include "schedule/tiling/access.h"

enum { RUN = FR_PRODUCT_RUN };

/* One operand, seen as `outer` (m or n) by `inner` (k). It is made of lines, along one or the
 * other, and its slab lies as it does. Every size is an argument of its own, so that shapes share
 * kernels. */
typedef struct {
    fr_product_side side;
    bool lies_along_inner;
    int run;        /* Elements that one load takes. */
    int slab_start; /* In the local buffer. */
    fr_value buffer, origin, line_stride, outer_extent;
    fr_index_value start; /* Of the tile. */
    fr_index_value place; /* Of the item, along the side. */
} operand;

typedef struct {
    fr_lowering l;
    const fr_matrix_product *p;
    fr_product_tile tile;
    fr_dtype sum_type;
    operand a, b;
    fr_value batch, inner_extent;
    fr_index_value item, slice;
    fr_value local; /* Holds the two slabs, and afterwards the slices' sums. */
} product_kernel;

static operand left_operand(const fr_product_tile *tile, const fr_matrix_product *p)
{
    return (operand){tile->down, .lies_along_inner = p->a.column_stride == 1};
}

static operand right_operand(const fr_product_tile *tile, const fr_matrix_product *p)
{
    return (operand){tile->across, .lies_along_inner = p->b.row_stride == 1};
}

/* From one line of the slab to the next. Where neighbouring items read different lines, the padding
 * puts those in different banks. */
static int slab_pitch(const fr_product_tile *tile, const operand *x)
{
    return x->lies_along_inner ? tile->depth + RUN : fr__side_length(x->side);
}

static int slab_length(const fr_product_tile *tile, const operand *x)
{
    return slab_pitch(tile, x) * (x->lies_along_inner ? fr__side_length(x->side) : tile->depth);
}

/* The sums leave through local memory a band of rows at a time: RUN of each patch's. */
static int band_rows(const fr_product_tile *tile)
{
    return tile->down.items * RUN;
}

static int band_pitch(const operand *b)
{
    return fr__side_length(b->side) + (b->lies_along_inner ? b->side.items / RUN * RUN : 0);
}

int fr__product_local_length(const fr_product_tile *tile, const fr_matrix_product *p)
{
    operand a = left_operand(tile, p), b = right_operand(tile, p);
    return (int)fr__greater(slab_length(tile, &a) + slab_length(tile, &b),
                            (int64_t)tile->slices * band_rows(tile) * band_pitch(&b));
}

static fr_index_value plus(fr_index_value x, int64_t constant)
{
    x.constant += constant;
    return x;
}

static fr_index_value times(product_kernel *k, fr_index_value x, int64_t scale)
{
    return fr__index_add_literal(&k->l.w, fr__index_constant(0), scale, x);
}

/* Returns x / divisor and sets x % divisor, for a power of two and an x with no constant. */
static fr_index_value split(product_kernel *k, fr_index_value x, int divisor,
                            fr_index_value *remainder)
{
    fr_ir_builder *b = k->l.w.b;
    *remainder = fr__index_of(fr__ir_with(b, FR_OP_AND, x.base, divisor - 1), 1);
    return fr__index_of(fr__ir_with(b, FR_OP_SHR, x.base, __builtin_ctz((unsigned)divisor)), 1);
}

static fr_value moved(product_kernel *k, fr_index_value start, fr_index_value step)
{
    return fr__index_whole(&k->l.w, fr__index_add_literal(&k->l.w, start, 1, step));
}

/* A place in a slab. */
typedef struct {
    fr_index_value outer, inner;
} spot;

static fr_address in_slab(product_kernel *k, const operand *x, spot at)
{
    fr_index_value line = x->lies_along_inner ? at.outer : at.inner;
    fr_index_value along = x->lies_along_inner ? at.inner : at.outer;
    fr_index_value index = fr__index_add_literal(&k->l.w, along, slab_pitch(&k->tile, x), line);
    return fr__address(&k->l.w, k->local, plus(index, x->slab_start));
}

static int staged_count(const product_kernel *k, const operand *x)
{
    return fr__side_length(x->side) * k->tile.depth / fr__product_group_size(&k->tile);
}

/* The nth element of a slab that the item stages. Neighbouring items go along memory. */
static spot staged_spot(product_kernel *k, const operand *x, int nth)
{
    int length = x->lies_along_inner ? k->tile.depth : fr__side_length(x->side);
    int run = x->run;
    int skipped = nth / run * run * fr__product_group_size(&k->tile);
    fr_index_value along, line = plus(split(k, k->item, length / run, &along), skipped / length);
    along = plus(times(k, along, run), skipped % length + nth % run);
    return x->lies_along_inner ? (spot){line, along} : (spot){along, line};
}

/* Loads the item's share of the slab at `inner_start`. Past the operand's edges are zeros. */
static void fetch(product_kernel *k, const operand *x, fr_index_value inner_start,
                  fr_element *staged)
{
    fr_ir_builder *b = k->l.w.b;
    for (int nth = 0; nth < staged_count(k, x); nth += x->run) {
        spot from = staged_spot(k, x, nth);
        fr_value outer = moved(k, x->start, from.outer), inner = moved(k, inner_start, from.inner);
        fr_value is_outer_valid = fr__ir_binary(b, FR_OP_LT, outer, x->outer_extent);
        fr_value valid =
            fr__ir_both(b, is_outer_valid, fr__ir_binary(b, FR_OP_LT, inner, k->inner_extent));
        fr_value index =
            fr__ir_binary(b, FR_OP_MUL, x->lies_along_inner ? outer : inner, x->line_stride);
        index = fr__ir_binary(b, FR_OP_ADD, index, x->lies_along_inner ? inner : outer);
        fr_address at = {x->buffer, fr__ir_binary(b, FR_OP_ADD, x->origin, index), valid,
                         .alignment = (uint32_t)x->run};
        for (; at.displacement < x->run; at.displacement++)
            staged[nth + at.displacement] = fr__load_element(b, k->p->dtype, at);
    }
}

static void stage(product_kernel *k, const operand *x, const fr_element *staged)
{
    for (int nth = 0; nth < staged_count(k, x); nth++)
        fr__ir_store(k->l.w.b, in_slab(k, x, staged_spot(k, x, nth)), staged[nth].part[0]);
}

/* The nth row or column of the item's patch. A patch is spread over the tile, so that neighbouring
 * items read neighbouring runs of a slab. */
static fr_index_value nth_of_patch(product_kernel *k, const operand *x, int nth)
{
    int run = x->lies_along_inner ? 1 : RUN;
    return plus(times(k, x->place, run), nth / run * run * x->side.items + nth % run);
}

static fr_value multiply_add(fr_ir_builder *b, fr_dtype type, fr_value x, fr_value y, fr_value sum)
{
    if (fr__is_kind(type, FR_KIND_FLOAT))
        return fr__ir_add(b, (fr_instruction){FR_OP_FMA, type, .in = {x, y, sum}});
    return fr__ir_binary(b, FR_OP_ADD, fr__ir_binary(b, FR_OP_MUL, x, y), sum);
}

static void load_patch_edge(product_kernel *k, const operand *x, fr_index_value inner,
                            fr_value *edge)
{
    for (int nth = 0; nth < x->side.patch; nth++)
        edge[nth] = fr__ir_load(k->l.w.b, in_slab(k, x, (spot){nth_of_patch(k, x, nth), inner}));
}

static void multiply_slabs(product_kernel *k, fr_element *sums)
{
    int share = k->tile.depth / k->tile.slices, width = k->b.side.patch;
    for (int step = 0; step < share; step++) {
        fr_index_value inner = plus(times(k, k->slice, share), step);
        fr_value column[FR_LARGEST_PATCH] = {0}, row[FR_LARGEST_PATCH] = {0};
        load_patch_edge(k, &k->a, inner, column);
        load_patch_edge(k, &k->b, inner, row);
        for (int i = 0; i < k->a.side.patch * width; i++)
            sums[i].part[0] = multiply_add(k->l.w.b, k->sum_type, column[i / width], row[i % width],
                                           sums[i].part[0]);
    }
}

/* Each slab is fetched into registers while the one before is multiplied. Returns the item's sums,
 * row-major. */
static const fr_element *sum_patch(product_kernel *k)
{
    fr_writer *w = &k->l.w;
    int sum_count = k->a.side.patch * k->b.side.patch;
    fr_carried carried = {.count = sum_count + staged_count(k, &k->a) + staged_count(k, &k->b)};
    fr_element *sums = carried.states = FR_SCRATCH(w->s, fr_element, carried.count);
    fr_element *next_a = sums + sum_count, *next_b = next_a + staged_count(k, &k->a);
    for (int i = 0; i < sum_count; i++)
        sums[i].part[0] = fr__ir_constant(w->b, k->sum_type, 0);
    fetch(k, &k->a, fr__index_constant(0), next_a);
    fetch(k, &k->b, fr__index_constant(0), next_b);

    fr_value start = fr__open_loop(&k->l, &carried, fr__size(w, 0), k->inner_extent, k->tile.depth);
    stage(k, &k->a, next_a);
    stage(k, &k->b, next_b);
    fr_index_value next_start = plus(fr__index_of(start, k->tile.depth), k->tile.depth);
    fetch(k, &k->a, next_start, next_a);
    fetch(k, &k->b, next_start, next_b);
    fr__ir_barrier(w->b);
    multiply_slabs(k, sums);
    fr__ir_barrier(w->b);
    fr__close_loop(&k->l, &carried);
    return sums;
}

static fr_address in_band(product_kernel *k, fr_index_value slice, fr_index_value row,
                          fr_index_value column)
{
    fr_writer *w = &k->l.w;
    row = fr__index_add_literal(w, row, band_rows(&k->tile), slice);
    return fr__address(w, k->local, fr__index_add_literal(w, column, band_pitch(&k->b), row));
}

static void share_band(product_kernel *k, fr_value first_row, const fr_element *sums)
{
    fr_ir_builder *b = k->l.w.b;
    int width = k->b.side.patch;
    fr_value is_second = fr__ir_with(b, FR_OP_NE, first_row, 0);
    for (int i = 0; i < RUN * width; i++) {
        fr_value sum = sums[i].part[0];
        if (k->a.side.patch > RUN)
            sum = fr__ir_select(b, is_second, sums[RUN * width + i].part[0], sum);
        fr_index_value row = nth_of_patch(k, &k->a, i / width);
        fr__ir_store(b, in_band(k, k->slice, row, nth_of_patch(k, &k->b, i % width)), sum);
    }
}

static fr_element add_up_slices(product_kernel *k, fr_index_value row, fr_index_value column)
{
    fr_ir_builder *b = k->l.w.b;
    fr_element total = {0};
    for (int slice = 0; slice < k->tile.slices; slice++) {
        fr_value sum = fr__ir_load(b, in_band(k, fr__index_constant(slice), row, column));
        total.part[0] = slice ? fr__ir_binary(b, FR_OP_ADD, total.part[0], sum) : sum;
    }
    return fr__apply(b, FR_OP_CAST, k->sum_type, k->p->dtype, &total);
}

static void store_run(product_kernel *k, fr_index_value row, const fr_index_value *columns,
                      const fr_element *elements)
{
    fr_writer *w = &k->l.w;
    fr_value result = fr__buffer_argument(w, k->l.fusion->root, true);
    for (int i = 0; i < RUN; i++)
        fr__store_element(w->b, k->p->dtype, FR_OP_NONE,
                          fr__address(w, result, fr__index_add(w, columns[i], k->p->n, row)),
                          elements[i]);
}

/* A row of the tile, counted through all the matrices. */
static fr_index_value row_in_batch(product_kernel *k, fr_index_value row)
{
    fr_ir_builder *b = k->l.w.b;
    fr_value in_matrix = moved(k, k->a.start, row);
    fr_value before = fr__ir_binary(b, FR_OP_MUL, k->batch, k->a.outer_extent);
    fr_index_value result = fr__index_of(fr__ir_binary(b, FR_OP_ADD, before, in_matrix), 1);
    result.valid =
        fr__ir_both(b, row.valid, fr__ir_binary(b, FR_OP_LT, in_matrix, k->a.outer_extent));
    return result;
}

static fr_value open_loop(fr_writer *w, int end, int step)
{
    fr_value zero = fr__size(w, 0), limit = fr__ir_integer(w->b, w->index_type, end);
    return fr__ir_loop(w->b, zero, limit, fr__ir_integer(w->b, w->index_type, step));
}

/* Items now take runs along the band's rows, so that their stores are coalesced. */
static void finish_band(product_kernel *k, fr_value first_row)
{
    fr_writer *w = &k->l.w;
    int runs_a_row = fr__side_length(k->b.side) / RUN, runs = band_rows(&k->tile) * runs_a_row;
    int group_size = fr__product_group_size(&k->tile);
    fr_value first_run = open_loop(w, runs, group_size);
    fr_index_value run = fr__index_add_literal(w, k->item, 1, fr__index_of(first_run, 1));
    fr_index_value row = split(k, run, runs_a_row, &run), columns[RUN];
    if (runs < group_size) row.valid = fr__ir_with(w->b, FR_OP_LT, k->item.base, runs);
    fr_element elements[RUN];
    for (int i = 0; i < RUN; i++) {
        fr_index_value column = plus(times(k, run, RUN), i);
        elements[i] = add_up_slices(k, row, column);
        columns[i] = fr__index_add_literal(w, k->b.start, 1, column);
        columns[i].valid = fr__index_is_below(w, columns[i], k->p->n);
    }
    row = row_in_batch(k, fr__index_add_literal(w, row, 1, fr__index_of(first_row, 1)));
    if (k->l.fusion->product)
        fr__lower_epilogue(&k->l, row, columns, elements);
    else
        store_run(k, row, columns, elements);
    fr__ir_end(w->b);
}

/* A sketch leaves out the sums, which take no arguments of their own. */
static void compute_tile(product_kernel *k)
{
    fr_writer *w = &k->l.w;
    const fr_element *sums = w->is_sketch ? NULL : sum_patch(k);
    fr_value first_row = open_loop(w, fr__side_length(k->a.side), band_rows(&k->tile));
    if (sums) share_band(k, first_row, sums);
    fr__ir_barrier(w->b);
    finish_band(k, first_row);
    fr__ir_barrier(w->b);
    fr__ir_end(w->b);
}

/* Four neighbouring items take a square of patches. NVIDIA's local memory serves runs faster when
 * pairs among such four read the same one. */
static void locate_patch(product_kernel *k)
{
    fr_writer *w = &k->l.w;
    int pair = (int)fr__lesser(k->a.side.items, 2);
    fr_index_value in_pair, pairs;
    k->item = fr__index_of(fr__id_as_index(w, FR_OP_LOCAL_ID), 1);
    k->slice = split(k, split(k, k->item, pair, &in_pair), k->b.side.items, &k->b.place);
    k->slice = split(k, k->slice, k->a.side.items / pair, &pairs);
    k->a.place = fr__index_add_literal(w, in_pair, pair, pairs);
}

/* Takes the lowest digit of what is left of the group's id, and returns how many values it has. */
static int64_t locate_tile(product_kernel *k, operand *x, int64_t outer_extent)
{
    fr_writer *w = &k->l.w;
    int64_t count = fr__ceil_div(outer_extent, fr__side_length(x->side));
    fr_value tiles = fr__own_argument(w, w->index_type, count);
    fr_value rest = fr__ir_binary(w->b, FR_OP_DIV, k->batch, tiles);
    fr_value tile =
        fr__ir_binary(w->b, FR_OP_SUB, k->batch, fr__ir_binary(w->b, FR_OP_MUL, rest, tiles));
    k->batch = rest;
    x->start = times(k, fr__index_of(tile, 1), fr__side_length(x->side));
    x->outer_extent = fr__own_argument(w, w->index_type, outer_extent);
    return count;
}

static void locate_matrix(product_kernel *k, operand *x, const fr_term *memory,
                          const fr_matrices *layout, int64_t outer_extent)
{
    fr_writer *w = &k->l.w;
    int64_t line_stride = layout->row_stride * layout->column_stride; /* The other is 1. */
    int64_t line_length = x->lies_along_inner ? k->p->k : outer_extent;
    int64_t sizes = line_stride | line_length | layout->batch_stride | memory->offset_class;
    x->run = (sizes | staged_count(k, x)) % RUN == 0 ? RUN : 1;
    x->buffer = fr__buffer_argument(w, memory, false);
    fr__ir_mark_prefetched(w->b, x->buffer);
    x->line_stride = fr__own_argument(w, w->index_type, line_stride);
    x->origin = fr__ir_binary(w->b, FR_OP_MUL, k->batch,
                              fr__own_argument(w, w->index_type, layout->batch_stride));
    fr_value offset = 0;
    if (memory->offset_class) {
        offset =
            fr__bound_argument(w, (fr_binding){FR_BIND_OFFSET, memory->node, 0}, w->index_type);
        x->origin = fr__ir_binary(w->b, FR_OP_ADD, x->origin, offset);
    }
    fr__note_in_sketch(w, x->side.items, x->side.patch, x->run);
    fr__note_in_sketch(w, x->lies_along_inner, (int)fr__ir_at(w->b, x->buffer)->bits,
                       (int)fr__ir_at(w->b, offset)->bits);
}

void fr__write_product(fr_scheduler *s, const fr_fusion *fusion, bool is_sketch, fr_step *step,
                       fr_ir *ir)
{
    const fr_term *term = fr__product_of(fusion);
    product_kernel *k = FR_SCRATCH(s, product_kernel, 1);
    fr_writer *w = &k->l.w;
    k->l = (fr_lowering){fr__begin_opaque_kernel(s, term), fusion, .began_at = ++s->clock};
    w->is_sketch = is_sketch;
    if (fusion->product) {
        w->sizes_left -= fusion->arguments;
        if (fr__study_accesses(s, fusion, 0)->is_wide) w->index_type = FR_INT64;
    }
    k->p = term->product;
    k->sum_type = fr__register_type(term->dtype);
    k->tile = fr__choose_product_tile(s, k->p);
    k->a = left_operand(&k->tile, k->p);
    k->b = right_operand(&k->tile, k->p);
    k->b.slab_start = slab_length(&k->tile, &k->a);
    k->local =
        fr__ir_local_buffer(w->b, k->sum_type, (uint32_t)fr__product_local_length(&k->tile, k->p));
    fr__note_in_sketch(w, k->tile.slices, k->tile.depth, (int)term->dtype);

    k->batch = fr__id_as_index(w, FR_OP_GROUP_ID);
    k->inner_extent = fr__own_argument(w, w->index_type, k->p->k);
    int64_t groups = k->p->batch * locate_tile(k, &k->b, k->p->n);
    groups *= locate_tile(k, &k->a, k->p->m);
    locate_matrix(k, &k->a, term->in[0], &k->p->a, k->p->m);
    locate_matrix(k, &k->b, term->in[1], &k->p->b, k->p->n);
    locate_patch(k);
    compute_tile(k);
    fr__writer_end(w, fr__product_group_size(&k->tile), groups, step, ir);
}
