/* Reductions and scans across lanes. Their order depends on the team's shape alone.
 * emit/host/kernel.c repeats the order for a team of all the lanes. */
#include "backend/cpu/machine.h"

static size_t blocks_for(size_t lanes)
{
    return (lanes + FR_BLOCK - 1) / FR_BLOCK;
}

/* Combines the upper half of the lanes into the lower until `count` are left. */
static const char *fold_halves(fr_machine *m, const fr_cpu_step *step, const char *x, size_t count)
{
    size_t size = fr__lane_size(step->type);
    /* Half a block is read as a whole one, for which only registers have room. */
    if (m->blocks == 1) x = memcpy(fr__register(m, 2), x, FR_BLOCK * size);
    uint32_t spare = 1;
    for (size_t half = m->lane_count / 2; half >= count; half /= 2, spare ^= 1) {
        char *folded = fr__register(m, spare);
        fr__fetch_ahead(&m->lookahead);
        step->loops->lanes(folded, x, x + half * size, NULL, blocks_for(half));
        x = folded;
    }
    return x;
}

#define MOVERS(n)                                                                               \
    static void unzip##n(void *restrict evens, void *restrict odds, const void *restrict lanes, \
                         size_t blocks)                                                         \
    {                                                                                           \
        const uint##n##_t *x = lanes;                                                           \
        for (size_t i = 0; i < blocks * FR_BLOCK; i++) {                                        \
            ((uint##n##_t *)evens)[i] = x[2 * i];                                               \
            ((uint##n##_t *)odds)[i] = x[2 * i + 1];                                            \
        }                                                                                       \
    }                                                                                           \
    static void zip##n(void *restrict out, const void *restrict lanes, size_t blocks)           \
    {                                                                                           \
        const uint##n##_t *x = lanes;                                                           \
        for (size_t i = 0; i < blocks * FR_BLOCK; i++)                                          \
            ((uint##n##_t *)out)[2 * i] = ((uint##n##_t *)out)[2 * i + 1] = x[i];               \
    }

MOVERS(8)
MOVERS(16)
MOVERS(32)
MOVERS(64)

/* By element size. */
static const struct {
    void (*unzip)(void *restrict evens, void *restrict odds, const void *restrict x, size_t blocks);
    void (*double_up)(void *restrict out, const void *restrict x, size_t blocks);
} movers[] = {
    [1] = {unzip8, zip8}, [2] = {unzip16, zip16}, [4] = {unzip32, zip32}, [8] = {unzip64, zip64}};

/* For one team of all the lanes. Halving keeps long sums accurate; the last few blocks are quicker
 * in one call. */
static uint64_t reduce_all(fr_machine *m, const fr_cpu_step *step, const char *x)
{
    if (m->lane_count < FR_BLOCK)
        return fr__read_bits(fold_halves(m, step, x, 1), fr__lane_size(step->type));
    size_t blocks = m->blocks < 8 ? m->blocks : 8;
    return step->loops->fold(fold_halves(m, step, x, blocks * FR_BLOCK), blocks);
}

/* For several teams of neighbours, each of whole blocks. */
static void reduce_runs(fr_machine *m, const fr_cpu_step *step, const char *x)
{
    size_t size = fr__lane_size(step->type);
    void *out = fr__new_lanes(m, &m->cells[step->out]);
    for (uint32_t from = 0; from < m->lane_count; from += step->team_size) {
        fr_cell total = {.bits = step->loops->fold(x + from * size, step->team_size / FR_BLOCK)};
        fr__write_lanes(m, &total, step->type, (fr_lane_range){from, from + step->team_size}, out);
    }
}

/* For smaller ones: combines adjacent pairs until each team is one lane, then doubles that back. */
static void reduce_neighbours(fr_machine *m, const fr_cpu_step *step, const char *x)
{
    size_t size = fr__lane_size(step->type), teams = m->lane_count / step->team_size;
    char *totals = fr__register(m, 0), *evens = fr__register(m, 1), *odds = fr__register(m, 2);
    if (m->blocks == 1) x = memmove(totals, x, FR_BLOCK * size);
    for (size_t pairs = m->lane_count / 2; pairs >= teams; pairs /= 2, x = totals) {
        movers[size].unzip(evens, odds, x, blocks_for(pairs));
        step->loops->lanes(totals, evens, odds, NULL, blocks_for(pairs));
    }

    char *out = fr__new_lanes(m, &m->cells[step->out]);
    for (size_t count = teams; count < m->lane_count; count *= 2) {
        char *doubled = 2 * count == m->lane_count ? out : x == evens ? odds : evens;
        movers[size].double_up(doubled, x, blocks_for(count));
        x = doubled;
    }
}

const fr_cpu_step *fr__step_reduce(fr_machine *m, const fr_cpu_step *step)
{
    const fr_cell *operand = &m->cells[step->in[0]];
    fr_cell *out = &m->cells[step->out];
    size_t size = fr__lane_size(step->type);
    const char *x = fr__lanes_of(m, operand, step->type, 0);
    if (step->team_size == m->lane_count) {
        fr__set_uniform(out, reduce_all(m, step, x));
    } else if (step->team_size == 1) {
        fr__share_cell(m, out, operand);
    } else if (step->team_stride == 1) {
        (step->team_size < FR_BLOCK ? reduce_neighbours : reduce_runs)(m, step, x);
    } else {
        char *lanes = fr__new_lanes(m, out);
        size_t bytes = step->team_stride * size;
        memcpy(lanes, fold_halves(m, step, x, step->team_stride), bytes);
        for (; bytes < fr__all_blocks(m).to * size; bytes *= 2)
            memcpy(lanes + bytes, lanes, bytes);
    }
    return step + 1;
}

#ifdef __clang__
#define SHUFFLE(x, y, ...) __builtin_shufflevector(x, y, __VA_ARGS__)
#else
#define SHUFFLE(x, y, ...) __builtin_shuffle(x, y, (places){__VA_ARGS__})
#endif

/* Moves the lanes up, and puts `behind` in the gap. Shifting in zeros takes one instruction. */
#define MOVE_UP(x, behind, ...) \
    (four)(SHUFFLE((places)(x), (places){0}, __VA_ARGS__) | (places)(behind))

/* Four lanes are scanned by themselves, so that only one operation in four waits for the last. */
#define SCAN(name, T, n, identity, operator)                                               \
    static void name(void *restrict out, const void *restrict xs, const void *restrict ys, \
                     const void *restrict zs, size_t blocks)                               \
    {                                                                                      \
        typedef T four __attribute__((vector_size(4 * sizeof(T)), aligned(sizeof(T))));    \
        typedef uint##n##_t places __attribute__((vector_size(sizeof(four))));             \
        const four one = {identity}, two = {identity, identity};                           \
        four before = {identity, identity, identity, identity};                            \
        (void)ys, (void)zs;                                                                \
        for (size_t i = 0; i < blocks * FR_BLOCK / 4; i++) {                               \
            four x = ((const four *)xs)[i];                                                \
            x = x operator MOVE_UP(x, one, 4, 0, 1, 2);                                    \
            x = x operator MOVE_UP(x, two, 4, 4, 0, 1);                                    \
            ((four *)out)[i] = before operator MOVE_UP(x, one, 4, 0, 1, 2);                \
            before = before operator SHUFFLE(x, x, 3, 3, 3, 3);                            \
        }                                                                                  \
    }

#define SCANS(name, T, n, zero)      \
    SCAN(sums_##name, T, n, zero, +) \
    SCAN(products_##name, T, n, 1, *)

SCANS(8, uint8_t, 8, 0)
SCANS(16, uint16_t, 16, 0)
SCANS(32, uint32_t, 32, 0)
SCANS(64, uint64_t, 64, 0)
SCANS(float32, float, 32, -0.0f)
SCANS(float64, double, 64, -0.0)

fr_loop *fr__scan_loop(const fr_cpu_step *step)
{
    static fr_loop *const by_size[][2] = {[1] = {sums_8, products_8},
                                          [2] = {sums_16, products_16},
                                          [4] = {sums_32, products_32},
                                          [8] = {sums_64, products_64}};
    bool multiplies = step->op == FR_OP_MUL;
    if (step->type == FR_FLOAT32) return multiplies ? products_float32 : sums_float32;
    if (step->type == FR_FLOAT64) return multiplies ? products_float64 : sums_float64;
    return by_size[fr__lane_size(step->type)][multiplies];
}

/* A team of less than a block spoils the lanes after it, before their own turn comes. */
const fr_cpu_step *fr__step_scan(fr_machine *m, const fr_cpu_step *step)
{
    size_t size = fr__lane_size(step->type);
    const char *x = fr__lanes_of(m, &m->cells[step->in[0]], step->type, 0);
    if (step->team_size < FR_BLOCK) x = memcpy(fr__register(m, 1), x, m->lane_count * size);
    char *out = fr__new_lanes(m, &m->cells[step->out]);
    for (size_t from = 0; from < m->lane_count * size; from += step->team_size * size)
        fr__scan_loop(step)(out + from, x + from, NULL, NULL, blocks_for(step->team_size));
    return step + 1;
}
