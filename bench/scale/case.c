#include "case.h"

int64_t width;

static void *blocks[16];
static size_t block_count;

void *run_memory(size_t bytes)
{
    if (block_count == COUNT(blocks)) fail("a case has too many lists");
    return blocks[block_count++] = require_memory(calloc(1, bytes));
}

void free_run_memory(void)
{
    while (block_count)
        free(blocks[--block_count]);
}

fr_array row_of(fr_scope s, float value)
{
    float values[MAX_WIDTH];
    for (int64_t i = 0; i < width; i++)
        values[i] = value;
    return fr_from_host(s, values, (size_t)width * sizeof *values, FR_SHAPE(width), FR_FLOAT32);
}

void require_last(fr_array x, double wanted)
{
    fr_array_info info = {.struct_size = sizeof info};
    require(fr_array_get_info(x, &info));
    float *values = require_memory(malloc((size_t)info.size * sizeof *values));
    require(fr_to_host(x, values, (size_t)info.size * sizeof *values));
    require_value("the case", values[info.size - 1], wanted);
    free(values);
}

int *shuffled(int n)
{
    int *order = LIST(int, n);
    for (int i = 0; i < n; i++) {
        float place;
        fill_uniform(&place, 1, 0, (float)i);
        order[i] = order[(int)place];
        order[(int)place] = i;
    }
    return order;
}
