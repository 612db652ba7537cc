/* Rewrites matrix products, and finds the memory from which they and routines read operands. */
#include "graph/layout.h"
#include "schedule/product.h"
#include "schedule/rewrite.h"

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
                             fr__with_axis(fr__term_shape(term->in[0]), rank, 1, extents));
    fr_term *b = add_reshape(s, add_cast(s, term->in[1], wide),
                             fr__with_axis(fr__term_shape(term->in[1]), rank - 2, 1, extents));
    fr_term *products =
        fr__new_term(s, FR_NODE_MAP, FR_OP_MUL, wide,
                     fr__with_axis(fr__term_shape(term), rank - 1, inner, extents), a);
    products->in[products->input_count++] = b;
    fr_term *sum = fr__new_term(s, FR_NODE_REDUCE, FR_OP_ADD, wide,
                                fr__with_axis(fr__term_shape(term), rank - 1, 1, extents),
                                fr__add_term(s, products));
    fr__add_reduction(s, sum);
    term->is_unrepeatable = fr__is_kind(wide, FR_KIND_INEXACT) && inner > FR_SHORT_REDUCTION;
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

void fr__add_matmul(fr_scheduler *s, fr_term *term)
{
    int rank = term->rank;
    fr_matrix_product p = {term->dtype, fr__elements_in((fr_ints){term->shape, rank - 2}),
                           term->shape[rank - 2], term->shape[rank - 1],
                           .k = term->in[0]->shape[rank - 1]};
    bool is_thin = p.m == 1 || p.n == 1 || p.k == 1 || p.m * p.n <= FR_SHORT_REDUCTION;
    /* Storing a huge broadcast would cost more than a few passes over it. */
    is_thin |= (fr__is_huge_expansion(term->in[0]) && p.n <= FR_SHORT_REDUCTION) ||
               (fr__is_huge_expansion(term->in[1]) && p.m <= FR_SHORT_REDUCTION);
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
