/* Bounds checks catch every wrong access, and are left out where an access is provably right. */
#include "base/fault.h"
#include "custom_random.h"
#include "ir/custom/checks.h"
#include "ir/custom/ranges.h"

/* ---- Ranges */

static bool holds(fr_range range, fr_dtype type, uint64_t bits)
{
    return fr__range_contains(range, fr__range_of_number(fr__integer_value(type, bits)));
}

/* The smallest range around a value and two others. */
static fr_range range_around(uint64_t *seed, fr_dtype type, uint64_t *bits)
{
    uint32_t zeros = below(seed, 2) * below(seed, 4), others = below(seed, 3);
    fr_range range = {0};
    for (uint32_t i = 0; i <= others; i++) {
        *bits = fr__integer_bits(type, (int64_t)((uint64_t)random_number(seed) << zeros));
        fr_range one = fr__range_of_number(fr__integer_value(type, *bits));
        range = i ? fr__range_union(range, one) : one;
    }
    return range;
}

TEST(ranges_hold_every_result)
{
    uint64_t seed = 0;
    for (uint64_t i = 0; i < 400 * sample_count(); i++) {
        fr_dtype from = ir_types[below(&seed, 9)], to = ir_types[below(&seed, 9)];
        fr_op op = below(&seed, 2)
                       ? random_binary_op(&seed)
                       : ONE_OF(&seed, fr_op, FR_OP_NEG, FR_OP_ABS, FR_OP_NOT, FR_OP_MULHI,
                                FR_OP_CAST, FR_OP_EQ, FR_OP_NE, FR_OP_LT, FR_OP_LE);
        if (op == FR_OP_MULHI) from = FR_UINT32;
        if (op != FR_OP_CAST && !fr__is_kind(from, fr__ops[op].kinds)) continue;
        if (op != FR_OP_CAST) to = fr__is_comparison(op) ? FR_BOOL : from;
        uint64_t in[3] = {0};
        fr_range x = range_around(&seed, from, &in[0]), y = range_around(&seed, from, &in[1]);
        fr_instruction at = {op, to, .in = {1, fr__ops[op].arity == 2}};
        uint64_t result = reference_result(op, to, from, in);
        bool is_right = holds(fr__range_of_result(&at, from, x, y), to, result);
        if (fr__is_comparison(op)) fr__range_compare(op, result, from, &x, &y);
        if (!CHECK_THAT(is_right && holds(x, from, in[0]) && holds(y, from, in[1]),
                        "case %d: %s of %s", (int)i, fr__ops[op].name, fr_dtype_name(from)))
            return;
    }
}

/* ---- Random kernels */

static bool has_escapes(const fr_ir *ir)
{
    fr_arena arena = {0};
    const uint8_t *escapes = fr__find_escapes(&arena, ir, fr__find_nesting(&arena, ir));
    bool found = false;
    for (fr_value value = 1; value < ir->count; value++)
        found |= escapes[value] != FR_ESCAPE_NEVER;
    fr__arena_free(&arena);
    return found;
}

/* What is wrong with a run of the checked kernel, or NULL. */
static const char *compare_runs(const sample_run *got, const sample_run *wanted, bool may_escape)
{
    if (got->first_wrong.mishap) return "a wrong access got through";
    if (!got->has_ended || !wanted->has_ended)
        return wanted->has_ended && !may_escape ? "it does not end" : NULL;
    if (memcmp(got->memory[REPORT_LABEL], &wanted->first_wrong, sizeof(fr_report)) != 0)
        return "the report is not of the first mishap";
    if (wanted->first_wrong.mishap && may_escape) return NULL;
    return share_results(got, wanted) ? NULL : "the results differ";
}

TEST(catch_every_wrong_access_of_random_kernels)
{
    uint64_t outcomes[FR_MISHAP_DIVERGENT] = {0};
    for (uint64_t seed = 0; seed < sample_count(); seed++) {
        fr_ir plain = random_sample(seed), checked = random_sample(seed);
        CHECK_OK(fr__custom_simplify(&plain));
        CHECK_OK(fr__custom_simplify(&checked));
        CHECK_OK(fr__custom_check_accesses(&checked, seed % 3 == 0));
        const char *fault = NULL;
        bool may_escape = has_escapes(&plain);
        for (uint64_t i = 0, state = seed; i < 6 && !fault; i++) {
            sample_run inputs = random_inputs(&state);
            sample_run got = evaluate_sample(&checked, inputs);
            sample_run wanted = evaluate_sample(&plain, inputs);
            fault = compare_runs(&got, &wanted, may_escape);
            outcomes[wanted.first_wrong.mishap]++;
        }
        fr__ir_free(&plain);
        fr__ir_free(&checked);
        if (!CHECK_THAT(!fault, "seed %d: %s", (int)seed, fault)) return;
    }
    for (size_t i = 0; i < FR_COUNT(outcomes); i++)
        CHECK(outcomes[i] > sample_count() / 20);
}

/* ---- Extremes */

/* Whether a kernel that reads element `index` of an array of so many bytes would go ahead. */
static bool lets_through(fr_dtype type, int64_t index, uint64_t bytes)
{
    fr_ir_builder b = sample_builder();
    fr_value x = fr__ir_cast(&b, type, fr__ir_word(&b, FR_INT64, WIDE_WORD));
    fr_byte_address at = element(&b, sample_buffer(&b, ARRAY_LABEL, 0), x);
    at.is_volatile = true;
    fr__ir_read(&b, at, FR_INT32, 1);
    fr_ir ir = finish_sample(&b);
    CHECK_OK(fr__custom_check_accesses(&ir, bytes > FR_MAX_SHORT_BYTES));
    for (fr_value value = 1; value < ir.count; value++)
        if (ir.code[value].op == FR_OP_READ) ir.code[value].op = FR_OP_GET; /* Touches nothing. */
    sample_run run = {.words = {[ARRAY_WORD + 1] = bytes, [WIDE_WORD] = (uint64_t)index}};
    run = evaluate_sample(&ir, run);
    fr__ir_free(&ir);
    return run.memory[REPORT_LABEL][0] == FR_MISHAP_NONE;
}

TEST(are_exact_for_huge_arrays)
{
    static const fr_dtype types[] = {FR_INT32, FR_UINT32, FR_INT64};
    static const int64_t edges[] = {0, INT64_C(1) << 31, INT64_C(1) << 32, INT64_C(1) << 40};
    for (size_t t = 0; t < FR_COUNT(types); t++)
        for (int64_t i = 0; i < 12; i++)
            for (int64_t j = 1; j < 12; j++) {
                uint64_t bits = fr__integer_bits(types[t], edges[i / 3] + i % 3 - 1);
                int64_t index = fr__integer_value(types[t], bits), count = edges[j / 3] + j % 3 - 1;
                CHECK(lets_through(types[t], index, 4 * (uint64_t)count + 3) ==
                      (index >= 0 && index < count));
            }
}

TEST(refuse_an_index_whose_offset_would_wrap)
{
    for (uint64_t turns = 0; turns < 4; turns++)
        CHECK(lets_through(FR_INT64, (int64_t)(turns << 62) + 1, 8) == (turns == 0));
}

/* Past the limits of the analysis, a right access may keep its check but a wrong one must. */
TEST(survive_deep_loops)
{
    static const int depths[] = {3, 30, 3000};
    for (size_t d = 0; d < FR_COUNT(depths); d++) {
        fr_ir_builder b = sample_builder();
        fr_value tile = sample_buffer(&b, LOCAL_LABEL, 64), now = 0;
        for (int level = 0; level < depths[d]; level++) {
            fr_value i = fr__ir_variable(&b, int32_constant(&b, 0)), loop = fr__ir_repeat(&b, 0);
            now = fr__ir_get(&b, i);
            fr__ir_leave_if(&b, fr__ir_binary(&b, FR_OP_LT, int32_constant(&b, 16), now), loop);
            fr__ir_set(&b, i, fr__ir_with(&b, FR_OP_ADD, now, 1));
        }
        fr__ir_write(&b, element(&b, tile, fr__ir_with(&b, FR_OP_AND, now, 15)), now);
        fr__ir_write(&b, element(&b, tile, now), now);
        for (int level = 0; level < depths[d]; level++)
            fr__ir_end(&b);
        fr_ir ir = finish_sample(&b);
        CHECK_OK(fr__custom_check_accesses(&ir, false));
        fr_value first = 1;
        while (ir.code[first].op != FR_OP_WRITE)
            first++;
        fr_value second = first + 1;
        while (ir.code[second].op != FR_OP_WRITE)
            second++;
        CHECK(!ir.code[first].in[2] && ir.code[second].in[2]);
        fr__ir_free(&ir);
    }
}

TEST(leave_a_valid_kernel_without_memory)
{
    int failures = 0;
    for (uint64_t seed = 0; seed < 8; seed++) {
        bool fired = true;
        for (uint64_t nth = 1; fired; nth++) {
            fr_ir ir = random_sample(seed);
            fr__fault_arm(FR_FAULT_HOST_MEMORY, nth, seed % 2);
            fr_error *error = fr__custom_simplify(&ir);
            if (!error) error = fr__custom_check_accesses(&ir, false);
            fired = fr__fault_disarm();
            CHECK(!error || (fired && error->status == FR_ERROR_NO_MEMORY));
            failures += error != NULL;
            fr__error_release(error);
            CHECK_OK(fr__ir_verify(&ir));
            fr__ir_free(&ir);
        }
    }
    CHECK(failures > 0);
}
