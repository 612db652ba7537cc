/* Each primitive on a batch. */
#include "graph/rule.h"
#include "ops/axes.h"
#include "ops/collective.h"
#include "ops/factorisation.h"
#include "ops/matrix.h"
#include "ops/rearrange.h"
#include "transform/batch.h"

/* `first`, and then the items plus `shift`, in `longer`, which has FR_MAX_RANK + 1 of them. */
static fr_ints after(int64_t first, fr_ints items, int64_t shift, int64_t *longer)
{
    longer[0] = first;
    for (int i = 0; i < items.count; i++)
        longer[i + 1] = items.items[i] + shift;
    return (fr_ints){longer, items.count + 1};
}

fr_node *fr__as_batch(fr_builder *b, fr_node *x, fr_node *batch, int64_t size)
{
    int64_t extents[FR_MAX_RANK + 1];
    return batch ? batch : fr__broadcast(b, x, after(size, fr__shape_of(x), 0, extents));
}

/* The batch with axes of extent 1 after its first, so that its examples have this rank. */
static fr_node *lined_up(fr_builder *b, fr_node *batch, int rank)
{
    return batch ? fr__insert_axes(b, batch, ((1U << (rank + 1 - batch->rank)) - 1) << 1) : NULL;
}

static fr_node *of_elementwise(fr_builder *b, const fr_node *node, fr_node *const *batches)
{
    fr_node *in[FR_MAX_INPUTS] = {0};
    for (int i = 0; i < node->input_count; i++)
        in[i] = batches[i] ? lined_up(b, batches[i], node->rank) : node->in[i];
    if (node->kind == FR_NODE_COMPLEX) return fr__complex(b, in[0], in[1]);
    if (node->kind == FR_NODE_PART) return fr__part(b, in[0], node->axis);
    switch (node->op) {
    case FR_OP_CAST: return fr__cast(b, in[0], node->dtype);
    case FR_OP_BITCAST: return fr__bitcast(b, in[0], node->dtype);
    case FR_OP_SELECT: return fr__select(b, in[0], in[1], in[2]);
    default:
        return node->input_count == 1 ? fr__unary(b, node->op, in[0])
                                      : fr__binary(b, node->op, in[0], in[1]);
    }
}

/* A constant's other input only keeps it traced. */
static fr_node *of_rule(fr_builder *b, const fr_node *node, fr_node *const *batches, int64_t size)
{
    fr_node *in[FR_MAX_INPUTS] = {fr__as_batch(b, node->in[0], batches[0], size)};
    if (node->axis == FR_RULE_CONSTANT) return fr__stop_gradient(b, in[0]);
    if (node->axis == FR_RULE_CUSTOM) in[1] = batches[1];
    for (int i = 1; node->axis == FR_RULE_BUILT_IN && i < node->input_count; i++)
        in[i] = lined_up(b, fr__as_batch(b, node->in[i], batches[i], size), node->rank);
    return b->error ? NULL : fr__rule_again(b, node, in);
}

/* Examples that share one operand are more rows or columns of a single product. */
static fr_node *of_product(fr_builder *b, const fr_node *node, fr_node *const *batches,
                           int64_t size)
{
    if (batches[0] && batches[1]) return fr__matmul(b, batches[0], batches[1]);
    int side = batches[0] ? 0 : 1, axis = node->rank - 2 + side;
    int64_t extents[FR_MAX_RANK];
    fr_node *in[] = {node->in[0], node->in[1]};
    for (int i = 0; i < node->rank; i++)
        extents[i] = in[side]->shape[i] * (i == axis ? size : 1);
    in[side] =
        fr__reshape(b, fr__move_axis(b, batches[side], 0, axis), (fr_ints){extents, node->rank});
    for (int i = 0; i <= node->rank; i++)
        extents[i] = i == axis ? size : node->shape[i - (i > axis)];
    fr_node *product =
        fr__reshape(b, fr__matmul(b, in[0], in[1]), (fr_ints){extents, node->rank + 1});
    return fr__move_axis(b, product, axis, 0);
}

/* What is written over is not copied if it is undefined, as a broadcast of it would be. */
static fr_node *base_of(fr_builder *b, const fr_node *node, fr_node *batch, fr_ints shape)
{
    if (node->in[0]->kind == FR_NODE_UNDEFINED) return fr__undefined(b, shape, node->dtype);
    return fr__as_batch(b, node->in[0], batch, shape.items[0]);
}

static fr_node *of_region(fr_builder *b, const fr_node *node, fr_node *const *batches,
                          fr_ints shape)
{
    fr_region r;
    after(0, (fr_ints){fr__starts_of(node), node->rank}, 0, r.starts);
    after(1, (fr_ints){fr__steps_of(node), node->rank}, 0, r.steps);
    if (node->kind == FR_NODE_SLICE)
        return fr__slice(b, batches[0], r.starts, r.steps, shape.items);
    fr_node *base = base_of(b, node, batches[0], shape);
    fr_node *values = fr__as_batch(b, node->in[1], batches[1], shape.items[0]);
    return (node->axis ? fr__fill : fr__update)(b, base, values, r.starts, r.steps);
}

/* An operand whose other axes broadcast. */
static fr_node *with_first_axis(fr_builder *b, const fr_node *node, fr_node *const *batches, int i)
{
    return batches[i] ? batches[i] : fr__insert_axes(b, node->in[i], 1);
}

/* The result holds one factor of every matrix, then the next, so it is dealt out afresh. */
static fr_node *of_factorisation(fr_builder *b, const fr_node *node, fr_node *const *batches,
                                 int64_t size)
{
    fr_routine each = fr__routine_of(node), all = each;
    fr_node *x = fr__as_batch(b, node->in[0], batches[0], size);
    fr_node *y = node->input_count > 1 ? fr__as_batch(b, node->in[1], batches[1], size) : NULL;
    if (b->error) return NULL;
    all.batch *= size;
    fr_node *result = fr__routine(b, &all, x, y, FR_SHAPE(fr__factors_of(&all).size), node->dtype);
    return fr__pack_factors(b, fr__unpack_factors(b, result, &all, fr__batch_of(x)), &each, size);
}

/* Examples that share a matrix are more columns on the right, and it is factorised once. The
 * routine has each matrix transposed, so those are rows here. */
static fr_node *of_shared_solution(fr_builder *b, const fr_node *node, fr_node *right, int64_t size)
{
    fr_routine r = fr__routine_of(node);
    right = fr__reshape(b, right, FR_SHAPE(size, r.batch, r.n * r.m));
    fr_routine wider = r;
    wider.n *= size;
    right = fr__reshape(b, fr__move_axis(b, right, 0, 1), FR_SHAPE(r.batch, wider.n, r.m));
    if (!right) return NULL;
    fr_node *matrix = fr__reshape(b, node->in[0], FR_SHAPE(r.batch, r.m, r.m));
    fr_node *result = fr__routine(b, &wider, matrix, right, FR_SHAPE(right->size), node->dtype);
    result = fr__reshape(b, result, FR_SHAPE(r.batch, size, r.n * r.m));
    return fr__reshape(b, fr__move_axis(b, result, 1, 0), FR_SHAPE(size, node->size));
}

static fr_node *of_routine(fr_builder *b, const fr_node *node, fr_node *const *batches,
                           fr_ints shape)
{
    int64_t size = shape.items[0];
    fr_routine r = fr__routine_of(node);
    if (r.family == FR_FAMILY_FACTORISATION)
        return batches[0] || r.n > INT32_MAX / size ? of_factorisation(b, node, batches, size)
                                                    : of_shared_solution(b, node, batches[1], size);
    if (r.family == FR_FAMILY_COLLECTIVE) {
        fr_node *all = fr__collective(b, r.variant, batches[0], r.options);
        return r.variant == FR_ALL_GATHER ? fr__move_axis(b, all, 1, 0) : all;
    }
    r.batch *= size;
    if (r.family == FR_FAMILY_SEARCH)
        return fr__routine(b, &r, node->in[0], batches[1], shape, node->dtype);
    return fr__routine(b, &r, batches[0], NULL, shape, node->dtype);
}

bool fr__has_batch_rule(const fr_node *node, fr_node *const *batches)
{
    return node->kind != FR_NODE_ROUTINE || fr__routine_of(node).family != FR_FAMILY_SEARCH ||
           !batches[0];
}

fr_node *fr__batch_primitive(fr_builder *b, const fr_node *node, fr_node *const *batches,
                             int64_t size)
{
    int64_t extents[FR_MAX_RANK + 1], axes[FR_MAX_RANK + 1];
    fr_ints shape = after(size, fr__shape_of(node), 0, extents);
    if (fr__checked_size(b, shape) < 0) return NULL;
    fr_node *x = batches[0];
    int axis = node->axis + 1;
    switch (node->kind) {
    case FR_NODE_RESHAPE: return fr__reshape(b, x, shape);
    case FR_NODE_PERMUTE:
        return fr__permute(b, x,
                           after(0, (fr_ints){fr__attributes(node), node->rank}, 1, axes).items);
    case FR_NODE_BROADCAST: return fr__broadcast(b, lined_up(b, x, node->rank), shape);
    case FR_NODE_SLICE:
    case FR_NODE_UPDATE: return of_region(b, node, batches, shape);
    case FR_NODE_WINDOW: {
        fr_sliding sliding = fr__sliding_of(fr__attributes(node));
        sliding.axis++;
        return fr__window(b, x, sliding, node->shape[node->rank - 1]);
    }
    case FR_NODE_CONCAT:
        return fr__concat(b, fr__as_batch(b, node->in[0], x, size),
                          fr__as_batch(b, node->in[1], batches[1], size), axis);
    case FR_NODE_GATHER:
        return fr__gather(b, with_first_axis(b, node, batches, 0),
                          with_first_axis(b, node, batches, 1), axis);
    case FR_NODE_SCATTER:
        return fr__scatter(b, node->op, base_of(b, node, x, shape),
                           with_first_axis(b, node, batches, 1),
                           fr__as_batch(b, node->in[2], batches[2], size), axis);
    case FR_NODE_REDUCE: return fr__reduce(b, node->op, x, fr__reduced_axes(node) << 1);
    case FR_NODE_ARG_REDUCE: return fr__arg_reduce(b, node->op, x, fr__reduced_axes(node) << 1);
    case FR_NODE_SCAN: return fr__scan(b, node->op, x, axis);
    case FR_NODE_MATMUL: return of_product(b, node, batches, size);
    case FR_NODE_ROUTINE: return of_routine(b, node, batches, shape);
    case FR_NODE_RULE: return of_rule(b, node, batches, size);
    default: return of_elementwise(b, node, batches);
    }
}
