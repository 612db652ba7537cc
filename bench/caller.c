#include "caller.h"

fr_array caller_record(const caller *c)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array output = fr_array_dup(c->owner, c->record(s, c->inputs));
    require(fr_scope_close(s));
    return output;
}

static void replace_output(caller *c, fr_array output)
{
    if (c->output.id) require(fr_array_release(c->output));
    c->output = output;
}

static void record_and_start(void *state)
{
    fr_array output = caller_record(state);
    require(fr_async_eval(&output, 1));
    replace_output(state, output);
}

static void call_function(void *state)
{
    caller *c = state;
    fr_array output;
    require(fr_function_call(c->owner, c->function, c->inputs, INPUT_COUNT, NULL, &output, 1));
    replace_output(c, output);
}

/* The stream runs in order, so the last call finishes last. */
static void drain(void *state)
{
    const caller *c = state;
    require(fr_eval(&c->output, 1));
}

task recording_task(caller *c)
{
    return (task){.call = record_and_start, .drain = drain, .state = c};
}

task function_task(caller *c)
{
    return (task){.call = call_function, .drain = drain, .state = c};
}
