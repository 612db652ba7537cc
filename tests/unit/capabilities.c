/* The switch that lowers capabilities, and the check that holds kernels to them. */
#include "runtime/capabilities.h"
#include "ir/builder.h"
#include "runtime/kernel.h"
#include "support/arrays.h"
#include "support/test.h"

#include <stdlib.h>

static const fr_capabilities large_gpu = {
    .is_gpu = true,
    .has_float64 = true,
    .has_atomics64 = true,
    .has_narrow_floats = true,
    .starts_groups_in_order = true,
    .max_group_size = 1024,
    .subgroup_size = 32,
    .max_arguments = FR_MAX_ARGUMENTS,
    .local_memory_bytes = 48 << 10,
};

enum { PHONE_GROUP = 64, PHONE_WORDS = 4096, PHONE_ARGUMENTS = 128 };

/* These two consume the error. */
static void succeeds(fr_error *error)
{
    CHECK_THAT(!error, "%s", error ? error->message : "");
    fr__error_release(error);
}

static void fails(fr_error *error, fr_status status, const char *words)
{
    CHECK_THAT(error && error->status == status && strstr(error->message, words),
               "got \"%s\", not an error with \"%s\"", error ? error->message : "no error", words);
    fr__error_release(error);
}

static fr_capabilities as_phone(fr_capabilities can)
{
    setenv("FERRULE_CAPABILITIES", "phone", 1);
    succeeds(fr__check_capability_switch());
    fr__limit_capabilities(&can);
    return can;
}

TEST(the_switch_lowers_and_never_raises)
{
    fr_capabilities can = as_phone(large_gpu);
    CHECK(!can.has_float64 && !can.has_atomics64 && !can.has_narrow_floats);
    CHECK(!can.starts_groups_in_order && !can.subgroup_size && can.is_gpu);
    CHECK(can.max_group_size == PHONE_GROUP && can.max_arguments == PHONE_ARGUMENTS);
    CHECK(can.local_memory_bytes == 16 << 10);

    can = as_phone(
        (fr_capabilities){.max_group_size = 32, .max_arguments = 32, .local_memory_bytes = 1024});
    CHECK(can.max_group_size == 32 && can.max_arguments == 32 && can.local_memory_bytes == 1024);
    CHECK(as_phone((fr_capabilities){.local_memory_bytes = 0}).local_memory_bytes == 16 << 10);
}

TEST(without_a_known_name_nothing_is_lowered)
{
    fr_capabilities can = large_gpu;
    unsetenv("FERRULE_CAPABILITIES");
    succeeds(fr__check_capability_switch());
    fr__limit_capabilities(&can);
    setenv("FERRULE_CAPABILITIES", "", 1);
    succeeds(fr__check_capability_switch());
    fr__limit_capabilities(&can);
    setenv("FERRULE_CAPABILITIES", "tablet", 1);
    fails(fr__check_capability_switch(), FR_ERROR_ARGUMENT, "FERRULE_CAPABILITIES is \"tablet\"");
    CHECK(can.has_float64 && can.max_group_size == large_gpu.max_group_size);
}

static fr_value item(fr_ir_builder *b)
{
    return fr__ir_id(b, FR_OP_LOCAL_ID);
}

static fr_address own_element(fr_ir_builder *b, fr_dtype type)
{
    return (fr_address){fr__ir_buffer(b, type, true), .index = item(b)};
}

/* Ends the kernel by storing x. */
static fr_ir storing(fr_ir_builder *b, fr_value x, uint32_t group_size)
{
    fr_ir ir = {0};
    fr__ir_store(b, own_element(b, fr__ir_type(b, x)), x);
    succeeds(fr__ir_finish(b, group_size, &ir));
    succeeds(fr__ir_verify(&ir));
    return ir;
}

/* A large GPU takes the kernel. A phone does too if `words` is NULL, and else refuses with them. */
static void check_on_both(fr_ir ir, const char *words)
{
    fr_capabilities phone = as_phone(large_gpu);
    succeeds(fr__check_kernel(&large_gpu, &ir));
    if (words)
        fails(fr__check_kernel(&phone, &ir), FR_ERROR_INTERNAL, words);
    else
        succeeds(fr__check_kernel(&phone, &ir));
    fr__ir_free(&ir);
}

static void check_value(fr_ir_builder *b, fr_value x, const char *words)
{
    check_on_both(storing(b, x, PHONE_GROUP), words);
}

TEST(a_group_may_be_too_large)
{
    fr_ir_builder b = {0};
    check_value(&b, item(&b), NULL);
    check_on_both(storing(&b, item(&b), 2 * PHONE_GROUP),
                  "128 work-items in a group, and the device's limit is 64");
}

static fr_value through_local(fr_ir_builder *b, fr_value x, uint32_t words)
{
    fr_address at = {fr__ir_local_buffer(b, FR_INT32, words), .index = item(b)};
    fr__ir_store(b, at, x);
    return fr__ir_load(b, at);
}

TEST(local_buffers_add_up_with_their_padding_and_the_teams)
{
    fr_ir_builder b = {0};
    check_value(&b, through_local(&b, item(&b), PHONE_WORDS), NULL);
    check_value(&b, through_local(&b, item(&b), PHONE_WORDS + 1),
                "16400 bytes of local memory, and the device's limit is 16384");
    fr_value x = through_local(&b, item(&b), PHONE_WORDS / 2 + 1);
    check_value(&b, through_local(&b, x, PHONE_WORDS / 2 - 1), "16400 bytes");
    x = through_local(&b, item(&b), PHONE_WORDS);
    check_value(&b, fr__ir_team(&b, FR_OP_TEAM_REDUCE, FR_OP_ADD, x, PHONE_GROUP, 1),
                "17408 bytes");
}

static fr_ir with_arguments(int count, uint32_t members)
{
    fr_ir_builder b = {0};
    fr_value sum = item(&b);
    for (int i = 1; i < count; i++)
        sum = fr__ir_binary(&b, FR_OP_ADD, sum, fr__ir_parameter(&b, FR_INT32));
    fr_ir ir = storing(&b, sum, PHONE_GROUP);
    ir.members = members;
    return ir;
}

TEST(arguments_count_for_every_member)
{
    check_on_both(with_arguments(PHONE_ARGUMENTS, 0), NULL);
    check_on_both(with_arguments(PHONE_ARGUMENTS + 1, 0),
                  "129 arguments, and the device's limit is 128");
    check_on_both(with_arguments(7, 16), NULL);
    check_on_both(with_arguments(8, 16), "144 arguments");
}

TEST(missing_features_are_named)
{
    fr_ir_builder b = {0};
    fr_value wide = fr__ir_cast(&b, FR_FLOAT64, item(&b));
    check_value(&b, fr__ir_cast(&b, FR_FLOAT32, wide), "float64");
    check_value(&b, fr__ir_binary(&b, FR_OP_SHUFFLE, item(&b), item(&b)), "subgroups");
    check_value(&b, fr__ir_unary(&b, FR_OP_MATCH, fr__ir_cast(&b, FR_UINT32, item(&b))),
                "subgroups of 32");
    check_value(&b, fr__ir_await(&b, own_element(&b, FR_UINT64)), "groups that start in order");
    check_value(&b, fr__ir_unary(&b, FR_OP_TO_HALF, fr__ir_cast(&b, FR_FLOAT32, item(&b))), NULL);
    check_value(&b, fr__ir_unary(&b, FR_OP_TO_BFLOAT, fr__ir_cast(&b, FR_FLOAT32, item(&b))),
                "half-precision instructions");
    for (fr_dtype type = FR_INT32; type <= FR_INT64; type++) {
        fr__ir_atomic(&b, FR_OP_ADD, own_element(&b, type), fr__ir_integer(&b, type, 1));
        check_value(&b, item(&b), type == FR_INT64 ? "64-bit atomics" : NULL);
    }
}

/* The interpreter could run this one. */
TEST(a_kernel_beyond_the_limits_is_not_built)
{
    setenv("FERRULE_CAPABILITIES", "phone", 1);
    fr_device_state *cpu = NULL;
    succeeds(fr__device_named("cpu", &cpu));
    REQUIRE(cpu);
    fr_ir_builder b = {0};
    fr_ir ir = storing(&b, item(&b), 2 * PHONE_GROUP);
    fr_kernel_state *kernel = NULL;
    succeeds(fr__kernel_acquire(cpu, &ir, &kernel));
    REQUIRE(kernel);
    fr_error *error = NULL;
    fr__kernels_build(&kernel, 1, &error);
    fails(error, FR_ERROR_INTERNAL, "on cpu: the kernel needs 128 work-items");
    CHECK(!kernel->loaded);
    fr__kernel_release(kernel);
}

/* Rows that each need all of a costly vector, which is worth storing if that can be done. */
static uint64_t kernels_within(uint64_t largest_allocation, int64_t length)
{
    enum { ROWS = 3 };
    fr_device_state *cpu = NULL;
    succeeds(fr__device_named("cpu", &cpu));
    if (!cpu) return UINT64_MAX;
    uint64_t real_limit = cpu->capabilities.max_allocation_bytes;
    cpu->capabilities.max_allocation_bytes = largest_allocation;
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array bytes = fr_ones(s, FR_SHAPE(ROWS, length), FR_INT8);
    CHECK_OK(fr_eval(&bytes, 1));
    fr_array first = fr_astype(s, fr_slice(s, bytes, &(fr_range){0, 1, 1}, 1), FR_FLOAT32);
    fr_array costly = fr_pow(s, fr_pow(s, first, first), first);
    fr_array sums = fr_astype(s, fr_add(s, bytes, costly), FR_INT8);
    uint64_t before = test_stats(FR_DEFAULT_DEVICE).kernels_launched;
    CHECK_OK(fr_eval(&sums, 1));
    uint64_t used = test_stats(FR_DEFAULT_DEVICE).kernels_launched - before;
    CHECK(test_read_one(fr_sum(s, sums, FR_ALL_AXES, false)) == 2.0 * ROWS * (double)length);
    CHECK_OK(fr_scope_close(s));
    cpu->capabilities.max_allocation_bytes = real_limit;
    return used;
}

TEST(what_is_too_large_to_store_is_recomputed)
{
    enum { LENGTH = 1 << 16, COSTLY_BYTES = 4 * LENGTH };
    setenv("FERRULE_DEVICE", "cpu", 1);
    CHECK(kernels_within(COSTLY_BYTES, LENGTH) == 2);
    CHECK(kernels_within(COSTLY_BYTES, LENGTH + 1) == 1);
}
