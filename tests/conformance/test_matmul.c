/* Matrix products, whether a vendor's library or a generated kernel computes them. */
#include "conformance/inputs.h"

#include <string.h>

static const struct {
    const char *name;
    test_level level;
    extents a, b;
} products[] = {
    {"1x1x1", NORMAL, {2, {1, 1}}, {2, {1, 1}}},
    {"tiny", QUICK, {2, {2, 3}}, {2, {3, 4}}},
    {"odd", QUICK, {2, {19, 35}}, {2, {35, 21}}},
    {"whole_tiles", NORMAL, {2, {128, 64}}, {2, {64, 128}}},
    {"past_tiles", NORMAL, {2, {129, 131}}, {2, {131, 67}}},
    {"outer", NORMAL, {2, {70, 1}}, {2, {1, 90}}},
    {"long_inner", NORMAL, {2, {5, 20001}}, {2, {20001, 6}}},
    {"tall", FULL, {2, {70001, 3}}, {2, {3, 3}}},
    {"vector_vector", QUICK, {1, {301}}, {1, {301}}},
    {"matrix_vector", QUICK, {2, {13, 70}}, {1, {70}}},
    {"vector_matrix", NORMAL, {1, {300}}, {2, {300, 77}}},
    {"batch_vector", NORMAL, {3, {4, 9, 33}}, {1, {33}}},
    {"vector_batch", NORMAL, {1, {33}}, {4, {2, 3, 33, 9}}},
    {"batch", QUICK, {3, {2, 17, 18}}, {3, {2, 18, 19}}},
    {"batch_by_matrix", NORMAL, {3, {5, 20, 33}}, {2, {33, 24}}},
    {"matrix_by_batch", NORMAL, {2, {20, 33}}, {3, {5, 33, 24}}},
    {"crossed_batches", NORMAL, {4, {3, 1, 18, 20}}, {4, {1, 4, 20, 17}}},
    {"many_small", FULL, {3, {70000, 2, 2}}, {3, {70000, 2, 2}}},
    {"no_inner", QUICK, {2, {3, 0}}, {2, {0, 4}}},
    {"no_rows", QUICK, {2, {0, 3}}, {2, {3, 4}}},
    {"no_batches", QUICK, {3, {0, 2, 3}}, {2, {3, 4}}},
};

CONFORM_CASES(matmul_shapes, index, COUNT(products), products[index].name)
{
    if (!at_level(products[index].level)) return;
    fr_ints a = ints_of(&products[index].a), b = ints_of(&products[index].b);
    expect(matmul(input(SMALL, FR_FLOAT32, a), input(SMALL, FR_FLOAT32, b)));
    /* No vendor's library takes integers. */
    expect(matmul(input(DISTINCT, FR_INT32, a), input(DISTINCT, FR_INT32, b)));
    if (suite.level > QUICK)
        expect(matmul(input(FRACTIONS, FR_FLOAT32, a), input(FRACTIONS, FR_FLOAT32, b)));
}

CONFORM_TYPES(matmul_of)
{
    if (!at_level(type == FR_FLOAT16 || type == FR_BOOL ? QUICK : NORMAL)) return;
    twin *a = input(FRACTIONS, type, FR_SHAPE(2, 21, 37));
    if (type == FR_BOOL) {
        expect(matmul(a, input(SMALL, FR_INT32, FR_SHAPE(37, 18))));
        return;
    }
    expect(matmul(a, input(FRACTIONS, type, FR_SHAPE(37, 18))));
    if (suite.level < FULL) return;
    expect(matmul(a, input(SMALL, type, FR_SHAPE(37))));
    expect(matmul(transpose(input(SMALL, type, FR_SHAPE(64, 48))),
                  transpose(input(SMALL, type, FR_SHAPE(32, 64)))));
}

enum { PLAIN, TRANSPOSED, INSET, STEPPED, BROADCAST, PENDING, LAYOUT_COUNT };
static const char *const layout_names[] = {"plain",   "transposed", "inset",
                                           "stepped", "broadcast",  "pending"};

static twin *matrix(int layout, fr_dtype type, int64_t rows, int64_t columns)
{
    switch (layout) {
    case TRANSPOSED: return transpose(input(SMALL, type, FR_SHAPE(columns, rows)));
    case INSET:
        return slice(input(SMALL, type, FR_SHAPE(rows + 2, columns + 3)),
                     RANGES({1, -1, 1}, {2, -1, 1}));
    case STEPPED:
        return slice(input(SMALL, type, FR_SHAPE(rows, 2 * columns)),
                     RANGES(BACKWARDS, {1, END, 2}));
    case BROADCAST:
        return broadcast(input(SMALL, type, FR_SHAPE(columns)), FR_SHAPE(rows, columns));
    case PENDING: return unary(fr_abs, matrix(TRANSPOSED, type, rows, columns));
    default: return input(SMALL, type, FR_SHAPE(rows, columns));
    }
}

CONFORM_CASES(matmul_operands, left, LAYOUT_COUNT, layout_names[left])
{
    int64_t m = by_level(17, 40, 40), k = by_level(18, 52, 52), n = by_level(19, 36, 36);
    for (int right = 0; right < LAYOUT_COUNT; right++) {
        bool chosen = right == (left + 1) % LAYOUT_COUNT;
        if (chosen || suite.level > QUICK)
            expect(matmul(matrix(left, FR_FLOAT32, m, k), matrix(right, FR_FLOAT32, k, n)));
        if ((chosen && suite.level > QUICK) || !suite.compiles)
            expect(matmul(matrix(left, FR_INT32, m, k), matrix(right, FR_INT32, k, n)));
    }
}

CONFORM(matmul_between_other_operations)
{
    twin *x = input(SMALL, FR_FLOAT32, FR_SHAPE(by_level(18, 45, 45), 20));
    twin *hidden =
        binary(fr_maximum, binary(fr_add, matmul(x, transpose(x)), untyped_int(1)), untyped_int(0));
    expect(reduce(ARGMAX, matmul(hidden, x), FR_AXES(1), false));
    twin *heads = permute(input(SMALL, FR_FLOAT32, FR_SHAPE(2, 17, 3, 20)), FR_AXES(0, 2, 1, 3));
    if (suite.level > QUICK) expect(matmul(flip(heads, FR_AXES(0)), transpose(heads)));
    expect(matmul(x, input(SMALL, FR_INT8, FR_SHAPE(20, 17))));
    release_intermediates();
}

static twin *small(fr_dtype type, int64_t rows, int64_t columns)
{
    return input(SMALL, type, FR_SHAPE(rows, columns));
}

/* Between them, these reach each of the generated kernel's tiles on a device with few units. */
CONFORM(matmul_tiles)
{
    if (!at_level(FULL)) return;
    static const int64_t shapes[][3] = {{250, 255, 250}, {125, 252, 188}, {128, 127, 190},
                                        {64, 128, 128},  {61, 62, 250},   {250, 130, 12}};
    for (int i = 0; i < COUNT(shapes); i++) {
        int64_t m = shapes[i][0], n = shapes[i][1], k = shapes[i][2];
        expect(matmul(small(FR_INT32, m, k), small(FR_INT32, k, n)));
        expect(matmul(transpose(small(FR_FLOAT32, k, m)), transpose(small(FR_FLOAT32, n, k))));
    }
}

/* No library takes integers, so every back end must fuse these. */
CONFORM(matmul_shares_a_kernel_with_what_follows)
{
    for (int holds = 0; holds < by_level(1, 2, 2); holds++) {
        twin *product =
            matmul(input(SMALL, FR_INT32, FR_SHAPE(2, 19, 35)), small(FR_INT32, 35, 21));
        twin *biased = binary(fr_add, product, input(SMALL, FR_INT32, FR_SHAPE(21)));
        twin *result = expect(binary(fr_maximum, biased, untyped_int(0)));
        if (!holds) release_intermediates();
        const char *plan = explanation(&result->array, 1);
        CHECK_THAT(strncmp(plan, "1 kernel ", 9) == 0, "%s", plan);
        verify();
        if (holds) verify_alone(product);
    }
}

CONFORM(matmul_epilogues)
{
    if (!at_level(FULL)) return;
    twin *x = small(FR_FLOAT32, 44, 44), *stack = input(SMALL, FR_FLOAT32, FR_SHAPE(3, 44, 44));
    twin *indices = unary(fr_abs, input(SMALL, FR_INT32, FR_SHAPE(44)));
    verify_alone(binary(fr_add, matmul(x, x), x));
    verify_alone(binary(fr_multiply, matmul(stack, transpose(stack)), transpose(x)));
    verify_alone(binary(fr_add, matmul(x, x), take(x, indices, 0)));
    verify_alone(
        binary(fr_less, reshape(matmul(x, x), FR_SHAPE(4, 11, 11, 4)), small(FR_FLOAT32, 11, 4)));
    verify_alone(binary(fr_add, matmul(x, x), reduce(SUM, stack, FR_AXES(0), false)));
    verify_alone(binary(fr_add, matmul(x, x), stack));
    verify_alone(unary(fr_negative, transpose(matmul(x, x))));
    twin *shared = matmul(x, x);
    expect(matmul(binary(fr_add, shared, untyped_int(1)), shared));
    expect(binary(fr_add, matmul(small(FR_FLOAT16, 20, 33), small(FR_FLOAT16, 33, 24)),
                  input(FRACTIONS, FR_FLOAT16, FR_SHAPE(24))));
    release_intermediates();
}

/* An inner axis this long goes to the library, if there is one. It may add only a plain row. */
CONFORM(matmul_with_a_bias)
{
    if (!at_level(NORMAL)) return;
    enum { SIDE = 12, INNER = 20000 };
    twin *a = small(FR_FLOAT32, SIDE, INNER), *b = small(FR_FLOAT32, INNER, SIDE);
    twin *rows = input(DISTINCT, FR_FLOAT32, FR_SHAPE(SIDE, SIDE + 1));
    twin *biases[] = {
        input(DISTINCT, FR_FLOAT32, FR_SHAPE(SIDE)),
        slice(rows, RANGES({4, 5, 1}, {0, SIDE, 1})),
        slice(rows, RANGES({0, 1, 1}, {1, END, 1})),
        slice(rows, RANGES(WHOLE, {0, 1, 1})),
        transpose(slice(rows, RANGES(WHOLE, {0, 1, 1}))),
    };
    for (int i = 0; i < by_level(2, 2, COUNT(biases)); i++) {
        twin *product = matmul(a, b), *sum = binary(fr_add, product, biases[i]);
        release(product);
        const char *plan = explanation(&sum->array, 1);
        if (i == 0 && strncmp(suite.device.name, "cuda", 4) == 0)
            CHECK_THAT(strncmp(plan, "1 kernel ", 9) == 0, "%s", plan);
        verify_alone(sum);
    }
}

CONFORM(matmul_propagates_nan_and_infinity)
{
    expect(matmul(input(SPICED, FR_FLOAT32, FR_SHAPE(21, 19)),
                  input(SPICED, FR_FLOAT32, FR_SHAPE(19, 23))));
}

/* With operands rounded to TF32's 11 bits, these products would not be exact. */
CONFORM(matmul_keeps_all_of_float32)
{
    int64_t n = by_level(32, 128, 128);
    twin *a = binary(fr_add, input(DISTINCT, FR_FLOAT32, FR_SHAPE(n, n)), untyped_int(16384));
    expect(matmul(a, input(SMALL, FR_FLOAT32, FR_SHAPE(n, n))));
}
