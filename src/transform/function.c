/* Making a function of a recorded graph. */
#include "transform/function.h"

#include "base/handle.h"
#include "base/memory.h"
#include "base/sized.h"
#include "graph/layout.h"
#include "ops/call.h"
#include "ops/promotion.h"
#include "transform/variant.h"

fr_array fr_placeholder(fr_scope scope, fr_ints shape, fr_dtype dtype)
{
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, "placeholder");
    return fr__call_end(&call, fr__check_dtype(b, dtype) ? fr__placeholder(b, shape, dtype) : NULL);
}

void fr__function_free(fr_function_state *f)
{
    if (!f) return;
    fr__variants_free(f->variants);
    for (size_t i = 0; i < f->term_count; i++)
        fr__node_release(f->terms[i].node);
    fr__free(f->terms);
    fr__free(f->outputs);
    fr__free(f);
}

/* Puts the arrays' nodes in `nodes`, and notes their device. */
static fr_error *resolve(const fr_array *arrays, size_t count, fr_node **nodes,
                         fr_device_state **device)
{
    for (size_t i = 0; i < count; i++) {
        fr_node *node = nodes[i] = fr__handle_object(arrays[i].id, FR_HANDLE_ARRAY);
        if (!node) return fr__handle_error("function_create", arrays[i].id, FR_HANDLE_ARRAY);
        FR_TRY(fr__error_retain(fr__node_error(node)));
        if (fr__is_untyped(node)) continue;
        if (*device && *device != node->stream->device)
            return fr__error(FR_ERROR_MIXED_DEVICES,
                             "function_create: a function runs on one device, and its arrays are "
                             "on %s and %s",
                             (*device)->name, node->stream->device->name);
        *device = node->stream->device;
    }
    return NULL;
}

/* While a function is made, the walk index of a node that has a term is one more than its place. */
static fr_function_term *add_term(fr_function_state *f, fr_node *node, bool is_constant)
{
    fr_function_term *term = &f->terms[f->term_count++];
    *term = (fr_function_term){fr__node_retain(node), .is_constant = is_constant};
    node->walk_index = (uint32_t)f->term_count;
    return term;
}

/* An empty placeholder is data, like every empty array. */
static fr_error *add_inputs(fr_function_state *f, fr_node *const *inputs)
{
    for (size_t i = 0; i < f->input_count; i++) {
        fr_node *input = inputs[i];
        if (input->kind != FR_NODE_PLACEHOLDER && input->size)
            return fr__error(FR_ERROR_ARGUMENT, "function_create: input %zu is not a placeholder",
                             i);
        if (input->walk_index)
            return fr__error(FR_ERROR_ARGUMENT,
                             "function_create: inputs %u and %zu are the same placeholder",
                             input->walk_index - 1, i);
        add_term(f, input, false);
    }
    return NULL;
}

typedef struct {
    bool varies; /* It depends on an input. */
    bool is_needed;
    bool is_visible; /* The host holds it, or something that would compute it again. */
    bool is_constant;
} role;

/* What the host can read must have one value, and is probably used again, so it is computed once.
 * What only the function refers to fuses into each call, as it would have without the function; but
 * a launch never runs twice. */
static bool is_constant(const fr_node *node, role r)
{
    if (r.varies || node->kind == FR_NODE_ARGUMENT) return false;
    if (node->kind == FR_NODE_DATA || node->kind == FR_NODE_RESULT || fr__is_traced(node))
        return true;
    return r.is_visible && node->input_count && !fr__is_view(node->kind) &&
           !fr__expands_hugely(node->size, node->source_size);
}

static void assign_roles(const fr_walk *walk, role *roles)
{
    for (uint32_t i = 0; i < walk->count; i++) {
        const fr_visit *visit = &walk->visits[i];
        roles[i].varies = visit->node->walk_index != 0;
        for (int j = 0; j < visit->node->input_count; j++)
            roles[i].varies |= roles[visit->in[j]].varies;
    }
    for (uint32_t i = walk->count; i-- > 0;) {
        const fr_visit *visit = &walk->visits[i];
        role *r = &roles[i];
        r->is_needed |= visit->is_target;
        r->is_visible |= !r->varies && fr__is_held(visit);
        r->is_constant = is_constant(visit->node, *r);
        for (int j = 0; r->is_needed && !r->is_constant && j < visit->node->input_count; j++) {
            roles[visit->in[j]].is_needed = true;
            roles[visit->in[j]].is_visible |= r->is_visible;
        }
    }
}

static fr_error *add_operations(fr_function_state *f, const fr_walk *walk)
{
    role *roles = fr__alloc_zeroed(walk->count, sizeof *roles);
    if (!roles) return fr__no_memory();
    assign_roles(walk, roles);
    for (uint32_t i = 0; i < walk->count; i++) {
        fr_node *node = walk->visits[i].node;
        if (!roles[i].is_needed || node->walk_index) continue;
        fr_function_term *term = add_term(f, node, roles[i].is_constant);
        for (int j = 0; !term->is_constant && j < node->input_count; j++)
            term->in[j] = node->in[j]->walk_index - 1;
    }
    f->has_updates = walk->has_updates;
    fr__free(roles);
    return NULL;
}

/* `targets` has room for the outputs. */
static fr_error *capture(fr_function_state *f, fr_node *const *nodes, fr_node **targets)
{
    fr_node *const *outputs = nodes + f->input_count;
    size_t target_count = 0;
    for (size_t i = 0; i < f->output_count; i++)
        if (outputs[i]->size) targets[target_count++] = outputs[i];
    fr_walk walk;
    FR_TRY(fr__walk(targets, target_count, &walk));
    size_t most_terms = f->input_count + walk.count + f->output_count - target_count;
    f->terms = fr__alloc_zeroed(most_terms, sizeof *f->terms);
    f->outputs = fr__alloc_zeroed(f->output_count, sizeof *f->outputs);
    if (!f->terms || !f->outputs) return fr__no_memory();

    fr_error *error = add_inputs(f, nodes);
    if (!error) error = add_operations(f, &walk);
    for (size_t i = 0; !error && i < f->output_count; i++) {
        if (!outputs[i]->walk_index) add_term(f, outputs[i], true); /* It is empty. */
        f->outputs[i] = outputs[i]->walk_index - 1;
    }
    for (size_t i = 0; i < f->term_count; i++)
        f->terms[i].node->walk_index = 0;
    return error;
}

fr_error *fr__function_new(fr_device_state *device, fr_node *const *nodes, size_t input_count,
                           size_t output_count, fr_function_state **made)
{
    fr_function_state *f = fr__alloc(sizeof *f);
    if (!f) return fr__no_memory();
    *f = (fr_function_state){device, .input_count = input_count, .output_count = output_count};
    fr_node **targets = fr__alloc_zeroed(output_count, sizeof(fr_node *));
    fr_error *error = targets ? capture(f, nodes, targets) : fr__no_memory();
    fr__free(targets);
    if (error) fr__function_free(f);
    *made = error ? NULL : f;
    return error;
}

fr_error *fr__function_open(fr_function_state *f, fr_function *function)
{
    function->id = fr__handle_open(FR_HANDLE_FUNCTION, f, 0);
    if (function->id) return NULL;
    fr__function_free(f);
    return fr__no_memory();
}

static fr_error *create(const fr_array *inputs, size_t input_count, const fr_array *outputs,
                        size_t output_count, fr_function *function)
{
    fr_node **nodes = fr__alloc_zeroed(input_count + output_count, sizeof(fr_node *));
    if (!nodes) return fr__no_memory();
    fr_device_state *device = NULL;
    fr_function_state *f = NULL;
    fr_error *error = resolve(inputs, input_count, nodes, &device);
    if (!error) error = resolve(outputs, output_count, nodes + input_count, &device);
    if (!error) error = fr__function_new(device, nodes, input_count, output_count, &f);
    fr__free(nodes);
    return error ? error : fr__function_open(f, function);
}

fr_status fr_function_create(const fr_array *inputs, size_t input_count, const fr_array *outputs,
                             size_t output_count, fr_function *function)
{
    if (function) function->id = 0;
    if (!function || (input_count && !inputs) || (output_count && !outputs))
        return fr__report(fr__error(FR_ERROR_ARGUMENT, "function_create: a pointer is NULL"));
    if ((input_count | output_count) > INT32_MAX / 2)
        return fr__report(
            fr__error(FR_ERROR_LIMIT, "function_create: there are 2^30 arrays or more"));
    fr__lock_handles();
    fr_error *error = create(inputs, input_count, outputs, output_count, function);
    fr__unlock_handles();
    return fr__report(error);
}

fr_status fr_function_release(fr_function function)
{
    fr__lock_handles();
    fr_function_state *f = fr__handle_close(function.id, FR_HANDLE_FUNCTION);
    bool was_live = f;
    fr__function_free(f);
    fr__unlock_handles();
    if (was_live) return FR_OK;
    return fr__report(fr__handle_error("function_release", function.id, FR_HANDLE_FUNCTION));
}

fr_status fr_function_get_info(fr_function function, fr_function_info *info)
{
    fr_function_info full = {0};
    fr__lock_handles();
    const fr_function_state *f = fr__handle_object(function.id, FR_HANDLE_FUNCTION);
    if (f) full = (fr_function_info){0, f->input_count, f->output_count};
    fr__unlock_handles();
    return fr__report(f ? fr__fill_sized("function_get_info", info, &full, sizeof full)
                        : fr__handle_error("function_get_info", function.id, FR_HANDLE_FUNCTION));
}

bool fr_function_accepts(fr_function function, const fr_array *inputs, size_t input_count)
{
    fr__lock_handles();
    const fr_function_state *f = fr__handle_object(function.id, FR_HANDLE_FUNCTION);
    bool accepts = f && input_count == f->input_count && (inputs || !input_count);
    for (size_t i = 0; accepts && i < input_count; i++) {
        const fr_node *node = fr__handle_object(inputs[i].id, FR_HANDLE_ARRAY);
        accepts = node && fr__function_takes(f, i, node);
    }
    fr__unlock_handles();
    return accepts;
}

bool fr__function_record(fr_builder *b, const fr_function_state *f, fr_node **nodes)
{
    for (size_t i = f->input_count; i < f->term_count && !b->error; i++) {
        const fr_function_term *term = &f->terms[i];
        if (nodes[i]) continue;
        /* A term that depends on no input may have been evaluated since, for the host. */
        if (term->is_constant || term->node->kind == FR_NODE_DATA) {
            nodes[i] = term->node;
            continue;
        }
        fr_node *in[FR_MAX_INPUTS] = {0};
        for (int j = 0; j < term->node->input_count; j++)
            in[j] = nodes[term->in[j]];
        nodes[i] = fr__apply_again(b, term->node, in);
    }
    return !b->error;
}
