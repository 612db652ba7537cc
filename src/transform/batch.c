/* vmap: a pass that gives each entry that depends on a mapped source its batch. */
#include "transform/batch.h"

#include "ops/axes.h"
#include "ops/rearrange.h"
#include "transform/custom.h"

#include <ferrule/transform.h>
#include <inttypes.h>

enum { MAX_UNROLLED = 16384 };

static bool check_unrolled(fr_builder *b, int64_t size)
{
    return size <= MAX_UNROLLED ||
           fr__fail(b, FR_ERROR_LIMIT,
                    "vmap runs it once for each example, and %" PRId64 " are past the limit of %d",
                    size, MAX_UNROLLED);
}

static fr_node *example_of(fr_builder *b, fr_node *x, fr_node *batch, int64_t nth)
{
    return batch ? fr__reshape(b, fr__narrow(b, batch, 0, nth, 1), fr__shape_of(x)) : x;
}

/* `batch` is NULL before the first example. */
static fr_node *with_example(fr_builder *b, fr_node *batch, fr_node *x, int64_t nth, int64_t size)
{
    if (!x || !fr__check_rank(b, x->rank + 1)) return NULL;
    x = fr__insert_axes(b, x, 1);
    if (!x) return NULL;
    fr_region region;
    fr__whole_region(x, &region);
    region.counts[0] = size;
    region.starts[0] = nth;
    if (!batch) batch = fr__undefined(b, (fr_ints){region.counts, x->rank}, x->dtype);
    return fr__fill(b, batch, x, region.starts, region.steps);
}

static fr_node *unrolled(fr_builder *b, const fr_node *node, fr_node *const *batches, int64_t size)
{
    fr_node *batch = NULL;
    for (int64_t nth = 0; check_unrolled(b, size) && nth < size; nth++) {
        fr_node *in[FR_MAX_INPUTS] = {0};
        for (int i = 0; i < node->input_count; i++)
            in[i] = example_of(b, node->in[i], batches[i], nth);
        if (b->error) return NULL;
        batch = with_example(b, batch, fr__apply_again(b, node, in), nth, size);
    }
    return batch;
}

static void unroll_launch(fr_transform *t, fr_entry *e, int64_t size)
{
    fr_builder *b = &t->builder;
    const fr_launch_record *record = e->node->record;
    fr_chain chain = fr__chain_of(t, e, 0);
    e->images = fr__new_nodes(t, (size_t)record->result_count);
    for (int64_t nth = 0; check_unrolled(b, size) && nth < size && !b->error; nth++) {
        fr_node *arguments = NULL;
        for (const fr_chain_link *link = chain.at + chain.count; link-- > chain.at;) {
            const fr_node *a = link->argument;
            fr_node *array = example_of(b, a->in[0], fr__image_of(link->entry), nth);
            arguments = fr__argument(b, array, (int)fr__attributes(a)[0], a->axis, arguments);
        }
        fr_node *launch = fr__launch(b, record->variant, record->words, arguments);
        for (size_t i = 0, result = 0; launch && i < chain.count; i++) {
            if (!chain.at[i].argument->axis) continue;
            fr_node *x = fr__launch_result(b, launch, (int)result, chain.at[i].argument->in[0]);
            e->images.at[result] = with_example(b, e->images.at[result], x, nth, size);
            result++;
        }
    }
}

static fr_node *batched_chain(fr_transform *t, const fr_entry *e, int i, int64_t size)
{
    fr_chain chain = fr__chain_of(t, e, i);
    fr_nodes batches = fr__new_nodes(t, chain.count);
    for (size_t j = 0; j < batches.count; j++)
        batches.at[j] = fr__as_batch(&t->builder, chain.at[j].argument->in[0],
                                     fr__image_of(chain.at[j].entry), size);
    return fr__chained(&t->builder, batches);
}

/* Its rules are mapped too, over everything that they take. */
static fr_node *batched_custom(fr_transform *t, const fr_entry *e, int64_t size)
{
    fr_builder *b = &t->builder;
    const fr_custom_derivative_state *each = fr__custom_state(e->node);
    fr_custom_derivative_state *all = fr__custom_state_like(b, each);
    if (!all) return NULL;
    for (int mode = 0; mode < FR_MODE_COUNT && !b->error; mode++) {
        if (!each->rules[mode]) continue;
        fr_transform rule;
        fr__transform_begin(&rule, "vmap", each->rules[mode]);
        fr__vmap(&rule, each->rules[mode], &(fr_batching){.size = size});
        fr__fail_with(b, fr__transform_end(&rule, &all->rules[mode]));
    }
    fr_node *operands = batched_chain(t, e, 0, size), *values = batched_chain(t, e, 1, size);
    fr_node *call = fr__custom(b, &all->counted, operands, values);
    fr__custom_rules_release(&all->counted);
    return call;
}

static void batch_entry(fr_transform *t, fr_entry *e, int64_t size)
{
    const fr_node *node = e->node;
    fr_node *batches[FR_MAX_INPUTS] = {0};
    for (int i = 0; i < node->input_count; i++)
        batches[i] = fr__image_of(e->in[i]);
    switch (node->kind) {
    case FR_NODE_ARGUMENT: break;
    case FR_NODE_LAUNCH: unroll_launch(t, e, size); break;
    case FR_NODE_RESULT: e->image = e->in[0]->images.at[node->axis]; break;
    case FR_NODE_CUSTOM: e->image = batched_custom(t, e, size); break;
    default:
        e->image = fr__has_batch_rule(node, batches)
                       ? fr__batch_primitive(&t->builder, node, batches, size)
                       : unrolled(&t->builder, node, batches, size);
    }
}

fr_nodes fr__batch(fr_transform *t, fr_passage passage, fr_nodes batches, int64_t size)
{
    fr_builder *b = &t->builder;
    fr_tape tape;
    if (!fr__read_tape(t, passage, batches, &tape)) return (fr_nodes){0};
    const char *operation = b->operation;
    for (fr_entry *e = tape.entries; e < tape.entries + tape.count && !b->error; e++) {
        for (int i = 0; i < e->node->input_count; i++)
            e->is_active |= fr__is_active(e->in[i]);
        if (!e->is_active || e->is_source) continue;
        b->operation = e->node->operation;
        if (size)
            batch_entry(t, e, size);
        else /* Every batch is empty, whatever the primitive. */
            e->image = fr__as_batch(b, e->node, NULL, size);
    }
    b->operation = operation;
    return fr__images_of(t, tape.results, passage.results.count);
}

static bool check_axes(fr_builder *b, fr_ints axes, size_t count, const char *name)
{
    if (!fr__check_list(b, axes, name)) return false;
    return axes.count == 0 || (size_t)axes.count == count ||
           fr__fail(b, FR_ERROR_ARGUMENT, "%s has %" PRId64 " items, for %zu arrays", name,
                    axes.count, count);
}

static bool is_mapped(fr_ints axes, size_t i)
{
    return axes.count == 0 || axes.items[i] != FR_UNMAPPED;
}

/* Of x's batch; or -1, after failing. */
static int mapped_axis(fr_builder *b, fr_ints axes, size_t i, const fr_node *x)
{
    if (!fr__check_rank(b, x->rank + 1)) return -1;
    return fr__resolve_axis(b, axes.count ? axes.items[i] : 0, x->rank + 1);
}

/* Replaces the transform's ith input with a batch of such, and gives that with its examples first.
 */
static fr_node *map_input(fr_transform *t, size_t i, const fr_batching *batching)
{
    fr_builder *b = &t->builder;
    const fr_node *x = t->inputs.at[i];
    int axis = mapped_axis(b, batching->input_axes, i, x);
    if (axis < 0) return NULL;
    int64_t extents[FR_MAX_RANK];
    for (int j = 0; j <= x->rank; j++)
        extents[j] = j == axis ? batching->size : x->shape[j - (j > axis)];
    t->inputs.at[i] = fr__placeholder(b, (fr_ints){extents, x->rank + 1}, x->dtype);
    return fr__move_axis(b, t->inputs.at[i], axis, 0);
}

static fr_node *mapped_output(fr_builder *b, size_t i, fr_node *x, fr_node *batch,
                              const fr_batching *batching)
{
    if (!is_mapped(batching->output_axes, i))
        return batch ? fr__fail(b, FR_ERROR_ARGUMENT,
                                "output %zu depends on a mapped input, so it needs an axis", i)
                     : x;
    int axis = mapped_axis(b, batching->output_axes, i, x);
    return axis < 0 ? NULL : fr__move_axis(b, fr__as_batch(b, x, batch, batching->size), 0, axis);
}

void fr__vmap(fr_transform *t, const fr_function_state *f, const void *settings)
{
    const fr_batching *batching = settings;
    fr_builder *b = &t->builder;
    if (batching->size < 0)
        fr__fail(b, FR_ERROR_ARGUMENT, "the size %" PRId64 " is negative", batching->size);
    if (!check_axes(b, batching->input_axes, f->input_count, "input_axes") ||
        !check_axes(b, batching->output_axes, f->output_count, "output_axes"))
        return;
    fr_passage passage = {.start = b->made};
    passage.sources = fr__placeholders_like(t, fr__inputs_of(t, f));
    passage.results = fr__apply_function(t, f, passage.sources);
    t->inputs = fr__joined_nodes(t, passage.sources, (fr_nodes){0});
    fr_nodes batches = fr__new_nodes(t, t->inputs.count);
    for (size_t i = 0; i < batches.count; i++)
        if (is_mapped(batching->input_axes, i)) batches.at[i] = map_input(t, i, batching);
    t->outputs = fr__batch(t, passage, batches, batching->size);
    for (size_t i = 0; i < t->outputs.count; i++)
        t->outputs.at[i] = mapped_output(b, i, passage.results.at[i], t->outputs.at[i], batching);
}

fr_status fr_vmap(fr_function function, int64_t size, fr_ints input_axes, fr_ints output_axes,
                  fr_function *result)
{
    return fr__call_transform("vmap", function, fr__vmap,
                              &(fr_batching){size, input_axes, output_axes}, result);
}
