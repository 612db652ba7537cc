/* The CPU's two tiers give the same bits. */
#include "backend/cpu/compiler.h"
#include "backend/cpu/stream.h"
#include "backend/cpu/tier.h"
#include "cpu_kernel.h"
#include "ir_reference.h"
#include "ir_values.h"
#include "support/arrays.h"

#include <inttypes.h>
#include <stdlib.h>

/* Each kernel costs a build, so the default level takes a sample. */
static bool is_full(void)
{
    const char *level = getenv("FERRULE_TEST_LEVEL");
    return level && strcmp(level, "full") == 0;
}

static bool has_compiler(void)
{
    if (!fr__has_compiler()) test_skip("there is no C compiler");
    return fr__has_compiler();
}

enum { PAIRS = SAMPLES * SAMPLES, MOST_RESULTS = 80 };

/* One kernel with every operation on one type. Result i goes to buffer 3 + i. */
typedef struct {
    fr_ir ir;
    int count;
    fr_instruction results[MOST_RESULTS];
} catalogue;

static void add_result(fr_ir_builder *b, catalogue *c, fr_value item, fr_instruction instruction)
{
    store_output(b, item, fr__ir_add(b, instruction));
    c->results[c->count++] = instruction;
}

/* Without `is_wide` it has no 64-bit values, and so twice the lanes in a vector. */
static void list_operations(catalogue *c, fr_dtype type, uint32_t group_size, bool is_wide)
{
    fr_ir_builder b = {0};
    fr_value item = item_index(&b, group_size), x = load_input(&b, type, item);
    fr_value y = load_input(&b, type, item), is_x = load_input(&b, FR_BOOL, item);
    for (fr_op op = FR_OP_NONE; op < FR_OP_COUNT; op++) {
        if (!fr__is_kind(type, fr__ops[op].kinds) || (op == FR_OP_MULHI && type != FR_UINT32))
            continue;
        fr_instruction at = {.op = op, .type = fr__is_comparison(op) ? FR_BOOL : type};
        for (int i = 0; i < fr__ops[op].arity; i++)
            at.in[i] = op == FR_OP_SELECT && i == 0 ? is_x : i == 1 ? y : x;
        add_result(&b, c, item, at);
    }
    for (size_t i = 0; i < FR_COUNT(ir_types); i++) {
        fr_dtype to = ir_types[i];
        if (fr__dtypes[to].size == 8 && !is_wide) continue;
        add_result(&b, c, item, (fr_instruction){FR_OP_CAST, to, .in = {x}});
        if (type != FR_BOOL && to != FR_BOOL && fr__dtypes[type].size == fr__dtypes[to].size)
            add_result(&b, c, item, (fr_instruction){FR_OP_BITCAST, to, .in = {x}});
    }
    if (type == FR_UINT16)
        add_result(&b, c, item, (fr_instruction){FR_OP_FROM_HALF, FR_FLOAT32, .in = {x}});
    if (type == FR_FLOAT32)
        add_result(&b, c, item, (fr_instruction){FR_OP_TO_HALF, FR_UINT16, .in = {x}});
    c->ir = finish(&b, group_size);
}

static void compare_operations(fr_dtype type, int level, uint32_t group_size, bool is_wide)
{
    static uint64_t inputs[3][PAIRS], outputs[2][MOST_RESULTS][PAIRS];
    catalogue c = {0};
    list_operations(&c, type, group_size, is_wide);
    for (size_t i = 0; i < PAIRS; i++) {
        set_element(inputs[0], type, i, sample(type, i % SAMPLES));
        set_element(inputs[1], type, i, sample(type, i / SAMPLES));
        set_element(inputs[2], FR_BOOL, i, i % 3 == 0);
    }
    uint64_t before = fr__count_tiers().loaded;
    for (int tier = 0; tier < 2; tier++) {
        uint64_t arguments[3 + MOST_RESULTS];
        for (int i = 0; i < 3 + c.count; i++)
            arguments[i] = POINTER(i < 3 ? inputs[i] : outputs[tier][i - 3]);
        fr__set_tier_policy(tier ? FR_TIER_ALWAYS : FR_TIER_NEVER);
        run_kernel(&c.ir, level, PAIRS / group_size, arguments);
    }
    CHECK(fr__count_tiers().loaded == before + 1);
    for (int r = 0; r < c.count; r++) {
        fr_dtype result = c.results[r].type;
        for (size_t i = 0; i < PAIRS; i++) {
            uint64_t wanted = get_element(outputs[0][r], result, i);
            uint64_t got = get_element(outputs[1][r], result, i);
            if (agrees(result, got, wanted, 0)) continue;
            CHECK_THAT(false,
                       "%s of %s pair %zu is %s %" PRIx64 ", not %" PRIx64 " (level %d, %u lanes)",
                       fr__ops[c.results[r].op].name, fr__dtypes[type].name, i,
                       fr__dtypes[result].name, got, wanted, level, group_size);
            break;
        }
    }
    fr__ir_free(&c.ir);
}

TEST(every_operation_agrees)
{
    if (!has_compiler()) return;
    for (size_t t = 0; t < FR_COUNT(ir_types); t++) {
        fr_dtype type = ir_types[t];
        bool is_usual = type == FR_FLOAT32 || type == FR_INT64;
        for (int level = 0; level < level_count(); level++) {
            bool is_best = level == level_count() - 1, is_wide = fr__dtypes[type].size == 8;
            if (is_full() || is_usual || is_best) compare_operations(type, level, 64, is_wide);
            if (is_full() || (is_usual && is_best)) compare_operations(type, level, 1, true);
            if (is_full() && !is_wide) compare_operations(type, level, 32, true);
        }
    }
}

#define PROGRAM(name) static fr_array name(fr_scope s, fr_array x)

PROGRAM(softmax)
{
    fr_array e = fr_exp(s, fr_subtract(s, x, fr_max(s, x, FR_AXES(-1), true)));
    return fr_divide(s, e, fr_sum(s, e, FR_AXES(-1), true));
}

PROGRAM(unit_rows)
{
    return fr_divide(s, x, fr_sqrt(s, fr_sum(s, fr_multiply(s, x, x), FR_AXES(-1), true)));
}

PROGRAM(centred_columns)
{
    return fr_subtract(s, x, fr_mean(s, x, FR_AXES(0), true));
}

PROGRAM(total)
{
    return fr_log(s, fr_sum(s, fr_multiply(s, x, x), FR_AXES(0, 1), false));
}

PROGRAM(row_sums)
{
    return fr_sum(s, x, FR_AXES(-1), false);
}

PROGRAM(running_sums)
{
    return fr_cumulative_sum(s, x, -1, false);
}

PROGRAM(transposed)
{
    return fr_negative(s, fr_matrix_transpose(s, x));
}

PROGRAM(mirrored)
{
    return fr_concat(s, (fr_array[]){fr_tanh(s, x), fr_flip(s, x, FR_AXES(-1))}, 2, -1);
}

PROGRAM(best_columns)
{
    return fr_take(s, x, fr_argmax(s, x, FR_AXES(-1), false), -1);
}

PROGRAM(nearest)
{
    fr_array d =
        fr_subtract(s, fr_expand_dims(s, x, FR_AXES(0)),
                    fr_expand_dims(s, fr_flip(s, fr_square(s, x), FR_AXES(0)), FR_AXES(1)));
    return fr_min(s, fr_sum(s, fr_multiply(s, d, d), FR_AXES(-1), false), FR_AXES(1), false);
}

static const struct {
    const char *name;
    fr_array (*run)(fr_scope s, fr_array x);
    int64_t rows, columns;
} programs[] = {
#define ROW(name, rows, columns)   \
    {                              \
#name, name, rows, columns \
    }
    ROW(softmax, 5, 9001),         ROW(softmax, 37, 100),     ROW(unit_rows, 1003, 5),
    ROW(unit_rows, 1003, 12),      ROW(unit_rows, 9, 777),    ROW(centred_columns, 3001, 100),
    ROW(centred_columns, 9001, 3), ROW(total, 701, 1001),     ROW(running_sums, 1, 200003),
    ROW(running_sums, 67, 21),     ROW(transposed, 301, 203), ROW(mirrored, 7, 333),
    ROW(best_columns, 41, 1111),   ROW(nearest, 1101, 3),     ROW(row_sums, 301, 41),
};

static void compare_program(size_t which, fr_dtype dtype, int64_t rows, int64_t columns)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    test_random random = {which};
    double *values = malloc((size_t)(rows * columns) * sizeof *values), *results[2];
    for (int64_t i = 0; i < rows * columns; i++)
        values[i] = test_random_real(&random, -3, 3);
    fr_array x = test_array(s, values, FR_SHAPE(rows, columns), dtype);
    size_t count = 0;
    for (int tier = 0; tier < 2; tier++) {
        fr__set_tier_policy(tier ? FR_TIER_ALWAYS : FR_TIER_NEVER);
        fr_array y = programs[which].run(s, x);
        fr_array_info info = {.struct_size = sizeof info};
        CHECK_OK(fr_array_get_info(y, &info));
        count = (size_t)info.size;
        results[tier] = calloc(count, sizeof(double));
        test_read(y, results[tier], count);
    }
    CHECK_THAT(memcmp(results[0], results[1], count * sizeof(double)) == 0,
               "%s of %s, %" PRId64 " by %" PRId64, programs[which].name, fr__dtypes[dtype].name,
               rows, columns);
    free(values);
    free(results[0]);
    free(results[1]);
    fr_scope_close(s);
}

TEST(results_that_bypass_the_cache_agree)
{
    if (!has_compiler()) return;
    for (size_t i = 0; i < FR_COUNT(programs); i++) {
        bool is_sampled = programs[i].columns == 5 || programs[i].run == transposed;
        if (programs[i].run != nearest && programs[i].run != best_columns &&
            (is_sampled || is_full()))
            compare_program(i, FR_FLOAT32, 3300000 / programs[i].columns, programs[i].columns);
    }
}

TEST(streamed_runs_reach_their_places_and_no_others)
{
    enum { MOST_BYTES = 700, ROOM = 1 << 16 };
    static _Alignas(64) char state[MOST_BYTES + FR_STREAM_EXTRA_BYTES], got[ROOM], wanted[ROOM];
    if (!fr__stream_stores || fr__simd_level() < FR_SIMD_AVX2) {
        test_skip("this processor does not stream stores");
        return;
    }
    uint64_t random = 1;
    for (size_t at = 3; at + MOST_BYTES <= ROOM;) {
        size_t bytes = next_random(&random) % (next_random(&random) % 2 ? MOST_BYTES : 40);
        char *place = fr__stream_stores(state, got + at, bytes);
        for (size_t i = 0; i < bytes; i++)
            place[i] = wanted[at++] = (char)(next_random(&random) | 1);
        if (next_random(&random) % 8 == 0) at += next_random(&random) % 100;
    }
    fr__stream_stores(state, NULL, 0);
    CHECK(memcmp(got, wanted, ROOM) == 0);
}

TEST(whole_programs_agree)
{
    static const fr_dtype others[] = {FR_FLOAT64, FR_FLOAT16, FR_BFLOAT16};
    if (!has_compiler()) return;
    uint64_t before = fr__count_tiers().loaded;
    for (size_t i = 0; i < FR_COUNT(programs); i++) {
        int64_t rows = programs[i].rows, columns = programs[i].columns;
        compare_program(i, FR_FLOAT32, rows, columns);
        for (size_t t = 0; t < FR_COUNT(others); t++)
            if (is_full() || i % 6 == t) compare_program(i, others[t], rows, columns);
        for (int64_t more = 1; is_full() && more < 12; more++)
            compare_program(i, more % 3 ? FR_FLOAT32 : FR_FLOAT64, rows + more, columns + more);
    }
    CHECK(fr__count_tiers().loaded >= before + FR_COUNT(programs));
}
