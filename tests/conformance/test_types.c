/* Casts, promotion and untyped scalars. */
#include "conformance/inputs.h"

#include <math.h>
#include <string.h>

/* Beside each integer type's limits, and beside ties between neighbours in the narrower floats. */
static void add_boundaries(tensor *x, int64_t next)
{
    static const int widths[] = {7, 8, 15, 16, 31, 32, 63, 64};
    for (int i = 0; i < COUNT(widths); i++) {
        double limit = ldexp(1, widths[i]), below = fmax(0.5, ulp_at(limit / 2, x->type));
        double values[] = {limit, limit - below, -limit, -limit - 2 * below};
        for (int j = 0; j < COUNT(values); j++)
            x->items[next++] = from_real(values[j], x->type);
    }
    for (fr_dtype narrow = FR_FLOAT16; narrow <= FR_FLOAT32; narrow++) {
        double bases[] = {0, ulp_at(0, narrow), 1, 1 + ulp_at(1, narrow), largest_finite(narrow)};
        for (int i = 0; i < COUNT(bases); i++) {
            double tie = bases[i] + ulp_at(bases[i], narrow) / 2;
            for (int side = -1; side <= 1; side++)
                x->items[next++] = from_real(tie + side * ulp_at(tie, x->type), x->type);
        }
    }
}

CONFORM_TYPES(casts_from)
{
    tensor *host = awkward_numbers(type, by_level(180, 2001, 20001));
    if (is_kind(type, FLOATS)) add_boundaries(host, 50);
    twin *x = upload(host);
    for (fr_dtype target = FR_BOOL; target <= FR_COMPLEX128; target++) {
        if (is_kind(type, COMPLEXES) && is_kind(target, REALS))
            CHECK_STATUS(fr_array_status(fr_astype(suite.scope, x->array, target)), FR_ERROR_TYPE);
        else if (!device_has(target))
            expect_no_float64(fr_astype(suite.scope, x->array, target));
        else
            expect(astype(x, target));
    }
}

/* Each lies just past a tie, and a detour through float64 would land on it. */
CONFORM(long_integers_round_once_to_float32)
{
    if (strstr(suite.device.description, "Oclgrind")) {
        test_skip("Oclgrind simulates this conversion through double");
        return;
    }
    for (fr_dtype type = FR_INT64; type <= FR_UINT64; type += FR_UINT64 - FR_INT64) {
        tensor *x = tensor_zeros((extents){1, {2}}, type);
        x->items[0].integer = (INT64_C(1) << 60) + (INT64_C(1) << 36) + 1;
        x->items[1].integer =
            type == FR_INT64 ? -x->items[0].integer : INT64_MIN + (INT64_C(1) << 39) + 1;
        expect(astype(upload(x), FR_FLOAT32));
    }
}

CONFORM(every_half_number_converts_both_ways)
{
    for (fr_dtype type = FR_FLOAT16; type <= FR_BFLOAT16; type++) {
        int step = by_level(257, 1, 1);
        extents shape = {1, {65535 / step + 1}};
        tensor *halves = tensor_zeros(shape, type), *ties = tensor_zeros(shape, FR_FLOAT32);
        for (int64_t i = 0; i < halves->size; i++) {
            halves->items[i] = number_load(type, &(uint16_t){i * step}, 0);
            double value = halves->items[i].part[0];
            ties->items[i] =
                from_real(value + copysign(ulp_at(value, type) / 2, value), FR_FLOAT32);
        }
        expect(astype(upload(halves), FR_FLOAT32));
        expect(astype(upload(ties), type));
    }
}

CONFORM(chains_of_casts_keep_every_step)
{
    twin *x = awkward_input(FR_FLOAT32, 100), *n = awkward_input(FR_INT32, 100);
    expect(astype(astype(x, FR_FLOAT16), FR_FLOAT32));
    expect(astype(astype(x, FR_BFLOAT16), FR_FLOAT16));
    expect(astype(astype(x, FR_INT8), FR_FLOAT32));
    expect(astype(astype(x, FR_BOOL), FR_FLOAT32));
    expect(astype(astype(n, FR_FLOAT32), FR_INT32));
    expect(astype(astype(n, FR_INT8), FR_UINT64));
    expect(astype(astype(n, FR_UINT16), FR_INT64));
    expect(astype(astype(n, FR_UINT8), FR_BOOL));
    release_intermediates();
}

CONFORM(promotion_table)
{
    for (fr_dtype a = FR_BOOL; a <= FR_COMPLEX128; a++) {
        for (fr_dtype b = FR_BOOL; b <= FR_COMPLEX128; b++) {
            CHECK_THAT(fr_promote_types(a, b) == promoted(a, b), "%s with %s gives %s",
                       types[a].name, types[b].name, fr_dtype_name(fr_promote_types(a, b)));
        }
    }
    /* The reference's rule, against entries of the standard's table and Ferrule's additions. */
    static const fr_dtype known[][3] = {
        {FR_INT8, FR_UINT8, FR_INT16},         {FR_UINT32, FR_INT16, FR_INT64},
        {FR_UINT8, FR_INT32, FR_INT32},        {FR_FLOAT64, FR_COMPLEX64, FR_COMPLEX128},
        {FR_BOOL, FR_UINT8, FR_UINT8},         {FR_INT64, FR_FLOAT16, FR_FLOAT16},
        {FR_FLOAT16, FR_BFLOAT16, FR_FLOAT32}, {FR_UINT64, FR_INT8, FR_DTYPE_DEFAULT},
    };
    for (int i = 0; i < COUNT(known); i++)
        CHECK(promoted(known[i][0], known[i][1]) == known[i][2]);
}

CONFORM_TYPES(mixed_operands)
{
    twin *x = input(DISTINCT, type, FR_SHAPE(37));
    for (fr_dtype other = FR_BOOL; other <= FR_COMPLEX128; other++) {
        if (!device_has(other) || other == type) continue;
        twin *y = input(DISTINCT, other, FR_SHAPE(37));
        if (promoted(type, other) == FR_DTYPE_DEFAULT) {
            CHECK_STATUS(fr_array_status(fr_add(suite.scope, x->array, y->array)), FR_ERROR_TYPE);
            continue;
        }
        /* Recording checks the type, and costs no kernel. */
        twin *difference = binary(fr_subtract, x, y), *same = binary(fr_equal, x, y);
        if (suite.level == FULL) expect(same);
        if (one_in(by_level(14, 3, 1))) expect(difference);
    }
}

CONFORM_TYPES(untyped_scalars)
{
    twin *x = input(FRACTIONS, type, FR_SHAPE(21));
    twin *results[] = {
        binary(fr_add, x, untyped_int(100)),
        binary(fr_subtract, untyped_float(0.1), x),
        binary(fr_add, x, untyped_complex(0.1, -0.7)),
        binary(fr_not_equal, x, untyped_bool(true)),
        binary(fr_subtract, untyped_uint(7), x),
        where(binary(fr_equal, x, x), untyped_int(3), x),
    };
    bool computes = suite.level > QUICK || type == FR_UINT8 || type == FR_BFLOAT16;
    for (int i = 0; computes && i < COUNT(results); i++)
        expect(results[i]);
}

CONFORM(untyped_integers_must_fit)
{
    fr_scope s = suite.scope;
    for (fr_dtype type = FR_INT8; type <= FR_UINT64; type++) {
        name_case("%s", types[type].name);
        twin *x = input(SMALL, type, FR_SHAPE(5));
        int64_t low = lowest_integer(type);
        uint64_t high = (uint64_t)highest_integer(type);
        expect(binary(fr_add, binary(fr_bitwise_xor, x, untyped_uint(high)), untyped_int(low)));
        if (low != INT64_MIN)
            CHECK(fr_array_status(fr_add(s, x->array, fr_int(s, low - 1))) != FR_OK);
        if (high != UINT64_MAX)
            CHECK(fr_array_status(fr_add(s, x->array, fr_uint(s, high + 1))) != FR_OK);
    }
}

CONFORM(untyped_scalars_alone)
{
    fr_scope s = suite.scope;
    const struct {
        fr_array array;
        fr_dtype type;
    } cases[] = {{fr_bool(s, true), FR_BOOL},
                 {fr_int(s, -3), FR_INT64},
                 {fr_uint(s, 3), FR_UINT64},
                 {fr_float(s, 0.1), FR_FLOAT32},
                 {fr_complex(s, 1, 2), FR_COMPLEX64}};
    for (int i = 0; i < COUNT(cases); i++) {
        fr_array_info info = {.struct_size = sizeof info};
        CHECK_OK(fr_array_get_info(cases[i].array, &info));
        CHECK(info.dtype == cases[i].type && info.rank == 0);
    }
    VERIFY_VALUES(cases[0].array, 1);
    VERIFY_VALUES(cases[1].array, -3);
    VERIFY_VALUES(cases[3].array, 0.1F);
    VERIFY_VALUES(fr_imag(s, cases[4].array), 2);
}

CONFORM(a_scalar_keeps_its_precision_after_being_read)
{
    if (!require_type(FR_FLOAT64)) return;
    twin *tenth = untyped_float(0.1);
    VERIFY_VALUES(tenth->array, 0.1F);
    expect(binary(fr_multiply, input(FRACTIONS, FR_FLOAT64, FR_SHAPE(9)), tenth));
}

CONFORM(rank_zero_arrays_are_typed)
{
    twin *x = input(DISTINCT, FR_INT8, FR_SHAPE(9));
    expect(binary(fr_add, x, input(DISTINCT, FR_INT32, FR_SCALAR_SHAPE)));
    expect(binary(fr_add, x, full(FR_SCALAR_SHAPE, untyped_int(1000), FR_DTYPE_DEFAULT)));
    expect(binary(fr_add, astype(x, FR_FLOAT16), astype(untyped_float(0.1), FR_FLOAT32)));
}
