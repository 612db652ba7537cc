/* Functions and their transforms. Inputs are float32 of the usual shape, so that calls can suit any
 * function. */
#include "misuse/arguments.h"

/* function.h */

#define FUNCTION HANDLE(fr_function, FUNCTIONS)

CUSTOM_ROW(fr_function_create, COMPUTES | OFTEN)
{
    size_t output_count = (size_t)draw(0, 3);
    fr_array *inputs = borrowed(c, COUNT * sizeof *inputs);
    fr_array *outputs = borrowed(c, output_count * sizeof *outputs);
    for (size_t i = 0; i < COUNT; i++)
        inputs[i] = temporary(c, fr_placeholder(live_scope(c), USUAL_SHAPE, FR_FLOAT32));
    for (size_t i = 0; i < output_count; i++) {
        fr_array y = COUNT && !one_in(8) ? inputs[draw(0, (int64_t)COUNT - 1)] : subject(c)->array;
        for (int64_t links = c->is_heavy ? 0 : draw(0, 6); links > 0; links--)
            y = random_link(c, describe(y));
        outputs[i] = or_wild(c, y);
    }
    if (COUNT) inputs[0] = or_wild(c, inputs[one_in(16) ? COUNT - 1 : 0]);
    /* Calling it might take hours. */
    fr_function heavy = {0};
    JUDGE(fr_function_create(or_null(c, inputs, COUNT), COUNT, or_null(c, outputs, output_count),
                             output_count, c->is_heavy ? &heavy : NEW(fr_function, FUNCTIONS)));
    fr_function_release(heavy);
}

static fr_array usual_input(call *c)
{
    fr_array x = stored_array(c, one_in(8) ? FR_SHAPE(USUAL_EXTENT) : USUAL_SHAPE, FR_FLOAT32);
    fr_scope s = live_scope(c);
    if (one_in(4)) x = temporary(c, fr_flip(s, x, FR_ALL_AXES));
    if (one_in(4)) x = temporary(c, fr_negative(s, x));
    return or_wild(c, temporary(c, fr_broadcast_to(s, x, USUAL_SHAPE)));
}

/* Sets COUNT, mostly to the number of the function's inputs. */
static fr_array *inputs_for(call *c, fr_function function, size_t *output_count)
{
    fr_function_info info = {sizeof info, COUNT, COUNT};
    if (!is_wild(c)) fr_function_get_info(function, &info);
    c->count = info.input_count;
    *output_count = info.output_count;
    fr_array *inputs = borrowed(c, COUNT * sizeof *inputs);
    for (size_t i = 0; i < COUNT; i++)
        inputs[i] = i == 0 || (i < 4 && !one_in(4)) ? usual_input(c) : inputs[i - 1];
    return or_null(c, inputs, COUNT);
}

CUSTOM_ROW(fr_function_accepts, QUICK)
{
    fr_function function = FUNCTION;
    size_t output_count;
    const fr_array *inputs = inputs_for(c, function, &output_count);
    judge_answer(c, fr_function_accepts(function, inputs, COUNT));
}

CUSTOM_ROW(fr_function_call, COMPUTES | OFTEN)
{
    fr_function function = FUNCTION;
    size_t output_count;
    const fr_array *inputs = inputs_for(c, function, &output_count);
    bool *given = BOOL ? NULL : borrowed(c, COUNT);
    for (size_t i = 0; given && i < COUNT; i++)
        given[i] = BOOL;
    JUDGE(fr_function_call(SCOPE, function, inputs, COUNT, given, RESULTS(output_count),
                           output_count));
    for (size_t i = 0; c->status == FR_OK && given && i < COUNT; i++)
        EXPECT(!given[i] || fr_array_status(inputs[i]) == FR_ERROR_STALE_HANDLE);
    for (size_t i = 0; c->status == FR_OK && !c->is_heavy && i < COUNT; i++)
        check_unchanged(c, inputs[i]);
}

ROW(fr_function_get_info, QUICK, FUNCTION, INFO(fr_function_info))
RELEASE(fr_function_release, FUNCTIONS)

CUSTOM_ROW(fr_function_apply, COMPUTES | OFTEN)
{
    fr_function function = FUNCTION;
    size_t output_count;
    const fr_array *inputs = inputs_for(c, function, &output_count);
    JUDGE(fr_function_apply(SCOPE, function, inputs, COUNT, RESULTS(output_count), output_count));
}

/* transform.h. A refusal may name any operation that the function has. */

enum { TRANSFORMS = COMPUTES | OFTEN | NAMES_ITS_INPUT };

OPERATION(fr_stop_gradient, SCOPE, X)

static fr_function_info info_of(fr_function function)
{
    fr_function_info info = {.struct_size = sizeof info};
    fr_function_get_info(function, &info);
    return info;
}

/* A small function of one input: a chain of operations, or its sum. The caller releases it. */
static fr_function of_a_chain(call *c, bool is_summed)
{
    fr_scope s = live_scope(c);
    fr_array x = temporary(c, fr_placeholder(s, USUAL_SHAPE, FR_FLOAT32)), y = x;
    for (int64_t links = draw(0, 4); links > 0; links--)
        y = random_link(c, describe(y));
    if (is_summed) y = temporary(c, fr_sum(s, y, FR_ALL_AXES, false));
    fr_function function;
    fr_function_create(&x, 1, &y, 1, &function);
    return function;
}

/* Records the function on an array of this shape, if it takes one, and reads what it gives. */
static void try_out(call *c, fr_function function, fr_ints shape)
{
    fr_array x = stored_array(c, shape, FR_FLOAT32), y[2];
    size_t count = info_of(function).output_count;
    if (c->is_heavy || count > COUNT_OF(y)) return;
    fr_function_apply(live_scope(c), function, &x, 1, y, count);
    for (size_t i = 0; i < count; i++)
        check_unchanged(c, temporary(c, y[i]));
}

/* Only derivatives of small chains are kept, since those of derivatives would grow without end. */
static void differentiate(call *c, fr_status (*transform)(fr_function, fr_ints, fr_function *))
{
    fr_function chain = BOOL ? of_a_chain(c, BOOL) : (fr_function){0}, made = {0};
    fr_function function = chain.id ? chain : FUNCTION;
    int64_t count = (int64_t)info_of(function).input_count;
    bool is_kept = chain.id && !c->is_heavy && BOOL;
    JUDGE(transform(function, INTEGERS(draw(0, count < 2 ? count : 2), 0, count ? count - 1 : 0),
                    is_kept ? NEW(fr_function, FUNCTIONS) : or_null(c, &made, 1)));
    EXPECT(is_kept || (made.id != 0) == (c->status == FR_OK));
    if (made.id) try_out(c, made, USUAL_SHAPE);
    fr_function_release(made);
    fr_function_release(chain);
}

#define DERIVATIVE(transform)         \
    CUSTOM_ROW(transform, TRANSFORMS) \
    {                                 \
        differentiate(c, transform);  \
    }

DERIVATIVE(fr_jvp)
DERIVATIVE(fr_vjp)
DERIVATIVE(fr_grad)
DERIVATIVE(fr_value_and_grad)

CUSTOM_ROW(fr_vmap, TRANSFORMS)
{
    fr_function chain = BOOL ? of_a_chain(c, false) : (fr_function){0}, made = {0};
    int64_t size = INTEGER(0, 3), axes[] = {FR_UNMAPPED};
    fr_ints input_axes = one_in(4) ? (fr_ints){axes, 1} : INTEGERS(draw(0, 1), -1, 2);
    JUDGE(fr_vmap(chain.id ? chain : FUNCTION, size, input_axes, INTEGERS(draw(0, 1), -1, 1),
                  or_null(c, &made, 1)));
    EXPECT((made.id != 0) == (c->status == FR_OK));
    if (made.id && size <= 3) try_out(c, made, FR_SHAPE(size, USUAL_EXTENT, USUAL_EXTENT));
    fr_function_release(made);
    fr_function_release(chain);
}

/* Negation, and a rule that serves it in either mode. */
static void negation_and_rule(call *c, fr_function made[2])
{
    fr_array in[3];
    for (size_t i = 0; i < COUNT_OF(in); i++)
        in[i] = temporary(c, fr_placeholder(live_scope(c), USUAL_SHAPE, FR_FLOAT32));
    for (size_t i = 0; i < 2; i++) {
        fr_array y = temporary(c, fr_negative(live_scope(c), in[2 * i]));
        fr_function_create(in, 2 * i + 1, &y, 1, &made[i]);
    }
}

CUSTOM_ROW(fr_custom_derivative, TRANSFORMS)
{
    fr_function own[2];
    negation_and_rule(c, own);
    const fr_function *rules[2] = {NULL};
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (!one_in(3))
            rules[i] =
                borrowed_copy(c, (fr_function[]){one_in(4) ? FUNCTION : own[1]}, sizeof *own);
    JUDGE(fr_custom_derivative(one_in(4) ? FUNCTION : own[0], rules[0], rules[1],
                               NEW(fr_function, FUNCTIONS)));
    fr_function_release(own[0]);
    fr_function_release(own[1]);
}
