/* An item's place in the grid. A launch is one-dimensional, so a group's flat number is split up.
 *
 * For n below 2^31 and s = ceil(log2 d), n / d is n * ceil(2^(31 + s) / d) >> (31 + s), and that
 * multiplier fits 32 bits. A divisor's word is the multiplier, with s above it. */
#include "lang/codegen.h"

static uint64_t divisor_word(uint64_t divisor)
{
    int shift = __builtin_ctzll((uint64_t)fr__ceil_pow2((int64_t)divisor));
    uint64_t multiplier = ((UINT64_C(1) << (31 + shift)) + divisor - 1) / divisor;
    return multiplier | (uint64_t)shift << 32;
}

void fr__set_grid_words(const int64_t grid[3], const uint32_t group[3], uint64_t *words)
{
    for (int d = 0; d < 3; d++) {
        words[FR_WORD_GROUPS + d] = (uint64_t)fr__ceil_div(grid[d], group[d]);
        words[FR_WORD_ITEMS + d] = (uint64_t)grid[d];
    }
    for (int d = 0; d < 2; d++)
        words[FR_WORD_DIVISORS + d] = divisor_word(words[FR_WORD_GROUPS + d]);
}

/* The uint32 n over the number of groups along `dimension`. */
static fr_value over_group_count(fr_ir_builder *b, fr_value n, int dimension)
{
    fr_value word = fr__ir_word(b, FR_UINT64, (uint32_t)(FR_WORD_DIVISORS + dimension));
    fr_value multiplier = fr__ir_cast(b, FR_UINT32, word);
    fr_value shift = fr__ir_cast(b, FR_UINT32, fr__ir_with(b, FR_OP_SHR, word, 32));
    fr_value high = fr__ir_binary(b, FR_OP_MULHI, fr__ir_with(b, FR_OP_SHL, n, 1), multiplier);
    return fr__ir_binary(b, FR_OP_SHR, high, fr__ir_with(b, FR_OP_AND, shift, 31));
}

fr_value fr__group_count(fr_codegen *g, int dimension)
{
    if (dimension >= g->request->dimensions) return fr__ir_integer(g->b, FR_INT32, 1);
    return fr__ir_word(g->b, FR_INT32, (uint32_t)(FR_WORD_GROUPS + dimension));
}

fr_value fr__group_id(fr_codegen *g, int dimension)
{
    fr_ir_builder *b = g->b;
    if (dimension >= g->request->dimensions) return fr__ir_integer(b, FR_INT32, 0);
    fr_value flat = fr__ir_id(b, FR_OP_GROUP_ID);
    if (g->request->dimensions == 1) return flat;

    fr_value id = fr__ir_cast(b, FR_UINT32, flat);
    for (int d = 0; d < dimension; d++)
        id = over_group_count(b, id, d);
    if (dimension + 1 < g->request->dimensions) {
        fr_value count = fr__ir_cast(b, FR_UINT32, fr__group_count(g, dimension));
        fr_value whole = fr__ir_binary(b, FR_OP_MUL, over_group_count(b, id, dimension), count);
        id = fr__ir_binary(b, FR_OP_SUB, id, whole);
    }
    /* The mask changes nothing, but shows later passes and compilers that it is not negative. */
    return fr__ir_cast(b, FR_INT32, fr__ir_with(b, FR_OP_AND, id, INT32_MAX));
}

fr_value fr__global_size(fr_codegen *g, int dimension)
{
    if (dimension >= g->request->dimensions) return fr__ir_integer(g->b, FR_INT64, 1);
    return fr__ir_word(g->b, FR_INT64, (uint32_t)(FR_WORD_ITEMS + dimension));
}

fr_value fr__global_id(fr_codegen *g, int dimension)
{
    fr_ir_builder *b = g->b;
    if (dimension >= g->request->dimensions) return fr__ir_integer(b, FR_INT64, 0);
    fr_value group = fr__ir_cast(b, FR_INT64, fr__group_id(g, dimension));
    fr_value item = fr__ir_cast(b, FR_INT64, fr__ir_local_id(b, g->request->group, dimension));
    fr_value first = fr__ir_with(b, FR_OP_MUL, group, g->request->group[dimension]);
    return fr__ir_binary(b, FR_OP_ADD, first, item);
}
