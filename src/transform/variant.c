/* A variant comes from a rehearsal. The function is recorded over stand-ins, which have the inputs'
 * layouts and no memory, and is planned as any evaluation is. So it fuses and rounds alike. */
#include "transform/variant.h"

#include "base/memory.h"
#include "schedule/run/evaluate.h"

enum { MAX_VARIANTS = 8 };

/* All that a signature can tell of an input, beyond its shape and type. */
typedef struct {
    uint64_t storage_bytes;
    int64_t offset; /* Only its remainder by FR_MAX_VECTOR has to be the same. */
    const int64_t *strides;
    bool is_spare;
    bool meets_launch; /* Then fr__starts_a_buffer must say the same of every view of it, too. */
} layout;

/* Whose storage it is: an input's, a region's, or else a constant's. */
typedef struct {
    int32_t input, region;
    fr_storage *constant;
} source;

typedef struct {
    source source;
    fr_node *pattern; /* The output's node, less its storage. */
} output;

/* A binding that is an offset into an input, and so moves with that input's own. */
typedef struct {
    int32_t binding, input;
} moving_offset;

struct fr_variant {
    fr_arena arena;
    struct fr_variant *next;
    fr_plan *plan;
    layout *layouts;
    source *buffers;
    uint64_t *bindings;
    const char **operations;
    moving_offset *moving_offsets;
    output *outputs;
    size_t moving_offset_count, output_count;
};

static bool starts_alike(const fr_node *node, int64_t other_offset)
{
    int64_t bytes = (node->offset - other_offset) * fr__dtypes[node->dtype].size;
    return (fr__has_addresses(node->stream->device) ? bytes % FR_MAX_ACCESS_BYTES : bytes) == 0;
}

static bool has_layout(const layout *l, fr_function_input input)
{
    const fr_node *node = input.node;
    if (node->kind != FR_NODE_DATA) return false;
    if (!node->size) return true;
    if (node->storage->block->bytes != l->storage_bytes || input.is_spare != l->is_spare ||
        (node->offset - l->offset) % FR_MAX_VECTOR ||
        (l->meets_launch && !starts_alike(node, l->offset)))
        return false;
    for (int axis = 0; axis < node->rank; axis++)
        if (fr__attributes(node)[axis] != l->strides[axis]) return false;
    return true;
}

fr_variant *fr__variant_find(fr_function_state *f, const fr_function_input *inputs)
{
    for (fr_variant **link = &f->variants; *link; link = &(*link)->next) {
        fr_variant *v = *link;
        size_t i = 0;
        while (i < f->input_count && has_layout(&v->layouts[i], inputs[i]))
            i++;
        if (i < f->input_count) continue;
        *link = v->next;
        v->next = f->variants;
        return f->variants = v;
    }
    return NULL;
}

fr_plan *fr__variant_plan(const fr_variant *v)
{
    return v->plan;
}

static int64_t offset_moved(const fr_variant *v, const fr_function_input *inputs, int32_t input)
{
    return input == FR_NONE ? 0 : inputs[input].node->offset - v->layouts[input].offset;
}

static fr_storage *storage_of(source s, const fr_function_input *inputs, const fr_run_slots *slots)
{
    if (s.region != FR_NONE) return slots->outputs[s.region];
    return s.input != FR_NONE ? inputs[s.input].node->storage : s.constant;
}

void fr__variant_fill(const fr_variant *v, const fr_function_input *inputs, fr_run *run)
{
    fr_run_slots slots = fr__run_slots(run);
    for (int i = 0; i < v->plan->buffer_count; i++)
        slots.inputs[i] = storage_of(v->buffers[i], inputs, &slots);
    memcpy(slots.bindings, v->bindings, (size_t)v->plan->binding_count * sizeof *v->bindings);
    for (size_t i = 0; i < v->moving_offset_count; i++) {
        moving_offset m = v->moving_offsets[i];
        slots.bindings[m.binding] += (uint64_t)offset_moved(v, inputs, m.input);
    }
    memcpy(slots.operations, v->operations, fr__operation_count(v->plan) * sizeof *v->operations);
}

fr_node *fr__variant_output(const fr_variant *v, size_t index, const fr_function_input *inputs,
                            const fr_run_slots *slots, fr_stream_state *stream)
{
    const output *o = &v->outputs[index];
    fr_node *node = fr__node_like(o->pattern, stream);
    if (!node) return NULL;
    if (node->kind != FR_NODE_DATA || !node->size) return node;
    node->storage = storage_of(o->source, inputs, slots);
    if (o->source.region == FR_NONE)
        fr__storage_hold(node->storage);
    else
        fr__count_privately(&node->storage->holders, 1);
    node->offset += offset_moved(v, inputs, o->source.input);
    return node;
}

void fr__variants_free(fr_variant *v)
{
    for (fr_variant *next; v; v = next) {
        next = v->next;
        for (size_t i = 0; i < v->output_count; i++)
            fr__node_release(v->outputs[i].pattern);
        fr__plan_release(v->plan);
        fr__arena_free(&v->arena);
        fr__free(v);
    }
}

/* The rehearsal is one of its holders, so that it never reaches the pool. */
typedef struct {
    fr_storage storage;
    fr_block block;
} stand_in;

typedef struct {
    const fr_function_state *f;
    fr_stream_state *stream;
    fr_arena arena;
    stand_in *inputs, *regions;
    size_t region_count;
    fr_node **held; /* The outputs, then the inputs that the caller keeps. */
    size_t held_count;
    fr_walk walk;
} rehearsal;

static fr_storage *set_up(stand_in *s, fr_stream_state *stream, uint64_t bytes)
{
    *s = (stand_in){{.holders = 1, .observers = 1, .block = &s->block, .stream = stream},
                    {.bytes = bytes}};
    return &s->storage;
}

static int32_t place_among(const fr_storage *storage, const stand_in *items, size_t count)
{
    size_t place = ((uintptr_t)storage - (uintptr_t)items) / sizeof *items;
    return place < count ? (int32_t)place : FR_NONE;
}

static source source_of(const rehearsal *r, fr_storage *storage)
{
    source s = {place_among(storage, r->inputs, r->f->input_count),
                place_among(storage, r->regions, r->region_count), NULL};
    if (s.input == FR_NONE && s.region == FR_NONE) s.constant = storage;
    return s;
}

/* Each input has storage of its own, so one variant serves whether or not they overlap. */
static fr_error *record(rehearsal *r, const fr_function_input *inputs)
{
    const fr_function_state *f = r->f;
    fr_node **nodes = FR_NEW(&r->arena, fr_node *, f->term_count);
    r->inputs = FR_NEW(&r->arena, stand_in, f->input_count);
    r->held = FR_NEW(&r->arena, fr_node *, f->output_count + f->input_count);
    if (r->arena.failed) return fr__no_memory();
    fr_builder b = {.operation = "function_call", .stream = r->stream};
    for (size_t i = 0; i < f->input_count; i++) {
        const fr_node *x = inputs[i].node;
        fr_storage *storage =
            set_up(&r->inputs[i], r->stream, x->size ? x->storage->block->bytes : 0);
        nodes[i] = fr__strided_data(&b, x->size ? fr__storage_hold(storage) : NULL, fr__shape_of(x),
                                    x->dtype, x->offset, fr__attributes(x));
    }
    if (fr__function_record(&b, f, nodes)) {
        for (size_t i = 0; i < f->output_count; i++)
            r->held[r->held_count++] = fr__node_retain(nodes[f->outputs[i]]);
        for (size_t i = 0; i < f->input_count; i++)
            if (!inputs[i].is_spare) r->held[r->held_count++] = fr__node_retain(nodes[i]);
    }
    fr__builder_end(&b);
    return b.error;
}

/* The walk stays empty if there is nothing to compute. */
static fr_error *walk_outputs(rehearsal *r)
{
    const fr_function_state *f = r->f;
    fr_node **targets = FR_NEW(&r->arena, fr_node *, f->output_count);
    if (r->arena.failed) return fr__no_memory();
    size_t count = 0;
    for (size_t i = 0; i < f->output_count; i++)
        if (fr__is_pending(r->held[i])) targets[count++] = fr__node_to_compute(r->held[i]);
    /* The rehearsal's own holds must not make the storage look shared. */
    for (size_t i = 0; i < f->input_count; i++)
        r->inputs[i].storage.holders--;
    fr_error *error = fr__walk(targets, count, &r->walk);
    for (size_t i = 0; i < f->input_count; i++)
        r->inputs[i].storage.holders++;
    return error;
}

static fr_error *note_layouts(fr_variant *v, const fr_function_input *inputs, size_t count)
{
    bool has_launches = v->plan && fr__signed_launch_count(&v->plan->signature);
    v->layouts = FR_NEW(&v->arena, layout, count);
    for (size_t i = 0; i < count; i++) {
        const fr_node *x = inputs[i].node;
        int64_t *strides = FR_NEW(&v->arena, int64_t, x->rank);
        if (v->arena.failed) return fr__no_memory();
        if (!x->size) continue;
        if (x->rank) memcpy(strides, fr__attributes(x), x->rank * sizeof *strides);
        v->layouts[i] = (layout){x->storage->block->bytes, x->offset, strides, inputs[i].is_spare,
                                 has_launches};
    }
    return NULL;
}

/* Notes what a run would take from the walk, and then gives the results stand-ins. */
static fr_error *note_run(fr_variant *v, rehearsal *r)
{
    const fr_plan *plan = v->plan;
    const fr_walk *walk = &r->walk;
    v->buffers = FR_NEW(&v->arena, source, (size_t)plan->buffer_count);
    v->bindings = FR_NEW(&v->arena, uint64_t, (size_t)plan->binding_count);
    v->moving_offsets = FR_NEW(&v->arena, moving_offset, (size_t)plan->binding_count);
    v->operations = FR_NEW(&v->arena, const char *, fr__operation_count(plan));
    r->regions = FR_NEW(&r->arena, stand_in, (size_t)plan->region_count);
    if (v->arena.failed || r->arena.failed) return fr__no_memory();

    for (int i = 0; i < plan->buffer_count; i++)
        v->buffers[i] = source_of(r, walk->buffers[i].storage);
    fr__read_walk(plan, walk, v->bindings, v->operations);
    for (int i = 0; i < plan->binding_count; i++) {
        if (plan->bindings[i].kind != FR_BIND_OFFSET) continue;
        int32_t input = source_of(r, walk->visits[plan->bindings[i].node].node->storage).input;
        if (input != FR_NONE)
            v->moving_offsets[v->moving_offset_count++] = (moving_offset){i, input};
    }
    for (int i = 0; i < plan->region_count; i++)
        set_up(&r->regions[r->region_count++], r->stream, plan->regions[i].bytes);
    for (int i = 0; i < plan->result_count; i++)
        fr__node_realise(walk->visits[plan->results[i].node].node,
                         fr__storage_hold(&r->regions[plan->results[i].region].storage));
    return NULL;
}

static fr_error *note_outputs(fr_variant *v, const rehearsal *r)
{
    v->outputs = FR_NEW(&v->arena, output, r->f->output_count);
    if (v->arena.failed) return fr__no_memory();
    for (size_t i = 0; i < r->f->output_count; i++) {
        fr_node *node = r->held[i];
        /* A reshape of a broadcast may need a second plan, which the caller's evaluation finds. */
        if (fr__is_pending(node)) return fr__static_error(FR_ERROR_UNSUPPORTED);
        fr_node *pattern = fr__node_like(node, NULL);
        if (!pattern) return fr__no_memory();
        fr_storage *storage = node->kind == FR_NODE_DATA ? node->storage : NULL;
        v->outputs[v->output_count++] = (output){source_of(r, storage), pattern};
    }
    return NULL;
}

static void add_variant(fr_function_state *f, fr_variant *v)
{
    v->next = f->variants;
    f->variants = v;
    for (int count = 1; v->next && count < MAX_VARIANTS; count++)
        v = v->next;
    fr__variants_free(v->next);
    v->next = NULL;
}

static fr_error *rehearse(rehearsal *r, const fr_function_input *inputs, fr_attempt *attempt,
                          fr_variant **made)
{
    FR_TRY(record(r, inputs));
    FR_TRY(walk_outputs(r));
    fr_plan *plan = NULL;
    if (r->walk.count) {
        fr_signature signature;
        FR_TRY(fr__sign_walk(&r->walk, r->stream, &signature));
        FR_TRY(fr__attempt_plan(attempt, &signature, &plan));
        if (!plan) return NULL;
    }
    fr_variant *v = *made = fr__alloc_zeroed(1, sizeof *v);
    if (!v) return fr__no_memory();
    v->plan = plan ? fr__plan_retain(plan) : NULL;
    FR_TRY(note_layouts(v, inputs, r->f->input_count));
    if (plan) FR_TRY(note_run(v, r));
    return note_outputs(v, r);
}

fr_error *fr__variant_make(fr_function_state *f, const fr_function_input *inputs,
                           fr_stream_state *stream, fr_attempt *attempt, fr_variant **variant)
{
    rehearsal r = {.f = f, .stream = stream};
    fr_variant *made = NULL;
    fr_error *error = rehearse(&r, inputs, attempt, &made);
    for (size_t i = 0; i < r.held_count; i++)
        fr__node_release(r.held[i]);
    fr__arena_free(&r.arena);
    if (error)
        fr__variants_free(made);
    else if (made)
        add_variant(f, made);
    *variant = error ? NULL : made;
    return error;
}
