/* Programs that a GPU does in one pass over memory, or in few launches. Integers stand in for
 * floats where they can, so that one wrong element cannot hide in a tolerance. */
#include "conformance/formulas.h"
#include "conformance/inputs.h"

#include <inttypes.h>
#include <string.h>

/* Other devices' groups cannot wait for one another, or are not known to; and it takes 64-bit
 * atomics. */
static bool has_gangs(void)
{
    return strstr(suite.device.description, "NVIDIA") && suite.device.has_atomics64;
}

/* Many rows matter only where there are more groups than a GPU runs at once. */
static int64_t rows_here(int64_t rows)
{
    return suite.device.is_gpu ? rows : 1 + rows % 2;
}

static void check_kernels(const cost *spent, uint64_t most)
{
    CHECK_THAT(spent->kernels <= most, "%" PRIu64 " kernels\n%s", spent->kernels, spent->plan);
}

static const struct {
    const char *name;
    test_level level;
    int64_t rows, columns;
    fr_dtype type;
} long_rows[] = {
    {"one_of_16385", NORMAL, 1, 16385, FR_INT32}, {"many_of_20000", FULL, 200, 20000, FR_INT32},
    {"bytes", FULL, 3, 50257, FR_INT8},           {"wide", FULL, 2, 151936, FR_INT64},
    {"longest", FULL, 2, 500001, FR_INT32},
};

CONFORM_CASES(long_rows_are_read_once, index, COUNT(long_rows), long_rows[index].name)
{
    if (!at_level(long_rows[index].level)) return;
    fr_ints shape = FR_SHAPE(rows_here(long_rows[index].rows), long_rows[index].columns);
    twin *n = input(FRACTIONS, long_rows[index].type, shape);
    twin *shifted = binary(fr_subtract, n, reduce(MIN, n, FR_AXES(1), true));
    twin *total = reduce(SUM, shifted, FR_AXES(1), true),
         *first = reduce(ARGMAX, n, FR_AXES(1), true);
    twin *mixed = binary(fr_add, binary(fr_bitwise_xor, shifted, total), first);
    cost spent = cost_of(TWINS(mixed, total, first));
    if (has_gangs()) check_kernels(&spent, 1);
    twin *x = input(SPICED, FR_FLOAT32, shape);
    expect(binary(fr_equal, x, reduce(MAX, x, FR_AXES(1), true)));
    spent = cost_of(TWINS(softmax(input(FRACTIONS, FR_FLOAT32, shape), 1)));
    if (has_gangs()) check_kernels(&spent, 1);
}

static const struct {
    const char *name;
    test_level level;
    int64_t rows, columns;
    fr_dtype type;
} long_scans[] = {
    {"several_blocks", NORMAL, 1, 2200001, FR_INT32},
    {"rows_of_blocks", FULL, 3, 1100000, FR_INT64},
    {"many_rows", FULL, 200, 17003, FR_FLOAT32},
    {"complex", NORMAL, 2, 17001, FR_COMPLEX64},
    {"halves", FULL, 1, 30000, FR_FLOAT16},
};

CONFORM_CASES(long_scans_are_one_pass, index, COUNT(long_scans), long_scans[index].name)
{
    if (!at_level(long_scans[index].level)) return;
    twin *x = input(SMALL, long_scans[index].type,
                    FR_SHAPE(rows_here(long_scans[index].rows), long_scans[index].columns));
    cost spent = cost_of(TWINS(scan(SUM, unary(fr_negative, x), 1, false)));
    if (has_gangs()) check_kernels(&spent, 1);
}

/* Whole tiles and the columns after them take different loops. */
CONFORM(sweeps_over_broadcasts_miss_no_column)
{
    if (!at_level(NORMAL)) return;
    for (int64_t columns = 2047; columns <= by_level(0, 2047, 2049); columns++) {
        twin *apart = binary(fr_bitwise_xor, input(FRACTIONS, FR_INT32, FR_SHAPE(600, 1)),
                             input(FRACTIONS, FR_INT32, FR_SHAPE(columns)));
        expect(reduce(SUM, apart, FR_AXES(1), false));
        expect(reduce(ARGMIN, apart, FR_AXES(1), false));
        finish_case();
    }
}

static twin *centred(const twin *x)
{
    return binary(fr_subtract, x, reduce(MAX, x, FR_AXES(-1), true));
}

/* Each product's kernel also reduces the vector that it multiplies, and adds the residual. */
CONFORM(a_layer_on_a_vector_is_one_kernel)
{
    enum { LAYERS = 4 };
    int64_t width = by_level(36, 260, 770);
    twin *x = expect(input(DISTINCT, FR_INT32, FR_SHAPE(3, 1, width)));
    twin *weights = expect(input(SMALL, FR_INT32, FR_SHAPE(3, width, width)));
    for (int layer = 0; layer < LAYERS; layer++)
        x = binary(fr_add, x, matmul(centred(x), weights));
    expect(x);
    release_intermediates();
    cost spent = cost_of(TWINS(x));
    check_kernels(&spent, strcmp(suite.device.name, "cpu") == 0 ? 3 * LAYERS : LAYERS);
}

/* Its rows and columns end part of the way through a GPU's patches. */
CONFORM(stencils_read_every_neighbour)
{
    if (!at_level(NORMAL)) return;
    twin *u = input(FRACTIONS, FR_INT32, FR_SHAPE(2, 71, 1031));
    twin *above = slice(u, RANGES(WHOLE, {0, -2, 1}, {1, -1, 1})),
         *below = slice(u, RANGES(WHOLE, {2, END, 1}, {1, -1, 1}));
    twin *left = slice(u, RANGES(WHOLE, {1, -1, 1}, {0, -2, 1}));
    expect(binary(fr_bitwise_xor, binary(fr_subtract, above, below), left));
}

CONFORM(interleaved_channels_become_planes)
{
    if (!at_level(NORMAL)) return;
    twin *pixels = input(FRACTIONS, FR_UINT8, FR_SHAPE(2, 23001, 3));
    expect(unary(fr_bitwise_invert, permute(pixels, FR_AXES(0, 2, 1))));
}

CONFORM(short_rows_fed_back)
{
    if (!at_level(NORMAL)) return;
    for (int64_t columns = 7; columns <= by_level(0, 7, 9); columns++) {
        twin *x = input(FRACTIONS, FR_INT32, FR_SHAPE(suite.device.is_gpu ? 40001 : 2101, columns));
        verify_alone(centred(x));
    }
}

/* On a GPU, the loop over 20 dimensions is unrolled, and the one over 130 is not. */
CONFORM(distances_in_many_dimensions)
{
    if (!at_level(NORMAL)) return;
    for (int64_t dimensions = 20; dimensions <= by_level(0, 20, 130); dimensions += 110) {
        twin *points = input(SMALL, FR_INT32, FR_SHAPE(1200, 1, dimensions));
        twin *apart = binary(fr_subtract, points, input(SMALL, FR_INT32, FR_SHAPE(45, dimensions)));
        expect(reduce(ARGMIN, reduce(SUM, unary(fr_square, apart), FR_AXES(2), false), FR_AXES(1),
                      false));
        finish_case();
    }
}
