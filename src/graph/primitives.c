/* A constructor for each primitive. None of the nodes that they link is empty. */
#include "graph/builder.h"

#include "graph/launch.h"
#include "graph/layout.h"
#include "graph/rule.h"
#include "runtime/storage.h"

/* What a constructor asks for. Unused inputs are NULL, and come last. */
typedef struct {
    fr_node_kind kind;
    fr_op op;
    fr_dtype dtype;
    int axis;
    fr_ints shape;
    fr_node *in[FR_MAX_INPUTS];
    int64_t size; /* If not 0, the shape is known to be valid, and to have this many elements. */
} recipe;

static bool is_same_shape(fr_ints x, fr_ints y)
{
    if (x.count != y.count) return false;
    for (int64_t axis = 0; axis < x.count; axis++)
        if (x.items[axis] != y.items[axis]) return false;
    return true;
}

static void link_inputs(fr_node *node, fr_node *const *in)
{
    int count = 0;
    int64_t depth = 0, quiet_until = 0, source_size = 0;
    /* Pending inputs mostly share what they pin, so only the largest of those counts. */
    uint64_t pinned_by_data = 0, pinned_by_pending = 0;
    for (; count < FR_MAX_INPUTS && in[count]; count++) {
        const fr_node *input = node->in[count] = fr__node_retain(in[count]);
        node->flags |= input->flags & FR_NODE_TRACED;
        depth = fr__greater(depth, input->depth + 1);
        quiet_until = fr__greater(quiet_until, input->quiet_until);
        source_size = fr__greater(source_size, input->source_size);
        if (input->kind == FR_NODE_DATA)
            pinned_by_data += input->pinned_bytes;
        else if (pinned_by_pending < input->pinned_bytes)
            pinned_by_pending = input->pinned_bytes;
    }
    bool spreads = node->kind == FR_NODE_MAP || fr__is_view(node->kind);
    node->input_count = (uint8_t)count;
    node->depth = (uint32_t)depth;
    node->quiet_until = (uint32_t)quiet_until;
    node->source_size = spreads ? fr__lesser(source_size, node->size) : node->size;
    node->pinned_bytes = pinned_by_data + pinned_by_pending;
}

/* An empty result is data at once, and needs no more from the constructor. */
static fr_node *make(fr_builder *b, const recipe *r)
{
    int64_t size = r->size ? r->size : fr__checked_size(b, r->shape);
    if (b->error) return NULL;
    const fr_device_state *device = b->stream->device;
    if (fr__dtypes[r->dtype].part == FR_FLOAT64 && !device->capabilities.has_float64)
        return fr__fail(b, FR_ERROR_UNSUPPORTED, "%s has no float64 arithmetic", device->name);
    int rank = (int)r->shape.count;
    fr_node *node = fr__node_allocate(rank, fr__attribute_count(r->kind, rank));
    if (!node) return fr__fail_with(b, fr__no_memory());
    node->kind = r->kind;
    node->op = r->op;
    node->dtype = r->dtype;
    node->axis = (uint8_t)r->axis;
    node->size = size;
    node->operation = b->operation;
    fr__node_set_stream(node, b->stream);
    for (int axis = 0; axis < rank; axis++)
        node->shape[axis] = r->shape.items[axis];
    node->next = b->made;
    b->made = node;
    if (size == 0)
        fr__node_realise(node, NULL);
    else
        link_inputs(node, r->in);
    return node;
}

static fr_node *constant(fr_builder *b, fr_node_kind kind, fr_number number, fr_dtype dtype)
{
    fr_node *node = make(b, &(recipe){kind, .dtype = dtype});
    if (node) node->number = number;
    return node;
}

fr_node *fr__scalar(fr_builder *b, fr_number number, fr_dtype dtype)
{
    return constant(b, FR_NODE_SCALAR, number, dtype);
}

fr_node *fr__literal(fr_builder *b, fr_number number, fr_dtype dtype)
{
    return constant(b, FR_NODE_LITERAL, number, dtype);
}

fr_node *fr__filled(fr_builder *b, fr_ints shape, fr_dtype dtype, int64_t value)
{
    return fr__broadcast(b, fr__literal(b, fr__integer_number(value), dtype), shape);
}

fr_node *fr__iota(fr_builder *b, int64_t count)
{
    return make(b, &(recipe){FR_NODE_IOTA, .dtype = FR_INT64, .shape = {&count, 1}});
}

fr_node *fr__undefined(fr_builder *b, fr_ints shape, fr_dtype dtype)
{
    return make(b, &(recipe){FR_NODE_UNDEFINED, .dtype = dtype, .shape = shape});
}

fr_node *fr__placeholder(fr_builder *b, fr_ints shape, fr_dtype dtype)
{
    fr_node *node = make(b, &(recipe){FR_NODE_PLACEHOLDER, .dtype = dtype, .shape = shape});
    if (node && node->size) node->flags = FR_NODE_TRACED;
    return node;
}

fr_node *fr__data(fr_builder *b, fr_storage *storage, fr_ints shape, fr_dtype dtype)
{
    fr_node *node = fr__undefined(b, shape, dtype);
    if (node)
        fr__node_realise(node, storage);
    else
        fr__storage_drop(storage);
    return node;
}

fr_node *fr__strided_data(fr_builder *b, fr_storage *storage, fr_ints shape, fr_dtype dtype,
                          int64_t offset, const int64_t *strides)
{
    fr_node *node = fr__data(b, storage, shape, dtype);
    if (!node || !node->size) return node;
    node->offset = offset;
    for (int axis = 0; axis < node->rank; axis++) {
        fr__attributes(node)[axis] = shape.items[axis] == 1 ? 0 : strides[axis];
        if (strides[axis] == 0) node->source_size /= shape.items[axis];
    }
    return node;
}

/* Gives `r` the shape that its inputs broadcast to, and makes it. */
static fr_node *make_elementwise(fr_builder *b, recipe *r)
{
    int64_t extents[FR_MAX_RANK];
    r->shape = fr__shape_of(r->in[0]);
    r->size = r->in[0]->size;
    for (int i = 1; i < FR_MAX_INPUTS && r->in[i]; i++) {
        fr_ints other = fr__shape_of(r->in[i]);
        if (other.count == 0 || is_same_shape(r->shape, other)) continue;
        if (!fr__broadcast_shapes(b, r->shape, other, extents, &r->shape)) return NULL;
        r->size = 0;
    }
    fr_node *node = make(b, r);
    r->shape = (fr_ints){0};
    return node;
}

fr_node *fr__unary(fr_builder *b, fr_op op, fr_node *x)
{
    return x ? make(b, &(recipe){FR_NODE_MAP, op, x->dtype, 0, fr__shape_of(x), {x}, x->size})
             : NULL;
}

fr_node *fr__copy(fr_builder *b, fr_node *x)
{
    return fr__unary(b, FR_OP_NONE, x);
}

fr_node *fr__binary(fr_builder *b, fr_op op, fr_node *x, fr_node *y)
{
    if (!x || !y) return NULL;
    fr_dtype dtype = fr__is_comparison(op) ? FR_BOOL : x->dtype;
    return make_elementwise(b, &(recipe){FR_NODE_MAP, op, dtype, .in = {x, y}});
}

fr_node *fr__select(fr_builder *b, fr_node *condition, fr_node *x, fr_node *y)
{
    if (!condition || !x || !y) return NULL;
    return make_elementwise(
        b, &(recipe){FR_NODE_MAP, FR_OP_SELECT, x->dtype, .in = {condition, x, y}});
}

static fr_node *convert(fr_builder *b, fr_op op, fr_node *x, fr_dtype dtype)
{
    if (!x || b->error) return NULL;
    return x->dtype == dtype
               ? x
               : make(b, &(recipe){FR_NODE_MAP, op, dtype, 0, fr__shape_of(x), {x}, x->size});
}

fr_node *fr__cast(fr_builder *b, fr_node *x, fr_dtype dtype)
{
    if (x && fr__is_untyped(x)) return fr__scalar(b, x->number, dtype);
    return convert(b, FR_OP_CAST, x, dtype);
}

fr_node *fr__bitcast(fr_builder *b, fr_node *x, fr_dtype dtype)
{
    return convert(b, FR_OP_BITCAST, x, dtype);
}

fr_node *fr__complex(fr_builder *b, fr_node *real, fr_node *imaginary)
{
    if (!real || !imaginary) return NULL;
    fr_dtype dtype = real->dtype == FR_FLOAT64 ? FR_COMPLEX128 : FR_COMPLEX64;
    return make_elementwise(b, &(recipe){FR_NODE_COMPLEX, .dtype = dtype, .in = {real, imaginary}});
}

/* This does not look through a COMPLEX node, or one part would lose an error in the other. */
fr_node *fr__part(fr_builder *b, fr_node *z, int part)
{
    if (!z) return NULL;
    return make(b, &(recipe){FR_NODE_PART,
                             FR_OP_NONE,
                             fr__dtypes[z->dtype].part,
                             part,
                             fr__shape_of(z),
                             {z},
                             z->size});
}

static fr_node *make_view(fr_builder *b, fr_node_kind kind, fr_node *x, fr_ints shape)
{
    bool keeps_size = kind == FR_NODE_RESHAPE && shape.count <= FR_MAX_RANK;
    return make(b, &(recipe){kind, .dtype = x->dtype, .shape = shape, .in = {x},
                             .size = keeps_size ? x->size : 0});
}

static fr_node *folded(fr_node *view)
{
    if (view && view->input_count && view->in[0]->kind == FR_NODE_DATA) fr__node_fold_view(view);
    return view;
}

fr_node *fr__bare_node(fr_builder *b, fr_node_kind kind, fr_ints shape, fr_dtype dtype,
                       fr_node *const *in)
{
    if (!in[0]) return NULL;
    return make(b, &(recipe){kind, .dtype = dtype, .shape = shape, .in = {in[0], in[1], in[2]}});
}

fr_node *fr__apply_again(fr_builder *b, const fr_node *original, fr_node *const *in)
{
    if (original->kind == FR_NODE_LAUNCH)
        return fr__launch(b, original->record->variant, original->record->words, in[0]);
    if (original->kind == FR_NODE_RESULT)
        return fr__launch_result(b, in[0], original->axis, original);
    if (original->kind == FR_NODE_RULE) return fr__rule_again(b, original, in);
    if (original->kind == FR_NODE_CUSTOM) {
        fr_node *call = fr__custom(b, fr__rules_of(original), in[0], in[1]);
        if (call) call->operation = original->operation;
        return call;
    }
    fr_node *node = make(b, &(recipe){original->kind,
                                      original->op,
                                      original->dtype,
                                      original->axis,
                                      fr__shape_of(original),
                                      {in[0], in[1], in[2]},
                                      original->size});
    if (!node) return NULL;
    node->operation = original->operation;
    node->flags |= original->flags & (FR_NODE_WEAK | FR_NODE_SEQUENTIAL);
    if (!node->input_count) node->number = original->number;
    memcpy(fr__attributes(node), fr__attributes(original),
           (size_t)fr__attribute_count(node->kind, node->rank) * sizeof(int64_t));
    return folded(node);
}

fr_node *fr__reshape(fr_builder *b, fr_node *x, fr_ints shape)
{
    if (!x || b->error) return NULL;
    if (is_same_shape(fr__shape_of(x), shape)) return x;
    return folded(make_view(b, FR_NODE_RESHAPE, x, shape));
}

fr_node *fr__permute(fr_builder *b, fr_node *x, const int64_t *axes)
{
    if (!x || b->error) return NULL;
    int64_t extents[FR_MAX_RANK];
    bool moves = false;
    for (int axis = 0; axis < x->rank; axis++) {
        extents[axis] = x->shape[axes[axis]];
        moves |= axes[axis] != axis;
    }
    if (!moves) return x;
    fr_node *view = make_view(b, FR_NODE_PERMUTE, x, (fr_ints){extents, x->rank});
    if (view && view->size) memcpy(fr__attributes(view), axes, x->rank * sizeof *axes);
    return folded(view);
}

fr_node *fr__broadcast(fr_builder *b, fr_node *x, fr_ints shape)
{
    if (!x || fr__checked_size(b, shape) < 0) return NULL;
    if (is_same_shape(fr__shape_of(x), shape)) return x;
    int64_t added = shape.count - x->rank;
    bool fits = added >= 0;
    for (int axis = 0; fits && axis < x->rank; axis++)
        fits = x->shape[axis] == 1 || x->shape[axis] == shape.items[added + axis];
    if (!fits)
        return fr__fail(b, FR_ERROR_SHAPE, "the shape %s does not broadcast to %s",
                        fr__shape_text(fr__shape_of(x)).text, fr__shape_text(shape).text);
    return folded(make_view(b, FR_NODE_BROADCAST, x, shape));
}

static bool is_whole(const fr_node *x, const int64_t *steps, const int64_t *counts)
{
    for (int axis = 0; axis < x->rank; axis++)
        if (counts[axis] != x->shape[axis] || (counts[axis] > 1 && steps[axis] != 1)) return false;
    return true;
}

static fr_node *with_ranges(fr_node *node, const int64_t *starts, const int64_t *steps,
                            const int64_t *counts)
{
    for (int axis = 0; node && node->size && axis < node->rank; axis++) {
        fr__attributes(node)[axis] = counts[axis] == 1 ? 1 : steps[axis];
        fr__attributes(node)[node->rank + axis] = starts[axis];
    }
    return node;
}

fr_node *fr__slice(fr_builder *b, fr_node *x, const int64_t *starts, const int64_t *steps,
                   const int64_t *counts)
{
    if (!x || b->error) return NULL;
    if (is_whole(x, steps, counts)) return x;
    return folded(with_ranges(make_view(b, FR_NODE_SLICE, x, (fr_ints){counts, x->rank}), starts,
                              steps, counts));
}

fr_node *fr__window(fr_builder *b, fr_node *x, fr_sliding sliding, int64_t taps)
{
    if (!x) return NULL;
    int64_t extents[FR_MAX_RANK + 1], span = (taps - 1) * sliding.dilation + 1;
    memcpy(extents, x->shape, x->rank * sizeof *extents);
    extents[sliding.axis] = (x->shape[sliding.axis] - span) / sliding.step + 1;
    extents[x->rank] = taps;
    if (extents[sliding.axis] == 1) sliding.step = 1;
    if (taps == 1) sliding.dilation = 1;
    fr_node *view = make_view(b, FR_NODE_WINDOW, x, (fr_ints){extents, x->rank + 1});
    if (view && view->size) memcpy(fr__attributes(view), &sliding, sizeof sliding);
    return folded(view);
}

fr_node *fr__update(fr_builder *b, fr_node *x, fr_node *values, const int64_t *starts,
                    const int64_t *steps)
{
    if (!x || !values || b->error) return NULL;
    if (values->size == 0) return x;
    fr_node *node = make(b, &(recipe){FR_NODE_UPDATE, .dtype = x->dtype, .shape = fr__shape_of(x),
                                      .in = {x, values}});
    return with_ranges(node, starts, steps, values->shape);
}

fr_node *fr__fill(fr_builder *b, fr_node *x, fr_node *values, const int64_t *starts,
                  const int64_t *steps)
{
    fr_node *node = fr__update(b, x, values, starts, steps);
    if (node && node != x) node->axis = 1;
    return node;
}

/* x's shape, in `extents`, with one extent changed. */
static fr_ints shape_with(const fr_node *x, int axis, int64_t extent, int64_t *extents)
{
    memcpy(extents, x->shape, x->rank * sizeof *extents);
    extents[axis] = extent;
    return (fr_ints){extents, x->rank};
}

fr_node *fr__concat(fr_builder *b, fr_node *x, fr_node *y, int axis)
{
    if (!x || !y || b->error) return NULL;
    if (x->shape[axis] == 0 || y->shape[axis] == 0) return x->shape[axis] ? x : y;
    int64_t extents[FR_MAX_RANK];
    fr_ints shape = shape_with(x, axis, x->shape[axis] + y->shape[axis], extents);
    return make(b, &(recipe){FR_NODE_CONCAT, FR_OP_NONE, x->dtype, axis, shape, .in = {x, y}});
}

static fr_node *refuse_empty_axis(fr_builder *b, int axis)
{
    return fr__fail(b, FR_ERROR_INDEX, "axis %d is empty, so every index is out of range", axis);
}

fr_node *fr__gather(fr_builder *b, fr_node *x, fr_node *indices, int axis)
{
    if (!x || !indices) return NULL;
    int64_t extents[FR_MAX_RANK];
    fr_ints shape = shape_with(x, axis, indices->shape[axis], extents);
    if (!fr__broadcast_shapes(b, shape, fr__shape_of(indices), extents, &shape)) return NULL;
    if (x->size == 0 && fr__checked_size(b, shape) > 0) return refuse_empty_axis(b, axis);
    return make(b,
                &(recipe){FR_NODE_GATHER, FR_OP_NONE, x->dtype, axis, shape, .in = {x, indices}});
}

fr_node *fr__scatter(fr_builder *b, fr_op op, fr_node *x, fr_node *indices, fr_node *values,
                     int axis)
{
    if (!x || !indices || !values || b->error) return NULL;
    if (values->size == 0) return x;
    if (x->size == 0) return refuse_empty_axis(b, axis);
    const fr_device_state *device = b->stream->device;
    if (op == FR_OP_ADD && fr__dtypes[fr__dtypes[x->dtype].part].size == 8 &&
        !device->capabilities.has_atomics64)
        return fr__fail(b, FR_ERROR_UNSUPPORTED, "%s has no 64-bit atomics, which adding %s needs",
                        device->name, fr_dtype_name(x->dtype));
    return make(b, &(recipe){FR_NODE_SCATTER, op, x->dtype, axis, fr__shape_of(x),
                             .in = {x, indices, values}});
}

static fr_ints reduced_shape(const fr_node *x, uint32_t axes, int64_t *extents)
{
    for (int axis = 0; axis < x->rank; axis++)
        extents[axis] = axes >> axis & 1 ? 1 : x->shape[axis];
    return (fr_ints){extents, x->rank};
}

fr_node *fr__reduce(fr_builder *b, fr_op op, fr_node *x, uint32_t axes)
{
    if (!x || b->error) return NULL;
    int64_t extents[FR_MAX_RANK];
    fr_ints shape = reduced_shape(x, axes, extents);
    if (is_same_shape(shape, fr__shape_of(x))) return x;
    if (x->size == 0) return fr__filled(b, shape, x->dtype, op == FR_OP_MUL || op == FR_OP_AND);
    return make(b, &(recipe){FR_NODE_REDUCE, op, x->dtype, 0, shape, .in = {x}});
}

fr_node *fr__arg_reduce(fr_builder *b, fr_op op, fr_node *x, uint32_t axes)
{
    if (!x) return NULL;
    int64_t extents[FR_MAX_RANK];
    return make(b, &(recipe){FR_NODE_ARG_REDUCE, op, FR_INT64, 0, reduced_shape(x, axes, extents),
                             .in = {x}});
}

fr_node *fr__scan(fr_builder *b, fr_op op, fr_node *x, int axis)
{
    if (!x || b->error) return NULL;
    if (x->shape[axis] == 1) return x;
    return make(b, &(recipe){FR_NODE_SCAN, op, x->dtype, axis, fr__shape_of(x), {x}, x->size});
}

fr_node *fr__matmul(fr_builder *b, fr_node *x, fr_node *y)
{
    if (!x || !y) return NULL;
    int last = x->rank - 1;
    int64_t extents[FR_MAX_RANK], products;
    fr_ints shape = shape_with(x, last, y->shape[last], extents);
    if (x->shape[last] == 0) return fr__filled(b, shape, x->dtype, 0);
    if (__builtin_mul_overflow(x->size, y->shape[last], &products) || products >> 56)
        return fr__fail(b, FR_ERROR_LIMIT, "the product takes more than 2^56 multiplications");
    return make(b, &(recipe){FR_NODE_MATMUL, FR_OP_NONE, x->dtype, 0, shape, .in = {x, y}});
}

fr_node *fr__routine(fr_builder *b, const fr_routine *routine, fr_node *x, fr_node *y,
                     fr_ints shape, fr_dtype dtype)
{
    if (!x) return NULL;
    fr_node *node =
        make(b, &(recipe){FR_NODE_ROUTINE, .dtype = dtype, .shape = shape, .in = {x, y}});
    if (node && node->size) memcpy(fr__attributes(node), routine, sizeof *routine);
    return node;
}
