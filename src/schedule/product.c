/* Chooses the generated kernel's tile, and between that kernel and the vendor's library. Times are
 * estimates, in the multiplications that one compute unit does meanwhile at a library's best. They
 * were fitted to float32 on an H100, where a million take about 5 microseconds. */
#include "schedule/product.h"

static const struct {
    fr_product_tile tile;
    double cost; /* Of each multiplication. */
    double ends; /* Starting and finishing, in slabs. Groups that share a unit hide most of it. */
} choices[] = {
    {{{8, 8}, {16, 8}, 2, 32}, 1.2, 1.5}, /* 64 x 128 */
    {{{8, 8}, {8, 8}, 4, 64}, 1.27, 1.5}, /* 64 x 64 */
    {{{4, 8}, {8, 8}, 8, 64}, 1.42, 1.5}, /* 32 x 64 */
    {{{4, 8}, {8, 4}, 8, 64}, 1.73, 1.5}, /* 32 x 32 */
    {{{4, 4}, {8, 4}, 8, 64}, 2.2, 1.5},  /* 16 x 32 */
    /* For wide types, short inner axes and small devices. */
    {{{16, 4}, {16, 4}, 1, 16}, 1.65, 0.3}, /* 64 x 64 */
    {{{4, 4}, {4, 4}, 4, 16}, 4, 0.3},      /* 16 x 16 */
    {{{1, 4}, {1, 4}, 1, 4}, 1e4, 0.3},     /* 4 x 4 */
};

enum {
    SLAB_LATENCY = 45000, /* The least that a slab takes: the wait for its loads. */
    /* A library fills the device by splitting the inner axis, at the price of a second kernel, and
     * leaves most epilogues to a third. */
    LIBRARY_LAUNCHES = 2300000,
    LIBRARY_PER_RESULT = 72,
    LIBRARY_SIDE = 32, /* Of its smallest tiles. */
};

static bool fits(const fr_capabilities *has, const fr_product_tile *tile,
                 const fr_matrix_product *p)
{
    uint64_t length = (uint64_t)fr__product_local_length(tile, p);
    return fr__product_group_size(tile) <= (int64_t)has->max_group_size &&
           length * fr__dtypes[fr__register_type(p->dtype)].size <= has->local_memory_bytes;
}

static double time_with(const fr_scheduler *s, const fr_matrix_product *p, size_t choice)
{
    const fr_product_tile *tile = &choices[choice].tile;
    int rows = fr__side_length(tile->down), columns = fr__side_length(tile->across);
    int64_t groups = p->batch * fr__ceil_div(p->m, rows) * fr__ceil_div(p->n, columns);
    double slabs = (double)fr__ceil_div(p->k, tile->depth) + choices[choice].ends;
    double each = (double)fr__ceil_div(groups, s->units) * tile->depth * rows * columns *
                  choices[choice].cost;
    return slabs * (each > SLAB_LATENCY ? each : SLAB_LATENCY);
}

static size_t best_choice(const fr_scheduler *s, const fr_matrix_product *p)
{
    size_t best = FR_COUNT(choices) - 1;
    for (size_t i = 0; i < FR_COUNT(choices); i++)
        if (fits(&s->device->capabilities, &choices[i].tile, p) &&
            time_with(s, p, i) < time_with(s, p, best))
            best = i;
    return best;
}

fr_product_tile fr__choose_product_tile(const fr_scheduler *s, const fr_matrix_product *p)
{
    return choices[best_choice(s, p)].tile;
}

/* For other types, libraries have matrix instructions. */
bool fr__prefers_generated_product(const fr_scheduler *s, const fr_matrix_product *p)
{
    if (!s->device->capabilities.is_gpu || p->dtype != FR_FLOAT32) return false;
    int64_t tiles = p->batch * fr__ceil_div(p->m, LIBRARY_SIDE) * fr__ceil_div(p->n, LIBRARY_SIDE);
    double work = (double)tiles * LIBRARY_SIDE * LIBRARY_SIDE * (double)(p->k + LIBRARY_PER_RESULT);
    return time_with(s, p, best_choice(s, p)) < work / (double)s->units + LIBRARY_LAUNCHES;
}
