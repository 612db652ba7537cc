/* The transforms' C interface. The Python tests check each primitive's rules. */
#include "support/arrays.h"
#include "support/expect.h"
#include "support/kernels.h"
#include "support/test.h"

#include <pthread.h>

static fr_array vector(fr_scope s, double a, double b, double c)
{
    return test_array(s, (const double[]){a, b, c}, FR_SHAPE(3), FR_FLOAT32);
}

static fr_array input(fr_scope s)
{
    return fr_placeholder(s, FR_SHAPE(3), FR_FLOAT32);
}

static fr_array total(fr_scope s, fr_array x)
{
    return fr_sum(s, x, FR_ALL_AXES, false);
}

static fr_function function_of(const fr_array *inputs, size_t count, fr_array y)
{
    fr_function f;
    CHECK_OK(fr_function_create(inputs, count, &y, 1, &f));
    return f;
}

/* (x, y) gives sum(x x y), and x + y. */
static fr_function two_outputs(fr_scope s)
{
    fr_array in[] = {input(s), input(s)};
    fr_array out[] = {total(s, fr_multiply(s, fr_square(s, in[0]), in[1])),
                      fr_add(s, in[0], in[1])};
    fr_function f;
    CHECK_OK(fr_function_create(in, 2, out, 2, &f));
    return f;
}

/* Each of these releases the function that it is given. */

static fr_function transformed(fr_status (*transform)(fr_function, fr_ints, fr_function *),
                               fr_function f, fr_ints inputs)
{
    fr_function result;
    CHECK_OK(transform(f, inputs, &result));
    CHECK_OK(fr_function_release(f));
    return result;
}

static void call_once(fr_scope s, fr_function f, const fr_array *in, size_t input_count,
                      fr_array *out, size_t output_count)
{
    CHECK_OK(fr_function_call(s, f, in, input_count, NULL, out, output_count));
    CHECK_OK(fr_function_release(f));
}

static void finish(fr_scope s)
{
    CHECK_OK(fr_scope_close(s));
    CHECK_OK(fr_device_trim(FR_DEFAULT_DEVICE));
    fr_stats stats = test_stats(FR_DEFAULT_DEVICE);
    CHECK(stats.live_handles == 0 && stats.bytes_in_use == 0);
}

TEST(gradients_follow_the_outputs_in_the_order_listed)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array in[] = {vector(s, 1, 2, 3), vector(s, 4, 5, 6)}, out[4];
    call_once(s, transformed(fr_value_and_grad, two_outputs(s), FR_INTS(1, 0)), in, 2, out, 4);
    HOLDS(out[0], 78);
    HOLDS(out[1], 5, 7, 9);
    HOLDS(out[2], 1, 4, 9);
    HOLDS(out[3], 8, 20, 36);
    call_once(s, transformed(fr_grad, two_outputs(s), FR_INTS(1)), in, 2, out, 1);
    HOLDS(out[0], 1, 4, 9);
    finish(s);
}

TEST(tangents_and_cotangents_follow_the_inputs)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array in[] = {vector(s, 1, 2, 3), vector(s, 4, 5, 6), vector(s, 1, 0, -1), {0}}, out[4];
    call_once(s, transformed(fr_jvp, two_outputs(s), FR_INTS(0)), in, 3, out, 4);
    HOLDS(out[2], -28);
    HOLDS(out[3], 1, 0, -1);
    in[3] = in[2];
    in[2] = fr_full(s, FR_SCALAR_SHAPE, fr_int(s, 2), FR_FLOAT32);
    call_once(s, transformed(fr_vjp, two_outputs(s), FR_INTS(0)), in, 4, out, 3);
    HOLDS(out[2], 17, 40, 71);
    finish(s);
}

TEST(a_stopped_gradient_is_zero)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = input(s), y = total(s, fr_multiply(s, x, fr_stop_gradient(s, x)));
    fr_array values = vector(s, 1, 2, 3);
    call_once(s, transformed(fr_grad, function_of(&x, 1, y), FR_INTS(0)), &values, 1, &y, 1);
    HOLDS(y, 1, 2, 3);
    HOLDS(fr_stop_gradient(s, values), 1, 2, 3);
    finish(s);
}

TEST(vmap_puts_the_batch_where_it_is_told)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_function f = two_outputs(s), mapped;
    CHECK_OK(fr_vmap(f, 2, FR_INTS(1, FR_UNMAPPED), FR_INTS(0, 0), &mapped));
    fr_array in[] = {fr_reshape(s, fr_arange(s, 0, 6, 1, FR_FLOAT32), FR_SHAPE(3, 2)),
                     vector(s, 1, 1, 2)};
    fr_array out[2];
    call_once(s, mapped, in, 2, out, 2);
    HOLDS(out[0], 36, 60);
    HOLDS(out[1], 1, 3, 6, 2, 4, 7);
    FAILS_WITH(fr_vmap(f, 2, FR_INTS(0, 0), FR_INTS(0, FR_UNMAPPED), &mapped), ARGUMENT,
               "output 1 depends on a mapped input");
    FAILS_WITH(fr_vmap(f, 2, FR_INTS(0), FR_INTS(0, 0), &mapped), ARGUMENT, "1 items, for 2");
    FAILS_WITH(fr_vmap(f, -1, FR_INTS(0, 0), FR_INTS(0, 0), &mapped), ARGUMENT, "negative");
    FAILS_WITH(fr_vmap(f, 2, FR_INTS(0, 2), FR_INTS(0, 0), &mapped), AXIS, "axis 2");
    CHECK(mapped.id == 0);
    CHECK_OK(fr_function_release(f));
    finish(s);
}

TEST(what_cannot_be_differentiated_is_named)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array in[] = {input(s), fr_placeholder(s, FR_SHAPE(3), FR_INT32)};
    fr_function f = function_of(in, 2, fr_nextafter(s, in[0], fr_int(s, 0))), g;
    FAILS_WITH(fr_grad(f, FR_INTS(0), &g), SHAPE, "grad: ", "shape (3,)");
    FAILS_WITH(fr_jvp(f, FR_INTS(1), &g), TYPE, "input 1 is int32");
    FAILS_WITH(fr_jvp(f, FR_INTS(2), &g), ARGUMENT, "no input 2");
    FAILS_WITH(fr_vjp(f, FR_INTS(0, 0), &g), ARGUMENT, "listed twice");
    FAILS_WITH(fr_jvp(f, FR_INTS(0), &g), NO_DERIVATIVE, "nextafter");
    FAILS_WITH(fr_vjp(f, FR_INTS(0), &g), NO_DERIVATIVE, "nextafter");
    FAILS_WITH(fr_custom_derivative(f, NULL, NULL, &g), ARGUMENT, "both rules");
    FAILS_WITH(fr_custom_derivative(f, &f, NULL, &g), ARGUMENT, "2 inputs, and must have 5");
    CHECK(g.id == 0);
    CHECK_OK(fr_function_release(f));
    finish(s);
}

TEST(a_kernel_takes_its_derivative_from_a_rule)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_kernel k = test_kernel(SOURCE(
        kernel void square(global float *x) { x[get_global_id(0)] *= x[get_global_id(0)]; }));
    fr_array in[] = {input(s), input(s), input(s)};
    fr_function bare = function_of(in, 1, LAUNCH(k, FR_INTS(3), FR_ANY_GROUP, ARRAY(in[0]))), f;
    fr_function rule = function_of(in, 3, fr_multiply(s, fr_add(s, in[0], in[0]), in[2]));
    FAILS_WITH(fr_jvp(bare, FR_INTS(0), &f), NO_DERIVATIVE, "the kernel square");
    fr_array given[] = {vector(s, 1, 2, 3), vector(s, 1, 10, 100)}, out[2];
    for (int way = 0; way < 4; way++) {
        CHECK_OK(fr_custom_derivative(bare, way & 1 ? &rule : NULL, way & 1 ? NULL : &rule, &f));
        call_once(s, transformed(way & 2 ? fr_jvp : fr_vjp, f, FR_INTS(0)), given, 2, out, 2);
        HOLDS(out[0], 1, 4, 9);
        HOLDS(out[1], 2, 40, 600);
    }
    CHECK_OK(fr_function_release(bare));
    CHECK_OK(fr_function_release(rule));
    CHECK_OK(fr_kernel_release(k));
    finish(s);
}

TEST(applying_a_function_only_records)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = input(s), y = vector(s, 1, 2, 3);
    fr_function f = function_of(&x, 1, fr_add(s, x, x));
    uint64_t launched = test_stats(FR_DEFAULT_DEVICE).kernels_launched;
    for (int i = 0; i < 3; i++)
        CHECK_OK(fr_function_apply(s, f, &y, 1, &y, 1));
    CHECK_OK(fr_eval(&y, 1));
    CHECK(test_stats(FR_DEFAULT_DEVICE).kernels_launched == launched + 1);
    HOLDS(y, 8, 16, 24);
    CHECK_OK(fr_function_release(f));
    finish(s);
}

static void *differentiate_a_long_chain(void *unused)
{
    enum { LINKS = 20000 };
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = input(s), y = x, values = fr_ones(s, FR_SHAPE(2, 3), FR_FLOAT32);
    for (int i = 0; i < LINKS; i++)
        y = fr_add(s, y, fr_int(s, 1));
    fr_function f = function_of(&x, 1, total(s, fr_multiply(s, y, x))), mapped;
    f = transformed(fr_grad, f, FR_INTS(0));
    CHECK_OK(fr_vmap(f, 2, FR_INTS(0), FR_INTS(0), &mapped));
    call_once(s, mapped, &values, 1, &y, 1);
    HOLDS(total(s, y), 6 * (LINKS + 2));
    CHECK_OK(fr_function_release(f));
    finish(s);
    return unused;
}

TEST(transforms_need_little_stack)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 << 10);
    REQUIRE(pthread_create(&thread, &attributes, differentiate_a_long_chain, NULL) == 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}
