/* The product's loops for one SIMD level. The includer defines TARGET, TABLE, VECTOR_BYTES,
 * TILE_VECTORS (2 or 4), BLOCK_BYTES, and FMA_32 and FMA_64, which give x y + z for vectors. */
#include "backend/cpu/product.h"

#include <string.h>

#define INLINE TARGET static inline __attribute__((always_inline))

enum { PANEL_BYTES = TILE_VECTORS * VECTOR_BYTES, LINE = 64 };

typedef float floats __attribute__((vector_size(VECTOR_BYTES)));
typedef double doubles __attribute__((vector_size(VECTOR_BYTES)));

/* Subtracting zero from a scalar spreads it, and keeps its sign. */
#define DEFINE_TILE(n, T, vector)                                                                 \
    INLINE void tile##n(const fr_product_tile *t, char *c, int64_t c_step, int rows, int vectors) \
    {                                                                                             \
        vector sums[FR_TILE_ROWS][TILE_VECTORS], b[TILE_VECTORS];                                 \
        const char *a[FR_TILE_ROWS], *panel = t->panel;                                           \
        FR_UNROLLED for (int i = 0; i < rows; i++)                                                \
        {                                                                                         \
            a[i] = t->a + (i < rows - 1 ? i : t->rows - 1) * t->a_row_step;                       \
            FR_UNROLLED for (int j = 0; j < vectors; j++) sums[i][j] = (vector){0};               \
            FR_UNROLLED for (int64_t at = 0; at < (int64_t)vectors * VECTOR_BYTES; at += LINE)    \
                __builtin_prefetch(c + i * c_step + at, 1);                                       \
        }                                                                                         \
        const char *end = panel + t->depth * PANEL_BYTES;                                         \
        int64_t step = t->a_column_step;                                                          \
        _Pragma("GCC unroll 2") for (int64_t at = 0; panel < end;                                 \
                                     at += step, panel += PANEL_BYTES)                            \
        {                                                                                         \
            FR_UNROLLED for (int j = 0; j < vectors; j++) b[j] = ((const vector *)panel)[j];      \
            FR_UNROLLED for (int i = 0; i < rows; i++)                                            \
            {                                                                                     \
                vector x = *(const T *)(a[i] + at) - (vector){0};                                 \
                FR_UNROLLED for (int j = 0; j < vectors; j++) sums[i][j] =                        \
                    FMA_##n(x, b[j], sums[i][j]);                                                 \
            }                                                                                     \
        }                                                                                         \
        bool adds = t->adds;                                                                      \
        FR_UNROLLED for (int i = 0; i < rows; i++) FR_UNROLLED for (int j = 0; j < vectors; j++)  \
        {                                                                                         \
            char *place = c + i * c_step + j * sizeof(vector);                                    \
            vector total = {0};                                                                   \
            if (adds) memcpy(&total, place, sizeof total);                                        \
            total += sums[i][j];                                                                  \
            memcpy(place, &total, sizeof total);                                                  \
        }                                                                                         \
    }
DEFINE_TILE(32, float, floats)
DEFINE_TILE(64, double, doubles)

INLINE void tile_of(const fr_product_tile *t, char *c, int64_t c_step, int vectors, int size)
{
    if (t->rows > 4)
        size == 4 ? tile32(t, c, c_step, 6, vectors) : tile64(t, c, c_step, 6, vectors);
    else if (t->rows > 2)
        size == 4 ? tile32(t, c, c_step, 4, vectors) : tile64(t, c, c_step, 4, vectors);
    else
        size == 4 ? tile32(t, c, c_step, 2, vectors) : tile64(t, c, c_step, 2, vectors);
}

/* Each shape has its own copy of the loop, with its sums in registers. */
INLINE void dispatch(const fr_product_tile *t, char *c, int64_t c_step, int vectors, int size)
{
    switch (vectors) {
    case 1: tile_of(t, c, c_step, 1, size); break;
#if TILE_VECTORS == 4
    case 2: tile_of(t, c, c_step, 2, size); break;
    case 3: tile_of(t, c, c_step, 3, size); break;
#endif
    default: tile_of(t, c, c_step, TILE_VECTORS, size);
    }
}

/* A tile with an odd row or a part of a vector is computed whole, in a copy. */
INLINE void multiply(const fr_product_tile *t, int size)
{
    _Alignas(LINE) char copy[FR_TILE_ROWS * PANEL_BYTES];
    size_t bytes = (size_t)(t->columns * size);
    bool is_ragged = t->rows % 2 || bytes % VECTOR_BYTES;
    if (is_ragged && t->adds) {
        memset(copy, 0, sizeof copy);
        for (int64_t i = 0; i < t->rows; i++)
            memcpy(copy + i * PANEL_BYTES, t->c + i * t->c_row_step, bytes);
    }
    dispatch(t, is_ragged ? copy : t->c, is_ragged ? PANEL_BYTES : t->c_row_step,
             (int)((bytes + VECTOR_BYTES - 1) / VECTOR_BYTES), size);
    for (int64_t i = 0; is_ragged && i < t->rows; i++)
        memcpy(t->c + i * t->c_row_step, copy + i * PANEL_BYTES, bytes);
}

/* What lies past the columns could be subnormal numbers, which are slow. */
INLINE void clear_ragged_panel(char *panels, int64_t depth, int64_t bytes)
{
    if (bytes % VECTOR_BYTES)
        memset(panels + bytes / PANEL_BYTES * PANEL_BYTES * depth, 0, (size_t)depth * PANEL_BYTES);
}

/* A few rows at a time, as the panels' rows compete for one set of the cache. */
INLINE void pack_rows(char *panels, const char *b, int64_t step, int64_t depth, int64_t bytes)
{
    enum { ROWS = 4, ROWS_AHEAD = 8 };
    int64_t whole = bytes / PANEL_BYTES * PANEL_BYTES;
    clear_ragged_panel(panels, depth, bytes);
    for (int64_t first = 0; first < depth; first += ROWS) {
        int64_t end = fr__lesser(first + ROWS, depth);
        for (int64_t at = 0; at < whole; at += PANEL_BYTES) {
            for (int64_t k = first; k < end; k++) {
                uintptr_t ahead = (uintptr_t)b + (uintptr_t)((k + ROWS_AHEAD) * step + at);
                FR_UNROLLED for (int part = 0; part < PANEL_BYTES; part += VECTOR_BYTES)
                {
                    floats v;
                    if (part % LINE == 0) __builtin_prefetch((const char *)ahead + part, 0, 2);
                    memcpy(&v, b + k * step + at + part, sizeof v);
                    *(floats *)(panels + at * depth + k * PANEL_BYTES + part) = v;
                }
            }
        }
        for (int64_t k = first; whole < bytes && k < end; k++)
            memcpy(panels + whole * depth + k * PANEL_BYTES, b + k * step + whole,
                   (size_t)(bytes - whole));
    }
}

typedef int32_t quad __attribute__((vector_size(16)));

#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (quad){__VA_ARGS__})
#endif

/* A square whose rows have 16 bytes. */
INLINE void transpose(char *to, const char *from, int64_t step, int size)
{
    quad in[4], out[4];
    int count = 16 / size;
    FR_UNROLLED for (int i = 0; i < count; i++) memcpy(&in[i], from + i * step, sizeof *in);
    if (size == 4) {
        quad first = SHUFFLE(in[0], in[1], 0, 4, 1, 5), second = SHUFFLE(in[2], in[3], 0, 4, 1, 5);
        quad third = SHUFFLE(in[0], in[1], 2, 6, 3, 7), fourth = SHUFFLE(in[2], in[3], 2, 6, 3, 7);
        in[0] = first, in[1] = second, in[2] = third, in[3] = fourth;
    }
    FR_UNROLLED for (int i = 0; i < count; i += 2)
    {
        out[i] = SHUFFLE(in[i], in[i + 1], 0, 1, 4, 5);
        out[i + 1] = SHUFFLE(in[i], in[i + 1], 2, 3, 6, 7);
    }
    FR_UNROLLED for (int64_t i = 0; i < count; i++)
        memcpy(to + i * PANEL_BYTES, &out[i], sizeof *out);
}

INLINE void pack_columns(char *panels, const char *b, int64_t step, int64_t depth, int64_t columns,
                         int size)
{
    int64_t side = 16 / size;
    clear_ragged_panel(panels, depth, columns * size);
    for (int64_t j = 0; j < columns; j += side) {
        int64_t within = j * size % PANEL_BYTES, count = fr__lesser(side, columns - j), k = 0;
        char *to = panels + (j * size - within) * depth + within;
        const char *from = b + j * step;
        for (; count == side && k + side <= depth; k += side) {
            /* Of the next columns, a line at a time. */
            uintptr_t ahead =
                (uintptr_t)from + (uintptr_t)((2 * side + k / side % side) * step + k * size);
            __builtin_prefetch((const void *)ahead, 0, 2);
            transpose(to + k * PANEL_BYTES, from + k * size, step, size);
        }
        for (; k < depth; k++)
            for (int64_t i = 0; i < count; i++)
                memcpy(to + k * PANEL_BYTES + i * size, from + i * step + k * size, (size_t)size);
    }
}

#define DEFINE_LOOPS(n)                                                                          \
    TARGET static void multiply##n(const fr_product_tile *tile)                                  \
    {                                                                                            \
        multiply(tile, (n) / 8);                                                                 \
    }                                                                                            \
    TARGET static void pack_rows##n(char *panels, const char *b, int64_t step, int64_t depth,    \
                                    int64_t columns)                                             \
    {                                                                                            \
        pack_rows(panels, b, step, depth, columns *((n) / 8));                                   \
    }                                                                                            \
    TARGET static void pack_columns##n(char *panels, const char *b, int64_t step, int64_t depth, \
                                       int64_t columns)                                          \
    {                                                                                            \
        pack_columns(panels, b, step, depth, columns, (n) / 8);                                  \
    }
DEFINE_LOOPS(32)
DEFINE_LOOPS(64)

const fr_product_loops TABLE[2] = {
    {PANEL_BYTES, BLOCK_BYTES, multiply32, pack_rows32, pack_columns32},
    {PANEL_BYTES, BLOCK_BYTES, multiply64, pack_rows64, pack_columns64},
};
