/* Rewrites primitives into terms that kernels can compute well. A rewritten term keeps its
 * identity, and gets new inputs. */
#include "schedule/rewrite.h"
#include "graph/layout.h"
#include "schedule/custom.h"
#include "schedule/product.h"
#include "schedule/tiling.h"

enum {
    /* One item does a reduction this short; or this long, over a broadcast with many rows. */
    SHORT_REDUCTION = 16,
    LONGEST_SEQUENTIAL = 1024,
    /* Chunks are multiples of this, which keeps them aligned. */
    CHUNK_UNIT = 64,
    WHOLE_TILES = 4096, /* The same along memory, where it also spares a mask. */
};

fr_term *fr__new_term(fr_scheduler *s, fr_node_kind kind, fr_op op, fr_dtype dtype, fr_ints shape,
                      fr_term *input)
{
    fr_term *term = FR_SCRATCH(s, fr_term, 1);
    int64_t *extents = FR_SCRATCH(s, int64_t, shape.count);
    memcpy(extents, shape.items, (size_t)shape.count * sizeof *extents);
    *term = (fr_term){kind,
                      op,
                      dtype,
                      (int)shape.count,
                      .input_count = 1,
                      .shape = extents,
                      .in = {input},
                      .node = FR_NONE,
                      .buffer = FR_NONE};
    return term;
}

/* `shape` with an axis inserted, in `extents`. */
static fr_ints with_axis(fr_ints shape, int position, int64_t extent, int64_t *extents)
{
    for (int axis = 0; axis < shape.count; axis++)
        extents[axis + (axis >= position)] = shape.items[axis];
    extents[position] = extent;
    return (fr_ints){extents, shape.count + 1};
}

static fr_term *add_cast(fr_scheduler *s, fr_term *x, fr_dtype dtype)
{
    return x->dtype == dtype ? x
                             : fr__add_term(s, fr__new_term(s, FR_NODE_MAP, FR_OP_CAST, dtype,
                                                            fr__term_shape(x), x));
}

static fr_term *add_reshape(fr_scheduler *s, fr_term *x, fr_ints shape)
{
    return fr__add_term(s, fr__new_term(s, FR_NODE_RESHAPE, FR_OP_NONE, x->dtype, shape, x));
}

fr_term *fr__add_stored_copy(fr_scheduler *s, fr_term *x, fr_reason reason)
{
    fr_term *copy = fr__new_term(s, FR_NODE_MAP, FR_OP_NONE, x->dtype, fr__term_shape(x), x);
    copy->reason = reason;
    copy->is_alone = reason != FR_STORED_OPERAND;
    return fr__add_term(s, copy);
}

void fr__add_as_reshape(fr_scheduler *s, fr_term *term, fr_term *x)
{
    term->kind = FR_NODE_RESHAPE;
    term->op = FR_OP_NONE;
    term->in[0] = x;
    term->input_count = 1;
    fr__add_term(s, term);
}

static int64_t chunk_for(int64_t columns, int64_t runs, int64_t least, int64_t unit)
{
    int64_t chunk = fr__ceil_div(fr__greater(columns / fr__greater(runs, 1), least), unit) * unit;
    return chunk < columns ? chunk : 0;
}

int64_t fr__split_chunk(const fr_scheduler *s, int64_t rows, int64_t columns, bool is_along_memory)
{
    if (s->is_cpu) {
        int64_t groups = is_along_memory ? rows : fr__ceil_div(rows, 512);
        if (groups >= (is_along_memory ? 2 : 4) * s->units || rows * columns <= 1 << 16) return 0;
        return chunk_for(columns, 8 * s->units / groups,
                         fr__ceil_div(1 << 14, is_along_memory ? 1 : rows),
                         is_along_memory ? WHOLE_TILES : CHUNK_UNIT);
    }
    if (is_along_memory) {
        if (rows >= s->units || columns <= FR_LONGEST_UNSPLIT) return 0;
        return chunk_for(columns, 32 * s->units / rows, 1, WHOLE_TILES);
    }
    /* At most 1,000 runs, so that reducing them needs no second split. */
    if (rows >= 64 * s->units || columns <= 1024) return 0;
    if (rows >= 4 * s->units && fr__is_brief(s, rows * columns)) return 0;
    int64_t runs = fr__lesser(16 * s->units / fr__ceil_div(rows, 128), 1000);
    return chunk_for(columns, runs, fr__greater(256, 4096 / rows), CHUNK_UNIT);
}

/* The same, for when a team is a single item. */
static int64_t split_chunk_for_items(const fr_scheduler *s, int64_t rows, int64_t columns)
{
    int64_t items_wanted = 1024 * s->units;
    if (rows >= items_wanted / 8 || columns <= 256) return 0;
    return chunk_for(columns, items_wanted / rows, 1, CHUNK_UNIT);
}

/* Reduces each chunk of x to the shape `reduced`. */
static fr_term *add_partial(fr_scheduler *s, fr_node_kind kind, fr_op op, fr_term *x,
                            fr_ints reduced, int64_t columns, int64_t chunk)
{
    int64_t extents[FR_MAX_TERM_RANK];
    fr_ints shape = with_axis(reduced, 0, fr__ceil_div(columns, chunk), extents);
    fr_term *partial =
        fr__new_term(s, kind, op, kind == FR_NODE_ARG_REDUCE ? FR_INT64 : x->dtype, shape, x);
    partial->chunk = chunk;
    partial->reason = FR_STORED_PARTIAL;
    return fr__add_term(s, partial);
}

static int64_t element_count(fr_ints shape)
{
    int64_t count = 1;
    for (int axis = 0; axis < shape.count; axis++)
        count *= shape.items[axis];
    return count;
}

/* Whether a GPU's item would be slow to store a whole row by itself. */
static bool is_wide_row(const fr_scheduler *s, const fr_term *term, int64_t columns)
{
    const fr_term *x = term->in[0];
    return !s->is_cpu && columns > FR_WIDEST_LONE_ROW && term->spread == x->size &&
           fr__runs_along_memory(term);
}

/* Whether a reduction over a broadcast is best done by each item, inside whatever needs it. A GPU's
 * items read long rows badly, so its teams take those if the result is small enough to store. */
static bool is_looped_over(const fr_scheduler *s, const fr_term *term, int64_t rows,
                           int64_t columns)
{
    const fr_term *x = term->in[0];
    bool suits_teams = !s->is_cpu && columns > FR_LONGEST_UNROLLED && rows <= x->source_size / 2 &&
                       fr__runs_along_memory(term);
    return columns <= LONGEST_SEQUENTIAL && fr__is_expansion(x) && !suits_teams;
}

static void add_reduction(fr_scheduler *s, fr_term *term)
{
    fr_term *x = term->in[0];
    int64_t rows = element_count(fr__term_shape(term)), columns = x->size / rows;
    bool has_many_rows = rows >= (s->is_cpu ? 1024 : 256 * s->units);
    bool ends_split = !s->is_cpu && rows == 1 && x->reason == FR_STORED_PARTIAL;
    bool is_short = columns <= SHORT_REDUCTION && !ends_split &&
                    !(has_many_rows && is_wide_row(s, term, columns));
    term->is_sequential = (term->flags & FR_SIGNED_SEQUENTIAL) || is_short ||
                          (has_many_rows && is_looped_over(s, term, rows, columns));
    term->is_unrepeatable = !term->is_sequential && fr__is_kind(term->dtype, FR_KIND_INEXACT) &&
                            (term->op == FR_OP_ADD || term->op == FR_OP_MUL);
    /* A row that is needed again after its reduction is worth keeping on the chip. */
    term->is_ganged = !term->is_sequential && term->spread >= x->size &&
                      fr__runs_along_memory(term) && !fr__needs_single_item(term) &&
                      fr__suits_gang(s, rows, columns);
    s->has_signals |= term->is_ganged;
    int64_t chunk = fr__needs_single_item(term)
                        ? split_chunk_for_items(s, rows, columns)
                        : fr__split_chunk(s, rows, columns, fr__runs_along_memory(term));
    /* If its rows can keep a GPU busy, a broadcast's runs are not to outweigh its sources. */
    if (chunk && !s->is_cpu && rows >= 16 * s->units && fr__is_expansion(x) &&
        rows * fr__ceil_div(columns, chunk) > x->source_size / 2)
        chunk = 0;
    /* What reduces the runs of a split is not split again. */
    if (term->is_sequential || term->is_ganged || !chunk || x->reason == FR_STORED_PARTIAL) {
        fr__add_term(s, term);
        return;
    }
    int64_t extents[FR_MAX_TERM_RANK];
    fr_term *runs =
        add_partial(s, FR_NODE_REDUCE, term->op, x, fr__term_shape(term), columns, chunk);
    fr_term *total = fr__new_term(s, term->kind, term->op, term->dtype,
                                  with_axis(fr__term_shape(term), 0, 1, extents), runs);
    if (term->kind == FR_NODE_ARG_REDUCE)
        total->in[total->input_count++] =
            add_partial(s, term->kind, term->op, x, fr__term_shape(term), columns, chunk);
    add_reduction(s, total);
    fr__add_as_reshape(s, term, total);
}

static void give_own_kernel(fr_term *term)
{
    term->reason = FR_STORED_OWN_KERNEL;
    term->is_alone = true;
}

void fr__add_with_own_kernel(fr_scheduler *s, fr_term *term)
{
    give_own_kernel(term);
    fr__add_term(s, term);
}

static void add_scan(fr_scheduler *s, fr_term *term)
{
    fr_term *x = term->in[0];
    int64_t columns = x->shape[term->axis], rows = x->size / columns;
    bool has_teams = fr__runs_along_memory(term) && !fr__needs_single_item(term);
    give_own_kernel(term);
    int64_t link = has_teams ? fr__chain_link(s, x, rows, columns) : 0;
    s->has_signals |= link != 0;
    term->chunk = link;
    if (!link && x->reason != FR_STORED_PARTIAL)
        term->chunk = has_teams ? fr__split_chunk(s, rows, columns, true)
                                : split_chunk_for_items(s, rows, columns);
    if (term->chunk && !link) {
        int64_t reduced[FR_MAX_TERM_RANK];
        memcpy(reduced, x->shape, (size_t)x->rank * sizeof *reduced);
        reduced[term->axis] = 1;
        fr_term *runs = add_partial(s, FR_NODE_REDUCE, term->op, x, (fr_ints){reduced, x->rank},
                                    columns, term->chunk);
        term->in[term->input_count++] =
            fr__new_term(s, FR_NODE_SCAN, term->op, x->dtype, fr__term_shape(runs), runs);
        add_scan(s, term->in[1]);
    }
    fr__add_term(s, term);
}

/* An update writes into a copy of its base. The copy is dropped later if nothing else can see the
 * base, which a kernel that still reads the base would prevent. */
static void add_update(fr_scheduler *s, fr_term *term)
{
    fr_term *base = term->in[0];
    for (int i = 1; i < term->input_count; i++)
        if ((term->in[i]->sources & base->sources) && term->in[i]->size <= base->size / 2)
            term->in[i] = fr__add_stored_copy(s, term->in[i], FR_STORED_OVERLAPS);
    term->in[0] = fr__add_stored_copy(s, base, FR_STORED_UPDATED);
    term->is_unrepeatable = term->op == FR_OP_ADD && fr__is_kind(term->dtype, FR_KIND_INEXACT);
    fr__add_with_own_kernel(s, term);
}

/* The term whose memory x is a strided view of: data, or one that can be stored densely. */
static fr_term *viewed_memory(fr_term *x, int views_left, int64_t *strides)
{
    if (fr__is_view(x->kind) && x->kind != FR_NODE_SLICE && views_left > 0) {
        int64_t inner[FR_MAX_TERM_RANK];
        fr_term *base = viewed_memory(x->in[0], views_left - 1, inner);
        if (fr__view_strides(x->kind, fr__term_shape(x), x->attributes, fr__term_shape(x->in[0]),
                             inner, strides))
            return base;
    }
    if (x->kind == FR_NODE_DATA)
        memcpy(strides, x->attributes, (size_t)x->rank * sizeof *strides);
    else
        fr__dense_strides(fr__term_shape(x), strides);
    return x;
}

/* Whether the strides describe a batch of matrices that BLAS can take. */
static bool as_matrices(const fr_term *x, const int64_t *strides, fr_matrices *matrices)
{
    int rank = x->rank;
    int64_t rows = x->shape[rank - 2], columns = x->shape[rank - 1];
    int64_t batch = x->size / (rows * columns);
    *matrices = (fr_matrices){.row_stride = strides[rank - 2], .column_stride = strides[rank - 1]};
    if (!fr__view_strides(FR_NODE_RESHAPE, (fr_ints){&batch, 1}, NULL,
                          (fr_ints){x->shape, rank - 2}, strides, &matrices->batch_stride))
        return false;
    bool is_row_major = matrices->column_stride == 1 && matrices->row_stride >= columns;
    bool is_column_major = matrices->row_stride == 1 && matrices->column_stride >= rows;
    return (is_row_major || is_column_major) && matrices->batch_stride >= 0 &&
           (matrices->batch_stride | matrices->row_stride | matrices->column_stride) <= INT32_MAX;
}

static fr_term *as_stored(fr_term *memory)
{
    if (memory->kind != FR_NODE_DATA && !memory->reason) memory->reason = FR_STORED_OPERAND;
    return memory;
}

fr_term *fr__dense_operand(fr_scheduler *s, fr_term *x)
{
    int64_t strides[FR_MAX_TERM_RANK];
    fr_term *memory = viewed_memory(x, FR_MAX_FOLDED_VIEWS, strides);
    return fr__is_dense(fr__term_shape(x), strides) ? as_stored(memory)
                                                    : fr__add_stored_copy(s, x, FR_STORED_OPERAND);
}

void fr__add_launch(fr_scheduler *s, fr_term *term)
{
    for (int i = 0; i < term->input_count; i++)
        term->in[i] = fr__dense_operand(s, term->in[i]);
    fr__add_with_own_kernel(s, term);
}

static fr_term *add_transpose(fr_scheduler *s, fr_term *x)
{
    int64_t extents[FR_MAX_TERM_RANK], *axes = FR_SCRATCH(s, int64_t, x->rank);
    for (int axis = 0; axis < x->rank; axis++) {
        axes[axis] = axis < x->rank - 2 ? axis : 2 * x->rank - 3 - axis;
        extents[axis] = x->shape[axes[axis]];
    }
    fr_term *transpose =
        fr__new_term(s, FR_NODE_PERMUTE, FR_OP_NONE, x->dtype, (fr_ints){extents, x->rank}, x);
    transpose->attributes = axes;
    return fr__add_term(s, transpose);
}

/* A product takes its operands by rows or by columns, so a copy keeps the order of its source. */
static fr_term *stored_operand(fr_scheduler *s, fr_term *x, fr_matrices *matrices)
{
    int64_t strides[FR_MAX_TERM_RANK];
    fr_term *memory = viewed_memory(x, FR_MAX_FOLDED_VIEWS, strides);
    if (!as_matrices(x, strides, matrices)) {
        bool is_by_columns = x->fast_axis == x->rank - 2;
        memory = fr__add_stored_copy(s, is_by_columns ? add_transpose(s, x) : x, FR_STORED_OPERAND);
        fr__dense_strides(fr__term_shape(x), strides);
        if (is_by_columns) {
            strides[x->rank - 1] = x->shape[x->rank - 2];
            strides[x->rank - 2] = 1;
        }
        as_matrices(x, strides, matrices);
    }
    return as_stored(memory);
}

static void add_matrix_product(fr_scheduler *s, fr_term *term, fr_matrix_product shape)
{
    fr_matrix_product *p = FR_PLANNED(s, fr_matrix_product, 1);
    *p = shape;
    term->in[0] = stored_operand(s, term->in[0], &p->a);
    term->in[1] = stored_operand(s, term->in[1], &p->b);
    /* Many matrices by one are a single, taller product. */
    if (p->b.batch_stride == 0 && p->a.column_stride == 1 &&
        p->a.batch_stride == p->m * p->a.row_stride && p->batch * p->m <= INT32_MAX) {
        p->m *= p->batch;
        p->batch = 1;
    }
    p->c = (fr_matrices){
        .batch_stride = p->batch > 1 ? p->m * p->n : 0, .row_stride = p->n, .column_stride = 1};
    term->product = p;
    term->is_generated = fr__prefers_generated_product(s, p) ||
                         !s->device->backend->can_multiply(s->device->context, term->dtype);
    fr__add_with_own_kernel(s, term);
}

/* sum(a[..., :, :, None] * b[..., None, :, :], axis=-2), which fuses like any other reduction. */
static void add_product_as_sum(fr_scheduler *s, fr_term *term)
{
    int rank = term->rank;
    int64_t extents[FR_MAX_TERM_RANK], inner = term->in[0]->shape[rank - 1];
    fr_dtype wide = fr__is_half(term->dtype) ? FR_FLOAT32 : term->dtype;
    fr_term *a = add_reshape(s, add_cast(s, term->in[0], wide),
                             with_axis(fr__term_shape(term->in[0]), rank, 1, extents));
    fr_term *b = add_reshape(s, add_cast(s, term->in[1], wide),
                             with_axis(fr__term_shape(term->in[1]), rank - 2, 1, extents));
    fr_term *products = fr__new_term(s, FR_NODE_MAP, FR_OP_MUL, wide,
                                     with_axis(fr__term_shape(term), rank - 1, inner, extents), a);
    products->in[products->input_count++] = b;
    fr_term *sum = fr__new_term(s, FR_NODE_REDUCE, FR_OP_ADD, wide,
                                with_axis(fr__term_shape(term), rank - 1, 1, extents),
                                fr__add_term(s, products));
    add_reduction(s, sum);
    term->is_unrepeatable = fr__is_kind(wide, FR_KIND_INEXACT) && inner > SHORT_REDUCTION;
    fr__add_as_reshape(s, term, add_cast(s, sum, term->dtype));
}

/* A CPU multiplies float32 copies of half types far faster than it adds up their products. */
static void add_widened_product(fr_scheduler *s, fr_term *term, fr_matrix_product shape)
{
    fr_term *wide = fr__new_term(s, FR_NODE_MATMUL, term->op, FR_FLOAT32, fr__term_shape(term),
                                 add_cast(s, term->in[0], FR_FLOAT32));
    wide->in[wide->input_count++] = add_cast(s, term->in[1], FR_FLOAT32);
    shape.dtype = FR_FLOAT32;
    add_matrix_product(s, wide, shape);
    fr__add_as_reshape(s, term, add_cast(s, wide, term->dtype));
}

static void add_matmul(fr_scheduler *s, fr_term *term)
{
    int rank = term->rank;
    fr_matrix_product p = {term->dtype, element_count((fr_ints){term->shape, rank - 2}),
                           term->shape[rank - 2], term->shape[rank - 1],
                           .k = term->in[0]->shape[rank - 1]};
    bool is_thin = p.m == 1 || p.n == 1 || p.k == 1 || p.m * p.n <= SHORT_REDUCTION;
    /* Storing a huge broadcast would cost more than a few passes over it. */
    is_thin |= (fr__is_huge_expansion(term->in[0]) && p.n <= SHORT_REDUCTION) ||
               (fr__is_huge_expansion(term->in[1]) && p.m <= SHORT_REDUCTION);
    int64_t largest_stride = p.batch > 1 ? fr__greater(p.m * p.n, fr__greater(p.m, p.n) * p.k) : 0;
    bool fits_blas = (p.batch | p.m | p.n | p.k | largest_stride) <= INT32_MAX;
    bool has_tiled_kernel = !s->is_cpu && !fr__is_kind(term->dtype, FR_KIND_COMPLEX);
    if (!is_thin && fits_blas &&
        (has_tiled_kernel || s->device->backend->can_multiply(s->device->context, term->dtype)))
        add_matrix_product(s, term, p);
    else if (!is_thin && fits_blas && fr__is_half(term->dtype) &&
             !fr__is_huge_expansion(term->in[0]) && !fr__is_huge_expansion(term->in[1]))
        add_widened_product(s, term, p);
    else
        add_product_as_sum(s, term);
}

void fr__add_rewritten(fr_scheduler *s, fr_term *term)
{
    switch (term->kind) {
    case FR_NODE_REDUCE:
    case FR_NODE_ARG_REDUCE: add_reduction(s, term); break;
    case FR_NODE_SCAN: add_scan(s, term); break;
    case FR_NODE_UPDATE:
    case FR_NODE_SCATTER: add_update(s, term); break;
    case FR_NODE_MATMUL: add_matmul(s, term); break;
    case FR_NODE_ROUTINE: fr__add_routine(s, term); break;
    case FR_NODE_ARGUMENT: break; /* Its launch adds it. */
    case FR_NODE_LAUNCH: fr__add_custom_launch(s, term); break;
    case FR_NODE_RESULT: fr__add_custom_result(s, term); break;
    default: fr__add_term(s, term);
    }
}
