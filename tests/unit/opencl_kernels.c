/* Whole kernels give the same bytes on OpenCL as in the evaluator. */
#include "opencl_device.h"

enum { GROUP = 64, GROUPS = 3, ITEMS = GROUP * GROUPS, MOST_ARGUMENTS = 32 };

/* Consumes `ir`. */
static void check_against_evaluator(fr_ir *ir, uint32_t groups, const test_argument *arguments)
{
    test_argument copies[MOST_ARGUMENTS];
    uint32_t count = ir->argument_count;
    for (uint32_t i = 0; i < count; i++) {
        copies[i] = arguments[i];
        if (!arguments[i].data) continue;
        copies[i].data = malloc(arguments[i].bytes);
        if (!copies[i].data) abort();
        memcpy(copies[i].data, arguments[i].data, arguments[i].bytes);
    }
    const char *fault = evaluate(ir, 0, groups, copies);
    CHECK_THAT(!fault, "%s", fault);
    bool ran = run_on_device(ir, groups, arguments);
    for (uint32_t i = 0; i < count; i++) {
        if (ran && arguments[i].data)
            CHECK_THAT(memcmp(arguments[i].data, copies[i].data, arguments[i].bytes) == 0,
                       "argument %u differs", i);
        free(copies[i].data);
    }
    fr__ir_free(ir);
}

static bool is_stored_type(fr_dtype type)
{
    return type != FR_BOOL && (type != FR_FLOAT64 || device.capabilities.has_float64);
}

TEST(teams)
{
    static uint64_t digests[GROUPS * 256];
    if (!have_device()) return;
    uint32_t size = (uint32_t)fr__lesser(256, device.capabilities.max_group_size);
    fr_dtype widest = device.capabilities.has_float64 ? FR_FLOAT64 : FR_FLOAT32;
    fr_ir_builder b = {0};
    fr_value digest = start_digest(&b, size);
    digest_team(&b, digest, team_of(FR_OP_TEAM_REDUCE, FR_OP_ADD, FR_FLOAT32, size, 1));
    digest_team(&b, digest, team_of(FR_OP_TEAM_REDUCE, FR_OP_MIN, widest, 8, size / 8));
    digest_team(&b, digest, team_of(FR_OP_TEAM_REDUCE, FR_OP_AND, FR_BOOL, 4, 1));
    digest_team(&b, digest, team_of(FR_OP_TEAM_SCAN, FR_OP_MUL, FR_INT16, 32, 1));
    digest_team(&b, digest, team_of(FR_OP_TEAM_SCAN, FR_OP_ADD, FR_FLOAT32, 1, 1));
    fr_ir ir;
    REQUIRE(CHECK_OK(finish_digest(&b, digest, size, &ir)));
    check_against_evaluator(&ir, GROUPS, &(test_argument){digests, .bytes = sizeof digests});
}

TEST(teams_in_nested_loops)
{
    uint64_t digests[ITEMS] = {0};
    if (!have_device()) return;
    fr_ir ir;
    REQUIRE(CHECK_OK(teams_in_loops(GROUP, 1, 1, &ir)));
    test_argument arguments[] = {{.bits = 3}, {.bits = 2}, {digests, .bytes = sizeof digests}};
    check_against_evaluator(&ir, GROUPS, arguments);
}

/* For each type: out = reversed fours of in, times a parameter. Loads and stores stop at different
 * places, and the loads that are skipped would be out of bounds. */
TEST(predicated_vectors_and_parameters_of_every_type)
{
    enum { LOADED = 4 * (ITEMS - 9), STORED = 4 * (ITEMS - 5) };
    static uint64_t data[FR_COUNT(ir_types)][2][4 * ITEMS];
    if (!have_device()) return;
    fr_ir_builder builder = {0}, *b = &builder;
    test_argument arguments[MOST_ARGUMENTS];
    fr_value index = fr__ir_with(b, FR_OP_MUL, fr__ir_cast(b, FR_INT64, global_id(b, GROUP)), 4);
    fr_value loads = fr__ir_with(b, FR_OP_LT, index, LOADED),
             stores = fr__ir_with(b, FR_OP_LT, index, STORED);
    fr_value beyond = fr__ir_with(b, FR_OP_ADD, index, 1ll << 40);
    memset(data, 0x3c, sizeof data);
    for (size_t t = 0; t < FR_COUNT(ir_types); t++) {
        fr_dtype type = ir_types[t];
        if (!is_stored_type(type)) continue;
        size_t size = fr__dtypes[type].size;
        for (size_t i = 0; i < LOADED; i++)
            memcpy((char *)data[t][0] + i * size,
                   &(uint64_t){reference_cast(type, FR_UINT64, i + 1)}, size);
        uint64_t high_garbage = ~fr__integer_bits(type, -1);
        test_argument *next = &arguments[b->argument_count];
        next[0] = (test_argument){data[t][0], .bytes = LOADED * size};
        next[1] = (test_argument){.bits = reference_cast(type, FR_INT8, 0xfd) | high_garbage};
        next[2] = (test_argument){data[t][1], .bytes = size * 4 * ITEMS};
        fr_value in = fr__ir_buffer(b, type, false), factor = fr__ir_parameter(b, type);
        fr_value out = fr__ir_buffer(b, type, true);
        for (int i = 0; i < 4; i++) {
            fr_value x = fr__ir_load(b, (fr_address){in, beyond, loads, 3 - i - (1ll << 40), 4});
            fr__ir_store(b, (fr_address){out, index, stores, i, 4},
                         fr__ir_binary(b, FR_OP_MUL, x, factor));
        }
    }
    fr_ir ir;
    REQUIRE(CHECK_OK(fr__ir_finish(b, GROUP, &ir)));
    check_against_evaluator(&ir, GROUPS, arguments);
}

/* Each atomic has one answer in any order. */
TEST(atomics)
{
    static const struct {
        fr_op combine;
        fr_dtype type;
    } kinds[] = {{FR_OP_ADD, FR_INT32},  {FR_OP_ADD, FR_UINT32}, {FR_OP_ADD, FR_FLOAT32},
                 {FR_OP_MAX, FR_INT32},  {FR_OP_NONE, FR_INT32}, {FR_OP_ADD, FR_INT64},
                 {FR_OP_ADD, FR_UINT64}, {FR_OP_ADD, FR_FLOAT64}};
    uint64_t totals[FR_COUNT(kinds)][8] = {0};
    test_argument arguments[FR_COUNT(kinds)];
    if (!have_device()) return;
    fr_ir_builder builder = {0}, *b = &builder;
    fr_value id = global_id(b, GROUP), slot = fr__ir_with(b, FR_OP_REM, id, 7);
    for (size_t i = 0; i < FR_COUNT(kinds); i++) {
        fr_dtype type = kinds[i].type;
        if (!is_stored_type(type) ||
            (fr__dtypes[type].size == 8 && !device.capabilities.has_atomics64))
            break;
        arguments[i] = (test_argument){totals[i], .bytes = sizeof totals[i]};
        fr_address at = {fr__ir_buffer(b, type, true), slot, fr__ir_with(b, FR_OP_LT, id, 150),
                         .displacement = 1};
        fr_value x = kinds[i].combine ? fr__ir_with(b, FR_OP_SUB, id, 50) : slot;
        fr__ir_atomic(b, kinds[i].combine, at, fr__ir_cast(b, type, x));
    }
    fr_ir ir;
    REQUIRE(CHECK_OK(fr__ir_finish(b, GROUP, &ir)));
    check_against_evaluator(&ir, GROUPS, arguments);
}

/* Items add to shared counters, and count the bits of what they find there. With subgroups, they
 * also find those that chose the same counter. */
TEST(local_atomics_and_sets_of_items)
{
    uint32_t results[2 * ITEMS] = {0};
    if (!have_device()) return;
    fr_ir_builder builder = {0}, *b = &builder;
    fr_value id = global_id(b, GROUP), out = fr__ir_buffer(b, FR_UINT32, true);
    fr_value counters = fr__ir_local_buffer(b, FR_UINT32, GROUP);
    fr_value hash = fr__ir_with(b, FR_OP_MUL, fr__ir_cast(b, FR_UINT32, id), 2654435761);
    fr_value choice = fr__ir_with(b, FR_OP_REM, hash, 11);
    fr_address counter = {counters, .index = fr__ir_cast(b, FR_INT32, choice)};
    fr__ir_store(b, (fr_address){counters, .index = fr__ir_id(b, FR_OP_LOCAL_ID)}, hash);
    fr__ir_barrier(b);
    fr__ir_atomic(b, FR_OP_ADD, counter, hash);
    fr__ir_barrier(b);
    fr__ir_store(b, (fr_address){out, .index = id},
                 fr__ir_unary(b, FR_OP_POPCOUNT, fr__ir_load(b, counter)));
    if (device.capabilities.subgroup_size == 32)
        fr__ir_store(b, (fr_address){out, id, .displacement = ITEMS},
                     fr__ir_unary(b, FR_OP_MATCH, fr__ir_with(b, FR_OP_MUL, choice, 96)));
    fr_ir ir;
    REQUIRE(CHECK_OK(fr__ir_finish(b, GROUP, &ir)));
    check_against_evaluator(&ir, GROUPS, &(test_argument){results, .bytes = sizeof results});
}

/* Item 0 of each group runs the loops whose bounds it loads, and stores the sum of the counter. */
TEST(loops_stop_at_the_ends_of_their_types)
{
    int64_t bounds[][3] = {{0, 10, 3},
                           {5, 5, 1},
                           {7, -7, 2},
                           {INT32_MAX - 5, INT32_MAX, 4},
                           {INT32_MIN, INT32_MAX, INT32_MAX}};
    int64_t sums[FR_COUNT(bounds)][2] = {0};
    if (!have_device()) return;
    fr_ir_builder builder = {0}, *b = &builder;
    fr_value in = fr__ir_buffer(b, FR_INT64, false), out = fr__ir_buffer(b, FR_INT64, true);
    fr_value group = fr__ir_id(b, FR_OP_GROUP_ID);
    for (int wide = 0; wide < 2; wide++) {
        fr_value limits[3];
        for (int i = 0; i < 3; i++) {
            fr_value x = fr__ir_load(
                b, (fr_address){in, fr__ir_with(b, FR_OP_MUL, group, 3), .displacement = i});
            limits[i] = wide ? fr__ir_with(b, FR_OP_SHL, x, 32) : fr__ir_cast(b, FR_INT32, x);
        }
        fr_value sum = fr__ir_variable(b, fr__ir_integer(b, FR_INT64, 1));
        fr_value counter = fr__ir_loop(b, limits[0], limits[1], limits[2]);
        fr_value scaled = fr__ir_with(b, FR_OP_MUL, fr__ir_get(b, sum), 3);
        fr__ir_set(b, sum, fr__ir_binary(b, FR_OP_ADD, scaled, fr__ir_cast(b, FR_INT64, counter)));
        fr__ir_end(b);
        fr__ir_store(b,
                     (fr_address){out, fr__ir_with(b, FR_OP_MUL, group, 2), .displacement = wide},
                     fr__ir_get(b, sum));
    }
    fr_ir ir;
    REQUIRE(CHECK_OK(fr__ir_finish(b, 1, &ir)));
    test_argument arguments[] = {{bounds, .bytes = sizeof bounds}, {sums, .bytes = sizeof sums}};
    check_against_evaluator(&ir, FR_COUNT(bounds), arguments);
}

/* Argument 0 is never named. With x = 1 + 2^-12, an FMA would keep the 2^-24 of x * x. */
TEST(products_are_rounded_before_sums)
{
    float result = 1;
    if (!have_device()) return;
    fr_ir_builder builder = {.argument_count = 1}, *b = &builder;
    fr_value x = fr__ir_parameter(b, FR_FLOAT32), y = fr__ir_parameter(b, FR_FLOAT32);
    fr_address at = {fr__ir_buffer(b, FR_FLOAT32, true), .index = int32_constant(b, 0)};
    fr__ir_store(b, at, fr__ir_binary(b, FR_OP_SUB, fr__ir_binary(b, FR_OP_MUL, x, x), y));
    fr_ir ir;
    REQUIRE(CHECK_OK(fr__ir_finish(b, 1, &ir)));
    test_argument arguments[] = {{.bits = 99},
                                 {.bits = fr__float_bits(FR_FLOAT32, 1 + 0x1p-12)},
                                 {.bits = fr__float_bits(FR_FLOAT32, 1 + 0x1p-11)},
                                 {&result, .bytes = sizeof result}};
    check_against_evaluator(&ir, 1, arguments);
    CHECK(result == 0);
}

TEST(an_empty_kernel_runs)
{
    if (!have_device()) return;
    fr_ir ir;
    REQUIRE(CHECK_OK(fr__ir_finish(&(fr_ir_builder){0}, GROUP, &ir)));
    static const test_argument none[MOST_ARGUMENTS];
    CHECK(run_on_device(&ir, GROUPS, none));
    fr__ir_free(&ir);
}
