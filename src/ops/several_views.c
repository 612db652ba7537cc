/* Operations that give any number of views, and the shape that several arrays broadcast to. */
#include "base/memory.h"
#include "ops/axes.h"
#include "ops/call.h"
#include "ops/promotion.h"
#include "ops/rearrange.h"

#include <inttypes.h>
#include <string.h>

/* Room for a node for each of the caller's results, which `finish` frees. NULL if the builder has
 * failed. */
static fr_node **make_room(fr_builder *b, const fr_array *results, size_t count)
{
    if (b->error || !fr__check_items(b, results, count, "results")) return NULL;
    fr_node **nodes = fr__alloc_zeroed(count ? count : 1, sizeof(fr_node *));
    if (!nodes) fr__fail_with(b, fr__no_memory());
    return nodes;
}

static fr_status finish(fr_call *call, fr_node **nodes, fr_array *results, size_t count)
{
    fr_status status = fr__call_end_all(call, nodes, results ? count : 0, results);
    fr__free(nodes);
    return status;
}

/* make_room, filled with the arrays' nodes. */
static fr_node **fetch_all(fr_call *call, const fr_array *arrays, const fr_array *results,
                           size_t count)
{
    fr_builder *b = &call->builder;
    fr_node **nodes =
        fr__check_items(b, arrays, count, "arrays") ? make_room(b, results, count) : NULL;
    for (size_t i = 0; nodes && i < count; i++)
        nodes[i] = fr__operand(call, arrays[i]);
    for (size_t i = 0; nodes && i < count; i++)
        nodes[i] = fr__typed(b, nodes[i]);
    return nodes;
}

fr_status fr_unstack(fr_scope scope, fr_array x, int64_t axis, fr_array *results, size_t count)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, "unstack");
    fr_node *node = fr__operand(&call, x);
    int along = node ? fr__resolve_axis(b, axis, node->rank) : -1;
    if (along < 0) return finish(&call, NULL, results, count);
    if ((uint64_t)node->shape[along] != count)
        fr__fail(b, FR_ERROR_SHAPE, "axis %d of shape %s gives %" PRId64 " arrays, not %zu", along,
                 fr__shape_text(fr__shape_of(node)).text, node->shape[along], count);

    fr_node **nodes = make_room(b, results, count);
    for (size_t i = 0; nodes && i < count; i++)
        nodes[i] =
            fr__drop_axes(b, fr__narrow(b, node, along, (int64_t)i, 1), UINT32_C(1) << along);
    return finish(&call, nodes, results, count);
}

static void broadcast_together(fr_builder *b, fr_node **nodes, size_t count)
{
    int64_t extents[FR_MAX_RANK];
    fr_ints shape = FR_SCALAR_SHAPE;
    for (size_t i = 0; i < count; i++)
        if (!fr__broadcast_shapes(b, shape, fr__shape_of(nodes[i]), extents, &shape)) return;
    for (size_t i = 0; i < count; i++)
        nodes[i] = fr__broadcast(b, nodes[i], shape);
}

fr_status fr_broadcast_arrays(fr_scope scope, const fr_array *arrays, fr_array *results,
                              size_t count)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, "broadcast_arrays");
    fr_node **nodes = fetch_all(&call, arrays, results, count);
    if (nodes && !b->error) broadcast_together(b, nodes, count);
    return finish(&call, nodes, results, count);
}

static void spread_over_grid(fr_builder *b, fr_node **nodes, int rank, fr_mesh_indexing indexing)
{
    bool swaps = indexing == FR_MESH_XY && rank >= 2;
    for (int i = 0; i < rank; i++)
        nodes[i] = fr__along_axis(b, nodes[i], swaps && i < 2 ? 1 - i : i, rank);
    if (!b->error) broadcast_together(b, nodes, (size_t)rank);
}

fr_status fr_meshgrid(fr_scope scope, const fr_array *arrays, fr_mesh_indexing indexing,
                      fr_array *results, size_t count)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, "meshgrid");
    fr_node **nodes = fetch_all(&call, arrays, results, count);
    if (indexing != FR_MESH_XY && indexing != FR_MESH_IJ)
        fr__fail(b, FR_ERROR_ARGUMENT, "%d is not a way of indexing", (int)indexing);
    if (nodes && fr__check_rank(b, (int64_t)count))
        spread_over_grid(b, nodes, (int)count, indexing);
    return finish(&call, nodes, results, count);
}

/* No node is made, so this needs neither a scope nor the lock. */
fr_status fr_broadcast_shapes(const fr_ints *shapes, size_t count, int64_t *extents, int64_t *rank)
{
    fr_builder b = {.operation = "broadcast_shapes"};
    if (rank) *rank = 0;
    if (!extents || !rank) {
        fr__fail(&b, FR_ERROR_ARGUMENT, "%s is NULL", extents ? "rank" : "extents");
        return fr__report(b.error);
    }
    if (!fr__check_items(&b, shapes, count, "shapes")) return fr__report(b.error);

    int64_t common[FR_MAX_RANK];
    fr_ints shape = {common, 0};
    for (size_t i = 0; i < count; i++)
        if (fr__checked_size(&b, shapes[i]) < 0 ||
            !fr__broadcast_shapes(&b, shape, shapes[i], common, &shape))
            return fr__report(b.error);
    memcpy(extents, common, (size_t)shape.count * sizeof *extents);
    *rank = shape.count;
    return FR_OK;
}
