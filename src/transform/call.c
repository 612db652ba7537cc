/* Calling a function. The quick way is a run of a variant's plan. The other is to record the
 * function's operations on the inputs, which always works. */
#include "ops/call.h"
#include "base/handle.h"
#include "base/memory.h"
#include "schedule/run/evaluate.h"
#include "transform/variant.h"

enum { FEW_INPUTS = 32 };

typedef enum {
    TO_RUN,
    TO_RUN_AFTER_OPERANDS, /* The pending ones have had their chance to start. */
    TO_RECORD_AND_START,
    TO_RECORD,
    TO_RECORD_LAZILY, /* As an operation does, which starts a graph that has grown too much. */
} approach;

/* Whenever the lock has been dropped, the call begins again from its handles. */
typedef struct {
    const char *operation;
    const fr_array *arrays;
    const bool *given;
    fr_array *outputs;
    size_t input_count, output_count;

    fr_call call;
    fr_function_state *f;
    fr_function_input *inputs;
    approach approach;
    fr_attempt attempt;
    uint64_t ticket; /* Of the run, if one was submitted. */
} invocation;

/* Out of line, so that the hot path has no message buffers on its stack. */
__attribute__((noinline)) static void refuse_input(invocation *c, size_t i, const fr_node *x)
{
    fr_builder *b = &c->call.builder;
    const fr_node *wanted = c->f->terms[i].node;
    if (fr__is_untyped(x))
        fr__fail(b, FR_ERROR_TYPE, "input %zu is an untyped scalar; give it a type with fr_astype",
                 i);
    else if (x->stream->device != c->f->device)
        fr__fail(b, FR_ERROR_MIXED_DEVICES, "input %zu is on %s, and the function on %s", i,
                 x->stream->device->name, c->f->device->name);
    else
        fr__fail(b, x->dtype == wanted->dtype ? FR_ERROR_SHAPE : FR_ERROR_TYPE,
                 "input %zu is %s of shape %s, and the function takes %s of shape %s", i,
                 fr_dtype_name(x->dtype), fr__shape_text(fr__shape_of(x)).text,
                 fr_dtype_name(wanted->dtype), fr__shape_text(fr__shape_of(wanted)).text);
}

static bool is_given(const invocation *c, size_t i)
{
    return c->given && c->given[i];
}

static void find_spare_inputs(invocation *c)
{
    /* These references tell of a handle that is passed twice. */
    for (size_t i = 0; i < c->input_count; i++)
        c->inputs[i].node->refs++;
    for (size_t i = 0; i < c->input_count; i++) {
        const fr_node *x = c->inputs[i].node;
        c->inputs[i].is_spare = is_given(c, i) && x->refs == 2 && x->kind == FR_NODE_DATA &&
                                x->size && x->storage->holders == 1 &&
                                fr__may_take_over(x->storage, c->call.builder.stream);
    }
    for (size_t i = 0; i < c->input_count; i++)
        c->inputs[i].node->refs--;
}

/* False after failing the builder. */
static bool resolve(invocation *c, fr_function function)
{
    fr_builder *b = &c->call.builder;
    const fr_function_state *f = c->f = fr__handle_object(function.id, FR_HANDLE_FUNCTION);
    if (!f)
        return fr__fail_with(b, fr__handle_error(c->operation, function.id, FR_HANDLE_FUNCTION));
    if (c->input_count != f->input_count || c->output_count != f->output_count)
        fr__fail(b, FR_ERROR_ARGUMENT,
                 "the function has %zu inputs and %zu outputs, not %zu and %zu", f->input_count,
                 f->output_count, c->input_count, c->output_count);
    else if (c->input_count && !c->arrays)
        fr__fail(b, FR_ERROR_ARGUMENT, "the list of inputs is NULL");
    if (b->error) return false;
    if (!c->inputs && !(c->inputs = fr__alloc(c->input_count * sizeof *c->inputs)))
        return fr__fail_with(b, fr__no_memory());

    for (size_t i = 0; i < c->input_count; i++) {
        fr_node *x = fr__operand(&c->call, c->arrays[i]);
        if (x && !fr__function_takes(f, i, x)) refuse_input(c, i, x);
        if (b->error) return false;
        c->inputs[i] = (fr_function_input){c->arrays[i], x, false};
    }
    if (f->device && b->stream->device != f->device) b->stream = f->device->default_stream;
    if (b->stream->device->failure) return fr__fail_with(b, fr__device_failure(b->stream->device));
    if (c->given && f->has_updates) find_spare_inputs(c);
    return true;
}

/* Takes over the node, which is NULL without memory. On failure no output has a handle. */
static bool open_output(invocation *c, size_t i, fr_node *node)
{
    c->outputs[i].id = node ? fr__handle_open(FR_HANDLE_ARRAY, node, c->call.scope) : 0;
    if (c->outputs[i].id) return true;
    if (node) fr__node_release(node);
    while (i-- > 0)
        fr__node_release(fr__handle_close(c->outputs[i].id, FR_HANDLE_ARRAY));
    return fr__fail_with(&c->call.builder, fr__no_memory());
}

static void record(invocation *c)
{
    fr_builder *b = &c->call.builder;
    fr_node **nodes = fr__alloc_zeroed(c->f->term_count, sizeof(fr_node *));
    if (!nodes) {
        fr__fail_with(b, fr__no_memory());
        return;
    }
    for (size_t i = 0; i < c->input_count; i++)
        nodes[i] = c->inputs[i].node;
    bool is_whole = fr__function_record(b, c->f, nodes);
    for (size_t i = 0; is_whole && i < c->output_count; i++)
        is_whole = open_output(c, i, fr__node_retain(nodes[c->f->outputs[i]]));
    fr__builder_end(b);
    for (size_t i = 0; is_whole && c->approach == TO_RECORD_LAZILY && i < c->output_count; i++)
        if (fr__is_overdue(nodes[c->f->outputs[i]])) c->approach = TO_RECORD_AND_START;
    fr__free(nodes);
}

/* An input or a constant; NULL for another term. */
static fr_node *operand_at(const invocation *c, size_t term)
{
    if (term < c->input_count) return c->inputs[term].node;
    return c->f->terms[term].is_constant ? c->f->terms[term].node : NULL;
}

/* Drops the lock. What fails to start stays pending, which the caller will find. */
static void start_operands(invocation *c, size_t pending_count)
{
    fr_array *pending = fr__alloc(pending_count * sizeof *pending);
    size_t count = 0;
    for (size_t i = 0; pending && i < c->f->term_count; i++) {
        fr_node *x = operand_at(c, i);
        if (!fr__is_pending(x)) continue;
        pending[count].id = fr__handle_open(FR_HANDLE_ARRAY, x, 0);
        if (!pending[count].id) break;
        fr__node_retain(x);
        count++;
    }
    fr__unlock_handles();
    fr__error_release(fr__evaluate(c->operation, pending, count, false));
    fr__lock_handles();
    for (size_t i = 0; i < count; i++)
        fr__node_release(fr__handle_close(pending[i].id, FR_HANDLE_ARRAY));
    fr__free(pending);
}

/* Whether the inputs and constants are all data. If not, it moves on to the next approach. */
static bool has_operands(invocation *c)
{
    size_t pending_count = 0;
    bool is_traced = false, is_huge = false;
    for (size_t i = 0; i < c->f->term_count; i++) {
        fr_node *x = operand_at(c, i);
        if (!fr__is_pending(x)) continue;
        pending_count++;
        is_traced |= fr__is_traced(x);
        is_huge |= fr__expands_hugely(x->size, x->source_size);
    }
    if (!pending_count) return true;
    if (is_traced || c->approach == TO_RUN_AFTER_OPERANDS) {
        c->approach = TO_RECORD;
    } else if (is_huge) {
        c->approach = TO_RECORD_AND_START; /* So that it fuses, and is never stored. */
    } else {
        c->approach = TO_RUN_AFTER_OPERANDS;
        start_operands(c, pending_count);
    }
    return false;
}

/* The handles come first, since nothing may fail once an input's memory has been taken over. */
static void submit(invocation *c, const fr_variant *variant)
{
    fr_run *run = fr__variant_plan(variant) ? c->attempt.run : NULL;
    fr_run_slots slots = run ? fr__run_slots(run) : (fr_run_slots){0};
    for (size_t i = 0; i < c->output_count; i++)
        if (!open_output(c, i,
                         fr__variant_output(variant, i, c->inputs, &slots, c->call.builder.stream)))
            return;
    if (!run) return;
    fr__variant_fill(variant, c->inputs, run);
    c->ticket = fr__run_submit_filled(run);
    c->attempt.run = NULL;
}

/* False if the call must begin again. */
static bool run(invocation *c)
{
    fr_stream_state *stream = c->call.builder.stream;
    fr_error *error = NULL;
    fr_variant *variant = fr__variant_find(c->f, c->inputs);
    if (!variant && has_operands(c))
        error = fr__variant_make(c->f, c->inputs, stream, &c->attempt, &variant);
    fr_plan *plan = variant ? fr__variant_plan(variant) : NULL;
    bool is_ready = variant && !plan;
    if (plan) error = fr__attempt_reserve(&c->attempt, plan, stream, &is_ready);
    if (is_ready) submit(c, variant);
    /* Whoever needs a pending output learns why it cannot start, and may try again. */
    if (error) c->approach = error->status == FR_ERROR_NO_MEMORY ? TO_RECORD : TO_RECORD_AND_START;
    fr__error_release(error);
    return is_ready;
}

/* False if the call must begin again. Returns with the lock held. */
static bool try_call(invocation *c, fr_scope scope, fr_function function)
{
    fr__call_begin(&c->call, scope, c->operation);
    if (!resolve(c, function)) return true;
    if (c->approach < TO_RECORD_AND_START) return run(c);
    record(c);
    return true;
}

static void release_given(const invocation *c)
{
    for (size_t i = 0; c->given && i < c->input_count; i++) {
        fr_node *x = c->given[i] ? fr__handle_close(c->inputs[i].handle.id, FR_HANDLE_ARRAY) : NULL;
        if (x) fr__node_release(x);
    }
}

static fr_status invoke(approach first, fr_scope scope, fr_function function,
                        const fr_array *inputs, size_t input_count, const bool *given,
                        fr_array *outputs, size_t output_count)
{
    const char *operation = first == TO_RUN ? "function_call" : "function_apply";
    if (output_count && !outputs)
        return fr__report(
            fr__error(FR_ERROR_ARGUMENT, "%s: the list of outputs is NULL", operation));
    fr_function_input few[FEW_INPUTS];
    invocation c = {operation,
                    inputs,
                    given,
                    outputs,
                    input_count,
                    output_count,
                    .inputs = input_count <= FEW_INPUTS ? few : NULL,
                    .approach = first};
    while (!try_call(&c, scope, function))
        fr__unlock_handles();
    fr__attempt_end(&c.attempt);
    if (!c.call.builder.error) release_given(&c);
    if (c.inputs != few) fr__free(c.inputs);
    if (c.call.builder.error) return fr__call_end_all(&c.call, NULL, output_count, outputs);

    fr__unlock_handles();
    if (c.ticket) fr__stream_start(c.call.builder.stream, c.ticket, FR_PACE_STEADY);
    if (c.approach == TO_RECORD_AND_START)
        fr__error_release(fr__evaluate(operation, outputs, output_count, false));
    return FR_OK;
}

fr_status fr_function_call(fr_scope scope, fr_function function, const fr_array *inputs,
                           size_t input_count, const bool *given, fr_array *outputs,
                           size_t output_count)
{
    return invoke(TO_RUN, scope, function, inputs, input_count, given, outputs, output_count);
}

fr_status fr_function_apply(fr_scope scope, fr_function function, const fr_array *inputs,
                            size_t input_count, fr_array *outputs, size_t output_count)
{
    return invoke(TO_RECORD_LAZILY, scope, function, inputs, input_count, NULL, outputs,
                  output_count);
}
