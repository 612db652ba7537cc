/* Packs matrices for the factorisation routines, and unpacks their results. */
#include "ops/factorisation.h"

#include "ops/axes.h"
#include "ops/complex_parts.h"
#include "ops/formula.h"
#include "ops/matrix.h"
#include "ops/promotion.h"
#include "ops/rearrange.h"

static bool check_extents(fr_builder *b, const fr_routine *r, const fr_node *x)
{
    int64_t longer = fr__greater(r->m, r->n);
    if (x->size && longer > INT32_MAX) {
        fr__fail(b, FR_ERROR_LIMIT, "the extents %s are past the limit of 2^31 - 1",
                 fr__shape_text(FR_SHAPE(r->m, r->n)).text);
        return false;
    }
    int64_t side = r->variant == FR_QR ? r->m : longer;
    return !(r->options & FR_COMPLETE) || fr__checked_size(b, FR_SHAPE(r->batch, side, side)) >= 0;
}

/* The first `count` numbers that the complex vector z holds. */
static fr_node *numbers_in(fr_builder *b, fr_node *z, int64_t count)
{
    if (!z) return NULL;
    fr_node *column = fr__reshape(b, z, FR_SHAPE(z->size, 1));
    fr_node *pairs = fr__concat(b, fr__part(b, column, 0), fr__part(b, column, 1), 1);
    return fr__narrow(b, fr__reshape(b, pairs, FR_SHAPE(2 * z->size)), 0, 0, count);
}

static fr_node *unpack(fr_builder *b, fr_node *result, const fr_routine *r, fr_ints batch,
                       const fr_factor *f)
{
    int64_t extents[FR_MAX_RANK], count = r->batch * f->rows * f->columns;
    fr_node *elements =
        f->is_real && is_complex(result)
            ? numbers_in(b, fr__narrow(b, result, 0, f->start, fr__ceil_div(count, 2)), count)
            : fr__narrow(b, result, 0, f->start, count);
    return fr__transposed(
        b, fr__reshape(b, elements, fr__matrices_shape(batch, f->columns, f->rows, extents)));
}

fr_factor_nodes fr__unpack_factors(fr_builder *b, fr_node *result, const fr_routine *r,
                                   fr_ints batch)
{
    fr_factors factors = fr__factors_of(r);
    fr_factor_nodes nodes = {0};
    for (int i = 0; i < factors.count; i++)
        nodes.at[i] = unpack(b, result, r, batch, &factors.factors[i]);
    return nodes;
}

/* The rows of complex numbers that hold these rows of real ones. */
static fr_node *in_pairs(fr_builder *b, fr_node *rows)
{
    if (!rows) return NULL;
    int64_t count = rows->shape[0], pairs = fr__ceil_div(rows->shape[1], 2);
    rows = fr__pad_axis(b, rows, constant(b, rows, 0), 1, 0, rows->shape[1] % 2);
    rows = fr__reshape(b, rows, FR_SHAPE(count, pairs, 2));
    fr_node *z = fr__complex(b, fr__narrow(b, rows, 2, 0, 1), fr__narrow(b, rows, 2, 1, 1));
    return fr__reshape(b, z, FR_SHAPE(count, pairs));
}

fr_node *fr__pack_factors(fr_builder *b, fr_factor_nodes nodes, const fr_routine *r, int64_t copies)
{
    fr_factors factors = fr__factors_of(r);
    fr_node *packed = NULL;
    for (int i = 0; i < factors.count; i++) {
        const fr_factor *f = &factors.factors[i];
        fr_node *rows = fr__reshape(b, fr__transposed(b, nodes.at[i]),
                                    FR_SHAPE(copies, r->batch * f->rows * f->columns));
        if (f->is_real && fr__is_kind(r->dtype, FR_KIND_COMPLEX)) rows = in_pairs(b, rows);
        packed = i ? fr__concat(b, packed, rows, 1) : rows;
    }
    return packed;
}

static fr_node *factor_of_nothing(fr_builder *b, const fr_node *x, const fr_factor *f)
{
    return fr__identities(b, fr__batch_of(x), f->rows, f->columns,
                          f->is_real ? fr__dtypes[x->dtype].part : x->dtype);
}

static bool has_gpu_library(const fr_builder *b)
{
    const fr_device_state *device = b->stream->device;
    return device->capabilities.is_gpu && device->backend->routines[FR_FAMILY_FACTORISATION];
}

/* For each matrix, whether all its elements are finite. */
static fr_node *all_finite(fr_builder *b, fr_node *x)
{
    fr_node *each = is_complex(x) ? fr__complex_isfinite(b, fr__split(b, x)) : is_finite(b, x);
    return fr__reduce(b, FR_OP_AND, each, 3U << (x->rank - 2));
}

static fr_node *nan_unless(fr_builder *b, fr_node *is_sound, fr_node *x)
{
    fr_number nan = {FR_KIND_COMPLEX, .real = NAN, .imaginary = NAN};
    return x ? choose(b, is_sound, x, fr__literal(b, nan, x->dtype)) : NULL;
}

fr_factor_nodes fr__factorise(fr_builder *b, fr_factorisation variant, unsigned options, fr_node *x,
                              fr_node *y)
{
    fr_factor_nodes nodes = {0};
    if (!fr__check_matrix(b, x) || b->error) return nodes;
    fr_routine r = {FR_FAMILY_FACTORISATION,
                    x->dtype,
                    (int32_t)variant,
                    options,
                    fr__checked_size(b, fr__batch_of(x)),
                    fr__rows_of(x),
                    fr__columns_of(y ? y : x)};
    if (!check_extents(b, &r, x)) return nodes;
    fr_factors factors = fr__factors_of(&r);
    if (r.batch == 0 || r.m == 0 || r.n == 0) {
        for (int i = 0; i < factors.count; i++)
            nodes.at[i] = factor_of_nothing(b, x, &factors.factors[i]);
        return nodes;
    }

    /* cuSOLVER's LU turns a NaN into an ordinary number. So it gets the identity in place of any
     * matrix that has one or would make one. */
    fr_ints batch = fr__batch_of(x);
    bool is_lu = variant == FR_SOLVE || variant == FR_DETERMINANT;
    fr_node *is_sound = is_lu && has_gpu_library(b) ? all_finite(b, x) : NULL;
    if (is_sound) x = choose(b, is_sound, x, fr__identities(b, batch, r.m, r.m, r.dtype));
    fr_node *result = fr__routine(b, &r, fr__transposed(b, x), fr__transposed(b, y),
                                  FR_SHAPE(factors.size), r.dtype);
    nodes = fr__unpack_factors(b, result, &r, batch);
    for (int i = 0; is_sound && i < factors.count; i++)
        nodes.at[i] = nan_unless(b, is_sound, nodes.at[i]);
    return nodes;
}

/* LAPACK gets a wide matrix as it is, so that the vectors have the signs that NumPy's have. */
fr_factor_nodes fr__svd(fr_builder *b, fr_node *x, unsigned options)
{
    if (!fr__check_matrix(b, x)) return (fr_factor_nodes){0};
    if (fr__rows_of(x) >= fr__columns_of(x) || !has_gpu_library(b))
        return fr__factorise(b, FR_SVD, options, fr__widened(b, x), NULL);
    fr_factor_nodes f =
        fr__factorise(b, FR_SVD, options, fr__transposed(b, fr__widened(b, x)), NULL);
    return (fr_factor_nodes){{f.at[0], fr__transposed(b, f.at[2]), fr__transposed(b, f.at[1])}};
}

fr_node *fr__inverse(fr_builder *b, fr_node *x)
{
    x = fr__widened(b, x);
    if (!fr__check_square(b, x)) return NULL;
    fr_node *ones = fr__identities(b, fr__batch_of(x), fr__rows_of(x), fr__rows_of(x), x->dtype);
    return fr__factorise(b, FR_SOLVE, 0, x, ones).at[0];
}
